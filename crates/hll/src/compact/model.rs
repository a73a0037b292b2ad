//! How likely each part of a sketch is, and so how many bits the coder spends on it.
//!
//! Once the number of items is known, each register sees each value independently, with a chance
//! that follows from it. So only that number has to be saved for the decoder to rebuild the model.

use alloc::vec::Vec;

use super::coder::{Decoder, Encoder, PRECISION, TOTAL};
use crate::slot::Slot;
use crate::{Error, Field};

/// A kind of dense register: its top value, above a bit for each of the `depth` values below.
#[derive(Clone, Copy)]
pub(super) struct RegisterLayout {
    pub(super) precision: u8,
    /// A rank has `2^value_bits` values.
    pub(super) value_bits: u8,
    pub(super) depth: u32,
}

/// Values that no register has, below the first.
const PADDING: usize = 32;

struct Model {
    /// At `PADDING + value`, the chance that a register has seen it.
    seen: [u32; PADDING + 256],
    /// Where the share of each top value starts, and then [`TOTAL`].
    starts: [u32; 257],
}

impl Model {
    /// In integers only, since every platform must arrive at the same table.
    fn new(layout: RegisterLayout, items: u64) -> Self {
        let ranks = 65 - usize::from(layout.precision + layout.value_bits);
        let values = ranks << layout.value_bits;
        let (mut seen, mut shares) = ([0; PADDING + 256], [0; 256]);
        let product = |a: u64, b: u64| ((u128::from(a) * u128::from(b)) >> 64) as u64;
        // Each share has one unit more than its part of this, so that any value can be coded.
        let spare = u64::from(TOTAL) - (values as u64 + 1);

        // Chances are in units of 2^-64. A value of the top two ranks has one hash, and each rank
        // below has twice as many as the next.
        let (mut chance, mut none_higher) = (items, u64::MAX);
        for rank in (0..ranks).rev() {
            if rank + 2 < ranks {
                chance += product(chance, !chance);
            }
            for value in ((rank << layout.value_bits) + 1..=(rank + 1) << layout.value_bits).rev() {
                seen[PADDING + value] = ((chance >> (64 - PRECISION)) as u32).max(1);
                shares[value] = product(product(none_higher, chance), spare) as u32 + 1;
                none_higher -= product(none_higher, chance);
            }
        }
        shares[0] = product(none_higher, spare) as u32 + 1;
        // What rounding has left over goes to the likeliest value.
        let likeliest = (0..=values).max_by_key(|&value| shares[value]).unwrap_or(0);
        shares[likeliest] += TOTAL - shares.iter().sum::<u32>();

        let mut starts = [0; 257];
        (0..256).for_each(|value| starts[value + 1] = starts[value] + shares[value]);
        Self { seen, starts }
    }

    #[inline(always)]
    fn share(&self, top: usize) -> (u32, u32) {
        (self.starts[top], self.starts[top + 1] - self.starts[top])
    }

    /// The chance of each bit of a history, lowest first. It is zero for values below the first.
    #[inline(always)]
    fn history(&self, top: usize, depth: u32) -> &[u32] {
        &self.seen[PADDING + top - depth as usize..][..depth as usize]
    }
}

/// `estimate` need only be near the number of items: a worse one costs space.
pub(super) fn encode_dense(
    registers: impl Iterator<Item = u32>,
    layout: RegisterLayout,
    estimate: f64,
) -> Vec<u8> {
    let mut encoder = Encoder::with_capacity(1 << (layout.precision + layout.value_bits));
    let items = estimate as u64;
    let exponent = items.checked_ilog2().unwrap_or(0).saturating_sub(5);
    encoder.uniform(exponent << 6 | (items >> exponent) as u32, 12);
    let model = Model::new(layout, items >> exponent << exponent);
    for register in registers {
        let top = usize::from((register >> layout.depth) as u8);
        let (start, width) = model.share(top);
        encoder.symbol(start, width);
        for (bit, &chance) in model.history(top, layout.depth).iter().enumerate() {
            if chance > 0 {
                encoder.bit(register >> bit & 1 != 0, chance);
            }
        }
    }
    encoder.finish()
}

/// Whatever the bytes, the registers are possible ones.
pub(super) fn decode_dense<T>(
    bytes: &[u8],
    layout: RegisterLayout,
    convert: impl Fn(u32) -> T,
) -> Result<Vec<T>, Error> {
    /// The high bits of a point that pick where the search for its value starts.
    const GUIDE_BITS: u32 = 10;

    let mut decoder = Decoder::new(bytes);
    let items = decoder.uniform(12);
    let model = Model::new(layout, u64::from(items % 64) << (items / 64));
    let (mut guide, mut top) = ([0u8; 1 << GUIDE_BITS], 0);
    for (at, first) in (0..).zip(&mut guide) {
        while model.starts[top + 1] <= at << (PRECISION - GUIDE_BITS) {
            top += 1;
        }
        *first = top as u8;
    }

    let mut registers = Vec::with_capacity(1 << layout.precision);
    for _ in 0..1u32 << layout.precision {
        let point = decoder.peek();
        let mut top = usize::from(guide[(point >> (PRECISION - GUIDE_BITS)) as usize]);
        while model.starts[top + 1] <= point {
            top += 1;
        }
        let (start, width) = model.share(top);
        decoder.consume(start, width);
        let mut register = (top as u32) << layout.depth;
        for (bit, &chance) in model.history(top, layout.depth).iter().enumerate() {
            if chance > 0 {
                register |= u32::from(decoder.bit(chance)) << bit;
            }
        }
        registers.push(convert(register));
    }
    if decoder.is_exhausted() { Ok(registers) } else { Err(Error::TrailingBytes) }
}

/// The low bits of a gap between indexes, which are about uniform. The rest is about geometric.
fn gap_bits(len: u32, index_bits: u8) -> u32 {
    ((1u32 << index_bits) / (len + 1)).checked_ilog2().unwrap_or(0)
}

/// The number of slots in Elias's gamma code, the gaps between them in Rice's code, and ranks in
/// unary. There must be at most 65,535 slots.
pub(super) fn encode_sparse(slots: &[Slot], index_bits: u8) -> Vec<u8> {
    let mut encoder = Encoder::with_capacity(8 + 2 * slots.len());
    let len = slots.len() as u32;
    encoder.unary((len + 1).ilog2());
    encoder.uniform(len + 1, (len + 1).ilog2());
    let (gap_bits, mut last) = (gap_bits(len, index_bits), 0);
    for slot in slots {
        let gap = slot.index - core::mem::replace(&mut last, slot.index);
        encoder.unary(gap >> gap_bits);
        encoder.uniform(gap, gap_bits);
        encoder.unary(u32::from(slot.rank - 1));
    }
    encoder.finish()
}

/// The slots are in range and in order of index, but may repeat.
pub(super) fn decode_sparse(bytes: &[u8], index_bits: u8) -> Result<Vec<Slot>, Error> {
    let mut decoder = Decoder::new(bytes);
    let mut decode = || {
        let len_bits = decoder.unary(16)?;
        let len = (1 << len_bits | decoder.uniform(len_bits)) - 1;
        // `len` comes from the input, so cap the reservation by the input's length: a slot takes at
        // least two bits.
        let mut slots = Vec::with_capacity((len as usize).min(4 * bytes.len()));
        let (gap_bits, last_index, mut index) =
            (gap_bits(len, index_bits), (1 << index_bits) - 1, 0);
        for _ in 0..len {
            index += decoder.unary((last_index - index) >> gap_bits)? << gap_bits;
            index = Some(index + decoder.uniform(gap_bits)).filter(|&index| index <= last_index)?;
            slots.push(Slot { index, rank: decoder.unary(62)? as u8 + 1 });
        }
        Some(slots)
    };
    let slots = decode().ok_or(Error::Invalid(Field::Entries))?;
    if decoder.is_exhausted() { Ok(slots) } else { Err(Error::TrailingBytes) }
}
