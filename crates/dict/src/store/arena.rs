//! Pages of records, filled from the front and shared between clones.
//!
//! Past the first few pages, records with a deadline never share a page with those without. So when nearly all have
//! expired, the rest are found without reading the expired ones.

use alloc::{sync::Arc, vec::Vec};
use core::{iter, mem};

use pack::{prefetch, size_class};

use super::record::Record;
use super::{ARC_HEADER, Violation};

const MIN_PAGE: usize = 256;
const MAX_PAGE: usize = 8192;
/// A longer record gets a page to itself, and is never moved.
const MAX_MOVABLE: usize = MAX_PAGE / 8;
/// Pages with a lower number may mix records with and without deadlines, so that a small hash has one partly filled
/// page and not two.
const MIXED_PAGES: u32 = 32;

/// Where a record starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Handle {
    page: u32,
    offset: u32,
}

impl Handle {
    #[inline]
    fn new(page: u32, offset: usize) -> Self {
        Self { page, offset: offset as u32 }
    }

    #[inline]
    fn offset(self) -> usize {
        self.offset as usize
    }
}

#[derive(Clone, Default)]
struct Page {
    /// `None` once the page is freed.
    bytes: Option<Arc<[u8]>>,
    used: usize,
    /// The bytes of the records that have not been released.
    live: usize,
}

impl Page {
    #[inline]
    fn bytes(&self) -> &[u8] {
        self.bytes.as_deref().unwrap_or_default()
    }

    /// The records of the page `number`, including released ones unless all are.
    fn records(&self, number: u32) -> impl Iterator<Item = (Handle, Record<'_>)> {
        let used = if self.live == 0 { 0 } else { self.used };
        let mut rest = &self.bytes()[..used];
        iter::from_fn(move || {
            let handle = Handle::new(number, used - rest.len());
            Some((handle, Record::read(&mut rest)?))
        })
    }

    /// Whether a larger copy would hold `len` more bytes, and little garbage.
    fn is_worth_enlarging_for(&self, len: usize) -> bool {
        ARC_HEADER + self.used + len <= MAX_PAGE && self.live >= self.used - self.used / 8
    }

    fn is_sparse(&self) -> bool {
        self.live * 2 < self.bytes().len()
    }
}

#[derive(Clone, Default)]
pub(super) struct Arena {
    pages: Vec<Page>,
    /// The numbers of freed pages.
    vacant: Vec<u32>,
    /// The pages that new records go to: those with a deadline use the second, once there are `MIXED_PAGES`.
    open: [Option<u32>; 2],
    /// Pages less than half in use, waiting for the store to move their records out.
    sparse: Vec<u32>,
    page_bytes: usize,
}

impl Arena {
    pub(super) fn heap_bytes(&self) -> usize {
        let numbers = self.vacant.capacity() + self.sparse.capacity();
        self.page_bytes + self.pages.capacity() * size_of::<Page>() + numbers * size_of::<u32>()
    }

    #[inline]
    fn bytes_from(&self, handle: Handle) -> &[u8] {
        &self.pages[handle.page as usize].bytes()[handle.offset()..]
    }

    #[inline]
    pub(super) fn key(&self, handle: Handle) -> &[u8] {
        Record::read_key(self.bytes_from(handle)).unwrap_or_default()
    }

    #[inline]
    pub(super) fn has_key(&self, handle: Handle, key: &[u8]) -> bool {
        Record::has_key(self.bytes_from(handle), key)
    }

    #[inline]
    pub(super) fn prefetch(&self, handle: Handle) {
        let start = self.bytes_from(handle).as_ptr();
        prefetch::line(start);
        // Even a short record may straddle two cache lines.
        prefetch::line(start.wrapping_add(24));
    }

    #[inline]
    pub(super) fn get(&self, handle: Handle) -> Record<'_> {
        Record::read(&mut self.bytes_from(handle)).unwrap_or_default()
    }

    /// Writes `record` over one of the same length.
    #[inline]
    pub(super) fn overwrite(&mut self, handle: Handle, record: Record<'_>) {
        if let Some(bytes) = &mut self.pages[handle.page as usize].bytes {
            record.write(&mut Arc::make_mut(bytes)[handle.offset()..][..record.encoded_len()]);
        }
    }

    #[inline]
    pub(super) fn push(&mut self, record: Record<'_>) -> Handle {
        let len = record.encoded_len();
        let has_room = |page: &Page| len <= MAX_MOVABLE && page.used + len <= page.bytes().len();
        let kind =
            usize::from(record.deadline.is_some() && self.pages.len() >= MIXED_PAGES as usize);
        let number = match self.open[kind] {
            Some(open) if has_room(&self.pages[open as usize]) => open,
            _ => self.page_for(kind, len),
        };
        let page = &mut self.pages[number as usize];
        let handle = Handle::new(number, page.used);
        page.used += len;
        page.live += len;
        self.overwrite(handle, record);
        handle
    }

    #[cold]
    fn page_for(&mut self, kind: usize, len: usize) -> u32 {
        if len > MAX_MOVABLE {
            return self.allocate(len);
        }
        // The open page grows in steps, so that its free space is a small part of a small collection.
        let wanted = ARC_HEADER + len + self.page_bytes / 32;
        let size_for =
            |used: usize| size_class((wanted + used).clamp(MIN_PAGE, MAX_PAGE)) - ARC_HEADER;
        if let Some(open) = self.open[kind]
            && let page = &mut self.pages[open as usize]
            && page.is_worth_enlarging_for(len)
        {
            let mut larger = zeroed(size_for(page.used));
            Arc::make_mut(&mut larger)[..page.used].copy_from_slice(&page.bytes()[..page.used]);
            self.page_bytes += larger.len() - page.bytes().len();
            page.bytes = Some(larger);
            return open;
        }
        let number = self.allocate(size_for(0));
        let closed = self.open[kind].replace(number);
        self.sparse.extend(closed.filter(|&closed| self.pages[closed as usize].is_sparse()));
        number
    }

    fn allocate(&mut self, size: usize) -> u32 {
        let number = self.vacant.pop().unwrap_or_else(|| {
            self.pages.push(Page::default());
            u32::try_from(self.pages.len() - 1).expect("more than four terabytes of pages")
        });
        self.pages[number as usize].bytes = Some(zeroed(size));
        self.page_bytes += allocation_size(size);
        number
    }

    /// Notes that the record at `handle` is no longer in use.
    #[inline]
    pub(super) fn release(&mut self, handle: Handle) {
        let len = self.get(handle).encoded_len();
        let page = &mut self.pages[handle.page as usize];
        page.live -= len;
        let is_open = self.open.contains(&Some(handle.page));
        if is_open && handle.offset() + len == page.used {
            // A field is often rewritten just after it is added, to give it a deadline.
            page.used -= len;
        }
        if page.is_sparse() && !is_open && !self.sparse.contains(&handle.page) {
            self.sparse.push(handle.page);
        }
    }

    /// The records without a deadline. Where a page has released ones, `is_in_use` is asked about each handle and key.
    pub(super) fn without_deadline(
        &self,
        is_in_use: &impl Fn(Handle, &[u8]) -> bool,
    ) -> impl Iterator<Item = Handle> {
        (0..).zip(&self.pages).flat_map(move |(number, page)| {
            page.records(number)
                .take_while(move |(_, record)| number < MIXED_PAGES || record.deadline.is_none())
                .filter(|(_, record)| record.deadline.is_none())
                .filter(move |&(handle, record)| {
                    page.live == page.used || is_in_use(handle, record.key)
                })
                .map(|(handle, _)| handle)
        })
    }

    #[inline]
    pub(super) fn has_sparse_page(&self) -> bool {
        !self.sparse.is_empty()
    }

    /// Takes a sparse page out of use. Its number stays reserved until it is passed to `recycle`.
    pub(super) fn take_sparse_page(&mut self) -> Option<RetiredPage> {
        let number = self.sparse.pop()?;
        let page = mem::take(&mut self.pages[number as usize]);
        self.page_bytes -= allocation_size(page.bytes().len());
        Some(RetiredPage { number, page })
    }

    pub(super) fn recycle(&mut self, retired: RetiredPage) {
        self.vacant.push(retired.number);
    }

    /// Checks the pages' byte counts against the handles that are in use.
    pub(super) fn check_invariants(
        &self,
        handles: impl Iterator<Item = Handle>,
    ) -> Result<(), Violation> {
        let mut live = alloc::vec![0; self.pages.len()];
        handles.for_each(|handle| live[handle.page as usize] += self.get(handle).encoded_len());
        if !self.pages.iter().map(|page| page.live).eq(live) {
            return Err("a page's live bytes are miscounted");
        }
        if (0..)
            .zip(&self.pages)
            .any(|(number, page)| page.is_sparse() && !self.open.contains(&Some(number)))
        {
            return Err("a sparse page was not compacted");
        }
        for (number, page) in (0..).zip(&self.pages).skip(MIXED_PAGES as usize) {
            let mut with_deadline =
                page.records(number).map(|(_, record)| record.deadline.is_some());
            if with_deadline.next().is_some_and(|first| with_deadline.any(|other| other != first)) {
                return Err("a page has records with and without deadlines");
            }
        }
        let sizes = self
            .pages
            .iter()
            .filter_map(|page| page.bytes.as_ref())
            .map(|bytes| allocation_size(bytes.len()));
        if sizes.clone().sum::<usize>() != self.page_bytes
            || sizes.count() + self.vacant.len() != self.pages.len()
        {
            return Err("pages are miscounted");
        }
        Ok(())
    }
}

fn zeroed(len: usize) -> Arc<[u8]> {
    iter::repeat_n(0, len).collect()
}

fn allocation_size(page_len: usize) -> usize {
    (ARC_HEADER + page_len).next_multiple_of(align_of::<usize>())
}

/// A sparse page whose records are being moved out.
pub(super) struct RetiredPage {
    number: u32,
    page: Page,
}

impl RetiredPage {
    /// The records that may still be in use. Only the table knows which are.
    pub(super) fn records(&self) -> impl Iterator<Item = (Handle, Record<'_>)> {
        self.page.records(self.number)
    }
}
