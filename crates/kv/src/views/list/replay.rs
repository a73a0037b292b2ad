//! Repeating the effects of writes to a list.

use super::ListView;
use crate::base::Result;
use crate::storage::Key;
use crate::views::Exclusive;
use crate::write::Keyspace;
use crate::write::effect::ListChange;

pub(crate) fn apply(keyspace: &mut Keyspace, key: Key<'_>, change: ListChange<'_>) -> Result<()> {
    let mut list = ListView::new(Exclusive::hashed(keyspace, key));
    match change {
        ListChange::Push { end, item } => list.push(end, item).map(drop),
        ListChange::Pop { end, count } => list.pop_many_with(end, count, |_| ()).map(drop),
        ListChange::Set { index, item } => list.set(index, item),
        ListChange::Insert { index, item } => list.insert(index, item).map(drop),
        ListChange::RemoveMatches { item, from, count } => {
            list.remove_matches(item, from, count).map(drop)
        }
        ListChange::Trim { start, len } => list.trim(start..start.saturating_add(len)).map(drop),
    }
}
