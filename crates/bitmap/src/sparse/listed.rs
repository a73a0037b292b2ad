//! The pages as lists of numbers: the saved form in human-readable formats, and in every format up
//! to release 0.1.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Builder, Sparse};
use crate::dense::BitOrder;
use crate::page::span::{self, Span};
use crate::page::{PAGE_BYTES, Page};

/// A page number, and what is stored from there.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedPage<'a>(u32, Contents<'a>);

#[derive(Serialize, Deserialize)]
enum Contents<'a> {
    Ones(Vec<u16>),
    /// The first and the last offset of each run.
    Runs(Vec<[u16; 2]>),
    Bytes(SavedBytes<'a>),
    /// This many pages of ones.
    Full(u32),
}

/// Bytes that are borrowed to save, and owned once loaded.
#[derive(Serialize)]
#[serde(transparent)]
pub(crate) struct SavedBytes<'a>(#[serde(with = "serde_bytes")] pub(crate) Cow<'a, [u8]>);

impl<'de> Deserialize<'de> for SavedBytes<'_> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_bytes::deserialize(deserializer).map(|bytes| Self(Cow::Owned(bytes)))
    }
}

/// Checks saved pages as it stores them.
pub(super) struct Loader {
    builder: Builder,
    byte_len: usize,
    /// The page after the last that has been loaded.
    pub(super) end: u32,
}

impl Loader {
    /// Expects about `size` bytes of contents.
    pub(super) fn new(byte_len: usize, size: usize) -> Self {
        Self { builder: Builder::new(1, size), byte_len, end: 0 }
    }

    pub(super) fn push(
        &mut self,
        first: u32,
        count: u32,
        page: Page<'_>,
    ) -> Result<(), &'static str> {
        page.check()?;
        if first < self.end || count == 0 {
            return Err("pages overlap or are out of order");
        }
        self.end = first.saturating_add(count);
        if self.end as usize > self.byte_len.div_ceil(PAGE_BYTES) {
            return Err("there are pages past the end");
        }
        // Only the last page can be cut short by the length.
        if self.end as usize > self.byte_len / PAGE_BYTES {
            let outside = (self.byte_len % PAGE_BYTES) as u64 * 8..PAGE_BYTES as u64 * 8;
            if page.find(true, outside).is_some() {
                return Err("there are ones past the end");
            }
        }
        self.builder.push(first..self.end, page);
        Ok(())
    }

    pub(super) fn finish(self) -> Sparse {
        self.builder.finish_exact()
    }
}

impl Sparse {
    pub(crate) fn to_listed(&self) -> Vec<SavedPage<'_>> {
        let ends = |run: Range<u32>| [run.start as u16, (run.end - 1) as u16];
        let saved = self.pages().entries().map(|(pages, page)| {
            let contents = match page {
                Page::Ones(ones) => Contents::Ones(ones.iter().map(|x| x.start() as u16).collect()),
                Page::Runs(runs) => Contents::Runs(runs.iter().map(|x| ends(x.range())).collect()),
                Page::Bytes(bytes, _) => Contents::Bytes(SavedBytes(bytes.into())),
                Page::Uniform(_) => Contents::Full(pages.end - pages.start),
            };
            SavedPage(pages.start, contents)
        });
        saved.collect()
    }

    pub(crate) fn from_listed(
        byte_len: usize,
        saved: Vec<SavedPage<'_>>,
    ) -> Result<Self, &'static str> {
        let run = |[first, last]: [u16; 2]| match first <= last {
            true => Ok(span::run(first.into()..u32::from(last) + 1)),
            false => Err("a run ends before it starts"),
        };
        let mut loader = Loader::new(byte_len, 0);
        for SavedPage(first, contents) in saved {
            match contents {
                Contents::Ones(ones) => {
                    let ones: Vec<_> = ones.into_iter().map(u16::to_le_bytes).collect();
                    loader.push(first, 1, Page::Ones(&ones))
                }
                Contents::Runs(runs) => {
                    let runs: Vec<_> = runs.into_iter().map(run).collect::<Result<_, _>>()?;
                    loader.push(first, 1, Page::Runs(&runs))
                }
                Contents::Bytes(bytes) => {
                    loader.push(first, 1, Page::Bytes(&bytes.0, BitOrder::Redis))
                }
                Contents::Full(count) => loader.push(first, count, Page::Uniform(true)),
            }?;
        }
        Ok(loader.finish())
    }
}
