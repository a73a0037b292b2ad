//! What every key has, whatever it holds: existence, a name and a deadline.

mod write;

use std::time::Duration;

use crate::base::{Kind, Timestamp};
use crate::storage::{Entry, Value, ValueRef};
use crate::views::{Access, view};

/// Whether an operation may overwrite a key that exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfTaken {
    /// Overwrite it.
    Replace,
    /// Leave it, and do nothing.
    Keep,
}

view! {
    /// A key of any type. See [`Keyspace::key`](crate::Keyspace::key).
    struct KeyView;

    /// The key `key`, whatever it holds.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut db = kv::Keyspace::new();
    /// db.string("session").set("ann")?;
    /// db.key("session").expire(Duration::from_secs(60))?;
    /// assert!(db.key("session").time_to_live().is_some());
    /// # Ok::<(), kv::Error>(())
    /// ```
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

    /// Its value.
    ///
    /// A view that may write first removes a hash's expired fields. A shared one lends the hash as
    /// it is stored, to be read [as of](dict::Hash::as_of) [now](crate::Reader::now).
    pub fn get(mut self) -> Option<ValueRef<'a>> {
        self.at.remove_expired();
        self.at.into_shared().value()
    }

    /// As [`get`](Self::get), without counting that as a use of the key.
    pub fn peek(mut self) -> Option<ValueRef<'a>> {
        self.at.remove_expired();
        self.at.into_shared().entry.map(Entry::get)
    }

    /// As [`get`](Self::get), with the value's owner, a clone of which keeps the data after the key
    /// has changed. A value of up to 1 KiB may have no owner but its key.
    #[inline]
    pub fn get_with_owner(mut self) -> Option<(ValueRef<'a>, Option<&'a Value>)> {
        self.at.remove_expired();
        let shared = self.at.into_shared();
        Some((shared.value()?, shared.entry?.value()))
    }

    /// As [`get`](Self::get), but owned. A value of up to 1 KiB may be copied; a larger one is shared.
    pub fn to_value(mut self) -> Option<Value> {
        self.at.remove_expired();
        let shared = self.at.into_shared();
        shared.value().and(shared.entry).map(|entry| entry.content().into_value())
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
    /// To spare them a reading of the clock, uses are dated by the latest one that was taken: by a
    /// transaction, [`Keyspace::now`](crate::Keyspace::now) or
    /// [`Keyspace::maintain`](crate::Keyspace::maintain).
    pub fn idle_time(&self) -> Option<Duration> {
        let shared = self.at.shared();
        Some(shared.reader.usage().idle_time(shared.entry?))
    }

    /// How often it is used, from 0 to 255, as Redis's `OBJECT FREQ` gives it. Uses are counted only
    /// under an [LFU policy](crate::EvictionPolicy::is_lfu).
    ///
    /// A new key has 5, and each of its first four uses adds one. From there the figure grows as the
    /// square root of the uses: a thousand make about 20. It falls by one about every minute, and
    /// sooner in a cache that is refilled many times meanwhile.
    pub fn frequency(&self) -> Option<u8> {
        let shared = self.at.shared();
        Some(shared.reader.usage().frequency(shared.entry?))
    }

    fn entry(&self) -> Option<&Entry> {
        self.at.shared().entry
    }
}
