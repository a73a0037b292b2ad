//! An estimate that is kept between changes.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

const UNKNOWN: u32 = u32::MAX;

/// The two halves of a float, since some targets have no 64-bit atomics.
///
/// Only `&mut` access can change the right value, so all threads that store a half store the same
/// one, and two known halves always belong together.
#[derive(Debug)]
pub(crate) struct Cache([AtomicU32; 2]);

impl Cache {
    #[inline]
    pub(crate) const fn new() -> Self {
        Self([const { AtomicU32::new(UNKNOWN) }; 2])
    }

    #[inline]
    pub(crate) fn get_or(&self, estimate: impl FnOnce() -> f64) -> f64 {
        let [low, high] = self.0.each_ref().map(|half| half.load(Relaxed));
        if low != UNKNOWN && high != UNKNOWN {
            return f64::from_bits(u64::from(high) << 32 | u64::from(low));
        }
        let estimate = estimate();
        self.0[0].store(estimate.to_bits() as u32, Relaxed);
        self.0[1].store((estimate.to_bits() >> 32) as u32, Relaxed);
        estimate
    }
}

impl Clone for Cache {
    fn clone(&self) -> Self {
        Self(self.0.each_ref().map(|half| AtomicU32::new(half.load(Relaxed))))
    }
}
