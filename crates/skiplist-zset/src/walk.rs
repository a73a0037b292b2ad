//! Ranges of ranks, and walking one from both ends a run at a time.

use core::ops::{Bound, Range, RangeBounds};
use core::{mem, slice};

/// The ranks within `bounds`, in a collection of `len`. `rank` counts the members before a bound or,
/// if told so, those up to and including it.
#[inline]
pub(crate) fn ranks_between<T>(
    bounds: &impl RangeBounds<T>,
    len: usize,
    rank: impl Fn(&T, bool) -> usize,
) -> Range<usize> {
    let start = match bounds.start_bound() {
        Bound::Included(bound) => rank(bound, false),
        Bound::Excluded(bound) => rank(bound, true),
        Bound::Unbounded => 0,
    };
    let end = match bounds.end_bound() {
        Bound::Included(bound) => rank(bound, true),
        Bound::Excluded(bound) => rank(bound, false),
        Bound::Unbounded => len,
    };
    start..end.max(start)
}

/// The part of `ranks` that a collection of `len` has.
#[inline]
pub(crate) fn clamp_ranks(ranks: &impl RangeBounds<usize>, len: usize) -> Range<usize> {
    ranks_between(ranks, len, |&rank, after| rank.saturating_add(after.into()).min(len))
}

/// Items that are neighbours both in the order and in memory, and what their source wants to be
/// told when it is asked for the run after them.
pub(crate) type Run<'a, I, Link> = (&'a [I], Link);

/// A step is that of a slice iterator. Only when a run ends is the source asked for another. That
/// is done out of line and by value, so that a loop stays small and keeps the walk in registers.
pub(crate) struct Walk<'a, I, Link> {
    front: slice::Iter<'a, I>,
    back: slice::Iter<'a, I>,
    /// The ranks between those two.
    unread: Range<usize>,
    front_link: Link,
    back_link: Link,
}

impl<'a, I, Link: Copy + Default> Walk<'a, I, Link> {
    #[inline]
    pub(crate) fn new(unread: Range<usize>) -> Self {
        let (front, back, front_link, back_link) = Default::default();
        Self { front, back, unread, front_link, back_link }
    }

    /// A walk over all `len` items, of which the first and the last are at hand.
    #[inline]
    pub(crate) fn whole([front, back]: [&'a [I]; 2], len: usize) -> Self {
        Self { front: front.iter(), back: back.iter(), ..Self::new(front.len()..len - back.len()) }
    }

    /// The ranks of the items that are still to come.
    #[inline]
    pub(crate) fn ranks(&self) -> Range<usize> {
        self.unread.start - self.front.len()..self.unread.end + self.back.len()
    }

    /// What is left of the run at the front, and its link.
    #[inline(always)]
    pub(crate) fn front_run(&self) -> Run<'a, I, Link> {
        (self.front.as_slice(), self.front_link)
    }

    #[inline(always)]
    pub(crate) fn back_run(&self) -> Run<'a, I, Link> {
        (self.back.as_slice(), self.back_link)
    }

    /// The next item. `run_from` gives a run that starts the unread ranks.
    #[inline(always)]
    pub(crate) fn next(
        &mut self,
        run_from: impl FnOnce(Range<usize>, Link) -> Run<'a, I, Link>,
    ) -> Option<&'a I> {
        if let Some(item) = self.front.next() {
            return Some(item);
        }
        *self = self.clone().refill_front(run_from);
        self.front.next()
    }

    /// The last item. `run_to` gives a run that ends the unread ranks.
    #[inline(always)]
    pub(crate) fn next_back(
        &mut self,
        run_to: impl FnOnce(Range<usize>, Link) -> Run<'a, I, Link>,
    ) -> Option<&'a I> {
        if let Some(item) = self.back.next_back() {
            return Some(item);
        }
        *self = self.clone().refill_back(run_to);
        self.back.next_back()
    }

    #[cold]
    #[inline(never)]
    fn refill_front(
        mut self,
        run_from: impl FnOnce(Range<usize>, Link) -> Run<'a, I, Link>,
    ) -> Self {
        if self.unread.is_empty() {
            self.front = mem::take(&mut self.back);
            self.unread.end += self.front.len();
        } else {
            let run;
            (run, self.front_link) = run_from(self.unread.clone(), self.front_link);
            self.front = run[..run.len().min(self.unread.len())].iter();
        }
        self.unread.start += self.front.len();
        self
    }

    #[cold]
    #[inline(never)]
    fn refill_back(mut self, run_to: impl FnOnce(Range<usize>, Link) -> Run<'a, I, Link>) -> Self {
        if self.unread.is_empty() {
            self.back = mem::take(&mut self.front);
            self.unread.start -= self.back.len();
        } else {
            let run;
            (run, self.back_link) = run_to(self.unread.clone(), self.back_link);
            self.back = run[run.len().saturating_sub(self.unread.len())..].iter();
        }
        self.unread.end -= self.back.len();
        self
    }

    /// Passes over `count` items at the front, or all if there are fewer.
    pub(crate) fn skip_front(&mut self, count: usize) {
        match self.front.as_slice().get(count..) {
            Some(rest) => self.front = rest.iter(),
            None => {
                let Range { start, end } = self.ranks();
                *self = Self::new(start.saturating_add(count).min(end)..end);
            }
        }
    }

    pub(crate) fn skip_back(&mut self, count: usize) {
        match self.back.len().checked_sub(count) {
            Some(left) => self.back = self.back.as_slice()[..left].iter(),
            None => {
                let Range { start, end } = self.ranks();
                *self = Self::new(start..end.saturating_sub(count).max(start));
            }
        }
    }
}

impl<I, Link: Copy> Clone for Walk<'_, I, Link> {
    #[inline(always)]
    fn clone(&self) -> Self {
        let (front, back) = (self.front.clone(), self.back.clone());
        Self { front, back, unread: self.unread.clone(), ..*self }
    }
}
