//! Reading the items of a chunk, one at a time or in a run.

use alloc::boxed::Box;
use core::ops::{Deref, Range};

use pack::{Value, prefetch};

use super::format::{SLOT, Slot, read_int};
use super::{Chunk, ChunkRef, Format};
use crate::End;

impl<B: Deref<Target = [u8]>> Chunk<B> {
    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Value<'_> {
        self.view().lend(index)
    }

    #[inline(always)]
    pub(crate) fn values(
        &self,
        items: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = Value<'_>> + ExactSizeIterator + Clone {
        items.map(|index| self.get(index))
    }

    /// Slow paths return a box, which travels in registers. If they returned an `Item`, the fast
    /// paths beside them would have to build theirs in memory too.
    #[inline(never)]
    pub(crate) fn copy(&self, index: usize) -> Box<[u8]> {
        self.get(index).to_item().into()
    }

    #[inline(always)]
    pub(super) fn prefetch_at(&self, offset: usize) {
        prefetch::line(self.buf.as_ptr().wrapping_add(offset));
    }

    /// Prefetches what a reader who enters at `end` needs first. Chunks lie apart in memory,
    /// so the hardware prefetcher cannot predict this.
    #[inline]
    pub(crate) fn prefetch(&self, end: End) {
        const LINE: usize = 64;
        let slots = self.slot_range(0..self.len());
        let lines = slots.len().div_ceil(LINE).min(4);
        let (slots, payload) = match end {
            End::Front => (slots.end.saturating_sub(lines * LINE), self.start),
            End::Back => (slots.start, self.end.saturating_sub(1)),
        };
        prefetch::lines(self.buf.as_ptr().wrapping_add(slots), lines + 1);
        self.prefetch_at(payload.into());
    }
}

impl<'a> ChunkRef<'a> {
    /// As [`get`](Self::get), for as long as the buffer is borrowed.
    #[inline(always)]
    pub(crate) fn lend(&self, index: usize) -> Value<'a> {
        debug_assert!(index < self.len() && !self.is_compressed());
        let buf = self.buf;
        // A chain of `if`s costs less here than the jump table of a `match`.
        if let Format::Text(width) = self.format {
            return Value::Bytes(&buf[self.offset(index)..][..width.into()]);
        }
        if let Some(span) = self.text_span(index) {
            return Value::Bytes(&buf[span]);
        }
        match self.format {
            Format::Ints(width) => Value::Int(read_int(&buf[self.offset(index)..][..width.into()])),
            Format::Whole => Value::Bytes(buf),
            format => {
                let slot = self.slot(index);
                match slot.end() {
                    _ if format == Format::Varied => {
                        Value::Bytes(&buf[self.offset(index)..slot.text_end()])
                    }
                    Some(end) => slot.value(&buf[self.offset(index)..end]),
                    // This needs no offset, and finding one walks back over all such integers.
                    None => Value::Int(slot.number()),
                }
            }
        }
    }

    /// The payload of any item of [`Format::Varied`] but the first, from two slots read at once.
    #[inline(always)]
    fn text_span(&self, index: usize) -> Option<Range<usize>> {
        if self.format != Format::Varied || index == 0 {
            return None;
        }
        let at = usize::from(self.top).wrapping_sub((index + 1) * SLOT);
        let &[slot, previous] = self.buf.get(at..)?.as_chunks().0.first_chunk()?;
        Some(Slot::from_bytes(previous).text_end()..Slot::from_bytes(slot).text_end())
    }

    /// Prefetches the first bytes of the items nearest to `end`, if they are so long that the
    /// processor sees no pattern in reading them. The slots should be in its cache already.
    #[inline]
    pub(crate) fn prefetch_long_items(&self, end: End) {
        const LONG: usize = 512;
        const MOST: usize = 32;
        if self.format != Format::Varied || self.is_compressed() || self.used() < LONG * self.len()
        {
            return;
        }
        let count = self.len().min(MOST);
        let items = if end == End::Front { 0..count } else { self.len() - count..self.len() };
        for &slot in self.slots(items).iter().rev() {
            self.prefetch_at(Slot::from_bytes(slot).text_end());
        }
    }

    /// The slots of `items`, from the last to the first.
    #[inline(always)]
    pub(super) fn slots(&self, items: Range<usize>) -> &'a [[u8; SLOT]] {
        self.buf[self.slot_range(items)].as_chunks().0
    }

    /// Visits `items`, starting at `from`, in a loop that is compiled for the format.
    #[inline(always)]
    pub(crate) fn fold<T>(
        self,
        items: Range<usize>,
        from: End,
        init: T,
        mut visit: impl FnMut(T, Value<'a>) -> T,
    ) -> T {
        let buf = self.buf;
        let payloads = || &buf[self.offset(items.start)..self.offset(items.end)];
        match self.format {
            Format::Text(width @ 1..) => {
                let texts = payloads().chunks_exact(width.into());
                fold_from(from, texts, init, |all, text| visit(all, Value::Bytes(text)))
            }
            Format::Ints(width) => {
                let numbers = payloads().chunks_exact(width.into()).map(read_int);
                fold_from(from, numbers, init, |all, number| visit(all, Value::Int(number)))
            }
            Format::Varied if from == End::Front => {
                let mut start = self.offset(items.start);
                self.slots(items).iter().rfold(init, |all, &slot| {
                    let end = Slot::from_bytes(slot).text_end();
                    let text = &buf[start..end];
                    start = end;
                    visit(all, Value::Bytes(text))
                })
            }
            _ => fold_from(from, items, init, |all, index| visit(all, self.lend(index))),
        }
    }
}

#[inline(always)]
pub(crate) fn fold_from<I: DoubleEndedIterator, T>(
    from: End,
    items: I,
    init: T,
    visit: impl FnMut(T, I::Item) -> T,
) -> T {
    match from {
        End::Front => items.fold(init, visit),
        End::Back => items.rfold(init, visit),
    }
}
