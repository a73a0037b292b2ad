//! The rows of `skiplist-zset`: leaderboards of three sizes, with strings and `u64`s as members.

mod contenders;
mod growth;

use std::collections::BTreeSet;
use std::hint::black_box;
use std::rc::Rc;

use anyhow::Result;
use contenders::{Brie, Key, Member, OurMap, Ours, Pair, Set, Sweep};
use foldhash::fast::RandomState;
pub(super) use growth::run as run_growth;
use rand::RngExt;
use skiplist_zset::SipState;
use wabi_tree::OSBTreeSet;

use crate::data::{Strings, mix, name, seeded};
use crate::{Board, OURS, Race, Score, Stopwatch, Target};

const BYTES: &str = "bytes a member";
const WORK: [(&str, Work); 7] = [
    ("insert", Work::Insert),
    ("score", Work::Score),
    ("rank", Work::Rank),
    ("top 10", Work::Top),
    ("range of 100", Work::Range),
    ("raise by 1 to 10", Work::Raise),
    ("pop the lowest", Work::Pop),
];

pub(super) fn run(board: &mut Board) -> Result<()> {
    // Each with the most bytes that a string member may take.
    let sizes = [("200", 200, 82.0), ("10k", 10_000, 54.0), ("2M", 2_000_000, 54.0)];
    board.section("String members", [Score::mean(1.2).floor(0.4)]);
    for (size, len, most) in sizes {
        let shape = Shape::new(format!("{size} strings"), len, Some(Target::AtMost(most)));
        let mut field = field::<_, Ours>();
        field.push(("Redwork, SipHash", sets::<_, Ours<SipState>>()));
        shape.with_strings(board, field)?;
    }

    board.section("u64 members", [Score::mean(1.15).floor(0.5)]);
    for (size, len, _) in sizes {
        let shape = Shape::new(format!("{size} u64"), len, Some(Target::Ratio(1.0)));
        let mut field = field::<_, OurMap>();
        field.push(("brie-tree (no rank)", sets::<_, Pair<_, Brie>>()));
        field.push(("Redwork, SipHash", sets::<_, OurMap<SipState>>()));
        shape.with_ids(board, field)?;
    }

    board.section("Tied scores", []);
    let tied = Shape::new("50k strings on 50 scores".into(), 50_000, None);
    Shape { scores: 50, work: &[Work::Insert, Work::Rank], ..tied }
        .with_strings(board, field::<_, Ours>())?;

    board.section("The blocked skiplist beside the classic one", []);
    let field = vec![(OURS, sets::<_, Ours>()), ("classic", sets::<_, Ours<RandomState, true>>())];
    let large = Shape::new("500k strings".into(), 500_000, None);
    Shape { work: &[Work::Insert, Work::Rank, Work::Range], ..large }.with_strings(board, field)
}

#[derive(Clone, Copy, PartialEq)]
enum Work {
    Insert,
    Score,
    Rank,
    Top,
    Range,
    Raise,
    Pop,
}

/// Which set, a member, and a score.
type Query<'a, M> = (usize, &'a <M as Member>::Ref, f64);

struct Data<'a, M: Member> {
    entries: Vec<Query<'a, M>>,
    /// Copies of random members, so that reading them costs no cache miss, with random scores.
    queries: Vec<Query<'a, M>>,
    /// Whether building is quick enough to repeat.
    small: bool,
}

/// A contender's sets, which it keeps from one row to the next. Small ones come in numbers, so that
/// no branch predictor learns them.
trait Sets<M: Member> {
    fn lap(&mut self, work: Work, data: &Data<'_, M>, w: &mut Stopwatch) -> u64;
}

impl<M: Member, S: Set<M>> Sets<M> for Vec<S> {
    fn lap(&mut self, work: Work, data: &Data<'_, M>, w: &mut Stopwatch) -> u64 {
        let Data { entries, queries, small } = data;
        let build = || {
            let mut sets: Self = (0..=entries[entries.len() - 1].0).map(|_| S::empty()).collect();
            entries.iter().for_each(|&(set, member, score)| sets[set].add(member, score));
            sets
        };
        // A lap of pops takes half the members of small sets.
        if self.is_empty() || work == Work::Insert || work == Work::Pop && *small {
            self.clear();
            *self = if work == Work::Insert { w.build(entries.len(), build) } else { build() };
        }
        let points = |score| (1 + score as u64 % 10) as f64;
        match work {
            Work::Insert => self.iter().map(S::top).fold(0, mix),
            Work::Score => {
                w.tally(queries, |(set, member, _)| self[set].score_of(member).to_bits())
            }
            Work::Rank if S::RANKS => {
                w.tally(queries, |(set, member, _)| self[set].position(member) as u64)
            }
            Work::Top => w.tally(queries, |(set, ..)| black_box(&self[set]).top()),
            Work::Range if S::RANGES => {
                w.tally(&queries[..10_000], |(set, _, score)| self[set].hundred(score))
            }
            Work::Raise => w.tally(queries, |(set, member, score)| {
                self[set].raise(member, points(score)).to_bits()
            }),
            Work::Pop => {
                w.tally(&queries[..queries.len().min(entries.len() / 2)], |it| self[it.0].pop())
            }
            Work::Rank | Work::Range => 0,
        }
    }
}

type Field<M> = Vec<(&'static str, Box<dyn Sets<M>>)>;

fn sets<M: Member, S: Set<M> + 'static>() -> Box<dyn Sets<M>> {
    Box::new(Vec::<S>::new())
}

fn field<M: Member, Redwork: Set<M> + 'static>() -> Field<M> {
    vec![
        (OURS, sets::<M, Redwork>()),
        ("BTreeSet (no rank)", sets::<M, Pair<M, BTreeSet<Key<M>>>>()),
        ("indexset", sets::<M, Pair<M, indexset::BTreeSet<Key<M>>>>()),
        ("wabi_tree", sets::<M, Pair<M, OSBTreeSet<Key<M>>>>()),
        ("sweep-bptree", sets::<M, Pair<M, Sweep<M>>>()),
    ]
}

/// Sets of one size, and the rows to run on them.
struct Shape {
    label: String,
    len: usize,
    /// Scores are whole points below this.
    scores: usize,
    work: &'static [Work],
    bytes: Option<Target>,
}

impl Shape {
    /// Some scores tie, and a raise of 1 to 10 passes a few neighbours.
    fn new(label: String, len: usize, bytes: Option<Target>) -> Self {
        use Work::*;
        let work = &[Insert, Score, Rank, Top, Range, Raise, Pop];
        Self { label, len, scores: 2 * len, work, bytes }
    }

    /// The members of all its sets together.
    fn total(&self) -> usize {
        self.len.max(20_000)
    }

    fn workload(&self, what: &str) -> String {
        format!("{}: {what}", self.label)
    }

    /// The positions of the members to ask about, unless the run wants none of the rows.
    fn picks(&self, board: &Board) -> Option<Vec<usize>> {
        let mut rows = WORK.iter().map(|(what, _)| *what).chain([BYTES]);
        let mut rng = seeded(1);
        let picks = (0..50_000).map(|_| rng.random_range(0..self.total()));
        rows.any(|what| board.wants(&self.workload(what))).then(|| picks.collect())
    }

    fn with_strings(&self, board: &mut Board, field: Field<Rc<[u8]>>) -> Result<()> {
        let Some(picks) = self.picks(board) else { return Ok(()) };
        let mut rng = seeded(2);
        let names: Strings = (0..self.total()).map(|id| name(&mut rng, id)).collect();
        let asked: Strings = picks.iter().map(|&at| names.get(at)).collect();
        self.rows(board, field, names.iter(), picks.into_iter().zip(asked.iter()))
    }

    fn with_ids(&self, board: &mut Board, field: Field<u64>) -> Result<()> {
        let Some(picks) = self.picks(board) else { return Ok(()) };
        let ids: Vec<u64> = seeded(2).random_iter().take(self.total()).collect();
        let asked: Vec<u64> = picks.iter().map(|&at| ids[at]).collect();
        self.rows(board, field, ids.iter(), picks.into_iter().zip(&asked))
    }

    fn rows<'a, M: Member>(
        &self,
        board: &mut Board,
        mut field: Field<M>,
        members: impl Iterator<Item = &'a M::Ref>,
        asked: impl Iterator<Item = (usize, &'a M::Ref)>,
    ) -> Result<()> {
        let mut rng = seeded(3);
        let mut query =
            |(at, member)| (at / self.len, member, rng.random_range(0..self.scores) as f64);
        let entries = members.enumerate().map(&mut query).collect();
        let data =
            Data { entries, queries: asked.map(query).collect(), small: self.len <= 100_000 };
        for (what, work) in WORK.into_iter().filter(|(_, work)| self.work.contains(work)) {
            // Building 2M takes seconds for each contender, so that has a single lap.
            let laps = match (data.small, work) {
                (true, _) => 5,
                (false, Work::Insert) => 1,
                (false, _) => 3,
            };
            let mut race = Race::new(self.workload(what), laps);
            if work == Work::Insert {
                race = race.bytes(self.workload(BYTES), self.bytes);
            }
            race.field(&mut field, |sets, w| sets.lap(work, &data, w)).run(board)?;
        }
        // Freeing millions of members would take longer than the races.
        std::mem::forget(field);
        Ok(())
    }
}
