//! Writing to the sparse form.

use core::ops::Range;

use super::entry::{Entry, Header, SLOT, Slot};
use super::{Builder, Sparse, SparseRef};
use crate::dense::{self, BitOrder};
use crate::directory::{Directory, Pages};
use crate::page::pair::{self, PairOp};
use crate::page::span::{self, One, Run, Span};
use crate::page::{Layout, PAGE_BITS, PAGE_BYTES, Page, offset_of, page_of};

/// What writing one bit does to the stored bytes of a page.
struct Patch {
    /// The bytes that go.
    old: Range<usize>,
    /// The bytes that come in their place: the first `len` of `new`.
    new: [u8; 8],
    len: usize,
}

impl Patch {
    /// Replaces the list entries at `old` by `new`.
    #[inline]
    fn list<const N: usize>(old: Range<usize>, new: &[[u8; N]]) -> Self {
        let mut patch = Self { old: old.start * N..old.end * N, new: [0; 8], len: new.len() * N };
        patch.new[..patch.len].copy_from_slice(new.as_flattened());
        patch
    }

    /// `None` if the bit has that value already.
    #[inline]
    fn ones(ones: &[One], offset: u32, bit: bool) -> Option<Self> {
        let index = seek_for_write(ones, offset);
        match (ones.get(index) == Some(&span::one(offset)), bit) {
            (false, true) => Some(Self::list(index..index, &[span::one(offset)])),
            (true, false) => Some(Self::list::<2>(index..index + 1, &[])),
            _ => None,
        }
    }

    /// `None` if the bit has that value already.
    #[inline]
    fn runs(runs: &[Run], offset: u32, bit: bool) -> Option<Self> {
        let index = seek_for_write(runs, offset);
        let next = runs.get(index).map(|run| run.range());
        match (next.clone().filter(|run| run.start <= offset), bit) {
            (Some(holder), false) => {
                let (before, after) = (holder.start..offset, offset + 1..holder.end);
                let old = index..index + 1;
                Some(match (before.is_empty(), after.is_empty()) {
                    (true, true) => Self::list::<4>(old, &[]),
                    (true, false) => Self::list(old, &[span::run(after)]),
                    (false, true) => Self::list(old, &[span::run(before)]),
                    (false, false) => Self::list(old, &[span::run(before), span::run(after)]),
                })
            }
            (None, true) => {
                let (mut old, mut joined) = (index..index, offset..offset + 1);
                if let Some(before) = runs[..index].last().filter(|run| run.end() == offset) {
                    (old.start, joined.start) = (index - 1, before.start());
                }
                if let Some(after) = next.filter(|run| run.start == joined.end) {
                    (old.end, joined.end) = (index + 1, after.end);
                }
                Some(Self::list(old, &[span::run(joined)]))
            }
            _ => None,
        }
    }

    /// `None` if the bit has that value already.
    #[inline]
    fn bytes(bytes: &[u8], offset: u32, bit: bool) -> Option<Self> {
        let index = offset as usize / 8;
        let mut byte = bytes[index];
        let was = dense::replace(&mut byte, offset.into(), bit);
        (was != bit).then(|| Self::list(index..index + 1, &[[byte]]))
    }
}

/// As [`span::seek`]. Writes often come in ascending order.
#[inline]
fn seek_for_write<S: Span>(spans: &[S], offset: u32) -> usize {
    let is_last = spans.last().is_some_and(|last| last.end() <= offset);
    if is_last { spans.len() } else { span::seek(spans, offset) }
}

impl Sparse {
    /// Writes one bit, and returns what it was.
    pub(crate) fn set(&mut self, offset: u64, bit: bool) -> bool {
        let (view, page, within) = (self.view(), page_of(offset), u32::from(offset as u16));
        let index = view.seek(page);
        let patch = match view.extent(index, page).1 {
            Page::Ones(ones) => Patch::ones(ones, within, bit),
            Page::Runs(runs) => Patch::runs(runs, within, bit),
            Page::Bytes(bytes, _) => Patch::bytes(bytes, within, bit),
            Page::Uniform(was) => {
                match (was, bit) {
                    (false, true) => self.insert_single(index, page, span::one(within)),
                    (true, false) => self.fill(offset..offset + 1, false),
                    _ => {}
                }
                return was;
            }
        };
        let Some(patch) = patch else { return bit };

        let old = view.entry(index);
        let size = old.size - patch.old.len() + patch.len;
        if size > old.capacity {
            self.grow(index);
            return self.set(offset, bit);
        }
        let room = self.room_mut(old);
        if size != old.size && patch.old.end < old.size {
            room.copy_within(patch.old.end..old.size, patch.old.start + patch.len);
        }
        // Writes of a constant length are single stores, and not calls.
        let at = &mut room[patch.old.start..];
        match patch.len {
            1 => at[0] = patch.new[0],
            2 => at[..2].copy_from_slice(&patch.new[..2]),
            len => at[..len].copy_from_slice(&patch.new[..len]),
        }
        self.update(index, old, size, if bit { old.ones + 1 } else { old.ones - 1 });
        !bit
    }

    fn insert_single(&mut self, index: usize, page: u32, one: One) {
        // The page has room for a few more, since a move would cost more than those bytes.
        let entry = Entry { capacity: 8, ..Entry::page(page, 1, Layout::Ones, 0..one.len()) };
        self.splice(index..index, SparseRef { entries: &[entry.encode()], data: &one });
    }

    /// A list is about to be copied anyway, so this is the time to choose the layout again.
    #[cold]
    fn grow(&mut self, index: usize) {
        let entry = self.view().entry(index);
        if self.view().page(index).plan().layout == entry.layout {
            self.enlarge(index, PAGE_BYTES.min(entry.size + entry.size / 4 + SLOT));
        } else {
            self.repack(index);
        }
    }

    /// Records that the page at `index`, which was `old`, has been changed in place.
    #[inline]
    fn update(&mut self, index: usize, old: Entry, size: usize, ones: u32) {
        if ones == 0 {
            return self.splice(index..index + 1, SparseRef::default());
        }
        let (header, entry) = (self.header(), Entry { size, ones, ..old });
        let total = header.ones - u64::from(old.ones) + u64::from(ones);
        self.set_header(Header { ones: total, ..header });
        self.set_entry(index, entry);
        if entry.is_wasteful() {
            self.repack(index);
        }
    }

    #[cold]
    fn repack(&mut self, index: usize) {
        let (pages, mut new) = (self.view().pages(index), Builder::new(1, 0));
        new.push(pages.clone(), self.view().page(index));
        self.replace(pages, &new.finish());
    }

    /// The entry of `page`, if that is stored as bytes.
    fn stored_as_bytes(&self, page: u32) -> Option<(usize, Entry)> {
        let index = self.view().seek(page);
        let entry = Entry::decode(self.view().entries.get(index)?);
        (entry.first == page && entry.layout == Layout::Bytes).then_some((index, entry))
    }

    /// Replaces `page` by the result of `op` on it and `other`.
    fn apply_to_page(&mut self, op: PairOp, page: u32, other: Page<'_>) {
        if let Some((index, entry)) = self.stored_as_bytes(page) {
            let bytes = self.room_mut(entry);
            other.apply_to(op, bytes);
            let ones = dense::count_all(bytes) as u32;
            return self.update(index, entry, PAGE_BYTES, ones);
        }
        let (own, mut new) = (self.view().contents(page), Builder::new(1, 0));
        new.push_with(page..page + 1, |out| pair::combine(op, own, other, out));
        self.replace(page..page + 1, &new.finish());
    }

    /// Applies OR, XOR or DIFF to the pages in which `other` has ones, if that is faster than
    /// building the result anew. Says whether it has.
    pub(crate) fn try_apply(&mut self, op: PairOp, other: Pages<'_>) -> bool {
        /// What changing one page costs beyond the work on its contents, in bytes copied.
        const OVERHEAD: usize = 1024;
        let view = self.view();
        let cost = other.len().saturating_mul(OVERHEAD).saturating_add(other.size());
        if op == PairOp::And || cost > view.size() {
            return false;
        }
        // Each page that comes or goes shifts half of the directory.
        let is_new = |&index: &usize| {
            matches!(view.contents(other.pages(index).start), Page::Uniform(false))
        };
        let shifts =
            if op == PairOp::Or { (0..other.len()).filter(is_new).count() } else { other.len() };
        if shifts.saturating_mul(view.len() * SLOT / 2) > 4 * view.size()
            || (0..other.len()).any(|index| other.pages(index).len() > 1)
        {
            return false;
        }
        other.entries().for_each(|(pages, page)| self.apply_to_page(op, pages.start, page));
        true
    }

    /// Gives every bit in `range` the value `bit`.
    pub(crate) fn fill(&mut self, range: Range<u64>, bit: bool) {
        if range.is_empty() {
            return;
        }
        let op = if bit { PairOp::Or } else { PairOp::Diff };
        let (mut new, mut offset) = (Builder::new(3, 0), range.start);
        while offset < range.end {
            let page = page_of(offset);
            let base = offset_of(page);
            if offset == base && range.end - base >= PAGE_BITS {
                new.push(page..page_of(range.end), Page::Uniform(bit));
                offset = offset_of(page_of(range.end));
            } else {
                let part = (offset - base) as u32..(range.end - base).min(PAGE_BITS) as u32;
                offset = base + u64::from(part.end);
                let (own, run) = (self.view().contents(page), [span::run(part)]);
                new.push_with(page..page + 1, |out| pair::combine(op, own, Page::Runs(&run), out));
            }
        }
        self.replace(page_of(range.start)..page_of(range.end - 1) + 1, &new.finish());
    }

    /// Overwrites the bytes from `index` with `bytes`, of which there is at least one.
    pub(crate) fn write(&mut self, index: usize, mut bytes: &[u8]) {
        let (first, mut at) = ((index / PAGE_BYTES) as u32, index % PAGE_BYTES);
        if at + bytes.len() <= PAGE_BYTES
            && let Some((index, entry)) = self.stored_as_bytes(first)
        {
            let old = &mut self.room_mut(entry)[at..at + bytes.len()];
            let ones = entry.ones + dense::count_all(bytes) as u32 - dense::count_all(old) as u32;
            old.copy_from_slice(bytes);
            return self.update(index, entry, PAGE_BYTES, ones);
        }
        let (mut new, mut page) = (Builder::new(1, 0), first);
        while !bytes.is_empty() {
            let (part, tail) = bytes.split_at(bytes.len().min(PAGE_BYTES - at));
            let mut contents = [0; PAGE_BYTES];
            self.view().contents(page).read_into(0, &mut contents);
            contents[at..at + part.len()].copy_from_slice(part);
            new.push(page..page + 1, Page::Bytes(&contents, BitOrder::Redis));
            (page, at, bytes) = (page + 1, 0, tail);
        }
        self.replace(first..page, &new.finish());
    }

    /// Replaces all that is stored for `pages` by the entries of `new`, which lie within them.
    fn replace(&mut self, pages: Range<u32>, new: &Self) {
        // Full entries that reach into `pages` or touch them are taken out too. What they cover
        // outside is put back, which cuts and joins them as needed.
        let (view, new) = (self.view(), new.view());
        let reach = |slot: &Slot| {
            let entry = Entry::decode(slot);
            (entry.pages(), u32::from(entry.layout == Layout::Full))
        };
        let start = view.entries.partition_point(|slot| {
            let (own, reach) = reach(slot);
            own.end + reach <= pages.start
        });
        let end = view.entries.partition_point(|slot| {
            let (own, reach) = reach(slot);
            own.start < pages.end + reach
        });
        let (before, after) = match start < end {
            true => (view.pages(start).start..pages.start, pages.end..view.pages(end - 1).end),
            false => (0..0, 0..0),
        };
        if before.is_empty() && after.is_empty() {
            return self.splice(start..end, new);
        }
        let mut joined = Builder::new(new.len() + 2, new.data.len());
        joined.push(before.clone(), Page::Uniform(!before.is_empty()));
        joined.copy(new, 0..new.len(), 0);
        joined.push(after.clone(), Page::Uniform(!after.is_empty()));
        self.splice(start..end, joined.finish().view());
    }
}
