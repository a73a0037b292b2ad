//! The keyspace's side of its [`Log`]: admitting writes, passing on their effects, and committing.

use std::io;
use std::sync::Arc;

use sync_wrapper::SyncWrapper;

use super::commit::{Commit, PendingSync, RequiredSync};
use super::effect::{EffectBuffer, GroupChange, StreamChange};
use crate::base::{Error, LogError, Result};
use crate::storage::{DatabaseId, ValueRef};
use crate::write::{Change, Effect, Keyspace, Log};

impl Keyspace {
    /// Sends the effects of all later writes to `log`.
    ///
    /// Fails if the keyspace has a log, as one in a store does, or had one that failed.
    pub fn attach_log(&mut self, log: impl Log) -> Result<()> {
        match &self.journal.attached {
            Attached::Nothing => {
                self.journal.attached = Attached::Log(SyncWrapper::new(Box::new(log)))
            }
            Attached::Log(_) => return Err(Error::LogAttached),
            Attached::Failed(failure) => return Err(Error::Log(failure.clone())),
        }
        Ok(())
    }

    /// How many effects the keyspace has had, whether or not a log was attached. O(1).
    pub fn changes(&self) -> u64 {
        self.journal.changes
    }

    /// Fails with [`Error::Log`] if the log would refuse a write now.
    ///
    /// Once a transaction or a batch has been refused or has made a write, the same answer holds to
    /// its end, so that it is never refused in part.
    #[inline]
    pub fn check_writable(&mut self) -> Result<()> {
        if self.journal.admitted {
            return Ok(());
        }
        self.journal.check_log(self.mode.in_transaction || self.mode.in_batch).map_err(Error::Log)
    }

    /// Starts a write, unless the log refuses it.
    #[inline(always)]
    pub(crate) fn admit_write(&mut self) -> Result<()> {
        if !self.journal.admitted && !matches!(self.journal.attached, Attached::Nothing) {
            self.check_writable()?;
        }
        self.journal.admitted = true;
        Ok(())
    }

    /// Commits the log now, even in a batch, so that it has every write so far, and waits
    /// for its sync if it needs one. [`DbGuard::unlock`](crate::DbGuard::unlock) waits without the lock.
    ///
    /// Fails in a transaction, with [`Error::Unstored`] while the log has yet to store a write, and
    /// with [`Error::Log`] if it has failed for good.
    pub fn commit(&mut self) -> Result<()> {
        self.begin_commit().wait()
    }

    /// Commits, and leaves it to the caller to wait for the sync.
    pub(crate) fn begin_commit(&mut self) -> Commit {
        if let Err(error) = self.flush() {
            if error != Error::InTransaction {
                self.journal.required_sync = None;
            }
            return Commit::failed(error);
        }
        self.journal.required_sync = None;
        Commit::new(self.journal.sync.clone())
    }

    /// As [`commit`](Self::commit), but under a [`Db`](crate::Db)'s lock it waits for no sync.
    pub fn flush(&mut self) -> Result<()> {
        if self.mode.in_transaction {
            return Err(Error::InTransaction);
        }
        self.scope(|mode| mode.in_batch = false).finish_write()?;
        match (&self.journal.attached, &self.journal.unstored) {
            (Attached::Failed(failure), _) => Err(Error::Log(failure.clone())),
            (_, Some(failure)) => Err(Error::Unstored(failure.clone())),
            (_, None) => Ok(()),
        }
    }

    /// [Commits](Self::commit) after logging what is too frequent to log as it happens: when each
    /// consumer last polled its stream and found nothing. A store does this as it closes. O(n) in
    /// the keys if any consumer has.
    pub fn checkpoint(&mut self) -> Result<()> {
        if std::mem::take(&mut self.journal.has_unlogged_polls) {
            record_polls(self);
        }
        self.commit()
    }

    /// A [`transaction_without_rollback`](Self::transaction_without_rollback) that may turn out to
    /// run for long. In a [batch](Self::batch), it can then [commit the earlier
    /// writes](Self::commit_earlier), which would otherwise wait for its end.
    ///
    /// ```
    /// let mut keyspace = kv::Keyspace::new();
    /// keyspace.batch(|keyspace| {
    ///     keyspace.string("earlier").set("1")?;
    ///     keyspace.long_transaction(|keyspace| {
    ///         keyspace.string("later").set("2")?;
    ///         keyspace.commit_earlier() // A log now has "earlier", and not "later".
    ///     })
    /// })??;
    /// assert_eq!(keyspace.len(), 2);
    /// # Ok::<(), kv::Error>(())
    /// ```
    #[inline]
    pub fn long_transaction<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let is_outermost = !self.mode.in_transaction;
        if is_outermost && let Attached::Log(log) = &mut self.journal.attached {
            log.get_mut().mark();
        }
        self.transaction_without_rollback(|keyspace| {
            work(&mut keyspace.scope(|mode| mode.in_long_transaction |= is_outermost))
        })
    }

    /// Commits the writes made before the current [long transaction](Self::long_transaction), gives
    /// the waiters that they served their results, and waits for the sync if one is needed.
    ///
    /// Fails with [`Error::Unstored`] if the log cannot store them now; they then stay for the next
    /// commit. Anywhere but in a long transaction, this is [`commit`](Self::commit).
    pub fn commit_earlier(&mut self) -> Result<()> {
        if !self.mode.in_long_transaction {
            return self.commit();
        }
        let journal = &mut self.journal;
        match &mut journal.attached {
            Attached::Nothing => {}
            Attached::Failed(failure) => return Err(Error::Log(failure.clone())),
            Attached::Log(log) => {
                log.get_mut().commit_to_mark().map_err(|cause| Error::Unstored(cause.into()))?;
                (journal.unstored, journal.sync) = (None, log.get_mut().pending_sync());
            }
        }
        // No waiter is served during a transaction, so these all come before it.
        self.waiters.deliver(None, journal.sync.as_ref());
        Commit::new(journal.sync.clone()).wait()
    }

    /// Drops the log, if there is one, without committing it, so that the writes since the last
    /// commit are never stored. From then on every write and commit fails with [`Error::Log`] and
    /// `cause`. This is for work that cannot be finished or undone, as the program stops.
    pub fn abandon_log(&mut self, cause: io::Error) {
        if let Attached::Log(_) = self.journal.attached {
            self.journal.attached = Attached::Failed(cause.into());
            self.journal.admitted = false;
        }
    }
}

/// The log, and the state of the commit in progress. Every write changes it, so it shares no cache
/// line with what readers use.
#[derive(Default)]
#[repr(align(64))]
pub(crate) struct Journal {
    attached: Attached,
    changes: u64,
    pub(super) recomputation_bytes: u64,
    /// The log has admitted a write of this commit, so it is not asked again.
    admitted: bool,
    /// The log has refused a write of this transaction or batch.
    refusal: Option<LogError>,
    /// The log has effects that are not committed.
    uncommitted: bool,
    /// Why the log has not stored a write that was admitted.
    unstored: Option<LogError>,
    /// The sync that the latest commit needed. It may have been made since.
    sync: Option<Arc<dyn PendingSync>>,
    /// The sync that the current holder of the keyspace has to wait for.
    pub(crate) required_sync: Option<RequiredSync>,
    /// This commit removes data that its caller gets, as a pop does.
    pub(crate) returns_data: bool,
    /// A consumer has been seen later than the log says.
    pub(crate) has_unlogged_polls: bool,
    /// A transaction that may be undone is in progress, so effects go to `buffer` and not to the log.
    is_buffering: bool,
    buffer: EffectBuffer,
}

/// What [`Journal::roll_back`] returns to.
pub(super) struct JournalMark {
    changes: u64,
    buffered: usize,
    recomputation_bytes: u64,
    returns_data: bool,
    has_unlogged_polls: bool,
}

#[derive(Default)]
enum Attached {
    #[default]
    Nothing,
    Log(SyncWrapper<Box<dyn Log>>),
    /// A log that failed and does not retry.
    Failed(LogError),
}

impl Journal {
    #[inline]
    pub(crate) fn record<'a>(&mut self, effect: impl FnOnce() -> Effect<'a>) {
        self.changes += 1;
        if let Attached::Log(log) = &mut self.attached {
            let effect = effect();
            if self.is_buffering {
                return self.buffer.push(effect);
            }
            log.get_mut().record(&effect);
            self.uncommitted = true;
        }
    }

    /// Buffers effects, in place of logging them, until [`release`](Self::release).
    pub(super) fn mark(&mut self) -> JournalMark {
        self.is_buffering = true;
        let Self { changes, recomputation_bytes, returns_data, has_unlogged_polls, .. } = *self;
        JournalMark {
            changes,
            buffered: self.buffer.len(),
            recomputation_bytes,
            returns_data,
            has_unlogged_polls,
        }
    }

    pub(super) fn roll_back(&mut self, mark: &JournalMark) {
        self.buffer.truncate(mark.buffered);
        (self.changes, self.recomputation_bytes) = (mark.changes, mark.recomputation_bytes);
        (self.returns_data, self.has_unlogged_polls) = (mark.returns_data, mark.has_unlogged_polls);
    }

    pub(super) fn release(&mut self) {
        self.is_buffering = false;
        if let Attached::Log(log) = &mut self.attached {
            self.uncommitted |= self.buffer.len() > 0;
            self.buffer.drain(|effect| log.get_mut().record(effect));
        }
    }

    #[inline]
    pub(crate) fn record_change<'a, 'c: 'a>(
        &mut self,
        database: DatabaseId,
        key: &'a [u8],
        change: impl FnOnce() -> Change<'c>,
    ) {
        self.record(|| Effect::Key { database, key, change: change() });
    }

    /// Admits the writes of this commit without asking, if the log can store them later.
    pub(crate) fn admit_regardless(&mut self) {
        self.admitted |= matches!(self.attached, Attached::Log(_));
    }

    #[inline(always)]
    pub(super) fn has_log(&self) -> bool {
        matches!(self.attached, Attached::Log(_))
    }

    pub(crate) fn unstored(&self) -> Option<&LogError> {
        self.unstored.as_ref()
    }

    #[inline]
    pub(crate) fn pending_sync(&self) -> Option<&Arc<dyn PendingSync>> {
        self.sync.as_ref()
    }

    /// Makes the holder of the keyspace wait for the latest commit's sync, if it needs one.
    pub(crate) fn require_sync(&mut self, returns_data: bool) {
        if let Some(sync) = self.sync.clone() {
            let returns_data =
                returns_data || self.required_sync.as_ref().is_some_and(|it| it.returns_data);
            self.required_sync = Some(RequiredSync { sync, returns_data });
        }
    }

    /// Whether the log has kept an admitted write that it has not stored yet.
    #[inline]
    pub(crate) fn is_behind(&self) -> bool {
        self.unstored.is_some() && matches!(self.attached, Attached::Log(_))
    }

    #[inline]
    fn check_log(&mut self, keep_refusal: bool) -> Result<(), LogError> {
        match (&mut self.attached, &self.refusal) {
            (Attached::Nothing, _) => Ok(()),
            (Attached::Failed(failure), _) => Err(failure.clone()),
            (Attached::Log(_), Some(refusal)) if keep_refusal => Err(refusal.clone()),
            (Attached::Log(log), _) => log.get_mut().check().map_err(|cause| {
                let refusal = LogError::from(cause);
                self.refusal = keep_refusal.then(|| refusal.clone());
                refusal
            }),
        }
    }

    /// Fails if this commit has a write that the log did not store. Expiry alone is no such write.
    /// A pop that the log will store later succeeds, or nobody would ever get its item.
    ///
    /// It does not wait for a sync, but leaves that in [`required_sync`](Self::required_sync).
    #[inline(always)]
    pub(crate) fn commit(&mut self) -> Result<()> {
        let admitted = std::mem::take(&mut self.admitted);
        let returns_data = std::mem::take(&mut self.returns_data);
        if self.has_log() { self.commit_log(admitted, returns_data) } else { Ok(()) }
    }

    fn commit_log(&mut self, admitted: bool, returns_data: bool) -> Result<()> {
        let Attached::Log(log) = &mut self.attached else { return Ok(()) };
        self.refusal = None;
        let has_effects = std::mem::take(&mut self.uncommitted);
        let committed = if has_effects || self.unstored.is_some() {
            let log = log.get_mut();
            log.commit().map(|()| (self.unstored, self.sync) = (None, log.pending_sync()))
        } else {
            Ok(())
        };
        let Err(cause) = committed else {
            // Even a write that changed nothing waits, since it relies on earlier ones.
            if admitted {
                self.require_sync(returns_data);
            }
            return Ok(());
        };
        let failure = LogError::from(cause);
        if !log.get_mut().retries() {
            self.attached = Attached::Failed(failure.clone());
        }
        if !(admitted && has_effects) {
            return Ok(());
        }
        self.unstored = Some(failure.clone());
        if returns_data && self.is_behind() { Ok(()) } else { Err(Error::Unstored(failure)) }
    }
}

/// Logs the times of each consumer that has been seen since it last read or claimed an entry.
fn record_polls(keyspace: &mut Keyspace) {
    for database in DatabaseId::all() {
        for entry in keyspace.databases[database.index()].entries.iter() {
            let ValueRef::Stream(stream) = entry.get() else { continue };
            for (group_name, group) in stream.groups() {
                for consumer in group.consumers().filter(|it| it.active_at() != Some(it.seen_at()))
                {
                    let (name, seen_at) = (consumer.name(), consumer.seen_at());
                    let change =
                        GroupChange::Consumer { name, seen_at, active_at: consumer.active_at() };
                    keyspace.journal.record_change(database, entry.key(), || {
                        StreamChange::Group { name: group_name, change }.into()
                    });
                }
            }
        }
    }
}
