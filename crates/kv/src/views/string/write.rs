//! The writes of a string.

use bitmap::Bitmap;

use super::{Condition, StringView};
use crate::base::{Config, Error, Result};
use crate::storage::Key;
use crate::views::Exclusive;
use crate::write::{Change, Expiry, Keyspace, NewDeadline};

impl Keyspace {
    /// Sets several strings in one transaction, as `MSET` does. If one is too long, none is set.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.string_set_many([("width", "80"), ("height", "24")], kv::Expiry::Never)?;
    /// assert_eq!(db.len(), 2);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn string_set_many<K: AsRef<[u8]>, V: AsRef<[u8]>>(
        &mut self,
        pairs: impl IntoIterator<Item = (K, V), IntoIter: Clone>,
        expiry: impl Into<Expiry>,
    ) -> Result<()> {
        let (mut pairs, expiry) = (pairs.into_iter(), expiry.into());
        for (key, value) in pairs.clone() {
            Key::check_len(key.as_ref())?;
            check_len(&self.config, value.as_ref().len())?;
        }
        let set = |keyspace: &mut Keyspace, (key, value): (K, V)| -> Result<()> {
            keyspace.string(&key).set_expiring(value, expiry)
        };
        self.transaction_without_rollback(|keyspace| {
            // Only the first may be refused for lack of memory, or some would be set and others not.
            let Some(first) = pairs.next() else { return Ok(()) };
            set(keyspace, first)?;
            keyspace.overcommit(|keyspace| pairs.try_for_each(|pair| set(keyspace, pair)))
        })
    }
}

impl StringView<'_> {
    /// Replaces what the key holds, of any type, and removes its deadline.
    #[inline]
    pub fn set(&mut self, value: impl AsRef<[u8]>) -> Result<()> {
        self.set_expiring(value, Expiry::Never)
    }

    /// Replaces what the key holds, and gives it a deadline.
    #[inline]
    pub fn set_expiring(
        &mut self,
        value: impl AsRef<[u8]>,
        expiry: impl Into<Expiry>,
    ) -> Result<()> {
        let value = value.as_ref();
        check_len(&self.at.keyspace.config, value.len())?;
        match self.at.keyspace.resolve_expiry(self.at.key.get(), expiry.into()) {
            NewDeadline::Set(deadline) => {
                self.at.keyspace.put_string(self.at.key.get(), value, deadline)
            }
            NewDeadline::Passed => self.at.keyspace.remove(self.at.key.get()).map(drop),
        }
    }

    /// Replaces what the key holds if `condition` holds, and returns whether it did.
    ///
    /// ```
    /// # use {kv::string::Condition, std::time::Duration};
    /// # let mut db = kv::Keyspace::new();
    /// let lease = Duration::from_secs(30);
    /// assert!(db.string("lock").set_if("ann", Condition::Missing, lease)?);
    /// assert!(!db.string("lock").set_if("bob", Condition::Missing, lease)?);
    /// assert!(db.string("lock").remove_if(Condition::Equals(b"ann"))?);
    /// # Ok::<(), kv::Error>(())
    /// ```
    #[inline]
    pub fn set_if(
        &mut self,
        value: impl AsRef<[u8]>,
        condition: Condition<'_>,
        expiry: impl Into<Expiry>,
    ) -> Result<bool> {
        let key = self.at.key.get();
        // A key that expired between the check and the write would come back without its deadline.
        self.at.keyspace.hold_time(|keyspace| {
            let mut view = StringView::new(Exclusive::hashed(keyspace, key));
            let holds = view.check(condition)?;
            if holds {
                view.set_expiring(value, expiry)?;
            }
            Ok(holds)
        })
    }

    /// Removes the key if it exists and `condition` holds, and returns whether it did.
    pub fn remove_if(&mut self, condition: Condition<'_>) -> Result<bool> {
        Ok(self.check(condition)? && self.at.keyspace.remove(self.at.key.get())?)
    }

    /// Adds `bytes` to the end of the string, and returns its new length. Amortized O(bytes).
    pub fn append(&mut self, bytes: impl AsRef<[u8]>) -> Result<usize> {
        let (key, bytes) = (self.at.key.get(), bytes.as_ref());
        self.at.keyspace.hold_time(|keyspace| {
            match keyspace.peek(key).map(|entry| entry.get().byte_len()) {
                Some(len) => splice(keyspace, key, len?, bytes),
                None => StringView::new(Exclusive::hashed(keyspace, key))
                    .set(bytes)
                    .map(|()| bytes.len()),
            }
        })
    }

    /// Overwrites the string from `offset` on, and returns its new length. A gap before `offset` is
    /// filled with zeros. Writing no bytes changes nothing.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// assert_eq!(db.string("row").write_at(2, "ab")?, 4);
    /// assert_eq!(db.string("row").get()?.unwrap(), &b"\0\0ab"[..]);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn write_at(&mut self, offset: usize, bytes: impl AsRef<[u8]>) -> Result<usize> {
        let len = self
            .at
            .keyspace
            .peek(self.at.key.get())
            .map_or(Ok(0), |entry| entry.get().byte_len())?;
        match bytes.as_ref() {
            [] => {
                self.at.keyspace.touch_key(self.at.key.get());
                Ok(len)
            }
            bytes => splice(self.at.keyspace, self.at.key.get(), offset, bytes),
        }
    }

    #[inline]
    fn check(&mut self, condition: Condition<'_>) -> Result<bool> {
        if condition == Condition::Always {
            return Ok(true);
        }
        let holds = condition.holds(self.at.keyspace.peek(self.at.key.get()).map(|it| it.get()));
        // If the write happens, it marks the key as used itself.
        if !matches!(holds, Ok(true)) {
            self.at.keyspace.touch_key(self.at.key.get());
        }
        holds
    }
}

pub(crate) fn splice(
    keyspace: &mut Keyspace,
    key: Key<'_>,
    offset: usize,
    bytes: &[u8],
) -> Result<usize> {
    if !keyspace.mode.replaying {
        check_len(&keyspace.config, offset.saturating_add(bytes.len()))?;
    }
    keyspace.write(key, |string: &mut Bitmap, edit| {
        edit.undo.save_bytes(string, offset..offset.saturating_add(bytes.len()));
        string.write_bytes(offset, bytes)?;
        edit.record(|| Change::Splice { offset, bytes });
        Ok(string.byte_len())
    })
}

#[inline]
pub(crate) fn check_len(config: &Config, len: usize) -> Result<()> {
    let limit = config.string_limit();
    if len > limit { Err(Error::StringTooLong { limit }) } else { Ok(()) }
}
