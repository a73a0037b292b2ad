//! Any operation on any number of inputs.

use core::ops::Range;

use super::union;
use crate::BitmapRef;
use crate::directory::{Directory, Pages};
use crate::op::{Inputs, Op};
use crate::page::{PAGE_BYTES, Page, PageCombiner};
use crate::sparse::{Builder, Sparse};

/// The page number of a cursor that has passed everything.
const END: u32 = u32::MAX;

/// From this many inputs on, sorting their entries is faster than visiting each input at each page.
const WIDE: usize = 5;

/// The result of `op`.
pub(crate) fn combine(op: Op, inputs: &[BitmapRef<'_>]) -> Sparse {
    let mut builder = Builder::new(4, 0);
    if op == Op::Or {
        // A union is rarely larger than its inputs, and never larger than its pages as bytes.
        let total = |size: fn(Pages<'_>) -> usize| inputs.iter().map(|x| size(x.pages())).sum();
        let pages =
            inputs.iter().fold(0, |len, input| input.byte_len().max(len)).div_ceil(PAGE_BYTES);
        let (entries, size): (usize, usize) = (total(|x| x.len()), total(|x| x.size()));
        builder =
            Builder::new(entries.min(pages), size.min(pages * PAGE_BYTES + Page::WRITE_SLACK));
    }
    for_each_page(op, inputs, |pages, page| builder.push_as(pages, page, page.plan_quickly()));
    builder.finish()
}

/// The number of ones in the result of `op`.
pub(crate) fn count(op: Op, inputs: &[BitmapRef<'_>]) -> u64 {
    let mut ones = 0;
    for_each_page(op, inputs, |pages, contents| {
        ones += u64::from(contents.count_all()) * pages.len() as u64;
    });
    ones
}

/// Calls `emit` with the pages of the result of `op`, in order. Pages of zeros may be skipped.
pub(crate) fn for_each_page(
    op: Op,
    inputs: &[BitmapRef<'_>],
    emit: impl FnMut(Range<u32>, Page<'_>),
) {
    let cursors = inputs.iter().map(|input| Cursor::new(input.pages()));
    match op {
        Op::Or if inputs.len() >= WIDE => union::for_each_page(inputs, emit),
        Op::Not => {
            // As a difference, NOT ends with the longest input, and is zero where all inputs are.
            let all = Sparse::filled(inputs.iter().fold(0, |len, input| input.len().max(len)));
            let mut all_first = Inputs::from_iter([Cursor::new(all.pages())]);
            all_first.extend(cursors);
            walk(Op::Diff, &mut all_first, emit);
        }
        _ => walk(op, &mut Inputs::from_iter(cursors), emit),
    }
}

/// An input, read from its first page to its last.
struct Cursor<'a> {
    directory: Pages<'a>,
    /// The first entry that has not been passed, and its pages.
    index: usize,
    pages: Range<u32>,
}

impl<'a> Cursor<'a> {
    fn new(directory: Pages<'a>) -> Self {
        let pages = if directory.len() > 0 { directory.pages(0) } else { END..END };
        Self { directory, index: 0, pages }
    }

    /// Passes everything before `page`, which is below [`END`], and returns the first page from
    /// there that may hold ones.
    #[inline]
    fn seek(&mut self, page: u32) -> u32 {
        if self.pages.end <= page {
            self.index = self.directory.gallop(self.index + 1, page);
            let is_past = self.index == self.directory.len();
            self.pages = if is_past { END..END } else { self.directory.pages(self.index) };
        }
        self.pages.start.max(page)
    }

    /// The contents of `page`, to which the cursor has been moved, and the first page that may
    /// differ from it.
    #[inline]
    fn contents(&self, page: u32) -> (Page<'a>, u32) {
        if page < self.pages.start {
            return (Page::Uniform(false), self.pages.start);
        }
        (self.directory.page(self.index), self.pages.end)
    }
}

/// Stretches in which every input is uniform take one step, however long they are.
fn walk(op: Op, cursors: &mut [Cursor<'_>], mut emit: impl FnMut(Range<u32>, Page<'_>)) {
    let (mut combiner, mut contents) = (PageCombiner::default(), Inputs::new());
    let mut page = 0;
    while page < END {
        let (mut earliest, mut required) = (END, 0);
        for (index, cursor) in cursors.iter_mut().enumerate() {
            let start = cursor.seek(page);
            earliest = earliest.min(start);
            required = required.max(if op.requires(index) { start } else { 0 });
        }
        page = earliest.max(required);
        if page > earliest || page == END {
            continue;
        }

        let mut end = END;
        contents.clear();
        for cursor in &*cursors {
            let (found, until) = cursor.contents(page);
            contents.push(found);
            end = end.min(until);
        }
        if let Some(op) = op.prune(&mut contents, |found| matches!(found, Page::Uniform(false))) {
            emit(page..end, combiner.combine(op, &mut contents));
        }
        page = end;
    }
}
