//! Changes inside a chunk, and cutting and joining chunks.

use alloc::vec::Vec;
use core::{mem, ops::Range};

use pack::Value;

use super::format::{Slot, write_payload};
use super::{Chunk, ChunkRef, Format, Role};
use crate::{Config, End};

impl Chunk {
    /// Updates the slots of `items`, whose payloads have moved by `distance`.
    pub(super) fn move_slots(&mut self, items: Range<usize>, distance: u16) {
        if distance != 0 {
            let (slots, format) = (self.slot_range(items), self.format);
            for slot in self.buf[slots].as_chunks_mut().0 {
                *slot = Slot::from_bytes(*slot).moved(format, distance).to_bytes();
            }
        }
    }

    /// Moves the items from `index` on, so that the first becomes item `to`, with its payload at
    /// `offset`.
    fn move_tail(&mut self, index: usize, to: usize, offset: usize) {
        let (from, len) = (self.offset(index), to + self.len() - index);
        let (slots, bottom) = (self.slot_range(index..self.len()), self.slot_range(to..len).start);
        self.buf.copy_within(from..self.end.into(), offset);
        self.buf.copy_within(slots, bottom);
        let distance = offset.wrapping_sub(from) as u16;
        self.end = self.end.wrapping_add(distance);
        self.len = len as u16;
        self.move_slots(to..len, distance);
    }

    fn write(&mut self, index: usize, payload: Range<usize>, value: Value<'_>) {
        if self.format.slot_len() > 0 {
            self.set_slot(index, Slot::new(value, payload.end));
        }
        write_payload(&mut self.buf[payload], value);
    }

    /// Replaces item `index` if the format suits `value` and there is free space for it.
    pub(crate) fn try_overwrite(&mut self, index: usize, value: Value<'_>) -> bool {
        let Some(width) = self.format.payload_len(value) else { return false };
        let (start, old_end) = (self.offset(index), self.offset(index + 1));
        let free = self.slot_range(0..self.len()).start - usize::from(self.end);
        if start + width > old_end + free {
            return false;
        }
        if start + width != old_end {
            self.move_tail(index + 1, index + 1, start + width);
            self.reopen();
        }
        self.write(index, start..start + width, value);
        true
    }

    /// Inserts `value` before item `index`, unless the chunk is full.
    pub(crate) fn try_insert(
        &mut self,
        index: usize,
        value: Value<'_>,
        role: Role,
        config: Config,
    ) -> bool {
        // The push only reserves the room. Moving the later items then opens it at `index`.
        if !self.try_push(End::Back, value, config) {
            if !self.make_room(End::Back, value, role, config) {
                return false;
            }
            self.push_into_room(End::Back, value);
        }
        let width = usize::from(self.end) - self.offset(self.len() - 1);
        self.len -= 1;
        self.end -= width as u16;
        let offset = self.offset(index);
        self.move_tail(index, index + 1, offset + width);
        self.write(index, offset..offset + width, value);
        true
    }

    pub(crate) fn remove(&mut self, items: Range<usize>) {
        if items.len() == self.len() {
            *self = Self::default();
        } else if items.start == 0 {
            self.start = self.offset(items.end) as u16;
            self.top = self.slot_range(items.clone()).start as u16;
            self.len -= items.end as u16;
        } else {
            self.move_tail(items.end, items.start, self.offset(items.start));
        }
        self.reopen();
    }

    /// Moves `items` into a chunk of their own.
    pub(crate) fn extract(&mut self, items: Range<usize>) -> Self {
        if items.len() == self.len() {
            return mem::take(self);
        }
        let mut extracted = self.clone();
        extracted.remove(items.end..self.len());
        extracted.remove(0..items.start);
        self.remove(items);
        extracted
    }

    /// Removes the items at `indexes`, which ascend.
    pub(crate) fn remove_each(&mut self, indexes: &[usize]) {
        if let (Some(&first), Some(&last)) = (indexes.first(), indexes.last())
            && last - first + 1 == indexes.len()
        {
            return self.remove(first..last + 1);
        }
        let mut to_remove = indexes.iter().peekable();
        let kept = (0..self.len()).filter(|index| to_remove.next_if_eq(&index).is_none());
        let kept: Vec<_> = kept.map(|index| self.get(index)).collect();
        // The present format is sure to hold them, and a merge or a push may find a smaller one.
        let payloads: usize = kept.iter().filter_map(|&value| self.format.payload_len(value)).sum();
        let bytes = payloads + kept.len() * self.format.slot_len();
        *self = Self::encode((self.format, bytes), kept.into_iter());
    }

    /// Two neighbours as one chunk, if that would still have room to grow. Without that margin, an
    /// insertion and a removal in turn would split and merge them for ever.
    pub(crate) fn merge(left: ChunkRef<'_>, right: ChunkRef<'_>, config: Config) -> Option<Self> {
        let with_margin = |limit: usize| limit - limit / 4;
        let len = left.len() + right.len();
        let fits = |(format, bytes)| {
            bytes <= with_margin(Role::Interior.limit(format, bytes / len, config))
        };
        if left.format == Format::Whole
            || right.format == Format::Whole
            || len > with_margin(config.max_items())
            || !fits((Format::Varied, left.used() + right.used()))
        {
            return None;
        }
        let (left, right) = (left.decompressed(), right.decompressed());
        let best = left.sizes().join(right.sizes()).best(config);
        let values = left.values(0..left.len()).chain(right.values(0..right.len()));
        fits(best).then(|| Self::encode(best, values))
    }
}
