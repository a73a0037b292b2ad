//! One interface to `SortedSet` and `RankedMap`, so that both take the same model test.

use std::fmt::Debug;
use std::ops::{Bound, Range};

use skiplist_zset::map::Entry;
use skiplist_zset::{Error, Float, Outcome, RankedMap, Score, SortedSet, When};

use crate::CONFIGS;

pub(crate) type Bounds<T> = (Bound<T>, Bound<T>);

/// A score of a set, and what stands for it in a map.
pub(crate) trait Number: Score {
    type Ordered: Ord + Copy + Debug;
    fn ordered(self) -> Self::Ordered;
    fn plain(ordered: Self::Ordered) -> Self;
    fn sum(self, other: Self) -> Result<Self, Error>;
}

impl Number for f64 {
    type Ordered = Float;
    fn ordered(self) -> Float {
        Float::new(self).unwrap()
    }
    fn plain(ordered: Float) -> Self {
        ordered.get()
    }
    fn sum(self, other: Self) -> Result<Self, Error> {
        Float::new(self + other).map(Float::get)
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Number for $integer {
            type Ordered = Self;
            fn ordered(self) -> Self {
                self
            }
            fn plain(ordered: Self) -> Self {
                ordered
            }
            fn sum(self, other: Self) -> Result<Self, Error> {
                self.checked_add(other).ok_or(Error::Overflow)
            }
        }
    )*};
}

integers!(i64, u64);

/// What a member's lookups give: score, rank, reverse rank, and the two shared ranks.
pub(crate) type Lookups<S> = (Option<S>, [Option<usize>; 4]);

pub(crate) trait Subject<S>: Clone + PartialEq + Debug {
    /// Each layout worth testing, empty.
    fn layouts() -> Vec<Self>;
    fn relayout(&mut self, index: usize);
    fn check(&self) -> Result<(), &'static str>;
    fn bytes(&self) -> usize;

    fn write(&mut self, member: Vec<u8>, score: S, when: When) -> Outcome<S>;
    fn add_to(&mut self, member: Vec<u8>, amount: S, when: When) -> Result<Outcome<S>, Error>;
    fn write_all(&mut self, entries: Vec<(Vec<u8>, S)>);
    fn delete(&mut self, member: &[u8]) -> Option<S>;
    fn pop(&mut self, last: bool) -> Option<(Vec<u8>, S)>;
    fn delete_ranks(&mut self, ranks: Range<usize>) -> usize;
    fn delete_scores(&mut self, scores: Bounds<S>) -> usize;
    fn drain_ranks(&mut self, ranks: Range<usize>)
    -> impl DoubleEndedIterator<Item = (Vec<u8>, S)>;
    fn keep(&mut self, keep: impl FnMut(&[u8]) -> bool);
    fn split(&mut self, rank: usize) -> Self;
    fn join(&mut self, other: &mut Self);
    fn shrink(&mut self);

    fn lookups(&self, member: &[u8]) -> Lookups<S>;
    /// The first entry, that of `rank`, and the last.
    fn picks(&self, rank: usize) -> [Option<(&[u8], S)>; 3];
    fn entries(&self) -> impl DoubleEndedIterator<Item = (&[u8], S)>;
    /// Walks the entries within `scores`, or all, by [`walk`].
    fn walk(&self, scores: Option<Bounds<S>>, steps: &[(bool, usize)]) -> Walked<'_, S>;
}

/// How many entries were left before each step, and what it gave.
pub(crate) type Walked<'a, S> = Vec<(usize, Option<(&'a [u8], S)>)>;

/// Takes `steps`, each of which says from which end and how many to skip, and then the rest.
pub(crate) fn walk<'a, S, I: DoubleEndedIterator + ExactSizeIterator>(
    mut entries: I,
    steps: &[(bool, usize)],
    plain: impl Fn(I::Item) -> (&'a [u8], S),
) -> Walked<'a, S> {
    let rest = std::iter::repeat_n(&(false, 0), entries.len() + 1);
    let steps = steps.iter().chain(rest).map(|&(back, skip)| {
        (entries.len(), if back { entries.nth_back(skip) } else { entries.nth(skip) }.map(&plain))
    });
    steps.collect()
}

/// The methods that have the same names on both types.
macro_rules! alike {
    ($score:expr, $entry:expr) => {
        fn check(&self) -> Result<(), &'static str> {
            self.check_invariants()
        }
        fn bytes(&self) -> usize {
            self.heap_bytes()
        }
        fn delete(&mut self, member: &[u8]) -> Option<S> {
            self.remove(member).map($score)
        }
        fn pop(&mut self, last: bool) -> Option<(Vec<u8>, S)> {
            let popped = if last { self.pop_last() } else { self.pop_first() };
            popped.map(|(member, score)| (member, $score(score)))
        }
        fn delete_ranks(&mut self, ranks: Range<usize>) -> usize {
            self.remove_range(ranks)
        }
        fn drain_ranks(
            &mut self,
            ranks: Range<usize>,
        ) -> impl DoubleEndedIterator<Item = (Vec<u8>, S)> {
            self.drain(ranks).map(|(member, score)| (member, $score(score)))
        }
        fn keep(&mut self, mut keep: impl FnMut(&[u8]) -> bool) {
            self.retain(|member, _| keep(member));
        }
        fn split(&mut self, rank: usize) -> Self {
            self.split_off(rank)
        }
        fn shrink(&mut self) {
            self.shrink_to_fit();
        }
        fn lookups(&self, it: &[u8]) -> Lookups<S> {
            assert_eq!(self.rank_and_score(it), self.rank(it).zip(self.score(it)));
            let ranks =
                [self.rank(it), self.rev_rank(it), self.shared_rank(it), self.shared_rev_rank(it)];
            (self.score(it).map(|score| $score(score.clone())), ranks)
        }
        fn picks(&self, rank: usize) -> [Option<(&[u8], S)>; 3] {
            [self.first(), self.get(rank), self.last()].map(|entry| entry.map($entry))
        }
        fn entries(&self) -> impl DoubleEndedIterator<Item = (&[u8], S)> {
            self.iter().map($entry)
        }
    };
}

impl<S: Number> Subject<S> for SortedSet<S> {
    alike!(std::convert::identity, std::convert::identity);

    fn layouts() -> Vec<Self> {
        CONFIGS.map(Self::with_config).into()
    }
    fn relayout(&mut self, index: usize) {
        let own = self.config();
        self.set_config(CONFIGS[index % CONFIGS.len()]).unwrap();
        assert_eq!(self.check_invariants(), Ok(()));
        self.set_config(own).unwrap();
    }
    fn write(&mut self, member: Vec<u8>, score: S, when: When) -> Outcome<S> {
        self.insert_if(member, score, when).unwrap()
    }
    fn add_to(&mut self, member: Vec<u8>, amount: S, when: When) -> Result<Outcome<S>, Error> {
        self.increment_if(member, amount, when)
    }
    fn write_all(&mut self, entries: Vec<(Vec<u8>, S)>) {
        self.extend(entries);
    }
    fn delete_scores(&mut self, scores: Bounds<S>) -> usize {
        self.remove_range_by_score(scores).unwrap()
    }
    fn join(&mut self, other: &mut Self) {
        self.append(other).unwrap();
    }
    fn walk(&self, scores: Option<Bounds<S>>, steps: &[(bool, usize)]) -> Walked<'_, S> {
        let entries = scores.map_or(self.iter(), |scores| self.range_by_score(scores).unwrap());
        walk(entries, steps, |entry| entry)
    }
}

pub(crate) type Map<S> = RankedMap<Vec<u8>, <S as Number>::Ordered>;

fn plain_entry<'a, S: Number>((member, &score): (&'a Vec<u8>, &S::Ordered)) -> (&'a [u8], S) {
    (member, S::plain(score))
}

fn ordered_bounds<S: Number>((start, end): Bounds<S>) -> Bounds<S::Ordered> {
    (start.map(S::ordered), end.map(S::ordered))
}

impl<S: Number> Subject<S> for Map<S> {
    alike!(S::plain, plain_entry);

    fn layouts() -> Vec<Self> {
        let mut maps = vec![Self::new(); 3];
        maps[0].set_block_len(8);
        maps[1].set_block_len(13);
        maps
    }
    fn relayout(&mut self, index: usize) {
        let own = self.block_len();
        self.set_block_len(8 + index);
        assert_eq!(self.check_invariants(), Ok(()));
        self.set_block_len(own);
    }
    fn write(&mut self, member: Vec<u8>, score: S, when: When) -> Outcome<S> {
        match self.insert_if(member, score.ordered(), when) {
            Outcome::Added(new) => Outcome::Added(S::plain(new)),
            Outcome::Changed { old, new } => {
                Outcome::Changed { old: S::plain(old), new: S::plain(new) }
            }
            Outcome::Unchanged(old) => Outcome::Unchanged(S::plain(old)),
            Outcome::Refused => Outcome::Refused,
        }
    }
    /// Goes through an entry where there is no condition.
    fn add_to(&mut self, member: Vec<u8>, amount: S, when: When) -> Result<Outcome<S>, Error> {
        if when != When::Always {
            let old = self.score(&member).filter(|_| when != When::Absent);
            let new = old.map_or(Ok(amount), |&old| S::plain(old).sum(amount))?;
            return Ok(self.write(member, new, when));
        }
        Ok(match self.entry(member) {
            Entry::Vacant(entry) => Outcome::Added(S::plain(entry.insert(amount.ordered()))),
            Entry::Occupied(mut entry) => {
                let new = S::plain(*entry.get()).sum(amount)?;
                let old = S::plain(entry.insert(new.ordered()));
                if old == new { Outcome::Unchanged(old) } else { Outcome::Changed { old, new } }
            }
        })
    }
    fn write_all(&mut self, entries: Vec<(Vec<u8>, S)>) {
        self.extend(entries.into_iter().map(|(member, score)| (member, score.ordered())));
    }
    fn delete_scores(&mut self, scores: Bounds<S>) -> usize {
        self.remove_range_by_score(ordered_bounds(scores))
    }
    fn join(&mut self, other: &mut Self) {
        self.append(other);
    }
    fn walk(&self, scores: Option<Bounds<S>>, steps: &[(bool, usize)]) -> Walked<'_, S> {
        let entries = scores.map_or(self.iter(), |it| self.range_by_score(ordered_bounds(it)));
        walk(entries, steps, plain_entry)
    }
}
