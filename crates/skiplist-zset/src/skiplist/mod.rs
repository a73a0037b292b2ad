//! The blocked skiplist under both [`RankedMap`](crate::RankedMap) and [`SortedSet`](crate::SortedSet).
//!
//! ```text
//! lanes              [ d:0                   k:7           ]             first entry : its rank
//!                      |                     |
//!                    [ d:0         h:4   ] [ k:0       n:3 ]
//!                      |           |         |         |
//! leaves   [ a b c ] [ d e f g ] [ h i j ] [ k l m ] [ n o p ] [ q r ]
//!            head    └──────────────── middle ───────────────┘   tail
//! ```
//!
//! An entry rises to the next level when it becomes the first of a block, not at random, so the
//! bounds hold in the worst case. That makes this a deterministic skiplist, which has the shape of
//! a counted B+ tree. The first and the last leaf lie outside the lanes, so reading, pushing and
//! popping at either end needs no descent. Every block is copy-on-write.
//!
//! The list never compares entries. A search runs the caller's comparison and gives a [`Place`],
//! and an edit takes that place. So an inconsistent or panicking comparison cannot break it.

mod check;
mod edit;
mod lane;
mod reshape;
mod search;

use core::hint::select_unpredictable;
use core::slice;

use dict::cow::CowVec;
use lane::{Below, Lane};
use pack::prefetch;
pub(crate) use search::{nearest, search_binary, search_lane, search_leaf, search_wide, skip_ties};

/// The limits on how many entries a leaf takes before it splits.
pub(crate) const MIN_BLOCK_LEN: usize = 8;
pub(crate) const MAX_BLOCK_LEN: usize = 128;
const MAX_LANE_LEN: usize = 64;

/// About what a core's own cache holds. Prefetching from a smaller structure only costs time.
pub(crate) const CACHED_BYTES: usize = 512 * 1024;

/// A block of the bottom level: items in order, and whatever helps to search them.
pub(crate) trait Leaf: Clone + Default {
    type Item: Clone;
    /// What decides most comparisons. Lanes keep scores apart, so that a search reads little else.
    type Score: Clone;
    /// What decides between equal scores.
    type TieBreaker: Clone;
    /// What the items refer to, if anything.
    type Context;

    fn items(&self) -> &CowVec<Self::Item>;
    fn items_mut(&mut self) -> &mut CowVec<Self::Item>;

    /// What a lane keeps of the first item of a leaf.
    fn separator(item: &Self::Item, context: &Self::Context) -> (Self::Score, Self::TieBreaker);

    /// A leaf of items that are new to the list.
    fn new(items: CowVec<Self::Item>, context: &Self::Context) -> Self;

    /// A leaf of items that were split off this one.
    fn sibling(&self, items: CowVec<Self::Item>) -> Self;

    /// Called when the item at `at` is new or has changed.
    #[inline]
    fn placed(&mut self, _at: usize, _context: &Self::Context) {}

    /// Called when the items of `other` have been moved to the end of this leaf.
    fn merged(&mut self, _other: &Self, _context: &Self::Context) {}
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Region {
    Head,
    Middle,
    Tail,
}

/// The tower to take in each lane, six bits each, from the top down. As a number it stays in
/// registers. Its 21 levels hold over twenty billion items even with the thinnest blocks.
#[derive(Clone, Copy)]
struct Path(u128);

impl Path {
    const EMPTY: Self = Self(0);
    const STEP_BITS: u32 = MAX_LANE_LEN.ilog2();

    /// Records the step at `depth`, which has none yet.
    #[inline(always)]
    fn set(&mut self, depth: u32, at: usize) {
        self.0 |= (at as u128) << (depth * Self::STEP_BITS);
    }

    /// Takes off the topmost step.
    #[inline(always)]
    fn step(&mut self) -> usize {
        let at = self.0 as usize % MAX_LANE_LEN;
        self.0 >>= Self::STEP_BITS;
        at
    }
}

/// A position in a leaf, and the way there. It is valid until the list changes.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    region: Region,
    path: Path,
    /// The rank of the leaf's first item.
    start: usize,
    /// The position in the leaf.
    at: usize,
}

impl Place {
    #[inline]
    const fn new(region: Region, start: usize) -> Self {
        Self { region, path: Path::EMPTY, start, at: 0 }
    }

    /// Another position in the same leaf.
    #[inline]
    pub(crate) fn moved_to(self, at: usize) -> Self {
        Self { at, ..self }
    }

    #[inline]
    pub(crate) fn rank(&self) -> usize {
        self.start + self.at
    }
}

/// `S` and `T` are the leaf's `Score` and `TieBreaker`. Naming them here spares every type that
/// holds a list from having trait bounds.
#[derive(Clone)]
pub(crate) struct SkipList<L, S, T> {
    /// Empty only if the list is.
    head: L,
    /// Empty only if the head is the only leaf.
    tail: L,
    tail_separator: Option<(S, T)>,
    /// The top lane.
    middle: Lane<L, S, T>,
    len: usize,
    heap_bytes: usize,
    /// A leaf splits when it reaches this length.
    block_len: usize,
}

impl<L: Default, S, T> SkipList<L, S, T> {
    pub(crate) fn new(block_len: usize) -> Self {
        Self {
            head: L::default(),
            tail: L::default(),
            tail_separator: None,
            middle: Lane::new(),
            len: 0,
            heap_bytes: 0,
            block_len: block_len.clamp(MIN_BLOCK_LEN, MAX_BLOCK_LEN),
        }
    }
}

impl<L, S, T> SkipList<L, S, T> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn heap_bytes(&self) -> usize {
        self.heap_bytes
    }

    pub(crate) fn block_len(&self) -> usize {
        self.block_len
    }

    #[inline]
    pub(crate) fn outgrows_cache(&self) -> bool {
        self.heap_bytes > CACHED_BYTES
    }
}

impl<L: Leaf<Score = S, TieBreaker = T>, S: Clone, T: Clone> SkipList<L, S, T> {
    /// The items of the first and the last leaf. A lone leaf counts as the first.
    #[inline]
    pub(crate) fn ends(&self) -> [&[L::Item]; 2] {
        [self.head.items(), self.tail.items()]
    }

    /// The last leaf that starts before a boundary, or else the head, and the place of its first item.
    /// `count` tells how many of some ascending separators lie before the boundary.
    #[inline(always)]
    pub(crate) fn seek(&self, count: impl Fn(&[S], &[T]) -> usize) -> (&L, Place) {
        let in_tail = self.tail_separator.as_ref().is_some_and(
            #[inline(always)]
            |(score, tie)| count(slice::from_ref(score), slice::from_ref(tie)) > 0,
        );
        if self.middle.span == 0 || in_tail {
            // Between two leaves, a branch would be mispredicted half of the time.
            let tail = (&self.tail, Region::Tail, self.len - self.tail.items().len());
            let (leaf, region, start) =
                select_unpredictable(in_tail, tail, (&self.head, Region::Head, 0));
            return (leaf, Place::new(region, start));
        }
        let (mut lane, mut depth) = (&self.middle, 0);
        let mut place = Place::new(Region::Middle, self.head.items().len());
        loop {
            let Some(at) = count(&lane.towers.scores, &lane.towers.ties).checked_sub(1) else {
                return (&self.head, Place::new(Region::Head, 0));
            };
            place.path.set(depth, at);
            place.start += lane.towers.starts[at];
            match &lane.below {
                Below::Lanes(lanes) => {
                    (lane, depth) = (&lanes[at], depth + 1);
                    if self.outgrows_cache() {
                        lane.prefetch();
                    }
                }
                Below::Leaves(leaves) => {
                    if self.outgrows_cache() {
                        prefetch::whole::<[L::Item]>(leaves[at].items());
                    }
                    return (&leaves[at], place);
                }
            }
        }
    }

    /// The leaf of a place that was found earlier.
    #[inline]
    pub(crate) fn leaf(&self, place: &Place) -> &L {
        match place.region {
            Region::Head => &self.head,
            Region::Tail => &self.tail,
            Region::Middle => self.middle.leaf(place.path),
        }
    }

    /// Finds the item of `rank`. Returns the leaves under its bottom lane, the index of its leaf
    /// among them, and its place.
    #[inline(always)]
    fn select(&self, rank: usize) -> (&[L], usize, Place) {
        let (head_len, tail_start) = (self.head.items().len(), self.len - self.tail.items().len());
        if rank < head_len {
            let place = Place { at: rank, ..Place::new(Region::Head, 0) };
            return (slice::from_ref(&self.head), 0, place);
        }
        if rank >= tail_start {
            let place = Place { at: rank - tail_start, ..Place::new(Region::Tail, tail_start) };
            return (slice::from_ref(&self.tail), 0, place);
        }
        let (mut lane, mut depth) = (&self.middle, 0);
        let mut place = Place { at: rank - head_len, ..Place::new(Region::Middle, head_len) };
        loop {
            let starts = &lane.towers.starts;
            let at = search_lane(starts, |&start| start <= place.at) - 1;
            place.path.set(depth, at);
            place.start += starts[at];
            place.at -= starts[at];
            match &lane.below {
                Below::Lanes(lanes) => (lane, depth) = (&lanes[at], depth + 1),
                Below::Leaves(leaves) => return (leaves, at, place),
            }
        }
    }

    /// The item of `rank`, which has to be below the length, and its place.
    #[inline(always)]
    pub(crate) fn get(&self, rank: usize) -> (&L::Item, Place) {
        let (leaves, index, place) = self.select(rank);
        (&leaves[index].items()[place.at], place)
    }

    /// The items from `rank` to the end of its leaf. Starts loading the next leaf if more than
    /// those are `wanted`.
    pub(crate) fn run_from(&self, rank: usize, wanted: usize) -> &[L::Item] {
        let (leaves, index, place) = self.select(rank);
        let run = &leaves[index].items()[place.at..];
        if self.outgrows_cache()
            && wanted > run.len()
            && let Some(next) = leaves.get(index + 1).map(L::items)
        {
            prefetch::whole(&next[..next.len().min(wanted - run.len())]);
        }
        run
    }

    /// As [`Self::run_from`], backwards: the items from the start of a leaf up to and with `rank`.
    pub(crate) fn run_to(&self, rank: usize, wanted: usize) -> &[L::Item] {
        let (leaves, index, place) = self.select(rank);
        let run = &leaves[index].items()[..=place.at];
        if self.outgrows_cache()
            && wanted > run.len()
            && let Some(next) = leaves[..index].last().map(L::items)
        {
            prefetch::whole(&next[next.len().saturating_sub(wanted - run.len())..]);
        }
        run
    }
}
