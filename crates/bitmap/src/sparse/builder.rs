//! Building the sparse form by appending pages in order.

use alloc::vec::Vec;
use core::ops::Range;

use super::entry::{Entry, Header, LEADING, SLOT};
use super::{Sparse, SparseRef, filter};
use crate::directory::Directory;
use crate::page::span::{self, One};
use crate::page::{Layout, Page, Plan};

/// Appends pages, each after all earlier ones, and stores each in its smallest layout.
pub(crate) struct Builder {
    /// Empty until the first page comes, since many results have none.
    buffer: Vec<u8>,
    header: Header,
    /// The bytes of data that the first allocation has room for.
    expected: usize,
    /// Holds a page while it changes layout.
    scratch: Vec<u8>,
}

impl Builder {
    /// Reserves room for `entries` and for `data` bytes. Both are only hints.
    #[inline]
    pub(crate) fn new(entries: usize, data: usize) -> Self {
        let header = Header { slots: entries.max(1), ..Header::default() };
        Self { buffer: Vec::new(), header, expected: data, scratch: Vec::new() }
    }

    /// The buffer, for a page to be appended to.
    #[inline]
    fn open(&mut self) -> &mut Vec<u8> {
        if self.buffer.is_empty() {
            self.buffer = Vec::with_capacity(self.header.data_start() + self.expected);
            self.buffer.resize(self.header.data_start(), 0);
        }
        &mut self.buffer
    }

    #[inline]
    fn data_len(&self) -> usize {
        self.buffer.len() - self.header.data_start()
    }

    #[inline]
    fn add(&mut self, entry: Entry) {
        if self.header.len == self.header.slots {
            self.header.set_slots(&mut self.buffer, self.header.slots * 2);
        }
        self.buffer.as_chunks_mut().0[LEADING + self.header.len] = entry.encode();
        filter::add(&mut self.buffer, entry);
        self.header.len += 1;
        self.header.ones += entry.count_ones();
    }

    /// Appends `pages`, which all hold `contents`.
    pub(crate) fn push(&mut self, pages: Range<u32>, contents: Page<'_>) {
        self.push_as(pages, contents, contents.plan());
    }

    /// As [`push`](Self::push), in the layout of `plan`.
    pub(crate) fn push_as(&mut self, pages: Range<u32>, contents: Page<'_>, plan: Plan) {
        if plan.layout == Layout::Full {
            self.push_full(pages);
        } else if plan.ones > 0 {
            contents.write(plan, self.open());
            let end = self.data_len();
            self.add(Entry::page(pages.start, plan.ones, plan.layout, end - plan.size..end));
        }
    }

    fn push_full(&mut self, mut pages: Range<u32>) {
        self.open();
        if self.header.len > 0 {
            let last = Entry::decode(&self.buffer.as_chunks().0[LEADING + self.header.len - 1]);
            if last.layout == Layout::Full && last.pages().end == pages.start {
                pages.start = last.first;
                self.header.len -= 1;
                self.header.ones -= last.count_ones();
            }
        }
        self.add(Entry::full(pages));
    }

    /// Appends `pages`, whose contents `write` appends to the buffer in the layout that it returns.
    /// Usually that is the smallest already, and nothing is copied.
    #[inline]
    pub(crate) fn push_with(
        &mut self,
        pages: Range<u32>,
        write: impl FnOnce(&mut Vec<u8>) -> Layout,
    ) {
        let start = self.open().len();
        let layout = write(&mut self.buffer);
        if self.buffer.len() > start || layout == Layout::Full {
            self.finish_page(pages, start, layout);
        }
    }

    fn finish_page(&mut self, pages: Range<u32>, start: usize, layout: Layout) {
        let written = &self.buffer[start..];
        let plan = layout.read(written).plan();
        if plan.ones == 0 || plan.layout == Layout::Full {
            self.buffer.truncate(start);
            return if plan.ones > 0 {
                self.push_full(pages)
            };
        }
        if (plan.layout, plan.size) != (layout, written.len()) {
            self.scratch.clear();
            self.scratch.extend_from_slice(written);
            self.buffer.truncate(start);
            layout.read(&self.scratch).write(plan, &mut self.buffer);
        }
        let end = self.data_len();
        self.add(Entry::page(pages.start, plan.ones, plan.layout, end - plan.size..end));
    }

    /// Appends `entries` of `source`, but for any pages before `from`.
    #[inline]
    pub(crate) fn copy<'a>(
        &mut self,
        source: impl Directory<'a>,
        entries: Range<usize>,
        from: u32,
    ) {
        match source.as_sparse() {
            Some(sparse) => self.copy_sparse(sparse, entries, from),
            None => entries.for_each(|index| self.push(source.pages(index), source.page(index))),
        }
    }

    /// Contents that lie together in `source` are copied together.
    fn copy_sparse(&mut self, source: SparseRef<'_>, entries: Range<usize>, from: u32) {
        let mut pending = 0..0;
        self.open();
        for slot in &source.entries[entries] {
            let entry = Entry::decode(slot);
            if entry.layout == Layout::Full {
                self.push_full(entry.first.max(from)..entry.pages().end);
                continue;
            }
            if entry.position != pending.end {
                self.buffer.extend_from_slice(&source.data[pending]);
                pending = entry.position..entry.position;
            }
            let position = self.data_len() + (pending.end - pending.start);
            self.add(Entry { position, capacity: entry.size, ..entry });
            pending.end += entry.size;
        }
        self.buffer.extend_from_slice(&source.data[pending]);
    }

    /// The pages, with at most a little spare room: giving that back would cost more than it saves.
    #[inline]
    pub(crate) fn finish(self) -> Sparse {
        let tolerated = self.buffer.len() / 8 + 2 * SLOT;
        self.finish_within(tolerated)
    }

    /// The pages, with no spare room.
    pub(crate) fn finish_exact(self) -> Sparse {
        self.finish_within(0)
    }

    #[inline]
    fn finish_within(self, tolerated: usize) -> Sparse {
        let Self { mut buffer, mut header, .. } = self;
        if header.len == 0 {
            return Sparse::default();
        }
        if (header.slots - header.len) * SLOT > tolerated {
            header.set_slots(&mut buffer, header.len);
        }
        if buffer.capacity() - buffer.len() > tolerated {
            buffer.shrink_to_fit();
        }
        buffer[..SLOT].copy_from_slice(&header.encode());
        Sparse { buffer }
    }
}

/// What [`Sparse::from_ascending`] has read.
pub(crate) struct Ascending {
    pub(crate) sparse: Sparse,
    /// The length in bytes that holds the highest offset.
    pub(crate) byte_len: usize,
    /// The first offset that was lower than the one before it, and is not stored.
    pub(crate) out_of_order: Option<u32>,
}

impl Sparse {
    /// Appends offsets for as long as they ascend. They may repeat.
    pub(crate) fn from_ascending(offsets: &mut impl Iterator<Item = u32>) -> Ascending {
        let expected = offsets.size_hint().0;
        let mut builder = Builder::new(expected.min(16), expected.min(4096) * size_of::<One>());
        // The loop keeps its count in a register only while it writes to a local array.
        let mut batch = [[0; 2]; 128];
        let (mut next, mut last) = (offsets.next(), None);
        while let Some(first) = next.take_if(|first| last < Some(*first)) {
            let page = first >> 16;
            builder.push_with(page..page + 1, |out| {
                let (mut highest, mut len) = (first, 1);
                batch[0] = span::one(first);
                for offset in &mut *offsets {
                    if offset <= highest || offset >> 16 != page {
                        if offset == highest {
                            continue;
                        }
                        next = Some(offset);
                        break;
                    }
                    if len >= batch.len() {
                        out.extend_from_slice(batch.as_flattened());
                        len = 0;
                    }
                    batch[len] = span::one(offset);
                    (highest, len) = (offset, len + 1);
                }
                out.extend_from_slice(batch[..len].as_flattened());
                last = Some(highest);
                Layout::Ones
            });
        }
        let byte_len = last.map_or(0, |last| last as usize / 8 + 1);
        Ascending { sparse: builder.finish_exact(), byte_len, out_of_order: next }
    }
}
