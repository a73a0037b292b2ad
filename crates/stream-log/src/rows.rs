//! Bit-packed rows of integers, sorted by ID. They index a block of entries, and make up a block of
//! the PEL or of a consumer's IDs.
//!
//! This is frame-of-reference coding. Each column keeps its smallest value once, as its base, and a
//! row holds the distances from the bases, each in as few bits as the column's largest needs. A
//! column whose values are all equal takes no bits at all.
//!
//! ```text
//!  column    time    count   seq   ms            one row, lowest bits first
//!  base      1700450 1       0     1700000       +----+---+------+
//!  width     4       0       2     6             |time|seq|  ms  | = 2 bytes
//!                                                +----+---+------+
//! ```
//!
//! Rows have one size, so any row can be read directly. The ID is in the last two columns, so
//! packed rows order as their IDs do, and a binary search need not unpack them.

use core::{array, hint};

use crate::Id;

/// The most bits of a narrow row, which is handled as one word.
const NARROW_BITS: usize = 63;

const WORD: usize = size_of::<u64>();

#[inline(always)]
pub(crate) fn id_of<const N: usize>(row: &[u64; N]) -> Id {
    Id::new(row[N - 1], row[N - 2])
}

/// How rows of `N` columns are packed. The bytes themselves are the caller's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowFormat<const N: usize> {
    bases: [u64; N],
    widths: [u8; N],
    /// Where each column starts in a narrow row.
    shifts: [u8; N],
    /// The bytes in a row: at most a word exactly if it is narrow.
    stride: u8,
}

impl<const N: usize> RowFormat<N> {
    const SEQ: usize = N - 2;
    const MS: usize = N - 1;

    pub(crate) const fn new(bases: [u64; N], widths: [u8; N]) -> Self {
        let (mut shifts, mut bits, mut column) = ([0; N], 0, 0);
        while column < N {
            shifts[column] = bits as u8;
            bits += widths[column] as usize;
            column += 1;
        }
        let stride = if bits > NARROW_BITS { bits / 8 + 1 } else { bits.div_ceil(8) };
        Self { bases, widths, shifts, stride: stride as u8 }
    }

    /// The smallest format that holds `rows`.
    #[inline(always)]
    pub(crate) fn tight(rows: impl Iterator<Item = [u64; N]> + Clone) -> Self {
        // In most columns the first value is the smallest, and that is found without
        // comparisons.
        let mut bases = rows.clone().next().unwrap_or([0; N]);
        let mut spreads = [0; N];
        for row in rows.clone() {
            (0..N).for_each(|column| spreads[column] |= row[column].wrapping_sub(bases[column]));
        }
        for column in 0..N {
            if (spreads[column] | bases[column]).leading_zeros() == 0 {
                let widen =
                    |(low, high), row: [u64; N]| (row[column].min(low), row[column].max(high));
                let (low, high) = rows.clone().fold((u64::MAX, 0), widen);
                (bases[column], spreads[column]) = (low, high - low);
            }
        }
        Self::new(bases, spreads.map(|spread| (u64::BITS - spread.leading_zeros()) as u8))
    }

    /// A format that holds the same rows, with room on both sides of every column. Its rows are
    /// whole words, and so need no padding if they are narrow.
    pub(crate) fn with_headroom(&self) -> Self {
        let bits: usize = self.widths.iter().map(|&width| usize::from(width)).sum();
        match NARROW_BITS.saturating_sub(bits) / N {
            0 | 1 => Self::new([0; N], [u64::BITS as u8; N]),
            extra => {
                let widths = self.widths.map(|width| width + extra as u8);
                let base =
                    |column: usize| self.bases[column].saturating_sub(mask(widths[column]) / 4);
                Self { stride: WORD as u8, ..Self::new(array::from_fn(base), widths) }
            }
        }
    }

    #[inline(always)]
    pub(crate) fn is_narrow(&self) -> bool {
        self.stride() <= WORD
    }

    #[inline(always)]
    pub(crate) fn stride(&self) -> usize {
        self.stride.into()
    }

    /// The bytes of `len` rows, with the padding that lets a whole word be loaded at any of them.
    #[inline(always)]
    pub(crate) fn size(&self, len: usize) -> usize {
        len * self.stride() + if self.is_narrow() { WORD - self.stride() } else { 2 * WORD }
    }

    /// A row that no row is below, in any column.
    #[inline(always)]
    pub(crate) fn bases(&self) -> &[u64; N] {
        &self.bases
    }

    /// A number that no value in `column` exceeds.
    pub(crate) fn upper_bound(&self, column: usize) -> u64 {
        self.bases[column].saturating_add(mask(self.widths[column]))
    }

    #[inline(always)]
    pub(crate) fn fits(&self, row: &[u64; N]) -> bool {
        (0..N).all(|column| {
            let gap = row[column].checked_sub(self.bases[column]);
            gap.is_some_and(|gap| gap <= mask(self.widths[column]))
        })
    }

    #[inline(always)]
    pub(crate) fn get(&self, bytes: &[u8], at: usize) -> [u64; N] {
        if self.is_narrow() {
            self.unpack_word(load_word(bytes, at * self.stride()))
        } else {
            // Copying column by column lets the common path keep its row in registers.
            let row = self.get_wide(bytes, at);
            array::from_fn(|column| row[column])
        }
    }

    #[inline(always)]
    pub(crate) fn unpack_word(&self, word: u64) -> [u64; N] {
        array::from_fn(|column| self.bases[column] + self.distance(word, column))
    }

    /// How far a column of a narrow row is above its base.
    #[inline(always)]
    pub(crate) fn distance(&self, word: u64, column: usize) -> u64 {
        let bits = if column == 0 { word } else { word.wrapping_shr(self.shifts[column].into()) };
        bits & mask(self.widths[column])
    }

    #[cold]
    fn get_wide(&self, bytes: &[u8], at: usize) -> [u64; N] {
        let mut bit = at * self.stride() * 8;
        let mut row = self.bases;
        for (value, width) in row.iter_mut().zip(self.widths) {
            let word = u128::from_le_bytes(load(bytes, bit / 8));
            *value += (word >> (bit % 8)) as u64 & mask(width);
            bit += usize::from(width);
        }
        row
    }

    /// A narrow row that [fits](Self::fits), as a word.
    #[inline(always)]
    pub(crate) fn pack_word(&self, row: &[u64; N]) -> u64 {
        let column = |at: usize| (row[at] - self.bases[at]).wrapping_shl(self.shifts[at].into());
        (1..N).fold(row[0] - self.bases[0], |word, at| word | column(at))
    }

    /// Fills `bytes`, which are of their [`size`](Self::size), with `rows`.
    #[inline(always)]
    pub(crate) fn pack(&self, bytes: &mut [u8], rows: impl Iterator<Item = [u64; N]>) {
        if !self.is_narrow() {
            return rows.enumerate().for_each(|(at, row)| self.put(bytes, at, &row));
        }
        // The columns are summed with their weights, so that the bases come off in one step.
        let weights = self.shifts.map(|shift| mask(shift) + 1);
        let sum = |row: &[u64; N]| {
            (1..N).fold(row[0], |sum, column| {
                row[column].wrapping_mul(weights[column]).wrapping_add(sum)
            })
        };
        let (base, stride) = (sum(&self.bases), self.stride());
        // Overwriting the start of the next row is harmless here, and avoids reading the old bytes.
        for (at, row) in rows.enumerate() {
            store(bytes, at * stride, sum(&row).wrapping_sub(base).to_le_bytes());
        }
    }

    /// Copies `len` narrow rows, with `amount` taken off the first column of each.
    pub(crate) fn copy_lowered(&self, from: &[u8], to: &mut [u8], len: usize, amount: u64) {
        for offset in (0..len).map(|at| at * self.stride()) {
            store(to, offset, (load_word(from, offset) - amount).to_le_bytes());
        }
    }

    /// Overwrites one row with another that [fits](Self::fits).
    pub(crate) fn put(&self, bytes: &mut [u8], at: usize, row: &[u64; N]) {
        let offset = at * self.stride();
        if self.is_narrow() {
            let others = load_word(bytes, offset) & !mask(8 * self.stride);
            return store(bytes, offset, (others | self.pack_word(row)).to_le_bytes());
        }
        let mut bit = offset * 8;
        for ((value, base), width) in row.iter().zip(self.bases).zip(self.widths) {
            let mut word = u128::from_le_bytes(load(bytes, bit / 8));
            word &= !(u128::from(mask(width)) << (bit % 8));
            word |= u128::from(value - base) << (bit % 8);
            store(bytes, bit / 8, word.to_le_bytes());
            bit += usize::from(width);
        }
    }

    /// How many of the first `len` rows have an ID below `id`.
    #[inline]
    pub(crate) fn count_below(&self, bytes: &[u8], len: usize, id: Id) -> usize {
        if !self.is_narrow() {
            return self.count_below_wide(bytes, len, id);
        }
        let Some(ms) = id.ms.checked_sub(self.bases[Self::MS]) else { return 0 };
        if ms > mask(self.widths[Self::MS]) {
            return len;
        }
        // A sequence beyond the column carries into the next millisecond, which is where it sorts.
        let seq = id.seq.saturating_sub(self.bases[Self::SEQ]).min(1 << self.widths[Self::SEQ]);
        let key = (ms << self.shifts[Self::MS]) + (seq << self.shifts[Self::SEQ]);
        let (row_bits, stride) = (mask(8 * self.stride), self.stride());
        partition_point(len, |at| load_word(bytes, at * stride) & row_bits < key)
    }

    #[cold]
    fn count_below_wide(&self, bytes: &[u8], len: usize, id: Id) -> usize {
        partition_point(len, |at| id_of(&self.get_wide(bytes, at)) < id)
    }
}

/// The lowest `width` bits. They come from a table, since a shift by a variable costs three
/// operations on many processors.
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
fn load_word(bytes: &[u8], offset: usize) -> u64 {
    u64::from_le_bytes(load(bytes, offset))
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

/// Like `slice::partition_point`, over the indexes `0..len`.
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

#[cfg(test)]
mod tests {
    use alloc::vec;
    use alloc::vec::Vec;

    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(400))]

        #[test]
        fn rows_of_any_width_are_read_back_and_searched(
            columns in prop::array::uniform3((prop_oneof![Just(0), Just(u64::MAX), any::<u64>()], 20..=64u32)),
            noise in prop::collection::vec(any::<[u64; 3]>(), 1..12),
        ) {
            let near = |(base, shift): (u64, u32), bits: u64| base ^ bits.unbounded_shr(shift);
            let mut rows: Vec<[u64; 3]> =
                noise.iter().map(|bits| array::from_fn(|column| near(columns[column], bits[column]))).collect();
            rows.sort_by_key(id_of);
            let tight = RowFormat::tight(rows.iter().copied());
            for format in [tight, tight.with_headroom()] {
                let mut bytes = vec![0xff; format.size(rows.len())];
                format.pack(&mut bytes, rows.iter().copied());
                format.put(&mut bytes, 0, &rows[0]);
                for (at, row) in rows.iter().enumerate() {
                    prop_assert!(format.fits(row));
                    prop_assert_eq!(&format.get(&bytes, at), row);
                    let id = id_of(row);
                    let beside = [id.successor(), id.predecessor(), Some(Id::new(id.ms, u64::MAX))];
                    for id in beside.into_iter().flatten().chain([id, Id::new(id.ms, 0)]) {
                        let below = rows.partition_point(|row| id_of(row) < id);
                        prop_assert_eq!(format.count_below(&bytes, rows.len(), id), below);
                    }
                }
            }
        }
    }
}
