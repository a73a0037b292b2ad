//! Every register, in six or eight bits, beside the summary that counts them.

use alloc::boxed::Box;
use alloc::vec;
use core::ops::Range;

use super::floor::Floor;
use super::{Slot, blocks, ultra};
use crate::estimators::Summary;
use crate::kernels::{Kernels, Scratch};
use crate::{DenseForm, Error, Precision};

const REDIS: Precision = Precision::REDIS;
/// The hashes that a batch sifts at a time: one for each bit of a word.
const GROUP: usize = u64::BITS as usize;

#[derive(Clone, Debug)]
pub(crate) struct Dense {
    /// Nothing but registers: 12,288 bytes fill an allocator's size class, and one more would
    /// take 14 KiB.
    bytes: Box<[u8]>,
    summary: Summary,
    floor: Floor,
    form: DenseForm,
    precision: Precision,
}

impl Dense {
    pub(crate) fn new(form: DenseForm, precision: Precision) -> Self {
        let bytes = vec![0; byte_len(form, precision.registers())].into_boxed_slice();
        let summary = Summary::of_unused(form, precision.registers(), precision);
        Self { bytes, summary, floor: Floor::default(), form, precision }
    }

    /// Validates and copies registers in the layout of [`Self::as_bytes`].
    pub(crate) fn from_bytes(
        bytes: &[u8],
        form: DenseForm,
        precision: Precision,
    ) -> Result<Self, Error> {
        let expected = byte_len(form, precision.registers());
        if bytes.len() != expected {
            return Err(Error::DenseLength { expected });
        }
        let (kernels, mut scratch) = (Kernels::best(), Scratch::new());
        let mut summary = Summary::of_unused(form, 0, precision);
        for block in blocks(precision) {
            let cells = cells_of(bytes, form, &block, &mut scratch, kernels);
            if let Some(at) = first_impossible(cells, form, precision.max_rank(), kernels) {
                let (index, value) = (block.start + at, cells[at]);
                return Err(Error::ImpossibleRegister { index, value });
            }
            summary.add_block(cells, precision, kernels);
        }
        Ok(Self { bytes: bytes.into(), summary, floor: Floor::default(), form, precision })
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.bytes.len() + self.summary.heap_bytes()
    }

    #[inline]
    pub(crate) fn estimate(&self) -> f64 {
        self.summary.estimate(self.precision)
    }

    /// The register as it is stored.
    #[inline]
    pub(crate) fn cell(&self, index: usize) -> u8 {
        if self.form == DenseForm::Bits6 {
            read_packed(&self.bytes, index)
        } else {
            self.bytes[index]
        }
    }

    /// The highest rank that the register has met.
    pub(crate) fn rank(&self, index: usize) -> u8 {
        let cell = self.cell(index);
        if self.form == DenseForm::Ultra { ultra::top_rank(cell) } else { cell }
    }

    #[inline]
    pub(crate) fn would_change(&self, slot: Slot) -> bool {
        let index = slot.index();
        match self.form {
            DenseForm::Bits8 => slot.rank > self.bytes[index],
            DenseForm::Bits6 => slot.rank > read_packed(&self.bytes, index),
            DenseForm::Ultra => ultra::is_news(self.bytes[index], slot.rank),
        }
    }

    #[inline]
    pub(crate) fn insert(&mut self, slot: Slot) -> bool {
        let changes = self.would_change(slot);
        if changes {
            self.write(slot);
        }
        changes
    }

    /// Inlines only what is common: a change in Redis's layout, and no change in any other.
    #[inline(always)]
    pub(crate) fn insert_hash(&mut self, hash: u64) -> bool {
        if self.floor.predictably_rules_out(hash) {
            return false;
        }
        if !self.has_redis_layout() {
            return !self.ignores(hash) && (self.raise_byte(hash) || self.insert_slowly(hash));
        }
        let (bit, zeros) = split_for_redis(hash);
        if let Some(pair) = self.bytes[bit / 8..].first_chunk_mut() {
            let old = rank_at(*pair, bit);
            if zeros < old {
                return false;
            }
            if let (Summary::Plain(tally), ..64) = (&mut self.summary, zeros)
                && !Floor::is_due(bit / 6)
            {
                let flips = (old ^ (zeros + 1)) << (bit % 8);
                *pair = (u16::from_le_bytes(*pair) ^ flips as u16).to_le_bytes();
                tally.replace(old as u8, zeros as u8 + 1, REDIS);
                return true;
            }
        }
        // The last register has no byte after it, the rank is the highest possible, or the floor is due.
        self.insert_slowly(hash)
    }

    /// Sifts a group of hashes at a time without branching, since which of them change a register
    /// cannot be predicted.
    #[inline]
    pub(crate) fn insert_hashes(&mut self, mut hashes: impl Iterator<Item = u64>) -> bool {
        let (mut group, mut changed) = ([0; GROUP], false);
        loop {
            let (floor, mut len, mut above) = (self.floor, 0, 0);
            for (place, hash) in group.iter_mut().zip(&mut hashes) {
                (*place, len) = (hash, len + 1);
                above = above << 1 | u64::from(!floor.rules_out(hash));
            }
            changed |= self.insert_group(&group[..len], above);
            if len < GROUP {
                return changed;
            }
        }
    }

    /// Inserts the hashes that have a bit in `chosen`, where the last hash has the lowest.
    fn insert_group(&mut self, hashes: &[u64], chosen: u64) -> bool {
        let hash_at = |bit: u32| hashes[hashes.len() - 1 - bit as usize];
        let news = set_bits(chosen)
            .fold(0, |news, bit| news | u64::from(!self.ignores(hash_at(bit))) << bit);
        set_bits(news).fold(false, |changed, bit| self.insert_hash(hash_at(bit)) | changed)
    }

    /// Only Redis's layout has this length, and knowing it makes the masks and shifts constants.
    #[inline(always)]
    fn has_redis_layout(&self) -> bool {
        self.bytes.len() == byte_len(DenseForm::Bits6, REDIS.registers())
    }

    /// `true` only if the hash changes nothing. For speed it is `false` in a few corner cases too.
    #[inline(always)]
    fn ignores(&self, hash: u64) -> bool {
        if self.has_redis_layout() {
            let (bit, zeros) = split_for_redis(hash);
            self.bytes[bit / 8..].first_chunk().is_some_and(|&pair| zeros < rank_at(pair, bit))
        } else if self.form == DenseForm::Bits8 {
            let zeros = (hash >> self.precision.bits()).trailing_zeros();
            let cell = self.bytes.get(hash as usize & self.bytes.len().wrapping_sub(1));
            cell.is_some_and(|&rank| zeros < rank.into())
        } else {
            !self.would_change(Slot::of_hash(hash, self.precision))
        }
    }

    /// Raises an 8-bit register. For speed it does nothing, and is `false`, in a few corner cases.
    #[inline(always)]
    fn raise_byte(&mut self, hash: u64) -> bool {
        let (index, zeros) = (
            hash as usize & self.bytes.len().wrapping_sub(1),
            (hash >> self.precision.bits()).trailing_zeros() as u8,
        );
        match (self.form, &mut self.summary, self.bytes.get_mut(index)) {
            (DenseForm::Bits8, Summary::Plain(tally), Some(rank))
                if (*rank..64).contains(&zeros) && !Floor::is_due(index) =>
            {
                tally.replace(core::mem::replace(rank, zeros + 1), zeros + 1, self.precision);
                true
            }
            _ => false,
        }
    }

    #[cold]
    #[inline(never)]
    fn insert_slowly(&mut self, hash: u64) -> bool {
        let slot = Slot::of_hash(hash, self.precision);
        let changed = self.insert(slot);
        if changed && Floor::is_due(slot.index()) {
            self.floor = self.highest_floor();
        }
        changed
    }

    fn highest_floor(&self) -> Floor {
        let (kernels, mut scratch) = (Kernels::best(), Scratch::new());
        let lowest = blocks(self.precision).fold(u8::MAX, |lowest, block| {
            let cells = cells_of(&self.bytes, self.form, &block, &mut scratch, kernels);
            (kernels.span)(cells).0.min(lowest)
        });
        let rank = if self.form == DenseForm::Ultra { ultra::forgotten(lowest) } else { lowest };
        Floor::new(rank, self.precision)
    }

    #[inline]
    fn write(&mut self, slot: Slot) {
        let index = slot.index();
        let old = self.cell(index);
        let new =
            if self.form == DenseForm::Ultra { ultra::observe(old, slot.rank) } else { slot.rank };
        if self.form == DenseForm::Bits6 {
            write_packed(&mut self.bytes, index, new);
        } else {
            self.bytes[index] = new;
        }
        self.summary.replace(old, new, self.precision);
    }

    /// Calls `visit` with every rank that a register remembers.
    pub(crate) fn for_each_slot(&self, mut visit: impl FnMut(Slot)) {
        for index in 0..self.precision.registers() {
            match self.cell(index) {
                0 => {}
                cell if self.form == DenseForm::Ultra => {
                    ultra::ranks(cell).for_each(|rank| visit(Slot::new(index, rank)));
                }
                rank => visit(Slot::new(index, rank)),
            }
        }
    }

    /// Merges one block of each of `sources` into `cells`, which belong to a sketch of form `into`.
    pub(crate) fn merge_blocks_into(
        mut sources: &[&Self],
        block: &Range<usize>,
        cells: &mut [u8],
        into: DenseForm,
        kernels: &Kernels,
    ) {
        while let Some(raise_packed_group) = kernels.raise_packed_group
            && let Some((group, rest)) = sources.split_first_chunk()
            && group.iter().all(|source| source.form == DenseForm::Bits6)
        {
            raise_packed_group(
                cells,
                group.map(|source| &source.bytes[byte_range(source.form, block)]),
            );
            sources = rest;
        }
        sources.iter().for_each(|source| source.merge_block_into(block, cells, into, kernels));
    }

    fn merge_block_into(
        &self,
        block: &Range<usize>,
        cells: &mut [u8],
        into: DenseForm,
        kernels: &Kernels,
    ) {
        let bytes = &self.bytes[byte_range(self.form, block)];
        match (self.form, into) {
            (DenseForm::Bits6, _) => (kernels.raise_packed)(cells, bytes),
            (DenseForm::Bits8, _) => (kernels.raise)(cells, bytes),
            (DenseForm::Ultra, DenseForm::Ultra) => (kernels.join_ultra)(cells, bytes),
            (DenseForm::Ultra, _) => {
                for (cell, &other) in cells.iter_mut().zip(bytes) {
                    *cell = ultra::top_rank(other).max(*cell);
                }
            }
        }
    }

    /// Merges in sketches of the same precision. Each block is read and written only once.
    pub(crate) fn merge(&mut self, sources: &[&Self]) {
        let (kernels, mut scratch) = (Kernels::best(), Scratch::new());
        self.summary = Summary::of_unused(self.form, 0, self.precision);
        for block in blocks(self.precision) {
            let mut merge_and_sum = |cells: &mut [u8]| {
                Self::merge_blocks_into(sources, &block, cells, self.form, kernels);
                self.summary.add_block(cells, self.precision, kernels);
            };
            let bytes = &mut self.bytes[byte_range(self.form, &block)];
            if self.form == DenseForm::Bits6 {
                let cells = &mut scratch.0[..block.len()];
                (kernels.unpack)(cells, bytes);
                merge_and_sum(cells);
                (kernels.pack)(bytes, cells);
            } else {
                merge_and_sum(bytes);
            }
        }
    }

    pub(crate) fn check_invariants(
        &self,
        form: DenseForm,
        precision: Precision,
    ) -> Result<(), &'static str> {
        if (self.form, self.precision) != (form, precision) {
            return Err("the dense registers do not match the configuration");
        }
        let fresh = Self::from_bytes(&self.bytes, form, precision)
            .map_err(|_| "the dense registers are impossible")?;
        if fresh.summary != self.summary {
            return Err("the summary does not match the dense registers");
        }
        if self.floor.is_above(self.highest_floor()) {
            return Err("the floor is above a register");
        }
        Ok(())
    }
}

pub(crate) const fn byte_len(form: DenseForm, registers: usize) -> usize {
    if matches!(form, DenseForm::Bits6) { registers / 4 * 3 } else { registers }
}

fn byte_range(form: DenseForm, block: &Range<usize>) -> Range<usize> {
    byte_len(form, block.start)..byte_len(form, block.end)
}

/// A block of the registers in `bytes`, with a byte for each.
fn cells_of<'a>(
    bytes: &'a [u8],
    form: DenseForm,
    block: &Range<usize>,
    scratch: &'a mut Scratch,
    kernels: &Kernels,
) -> &'a [u8] {
    let bytes = &bytes[byte_range(form, block)];
    if form != DenseForm::Bits6 {
        return bytes;
    }
    let cells = &mut scratch.0[..block.len()];
    (kernels.unpack)(cells, bytes);
    cells
}

#[inline(always)]
fn set_bits(mut word: u64) -> impl Iterator<Item = u32> {
    core::iter::from_fn(move || {
        let bit = core::num::NonZeroU64::new(word)?.trailing_zeros();
        word &= word - 1;
        Some(bit)
    })
}

fn first_impossible(cells: &[u8], form: DenseForm, max: u8, kernels: &Kernels) -> Option<usize> {
    if form == DenseForm::Ultra {
        cells.iter().position(|&cell| !ultra::is_possible(cell, max))
    } else if (kernels.span)(cells).1 > max {
        cells.iter().position(|&cell| cell > max)
    } else {
        None
    }
}

/// The first bit of a hash's register in Redis's layout, and its rank less one, or 64.
#[inline(always)]
fn split_for_redis(hash: u64) -> (usize, u32) {
    (hash as usize % REDIS.registers() * 6, (hash >> REDIS.bits()).trailing_zeros())
}

/// The six-bit register that starts at `bit`, given the byte of that bit and the next.
#[inline(always)]
fn rank_at(pair: [u8; 2], bit: usize) -> u32 {
    u32::from(u16::from_le_bytes(pair)) >> (bit % 8) & 0x3f
}

/// The first of two bytes that hold a six-bit register, and the register's shift within them.
///
/// Registers are found by pairs, so that the last one needs no byte past the end.
#[inline]
fn locate_packed(index: usize) -> (usize, usize) {
    let byte = index / 2 + index / 4;
    (byte, index * 6 - byte * 8)
}

#[inline]
fn read_word(bytes: &[u8], at: usize) -> u16 {
    let word = &bytes[at..at + 2];
    u16::from_le_bytes([word[0], word[1]])
}

#[inline]
fn read_packed(bytes: &[u8], index: usize) -> u8 {
    let (at, shift) = locate_packed(index);
    (read_word(bytes, at) >> shift) as u8 & 0x3f
}

#[inline]
fn write_packed(bytes: &mut [u8], index: usize, rank: u8) {
    let (at, shift) = locate_packed(index);
    let word = read_word(bytes, at) & !(0x3f << shift) | u16::from(rank) << shift;
    bytes[at..at + 2].copy_from_slice(&word.to_le_bytes());
}
