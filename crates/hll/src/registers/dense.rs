//! Every register, in six or eight bits, beside the summary that counts them.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::min_rank::MinRank;
use super::{Sparse, blocks, ultra};
use crate::estimators::{Summary, martingale_step};
use crate::kernel::{Backend, Scratch};
use crate::slot::Slot;
use crate::{Config, DenseForm, Error, Precision};

const REDIS: Precision = Precision::REDIS;
/// The hashes that a batch filters at a time: one for each bit of a word.
const GROUP: usize = u64::BITS as usize;

#[derive(Clone, Debug)]
pub(crate) struct Dense {
    /// Nothing but registers: 12,288 bytes fill an allocator's size class, and one more would
    /// take 14 KiB.
    bytes: Box<[u8]>,
    summary: Summary,
    min_rank: MinRank,
    /// The martingale estimate, or `None` if the ordinary estimator is in use.
    martingale: Option<f64>,
    /// The rank bits that an insert tests before it writes. While changes are so common that the
    /// test would be mispredicted, this is zero: every insert then writes its register, changed or
    /// not.
    tested_bits: u64,
    pub(super) config: Config,
}

impl Dense {
    pub(crate) fn new(config: Config) -> Self {
        let Config { dense_form, precision, .. } = config;
        let bytes = vec![0; byte_len(dense_form, precision.registers())];
        let summary = Summary::of_unused(dense_form, precision.registers(), precision);
        Self::assemble(bytes.into(), summary, config)
    }

    /// Validates and copies registers in the layout of [`Self::as_bytes`].
    pub(crate) fn from_bytes(bytes: &[u8], config: Config) -> Result<Self, Error> {
        let Config { dense_form: form, precision, .. } = config;
        let expected = byte_len(form, precision.registers());
        if bytes.len() != expected {
            return Err(Error::DenseLength { expected });
        }
        let (backend, mut scratch) = (Backend::best(), Scratch::new());
        let mut summary = Summary::of_unused(form, 0, precision);
        for block in blocks(precision) {
            let cells = cells_of(bytes, form, &block, &mut scratch, backend);
            check_cells(cells, block.start, config)?;
            summary.add_block(cells, precision, backend);
        }
        Ok(Self::assemble(bytes.into(), summary, config))
    }

    /// Takes a byte for each register, all of them valid.
    pub(super) fn from_cells(cells: Vec<u8>, config: Config) -> Self {
        let (Config { dense_form: form, precision, .. }, backend) = (config, Backend::best());
        let mut summary = Summary::of_unused(form, 0, precision);
        blocks(precision).for_each(|block| summary.add_block(&cells[block], precision, backend));
        if form != DenseForm::Bits6 {
            return Self::assemble(cells.into(), summary, config);
        }
        let mut bytes = vec![0; byte_len(form, cells.len())];
        for block in blocks(precision) {
            backend.pack(&mut bytes[byte_range(form, &block)], &cells[block]);
        }
        Self::assemble(bytes.into(), summary, config)
    }

    fn assemble(bytes: Box<[u8]>, summary: Summary, config: Config) -> Self {
        let min_rank = MinRank::default();
        let mut dense = Self { bytes, summary, min_rank, martingale: None, tested_bits: 0, config };
        dense.choose_tested_bits();
        dense
    }

    /// A byte for each register.
    pub(super) fn to_cells(&self) -> Vec<u8> {
        if self.form() != DenseForm::Bits6 {
            return self.bytes.to_vec();
        }
        let mut cells = vec![0; self.precision().registers()];
        for block in blocks(self.precision()) {
            let packed = &self.bytes[byte_range(DenseForm::Bits6, &block)];
            Backend::best().unpack(&mut cells[block], packed);
        }
        cells
    }

    #[inline(always)]
    fn form(&self) -> DenseForm {
        self.config.dense_form
    }

    #[inline(always)]
    fn precision(&self) -> Precision {
        self.config.precision
    }

    pub(super) fn martingale(&self) -> Option<f64> {
        self.martingale
    }

    pub(crate) fn set_martingale(&mut self, estimate: Option<f64>) {
        self.martingale = estimate;
        self.choose_tested_bits();
    }

    fn choose_tested_bits(&mut self) {
        // A mispredicted branch costs about as much as eight needless writes.
        let changes_often =
            self.summary.change_chance(self.precision()).wrapping_sub(1) > u64::MAX / 8;
        self.tested_bits = if changes_often && self.martingale.is_none() { 0 } else { u64::MAX };
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.bytes.len() + self.summary.heap_bytes()
    }

    #[inline]
    pub(crate) fn estimate(&self) -> f64 {
        self.martingale.unwrap_or_else(|| self.ordinary_estimate())
    }

    #[inline]
    pub(super) fn ordinary_estimate(&self) -> f64 {
        match &self.summary {
            Summary::Plain(harmonic) if self.precision() == REDIS => harmonic.estimate(REDIS),
            summary => summary.estimate(self.precision()),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        // Modulo 2^64, all hashes are as many as none, so rule out a saturated sketch.
        self.summary.change_chance(self.precision()) == 0 && self.cell(0) == 0
    }

    /// The register as it is stored.
    #[inline]
    pub(crate) fn cell(&self, index: usize) -> u8 {
        if self.form() == DenseForm::Bits6 {
            read_packed(&self.bytes, index)
        } else {
            self.bytes[index]
        }
    }

    #[inline]
    pub(crate) fn would_change(&self, slot: Slot) -> bool {
        let index = slot.index();
        match self.form() {
            DenseForm::Bits8 => slot.rank > self.bytes[index],
            DenseForm::Bits6 => slot.rank > read_packed(&self.bytes, index),
            DenseForm::Ultra => ultra::would_change(self.bytes[index], slot.rank),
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

    /// Inlines only the common cases: an insert into Redis's layout or 8-bit registers, and in any
    /// other layout an insert that changes nothing.
    ///
    /// Left to the slow path are a rank that is the highest possible, a register that triggers an
    /// update of the minimum rank, Redis's last register, which has no byte after it, and the
    /// martingale.
    #[inline(always)]
    pub(crate) fn insert_hash(&mut self, hash: u64) -> bool {
        if self.min_rank.predictably_rules_out(hash) {
            return false;
        }
        if self.has_redis_layout() {
            let (bit, zeros) = split_for_redis(hash);
            if let Some(pair) = self.bytes[bit / 8..].first_chunk_mut() {
                let old = rank_at(*pair, bit);
                if is_within(hash >> REDIS.bits() & self.tested_bits, old) {
                    return false;
                }
                if let (Summary::Plain(harmonic), None, ..64) =
                    (&mut self.summary, self.martingale, zeros)
                    && !MinRank::triggers_update(hash as usize % REDIS.registers())
                {
                    let new = old.max(zeros + 1);
                    let flips = (old ^ new) << (bit % 8);
                    *pair = (u16::from_le_bytes(*pair) ^ flips as u16).to_le_bytes();
                    harmonic.replace_unsaturated(old as u8, new as u8, REDIS);
                    return new != old;
                }
            }
        } else if self.form() == DenseForm::Bits8 {
            let (index, zeros) = self.split_for_bytes(hash);
            if let Some(cell) = self.bytes.get_mut(index) {
                let old = *cell;
                if is_within(hash >> self.config.precision.bits() & self.tested_bits, old.into()) {
                    return false;
                }
                if let (Summary::Plain(harmonic), None, ..64) =
                    (&mut self.summary, self.martingale, zeros)
                    && !MinRank::triggers_update(index)
                {
                    let new = old.max(zeros as u8 + 1);
                    *cell = new;
                    harmonic.replace_unsaturated(old, new, self.config.precision);
                    return new != old;
                }
            }
        } else if self.ignores(hash) {
            return false;
        }
        self.insert_slowly(hash)
    }

    /// Filters a group of hashes at a time without branching, since which of them change a register
    /// cannot be predicted.
    #[inline]
    pub(crate) fn insert_hashes(&mut self, mut hashes: impl Iterator<Item = u64>) -> bool {
        let (mut group, mut changed) = ([0; GROUP], false);
        loop {
            let (min_rank, mut len, mut above) = (self.min_rank, 0, 0);
            for (place, hash) in group.iter_mut().zip(&mut hashes) {
                (*place, len) = (hash, len + 1);
                above = above << 1 | u64::from(!min_rank.rules_out(hash));
            }
            changed |= self.insert_group(&group[..len], above);
            if len < GROUP {
                return changed;
            }
        }
    }

    /// Inserts, in order, the hashes that have a bit in `chosen`, where the last has the lowest.
    fn insert_group(&mut self, hashes: &[u64], chosen: u64) -> bool {
        let chosen = chosen.reverse_bits().unbounded_shr((GROUP - hashes.len()) as u32);
        let changing = set_bits(chosen)
            .fold(0, |changing, at| changing | u64::from(!self.ignores(hashes[at])) << at);
        set_bits(changing).fold(false, |changed, at| self.insert_hash(hashes[at]) | changed)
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
        } else if self.form() == DenseForm::Bits8 {
            let (index, zeros) = self.split_for_bytes(hash);
            self.bytes.get(index).is_some_and(|&rank| zeros < rank.into())
        } else {
            !self.would_change(Slot::of_hash(hash, self.precision()))
        }
    }

    /// The index of a hash's 8-bit register, and its rank less one, or 64.
    #[inline(always)]
    fn split_for_bytes(&self, hash: u64) -> (usize, u32) {
        let zeros = (hash >> self.precision().bits()).trailing_zeros();
        (hash as usize & self.bytes.len().wrapping_sub(1), zeros)
    }

    #[cold]
    #[inline(never)]
    fn insert_slowly(&mut self, hash: u64) -> bool {
        let slot = Slot::of_hash(hash, self.precision());
        let changed = self.insert(slot);
        if changed && MinRank::triggers_update(slot.index()) {
            self.choose_tested_bits();
            if self.tested_bits != 0 {
                self.min_rank = self.current_min_rank();
            }
        }
        changed
    }

    fn current_min_rank(&self) -> MinRank {
        let (backend, mut scratch) = (Backend::best(), Scratch::new());
        let lowest = blocks(self.precision()).fold(u8::MAX, |lowest, block| {
            let cells = cells_of(&self.bytes, self.form(), &block, &mut scratch, backend);
            backend.min_max(cells).0.min(lowest)
        });
        let rank = if self.form() == DenseForm::Ultra { ultra::forgotten(lowest) } else { lowest };
        MinRank::new(rank, self.precision())
    }

    #[inline]
    fn write(&mut self, slot: Slot) {
        let index = slot.index();
        let old = self.cell(index);
        let new = if self.form() == DenseForm::Ultra {
            ultra::observe(old, slot.rank)
        } else {
            slot.rank
        };
        if self.form() == DenseForm::Bits6 {
            write_packed(&mut self.bytes, index, new);
        } else {
            self.bytes[index] = new;
        }
        if let Some(estimate) = &mut self.martingale {
            *estimate += martingale_step(self.summary.change_chance(self.config.precision));
        }
        self.summary.replace(old, new, self.precision());
    }

    /// Merges in a sparse sketch of the same precision, without a branch on whether a register
    /// changes. There must be no martingale.
    pub(super) fn merge_sparse(&mut self, source: &Sparse) {
        let (Config { dense_form, precision, .. }, bytes) = (self.config, &mut *self.bytes);
        let Summary::Plain(mut harmonic) = self.summary else {
            return source.for_each(|slot| _ = self.insert(slot));
        };
        if dense_form == DenseForm::Bits6 {
            source.for_each(|slot| {
                let old = read_packed(bytes, slot.index());
                write_packed(bytes, slot.index(), old.max(slot.rank));
                harmonic.replace_unsaturated(old, old.max(slot.rank), precision);
            });
        } else {
            source.for_each(|slot| {
                let old = bytes[slot.index()];
                bytes[slot.index()] = old.max(slot.rank);
                harmonic.replace_unsaturated(old, old.max(slot.rank), precision);
            });
        }
        self.summary = Summary::Plain(harmonic);
        self.choose_tested_bits();
    }

    /// Calls `visit` with every rank that a register remembers.
    pub(crate) fn for_each_slot(&self, mut visit: impl FnMut(Slot)) {
        for index in 0..self.precision().registers() {
            match self.cell(index) {
                0 => {}
                cell if self.form() == DenseForm::Ultra => {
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
        backend: Backend,
    ) {
        while let Some((group, rest)) = sources.split_first_chunk()
            && group.iter().all(|source| source.form() == DenseForm::Bits6)
        {
            backend.raise_packed_group(
                cells,
                group.map(|source| &source.bytes[byte_range(source.form(), block)]),
            );
            sources = rest;
        }
        sources.iter().for_each(|source| source.merge_block_into(block, cells, into, backend));
    }

    fn merge_block_into(
        &self,
        block: &Range<usize>,
        cells: &mut [u8],
        into: DenseForm,
        backend: Backend,
    ) {
        let bytes = &self.bytes[byte_range(self.form(), block)];
        match (self.form(), into) {
            (DenseForm::Bits6, _) => backend.raise_packed(cells, bytes),
            (DenseForm::Bits8, _) => backend.raise(cells, bytes),
            (DenseForm::Ultra, DenseForm::Ultra) => backend.join_ultra(cells, bytes),
            (DenseForm::Ultra, _) => {
                for (cell, &other) in cells.iter_mut().zip(bytes) {
                    *cell = ultra::top_rank(other).max(*cell);
                }
            }
        }
    }

    /// Merges in sketches of the same precision. Each block is read and written only once.
    pub(crate) fn merge(&mut self, sources: &[&Self]) {
        let (backend, mut scratch) = (Backend::best(), Scratch::new());
        let Config { dense_form: form, precision, .. } = self.config;
        let was_empty = self.is_empty();
        self.summary = Summary::of_unused(form, 0, precision);
        for block in blocks(precision) {
            let mut merge_and_sum = |cells: &mut [u8]| {
                Self::merge_blocks_into(sources, &block, cells, form, backend);
                self.summary.add_block(cells, precision, backend);
            };
            let bytes = &mut self.bytes[byte_range(form, &block)];
            if form == DenseForm::Bits6 {
                let cells = &mut scratch.0[..block.len()];
                if was_empty {
                    cells.fill(0);
                } else {
                    backend.unpack(cells, bytes);
                }
                merge_and_sum(cells);
                backend.pack(bytes, cells);
            } else {
                merge_and_sum(bytes);
            }
        }
        self.choose_tested_bits();
    }

    pub(crate) fn check_invariants(&self) -> Result<(), &'static str> {
        let fresh = Self::from_bytes(&self.bytes, self.config)
            .map_err(|_| "the dense registers are impossible")?;
        if fresh.summary != self.summary {
            return Err("the summary does not match the dense registers");
        }
        if self.min_rank.is_above(self.current_min_rank()) {
            return Err("the minimum rank is above a register");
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
    backend: Backend,
) -> &'a [u8] {
    let bytes = &bytes[byte_range(form, block)];
    if form != DenseForm::Bits6 {
        return bytes;
    }
    let cells = &mut scratch.0[..block.len()];
    backend.unpack(cells, bytes);
    cells
}

#[inline(always)]
pub(super) fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let bit = core::num::NonZeroU64::new(word)?.trailing_zeros();
        word &= word - 1;
        Some(bit as usize)
    })
}

/// Checks a block of cells, the first of which is register `start`.
pub(super) fn check_cells(cells: &[u8], start: usize, config: Config) -> Result<(), Error> {
    let max = config.precision.max_rank();
    let impossible = if config.is_ultra() {
        cells.iter().position(|&cell| !ultra::is_possible(cell, max))
    } else if Backend::best().min_max(cells).1 > max {
        cells.iter().position(|&cell| cell > max)
    } else {
        None
    };
    impossible
        .map_or(Ok(()), |at| Err(Error::ImpossibleRegister { index: start + at, value: cells[at] }))
}

/// Whether the rank bits of a hash give at most this rank. This takes fewer instructions than
/// computing the rank.
#[inline(always)]
fn is_within(rank_bits: u64, rank: u32) -> bool {
    rank_bits & 1u64.wrapping_shl(rank).wrapping_sub(1) != 0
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
