//! Strings as numbers. An increment keeps the key's deadline, and a missing key counts as 0.

use std::ops::{Bound, RangeBounds, RangeInclusive};

use super::StringView;
use crate::base::number::{MAX_LONG_DOUBLE_LEN, add_floats, stored_float, stored_integer};
use crate::base::{Error, Result, Timestamp};
use crate::storage::Content;

/// What to do with an increment whose result would lie outside its bounds.
///
/// ```
/// use kv::string::{Bounded, OutOfBounds};
/// # let mut db = kv::Keyspace::new();
/// let outcome = db.string("volume").increment_within(15, 0..=10, OutOfBounds::Saturate)?;
/// assert_eq!(outcome, Bounded::Applied { value: 10, change: 10 });
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutOfBounds {
    /// Change nothing.
    Refuse,
    /// Store the nearest bound.
    Saturate,
}

/// The outcome of [`StringView::increment_within`].
///
/// ```
/// use kv::string::{Bounded, OutOfBounds};
/// # let mut db = kv::Keyspace::new();
/// let mut request = || db.string("requests").increment_within(1, ..=1, OutOfBounds::Refuse);
/// assert_eq!(request()?, Bounded::Applied { value: 1, change: 1 });
/// assert_eq!(request()?, Bounded::Refused { value: 1 });
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bounded<T> {
    /// The counter was written.
    Applied {
        /// What it holds now.
        value: T,
        /// How far it moved.
        change: T,
    },
    /// The counter was left as it was.
    Refused {
        /// What it holds.
        value: T,
    },
}

impl StringView<'_> {
    /// Adds `by` to the integer in the string, and returns the sum.
    #[inline]
    pub fn increment(&mut self, by: i64) -> Result<i64> {
        let (old, deadline) = self.number(stored_integer)?;
        let new = old.checked_add(by).ok_or(Error::Overflow)?;
        self.store(itoa::Buffer::new().format(new), deadline).map(|()| new)
    }

    /// Adds `by` to the number in the string, and returns the sum.
    pub fn increment_float(&mut self, by: f64) -> Result<f64> {
        let (old, deadline) = self.number(stored_float)?;
        let new = add_floats(old, by)?;
        self.store(&new.to_string(), deadline).map(|()| new)
    }

    /// Adds `by` to the integer in the string, keeping the sum within `bounds`, as a rate limiter
    /// does. Empty bounds refuse every increment.
    pub fn increment_within(
        &mut self,
        by: i64,
        bounds: impl RangeBounds<i64>,
        policy: OutOfBounds,
    ) -> Result<Bounded<i64>> {
        let (old, deadline) = self.number(stored_integer)?;
        let widen = |bound: Bound<&i64>| bound.map(|&end| i128::from(end));
        let wide = nearest(widen(bounds.start_bound()), |end| end + 1, i64::MIN.into())
            ..=nearest(widen(bounds.end_bound()), |end| end - 1, i64::MAX.into());
        let Some(new) = policy.confine(i128::from(old) + i128::from(by), wide) else {
            return Ok(self.refuse(old));
        };
        let value = new as i64;
        let change = value.checked_sub(old).ok_or(Error::Overflow)?;
        self.store(itoa::Buffer::new().format(value), deadline)?;
        Ok(Bounded::Applied { value, change })
    }

    /// [`increment_within`](Self::increment_within), for any finite number.
    pub fn increment_float_within(
        &mut self,
        by: f64,
        bounds: impl RangeBounds<f64>,
        policy: OutOfBounds,
    ) -> Result<Bounded<f64>> {
        let (old, deadline) = self.number(stored_float)?;
        let bounds = nearest(bounds.start_bound().cloned(), f64::next_up, f64::MIN)
            ..=nearest(bounds.end_bound().cloned(), f64::next_down, f64::MAX);
        let Some(value) = policy.confine(add_floats(old, by)?, bounds) else {
            return Ok(self.refuse(old));
        };
        // Round again: a value that was clamped to a bound may have more digits than a sum keeps.
        let value = add_floats(value, 0.0)?;
        let change = add_floats(value, -old)?;
        self.store(&value.to_string(), deadline)?;
        Ok(Bounded::Applied { value, change })
    }

    #[inline]
    fn number<T: Default>(
        &mut self,
        parse: fn(&[u8]) -> Result<T>,
    ) -> Result<(T, Option<Timestamp>)> {
        let Some(entry) = self.at.keyspace.peek(self.at.key.get()) else {
            return Ok((T::default(), None));
        };
        let (value, deadline) = (entry.get(), entry.deadline());
        // A sparse bitmap may expand to 512 MiB, so do not build a string too long to be a number.
        let number = value.byte_len().and_then(|len| {
            parse(&if len <= MAX_LONG_DOUBLE_LEN { value.to_bytes()? } else { Default::default() })
        });
        if number.is_err() {
            self.at.keyspace.touch_key(self.at.key.get());
        }
        Ok((number?, deadline))
    }

    /// A refusal marks the key as used, or a throttled client's counter would be evicted first.
    fn refuse<T>(&mut self, value: T) -> Bounded<T> {
        self.at.keyspace.touch_key(self.at.key.get());
        Bounded::Refused { value }
    }

    #[inline]
    fn store(&mut self, text: &str, deadline: Option<Timestamp>) -> Result<()> {
        self.at.keyspace.put(self.at.key.get(), Content::Text(text.as_bytes()), deadline)
    }
}

/// `bound` as an inclusive one.
fn nearest<T>(bound: Bound<T>, inwards: fn(T) -> T, furthest: T) -> T {
    match bound {
        Bound::Included(end) => end,
        Bound::Excluded(end) => inwards(end),
        Bound::Unbounded => furthest,
    }
}

impl OutOfBounds {
    fn confine<T: PartialOrd + Copy>(self, sum: T, bounds: RangeInclusive<T>) -> Option<T> {
        if bounds.contains(&sum) {
            return Some(sum);
        }
        let nearest = if sum < *bounds.start() { *bounds.start() } else { *bounds.end() };
        (self == Self::Saturate && !bounds.is_empty()).then_some(nearest)
    }
}
