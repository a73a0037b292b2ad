//! The rows of `dict`, beside hashbrown, which is the standard table. Both sides hash with foldhash.

use std::cell::LazyCell;
use std::hash::BuildHasher;
use std::time::Instant;

use anyhow::Result;
use dict::{Hash, Set, Table};
use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashSet};
use rand::seq::SliceRandom;

use crate::data::{digest, seeded};
use crate::{Board, OURS, Race, Score, Stopwatch, Target, Unit};

const PEER: &str = "hashbrown";
const LEN: usize = 1_000_000;
const FIELDS: usize = 10;

type Bytes = Box<[u8]>;

pub(super) fn run(board: &mut Board) -> Result<()> {
    board.section("Tables, sets and hashes", [Score::default()]);
    table_rows(board, "table of 10k u64", LEN / 100, None)?;
    table_rows(board, "table of 1M u64", LEN, Some(Target::AtMost(14.0)))?;
    set_rows(board)?;
    hash_rows(board)?;

    board.section("Growth", []);
    let pauses = [(OURS, longest_pause::<Table<u64>> as fn() -> f64), (PEER, longest_pause::<Ids>)];
    let pauses = pauses.into_iter().map(|(name, longest)| (name, longest()));
    let workload = "slowest insert on the way to 1M u64";
    board.record(workload, Unit::Nanos, pauses, Some(Target::Ratio(10.0)));
    Ok(())
}

fn shuffled<T>(values: impl Iterator<Item = T>, seed: u64) -> Vec<T> {
    let mut values: Vec<T> = values.collect();
    values.shuffle(&mut seeded(seed));
    values
}

/// A collection that starts empty, reserves nothing, and gets its keys one call at a time.
trait Collection<K: Copy>: Default {
    fn add(&mut self, key: K);
    fn has(&self, key: K) -> bool;

    fn of(keys: &[K]) -> Self {
        let mut collection = Self::default();
        keys.iter().for_each(|&key| collection.add(key));
        collection
    }

    fn fill(keys: &[K], w: &mut Stopwatch) -> u64 {
        w.build(keys.len(), || Self::of(keys)).has(keys[0]).into()
    }

    fn find(&self, probes: &[K], w: &mut Stopwatch) -> u64 {
        w.tally(probes, |key| self.has(key).into())
    }
}

fn hash(key: &u64) -> u64 {
    FixedState::default().hash_one(key)
}

impl Collection<u64> for Table<u64> {
    fn add(&mut self, key: u64) {
        self.entry(hash(&key), |&other| other == key, hash).or_insert_with(|| key);
    }
    fn has(&self, key: u64) -> bool {
        Table::find(self, hash(&key), |&other| other == key).is_some()
    }
}

type Ids = HashSet<u64, FixedState>;

impl Collection<u64> for Ids {
    fn add(&mut self, key: u64) {
        self.insert(key);
    }
    fn has(&self, key: u64) -> bool {
        self.contains(&key)
    }
}

type Member = [u8; 16];
type OurSet = Set<FixedState>;
type TheirSet = HashSet<Bytes, FixedState>;

impl Collection<Member> for OurSet {
    fn add(&mut self, member: Member) {
        self.insert(member);
    }
    fn has(&self, member: Member) -> bool {
        self.contains(member)
    }
}

impl Collection<Member> for TheirSet {
    fn add(&mut self, member: Member) {
        self.insert(member.into());
    }
    fn has(&self, member: Member) -> bool {
        self.contains(&member[..])
    }
}

/// The longest single call, in the best of several laps so as to leave out the scheduler's pauses.
fn longest_pause<C: Collection<u64>>() -> f64 {
    let lap = |_| {
        let mut collection = C::default();
        let time = |key| {
            let start = Instant::now();
            collection.add(key);
            start.elapsed()
        };
        (0..LEN as u64).map(time).max().unwrap_or_default()
    };
    (0..5).map(lap).min().unwrap_or_default().as_nanos() as f64
}

fn table_rows(board: &mut Board, shape: &str, len: usize, bytes: Option<Target>) -> Result<()> {
    let keys = shuffled(0..len as u64, 1);
    Race::new(format!("{shape}: insert"), 5)
        .ours(|w| Table::fill(&keys, w))
        .peer(PEER, |w| Ids::fill(&keys, w))
        .bytes(format!("{shape}: bytes a key"), bytes)
        .run(board)?;
    let (ours, theirs) = (LazyCell::new(|| Table::of(&keys)), LazyCell::new(|| Ids::of(&keys)));
    for (what, from) in [("present", 0), ("absent", len as u64)] {
        let probes = shuffled((from..from + len as u64).cycle().take(LEN), 2);
        Race::new(format!("{shape}: find, {what}"), 5)
            .ours(|w| Collection::find(&*ours, &probes, w))
            .peer(PEER, |w| theirs.find(&probes, w))
            .run(board)?;
    }
    Ok(())
}

fn set_rows(board: &mut Board) -> Result<()> {
    let member = |id: usize| Member::try_from(format!("member:{id:09}").as_bytes()).expect("16");
    let (members, probes) = (shuffled((0..LEN).map(member), 1), shuffled((0..LEN).map(member), 2));
    let (ours, theirs) = (|| OurSet::of(&members), || TheirSet::of(&members));
    Race::new("set of 1M strings: insert", 3)
        .ours(|w| OurSet::fill(&members, w))
        .peer(PEER, |w| TheirSet::fill(&members, w))
        .bytes("set of 1M strings: bytes a member", Some(Target::AtMost(36.0)))
        .run(board)?;
    Race::new("set of 1M strings: remove all", 3)
        .ours(|w| {
            let mut set = ours();
            w.tally(&probes, |member| set.remove(member).into())
        })
        .peer(PEER, |w| {
            let mut set = theirs();
            w.tally(&probes, |member| set.remove(&member[..]).into())
        })
        .run(board)?;

    let (ours, theirs) = (LazyCell::new(ours), LazyCell::new(theirs));
    Race::new("set of 1M strings: contains", 5)
        .ours(|w| ours.find(&probes, w))
        .peer(PEER, |w| theirs.find(&probes, w))
        .run(board)?;
    let others: Vec<_> = (LEN - LEN / 4..LEN + LEN / 4).map(member).collect();
    Race::new("set of 1M strings: intersect with 500k, per member", 3)
        .ours(|w| {
            let sets = [&*ours, &OurSet::of(&others)];
            w.time(others.len(), || Set::intersection(sets).count() as u64)
        })
        .peer(PEER, |w| {
            let (set, other) = (&*theirs, TheirSet::of(&others));
            w.time(others.len(), || set.intersection(&other).count() as u64)
        })
        .run(board)
}

fn hash_rows(board: &mut Board) -> Result<()> {
    fn all<H: Default>(fields: &[(Bytes, Bytes)], add: impl Fn(&mut H, &[u8], &[u8])) -> Vec<H> {
        let one = |fields: &[(Bytes, Bytes)]| {
            let mut hash = H::default();
            fields.iter().for_each(|(name, value)| add(&mut hash, name, value));
            hash
        };
        fields.chunks(FIELDS).map(one).collect()
    }
    let bytes = |text: String| Bytes::from(text.into_bytes());
    let field = |at| (bytes(format!("field:{}", at % FIELDS)), bytes(format!("v:{at:08}")));
    let fields: Vec<_> = (0..LEN).map(field).collect();
    let ours = || all(&fields, |it: &mut Hash<FixedState>, name, value| _ = it.insert(name, value));
    let theirs = || {
        all(&fields, |it: &mut HashMap<Bytes, Bytes, FixedState>, name, value| {
            it.insert(name.into(), value.into());
        })
    };
    Race::new("100k hashes of 10: insert", 3)
        .ours(|w| w.build(LEN, ours).iter().map(|hash| hash.len() as u64).sum())
        .peer(PEER, |w| w.build(LEN, theirs).iter().map(|map| map.len() as u64).sum())
        .bytes("100k hashes of 10: bytes a field", Some(Target::Ratio(3.0)))
        .run(board)?;

    let (ours, theirs) = (ours(), theirs());
    let probes = shuffled((0..LEN).map(|at| (at / FIELDS, &*fields[at % FIELDS].0)), 1);
    Race::new("100k hashes of 10: get", 5)
        .ours(|w| w.tally(&probes, |(id, name)| digest(&ours[id].get(name).unwrap())))
        .peer(PEER, |w| w.tally(&probes, |(id, name)| digest(&theirs[id][name])))
        .run(board)
}
