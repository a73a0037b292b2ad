//! Records in pages, which grow, shrink and are copied on write one at a time.
//!
//! ```text
//! handle   [ page: 22 bits | slot: 10 bits ]
//! page     [ word | member ][ word | member ][ hole ][ word | member ] ...
//! class    the pages whose members have one length; only the last is partly used
//! ```
//!
//! As a page holds members of one length, a record needs neither a length nor padding, and any
//! hole in a class fits the next member of that class. Holes are linked through their first eight
//! bytes. When a class has too many, the owner moves its last records into them.

use alloc::vec::Vec;

use dict::cow::CowVec;
use pack::{prefetch, short};

use super::{Handle, WORD, read};
use crate::Error;
use crate::encoding::Key;
use crate::error::ensure;

const LINK: usize = size_of::<Handle>();
const SLOT_BITS: u32 = 10;
const PAGE_BYTES: usize = 64 * 1024;
/// Records are moved several at a time, so that their cache misses overlap.
const COMPACTION_BATCH: usize = 16;
/// One fewer than fit, so that no record's handle is [`Handle::NONE`].
const MAX_PAGES: usize = (1 << (u32::BITS - SLOT_BITS)) - 1;

impl Handle {
    fn new(page: u32, slot: usize) -> Self {
        Self(page << SLOT_BITS | slot as u32)
    }

    #[inline]
    fn page(self) -> usize {
        (self.0 >> SLOT_BITS) as usize
    }

    #[inline]
    fn slot(self) -> usize {
        self.0 as usize % (1 << SLOT_BITS)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Page {
    /// Records and holes. Empty while the page is out of use.
    bytes: CowVec<u8>,
    member_len: u32,
    /// The page before this one in its class.
    previous: u32,
}

impl Page {
    #[inline(always)]
    fn stride(&self) -> usize {
        WORD + self.member_len as usize
    }
}

#[inline(always)]
pub(super) fn key(pages: &[Page], handle: Handle) -> Key<'_> {
    let page = &pages[handle.page()];
    read(&page.bytes, handle.slot() * page.stride(), page.member_len as usize)
}

#[inline(always)]
pub(super) fn prefetch(pages: &[Page], handle: Handle) {
    if let Some(page) = pages.get(handle.page()) {
        let start = page.bytes.as_ptr().wrapping_add(handle.slot() * page.stride());
        prefetch::line(start);
        prefetch::line(start.wrapping_add(page.stride() - 1));
    }
}

#[derive(Clone)]
struct Class {
    member_len: u32,
    last: Handle,
    /// Records and holes.
    slots: u32,
    holes: u32,
    first_hole: Handle,
}

impl Class {
    #[inline]
    fn stride(&self) -> usize {
        WORD + self.member_len as usize
    }

    fn page_slots(&self) -> usize {
        (PAGE_BYTES / self.stride()).clamp(1, 1 << SLOT_BITS)
    }

    #[inline]
    fn is_sparse(&self) -> bool {
        self.holes > self.slots / 3
    }

    /// How many slots to add to a page that has run out.
    fn growth(&self) -> usize {
        self.slots as usize / 8 + 1
    }
}

#[derive(Clone, Default)]
pub(crate) struct Paged {
    pages: Vec<Page>,
    /// Pages that went out of use. One may since have been dropped from `pages` or reused.
    vacated: Vec<u32>,
    /// Sorted by length; none is empty.
    classes: Vec<Class>,
    /// A bit for each length below 64 that has a class.
    short_classes: u64,
    page_bytes: usize,
}

impl Paged {
    #[inline(always)]
    pub(super) fn pages(&self) -> &[Page] {
        &self.pages
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.page_bytes
            + self.pages.capacity() * size_of::<Page>()
            + self.vacated.capacity() * size_of::<u32>()
            + self.classes.capacity() * size_of::<Class>()
    }

    pub(super) fn insert(&mut self, key: Key<'_>) -> Result<Handle, Error> {
        let member_len = u32::try_from(key.member.len()).map_err(|_| Error::MemberTooLong)?;
        let word = key.word.to_ne_bytes();
        let handle = match self.find_class(member_len) {
            Ok(class) if self.classes[class].holes > 0 => {
                let hole = self.take_hole(class);
                let (stored_word, member) = self.record_mut(hole).split_at_mut(WORD);
                stored_word.copy_from_slice(&word);
                short::copy(member, key.member);
                return Ok(hole);
            }
            Ok(class) => self.push_slot(class)?,
            Err(class) => self.push_class(class, member_len)?,
        };
        let bytes = self.pages[handle.page()].bytes.to_mut();
        bytes.extend_from_slice(&word);
        bytes.extend_from_slice(key.member);
        Ok(handle)
    }

    /// Turns a record into a hole, and tells whether there is a [`Self::surplus`] to compact.
    pub(super) fn remove(&mut self, handle: Handle) -> bool {
        let class = self.class_of(handle);
        let class = &mut self.classes[class];
        class.holes += 1;
        let next = core::mem::replace(&mut class.first_hole, handle);
        let is_sparse = class.is_sparse();
        self.join(Handle::NONE, handle);
        self.join(handle, next);
        is_sparse
    }

    /// The last few slots for members of this length, from the end, if over a third of their slots
    /// are holes. Only the owner knows whether each is a record, to [`Self::copy_to_hole`] and then
    /// [`Self::pop`], or a hole, to [`Self::pop_hole`].
    pub(crate) fn surplus(
        &self,
        member_len: usize,
    ) -> Option<impl Iterator<Item = Handle> + Clone + use<>> {
        let class = &self.classes[self.find_class(member_len as u32).ok()?];
        class.is_sparse().then(|| {
            let (page, end) = (class.last.page() as u32, class.last.slot() + 1);
            let slots = (0..end).rev().take(COMPACTION_BATCH.min(class.holes as usize));
            slots.map(move |slot| Handle::new(page, slot))
        })
    }

    /// Copies a record into a hole of its class, and returns the copy.
    pub(crate) fn copy_to_hole(&mut self, from: Handle) -> Handle {
        let to = self.take_hole(self.class_of(from));
        let stride = self.pages[from.page()].stride();
        let source = from.slot() * stride..(from.slot() + 1) * stride;
        match self.pages.get_disjoint_mut([from.page(), to.page()]) {
            Ok([from_page, to_page]) => to_page.bytes.to_mut()[to.slot() * stride..][..stride]
                .copy_from_slice(&from_page.bytes[source]),
            Err(_) => self.pages[to.page()].bytes.to_mut().copy_within(source, to.slot() * stride),
        }
        to
    }

    /// Frees the last slot of a class, which is a hole.
    pub(crate) fn pop_hole(&mut self, last: Handle) {
        self.unlink_hole(self.class_of(last), last);
        self.pop(last);
    }

    /// Frees the last slot of a class, to which nothing refers any more.
    pub(crate) fn pop(&mut self, last: Handle) {
        let index = self.class_of(last);
        let (class, page) = (&mut self.classes[index], &mut self.pages[last.page()]);
        class.slots -= 1;
        if last.slot() == 0 {
            class.last = Handle::new(page.previous, class.page_slots() - 1);
            if class.slots == 0 {
                self.short_classes &= !1_u64.unbounded_shl(class.member_len);
                self.classes.remove(index);
                shrink_if_sparse(&mut self.classes);
            }
            return self.vacate(last.page());
        }
        class.last = Handle(last.0 - 1);
        page.bytes.to_mut().truncate(last.slot() * class.stride());
        if page.bytes.heap_bytes() > (last.slot() + 2 * class.growth()) * class.stride() {
            self.set_capacity(last.page(), last.slot());
        }
    }

    /// Frees the room that was set aside for growth.
    pub(super) fn shrink_to_fit(&mut self) {
        for index in 0..self.classes.len() {
            let last = self.classes[index].last;
            self.set_capacity(last.page(), last.slot() + 1);
        }
        self.pages.shrink_to_fit();
        self.classes.shrink_to_fit();
    }

    #[inline]
    pub(super) fn record_mut(&mut self, handle: Handle) -> &mut [u8] {
        let page = &mut self.pages[handle.page()];
        let stride = page.stride();
        &mut page.bytes.to_mut()[handle.slot() * stride..][..stride]
    }

    #[inline]
    fn find_class(&self, member_len: u32) -> Result<usize, usize> {
        let Some(bit) = 1_u64.checked_shl(member_len) else {
            return self.classes.binary_search_by_key(&member_len, |class| class.member_len);
        };
        let index = (self.short_classes & (bit - 1)).count_ones() as usize;
        if self.short_classes & bit == 0 { Err(index) } else { Ok(index) }
    }

    #[inline]
    fn class_of(&self, handle: Handle) -> usize {
        self.find_class(self.pages[handle.page()].member_len).expect("a page in use has a class")
    }

    /// A hole's neighbours in its list: previous and next.
    fn links(&self, hole: Handle) -> (Handle, Handle) {
        let word = key(&self.pages, hole).word.to_ne_bytes();
        let (links, _) = word.as_chunks();
        let [previous, next] = [links[0], links[1]].map(|link| Handle(u32::from_ne_bytes(link)));
        (previous, next)
    }

    /// Makes two holes neighbours. It only writes, so it does not wait for a cache miss.
    #[inline]
    fn join(&mut self, previous: Handle, next: Handle) {
        if previous != Handle::NONE {
            self.record_mut(previous)[LINK..WORD].copy_from_slice(&next.0.to_ne_bytes());
        }
        if next != Handle::NONE {
            self.record_mut(next)[..LINK].copy_from_slice(&previous.0.to_ne_bytes());
        }
    }

    fn take_hole(&mut self, class: usize) -> Handle {
        let hole = self.classes[class].first_hole;
        self.unlink_hole(class, hole);
        hole
    }

    fn unlink_hole(&mut self, class: usize, hole: Handle) {
        let (previous, next) = self.links(hole);
        self.classes[class].holes -= 1;
        if previous == Handle::NONE {
            self.classes[class].first_hole = next;
        }
        self.join(previous, next);
    }

    fn push_class(&mut self, index: usize, member_len: u32) -> Result<Handle, Error> {
        let last = Handle::new(self.open_page(member_len, 0)?, 0);
        let class = Class { member_len, last, slots: 1, holes: 0, first_hole: Handle::NONE };
        self.set_capacity(last.page(), 1);
        self.classes.insert(index, class);
        self.short_classes |= 1_u64.unbounded_shl(member_len);
        Ok(last)
    }

    /// Sets aside a slot at the end of a class, for the caller to append.
    #[inline]
    fn push_slot(&mut self, index: usize) -> Result<Handle, Error> {
        let last = self.classes[index].last;
        let bytes = &self.pages[last.page()].bytes;
        let has_room = bytes.len() < bytes.heap_bytes();
        let handle = if has_room { Handle(last.0 + 1) } else { self.make_room(index)? };
        let class = &mut self.classes[index];
        (class.last, class.slots) = (handle, class.slots + 1);
        Ok(handle)
    }

    /// Grows the last page of a class or opens another, and returns the first new slot.
    #[cold]
    fn make_room(&mut self, index: usize) -> Result<Handle, Error> {
        let class = self.classes[index].clone();
        let (mut page, mut slot) = (class.last.page() as u32, class.last.slot() + 1);
        if slot == class.page_slots() {
            (page, slot) = (self.open_page(class.member_len, page)?, 0);
        }
        self.set_capacity(page as usize, class.page_slots().min(slot + class.growth()));
        Ok(Handle::new(page, slot))
    }

    fn open_page(&mut self, member_len: u32, previous: u32) -> Result<u32, Error> {
        let page = Page { bytes: CowVec::new(), member_len, previous };
        while let Some(id) = self.vacated.pop() {
            if let Some(vacant) = self.pages.get_mut(id as usize).filter(|it| it.bytes.is_empty()) {
                *vacant = page;
                return Ok(id);
            }
        }
        if self.pages.len() == MAX_PAGES {
            return Err(Error::Full);
        }
        self.pages.push(page);
        Ok(self.pages.len() as u32 - 1)
    }

    fn vacate(&mut self, id: usize) {
        self.page_bytes -= core::mem::take(&mut self.pages[id].bytes).heap_bytes();
        self.vacated.push(id as u32);
        while self.pages.pop_if(|page| page.bytes.is_empty()).is_some() {}
        if shrink_if_sparse(&mut self.pages) {
            self.vacated.retain(|&id| (id as usize) < self.pages.len());
            self.vacated.shrink_to_fit();
        }
    }

    fn set_capacity(&mut self, id: usize, slots: usize) {
        let capacity = slots * self.pages[id].stride();
        let bytes = self.pages[id].bytes.to_mut();
        self.page_bytes -= bytes.capacity();
        bytes.reserve_exact(capacity - bytes.len());
        bytes.shrink_to(capacity);
        self.page_bytes += bytes.capacity();
    }

    /// Checks the bookkeeping of an arena that should hold `len` records.
    pub(super) fn check(&self, len: usize) -> Result<(), &'static str> {
        let ascending = self.classes.is_sorted_by(|a, b| a.member_len < b.member_len);
        ensure(ascending, "size classes are out of order")?;
        let bits = self.classes.iter().map(|class| 1_u64.unbounded_shl(class.member_len));
        ensure(bits.sum::<u64>() == self.short_classes, "the bits of the short classes are wrong")?;
        let (mut records, mut pages) = (0, 0);
        for class in &self.classes {
            ensure(class.slots > 0, "a size class is empty")?;
            ensure(!class.is_sparse(), "a size class has too many holes")?;
            let (mut previous, mut hole) = (Handle::NONE, class.first_hole);
            for _ in 0..class.holes {
                ensure(hole != Handle::NONE, "a list of holes is shorter than its count")?;
                ensure(self.links(hole).0 == previous, "a hole's back link is wrong")?;
                (previous, hole) = (hole, self.links(hole).1);
            }
            ensure(hole == Handle::NONE, "a list of holes is longer than its count")?;
            records += (class.slots - class.holes) as usize;
            pages += (class.slots as usize).div_ceil(class.page_slots());
        }
        ensure(records == len, "the arena holds another number of records than the set")?;
        let sizes = || self.pages.iter().map(|page| page.bytes.heap_bytes());
        ensure(sizes().filter(|&size| size > 0).count() == pages, "a page belongs to no class")?;
        ensure(sizes().sum::<usize>() == self.page_bytes, "the arena's byte count is wrong")
    }
}

fn shrink_if_sparse<T>(items: &mut Vec<T>) -> bool {
    let sparse = items.len() < items.capacity() / 4;
    if sparse {
        items.shrink_to_fit();
    }
    sparse
}
