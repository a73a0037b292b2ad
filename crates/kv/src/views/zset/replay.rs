//! Replaying the effects of writes to a sorted set.

use super::SortedSetView;
use crate::base::Result;
use crate::storage::Key;
use crate::views::Exclusive;
use crate::write::Keyspace;
use crate::write::effect::SortedSetChange;

impl SortedSetChange<'_> {
    pub(crate) fn apply(self, keyspace: &mut Keyspace, key: Key<'_>) -> Result<()> {
        let mut set = SortedSetView::new(Exclusive::hashed(keyspace, key));
        match self {
            Self::Insert { member, score } => set.insert(member, score).map(drop),
            Self::Remove(member) => set.remove(member).map(drop),
            Self::RemoveRanks { start, end } => set.remove_range(start..end).map(drop),
        }
    }
}
