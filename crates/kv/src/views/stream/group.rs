//! The view of a consumer group.

use std::ops::RangeBounds;
use std::time::Duration;

use stream_log::GroupMut;

use super::{
    Claim, Claimed, Claims, Deletion, Entry, EntryBuf, Group, GroupChange, Id, Pending, Position,
    RefPolicy, Release, StreamChange, StreamView,
};
use crate::base::{Error, Result};
use crate::write::Edit;

/// A consumer group of a stream. See [`StreamView::group`], and [`GroupMut`] for details and costs.
///
/// Every call fails with [`Error::NoSuchKey`] or [`stream_log::Error::NoSuchGroup`] if the group is
/// not there. To wait for entries, use [`ReadGroup`](super::ReadGroup).
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// let id = db.stream("jobs").append([("resize", "a.png")])?;
/// let mut workers = db.stream("jobs").group_or_create("workers", kv::stream::Position::START)?;
/// assert_eq!(workers.read("ada", 10)?[0].id(), id);
/// assert_eq!(workers.ack([id])?, 1);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Debug)]
pub struct GroupView<'a> {
    pub(super) stream: StreamView<'a>,
    pub(super) name: &'a [u8],
}

/// An entry that a group has delivered, perhaps not for the first time. `E` is an owned entry, or an
/// [`Entry`] that borrows the stream.
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// let id = db.stream("jobs").append([("resize", "a.png")])?;
/// db.stream("jobs").group_or_create("workers", kv::stream::Position::START)?.read("ada", 1)?;
/// db.stream("jobs").delete(id)?;
/// let delivery = db.stream("jobs").group("workers").read_history("ada", .., 10)?.remove(0);
/// assert_eq!((delivery.id, delivery.entry), (id, None));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery<E = EntryBuf> {
    /// Its ID.
    pub id: Id,
    /// The entry, unless it has been deleted since it became pending.
    pub entry: Option<E>,
    /// Why it was delivered.
    pub origin: Origin,
}

/// Why a [`Delivery`] was made.
///
/// ```
/// use kv::stream::{Origin, Position};
/// # let mut db = kv::Keyspace::new();
/// db.stream("jobs").append([("resize", "a.png")])?;
/// let mut workers = db.stream("jobs").group_or_create("workers", Position::START)?;
/// workers.read("ada", 1)?;
/// let taken = workers.reclaim("bob", std::time::Duration::ZERO, 10)?;
/// assert!(matches!(taken[0].origin, Origin::Reclaimed { deliveries: 1, .. }));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The group had not delivered it before.
    New,
    /// The consumer already held it.
    History,
    /// It was released, or taken over from a consumer.
    #[non_exhaustive]
    Reclaimed {
        /// How long it had been idle.
        idle: Duration,
        /// How often it had been delivered.
        deliveries: u64,
    },
    /// It had been delivered too often. See [`GroupView::take_dead_letters`].
    #[non_exhaustive]
    DeadLetter {
        /// How often it had been delivered.
        deliveries: u64,
    },
}

/// What a call of [`GroupView::auto_claim`] did.
///
/// ```
/// use kv::stream::{Claim, Id, Position};
/// # let mut db = kv::Keyspace::new();
/// db.stream("jobs").append([("resize", "a.png")])?;
/// let mut workers = db.stream("jobs").group_or_create("workers", Position::START)?;
/// workers.read("ada", 1)?;
/// let claims = workers.auto_claim("bob", Id::MIN, 10, Claim::default())?;
/// assert_eq!((claims.claimed.len(), claims.next), (1, None));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AutoClaims {
    /// The entries claimed.
    pub claimed: Vec<EntryBuf>,
    /// IDs that stopped being pending because their entries had been deleted.
    pub deleted: Vec<Id>,
    /// The `start` of the next call, unless the scan is complete.
    pub next: Option<Id>,
}

impl From<Delivery<Entry<'_>>> for Delivery {
    #[inline]
    fn from(Delivery { id, entry, origin }: Delivery<Entry<'_>>) -> Self {
        Self { id, entry: entry.map(Into::into), origin }
    }
}

impl<'a> GroupView<'a> {
    /// The group itself, to inspect its position, consumers and pending entries.
    pub fn get(self) -> Result<Group<'a>> {
        Ok(self.stream.read()?.ok_or(Error::NoSuchKey)?.group(self.name)?)
    }

    /// Delivers up to `limit` new entries to `consumer`, which holds them until they are
    /// acknowledged or claimed.
    pub fn read(&mut self, consumer: impl AsRef<[u8]>, limit: usize) -> Result<Vec<EntryBuf>> {
        self.edit(|editor| {
            Ok(editor.read(consumer.as_ref(), limit, false).map(Into::into).collect())
        })
    }

    /// Delivers again up to `limit` of the entries that `consumer` holds in a range of IDs.
    pub fn read_history(
        &mut self,
        consumer: impl AsRef<[u8]>,
        ids: impl RangeBounds<Id>,
        limit: usize,
    ) -> Result<Vec<Delivery>> {
        self.edit(|editor| Ok(copy(editor.read_history(consumer.as_ref(), ids, limit))))
    }

    /// Acknowledges entries, and returns how many were pending.
    pub fn ack(&mut self, ids: impl IntoIterator<Item = Id>) -> Result<usize> {
        self.edit(|editor| Ok(ids.into_iter().filter(|&id| editor.ack(id)).count()))
    }

    /// Acknowledges an entry, then deletes it under `refs`. See [`Stream::ack_and_delete`].
    ///
    /// [`Stream::ack_and_delete`]: stream_log::Stream::ack_and_delete
    pub fn ack_and_delete(&mut self, id: Id, refs: RefPolicy) -> Result<Deletion> {
        let name = self.name;
        self.stream.edit(|stream, edit| {
            let len = stream.len();
            let outcome = stream.ack_and_delete(name, id, refs)?;
            if outcome != Deletion::NotFound {
                edit.record_unwatched(|| StreamChange::Group {
                    name,
                    change: GroupChange::Ack(id),
                });
            }
            if stream.len() < len {
                edit.record(|| StreamChange::Delete { id, refs });
            } else if outcome == Deletion::Deleted {
                edit.record_unwatched(|| StreamChange::Delete { id, refs });
            }
            Ok(outcome)
        })
    }

    /// Gives `consumer` those of `ids` that meet `terms`.
    pub fn claim(
        &mut self,
        consumer: impl AsRef<[u8]>,
        ids: impl IntoIterator<Item = Id>,
        terms: Claim,
    ) -> Result<Vec<EntryBuf>> {
        self.claim_with(consumer, ids, terms, |claims| copy_claimed(&claims))
    }

    /// Like [`claim`](Self::claim), but passes the entries to `visit` instead of copying them.
    ///
    /// ```
    /// # use kv::stream::{Claim, Position};
    /// # let mut db = kv::Keyspace::new();
    /// let id = db.stream("jobs").append([("video", vec![0; 1 << 20])])?;
    /// db.stream("jobs").create_group("encoders", Position::START)?;
    /// let mut group = db.stream("jobs").group("encoders");
    /// let terms = Claim::default().force();
    /// assert_eq!(group.claim_with("worker-2", [id], terms, |claims| claims.claimed.len())?, 1);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn claim_with<R>(
        &mut self,
        consumer: impl AsRef<[u8]>,
        ids: impl IntoIterator<Item = Id>,
        terms: Claim,
        visit: impl FnOnce(Claims<'_>) -> R,
    ) -> Result<R> {
        self.edit_as(consumer.as_ref(), |editor, consumer| {
            let claims = editor.group.claim(consumer, ids, terms, editor.now);
            editor.record_claims(consumer, &claims.claimed, &claims.deleted);
            visit(claims)
        })
    }

    /// Scans from `start` for up to `limit` entries that meet `terms`, and gives them to
    /// `consumer`.
    pub fn auto_claim(
        &mut self,
        consumer: impl AsRef<[u8]>,
        start: Id,
        limit: usize,
        terms: Claim,
    ) -> Result<AutoClaims> {
        self.auto_claim_with(consumer, start, limit, terms, |claims, next| AutoClaims {
            claimed: copy_claimed(&claims),
            deleted: claims.deleted,
            next,
        })
    }

    /// Like [`auto_claim`](Self::auto_claim), but passes the entries to `visit` instead of copying
    /// them. It also gets the `start` of the next call, unless the scan is complete.
    ///
    /// ```
    /// # use kv::stream::{Claim, Id, Position};
    /// # let mut db = kv::Keyspace::new();
    /// db.stream("jobs").append([("resize", "a.png")])?;
    /// let second = db.stream("jobs").append([("resize", "b.png")])?;
    /// db.stream("jobs").create_group("workers", Position::START)?;
    /// let mut group = db.stream("jobs").group("workers");
    /// group.read("ada", 2)?;
    /// let step = group.auto_claim_with("bob", Id::MIN, 1, Claim::default(), |claims, next| {
    ///     (claims.claimed.len(), next)
    /// })?;
    /// assert_eq!(step, (1, Some(second)));
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn auto_claim_with<R>(
        &mut self,
        consumer: impl AsRef<[u8]>,
        start: Id,
        limit: usize,
        terms: Claim,
        visit: impl FnOnce(Claims<'_>, Option<Id>) -> R,
    ) -> Result<R> {
        self.edit_as(consumer.as_ref(), |editor, consumer| {
            let (claims, next) = editor.group.auto_claim(consumer, start, limit, terms, editor.now);
            editor.record_claims(consumer, &claims.claimed, &claims.deleted);
            visit(claims, next)
        })
    }

    /// Gives `consumer` up to `limit` entries that are released or have been idle for `min_idle`,
    /// the longest idle first.
    pub fn reclaim(
        &mut self,
        consumer: impl AsRef<[u8]>,
        min_idle: Duration,
        limit: usize,
    ) -> Result<Vec<Delivery>> {
        self.edit(|editor| Ok(copy(editor.reclaim(consumer.as_ref(), min_idle, limit))))
    }

    /// Returns pending entries to the group, so that any consumer can claim them at once. Returns
    /// how many there were.
    pub fn release(&mut self, ids: impl IntoIterator<Item = Id>, why: Release) -> Result<usize> {
        self.release_by(ids, |group, id| group.release(id, why))
    }

    /// Like [`release`](Self::release), but entries that are not pending become so.
    pub fn force_release(
        &mut self,
        ids: impl IntoIterator<Item = Id>,
        why: Release,
    ) -> Result<usize> {
        self.release_by(ids, |group, id| group.force_release(id, why))
    }

    fn release_by(
        &mut self,
        ids: impl IntoIterator<Item = Id>,
        release: impl Fn(&mut GroupMut<'_>, Id) -> bool,
    ) -> Result<usize> {
        self.edit(|editor| {
            let released = |id| release(&mut editor.group, id).then(|| editor.record_pending(id));
            Ok(ids.into_iter().filter_map(released).count())
        })
    }

    /// Acknowledges and returns up to `limit` entries that have been delivered more than
    /// `max_deliveries` times. Append them elsewhere in the same transaction to lose none.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// let id = db.stream("jobs").append([("resize", "corrupt.png")])?;
    /// let mut workers = db.stream("jobs").group_or_create("workers", kv::stream::Position::START)?;
    /// workers.read("ada", 1)?;
    /// workers.reclaim("bob", std::time::Duration::ZERO, 1)?;
    /// assert_eq!(workers.take_dead_letters(1, 10)?[0].id, id);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn take_dead_letters(
        &mut self,
        max_deliveries: u64,
        limit: usize,
    ) -> Result<Vec<Delivery>> {
        self.edit(|editor| {
            editor.edit.mark_returns_data();
            let letters = editor.group.take_dead_letters(max_deliveries, limit).into_iter();
            let taken = letters.map(|letter| {
                editor.record(GroupChange::Ack(letter.id));
                let origin = Origin::DeadLetter { deliveries: letter.deliveries };
                Delivery { id: letter.id, entry: letter.entry.map(Into::into), origin }
            });
            Ok(taken.collect())
        })
    }

    /// Sets where the group reads next, backward or forward.
    pub fn set_position(&mut self, position: Position) -> Result<()> {
        self.edit(|editor| {
            editor.group.set_position(position);
            editor.record(GroupChange::Position(position));
            Ok(())
        })
    }

    /// Adds a consumer, and returns whether it is new.
    pub fn create_consumer(&mut self, name: impl AsRef<[u8]>) -> Result<bool> {
        self.edit(|editor| Ok(editor.ensure_consumer(name.as_ref())))
    }

    /// Removes a consumer, and returns how many entries it held. They stop being pending.
    pub fn remove_consumer(&mut self, name: impl AsRef<[u8]>) -> Result<Option<usize>> {
        self.edit(|editor| {
            let held = editor.group.remove_consumer(&name);
            Ok(held.inspect(|_| editor.record(GroupChange::RemoveConsumer(name.as_ref()))))
        })
    }

    #[inline]
    pub(super) fn edit<R>(
        &mut self,
        job: impl FnOnce(&mut GroupEditor<'_, '_>) -> Result<R>,
    ) -> Result<R> {
        let (name, now) = (self.name, self.stream.at.keyspace.now().as_millis());
        self.stream.edit(|stream, edit| {
            let mut editor =
                GroupEditor { group: stream.group_mut(name)?, name, now, may_serve: false, edit };
            let result = job(&mut editor);
            editor.edit.notify_only(editor.may_serve.then_some(name));
            result
        })
    }

    fn edit_as<R>(
        &mut self,
        consumer: &[u8],
        job: impl FnOnce(&mut GroupEditor<'_, '_>, &[u8]) -> R,
    ) -> Result<R> {
        self.edit(|editor| {
            editor.ensure_consumer(consumer);
            Ok(job(editor, consumer))
        })
    }
}

/// A group that is being written to. It logs an effect for each change.
pub(super) struct GroupEditor<'a, 'e> {
    pub(super) group: GroupMut<'a>,
    name: &'a [u8],
    now: u64,
    /// A change may have given the group's waiters an entry, or a time at which one will be idle.
    may_serve: bool,
    edit: &'a mut Edit<'e>,
}

impl<'a> GroupEditor<'a, '_> {
    #[inline]
    fn record(&mut self, change: GroupChange<'_>) {
        self.may_serve |= !matches!(
            change,
            GroupChange::Ack(_) | GroupChange::Consumer { .. } | GroupChange::RemoveConsumer(_)
        );
        self.edit.record_unwatched(|| StreamChange::Group { name: self.name, change });
    }

    fn record_pending(&mut self, id: Id) {
        self.may_serve = true;
        self.edit.record_unwatched(|| {
            let change = match self.group.as_group().get_pending(id) {
                Some(Pending { id, consumer, delivered_at, deliveries }) => {
                    GroupChange::Pending { id, consumer, delivered_at, deliveries }
                }
                None => GroupChange::Ack(id),
            };
            StreamChange::Group { name: self.name, change }
        });
    }

    /// Logs when a consumer was last seen and last active.
    fn record_consumer(&mut self, name: &[u8]) {
        if let Some(consumer) = self.group.as_group().consumer(name) {
            let (seen_at, active_at) = (consumer.seen_at(), consumer.active_at());
            self.record(GroupChange::Consumer { name, seen_at, active_at });
        }
    }

    fn record_claims(&mut self, consumer: &[u8], claimed: &[Claimed<'_>], deleted: &[Id]) {
        deleted.iter().for_each(|&id| self.record(GroupChange::Ack(id)));
        claimed.iter().for_each(|claimed| self.record_pending(claimed.entry.id()));
        if !claimed.is_empty() || !deleted.is_empty() {
            self.record_consumer(consumer);
        }
    }

    /// Creates a consumer and logs that. A read or claim would create it without logging.
    fn ensure_consumer(&mut self, name: &[u8]) -> bool {
        let is_new = self.group.create_consumer(name, self.now);
        if is_new {
            self.record_consumer(name);
        }
        self.edit.note_poll();
        is_new
    }

    fn ack(&mut self, id: Id) -> bool {
        self.group.ack(id).then(|| self.record(GroupChange::Ack(id))).is_some()
    }

    pub(super) fn read(
        &mut self,
        consumer: &[u8],
        limit: usize,
        no_ack: bool,
    ) -> stream_log::Batch<'a> {
        self.ensure_consumer(consumer);
        let batch = match no_ack {
            true => self.group.read_no_ack(consumer, limit, self.now),
            false => self.group.read(consumer, limit, self.now),
        };
        if !batch.is_empty() {
            if no_ack {
                self.edit.mark_returns_data();
            }
            self.record(GroupChange::Read { consumer, count: batch.len(), at: self.now, no_ack });
        }
        batch
    }

    pub(super) fn read_history(
        &mut self,
        consumer: &[u8],
        ids: impl RangeBounds<Id>,
        limit: usize,
    ) -> Vec<Delivery<Entry<'a>>> {
        self.ensure_consumer(consumer);
        let history = self.group.read_history(consumer, ids, limit, self.now);
        if history.iter().any(|(_, entry)| entry.is_some()) {
            self.record_consumer(consumer);
        }
        let deliver = |(id, entry): (Id, Option<Entry<'a>>)| {
            if entry.is_some() {
                self.record_pending(id);
            }
            Delivery { id, entry, origin: Origin::History }
        };
        history.into_iter().map(deliver).collect()
    }

    pub(super) fn reclaim(
        &mut self,
        consumer: &[u8],
        min_idle: Duration,
        limit: usize,
    ) -> Vec<Delivery<Entry<'a>>> {
        self.ensure_consumer(consumer);
        let claimed = self.group.reclaim(consumer, millis(min_idle), limit, self.now);
        self.record_claims(consumer, &claimed, &[]);
        let deliver = |Claimed { entry, idle, earlier_deliveries: deliveries, .. }: Claimed<'a>| {
            let origin = Origin::Reclaimed { idle: Duration::from_millis(idle), deliveries };
            Delivery { id: entry.id(), entry: Some(entry), origin }
        };
        claimed.into_iter().map(deliver).collect()
    }
}

fn copy(deliveries: Vec<Delivery<Entry<'_>>>) -> Vec<Delivery> {
    deliveries.into_iter().map(Into::into).collect()
}

fn copy_claimed(claims: &Claims<'_>) -> Vec<EntryBuf> {
    claims.claimed.iter().map(|claimed| claimed.entry.into()).collect()
}

pub(super) fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}
