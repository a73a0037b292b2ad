//! The writes of a set.

use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::{Set, SetChange, SetView};
use crate::base::Result;
use crate::storage::{Key, Stored};
use crate::views::Exclusive;
use crate::write::{Edit, Keyspace};

impl SetView<'_> {
    /// Adds `member`, and returns whether it is new.
    #[inline]
    pub fn insert(&mut self, member: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self.insert_many([member])? == 1)
    }

    /// Adds several members, and returns how many are new.
    #[inline]
    pub fn insert_many(&mut self, members: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<usize> {
        self.at.keyspace.write(self.at.key.get(), |set: &mut Set, edit| {
            Ok(members.into_iter().filter(|member| insert(set, edit, member.as_ref())).count())
        })
    }

    /// Removes `member`, and returns whether it was there.
    pub fn remove(&mut self, member: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self.remove_many([member])? == 1)
    }

    /// Removes several members, and returns how many were there.
    pub fn remove_many(&mut self, members: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<usize> {
        let removed = self.at.keyspace.write_existing(self.at.key.get(), |set: &mut Set, edit| {
            Ok(members.into_iter().filter(|member| remove(set, edit, member.as_ref())).count())
        });
        Ok(removed?.unwrap_or(0))
    }

    /// Removes a member picked uniformly at random.
    pub fn pop(&mut self) -> Result<Option<Vec<u8>>> {
        Ok(self.pop_many(1)?.pop())
    }

    /// Removes and returns `count` members picked uniformly at random, or all if there are fewer.
    pub fn pop_many(&mut self, count: usize) -> Result<Vec<Vec<u8>>> {
        let mut popped = Vec::new();
        self.pop_many_with(count, |member| popped.push(member.to_vec())).map(|_| popped)
    }

    /// Like [`pop_many`](Self::pop_many), but passes each member to `visit` instead of copying it.
    /// Returns how many there were.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.set("raffle").insert_many(["ann", "bob", "cid"])?;
    /// assert_eq!(db.set("raffle").pop_many_with(2, |winner| assert_eq!(winner.len(), 3))?, 2);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn pop_many_with(&mut self, count: usize, mut visit: impl FnMut(&[u8])) -> Result<usize> {
        let popped = self.at.keyspace.write_existing(self.at.key.get(), |set: &mut Set, edit| {
            edit.mark_returns_data();
            edit.undo.save_if_many(set, count, set.len());
            // The closure borrows `edit`, so the picks use a generator seeded from the edit's.
            Ok(set.pop_many_with(&mut SmallRng::from_rng(edit.rng), count, |member| {
                edit.undo.save_found_member(member);
                edit.record(|| SetChange::Remove(member));
                visit(member);
            }))
        });
        Ok(popped?.unwrap_or(0))
    }

    /// Moves `member` to the set at `destination` in one step, and returns whether it was here.
    pub fn move_to(
        &mut self,
        member: impl AsRef<[u8]>,
        destination: impl AsRef<[u8]>,
    ) -> Result<bool> {
        let (from, to) = (self.at.key.get(), self.at.keyspace.hashed(&destination));
        Key::check_len(to.bytes)?;
        self.at.keyspace.transaction_without_rollback(|keyspace| {
            let Some(source) = keyspace.peek(from) else { return Ok(false) };
            let found = Set::expect(source.get())?.contains(&member);
            keyspace.peek(to).map(|entry| Set::expect(entry.get())).transpose()?;
            if found && from.bytes != to.bytes {
                SetView::new(Exclusive::hashed(keyspace, from)).remove(&member)?;
                // An out-of-memory error now would lose the member.
                keyspace.overcommit(|keyspace| {
                    SetView::new(Exclusive::hashed(keyspace, to)).insert(&member)
                })?;
            } else {
                keyspace.touch_key(from);
                keyspace.touch_key(to);
            }
            Ok(found)
        })
    }
}

#[inline]
fn insert(set: &mut Set, edit: &mut Edit<'_>, member: &[u8]) -> bool {
    edit.undo.save_member(set, member);
    set.insert(member).then(|| edit.record(|| SetChange::Insert(member))).is_some()
}

#[inline]
fn remove(set: &mut Set, edit: &mut Edit<'_>, member: &[u8]) -> bool {
    edit.undo.save_member(set, member);
    set.remove(member).then(|| edit.record(|| SetChange::Remove(member))).is_some()
}

impl SetChange<'_> {
    pub(crate) fn apply(self, keyspace: &mut Keyspace, key: Key<'_>) -> Result<()> {
        let mut set = SetView::new(Exclusive::hashed(keyspace, key));
        match self {
            Self::Insert(member) => set.insert(member).map(drop),
            Self::Remove(member) => set.remove(member).map(drop),
        }
    }
}
