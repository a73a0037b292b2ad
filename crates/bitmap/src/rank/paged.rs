//! The index of a sparse bitmap, or of portable bytes.
//!
//! One table has the ones before every 2^k-th entry, with *k* chosen so that it takes at most 1.6%
//! of the bitmap's size. The other has a `u16` for each 64 bytes of contents, which is 3.1%: the
//! ones before that *chunk* in its page. A list of single ones needs none of those.

use alloc::boxed::Box;
use alloc::vec::Vec;

use crate::directory::{Directory, Pages};
use crate::kernel::{Backend, LINE};
use crate::page::span::{self, Run, Span};
use crate::page::{PAGE_BYTES, Page, offset_of, page_of};

const CHUNK_RUNS: usize = LINE / size_of::<Run>();

/// There is at most one sample for this many bytes of the bitmap.
const BYTES_PER_SAMPLE: usize = 512;

#[derive(Clone)]
pub(super) struct PagedIndex<'a> {
    pages: Pages<'a>,
    /// The ones before entry `(i + 1) << sample_shift`.
    samples: Box<[u64]>,
    sample_shift: u32,
    /// The counts for the second and later chunks of a page start at its position, in chunks. A page
    /// has fewer of those than its contents have whole or partial chunks, so no two pages collide.
    chunks: Box<[u16]>,
}

impl<'a> PagedIndex<'a> {
    pub(super) fn new(pages: Pages<'a>) -> Self {
        let allowed = pages.size() / BYTES_PER_SAMPLE;
        let sample_shift = pages.len().div_ceil(allowed + 1).next_power_of_two().ilog2();
        let (mut samples, mut chunks, mut ones) = (Vec::new(), Vec::new(), 0);
        for (index, (_, page)) in pages.entries().enumerate() {
            if index > 0 && index.trailing_zeros() >= sample_shift {
                samples.push(ones);
            }
            ones += pages.count_entry(index);
            let start = pages.position(index) / LINE;
            match page {
                Page::Runs(runs) => {
                    record(&mut chunks, start, runs.chunks(CHUNK_RUNS).map(span::count_ones));
                }
                Page::Bytes(bytes, _) => {
                    let count = |chunk| Backend::best().count_ones(chunk) as u32;
                    record(&mut chunks, start, bytes.chunks(LINE).map(count));
                }
                Page::Ones(_) | Page::Uniform(_) => {}
            }
        }
        Self { pages, samples: samples.into(), sample_shift, chunks: chunks.into() }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        size_of_val(&*self.samples) + size_of_val(&*self.chunks)
    }

    /// The ones before the second and each later chunk of the entry at `index`, which has `len`.
    #[inline]
    fn chunks_of(&self, index: usize, len: usize) -> &[u16] {
        let start = self.pages.position(index) / LINE;
        self.chunks.get(start..start + len - 1).unwrap_or_default()
    }

    /// `None` past the last entry.
    pub(super) fn rank(&self, offset: u64) -> Option<u64> {
        let index = Some(self.pages.seek(page_of(offset))).filter(|&i| i < self.pages.len())?;
        let sample = index >> self.sample_shift;
        let unsampled = (sample << self.sample_shift..index).map(|i| self.pages.count_entry(i));
        let before = ones_before(&self.samples, sample) + unsampled.sum::<u64>();

        let Some(offset) = offset.checked_sub(offset_of(self.pages.pages(index).start)) else {
            return Some(before);
        };
        let within = match self.pages.page(index) {
            Page::Uniform(_) => offset,
            Page::Ones(ones) => span::seek(ones, offset as u32) as u64,
            Page::Runs(runs) => {
                let chunk = span::seek(runs, offset as u32).min(runs.len() - 1) / CHUNK_RUNS;
                let counts = self.chunks_of(index, runs.len().div_ceil(CHUNK_RUNS));
                let earlier = |run: &Run| run.end().min(offset as u32).saturating_sub(run.start());
                let runs = runs[chunk * CHUNK_RUNS..].iter().take(CHUNK_RUNS);
                ones_before(counts, chunk) + u64::from(runs.map(earlier).sum::<u32>())
            }
            Page::Bytes(bytes, order) => {
                let (chunk, len) = (offset as usize / 8 / LINE, offset as usize / 8 % LINE);
                let line = &bytes.as_chunks().0[chunk];
                let ones = Backend::best().count_prefix(line, len)
                    + (line[len] & order.before(offset)).count_ones();
                ones_before(self.chunks_of(index, PAGE_BYTES / LINE), chunk) + u64::from(ones)
            }
        };
        Some(before + within)
    }

    pub(super) fn select(&self, rank: u64) -> Option<u64> {
        let (sample, rank) = locate(&self.samples, rank);
        let (index, rank) = self.pages.select_entry(sample << self.sample_shift, rank)?;
        let within = match self.pages.page(index) {
            Page::Runs(runs) => {
                let counts = self.chunks_of(index, runs.len().div_ceil(CHUNK_RUNS));
                let (chunk, rank) = locate(counts, rank);
                span::select(&runs[chunk * CHUNK_RUNS..], rank as u32)?.into()
            }
            Page::Bytes(bytes, order) => {
                let (chunk, rank) = locate(self.chunks_of(index, PAGE_BYTES / LINE), rank);
                let line = &bytes.as_chunks().0[chunk];
                let place = Backend::best().select_in_line(line, order, rank as u32);
                (chunk * LINE * 8) as u64 + u64::from(place)
            }
            page => page.select(rank)?,
        };
        Some(offset_of(self.pages.pages(index).start) + within)
    }
}

/// Stores the running totals of `counts` from `start` on, but for the last.
fn record(chunks: &mut Vec<u16>, start: usize, counts: impl ExactSizeIterator<Item = u32>) {
    let slots = start..start + counts.len() - 1;
    if !slots.is_empty() {
        chunks.resize(chunks.len().max(slots.end), 0);
        chunks[slots].iter_mut().zip(counts).fold(0, |ones, (slot, count)| {
            *slot = (ones + count) as u16;
            ones + count
        });
    }
}

/// The ones before part `index`, given the ones before the second and each later part.
#[inline]
fn ones_before<T: Copy + Into<u64>>(totals: &[T], index: usize) -> u64 {
    index.checked_sub(1).map_or(0, |index| totals[index].into())
}

/// The part that holds the one with `rank` ones before it, and its rank there.
#[inline]
fn locate<T: Copy + Into<u64>>(totals: &[T], rank: u64) -> (usize, u64) {
    let index = totals.partition_point(|&total| total.into() <= rank);
    (index, rank - ones_before(totals, index))
}
