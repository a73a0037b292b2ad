//! The keyspace as shared references see it.
#![allow(unsafe_code)]

use std::ops::Deref;
use std::{fmt, ptr};

use super::Keyspace;
use crate::storage::DatabaseId;

/// One database of a keyspace, for reading only. Any number of threads may use it at once.
///
/// Like `str`, it is always behind a reference. [`Keyspace::read`] and
/// [`Snapshot::read`](crate::Snapshot::read) give one, and so does the guard of
/// [`Db::read`](crate::Db::read). Its views are the keyspace's, without their writes. They are
/// `Copy`, and what they lend lives as long as the reader.
///
/// A read treats an expired key as missing, and leaves its removal to writers.
///
/// ```
/// fn greeting(reader: &kv::Reader, id: u64) -> kv::Result<Vec<u8>> {
///     let (motd, name) = (reader.string("motd").get()?, reader.string(format!("user:{id}")).get()?);
///     Ok([motd.unwrap_or_default(), name.unwrap_or_default()].concat())
/// }
///
/// let mut keyspace = kv::Keyspace::new();
/// keyspace.string_set_many([("motd", "hello, "), ("user:7", "ann")], kv::Expiry::Never)?;
/// assert_eq!(greeting(keyspace.read(), 7)?, b"hello, ann");
/// assert_eq!(greeting(keyspace.snapshot().read(), 7)?, b"hello, ann");
/// assert_eq!(greeting(&kv::Db::from(keyspace).read(), 7)?, b"hello, ann");
/// # Ok::<(), kv::Error>(())
/// ```
#[repr(C)]
pub struct Reader {
    pub(crate) keyspace: Keyspace,
    /// Its length is the database's number. That is part of the wide reference, so threads can read
    /// different databases of one keyspace.
    database: [()],
}

impl Reader {
    #[inline]
    pub(crate) fn new(keyspace: &Keyspace, database: DatabaseId) -> &Self {
        let wide =
            ptr::slice_from_raw_parts(ptr::from_ref(keyspace).cast::<()>(), database.index());
        // SAFETY: a `Reader` is a `Keyspace` at offset zero and a slice that takes no bytes at any
        // length, so it has the keyspace's size and alignment. The cast keeps the length.
        unsafe { &*(wide as *const Self) }
    }

    /// The database that it reads.
    #[inline]
    pub fn selected(&self) -> DatabaseId {
        DatabaseId::new(self.database.len() % DatabaseId::COUNT).unwrap_or_default()
    }

    /// A reader of another database of the same keyspace.
    #[inline]
    pub fn database(&self, database: DatabaseId) -> &Self {
        Self::new(&self.keyspace, database)
    }
}

impl Keyspace {
    /// The selected database, for reading through a shared reference.
    #[inline]
    pub fn read(&self) -> &Reader {
        Reader::new(self, self.selected)
    }
}

/// The reads of many keys, such as [`scan`](Reader::scan), are the reader's.
impl Deref for Keyspace {
    type Target = Reader;

    #[inline]
    fn deref(&self) -> &Reader {
        self.read()
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("selected", &self.selected()).finish_non_exhaustive()
    }
}
