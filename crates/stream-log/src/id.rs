//! Entry IDs, and how a new one is chosen.

use core::fmt;
use core::ops::{Bound, RangeBounds};
use core::str::FromStr;

use crate::Error;

/// The ID of an entry: a time in milliseconds, and a sequence number within that millisecond.
///
/// IDs order by time, then by sequence, and are written `1700000000000-3`.
///
/// ```
/// use stream_log::Id;
///
/// let id: Id = "1700000000000-3".parse()?;
/// assert_eq!((id.ms, id.seq), (1_700_000_000_000, 3));
/// assert_eq!(id.successor().unwrap().to_string(), "1700000000000-4");
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    /// Milliseconds, usually since the Unix epoch.
    pub ms: u64,
    /// Tells apart the entries of one millisecond.
    pub seq: u64,
}

impl Id {
    /// `0-0`, which comes before every entry.
    pub const MIN: Self = Self::new(0, 0);
    /// The greatest ID.
    pub const MAX: Self = Self::new(u64::MAX, u64::MAX);

    /// The ID `ms-seq`. O(1).
    #[inline]
    pub const fn new(ms: u64, seq: u64) -> Self {
        Self { ms, seq }
    }

    /// The smallest greater ID, unless this is [`Id::MAX`]. O(1).
    #[inline]
    pub fn successor(self) -> Option<Self> {
        u128::from(self).checked_add(1).map(Self::from)
    }

    /// The greatest smaller ID, unless this is [`Id::MIN`]. O(1).
    #[inline]
    pub fn predecessor(self) -> Option<Self> {
        u128::from(self).checked_sub(1).map(Self::from)
    }
}

impl From<Id> for u128 {
    #[inline]
    fn from(id: Id) -> Self {
        Self::from(id.ms) << 64 | Self::from(id.seq)
    }
}

impl From<u128> for Id {
    #[inline]
    fn from(bits: u128) -> Self {
        Self::new((bits >> 64) as u64, bits as u64)
    }
}

impl FromStr for Id {
    type Err = Error;

    /// Reads `MS-SEQ`, or `MS` for `MS-0`.
    fn from_str(text: &str) -> Result<Self, Error> {
        let (ms, seq) = text.split_once('-').unwrap_or((text, "0"));
        let part = |digits: &str| digits.parse().map_err(|_| Error::MalformedId);
        Ok(Self::new(part(ms)?, part(seq)?))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.ms, self.seq)
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// How [`Stream::append`](crate::Stream::append) picks the ID of a new entry.
///
/// ```
/// use stream_log::{Error, Id, NewId};
///
/// let last = Id::new(50, 0);
/// assert_eq!(NewId::Auto(60).after(last), Ok(Id::new(60, 0)));
/// assert_eq!(NewId::Auto(20).after(last), Ok(Id::new(50, 1)));
/// assert_eq!(NewId::NextIn(20).after(last), Err(Error::IdTooSmall));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NewId {
    /// From the clock, which reads this many milliseconds (Redis's `*`). If the clock has stood
    /// still or stepped back, the ID is the successor of the last one.
    Auto(u64),
    /// The next free sequence number in exactly this millisecond (Redis's `MS-*`).
    NextIn(u64),
    /// This ID.
    Exact(Id),
}

impl NewId {
    /// The ID that this stands for in a stream whose last ID is `last`. O(1).
    ///
    /// # Errors
    ///
    /// [`Error::ZeroId`], [`Error::IdsExhausted`] or [`Error::IdTooSmall`].
    #[inline]
    pub fn after(self, last: Id) -> Result<Id, Error> {
        if self == Self::Exact(Id::MIN) {
            return Err(Error::ZeroId);
        }
        let next = last.successor().ok_or(Error::IdsExhausted)?;
        match self {
            Self::Auto(ms) | Self::NextIn(ms) if ms > last.ms => Ok(Id::new(ms, 0)),
            Self::Auto(_) => Ok(next),
            Self::NextIn(ms) if ms == next.ms => Ok(next),
            Self::Exact(id) if id > last => Ok(id),
            Self::NextIn(_) | Self::Exact(_) => Err(Error::IdTooSmall),
        }
    }
}

impl From<Id> for NewId {
    #[inline]
    fn from(id: Id) -> Self {
        Self::Exact(id)
    }
}

/// The first and last ID of a range, or `None` if no ID is in it.
#[inline]
pub(crate) fn closed(range: impl RangeBounds<Id>) -> Option<(Id, Id)> {
    let first = match range.start_bound() {
        Bound::Included(&id) => id,
        Bound::Excluded(id) => id.successor()?,
        Bound::Unbounded => Id::MIN,
    };
    let last = match range.end_bound() {
        Bound::Included(&id) => id,
        Bound::Excluded(id) => id.predecessor()?,
        Bound::Unbounded => Id::MAX,
    };
    (first <= last).then_some((first, last))
}

/// Every ID above `id`.
#[inline]
pub(crate) fn above(id: Id) -> (Bound<Id>, Bound<Id>) {
    (Bound::Excluded(id), Bound::Unbounded)
}
