//! Reading a folder back, and making it ready for more writes.

use std::path::PathBuf;

use kv::Keyspace;

use crate::error::At;
use crate::folder::{Access, Folder};
use crate::frame::{self, End, Reader};
use crate::layout::{self, Generation, Layout, Name};
use crate::log::Segment;
use crate::{Result, replay};

/// What reading a folder found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recovery {
    /// The size of the snapshot, or 0 if there is none.
    pub snapshot_bytes: u64,
    /// The size of the logs after it.
    pub log_bytes: u64,
    /// An incomplete last write, which is left out.
    pub torn_tail: Option<TornTail>,
}

/// What a crash left of the last write to a log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TornTail {
    /// The log.
    pub path: PathBuf,
    /// Where the write starts.
    pub offset: u64,
    /// How many bytes of it there are.
    pub len: u64,
}

impl std::fmt::Display for TornTail {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { path, offset, len } = self;
        write!(f, "{} has a torn tail of {len} bytes at offset {offset}", path.display())
    }
}

/// A folder that has been read and not yet altered.
pub(crate) struct Recovered {
    pub(crate) report: Recovery,
    first: Generation,
    logs: Vec<(Name, End)>,
}

/// Replays the folder into `keyspace`, which is empty.
pub(crate) fn read(
    folder: &dyn Folder,
    layout: &Layout,
    keyspace: &mut Keyspace,
) -> Result<Recovered> {
    let mut report = Recovery::default();
    if let Some(name) = layout.snapshot {
        let mut reader = Reader::open(folder, name)?;
        // The shortest record of a key has six bytes.
        let max_keys = reader.len() / 6;
        let loaded = keyspace
            .load(|loader| reader.for_each(|payload| replay::snapshot(payload, loader, max_keys)));
        let end = loaded.expect("no log is attached yet")?;
        expect_seal(&reader, end)?;
        report.snapshot_bytes = end.offset;
    }
    let readers =
        layout.logs.iter().map(|&name| Reader::open(folder, name)).collect::<Result<Vec<_>>>()?;
    // A log is sealed and synced before its successor gets a frame, so only the last log with any
    // can have been cut short by a crash.
    let last_written = readers.iter().rposition(Reader::has_frames).unwrap_or(0);
    let mut logs = Vec::new();
    for (index, (mut reader, &name)) in readers.into_iter().zip(&layout.logs).enumerate() {
        let end = reader.for_each(|payload| replay::log(payload, keyspace))?;
        if index < last_written {
            expect_seal(&reader, end)?;
        }
        report.log_bytes += end.offset;
        if end.torn_bytes > 0 {
            report.torn_tail =
                Some(TornTail { path: name.path(folder), offset: end.offset, len: end.torn_bytes });
        }
        logs.push((name, end));
    }
    Ok(Recovered { report, first: layout.first(), logs })
}

fn expect_seal(reader: &Reader, end: End) -> Result<()> {
    if !end.sealed || end.torn_bytes > 0 {
        return Err(reader.damaged(end.offset, "the file is cut short, or its end is overwritten"));
    }
    Ok(())
}

impl Recovered {
    /// Cuts off a torn tail, seals and syncs every log, and returns the one to append to.
    pub(crate) fn repair(&self, folder: &dyn Folder) -> Result<Segment> {
        // A process that was killed may have left its last renaming unsynced.
        folder.sync().at(folder.path())?;
        layout::remove_obsolete(folder, self.first)?;
        let mut last = None;
        for &(name, end) in &self.logs {
            let file = name.open(folder, Access::Append)?;
            let seal = frame::seal(end.offset);
            let seal = if end.sealed { &[][..] } else { &seal };
            let repaired = file
                .truncate(end.offset)
                .and_then(|()| file.append(seal))
                .and_then(|()| file.sync());
            repaired.at(name.path(folder))?;
            last = Some(Segment {
                generation: name.generation(),
                file,
                len: end.offset + seal.len() as u64,
            });
        }
        last.map_or_else(|| Segment::create(folder, Generation::FIRST), Ok)
    }
}
