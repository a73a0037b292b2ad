//! How recently and how often an entry is used, in the 32 bits that its header has for that.
//!
//! ```text
//! under an LFU policy   | 1 | tick of last use: 23 bits | count: 8 bits |
//! under any other       | 0 | tick of last use: 31 bits                 |
//! ```
//!
//! The clock ticks once a second, and more often in a cache that fills quickly. In whole seconds, all
//! keys of a cache that turns over many times a second would have the same age.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use super::Entry;
use crate::base::{Criterion, EvictionPolicy, Timestamp};

const COUNTED: u32 = 1 << 31;
const TICK_MASK: u32 = COUNTED - 1;

/// A new key's count, as in Redis. It leaves room below for keys that have fallen out of use.
const FIRST_COUNT: u8 = 5;
/// Up to this count every use adds one, because keys with few uses are the ones to tell apart.
const EXACT_COUNT: u8 = 8;
/// Above it, each step takes this many more uses than the last, so 255 is about 300,000.
const STEP_FACTOR: u32 = 10;
/// Every count falls by one in this many ticks.
const DECAY_TICKS: u64 = 64;

/// The length at which [`UsageClock::bursts`] is thinned.
const MAX_BURSTS: usize = 2048;

/// A logical clock for the LRU and LFU records of entries. It is told the time, and never reads it.
#[derive(Clone)]
pub(crate) struct UsageClock {
    now: Moment,
    /// The latest reading of the keyspace's clock, in seconds. Unlike `now`, it may step back.
    wall_second: u64,
    /// The last tick of each second that had several, so that a tick can be turned into a time.
    bursts: Arc<Vec<Moment>>,
    /// Whether uses are recorded.
    pub(crate) enabled: bool,
}

/// A tick of the logical clock, and the second in which it came.
#[derive(Clone, Copy, Default)]
struct Moment {
    tick: u64,
    second: u64,
}

impl UsageClock {
    pub(crate) fn new(time: Timestamp) -> Self {
        // Start high, so that subtracting any age cannot underflow.
        let now = Moment { tick: 1 << 32, second: 1 << 32 };
        Self { now, wall_second: time.as_millis() / 1000, bursts: Arc::default(), enabled: true }
    }

    /// Moves forward to `time`, a reading of the keyspace's clock.
    #[inline]
    pub(crate) fn advance(&mut self, time: Timestamp) {
        let second = time.as_millis() / 1000;
        if second != self.wall_second {
            let passed = second.saturating_sub(self.wall_second).min(TICK_MASK.into());
            self.now = Moment { tick: self.now.tick + passed, second: self.now.second + passed };
            self.wall_second = second;
        }
    }

    /// A copy that is advanced to `time`, for snapshots and readers. It records no uses.
    pub(crate) fn as_of(&self, time: Timestamp) -> Self {
        let mut copy = Self { enabled: false, ..self.clone() };
        copy.advance(time);
        copy
    }

    /// Switches to another wall clock, which reads `time` now. No entry ages.
    pub(crate) fn rebase(&mut self, time: Timestamp) {
        self.wall_second = time.as_millis() / 1000;
    }

    /// Adds a tick within the current second.
    pub(crate) fn tick(&mut self) {
        self.now.tick += 1;
        if self.bursts.len() >= MAX_BURSTS {
            self.thin_bursts();
        }
        let bursts = Arc::make_mut(&mut self.bursts);
        bursts.pop_if(|last| last.second == self.now.second);
        bursts.push(self.now);
    }

    /// Drops as many bursts as it can while keeping every idle time right to within a 32nd.
    fn thin_bursts(&mut self) {
        let mut kept = vec![self.bursts[0]];
        for pair in self.bursts[1..].windows(2) {
            let gap = pair[1].second - kept[kept.len() - 1].second;
            if gap > (self.now.second - pair[1].second) / 32 {
                kept.push(pair[0]);
            }
        }
        kept.extend(self.bursts.last());
        self.bursts = kept.into();
    }

    /// Records that `entry` has just been created.
    #[inline]
    pub(crate) fn start(&self, entry: &Entry) {
        entry.set_usage(self.stamp());
    }

    /// Records a use of `entry`. Most uses write nothing, so readers do not contend for the cache line.
    #[inline(always)]
    pub(crate) fn record(&self, entry: &Entry, policy: EvictionPolicy, modified: bool) {
        if entry.usage() != self.stamp() || policy.is_lfu() {
            self.update(entry, policy, modified);
        }
    }

    /// Two readers may race here and lose a count, which an estimate can afford.
    #[inline(never)]
    fn update(&self, entry: &Entry, policy: EvictionPolicy, modified: bool) {
        match policy.criterion() {
            _ if !self.enabled => {}
            Some(Criterion::Modification) if !modified => {}
            Some(Criterion::Frequency) => {
                let count = self.frequency(entry).max(FIRST_COUNT);
                let odds = u32::from(count - FIRST_COUNT) * STEP_FACTOR + 1;
                let rises = count <= EXACT_COUNT || random() <= u32::MAX / odds;
                self.set_frequency(entry, count.saturating_add(rises.into()));
            }
            _ => entry.set_usage(self.stamp()),
        }
    }

    #[inline]
    fn stamp(&self) -> u32 {
        self.now.tick as u32 & TICK_MASK
    }

    /// The ticks since the last use of `entry`.
    #[inline]
    pub(crate) fn age(&self, entry: &Entry) -> u32 {
        let usage = entry.usage();
        let shift = if usage & COUNTED == 0 { 0 } else { u8::BITS };
        let mask = TICK_MASK >> shift;
        let age = self.stamp().wrapping_sub(usage >> shift) & mask;
        // A snapshot shares its entries, so it may see a use that is later than its own clock.
        if age > mask - mask / 8 { 0 } else { age }
    }

    /// The count of `entry`, after decay.
    #[inline]
    pub(crate) fn frequency(&self, entry: &Entry) -> u8 {
        let usage = entry.usage();
        let count = if usage & COUNTED == 0 { FIRST_COUNT } else { usage as u8 };
        let used = self.now.tick - u64::from(self.age(entry));
        let decay = self.now.tick / DECAY_TICKS - used / DECAY_TICKS;
        u64::from(count).saturating_sub(decay) as u8
    }

    #[inline]
    pub(crate) fn set_frequency(&self, entry: &Entry, count: u8) {
        let usage = COUNTED | self.stamp() << u8::BITS | u32::from(count);
        if entry.usage() != usage {
            entry.set_usage(usage);
        }
    }

    pub(crate) fn idle_time(&self, entry: &Entry) -> Duration {
        let tick = self.now.tick - u64::from(self.age(entry));
        let (before, after) =
            self.bursts.split_at(self.bursts.partition_point(|it| it.tick < tick));
        let before = before.last().copied().unwrap_or_default();
        let latest = after.first().unwrap_or(&self.now).second;
        Duration::from_secs(self.now.second - (before.second + tick - before.tick).min(latest))
    }

    pub(crate) fn set_idle_time(&self, entry: &Entry, idle: Duration) {
        let second = self.now.second.saturating_sub(idle.as_secs());
        let before =
            self.bursts.iter().rfind(|it| it.second <= second).copied().unwrap_or_default();
        // Some of the range is left for the entry to go on ageing.
        let age = (self.now.tick - (before.tick + second - before.second)).min(1 << 30);
        entry.set_usage(self.stamp().wrapping_sub(age as u32) & TICK_MASK);
    }
}

/// The next number of a linear congruential generator that is local to the thread. Readers
/// cannot use the keyspace's generator, which needs `&mut`.
#[inline]
pub(crate) fn random() -> u32 {
    thread_local!(static STATE: Cell<u64> = const { Cell::new(0) });
    let state = STATE.get().wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(0x1405_7B7E_F767_814F);
    STATE.set(state);
    (state >> 32) as u32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::Content;

    #[test]
    fn idle_times_stay_in_seconds_however_many_ticks_pass() {
        let (mut clock, mut entries) = (UsageClock::new(Timestamp::default()), Vec::new());
        let end = 4 * MAX_BURSTS as u64;
        for second in 0..end {
            for _ in 0..second % 5 * 7 {
                clock.tick();
            }
            entries.push(Entry::new(b"", Content::Text(b""), None));
            clock.start(&entries[second as usize]);
            clock.advance(Timestamp::from_millis(1000 * (second + 1)));
        }
        assert!(clock.bursts.len() <= MAX_BURSTS);
        for (entry, idle) in entries.iter().zip((1..=end).rev()) {
            assert!(clock.idle_time(entry).as_secs().abs_diff(idle) <= idle / 32, "{idle}");
            clock.set_idle_time(entry, Duration::from_secs(idle));
            assert!(clock.idle_time(entry).as_secs().abs_diff(idle) <= idle / 32, "{idle}");
        }
    }
}
