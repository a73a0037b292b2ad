//! Why a folder could not be opened or written.

use std::io;
use std::path::PathBuf;

/// The result of an operation on a folder.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a folder could not be opened or written. A folder that is refused is not altered.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let _first = store::open(&folder)?;
/// assert!(matches!(store::open(&folder), Err(store::Error::InUse { .. })));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system refused an operation.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system reported.
        cause: io::Error,
    },
    /// Another store has the folder open.
    #[error("{} is in use by another process", path.display())]
    InUse {
        /// The folder.
        path: PathBuf,
    },
    /// A file does not hold what was written to it.
    #[error("{} is damaged at offset {offset}: {reason}", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// Where the damaged frame starts.
        offset: u64,
        /// What is wrong with it.
        reason: String,
    },
    /// A file that the others need is not there.
    #[error("{} is missing", path.display())]
    Missing {
        /// The file.
        path: PathBuf,
    },
    /// A later release wrote the file.
    #[error(
        "{} has format {version} (at offset 8), but this release reads only up to format {}",
        path.display(),
        crate::FORMAT_VERSION
    )]
    NewerFormat {
        /// The file.
        path: PathBuf,
        /// Its format version.
        version: u32,
    },
    /// The folder holds Redis's data, not Redwork's.
    #[error(
        "{folder} holds Redis's data; import its dump, as in `redwork import {folder}/dump.rdb --dir {folder}`. \
         If Redis kept an append-only file there, first start Redis on the folder and run SAVE, so that the dump is up to date",
        folder = path.display()
    )]
    NotImported {
        /// The folder.
        path: PathBuf,
    },
    /// The folder holds no data files.
    #[error("{} holds no Redwork data", path.display())]
    NoData {
        /// The folder.
        path: PathBuf,
    },
    /// The keyspace that was given is not this store's.
    #[error("the keyspace does not belong to this store")]
    OtherKeyspace,
    /// The keyspace refused an operation.
    #[error(transparent)]
    Keyspace(#[from] kv::Error),
}

/// Adds the path to an I/O error.
pub(crate) trait WithPath<T> {
    fn at(self, path: impl Into<PathBuf>) -> Result<T>;
}

impl<T> WithPath<T> for io::Result<T> {
    fn at(self, path: impl Into<PathBuf>) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.into(), cause })
    }
}
