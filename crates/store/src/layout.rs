//! Which files a folder has, and how each is created.
//!
//! Files are numbered by generation. `snapshot-N` is the keyspace as it was when `log-N` began, so
//! the data is the newest snapshot and every log from its generation on. Generation 1 starts empty
//! and has no snapshot.

use std::fmt;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use crate::error::WithPath;
use crate::folder::{Access, File, Folder};
use crate::{Error, FORMAT_VERSION, Result, frame};

const UNFINISHED: &str = ".unfinished";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Generation(pub(crate) u64);

impl Generation {
    pub(crate) const FIRST: Self = Self(1);

    pub(crate) fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Name {
    Snapshot(Generation),
    Log(Generation),
}

impl Name {
    fn parse(text: &str) -> Option<Self> {
        let generation = Generation(text.split_once('-')?.1.parse().ok()?);
        [Self::Snapshot(generation), Self::Log(generation)]
            .into_iter()
            .find(|name| name.to_string() == text)
    }

    pub(crate) fn generation(self) -> Generation {
        let (Self::Snapshot(generation) | Self::Log(generation)) = self;
        generation
    }

    pub(crate) fn path(self, folder: &dyn Folder) -> PathBuf {
        folder.path().join(self.to_string())
    }

    pub(crate) fn open(self, folder: &dyn Folder, access: Access) -> Result<Arc<dyn File>> {
        folder.open(&self.to_string(), access).at(self.path(folder))
    }

    /// Makes the file with its header and what `fill` writes after it. It gets its name only when it is
    /// whole and synced, so no crash leaves a partial one.
    pub(crate) fn create(
        self,
        folder: &dyn Folder,
        fill: impl FnOnce(&dyn File) -> io::Result<()>,
    ) -> Result<Arc<dyn File>> {
        let unfinished = format!("{self}{UNFINISHED}");
        let created = folder.open(&unfinished, Access::Create).and_then(|file| {
            file.write_all_at(0, &frame::file_header(self, FORMAT_VERSION))?;
            fill(&*file)?;
            file.sync()?;
            folder.rename(&unfinished, &self.to_string())?;
            folder.sync().map(|()| file)
        });
        if created.is_err() {
            // This frees space on a full disk. Whatever stays is removed with the obsolete files.
            let _ = folder.remove(&unfinished);
        }
        created.at(self.path(folder))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Snapshot(generation) => write!(f, "snapshot-{:06}", generation.0),
            Self::Log(generation) => write!(f, "log-{:06}", generation.0),
        }
    }
}

/// The files that hold a folder's data.
pub(crate) struct Layout {
    pub(crate) snapshot: Option<Name>,
    /// In order, and empty only in a folder without data.
    pub(crate) logs: Vec<Name>,
    pub(crate) has_redis_data: bool,
}

impl Layout {
    pub(crate) fn read(folder: &dyn Folder) -> Result<Self> {
        let files = folder.list().at(folder.path())?;
        let mut names: Vec<Name> = files.iter().filter_map(|file| Name::parse(file)).collect();
        names.sort_by_key(|name| name.generation());
        let snapshot = names.iter().copied().rfind(|name| matches!(name, Name::Snapshot(_)));
        let first = snapshot.map_or(Generation::FIRST, Name::generation);
        let is_current_log =
            |name: &Name| matches!(name, Name::Log(generation) if *generation >= first);
        let logs: Vec<Name> = names.into_iter().filter(is_current_log).collect();

        let missing = |name: Name| Err(Error::Missing { path: name.path(folder) });
        match logs.first().map(|log| log.generation()) {
            None if snapshot.is_some() => return missing(Name::Log(first)),
            Some(oldest) if snapshot.is_none() && oldest != first => {
                return missing(Name::Snapshot(oldest));
            }
            _ => {}
        }
        let expected = (first.0..=u64::MAX).map(|number| Name::Log(Generation(number)));
        if let Some((absent, _)) = expected.zip(&logs).find(|(expected, log)| expected != *log) {
            return missing(absent);
        }
        Ok(Self { snapshot, logs, has_redis_data: files.iter().any(|file| is_redis_data(file)) })
    }

    /// The generation of the first log.
    pub(crate) fn first(&self) -> Generation {
        self.snapshot.map_or(Generation::FIRST, Name::generation)
    }
}

/// Whether Redis or Valkey keeps a dump or an append-only file under such a name.
fn is_redis_data(name: &str) -> bool {
    name == "appendonlydir" || name.ends_with(".rdb") || name.ends_with(".aof")
}

/// Fails if the folder has a file that a store about to start `generation` cannot have made, such as
/// a backup that was moved in. The next opening would take it for the newer data.
pub(crate) fn check_unused(folder: &dyn Folder, generation: Generation) -> Result<()> {
    let files = folder.list().at(folder.path())?;
    let is_foreign =
        |name: &Name| name.generation() > generation || *name == Name::Snapshot(generation);
    match files.iter().filter_map(|file| Name::parse(file)).find(is_foreign) {
        Some(name) => {
            let cause = "this store did not write the file; move it out of the folder";
            Err(io::Error::new(io::ErrorKind::AlreadyExists, cause)).at(name.path(folder))
        }
        None => Ok(()),
    }
}

/// Removes unfinished files, and those that the snapshot of generation `first` has replaced.
pub(crate) fn remove_obsolete(folder: &dyn Folder, first: Generation) -> Result<()> {
    for file in folder.list().at(folder.path())? {
        let unfinished = file.strip_suffix(UNFINISHED).and_then(Name::parse).is_some();
        if unfinished || Name::parse(&file).is_some_and(|name| name.generation() < first) {
            folder.remove(&file).at(folder.path().join(&file))?;
        }
    }
    Ok(())
}
