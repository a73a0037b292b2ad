//! Moving every bit of the sparse form by the same distance.

use alloc::vec::Vec;
use core::ops::Range;

use super::{Builder, Sparse};
use crate::dense;
use crate::directory::{Directory, Pages};
use crate::page::{Layout, PAGE_BITS, PAGE_BYTES, Page, narrow, offset_of, page_of, span, widen};

impl Sparse {
    /// The ones in `from`, moved so that the start of that range comes to `to`.
    pub(crate) fn shifted(&self, from: Range<u64>, to: u64) -> Self {
        let source = self.pages();
        let mut builder = Builder::new(source.len(), source.size());
        let mut start = from.start;
        while let Some(one) = source.find(true, start..from.end) {
            // The page to which this one goes, and the bits that go there.
            let page = page_of(one - from.start + to);
            let skipped = to.saturating_sub(offset_of(page));
            start = offset_of(page) + skipped - to + from.start;
            let bits = start..from.end.min(start + PAGE_BITS - skipped);

            let (holder, contents) = source.extent(source.seek(page_of(start)), page_of(start));
            let full_pages = match contents {
                Page::Uniform(true) if skipped == 0 => page_of(offset_of(holder.end) - start),
                _ => 0,
            };
            if full_pages > 0 {
                builder.push(page..page + full_pages, Page::Uniform(true));
                start += offset_of(full_pages);
            } else {
                start = bits.end;
                builder.push_with(page..page + 1, |out| write_page(source, bits, skipped, out));
            }
        }
        builder.finish()
    }
}

/// Appends a page that has `skipped` zeros, then `bits` of `source`, then zeros.
fn write_page(source: Pages<'_>, bits: Range<u64>, skipped: u64, out: &mut Vec<u8>) -> Layout {
    if source.pieces(bits.clone()).any(|piece| matches!(piece.page, Page::Bytes(..))) {
        let mut window = [0; PAGE_BYTES + 1];
        source.read_into(dense::byte_index(bits.start), &mut window);
        dense::shift_left(&mut window, bits.start % 8);
        dense::shift_right(&mut window, skipped);
        out.extend_from_slice(&window[..PAGE_BYTES]);
        return Layout::Bytes;
    }
    for piece in source.pieces(bits.clone()) {
        let moved = |offset: u64| (piece.base + offset - bits.start + skipped) as u32;
        let mut add = |ones: Range<u64>| out.extend(span::run(moved(ones.start)..moved(ones.end)));
        match piece.page {
            Page::Uniform(true) => add(piece.range),
            Page::Ones(ones) => span::within(ones, narrow(piece.range)).map(widen).for_each(add),
            Page::Runs(runs) => span::within(runs, narrow(piece.range)).map(widen).for_each(add),
            Page::Uniform(false) | Page::Bytes(..) => {}
        }
    }
    Layout::Runs
}
