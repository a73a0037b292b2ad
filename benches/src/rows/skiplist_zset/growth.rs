//! Memory after churn, and the longest pause while a set grows. Members have 16 bytes.

use std::time::Instant;

use foldhash::fast::RandomState;
use hashbrown::HashMap;
use rand::RngExt;
use skiplist_zset::SortedSet;

use crate::data::seeded;
use crate::{Board, OURS, Target, Unit, heap_growth};

const LEN: usize = 500_000;

type Name = [u8; 16];

pub(in crate::rows) fn run(board: &mut Board) -> anyhow::Result<()> {
    board.section("Churn and growth", []);
    after_churn(board, "bytes a member after 10 updates of each of 500k", |set| {
        (1..=10).for_each(|round| add(set, round));
    });
    after_churn(board, "bytes a member after removing 90% of 500k", |set| {
        let doomed = entries(LEN, 0).enumerate().filter(|(index, _)| index % 10 != 0);
        doomed.for_each(|(_, (name, _))| _ = set.remove(name));
    });
    slowest_insert(board);
    Ok(())
}

/// The same members in every round, with other scores.
fn entries(len: usize, round: u64) -> impl Iterator<Item = (Name, f64)> {
    seeded(u64::MAX).random_iter().zip(seeded(round).random_iter()).take(len)
}

fn add(set: &mut SortedSet, round: u64) {
    entries(LEN, round).for_each(|(name, score)| _ = set.insert(name, score).expect("not NaN"));
}

/// The peer is a set built in bulk from the same entries, which is as small as one gets.
fn after_churn(board: &mut Board, workload: &str, churn: fn(&mut SortedSet)) {
    if board.wants(workload) {
        let (churned, ours) = heap_growth(|| {
            let mut set = SortedSet::new();
            add(&mut set, 0);
            churn(&mut set);
            set
        });
        let fresh = heap_growth(|| SortedSet::from_sorted(&churned)).1;
        let each = [(OURS, ours), ("a fresh set", fresh)];
        let each = each.map(|(name, bytes)| (name, bytes / churned.len() as f64));
        board.record(workload, Unit::Bytes, each, Some(Target::Ratio(0.5)));
    }
}

fn slowest_insert(board: &mut Board) {
    let workload = "slowest insert on the way to 10M members";
    let slowest = |insert: &mut dyn FnMut(Name, f64)| {
        let mut before = Instant::now();
        let pauses = entries(10_000_000, 0).map(|(name, score)| {
            insert(name, score);
            let now = Instant::now();
            now - std::mem::replace(&mut before, now)
        });
        pauses.max().unwrap_or_default().as_nanos() as f64
    };
    if board.wants(workload) {
        let mut set = SortedSet::<f64, _>::with_hasher(RandomState::default());
        let ours = slowest(&mut |name, score| _ = set.insert(name, score).expect("not NaN"));
        let mut map = HashMap::with_hasher(RandomState::default());
        let theirs = slowest(&mut |name, score| _ = map.insert(name, score));
        let figures = [(OURS, ours), ("hashbrown alone", theirs)];
        board.record(workload, Unit::Nanos, figures, Some(Target::Ratio(1.0)));
    }
}
