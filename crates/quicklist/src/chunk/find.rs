//! Looking for a value in a chunk.
//!
//! A tight loop for each format picks out candidates by a word or two, and only those are read as
//! items and compared in full.

use core::ops::Range;

use pack::Value;

use super::format::{Slot, read_int};
use super::{ChunkRef, Format};
use crate::End;

impl ChunkRef<'_> {
    /// Takes indexes from one end of `unread` until it has taken one whose item equals `value`.
    pub(crate) fn next_match(
        &self,
        value: Value<'_>,
        unread: &mut Range<usize>,
        from: End,
    ) -> Option<usize> {
        while let Some(offset) = self.candidate(value, unread.clone(), from) {
            let index = unread.start + offset;
            match from {
                End::Front => unread.start = index + 1,
                End::Back => unread.end = index,
            }
            if self.get(index) == value {
                return Some(index);
            }
        }
        unread.start = unread.end;
        None
    }

    /// The place within `items`, nearest to `from`, of one that may equal `value`.
    fn candidate(&self, value: Value<'_>, items: Range<usize>, from: End) -> Option<usize> {
        if self.format == Format::Whole {
            return position(items, from, |_| true);
        }
        let width = self.format.payload_len(value)?;
        let number;
        let payload = match value {
            Value::Bytes(bytes) => bytes,
            Value::Int(wanted) => {
                number = wanted.to_le_bytes();
                &number[..width]
            }
        };
        match (width, value) {
            (8.., _) => self.scan(payload, items, from, ends_of),
            (1.., _) => self.scan(payload, items, from, read_int),
            (0, Value::Int(_)) => {
                let wanted = Slot::new(value, 0).to_bytes();
                position(self.slots(items).iter().rev(), from, |&slot| slot == wanted)
            }
            (0, Value::Bytes(_)) => position(self.values(items), from, |item| item == value),
        }
    }

    /// Finds an item whose bytes have the same `fingerprint` as `payload`.
    #[inline(always)]
    fn scan<T: PartialEq>(
        &self,
        payload: &[u8],
        items: Range<usize>,
        from: End,
        fingerprint: impl Fn(&[u8]) -> T,
    ) -> Option<usize> {
        let (buf, width, wanted) = (self.buf, payload.len(), fingerprint(payload));
        if self.format.slot_len() == 0 {
            let payloads = &buf[self.offset(items.start)..self.offset(items.end)];
            return position(payloads.chunks_exact(width), from, |item| {
                fingerprint(item) == wanted
            });
        }
        // What lies just before an item's end can be read without knowing where the item starts.
        position(self.slots(items).iter().rev(), from, |&slot| {
            let slot = Slot::from_bytes(slot);
            let end =
                if self.format == Format::Varied { Some(slot.text_end()) } else { slot.end() };
            let tail = end.and_then(|end| buf.get(end.checked_sub(width)?..end));
            tail.is_some_and(|tail| fingerprint(tail) == wanted)
        })
    }
}

#[inline(always)]
fn position<I>(mut items: I, from: End, is_match: impl FnMut(I::Item) -> bool) -> Option<usize>
where
    I: DoubleEndedIterator + ExactSizeIterator,
{
    match from {
        End::Front => items.position(is_match),
        End::Back => items.rposition(is_match),
    }
}

/// The first and last eight bytes in one word. Items of one list tend to share a prefix or a
/// suffix, but seldom both.
#[inline(always)]
fn ends_of(bytes: &[u8]) -> u64 {
    let word = |bytes: Option<&[u8; 8]>| bytes.map_or(0, |&bytes| u64::from_ne_bytes(bytes));
    word(bytes.first_chunk()) ^ word(bytes.last_chunk()).rotate_left(1)
}
