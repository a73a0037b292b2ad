//! A folder in memory, in which any one operation can fail, and a power cut loses what is unsynced.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

use kv::rand::rngs::SmallRng;
use kv::rand::{RngExt, SeedableRng};

use crate::folder::{Access, File, Folder};
use crate::frame::LOG_START;
use crate::lock;

/// Tiny, so that a few short writes span many pages. The first holds a log's header and sync mark.
const PAGE: usize = LOG_START as usize;

/// What happens at the chosen operation.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fault {
    /// It fails; later ones work.
    Once,
    /// It and all later ones fail, as if the machine had stopped.
    Forever,
}

/// What a power cut keeps of unsynced changes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Survives {
    Nothing,
    /// The names, and half of each file's new bytes.
    Half,
    /// The names and lengths, with zeros for the new bytes.
    Zeros,
    /// The names and lengths, and the pages that a generator with this seed picks.
    SomePages(u64),
    /// As when only the process dies.
    Everything,
}

#[derive(Clone, Default)]
pub(super) struct Memory(Arc<Mutex<State>>, Arc<SyncGate>);

/// Every sync of a file passes through this.
type SyncGate = Mutex<()>;

#[derive(Default)]
struct State {
    contents: Vec<Content>,
    names: BTreeMap<String, usize>,
    synced_names: BTreeMap<String, usize>,
    operations: usize,
    syncs: usize,
    fault: Option<(usize, Fault)>,
    /// How many bytes the disk holds, if there is a limit.
    capacity: Option<usize>,
}

impl State {
    /// Fails unless the disk has room for the file at `index` to take `len` bytes.
    fn check_room(&self, index: usize, len: usize) -> io::Result<()> {
        let size = |index: usize| self.contents[index].size();
        let used: usize = self.names.values().map(|&index| size(index)).sum();
        let growth = len.saturating_sub(size(index));
        match self.capacity {
            Some(capacity) if growth > 0 && used + growth > capacity => {
                Err(io::ErrorKind::StorageFull.into())
            }
            _ => Ok(()),
        }
    }
}

#[derive(Default)]
struct Content {
    bytes: Vec<u8>,
    /// What the disk holds.
    synced: Vec<u8>,
    /// The bytes that a failed sync has dropped. As on Linux, a later sync succeeds without them.
    dropped: Vec<Range<usize>>,
    preallocated: usize,
}

impl Content {
    fn size(&self) -> usize {
        self.bytes.len().max(self.preallocated)
    }

    /// The bytes that a sync would leave on the disk.
    fn flushed(&self) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for at in self.dropped.iter().cloned().flatten() {
            bytes.get_mut(at).into_iter().for_each(|byte| *byte = 0);
        }
        bytes
    }

    fn after_crash(&self, survives: Survives, rng: &mut SmallRng) -> Self {
        let (mut old, new) = (self.synced.clone(), self.flushed());
        let half = old.len().midpoint(new.len());
        let bytes = match survives {
            Survives::Nothing => old,
            Survives::Half => new[..half.min(new.len())].to_vec(),
            Survives::Zeros | Survives::SomePages(_) => {
                old.resize(new.len(), 0);
                for (old, new) in old.chunks_mut(PAGE).zip(new.chunks(PAGE)) {
                    if matches!(survives, Survives::SomePages(_)) && rng.random_bool(0.7) {
                        old.copy_from_slice(new);
                    }
                }
                old
            }
            Survives::Everything => self.bytes.clone(),
        };
        Self { synced: bytes.clone(), bytes, ..Self::default() }
    }
}

impl Memory {
    pub(super) fn fail_at(&self, operation: usize, fault: Fault) {
        let mut state = lock(&self.0);
        state.fault = Some((state.operations + operation, fault));
    }

    pub(super) fn has_failed(&self) -> bool {
        let state = lock(&self.0);
        state.fault.is_some_and(|(at, _)| at < state.operations)
    }

    pub(super) fn set_capacity(&self, bytes: Option<usize>) {
        lock(&self.0).capacity = bytes;
    }

    /// Makes syncs of files wait until the guard is dropped.
    pub(super) fn hold_syncs(&self) -> MutexGuard<'_, ()> {
        lock(&self.1)
    }

    /// How many syncs of files have succeeded.
    pub(super) fn syncs(&self) -> usize {
        lock(&self.0).syncs
    }

    /// Whether a sync has failed and dropped bytes.
    pub(super) fn has_dropped_bytes(&self) -> bool {
        lock(&self.0).contents.iter().flat_map(|file| &file.dropped).any(|range| !range.is_empty())
    }

    /// The folder as it is found after a crash.
    pub(super) fn after_crash(&self, survives: Survives) -> Self {
        let state = lock(&self.0);
        let seed = if let Survives::SomePages(seed) = survives { seed } else { 0 };
        let mut rng = SmallRng::seed_from_u64(seed);
        let keep = |content: &Content| content.after_crash(survives, &mut rng);
        let names =
            if matches!(survives, Survives::Nothing) { &state.synced_names } else { &state.names };
        let contents = state.contents.iter().map(keep).collect();
        let (names, synced_names) = (names.clone(), names.clone());
        let state = State { contents, names, synced_names, ..State::default() };
        Self(Arc::new(Mutex::new(state)), Arc::default())
    }

    /// Counts an operation that changes something, and makes the change unless it is to fail.
    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> io::Result<T> {
        let mut state = lock(&self.0);
        state.operations += 1;
        match state.fault {
            Some((at, Fault::Once)) if at == state.operations - 1 => {
                Err(io::ErrorKind::StorageFull.into())
            }
            Some((at, Fault::Forever)) if at < state.operations => {
                Err(io::ErrorKind::StorageFull.into())
            }
            _ => Ok(change(&mut state)),
        }
    }
}

impl Folder for Memory {
    fn path(&self) -> &Path {
        Path::new("memory")
    }

    fn list(&self) -> io::Result<Vec<String>> {
        Ok(lock(&self.0).names.keys().cloned().collect())
    }

    fn open(&self, name: &str, access: Access) -> io::Result<Arc<dyn File>> {
        let existing = lock(&self.0).names.get(name).copied();
        let index = match (existing, access) {
            (Some(_), Access::Create) => return Err(io::ErrorKind::AlreadyExists.into()),
            (Some(index), _) => index,
            (None, Access::Create) => self.change(|state| {
                state.names.insert(name.into(), state.contents.len());
                state.contents.push(Content::default());
                state.contents.len() - 1
            })?,
            (None, _) => return Err(io::ErrorKind::NotFound.into()),
        };
        Ok(Arc::new(Handle(self.clone(), index)))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.change(|state| {
            let index = state.names.remove(from).unwrap();
            state.names.insert(to.into(), index);
        })
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.change(|state| state.names.remove(name))?
            .map(drop)
            .ok_or(io::ErrorKind::NotFound.into())
    }

    fn sync(&self) -> io::Result<()> {
        self.change(|state| state.synced_names = state.names.clone())
    }
}

struct Handle(Memory, usize);

impl File for Handle {
    fn len(&self) -> io::Result<u64> {
        Ok(lock(&self.0.0).contents[self.1].bytes.len() as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        buffer.copy_from_slice(
            &lock(&self.0.0).contents[self.1].bytes[offset as usize..][..buffer.len()],
        );
        Ok(())
    }

    /// Takes half of a write that lengthens the file, so that it can stop anywhere.
    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<usize> {
        self.0.change(|state| {
            let (start, old_len) = (offset as usize, state.contents[self.1].bytes.len());
            let is_long = start + bytes.len() > old_len && bytes.len() > 16;
            let bytes = if is_long { &bytes[..bytes.len() / 2] } else { bytes };
            let end = start + bytes.len();
            state.check_room(self.1, end)?;
            let content = &mut state.contents[self.1].bytes;
            content.resize(end.max(old_len), 0);
            content[start..end].copy_from_slice(bytes);
            Ok(bytes.len())
        })?
    }

    fn preallocate(&self, range: Range<u64>) -> io::Result<()> {
        self.0.change(|state| {
            state.check_room(self.1, range.end as usize)?;
            state.contents[self.1].preallocated = range.end as usize;
            Ok(())
        })?
    }

    fn truncate(&self, len: u64) -> io::Result<()> {
        self.0.change(|state| {
            let content = &mut state.contents[self.1];
            content.bytes.truncate(len as usize);
            content.preallocated = 0;
        })
    }

    fn sync(&self) -> io::Result<()> {
        drop(self.0.hold_syncs());
        let synced = self.0.change(|state| {
            state.syncs += 1;
            state.contents[self.1].synced = state.contents[self.1].flushed();
        });
        synced.inspect_err(|_| {
            let content = &mut lock(&self.0.0).contents[self.1];
            content.dropped.push(content.synced.len()..content.bytes.len());
        })
    }

    fn is_deleted(&self) -> bool {
        !lock(&self.0.0).names.values().any(|&index| index == self.1)
    }
}
