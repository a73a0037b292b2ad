//! Pushing into the free space of a chunk, and popping from it.

use core::ops::Deref;

use pack::Value;

use super::format::{SLOT, Slot, read_int, write_payload};
use super::{Chunk, Format};
use crate::{Config, End};

/// How many items ahead a pop prefetches. In a deep queue an item has left the processor's cache
/// by the time that it is popped.
const PREFETCH_ITEMS: usize = 4;

impl Chunk {
    /// Adds `value` if the format suits it and there is free space at that end.
    #[inline(always)]
    pub(crate) fn try_push(&mut self, end: End, value: Value<'_>, config: Config) -> bool {
        if self.len() >= config.max_items() {
            return false;
        }
        // The same call in each arm, so that each is compiled for its own format.
        match (value, self.format) {
            (Value::Bytes(_), format @ Format::Text(_)) => self.push_as(format, end, value),
            (Value::Bytes(_), Format::Varied) => self.push_as(Format::Varied, end, value),
            (Value::Int(_), format @ Format::Ints(_)) => self.push_as(format, end, value),
            (_, Format::Mixed) => self.push_as(Format::Mixed, end, value),
            _ => false,
        }
    }

    #[inline]
    pub(crate) fn push_into_room(&mut self, end: End, value: Value<'_>) {
        let pushed = self.push_as(self.format, end, value);
        debug_assert!(pushed, "room was made for the item");
    }

    #[inline(always)]
    fn push_as(&mut self, format: Format, end: End, value: Value<'_>) -> bool {
        let Some(width) = format.payload_len(value) else { return false };
        let (slot_len, top) = (format.slot_len(), usize::from(self.top));
        let (index, payload) = match end {
            End::Front => {
                let stop = usize::from(self.start);
                if stop < width || top + slot_len > self.capacity() {
                    return false;
                }
                self.start -= width as u16;
                self.top += slot_len as u16;
                (0, stop - width..stop)
            }
            End::Back => {
                let from = usize::from(self.end);
                if from + width + (self.len() + 1) * slot_len > top {
                    return false;
                }
                self.end += width as u16;
                (self.len(), from..from + width)
            }
        };
        self.len += 1;
        if slot_len > 0 {
            self.set_slot(index, Slot::new(value, payload.end));
        }
        write_payload(&mut self.buf[payload], value);
        true
    }
}

impl<B: Deref<Target = [u8]>> Chunk<B> {
    /// Removes an item from a chunk that has several. Its bytes stay where they are, to be lent.
    #[inline(always)]
    pub(crate) fn pop(&mut self, end: End) -> Value<'_> {
        self.len -= 1;
        match self.format {
            Format::Text(width) => {
                let ahead = PREFETCH_ITEMS * usize::from(width);
                self.prefetch_at(match end {
                    End::Front => usize::from(self.start) + ahead,
                    End::Back => usize::from(self.end).wrapping_sub(ahead),
                });
                Value::Bytes(self.pop_payload(end, width.into()))
            }
            Format::Ints(width) => Value::Int(read_int(self.pop_payload(end, width.into()))),
            Format::Varied => {
                if self.len() > PREFETCH_ITEMS {
                    let ahead = if end == End::Front {
                        PREFETCH_ITEMS
                    } else {
                        self.len() - PREFETCH_ITEMS
                    };
                    self.prefetch_at(self.slot(ahead).text_end());
                }
                let width = match end {
                    End::Front => self.slot(0).text_end() - usize::from(self.start),
                    End::Back => usize::from(self.end) - self.slot(self.len() - 1).text_end(),
                };
                self.pop_slot(end);
                Value::Bytes(self.pop_payload(end, width))
            }
            // Mixed, since a whole item is alone in its chunk.
            _ => {
                let index = if end == End::Front { 0 } else { self.len() };
                let slot = self.slot(index);
                let width = slot.end().map(|stop| stop - self.offset(index));
                self.pop_slot(end);
                match width {
                    Some(width) => slot.value(self.pop_payload(end, width)),
                    None => Value::Int(slot.number()),
                }
            }
        }
    }

    #[inline(always)]
    fn pop_slot(&mut self, end: End) {
        if end == End::Front {
            self.top -= SLOT as u16;
        }
    }

    #[inline(always)]
    fn pop_payload(&mut self, end: End, width: usize) -> &[u8] {
        let from =
            usize::from(if end == End::Front { self.start } else { self.end - width as u16 });
        match end {
            End::Front => self.start += width as u16,
            End::Back => self.end -= width as u16,
        }
        &self.buf[from..from + width]
    }
}
