//! The trait by which a store, or a replica, receives a keyspace's writes.

use std::io;
use std::sync::Arc;

#[cfg(doc)]
use super::Keyspace;
use super::{Effect, PendingSync};
#[cfg(doc)]
use crate::base::Error;

/// Receives the effects of a keyspace's writes.
///
/// ```
/// use std::io;
///
/// /// Copies every write to another keyspace.
/// struct Replica(kv::Db);
///
/// impl kv::Log for Replica {
///     fn record(&mut self, effect: &kv::Effect<'_>) {
///         self.0.lock().apply(effect.clone()).expect("the replica has had every effect");
///     }
///
///     fn commit(&mut self) -> io::Result<()> {
///         Ok(())
///     }
/// }
///
/// let (mut db, replica) = (kv::Keyspace::new(), kv::Db::new());
/// db.attach_log(Replica(replica.clone()))?;
/// db.set("tags").insert("new")?;
/// assert!(replica.read().set("tags").contains("new")?);
/// # Ok::<(), kv::Error>(())
/// ```
pub trait Log: Send + 'static {
    /// Called before the first write of a commit. After an error the write fails with [`Error::Log`]
    /// and changes nothing. Keys still expire meanwhile, so effects may come all the same.
    fn check(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// Takes the next effect. Those of a [transaction](Keyspace::transaction) come when it has
    /// succeeded, so none is ever undone.
    fn record(&mut self, effect: &Effect<'_>);

    /// Ends a transaction: the effects since the last commit have to be kept whole or not at all.
    /// After an error their writes fail with [`Error::Unstored`].
    fn commit(&mut self) -> io::Result<()>;

    /// Notes that a [long transaction](Keyspace::long_transaction) starts after the effects so far.
    fn mark(&mut self) {}

    /// Commits the effects before the latest [`mark`](Self::mark), and leaves the later ones for
    /// the next commit. It may be called again for the same mark. After an error, the next commit
    /// has to store them all, or fail.
    fn commit_to_mark(&mut self) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Called after a commit has succeeded. Returns the fsync that it still needs to count as stored,
    /// if any, which must cover all earlier commits too.
    ///
    /// A [`Db`](crate::Db) waits for it after unlocking, so that writers can share one. A keyspace
    /// with one owner waits at once.
    fn pending_sync(&mut self) -> Option<Arc<dyn PendingSync>> {
        None
    }

    /// Called after a failed commit. Says whether the log has kept the effects, to store them later.
    ///
    /// If so, `commit` is called again, with or without new effects, and succeeds once all are stored.
    /// If not, the log is never called again, and the keyspace refuses every write.
    fn retries(&self) -> bool {
        false
    }
}
