//! Reading a whole file into a keyspace.

use std::io::Read;

use kv::{Expiry, Keyspace};

use crate::{Entry, Error, KeyName, Part, Reader, Repair, Result, Unsupported, Version};

/// Adds the keys of an RDB file to a keyspace, each in its own database and with its deadline.
///
/// ```
/// let file: &[u8] = b"REDIS0004\xfe\x00\x00\x08greeting\x05hello\xff";
/// let mut keyspace = kv::Keyspace::new();
/// let imported = rdb::Import::new().run(file, &mut keyspace)?;
/// assert_eq!(imported.keys, 1);
/// # Ok::<(), rdb::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Import {
    replace: bool,
    skip_unsupported: bool,
}

/// What an [`Import`] did.
///
/// ```
/// let file: &[u8] = b"REDIS0004\xfe\x00\x00\x08greeting\x05hello\xff";
/// let mut keyspace = kv::Keyspace::new();
/// keyspace.string("greeting").set("hi")?;
///
/// let imported = rdb::Import::new().replace(true).run(file, &mut keyspace)?;
/// assert_eq!((imported.keys, imported.replaced, imported.expired), (1, 1, 0));
/// # Ok::<(), rdb::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Imported {
    /// The file's version.
    pub version: Version,
    /// How many keys were stored.
    pub keys: u64,
    /// How many of those took the place of a key that existed.
    pub replaced: u64,
    /// How many were left out because their deadline had passed.
    pub expired: u64,
    /// What was left out because a keyspace cannot hold it.
    pub skipped: Vec<Unsupported>,
    /// The counters of streams that the file has wrong, and that were stored corrected.
    pub repaired: Vec<(KeyName, Repair)>,
}

impl Import {
    /// An import that stops at a key that exists, and at unsupported content.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to overwrite a key that exists, instead of failing with [`Error::Taken`].
    pub fn replace(self, replace: bool) -> Self {
        Self { replace, ..self }
    }

    /// Whether to list unsupported content and go on, instead of failing with
    /// [`Error::Unsupported`].
    pub fn skip_unsupported(self, skip_unsupported: bool) -> Self {
        Self { skip_unsupported, ..self }
    }

    /// Reads `file` to its end.
    ///
    /// Keys are stored as they are read, and a failure leaves them there. For all or nothing,
    /// import into a keyspace that can be thrown away.
    pub fn run(self, file: impl Read, keyspace: &mut Keyspace) -> Result<Imported> {
        let mut reader = Reader::with_config(file, keyspace.config().clone())?;
        let version = reader.version();
        let mut imported = Imported {
            version,
            keys: 0,
            replaced: 0,
            expired: 0,
            skipped: vec![],
            repaired: vec![],
        };
        keyspace.hold_time(|keyspace| {
            reader.try_for_each(|part| match part? {
                Part::Key(entry) => keyspace.in_database(entry.database, |keyspace| {
                    self.store(entry, keyspace, &mut imported)
                }),
                Part::Unsupported(content) if self.skip_unsupported => {
                    imported.skipped.push(content);
                    Ok(())
                }
                Part::Unsupported(content) => Err(Error::Unsupported(content)),
                Part::Property { .. } => Ok(()),
            })
        })?;
        Ok(imported)
    }

    fn store(self, entry: Entry, keyspace: &mut Keyspace, imported: &mut Imported) -> Result<()> {
        if entry.deadline.is_some_and(|deadline| deadline <= keyspace.now()) {
            imported.expired += 1;
            return Ok(());
        }
        let mut key = keyspace.key(&entry.key);
        let taken = key.exists();
        if taken && !self.replace {
            return Err(Error::Taken(KeyName::new(entry.database, entry.key)));
        }
        key.set(entry.value, entry.deadline.map_or(Expiry::Never, Expiry::At))?;
        let name = || KeyName::new(entry.database, &*entry.key);
        imported.repaired.extend(entry.repairs.iter().map(|&repair| (name(), repair)));
        imported.keys += 1;
        imported.replaced += u64::from(taken);
        Ok(())
    }
}
