//! The end of the log, shared by the keyspace that appends and the threads that sync and rotate it.
//!
//! Two ordering rules keep every crash recoverable. A file gets no frame until the one before it
//! has all of its own and its seal. A file's sync mark does not move until the one before it is
//! synced.
//!
//! The log preallocates disk space past its end. So a full disk is usually found between two
//! commits, when the next write can still be refused. A commit that fails all the same stays in
//! memory until it can be written.

use std::collections::VecDeque;
use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::task::Waker;
use std::thread::Thread;

use kv::SyncState;

use super::Segment;
use super::group_commit::SyncWaiters;
use crate::folder::File;
use crate::frame::{self, LOG_START, Part};
use crate::layout::{Generation, Name};
use crate::record::Encoder;
use crate::{SyncPolicy, lock};

/// The space that the log preallocates is twice its largest commit, within these bounds.
const MIN_HEADROOM: u64 = 8 << 10;
const MAX_HEADROOM: u64 = 4 << 20;

/// A long commit that has this much waiting in memory is dropped, and stored by a snapshot instead.
const MAX_BACKLOG: usize = 64 << 20;

pub(crate) struct Tail {
    policy: SyncPolicy,
    state: Mutex<State>,
    /// Held for a whole sync, which waits for the disk without `state`, so that commits go on.
    syncing: Mutex<()>,
    /// How many commits are on disk.
    synced: AtomicU64,
    /// The thread that syncs for writers that are blocked.
    syncer: OnceLock<Thread>,
}

struct State {
    /// The snapshot that the logs follow, kept open to notice if it is deleted.
    snapshot: Option<Arc<dyn File>>,
    /// Earlier logs, which are sealed but neither synced nor replaced by a snapshot yet.
    sealed: VecDeque<Segment>,
    current: Segment,
    /// All that has been appended since the folder was opened.
    appended: u64,
    /// How many commits there have been since then.
    commits: u64,
    /// How many of them the operating system has, in a log or a snapshot.
    written: u64,
    waiters: SyncWaiters,
    headroom: u64,
    /// Why writes are refused.
    fault: Option<Fault>,
}

struct Fault {
    remedy: Remedy,
    /// The latest log that it affects.
    generation: Generation,
    kind: io::ErrorKind,
    message: String,
}

/// What ends a fault, from the least to the most severe.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Remedy {
    /// A write failed or there is no room, so try again.
    Retry,
    /// What the file holds is unknown. After a failed sync the system may have dropped the pages
    /// that it could not write, and a second sync would succeed without them.
    Snapshot,
    /// A file was deleted. A snapshot would remove any backup that is being put in its place, so
    /// none is taken until someone asks.
    RequestedSnapshot,
    /// Nothing does: the store is closed.
    Closed,
}

impl Tail {
    pub(crate) fn new(
        snapshot: Option<Arc<dyn File>>,
        current: Segment,
        policy: SyncPolicy,
    ) -> Self {
        let mut state = State {
            snapshot,
            sealed: VecDeque::new(),
            current,
            appended: 0,
            commits: 0,
            written: 0,
            waiters: SyncWaiters::default(),
            headroom: MIN_HEADROOM,
            fault: None,
        };
        state.flush_backlog();
        Self {
            policy,
            state: Mutex::new(state),
            syncing: Mutex::new(()),
            synced: AtomicU64::new(0),
            syncer: OnceLock::new(),
        }
    }

    /// Names the thread to unpark when someone waits for a sync. It then calls [`sync`](Self::sync).
    pub(crate) fn set_syncer(&self, thread: &Thread) {
        self.syncer.get_or_init(|| thread.clone());
    }

    pub(crate) fn appended(&self) -> u64 {
        lock(&self.state).appended
    }

    /// Fails while writes are refused.
    pub(crate) fn check(&self) -> io::Result<()> {
        lock(&self.state).check()
    }

    pub(crate) fn needs_snapshot(&self) -> bool {
        lock(&self.state).remedy() == Some(Remedy::Snapshot)
    }

    pub(super) fn is_closed(&self) -> bool {
        lock(&self.state).remedy() == Some(Remedy::Closed)
    }

    pub(super) fn fail_for_missing_effect(&self, cause: &io::Error) {
        let mut state = lock(&self.state);
        let generation = state.current.generation;
        state.fail(Remedy::Snapshot, generation, cause);
    }

    /// Appends the encoder's frame as part of a commit that has more frames to come.
    pub(super) fn append_continued(&self, encoder: &mut Encoder) {
        lock(&self.state).append(encoder, Part::Continued);
    }

    /// Appends the encoder's frame, if it has one. Succeeds if the operating system has that and all
    /// earlier frames.
    pub(super) fn commit(&self, encoder: &mut Encoder) -> io::Result<()> {
        let mut state = lock(&self.state);
        if encoder.payload_len() > 0 {
            state.append(encoder, Part::Last);
        }
        state.check_written()
    }

    /// The number of the latest commit, if the policy asks for a sync that it has not had.
    pub(crate) fn commit_to_sync(&self) -> Option<u64> {
        let commit = (self.policy == SyncPolicy::Always).then(|| lock(&self.state).commits);
        commit.filter(|&commit| !self.is_synced(commit))
    }

    fn is_synced(&self, commit: u64) -> bool {
        self.synced.load(Acquire) >= commit
    }

    pub(super) fn poll_synced(&self, commit: u64, waker: &Waker) -> SyncState {
        let mut state = lock(&self.state);
        // Checked under the lock, so that a sync which ends after this finds the waiter.
        if self.is_synced(commit) {
            return SyncState::Synced;
        }
        let can_sync = state.is_reliable() && state.written >= commit;
        let failure = if can_sync { None } else { state.check().err() };
        match failure {
            Some(failure) if state.remedy() == Some(Remedy::Closed) => {
                SyncState::Lost(failure.into())
            }
            // The syncer tries again at its next tick.
            Some(failure) => {
                state.waiters.add(commit, waker);
                SyncState::Delayed(failure.into())
            }
            None => {
                state.waiters.add(commit, waker);
                drop(state);
                self.syncer.get().into_iter().for_each(Thread::unpark);
                SyncState::Pending
            }
        }
    }

    pub(super) fn sync_unless_busy(&self, commit: u64) {
        if !self.is_synced(commit)
            && let Ok(syncing) = self.syncing.try_lock()
        {
            // Polling finds the failure.
            let _ = self.sync_and_wake(syncing);
        }
    }

    /// Ends a fault if there is room again, and starts one if a file has been deleted.
    pub(crate) fn check_files(&self) {
        let mut state = lock(&self.state);
        if state.fault.is_some() {
            state.flush_backlog();
        }
        let is_snapshot_deleted = state.snapshot.as_ref().is_some_and(|file| file.is_deleted());
        if is_snapshot_deleted || state.segments().any(|log| log.file.is_deleted()) {
            let cause = "it or a file before it was deleted; \
                         if the folder is still there, saving a snapshot stores the data again";
            let generation = state.current.generation;
            let cause = io::Error::new(io::ErrorKind::NotFound, cause);
            state.fail(Remedy::RequestedSnapshot, generation, &cause);
        }
    }

    /// Drops the commits that do not fit and asks for a snapshot, if that takes less space than they do.
    pub(crate) fn prefer_snapshot(&self, snapshot_bytes: impl FnOnce() -> u64) {
        let unwritten = lock(&self.state).unwritten_len();
        if unwritten > 0 && unwritten / 2 > snapshot_bytes() {
            let mut state = lock(&self.state);
            if state.unwritten_len() >= unwritten {
                state.abandon();
            }
        }
    }

    /// Puts what has been written on disk. Fails unless that is all that has been committed.
    pub(crate) fn sync(&self) -> io::Result<()> {
        self.sync_and_wake(lock(&self.syncing))
    }

    fn sync_and_wake(&self, syncing: MutexGuard<'_, ()>) -> io::Result<()> {
        let outcome = self.sync_files();
        drop(syncing);
        self.wake_up_to(if outcome.is_ok() { self.synced.load(Acquire) } else { u64::MAX });
        outcome
    }

    fn wake_up_to(&self, commit: u64) {
        let wakers = lock(&self.state).waiters.take_up_to(commit);
        wakers.into_iter().for_each(Waker::wake);
    }

    fn sync_files(&self) -> io::Result<()> {
        let (unsynced, written, complete) = {
            let mut state = lock(&self.state);
            if !state.is_reliable() {
                return state.check();
            }
            let unsynced = state.segments().filter(|log| log.synced < log.written.end);
            let unsynced =
                unsynced.map(|log| (log.generation, log.file.clone(), log.written.clone()));
            (Vec::from_iter(unsynced), state.written, state.check_written())
        };
        for (generation, file, last) in unsynced {
            let synced = file.sync();
            if synced.is_ok() {
                // If this fails, the earlier mark stays, and it is still true.
                let _ = frame::write_sync_mark(&*file, &last);
            }
            lock(&self.state).note_sync(generation, last.end, synced)?;
        }
        self.synced.store(written, Release);
        complete
    }

    /// The log to create for the next snapshot. There is none if the current one has been waiting
    /// for a snapshot since it was created, so that repeated attempts do not leave a file each.
    pub(crate) fn next_generation(&self) -> Option<Generation> {
        let state = lock(&self.state);
        let current = &state.current;
        let is_unused = !state.is_reliable()
            && !state.is_abandoned()
            && current.file.len().is_ok_and(|len| len == LOG_START);
        (!is_unused).then(|| current.generation.next())
    }

    /// Switches to the log that [`next_generation`](Self::next_generation) asked for, and returns the
    /// generation of the snapshot to write. The caller holds the keyspace. Nothing waits for the disk.
    pub(crate) fn rotate(&self, next: Option<Segment>) -> Generation {
        let state = &mut *lock(&self.state);
        match next {
            Some(next) => {
                let mut old = std::mem::replace(&mut state.current, next);
                old.queue(&frame::seal(old.len), Part::Last);
                state.sealed.push_back(old);
                state.flush_backlog();
            }
            // The file is empty, so a failure to truncate it does no harm.
            None => drop(state.current.discard_unwritten()),
        }
        state.current.generation
    }

    /// Closes the files that `snapshot`, of `generation`, has replaced, and clears their faults.
    pub(crate) fn adopt_snapshot(&self, snapshot: Arc<dyn File>, generation: Generation) {
        let mut state = lock(&self.state);
        state.snapshot = Some(snapshot);
        state.sealed.clear();
        if let Some(fault) = state.fault.as_mut().filter(|fault| fault.generation < generation) {
            fault.remedy = Remedy::Retry;
        }
        state.flush_backlog();
    }

    /// Syncs the log and its mark, and refuses all later writes.
    pub(crate) fn close(&self) -> io::Result<()> {
        let synced = self.sync();
        let mut state = lock(&self.state);
        let (generation, message) = (state.current.generation, "the store is closed".into());
        let kind = io::ErrorKind::Other;
        state.fault = Some(Fault { remedy: Remedy::Closed, generation, kind, message });
        let (file, len) = (state.current.file.clone(), state.current.len);
        drop(state);
        self.wake_up_to(u64::MAX);
        synced?;
        file.truncate(len)?;
        file.sync()
    }
}

impl State {
    fn segments(&mut self) -> impl Iterator<Item = &mut Segment> {
        self.sealed.iter_mut().chain([&mut self.current])
    }

    fn remedy(&self) -> Option<Remedy> {
        self.fault.as_ref().map(|fault| fault.remedy)
    }

    /// Whether the files hold what has been written to them, and may be written to.
    fn is_reliable(&self) -> bool {
        self.remedy() <= Some(Remedy::Retry)
    }

    /// Whether only a later snapshot can store what is committed to the current log.
    fn is_abandoned(&self) -> bool {
        let is_current = |fault: &Fault| fault.generation == self.current.generation;
        !self.is_reliable() && self.fault.as_ref().is_some_and(is_current)
    }

    fn is_written(&self) -> bool {
        let mut logs = self.sealed.iter().chain([&self.current]);
        self.is_reliable() && logs.all(|log| log.backlog_len() == 0)
    }

    fn check(&self) -> io::Result<()> {
        match &self.fault {
            Some(fault) => Err(io::Error::new(fault.kind, fault.message.clone())),
            None => Ok(()),
        }
    }

    /// Fails unless the operating system has every frame.
    fn check_written(&self) -> io::Result<()> {
        if self.is_written() { Ok(()) } else { self.check() }
    }

    fn fail(&mut self, remedy: Remedy, generation: Generation, cause: &io::Error) {
        if let Some(fault) = self.fault.as_mut().filter(|fault| fault.remedy >= remedy) {
            if remedy > Remedy::Retry {
                fault.generation = fault.generation.max(generation);
            }
            return;
        }
        let message = format!("{}: {cause}", Name::Log(generation));
        tracing::error!("writes are refused until the log can be written again: {message}");
        self.fault = Some(Fault { remedy, generation, kind: cause.kind(), message });
    }

    fn append(&mut self, encoder: &mut Encoder, part: Part) {
        let generation = self.current.generation;
        encoder.flush(self.current.len, part, |frame| {
            self.appended += frame.len() as u64;
            self.headroom = (2 * frame.len() as u64).clamp(self.headroom, MAX_HEADROOM);
            if self.is_written() {
                let written = self.current.write(frame, part);
                if let Err(cause) = written.and_then(|()| self.current.reserve(self.headroom)) {
                    self.fail(Remedy::Retry, generation, &cause);
                }
            } else if part == Part::Continued && self.current.backlog_len() > MAX_BACKLOG {
                self.abandon();
            } else if !self.is_abandoned() {
                self.current.queue(frame, part);
            }
        });
        self.commits += u64::from(part == Part::Last);
        self.note_written();
    }

    fn note_written(&mut self) {
        if self.is_written() {
            self.written = self.commits;
        }
    }

    /// The bytes of the commits that a fault keeps from the files, in whole or in part.
    fn unwritten_len(&mut self) -> u64 {
        if self.remedy() != Some(Remedy::Retry) || self.is_written() {
            return 0;
        }
        self.segments().map(|log| log.len - log.written.end).sum()
    }

    /// Drops the commits that do not fit, to make room for a snapshot that has their effects.
    fn abandon(&mut self) {
        // An unfinished commit that stays in its file does no harm.
        self.segments().for_each(|log| drop(log.discard_unwritten()));
        let cause = io::Error::new(io::ErrorKind::StorageFull, "a long commit did not fit");
        self.fail(Remedy::Snapshot, self.current.generation, &cause);
    }

    /// Writes the backlogs in order and preallocates space. If that works, the fault is over.
    fn flush_backlog(&mut self) {
        if !self.is_reliable() {
            return;
        }
        let (generation, headroom) = (self.current.generation, self.headroom);
        let flushed = self
            .segments()
            .try_for_each(|log| log.flush().map_err(|cause| (log.generation, cause)));
        self.note_written();
        let reserve = |()| self.current.reserve(headroom).map_err(|cause| (generation, cause));
        match flushed.and_then(reserve) {
            Err((generation, cause)) => self.fail(Remedy::Retry, generation, &cause),
            Ok(()) if self.fault.take().is_some() => {
                tracing::info!("the log can be written again, and writes have resumed");
            }
            Ok(()) => {}
        }
    }

    fn note_sync(
        &mut self,
        generation: Generation,
        len: u64,
        outcome: io::Result<()>,
    ) -> io::Result<()> {
        // A snapshot may have replaced the log meanwhile.
        let Some(log) = self.segments().find(|log| log.generation == generation) else {
            return Ok(());
        };
        if let Err(cause) = outcome {
            self.fail(Remedy::Snapshot, generation, &cause);
            return self.check();
        }
        log.synced = len;
        if let Some(finished) = self.sealed.pop_front_if(|log| log.synced == log.len) {
            // This only frees the preallocated space.
            let _ = finished.file.truncate(finished.len);
        }
        Ok(())
    }
}
