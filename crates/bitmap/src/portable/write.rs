//! Writing portable bytes.

use alloc::vec::Vec;

use super::{COOKIE, COOKIE_WITH_RUNS, MAX_ARRAY, OFFSETS_FROM};
use crate::dense::BitOrder;
use crate::directory::Directory;
use crate::error::check_offset;
use crate::kernel::Backend;
use crate::page::span::{One, Run};
use crate::page::{PAGE_BYTES, Page};
use crate::{BitmapRef, Error, MAX_OFFSET};

/// A page with ones in it, and the smallest container for it.
#[derive(Clone, Copy)]
struct Container<'a> {
    key: u16,
    page: Page<'a>,
    ones: u32,
    /// The number of runs, if it is stored as runs.
    runs: Option<u16>,
    size: usize,
}

impl<'a> Container<'a> {
    fn new(key: u16, page: Page<'a>, ones: u32) -> Self {
        let size = PAGE_BYTES.min(ones as usize * size_of::<One>());
        let runs = page.count_runs(size.div_ceil(size_of::<Run>()));
        match size_of::<u16>() + runs * size_of::<Run>() {
            smaller if smaller < size => {
                Self { key, page, ones, runs: Some(runs as u16), size: smaller }
            }
            _ => Self { key, page, ones, runs: None, size },
        }
    }

    fn write(self, out: &mut Vec<u8>) {
        match (self.runs, self.page) {
            (Some(runs), page) => {
                out.extend(runs.to_le_bytes());
                page.write_runs(runs.into(), out);
            }
            (None, page) if self.ones <= MAX_ARRAY => page.write_ones(self.ones as usize, out),
            (None, Page::Bytes(bytes, BitOrder::Roaring)) => out.extend_from_slice(bytes),
            (None, page) => {
                let (start, mut bytes) = (out.len(), [0; PAGE_BYTES]);
                page.read_into(0, &mut bytes);
                out.resize(start + PAGE_BYTES, 0);
                Backend::best().reverse_bits(&bytes, &mut out[start..]);
            }
        }
    }
}

impl BitmapRef<'_> {
    /// See [`Bitmap::to_portable_bytes`](crate::Bitmap::to_portable_bytes).
    ///
    /// # Errors
    ///
    /// [`Error::OffsetTooLarge`] if a one is above [`MAX_OFFSET`].
    pub fn to_portable_bytes(self) -> Result<Vec<u8>, Error> {
        check_offset(self.find(true, MAX_OFFSET + 1..).unwrap_or(0))?;
        let (directory, mut containers) = (self.pages(), Vec::new());
        for (index, (pages, page)) in directory.entries().enumerate() {
            if let ones @ 1.. = directory.ones(index) {
                let first = Container::new(pages.start as u16, page, ones);
                containers.extend(pages.map(|key| Container { key: key as u16, ..first }));
            }
        }

        let len = containers.len();
        let has_runs = containers.iter().any(|container| container.runs.is_some());
        let size: usize = containers.iter().map(|container| container.size).sum();
        let mut out = Vec::with_capacity(8 + 9 * len + size + Page::WRITE_SLACK);
        if has_runs {
            out.extend([COOKIE_WITH_RUNS, (len - 1) as u16].map(u16::to_le_bytes).as_flattened());
            out.extend(containers.chunks(8).map(|eight| {
                eight.iter().rfold(0, |flags, one| flags << 1 | u8::from(one.runs.is_some()))
            }));
        } else {
            out.extend([COOKIE, len as u32].map(u32::to_le_bytes).as_flattened());
        }
        for Container { key, ones, .. } in &containers {
            out.extend([*key, (ones - 1) as u16].map(u16::to_le_bytes).as_flattened());
        }
        if !has_runs || len >= OFFSETS_FROM {
            let mut position = out.len() + 4 * len;
            for container in &containers {
                out.extend((position as u32).to_le_bytes());
                position += container.size;
            }
        }
        containers.iter().for_each(|container| container.write(&mut out));
        Ok(out)
    }
}
