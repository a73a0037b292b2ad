//! Iterators over entries.

use core::iter::FusedIterator;
use core::ops::RangeBounds;
use core::{fmt, mem};

use super::{Cursor, Entry, Log, Place, Run};
use crate::{Id, id};

/// The entries in a range of IDs, oldest first. Each end is looked up when it is first used.
///
/// `count` does not visit the entries, and `nth` skips whole blocks.
///
/// ```
/// use stream_log::{Id, Stream};
///
/// let jobs: Stream = (1..=9).map(|now| (now, [("job", "resize")])).collect();
/// let range = jobs.range(Id::new(3, 0)..=Id::new(5, 0));
/// assert!(range.rev().map(|entry| entry.id().ms).eq([5, 4, 3]));
/// ```
#[derive(Clone)]
pub struct Range<'a> {
    log: &'a Log,
    front: Run<'a>,
    middle: Middle,
    back: Run<'a>,
}

/// The entries that neither end of a range has reached: those from `first` through `last` in the
/// blocks `start..end`.
#[derive(Clone, Copy)]
struct Middle {
    first: Id,
    last: Id,
    /// [`Place::FIRST`] until the front has been looked up.
    start: Place,
    /// [`Place::END`] until the back has been looked up.
    end: Place,
}

impl Middle {
    const ALL: Self = Self { first: Id::MIN, last: Id::MAX, start: Place::FIRST, end: Place::END };
    const NONE: Self = Self { start: Place::END, ..Self::ALL };

    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.start >= self.end
    }

    /// Takes the entries of the first block, which are none only if nothing is left.
    #[inline(always)]
    fn take_front<'a>(&mut self, log: &'a Log) -> Run<'a> {
        let (place, mut run) = if self.start == Place::FIRST && self.first != Id::MIN {
            let (place, run) = log.seek(self.first);
            (place, run.starting_at(self.first))
        } else {
            log.run(log.sealed.at_or_after(self.start))
        };
        if place >= self.end {
            self.start = Place::END;
            return Run::EMPTY;
        }
        self.start = place.successor();
        if let Some(stop) = self.last.successor()
            && log.sealed.last_id(place).is_none_or(|id| id >= self.last)
        {
            (run, self.start) = (run.below(stop), Place::END);
        }
        log.prefetch(place, run);
        run
    }

    /// Takes the entries of the last block that are in the range.
    fn take_back<'a>(&mut self, log: &'a Log) -> Run<'a> {
        let mut run = Run::EMPTY;
        if let (Place::END, Some(stop)) = (self.end, self.last.successor()) {
            (self.end, run) = log.seek(stop);
            run = run.below(stop);
        }
        if run.is_empty() {
            run = self.take_last_block(log);
        }
        if !run.is_empty() && run.first_id() <= self.first {
            (run, self.end) = (run.starting_at(self.first), Place::FIRST);
        }
        run
    }

    /// Takes the entries of the last block, whatever their IDs.
    #[inline(always)]
    fn take_last_block<'a>(&mut self, log: &'a Log) -> Run<'a> {
        let last = if self.end == Place::END && log.open.len() > 0 {
            Some(log.run(None))
        } else {
            log.sealed.before(self.end.min(Place::OPEN)).map(|block| log.run(Some(block)))
        };
        let run;
        (self.end, run) =
            last.filter(|&(place, _)| place >= self.start).unwrap_or((Place::FIRST, Run::EMPTY));
        run
    }

    fn count(&self, log: &Log) -> usize {
        if self.is_empty() {
            return 0;
        }
        let start = match (self.start, self.first) {
            (Place::FIRST, Id::MIN) => log.trimmed,
            (Place::FIRST, first) => log.rank_of(first),
            (start, _) => log.rank(start),
        };
        let end = match (self.end, self.last.successor()) {
            (Place::END, Some(stop)) => log.rank_of(stop),
            (end, _) => log.rank(end),
        };
        end.saturating_sub(start)
    }
}

impl<'a> Range<'a> {
    #[inline]
    pub(crate) fn new(log: &'a Log, ids: impl RangeBounds<Id>) -> Self {
        let middle = id::closed(ids).map(|(first, last)| Middle { first, last, ..Middle::ALL });
        Self { log, front: Run::EMPTY, middle: middle.unwrap_or(Middle::NONE), back: Run::EMPTY }
    }

    /// The first `limit` entries, as an iterator that knows its length. O(log n).
    #[inline]
    pub fn oldest(mut self, limit: usize) -> Batch<'a> {
        if self.front.is_empty() {
            self.refill_front();
        }
        let len = self.len_up_to(limit, self.front.len());
        Batch::new(self, len, Order::OldestFirst)
    }

    /// The last `limit` entries, newest first, as an iterator that knows its length. O(log n).
    #[inline]
    pub fn newest(mut self, limit: usize) -> Batch<'a> {
        if self.back.is_empty() {
            self.refill_back();
        }
        let len = self.len_up_to(limit, self.back.len());
        Batch::new(self, len, Order::NewestFirst)
    }

    #[inline]
    fn len_up_to(&self, limit: usize, in_runs: usize) -> usize {
        if in_runs >= limit { limit } else { self.clone().count().min(limit) }
    }

    /// Folds the first `limit` entries a block at a time, with one test for each entry.
    #[inline(always)]
    fn fold_front<B>(
        &mut self,
        mut limit: usize,
        mut state: B,
        mut step: impl FnMut(B, Entry<'a>) -> B,
    ) -> B {
        while limit > 0 && (!self.front.is_empty() || self.refill_front()) {
            let run = self.front.take(limit);
            (self.front.from, limit) = (run.to, limit - run.len());
            for at in run.from..run.to {
                state = step(state, run.entry(at));
            }
        }
        state
    }

    /// Gives the exhausted front run the next entries, and returns whether there were any.
    #[inline(never)]
    fn refill_front(&mut self) -> bool {
        if !self.middle.is_empty() {
            self.front = self.middle.take_front(self.log);
        }
        if self.front.is_empty() {
            mem::swap(&mut self.front, &mut self.back);
        }
        !self.front.is_empty()
    }

    /// The same for the back run. Reading the newest entries is common, and has a short path.
    #[inline(never)]
    fn refill_back(&mut self) -> bool {
        if (self.middle.first, self.middle.last) == (Id::MIN, Id::MAX) && !self.middle.is_empty() {
            self.back = self.middle.take_last_block(self.log);
        }
        !self.back.is_empty() || self.refill_back_within_bounds()
    }

    #[inline(never)]
    fn refill_back_within_bounds(&mut self) -> bool {
        if !self.middle.is_empty() {
            self.back = self.middle.take_back(self.log);
        }
        if self.back.is_empty() {
            mem::swap(&mut self.front, &mut self.back);
        }
        !self.back.is_empty()
    }
}

impl<'a> Iterator for Range<'a> {
    type Item = Entry<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Entry<'a>> {
        if self.front.is_empty() && !self.refill_front() {
            return None;
        }
        Some(self.front.pop_front())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let in_runs = self.front.len() + self.back.len();
        (in_runs, Some(if self.middle.is_empty() { in_runs } else { self.log.len() }))
    }

    fn count(self) -> usize {
        self.front.len() + self.middle.count(self.log) + self.back.len()
    }

    fn last(mut self) -> Option<Entry<'a>> {
        self.next_back()
    }

    #[inline]
    fn fold<B, F: FnMut(B, Entry<'a>) -> B>(mut self, state: B, step: F) -> B {
        self.fold_front(usize::MAX, state, step)
    }

    fn nth(&mut self, mut n: usize) -> Option<Entry<'a>> {
        while n >= self.front.len() {
            n -= mem::replace(&mut self.front, Run::EMPTY).len();
            if !self.refill_front() {
                return None;
            }
        }
        self.front.from += n;
        self.next()
    }
}

impl DoubleEndedIterator for Range<'_> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.back.is_empty() && !self.refill_back() {
            return None;
        }
        Some(self.back.pop_back())
    }

    fn nth_back(&mut self, mut n: usize) -> Option<Self::Item> {
        while n >= self.back.len() {
            n -= mem::replace(&mut self.back, Run::EMPTY).len();
            if !self.refill_back() {
                return None;
            }
        }
        self.back.to -= n;
        self.next_back()
    }
}

impl FusedIterator for Range<'_> {}

impl fmt::Debug for Range<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// A known number of entries from one end of a [`Range`].
///
/// The first step from its back has to find that end, in O(log n + its blocks).
///
/// ```
/// use stream_log::Stream;
///
/// let jobs: Stream = (1..=9).map(|now| (now, [("job", "resize")])).collect();
/// let latest = jobs.iter().newest(2);
/// assert_eq!(latest.len(), 2);
/// assert!(latest.map(|entry| entry.id().ms).eq([9, 8]));
/// ```
#[derive(Clone)]
pub struct Batch<'a> {
    range: Range<'a>,
    len: usize,
    order: Order,
    /// Whether the range has been cut down to just the batch.
    is_cut: bool,
}

#[derive(Clone, Copy)]
enum Order {
    OldestFirst,
    NewestFirst,
}

impl<'a> Batch<'a> {
    #[inline(always)]
    fn new(range: Range<'a>, len: usize, order: Order) -> Self {
        Self { range, len, order, is_cut: false }
    }

    /// `len` entries: those of `run`, which is in the block of `cursor`, and of the blocks after
    /// it.
    #[inline(always)]
    pub(crate) fn starting_with(log: &'a Log, run: Run<'a>, cursor: Cursor, len: usize) -> Self {
        let middle = Middle { start: cursor.place.successor(), ..Middle::ALL };
        Self::new(Range { log, front: run, middle, back: Run::EMPTY }, len, Order::OldestFirst)
    }

    /// Whether no entries are left. O(1).
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The range of just the entries that are left, if any are.
    fn cut_range(&self) -> Option<Range<'a>> {
        let (far, range) = (self.len.checked_sub(1)?, || self.range.clone());
        let (first, last) = match self.order {
            Order::OldestFirst => (range().next()?, range().nth(far)?),
            Order::NewestFirst => (range().nth_back(far)?, range().next_back()?),
        };
        Some(Range::new(self.range.log, first.id()..=last.id()))
    }
}

impl<'a> Iterator for Batch<'a> {
    type Item = Entry<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Entry<'a>> {
        self.len = self.len.checked_sub(1)?;
        match self.order {
            Order::OldestFirst => self.range.next(),
            Order::NewestFirst => self.range.next_back(),
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len, Some(self.len))
    }

    fn count(self) -> usize {
        self.len
    }

    #[inline]
    fn fold<B, F: FnMut(B, Entry<'a>) -> B>(mut self, state: B, step: F) -> B {
        match self.order {
            Order::OldestFirst => self.range.fold_front(self.len, state, step),
            Order::NewestFirst => self.range.rev().take(self.len).fold(state, step),
        }
    }

    fn last(mut self) -> Option<Entry<'a>> {
        self.next_back()
    }
}

impl DoubleEndedIterator for Batch<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if !self.is_cut {
            (self.range, self.is_cut) = (self.cut_range()?, true);
        }
        self.len = self.len.checked_sub(1)?;
        match self.order {
            Order::OldestFirst => self.range.next_back(),
            Order::NewestFirst => self.range.next(),
        }
    }
}

impl ExactSizeIterator for Batch<'_> {}
impl FusedIterator for Batch<'_> {}

impl fmt::Debug for Batch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
