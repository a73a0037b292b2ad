//! Where a large set keeps each member and its score, once.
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

use alloc::boxed::Box;
use alloc::vec::Vec;

use pack::{prefetch, short};

use crate::Error;
use crate::error::ensure;
use crate::key::Key;

const WORD: usize = size_of::<u64>();
const LINK: usize = size_of::<Handle>();
const SLOT_BITS: u32 = 10;
const PAGE_BYTES: usize = 64 * 1024;
/// Records are moved several at a time, so that their cache misses overlap.
const COMPACTION_BATCH: usize = 16;
/// One fewer than fit, so that no record's handle is [`Handle::NONE`].
const MAX_PAGES: usize = (1 << (u32::BITS - SLOT_BITS)) - 1;

/// The address of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Handle(u32);

impl Handle {
    pub(crate) const NONE: Self = Self(u32::MAX);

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
struct Page {
    /// Empty while the page is out of use.
    bytes: Box<[u8]>,
    member_len: u32,
    /// The page before this one in its class.
    previous: u32,
}

impl Page {
    #[inline]
    fn stride(&self) -> usize {
        WORD + self.member_len as usize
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
    fn page_slots(&self) -> usize {
        (PAGE_BYTES / (WORD + self.member_len as usize)).clamp(1, 1 << SLOT_BITS)
    }

    fn is_sparse(&self) -> bool {
        self.holes > self.slots / 3
    }

    /// How many slots to add to a page that has run out.
    fn growth(&self) -> usize {
        self.slots as usize / 8 + 1
    }
}

#[derive(Clone, Default)]
pub(crate) struct Arena {
    pages: Vec<Page>,
    /// Pages that went out of use. One may since have been dropped from `pages` or reused.
    vacated: Vec<u32>,
    /// Sorted by length; none is empty.
    classes: Vec<Class>,
    page_bytes: usize,
}

impl Arena {
    #[inline]
    pub(crate) fn key(&self, handle: Handle) -> Key<'_> {
        let page = &self.pages[handle.page()];
        let (word, member) = page.bytes[handle.slot() * page.stride()..][..page.stride()]
            .split_first_chunk()
            .expect("a record starts with a word");
        Key { word: u64::from_ne_bytes(*word), member }
    }

    #[inline]
    pub(crate) fn word(&self, handle: Handle) -> u64 {
        self.key(handle).word
    }

    #[inline]
    pub(crate) fn member(&self, handle: Handle) -> &[u8] {
        self.key(handle).member
    }

    #[inline]
    pub(crate) fn set_word(&mut self, handle: Handle, word: u64) {
        self.record_mut(handle)[..WORD].copy_from_slice(&word.to_ne_bytes());
    }

    #[inline]
    pub(crate) fn prefetch(&self, handle: Handle) {
        if let Some(page) = self.pages.get(handle.page()) {
            let start = page.bytes.as_ptr().wrapping_add(handle.slot() * page.stride());
            prefetch::line(start);
            prefetch::line(start.wrapping_add(page.stride() - 1));
        }
    }

    /// The length of the longest member.
    pub(crate) fn longest(&self) -> usize {
        self.classes.last().map_or(0, |class| class.member_len as usize)
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.page_bytes
            + self.pages.capacity() * size_of::<Page>()
            + self.vacated.capacity() * size_of::<u32>()
            + self.classes.capacity() * size_of::<Class>()
    }

    pub(crate) fn insert(&mut self, key: Key<'_>) -> Result<Handle, Error> {
        let member_len = u32::try_from(key.member.len()).map_err(|_| Error::MemberTooLong)?;
        let handle = match self.find_class(member_len) {
            Ok(class) if self.classes[class].holes > 0 => self.take_hole(class),
            Ok(class) => self.push_slot(class)?,
            Err(class) => self.push_class(class, member_len)?,
        };
        let (word, member) = self.record_mut(handle).split_at_mut(WORD);
        word.copy_from_slice(&key.word.to_ne_bytes());
        short::copy(member, key.member);
        Ok(handle)
    }

    /// Turns a record into a hole. The caller then works off the [`Self::surplus`].
    pub(crate) fn remove(&mut self, handle: Handle) {
        let class = self.class_of(handle);
        let class = &mut self.classes[class];
        class.holes += 1;
        let next = core::mem::replace(&mut class.first_hole, handle);
        self.join(Handle::NONE, handle);
        self.join(handle, next);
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
            Ok([from_page, to_page]) => to_page.bytes[to.slot() * stride..][..stride]
                .copy_from_slice(&from_page.bytes[source]),
            Err(_) => self.pages[to.page()].bytes.copy_within(source, to.slot() * stride),
        }
        to
    }

    /// Gives up the last slot of a class, which is a hole.
    pub(crate) fn pop_hole(&mut self, last: Handle) {
        self.unlink_hole(self.class_of(last), last);
        self.pop(last);
    }

    /// Gives up the last slot of a class, to which nothing refers any more.
    pub(crate) fn pop(&mut self, last: Handle) {
        let index = self.class_of(last);
        let (class, page) = (&mut self.classes[index], &self.pages[last.page()]);
        class.slots -= 1;
        if last.slot() == 0 {
            class.last = Handle::new(page.previous, class.page_slots() - 1);
            if class.slots == 0 {
                self.classes.remove(index);
                shrink_if_sparse(&mut self.classes);
            }
            return self.vacate(last.page());
        }
        class.last = Handle(last.0 - 1);
        if page.bytes.len() > (last.slot() + 2 * class.growth()) * page.stride() {
            self.resize(last.page(), last.slot());
        }
    }

    #[inline]
    fn record_mut(&mut self, handle: Handle) -> &mut [u8] {
        let page = &mut self.pages[handle.page()];
        let stride = page.stride();
        &mut page.bytes[handle.slot() * stride..][..stride]
    }

    fn find_class(&self, member_len: u32) -> Result<usize, usize> {
        self.classes.binary_search_by_key(&member_len, |class| class.member_len)
    }

    fn class_of(&self, handle: Handle) -> usize {
        self.find_class(self.pages[handle.page()].member_len).expect("a page in use has a class")
    }

    /// A hole's neighbours in its list: previous and next.
    fn links(&self, hole: Handle) -> (Handle, Handle) {
        let word = self.word(hole).to_ne_bytes();
        let (links, _) = word.as_chunks();
        let [previous, next] = [links[0], links[1]].map(|link| Handle(u32::from_ne_bytes(link)));
        (previous, next)
    }

    /// Makes two holes neighbours. It only writes, so it does not wait for a cache miss.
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
        self.resize(last.page(), 1);
        let class = Class { member_len, last, slots: 1, holes: 0, first_hole: Handle::NONE };
        self.classes.insert(index, class);
        Ok(last)
    }

    #[inline]
    fn push_slot(&mut self, index: usize) -> Result<Handle, Error> {
        let last = self.classes[index].last;
        let page = &self.pages[last.page()];
        let has_room = page.bytes.len() > (last.slot() + 1) * page.stride();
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
        self.resize(page as usize, class.page_slots().min(slot + class.growth()));
        Ok(Handle::new(page, slot))
    }

    fn open_page(&mut self, member_len: u32, previous: u32) -> Result<u32, Error> {
        let page = Page { bytes: Box::default(), member_len, previous };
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
        self.resize(id, 0);
        self.vacated.push(id as u32);
        while self.pages.pop_if(|page| page.bytes.is_empty()).is_some() {}
        if shrink_if_sparse(&mut self.pages) {
            self.vacated.retain(|&id| (id as usize) < self.pages.len());
            self.vacated.shrink_to_fit();
        }
    }

    fn resize(&mut self, id: usize, slots: usize) {
        let page = &mut self.pages[id];
        let len = slots * page.stride();
        let mut bytes = core::mem::take(&mut page.bytes).into_vec();
        self.page_bytes = self.page_bytes - bytes.len() + len;
        bytes.reserve_exact(len.saturating_sub(bytes.len()));
        bytes.resize(len, 0);
        page.bytes = bytes.into_boxed_slice();
    }

    /// Checks the bookkeeping of an arena that should hold `len` records.
    pub(crate) fn check(&self, len: usize) -> Result<(), &'static str> {
        let ascending = self.classes.is_sorted_by(|a, b| a.member_len < b.member_len);
        ensure(ascending, "size classes are out of order")?;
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
        let sizes = || self.pages.iter().map(|page| page.bytes.len());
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
