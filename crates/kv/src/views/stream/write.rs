//! The writes of a stream.

use super::StreamView;
use super::{
    Appended, Counters, Deletion, GroupView, Id, NewId, Position, RefPolicy, Stream, StreamChange,
    Token, TokenWindow, Trim,
};
use crate::base::{Error, Result};
use crate::write::Edit;

impl<'a> StreamView<'a> {
    /// Appends an entry under an ID from the keyspace's clock.
    #[inline]
    pub fn append<I, N, V>(&mut self, fields: I) -> Result<Id>
    where
        I: IntoIterator<Item = (N, V), IntoIter: Clone>,
        N: AsRef<[u8]>,
        V: AsRef<[u8]>,
    {
        let now = self.at.keyspace.now().as_millis();
        self.append_as(NewId::Auto(now), fields)
    }

    /// Appends an entry under an [`Id`] or [`NewId`] of the caller's choice.
    ///
    /// ```
    /// use kv::stream::Id;
    /// # let mut db = kv::Keyspace::new();
    /// assert_eq!(db.stream("log").append_as(Id::new(5, 0), [("line", "a")])?, Id::new(5, 0));
    /// assert!(db.stream("log").append_as(Id::new(4, 0), [("line", "b")]).is_err());
    /// # Ok::<(), kv::Error>(())
    /// ```
    #[inline]
    pub fn append_as<I, N, V>(&mut self, id: impl Into<NewId>, fields: I) -> Result<Id>
    where
        I: IntoIterator<Item = (N, V), IntoIter: Clone>,
        N: AsRef<[u8]>,
        V: AsRef<[u8]>,
    {
        self.at.keyspace.write(self.at.key.get(), |stream: &mut Stream, edit| {
            let id = stream.append(id, fields)?;
            record_append(stream, edit);
            Ok(id)
        })
    }

    /// Appends an entry unless `producer` has recently sent `token`. See [`Stream::append_once`].
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// let first = db.stream("orders").append_once("shop", "order-17", [("item", "tea")])?;
    /// let retry = db.stream("orders").append_once("shop", "order-17", [("item", "tea")])?;
    /// assert_eq!((retry.id(), db.stream("orders").len()?), (first.id(), 1));
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn append_once<I, N, V>(
        &mut self,
        producer: impl AsRef<[u8]>,
        token: impl AsRef<[u8]>,
        fields: I,
    ) -> Result<Appended>
    where
        I: IntoIterator<Item = (N, V), IntoIter: Clone>,
        N: AsRef<[u8]>,
        V: AsRef<[u8]>,
    {
        let (producer, token) = (producer.as_ref(), token.as_ref());
        let now = self.at.keyspace.now().as_millis();
        self.at.keyspace.write(self.at.key.get(), |stream: &mut Stream, edit| {
            let expired_at = stream.tokens_expired_at();
            let outcome = stream.append_once(producer, token, now, fields)?;
            if let Appended::New(id) = outcome {
                record_append(stream, edit);
                if stream.tokens_expired_at() != expired_at {
                    edit.record(|| StreamChange::ExpireTokens(now));
                }
                edit.record(|| StreamChange::Token { producer, token, id });
            } else {
                edit.record_unwatched(|| StreamChange::TokenCounters(stream.token_counters()));
            }
            Ok(outcome)
        })
    }

    /// Remembers a token for an entry that is already there. See [`Stream::record_token`].
    pub fn record_token(&mut self, recorded: Token<'_>) -> Result<bool> {
        let now = self.at.keyspace.now().as_millis();
        self.edit(|stream, edit| {
            let is_new = stream.record_token(recorded, now)?;
            if is_new {
                let Token { producer, token, id } = recorded;
                edit.record_unwatched(|| StreamChange::Token { producer, token, id });
            }
            Ok(is_new)
        })
    }

    /// Sets the window of [`append_once`](Self::append_once). The key must exist.
    pub fn set_token_window(&mut self, window: TokenWindow) -> Result<()> {
        self.edit(|stream, edit| {
            stream.set_token_window(window);
            edit.record_unwatched(|| StreamChange::from(window));
            Ok(())
        })
    }

    /// Sets the stream's last ID and other counters, as `XSETID` does. The key must exist. See
    /// [`Stream::set_counters`].
    pub fn set_counters(&mut self, counters: Counters) -> Result<()> {
        self.edit(|stream, edit| {
            stream.set_counters(counters)?;
            edit.record_unwatched(|| StreamChange::Counters(counters));
            Ok(())
        })
    }

    /// Deletes an entry, and returns whether there was one. It stays pending in any group where it
    /// is.
    pub fn delete(&mut self, id: Id) -> Result<bool> {
        Ok(self.delete_with_policy(id, RefPolicy::KeepRefs)? == Deletion::Deleted)
    }

    /// Deletes an entry. `refs` says what to do if a group has not acknowledged it.
    pub fn delete_with_policy(&mut self, id: Id, refs: RefPolicy) -> Result<Deletion> {
        let outcome =
            self.at.keyspace.write_existing(self.at.key.get(), |stream: &mut Stream, edit| {
                let drops_refs = refs == RefPolicy::DeleteRefs && stream.is_pending(id);
                let outcome = stream.delete_with_policy(id, refs);
                if outcome == Deletion::Deleted {
                    edit.record(|| StreamChange::Delete { id, refs });
                } else if drops_refs {
                    edit.record_unwatched(|| StreamChange::Delete { id, refs });
                }
                Ok(outcome)
            });
        Ok(outcome?.unwrap_or(Deletion::NotFound))
    }

    /// Removes old entries, and returns how many.
    #[inline]
    pub fn trim(&mut self, trim: Trim) -> Result<usize> {
        let removed =
            self.at.keyspace.write_existing(self.at.key.get(), |stream: &mut Stream, edit| {
                let removed = stream.trim(trim);
                if removed > 0 {
                    edit.record(|| StreamChange::Trim {
                        len: stream.len(),
                        refs: trim.ref_policy(),
                    });
                }
                Ok(removed)
            });
        Ok(removed?.unwrap_or(0))
    }

    /// Adds a consumer group that starts at `position`, and an empty stream if there is none.
    pub fn create_group(&mut self, name: impl AsRef<[u8]>, position: Position) -> Result<()> {
        let name = name.as_ref();
        self.at.keyspace.write(self.at.key.get(), |stream: &mut Stream, edit| {
            stream.create_group(name, position)?;
            edit.record_unwatched(|| StreamChange::CreateGroup { name, position });
            if stream.counters().entries_added == 0 {
                edit.record_unwatched(|| StreamChange::from(stream.token_window()));
            }
            Ok(())
        })
    }

    /// Removes a consumer group, and returns whether there was one. Its waiting readers fail.
    pub fn remove_group(&mut self, name: impl AsRef<[u8]>) -> Result<bool> {
        let removed =
            self.at.keyspace.write_existing(self.at.key.get(), |stream: &mut Stream, edit| {
                let removed = stream.remove_group(&name);
                if removed {
                    edit.record_unwatched(|| StreamChange::RemoveGroup(name.as_ref()));
                }
                Ok(removed)
            });
        Ok(removed?.unwrap_or(false))
    }

    /// The consumer group of this name.
    #[inline]
    pub fn group(self, name: &'a (impl AsRef<[u8]> + ?Sized)) -> GroupView<'a> {
        GroupView { stream: self, name: name.as_ref() }
    }

    /// The consumer group of this name, which is first [created](Self::create_group) at `position`
    /// if there is none. An existing group keeps its position.
    ///
    /// ```
    /// # use kv::stream::Position;
    /// # let mut db = kv::Keyspace::new();
    /// for job in ["a.png", "b.png"] {
    ///     db.stream("jobs").append([("resize", job)])?;
    ///     let mut workers = db.stream("jobs").group_or_create("workers", Position::START)?;
    ///     assert_eq!(workers.read("ada", 10)?[0].get("resize").unwrap(), job);
    /// }
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn group_or_create(
        mut self,
        name: &'a (impl AsRef<[u8]> + ?Sized),
        position: Position,
    ) -> Result<GroupView<'a>> {
        if self.as_shared().read()?.is_none_or(|stream| stream.group(name).is_err()) {
            self.create_group(name, position)?;
        }
        Ok(self.group(name))
    }

    /// Edits a stream that has to exist.
    #[inline]
    pub(super) fn edit<R>(
        &mut self,
        edit: impl FnOnce(&mut Stream, &mut Edit<'_>) -> Result<R>,
    ) -> Result<R> {
        self.at.keyspace.write_existing(self.at.key.get(), edit)?.ok_or(Error::NoSuchKey)
    }
}

#[inline]
fn record_append(stream: &Stream, edit: &mut Edit<'_>) {
    edit.record(|| StreamChange::Append(stream.last().expect("just appended").into()));
    // A new stream's window came from settings that may be different when this is replayed.
    if stream.counters().entries_added == 1 {
        edit.record(|| StreamChange::from(stream.token_window()));
    }
}
