//! Iterators over a range of ranks.

use alloc::vec::Vec;
use core::fmt;
use core::iter::FusedIterator;
use core::marker::PhantomData;
use core::ops::Range;

use crate::Score;
use crate::encoding::{Item, Key, LOOKAHEAD, Large, Packed, Position, Records, Repr, Resume};
use crate::walk::Walk;

/// The members and scores in a range of a [`SortedSet`](crate::SortedSet), in order.
///
/// A step takes O(1) within a block, and O(log n) into another unless that is the first or the
/// last. Skipping, as `skip` and `nth` do from either end, takes O(log n) however far it goes. `len`
/// and `count` take O(1).
///
/// ```
/// let board = skiplist_zset::SortedSet::from([("ann", 310.0), ("bob", 125.0), ("cid", 310.0)]);
/// let mut entries = board.iter();
/// assert_eq!(entries.next_back(), Some((&b"cid"[..], 310.0)));
/// assert_eq!(entries.ranks(), 0..2);
/// ```
pub struct Iter<'a, S = f64> {
    source: Source<'a>,
    /// The remaining entries of a packed set.
    span: Range<Position>,
    /// Those of a large set. Two fields, unlike an enum, can stay in registers.
    walk: Walk<'a, Item, Resume>,
    score: PhantomData<S>,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Packed(&'a Packed),
    Large(&'a Large, Records<'a>),
}

impl<'a, S: Score> Iter<'a, S> {
    #[inline(always)]
    pub(crate) fn new(repr: &'a Repr, ranks: Range<usize>) -> Self {
        let (source, span, walk) = match repr {
            Repr::Packed(packed) => (Source::Packed(packed), packed.span(ranks), Walk::new(0..0)),
            Repr::Large(large) => {
                (Source::Large(large, large.arena().records()), Range::default(), Walk::new(ranks))
            }
        };
        Self { source, span, walk, score: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn whole(repr: &'a Repr) -> Self {
        let mut iter = Self::new(repr, 0..repr.len());
        if let Repr::Large(large) = repr {
            iter.walk = Walk::whole(large.order().ends(), large.len());
        }
        iter
    }

    /// The ranks of the entries that are still to come. O(1).
    #[inline]
    pub fn ranks(&self) -> Range<usize> {
        match self.source {
            Source::Packed(_) => self.span.start.rank..self.span.end.rank,
            Source::Large(..) => self.walk.ranks(),
        }
    }

    /// The entries as the encodings see them.
    pub(crate) fn keys(mut self) -> impl Iterator<Item = Key<'a>> + Clone {
        self.ranks().map(
            #[inline(always)]
            move |_| self.next_key().expect("there is an entry for each rank"),
        )
    }

    #[inline(always)]
    fn next_key(&mut self) -> Option<Key<'a>> {
        match self.source {
            Source::Packed(packed) => packed.next::<S>(&mut self.span),
            Source::Large(large, records) => {
                let item = self.walk.next(|ranks, resume| large.run_from(ranks, resume))?;
                if let (Records::Paged(_), (run, resume)) = (records, self.walk.front_run())
                    && resume.prefetches()
                    && let Some(ahead) = run.get(LOOKAHEAD - 1)
                {
                    records.prefetch(ahead.handle);
                }
                Some(records.key(item.handle))
            }
        }
    }

    #[inline(always)]
    fn next_back_key(&mut self) -> Option<Key<'a>> {
        match self.source {
            Source::Packed(packed) => packed.next_back::<S>(&mut self.span),
            Source::Large(large, records) => {
                let item = self.walk.next_back(|ranks, resume| large.run_to(ranks, resume))?;
                if let (Records::Paged(_), (run, resume)) = (records, self.walk.back_run())
                    && resume.prefetches()
                    && let Some(ahead) = run.iter().nth_back(LOOKAHEAD - 1)
                {
                    records.prefetch(ahead.handle);
                }
                Some(records.key(item.handle))
            }
        }
    }
}

impl<'a, S: Score> Iterator for Iter<'a, S> {
    type Item = (&'a [u8], S);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.next_key().map(Key::entry)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.ranks().size_hint()
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        match self.source {
            _ if n == 0 => {}
            Source::Packed(packed) => {
                self.span.start = packed.position(self.span.start.rank + n.min(self.len()));
            }
            Source::Large(..) => self.walk.skip_front(n),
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
        self.next_back_key().map(Key::entry)
    }

    #[inline]
    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        match self.source {
            _ if n == 0 => {}
            Source::Packed(packed) => {
                self.span.end = packed.position(self.span.end.rank - n.min(self.len()));
            }
            Source::Large(..) => self.walk.skip_back(n),
        }
        self.next_back()
    }
}

impl<S: Score> ExactSizeIterator for Iter<'_, S> {}

impl<S: Score> FusedIterator for Iter<'_, S> {}

impl<S> Clone for Iter<'_, S> {
    fn clone(&self) -> Self {
        Self { span: self.span.clone(), walk: self.walk.clone(), ..*self }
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

/// Members and scores that were taken out of a [`SortedSet`](crate::SortedSet), in order. Each step
/// allocates the member and takes up to O(log n); [`Iter`] is faster where a borrow will do.
///
/// ```
/// let board = skiplist_zset::SortedSet::from([("ann", 310.0), ("bob", 125.0), ("cid", 310.0)]);
/// assert_eq!(board.into_iter().next(), Some((b"bob".to_vec(), 125.0)));
/// ```
#[derive(Clone)]
pub struct IntoIter<S = f64> {
    repr: Repr,
    ranks: Range<usize>,
    /// The same entries, if they are packed.
    span: Range<Position>,
    score: PhantomData<S>,
}

impl<S: Score> IntoIter<S> {
    pub(crate) fn new(repr: Repr) -> Self {
        let span = Iter::<S>::whole(&repr).span;
        Self { ranks: 0..repr.len(), span, repr, score: PhantomData }
    }
}

impl<S: Score> Iterator for IntoIter<S> {
    type Item = (Vec<u8>, S);

    fn next(&mut self) -> Option<Self::Item> {
        let rank = self.ranks.next()?;
        let key = match &self.repr {
            Repr::Packed(packed) => packed.next::<S>(&mut self.span)?,
            Repr::Large(large) => large.key(rank),
        };
        Some((key.member.to_vec(), S::from_word(key.word)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.ranks.size_hint()
    }
}

impl<S: Score> DoubleEndedIterator for IntoIter<S> {
    fn next_back(&mut self) -> Option<Self::Item> {
        let rank = self.ranks.next_back()?;
        let key = match &self.repr {
            Repr::Packed(packed) => packed.next_back::<S>(&mut self.span)?,
            Repr::Large(large) => large.key(rank),
        };
        Some((key.member.to_vec(), S::from_word(key.word)))
    }
}

impl<S: Score> ExactSizeIterator for IntoIter<S> {}

impl<S: Score> FusedIterator for IntoIter<S> {}

impl<S: Score> fmt::Debug for IntoIter<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Iter::<S>::new(&self.repr, self.ranks.clone()).fmt(f)
    }
}
