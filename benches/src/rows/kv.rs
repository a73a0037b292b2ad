//! The rows of `kv`, on string keys and values. `Keyspace` meets maps for one thread, and `Db` those
//! that threads share.

mod contenders;

use std::cell::LazyCell;
use std::rc::Rc;
use std::sync::Barrier;

use anyhow::Result;
use contenders::{Dash, Frozen, Kevy, Ours, Papaya, Quick, Store};
use rand::RngExt;

use crate::data::{Strings, mix, name, seeded, word};
use crate::{Board, OURS, Race, Score, Stopwatch, Target, pin_to_core};

const VALUES: usize = 1000;
/// How often a reading thread goes through the keys asked, so that its start does not count for much.
const PASSES: usize = 8;
const SIP: &str = "Redwork, SipHash";

pub(super) fn run(board: &mut Board) -> Result<()> {
    board.section("Strings under keys", [Score::mean(0.9).floor(0.45)]);
    // Filling 2M takes seconds for each contender, so that has a single lap.
    for (size, len, fills) in [("10k", 10_000, 15), ("2M", 2_000_000, 1)] {
        let data = LazyCell::new(|| Data::new(len));
        let field = vec![
            (OURS, alone::<Ours<kv::Keyspace>>()),
            (SIP, alone::<Ours<kv::Keyspace, true>>()),
            ("hashbrown", alone::<hashbrown::HashMap<_, _, _>>()),
            ("quick_cache (unsync)", alone::<quick_cache::unsync::Cache<_, _>>()),
        ];
        rows(board, &format!("Keyspace, {size} keys"), &data, fills, false, field)?;
        let field = vec![
            (OURS, shared::<Ours<kv::Db>>()),
            (SIP, shared::<Ours<kv::Db, true>>()),
            ("dashmap", shared::<Dash>()),
            ("papaya", shared::<Papaya>()),
            ("quick_cache", shared::<Quick>()),
            ("kevy-embedded", shared::<Kevy>()),
        ];
        rows(board, &format!("Db, {size} keys"), &data, fills, true, field)?;
    }
    reading_threads(board)
}

/// Two threads that only read, beside one that does the same alone. A map with no lock shows how far
/// the machine itself scales.
fn reading_threads(board: &mut Board) -> Result<()> {
    board.section("Reading threads", []);
    let data = LazyCell::new(|| Data::new(10_000));
    scaling::<Ours<kv::Db>>("Db", &data).target(1.7).run(board)?;
    scaling::<Frozen>("A map with no lock", &data).run(board)
}

fn scaling<'a, S: Store + Clone + Send + 'a>(
    what: &str,
    data: &'a LazyCell<Data, impl FnOnce() -> Data>,
) -> Race<'a> {
    let store = Rc::new(LazyCell::new(|| data.fill::<S>()));
    let same = store.clone();
    Race::new(format!("{what}, 10k keys: reads on 2 threads"), 9)
        .ours(move |w| two_threads(&**store, data, w, PASSES, Data::only_read))
        .peer("one thread", move |w| {
            let (mut store, len) = (S::clone(&same), data.picks.len());
            w.wall(2 * PASSES * len, || {
                data.only_read(&mut store, 0) ^ data.only_read(&mut store, len / 2)
            })
        })
}

struct Data {
    keys: Strings,
    values: Strings,
    /// Copies of random keys, and the index of each.
    asked: Strings,
    picks: Vec<usize>,
}

impl Data {
    fn new(len: usize) -> Self {
        let mut rng = seeded(1);
        let keys: Strings = (0..len).map(|id| format!("user:{}", name(&mut rng, id))).collect();
        let values = (0..VALUES).map(|_| word(&mut rng, 16, 64)).collect();
        let picks: Vec<usize> = (0..300_000).map(|_| rng.random_range(0..len)).collect();
        Self { asked: picks.iter().map(|&at| keys.get(at)).collect(), keys, values, picks }
    }

    fn fill<S: Store>(&self) -> S {
        let mut store = S::sized(self.keys.iter().len());
        let pairs = self.keys.iter().zip(self.values.iter().cycle());
        pairs.for_each(|(key, value)| store.write(key, value));
        store
    }

    /// One request in 20 writes. It writes the value that the key has, so that answers do not depend
    /// on timing.
    fn mostly_read(&self, store: &mut impl Store, skip: usize) -> u64 {
        let mut sum = 0;
        for n in (skip..self.picks.len()).chain(0..skip) {
            match n % 20 {
                0 => store.write(self.asked.get(n), self.values.get(self.picks[n] % VALUES)),
                _ => sum = mix(sum, store.read(self.asked.get(n))),
            }
        }
        sum
    }

    fn only_read(&self, store: &mut impl Store, skip: usize) -> u64 {
        let order = (0..PASSES).flat_map(|_| (skip..self.picks.len()).chain(0..skip));
        order.map(|n| store.read(self.asked.get(n))).fold(0, mix)
    }
}

fn two_threads<S: Store + Clone + Send>(
    store: &S,
    data: &Data,
    w: &mut Stopwatch,
    passes: usize,
    work: fn(&Data, &mut S, usize) -> u64,
) -> u64 {
    let (mut mine, mut other, start) = (store.clone(), store.clone(), &Barrier::new(2));
    let ready = move |core| {
        pin_to_core(core);
        start.wait();
    };
    std::thread::scope(|scope| {
        let second = scope.spawn(move || {
            ready(1);
            work(data, &mut other, data.picks.len() / 2)
        });
        let first = scope.spawn(move || {
            ready(0);
            w.wall(2 * passes * data.picks.len(), || {
                work(data, &mut mine, 0) ^ second.join().unwrap()
            })
        });
        first.join().unwrap()
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Work {
    Fill,
    Get,
    Threads,
    Overwrite,
}

/// A contender's store, which it keeps from one row to the next.
struct Entrant<S> {
    store: Option<S>,
    threads: fn(&S, &Data, &mut Stopwatch) -> u64,
    /// Each lap of overwrites gives a key another value.
    round: usize,
}

trait Laps {
    fn lap(&mut self, work: Work, data: &Data, w: &mut Stopwatch) -> u64;
}

impl<S: Store> Laps for Entrant<S> {
    fn lap(&mut self, work: Work, data: &Data, w: &mut Stopwatch) -> u64 {
        if work == Work::Fill {
            let (len, fill) = (data.keys.iter().len(), || data.fill());
            self.store = None;
            self.store = Some(if S::COUNTED { w.build(len, fill) } else { w.time(len, fill) });
        }
        let (store, asked) = (self.store.get_or_insert_with(|| data.fill()), data.asked.iter());
        match work {
            Work::Fill => {}
            Work::Get => {
                return w.time(asked.len(), || asked.map(|key| store.read(key)).fold(0, mix));
            }
            Work::Threads => return (self.threads)(store, data, w),
            Work::Overwrite => {
                self.round += 1;
                let pairs = asked.zip(data.values.iter().cycle().skip(self.round));
                w.time(data.picks.len(), || pairs.for_each(|(key, value)| store.write(key, value)));
            }
        }
        data.asked.iter().take(1000).map(|key| store.read(key)).fold(0, mix)
    }
}

fn alone<S: Store + 'static>() -> Box<dyn Laps> {
    Box::new(Entrant::<S> { store: None, threads: |_, _, _| unreachable!(), round: 0 })
}

fn shared<S: Store + Clone + Send + 'static>() -> Box<dyn Laps> {
    let threads =
        |store: &S, data: &Data, w: &mut _| two_threads(store, data, w, 1, Data::mostly_read);
    Box::new(Entrant::<S> { store: None, threads, round: 0 })
}

fn rows(
    board: &mut Board,
    shape: &str,
    data: &LazyCell<Data, impl FnOnce() -> Data>,
    fills: usize,
    threads: bool,
    field: Vec<(&str, Box<dyn Laps>)>,
) -> Result<()> {
    // Freeing millions of keys would take longer than the races.
    let field = field.leak();
    for (what, work, laps) in [
        ("set a new key", Work::Fill, fills),
        ("get", Work::Get, 5),
        ("95% reads on 2 threads", Work::Threads, 7),
        ("set an old key", Work::Overwrite, 3),
    ] {
        let mut race = Race::new(format!("{shape}: {what}"), laps);
        if work == Work::Fill {
            race = race.bytes(format!("{shape}: bytes a key"), Some(Target::AtMost(105.0)));
        }
        if threads || work != Work::Threads {
            race.field(field, |store, w| store.lap(work, data, w)).run(board)?;
        }
    }
    Ok(())
}
