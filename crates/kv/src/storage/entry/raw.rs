//! The allocation behind an [`Entry`], and all of the unsafe code that reads and writes it.
//!
//! Soundness rests on three rules:
//!
//! 1. The tag in the pointer gives the type of the body, and never changes.
//! 2. An allocation has two owners if [`TWO_OWNERS`] is set, and otherwise one.
//! 3. While it has two, only the atomics in its header change.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::slice;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use bitmap::Bitmap;
use dict::{Hash, Set};
use hll::RedisSketch;
use quicklist::QuickList;
use skiplist_zset::SortedSet;
use stream_log::Stream;
use triomphe::Arc;

use super::{Content, MAX_INLINE_LEN, MAX_KEY_LEN};
use crate::base::Timestamp;
use crate::storage::value::{Shared, Variant};
use crate::storage::{Value, ValueRef};

const HAS_DEADLINE: u32 = 1 << 31;
/// A one-bit reference count. A third owner gets a copy.
const TWO_OWNERS: u32 = 1 << 30;
const KEY_LEN: u32 = TWO_OWNERS - 1;
const _: () = assert!(MAX_KEY_LEN <= KEY_LEN as usize && MAX_INLINE_LEN <= u16::MAX as usize);

/// The low bits of the pointer, which hold the tag. The header has no room for it: a byte more
/// there would add 8 to every embedded structure, for alignment.
const TAGS: usize = align_of::<Header>() - 1;
/// The tag of a body that is a `Value`. Lower tags are those of embedded structures.
const SHARED: usize = Stream::TAG;
/// The tag of a body that is the length of a short string.
const TEXT: usize = SHARED + 1;
const _: () = assert!(TEXT <= TAGS, "the tags do not fit in the pointer");

/// A structure with its tag.
///
/// # Safety
///
/// No other type has the same tag, and `match_embedded` lists every type with a tag below [`SHARED`].
pub(crate) unsafe trait Tagged: Variant {
    const TAG: usize;
}

macro_rules! number_tags {
    ($($structure:ident)*) => {
        enum Tag { $($structure),* }
        // SAFETY: the variants of an enum have distinct numbers.
        $(unsafe impl Tagged for $structure { const TAG: usize = Tag::$structure as usize; })*
    };
}

// A stream is never embedded, so it goes last.
number_tags!(Bitmap RedisSketch SortedSet Hash Set QuickList Stream);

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
    /// The key's length, [`HAS_DEADLINE`] and [`TWO_OWNERS`]. Only the last ever changes.
    shape: AtomicU32,
    /// The record of use, for eviction. Reads update it, and snapshots share it.
    usage: AtomicU32,
}

/// A key with its value and deadline: a tagged pointer to what [`Entry::build`] has laid out.
pub(crate) struct Entry(NonNull<Header>);

// SAFETY: as with an `Arc`, two threads may read one body, and the last to finish drops it. A body is
// plain bytes, a `Value` or one of its structures.
unsafe impl Send for Entry where Value: Send + Sync {}
// SAFETY: as above, since a shared reference can be cloned.
unsafe impl Sync for Entry where Value: Send + Sync {}

impl Entry {
    #[inline(always)]
    pub(super) fn of_text(key: &[u8], text: &[u8], deadline: Option<Timestamp>) -> Self {
        assert!(text.len() <= MAX_INLINE_LEN);
        // SAFETY: this body is the text's length.
        unsafe { Self::build(TEXT, text.len() as u16, key, text, deadline) }
    }

    pub(super) fn of_structure<T: Tagged>(
        key: &[u8],
        structure: T,
        deadline: Option<Timestamp>,
    ) -> Self {
        const { assert!(T::TAG < SHARED) };
        // SAFETY: the tag is that of the body's type.
        unsafe { Self::build(T::TAG, structure, key, &[], deadline) }
    }

    pub(super) fn of_shared(key: &[u8], value: Value, deadline: Option<Timestamp>) -> Self {
        // SAFETY: the tag is that of the body's type.
        unsafe { Self::build(SHARED, value, key, &[], deadline) }
    }

    /// Moves the structure into the entry, or copies it there if `value` has other owners.
    pub(super) fn embedding(key: &[u8], value: Value, deadline: Option<Timestamp>) -> Self {
        match value.0 {
            Shared::Bitmap(it) => Self::of_structure(key, Arc::unwrap_or_clone(it), deadline),
            Shared::Sketch(it) => Self::of_structure(key, Arc::unwrap_or_clone(it), deadline),
            Shared::SortedSet(it) => Self::of_structure(key, Arc::unwrap_or_clone(it), deadline),
            Shared::Hash(it) => Self::of_structure(key, Arc::unwrap_or_clone(it), deadline),
            Shared::Set(it) => Self::of_structure(key, Arc::unwrap_or_clone(it), deadline),
            Shared::List(it) => Self::of_structure(key, Arc::unwrap_or_clone(it), deadline),
            Shared::Stream(_) => Self::of_shared(key, value, deadline),
        }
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
            start.cast().write(Header { shape: AtomicU32::new(shape), usage: AtomicU32::new(0) });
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

    #[inline(always)]
    fn shape(&self) -> u32 {
        self.header().shape.load(Relaxed)
    }

    /// Whether this is the only owner. If so, all that an earlier owner did is over.
    #[inline(always)]
    fn is_unique(&self) -> bool {
        self.header().shape.load(Acquire) & TWO_OWNERS == 0
    }

    #[inline]
    pub(super) fn is_embedded(&self) -> bool {
        self.tag() < SHARED
    }

    /// Prefetches the header and a short key.
    #[inline]
    pub(crate) fn prefetch(&self) {
        pack::prefetch::line(self.at::<u8>(0));
        pack::prefetch::line(self.at::<u8>(key_offset(self.tag()) + 21));
    }

    /// Prefetches the entry's second cache line, where the key or the text usually ends. Their
    /// lengths are in the first, so the two misses would otherwise come one after the other.
    #[inline(always)]
    pub(in crate::storage) fn prefetch_rest(&self) {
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
        self.shape() & HAS_DEADLINE != 0
    }

    #[inline]
    fn text_offset(&self) -> usize {
        let shape = self.shape();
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
        let shape = self.shape();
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
    pub(super) fn text(&self) -> &[u8] {
        // SAFETY: `text_len` bytes of text follow the key.
        unsafe { slice::from_raw_parts(self.at(self.text_offset()), self.text_len()) }
    }

    /// The value, if it has an allocation of its own: it is neither a short string nor embedded.
    #[inline]
    pub(crate) fn value(&self) -> Option<&Value> {
        // SAFETY: the tag says that the body is a `Value`.
        (self.tag() == SHARED).then(|| unsafe { &*self.body() })
    }

    /// The structure, if it is a `T`, copied first if it has other owners. After an edit, call
    /// [`refit`](Self::refit).
    #[inline]
    pub(crate) fn structure_mut<T: Tagged>(&mut self) -> Option<&mut T> {
        let tag = self.tag();
        if tag != T::TAG && tag != SHARED {
            return None;
        }
        if !self.is_unique() {
            *self = self.copy();
        }
        // SAFETY: the tag gives the body's type. This is the only owner, and is borrowed exclusively.
        unsafe {
            if tag == SHARED { (*self.body::<Value>()).make_mut() } else { Some(&mut *self.body()) }
        }
    }

    /// Moves an embedded structure into a [`Value`].
    #[cold]
    pub(super) fn unembed(&mut self) {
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

    /// Gives the entry this text and deadline if they fit its allocation exactly, and it has no other
    /// owner. Says whether it did.
    #[inline]
    pub(crate) fn overwrite(&mut self, text: &[u8], deadline: Option<Timestamp>) -> bool {
        let fits = self.tag() == TEXT
            && self.text_len() == text.len()
            && self.has_deadline() == deadline.is_some()
            && self.is_unique();
        if fits {
            let text_at = self.at::<u8>(self.text_offset());
            // SAFETY: the entry has room for just these parts. Its only owner is borrowed exclusively,
            // so `text` lies elsewhere.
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
        // SAFETY: the tag gives the body's type, and only `SHARED` is left for the last arm.
        unsafe {
            match_embedded!(self.tag(), T => (*self.body::<T>()).as_value_ref(), _ => (*self.body::<Value>()).get())
        }
    }

    /// The content, for another entry. A large value is shared, and a small one copied.
    pub(crate) fn content(&self) -> Content<'_> {
        // SAFETY: the tag gives the body's type.
        match_embedded!(self.tag(), T => Content::Value(unsafe { &*self.body::<T>() }.clone().into()), _ => {
            self.value().cloned().map_or_else(|| Content::Text(self.text()), Content::Value)
        })
    }

    /// `false` if there is certainly no deadline on the key or in its value.
    #[inline]
    pub(crate) fn may_expire(&self) -> bool {
        self.has_deadline() | matches!(self.tag(), SHARED | Hash::TAG)
    }

    #[inline(always)]
    pub(crate) fn heap_bytes(&self) -> usize {
        self.layout().size() + if self.tag() == TEXT { 0 } else { self.structure_bytes() }
    }

    fn structure_bytes(&self) -> usize {
        self.value().map_or_else(|| self.get().heap_bytes(), Value::heap_bytes)
    }

    /// A new allocation with the same kind of body, and so the same size.
    #[inline(never)]
    fn copy(&self) -> Self {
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

    #[inline]
    fn layout(&self) -> Layout {
        layout(self.tag(), self.shape(), self.text_len())
    }

    /// The entry with the record of use of `old`, which it is to replace.
    #[inline]
    pub(crate) fn inheriting(self, old: &Self) -> Self {
        self.set_usage(old.usage());
        self
    }

    #[inline]
    pub(in crate::storage) fn usage(&self) -> u32 {
        self.header().usage.load(Relaxed)
    }

    #[inline]
    pub(in crate::storage) fn set_usage(&self, usage: u32) {
        self.header().usage.store(usage, Relaxed);
    }
}

/// Where the key starts after an inline string's length.
pub(super) const TEXT_KEY_OFFSET: usize = key_offset(TEXT);
/// Where the key starts after an embedded `Bitmap`.
pub(super) const BITMAP_KEY_OFFSET: usize = key_offset(Bitmap::TAG);

#[inline]
const fn key_offset(tag: usize) -> usize {
    (KEY_OFFSETS >> (8 * tag)) as u8 as usize
}

#[inline]
fn layout(tag: usize, shape: u32, text_len: usize) -> Layout {
    let deadline_len = if shape & HAS_DEADLINE == 0 { 0 } else { size_of::<u64>() };
    let size = key_offset(tag) + (shape & KEY_LEN) as usize + text_len + deadline_len;
    // SAFETY: the alignment is a type's, and the size is at most a little over 2^29.
    unsafe { Layout::from_size_align_unchecked(size, align_of::<Header>()) }
}

/// Shares the allocation until either owner writes to it. A snapshot clones a table segment's entries
/// at the first write to that segment, so copying them would soon double the memory of a busy keyspace.
///
/// An entry that holds a [`Value`] is copied, so that the value's own count shows all of its owners.
impl Clone for Entry {
    #[inline]
    fn clone(&self) -> Self {
        let becomes_second_owner =
            || self.header().shape.fetch_or(TWO_OWNERS, Relaxed) & TWO_OWNERS == 0;
        if self.tag() != SHARED && becomes_second_owner() { Self(self.0) } else { self.copy() }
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

        // The other owner may be dropped between the two steps, and then this one is the last.
        if !self.is_unique() && self.header().shape.fetch_and(!TWO_OWNERS, AcqRel) & TWO_OWNERS != 0
        {
            return;
        }
        let layout = self.layout();
        // SAFETY: this is the last owner, and is not used again. The tag and the lengths never change,
        // so this is the allocation's layout.
        unsafe {
            if self.tag() != TEXT {
                drop_body(self);
            }
            alloc::dealloc(self.at(0), layout);
        }
    }
}
