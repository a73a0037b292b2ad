//! Delivering entries, acknowledging them, and managing consumers.

use alloc::vec::Vec;
use core::fmt;
use core::ops::RangeBounds;

use super::position::LagInputs;
use super::state::State;
use super::undo::Steps;
use super::{Group, MAX_DELIVERIES, Pending, Position};
use crate::log::{Cursor, Log, Run};
use crate::pel::Record;
use crate::slab::Handle;
use crate::{Batch, Counters, Entry, Id, id};

/// A consumer group, borrowed mutably from its [`Stream`](crate::Stream).
///
/// The entries that it returns borrow the stream and not this handle, so they can be acknowledged
/// while they are being read. A consumer is created when it first reads or claims. `now` is the
/// time in milliseconds. In the costs, n is the number of entries, p the number of pending ones,
/// and k the number handled.
///
/// ```
/// use stream_log::{Position, Stream};
///
/// let mut jobs: Stream = (1..=3).map(|now| (now, [("job", "resize")])).collect();
/// let mut group = jobs.create_group("workers", Position::START)?;
/// for entry in group.read("ada", 2, 1000) {
///     assert!(group.ack(entry.id()));
/// }
/// assert_eq!((group.as_group().backlog(), group.as_group().pending_len()), (1, 0));
/// # Ok::<(), stream_log::Error>(())
/// ```
pub struct GroupMut<'a> {
    pub(super) log: &'a Log,
    pub(super) counters: &'a Counters,
    pub(super) state: &'a mut State,
    /// Where to record what changes, while the stream is recording.
    pub(super) undo: Option<&'a mut Steps>,
}

impl<'a> GroupMut<'a> {
    /// Borrows the group for reading. O(1).
    #[inline]
    pub fn as_group(&self) -> Group<'_> {
        Group { log: self.log, counters: self.counters, state: self.state }
    }

    /// Delivers up to `limit` new entries to `consumer`, which holds them until they are
    /// acknowledged or claimed. They are delivered whether or not the result is used. O(k), since
    /// the group remembers its place in the log; O(log n) more if blocks have moved since.
    #[inline]
    pub fn read(&mut self, consumer: impl AsRef<[u8]>, limit: usize, now: u64) -> Batch<'a> {
        let owner = self.touch_consumer(consumer.as_ref(), now);
        self.read_as(Some(owner), limit, now)
    }

    /// Delivers up to `limit` new entries that need no acknowledgement, and so are lost if the
    /// consumer dies. Costs as [`read`](Self::read) does.
    pub fn read_no_ack(&mut self, consumer: impl AsRef<[u8]>, limit: usize, now: u64) -> Batch<'a> {
        self.touch_consumer(consumer.as_ref(), now);
        self.read_as(None, limit, now)
    }

    /// The fast path is a read whose entries all lie in the block of the group's cursor.
    #[inline(always)]
    fn read_as(&mut self, owner: Option<Handle>, limit: usize, now: u64) -> Batch<'a> {
        let State { position, cursor, .. } = *self.state;
        let rest = self.log.resume(cursor, position.last_delivered_id);
        let (run, cursor, len) = match rest {
            Some(run)
                if (1..=run.len()).contains(&limit) && position.is_counting(self.counters) =>
            {
                let run = run.take(limit);
                let last = self.deliver(owner, now, &run, position.last_delivered_id);
                self.state.position = position.advanced_by(limit, last);
                self.state.cursor = cursor.after(&run);
                (run, cursor, limit)
            }
            _ => self.read_across_blocks(owner, limit, now),
        };
        Batch::starting_with(self.log, run, cursor, len)
    }

    /// Returns the first run that it delivered, a cursor in that block, and the number of entries.
    #[inline(never)]
    fn read_across_blocks(
        &mut self,
        owner: Option<Handle>,
        limit: usize,
        now: u64,
    ) -> (Run<'a>, Cursor, usize) {
        let State { position, cursor, .. } = *self.state;
        let (log, mut last, mut len) = (self.log, position.last_delivered_id, 0);
        let rest = log.resume(cursor, last);
        let (first_run, first_cursor) = match rest {
            Some(run) if run.is_empty() => log.next_run(cursor),
            Some(run) => (run, cursor),
            None => log.run_above(last),
        };
        let (mut run, mut cursor) = (first_run.take(limit), first_cursor);
        while !run.is_empty() {
            last = self.deliver(owner, now, &run, last);
            self.state.cursor = cursor.after(&run);
            len += run.len();
            if len == limit {
                break;
            }
            (run, cursor) = log.next_run(cursor);
            run = run.take(limit - len);
        }
        if len > 0 {
            self.state.position = if rest.is_some() && position.is_counting(self.counters) {
                position.advanced_by(len, last)
            } else {
                LagInputs::new(log, *self.counters).advance(
                    position,
                    len,
                    first_run.first_id(),
                    last,
                )
            };
        }
        (first_run, first_cursor, len)
    }

    /// Delivers again up to `limit` of the entries that `consumer` holds in a range of IDs: what a
    /// worker asks for when it restarts. An entry that has been deleted comes as `None`, and is
    /// not counted as delivered. O(k log n).
    ///
    /// ```
    /// use stream_log::{Id, Position, Stream};
    ///
    /// let mut jobs: Stream = (1..=3).map(|now| (now, [("job", "resize")])).collect();
    /// let mut group = jobs.create_group("workers", Position::START)?;
    /// group.read("ada", 2, 1000);
    /// group.ack(Id::new(1, 0));
    ///
    /// // After a restart, Ada asks for what she had not finished.
    /// let unfinished = group.read_history("ada", .., 10, 5000);
    /// assert!(unfinished.iter().map(|(id, _)| id.ms).eq([2]));
    /// # Ok::<(), stream_log::Error>(())
    /// ```
    pub fn read_history(
        &mut self,
        consumer: impl AsRef<[u8]>,
        ids: impl RangeBounds<Id>,
        limit: usize,
        now: u64,
    ) -> Vec<(Id, Option<Entry<'a>>)> {
        let owner = self.touch_consumer(consumer.as_ref(), now);
        let Some(ids) = id::closed(ids) else { return Vec::new() };
        let held: Vec<_> = self.state.held_by(owner, ids).take(limit).collect();
        let mut find = self.log.finder();
        let redeliver = |record: Record| {
            (record.id, find(record.id).inspect(|_| self.put(record.redelivered(owner, now))))
        };
        held.into_iter().map(redeliver).collect()
    }

    /// Acknowledges an entry, whoever holds it, and returns whether it was pending. O(log p), and
    /// O(1) in the order of delivery.
    #[inline]
    pub fn ack(&mut self, id: Id) -> bool {
        self.note_pending(id);
        self.state.remove_pending(id)
    }

    /// Moves the group, backward or forward. Pending entries stay. O(1).
    pub fn set_position(&mut self, position: Position) {
        self.state.position = position;
    }

    /// Adds a consumer, and returns whether it is new. O(log consumers).
    pub fn create_consumer(&mut self, name: impl AsRef<[u8]>, now: u64) -> bool {
        let before = self.state.consumers.len();
        self.handle_of(name.as_ref(), now);
        self.state.consumers.len() > before
    }

    /// Removes a consumer, and returns the number of entries that it held. Those stop being
    /// pending, so claim them first if they still matter. O(k log p), amortised.
    pub fn remove_consumer(&mut self, name: impl AsRef<[u8]>) -> Option<usize> {
        if let Some(steps) = &mut self.undo {
            steps.removing_consumer(self.state, name.as_ref());
        }
        self.state.remove_consumer(name.as_ref())
    }

    /// Adds a consumer or sets its times, when loading a saved stream. O(log consumers).
    pub fn restore_consumer(
        &mut self,
        name: impl AsRef<[u8]>,
        seen_at: u64,
        active_at: Option<u64>,
    ) {
        let handle = self.touch_consumer(name.as_ref(), seen_at);
        self.state.consumers[handle].active_at = active_at;
    }

    /// Makes an entry pending when loading a saved stream, whether or not the entry exists.
    /// O(log p).
    ///
    /// ```
    /// use stream_log::{Id, Pending, Position, Stream};
    ///
    /// let mut jobs = Stream::new();
    /// let mut group = jobs.create_group("workers", Position::START)?;
    /// let id = Id::new(7, 0);
    /// let saved = Pending { id, consumer: Some(b"ada"), delivered_at: 1000, deliveries: 2 };
    /// group.restore_pending(saved);
    /// assert_eq!(group.as_group().get_pending(id), Some(saved));
    /// # Ok::<(), stream_log::Error>(())
    /// ```
    pub fn restore_pending(&mut self, pending: Pending<'_>) {
        let Pending { id, consumer, delivered_at, deliveries } = pending;
        let owner = consumer.map(|name| self.handle_of(name, delivered_at));
        let delivered_at = if owner.is_some() { delivered_at } else { 0 };
        let deliveries = deliveries.min(MAX_DELIVERIES);
        self.put(Record { id, owner, delivered_at, deliveries });
    }

    /// Finds or creates a consumer, and notes that it has been seen.
    #[inline]
    pub(super) fn touch_consumer(&mut self, name: &[u8], now: u64) -> Handle {
        let handle = self.handle_of(name, now);
        self.state.consumers[handle].seen_at = now;
        handle
    }

    #[inline]
    fn handle_of(&mut self, name: &[u8], now: u64) -> Handle {
        if let Some(steps) = &mut self.undo {
            steps.consumer(self.state, name);
        }
        self.state.consumers.find(name).unwrap_or_else(|| self.state.add_consumer(name, now))
    }

    #[inline(always)]
    fn deliver(&mut self, owner: Option<Handle>, now: u64, run: &Run<'_>, previous: Id) -> Id {
        if let (Some(steps), Some(_)) = (&mut self.undo, owner) {
            steps.delivery(self.state, run);
        }
        self.state.deliver(owner, now, run, previous)
    }

    #[inline]
    pub(super) fn put(&mut self, record: Record) {
        self.note_pending(record.id);
        self.state.put(record);
    }

    #[inline(always)]
    fn note_pending(&mut self, id: Id) {
        if let Some(steps) = &mut self.undo {
            steps.pending(self.state, id);
        }
    }
}

impl Record {
    #[inline]
    pub(super) fn redelivered(self, owner: Handle, now: u64) -> Self {
        let deliveries = (self.deliveries + 1).min(MAX_DELIVERIES);
        Self { id: self.id, owner: Some(owner), delivered_at: now, deliveries }
    }
}

impl fmt::Debug for GroupMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_group().fmt(f)
    }
}
