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
    // A stretch of full pages hides all that starts before its end.
    let mut done = 0;
    for group in sorted_entries(&directories).chunk_by(|a, b| a.page == b.page) {
        let (first, mut end) = (group[0].page, 0);
        contents.clear();
        for place in group {
            let (directory, index) = (directories[place.input as usize], place.index as usize);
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
struct Place {
    page: u32,
    input: u32,
    index: u32,
}

/// A radix sort, a byte of the page number at a time. Most bitmaps need one or two passes.
fn sorted_entries(directories: &[Pages<'_>]) -> Vec<Place> {
    /// Fewer entries are sorted in less time than a pass takes.
    const RADIX_FROM: usize = 64;
    let mut places = Vec::with_capacity(directories.iter().map(|pages| pages.len()).sum());
    for (input, directory) in (0..).zip(directories) {
        let place =
            |index| Place { page: directory.pages(index).start, input, index: index as u32 };
        places.extend((0..directory.len()).map(place));
    }
    if places.len() < RADIX_FROM {
        places.sort_unstable_by_key(|place| place.page);
        return places;
    }
    let highest = places.iter().fold(0, |highest, place| place.page.max(highest));
    let mut sorted = vec![Place::default(); places.len()];
    for shift in (0..u32::BITS - highest.leading_zeros()).step_by(8) {
        let digit = |place: &Place| usize::from((place.page >> shift) as u8);
        let mut next = [0; 256];
        places.iter().for_each(|place| next[digit(place)] += 1);
        next.iter_mut().fold(0, |start, next| start + mem::replace(next, start));
        for place in &places {
            sorted[next[digit(place)]] = *place;
            next[digit(place)] += 1;
        }
        mem::swap(&mut places, &mut sorted);
    }
    places
}
