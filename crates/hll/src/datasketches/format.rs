//! The bytes of a DataSketches HLL sketch, serial version 1. Numbers are little-endian.
//!
//! ```text
//! 0        1         2        3           4           5       6       7            8
//! | header | version | family | precision | table     | flags | state | mode, form |
//! | words  | 1       | 7      |           | size, lg  |       |       |            |
//!
//! list       state: the number of coupons      | coupons ...
//! set        | number of coupons: 4 bytes      | coupons ...
//! registers  state: the lowest rank, for Hll4
//!            | martingale, Σ 2^-rank below rank 32, and from there on: 8 bytes each
//!            | registers at the lowest rank, exceptions: 4 bytes each | registers | exceptions ...
//!
//! coupon     | rank: 6 bits | index: 26 bits |
//! ```
//!
//! Coupons and exceptions are packed if the header says *compact*. Otherwise they lie in a hash
//! table, whose empty slots are zero.

use alloc::vec;
use alloc::vec::Vec;

use super::{COUPON_BITS, DataSketchesHll, State};
use crate::compact::take;
use crate::kernel::{BLOCK, Backend};
use crate::slot::Slot;
use crate::{Error, Estimator, Field, Precision};

const VERSION: u8 = 1;
const FAMILY: u8 = 7;
const MAX_BITS: u8 = 21;

const BIG_ENDIAN: u8 = 1;
const EMPTY: u8 = 4;
const COMPACT: u8 = 8;
/// The sketch was merged, so its martingale estimate is void.
const OUT_OF_ORDER: u8 = 16;
/// A union has not brought the sums in the header up to date.
const STALE_SUMS: u8 = 32;

/// Each mode's number, and the four-byte words of its header.
const LIST: (u8, u8) = (0, 2);
const SET: (u8, u8) = (1, 3);
const REGISTERS: (u8, u8) = (2, 10);

/// In four bits: the register is among the exceptions.
const EXCEPTION: u8 = 15;

/// How DataSketches is to store a sketch's registers: its `TgtHllType`. All give the same counts.
///
/// ```
/// use hll::{DataSketchesForm, DataSketchesHll};
///
/// let sketch: DataSketchesHll = (0..10_000).map(|n| format!("user:{n}")).collect();
/// let len = |form| sketch.to_datasketches_bytes(form).len();
/// assert!(len(DataSketchesForm::Hll4) < len(DataSketchesForm::Hll8));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum DataSketchesForm {
    /// Four bits a register, and a list of the few that need more. DataSketches' default.
    #[default]
    Hll4,
    /// Six bits a register.
    Hll6,
    /// A byte a register, which is what Spark writes.
    Hll8,
}

impl DataSketchesForm {
    /// By their number in the header.
    const ALL: [Self; 3] = [Self::Hll4, Self::Hll6, Self::Hll8];

    fn byte_len(self, registers: usize) -> usize {
        match self {
            Self::Hll4 => registers / 2,
            Self::Hll6 => registers / 4 * 3 + 1,
            Self::Hll8 => registers,
        }
    }
}

impl DataSketchesHll {
    /// Validates and reads a sketch that DataSketches wrote, compact or updatable, in any mode and
    /// form. A precision of 19 to 21 is folded to 18. O(length + `m`).
    ///
    /// # Errors
    ///
    /// - [`Error::WrongKind`] or [`Error::UnknownVersion`] for bytes of something else.
    /// - [`Error::Truncated`], [`Error::TrailingBytes`], [`Error::Invalid`],
    ///   [`Error::ImpossibleRegister`] or [`Error::ChecksumMismatch`] for damaged ones. The format's
    ///   only checksum is a sum over the registers, so damage that leaves a likely sketch, such as a
    ///   changed coupon, goes unseen.
    pub fn from_datasketches_bytes(mut bytes: &[u8]) -> Result<Self, Error> {
        let [words, version, family, bits, table_bits, flags, state, kind] = take(&mut bytes)?;
        if family != FAMILY {
            return Err(Error::WrongKind);
        }
        if version != VERSION {
            return Err(Error::UnknownVersion(version));
        }
        let invalid = Error::Invalid(Field::Settings);
        let form = *DataSketchesForm::ALL.get(usize::from(kind >> 2)).ok_or(invalid)?;
        if bits > MAX_BITS || flags & BIG_ENDIAN != 0 {
            return Err(invalid);
        }
        let precision = Precision::new(bits.min(Precision::MAX.bits()))?;
        let table =
            |len, bytes| read_table(bytes, len, bits, (flags & COMPACT == 0).then_some(table_bits));

        let len = match (kind & 3, words) {
            LIST => state.into(),
            SET => u32::from_le_bytes(take(&mut bytes)?),
            REGISTERS => {
                let martingale = f64::from_le_bytes(take(&mut bytes)?);
                let sum =
                    f64::from_le_bytes(take(&mut bytes)?) + f64::from_le_bytes(take(&mut bytes)?);
                // Writers differ in which registers they count as lowest.
                take::<4>(&mut bytes)?;
                let exceptions = u32::from_le_bytes(take(&mut bytes)?);
                let packed = bytes.split_off(..form.byte_len(1 << bits)).ok_or(Error::Truncated)?;
                let exceptions =
                    table(exceptions, bytes)?.ok_or(Error::Invalid(Field::Exceptions))?;
                let ranks = read_ranks(packed, form, state, &exceptions)?;
                let mut sketch = Self::from_ranks(&ranks, precision)?;
                let is_close = (sums(&histogram(&ranks)).iter().sum::<f64>() - sum).abs() < 1e-6;
                if !is_close && flags & STALE_SUMS == 0 {
                    return Err(Error::ChecksumMismatch);
                }
                if let State::Registers(registers) = &mut sketch.state
                    && flags & OUT_OF_ORDER == 0
                    && bits == precision.bits()
                {
                    // Two estimates of one number are never a dozen standard errors apart.
                    let factor = libm::exp(12.0 * registers.standard_error());
                    let ordinary = registers.estimate();
                    if !(ordinary / factor..=ordinary * factor).contains(&martingale) {
                        return Err(Error::Invalid(Field::Martingale));
                    }
                    registers.resume_martingale(martingale)?;
                }
                return Ok(sketch);
            }
            _ => return Err(invalid),
        };
        if (flags & EMPTY != 0) != (len == 0) {
            return Err(invalid);
        }
        let mut coupons = table(len, bytes)?.ok_or(Error::Invalid(Field::Entries))?;
        coupons.sort_unstable();
        Self::from_coupons(coupons, precision, Estimator::Martingale)
    }

    /// The compact bytes that DataSketches reads as a sketch of the same items: a list or a set of
    /// coupons while it is sparse, and otherwise registers in `form`. O(`m`), or O(`s`) if sparse.
    pub fn to_datasketches_bytes(&self, form: DataSketchesForm) -> Vec<u8> {
        let bits = self.precision().bits();
        let header = |(mode, words): (u8, u8), table_bits, flags, state| {
            vec![
                words,
                VERSION,
                FAMILY,
                bits,
                table_bits,
                flags | COMPACT,
                state,
                mode | (form as u8) << 2,
            ]
        };
        let (mut bytes, table) = match &self.state {
            _ if self.is_empty() => return header(LIST, 3, EMPTY, 0),
            State::Coupons { coupons, .. } if coupons.len() < 8 => {
                (header(LIST, 3, 0, coupons.len() as u8), coupons.clone())
            }
            State::Coupons { coupons, .. } => {
                let places = (4 * coupons.len()).div_ceil(3).next_power_of_two().max(32);
                let mut bytes = header(SET, places.ilog2() as u8, 0, 0);
                bytes.extend((coupons.len() as u32).to_le_bytes());
                (bytes, coupons.clone())
            }
            State::Registers(registers) => {
                let ranks = registers.to_cells();
                let counts = histogram(&ranks);
                let lowest = match form {
                    DataSketchesForm::Hll4 => {
                        counts.iter().take_while(|&&count| count == 0).count()
                    }
                    DataSketchesForm::Hll6 | DataSketchesForm::Hll8 => 0,
                };
                let (packed, exceptions) = write_ranks(ranks, form, lowest as u8);
                let (flags, martingale) = match self.estimator() {
                    Estimator::Martingale => (0, self.estimate()),
                    Estimator::Ordinary => (OUT_OF_ORDER, 0.0),
                };
                let mut bytes = header(REGISTERS, 0, flags, lowest as u8);
                bytes.extend(martingale.to_le_bytes());
                bytes.extend(sums(&counts).into_iter().flat_map(f64::to_le_bytes));
                bytes.extend(counts[lowest].to_le_bytes());
                bytes.extend((exceptions.len() as u32).to_le_bytes());
                bytes.extend(packed);
                (bytes, exceptions)
            }
        };
        bytes.extend(
            table
                .iter()
                .flat_map(|it| (u32::from(it.rank) << COUPON_BITS | it.index).to_le_bytes()),
        );
        bytes
    }
}

/// How many registers hold each rank, of those up to 63.
fn histogram(ranks: &[u8]) -> [u32; 64] {
    let mut counts = [0; 64];
    ranks.iter().for_each(|&rank| counts[usize::from(rank)] += 1);
    counts
}

/// The sums of `2^-rank` that the header has.
fn sums(counts: &[u32; 64]) -> [f64; 2] {
    [0..32, 32..64].map(|ranks| ranks.map(|at| f64::from(counts[at]) / (1u64 << at) as f64).sum())
}

/// The coupons or exceptions that end a sketch of precision `bits`, or `None` unless there are
/// `len`. They are packed, or else in a hash table of `2^table_bits` slots.
fn read_table(
    bytes: &[u8],
    len: u32,
    bits: u8,
    table_bits: Option<u8>,
) -> Result<Option<Vec<Slot>>, Error> {
    let most = 2u32 << bits;
    let places = match table_bits {
        None => len,
        // Writers differ in the size of a table that they have not needed yet.
        Some(_) if len == 0 => (bytes.len() / 4).min(most as usize) as u32,
        Some(table_bits) => 1u32.checked_shl(table_bits.into()).unwrap_or(u32::MAX),
    };
    if places > most {
        return Ok(None);
    }
    match bytes.len().cmp(&(4 * places as usize)) {
        core::cmp::Ordering::Less => return Err(Error::Truncated),
        core::cmp::Ordering::Greater => return Err(Error::TrailingBytes),
        core::cmp::Ordering::Equal => {}
    }
    let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    let slot =
        |word: u32| Slot { index: word % (1 << COUPON_BITS), rank: (word >> COUPON_BITS) as u8 };
    let slots: Vec<Slot> = words.filter(|&word| word != 0).map(slot).collect();
    Ok((slots.len() == len as usize).then_some(slots))
}

fn read_ranks(
    packed: &[u8],
    form: DataSketchesForm,
    lowest: u8,
    exceptions: &[Slot],
) -> Result<Vec<u8>, Error> {
    let invalid = Err(Error::Invalid(Field::Exceptions));
    match form {
        DataSketchesForm::Hll4 => {
            let nibbles: Vec<u8> = packed.iter().flat_map(|byte| [byte & 15, byte >> 4]).collect();
            let mut ranks: Vec<u8> = nibbles.iter().map(|it| it.saturating_add(lowest)).collect();
            let mut pending = nibbles;
            for exception in exceptions {
                let index = exception.index() % ranks.len();
                if core::mem::take(&mut pending[index]) != EXCEPTION
                    || exception.rank < ranks[index]
                {
                    return invalid;
                }
                ranks[index] = exception.rank;
            }
            if pending.contains(&EXCEPTION) { invalid } else { Ok(ranks) }
        }
        _ if !exceptions.is_empty() => invalid,
        DataSketchesForm::Hll6 => {
            let packed = &packed[..packed.len() - 1];
            let mut ranks = vec![0; packed.len() / 3 * 4];
            for (ranks, packed) in ranks.chunks_mut(BLOCK).zip(packed.chunks(BLOCK / 4 * 3)) {
                Backend::best().unpack(ranks, packed);
            }
            Ok(ranks)
        }
        DataSketchesForm::Hll8 => Ok(packed.to_vec()),
    }
}

/// The packed registers, and the exceptions.
fn write_ranks(ranks: Vec<u8>, form: DataSketchesForm, lowest: u8) -> (Vec<u8>, Vec<Slot>) {
    match form {
        DataSketchesForm::Hll4 => {
            let nibble = |rank: u8| (rank - lowest).min(EXCEPTION);
            let packed = ranks.as_chunks().0.iter().map(|&[a, b]| nibble(a) | nibble(b) << 4);
            let slots = ranks.iter().enumerate().map(|(index, &rank)| Slot::new(index, rank));
            (packed.collect(), slots.filter(|slot| nibble(slot.rank) == EXCEPTION).collect())
        }
        DataSketchesForm::Hll6 => {
            let mut packed = vec![0; form.byte_len(ranks.len())];
            let whole = &mut packed[..ranks.len() / 4 * 3];
            for (packed, ranks) in whole.chunks_mut(BLOCK / 4 * 3).zip(ranks.chunks(BLOCK)) {
                Backend::best().pack(packed, ranks);
            }
            (packed, Vec::new())
        }
        DataSketchesForm::Hll8 => (ranks, Vec::new()),
    }
}
