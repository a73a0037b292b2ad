//! A key with its value and deadline, in one allocation behind a thin pointer.
//!
//! ```text
//! inline string       | header | text length | key | text | deadline? |
//!                          8          2                         8
//! embedded structure  | header | structure   | key |        deadline? |
//!                          8       24 to 40                     8
//! anything else       | header | Value       | key |        deadline? |
//!                          8          16                        8
//! ```
//!
//! The part after the header is the *body*. The table stores an 8-byte pointer for each key, whose
//! low three bits say which body it has. Reading a short string touches one allocation, and a small
//! collection two.
//!
//! A 16-byte key with a 16-byte string takes a 48-byte block and its pointer, which measures 61 bytes
//! of resident memory among a million keys. A plain struct of a boxed key, a boxed string, a deadline
//! and the record of use adds up to 88 bytes before the table's spare room.
//!
//! This file chooses the body, and `raw` lays it out.

mod raw;
#[cfg(test)]
mod tests;

use bitmap::Bitmap;
use pack::size_class;

use self::raw::{BITMAP_KEY_OFFSET, TEXT_KEY_OFFSET};
pub(crate) use self::raw::{Entry, Tagged};
use crate::base::Timestamp;
use crate::storage::{Value, ValueRef};

/// The most bytes a key may have: 512 MiB.
pub const MAX_KEY_LEN: usize = 512 << 20;

/// The most bytes in an inline string or an embedded structure. Under several snapshots at once, a
/// write to a table segment may copy all of its entries, so this bounds that pause.
pub(crate) const MAX_INLINE_LEN: usize = 1024;

/// A string up to this long goes back into its entry after an edit. That costs a copy for each
/// edit, and saves the 30 bytes that a `Bitmap` adds.
const MAX_REINLINED_LEN: usize = 128;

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

impl Entry {
    /// Panics if `key` is longer than [`MAX_KEY_LEN`], which the write guard checks first.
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
        if is_embeddable(value.get()) {
            Self::embedding(key, value, deadline)
        } else {
            Self::of_shared(key, value, deadline)
        }
    }

    /// [`new`](Self::new) for a string, with the code for short strings inlined.
    #[inline(always)]
    pub(crate) fn new_string(key: &[u8], text: &[u8], deadline: Option<Timestamp>) -> Self {
        if text.len() <= MAX_REINLINED_LEN {
            Self::of_text(key, text, deadline)
        } else {
            Self::new(key, Content::Text(text), deadline)
        }
    }

    /// After an edit of an embedded structure, inlines it if it is a short string, or moves it out of
    /// the entry if it has grown too large.
    #[inline]
    pub(crate) fn refit(&mut self) {
        if !self.is_embedded() {
            return;
        }
        if let ValueRef::Bitmap(bitmap) = self.get()
            && let Some(text) = bitmap.as_bytes().filter(|text| text.len() <= MAX_REINLINED_LEN)
        {
            *self = self.with(Content::Text(text), self.deadline());
        } else if !is_embeddable(self.get()) {
            self.unembed();
        }
    }

    /// An entry with the same key and record of use.
    pub(crate) fn with(&self, content: Content<'_>, deadline: Option<Timestamp>) -> Self {
        Self::new(self.key(), content, deadline).inheriting(self)
    }

    /// Whether the key still exists at `now`: it has not expired, nor have all the fields of its hash.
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
}

/// Whether to store a string in the entry. A longer one stays out if, together with the key, it
/// would fall into a much larger size class.
#[inline]
fn is_worth_inlining(key_len: usize, text_len: usize, has_deadline: bool) -> bool {
    let rest = key_len + usize::from(has_deadline) * size_of::<u64>();
    let together = || size_class(TEXT_KEY_OFFSET + rest + text_len);
    let apart = || size_class(BITMAP_KEY_OFFSET + rest) + size_class(text_len);
    text_len <= MAX_REINLINED_LEN
        || text_len <= MAX_INLINE_LEN && together() <= apart() + apart() / 16
}

/// Whether the structure is small, and a clone of it takes just as many bytes. An entry may be
/// replaced by its clone without the ledger being told, so the sizes must agree.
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
