//! Counting memory as the allocator hands it out.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A global allocator that lets the studies count each block with its header and rounding.
///
/// Without it they fall back on each structure's `heap_bytes()`, and their reports say so. Outside a
/// measurement it costs one load and one branch for each call.
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: lab::Meter = lab::Meter::new(std::alloc::System);
/// # fn main() {}
/// ```
#[derive(Debug)]
pub struct Meter<A = System> {
    allocator: A,
    block_size: fn(usize) -> usize,
}

/// How many measurements are under way, on all threads.
static MEASURING: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The bytes that this thread has allocated less those that it has freed, while [`MEASURING`].
    static BALANCE: Cell<isize> = const { Cell::new(0) };
}

impl<A> Meter<A> {
    /// Counts the blocks of `allocator` as glibc lays them out: a word of header, rounded up to two
    /// words, and four words at least.
    pub const fn new(allocator: A) -> Self {
        const WORD: usize = size_of::<usize>();
        Self {
            allocator,
            block_size: |size| (size + WORD).next_multiple_of(2 * WORD).max(4 * WORD),
        }
    }

    /// Says what a request of a given size takes under another allocator. `block_size` must not
    /// allocate or panic.
    #[must_use]
    pub const fn with_block_size(mut self, block_size: fn(usize) -> usize) -> Self {
        self.block_size = block_size;
        self
    }

    #[inline]
    fn count(&self, size: usize, sign: isize) {
        if MEASURING.load(Ordering::Relaxed) != 0 {
            record(self.block_size, size, sign);
        }
    }
}

/// A panic cannot unwind out of an `extern "C"` function, and must not out of an allocator.
#[cold]
#[inline(never)]
#[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
extern "C" fn record(block_size: fn(usize) -> usize, size: usize, sign: isize) {
    BALANCE.set(BALANCE.get().wrapping_add(sign * block_size(size).cast_signed()));
}

// SAFETY: Every call goes unchanged to `allocator`, and counting neither allocates nor unwinds.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Meter<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.count(layout.size(), 1);
        // SAFETY: The caller's guarantees are passed on.
        unsafe { self.allocator.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        self.count(layout.size(), 1);
        // SAFETY: The caller's guarantees are passed on.
        unsafe { self.allocator.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.count(layout.size(), -1);
        // SAFETY: The caller's guarantees are passed on.
        unsafe { self.allocator.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        self.count(old.size(), -1);
        self.count(size, 1);
        // SAFETY: The caller's guarantees are passed on.
        unsafe { self.allocator.realloc(block, old, size) }
    }
}

/// Runs `work`, and returns by how many bytes it grew the heap. Without a [`Meter`] that is zero.
pub(crate) fn growth<T>(work: impl FnOnce() -> T) -> (T, isize) {
    struct Measuring;

    impl Drop for Measuring {
        fn drop(&mut self) {
            MEASURING.fetch_sub(1, Ordering::Relaxed);
        }
    }

    MEASURING.fetch_add(1, Ordering::Relaxed);
    let (_measuring, before) = (Measuring, BALANCE.get());
    let result = black_box(black_box(work)());
    (result, BALANCE.get().wrapping_sub(before))
}

/// Whether the program's allocator is a [`Meter`].
pub(crate) fn is_metered() -> bool {
    growth(|| Box::new(0_u8)).1 > 0
}

/// The bytes that `free` gives back, or without a [`Meter`] those that their owner has `claimed`.
///
/// Sizes are taken as a structure is freed, not built, since nothing else is allocated then.
pub(crate) fn freed<T>(claimed: usize, free: impl FnOnce() -> T) -> usize {
    let (_rest, growth) = growth(free);
    if is_metered() { growth.min(0).unsigned_abs() } else { claimed }
}

/// Frees a keyspace, and returns its bytes beyond those of an empty one.
pub(crate) fn keyspace_bytes(keyspace: kv::Keyspace) -> usize {
    let empty = kv::Keyspace::new();
    let bytes = |keyspace: kv::Keyspace| freed(keyspace.heap_bytes(), || drop(keyspace));
    bytes(keyspace).saturating_sub(bytes(empty))
}

/// Frees a console's keyspace, and returns its bytes beyond those of an empty one.
pub(crate) fn console_bytes(console: &commands::Console) -> usize {
    keyspace_bytes(std::mem::replace(&mut *console.keyspace(), kv::Keyspace::new()))
}
