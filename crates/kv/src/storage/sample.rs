//! Samples of a database's entries, for eviction to choose from.
//!
//! A sample is the next few entries after a cursor that goes round the table, like the hand of the
//! CLOCK algorithm. Unlike random picks, that skips no entry, and reads the table in order.

use rand::Rng;
use rand::seq::IteratorRandom;
use smallvec::SmallVec;

use super::schedule::Slot;
use super::{Database, Entry};
use crate::base::Timestamp;

pub(crate) type Sample<'a> = SmallVec<[&'a Entry; 64]>;

/// The most groups of the table that one sample looks at.
const MAX_GROUPS: usize = 32;
/// When sampling keys with deadlines, the most table entries to look at for each key wanted.
const MAX_SPACING: usize = 4;
/// A random pick that meets this many expired entries in a row concludes that few are alive.
const PICK_ATTEMPTS: usize = 256;

/// Where the last sample of a database ended.
#[derive(Default)]
pub(crate) struct SampleCursors {
    table: u32,
    /// Neighbours in the schedule tend to be equally old, so several cursors go round it, each at its
    /// own speed.
    schedule: [Slot; 4],
}

impl Database {
    /// About `len` entries, and at least one if there is any.
    pub(crate) fn sample(&self, cursors: &mut SampleCursors, len: usize) -> Sample<'_> {
        let mut sample = Sample::new();
        for _ in 0..MAX_GROUPS {
            if sample.len() >= len.min(self.entries.len()) {
                break;
            }
            cursors.table = self.entries.sweep(cursors.table, |entry| {
                entry.prefetch();
                sample.push(entry);
            });
        }
        if sample.is_empty() {
            sample.extend(self.entries.iter().next());
        }
        sample
    }

    /// The same among the entries that have a deadline.
    pub(crate) fn sample_volatile(&self, cursors: &mut SampleCursors, len: usize) -> Sample<'_> {
        let schedule = self.ledger.deadlines();
        // The table's order is unrelated to age, so prefer its sample if that is large enough.
        let spacing = self.entries.len().div_ceil(schedule.len().max(1));
        let mut sample = self.sample(cursors, len * spacing.min(MAX_SPACING));
        sample.retain(|entry| entry.deadline().is_some());
        if sample.len() < len.div_ceil(2) {
            for (cursor, tenths) in cursors.schedule.iter_mut().zip(1..) {
                let round = schedule.after(*cursor).chain(schedule.iter());
                for slot in round.take((len * tenths).div_ceil(10)) {
                    sample.extend(self.scheduled(slot));
                    *cursor = slot;
                }
            }
        }
        sample
    }

    /// The `len` entries with the nearest deadlines.
    pub(crate) fn soonest(&self, len: usize) -> Sample<'_> {
        self.ledger.deadlines().iter().take(len).filter_map(|it| self.scheduled(it)).collect()
    }

    /// An entry picked uniformly from those that are alive at `now`.
    pub(crate) fn random_alive(&self, now: Timestamp, rng: &mut impl Rng) -> Option<&Entry> {
        let (len, schedule) = (self.entries.len(), self.ledger.deadlines());
        let is_alive = |entry: &&Entry| entry.is_alive(now);
        // Only a pass over the table lists the keys without deadlines. Picks are worth trying until
        // they have cost a fraction of that.
        let unscheduled_len = len - schedule.len();
        let attempts = PICK_ATTEMPTS + if unscheduled_len == 0 { 0 } else { len / 64 };
        let picked = (0..attempts).map_while(|_| self.entries.random(rng)).find(is_alive);
        picked.or_else(|| {
            let unscheduled = self.entries.iter().filter(|entry| entry.deadline().is_none());
            let pending = schedule.after((now, 0)).filter_map(|slot| self.scheduled(slot));
            unscheduled.take(unscheduled_len).chain(pending).filter(is_alive).choose(rng)
        })
    }

    /// The entry at this slot in the schedule, or rarely another with the same deadline.
    fn scheduled(&self, (deadline, hash): Slot) -> Option<&Entry> {
        self.entries.find(hash, |entry| entry.deadline() == Some(deadline))
    }
}
