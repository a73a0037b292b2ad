//! Prefetch hints, which start loading memory into the processor's cache before it is read.
//!
//! They never fault and change no result. On targets other than x86-64 and AArch64 they do nothing.
//!
//! ```
//! let (table, wanted) = (vec![[1u64; 16]; 1000], [900, 17, 512]);
//!
//! // Ask for all rows first, so that their cache misses overlap.
//! wanted.iter().for_each(|&row| pack::prefetch::whole(&table[row]));
//! assert_eq!(wanted.iter().flat_map(|&row| table[row]).sum::<u64>(), 48);
//! ```
#![allow(unsafe_code)]

const CACHE_LINE: usize = 64;

/// Starts loading the cache line at `address`, which may be any address, and does not wait for it. O(1).
#[inline(always)]
pub fn line<T: ?Sized>(address: *const T) {
    let address = address.cast::<u8>();
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    // SAFETY: SSE is enabled at compile time, and a prefetch never faults.
    unsafe {
        core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults and changes no register or memory.
    unsafe {
        core::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// Starts loading `count` cache lines of 64 bytes from `address` on. O(`count`).
#[inline(always)]
pub fn lines<T: ?Sized>(address: *const T, count: usize) {
    (0..count).for_each(|at| line(address.cast::<u8>().wrapping_add(at * CACHE_LINE)));
}

/// Starts loading all of `value`, so that its lines arrive together and not one after another. O(its size).
#[inline(always)]
pub fn whole<T: ?Sized>(value: &T) {
    let (start, len) = (core::ptr::from_ref(value).cast::<u8>(), size_of_val(value));
    lines(start, len.div_ceil(CACHE_LINE));
    line(start.wrapping_add(len.saturating_sub(1)));
}
