//! The invariants of the blocked skiplist.

use alloc::vec;
use alloc::vec::Vec;

use super::lane::{Below, Block, Lane};
use super::reshape::min_len;
use super::{Leaf, MAX_LANE_LEN, SkipList};
use crate::error::ensure;

impl<L: Leaf<Score = S, TieBreaker = T>, S: Clone + PartialEq, T: Clone + PartialEq>
    SkipList<L, S, T>
{
    /// Checks blocks, ranks and separators. That the items ascend is for the caller to check.
    pub(crate) fn check(
        &self,
        context: &L::Context,
        check_leaf: impl Fn(&L) -> Result<(), &'static str>,
    ) -> Result<(), &'static str> {
        let Self { head, tail, middle, .. } = self;
        ensure(head.len() + middle.span + tail.len() == self.len, "the length is wrong")?;
        ensure(head.len() > 0 || self.len == 0, "the head is empty")?;
        ensure(tail.len() > 0 || middle.len() == 0, "the tail is empty")?;
        let separator = (tail.len() > 0).then(|| tail.first(context));
        ensure(self.tail_separator == separator, "the tail's separator is stale")?;
        let is_redundant = matches!(middle.below, Below::Lanes(_)) && middle.len() < 2;
        ensure(!is_redundant, "the top lane is redundant")?;

        let lane_len = self.block_len.min(MAX_LANE_LEN);
        let (mut level, mut leaves, mut bytes) = (vec![middle], Vec::new(), 0);
        while !level.is_empty() {
            ensure(leaves.is_empty(), "leaves are on two levels")?;
            let fewest = if level.len() > 1 { min_len(lane_len) } else { 0 };
            for lane in core::mem::take(&mut level) {
                ensure(
                    (fewest..lane_len).contains(&lane.len()),
                    "a lane is too sparse or too full",
                )?;
                bytes += lane.own_bytes();
                match &lane.below {
                    Below::Lanes(below) => level.extend(lane.check_towers(below, context)?),
                    Below::Leaves(below) => leaves.extend(lane.check_towers(below, context)?),
                }
            }
        }
        let sparse = leaves.iter().filter(|leaf| leaf.items().len() < min_len(self.block_len));
        ensure(sparse.count() <= 1, "leaves are too sparse")?;
        for leaf in leaves.into_iter().chain([head, tail]) {
            ensure(leaf.len() < self.block_len, "a leaf is too full")?;
            check_leaf(leaf)?;
            bytes += leaf.own_bytes();
        }
        ensure(bytes == self.heap_bytes, "the list's byte count is wrong")
    }
}

impl<L: Leaf<Score = S, TieBreaker = T>, S: Clone + PartialEq, T: Clone + PartialEq> Lane<L, S, T> {
    fn check_towers<'a, B: Block<L>>(
        &self,
        below: &'a [B],
        context: &L::Context,
    ) -> Result<&'a [B], &'static str> {
        let towers = &self.towers;
        let lens = [towers.scores.len(), towers.ties.len(), towers.starts.len()];
        ensure(lens == [below.len(); 3], "a lane has another number of towers than of blocks")?;
        let mut start = 0;
        for (at, block) in below.iter().enumerate() {
            ensure(block.len() > 0, "a block is empty")?;
            let (score, tie) = block.first(context);
            ensure(score == towers.scores[at] && tie == towers.ties[at], "a separator is stale")?;
            ensure(towers.starts[at] == start, "a tower's rank is wrong")?;
            start += block.span();
        }
        ensure(start == self.span, "a lane's span is wrong")?;
        Ok(below)
    }
}
