//! Delayed jobs: popping members whose score, read as a time, has been reached.

use std::num::NonZeroUsize;
use std::time::Duration;

use super::{End, Pop, Popped, When};
use crate::base::{Kind, Result, Timestamp};
use crate::write::{Cohort, Keyspace, Request};

/// A [`Request`] for members as they fall due, for delayed jobs. A member's score is its time, in
/// milliseconds since the Unix epoch by the keyspace's clock.
///
/// It takes the earliest member from the first of its sorted sets that has one due. Members that
/// are added, rescored or removed during the wait are taken into account at once.
///
/// ```
/// use std::time::Duration;
///
/// use kv::zset::PopDue;
///
/// let db = kv::Db::new();
/// let due = db.lock().now().saturating_add(Duration::from_millis(20));
/// db.lock().zset("jobs").insert("send-reminder", due.as_millis() as f64)?;
///
/// let job = db.wait(PopDue::new(["jobs"]))?;
/// assert_eq!(job.entries[0].0, b"send-reminder");
/// assert!(db.lock().now() >= due);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use = "a request does nothing until it is waited for"]
pub struct PopDue {
    pop: Pop,
    lease: Option<Duration>,
    /// The score that the leased members were given.
    leased_until: f64,
    retry_at: Option<Timestamp>,
}

impl PopDue {
    /// A request for one member.
    pub fn new(keys: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        Self { pop: Pop::new(keys, End::Lowest), lease: None, leased_until: 0.0, retry_at: None }
    }

    /// Takes up to `count` members, of those that are due.
    pub fn count(self, count: NonZeroUsize) -> Self {
        Self { pop: self.pop.count(count), ..self }
    }

    /// Leaves the members in the set, to fall due again after `duration` (at least a millisecond).
    /// Remove each when its job is done. If a worker dies first, another then gets the job.
    pub fn lease(self, duration: Duration) -> Self {
        Self { lease: Some(duration.max(Duration::from_millis(1))), ..self }
    }
}

impl Request for PopDue {
    type Output = Popped;

    const KIND: Kind = Kind::SortedSet;

    fn keys(&self) -> impl Iterator<Item = &[u8]> {
        self.pop.keys()
    }

    fn cohort(&self, _: usize) -> Option<Cohort<'_>> {
        Some(Cohort::new(0))
    }

    fn attempt(&mut self, keyspace: &mut Keyspace) -> Result<Option<Popped>> {
        let now = keyspace.now();
        self.retry_at = None;
        for key in &self.pop.keys {
            let due = keyspace.zset(key).range_by_score(..=score(now))?.take(self.pop.count.get());
            let entries = Vec::from_iter(due.map(|(member, score)| (member.to_vec(), score)));
            if entries.is_empty() {
                let first = keyspace.zset(key).range(..1)?.next();
                // The cast saturates, so a score of infinity never falls due.
                let next = first.map(|(_, score)| Timestamp::from_millis(score.ceil() as u64));
                self.retry_at = self.retry_at.into_iter().chain(next).min();
                continue;
            }
            if let Some(lease) = self.lease {
                self.leased_until = score(now.saturating_add(lease));
                let leased = entries.iter().map(|(member, _)| (member, self.leased_until));
                // A lease adds no member, and a full keyspace needs its jobs done to make room.
                keyspace
                    .overcommit(|keyspace| keyspace.zset(key).insert_many(leased, When::Always))?;
            } else {
                self.pop.deadline = keyspace.key(key).deadline();
                keyspace.zset(key).pop_many_with(End::Lowest, entries.len(), |_, _| {})?;
            }
            return Ok(Some(Popped { key: key.clone(), entries }));
        }
        Ok(None)
    }

    fn retry_at(&self) -> Option<Timestamp> {
        self.retry_at
    }

    /// The members are due again at once, except any that has been given another score meanwhile.
    fn give_back(&mut self, popped: Popped, keyspace: &mut Keyspace) -> Result<()> {
        if self.lease.is_none() {
            return self.pop.give_back(popped, keyspace);
        }
        for (member, score) in popped.entries {
            if keyspace.zset(&popped.key).score(&member)? == Some(self.leased_until) {
                keyspace.zset(&popped.key).insert(member, score)?;
            }
        }
        Ok(())
    }
}

fn score(time: Timestamp) -> f64 {
    time.as_millis() as f64
}
