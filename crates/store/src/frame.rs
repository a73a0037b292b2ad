//! The container that snapshots and logs share. Numbers are little-endian, checksums CRC-32C.
//!
//! ```text
//! file    | "REDWORK" | 'S' or 'L' | version | generation | checksum | frame | frame | ...
//!               7           1           4          8            4
//! frame   | length | payload's checksum | header's checksum | payload |
//!              8             4                    4
//! ```
//!
//! A header's checksum also covers the frame's offset, so a damaged length is never trusted and a
//! frame inside a stored value is never taken for a real one. An empty frame is a *seal*: it marks
//! a place where the writer finished.
//!
//! From format 2 on, a log's first frame is its *sync mark*: the start and end of the last commit
//! that is known to be on disk. It is overwritten after each sync. It lies within the first sector,
//! which a disk writes whole or not at all. Also from format 2 on, the top bit of a length says
//! that the commit continues in the next frame.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crc_fast::crc32_iscsi as checksum;

use crate::error::WithPath;
use crate::folder::{Access, File, Folder};
use crate::layout::Name;
use crate::{Error, FORMAT_VERSION, Result};

const MAGIC: &[u8; 7] = b"REDWORK";
pub(crate) const FILE_HEADER_LEN: usize = 24;
pub(crate) const HEADER_LEN: usize = 16;
/// Where a log's commits start, after its sync mark.
pub(crate) const LOG_START: u64 = (FILE_HEADER_LEN + HEADER_LEN + size_of::<[u64; 2]>()) as u64;

/// Set in a frame's length if it is not the last of its commit.
const CONTINUES: u64 = 1 << 63;

/// Reads are at least this long, since most frames of a log are tiny.
const READ_AHEAD: usize = 1 << 20;

pub(crate) fn file_header(name: Name, version: u32) -> Vec<u8> {
    let kind = if matches!(name, Name::Snapshot(_)) { b"S" } else { b"L" };
    let fields =
        [&MAGIC[..], kind, &version.to_le_bytes(), &name.generation().0.to_le_bytes()].concat();
    [&fields[..], &checksum(&fields).to_le_bytes()].concat()
}

fn header(offset: u64, len: u64, payload_checksum: u32) -> [u8; HEADER_LEN] {
    let mut covered = [0; 20];
    covered[..8].copy_from_slice(&len.to_le_bytes());
    covered[8..12].copy_from_slice(&payload_checksum.to_le_bytes());
    covered[12..].copy_from_slice(&offset.to_le_bytes());
    let mut header = [0; HEADER_LEN];
    header[..12].copy_from_slice(&covered[..12]);
    header[12..].copy_from_slice(&checksum(&covered).to_le_bytes());
    header
}

/// The payload's length and checksum, if `bytes` start with an intact header for `offset`.
fn parse_header(offset: u64, bytes: &[u8]) -> Option<(u64, u32)> {
    let (len, rest) = bytes.split_first_chunk()?;
    let fields = (u64::from_le_bytes(*len), u32::from_le_bytes(*rest.first_chunk()?));
    bytes.starts_with(&header(offset, fields.0, fields.1)).then_some(fields)
}

/// The seal for `offset`.
pub(crate) fn seal(offset: u64) -> [u8; HEADER_LEN] {
    header(offset, 0, checksum(&[]))
}

/// Records in a log that it is on disk up to the end of the commit `last`.
pub(crate) fn write_sync_mark(log: &dyn File, last: &Range<u64>) -> io::Result<()> {
    log.write_all_at(FILE_HEADER_LEN as u64, &sync_mark(last))
}

fn sync_mark(last: &Range<u64>) -> Vec<u8> {
    let payload = [last.start.to_le_bytes(), last.end.to_le_bytes()].concat();
    let header = header(FILE_HEADER_LEN as u64, payload.len() as u64, checksum(&payload));
    [&header[..], &payload].concat()
}

/// A frame's position in its commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// The last frame, and usually the only one.
    Last,
    /// An earlier frame, which counts only if the last one follows.
    Continued,
}

/// A frame being filled. Its payload follows space for the header, so it is written in one piece.
pub(crate) struct Frame(pub(crate) Vec<u8>);

impl Frame {
    pub(crate) fn new() -> Self {
        Self(vec![0; HEADER_LEN])
    }

    pub(crate) fn payload_len(&self) -> usize {
        self.0.len() - HEADER_LEN
    }

    /// The frame's bytes, for writing at `offset`.
    pub(crate) fn finish(&mut self, offset: u64, part: Part) -> &[u8] {
        let (room, payload) = self.0.split_at_mut(HEADER_LEN);
        let len = payload.len() as u64 | if part == Part::Continued { CONTINUES } else { 0 };
        room.copy_from_slice(&header(offset, len, checksum(payload)));
        &self.0
    }

    /// Empties the frame, and frees the capacity that a huge one needed.
    pub(crate) fn reset(&mut self) {
        self.0.truncate(HEADER_LEN);
        self.0.shrink_to(4 * READ_AHEAD);
    }
}

/// How a file's intact commits end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct End {
    /// Where the last of them starts.
    pub(crate) last_start: u64,
    /// Where they end.
    pub(crate) offset: u64,
    /// Whether the last of them is a seal.
    pub(crate) sealed: bool,
    /// The bytes after them: what a crash left of unsynced writes.
    pub(crate) torn_bytes: u64,
}

/// What lies at an offset.
enum FrameStatus {
    Intact {
        end: u64,
        part: Part,
    },
    /// The file ends here, or inside this frame.
    EndOfFile,
    /// A frame that fails its checksum, and where the next one could start.
    Bad {
        next: u64,
    },
}

/// Reads a file's frames in order.
pub(crate) struct Reader {
    path: PathBuf,
    file: Arc<dyn File>,
    /// Its length when it was opened. What a store appends later is not read.
    len: u64,
    version: u32,
    /// The sync mark. Snapshots and logs of format 1 have none.
    synced: Option<Range<u64>>,
    window: Vec<u8>,
    window_offset: u64,
}

impl Reader {
    pub(crate) fn open(folder: &dyn Folder, name: Name) -> Result<Self> {
        let (path, file) = (name.path(folder), name.open(folder, Access::Read)?);
        let len = file.len().at(&path)?;
        let mut reader = Self {
            len,
            path,
            file,
            version: 0,
            synced: None,
            window: Vec::new(),
            window_offset: 0,
        };
        reader.version = reader.read_version(name)?;
        if reader.version > 1 && matches!(name, Name::Log(_)) {
            reader.synced = Some(reader.read_sync_mark()?);
            // If a store has the log open, the mark may be later than the length that was read.
            reader.len = reader.file.len().at(&reader.path)?.max(LOG_START);
        }
        Ok(reader)
    }

    fn read_version(&mut self, name: Name) -> Result<u32> {
        let found = self.bytes(0, FILE_HEADER_LEN as u64)?;
        let version =
            found.get(8..).and_then(<[u8]>::first_chunk).map(|bytes| u32::from_le_bytes(*bytes));
        match version {
            Some(version @ 1..=FORMAT_VERSION) if found == file_header(name, version) => {
                Ok(version)
            }
            Some(version) if found.starts_with(MAGIC) && version > FORMAT_VERSION => {
                Err(Error::NewerFormat { path: self.path.clone(), version })
            }
            _ => Err(self.damaged(0, "the header is not that of a Redwork file of this name")),
        }
    }

    fn read_sync_mark(&mut self) -> Result<Range<u64>> {
        let offset = FILE_HEADER_LEN as u64;
        let found = self.bytes(offset, LOG_START - offset)?;
        let last = match found.as_chunks().0 {
            [.., start, end] => u64::from_le_bytes(*start)..u64::from_le_bytes(*end),
            _ => 0..0,
        };
        if found != sync_mark(&last) {
            return Err(self.damaged(0, "the header's sync mark fails its checksum"));
        }
        Ok(last)
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn version(&self) -> u32 {
        self.version
    }

    /// How far the file had been synced, if it says.
    pub(crate) fn synced_len(&self) -> Option<u64> {
        self.synced.as_ref().map(|last| last.end)
    }

    /// Where the frames with records start.
    pub(crate) fn start(&self) -> u64 {
        if self.synced.is_some() { LOG_START } else { FILE_HEADER_LEN as u64 }
    }

    /// Calls `visit` with the offset and payload of each frame of each whole commit. A bad frame ends
    /// the file if a crash can have caused it, and is damage otherwise.
    pub(crate) fn for_each(
        &mut self,
        mut visit: impl FnMut(u64, &[u8]) -> Result<(), String>,
    ) -> Result<End> {
        let (mut last_start, mut start, mut sealed) = (self.start(), self.start(), false);
        // The ends of the commit's frames so far. They are read again once the last has been checked.
        let mut ends = Vec::new();
        loop {
            let offset = ends.last().copied().unwrap_or(start);
            match self.check_frame(offset)? {
                FrameStatus::Intact { end, part: Part::Continued } => ends.push(end),
                FrameStatus::Intact { end, part: Part::Last } => {
                    (last_start, sealed) = (start, end - start == HEADER_LEN as u64);
                    for end in ends.drain(..).chain([end]) {
                        let payload = start + HEADER_LEN as u64;
                        let visited = visit(start, self.bytes(payload, end - payload)?);
                        visited.map_err(|reason| self.damaged(start, reason))?;
                        start = end;
                    }
                }
                FrameStatus::Bad { next } if self.is_damage(offset, next)? => {
                    return Err(self.damaged(offset, "a frame fails its checksum"));
                }
                FrameStatus::EndOfFile if self.is_cut_short(start) => {
                    return Err(self.damaged(start, "the file ends before writes that were synced"));
                }
                FrameStatus::Bad { .. } | FrameStatus::EndOfFile => {
                    let torn_bytes = self.len - start;
                    return Ok(End { last_start, offset: start, sealed, torn_bytes });
                }
            }
        }
    }

    fn check_frame(&mut self, offset: u64) -> Result<FrameStatus> {
        let header = self.bytes(offset, HEADER_LEN as u64)?;
        if header.len() < HEADER_LEN {
            return Ok(FrameStatus::EndOfFile);
        }
        let Some((len, expected)) = parse_header(offset, header) else {
            return Ok(FrameStatus::Bad { next: offset + 1 });
        };
        let part = if len & CONTINUES == 0 { Part::Last } else { Part::Continued };
        let (start, len) = (offset + HEADER_LEN as u64, len & !CONTINUES);
        Ok(if len > self.len - start {
            FrameStatus::EndOfFile
        } else if checksum(self.bytes(start, len)?) == expected {
            FrameStatus::Intact { end: start + len, part }
        } else {
            FrameStatus::Bad { next: start + len }
        })
    }

    /// Whether the bad frame at `offset` had been synced. Without a mark, only the last one had not.
    fn is_damage(&mut self, offset: u64, next: u64) -> Result<bool> {
        self.synced_len().map_or_else(|| self.has_frame_from(next), |synced| Ok(offset < synced))
    }

    /// Whether the file ends inside the commit at `start`, though later ones were synced. An end
    /// between two commits is allowed, because a damaged log is salvaged by truncating it there.
    fn is_cut_short(&self, start: u64) -> bool {
        start < self.len && self.synced.as_ref().is_some_and(|last| start < last.start)
    }

    fn has_frame_from(&mut self, start: u64) -> Result<bool> {
        for offset in start..self.len {
            if parse_header(offset, self.bytes(offset, HEADER_LEN as u64)?).is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(crate) fn damaged(&self, offset: u64, reason: impl Into<String>) -> Error {
        Error::Damaged { path: self.path.clone(), offset, reason: reason.into() }
    }

    /// The `len` bytes from `offset` on, or as many as the file has.
    fn bytes(&mut self, offset: u64, len: u64) -> Result<&[u8]> {
        let left = self.len - offset;
        let len = len.min(left);
        if offset < self.window_offset
            || offset + len > self.window_offset + self.window.len() as u64
        {
            let wanted = usize::try_from(len.max(READ_AHEAD as u64).min(left));
            self.window.resize(wanted.map_err(io::Error::other).at(&self.path)?, 0);
            self.file.read_at(offset, &mut self.window).at(&self.path)?;
            self.window_offset = offset;
        }
        Ok(&self.window[(offset - self.window_offset) as usize..][..len as usize])
    }
}
