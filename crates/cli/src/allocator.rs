//! The program's allocator: jemalloc, as in Redis, set to give memory back while the program is idle.
#![allow(unsafe_code)]

use lab::Meter;
use tikv_jemallocator::Jemalloc;

/// The meter lets `compare` and `analyze` count what each block really takes.
#[global_allocator]
static ALLOCATOR: Meter<Jemalloc> = Meter::new(Jemalloc).with_block_size(size_class);

fn size_class(bytes: usize) -> usize {
    // SAFETY: `nallocx` only computes, and asks for nothing but a size above zero.
    unsafe { tikv_jemalloc_sys::nallocx(bytes.max(1), 0) }
}

/// With one arena, what any thread frees can serve any other: keys are loaded, written and freed on
/// different threads. jemalloc's own thread returns pages that have been unused for about a second.
// SAFETY: jemalloc declares this symbol, weakly, as a pointer to a string that ends in a zero byte.
#[unsafe(export_name = "_rjem_malloc_conf")]
#[used]
static SETTINGS: &[u8; 30] = b"narenas:1,dirty_decay_ms:1000\0";
