//! One generation's log file.
//!
//! ```text
//! | header, sync mark | on disk | with the operating system | in memory | preallocated   |
//!                             synced                     written       len         preallocated
//! ```

use std::io;
use std::ops::Range;
use std::sync::Arc;

use crate::Result;
use crate::folder::{File, Folder};
use crate::frame::{self, LOG_START, Part};
use crate::layout::{Generation, Name};

/// Space is preallocated this much at a time, while the disk has it.
const PREALLOCATE_STEP: u64 = 1 << 20;

pub(crate) struct Segment {
    pub(super) generation: Generation,
    pub(super) file: Arc<dyn File>,
    pub(super) synced: u64,
    /// The last commit that has been written to the file.
    pub(super) written: Range<u64>,
    /// The last commit.
    committed: Range<u64>,
    /// Where the next frame goes.
    pub(super) len: u64,
    /// The last bytes before `len`, which have not been written yet.
    backlog: Vec<u8>,
    preallocated: u64,
}

impl Segment {
    pub(crate) fn create(folder: &dyn Folder, generation: Generation) -> Result<Self> {
        let none = LOG_START..LOG_START;
        let file =
            Name::Log(generation).create(folder, |file| frame::write_sync_mark(file, &none))?;
        Ok(Self::new(generation, file, none))
    }

    /// A log that ends with the commit `last`, and is all on disk.
    pub(crate) fn new(generation: Generation, file: Arc<dyn File>, last: Range<u64>) -> Self {
        let [synced, len, preallocated] = [last.end; 3];
        let (written, committed) = (last.clone(), last);
        Self {
            generation,
            file,
            synced,
            written,
            committed,
            len,
            backlog: Vec::new(),
            preallocated,
        }
    }

    pub(crate) fn generation(&self) -> Generation {
        self.generation
    }

    pub(super) fn backlog_len(&self) -> usize {
        self.backlog.len()
    }

    /// Adds a frame to the backlog.
    pub(super) fn queue(&mut self, frame: &[u8], part: Part) {
        self.advance(frame, part);
        self.backlog.extend_from_slice(frame);
    }

    /// Writes a frame when there is no backlog. What cannot be written becomes the backlog.
    pub(super) fn write(&mut self, mut frame: &[u8], part: Part) -> io::Result<()> {
        let offset = self.len;
        self.advance(frame, part);
        let written = self.file.drain_at(offset, &mut frame);
        self.backlog.extend_from_slice(frame);
        written.inspect(|()| self.written = self.committed.clone())
    }

    fn advance(&mut self, frame: &[u8], part: Part) {
        self.len += frame.len() as u64;
        if part == Part::Last {
            self.committed = self.committed.end..self.len;
        }
    }

    /// Writes as much of the backlog as it can.
    pub(super) fn flush(&mut self) -> io::Result<()> {
        let mut rest = &self.backlog[..];
        let written = self.file.drain_at(self.len - rest.len() as u64, &mut rest);
        self.backlog.drain(..self.backlog.len() - rest.len());
        written.inspect(|()| (self.written, self.backlog) = (self.committed.clone(), Vec::new()))
    }

    /// Drops the commits that have not been written in full, and frees their memory and disk space.
    pub(super) fn discard_unwritten(&mut self) -> io::Result<()> {
        (self.committed, self.backlog) = (self.written.clone(), Vec::new());
        self.truncate(self.written.end)
    }

    fn truncate(&mut self, len: u64) -> io::Result<()> {
        (self.len, self.preallocated) = (len, len);
        self.file.truncate(len)
    }

    /// Makes sure that the file has room for `bytes` more, when there is no backlog. Failing that, it
    /// frees its preallocated space, which may be what a snapshot needs to replace it.
    pub(super) fn reserve(&mut self, bytes: u64) -> io::Result<()> {
        let needed = self.len + bytes;
        if self.preallocated >= needed + PREALLOCATE_STEP / 2 {
            return Ok(());
        }
        self.preallocate(needed + PREALLOCATE_STEP)
            .or_else(|_| self.preallocate(needed))
            .inspect_err(|_| drop(self.truncate(self.len)))
    }

    fn preallocate(&mut self, end: u64) -> io::Result<()> {
        if end > self.preallocated {
            self.file.preallocate(self.preallocated.max(self.len)..end)?;
            self.preallocated = end;
        }
        Ok(())
    }
}
