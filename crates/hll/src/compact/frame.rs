//! What surrounds the coded registers. Numbers are little-endian.
//!
//! ```text
//! 0         1                          2       3
//! | version | kind: 3, precision: 5 bits | flags | hasher: 8 | sparse limit: 2 | martingale: 8 |
//!                                                 each only if the flags say so
//! | registers ... | checksum: 4 |
//! ```
//!
//! The checksum is the low half of Redis's hash of all that comes before it.

use alloc::vec::Vec;

use super::take;
use crate::hash::{fingerprint, hash_bytes};
use crate::{DenseForm, Error, Estimator, Field, Precision, RedisHash};

const VERSION: u8 = 1;

const DENSE: u8 = 1;
/// The hasher is not the default, and its fingerprint follows.
const HASHER: u8 = 2;
const SPARSE_LIMIT: u8 = 4;
/// The settings ask for the martingale estimator.
const WANTS_MARTINGALE: u8 = 8;
/// The martingale estimator is still in use. If the sketch is dense, its estimate follows.
const HAS_MARTINGALE: u8 = 16;
const ALL_FLAGS: u8 = 31;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    HyperLogLog(DenseForm),
    ExaLogLog,
    DataSketches,
}

impl Kind {
    /// By their number in the header.
    const ALL: [Self; 5] = [
        Self::HyperLogLog(DenseForm::Bits6),
        Self::HyperLogLog(DenseForm::Bits8),
        Self::HyperLogLog(DenseForm::Ultra),
        Self::ExaLogLog,
        Self::DataSketches,
    ];
}

#[derive(Clone, Copy)]
pub(super) enum Stage {
    Sparse(Estimator),
    Dense { martingale: Option<f64> },
}

pub(super) struct Header {
    pub(super) kind: Kind,
    pub(super) precision: Precision,
    pub(super) hasher: u64,
    pub(super) sparse_limit: Option<u16>,
    /// The estimator that the sketch starts with.
    pub(super) first_estimator: Estimator,
    pub(super) stage: Stage,
}

impl Header {
    /// The header of a kind that has no settings but its precision.
    pub(super) fn new(kind: Kind, precision: Precision, hasher: u64, stage: Stage) -> Self {
        let first_estimator = Estimator::Martingale;
        Self { kind, precision, hasher, sparse_limit: None, first_estimator, stage }
    }

    pub(super) fn encode(&self, body: &[u8]) -> Vec<u8> {
        let kind = Kind::ALL.iter().take_while(|&&kind| kind != self.kind).count() as u8;
        let mut bytes = Vec::with_capacity(body.len() + 25);
        bytes.extend([VERSION, kind << 5 | self.precision.bits(), 0]);
        let mut add = |flag: u8, field: &[u8]| {
            bytes[2] |= flag;
            bytes.extend_from_slice(field);
        };
        if self.hasher != fingerprint(&RedisHash) {
            add(HASHER, &self.hasher.to_le_bytes());
        }
        if let Some(limit) = self.sparse_limit {
            add(SPARSE_LIMIT, &limit.to_le_bytes());
        }
        if self.first_estimator == Estimator::Martingale {
            add(WANTS_MARTINGALE, &[]);
        }
        match self.stage {
            Stage::Sparse(Estimator::Ordinary) => {}
            Stage::Sparse(Estimator::Martingale) => add(HAS_MARTINGALE, &[]),
            Stage::Dense { martingale: None } => add(DENSE, &[]),
            Stage::Dense { martingale: Some(it) } => add(DENSE | HAS_MARTINGALE, &it.to_le_bytes()),
        }
        bytes.extend_from_slice(body);
        bytes.extend(checksum(&bytes));
        bytes
    }

    /// Checks the frame, and returns the header and the body.
    pub(super) fn decode(bytes: &[u8]) -> Result<(Self, &[u8]), Error> {
        /// No sketch takes more: 21 symbols of two bytes for each register, and a frame.
        const MAX_LEN: usize = 43 * Precision::MAX.registers();

        if let Some(&version) = bytes.first().filter(|&&version| version != VERSION) {
            return Err(Error::UnknownVersion(version));
        }
        if bytes.len() > MAX_LEN {
            return Err(Error::TrailingBytes);
        }
        let (covered, &expected) = bytes.split_last_chunk().ok_or(Error::Truncated)?;
        let mut rest = covered;
        let [_, kind_and_precision, flags] = take(&mut rest)?;
        if checksum(covered) != expected {
            return Err(Error::ChecksumMismatch);
        }
        let has = |flag| flags & flag != 0;
        if has(!ALL_FLAGS) || has(HAS_MARTINGALE) && !has(WANTS_MARTINGALE) {
            return Err(Error::Invalid(Field::Settings));
        }
        let estimator = |flag| if has(flag) { Estimator::Martingale } else { Estimator::Ordinary };
        let hasher = has(HASHER).then(|| take(&mut rest)).transpose()?;
        let sparse_limit = has(SPARSE_LIMIT).then(|| take(&mut rest)).transpose()?;
        let stage = if has(DENSE) {
            let martingale = has(HAS_MARTINGALE).then(|| take(&mut rest)).transpose()?;
            Stage::Dense { martingale: martingale.map(f64::from_le_bytes) }
        } else {
            Stage::Sparse(estimator(HAS_MARTINGALE))
        };
        let header = Self {
            kind: *Kind::ALL.get(usize::from(kind_and_precision >> 5)).ok_or(Error::WrongKind)?,
            precision: Precision::new(kind_and_precision % 32)?,
            hasher: hasher.map_or(fingerprint(&RedisHash), u64::from_le_bytes),
            sparse_limit: sparse_limit.map(u16::from_le_bytes),
            first_estimator: estimator(WANTS_MARTINGALE),
            stage,
        };
        Ok((header, rest))
    }

    /// Checks that this is what [`Self::new`] makes for `kind` and `hasher`.
    pub(super) fn expect(&self, kind: Kind, hasher: u64) -> Result<(), Error> {
        if self.kind != kind {
            Err(Error::WrongKind)
        } else if self.hasher != hasher {
            Err(Error::HasherMismatch)
        } else if self.sparse_limit.is_some() || self.first_estimator != Estimator::Martingale {
            Err(Error::Invalid(Field::Settings))
        } else {
            Ok(())
        }
    }
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    (hash_bytes(&RedisHash, bytes) as u32).to_le_bytes()
}
