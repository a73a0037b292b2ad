//! Working on a folder that no store has open.

use std::fs;
use std::path::Path;

use kv::Keyspace;

use crate::disk::Disk;
use crate::folder::Folder;
use crate::layout::{self, Layout};
use crate::log::Segment;
use crate::{Error, Recovery, Result, recover, snapshot};

/// Reads and verifies all of `folder` without altering it. Writes to the keyspace are not stored.
pub fn load(folder: impl AsRef<Path>) -> Result<(Keyspace, Recovery)> {
    let path = folder.as_ref();
    let folder = Disk::lock(path)?;
    let layout = Layout::read(&folder)?;
    if layout.logs.is_empty() {
        let path = path.into();
        return Err(if layout.has_redis_data {
            Error::NotImported { path }
        } else {
            Error::NoData { path }
        });
    }
    let mut keyspace = Keyspace::new();
    let recovered = recover::read(&folder, &layout, &mut keyspace)?;
    Ok((keyspace, recovered.report))
}

/// Lets `edit` change the data in `folder`, which is made if need be, all or nothing. If `edit`
/// fails or the process dies, the folder holds what it held. This is the way to load much data,
/// since it writes one snapshot and no log.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// store::rewrite(&folder, |db| {
///     (0..1000).try_for_each(|n| db.string(&format!("key:{n}")).set("value"))?;
///     Ok::<(), store::Error>(())
/// })?;
/// assert_eq!(store::load(&folder)?.0.len(), 1000);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn rewrite<T, E: From<Error>>(
    folder: impl AsRef<Path>,
    edit: impl FnOnce(&mut Keyspace) -> Result<T, E>,
) -> Result<T, E> {
    let path = folder.as_ref();
    let existed = path.exists();
    let result = rewrite_folder(&Disk::create(path)?, edit);
    if result.is_err() && !existed {
        // This removes only an empty folder, and the first error is the one to report.
        let _ = fs::remove_dir(path);
    }
    result
}

pub(crate) fn rewrite_folder<T, E: From<Error>>(
    folder: &dyn Folder,
    edit: impl FnOnce(&mut Keyspace) -> Result<T, E>,
) -> Result<T, E> {
    let mut keyspace = Keyspace::new();
    let recovered = recover::read(folder, &Layout::read(folder)?, &mut keyspace)?;
    let result = edit(&mut keyspace)?;
    let generation = recovered.repair(folder)?.generation().next();
    Segment::create(folder, generation)?;
    snapshot::write(folder, generation, keyspace.snapshot())?;
    layout::remove_obsolete(folder, generation)?;
    Ok(result)
}
