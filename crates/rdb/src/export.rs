//! Writing a keyspace as a file.

use std::cmp;
use std::io::{self, BufWriter, IntoInnerError, Write};

use kv::{DatabaseId, Keyspace, Record, Snapshot, Timestamp};

use crate::encode::Encoder;
use crate::format::checksum::{BUFFER_LEN, ChecksumWriter};
use crate::format::opcode;
use crate::format::output::Output;
use crate::{Dialect, Error, KeyName, Loss, Result, Version};

/// A keyspace at one instant, ready to be written as an RDB file.
///
/// It holds a [`Snapshot`], so it can be written on another thread while the keyspace is in use.
///
/// ```
/// use rdb::{Export, Version};
///
/// let mut keyspace = kv::Keyspace::new();
/// keyspace.string("greeting").set("hello")?;
///
/// let mut file = Vec::new();
/// Export::new(&mut keyspace, Version::COMMON)?.write(&mut file)?;
/// assert!(file.starts_with(b"REDIS0011"));
/// # Ok::<(), rdb::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Export {
    snapshot: Snapshot,
    taken_at: Timestamp,
    /// How many keys of each database have a deadline.
    expiring: [usize; DatabaseId::COUNT],
    dialect: Dialect,
    version: Version,
    losses: Vec<Loss>,
}

impl Export {
    /// Takes the keyspace's live keys, for a `server` given as its newest [`Version`] or its
    /// [`Dialect`]. O(keys + entries of streams).
    ///
    /// Fails with [`Error::Loss`] if a value uses a [`Feature`](crate::Feature) that the server cannot hold, and
    /// with [`Error::DisputedLength`] if a stream might crash it.
    pub fn new(keyspace: &mut Keyspace, server: impl Into<Dialect>) -> Result<Self> {
        let export = Self::lossy(keyspace, server)?;
        match export.losses.first() {
            Some(loss) => Err(Error::Loss(loss.clone())),
            None => Ok(export),
        }
    }

    /// Like [`new`](Self::new), but leaves out the features that the server cannot hold, and lists
    /// them in [`losses`](Self::losses). Every key and element is still written.
    pub fn lossy(keyspace: &mut Keyspace, server: impl Into<Dialect>) -> Result<Self> {
        let dialect = server.into();
        let newest = dialect.newest().check_writable()?;
        let (snapshot, taken_at) = keyspace.hold_time(|keyspace| {
            // Fields that have expired must not decide the version.
            keyspace.maintain(usize::MAX);
            (keyspace.snapshot(), keyspace.now())
        });

        let (mut version, mut losses) = (Version::COMMON, Vec::new());
        let mut expiring = [0; DatabaseId::COUNT];
        for database in DatabaseId::all() {
            for record in snapshot.records(database) {
                expiring[database.index()] += usize::from(record.deadline.is_some());
                let key = || Some(KeyName::new(database, record.key));
                dialect.check(record.value, key)?;
                version =
                    cmp::max_by_key(version, dialect.version_for(record.value), |it| it.number());
                let lost = newest.loses(record.value);
                losses.extend(lost.map(|feature| Loss { key: key(), feature, version: newest }));
            }
        }
        Ok(Self { snapshot, taken_at, expiring, dialect, version, losses })
    }

    /// The version that will be written: the oldest that holds as much as the newest allowed.
    pub fn version(&self) -> Version {
        self.version
    }

    /// What will be left out.
    pub fn losses(&self) -> &[Loss] {
        &self.losses
    }

    /// The keys that will be written for `database`.
    pub fn records(&self, database: DatabaseId) -> impl ExactSizeIterator<Item = Record<'_>> {
        self.snapshot.records(database)
    }

    /// How many keys will be written.
    pub fn len(&self) -> usize {
        DatabaseId::all().map(|database| self.records(database).len()).sum()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Writes the file to `out`, through a buffer, and flushes it.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let mut output =
            Output::new(BufWriter::with_capacity(BUFFER_LEN, ChecksumWriter::new(out)));
        output.raw(self.version.header().as_bytes())?;
        let seconds = (self.taken_at.as_millis() / 1000).to_string();
        for (name, value) in [("redwork-ver", env!("CARGO_PKG_VERSION")), ("ctime", &seconds)] {
            output.byte(opcode::PROPERTY)?;
            output.string(name.as_bytes())?;
            output.string(value.as_bytes())?;
        }
        for database in DatabaseId::all().filter(|&database| self.records(database).len() > 0) {
            self.write_database(&mut output, database)?;
        }
        output.byte(opcode::END)?;
        output.into_sink().into_inner().map_err(IntoInnerError::into_error)?.seal()
    }

    fn write_database(&self, output: &mut Output<impl Write>, id: DatabaseId) -> io::Result<()> {
        output.byte(opcode::SELECT)?;
        output.count(id.index())?;
        // These let a server size its tables once.
        output.byte(opcode::TABLE_SIZES)?;
        output.count(self.records(id).len())?;
        output.count(self.expiring[id.index()])?;

        let mut encoder = Encoder::new(self.dialect);
        for Record { key, value, deadline, .. } in self.records(id) {
            if let Some(deadline) = deadline {
                output.byte(opcode::DEADLINE_MILLIS)?;
                output.millis(Some(deadline.as_millis()))?;
            }
            encoder.value(output, Some(key), value)?;
        }
        Ok(())
    }
}
