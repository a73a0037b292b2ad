//! Allocating space within the buffer of the sparse form, and compacting it.

use alloc::vec::Vec;
use core::ops::Range;

use super::entry::{Entry, Header, LEADING, SLOT, Slot};
use super::{Sparse, SparseRef, filter};
use crate::directory::Directory;
use crate::page::{Layout, PAGE_BYTES};

impl Header {
    /// Moves the data of `buffer`, so that the directory has room for `slots` entries.
    pub(super) fn set_slots(&mut self, buffer: &mut Vec<u8>, slots: usize) {
        let data = self.data_start()..buffer.len();
        self.slots = slots;
        let end = self.data_start() + data.len();
        buffer.resize(end.max(data.end), 0);
        buffer.copy_within(data, self.data_start());
        buffer.truncate(end);
    }
}

impl Sparse {
    #[inline]
    fn slots_mut(&mut self) -> &mut [Slot] {
        self.buffer.as_chunks_mut().0
    }

    #[inline]
    pub(super) fn set_header(&mut self, header: Header) {
        self.slots_mut()[0] = header.encode();
    }

    #[inline]
    pub(super) fn set_entry(&mut self, index: usize, entry: Entry) {
        self.slots_mut()[LEADING + index] = entry.encode();
    }

    /// The bytes set aside for `entry`.
    #[inline]
    pub(super) fn room_mut(&mut self, entry: Entry) -> &mut [u8] {
        let start = self.header().data_start();
        &mut self.buffer[start..][entry.room()]
    }

    /// Grows by an eighth, not double: spare capacity adds up over millions of bitmaps.
    fn reserve(&mut self, more: usize) {
        if self.buffer.capacity() - self.buffer.len() < more {
            self.buffer.reserve_exact(more.max(self.buffer.len() / 8));
        }
    }

    /// Gives the page at `index` room for `capacity` bytes, which is more than it has.
    pub(super) fn enlarge(&mut self, index: usize, capacity: usize) {
        let (mut header, mut entry) = (self.header(), self.view().entry(index));
        let (start, end) = (header.data_start(), self.buffer.len());
        if start + entry.room().end == end {
            self.reserve(capacity - entry.capacity);
        } else {
            self.reserve(capacity);
            self.buffer.extend_from_within(start + entry.position..start + entry.contents().end);
            header.garbage += entry.capacity;
            entry.position = end - start;
        }
        entry.capacity = capacity;
        self.buffer.resize(start + entry.room().end, 0);
        self.set_entry(index, entry);
        self.set_header(header);
        self.compact_if_needed();
    }

    /// Replaces the entries in `old` by those of `new`.
    pub(super) fn splice(&mut self, old: Range<usize>, new: SparseRef<'_>) {
        if old.is_empty() && new.len() == 0 {
            return;
        }
        if self.buffer.is_empty() {
            self.reserve(LEADING * SLOT + new.size());
            self.buffer.resize(LEADING * SLOT, 0);
        }
        let mut header = self.header();
        let mut freed = 0..0;
        for entry in old.clone().map(|index| self.view().entry(index)) {
            header.ones -= entry.count_ones();
            header.garbage += entry.capacity;
            freed = entry.room();
        }

        let len = header.len - old.len() + new.len();
        if len > header.slots {
            let slots = len.max(header.slots + header.slots / 4);
            self.reserve((slots - header.slots) * SLOT + new.data.len());
            header.set_slots(&mut self.buffer, slots);
        }
        self.slots_mut()[LEADING..].copy_within(old.end..header.len, old.start + new.len());
        header.len = len;

        let start = header.data_start();
        for index in 0..new.len() {
            let mut entry = new.entry(index);
            let contents = &new.data[entry.contents()];
            let reused = Entry { position: freed.start, capacity: freed.len(), ..entry };
            if entry.size <= freed.len() && !reused.is_wasteful() {
                (entry, freed) = (reused, 0..0);
                header.garbage -= entry.capacity;
                self.buffer[start..][entry.contents()].copy_from_slice(contents);
            } else if !contents.is_empty() {
                entry.position = self.buffer.len() - start;
                self.reserve(entry.capacity);
                self.buffer.extend_from_slice(contents);
                self.buffer.resize(start + entry.room().end, 0);
            }
            header.ones += entry.count_ones();
            self.set_entry(old.start + index, entry);
            filter::add(&mut self.buffer, entry);
        }
        self.set_header(header);
        self.compact_if_needed();
    }

    /// The first `len` bytes, which hold all the ones. Where the pages lie in order, as they do in
    /// the result of an operation, they are expanded within the buffer.
    pub(crate) fn into_bytes(self, len: usize) -> Vec<u8> {
        let view = self.view();
        let entries: Vec<_> = (0..view.len()).map(|index| view.entry(index)).collect();
        let is_before_its_place =
            |entry: &Entry| entry.position <= entry.first as usize * PAGE_BYTES;
        let stored = entries.iter().filter(|entry| entry.size > 0);
        if self.buffer.len() < len / 2
            || !stored.clone().all(is_before_its_place)
            || !stored.is_sorted_by_key(|entry| entry.position)
        {
            return self.with_len(len).bytes(..).into_owned();
        }
        let (start, mut bytes) = (self.header().data_start(), self.buffer);
        bytes.drain(..start.min(bytes.len()));
        bytes.reserve_exact(len.saturating_sub(bytes.len()));
        bytes.resize(len.max(bytes.len()), 0);

        // From the last page back, each moves up to its place, over contents that are done with.
        let (mut done, mut list) = (len, Vec::new());
        for entry in entries.iter().rev() {
            let place = entry.first as usize * PAGE_BYTES;
            if entry.layout == Layout::Bytes {
                let size = PAGE_BYTES.min(len - place);
                if entry.position != place {
                    bytes.copy_within(entry.position..entry.position + size, place);
                }
                bytes[place + size..done].fill(0);
            } else {
                list.clear();
                list.extend_from_slice(&bytes[entry.contents()]);
                bytes[place..done].fill(0);
                let end = len.min(entry.pages().end as usize * PAGE_BYTES);
                entry.layout.read(&list).read_into(0, &mut bytes[place..end]);
            }
            done = place;
        }
        bytes[..done].fill(0);
        bytes.truncate(len);
        bytes.shrink_to_fit();
        bytes
    }

    /// Whether enough of the buffer is unused to amortize the cost of compacting it.
    pub(super) fn needs_compaction(&self) -> bool {
        let header = self.header();
        let has_no_entries = header.len == 0 && !self.buffer.is_empty();
        has_no_entries || header.garbage > self.buffer.len() / 4 || self.has_idle_slots()
    }

    fn has_idle_slots(&self) -> bool {
        let header = self.header();
        (header.slots - header.len) * SLOT > self.buffer.len() / 2
    }

    #[inline]
    fn compact_if_needed(&mut self) {
        if self.needs_compaction() {
            *self = self.compacted();
        }
    }

    /// The lists keep their spare room. Without it, the next write to each would move it again.
    #[cold]
    fn compacted(&self) -> Self {
        let (old, view) = (self.header(), self.view());
        if old.len == 0 {
            return Self::default();
        }
        let header = Header { slots: old.slots.min(old.len + old.len / 4), garbage: 0, ..old };
        let start = header.data_start();
        let mut new = Self { buffer: Vec::with_capacity(start + view.data.len() - old.garbage) };
        new.buffer.resize(start, 0);
        new.set_header(header);
        for index in 0..view.len() {
            let entry = view.entry(index);
            let position = if entry.capacity == 0 { 0 } else { new.buffer.len() - start };
            new.buffer.extend_from_slice(&view.data[entry.room()]);
            new.set_entry(index, Entry { position, ..entry });
            filter::add(&mut new.buffer, entry);
        }
        new
    }
}
