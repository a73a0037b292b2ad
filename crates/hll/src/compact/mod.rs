//! Compact bytes: any kind of sketch, entropy-coded.
//!
//! `frame` has the header and the checksum, `model` turns registers into symbols and their
//! probabilities, and `coder` turns those into bytes. All three are a saved format: a change to any
//! needs a new version.

mod coder;
mod frame;
mod model;

use alloc::vec::Vec;
use core::hash::BuildHasher;

use frame::{Header, Kind, Stage};
use model::{RegisterLayout, decode_dense, decode_sparse, encode_dense, encode_sparse};

use crate::datasketches::{self, COUPON_BITS, State};
use crate::exa::register;
use crate::exa::store::{self, ExaRegisters};
use crate::hash::fingerprint;
use crate::registers::{Registers, Settings};
use crate::{
    Config, DataSketchesHll, Error, Estimator, ExaLogLog, HyperLogLog, Precision, RedisHash,
};

/// Removes the first `N` bytes.
pub(crate) fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], Error> {
    let (&first, rest) = bytes.split_first_chunk().ok_or(Error::Truncated)?;
    *bytes = rest;
    Ok(first)
}

fn dense_stage(estimator: Estimator, estimate: f64) -> Stage {
    Stage::Dense { martingale: (estimator == Estimator::Martingale).then_some(estimate) }
}

fn layout_of(config: Config) -> RegisterLayout {
    let depth = if config.is_ultra() { 2 } else { 0 };
    RegisterLayout { precision: config.precision.bits(), value_bits: 0, depth }
}

fn exa_layout(precision: Precision) -> RegisterLayout {
    RegisterLayout { precision: precision.bits(), value_bits: 2, depth: register::DEPTH }
}

fn encode(registers: &Registers) -> (Stage, Vec<u8>) {
    let (config, estimator) = (registers.config(), registers.estimator());
    if let Registers::Sparse(sparse) = registers {
        return (
            Stage::Sparse(estimator),
            encode_sparse(&sparse.to_vec(), config.precision.bits()),
        );
    }
    let cells = registers.to_cells().into_iter().map(u32::from);
    let body = encode_dense(cells, layout_of(config), registers.ordinary_estimate());
    (dense_stage(estimator, registers.estimate()), body)
}

fn decode(body: &[u8], config: Config, stage: Stage) -> Result<Registers, Error> {
    match stage {
        Stage::Sparse(estimator) => {
            let slots = decode_sparse(body, config.precision.bits())?;
            Registers::from_slots(&slots, Settings { config, estimator })
        }
        Stage::Dense { martingale } => {
            let cells = decode_dense(body, layout_of(config), |cell| cell as u8)?;
            let mut registers = Registers::from_cells(cells, config, 0);
            martingale.map_or(Ok(()), |estimate| registers.resume_martingale(estimate))?;
            Ok(registers)
        }
    }
}

impl HyperLogLog {
    /// Validates and reads [`to_compact_bytes`](Self::to_compact_bytes). O(`m`), or O(`s`) if
    /// sparse.
    ///
    /// # Errors
    ///
    /// - [`Error::ChecksumMismatch`] or [`Error::Truncated`] if the bytes are damaged.
    /// - [`Error::UnknownVersion`], [`Error::WrongKind`] or [`Error::HasherMismatch`] if they hold
    ///   something else.
    /// - Another error that names the cause, if they have a checksum but are no possible sketch.
    pub fn from_compact_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_compact_bytes_with_hasher(bytes, RedisHash)
    }
}

impl<H: BuildHasher> HyperLogLog<H> {
    /// The sketch with its settings and its estimate, in the fewest bytes: about 2.8 bits for each
    /// register, or 4 for UltraLogLog. They have a version and a checksum, and every later
    /// release will read them. O(`m`), or O(`s`) if sparse.
    ///
    /// ```
    /// use hll::HyperLogLog;
    ///
    /// let sketch: HyperLogLog = (0..100_000).map(|n| format!("user:{n}")).collect();
    /// let bytes = sketch.to_compact_bytes();
    /// assert!(bytes.len() < sketch.to_redis_bytes()?.len() / 2);
    /// assert_eq!(HyperLogLog::from_compact_bytes(&bytes)?, sketch);
    /// # Ok::<(), hll::Error>(())
    /// ```
    pub fn to_compact_bytes(&self) -> Vec<u8> {
        let (config, (stage, body)) = (self.config(), encode(&self.registers));
        let header = Header {
            kind: Kind::HyperLogLog(config.dense_form),
            precision: config.precision,
            hasher: fingerprint(&self.hasher),
            sparse_limit: config.chosen_sparse_limit(),
            first_estimator: config.estimator,
            stage,
        };
        header.encode(&body)
    }

    /// Reads the compact bytes of a sketch that has another hasher. Keys are never saved.
    ///
    /// # Errors
    ///
    /// Those of [`from_compact_bytes`](HyperLogLog::from_compact_bytes).
    pub fn from_compact_bytes_with_hasher(bytes: &[u8], hasher: H) -> Result<Self, Error> {
        let (header, body) = Header::decode(bytes)?;
        let Kind::HyperLogLog(form) = header.kind else { return Err(Error::WrongKind) };
        if header.hasher != fingerprint(&hasher) {
            return Err(Error::HasherMismatch);
        }
        let config = Config::new()
            .with_precision(header.precision)
            .with_dense_form(form)
            .with_estimator(header.first_estimator)
            .with_chosen_sparse_limit(header.sparse_limit);
        Ok(Self { registers: decode(body, config, header.stage)?, hasher })
    }
}

impl ExaLogLog {
    /// Validates and reads [`to_compact_bytes`](Self::to_compact_bytes). O(`m`), or O(`s`) if
    /// sparse.
    ///
    /// # Errors
    ///
    /// Those of [`HyperLogLog::from_compact_bytes`].
    pub fn from_compact_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_compact_bytes_with_hasher(bytes, RedisHash)
    }
}

impl<H: BuildHasher> ExaLogLog<H> {
    /// The sketch with its estimate, in the fewest bytes: about 17 bits for each register. They
    /// have a version and a checksum, and every later release will read them. O(`m`), or O(`s`) if
    /// sparse.
    pub fn to_compact_bytes(&self) -> Vec<u8> {
        let (precision, estimate) = (self.precision(), self.estimate());
        let (stage, body) = match &self.registers {
            ExaRegisters::Sparse(sparse) => {
                let body = encode_sparse(&sparse.to_vec(), register::index_bits(precision));
                (Stage::Sparse(self.estimator()), body)
            }
            ExaRegisters::Dense(_) => {
                let body = encode_dense(self.registers(), exa_layout(precision), estimate);
                (dense_stage(self.estimator(), estimate), body)
            }
        };
        Header::new(Kind::ExaLogLog, precision, fingerprint(&self.hasher), stage).encode(&body)
    }

    /// Reads the compact bytes of a sketch that has another hasher. Keys are never saved.
    ///
    /// # Errors
    ///
    /// Those of [`HyperLogLog::from_compact_bytes`].
    pub fn from_compact_bytes_with_hasher(bytes: &[u8], hasher: H) -> Result<Self, Error> {
        let (header @ Header { precision, .. }, body) = Header::decode(bytes)?;
        header.expect(Kind::ExaLogLog, fingerprint(&hasher))?;
        let registers = match header.stage {
            Stage::Sparse(estimator) => {
                let slots = decode_sparse(body, register::index_bits(precision))?;
                ExaRegisters::from_slots(&slots, store::Settings { precision, estimator })?
            }
            Stage::Dense { martingale } => {
                let registers = decode_dense(body, exa_layout(precision), |register| register)?;
                ExaRegisters::from_registers(&registers, precision, martingale)?
            }
        };
        Ok(Self { registers, hasher })
    }
}

// The kind implies the hash, so the header is left at the default hasher, which takes no bytes.
impl DataSketchesHll {
    /// The sketch in this crate's own format, which DataSketches cannot read: about 2.8 bits for
    /// each register. See [`HyperLogLog::to_compact_bytes`].
    pub fn to_compact_bytes(&self) -> Vec<u8> {
        let (stage, body) = match &self.state {
            State::Coupons { coupons, estimator, .. } => {
                (Stage::Sparse(*estimator), encode_sparse(coupons, COUPON_BITS))
            }
            State::Registers(registers) => encode(registers),
        };
        Header::new(Kind::DataSketches, self.precision(), fingerprint(&RedisHash), stage)
            .encode(&body)
    }

    /// Validates and reads [`to_compact_bytes`](Self::to_compact_bytes). For what DataSketches
    /// calls compact, use [`from_datasketches_bytes`](Self::from_datasketches_bytes).
    ///
    /// # Errors
    ///
    /// Those of [`HyperLogLog::from_compact_bytes`].
    pub fn from_compact_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (header @ Header { precision, .. }, body) = Header::decode(bytes)?;
        header.expect(Kind::DataSketches, fingerprint(&RedisHash))?;
        if let Stage::Sparse(estimator) = header.stage {
            return Self::from_coupons(decode_sparse(body, COUPON_BITS)?, precision, estimator);
        }
        let registers = decode(body, datasketches::config_for(precision), header.stage)?;
        Ok(Self { state: State::Registers(registers) })
    }
}
