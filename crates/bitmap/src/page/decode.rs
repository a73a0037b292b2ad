//! Listing the offsets of a page, a batch at a time.

use core::ops::Range;

use super::span::{self, One, Span};
use super::{PAGE_BITS, Page, widen};
use crate::kernel::{Backend, Decode};
use crate::range::bytes_of;

/// The spare entries that an output buffer needs for one call to list every offset.
pub(super) const SLACK: usize = 64;

impl Page<'_> {
    /// Lists offsets from the start of `range` whose bit equals `bit`, and takes what it has looked
    /// at off `range`. Returns the part of `out` that holds them. `out` has more than [`SLACK`]
    /// entries.
    #[inline]
    pub(crate) fn decode(self, bit: bool, range: &mut Range<u32>, out: &mut [One]) -> Range<usize> {
        // In a very sparse bitmap nearly every page has a single one, and is read whole.
        if let (Self::Ones(&[only]), true) = (self, bit && range.len() == PAGE_BITS as usize) {
            (out[0], range.start) = (only, range.end);
            return 0..1;
        }
        self.decode_any(bit, range, out)
    }

    fn decode_any(self, bit: bool, range: &mut Range<u32>, out: &mut [One]) -> Range<usize> {
        let all = range.clone();
        let len = match self {
            Self::Uniform(same) => expand((same == bit).then_some(all).into_iter(), range, out),
            Self::Ones(ones) if bit => {
                let ones = span::ones_within(ones, all);
                let len = ones.len().min(out.len());
                out[..len].copy_from_slice(&ones[..len]);
                range.start = ones.get(len).map_or(range.end, |next| next.start());
                len
            }
            Self::Runs(runs) if bit => expand(span::within(runs, all), range, out),
            Self::Ones(ones) => expand(span::gaps(ones, all), range, out),
            Self::Runs(runs) => expand(span::gaps(runs, all), range, out),
            Self::Bytes(bytes, order) => {
                let base = all.start / 8 * 8;
                let bytes = &bytes[bytes_of(&widen(all.clone()))];
                let done =
                    Backend::best().decode(Decode { bytes, order, bit, base: base as u16 }, out);
                range.start = all.end.min(base + done.bytes as u32 * 8);
                // The kernel takes whole bytes, which may reach past both ends of the range.
                let found = out[..done.offsets].iter().map(|one| one.start());
                let early = found.clone().take_while(|&offset| offset < all.start).count();
                let late = found.rev().take_while(|&offset| offset >= all.end).count();
                return early..done.offsets - late;
            }
        };
        0..len
    }
}

/// Lists every offset of `runs`, as far as `out` has room, and returns how many that is.
#[inline]
fn expand(
    runs: impl Iterator<Item = Range<u32>>,
    range: &mut Range<u32>,
    out: &mut [One],
) -> usize {
    // A short run takes one store, whatever its length, and so no mispredicted branch.
    const STEP: usize = 16;
    let mut len = 0;
    for Range { mut start, end } in runs {
        loop {
            let Some(slots) = out[len..].first_chunk_mut::<STEP>() else {
                range.start = start;
                return len;
            };
            for (slot, place) in slots.iter_mut().zip(0..) {
                *slot = (start as u16).wrapping_add(place).to_le_bytes();
            }
            if end - start <= STEP as u32 {
                break;
            }
            (start, len) = (start + STEP as u32, len + STEP);
        }
        len += (end - start) as usize;
    }
    range.start = range.end;
    len
}
