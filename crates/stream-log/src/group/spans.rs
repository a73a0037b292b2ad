//! A summary of many groups, so that deleting an entry need not check each of them.

use alloc::vec::Vec;

use crate::Id;
use crate::slab::Handle;

/// How far some groups have all read, and between which IDs their pending entries lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Span {
    pub(super) delivered: Id,
    pub(super) first_pending: Id,
    pub(super) last_pending: Id,
}

impl Span {
    /// The span of no groups.
    pub(super) const NONE: Self =
        Self { delivered: Id::MAX, first_pending: Id::MAX, last_pending: Id::MIN };

    fn join(self, other: Self) -> Self {
        Self {
            delivered: self.delivered.min(other.delivered),
            first_pending: self.first_pending.min(other.first_pending),
            last_pending: self.last_pending.max(other.last_pending),
        }
    }

    fn overlaps(&self, (first, last): (Id, Id)) -> bool {
        self.first_pending <= last && first <= self.last_pending
    }
}

/// A segment tree over the slots of groups. Node 1 is the root, node `n` joins `2n` and `2n + 1`,
/// and the upper half are the leaves. It is empty until it is built.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct SpanTree(Vec<Span>);

impl SpanTree {
    pub(super) const fn new() -> Self {
        Self(Vec::new())
    }

    pub(super) fn build(slots: usize, spans: impl Iterator<Item = (Handle, Span)>) -> Self {
        let leaves = slots.next_power_of_two();
        let mut nodes = alloc::vec![Span::NONE; 2 * leaves];
        spans.for_each(|(Handle(slot), span)| nodes[leaves + slot] = span);
        (1..leaves).rev().for_each(|at| nodes[at] = nodes[2 * at].join(nodes[2 * at + 1]));
        Self(nodes)
    }

    /// The number of slots that it has room for.
    #[inline]
    pub(super) fn leaves(&self) -> usize {
        self.0.len() / 2
    }

    #[inline]
    pub(super) fn heap_bytes(&self) -> usize {
        self.0.capacity() * size_of::<Span>()
    }

    /// The span of all groups, if the tree is built.
    pub(super) fn root(&self) -> Option<Span> {
        self.0.get(1).copied()
    }

    pub(super) fn set(&mut self, Handle(slot): Handle, mut span: Span) {
        let mut at = self.leaves() + slot;
        while at > 0 && self.0[at] != span {
            self.0[at] = span;
            span = span.join(self.0[at ^ 1]);
            at /= 2;
        }
    }

    /// The first slot, at or after `from`, whose pending IDs may include some of `ids`.
    pub(super) fn next_overlap(&self, from: usize, ids: (Id, Id)) -> Option<Handle> {
        let leaves = self.leaves();
        let mut at = Some(leaves + from).filter(|_| from < leaves)?;
        loop {
            if !self.0[at].overlaps(ids) {
                // On to the largest subtree that starts where this one ends.
                at = Some(at + 1).filter(|next| !next.is_power_of_two())?;
                at >>= at.trailing_zeros();
            } else if at < leaves {
                at *= 2;
            } else {
                return Some(Handle(at - leaves));
            }
        }
    }
}
