//! A real folder and its files.

use std::fs::{self, TryLockError};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::{Dir, OpenOptions};

use crate::error::WithPath;
use crate::folder::{Access, File, Folder};
use crate::{Error, Result};

/// A folder, and any lock on it, held for as long as this lives. All access goes through one
/// handle, so moving the folder or changing the working directory never puts another folder in its
/// place.
pub(crate) struct Disk {
    path: PathBuf,
    dir: Dir,
    /// What the lock is held on.
    locked: fs::File,
}

impl Disk {
    /// Opens the folder without locking it.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let dir = Dir::open_ambient_dir(path, cap_std::ambient_authority()).at(path)?;
        // Unix locks the folder itself, which writes nothing. Windows can lock only a file.
        let locked = match cfg!(unix) {
            true => dir.open("."),
            false => dir.open_with("lock", OpenOptions::new().write(true).create(true)),
        };
        Ok(Self { path: path.into(), dir, locked: locked.at(path)?.into_std() })
    }

    /// Keeps stores out of the folder but lets other readers in. Returns `false` if a store has it.
    pub(crate) fn try_lock_shared(&self) -> Result<bool> {
        self.is_granted(self.locked.try_lock_shared())
    }

    fn is_granted(&self, attempt: Result<(), TryLockError>) -> Result<bool> {
        match attempt {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(cause)) => Err(cause).at(&self.path),
        }
    }

    /// Locks the folder, first making it and its parents if need be. The lock ends with the process.
    pub(crate) fn create(path: &Path) -> Result<Self> {
        let absolute = std::path::absolute(path).at(path)?;
        let new = absolute.ancestors().take_while(|folder| !folder.exists()).count();
        fs::create_dir_all(path).at(path)?;
        if cfg!(unix) {
            for parent in absolute.ancestors().skip(1).take(new) {
                fs::File::open(parent).and_then(|parent| parent.sync_all()).at(parent)?;
            }
        }
        let folder = Self::open(path)?;
        let is_locked = folder.is_granted(folder.locked.try_lock())?;
        if is_locked { Ok(folder) } else { Err(Error::InUse { path: path.into() }) }
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being spawned shares the descriptor.
        let _ = self.locked.unlock();
    }
}

impl Folder for Disk {
    fn path(&self) -> &Path {
        &self.path
    }

    fn list(&self) -> io::Result<Vec<String>> {
        self.dir.entries()?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
    }

    fn open(&self, name: &str, access: Access) -> io::Result<Arc<dyn File>> {
        let mut options = OpenOptions::new();
        options.read(true).write(access != Access::Read).create_new(access == Access::Create);
        Ok(Arc::new(self.dir.open_with(name, &options)?.into_std()))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.dir.rename(from, &self.dir, to)
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.dir.remove_file(name)
    }

    /// Windows has no call that syncs a folder.
    fn sync(&self) -> io::Result<()> {
        if cfg!(unix) { self.locked.sync_all() } else { Ok(()) }
    }
}

impl File for fs::File {
    fn len(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn read_at(mut self: &Self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.seek(SeekFrom::Start(offset))?;
        self.read_exact(buffer)
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<usize> {
        #[cfg(unix)]
        return std::os::unix::fs::FileExt::write_at(self, bytes, offset);
        #[cfg(windows)]
        return std::os::windows::fs::FileExt::seek_write(self, bytes, offset);
    }

    #[cfg(target_os = "linux")]
    fn preallocate(&self, range: Range<u64>) -> io::Result<()> {
        use rustix::fs::{FallocateFlags, fallocate};
        use rustix::io::Errno;
        use rustix::process::{Resource, getrlimit};

        // `fallocate` applies this limit only when it changes the length.
        if getrlimit(Resource::Fsize).current.is_some_and(|limit| range.end > limit) {
            return Err(Errno::FBIG.into());
        }
        match fallocate(self, FallocateFlags::KEEP_SIZE, range.start, range.end - range.start) {
            Err(no_room @ (Errno::NOSPC | Errno::DQUOT | Errno::FBIG)) => Err(no_room.into()),
            // Some file systems cannot preallocate.
            _ => Ok(()),
        }
    }

    #[cfg(not(target_os = "linux"))]
    fn preallocate(&self, _: Range<u64>) -> io::Result<()> {
        Ok(())
    }

    fn truncate(&self, len: u64) -> io::Result<()> {
        self.set_len(len)
    }

    fn sync(&self) -> io::Result<()> {
        self.sync_data()
    }

    fn is_deleted(&self) -> bool {
        #[cfg(unix)]
        return self.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::nlink(&file) == 0);
        #[cfg(windows)]
        return false;
    }
}
