//! Memory as glibc's allocator sees it.
#![allow(unsafe_code)]

use std::hint::black_box;

/// Runs `build`, and returns its result with the bytes that it left allocated.
///
/// The figure is glibc's own, so it includes chunk headers, rounding and what C code allocates, and
/// unlike a counting allocator it adds no cost to the contenders that allocate most.
pub fn heap_growth<T>(build: impl FnOnce() -> T) -> (T, f64) {
    let before = bytes_in_use();
    let built = black_box(build());
    (built, bytes_in_use().saturating_sub(before) as f64)
}

fn bytes_in_use() -> usize {
    // Free blocks in the thread's cache count as in use, so fill it: then they cancel out.
    for size in (24..=1032).step_by(16) {
        black_box([(); 32].map(|()| Vec::<u8>::with_capacity(size)));
    }
    // SAFETY: `mallinfo2` takes no arguments and only reads the allocator's counters.
    let info = unsafe { libc::mallinfo2() };
    info.uordblks + info.hblkhd
}

/// Gives free memory back, so that no contender pays for tidying what another freed, or gains from
/// its pages.
pub(crate) fn trim() {
    // SAFETY: `malloc_trim` takes no pointers, and frees only what is not in use.
    unsafe { libc::malloc_trim(0) };
}
