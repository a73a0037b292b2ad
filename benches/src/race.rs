//! Timing contenders side by side.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::ensure;

use crate::thread::thread_time;
use crate::{Board, OURS, Target, Unit, heap, heap_growth};

/// Times the parts of a lap that count, leaving set-up and tear-down out. A contender that times
/// nothing sits the race out.
#[derive(Debug, Default)]
pub struct Stopwatch {
    spent: Duration,
    operations: usize,
    by_wall: bool,
    bytes: Option<f64>,
}

impl Stopwatch {
    /// Times `work`, which does so many `operations`, by this thread's processor time.
    // Not inlined, so that the code around a lap has no say in how its loop is compiled.
    #[inline(never)]
    pub fn time<T>(&mut self, operations: usize, work: impl FnOnce() -> T) -> T {
        let start = thread_time();
        let result = black_box(work());
        self.spent += thread_time() - start;
        self.operations += operations;
        result
    }

    /// Times by the wall clock, for threads that may wait for each other. The median of such laps
    /// counts, because a lock's best lap is one in which a thread was kept from running.
    pub fn wall<T>(&mut self, operations: usize, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = black_box(work());
        self.spent += start.elapsed();
        self.by_wall = true;
        self.operations += operations;
        result
    }

    /// Times `work`, and counts the bytes that it leaves allocated, for [`Race::bytes`].
    pub fn build<T>(&mut self, elements: usize, work: impl FnOnce() -> T) -> T {
        let (built, bytes) = heap_growth(|| self.time(elements, work));
        self.bytes = Some(bytes / elements as f64);
        built
    }

    /// Times `ask` on each query, and returns a checksum of the answers.
    pub fn tally<Q: Copy>(&mut self, queries: &[Q], mut ask: impl FnMut(Q) -> u64) -> u64 {
        let answers = queries.iter().map(|&query| ask(query));
        self.time(queries.len(), || answers.fold(0, crate::data::mix))
    }

    /// Times so many calls of `work` on an `input` that the optimiser cannot see, and adds up the
    /// answers.
    pub fn repeat<T: Copy>(&mut self, times: usize, input: T, work: impl Fn(T) -> u64) -> u64 {
        self.time(times, || (0..times).map(|_| work(black_box(input))).fold(0, u64::wrapping_add))
    }
}

type Lap<'a> = Box<dyn FnMut(&mut Stopwatch) -> u64 + 'a>;

/// One timed workload. Each contender is a closure that runs a lap and returns its answer: a
/// count or a checksum of what it computed. Contenders that share a name count as the best of them.
#[must_use = "a race does nothing until it is run"]
#[allow(missing_debug_implementations)]
pub struct Race<'a> {
    workload: String,
    laps: usize,
    tolerance: f64,
    target: Option<Target>,
    bytes: Option<(String, Option<Target>)>,
    contenders: Vec<(&'a str, Lap<'a>)>,
}

impl<'a> Race<'a> {
    /// A race of so many laps for each contender.
    pub fn new(workload: impl Into<String>, laps: usize) -> Self {
        let (workload, contenders) = (workload.into(), Vec::new());
        Self { workload, laps, tolerance: 0.0, target: None, bytes: None, contenders }
    }

    /// Adds Redwork.
    pub fn ours(self, lap: impl FnMut(&mut Stopwatch) -> u64 + 'a) -> Self {
        self.peer(OURS, lap)
    }

    /// Adds a peer, or a variant of Redwork (see [`OURS`]).
    pub fn peer(mut self, name: &'a str, lap: impl FnMut(&mut Stopwatch) -> u64 + 'a) -> Self {
        self.contenders.push((name, Box::new(lap)));
        self
    }

    /// Adds a contender for each entrant in `field`, all with the same `lap`.
    pub fn field<E>(
        self,
        field: &'a mut [(&str, E)],
        lap: impl Fn(&mut E, &mut Stopwatch) -> u64 + Copy + 'a,
    ) -> Self {
        let enter = |race: Self, (name, entrant): &'a mut (&str, E)| {
            race.peer(name, move |watch| lap(entrant, watch))
        };
        field.iter_mut().fold(self, enter)
    }

    /// Lets answers differ from the first contender's by this fraction, for workloads that estimate.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Gives the row a target of its own.
    pub fn target(self, ratio: f64) -> Self {
        Self { target: Some(Target::Ratio(ratio)), ..self }
    }

    /// Records a second row, from what [`Stopwatch::build`] counted.
    pub fn bytes(self, workload: impl Into<String>, target: Option<Target>) -> Self {
        Self { bytes: Some((workload.into(), target)), ..self }
    }

    /// Runs the race, if the board wants it, and records its row.
    pub fn run(mut self, board: &mut Board) -> anyhow::Result<()> {
        let weighed = self.bytes.as_ref().is_some_and(|(workload, _)| board.wants(workload));
        let laps = if board.wants(&self.workload) { self.laps } else { weighed.into() };
        self.contenders.retain(|(name, _)| board.admits(name));
        let (mut times, mut sizes, mut by_wall) =
            (vec![vec![]; self.contenders.len()], vec![], false);
        for _ in 0..laps {
            let mut first = None;
            for ((name, lap), times) in self.contenders.iter_mut().zip(&mut times) {
                heap::trim();
                let mut watch = Stopwatch::default();
                let answer = lap(&mut watch);
                if watch.operations == 0 {
                    continue;
                }
                let (leader, expected) = *first.get_or_insert((*name, answer));
                ensure!(
                    answer.abs_diff(expected) as f64 <= expected as f64 * self.tolerance,
                    "{}: {name} answered {answer}, and {leader} {expected}",
                    self.workload,
                );
                times.push(watch.spent.as_nanos() as f64 / watch.operations as f64);
                by_wall |= watch.by_wall;
                sizes.extend(watch.bytes.map(|bytes| (*name, bytes)));
            }
        }
        let times = self.contenders.iter().zip(times).filter_map(|((name, _), mut laps)| {
            laps.sort_by(f64::total_cmp);
            Some((*name, *laps.get(if by_wall { laps.len() / 2 } else { 0 })?))
        });
        board.record(&self.workload, Unit::Nanos, times, self.target);
        if let Some((workload, target)) = self.bytes {
            board.record(&workload, Unit::Bytes, sizes, target);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Filter;

    fn answering(answer: u64) -> impl FnMut(&mut Stopwatch) -> u64 {
        move |watch| watch.time(1, || answer)
    }

    fn entrants(race: Race<'_>, filter: Filter) -> anyhow::Result<Vec<String>> {
        let mut board = Board::new(filter, None, |_| ());
        race.run(&mut board)?;
        let rows = board.into_sections().into_iter().flat_map(|section| section.rows);
        let mut names: Vec<_> = rows.flat_map(|row| row.figures).map(|(name, _)| name).collect();
        names.sort();
        Ok(names)
    }

    #[test]
    fn answers_may_differ_only_within_the_tolerance() {
        let race = || Race::new("sum", 2).ours(answering(100)).peer("other", answering(101));
        let error = entrants(race(), Filter::default()).unwrap_err();
        assert_eq!(error.to_string(), "sum: other answered 101, and Redwork 100");
        assert_eq!(entrants(race().tolerance(0.02), Filter::default()).unwrap(), [OURS, "other"]);
    }

    #[test]
    fn what_is_filtered_out_or_times_nothing_has_no_figure() {
        let race = || {
            let race = Race::new("sum", 1).ours(answering(1)).peer("a tree", answering(1));
            race.peer("an idle tree", |_| 0).peer("a list", |_| unreachable!())
        };
        let trees = Filter { peers: vec!["tree".into()], ..Filter::default() };
        assert_eq!(entrants(race(), trees).unwrap(), [OURS, "a tree"]);
        let products = Filter { workloads: vec!["product".into()], ..Filter::default() };
        assert!(entrants(race(), products).unwrap().is_empty());
    }
}
