//! The writes of a hash.

use dict::hash::Expiry as FieldExpiry;

use super::edit::{FieldPurge, record_set, remove_field, set_field};
use super::{Condition, Hash, HashView, Item};
use crate::base::number::{add_floats, stored_float};
use crate::base::{Error, Result};
use crate::write::{Edit, Expiry, Growth};

impl HashView<'_> {
    /// Sets a field, which loses any deadline, and returns whether it is new.
    #[inline]
    pub fn insert(&mut self, name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self.insert_many([(name, value)])? == 1)
    }

    /// Sets several fields, which lose any deadlines, and returns how many are new.
    #[inline]
    pub fn insert_many<N: AsRef<[u8]>, V: AsRef<[u8]>>(
        &mut self,
        fields: impl IntoIterator<Item = (N, V)>,
    ) -> Result<usize> {
        self.write(|hash, edit, purge| {
            let set = |(name, value): &(N, V)| {
                purge.field(hash, edit, name.as_ref());
                set_field(hash, edit, name.as_ref(), value.as_ref(), FieldExpiry::Never)
            };
            Ok(fields.into_iter().filter(set).count())
        })
    }

    /// Sets several fields and their deadlines if `condition` holds, and returns whether it did.
    pub fn insert_many_if<N: AsRef<[u8]>, V: AsRef<[u8]>>(
        &mut self,
        fields: impl IntoIterator<Item = (N, V), IntoIter: Clone>,
        condition: Condition,
        expiry: impl Into<Expiry>,
    ) -> Result<bool> {
        let fields = fields.into_iter();
        self.write_expiring(expiry.into(), Growth::Possible, |hash, edit, purge, resolved| {
            fields.clone().for_each(|(name, _)| purge.field(hash, edit, name.as_ref()));
            let mut present = fields.clone().map(|(name, _)| hash.contains(name));
            let holds = match condition {
                Condition::Always => true,
                Condition::AllMissing => present.all(|present| !present),
                Condition::AllPresent => present.all(|present| present),
            };
            for (name, value) in fields.take_while(|_| holds) {
                if resolved.is_past {
                    remove_field(hash, edit, name.as_ref());
                } else {
                    set_field(hash, edit, name.as_ref(), value.as_ref(), resolved.expiry);
                }
            }
            holds
        })
    }

    /// Adds `by` to the integer in a field, which starts at zero and keeps its deadline.
    #[inline]
    pub fn increment(&mut self, name: impl AsRef<[u8]>, by: i64) -> Result<i64> {
        let name = name.as_ref();
        self.write(|hash, edit, purge| {
            purge.field(hash, edit, name);
            edit.undo.save_field(hash, name);
            let sum = hash.increment(name, by).map_err(|error| match error {
                dict::Error::Overflow => Error::Overflow,
                _ => Error::NotAnInteger,
            })?;
            record_set(hash, edit, name, &Item::from_int(sum), FieldExpiry::Keep);
            Ok(sum)
        })
    }

    /// Adds `by` to the number in a field, which starts at zero and keeps its deadline.
    pub fn increment_float(&mut self, name: impl AsRef<[u8]>, by: f64) -> Result<f64> {
        let name = name.as_ref();
        self.write(|hash, edit, purge| {
            purge.field(hash, edit, name);
            let sum =
                add_floats(hash.get(name).map_or(Ok(0.0), |value| stored_float(&value))?, by)?;
            set_field(hash, edit, name, sum.to_string().as_bytes(), FieldExpiry::Keep);
            Ok(sum)
        })
    }

    /// Removes a field, and returns whether it was there.
    pub fn remove(&mut self, name: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self.remove_many([name])? == 1)
    }

    /// Removes several fields, and returns how many were there.
    pub fn remove_many(&mut self, names: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<usize> {
        let removed = FieldPurge::during(self.at.keyspace, |keyspace, purge| {
            keyspace.write_existing(self.at.key.get(), |hash, edit| {
                let removed = names.into_iter().filter(|name| {
                    purge.field(hash, edit, name.as_ref());
                    remove_field(hash, edit, name.as_ref())
                });
                Ok(removed.count())
            })
        });
        Ok(removed?.unwrap_or(0))
    }

    /// Removes a field, and returns its value.
    pub fn take(&mut self, name: impl AsRef<[u8]>) -> Result<Option<Vec<u8>>> {
        let mut taken = None;
        self.take_many_with([name], |value| taken = value.map(Vec::from)).map(|()| taken)
    }

    /// Removes several fields, and calls `visit` with the value that each had.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.hash("cart").insert("apples", "3")?;
    /// let mut counts = Vec::new();
    /// db.hash("cart").take_many_with(["apples", "pears"], |value| {
    ///     counts.push(value.and_then(|count| count.to_int()))
    /// })?;
    /// assert_eq!(counts, [Some(3), None]);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn take_many_with(
        &mut self,
        names: impl IntoIterator<Item: AsRef<[u8]>>,
        mut visit: impl FnMut(Option<Item<'_>>),
    ) -> Result<()> {
        let key = self.at.key.get();
        FieldPurge::during(self.at.keyspace, |keyspace, purge| {
            keyspace.write_with_growth(key, Growth::Negligible, |hash: &mut Hash, edit| {
                edit.mark_returns_data();
                for name in names {
                    purge.field(hash, edit, name.as_ref());
                    visit(hash.get(&name));
                    remove_field(hash, edit, name.as_ref());
                }
                Ok(())
            })
        })
    }

    #[inline]
    fn write<R>(
        &mut self,
        write: impl FnOnce(&mut Hash, &mut Edit<'_>, &mut FieldPurge) -> Result<R>,
    ) -> Result<R> {
        FieldPurge::during(self.at.keyspace, |keyspace, purge| {
            keyspace.write(self.at.key.get(), |hash, edit| write(hash, edit, purge))
        })
    }
}
