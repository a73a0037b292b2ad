//! Points in time, and where the keyspace reads them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// A point in time, in whole milliseconds since the Unix epoch.
///
/// ```
/// # use std::time::Duration;
/// let start = kv::Timestamp::from_millis(1000);
/// assert_eq!(start.saturating_add(Duration::from_secs(2)).as_millis(), 3000);
/// ```
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Timestamp(u64);

impl Timestamp {
    /// The time `millis` milliseconds after the epoch.
    pub const fn from_millis(millis: u64) -> Self {
        Self(millis)
    }

    /// Milliseconds since the epoch.
    pub const fn as_millis(self) -> u64 {
        self.0
    }

    /// The time `duration` later, or the latest that a `Timestamp` can hold.
    #[must_use]
    pub fn saturating_add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration.as_millis().try_into().unwrap_or(u64::MAX)))
    }

    /// The time `duration` earlier, or the epoch.
    #[must_use]
    pub fn saturating_sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(duration.as_millis().try_into().unwrap_or(u64::MAX)))
    }

    /// How long after `earlier` this is, or zero if it is not after it.
    pub fn saturating_duration_since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }

    /// The latest deadline that has expired while the clock shows this time, if any has.
    ///
    /// The clock rounds down, so a deadline is reached only when its millisecond has ended. That is
    /// Redis's rule, by which nothing lives for less than its TTL.
    #[inline]
    pub(crate) fn last_expired(self) -> Option<u64> {
        self.0.checked_sub(1)
    }
}

impl From<SystemTime> for Timestamp {
    /// Times before the epoch become the epoch.
    fn from(time: SystemTime) -> Self {
        Self(0).saturating_add(time.duration_since(UNIX_EPOCH).unwrap_or_default())
    }
}

/// The keyspace's source of time.
///
/// ```
/// use kv::{Clock, Keyspace, Timestamp};
/// struct Stopped;
/// impl Clock for Stopped {
///     fn now(&self) -> Timestamp {
///         Timestamp::from_millis(42)
///     }
/// }
/// assert_eq!(Keyspace::new().with_clock(Stopped).now().as_millis(), 42);
/// ```
pub trait Clock: Send + 'static {
    /// The current time. It may go backwards.
    fn now(&self) -> Timestamp;
}

/// The operating system's wall clock, which a keyspace uses by default.
///
/// ```
/// use kv::{Clock, SystemClock, Timestamp};
/// assert!(SystemClock.now() > Timestamp::from_millis(0));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        SystemTime::now().into()
    }
}

/// A clock that many threads may read. A custom [`Clock`] need not be `Sync`, so it is behind a lock.
pub(crate) enum SharedClock {
    System,
    Custom(parking_lot::Mutex<Box<dyn Clock>>),
}

impl SharedClock {
    pub(crate) fn now(&self) -> Timestamp {
        match self {
            Self::System => SystemClock.now(),
            Self::Custom(clock) => clock.lock().now(),
        }
    }
}

/// A clock that moves only when told to, for tests. Clones show the same time.
///
/// ```
/// # use std::time::Duration;
/// let clock = kv::ManualClock::default();
/// let mut db = kv::Keyspace::new().with_clock(clock.clone());
/// db.string("code").set_expiring("4821", Duration::from_secs(60))?;
/// clock.advance(Duration::from_secs(61));
/// assert!(!db.key("code").exists());
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ManualClock(Arc<AtomicU64>);

impl ManualClock {
    /// A clock stopped at `start`.
    pub fn new(start: Timestamp) -> Self {
        Self(Arc::new(AtomicU64::new(start.0)))
    }

    /// Moves the clock to `time`, forward or back.
    pub fn set(&self, time: Timestamp) {
        self.0.store(time.0, Relaxed);
    }

    /// Moves the clock forward.
    pub fn advance(&self, by: Duration) {
        self.set(self.now().saturating_add(by));
    }
}

impl Clock for ManualClock {
    fn now(&self) -> Timestamp {
        Timestamp(self.0.load(Relaxed))
    }
}
