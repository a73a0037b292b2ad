//! Iterators over entries.

use core::fmt;
use core::iter::FusedIterator;
use core::ops::RangeBounds;

use super::entry::Names;
use super::{Block, Entry, Log};
use crate::{Id, id};

/// The entries in a range of IDs, oldest first. Each end is looked up when it is first used.
///
/// Skipping by ID is cheaper than skipping by `nth`. `count` does not visit the entries.
#[derive(Clone)]
pub struct Range<'a> {
    log: &'a Log,
    front: Run<'a>,
    /// The first and last of the IDs that neither run has reached.
    middle: Option<(Id, Id)>,
    back: Run<'a>,
}

/// Neighbouring entries of one block.
#[derive(Clone, Copy)]
struct Run<'a> {
    block: &'a Block,
    names: Names<'a>,
    from: usize,
    to: usize,
    /// Where entry `from` starts.
    offset: usize,
}

impl<'a> Run<'a> {
    /// The entries of `block` from `first` through `last`.
    #[inline]
    fn within(block: &'a Block, first: Id, last: Id) -> Option<Self> {
        block.prefetch();
        let index = block.index();
        let to = if last == Id::MAX || index.last_id()? <= last {
            index.len()
        } else {
            index.count_through(last)
        };
        let from = if to == 0 || index.id(0) >= first { 0 } else { index.count_below(first) };
        if from >= to {
            return None;
        }
        let offset = block.start(from);
        block.prefetch_from(offset);
        Some(Self { block, names: block.names(), from, to, offset })
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.to - self.from
    }

    #[inline(always)]
    fn pop_front(&mut self) -> Entry<'a> {
        let (entry, end) = self.block.entry_from(self.from, self.offset, self.names);
        self.from += 1;
        self.offset = end;
        entry
    }

    #[inline(always)]
    fn pop_back(&mut self) -> Entry<'a> {
        self.to -= 1;
        self.block.entry_from(self.to, self.block.start(self.to), self.names).0
    }
}

impl<'a> Range<'a> {
    #[inline]
    pub(crate) fn new(log: &'a Log, ids: impl RangeBounds<Id>) -> Self {
        let empty = Run { block: &log.tail, names: Names::default(), from: 0, to: 0, offset: 0 };
        Self { log, front: empty, middle: id::closed(ids), back: empty }
    }

    /// The first `limit` entries, as an iterator that knows its length. O(log n).
    #[inline]
    pub fn oldest(mut self, limit: usize) -> Batch<'a> {
        if self.front.len() == 0 {
            self.refill_front();
        }
        Batch { len: self.len_up_to(limit, self.front.len()), range: self, newest_first: false }
    }

    /// The last `limit` entries, newest first, as an iterator that knows its length. O(log n).
    #[inline]
    pub fn newest(mut self, limit: usize) -> Batch<'a> {
        if self.back.len() == 0 {
            self.refill_back();
        }
        Batch { len: self.len_up_to(limit, self.back.len()), range: self, newest_first: true }
    }

    #[inline]
    fn len_up_to(&self, limit: usize, at_hand: usize) -> usize {
        if at_hand >= limit { limit } else { self.clone().count().min(limit) }
    }

    /// Gives the spent front run the next entries, and returns whether there were any.
    #[inline(always)]
    fn refill_front(&mut self) -> bool {
        // Passing the fields by value lets a caller's loop keep the iterator in registers.
        let run;
        (run, self.middle) = take_front(self.log, self.middle);
        match run {
            Some(run) => self.front = run,
            None => core::mem::swap(&mut self.front, &mut self.back),
        }
        self.front.len() > 0
    }

    #[inline(always)]
    fn refill_back(&mut self) -> bool {
        let run;
        (run, self.middle) = take_back(self.log, self.middle);
        match run {
            Some(run) => self.back = run,
            None => core::mem::swap(&mut self.front, &mut self.back),
        }
        self.back.len() > 0
    }
}

/// Splits the entries of `ids` into those of the first block, and the IDs that remain.
fn take_front(log: &Log, ids: Option<(Id, Id)>) -> (Option<Run<'_>>, Option<(Id, Id)>) {
    let Some((first, last)) = ids else { return (None, None) };
    let Some(run) = Run::within(log.block_from(first), first, last) else { return (None, None) };
    let goes_on = run.to == run.block.len() && !core::ptr::eq(run.block, &log.tail);
    let next = run.block.index().id(run.to - 1).successor();
    (Some(run), next.filter(|&next| goes_on && next <= last).map(|next| (next, last)))
}

/// Splits the entries of `ids` into those of the last block, and the IDs that remain.
fn take_back(log: &Log, ids: Option<(Id, Id)>) -> (Option<Run<'_>>, Option<(Id, Id)>) {
    let Some((first, last)) = ids else { return (None, None) };
    let run = log.block_through(last).and_then(|block| Run::within(block, first, last));
    let previous =
        run.filter(|run| run.from == 0).and_then(|run| run.block.index().id(0).predecessor());
    (run, previous.filter(|&previous| previous >= first).map(|previous| (first, previous)))
}

impl<'a> Iterator for Range<'a> {
    type Item = Entry<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Entry<'a>> {
        (self.front.len() > 0 || self.refill_front()).then(|| self.front.pop_front())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let at_hand = self.front.len() + self.back.len();
        (at_hand, Some(if self.middle.is_some() { self.log.len() } else { at_hand }))
    }

    fn count(self) -> usize {
        let middle = self.middle.map_or(0, |(first, last)| self.log.count(first, last));
        self.front.len() + middle + self.back.len()
    }

    fn last(mut self) -> Option<Entry<'a>> {
        self.next_back()
    }
}

impl DoubleEndedIterator for Range<'_> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<Self::Item> {
        (self.back.len() > 0 || self.refill_back()).then(|| self.back.pop_back())
    }
}

impl FusedIterator for Range<'_> {}

impl fmt::Debug for Range<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// A known number of entries from one end of a [`Range`].
#[derive(Clone)]
pub struct Batch<'a> {
    range: Range<'a>,
    len: usize,
    newest_first: bool,
}

impl Batch<'_> {
    /// Whether no entries are left. O(1).
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The last ID of a batch that runs oldest first, if that is in the block which it has reached.
    #[inline]
    pub(crate) fn last_id_at_hand(&self) -> Option<Id> {
        let run = &self.range.front;
        (1..=run.len()).contains(&self.len).then(|| run.block.index().id(run.from + self.len - 1))
    }

    /// Passes on the IDs of a batch that runs oldest first, without touching the entries' bytes.
    #[inline(always)]
    pub(crate) fn for_each_id(&self, mut visit: impl FnMut(Id)) {
        self.for_each_group_of_ids(|ids| ids.iter().copied().for_each(&mut visit));
    }

    /// The same, with at least one ID at a time.
    #[inline(always)]
    pub(crate) fn for_each_group_of_ids(&self, mut visit: impl FnMut(&[Id])) {
        let (mut range, mut left, mut room) = (self.range.clone(), self.len, [Id::MIN; 16]);
        while left > 0 && (range.front.len() > 0 || range.refill_front()) {
            let Run { block, from, .. } = range.front;
            let count = range.front.len().min(left).min(room.len());
            block.index().copy_ids(from, &mut room[..count]);
            visit(&room[..count]);
            range.front.from += count;
            left -= count;
        }
    }
}

impl<'a> Iterator for Batch<'a> {
    type Item = Entry<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Entry<'a>> {
        self.len = self.len.checked_sub(1)?;
        if self.newest_first { self.range.next_back() } else { self.range.next() }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len, Some(self.len))
    }

    fn count(self) -> usize {
        self.len
    }
}

impl ExactSizeIterator for Batch<'_> {}
impl FusedIterator for Batch<'_> {}

impl fmt::Debug for Batch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
