//! What a key takes in Redwork's memory, and what it would take as another structure.

use bitmap::Bitmap;
use hll::RedisSketch;
use kv::{Expiry, Keyspace, ManualClock, Timestamp, Value, ValueRef};
use serde::Serialize;

use crate::ranking::is_worth_estimating;
use crate::{Error, heap};

/// A shorter collection saves too little to be worth a change.
const MIN_LEN: usize = 64;

/// Measures a key alone in a keyspace, and adds a key's mean share of a large keyspace's tables.
pub(super) struct KeySizer {
    /// What to add to the bytes of a keyspace with one key: without a deadline, and with one.
    offsets: [isize; 2],
}

/// A structure that could take the place of another.
///
/// ```
/// assert_eq!(lab::Replacement::Sketch.to_string(), "sketch");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Replacement {
    /// For a set of integers below 2^32. It answers the same.
    Bitmap,
    /// For a sorted set whose scores are all equal. It loses the order.
    Set,
    /// For a large set. It only estimates the count.
    Sketch,
}

impl KeySizer {
    pub(super) fn new() -> Result<Self, Error> {
        const KEYS: u32 = 2500;
        let mut offsets = [0; 2];
        for (offset, has_deadline) in offsets.iter_mut().zip([false, true]) {
            let bytes = |keys: u32| {
                let mut keyspace = scratch();
                for number in 0..keys {
                    let deadline = has_deadline
                        .then(|| Timestamp::from_millis(1 << 40 | u64::from(number) << 10));
                    put(&mut keyspace, &number.to_be_bytes(), Vec::new().into(), deadline)?;
                }
                Ok::<_, Error>(free(keyspace))
            };
            let one = bytes(1)?;
            *offset = (bytes(KEYS)? - one) / (KEYS - 1) as isize - one;
        }
        Ok(Self { offsets })
    }

    /// `value` must have no clones, since only what is freed with it is counted.
    pub(super) fn bytes(
        &self,
        key: &[u8],
        value: Value,
        deadline: Option<Timestamp>,
    ) -> Result<u64, Error> {
        let mut keyspace = scratch();
        put(&mut keyspace, key, value, deadline)?;
        Ok((free(keyspace) + self.offsets[usize::from(deadline.is_some())]).max(0) as u64)
    }
}

/// Its clock is at zero, so that no key or field has expired.
fn scratch() -> Keyspace {
    Keyspace::new().with_clock(ManualClock::new(Timestamp::from_millis(0)))
}

fn put(
    keyspace: &mut Keyspace,
    key: &[u8],
    value: Value,
    deadline: Option<Timestamp>,
) -> kv::Result<()> {
    // Every deadline takes the same room, and one at or before zero would remove the key.
    let deadline = deadline.map(|it| it.max(Timestamp::from_millis(1)));
    keyspace.key(key).set(value, deadline.map_or(Expiry::Never, Expiry::At))
}

fn free(keyspace: Keyspace) -> isize {
    heap::freed(keyspace.heap_bytes(), || drop(keyspace)).cast_signed()
}

/// The value as each structure that could take its place, the exact ones first.
pub(super) fn replacements(value: ValueRef<'_>) -> Vec<(Replacement, Value)> {
    match value {
        ValueRef::Set(set) if set.len() >= MIN_LEN => {
            let offsets =
                set.iter().map(|member| u32::try_from(dict::Item::new(&member).to_int()?).ok());
            let bitmap =
                offsets.collect::<Option<Bitmap>>().map(|it| (Replacement::Bitmap, it.into()));
            let mut sketch = RedisSketch::new();
            sketch.insert_many(set);
            bitmap.into_iter().chain([(Replacement::Sketch, sketch.into())]).collect()
        }
        ValueRef::SortedSet(sorted) if sorted.len() >= MIN_LEN => {
            let mut scores = sorted.iter().map(|(_, score)| score);
            let first = scores.next();
            let members = || dict::Set::from_iter(sorted.iter().map(|(member, _)| member));
            Vec::from_iter(
                scores
                    .all(|score| Some(score) == first)
                    .then(|| (Replacement::Set, members().into())),
            )
        }
        ValueRef::Bytes(_)
        | ValueRef::Bitmap(_)
        | ValueRef::Sketch(_)
        | ValueRef::List(_)
        | ValueRef::Set(_)
        | ValueRef::SortedSet(_)
        | ValueRef::Hash(_)
        | ValueRef::Stream(_) => Vec::new(),
    }
}

impl Replacement {
    /// Whether going from the smallest exact form so far to `bytes` is worth advising.
    pub(super) fn is_worth(self, exact: u64, bytes: u64) -> bool {
        match self {
            Self::Sketch => is_worth_estimating(exact as usize, bytes as usize),
            Self::Bitmap | Self::Set => bytes <= exact / 4 * 3,
        }
    }
}
