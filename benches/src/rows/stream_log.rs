//! The rows of `stream-log`.

mod contenders;

use std::cell::OnceCell;

use anyhow::Result;
use contenders::{Deque, Log};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use stream_log::{Id, Stream};

use crate::data::{Strings, json, mix, seeded, word};
use crate::{Board, OURS, Race, Score, Stopwatch, Target, Unit, heap_growth};

const LEN: usize = 400_000;
const LAPS: usize = 7;

pub(super) fn run(board: &mut Board) -> Result<()> {
    board.section("A log and a consumer group", [Score::mean(0.9).floor(0.5)]);
    let mut rng = seeded(1);
    let reading = |_| {
        let [whole, part] = [(); 2].map(|()| rng.random_range(0..100));
        [word(&mut rng, 4, 12), format!("{whole}.{part}"), rng.random_range(0..100_000).to_string()]
    };
    let short: Strings = (0..5000).flat_map(reading).collect();
    rows(board, "3 short fields", &Events::new(&["sensor", "temp", "n"], &short), 26.9)?;
    let long: Strings = (0..5000).map(|_| json(&mut rng, 300)).collect();
    rows(board, "JSON of 300 bytes", &Events::new(&["data"], &long), 354.0)
}

struct Events<'a> {
    times: Vec<u64>,
    /// The fields of 5,000 entries, which repeat.
    fields: Vec<(&'a [u8], &'a [u8])>,
    width: usize,
}

impl<'a> Events<'a> {
    /// Bursts within a millisecond, between gaps of up to 40.
    fn new(names: &[&'a str], values: &'a Strings) -> Self {
        let (mut rng, mut now) = (seeded(2), 1_800_000_000_000);
        let tick = |_| {
            now += rng.random_range(0..2) * rng.random_range(0..40);
            now
        };
        let fields = names.iter().map(|name| name.as_bytes()).cycle().zip(values.iter()).collect();
        Self { times: (0..LEN).map(tick).collect(), fields, width: names.len() }
    }

    fn fill<L: Log>(&self, mut after: impl FnMut(&mut L, Id)) -> L {
        let mut log = L::default();
        for (&now, fields) in self.times.iter().zip(self.fields.chunks(self.width).cycle()) {
            let id = log.add(now, fields);
            after(&mut log, id);
        }
        log
    }
}

#[derive(Clone, Copy)]
enum Work<'a> {
    Append,
    Capped {
        exact: bool,
    },
    Lookup,
    Range,
    Newest,
    /// So many entries at a time, and the order in which each thousand is acknowledged.
    Deliver(usize, &'a [usize]),
}

/// A contender's full log, built when a row first reads it, and the IDs of random entries.
type Filled<L> = OnceCell<(L, Vec<Id>)>;

trait Entrant {
    fn lap(&mut self, work: Work<'_>, events: &Events<'_>, w: &mut Stopwatch) -> u64;
    fn pending_bytes(&mut self, events: &Events<'_>) -> f64;
}

fn filled<'a, L: Log>(cell: &'a mut Filled<L>, events: &Events<'_>) -> &'a mut (L, Vec<Id>) {
    cell.get_or_init(|| {
        let (mut ids, mut rng) = (Vec::with_capacity(LEN), seeded(3));
        let log = events.fill(|_, id| ids.push(id));
        (log, (0..100_000).filter_map(|_| ids.choose(&mut rng).copied()).collect())
    });
    cell.get_mut().expect("just filled")
}

impl<L: Log> Entrant for Filled<L> {
    fn lap(&mut self, work: Work<'_>, events: &Events<'_>, w: &mut Stopwatch) -> u64 {
        match work {
            Work::Append => w.build(LEN, || events.fill::<L>(|_, _| ())).newest(1000),
            Work::Capped { exact } => {
                w.time(LEN, || events.fill::<L>(|log, _| log.cap(10_000, exact))).newest(10_000)
            }
            Work::Lookup => {
                let (log, picks) = filled(self, events);
                w.tally(picks, |id| log.find(id))
            }
            Work::Range => {
                let (log, picks) = filled(self, events);
                w.tally(&picks[..10_000], |id| log.read(id, 100))
            }
            Work::Newest => w.repeat(50_000, &filled(self, events).0, |log| log.newest(10)),
            Work::Deliver(batch, order) => work_off(&mut filled(self, events).0, batch, order, w),
        }
    }

    fn pending_bytes(&mut self, events: &Events<'_>) -> f64 {
        let (log, mut ids) = (&mut filled(self, events).0, Vec::with_capacity(LEN));
        log.new_group();
        let turn = |turn: usize| _ = log.deliver(&[turn as u8 % 8], 10, turn as u64, &mut ids);
        heap_growth(|| (0..LEN / 10).for_each(turn)).1 / LEN as f64
    }
}

/// Eight workers take `batch` entries at a time. Each time 1,000 more are out, the 1,000 before
/// them are acknowledged `batch` at a time, in the order given.
fn work_off(log: &mut impl Log, batch: usize, order: &[usize], w: &mut Stopwatch) -> u64 {
    log.new_group();
    let workers: Strings = (0..8).map(|n| format!("worker-{n}")).collect();
    let (mut out, mut done, mut sum) = (Vec::new(), Vec::new(), 0);
    w.time(LEN, || {
        for turn in 0..LEN / batch {
            sum = mix(sum, log.deliver(workers.get(turn % 8), batch, turn as u64, &mut out));
            if out.len() == 2000 {
                done.clear();
                done.extend(order.iter().map(|&at| out[at]));
                sum = done.chunks(batch).map(|ids| log.ack(ids)).fold(sum, mix);
                out.drain(..1000);
            }
        }
        sum
    })
}

/// An entry may take at `most` so many bytes.
fn rows(board: &mut Board, shape: &str, events: &Events<'_>, most: f64) -> Result<()> {
    let field: &mut [(_, Box<dyn Entrant>)] = &mut [
        (OURS, Box::new(Filled::<Stream>::new())),
        ("VecDeque", Box::new(Filled::<Deque>::new())),
    ];
    let in_order: Vec<usize> = (0..1000).collect();
    let mut shuffled = in_order.clone();
    shuffled.shuffle(&mut seeded(4));
    for (what, work) in [
        ("append", Work::Append),
        ("append, capped at 10k", Work::Capped { exact: true }),
        ("append, capped at about 10k", Work::Capped { exact: false }),
        ("point lookup", Work::Lookup),
        ("range of 100", Work::Range),
        ("newest 10", Work::Newest),
        ("deliver and ack, 1 at a time", Work::Deliver(1, &in_order)),
        ("deliver and ack, 20 at a time", Work::Deliver(20, &in_order)),
        ("deliver and ack out of order, 20 at a time", Work::Deliver(20, &shuffled)),
    ] {
        let mut race = Race::new(format!("{shape}: {what}"), LAPS);
        if let Work::Append = work {
            race = race.bytes(format!("{shape}: bytes an entry"), Some(Target::AtMost(most)));
        }
        race.field(field, |log, w| log.lap(work, events, w)).run(board)?;
    }
    let bytes = field.iter_mut().map(|(name, log)| (*name, log.pending_bytes(events)));
    let workload = format!("{shape}: bytes a pending entry");
    board.record(&workload, Unit::Bytes, bytes, Some(Target::AtMost(8.7)));
    Ok(())
}
