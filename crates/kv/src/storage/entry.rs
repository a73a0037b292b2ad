//! A key with its value and deadline, in one allocation behind a thin pointer.
//!
//! ```text
//! short string     | header | text length | key | text | deadline? |
//!                       8          2                         8
//! small structure  | header | structure   | key |        deadline? |
//!                       8       24 to 48                     8
//! anything else    | header | Value       | key |        deadline? |
//!                       8          8                         8
//! ```
//!
//! The table stores eight bytes a key, whose low three bits say which body follows the header.
//! Reading a short string touches one allocation, and a small collection two.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::slice;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bitmap::Bitmap;
use dict::{Hash, Set};
use hll::RedisSketch;
use pack::size_class;
use quicklist::QuickList;
use skiplist_zset::SortedSet;

use super::value::{TAGS, Variant, lend};
use crate::base::Timestamp;
use crate::storage::{Value, ValueRef};

/// The most bytes a key may have: 512 MiB.
pub const MAX_KEY_LEN: usize = 512 << 20;

/// The most bytes in a value that its entry owns alone. Writing to a table segment that a snapshot
/// shares copies its entries, so this bounds that pause.
pub(crate) const MAX_INLINE_LEN: usize = 1024;

/// A string up to this long goes back into its entry after an edit. That costs a copy for each
/// edit, and saves the 30 bytes that a `Bitmap` adds.
const MAX_REINLINED_LEN: usize = 128;

const HAS_DEADLINE: u32 = 1 << 31;
const KEY_LEN: u32 = HAS_DEADLINE - 1;

/// The tag of a body that is a `Value`. Lower ones are those of [`Variant`], for a structure that is
/// embedded, as a stream never is.
const SHARED: usize = stream_log::Stream::TAG;
const TEXT: usize = TAGS;

/// Evaluates `$embedded` with `$T` as the structure that `$tag` stands for, if it stands for one.
macro_rules! match_embedded {
    ($tag:expr, $T:ident => $embedded:expr, _ => $other:expr) => {
        match_embedded!($tag, $T, $embedded, $other, Bitmap RedisSketch SortedSet Hash Set QuickList)
    };
    ($tag:expr, $T:ident, $embedded:expr, $other:expr, $($structure:ident)*) => {
        match $tag {
            $(<$structure>::TAG => {
                type $T = $structure;
                $embedded
            })*
            _ => $other,
        }
    };
}

/// Where the key starts under each tag, a byte for each.
const KEY_OFFSETS: u64 = {
    let (mut offsets, mut tag) = (0, 0);
    while tag <= TAGS {
        let body = match_embedded!(tag, T => size_of::<T>(), _ => {
            if tag == TEXT { size_of::<u16>() } else { size_of::<Value>() }
        });
        assert!(size_of::<Header>() + body <= u8::MAX as usize);
        offsets |= ((size_of::<Header>() + body) as u64) << (8 * tag);
        tag += 1;
    }
    offsets
};

#[repr(C, align(8))]
struct Header {
    /// Whether there is a deadline, and the key's length.
    shape: u32,
    /// How recently and how often it is [used](super::usage). Reads update it, and snapshots share it.
    usage: AtomicU32,
}

/// What goes into an entry.
#[derive(Clone)]
pub(crate) enum Content<'a> {
    Text(&'a [u8]),
    Value(Value),
}

impl<'a> Content<'a> {
    /// The smallest form of `value`: a short string goes into the entry itself.
    pub(crate) fn of(value: &'a Value) -> Self {
        let text =
            if let ValueRef::Bitmap(bitmap) = value.get() { bitmap.as_bytes() } else { None };
        text.filter(|text| text.len() <= MAX_INLINE_LEN)
            .map_or_else(|| Self::Value(value.clone()), Self::Text)
    }

    pub(crate) fn into_value(self) -> Value {
        match self {
            Self::Text(text) => text.to_vec().into(),
            Self::Value(value) => value,
        }
    }
}

/// Owns an allocation that [`Entry::build`] laid out and filled. The address includes the tag.
pub(crate) struct Entry(NonNull<Header>);

// SAFETY: an entry owns plain bytes, an atomic and perhaps a `Value` or its structure, which are `Send`.
unsafe impl Send for Entry where Value: Send {}
// SAFETY: through `&Entry` only the atomic changes, and a `Value` and its structure are `Sync`.
unsafe impl Sync for Entry where Value: Sync {}

impl Entry {
    /// The write guard has refused a key longer than `MAX_KEY_LEN`.
    pub(crate) fn new(key: &[u8], content: Content<'_>, deadline: Option<Timestamp>) -> Self {
        let value = match content {
            Content::Text(text) if is_worth_inlining(key.len(), text.len(), deadline.is_some()) => {
                return Self::of_text(key, text, deadline);
            }
            Content::Text(text) if text.len() <= MAX_INLINE_LEN => {
                return Self::of_structure(key, Bitmap::from(text), deadline);
            }
            Content::Text(text) => Bitmap::from(text).into(),
            Content::Value(value) => value,
        };
        let tag = if is_embeddable(value.get()) { value.tag() } else { SHARED };
        match_embedded!(tag, T => Self::of_structure(key, value.into_structure::<T>(), deadline), _ => {
            Self::of_shared(key, value, deadline)
        })
    }

    /// [`new`](Self::new) for a string, with the short ones' code in line.
    #[inline(always)]
    pub(crate) fn new_string(key: &[u8], text: &[u8], deadline: Option<Timestamp>) -> Self {
        if text.len() <= MAX_REINLINED_LEN {
            Self::of_text(key, text, deadline)
        } else {
            Self::new(key, Content::Text(text), deadline)
        }
    }

    #[inline(always)]
    fn of_text(key: &[u8], text: &[u8], deadline: Option<Timestamp>) -> Self {
        assert!(text.len() <= MAX_INLINE_LEN);
        // SAFETY: this body is the text's length.
        unsafe { Self::build(TEXT, text.len() as u16, key, text, deadline) }
    }

    fn of_structure<T: Variant>(key: &[u8], structure: T, deadline: Option<Timestamp>) -> Self {
        const { assert!(T::TAG < SHARED) };
        // SAFETY: the tag is that of the body's type.
        unsafe { Self::build(T::TAG, structure, key, &[], deadline) }
    }

    fn of_shared(key: &[u8], value: Value, deadline: Option<Timestamp>) -> Self {
        // SAFETY: the tag is that of the body's type.
        unsafe { Self::build(SHARED, value, key, &[], deadline) }
    }

    /// # Safety
    ///
    /// `body` is what `tag` stands for. Under [`TEXT`] that is the length of `text`, which is
    /// otherwise empty.
    #[inline(always)]
    unsafe fn build<B>(
        tag: usize,
        body: B,
        key: &[u8],
        text: &[u8],
        deadline: Option<Timestamp>,
    ) -> Self {
        const { assert!(align_of::<B>() <= align_of::<Header>()) };
        assert!(key.len() <= MAX_KEY_LEN);
        let shape = key.len() as u32 | if deadline.is_some() { HAS_DEADLINE } else { 0 };
        let layout = layout(tag, shape, text.len());
        // SAFETY: the layout holds at least a header, so its size is not zero.
        let Some(start) = NonNull::new(unsafe { alloc::alloc(layout) }) else {
            alloc::handle_alloc_error(layout)
        };
        // SAFETY: `layout` is the sum of the parts written here, in this order. The header's size
        // and alignment suit the part after it, and the rest are written as bytes.
        unsafe {
            start.cast().write(Header { shape, usage: AtomicU32::new(0) });
            start.add(size_of::<Header>()).cast().write(body);
            let key_at = start.add(key_offset(tag)).as_ptr();
            key_at.copy_from_nonoverlapping(key.as_ptr(), key.len());
            key_at.add(key.len()).copy_from_nonoverlapping(text.as_ptr(), text.len());
            if let Some(deadline) = deadline {
                let deadline_at = key_at.add(key.len() + text.len());
                deadline_at.cast::<u64>().write_unaligned(deadline.as_millis());
            }
        }
        Self(start.map_addr(|address| address | tag).cast())
    }

    #[inline]
    fn tag(&self) -> usize {
        self.0.addr().get() & TAGS
    }

    #[inline]
    fn header(&self) -> &Header {
        // SAFETY: every entry starts with a header.
        unsafe { &*self.at(0) }
    }

    /// Starts to fetch the header and a short key into the processor's cache.
    #[inline]
    pub(crate) fn prefetch(&self) {
        pack::prefetch::line(self.at::<u8>(0));
        pack::prefetch::line(self.at::<u8>(key_offset(self.tag()) + 21));
    }

    /// Starts to fetch the entry's second cache line, where the key or the text usually ends. Their
    /// lengths are in the first, so the two misses would otherwise come one after the other.
    #[inline(always)]
    pub(super) fn prefetch_rest(&self) {
        pack::prefetch::line(self.0.as_ptr().wrapping_byte_add(64));
    }

    /// The address `offset` bytes into the entry.
    #[inline]
    fn at<T>(&self, offset: usize) -> *mut T {
        self.0.as_ptr().map_addr(|address| address & !TAGS).wrapping_byte_add(offset).cast()
    }

    #[inline]
    fn body<T>(&self) -> *mut T {
        self.at(size_of::<Header>())
    }

    #[inline]
    fn has_deadline(&self) -> bool {
        self.header().shape & HAS_DEADLINE != 0
    }

    #[inline]
    fn text_offset(&self) -> usize {
        let shape = self.header().shape;
        key_offset(self.tag()) + (shape & KEY_LEN) as usize
    }

    #[inline]
    fn text_len(&self) -> usize {
        if self.tag() != TEXT {
            return 0;
        }
        // SAFETY: the tag says that the text's length follows the header.
        usize::from(unsafe { self.body::<u16>().read() })
    }

    #[inline]
    pub(crate) fn key(&self) -> &[u8] {
        let shape = self.header().shape;
        // SAFETY: the tag gives the key's place, and the shape its length.
        unsafe {
            slice::from_raw_parts(self.at(key_offset(self.tag())), (shape & KEY_LEN) as usize)
        }
    }

    /// The value, if it is a short string.
    #[inline(always)]
    pub(crate) fn as_text(&self) -> Option<&[u8]> {
        (self.tag() == TEXT).then(|| self.text())
    }

    /// The short string, which is empty if the entry has another body.
    #[inline]
    fn text(&self) -> &[u8] {
        // SAFETY: `text_len` bytes of text follow the key.
        unsafe { slice::from_raw_parts(self.at(self.text_offset()), self.text_len()) }
    }

    /// The value, if it is large enough to be shared.
    #[inline]
    pub(crate) fn value(&self) -> Option<&Value> {
        // SAFETY: the tag says that the body is a `Value`.
        (self.tag() == SHARED).then(|| unsafe { &*self.body() })
    }

    /// The structure, if it is a `T`, copied first if it has other owners. After an edit, call
    /// [`refit`](Self::refit).
    #[inline]
    pub(crate) fn structure_mut<T: Variant>(&mut self) -> Option<&mut T> {
        // SAFETY: the tag gives the body's type, and `&mut self` excludes every other borrow.
        unsafe {
            match self.tag() {
                SHARED => (*self.body::<Value>()).make_mut(),
                tag => (tag == T::TAG).then(|| &mut *self.body()),
            }
        }
    }

    /// Gives an embedded structure that has been edited the body that suits it now.
    #[inline]
    pub(crate) fn refit(&mut self) {
        if self.tag() >= SHARED {
            return;
        }
        if let ValueRef::Bitmap(bitmap) = self.get()
            && let Some(text) = bitmap.as_bytes().filter(|text| text.len() <= MAX_REINLINED_LEN)
        {
            *self = self.with(Content::Text(text), self.deadline());
        } else if !is_embeddable(self.get()) {
            self.share();
        }
    }

    #[cold]
    fn share(&mut self) {
        let value = match_embedded!(self.tag(), T => {
            self.structure_mut::<T>().map(|structure| Value::from(std::mem::take(structure)))
        }, _ => None);
        if let Some(value) = value {
            *self = Self::of_shared(self.key(), value, self.deadline()).inheriting(self);
        }
    }

    #[inline]
    pub(crate) fn deadline(&self) -> Option<Timestamp> {
        self.has_deadline().then(|| {
            let at = self.at::<u64>(self.text_offset() + self.text_len());
            // SAFETY: the flag says that a deadline follows the text.
            Timestamp::from_millis(unsafe { at.read_unaligned() })
        })
    }

    /// Gives the entry this text and deadline if they fit its allocation exactly.
    #[inline]
    pub(crate) fn overwrite(&mut self, text: &[u8], deadline: Option<Timestamp>) -> bool {
        let fits = self.tag() == TEXT
            && self.text_len() == text.len()
            && self.has_deadline() == deadline.is_some();
        if fits {
            let text_at = self.at::<u8>(self.text_offset());
            // SAFETY: the entry has room for just these parts, and `&mut self` means that `text`
            // lies elsewhere.
            unsafe {
                text_at.copy_from_nonoverlapping(text.as_ptr(), text.len());
                if let Some(deadline) = deadline {
                    text_at.add(text.len()).cast::<u64>().write_unaligned(deadline.as_millis());
                }
            }
        }
        fits
    }

    #[inline]
    pub(crate) fn get(&self) -> ValueRef<'_> {
        if self.tag() == TEXT {
            return ValueRef::Bytes(self.text());
        }
        // SAFETY: any other tag is that of the structure in the body, which lives as long as we do.
        self.value().map_or_else(|| unsafe { lend(self.tag(), self.body()) }, Value::get)
    }

    /// The content, for another entry. A large value is shared, and a small one copied.
    pub(crate) fn content(&self) -> Content<'_> {
        // SAFETY: the tag gives the body's type.
        match_embedded!(self.tag(), T => Content::Value(unsafe { &*self.body::<T>() }.clone().into()), _ => {
            self.value().cloned().map_or_else(|| Content::Text(self.text()), Content::Value)
        })
    }

    /// An entry with the same key and record of use.
    pub(crate) fn with(&self, content: Content<'_>, deadline: Option<Timestamp>) -> Self {
        Self::new(self.key(), content, deadline).inheriting(self)
    }

    /// `false` if there is certainly no deadline on the key or in its value.
    #[inline]
    pub(crate) fn may_expire(&self) -> bool {
        self.has_deadline() | matches!(self.tag(), SHARED | Hash::TAG)
    }

    /// Whether the key's deadline has not passed, and nor have those of all its fields.
    pub(crate) fn is_alive(&self, now: Timestamp) -> bool {
        self.deadline().is_none_or(|deadline| deadline >= now)
            && !matches!(self.get().as_of(now), ValueRef::Hash(hash) if hash.is_empty())
    }

    /// The earliest deadline of the key or of any part of its value.
    #[inline]
    pub(crate) fn due(&self) -> Option<Timestamp> {
        match (self.deadline(), self.get().next_deadline()) {
            (Some(key), Some(part)) => Some(key.min(part)),
            (key, part) => key.or(part),
        }
    }

    #[inline(always)]
    pub(crate) fn heap_bytes(&self) -> usize {
        self.layout().size() + if self.tag() == TEXT { 0 } else { self.structure_bytes() }
    }

    fn structure_bytes(&self) -> usize {
        self.value().map_or_else(|| self.get().heap_bytes(), Value::heap_bytes)
    }

    #[inline]
    fn layout(&self) -> Layout {
        layout(self.tag(), self.header().shape, self.text_len())
    }

    /// Takes over the record of use of the entry that it replaces.
    #[inline]
    pub(crate) fn inheriting(self, old: &Self) -> Self {
        self.set_usage(old.usage());
        self
    }

    #[inline]
    pub(super) fn usage(&self) -> u32 {
        self.header().usage.load(Relaxed)
    }

    #[inline]
    pub(super) fn set_usage(&self, usage: u32) {
        self.header().usage.store(usage, Relaxed);
    }
}

/// Not if the key would push the text into a much larger size class.
#[inline]
fn is_worth_inlining(key_len: usize, text_len: usize, has_deadline: bool) -> bool {
    let rest = key_len + usize::from(has_deadline) * size_of::<u64>();
    let together = || size_class(key_offset(TEXT) + rest + text_len);
    let apart = || size_class(key_offset(Bitmap::TAG) + rest) + size_class(text_len);
    text_len <= MAX_REINLINED_LEN
        || text_len <= MAX_INLINE_LEN && together() <= apart() + apart() / 16
}

/// Whether the structure is small, and a clone of it takes just as many bytes. A table clones entries
/// when a snapshot shares them, and the ledger does not hear of that.
#[inline]
fn is_embeddable(value: ValueRef<'_>) -> bool {
    let is_flat = match value {
        ValueRef::Bitmap(bitmap) => bitmap.as_bytes().map(<[u8]>::len) == Some(bitmap.heap_bytes()),
        ValueRef::Sketch(sketch) => sketch.encoding() == hll::Encoding::Sparse,
        ValueRef::List(list) => list.encoding() == quicklist::Encoding::Packed,
        ValueRef::SortedSet(set) => {
            set.is_empty() || set.encoding() == skiplist_zset::Encoding::Packed
        }
        ValueRef::Hash(hash) => hash.as_hash().encoding() == dict::hash::Encoding::Packed,
        ValueRef::Set(set) => set.encoding() != dict::set::Encoding::Table,
        ValueRef::Bytes(_) | ValueRef::Stream(_) => false,
    };
    is_flat && value.heap_bytes() <= MAX_INLINE_LEN
}

#[inline]
fn key_offset(tag: usize) -> usize {
    usize::from((KEY_OFFSETS >> (8 * tag)) as u8)
}

#[inline]
fn layout(tag: usize, shape: u32, text_len: usize) -> Layout {
    let deadline_len = if shape & HAS_DEADLINE == 0 { 0 } else { size_of::<u64>() };
    let size = key_offset(tag) + (shape & KEY_LEN) as usize + text_len + deadline_len;
    // SAFETY: the alignment is a type's, and the size is at most a little over 2^29.
    unsafe { Layout::from_size_align_unchecked(size, align_of::<Header>()) }
}

/// A clone has the same kind of body, and so the same size.
impl Clone for Entry {
    fn clone(&self) -> Self {
        let (key, deadline) = (self.key(), self.deadline());
        let entry = match_embedded!(self.tag(), T => {
            // SAFETY: the tag gives the body's type.
            Self::of_structure(key, unsafe { &*self.body::<T>() }.clone(), deadline)
        }, _ => match self.value() {
            Some(value) => Self::of_shared(key, value.clone(), deadline),
            None => Self::of_text(key, self.text(), deadline),
        });
        entry.inheriting(self)
    }
}

impl Drop for Entry {
    #[inline]
    fn drop(&mut self) {
        /// # Safety
        ///
        /// The body is not used again.
        #[inline(never)]
        unsafe fn drop_body(entry: &mut Entry) {
            // SAFETY: the tag gives the body's type.
            unsafe {
                match_embedded!(entry.tag(), T => entry.body::<T>().drop_in_place(), _ => {
                    if entry.tag() == SHARED {
                        entry.body::<Value>().drop_in_place();
                    }
                });
            }
        }

        let layout = self.layout();
        // SAFETY: the entry is not used again. The tag, the shape and the text's length never change,
        // so this is the allocation's layout.
        unsafe {
            if self.tag() != TEXT {
                drop_body(self);
            }
            alloc::dealloc(self.at(0), layout);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_gives_back_its_parts_and_frees_its_memory() {
        let bytes: Vec<u8> = (0..=255).cycle().take(2 * MAX_INLINE_LEN).collect();
        for key_len in [0, 1, 7, 8, 300] {
            for text_len in [0, 1, 9, MAX_INLINE_LEN, MAX_INLINE_LEN + 1] {
                for deadline in [None, Some(Timestamp::from_millis(u64::MAX - 1))] {
                    let (key, text) = (&bytes[..key_len], &bytes[3..3 + text_len]);
                    let counted = allocation_counter::measure(|| {
                        let entry = Entry::new(key, Content::Text(text), deadline).clone();
                        assert_eq!(entry.key(), key);
                        assert_eq!(entry.get().to_bytes().unwrap(), text);
                        assert_eq!(entry.deadline(), deadline);
                        assert_eq!(entry.value().is_some(), text_len > MAX_INLINE_LEN);
                    });
                    assert_eq!(counted.bytes_current, 0);
                }
            }
        }
    }

    #[test]
    fn every_structure_keeps_its_value_and_size_in_a_clone_and_frees_its_memory() {
        let deadline = Some(Timestamp::from_millis(7));
        for len in [1, 5, 40, 3000] {
            let items = || (0..len).map(|n| format!("item {n}"));
            let counted = allocation_counter::measure(|| {
                let mut sketch = RedisSketch::new();
                items().for_each(|item| _ = sketch.insert(item));
                let values: [Value; 7] = [
                    Bitmap::from(vec![7; len]).into(),
                    sketch.into(),
                    items().collect::<QuickList>().into(),
                    SortedSet::try_from_iter(items().map(|it| (it, 1.0))).unwrap().into(),
                    items().map(|it| (it, "")).collect::<Hash>().into(),
                    items().collect::<Set>().into(),
                    stream_log::Stream::new().into(),
                ];
                for value in values {
                    let entry = Entry::new(b"key", Content::Value(value.clone()), deadline);
                    let is_small = len < 3000 && value.tag() != SHARED;
                    assert_eq!(entry.value().is_none(), is_small, "{value:?}");
                    for copy in [entry.clone(), entry.with(entry.content(), deadline)] {
                        assert_eq!((copy.key(), copy.get()), (&b"key"[..], value.get()));
                        assert_eq!(
                            (copy.deadline(), copy.heap_bytes()),
                            (deadline, entry.heap_bytes())
                        );
                    }
                }
            });
            assert_eq!(counted.bytes_current, 0);
        }
    }

    #[test]
    fn an_edited_structure_is_shared_once_it_is_large_and_inlined_if_it_is_a_short_string() {
        let mut entry = Entry::new(b"key", Content::Value(QuickList::new().into()), None);
        assert!(entry.structure_mut::<Set>().is_none());
        for is_shared in [false, true] {
            entry.structure_mut::<QuickList>().unwrap().push_back([0; 600]).unwrap();
            entry.refit();
            assert_eq!(entry.value().is_some(), is_shared);
        }
        assert_eq!(entry.get(), ValueRef::List(&[[0; 600]; 2].into()));

        let mut entry = Entry::new(b"key", Content::Value(Bitmap::new().into()), None);
        entry.structure_mut::<Bitmap>().unwrap().set(7, true).unwrap();
        entry.refit();
        assert!(matches!(entry.get(), ValueRef::Bytes([1])));
    }

    #[test]
    fn only_parts_of_the_same_size_overwrite() {
        let [soon, late] = [1, 2].map(|millis| Some(Timestamp::from_millis(millis)));
        let mut entry = Entry::new(b"key", Content::Text(b"old"), soon);
        assert!(!entry.overwrite(b"longer", soon));
        assert!(!entry.overwrite(b"new", None));
        assert!(entry.overwrite(b"new", late));
        assert_eq!((entry.key(), entry.text(), entry.deadline()), (&b"key"[..], &b"new"[..], late));
    }
}
