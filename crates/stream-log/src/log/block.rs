//! A run of neighbouring entries in one buffer, with an index to them.
//!
//! ```text
//!  bytes  | shared names | trimmed | entry 0 | entry 1 | entry 2 |
//!                                  ^ head    ^         ^         ^
//!  index                                 (ID, end) (ID, end) (ID, end)
//! ```

use alloc::vec::Vec;
use core::{mem, slice};

use pack::prefetch;

use super::entry::{self, Entry, Names, NewFields, Shape};
use crate::Id;
use crate::error::ensure;
use crate::radix::Weighted;
use crate::rows::{Rows, id_of};

/// The index lane that holds where an entry ends, above two flags.
const END: usize = 2;
const FLAG_BITS: u32 = 2;
const OWN_NAMES: u64 = 1;
const LAST_IS_TAGGED: u64 = 2;

/// What an entry is charged for its row in the index.
const ROW_BYTES: usize = 4;

/// A buffer up to this size is kept for the next block. A larger one is handed over, not copied.
const REUSED_BYTES: usize = 16 << 10;

/// The room that [`Block::push_small`] clears, in one move of fixed size.
pub(super) const SMALL_ENTRY: usize = 128;

#[derive(Clone, Debug)]
pub(crate) struct Block {
    index: Rows<3>,
    bytes: Vec<u8>,
    /// Where the first live entry starts.
    head: usize,
}

/// Cuts a buffer to `len`, also if the caller's iterator panics while it is being filled.
struct Truncate<'a> {
    bytes: &'a mut Vec<u8>,
    len: usize,
}

impl Drop for Truncate<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.bytes.truncate(self.len);
    }
}

impl Block {
    pub(super) const fn new() -> Self {
        Self { index: Rows::new(), bytes: Vec::new(), head: 0 }
    }

    /// An open block of the live entries of `blocks`, which all have the same names.
    pub(super) fn joining(blocks: &[Self]) -> Self {
        let mut bytes = Vec::with_capacity(blocks.iter().map(|block| block.live_bytes(0)).sum());
        bytes.extend_from_slice(&blocks[0].bytes[..blocks[0].names_len()]);
        let head = bytes.len();
        let mut index = Vec::with_capacity(blocks.iter().map(Self::len).sum());
        for block in blocks {
            let (old, new) = ((block.head as u64) << FLAG_BITS, (bytes.len() as u64) << FLAG_BITS);
            index.extend(block.index.iter().map(|[seq, ms, end]| [seq, ms, end - old + new]));
            bytes.extend_from_slice(&block.bytes[block.head..]);
        }
        Self { index: Rows::Plain(index.into()), bytes, head }
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.index.len()
    }

    #[inline(always)]
    pub(crate) fn index(&self) -> &Rows<3> {
        &self.index
    }

    #[inline(always)]
    pub(super) fn names(&self) -> Names<'_> {
        Names::read(&mut &self.bytes[..])
    }

    /// Starts to bring in what any read needs: the index and the names.
    #[inline(always)]
    pub(super) fn prefetch(&self) {
        prefetch::line(self.bytes.as_ptr());
        self.index.prefetch();
    }

    /// Starts to bring in the entries from the byte `start` on.
    #[inline(always)]
    pub(super) fn prefetch_from(&self, start: usize) {
        prefetch::lines(self.bytes.as_ptr().wrapping_add(start), 6);
    }

    /// Where entry `at` starts, which is also where the one before it ends.
    #[inline(always)]
    pub(super) fn start(&self, at: usize) -> usize {
        if at == 0 { self.head } else { end_of(&self.index.get(at - 1)) }
    }

    #[inline]
    pub(super) fn entry(&self, at: usize) -> Entry<'_> {
        self.entry_from(at, self.start(at), self.names()).0
    }

    /// Entry `at` and where it ends, for a caller that knows where it starts.
    #[inline(always)]
    pub(super) fn entry_from<'a>(
        &'a self,
        at: usize,
        start: usize,
        shared: Names<'a>,
    ) -> (Entry<'a>, usize) {
        let row = self.index.get(at);
        let mut values = &self.bytes[start..end_of(&row)];
        let names = if row[END] & OWN_NAMES == 0 { shared } else { Names::read(&mut values) };
        let last_is_tagged = row[END] & LAST_IS_TAGGED != 0;
        (Entry { id: id_of(&row), names, values, last_is_tagged }, end_of(&row))
    }

    /// Appends the usual entry, which is small and has the block's names, or else returns `false`.
    #[inline(always)]
    pub(super) fn push_small(&mut self, id: Id, fields: impl NewFields) -> bool {
        let start = self.bytes.len();
        if start == 0 || self.bytes.capacity() - start < SMALL_ENTRY {
            return false;
        }
        self.bytes.extend_from_slice(&[0; SMALL_ENTRY]);
        let mut kept = Truncate { bytes: &mut self.bytes, len: start };
        let (old, room) = kept.bytes.split_at_mut(start);
        let written = entry::write_values(room, fields, Names::read(&mut &*old));
        kept.len += written.map_or(0, |(len, _)| len);
        drop(kept);
        let Some((_, is_tagged)) = written else { return false };
        let flags = if is_tagged { LAST_IS_TAGGED } else { 0 };
        self.index.push([id.seq, id.ms, (self.bytes.len() as u64) << FLAG_BITS | flags]);
        true
    }

    /// Appends any entry. The first one gives the block its names.
    pub(super) fn push(&mut self, id: Id, fields: impl NewFields, shape: Shape) {
        let mut flags = 0;
        if self.bytes.is_empty() {
            self.bytes.reserve(shape.bytes + 2);
            entry::push_names(&mut self.bytes, fields.clone());
            self.head = self.bytes.len();
        } else if !shape.shares_names {
            entry::push_names(&mut self.bytes, fields.clone());
            flags |= OWN_NAMES;
        }
        if entry::push_values(&mut self.bytes, fields, shape.fields) {
            flags |= LAST_IS_TAGGED;
        }
        self.index.push([id.seq, id.ms, (self.bytes.len() as u64) << FLAG_BITS | flags]);
    }

    /// Returns the entries in a block with no room to spare, and leaves this one empty.
    pub(super) fn seal(&mut self) -> Self {
        let mut bytes = if self.bytes.capacity() <= REUSED_BYTES {
            self.bytes.clone()
        } else {
            mem::take(&mut self.bytes)
        };
        bytes.shrink_to_fit();
        self.bytes.clear();
        Self { index: self.index.take_packed(), bytes, head: mem::take(&mut self.head) }
    }

    /// Trims. The rest of the block will probably follow, so its memory is given back lazily.
    pub(super) fn remove_front(&mut self, count: usize) {
        self.head = self.start(count);
        self.index.remove_front(count);
        self.reclaim(false);
    }

    pub(super) fn remove(&mut self, at: usize) {
        if at == 0 {
            self.head = self.start(1);
            self.index.remove(0);
        } else {
            let freed = self.bytes.drain(self.start(at)..self.start(at + 1)).len() as u64;
            self.index.remove(at);
            for later in at..self.len() {
                let mut row = self.index.get(later);
                row[END] -= freed << FLAG_BITS;
                self.index.set(later, row);
            }
        }
        self.reclaim(self.is_sealed());
    }

    /// Gives back unused memory, once there is enough of it to pay for the copy.
    fn reclaim(&mut self, eagerly: bool) {
        let live = self.live_bytes(0);
        let tolerated = if eagerly { live / 4 + 64 } else { 2 * live + 4096 };
        if self.len() == 0 {
            *self = Self::new();
        } else if self.bytes.capacity() - live > tolerated {
            let mut fresh = Self::joining(slice::from_ref(self));
            *self = if self.is_sealed() { fresh.seal() } else { fresh };
        }
    }

    fn is_sealed(&self) -> bool {
        matches!(self.index, Rows::Packed(_))
    }

    #[inline]
    fn names_len(&self) -> usize {
        let mut rest = &self.bytes[..];
        Names::read(&mut rest);
        self.bytes.len() - rest.len()
    }

    /// The length of the buffer, which [`Config`](crate::Config) limits.
    #[inline(always)]
    pub(super) fn buffer_len(&self) -> usize {
        self.bytes.len()
    }

    /// The bytes of the names, and of the entries from `at` on.
    #[inline]
    pub(super) fn live_bytes(&self, at: usize) -> usize {
        self.names_len() + self.bytes.len() - self.start(at)
    }

    /// What the entries from `at` on count against a byte budget.
    #[inline]
    pub(crate) fn packed_bytes(&self, at: usize) -> usize {
        match self.len() - at {
            0 => 0,
            rows => self.live_bytes(at) + rows * ROW_BYTES + size_of::<Self>(),
        }
    }

    #[inline]
    pub(super) fn heap_bytes(&self) -> usize {
        self.bytes.capacity() + self.index.heap_bytes()
    }

    pub(super) fn check_invariants(&self) -> Result<(), &'static str> {
        ensure(self.index.iter().is_sorted_by(|a, b| id_of(a) < id_of(b)), "IDs do not rise")?;
        ensure((0..=self.len()).map(|at| self.start(at)).is_sorted(), "entries overlap")?;
        ensure(self.start(self.len()) == self.bytes.len(), "a block has bytes after its entries")?;
        let whole = |fields: entry::Fields<'_>| fields.len() > 0 && fields.len() == fields.count();
        ensure((0..self.len()).all(|at| whole(self.entry(at).fields())), "an entry is cut short")
    }
}

impl Weighted for Block {
    #[inline]
    fn weight(&self) -> usize {
        self.len()
    }
}

#[inline(always)]
fn end_of(row: &[u64; 3]) -> usize {
    (row[END] >> FLAG_BITS) as usize
}
