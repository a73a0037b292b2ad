//! Reading a folder back, and making it ready for more writes.

use std::io;
use std::ops::Range;
use std::path::PathBuf;

use kv::Keyspace;

use crate::error::WithPath;
use crate::folder::{Access, File, Folder};
use crate::frame::{self, End, Reader};
use crate::layout::{self, Generation, Layout, Name};
use crate::log::Segment;
use crate::record::for_each_frame;
use crate::{Error, Result, replay, snapshot};

/// What reading a folder found.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// store::open(&folder)?.lock().string("greeting").set("hello")?;
///
/// let db = store::open(&folder)?;
/// assert!(db.recovery().log_bytes > 0 && db.recovery().torn_tail.is_none());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recovery {
    /// The size of the snapshot, or 0 if there is none.
    pub snapshot_bytes: u64,
    /// The size of the logs after it.
    pub log_bytes: u64,
    /// An incomplete end of the log, which is left out.
    pub torn_tail: Option<TornTail>,
    /// Whether a store had the folder open while [`load`](crate::load) read it.
    pub in_use: bool,
}

/// What a crash left of the writes after the last sync, from the first that is not intact.
///
/// ```
/// use std::io::Write;
///
/// # let folder = tempfile::tempdir()?;
/// store::open(&folder)?.lock().string("greeting").set("hello")?;
/// // As a crash in the middle of a write would leave it:
/// let log = folder.path().join("log-000001");
/// std::fs::OpenOptions::new().append(true).open(log)?.write_all(b"part")?;
///
/// let db = store::open(&folder)?;
/// assert_eq!(db.recovery().torn_tail.as_ref().map(|tail| tail.len), Some(4));
/// assert!(db.read().key("greeting").exists());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TornTail {
    /// The log.
    pub path: PathBuf,
    /// Where that write starts.
    pub offset: u64,
    /// How many bytes are left out, of this log and of any later one.
    pub len: u64,
    /// How many bytes the file lacks that had been synced. No crash does that: the file was
    /// truncated, or copied in part.
    pub missing: u64,
}

impl std::fmt::Display for TornTail {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { path, offset, len, missing } = self;
        write!(f, "{} ", path.display())?;
        if *missing > 0 {
            write!(f, "is {missing} bytes shorter than it was synced, and ")?;
        }
        match len {
            0 => write!(f, "ends at offset {offset}"),
            _ => write!(f, "has a torn tail of {len} bytes at offset {offset}, which is left out"),
        }
    }
}

/// A folder that has been read and not yet altered.
pub(crate) struct Recovered {
    pub(crate) report: Recovery,
    first: Generation,
    logs: Vec<ReadLog>,
}

struct ReadLog {
    name: Name,
    /// The end of the frames that were replayed.
    end: End,
    /// What its sync mark says. A log of format 1 has none.
    synced_len: Option<u64>,
}

/// Replays the folder into `keyspace`, which is empty.
pub(crate) fn read(
    folder: &dyn Folder,
    layout: &Layout,
    keyspace: &mut Keyspace,
) -> Result<Recovered> {
    let recovered = read_so_far(folder, layout, keyspace)?;
    // From format 2 on, a log is sealed only once its successor exists.
    match recovered.logs.last().filter(|log| log.end.sealed && log.synced_len.is_some()) {
        Some(last) => {
            Err(Error::Missing { path: Name::Log(last.name.generation().next()).path(folder) })
        }
        None => Ok(recovered),
    }
}

/// [`read`] for a folder that a store may be writing to, and may have added a log to.
///
/// Every file is opened before any is replayed, so it does not matter if a snapshot then replaces
/// them. The newest is opened first: if it has a frame, the logs before it are already whole.
pub(crate) fn read_so_far(
    folder: &dyn Folder,
    layout: &Layout,
    keyspace: &mut Keyspace,
) -> Result<Recovered> {
    let open = |&name: &Name| Reader::open(folder, name);
    let mut readers = layout.logs.iter().rev().map(open).collect::<Result<Vec<_>>>()?;
    readers.reverse();
    let mut report = Recovery::default();
    if let Some(name) = &layout.snapshot {
        let mut reader = open(name)?;
        let end = snapshot::read(&mut reader, keyspace)?;
        expect_seal(&reader, end)?;
        report.snapshot_bytes = end.offset;
    }
    // A log's successor is synced only after the log itself, so the logs before this one are whole.
    // In format 1 the successor got no frame at all until then.
    let has_synced = |log: &Reader| log.synced_len().unwrap_or(log.len()) > log.start();
    let last_synced = readers.iter().rposition(has_synced).unwrap_or(0);

    let mut logs: Vec<ReadLog> = Vec::new();
    // The first log that is not whole. The writes in later ones would follow a gap.
    let mut cut: Option<TornTail> = None;
    for (index, (mut reader, &name)) in readers.into_iter().zip(&layout.logs).enumerate() {
        let synced_len = reader.synced_len();
        let end = match &mut cut {
            Some(cut) => {
                let (offset, torn_bytes) = (reader.start(), reader.len() - reader.start());
                cut.len += torn_bytes;
                End { last_start: offset, offset, sealed: false, torn_bytes }
            }
            None => for_each_frame(&mut reader, |_, records| replay::log(records, keyspace))?,
        };
        if index < last_synced {
            expect_seal(&reader, end)?;
        } else if cut.is_none() && (!end.sealed || end.torn_bytes > 0) {
            let missing = synced_len.unwrap_or(0).saturating_sub(reader.len());
            let (path, offset, len) = (name.path(folder), end.offset, end.torn_bytes);
            cut = Some(TornTail { path, offset, len, missing });
        }
        report.log_bytes += end.offset;
        logs.push(ReadLog { name, end, synced_len });
    }
    report.torn_tail = cut.filter(|cut| cut.len > 0 || cut.missing > 0);
    Ok(Recovered { report, first: layout.first(), logs })
}

fn expect_seal(reader: &Reader, end: End) -> Result<()> {
    if !end.sealed || end.torn_bytes > 0 {
        return Err(reader.damaged(end.offset, "the file is cut short, or its end is overwritten"));
    }
    Ok(())
}

impl Recovered {
    /// Cuts off a torn tail, syncs every log, seals all but the last, and returns the one to append to.
    pub(crate) fn repair(&self, folder: &dyn Folder) -> Result<Segment> {
        // A process that was killed may have left its last renaming unsynced.
        folder.sync().at(folder.path())?;
        layout::remove_obsolete(folder, self.first)?;
        // All are cut before any is sealed, since a seal would let the next log's frames count again.
        for log in self.logs.iter().filter(|log| log.end.torn_bytes > 0).rev() {
            let file = log.name.open(folder, Access::Write)?;
            file.truncate(log.end.offset).and_then(|()| file.sync()).at(log.name.path(folder))?;
        }
        let mut next = Generation::FIRST;
        for (index, log) in self.logs.iter().enumerate() {
            let (generation, file) = (log.name.generation(), log.name.open(folder, Access::Write)?);
            log.sync(&*file).at(log.name.path(folder))?;
            // A log of format 1 is never appended to, since it has no room for a sync mark.
            if index == self.logs.len() - 1 && log.synced_len.is_some() {
                return Ok(Segment::new(generation, file, log.last_commit()));
            }
            log.seal(&*file).at(log.name.path(folder))?;
            next = generation.next();
        }
        Segment::create(folder, next)
    }
}

impl ReadLog {
    fn last_commit(&self) -> Range<u64> {
        self.end.last_start..self.end.offset
    }

    fn sync(&self, file: &dyn File) -> io::Result<()> {
        file.sync()?;
        if self.synced_len.is_some_and(|mark| mark != self.end.offset) {
            frame::write_sync_mark(file, &self.last_commit())?;
            file.sync()?;
        }
        Ok(())
    }

    fn seal(&self, file: &dyn File) -> io::Result<()> {
        if !self.end.sealed {
            file.write_all_at(self.end.offset, &frame::seal(self.end.offset))?;
            file.sync()?;
        }
        Ok(())
    }
}
