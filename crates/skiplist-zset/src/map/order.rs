//! A map's entries in the blocked skiplist, and the searches over them.

use core::mem::needs_drop;

use dict::cow::CowVec;

use crate::skiplist::{Leaf, Place, SkipList, nearest, search_lane, search_leaf, skip_ties};

/// A leaf that holds whole entries.
#[derive(Clone)]
pub(super) struct InlineLeaf<K, S>(CowVec<(K, S)>);

pub(super) type Order<K, S> = SkipList<InlineLeaf<K, S>, S, K>;

impl<K, S> Default for InlineLeaf<K, S> {
    fn default() -> Self {
        Self(CowVec::new())
    }
}

impl<K: Clone, S: Clone> Leaf for InlineLeaf<K, S> {
    type Item = (K, S);
    type Score = S;
    type TieBreaker = K;
    type Context = ();

    #[inline]
    fn items(&self) -> &CowVec<(K, S)> {
        &self.0
    }

    #[inline]
    fn items_mut(&mut self) -> &mut CowVec<(K, S)> {
        &mut self.0
    }

    fn separator((member, score): &(K, S), (): &()) -> (S, K) {
        (score.clone(), member.clone())
    }

    fn new(items: CowVec<(K, S)>, (): &()) -> Self {
        Self(items)
    }

    fn sibling(&self, items: CowVec<(K, S)>) -> Self {
        Self(items)
    }
}

/// How many of `entries` lie before `member` with `score`.
#[inline(always)]
pub(super) fn count_before<K: Ord, S: Ord>(entries: &[(K, S)], member: &K, score: &S) -> usize {
    let below = search_leaf::<S, _>(entries, |(_, own)| own < score);
    let mut at = below;
    // Whether a score ties is unpredictable, so cheap members are compared without a branch.
    if !needs_drop::<(K, S)>()
        && let Some(last) = entries.len().checked_sub(1)
    {
        for (own_member, own_score) in [0, 1].map(|step| &entries[last.min(below + step)]) {
            at += usize::from((own_score == score) & (own_member < member));
        }
        if at < below + 2 {
            return at.min(entries.len());
        }
        at = at.min(entries.len());
    }
    skip_ties(at, entries.len(), |at| entries[at].1 == *score && entries[at].0 < *member)
}

impl<K: Ord + Clone, S: Ord + Clone> Order<K, S> {
    /// The leaf in which `member` with `score` is or belongs.
    #[inline(always)]
    pub(super) fn leaf_for(&self, member: &K, score: &S) -> (&[(K, S)], Place) {
        let (leaf, place) = self.seek(
            #[inline(always)]
            |scores, members| {
                let below = search_lane(scores, |own| own < score);
                if nearest(scores, below) != Some(score) {
                    return below;
                }
                skip_ties(below, scores.len(), |at| scores[at] == *score && members[at] <= *member)
            },
        );
        (&leaf.0, place)
    }

    /// Where `member` with `score` belongs.
    #[inline(always)]
    pub(super) fn place_for(&self, member: &K, score: &S) -> Place {
        let (entries, place) = self.leaf_for(member, score);
        place.moved_to(count_before(entries, member, score))
    }

    /// The leaf and the place of an entry. With an inconsistent `Ord` they may be wrong or missing.
    #[inline(always)]
    pub(super) fn locate(&self, member: &K, score: &S) -> Option<(&[(K, S)], Place)> {
        let (entries, place) = self.leaf_for(member, score);
        let at = count_before(entries, member, score).min(entries.len().checked_sub(1)?);
        Some((entries, place.moved_to(at)))
    }

    /// The place of an entry, and where it belongs with the score `new`.
    #[inline(always)]
    pub(super) fn plan_move(&self, member: &K, old: &S, new: &S) -> Option<[Place; 2]> {
        let (entries, from) = self.locate(member, old)?;
        let (entries, to) = match entries {
            [(_, first), .., (_, last)] if first < new && new < last => (entries, from),
            _ => self.leaf_for(member, new),
        };
        let to = to.moved_to(count_before(entries, member, new));
        Some([from, to])
    }

    /// How many entries have a score that `is_low`.
    #[inline(always)]
    pub(super) fn count_scores(&self, is_low: impl Fn(&S) -> bool) -> usize {
        let (leaf, place) = self.seek(
            #[inline(always)]
            |scores, _| search_lane(scores, &is_low),
        );
        place.rank() + search_leaf::<S, _>(&leaf.0, |(_, score)| is_low(score))
    }
}
