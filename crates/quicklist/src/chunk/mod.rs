//! A chunk: a run of items in one buffer.
//!
//! ```text
//! 0      start              end                         top     capacity
//! | free | payload0 payload1 | free | slot2 slot1 slot0  | free |
//! ```
//!
//! A push at the back takes from the free space in the middle, and one at the front from the free
//! space outside. Neither moves another item. Only the slotted formats have slots.

mod check;
mod compress;
mod edit;
mod ends;
mod find;
mod format;
mod read;
mod room;
mod sizing;

use alloc::{boxed::Box, vec::Vec};
use core::ops::{Deref, Range};

use bytes::Bytes;
pub(crate) use compress::Decompressed;
pub(crate) use format::Format;
use format::{SLOT, Slot};
use pack::Value;
pub(crate) use read::fold_from;
pub(crate) use sizing::Role;

use crate::End;

/// `B` is how the chunk holds its buffer. Only a chunk that owns it can be written to.
///
/// Everything that reads or writes items needs a chunk that is not [`State::Compressed`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Chunk<B = Box<[u8]>> {
    buf: B,
    start: u16,
    end: u16,
    top: u16,
    len: u16,
    format: Format,
    state: State,
    /// The end that last ran out of room.
    grew_at: Option<End>,
    /// The length at which a list of this one chunk last ran out of room.
    last_full_len: u16,
}

/// A chunk whose clones share its buffer. `Bytes` takes over a box as it is, and allocates a
/// reference count only when it is first cloned, so a list that is never cloned pays for none.
pub(crate) type SharedChunk = Chunk<Bytes>;

/// A chunk to read, however its buffer is held.
pub(crate) type ChunkRef<'a> = Chunk<&'a [u8]>;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Open,
    /// It is a whole list, which has run out of room without having grown: a steady queue.
    Steady,
    /// It has been found full, so the next push that finds no room need not work that out again.
    Sealed,
    /// It lies where chunks are compressed, but compression saved too little.
    Incompressible,
    /// The buffer is an LZ4 block. The other fields describe what that decompresses to.
    Compressed,
}

impl<B: Deref<Target = [u8]>> Chunk<B> {
    #[inline(always)]
    pub(crate) fn view(&self) -> ChunkRef<'_> {
        self.with_buffer(&*self.buf)
    }

    #[inline(always)]
    fn with_buffer<C>(&self, buf: C) -> Chunk<C> {
        let Self { start, end, top, len, format, state, grew_at, last_full_len, .. } = *self;
        Chunk { buf, start, end, top, len, format, state, grew_at, last_full_len }
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.len.into()
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The size of the buffer.
    #[inline(always)]
    pub(crate) fn capacity(&self) -> usize {
        self.buf.len()
    }

    pub(crate) fn format(&self) -> Format {
        self.format
    }

    /// The bytes that payloads and slots take up.
    #[inline(always)]
    pub(crate) fn used(&self) -> usize {
        match self.format {
            Format::Whole => self.capacity(),
            format => usize::from(self.end - self.start) + self.len() * format.slot_len(),
        }
    }

    /// Where the slots of `items` lie in the buffer. They run backwards.
    #[inline(always)]
    fn slot_range(&self, items: Range<usize>) -> Range<usize> {
        let (top, slot) = (usize::from(self.top), self.format.slot_len());
        top - items.end * slot..top - items.start * slot
    }

    #[inline(always)]
    fn slot(&self, index: usize) -> Slot {
        let at = usize::from(self.top) - (index + 1) * SLOT;
        Slot::from_bytes(self.buf[at..at + SLOT].as_chunks().0[0])
    }

    /// Where the payload of item `index` starts, or would start if it had one.
    #[inline(always)]
    fn offset(&self, index: usize) -> usize {
        match self.format {
            Format::Text(width) | Format::Ints(width) => {
                usize::from(self.start) + index * usize::from(width)
            }
            Format::Varied if index == 0 => self.start.into(),
            Format::Varied => self.slot(index - 1).text_end(),
            Format::Mixed => {
                let end_of_previous = (0..index).rev().find_map(|before| self.slot(before).end());
                end_of_previous.unwrap_or(self.start.into())
            }
            Format::Whole => 0,
        }
    }
}

impl Chunk {
    #[inline(always)]
    fn set_slot(&mut self, index: usize, slot: Slot) {
        let at = usize::from(self.top) - (index + 1) * SLOT;
        self.buf[at..at + SLOT].copy_from_slice(&slot.to_bytes());
    }

    /// Forgets that the chunk was full.
    fn reopen(&mut self) {
        if self.state != State::Steady {
            self.state = State::Open;
        }
    }

    #[inline]
    pub(crate) fn into_shared(self) -> SharedChunk {
        let header = self.with_buffer(&[][..]);
        header.with_buffer(self.buf.into())
    }

    /// Turns a chunk of one item into the bytes of that item, in the same allocation if the item
    /// fills it.
    pub(crate) fn into_bytes(self) -> Box<[u8]> {
        match self.get(0) {
            Value::Bytes(bytes) if bytes.len() == self.capacity() => self.buf,
            _ => self.copy(0),
        }
    }
}

impl SharedChunk {
    /// Whether a clone of the list holds the buffer too.
    pub(crate) fn is_shared(&self) -> bool {
        !self.buf.is_unique()
    }

    /// Copies the buffer if it is shared.
    #[inline]
    pub(crate) fn into_owned(self) -> Chunk {
        let header = self.with_buffer(&[][..]);
        header.with_buffer(Vec::from(self.buf).into())
    }
}
