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
    ///
    /// The call is given values and no pointer, so that a caller's loop can keep the whole iterator
    /// in registers.
    #[inline(always)]
    fn take_front<'a>(&mut self, log: &'a Log) -> Run<'a> {
        let run;
        (run, self.start) = front_of(log, self.start, self.end, self.first, self.last);
        run
    }

    /// Takes the entries of the last block, likewise.
    #[inline(always)]
    fn take_back<'a>(&mut self, log: &'a Log) -> Run<'a> {
        let run;
        (run, self.end) = back_of(log, self.start, self.end, self.first, self.last);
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

/// The first run of a [`Middle`] that is not empty, and its new start.
#[inline(never)]
fn front_of(log: &Log, start: Place, end: Place, first: Id, last: Id) -> (Run<'_>, Place) {
    let (place, mut run) = if start == Place::FIRST && first != Id::MIN {
        let (place, run) = log.seek(first);
        (place, run.starting_at(first))
    } else {
        log.run(log.sealed.at_or_after(start))
    };
    if place >= end {
        return (Run::EMPTY, Place::END);
    }
    let mut start = place.successor();
    if let Some(stop) = last.successor()
        && log.sealed.last_id(place).is_none_or(|id| id >= last)
    {
        (run, start) = (run.below(stop), Place::END);
    }
    log.prefetch(place, run);
    (run, start)
}

/// The last run of a [`Middle`] that is not empty, and its new end.
#[inline(never)]
fn back_of(log: &Log, start: Place, end: Place, first: Id, last: Id) -> (Run<'_>, Place) {
    if first != Id::MIN || last != Id::MAX {
        return bounded_back_of(log, start, end, first, last);
    }
    last_block(log, start, end)
}

#[inline(always)]
fn last_block(log: &Log, start: Place, end: Place) -> (Run<'_>, Place) {
    let block = if end == Place::END && log.open.len() > 0 {
        None
    } else if let Some(block) = log.sealed.before(end.min(Place::OPEN)) {
        Some(block)
    } else {
        return (Run::EMPTY, Place::FIRST);
    };
    let (place, run) = log.run(block);
    if place < start { (Run::EMPTY, Place::FIRST) } else { (run, place) }
}

#[inline(never)]
fn bounded_back_of(log: &Log, start: Place, end: Place, first: Id, last: Id) -> (Run<'_>, Place) {
    let (run, end) = match last.successor().filter(|_| end == Place::END) {
        Some(stop) => {
            let (place, run) = log.seek(stop);
            Some((run.below(stop), place))
                .filter(|(run, _)| !run.is_empty())
                .unwrap_or_else(|| last_block(log, start, place))
        }
        None => last_block(log, start, end),
    };
    if !run.is_empty() && run.first_id() <= first {
        return (run.starting_at(first), Place::FIRST);
    }
    (run, end)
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
    fn len_up_to(&self, limit: usize, at_hand: usize) -> usize {
        if at_hand >= limit { limit } else { self.clone().count().min(limit) }
    }

    /// Folds the first `limit` entries a block at a time, with one test for each entry.
    #[inline(always)]
    fn fold_front<B>(
        mut self,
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

    /// Gives the spent front run the next entries, and returns whether there were any.
    #[inline(always)]
    fn refill_front(&mut self) -> bool {
        if !self.middle.is_empty() {
            self.front = self.middle.take_front(self.log);
        }
        if self.front.is_empty() {
            if self.back.is_empty() {
                return false;
            }
            self.front = mem::replace(&mut self.back, Run::EMPTY);
        }
        true
    }

    #[inline(always)]
    fn refill_back(&mut self) -> bool {
        if !self.middle.is_empty() {
            self.back = self.middle.take_back(self.log);
        }
        if self.back.is_empty() {
            if self.front.is_empty() {
                return false;
            }
            self.back = mem::replace(&mut self.front, Run::EMPTY);
        }
        true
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

    #[inline]
    fn fold<B, F: FnMut(B, Entry<'a>) -> B>(self, state: B, step: F) -> B {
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

    /// `len` entries: those of `run`, which is in the block of `cursor`, and of the blocks after it.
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
    fn fold<B, F: FnMut(B, Entry<'a>) -> B>(self, state: B, step: F) -> B {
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
