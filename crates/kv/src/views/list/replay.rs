//! Replaying the effects of writes to a list.

use super::ListView;
use crate::base::Result;
use crate::storage::Key;
use crate::views::Exclusive;
use crate::write::Keyspace;
use crate::write::effect::ListChange;

impl ListChange<'_> {
    pub(crate) fn apply(self, keyspace: &mut Keyspace, key: Key<'_>) -> Result<()> {
        let mut list = ListView::new(Exclusive::hashed(keyspace, key));
        match self {
            Self::Push { end, item } => list.push(end, item).map(drop),
            Self::Pop { end, count } => list.discard(end, count),
            Self::Set { index, item } => list.set(index, item),
            Self::Insert { index, item } => list.insert(index, item).map(drop),
            Self::RemoveMatches { item, from, count } => {
                list.remove_matches(item, from, count).map(drop)
            }
            Self::Trim { start, len } => list.trim(start..start.saturating_add(len)).map(drop),
        }
    }
}
