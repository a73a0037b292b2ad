//! One page of 65,536 bits, in whichever way it is stored. This file reads it.

mod apply;
mod decode;
mod layout;
mod many;

pub(crate) mod pair;
mod runs;
pub(crate) mod span;

use core::ops::Range;

pub(crate) use self::layout::{Layout, MAX_ONES, MAX_RUNS, Plan};
pub(crate) use self::many::PageCombiner;
use self::span::{One, Run, Span};
use crate::dense::{self, BitOrder};
use crate::kernel::Backend;
use crate::range::bits_of;

pub(crate) const PAGE_BITS: u64 = 1 << 16;
pub(crate) const PAGE_BYTES: usize = 1 << 13;

/// The number of the page that holds `offset`, or one that is past the end of any bitmap.
#[inline]
pub(crate) fn page_of(offset: u64) -> u32 {
    u32::try_from(offset / PAGE_BITS).unwrap_or(u32::MAX)
}

/// The offset at which `page` starts.
#[inline]
pub(crate) fn offset_of(page: u32) -> u64 {
    u64::from(page) * PAGE_BITS
}

/// The contents of a page. Offsets count from its start, and ranges are not empty.
#[derive(Clone, Copy)]
pub(crate) enum Page<'a> {
    /// Every bit is the same. This may stand for many pages, and so take larger offsets.
    Uniform(bool),
    Ones(&'a [One]),
    Runs(&'a [Run]),
    /// Shorter than a page only at the end of a dense bitmap.
    Bytes(&'a [u8], BitOrder),
}

/// A range within one page.
#[inline]
pub(crate) fn narrow(range: Range<u64>) -> Range<u32> {
    range.start as u32..range.end as u32
}

#[inline]
pub(crate) fn widen(range: Range<u32>) -> Range<u64> {
    range.start.into()..range.end.into()
}

impl Page<'_> {
    #[inline]
    pub(crate) fn get(self, offset: u16) -> bool {
        match self {
            Self::Uniform(bit) => bit,
            Self::Ones(ones) => span::contains(ones, offset.into()),
            Self::Runs(runs) => span::contains(runs, offset.into()),
            Self::Bytes(bytes, order) => dense::get(bytes, order, offset.into()),
        }
    }

    /// The number of ones in one page.
    #[inline]
    pub(crate) fn count_all(self) -> u32 {
        match self {
            Self::Uniform(bit) => u32::from(bit) * PAGE_BITS as u32,
            Self::Ones(ones) => ones.len() as u32,
            Self::Runs(runs) => span::count_ones(runs),
            Self::Bytes(bytes, _) => dense::count_all(bytes) as u32,
        }
    }

    pub(crate) fn count(self, range: Range<u64>) -> u64 {
        match self {
            Self::Uniform(bit) => u64::from(bit) * (range.end - range.start),
            Self::Ones(ones) => span::ones_within(ones, narrow(range)).len() as u64,
            Self::Runs(runs) => span::within(runs, narrow(range)).map(|run| run.len() as u64).sum(),
            Self::Bytes(bytes, order) => dense::count(bytes, order, range),
        }
    }

    /// The first offset in `range` whose bit equals `bit`.
    pub(crate) fn find(self, bit: bool, range: Range<u64>) -> Option<u64> {
        match self {
            Self::Uniform(all) => (all == bit).then_some(range.start),
            Self::Ones(ones) => span::find(ones, bit, narrow(range)).map(u64::from),
            Self::Runs(runs) => span::find(runs, bit, narrow(range)).map(u64::from),
            Self::Bytes(bytes, order) => dense::find(bytes, order, bit, range),
        }
    }

    /// The last offset in `range` whose bit equals `bit`.
    pub(crate) fn rfind(self, bit: bool, range: Range<u64>) -> Option<u64> {
        match self {
            Self::Uniform(all) => (all == bit).then(|| range.end - 1),
            Self::Ones(ones) => span::rfind(ones, bit, narrow(range)).map(u64::from),
            Self::Runs(runs) => span::rfind(runs, bit, narrow(range)).map(u64::from),
            Self::Bytes(bytes, order) => dense::rfind(bytes, order, bit, range),
        }
    }

    /// The offset of the one that has `rank` ones before it.
    pub(crate) fn select(self, rank: u64) -> Option<u64> {
        match self {
            Self::Uniform(bit) => bit.then_some(rank),
            Self::Ones(ones) => ones.get(rank as usize).map(|one| one.start().into()),
            Self::Runs(runs) => span::select(runs, rank as u32).map(u64::from),
            Self::Bytes(bytes, order) => dense::select(bytes, order, rank),
        }
    }

    /// Copies the bytes from `index` into `out`, which holds zeros, in Redis's bit order.
    pub(crate) fn read_into(self, index: usize, out: &mut [u8]) {
        fn fill<S: Span>(spans: &[S], bits: Range<u64>, out: &mut [u8]) {
            for ones in span::within(spans, narrow(bits.clone())).map(widen) {
                dense::fill(out, ones.start - bits.start..ones.end - bits.start, true);
            }
        }
        let bytes = index..index + out.len();
        match self {
            Self::Uniform(false) => {}
            Self::Uniform(true) => out.fill(0xff),
            Self::Bytes(all, order) => {
                let present = &all[bytes.start..bytes.end.min(all.len())];
                match order {
                    BitOrder::Redis => out[..present.len()].copy_from_slice(present),
                    BitOrder::Roaring => Backend::best().reverse_bits(present, out),
                }
            }
            _ if out.len() == PAGE_BYTES => self.apply_to(pair::PairOp::Or, out),
            Self::Ones(ones) => fill(ones, bits_of(bytes), out),
            Self::Runs(runs) => fill(runs, bits_of(bytes), out),
        }
    }
}
