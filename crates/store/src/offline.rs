//! Working on a folder without opening a store on it.

use std::fs;
use std::path::Path;

use kv::Keyspace;

use crate::disk::Disk;
use crate::folder::Folder;
use crate::layout::{self, Layout};
use crate::log::Segment;
use crate::{Error, Recovery, Result, recover, snapshot};

/// How often a folder that is in use is read before a failure is reported.
const MAX_ATTEMPTS: usize = 10;

/// Reads and verifies all of `folder` without altering it. Writes to the keyspace are not stored.
///
/// A store may have the folder open, in this process or another, and is not held up. The keyspace
/// is then the store's at one moment during the call, between two commits.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let db = store::open(&folder)?;
/// db.lock().string("visits").increment(1)?;
///
/// let (copy, recovery) = store::load(&folder)?;
/// assert!(copy.len() == 1 && recovery.in_use);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn load(folder: impl AsRef<Path>) -> Result<(Keyspace, Recovery)> {
    let folder = Disk::open(folder.as_ref())?;
    if !folder.try_lock_shared()? {
        return load_in_use(&folder);
    }
    let mut keyspace = Keyspace::new();
    let recovered = recover::read(&folder, &layout_with_data(&folder)?, &mut keyspace)?;
    Ok((keyspace, recovered.report))
}

/// An attempt fails if the store removes a file just before it is opened, or overwrites a sync mark
/// just as it is read. Real damage fails the same way twice.
fn load_in_use(folder: &dyn Folder) -> Result<(Keyspace, Recovery)> {
    let mut failures = Vec::new();
    loop {
        let mut keyspace = Keyspace::new();
        let attempt = layout_with_data(folder)
            .and_then(|layout| recover::read_so_far(folder, &layout, &mut keyspace));
        match attempt.map(|recovered| recovered.report) {
            Ok(report) => {
                // An incomplete end is a commit that is being written.
                let torn_tail = report.torn_tail.filter(|tail| tail.missing > 0);
                return Ok((keyspace, Recovery { torn_tail, in_use: true, ..report }));
            }
            Err(error) if failures.len() + 1 == MAX_ATTEMPTS => return Err(error),
            Err(error) if failures.contains(&error.to_string()) => return Err(error),
            Err(error) => failures.push(error.to_string()),
        }
    }
}

fn layout_with_data(folder: &dyn Folder) -> Result<Layout> {
    let (layout, path) = (Layout::read(folder)?, folder.path().into());
    match layout.logs.is_empty() {
        true if layout.has_redis_data => Err(Error::NotImported { path }),
        true => Err(Error::NoData { path }),
        false => Ok(layout),
    }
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
