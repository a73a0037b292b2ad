//! A skiplist whose every level is stored in blocks.
//!
//! ```text
//! lanes    [ a:7                      h:5         ]        first member : span
//!            |                        |
//!          [ a:4         e:3     ]  [ h:3       k:2 ]
//!            |           |            |         |
//! leaves   [ a b c d ]=[ e f g ]====[ h i j ]=[ k l ]      linked both ways
//! ```
//!
//! A member rises to the next level when it becomes the first of a block, not on the toss of a
//! coin, so the bounds hold in the worst case. That makes this a deterministic skiplist, the twin
//! of a counted B+ tree. A search reads one block a level, and a million members need four.
//!
//! This file searches and makes the edits that stay within a leaf; `reshape` splits and merges.

mod check;
mod lane;
mod leaf;
mod reshape;

use lane::{First, Lane};
use leaf::Leaf;
use pack::prefetch;

use super::{Cut, Run};
use crate::arena::{Arena, Handle};
use crate::key::Key;
use crate::pool::{NIL, Pool};

pub(crate) const MAX_BLOCK_LEN: usize = leaf::CAPACITY;

/// Inner blocks have at least three entries, and 3^21 is more than 2^32.
const MAX_HEIGHT: usize = 24;

/// The way from the top down to a leaf: at each depth, a lane and the tower taken in it.
pub(super) struct Path {
    lanes: [u32; MAX_HEIGHT],
    towers: [u8; MAX_HEIGHT],
    leaf: u32,
}

impl Path {
    const EMPTY: Self = Self { lanes: [0; MAX_HEIGHT], towers: [0; MAX_HEIGHT], leaf: 0 };

    #[inline]
    fn step(&self, depth: usize) -> (u32, usize) {
        (self.lanes[depth], self.towers[depth].into())
    }
}

#[derive(Clone)]
pub(crate) struct Blocked {
    leaves: Pool<Leaf>,
    lanes: Pool<Lane>,
    /// The only block of the top level: a lane, or a leaf if `height` is 0.
    top: u32,
    /// The number of levels above the leaves.
    height: usize,
    block_len: usize,
}

impl Blocked {
    pub(super) fn heap_bytes(&self) -> usize {
        self.leaves.heap_bytes() + self.lanes.heap_bytes()
    }

    /// `path` is the path to the record's place, if that is known.
    pub(super) fn insert(&mut self, arena: &Arena, handle: Handle, path: Option<&Path>) {
        match path {
            Some(path) => self.insert_on(arena, path, handle),
            None => {
                self.insert_on(arena, &self.path_to(arena, Cut::Before(arena.key(handle))), handle)
            }
        }
    }

    pub(super) fn remove(&mut self, arena: &Arena, handle: Handle) {
        let (path, at) = self.locate(arena, handle);
        self.remove_on(arena, &path, at);
    }

    pub(super) fn remove_at(&mut self, arena: &Arena, rank: usize) -> Handle {
        let (path, at) = self.select(rank);
        let handle = self.leaves[path.leaf].handles()[at];
        self.remove_on(arena, &path, at);
        handle
    }

    /// `target` is the path to the record's new place, if that is known.
    pub(super) fn rescore(
        &mut self,
        arena: &mut Arena,
        handle: Handle,
        word: u64,
        target: Option<&Path>,
    ) {
        // Finding both leaves before touching either lets their cache misses overlap.
        let key = Key { word, member: arena.member(handle) };
        let target = match target {
            Some(target) => target,
            None => &self.path_to(arena, Cut::Before(key)),
        };
        let (path, at) = self.locate(arena, handle);
        let reshaped = self.remove_on(arena, &path, at);
        arena.set_word(handle, word);
        self.insert(arena, handle, (!reshaped).then_some(target));
    }

    pub(super) fn replace(&mut self, arena: &Arena, old: Handle, new: Handle) {
        let (path, at) = self.locate(arena, old);
        self.leaves[path.leaf].replace(at, new);
        if at == 0 {
            self.promote(arena, &path, self.height, new);
        }
    }

    pub(super) fn rank(&self, arena: &Arena, handle: Handle) -> usize {
        let key = arena.key(handle);
        let (leaf, before) = self.count_to_leaf(arena, Cut::After(key, handle));
        before + leaf.position(key.word, handle)
    }

    pub(super) fn count_before(&self, arena: &Arena, cut: Cut<'_>) -> usize {
        let (leaf, before) = self.count_to_leaf(arena, cut);
        before + leaf.count_before(arena, cut)
    }

    pub(super) fn run_from(&self, rank: usize, id: u32) -> Run<'_> {
        let (leaf, at) = if id == NIL { self.leaf_at(rank) } else { (&self.leaves[id], 0) };
        Run { handles: &leaf.handles()[at..], onward: leaf.next }
    }

    pub(super) fn run_to(&self, rank: usize, id: u32) -> Run<'_> {
        let (leaf, at) = match id {
            NIL => self.leaf_at(rank),
            _ => (&self.leaves[id], self.leaves[id].len() - 1),
        };
        Run { handles: &leaf.handles()[..=at], onward: leaf.previous }
    }

    #[inline]
    pub(super) fn prefetch(&self, leaf: u32) {
        prefetch::whole(&self.leaves[leaf]);
    }

    /// Goes down by the towers that `choose` picks, and starts loading the leaf that it reaches.
    #[inline]
    fn descend(&self, mut choose: impl FnMut(&Lane) -> usize) -> Path {
        let mut path = Path::EMPTY;
        let mut block = self.top;
        for depth in 0..self.height {
            let lane = &self.lanes[block];
            let at = choose(lane);
            (path.lanes[depth], path.towers[depth]) = (block, at as u8);
            block = lane.blocks[at];
        }
        self.prefetch(block);
        path.leaf = block;
        path
    }

    #[inline]
    pub(super) fn path_to(&self, arena: &Arena, cut: Cut<'_>) -> Path {
        // Falling scores arrive at the front, where there is nothing to search for.
        let is_lowest = |word| self.height > 0 && self.lanes[self.top].starts_above(word);
        if cut.word().is_some_and(is_lowest) {
            return self.descend(|_| 0);
        }
        self.descend(|lane| lane.route(arena, cut))
    }

    /// The leaf in which `cut` lies, and how many members are in the leaves before it.
    #[inline]
    fn count_to_leaf(&self, arena: &Arena, cut: Cut<'_>) -> (&Leaf, usize) {
        let path = self.path_to(arena, cut);
        let steps = (0..self.height).map(|depth| path.step(depth));
        let before = steps.map(|(lane, at)| self.lanes[lane].span_before(at)).sum();
        (&self.leaves[path.leaf], before)
    }

    /// The path to a member, and its position in the leaf.
    #[inline]
    fn locate(&self, arena: &Arena, handle: Handle) -> (Path, usize) {
        let key = arena.key(handle);
        let path = self.path_to(arena, Cut::After(key, handle));
        let at = self.leaves[path.leaf].position(key.word, handle);
        (path, at)
    }

    /// The path to a rank, and its position in the leaf.
    #[inline]
    fn select(&self, mut rank: usize) -> (Path, usize) {
        let path = self.descend(|lane| {
            let at;
            (at, rank) = lane.select(rank);
            at
        });
        (path, rank)
    }

    fn leaf_at(&self, rank: usize) -> (&Leaf, usize) {
        let (path, at) = self.select(rank);
        (&self.leaves[path.leaf], at)
    }

    #[inline]
    fn insert_on(&mut self, arena: &Arena, path: &Path, handle: Handle) {
        self.add_to_spans(path, 1);
        let key = arena.key(handle);
        let at = self.leaves[path.leaf].count_before(arena, Cut::Before(key));
        if at == 0 {
            self.promote(arena, path, self.height, handle);
        }
        let leaf = &mut self.leaves[path.leaf];
        if leaf.len() < self.block_len {
            leaf.insert(arena, at, key.word, handle);
        } else {
            self.split(arena, path, at, handle);
        }
    }

    /// Returns whether blocks were reshaped, which makes all paths stale.
    #[inline]
    fn remove_on(&mut self, arena: &Arena, path: &Path, at: usize) -> bool {
        self.add_to_spans(path, -1);
        let leaf = &mut self.leaves[path.leaf];
        leaf.remove(at);
        let len = leaf.len();
        if at == 0 && len > 0 {
            let first = leaf.handles()[0];
            self.promote(arena, path, self.height, first);
        }
        let thin = self.is_thin(path, self.height, len);
        if thin {
            self.mend(arena, path);
        }
        thin
    }

    #[inline]
    fn add_to_spans(&mut self, path: &Path, change: i32) {
        for depth in 0..self.height {
            let (lane, at) = path.step(depth);
            let span = &mut self.lanes[lane].spans[at];
            *span = span.wrapping_add_signed(change);
        }
    }

    /// Tells the levels above that the path's block at `depth` now starts with `first`.
    fn promote(&mut self, arena: &Arena, path: &Path, depth: usize, first: Handle) {
        let first = First::new(arena, first);
        for (lane, at) in (0..depth).rev().map(|above| path.step(above)) {
            self.lanes[lane].set_first(at, first);
            if at > 0 {
                break;
            }
        }
    }
}

/// How many of `handles` lie before `cut`, by their records. Each record is a likely cache miss,
/// so they are asked for several at a time: first evenly spread ones, then those in between.
fn partition(arena: &Arena, handles: &[Handle], cut: Cut<'_>) -> usize {
    const FAN: usize = 8;
    let search = |handles: &[Handle]| {
        handles.iter().for_each(|&handle| arena.prefetch(handle));
        handles.partition_point(|&handle| cut.follows(arena.key(handle)))
    };
    if handles.len() <= FAN {
        return search(handles);
    }
    let step = handles.len() / FAN;
    let pivots: [Handle; FAN - 1] = core::array::from_fn(|pivot| handles[(pivot + 1) * step - 1]);
    let passed = search(&pivots);
    let start = passed * step;
    let end = if passed == pivots.len() { handles.len() } else { start + step - 1 };
    start + search(&handles[start..end])
}
