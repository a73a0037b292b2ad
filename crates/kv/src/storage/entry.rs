//! A key with its value and deadline, in one allocation behind a thin pointer.
//!
//! ```text
//! short string   | header | text length | key | text | deadline? |
//!                     8          2                         8
//! anything else  | header | Value       | key |        deadline? |
//!                     8          8                         8
//! ```
//!
//! The table stores eight bytes a key, and reading a short string touches one allocation.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::slice;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::base::Timestamp;
use crate::storage::{Value, ValueRef};

/// The most bytes a key may have: 512 MiB.
pub const MAX_KEY_LEN: usize = 512 << 20;

/// The longest string that shares its key's allocation. Writing to a table segment that a snapshot
/// shares copies its entries, so this bounds that pause.
pub(crate) const MAX_INLINE_LEN: usize = 1024;

const HAS_VALUE: u32 = 1 << 31;
const HAS_DEADLINE: u32 = 1 << 30;
const KEY_LEN: u32 = HAS_DEADLINE - 1;

#[repr(C, align(8))]
struct Header {
    /// The two flags and the key's length.
    shape: u32,
    /// How recently and how often it is [used](super::usage). Reads update it, and snapshots share it.
    usage: AtomicU32,
}

const _: () = assert!(align_of::<Value>() <= align_of::<Header>());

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
}

/// Owns an allocation that [`Entry::new`] laid out and filled.
pub(crate) struct Entry(NonNull<Header>);

// SAFETY: an entry owns plain bytes, an atomic and perhaps a `Value`, which is `Send`.
unsafe impl Send for Entry where Value: Send {}
// SAFETY: through `&Entry` only the atomic changes, and `Value` is `Sync`.
unsafe impl Sync for Entry where Value: Sync {}

impl Entry {
    /// The write guard has refused a key longer than `MAX_KEY_LEN`.
    pub(crate) fn new(key: &[u8], content: Content<'_>, deadline: Option<Timestamp>) -> Self {
        assert!(key.len() <= MAX_KEY_LEN);
        let (text, value) = match content {
            Content::Text(text) if text.len() <= MAX_INLINE_LEN => (text, None),
            Content::Text(text) => (&[][..], Some(Value::from(bitmap::Bitmap::from(text)))),
            Content::Value(value) => (&[][..], Some(value)),
        };
        let shape = key.len() as u32
            | if value.is_some() { HAS_VALUE } else { 0 }
            | if deadline.is_some() { HAS_DEADLINE } else { 0 };
        let layout = layout(shape, text.len());
        // SAFETY: the layout holds at least a header, so its size is not zero.
        let Some(start) = NonNull::new(unsafe { alloc::alloc(layout) }) else {
            alloc::handle_alloc_error(layout)
        };
        // SAFETY: `layout` is the sum of the parts written here, in this order. The header's size
        // and alignment suit the part after it, and the rest are written as bytes.
        unsafe {
            start.cast().write(Header { shape, usage: AtomicU32::new(0) });
            let body = start.add(size_of::<Header>());
            match value {
                Some(value) => body.cast().write(value),
                None => body.cast().write(text.len() as u16),
            }
            let key_at = start.add(key_offset(shape)).as_ptr();
            key_at.copy_from_nonoverlapping(key.as_ptr(), key.len());
            key_at.add(key.len()).copy_from_nonoverlapping(text.as_ptr(), text.len());
            if let Some(deadline) = deadline {
                let deadline_at = key_at.add(key.len() + text.len());
                deadline_at.cast::<u64>().write_unaligned(deadline.as_millis());
            }
        }
        Self(start.cast())
    }

    #[inline]
    fn header(&self) -> &Header {
        // SAFETY: every entry starts with a header.
        unsafe { self.0.as_ref() }
    }

    /// Starts to fetch the header and a short key into the processor's cache.
    #[inline]
    pub(crate) fn prefetch(&self) {
        pack::prefetch::line(self.at::<u8>(0));
        pack::prefetch::line(self.at::<u8>(31));
    }

    /// The address `offset` bytes into the entry.
    #[inline]
    fn at<T>(&self, offset: usize) -> *mut T {
        self.0.as_ptr().wrapping_byte_add(offset).cast()
    }

    #[inline]
    fn has(&self, flag: u32) -> bool {
        self.header().shape & flag != 0
    }

    #[inline]
    fn text_offset(&self) -> usize {
        let shape = self.header().shape;
        key_offset(shape) + (shape & KEY_LEN) as usize
    }

    #[inline]
    fn text_len(&self) -> usize {
        if self.has(HAS_VALUE) {
            return 0;
        }
        // SAFETY: without a value, the text's length follows the header.
        usize::from(unsafe { self.at::<u16>(size_of::<Header>()).read() })
    }

    #[inline]
    pub(crate) fn key(&self) -> &[u8] {
        let shape = self.header().shape;
        // SAFETY: the shape gives the key's place and length.
        unsafe { slice::from_raw_parts(self.at(key_offset(shape)), (shape & KEY_LEN) as usize) }
    }

    /// The short string, which is empty if the entry has a `Value` instead.
    #[inline]
    pub(crate) fn text(&self) -> &[u8] {
        // SAFETY: `text_len` bytes of text follow the key.
        unsafe { slice::from_raw_parts(self.at(self.text_offset()), self.text_len()) }
    }

    #[inline]
    pub(crate) fn value(&self) -> Option<&Value> {
        // SAFETY: the flag says that a `Value` follows the header.
        self.has(HAS_VALUE).then(|| unsafe { &*self.at(size_of::<Header>()) })
    }

    #[inline]
    pub(crate) fn value_mut(&mut self) -> Option<&mut Value> {
        // SAFETY: as in `value`, and `&mut self` excludes every other borrow.
        self.has(HAS_VALUE).then(|| unsafe { &mut *self.at(size_of::<Header>()) })
    }

    #[inline]
    pub(crate) fn deadline(&self) -> Option<Timestamp> {
        self.has(HAS_DEADLINE).then(|| {
            let at = self.at::<u64>(self.text_offset() + self.text_len());
            // SAFETY: the flag says that a deadline follows the text.
            Timestamp::from_millis(unsafe { at.read_unaligned() })
        })
    }

    /// Gives the entry this text and deadline if they fit its allocation exactly.
    #[inline]
    pub(crate) fn overwrite(&mut self, text: &[u8], deadline: Option<Timestamp>) -> bool {
        let fits = !self.has(HAS_VALUE)
            && self.text_len() == text.len()
            && self.has(HAS_DEADLINE) == deadline.is_some();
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
        self.value().map_or_else(|| ValueRef::Bytes(self.text()), Value::get)
    }

    /// The content, for another entry to share.
    pub(crate) fn content(&self) -> Content<'_> {
        self.value().cloned().map_or_else(|| Content::Text(self.text()), Content::Value)
    }

    /// An entry with the same key and record of use.
    pub(crate) fn with(&self, content: Content<'_>, deadline: Option<Timestamp>) -> Self {
        let entry = Self::new(self.key(), content, deadline);
        entry.set_usage(self.usage());
        entry
    }

    /// `false` if there is certainly no deadline on the key or in its value.
    #[inline]
    pub(crate) fn may_expire(&self) -> bool {
        self.has(HAS_DEADLINE | HAS_VALUE)
    }

    /// Whether the key's deadline has not passed, and nor have those of all its fields.
    pub(crate) fn is_alive(&self, now: Timestamp) -> bool {
        self.deadline().is_none_or(|deadline| deadline >= now)
            && !matches!(self.get(), ValueRef::Hash(hash) if hash.as_of(now.as_millis()).is_empty())
    }

    /// The earliest deadline of the key or of any part of its value.
    #[inline]
    pub(crate) fn due(&self) -> Option<Timestamp> {
        match (self.deadline(), self.value().and_then(Value::next_deadline)) {
            (Some(key), Some(part)) => Some(key.min(part)),
            (key, part) => key.or(part),
        }
    }

    #[inline]
    pub(crate) fn heap_bytes(&self) -> usize {
        layout(self.header().shape, self.text_len()).size()
            + self.value().map_or(0, Value::heap_bytes)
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

#[inline]
fn key_offset(shape: u32) -> usize {
    size_of::<Header>() + if shape & HAS_VALUE == 0 { size_of::<u16>() } else { size_of::<Value>() }
}

#[inline]
fn layout(shape: u32, text_len: usize) -> Layout {
    let deadline_len = if shape & HAS_DEADLINE == 0 { 0 } else { size_of::<u64>() };
    let size = key_offset(shape) + (shape & KEY_LEN) as usize + text_len + deadline_len;
    // SAFETY: the alignment is a type's, and the size is at most a little over 2^30.
    unsafe { Layout::from_size_align_unchecked(size, align_of::<Header>()) }
}

impl Clone for Entry {
    fn clone(&self) -> Self {
        self.with(self.content(), self.deadline())
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let layout = layout(self.header().shape, self.text_len());
        if let Some(value) = self.value_mut() {
            // SAFETY: the value is not used again.
            unsafe { std::ptr::drop_in_place(value) };
        }
        // SAFETY: the shape and the text's length never change, so this is the allocation's layout.
        unsafe { alloc::dealloc(self.0.as_ptr().cast(), layout) };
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
    fn only_parts_of_the_same_size_overwrite() {
        let [soon, late] = [1, 2].map(|millis| Some(Timestamp::from_millis(millis)));
        let mut entry = Entry::new(b"key", Content::Text(b"old"), soon);
        assert!(!entry.overwrite(b"longer", soon));
        assert!(!entry.overwrite(b"new", None));
        assert!(entry.overwrite(b"new", late));
        assert_eq!((entry.key(), entry.text(), entry.deadline()), (&b"key"[..], &b"new"[..], late));
    }
}
