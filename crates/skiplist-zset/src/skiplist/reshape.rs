//! Building, splitting and merging blocks.
//!
//! A block of the middle holds at least a third of what it may, unless it was alone on its level.
//! The head and the tail are replaced only when empty, so popping never moves items between leaves.

use alloc::vec::Vec;
use core::mem;

use super::lane::{self, Below, Block, Lane, Towers};
use super::{Leaf, MAX_LANE_LEN, Path, Place, Region, SkipList};

/// The fewest entries of a block that splits at `limit`.
#[inline]
pub(super) fn min_len(limit: usize) -> usize {
    limit.div_ceil(3)
}

/// The most entries of a block that is built or merged, so that the next inserts do not split it.
fn fill_len(limit: usize) -> usize {
    limit - limit / 8
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Front,
    Back,
}

/// What reshaping needs besides the blocks.
struct Reshaper<'a, L: Leaf> {
    context: &'a L::Context,
    block_len: usize,
    heap_bytes: &'a mut usize,
}

impl<L: Leaf<Score = S, TieBreaker = T>, S: Clone, T: Clone> Reshaper<'_, L> {
    fn lane_len(&self) -> usize {
        self.block_len.min(MAX_LANE_LEN)
    }

    /// Runs `edit`, and accounts for what `block` allocates and frees in it.
    fn track_bytes<B: Block<L>, R>(
        &mut self,
        block: &mut B,
        edit: impl FnOnce(&mut Self, &mut B) -> R,
    ) -> R {
        let before = block.own_bytes();
        let result = edit(self, block);
        *self.heap_bytes = *self.heap_bytes + block.own_bytes() - before;
        result
    }

    fn split<B: Block<L>>(&mut self, block: &mut B, at: usize) -> B {
        let right = self.track_bytes(block, |_, block| block.split_off(at));
        *self.heap_bytes += right.own_bytes();
        right
    }

    /// Brings the block at `at` back within its limits, and its tower up to date.
    fn rebalance<B: Block<L>>(
        &mut self,
        towers: &mut Towers<S, T>,
        blocks: &mut Vec<B>,
        mut at: usize,
        limit: usize,
    ) {
        if blocks[at].len() == 0 {
            *self.heap_bytes -= blocks.remove(at).own_bytes();
            return towers.remove(at);
        }
        let mut max_len = limit - 1;
        if blocks[at].len() < min_len(limit) && blocks.len() > 1 {
            at = at.saturating_sub(1);
            let right = blocks.remove(at + 1);
            towers.remove(at + 1);
            *self.heap_bytes -= right.own_bytes();
            self.track_bytes(&mut blocks[at], |this, left| left.append(right, this.context));
            max_len = fill_len(limit);
        }
        let len = blocks[at].len();
        if len > max_len {
            let right = self.split(&mut blocks[at], len / 2);
            towers.insert(at + 1, right.first(self.context), towers.starts[at] + blocks[at].span());
            lane::insert(blocks, at + 1, right);
        }
        towers.set(at, blocks[at].first(self.context));
    }

    /// Rebalances the blocks on `path`, from the leaf up.
    fn rebalance_path(&mut self, lane: &mut Lane<L, S, T>, mut path: Path) {
        let at = path.step();
        self.track_bytes(lane, |this, Lane { towers, below, .. }| match below {
            Below::Leaves(leaves) => this.rebalance(towers, leaves.to_mut(), at, this.block_len),
            Below::Lanes(lanes) => {
                this.rebalance_path(&mut lanes.to_mut()[at], path);
                this.rebalance(towers, lanes.to_mut(), at, this.lane_len());
            }
        });
    }

    /// Adds a leaf at one end of what is under `lane`.
    fn push(&mut self, lane: &mut Lane<L, S, T>, end: End, leaf: L) {
        let (len, added) = (lane.len(), leaf.span());
        self.track_bytes(lane, |this, Lane { towers, below, span }| {
            match below {
                Below::Leaves(leaves) => {
                    let (at, start) = if end == End::Front { (0, 0) } else { (len, *span) };
                    towers.insert(at, leaf.first(this.context), start);
                    towers.shift(at + 1, added.cast_signed());
                    lane::insert(leaves.to_mut(), at, leaf);
                }
                Below::Lanes(lanes) => {
                    let at = if end == End::Front { 0 } else { len - 1 };
                    this.push(&mut lanes.to_mut()[at], end, leaf);
                    towers.shift(at + 1, added.cast_signed());
                    this.rebalance(towers, lanes.to_mut(), at, this.lane_len());
                }
            }
            *span += added;
        });
    }

    /// Takes the leaf at one end of what is under `top`, if there is one.
    fn pop(&mut self, top: &mut Lane<L, S, T>, end: End) -> Option<L> {
        let (mut path, mut depth, mut lane) = (Path::EMPTY, 0, &*top);
        let len = loop {
            let last = lane.len().checked_sub(1)?;
            let at = if end == End::Front { 0 } else { last };
            path.set(depth, at);
            match &lane.below {
                Below::Lanes(lanes) => (lane, depth) = (&lanes[at], depth + 1),
                Below::Leaves(leaves) => break leaves[at].len(),
            }
        };
        let leaf = mem::take(top.leaf_mut(path, -len.cast_signed()));
        self.rebalance_path(top, path);
        Some(leaf)
    }

    /// Adds a level if the top lane is full, and drops one that is redundant.
    fn rebalance_top(&mut self, top: &mut Lane<L, S, T>) {
        match (top.len(), &mut top.below) {
            (0, _) => *self.heap_bytes -= mem::replace(top, Lane::new()).own_bytes(),
            (1, Below::Lanes(lanes)) => {
                let only = lanes.to_mut().remove(0);
                *self.heap_bytes -= mem::replace(top, only).own_bytes();
            }
            (len, _) if len >= self.lane_len() => {
                let full = mem::replace(top, Lane::new());
                self.track_bytes(top, |this, top| {
                    let mut lanes = Vec::new();
                    top.span = full.span;
                    top.towers.insert(0, full.first(this.context), 0);
                    lane::insert(&mut lanes, 0, full);
                    this.rebalance(&mut top.towers, &mut lanes, 0, this.lane_len());
                    top.below = Below::Lanes(lanes.into());
                });
            }
            _ => {}
        }
    }
}

impl<L: Leaf<Score = S, TieBreaker = T>, S: Clone, T: Clone> SkipList<L, S, T> {
    /// A list of items that ascend. O(n).
    pub(crate) fn from_sorted(
        mut items: impl ExactSizeIterator<Item = L::Item>,
        block_len: usize,
        context: &L::Context,
    ) -> Self {
        let mut list = Self { len: items.len(), ..Self::new(block_len) };
        let block_len = list.block_len;
        let mut reshaper = Reshaper { context, block_len, heap_bytes: &mut list.heap_bytes };
        // The items are spread evenly, so that the tail is not a tiny remainder.
        for leaves_left in (1..=items.len().div_ceil(fill_len(block_len))).rev() {
            let len = items.len() / leaves_left;
            let mut block = Vec::with_capacity(len);
            block.extend(items.by_ref().take(len));
            let leaf = L::new(block.into(), context);
            *reshaper.heap_bytes += leaf.own_bytes();
            if list.head.len() == 0 {
                list.head = leaf;
            } else if leaves_left == 1 {
                list.tail_separator = Some(leaf.first(context));
                list.tail = leaf;
            } else {
                reshaper.push(&mut list.middle, End::Back, leaf);
                reshaper.rebalance_top(&mut list.middle);
            }
        }
        list
    }

    /// Restores the invariants after the leaf of `place` was edited there.
    #[cold]
    pub(super) fn repair(&mut self, place: &Place, context: &L::Context) {
        let Self { head, tail, middle, heap_bytes, .. } = self;
        let block_len = self.block_len;
        let mut reshaper = Reshaper { context, block_len, heap_bytes };
        // Scores that keep rising or falling leave nearly full leaves behind.
        let (few, half, most) = (block_len / 8, block_len / 2, fill_len(block_len));
        match place.region {
            Region::Middle => reshaper.rebalance_path(middle, place.path),
            Region::Head if head.len() == 0 => {
                let next = reshaper.pop(middle, End::Front).unwrap_or_else(|| mem::take(tail));
                *reshaper.heap_bytes -= mem::replace(head, next).own_bytes();
            }
            Region::Head => {
                let right = reshaper.split(head, if place.at < few { few } else { half });
                if tail.len() == 0 {
                    *tail = right;
                } else {
                    reshaper.push(middle, End::Front, right);
                }
            }
            Region::Tail if tail.len() == 0 => {
                let next = reshaper.pop(middle, End::Back).unwrap_or_default();
                *reshaper.heap_bytes -= mem::replace(tail, next).own_bytes();
            }
            Region::Tail if tail.len() >= block_len => {
                let right = reshaper.split(tail, if place.at >= most { most } else { half });
                reshaper.push(middle, End::Back, mem::replace(tail, right));
            }
            Region::Tail => {}
        }
        reshaper.rebalance_top(middle);
        if place.region == Region::Tail || (place.region == Region::Head && middle.span == 0) {
            self.tail_separator = (tail.len() > 0).then(|| tail.first(context));
        }
    }
}
