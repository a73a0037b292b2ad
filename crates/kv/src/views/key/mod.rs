//! What every key has, whatever it holds: existence, a name and a deadline.

mod write;

use std::time::Duration;

use crate::base::{Kind, Timestamp};
use crate::storage::{Entry, Value, ValueRef};
use crate::views::{Access, view};

/// What to do if the destination of a rename, move or copy exists.
///
/// ```
/// use kv::IfExists;
/// # let mut db = kv::Keyspace::new();
/// db.string_set_many([("draft", "new"), ("final", "old")], kv::Expiry::Never)?;
/// assert!(!db.key("draft").rename("final", IfExists::Keep)?);
/// assert!(db.key("draft").rename("final", IfExists::Replace)?);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfExists {
    /// Overwrite it.
    Replace,
    /// Leave it, and do nothing.
    Keep,
}

view! {
    /// A key of any type, from [`Keyspace::key`](crate::Keyspace::key). A deadline is the time at
    /// which a key expires. Methods are O(1), and O(log n) in the keys with deadlines if they
    /// change one.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut db = kv::Keyspace::new();
    /// db.string("session").set("ann")?;
    /// db.key("session").expire(Duration::from_secs(60))?;
    /// assert!(db.key("session").time_to_live().is_some());
    /// # Ok::<(), kv::Error>(())
    /// ```
    struct KeyView;

    /// The key `key`, whatever it holds.
    fn key;
}

impl<'a, A: Access<'a>> KeyView<'a, A> {
    /// Whether the key exists.
    pub fn exists(&self) -> bool {
        self.entry().is_some()
    }

    /// The type of its value.
    pub fn kind(&self) -> Option<Kind> {
        self.entry().map(|entry| entry.get().kind())
    }

    /// Its value. A hash is lent without its expired fields. O(1).
    pub fn get(self) -> Option<ValueRef<'a>> {
        let shared = self.at.into_shared();
        shared.hide_expired(shared.value()?)
    }

    /// Like [`get`](Self::get), but does not count as a use of the key, or as a hit or a miss.
    pub fn peek(self) -> Option<ValueRef<'a>> {
        let shared = self.at.into_shared();
        shared.hide_expired(shared.entry?.get())
    }

    /// Like [`get`](Self::get), but also returns the reference-counted [`Value`] that stores the
    /// data. A clone of that keeps the data after the key has changed. A value of up to 1 KiB may
    /// be stored with its key, and then has no such owner.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.string("page").set([7; 5000])?;
    /// let owner = db.key("page").get_with_owner().unwrap().1.unwrap().clone();
    /// db.key("page").remove()?;
    /// assert_eq!(owner.get().byte_len()?, 5000);
    /// # Ok::<(), kv::Error>(())
    /// ```
    #[inline]
    pub fn get_with_owner(self) -> Option<(ValueRef<'a>, Option<&'a Value>)> {
        let shared = self.at.into_shared();
        Some((shared.hide_expired(shared.value()?)?, shared.entry?.value()))
    }

    /// Like [`get`](Self::get), but owned. A value of up to 1 KiB may be copied, and a larger one is
    /// shared. A hash with expired fields costs a step for each of those or for each of the others,
    /// whichever are fewer.
    pub fn to_value(self) -> Option<Value> {
        let shared = self.at.into_shared();
        Some(match shared.hide_expired(shared.value()?)? {
            ValueRef::Hash(live) if live.len() < live.as_hash().len() => live.to_hash().into(),
            _ => shared.entry?.content().into_value(),
        })
    }

    /// Its deadline, if it exists and has one.
    pub fn deadline(&self) -> Option<Timestamp> {
        self.entry()?.deadline()
    }

    /// The time left until its deadline, if it exists and has one.
    pub fn time_to_live(&self) -> Option<Duration> {
        let shared = self.at.shared();
        Some(shared.entry?.deadline()?.saturating_duration_since(shared.reader.now()))
    }

    /// The bytes allocated for the key and its value. O(1).
    pub fn heap_bytes(&self) -> Option<usize> {
        self.entry().map(Entry::heap_bytes)
    }

    /// How long ago its value was last read or written, in whole seconds.
    ///
    /// Reads and writes do not ask the clock for this. They use the time that was last read by a
    /// transaction, [`Keyspace::now`](crate::Keyspace::now) or
    /// [`Keyspace::maintain`](crate::Keyspace::maintain).
    pub fn idle_time(&self) -> Option<Duration> {
        let shared = self.at.shared();
        Some(shared.reader.usage().idle_time(shared.entry?))
    }

    /// How often it is used, from 0 to 255, as Redis's `OBJECT FREQ` gives it. Uses are counted only
    /// under an [LFU policy](crate::EvictionPolicy::is_lfu).
    ///
    /// A new key has 5, and each of its first four uses adds one. From there the counter grows as the
    /// square root of the uses: a thousand make about 20. It falls by one about every minute, and
    /// faster in a cache whose keys turn over many times a minute.
    pub fn frequency(&self) -> Option<u8> {
        let shared = self.at.shared();
        Some(shared.reader.usage().frequency(shared.entry?))
    }

    fn entry(&self) -> Option<&Entry> {
        self.at.shared().entry
    }
}
