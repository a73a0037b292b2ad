//! Conversions to and from the `roaring` crate.

use alloc::vec::Vec;

use roaring::RoaringBitmap;

use crate::error::check_offset;
use crate::page::span::{self, Span};
use crate::page::{PAGE_BITS, Page, narrow, offset_of, page_of};
use crate::sparse::Builder;
use crate::{Bitmap, Error};

/// The result ends with the byte that holds the highest value. O(runs of values).
impl From<&RoaringBitmap> for Bitmap {
    fn from(set: &RoaringBitmap) -> Self {
        let (mut builder, mut page, mut pending) = (Builder::new(1, 0), 0, Vec::new());
        let mut values = set.iter();
        while let Some(run) = values.next_range() {
            let mut run = u64::from(*run.start())..u64::from(*run.end()) + 1;
            while !run.is_empty() {
                if page_of(run.start) != page {
                    builder.push(page..page + 1, Page::Runs(&pending));
                    pending.clear();
                    page = page_of(run.start);
                }
                let base = offset_of(page);
                let end = run.end.min(base + PAGE_BITS);
                pending.push(span::run(narrow(run.start - base..end - base)));
                run.start = end;
            }
        }
        builder.push(page..page + 1, Page::Runs(&pending));
        Self::from_sparse(builder.finish_exact(), set.max().map_or(0, |max| max as usize / 8 + 1))
    }
}

/// The offsets of the ones; the length is lost. O(*n* + runs of ones) if dense, O(*p* + runs of
/// ones) if sparse. Fails with [`Error::OffsetTooLarge`] if a one is above `u32::MAX`.
impl TryFrom<&Bitmap> for RoaringBitmap {
    type Error = Error;

    fn try_from(bitmap: &Bitmap) -> Result<Self, Error> {
        check_offset(bitmap.rfind(true, ..).unwrap_or(0))?;
        let (mut set, mut runs) = (Self::new(), Vec::new());
        for (pages, page) in bitmap.view().pages().entries() {
            runs.clear();
            page.write_runs(page.count_runs(usize::MAX), &mut runs);
            for base in pages.map(|page| offset_of(page) as u32) {
                for run in runs.as_chunks::<4>().0 {
                    match (base + run.start(), base + (run.end() - 1)) {
                        (first, last) if first == last => _ = set.insert(first),
                        (first, last) => _ = set.insert_range(first..=last),
                    }
                }
            }
        }
        set.optimize();
        Ok(set)
    }
}
