//! The three edits that make up every write to a hash: set a field, set its deadline, remove it.

use dict::Hash;
use dict::hash::Expiry;

use crate::base::{Result, Timestamp};
use crate::storage::{Key, live_fields};
use crate::write::effect::HashChange;
use crate::write::{Edit, Keyspace};

impl HashChange<'_> {
    pub(crate) fn apply(self, keyspace: &mut Keyspace, key: Key<'_>) -> Result<()> {
        keyspace.write(key, |hash, edit| {
            match self {
                Self::Set { name, value, deadline } => {
                    set_field(hash, edit, name, value, deadline.map(Timestamp::as_millis).into())
                }
                Self::Deadline { name, deadline } => set_deadline(hash, edit, name, deadline),
                Self::Remove { name } => remove_field(hash, edit, name),
            };
            Ok(())
        })
    }
}

/// Removes the expired fields that a write is about to use. A write starts by removing only a few
/// expired fields, so these may still be there. The rest are left to [`Keyspace::maintain`].
pub(super) struct FieldPurge {
    now: Timestamp,
    removed: u64,
}

impl FieldPurge {
    #[inline]
    pub(super) fn during<R>(
        keyspace: &mut Keyspace,
        write: impl FnOnce(&mut Keyspace, &mut Self) -> R,
    ) -> R {
        let now = keyspace.database().ledger.next_due.map(|_| keyspace.expiry_time());
        let mut purge = Self { now: now.unwrap_or_default(), removed: 0 };
        let result = write(keyspace, &mut purge);
        keyspace.stats.expired_fields += purge.removed;
        result
    }

    /// Removes the field `name` if it has expired.
    #[inline]
    pub(super) fn field(&mut self, hash: &mut Hash, edit: &mut Edit<'_>, name: &[u8]) {
        if hash.next_deadline().is_some_and(|deadline| deadline < self.now.as_millis())
            && !live_fields(hash, self.now).contains(name)
        {
            self.removed += u64::from(remove_field(hash, edit, name));
        }
    }
}

/// Returns whether the field is new.
#[inline]
pub(super) fn set_field(
    hash: &mut Hash,
    edit: &mut Edit<'_>,
    name: &[u8],
    value: &[u8],
    expiry: Expiry,
) -> bool {
    edit.undo.save_field(hash, name);
    let is_new = hash.insert_with_expiry(name, value, expiry);
    record_set(hash, edit, name, value, expiry);
    is_new
}

#[inline]
pub(super) fn record_set(
    hash: &Hash,
    edit: &mut Edit<'_>,
    name: &[u8],
    value: &[u8],
    expiry: Expiry,
) {
    edit.record(|| {
        let deadline = match expiry {
            Expiry::Never => None,
            Expiry::At(deadline) => Some(deadline),
            _ => hash.get_with_deadline(name).and_then(|(_, deadline)| deadline),
        };
        HashChange::Set { name, value, deadline: deadline.map(Timestamp::from_millis) }
    });
}

/// Returns whether there is such a field.
pub(super) fn set_deadline(
    hash: &mut Hash,
    edit: &mut Edit<'_>,
    name: &[u8],
    deadline: Option<Timestamp>,
) -> bool {
    edit.undo.save_field(hash, name);
    let found = hash.set_deadline(name, deadline.map(Timestamp::as_millis));
    if found {
        edit.record(|| HashChange::Deadline { name, deadline });
    }
    found
}

/// Returns whether there was such a field.
#[inline]
pub(super) fn remove_field(hash: &mut Hash, edit: &mut Edit<'_>, name: &[u8]) -> bool {
    edit.undo.save_field(hash, name);
    let found = hash.remove(name);
    if found {
        edit.record(|| HashChange::Remove { name });
    }
    found
}
