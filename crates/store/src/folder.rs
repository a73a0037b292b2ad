//! All file access, behind traits so that tests can fail or lose any write.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// A folder of files. Changes to its names are durable only once it is synced.
pub(crate) trait Folder: Send + Sync {
    /// For messages only: the folder may have moved since it was opened.
    fn path(&self) -> &Path;
    fn list(&self) -> io::Result<Vec<String>>;
    fn open(&self, name: &str, access: Access) -> io::Result<Arc<dyn File>>;
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;
    fn remove(&self, name: &str) -> io::Result<()>;
    fn sync(&self) -> io::Result<()>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    /// Write to a file that does not exist yet.
    Create,
}

/// An open file. Changes to it are durable only once it is synced.
pub(crate) trait File: Send + Sync {
    fn len(&self) -> io::Result<u64>;
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
    /// Writes some of `bytes`, and returns how many.
    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<usize>;
    /// Preallocates disk space for `range`, where the system can, and leaves the length as it is.
    fn preallocate(&self, range: Range<u64>) -> io::Result<()>;
    /// Also frees what was preallocated.
    fn truncate(&self, len: u64) -> io::Result<()>;
    fn sync(&self) -> io::Result<()>;
    /// Whether the file no longer has a name in any folder.
    fn is_deleted(&self) -> bool;

    /// Writes `bytes` and removes them from the slice, so that after an error it holds the rest.
    fn drain_at(&self, mut offset: u64, bytes: &mut &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            match self.write_at(offset, bytes) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(len) => (offset, *bytes) = (offset + len as u64, &bytes[len..]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn write_all_at(&self, offset: u64, mut bytes: &[u8]) -> io::Result<()> {
        self.drain_at(offset, &mut bytes)
    }
}
