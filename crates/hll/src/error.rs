//! What can go wrong.

use core::fmt;

use crate::Precision;

/// Why a sketch could not be made, merged or loaded. A call that fails changes nothing.
///
/// ```
/// use hll::{Error, HyperLogLog};
///
/// assert_eq!(HyperLogLog::from_redis_bytes(b"some text"), Err(Error::MissingHeader));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A precision outside the supported range.
    #[error("precision {0} is outside 4..=18")]
    PrecisionOutOfRange(u8),
    /// A sketch can be folded to fewer registers, but never spread over more.
    #[error("a sketch of precision {found} cannot be raised to precision {needed}")]
    PrecisionTooLow {
        /// The precision of the source.
        found: Precision,
        /// The precision of the destination.
        needed: Precision,
    },
    /// The sketches were filled through different hash functions or keys.
    #[error("the sketches use different hashers or keys")]
    HasherMismatch,
    /// UltraLogLog registers hold history that other registers never recorded.
    #[error("an UltraLogLog sketch can only merge in other UltraLogLog sketches")]
    NotUltra,
    /// The bytes are shorter than Redis's header, or do not start with its magic word.
    #[error("the bytes do not start with a 16-byte HYLL header")]
    MissingHeader,
    /// The header names an encoding other than dense (0) and sparse (1).
    #[error("unknown HYLL encoding {0}")]
    UnknownEncoding(u8),
    /// There are too few or too many bytes of dense registers.
    #[error("dense registers must take exactly {expected} bytes")]
    DenseLength {
        /// The bytes that the registers should take.
        expected: usize,
    },
    /// The last opcode of a sparse string lacks its second byte.
    #[error("the last sparse opcode is cut short")]
    TruncatedOpcode,
    /// The runs of a sparse string cover too few or too many registers.
    #[error("the sparse runs do not add up to 16,384 registers")]
    RunsDoNotAddUp,
    /// A register that no hash could have produced, or one that is listed out of order.
    #[error("register {index} cannot hold {value}")]
    ImpossibleRegister {
        /// Which register.
        index: usize,
        /// What it claims to hold.
        value: u8,
    },
    /// An ExaLogLog register that no hashes could have produced.
    #[error("ExaLogLog register {index} cannot hold {value:#x}")]
    ImpossibleExaRegister {
        /// Which register.
        index: usize,
        /// What it claims to hold.
        value: u32,
    },
    /// Too few or too many registers were supplied.
    #[error("this precision takes exactly {expected} registers")]
    RegisterCount {
        /// How many there should be.
        expected: usize,
    },
    /// The bytes end before the sketch does.
    #[error("the bytes end before the sketch does")]
    Truncated,
    /// The bytes go on after the sketch ends.
    #[error("the bytes go on after the sketch ends")]
    TrailingBytes,
    /// The bytes do not match the checksum that they carry.
    #[error("the checksum does not match: the bytes are damaged or cut short")]
    ChecksumMismatch,
    /// The bytes are in another format, or in a later version of this one.
    #[error("unknown format version {0}: the bytes are in another format, or a later one")]
    UnknownVersion(u8),
    /// The bytes hold another kind of sketch than the type that was to read them.
    #[error("the bytes hold another kind of sketch")]
    WrongKind,
    /// A part of a saved sketch is out of range, or contradicts the rest.
    #[error("the saved sketch has invalid {0}")]
    Invalid(Field),
}

/// A part of a saved sketch, for [`Error::Invalid`].
///
/// ```
/// use hll::{DataSketchesForm, DataSketchesHll, Error, Field};
///
/// let mut bytes = DataSketchesHll::new().to_datasketches_bytes(DataSketchesForm::Hll4);
/// bytes[3] = 30; // The precision.
/// let loaded = DataSketchesHll::from_datasketches_bytes(&bytes);
/// assert_eq!(loaded, Err(Error::Invalid(Field::Settings)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// The flags and settings in the header.
    Settings,
    /// The running count of the martingale estimator.
    Martingale,
    /// The entries of a sparse sketch, which DataSketches calls coupons.
    Entries,
    /// The list of the registers that do not fit DataSketches' four bits.
    Exceptions,
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Settings => "settings",
            Self::Martingale => "martingale state",
            Self::Entries => "sparse entries",
            Self::Exceptions => "exceptions to its four-bit registers",
        })
    }
}

impl Error {
    /// Whether a Redis string has a sketch's header but impossible contents. Redis answers
    /// `INVALIDOBJ` to these, and `WRONGTYPE` to bytes that are no sketch at all.
    pub const fn is_corruption(&self) -> bool {
        matches!(
            self,
            Self::TruncatedOpcode | Self::RunsDoNotAddUp | Self::ImpossibleRegister { .. }
        )
    }
}
