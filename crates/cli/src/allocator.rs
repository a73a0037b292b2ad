//! The program's allocator: jemalloc, as in Redis, set to give memory back while the program is idle.
#![allow(unsafe_code)]

use tikv_jemallocator::Jemalloc;

#[global_allocator]
static ALLOCATOR: Jemalloc = Jemalloc;

/// With one arena, what any thread frees can serve any other: keys are loaded, written and freed on
/// different threads. jemalloc's own thread returns pages that have been unused for about a second.
// SAFETY: jemalloc declares this symbol, weakly, as a pointer to a string that ends in a zero byte.
#[unsafe(export_name = "_rjem_malloc_conf")]
#[used]
static SETTINGS: &[u8; 30] = b"narenas:1,dirty_decay_ms:1000\0";
