//! Iterators over a range of ranks.

use alloc::vec::Vec;
use core::fmt;
use core::iter::FusedIterator;
use core::marker::PhantomData;
use core::ops::Range;

use crate::Score;
use crate::key::Key;
use crate::large::Large;
use crate::order::Run;
use crate::set::Repr;

/// How many records ahead a walk asks for. More would be wasted on a walk that is cut short.
const LOOKAHEAD: usize = 12;

/// The members and scores in a range of a [`SortedSet`](crate::SortedSet), in order.
///
/// The first step from either end takes O(log n), and each further one O(1). Skipping, as `skip`
/// and `nth` do from either end, takes O(log n) however far it goes. `len` and `count` take O(1).
pub struct Iter<'a, S = f64> {
    repr: &'a Repr,
    ranks: Range<usize>,
    front: Run<'a>,
    back: Run<'a>,
    score: PhantomData<S>,
}

impl<'a, S: Score> Iter<'a, S> {
    pub(crate) fn new(repr: &'a Repr, ranks: Range<usize>) -> Self {
        Self { repr, ranks, front: Run::NONE, back: Run::NONE, score: PhantomData }
    }

    /// The ranks of the entries that are still to come. O(1).
    pub fn ranks(&self) -> Range<usize> {
        self.ranks.clone()
    }

    /// The entries as the encodings see them.
    pub(crate) fn keys(mut self) -> impl Iterator<Item = Key<'a>> + Clone {
        self.ranks().map(move |rank| self.front_key(rank, self.ranks.end - rank - 1))
    }

    /// Steps the front onto `rank`, after which `left` entries are to come.
    #[inline(always)]
    fn front_key(&mut self, rank: usize, left: usize) -> Key<'a> {
        match self.repr {
            Repr::Packed(packed) => packed.key::<S>(rank),
            Repr::Large(large) => {
                if self.front.handles.is_empty() {
                    self.front = run_from(large, rank, self.front, left);
                }
                let handles = self.front.handles;
                self.front.handles = &handles[1..];
                if let Some(&ahead) = handles.get(LOOKAHEAD).filter(|_| left >= LOOKAHEAD) {
                    large.arena().prefetch(ahead);
                }
                large.arena().key(handles[0])
            }
        }
    }

    /// Steps the back onto `rank`, after which `left` entries are to come.
    #[inline(always)]
    fn back_key(&mut self, rank: usize, left: usize) -> Key<'a> {
        match self.repr {
            Repr::Packed(packed) => packed.key::<S>(rank),
            Repr::Large(large) => {
                if self.back.handles.is_empty() {
                    self.back = run_to(large, rank, self.back, left);
                }
                let (handles, last) = (self.back.handles, self.back.handles.len() - 1);
                self.back.handles = &handles[..last];
                if last.min(left) >= LOOKAHEAD {
                    large.arena().prefetch(handles[last - LOOKAHEAD]);
                }
                large.arena().key(handles[last])
            }
        }
    }
}

fn run_from<'a>(large: &'a Large, rank: usize, behind: Run<'a>, left: usize) -> Run<'a> {
    let run = large.order().run_from(rank, behind);
    run.handles.iter().take(LOOKAHEAD.min(left + 1)).for_each(|&it| large.arena().prefetch(it));
    if left >= run.handles.len() {
        large.order().prefetch_onward(run);
    }
    run
}

fn run_to<'a>(large: &'a Large, rank: usize, behind: Run<'a>, left: usize) -> Run<'a> {
    let run = large.order().run_to(rank, behind);
    let coming = run.handles.iter().rev().take(LOOKAHEAD.min(left + 1));
    coming.for_each(|&handle| large.arena().prefetch(handle));
    if left >= run.handles.len() {
        large.order().prefetch_onward(run);
    }
    run
}

impl<'a, S: Score> Iterator for Iter<'a, S> {
    type Item = (&'a [u8], S);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let rank = self.ranks.next()?;
        Some(self.front_key(rank, self.ranks.len()).entry())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.ranks.size_hint()
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        if n > 0 {
            self.ranks.start += n.min(self.len());
            self.front = Run::NONE;
        }
        self.next()
    }

    fn count(self) -> usize {
        self.len()
    }

    fn last(mut self) -> Option<Self::Item> {
        self.next_back()
    }
}

impl<S: Score> DoubleEndedIterator for Iter<'_, S> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<Self::Item> {
        let rank = self.ranks.next_back()?;
        Some(self.back_key(rank, self.ranks.len()).entry())
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        if n > 0 {
            self.ranks.end -= n.min(self.len());
            self.back = Run::NONE;
        }
        self.next_back()
    }
}

impl<S: Score> ExactSizeIterator for Iter<'_, S> {}

impl<S: Score> FusedIterator for Iter<'_, S> {}

impl<S> Clone for Iter<'_, S> {
    fn clone(&self) -> Self {
        Self { ranks: self.ranks.clone(), ..*self }
    }
}

impl<S: Score> fmt::Debug for Iter<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.clone().map(|(member, score)| (Quoted(member), score))).finish()
    }
}

struct Quoted<'a>(&'a [u8]);

impl fmt::Debug for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.0.escape_ascii())
    }
}

/// The members and scores of a consumed [`SortedSet`](crate::SortedSet), in order. Each step
/// allocates the member and takes O(log n); [`Iter`] is faster where a borrow will do.
#[derive(Clone)]
pub struct IntoIter<S = f64> {
    repr: Repr,
    ranks: Range<usize>,
    score: PhantomData<S>,
}

impl<S: Score> IntoIter<S> {
    pub(crate) fn new(repr: Repr) -> Self {
        Self { ranks: 0..repr.len(), repr, score: PhantomData }
    }

    fn entry(&self, rank: usize) -> (Vec<u8>, S) {
        let (member, score) = self.repr.key::<S>(rank).entry();
        (member.to_vec(), score)
    }
}

impl<S: Score> Iterator for IntoIter<S> {
    type Item = (Vec<u8>, S);

    fn next(&mut self) -> Option<Self::Item> {
        self.ranks.next().map(|rank| self.entry(rank))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.ranks.size_hint()
    }
}

impl<S: Score> DoubleEndedIterator for IntoIter<S> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.ranks.next_back().map(|rank| self.entry(rank))
    }
}

impl<S: Score> ExactSizeIterator for IntoIter<S> {}

impl<S: Score> FusedIterator for IntoIter<S> {}

impl<S: Score> fmt::Debug for IntoIter<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Iter::<S>::new(&self.repr, self.ranks.clone()).fmt(f)
    }
}
