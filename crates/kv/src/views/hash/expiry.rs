//! The deadlines of fields.

use dict::hash::Expiry as FieldExpiry;
use dict::{Hash, Item};

use super::HashView;
use super::edit::{FieldPurge, remove_field, set_deadline};
use crate::base::{Result, Timestamp};
use crate::write::{Edit, ExpireIf, Expiry, Growth};

/// The result of giving a field an [`Expiry`].
///
/// ```
/// # use std::time::Duration;
/// use kv::hash::Outcome;
/// # let mut db = kv::Keyspace::new();
/// let mut user = db.hash("user");
/// user.insert("code", "4821")?;
/// assert_eq!(user.expire("code", Duration::from_secs(60))?, Outcome::Changed);
/// assert_eq!(user.expire("code", Duration::ZERO)?, Outcome::Removed);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// There is no such field.
    Missing,
    /// The condition did not hold, or there was no deadline to remove.
    Unchanged,
    /// The field has the new deadline, or none.
    Changed,
    /// The deadline was not in the future, so the field is gone.
    Removed,
}

/// An [`Expiry`] turned into an absolute time.
#[derive(Clone, Copy)]
pub(super) struct ResolvedExpiry {
    pub(super) expiry: FieldExpiry,
    pub(super) is_past: bool,
}

impl ResolvedExpiry {
    fn outcome(self, old: Option<Timestamp>, condition: ExpireIf) -> Outcome {
        match self.expiry {
            FieldExpiry::Never if old.is_some() => Outcome::Changed,
            FieldExpiry::At(new) if condition.allows(old, Timestamp::from_millis(new)) => {
                if self.is_past { Outcome::Removed } else { Outcome::Changed }
            }
            _ => Outcome::Unchanged,
        }
    }
}

impl HashView<'_> {
    /// Gives a field a deadline.
    pub fn expire(&mut self, name: impl AsRef<[u8]>, expiry: impl Into<Expiry>) -> Result<Outcome> {
        let mut last = Outcome::Missing;
        self.expire_many_with([name], expiry, ExpireIf::Always, |_, outcome| last = outcome)
            .map(|()| last)
    }

    /// Removes a field's deadline, and returns whether it had one.
    pub fn persist(&mut self, name: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self.expire(name, Expiry::Never)? == Outcome::Changed)
    }

    /// Sets the deadline of each field for which `condition` holds, and calls `visit` with each
    /// field's value and outcome. [`Expiry::Never`] removes deadlines, whatever the condition.
    ///
    /// ```
    /// use kv::{ExpireIf, hash::Outcome};
    /// # let mut db = kv::Keyspace::new();
    /// db.hash("user").insert("code", "4821")?;
    /// let (ttl, mut outcomes) = (std::time::Duration::from_secs(60), Vec::new());
    /// db.hash("user").expire_many_with(["code", "pin"], ttl, ExpireIf::Unset, |_value, outcome| {
    ///     outcomes.push(outcome)
    /// })?;
    /// assert_eq!(outcomes, [Outcome::Changed, Outcome::Missing]);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn expire_many_with(
        &mut self,
        names: impl IntoIterator<Item: AsRef<[u8]>>,
        expiry: impl Into<Expiry>,
        condition: ExpireIf,
        mut visit: impl FnMut(Option<Item<'_>>, Outcome),
    ) -> Result<()> {
        self.write_expiring(expiry.into(), Growth::Negligible, |hash, edit, purge, resolved| {
            for name in names {
                let name = name.as_ref();
                purge.field(hash, edit, name);
                let (value, old) = hash.get_with_deadline(name).unzip();
                let outcome = old.map_or(Outcome::Missing, |old| {
                    resolved.outcome(old.map(Timestamp::from_millis), condition)
                });
                visit(value, outcome);
                match (outcome, resolved.expiry) {
                    (Outcome::Removed, _) => remove_field(hash, edit, name),
                    (Outcome::Changed, FieldExpiry::At(new)) => {
                        set_deadline(hash, edit, name, Some(Timestamp::from_millis(new)))
                    }
                    (Outcome::Changed, _) => set_deadline(hash, edit, name, None),
                    (Outcome::Missing | Outcome::Unchanged, _) => false,
                };
            }
        })
    }

    pub(super) fn write_expiring<R>(
        &mut self,
        expiry: Expiry,
        growth: Growth,
        write: impl FnOnce(&mut Hash, &mut Edit<'_>, &mut FieldPurge, ResolvedExpiry) -> R,
    ) -> Result<R> {
        self.at.keyspace.hold_time(|keyspace| {
            let now = keyspace.now();
            let deadline = expiry.deadline(None, now);
            let resolved = ResolvedExpiry {
                expiry: if expiry == Expiry::Keep {
                    FieldExpiry::Keep
                } else {
                    deadline.map(Timestamp::as_millis).into()
                },
                is_past: deadline.is_some_and(|deadline| deadline <= now),
            };
            FieldPurge::during(keyspace, |keyspace, purge| {
                keyspace.write_with_growth(self.at.key.get(), growth, |hash, edit| {
                    Ok(write(hash, edit, purge, resolved))
                })
            })
        })
    }
}
