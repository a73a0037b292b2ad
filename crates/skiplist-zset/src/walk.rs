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

/// Items that are neighbours both in the order and in memory, and the state from which their source
/// resumes to find the next run.
pub(crate) type Run<'a, I, Resume> = (&'a [I], Resume);

/// The core of both iterators. A step is that of a slice iterator, and only when a run ends is
/// another fetched. That is done out of line and by value, so that a loop stays small and keeps the
/// walk in registers.
pub(crate) struct Walk<'a, I, Resume> {
    front: slice::Iter<'a, I>,
    back: slice::Iter<'a, I>,
    /// The ranks between those two.
    unread: Range<usize>,
    front_resume: Resume,
    back_resume: Resume,
}

impl<'a, I, Resume: Copy + Default> Walk<'a, I, Resume> {
    #[inline]
    pub(crate) fn new(unread: Range<usize>) -> Self {
        let (front, back, front_resume, back_resume) = Default::default();
        Self { front, back, unread, front_resume, back_resume }
    }

    /// A walk over all `len` items, starting with the first and the last leaf.
    #[inline]
    pub(crate) fn whole([front, back]: [&'a [I]; 2], len: usize) -> Self {
        Self { front: front.iter(), back: back.iter(), ..Self::new(front.len()..len - back.len()) }
    }

    /// The ranks of the items that are still to come.
    #[inline]
    pub(crate) fn ranks(&self) -> Range<usize> {
        self.unread.start - self.front.len()..self.unread.end + self.back.len()
    }

    /// What is left of the run at the front, and its resume state.
    #[inline(always)]
    pub(crate) fn front_run(&self) -> Run<'a, I, Resume> {
        (self.front.as_slice(), self.front_resume)
    }

    #[inline(always)]
    pub(crate) fn back_run(&self) -> Run<'a, I, Resume> {
        (self.back.as_slice(), self.back_resume)
    }

    /// The next item. `run_from` gives a run that starts the unread ranks.
    #[inline(always)]
    pub(crate) fn next(
        &mut self,
        run_from: impl FnOnce(Range<usize>, Resume) -> Run<'a, I, Resume>,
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
        run_to: impl FnOnce(Range<usize>, Resume) -> Run<'a, I, Resume>,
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
        run_from: impl FnOnce(Range<usize>, Resume) -> Run<'a, I, Resume>,
    ) -> Self {
        if self.unread.is_empty() {
            self.front = mem::take(&mut self.back);
            self.unread.end += self.front.len();
        } else {
            let run;
            (run, self.front_resume) = run_from(self.unread.clone(), self.front_resume);
            self.front = run[..run.len().min(self.unread.len())].iter();
        }
        self.unread.start += self.front.len();
        self
    }

    #[cold]
    #[inline(never)]
    fn refill_back(
        mut self,
        run_to: impl FnOnce(Range<usize>, Resume) -> Run<'a, I, Resume>,
    ) -> Self {
        if self.unread.is_empty() {
            self.back = mem::take(&mut self.front);
            self.unread.start -= self.back.len();
        } else {
            let run;
            (run, self.back_resume) = run_to(self.unread.clone(), self.back_resume);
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

impl<I, Resume: Copy> Clone for Walk<'_, I, Resume> {
    #[inline(always)]
    fn clone(&self) -> Self {
        let (front, back) = (self.front.clone(), self.back.clone());
        Self { front, back, unread: self.unread.clone(), ..*self }
    }
}
