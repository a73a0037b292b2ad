//! Going through the keys of a database.

use std::time::Duration;

use crate::base::Timestamp;
use crate::storage::{Entry, ValueRef};
use crate::write::{Keyspace, Reader};

/// A position in a scan of keys, fields or members.
///
/// It stands for a hash value, not an offset, so a scan returns everything that is present from its
/// start to its end, however the table grows or shrinks meanwhile.
///
/// ```
/// use kv::Cursor;
/// # let mut db = kv::Keyspace::new();
/// db.set("ids").insert_many((0..1000).map(|id| format!("id:{id}")))?;
/// let mut seen = 0;
/// let mut cursor = db.set("ids").scan(Cursor::START, 100, |_| seen += 1)?;
/// while cursor != Cursor::START {
///     cursor = db.set("ids").scan(cursor, 100, |_| seen += 1)?;
/// }
/// assert_eq!(seen, 1000);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cursor(pub u64);

impl Cursor {
    /// Where a scan starts, and what its last step returns.
    pub const START: Self = Self(0);
}

/// A key with its value and deadline.
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// db.string("motd").set("hello")?;
/// let record = db.records().next().unwrap();
/// assert_eq!((record.key, record.value.kind()), (&b"motd"[..], kv::Kind::String));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record<'a> {
    /// The key.
    pub key: &'a [u8],
    /// Its value.
    pub value: ValueRef<'a>,
    /// Its deadline.
    pub deadline: Option<Timestamp>,
}

impl<'a> Record<'a> {
    pub(crate) fn of(entry: &'a Entry) -> Self {
        Self { key: entry.key(), value: entry.get(), deadline: entry.deadline() }
    }

    fn if_alive(entry: &'a Entry, now: Timestamp) -> Option<Self> {
        entry.is_alive(now).then(|| Self { value: entry.get().as_of(now), ..Self::of(entry) })
    }
}

impl Reader {
    /// Every key of the database, in no particular order. Expired keys and fields are skipped. O(1)
    /// for each stored key.
    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        let now = self.now();
        self.stored().entries.iter().filter_map(move |entry| Record::if_alive(entry, now))
    }

    /// Visits about `count` of the [`records`](Self::records) from `cursor` on, and returns the
    /// next cursor. Expired keys count towards `count`, so a call is O(`count`).
    ///
    /// ```
    /// # use kv::{Cursor, Pattern};
    /// # let mut db = kv::Keyspace::new();
    /// # db.string_set_many([("user:1", ""), ("user:2", ""), ("job:1", "")], kv::Expiry::Never)?;
    /// let (mut cursor, mut users) = (Cursor::START, 0);
    /// loop {
    ///     cursor = db.scan(cursor, 100, |record| {
    ///         users += usize::from(Pattern::new("user:*").matches(record.key));
    ///     });
    ///     if cursor == Cursor::START {
    ///         break;
    ///     }
    /// }
    /// assert_eq!(users, 2);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn scan<'a>(
        &'a self,
        cursor: Cursor,
        count: usize,
        mut visit: impl FnMut(Record<'a>),
    ) -> Cursor {
        let now = self.now();
        let rehash = |entry: &Entry| self.keyspace.hasher.hash_bytes(entry.key());
        let visit = |entry| Record::if_alive(entry, now).into_iter().for_each(&mut visit);
        Cursor(self.stored().entries.scan(cursor.0, count, rehash, visit))
    }

    /// A key picked uniformly at random. O(1) expected.
    ///
    /// While over 99% of the keys have expired and wait to be removed, this may have to look at all
    /// the others, or at every key if some have no deadline.
    pub fn random_key(&self) -> Option<&[u8]> {
        self.stored().random_alive(self.now(), &mut self.rng()).map(Entry::key)
    }
}

impl Keyspace {
    /// How many of the database's keys have a deadline. O(1).
    pub fn expiring_len(&self) -> usize {
        self.database().ledger.deadlines().len()
    }

    /// The mean time left to the keys that have a deadline. O(1).
    pub fn mean_time_to_live(&self) -> Option<Duration> {
        let now = self.read().now();
        Some(self.database().ledger.mean_deadline()?.saturating_duration_since(now))
    }
}
