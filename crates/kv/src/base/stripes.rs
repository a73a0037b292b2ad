//! Per-thread stripes: state that threads update without sharing a cache line.

use std::cell::Cell;
use std::ops::Index;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

/// A `u32` has a bit for each stripe.
const STRIPES: usize = u32::BITS as usize;
/// The stripes below this have one thread each. Further threads share the rest.
const PRIVATE: usize = 24;
const UNASSIGNED: u8 = u8::MAX;

/// The private stripes that have a thread.
static TAKEN: AtomicU32 = AtomicU32::new(0);
static NEXT_SHARED: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static CURRENT: Cell<u8> = const { Cell::new(UNASSIGNED) };
    static LEASE: Lease = const { Lease };
}

/// The number of a stripe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stripe(u8);

impl Stripe {
    /// This thread's stripe.
    #[inline]
    pub(crate) fn current() -> Self {
        match CURRENT.get() {
            UNASSIGNED => Self::assign(),
            index => Self(index),
        }
    }

    /// The stripes whose [bits](Self::bit) are in `mask`.
    #[inline]
    pub(crate) fn each_in(mut mask: u32) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let index = (mask != 0).then(|| mask.trailing_zeros())?;
            mask &= mask - 1;
            Some(Self(index as u8))
        })
    }

    #[inline]
    pub(crate) fn bit(self) -> u32 {
        1 << (self.0 % STRIPES as u8)
    }

    #[cold]
    fn assign() -> Self {
        let take_lowest =
            |taken: u32| (taken.trailing_ones() < PRIVATE as u32).then(|| taken | (taken + 1));
        // A thread whose destructors have run could not release a private stripe, so it gets a
        // shared one.
        let taken = LEASE
            .try_with(|_| TAKEN.fetch_update(Ordering::Acquire, Ordering::Relaxed, take_lowest));
        let stripe = match taken {
            Ok(Ok(taken)) => Self(taken.trailing_ones() as u8),
            _ => Self::next_shared(),
        };
        CURRENT.set(stripe.0);
        stripe
    }

    fn next_shared() -> Self {
        let turn = NEXT_SHARED.fetch_add(1, Ordering::Relaxed) as usize;
        Self((PRIVATE + turn % (STRIPES - PRIVATE)) as u8)
    }

    #[inline]
    fn is_private(self) -> bool {
        usize::from(self.0) < PRIVATE
    }
}

/// Gives a thread's private stripe back when the thread ends.
struct Lease;

impl Drop for Lease {
    fn drop(&mut self) {
        let stripe = Stripe(CURRENT.replace(Stripe::next_shared().0));
        if stripe.is_private() {
            TAKEN.fetch_and(!stripe.bit(), Ordering::Release);
        }
    }
}

/// A value in cache lines of its own. Some processors fetch lines in pairs.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Padded<T>(pub(crate) T);

/// A `T` for each stripe.
#[derive(Default)]
pub(crate) struct Striped<T>([Padded<T>; STRIPES]);

impl<T> Index<Stripe> for Striped<T> {
    type Output = T;

    #[inline]
    fn index(&self, stripe: Stripe) -> &T {
        &self.0[usize::from(stripe.0) % STRIPES].0
    }
}

/// `N` counters that any thread may increment.
pub(crate) struct Counters<const N: usize>(Box<Striped<[AtomicU64; N]>>);

impl<const N: usize> Counters<N> {
    pub(crate) fn new() -> Self {
        let zeros = |_| Padded([const { AtomicU64::new(0) }; N]);
        Self(Box::new(Striped(std::array::from_fn(zeros))))
    }

    #[inline]
    pub(crate) fn increment(&self, index: usize) {
        // The test for a private stripe also fails for a thread that has none yet.
        let stripe = Stripe(CURRENT.get());
        if stripe.is_private() {
            let count = &self.0[stripe][index];
            count.store(count.load(Ordering::Relaxed).wrapping_add(1), Ordering::Relaxed);
        } else {
            self.increment_shared(index);
        }
    }

    #[cold]
    fn increment_shared(&self, index: usize) {
        self.0[Stripe::current()][index].fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn total(&self, index: usize) -> u64 {
        Stripe::each_in(u32::MAX).map(|stripe| self.0[stripe][index].load(Ordering::Relaxed)).sum()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn no_count_is_lost_with_more_threads_than_stripes() {
        let (counters, threads) = (Counters::<2>::new(), 2 * STRIPES);
        let all_counting = Barrier::new(threads);
        std::thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(|| {
                    counters.increment(0);
                    all_counting.wait();
                    (0..5000).for_each(|_| counters.increment(1));
                });
            }
        });
        assert_eq!(
            [0, 1].map(|index| counters.total(index)),
            [1, 5000].map(|n| n * threads as u64)
        );
    }
}
