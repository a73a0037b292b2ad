//! The program's allocator: jemalloc, as in Redis, set to give memory back while the program is idle.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};

use lab::Meter;
use nix::libc;
use tikv_jemallocator::Jemalloc;

/// The meter lets `compare` and `analyze` count what each block really takes.
#[global_allocator]
static ALLOCATOR: Meter<Allocator> = Meter::new(Allocator).with_block_size(size_class);

/// jemalloc, with a `realloc` that does not leave a growing buffer's old copies resident.
///
/// A large string grows by a quarter or less at a time, and jemalloc can seldom extend it in place. The
/// old copies are too small to reuse and add up to four times its size, until they decay.
struct Allocator;

/// A buffer is moved in pieces of this size, a multiple of any page size.
const PIECE: usize = 256 << 10;

// SAFETY: jemalloc allocates and frees every block, and `realloc` keeps the contents.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's guarantees are passed on.
        unsafe { Jemalloc.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's guarantees are passed on.
        unsafe { Jemalloc.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's guarantees are passed on.
        unsafe { Jemalloc.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        // Buffers that double, as those of connections do, leave less behind and soon reuse it.
        let grows_slowly =
            old.size() >= PIECE && (old.size() + 1..old.size() + old.size() / 2).contains(&size);
        // SAFETY: the caller's guarantees are passed on, and `size` is larger if it grows.
        unsafe {
            if grows_slowly {
                grow_releasing(block, old, size)
            } else {
                Jemalloc.realloc(block, old, size)
            }
        }
    }
}

/// Extends `block`, or else moves it and returns each old piece to the system once it is copied.
///
/// # Safety
///
/// As for [`GlobalAlloc::realloc`], and `size` is more than the old size.
#[cold]
unsafe fn grow_releasing(block: *mut u8, old: Layout, size: usize) -> *mut u8 {
    // SAFETY: the caller vouches for the block and the new layout. Each piece lies within both blocks.
    // `madvise` discards only whole pieces of the old one, which are not read again; it refuses an
    // address that does not start a page.
    unsafe {
        let flags = tikv_jemalloc_sys::MALLOCX_ALIGN(old.align());
        if tikv_jemalloc_sys::xallocx(block.cast(), size, 0, flags) >= size {
            return block;
        }
        let new = Jemalloc.alloc(Layout::from_size_align_unchecked(size, old.align()));
        if !new.is_null() {
            for start in (0..old.size()).step_by(PIECE) {
                let len = PIECE.min(old.size() - start);
                new.add(start).copy_from_nonoverlapping(block.add(start), len);
                if len == PIECE {
                    libc::madvise(block.add(start).cast(), PIECE, libc::MADV_DONTNEED);
                }
            }
            Jemalloc.dealloc(block, old);
        }
        new
    }
}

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

#[cfg(test)]
mod tests {
    use super::PIECE;

    #[test]
    fn a_buffer_that_grows_slowly_keeps_its_bytes() {
        let (mut buffer, mut neighbours) = (Vec::new(), Vec::new());
        while buffer.len() < 2 * PIECE {
            let more = buffer.len() / 5 + 1001;
            buffer.reserve_exact(more);
            buffer.extend(buffer.len() as u32..(buffer.len() + more) as u32);
            neighbours.push(vec![7_u8; PIECE + 1]);
        }
        assert!(buffer.iter().copied().eq(0..buffer.len() as u32));
        assert!(neighbours.iter().all(|bytes| *bytes == [7; PIECE + 1]));
    }
}
