//! A block of an upper level: part of an express lane, with one *tower* (a separator and a rank)
//! for each block below.

use alloc::vec::Vec;

use dict::cow::CowVec;
use pack::prefetch;

use super::{Leaf, Path};

/// Blocks grow and shrink by this many entries, so they are nearly full however many they hold.
pub(super) const STEP: usize = 16;

/// The capacity for a block of `len` entries and at least one more.
#[inline]
pub(super) fn capacity_for(len: usize) -> usize {
    if len < STEP { (len + 1).next_power_of_two().max(4) } else { (len + 1).next_multiple_of(STEP) }
}

pub(super) fn insert<E>(column: &mut Vec<E>, at: usize, entry: E) {
    if column.len() == column.capacity() {
        column.reserve_exact(capacity_for(column.len()) - column.len());
    }
    column.insert(at, entry);
}

fn split_off<E: Clone>(column: &mut CowVec<E>, at: usize) -> CowVec<E> {
    let left = column.to_mut();
    let mut right = Vec::with_capacity(capacity_for(left.len() - at));
    right.extend(left.drain(at..));
    left.shrink_to(capacity_for(at));
    right.into()
}

fn append<E: Clone>(left: &mut CowVec<E>, right: &mut CowVec<E>) {
    let left = left.to_mut();
    left.reserve_exact(capacity_for(left.len() + right.len()) - left.len());
    left.append(right.to_mut());
}

/// A leaf or a lane, as the lane above it sees it.
pub(super) trait Block<L: Leaf>: Clone {
    /// The number of items or towers.
    fn len(&self) -> usize;
    /// The number of items in it or under it.
    fn span(&self) -> usize;
    /// The bytes that it has allocated, without those of the blocks below.
    fn own_bytes(&self) -> usize;
    fn first(&self, context: &L::Context) -> (L::Score, L::TieBreaker);
    fn split_off(&mut self, at: usize) -> Self;
    fn append(&mut self, right: Self, context: &L::Context);
}

impl<L: Leaf> Block<L> for L {
    #[inline]
    fn len(&self) -> usize {
        self.items().len()
    }

    #[inline]
    fn span(&self) -> usize {
        self.items().len()
    }

    #[inline]
    fn own_bytes(&self) -> usize {
        self.items().heap_bytes()
    }

    fn first(&self, context: &L::Context) -> (L::Score, L::TieBreaker) {
        L::separator(&self.items()[0], context)
    }

    fn split_off(&mut self, at: usize) -> Self {
        let right = split_off(self.items_mut(), at);
        self.sibling(right)
    }

    fn append(&mut self, mut right: Self, context: &L::Context) {
        append(self.items_mut(), right.items_mut());
        self.merged(&right, context);
    }
}

/// A lane's towers, field by field. Each has the first entry under it, and that entry's rank
/// within the lane. With ranks rather than spans, counting reads one number a level.
#[derive(Clone)]
pub(super) struct Towers<S, T> {
    pub(super) scores: CowVec<S>,
    pub(super) ties: CowVec<T>,
    pub(super) starts: CowVec<usize>,
}

impl<S: Clone, T: Clone> Towers<S, T> {
    pub(super) fn set(&mut self, at: usize, (score, tie): (S, T)) {
        self.scores.to_mut()[at] = score;
        self.ties.to_mut()[at] = tie;
    }

    pub(super) fn insert(&mut self, at: usize, (score, tie): (S, T), start: usize) {
        insert(self.scores.to_mut(), at, score);
        insert(self.ties.to_mut(), at, tie);
        insert(self.starts.to_mut(), at, start);
    }

    pub(super) fn remove(&mut self, at: usize) {
        self.starts.to_mut().remove(at);
        self.scores.to_mut().remove(at);
        self.ties.to_mut().remove(at);
    }

    /// Adds `change` to the ranks of the towers from `at` on.
    #[inline]
    pub(super) fn shift(&mut self, at: usize, change: isize) {
        for start in &mut self.starts.to_mut()[at..] {
            *start = start.wrapping_add_signed(change);
        }
    }
}

#[derive(Clone)]
pub(super) enum Below<L, S, T> {
    Leaves(CowVec<L>),
    Lanes(CowVec<Lane<L, S, T>>),
}

#[derive(Clone)]
pub(super) struct Lane<L, S, T> {
    pub(super) towers: Towers<S, T>,
    pub(super) below: Below<L, S, T>,
    pub(super) span: usize,
}

impl<L, S, T> Lane<L, S, T> {
    pub(super) const fn new() -> Self {
        let towers = Towers { scores: CowVec::new(), ties: CowVec::new(), starts: CowVec::new() };
        Self { towers, below: Below::Leaves(CowVec::new()), span: 0 }
    }

    /// Starts loading all that a search may read of a bottom lane. Lanes above those stay in cache.
    #[inline]
    pub(super) fn prefetch(&self) {
        if let Below::Leaves(leaves) = &self.below {
            prefetch::whole::<[S]>(&self.towers.scores);
            prefetch::whole::<[L]>(leaves);
            prefetch::whole::<[usize]>(&self.towers.starts);
        }
    }
}

impl<L: Leaf<Score = S, TieBreaker = T>, S: Clone, T: Clone> Lane<L, S, T> {
    /// The leaf at the end of `path`.
    #[inline]
    pub(super) fn leaf(&self, mut path: Path) -> &L {
        let mut lane = self;
        loop {
            let at = path.step();
            match &lane.below {
                Below::Lanes(lanes) => lane = &lanes[at],
                Below::Leaves(leaves) => return &leaves[at],
            }
        }
    }

    /// The leaf at the end of `path`, which is about to gain `change` items.
    #[inline]
    pub(super) fn leaf_mut(&mut self, mut path: Path, change: isize) -> &mut L {
        let mut lane = self;
        loop {
            let at = path.step();
            if change != 0 {
                lane.span = lane.span.wrapping_add_signed(change);
                lane.towers.shift(at + 1, change);
            }
            match &mut lane.below {
                Below::Lanes(lanes) => lane = &mut lanes.to_mut()[at],
                Below::Leaves(leaves) => return &mut leaves.to_mut()[at],
            }
        }
    }

    /// Moves the items under this lane to the end of `items`.
    pub(super) fn move_items(mut self, items: &mut Vec<L::Item>) {
        match &mut self.below {
            Below::Lanes(lanes) => lanes.to_mut().drain(..).for_each(|it| it.move_items(items)),
            Below::Leaves(leaves) => {
                leaves.to_mut().drain(..).for_each(|mut it| items.append(it.items_mut().to_mut()));
            }
        }
    }
}

impl<L: Leaf<Score = S, TieBreaker = T>, S: Clone, T: Clone> Block<L> for Lane<L, S, T> {
    fn len(&self) -> usize {
        self.towers.starts.len()
    }

    fn span(&self) -> usize {
        self.span
    }

    fn own_bytes(&self) -> usize {
        let Towers { scores, ties, starts } = &self.towers;
        let below = match &self.below {
            Below::Leaves(leaves) => leaves.heap_bytes(),
            Below::Lanes(lanes) => lanes.heap_bytes(),
        };
        scores.heap_bytes() + ties.heap_bytes() + starts.heap_bytes() + below
    }

    fn first(&self, _: &L::Context) -> (S, T) {
        (self.towers.scores[0].clone(), self.towers.ties[0].clone())
    }

    fn split_off(&mut self, at: usize) -> Self {
        let kept = self.towers.starts[at];
        let mut towers = Towers {
            scores: split_off(&mut self.towers.scores, at),
            ties: split_off(&mut self.towers.ties, at),
            starts: split_off(&mut self.towers.starts, at),
        };
        towers.shift(0, -kept.cast_signed());
        let below = match &mut self.below {
            Below::Leaves(leaves) => Below::Leaves(split_off(leaves, at)),
            Below::Lanes(lanes) => Below::Lanes(split_off(lanes, at)),
        };
        Self { towers, below, span: core::mem::replace(&mut self.span, kept) - kept }
    }

    fn append(&mut self, mut right: Self, _: &L::Context) {
        right.towers.shift(0, self.span.cast_signed());
        self.span += right.span;
        append(&mut self.towers.scores, &mut right.towers.scores);
        append(&mut self.towers.ties, &mut right.towers.ties);
        append(&mut self.towers.starts, &mut right.towers.starts);
        match (&mut self.below, &mut right.below) {
            (Below::Leaves(left), Below::Leaves(right)) => append(left, right),
            (Below::Lanes(left), Below::Lanes(right)) => append(left, right),
            _ => unreachable!("neighbours are on one level"),
        }
    }
}
