//! Finding the containers in portable bytes.

use core::ops::Range;

use super::{MAX_ARRAY, OFFSETS_FROM};
use crate::dense::{self, BitOrder};
use crate::directory::Directory;
use crate::page::span::{One, Run};
use crate::page::{PAGE_BITS, PAGE_BYTES, Page, page_of};
use crate::sparse::SparseRef;

/// Bytes that have been checked, and what the check learned.
#[derive(Clone, Copy)]
pub(crate) struct Portable<'a> {
    pub(super) bytes: &'a [u8],
    pub(crate) ones: u64,
    pub(crate) byte_len: u32,
    pub(super) has_runs: bool,
}

impl<'a> Portable<'a> {
    #[inline]
    pub(crate) fn containers(self) -> Containers<'a> {
        Containers::new(self.bytes, self.has_runs)
    }

    #[inline(never)]
    pub(crate) fn get(&self, offset: u64) -> bool {
        self.containers().contents(page_of(offset)).get(offset as u16)
    }
}

/// The directory of portable bytes. Only [`header_len`](Self::header_len) and `len` may be called
/// before the bytes are known to hold the header.
#[derive(Clone, Copy)]
pub(crate) struct Containers<'a> {
    bytes: &'a [u8],
    len: u32,
    has_runs: bool,
}

impl<'a> Containers<'a> {
    #[inline]
    pub(super) fn new(bytes: &'a [u8], has_runs: bool) -> Self {
        let len = match has_runs {
            true => u32::from(u16::from_le_bytes(dense::window(bytes, 2))) + 1,
            false => u32::from_le_bytes(dense::window(bytes, 4)),
        };
        Self { bytes, len, has_runs }
    }

    #[inline]
    fn field<const N: usize>(self, at: usize) -> [u8; N] {
        *self.bytes[at..].first_chunk().expect("the bytes have been checked")
    }

    #[inline]
    fn keys_start(self) -> usize {
        if self.has_runs { 4 + self.len().div_ceil(8) } else { 8 }
    }

    #[inline]
    fn has_offsets(self) -> bool {
        !self.has_runs || self.len() >= OFFSETS_FROM
    }

    /// Where the first container starts.
    #[inline]
    pub(super) fn header_len(self) -> usize {
        self.keys_start() + self.len() * if self.has_offsets() { 8 } else { 4 }
    }

    #[inline]
    pub(super) fn key(self, index: usize) -> u16 {
        u16::from_le_bytes(self.field(self.keys_start() + 4 * index))
    }

    /// Where the header says that a container starts, if it has a table of offsets.
    #[inline]
    pub(super) fn declared_position(self, index: usize) -> Option<usize> {
        let at = self.keys_start() + 4 * (self.len() + index);
        self.has_offsets().then(|| u32::from_le_bytes(self.field(at)) as usize)
    }

    /// The container that starts at `position`, and its size; `None` if the bytes end first.
    #[inline]
    pub(super) fn read(self, index: usize, position: usize) -> Option<(Page<'a>, usize)> {
        let bytes = self.bytes.get(position..)?;
        if self.has_runs && self.bytes[4 + index / 8] >> (index % 8) & 1 == 1 {
            let (len, runs) = bytes.split_first_chunk()?;
            let runs: &[Run] = runs.as_chunks().0.get(..u16::from_le_bytes(*len).into())?;
            Some((Page::Runs(runs), len.len() + size_of_val(runs)))
        } else if self.ones(index) <= MAX_ARRAY {
            let ones: &[One] = bytes.as_chunks().0.get(..self.ones(index) as usize)?;
            Some((Page::Ones(ones), size_of_val(ones)))
        } else {
            Some((Page::Bytes(bytes.get(..PAGE_BYTES)?, BitOrder::Roaring), PAGE_BYTES))
        }
    }

    /// See [`Pages::size`](crate::directory::Pages::size).
    pub(crate) fn size(self) -> usize {
        self.bytes.len()
    }

    /// See [`Pages::position`](crate::directory::Pages::position).
    #[inline]
    pub(crate) fn position(self, index: usize) -> usize {
        let after = |at, before| at + self.read(before, at).map_or(0, |(_, size)| size);
        self.declared_position(index).unwrap_or_else(|| (0..index).fold(self.header_len(), after))
    }
}

impl<'a> Directory<'a> for Containers<'a> {
    #[inline]
    fn len(self) -> usize {
        self.len as usize
    }

    #[inline]
    fn pages(self, index: usize) -> Range<u32> {
        let page = u32::from(self.key(index));
        page..page + 1
    }

    #[inline]
    fn ones(self, index: usize) -> u32 {
        u32::from(u16::from_le_bytes(self.field(self.keys_start() + 4 * index + 2))) + 1
    }

    fn page(self, index: usize) -> Page<'a> {
        if self.ones(index) == PAGE_BITS as u32 {
            return Page::Uniform(true);
        }
        self.read(index, self.position(index)).expect("the bytes have been checked").0
    }

    #[inline]
    fn as_sparse(self) -> Option<SparseRef<'a>> {
        None
    }
}
