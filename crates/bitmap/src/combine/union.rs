//! The union of many inputs.

use alloc::vec;
use alloc::vec::Vec;
use core::mem;
use core::ops::Range;

use crate::directory::{Directory, Pages};
use crate::page::{Page, PageCombiner};
use crate::{BitmapRef, Op};

/// Calls `emit` with the pages of the union, in order.
///
/// The entries of all inputs are sorted by page. So an input costs nothing at the pages that it
/// lacks, and each page of the result is put together once, while it is in the cache.
pub(super) fn for_each_page(inputs: &[BitmapRef<'_>], mut emit: impl FnMut(Range<u32>, Page<'_>)) {
    let directories: Vec<_> = inputs.iter().map(|input| input.pages()).collect();
    let (mut combiner, mut contents) = (PageCombiner::default(), Vec::new());
    // A stretch of full pages covers every entry that starts before its end.
    let mut done = 0;
    for group in sorted_entries(&directories).chunk_by(|a, b| a.page == b.page) {
        let (first, mut end) = (group[0].page, 0);
        contents.clear();
        for entry in group {
            let (directory, index) = (directories[entry.input as usize], entry.index as usize);
            contents.push(directory.page(index));
            end = end.max(directory.pages(index).end);
        }
        if end > done {
            emit(first.max(done)..end, combiner.combine(Op::Or, &mut contents));
            done = end;
        }
    }
}

/// An entry of one of the inputs, and its first page.
#[derive(Clone, Copy, Default)]
struct EntryRef {
    page: u32,
    input: u32,
    index: u32,
}

/// A radix sort, a byte of the page number at a time. Most bitmaps need one or two passes.
fn sorted_entries(directories: &[Pages<'_>]) -> Vec<EntryRef> {
    /// Below this many entries, a comparison sort is faster than one radix pass.
    const RADIX_FROM: usize = 64;
    let mut entries = Vec::with_capacity(directories.iter().map(|pages| pages.len()).sum());
    for (input, directory) in (0..).zip(directories) {
        let entry =
            |index| EntryRef { page: directory.pages(index).start, input, index: index as u32 };
        entries.extend((0..directory.len()).map(entry));
    }
    if entries.len() < RADIX_FROM {
        entries.sort_unstable_by_key(|entry| entry.page);
        return entries;
    }
    let highest = entries.iter().fold(0, |highest, entry| entry.page.max(highest));
    let mut sorted = vec![EntryRef::default(); entries.len()];
    for shift in (0..u32::BITS - highest.leading_zeros()).step_by(8) {
        let digit = |entry: &EntryRef| usize::from((entry.page >> shift) as u8);
        let mut next = [0; 256];
        entries.iter().for_each(|entry| next[digit(entry)] += 1);
        next.iter_mut().fold(0, |start, next| start + mem::replace(next, start));
        for entry in &entries {
            sorted[next[digit(entry)]] = *entry;
            next[digit(entry)] += 1;
        }
        mem::swap(&mut entries, &mut sorted);
    }
    entries
}
