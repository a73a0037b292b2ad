//! A short table of integers, sorted by ID. It is the index of a block of entries, a block of the
//! PEL, and a block of a consumer's IDs.
//!
//! A table that is still growing is a plain deque. A full one is packed: each lane keeps its
//! smallest value once, and each row holds the distances from those in as few bits as the lane's
//! widest needs. A lane whose values are all equal takes no bits at all.
//!
//! ```text
//!  lane      seq     ms       time    count   ...        one row, lowest bits first
//!  base      0       1700000  1700450 1                  +---+------+----+
//!  width     2       6        4       0                  |seq|  ms  |time| = 2 bytes
//!                                                        +---+------+----+
//! ```
//!
//! Rows have one size, so any row can be read directly and an ID is found by binary search.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::{array, hint};

use pack::prefetch;

use crate::Id;

/// The lanes that hold a row's ID. With the sequence below the time, the low bits of a packed row
/// order as its ID does.
pub(crate) const SEQ: usize = 0;
pub(crate) const MS: usize = 1;

/// The widest row, in bytes, that is handled as one word with bits to spare.
const NARROW: usize = 7;

#[inline(always)]
pub(crate) fn id_of<const N: usize>(row: &[u64; N]) -> Id {
    Id::new(row[MS], row[SEQ])
}

#[derive(Clone, Debug)]
pub(crate) enum Rows<const N: usize> {
    Plain(VecDeque<[u64; N]>),
    Packed(Packed<N>),
}

impl<const N: usize> Rows<N> {
    pub(crate) const fn new() -> Self {
        Self::Plain(VecDeque::new())
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Plain(rows) => rows.len(),
            Self::Packed(rows) => rows.len as usize,
        }
    }

    #[inline(always)]
    pub(crate) fn get(&self, at: usize) -> [u64; N] {
        match self {
            Self::Plain(rows) => rows[at],
            Self::Packed(rows) => rows.get(at),
        }
    }

    #[inline(always)]
    pub(crate) fn id(&self, at: usize) -> Id {
        id_of(&self.get(at))
    }

    /// Fills `ids` with those of the rows from `from` on.
    #[inline(never)]
    pub(crate) fn copy_ids(&self, from: usize, ids: &mut [Id]) {
        ids.iter_mut().zip(from..).for_each(|(id, at)| *id = self.id(at));
    }

    #[inline]
    pub(crate) fn last_id(&self) -> Option<Id> {
        self.len().checked_sub(1).map(|at| self.id(at))
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = [u64; N]> + Clone {
        (0..self.len()).map(|at| self.get(at))
    }

    /// The number of rows whose ID is below `id`.
    #[inline]
    pub(crate) fn count_below(&self, id: Id) -> usize {
        match self {
            Self::Plain(rows) => rows.partition_point(|row| id_of(row) < id),
            Self::Packed(rows) => rows.count_below(id),
        }
    }

    /// The number of rows whose ID is at most `id`.
    #[inline]
    pub(crate) fn count_through(&self, id: Id) -> usize {
        id.successor().map_or(self.len(), |next| self.count_below(next))
    }

    /// The row of `id`, and where it is.
    #[inline(always)]
    pub(crate) fn find(&self, id: Id) -> Option<(usize, [u64; N])> {
        self.prefetch();
        let at = self.count_below(id);
        if at == self.len() {
            return None;
        }
        let row = self.get(at);
        (id_of(&row) == id).then_some((at, row))
    }

    /// Removes the first row if it is that of `id`, and more than `keep` rows are there.
    #[inline(always)]
    pub(crate) fn remove_first(&mut self, id: Id, keep: usize) -> Option<[u64; N]> {
        match self {
            Self::Plain(rows) if rows.len() > keep => rows.pop_front_if(|row| id_of(row) == id),
            Self::Packed(rows) if rows.len as usize > keep && rows.stride() <= NARROW => {
                let row = rows.get(0);
                (id_of(&row) == id).then(|| rows.remove_front(1)).map(|()| row)
            }
            _ => None,
        }
    }

    /// Brings packed rows into the cache together, where a search would wait for them one by one.
    #[inline(always)]
    pub(crate) fn prefetch(&self) {
        if let Self::Packed(rows) = self {
            prefetch::lines(rows.bytes.as_ptr(), rows.bytes.len().div_ceil(64).min(8));
        }
    }

    /// A number that no value in `lane` exceeds.
    pub(crate) fn ceiling(&self, lane: usize) -> u64 {
        match self {
            Self::Plain(_) => u64::MAX,
            Self::Packed(rows) => rows.bases[lane].saturating_add(mask(rows.widths[lane])),
        }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, row: [u64; N]) {
        match self {
            Self::Plain(rows) => rows.push_back(row),
            Self::Packed(_) => self.insert(self.len(), detached(&row)),
        }
    }

    #[inline(always)]
    pub(crate) fn extend(&mut self, new: impl Iterator<Item = [u64; N]>) {
        match self {
            Self::Plain(rows) => rows.extend(new),
            Self::Packed(_) => self.repack(|rows| rows.extend(new)),
        }
    }

    pub(crate) fn insert(&mut self, at: usize, row: [u64; N]) {
        match self {
            Self::Plain(rows) => rows.insert(at, row),
            Self::Packed(rows) if rows.fits(&row) => rows.insert(at, &row),
            Self::Packed(_) => self.repack(|rows| rows.insert(at, row)),
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, at: usize, row: [u64; N]) {
        match self {
            Self::Plain(rows) => rows[at] = row,
            Self::Packed(rows) if rows.fits(&row) => rows.put(at, &row),
            Self::Packed(_) => self.repack(|rows| rows[at] = row),
        }
    }

    #[inline(always)]
    pub(crate) fn remove(&mut self, at: usize) {
        match self {
            Self::Plain(rows) if at == 0 => drop(rows.pop_front()),
            Self::Plain(rows) => drop(rows.remove(at)),
            Self::Packed(rows) if at == 0 => rows.remove_front(1),
            Self::Packed(rows) => rows.remove(at),
        }
    }

    pub(crate) fn remove_front(&mut self, count: usize) {
        match self {
            Self::Plain(rows) => drop(rows.drain(..count)),
            Self::Packed(rows) => rows.remove_front(count),
        }
    }

    /// Returns the rows in packed form, and leaves this table empty with its room intact.
    pub(crate) fn take_packed(&mut self) -> Self {
        match self {
            Self::Plain(rows) => {
                let packed = Self::pack(rows.make_contiguous());
                rows.clear();
                packed
            }
            Self::Packed(_) => core::mem::replace(self, Self::new()),
        }
    }

    pub(crate) fn pack(rows: &[[u64; N]]) -> Self {
        Self::Packed(Packed::new(rows))
    }

    #[cold]
    fn repack(&mut self, change: impl FnOnce(&mut Vec<[u64; N]>)) {
        let mut rows = Vec::with_capacity(self.len() + 1);
        rows.extend(self.iter());
        change(&mut rows);
        *self = Self::pack(&rows);
    }

    #[inline(always)]
    pub(crate) fn heap_bytes(&self) -> usize {
        match self {
            Self::Plain(rows) => rows.capacity() * size_of::<[u64; N]>(),
            Self::Packed(rows) => rows.bytes.capacity(),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Packed<const N: usize> {
    bases: [u64; N],
    widths: [u8; N],
    /// Where each lane starts in a narrow row.
    shifts: [u8; N],
    /// The bytes in a row.
    stride: u8,
    /// Rows removed from the front, whose bytes have not moved.
    skipped: u32,
    len: u32,
    /// The rows, then enough padding to load a whole word at any of them.
    bytes: Vec<u8>,
}

impl<const N: usize> Packed<N> {
    fn new(rows: &[[u64; N]]) -> Self {
        let (bases, widths) = measure(rows);
        let mut bits = 0;
        let shifts = widths.map(|width| {
            bits += usize::from(width);
            (bits - usize::from(width)) as u8
        });
        let stride = bits.div_ceil(8);
        let padding = if stride <= NARROW { size_of::<u64>() } else { size_of::<u128>() };
        let bytes = alloc::vec![0; rows.len() * stride + padding];
        let len = rows.len() as u32;
        let mut packed =
            Self { bases, widths, shifts, stride: stride as u8, skipped: 0, len, bytes };
        if stride <= NARROW {
            let word_of = packed.narrow_words();
            // Spilling into the next row is harmless here, and spares reading the old bytes.
            for (at, row) in rows.iter().enumerate() {
                store(&mut packed.bytes, at * stride, word_of(row).to_le_bytes());
            }
        } else {
            rows.iter().enumerate().for_each(|(at, row)| packed.put(at, row));
        }
        packed
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        self.stride.into()
    }

    #[inline(always)]
    fn offset(&self, at: usize) -> usize {
        (self.skipped + at as u32) as usize * self.stride()
    }

    #[inline(always)]
    fn word(&self, at: usize) -> u64 {
        u64::from_le_bytes(load(&self.bytes, self.offset(at)))
    }

    #[inline(always)]
    fn get(&self, at: usize) -> [u64; N] {
        if self.stride() > NARROW {
            return detached(&self.get_wide(at));
        }
        let word = self.word(at);
        array::from_fn(|lane| {
            self.bases[lane] + (word >> self.shifts[lane] & mask(self.widths[lane]))
        })
    }

    #[cold]
    fn get_wide(&self, at: usize) -> [u64; N] {
        let mut bit = self.offset(at) * 8;
        let mut row = self.bases;
        for (value, width) in row.iter_mut().zip(self.widths) {
            let word = u128::from_le_bytes(load(&self.bytes, bit / 8));
            *value += (word >> (bit % 8)) as u64 & mask(width);
            bit += usize::from(width);
        }
        row
    }

    #[inline]
    fn fits(&self, row: &[u64; N]) -> bool {
        (0..N).all(|lane| {
            row[lane]
                .checked_sub(self.bases[lane])
                .is_some_and(|gap| gap <= mask(self.widths[lane]))
        })
    }

    /// Packs narrow rows. The lanes are summed with their weights, so the bases come off in one step.
    #[inline(always)]
    fn narrow_words(&self) -> impl Fn(&[u64; N]) -> u64 + use<N> {
        let weights = self.shifts.map(|shift| mask(shift) + 1);
        let sum = move |row: &[u64; N]| {
            (0..N).fold(0, |sum, lane| row[lane].wrapping_mul(weights[lane]).wrapping_add(sum))
        };
        let base = sum(&self.bases);
        move |row| sum(row).wrapping_sub(base)
    }

    #[inline]
    fn put(&mut self, at: usize, row: &[u64; N]) {
        let offset = self.offset(at);
        if self.stride() <= NARROW {
            let word = self.word(at) & (u64::MAX << (8 * self.stride)) | self.narrow_words()(row);
            return store(&mut self.bytes, offset, word.to_le_bytes());
        }
        let mut bit = offset * 8;
        for ((value, base), width) in row.iter().zip(self.bases).zip(self.widths) {
            let mut word = u128::from_le_bytes(load(&self.bytes, bit / 8));
            word &= !(u128::from(mask(width)) << (bit % 8));
            word |= u128::from(value - base) << (bit % 8);
            store(&mut self.bytes, bit / 8, word.to_le_bytes());
            bit += usize::from(width);
        }
    }

    fn insert(&mut self, at: usize, row: &[u64; N]) {
        let (stride, offset) = (self.stride(), self.offset(at));
        if self.skipped > 0 {
            let first = self.offset(0);
            self.bytes.copy_within(first..offset, first - stride);
            self.skipped -= 1;
        } else {
            let end = self.bytes.len();
            if self.bytes.capacity() - end < stride {
                self.bytes.reserve_exact(8 * stride);
            }
            self.bytes.resize(end + stride, 0);
            self.bytes.copy_within(offset..end, offset + stride);
        }
        self.len += 1;
        self.put(at, row);
    }

    fn remove(&mut self, at: usize) {
        let (first, offset, second) = (self.offset(0), self.offset(at), self.offset(1));
        self.bytes.copy_within(first..offset, second);
        self.remove_front(1);
    }

    #[inline(always)]
    fn remove_front(&mut self, count: usize) {
        self.skipped += count as u32;
        self.len -= count as u32;
    }

    fn count_below(&self, id: Id) -> usize {
        let len = self.len as usize;
        let (seq_width, ms_width) = (self.widths[SEQ], self.widths[MS]);
        if seq_width + ms_width >= 64 {
            return partition_point(len, |at| id_of(&self.get_wide(at)) < id);
        }
        let Some(ms) = id.ms.checked_sub(self.bases[MS]) else { return 0 };
        if ms > mask(ms_width) {
            return len;
        }
        // A sequence beyond the lane carries into the next millisecond, which is where it sorts.
        let key = (ms << seq_width) + id.seq.saturating_sub(self.bases[SEQ]).min(1 << seq_width);
        let id_bits = mask(seq_width + ms_width);
        partition_point(len, |at| self.word(at) & id_bits < key)
    }
}

/// Each lane's smallest value, and the bits that the distances from it need.
#[inline(always)]
fn measure<const N: usize>(rows: &[[u64; N]]) -> ([u64; N], [u8; N]) {
    // In most lanes the first value is the smallest, and that is settled by a pass that vectorises.
    let mut bases = rows.first().copied().unwrap_or([0; N]);
    let mut spreads = [0; N];
    for row in rows {
        (0..N).for_each(|lane| spreads[lane] |= row[lane].wrapping_sub(bases[lane]));
    }
    for lane in 0..N {
        if (spreads[lane] | bases[lane]).leading_zeros() == 0 {
            let widen = |(low, high), row: &[u64; N]| (row[lane].min(low), row[lane].max(high));
            let (low, high) = rows.iter().fold((u64::MAX, 0), widen);
            (bases[lane], spreads[lane]) = (low, high - low);
        }
    }
    (bases, spreads.map(|spread| (u64::BITS - spread.leading_zeros()) as u8))
}

/// A copy made lane by lane. Without it, a row that a rare call takes or gives is kept in memory on
/// the common path too.
#[inline(always)]
fn detached<const N: usize>(row: &[u64; N]) -> [u64; N] {
    array::from_fn(|lane| row[lane])
}

/// From a table, since a shift by a variable costs three operations on many processors.
#[inline(always)]
fn mask(width: u8) -> u64 {
    static MASKS: [u64; 256] = {
        let (mut masks, mut width) = ([u64::MAX; 256], 0);
        while width < 64 {
            masks[width] = (1 << width) - 1;
            width += 1;
        }
        masks
    };
    MASKS[usize::from(width)]
}

#[inline(always)]
fn load<const W: usize>(bytes: &[u8], offset: usize) -> [u8; W] {
    let mut word = [0; W];
    word.copy_from_slice(&bytes[offset..offset + W]);
    word
}

#[inline(always)]
fn store<const W: usize>(bytes: &mut [u8], offset: usize, word: [u8; W]) {
    bytes[offset..offset + W].copy_from_slice(&word);
}

/// The slice method of that name, for positions that are not in a slice.
#[inline(always)]
fn partition_point(mut len: usize, is_below: impl Fn(usize) -> bool) -> usize {
    let mut base = 0;
    while len > 1 {
        let half = len / 2;
        base = hint::select_unpredictable(is_below(base + half), base + half, base);
        len -= half;
    }
    base + usize::from(len == 1 && is_below(base))
}
