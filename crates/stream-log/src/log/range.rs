//! Iterators over entries.

use core::iter::FusedIterator;
use core::ops::RangeBounds;
use core::{fmt, mem};

use super::{Cursor, Entry, Log, Place, Run};
use crate::{Id, id};

/// The entries in a range of IDs, oldest first. Each end is looked up when it is first used.
///
/// `count` does not visit the entries, and `nth` passes over whole blocks.
#[derive(Clone)]
pub struct Range<'a> {
    log: &'a Log,
    front: Run<'a>,
    middle: Middle,
    back: Run<'a>,
}

/// The entries that neither end of a range has reached: those from `first` through `last` in the
/// blocks `start..end`. An ID is reset to its extreme once the block that it cuts has been taken.
#[derive(Clone, Copy)]
struct Middle {
    first: Id,
    last: Id,
    start: Place,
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
    #[inline(never)]
    fn take_front<'a>(&mut self, log: &'a Log) -> Run<'a> {
        let (place, mut run) = match mem::replace(&mut self.first, Id::MIN) {
            Id::MIN => log.run(log.sealed.at_or_after(self.start)),
            first => {
                let (place, run) = log.seek(first);
                (place, run.starting_at(first))
            }
        };
        if place >= self.end {
            *self = Self::NONE;
            return Run::EMPTY;
        }
        self.start = place.successor();
        if let Some(stop) = self.last.successor()
            && log.sealed.last_id(place).is_none_or(|last| last >= self.last)
        {
            (*self, run) = (Self::NONE, run.below(stop));
        }
        run
    }

    /// Takes the entries of the last block, which are none only if nothing is left.
    #[inline(never)]
    fn take_back<'a>(&mut self, log: &'a Log) -> Run<'a> {
        let (mut place, mut run) = (self.end, Run::EMPTY);
        if let Some(stop) = mem::replace(&mut self.last, Id::MAX).successor() {
            (place, run) = log.seek(stop);
            run = run.below(stop);
        } else if place == Place::END {
            (place, run) = log.run(None);
        }
        if run.is_empty() {
            (place, run) = match log.sealed.before(place) {
                None => (Place::FIRST, Run::EMPTY),
                block => log.run(block),
            };
        }
        if place < self.start {
            *self = Self::NONE;
            return Run::EMPTY;
        }
        self.end = place;
        if self.first != Id::MIN && !run.is_empty() && run.id(run.from) <= self.first {
            (run, *self) = (run.starting_at(self.first), Self::NONE);
        }
        run
    }

    fn count(&self, log: &Log) -> usize {
        if self.is_empty() {
            return 0;
        }
        let start = match self.first {
            Id::MIN => log.rank(self.start).max(log.trimmed),
            first => log.rank_of(first),
        };
        let end = self.last.successor().map_or(log.rank(self.end), |stop| log.rank_of(stop));
        end.saturating_sub(start)
    }
}

impl<'a> Range<'a> {
    #[inline]
    pub(crate) fn new(log: &'a Log, ids: impl RangeBounds<Id>) -> Self {
        let middle = id::closed(ids).map(|(first, last)| Middle { first, last, ..Middle::ALL });
        Self { log, front: Run::EMPTY, middle: middle.unwrap_or(Middle::NONE), back: Run::EMPTY }
    }

    /// The entries after `cursor`, if that is still just after the entry `id`. Also says whether
    /// that entry has not been trimmed.
    #[inline(always)]
    pub(crate) fn resume(log: &'a Log, cursor: Cursor, id: Id) -> Option<(Self, bool)> {
        let Cursor { place, at } = cursor;
        let block = log.sealed.get(place);
        let (place, run) = log.run(block.map(|block| (place, block)));
        if at == 0 || at > run.to || run.id(at - 1) != id {
            return None;
        }
        let middle = Middle { start: place.successor(), ..Middle::ALL };
        let front = Run { from: at.max(run.from), ..run };
        Some((Self { log, front, middle, back: Run::EMPTY }, at > run.from))
    }

    /// Passes on the first `limit` entries a block at a time, and returns them as a batch, with the
    /// cursor after them. The range must have no upper bound.
    #[inline(always)]
    pub(crate) fn visit_oldest(
        mut self,
        limit: usize,
        mut visit: impl FnMut(Run<'a>),
    ) -> (Batch<'a>, Cursor) {
        if self.front.is_empty() {
            self.refill_front();
        }
        let (mut run, mut middle, mut len) = (self.front, self.middle, 0);
        let mut cursor = Cursor::START;
        while len < limit && !run.is_empty() {
            run = run.take(limit - len);
            len += run.len();
            cursor = Cursor { place: middle.start.predecessor(), at: run.to };
            visit(run);
            if len == limit || middle.is_empty() {
                break;
            }
            let mut rest = middle;
            run = rest.take_front(self.log);
            middle = rest;
        }
        (Batch::new(self, len, Order::OldestFirst), cursor)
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
    fn len_up_to(&self, limit: usize, at_hand: usize) -> usize {
        if at_hand >= limit { limit } else { self.clone().count().min(limit) }
    }

    /// Gives the spent front run the next entries, and returns whether there were any.
    #[inline(always)]
    fn refill_front(&mut self) -> bool {
        if !self.middle.is_empty() {
            // Lending a copy lets a caller's loop keep the iterator in registers.
            let mut middle = self.middle;
            self.front = middle.take_front(self.log);
            self.middle = middle;
        }
        if self.front.is_empty() && !self.back.is_empty() {
            self.front = mem::replace(&mut self.back, Run::EMPTY);
        }
        !self.front.is_empty()
    }

    #[inline(always)]
    fn refill_back(&mut self) -> bool {
        if !self.middle.is_empty() {
            let mut middle = self.middle;
            self.back = middle.take_back(self.log);
            self.middle = middle;
        }
        if self.back.is_empty() && !self.front.is_empty() {
            self.back = mem::replace(&mut self.front, Run::EMPTY);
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
        let at_hand = self.front.len() + self.back.len();
        (at_hand, Some(if self.middle.is_empty() { at_hand } else { self.log.len() }))
    }

    fn count(self) -> usize {
        self.front.len() + self.middle.count(self.log) + self.back.len()
    }

    fn last(mut self) -> Option<Entry<'a>> {
        self.next_back()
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

    /// Whether no entries are left. O(1).
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The next ID of a batch that runs oldest first, and has not been started.
    #[inline(always)]
    pub(crate) fn next_id(&self) -> Id {
        self.range.front.id(self.range.front.from)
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
