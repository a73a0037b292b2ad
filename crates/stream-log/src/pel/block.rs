//! A block of a [`Table`](super::table::Table): up to 128 rows, each in a slot.

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::iter;

use pack::prefetch;

use crate::Id;
use crate::heap::arc_bytes;
use crate::rows::{RowFormat, id_of};

pub(super) const BLOCK_ROWS: usize = if cfg!(test) { 16 } else { u128::BITS as usize };

/// A set of a block's slots, which iterates in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Slots([u64; 2]);

impl Slots {
    pub(super) const NONE: Self = Self([0; 2]);

    #[inline(always)]
    fn from_bits(bits: u128) -> Self {
        Self([bits as u64, (bits >> 64) as u64])
    }

    #[inline(always)]
    fn bits(self) -> u128 {
        u128::from(self.0[1]) << 64 | u128::from(self.0[0])
    }

    /// The slots below `end`.
    #[inline]
    fn first(end: usize) -> Self {
        Self::from_bits(!u128::MAX.unbounded_shl(end as u32))
    }

    /// Those of these slots that are in `start..end`.
    #[inline]
    pub(super) fn within(self, start: usize, end: usize) -> Self {
        Self::from_bits(self.bits() & Self::first(end).bits() & !Self::first(start).bits())
    }

    #[inline(always)]
    fn contains(&self, slot: usize) -> bool {
        self.0.get(slot / 64).is_some_and(|word| word >> (slot % 64) & 1 != 0)
    }

    #[inline(always)]
    fn toggle(&mut self, slot: usize) {
        self.0[slot / 64 % 2] ^= 1 << (slot % 64);
    }
}

impl Iterator for Slots {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let bits = Some(self.bits()).filter(|&bits| bits != 0)?;
        *self = Self::from_bits(bits & (bits - 1));
        Some(bits.trailing_zeros() as usize)
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, usize) -> B>(self, mut state: B, mut step: F) -> B {
        for (first, mut word) in [0, 64].into_iter().zip(self.0) {
            while word != 0 {
                state = step(state, first + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
        state
    }
}

impl DoubleEndedIterator for Slots {
    #[inline]
    fn next_back(&mut self) -> Option<usize> {
        let slot = self.bits().checked_ilog2()? as usize;
        self.toggle(slot);
        Some(slot)
    }
}

/// Bit-packed rows. Removing one only clears its bit in `live`, so it moves nothing, and writes
/// nothing that a clone shares.
#[derive(Clone, Debug)]
pub(super) struct Packed<const N: usize> {
    format: RowFormat<N>,
    bytes: Arc<[u8]>,
    live: Slots,
    /// The number of live slots.
    len: u8,
    /// The number of slots, live or not.
    slots: u8,
}

impl<const N: usize> Packed<N> {
    pub(super) fn new(rows: &[[u64; N]]) -> Self {
        let format = RowFormat::tight(rows.iter().copied());
        let mut bytes = iter::repeat_n(0, format.size(rows.len())).collect();
        format.pack(Arc::make_mut(&mut bytes), rows.iter().copied());
        let len = rows.len() as u8;
        Self { format, bytes, live: Slots::first(rows.len()), len, slots: len }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.len.into()
    }

    #[inline(always)]
    pub(super) fn format(&self) -> &RowFormat<N> {
        &self.format
    }

    #[inline]
    pub(super) fn heap_bytes(&self) -> usize {
        arc_bytes(self.bytes.len())
    }

    #[inline(always)]
    fn get(&self, slot: usize) -> [u64; N] {
        self.format.get(&self.bytes, slot)
    }

    #[inline(always)]
    fn slots_below(&self, id: Id) -> usize {
        // The search would otherwise wait for the cache lines one by one.
        prefetch::lines(self.bytes.as_ptr(), self.bytes.len().div_ceil(64).min(8));
        self.format.count_below(&self.bytes, self.slots.into(), id)
    }

    #[inline(always)]
    fn row_if(&self, slot: usize, id: Id) -> Option<[u64; N]> {
        self.live.contains(slot).then(|| self.get(slot)).filter(|row| id_of(row) == id)
    }

    #[inline(always)]
    fn remove_at(&mut self, slot: usize, id: Id) -> Option<[u64; N]> {
        let row = self.row_if(slot, id)?;
        self.live.toggle(slot);
        self.len -= 1;
        Some(row)
    }

    /// Removes the first row if it is that of `id`.
    #[inline(always)]
    pub(super) fn remove_first(&mut self, id: Id) -> Option<[u64; N]> {
        self.remove_at(self.live.bits().trailing_zeros() as usize, id)
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, id: Id) -> Option<[u64; N]> {
        self.remove_at(self.slots_below(id), id)
    }

    /// Stores `row`, and returns the live row that had its ID. If that would make too many, returns
    /// all the rows instead, the new one too, for the caller to split.
    pub(super) fn insert(&mut self, row: [u64; N]) -> Result<Option<[u64; N]>, Vec<[u64; N]>> {
        let slot = self.slots_below(id_of(&row));
        let old = self.row_if(slot, id_of(&row));
        if self.format.fits(&row) {
            let slot = if old.is_some() { Some(slot) } else { self.open_slot(slot) };
            if let Some(slot) = slot {
                self.format.put(Arc::make_mut(&mut self.bytes), slot, &row);
                return Ok(old);
            }
        }
        let mut rows = Vec::with_capacity(self.len() + 1);
        rows.extend(self.live.within(0, slot).map(|slot| self.get(slot)));
        rows.push(row);
        let rest = self.live.within(slot + usize::from(old.is_some()), BLOCK_ROWS);
        rows.extend(rest.map(|slot| self.get(slot)));
        if rows.len() > BLOCK_ROWS {
            return Err(rows);
        }
        *self = Self::new(&rows);
        Ok(old)
    }

    /// Makes a live slot between those below `at` and the rest, by moving rows into a dead slot.
    fn open_slot(&mut self, mut at: usize) -> Option<usize> {
        let stride = self.format.stride();
        if self.len == self.slots {
            let slots = BLOCK_ROWS.min(self.len() + 8);
            if slots == self.len() {
                return None;
            }
            // The new slots repeat the last row, so that all stay sorted.
            let last = self.get(self.len() - 1);
            let mut bytes = iter::repeat_n(0, self.format.size(slots)).collect();
            let room: &mut [u8] = Arc::make_mut(&mut bytes);
            room[..self.bytes.len()].copy_from_slice(&self.bytes);
            (self.len()..slots).for_each(|slot| self.format.put(room, slot, &last));
            (self.bytes, self.slots) = (bytes, slots as u8);
            at = if at == self.len() { slots } else { at };
        }
        let (dead, slots) = (Slots::from_bits(!self.live.bits()), self.slots.into());
        let bytes = Arc::make_mut(&mut self.bytes);
        let (filled, opened) = if let Some(after) = dead.within(at, slots).next() {
            bytes.copy_within(at * stride..after * stride, (at + 1) * stride);
            (after, at)
        } else {
            let before = dead.within(0, at).next_back()?;
            bytes.copy_within((before + 1) * stride..at * stride, before * stride);
            (before, at - 1)
        };
        self.live.toggle(filled);
        self.len += 1;
        Some(opened)
    }
}

/// The rows of a packed block, or of the plain tail of a table.
#[derive(Clone, Copy)]
pub(super) enum Rows<'a, const N: usize> {
    Packed(&'a Packed<N>),
    Plain(&'a VecDeque<[u64; N]>),
}

impl<const N: usize> Rows<'_, N> {
    #[inline]
    pub(super) fn live(self) -> Slots {
        match self {
            Self::Packed(rows) => rows.live,
            Self::Plain(rows) => Slots::first(rows.len()),
        }
    }

    #[inline(always)]
    pub(super) fn get(self, slot: usize) -> [u64; N] {
        match self {
            Self::Packed(rows) => rows.get(slot),
            Self::Plain(rows) => rows[slot],
        }
    }

    #[inline]
    pub(super) fn iter(self) -> impl DoubleEndedIterator<Item = [u64; N]> + Clone {
        self.live().map(move |slot| self.get(slot))
    }

    /// The number of slots, live or not, whose ID is below `id`. If a live row has that ID, it is
    /// the next.
    #[inline]
    pub(super) fn slots_below(self, id: Id) -> usize {
        match self {
            Self::Packed(rows) => rows.slots_below(id),
            Self::Plain(rows) => rows.partition_point(|row| u128::from(id_of(row)) < id.into()),
        }
    }

    #[inline]
    pub(super) fn find(self, id: Id) -> Option<[u64; N]> {
        let slot = self.slots_below(id);
        self.live().contains(slot).then(|| self.get(slot)).filter(|row| id_of(row) == id)
    }

    /// The live slots whose rows pass `test`.
    #[inline]
    pub(super) fn matching(self, test: impl Fn([u64; N]) -> bool) -> Slots {
        let mark = |bits: u128, row| bits << 1 | u128::from(test(row));
        let bits = match self {
            Self::Packed(rows) => (0..rows.slots).rev().map(|at| rows.get(at.into())).fold(0, mark),
            Self::Plain(rows) => rows.iter().rev().copied().fold(0, mark),
        };
        Slots::from_bits(bits & self.live().bits())
    }

    pub(super) fn is_sound(self) -> bool {
        let Self::Packed(rows) = self else { return self.live().count() < BLOCK_ROWS };
        let ids = (0..rows.slots).map(|slot| id_of(&rows.get(slot.into())));
        ids.is_sorted()
            && rows.live.count() == rows.len()
            && rows.live == rows.live.within(0, rows.slots.into())
            && self.iter().all(|row| self.find(id_of(&row)) == Some(row))
    }
}
