//! The pages as one string of bytes: the saved form in binary formats.
//!
//! Each entry starts with the number `4 * gap + kind`, where `gap` counts the pages of zeros since
//! the entry before. Numbers are LEB128, and list entries are as in Roaring's portable format.
//!
//! | kind | what follows |
//! |---|---|
//! | 0 | a single one |
//! | 1 | a count, and that many ones |
//! | 2 | a count, and that many runs |
//! | 3 | a count of full pages; or 0, and a page of bytes in Redis's bit order |

use alloc::vec::Vec;

use super::Sparse;
use super::listed::Loader;
use crate::page::span::{One, Run};
use crate::page::{Layout, PAGE_BYTES, Page};

const CUT_SHORT: &str = "the pages are cut short";

impl Sparse {
    pub(crate) fn to_packed(&self) -> Vec<u8> {
        let (mut out, mut end) = (Vec::with_capacity(self.buffer.len()), 0);
        for (pages, page) in self.pages().entries() {
            let (kind, count) = match page {
                Page::Ones([_]) => (0, None),
                Page::Ones(ones) => (1, Some(ones.len())),
                Page::Runs(runs) => (2, Some(runs.len())),
                Page::Bytes(..) => (3, Some(0)),
                Page::Uniform(_) => (3, Some(pages.len())),
            };
            put_number(&mut out, (pages.start - end) * 4 + kind);
            count.inspect(|&count| put_number(&mut out, count as u32));
            page.copy_to(&mut out);
            end = pages.end;
        }
        out
    }

    pub(crate) fn from_packed(byte_len: usize, mut input: &[u8]) -> Result<Self, &'static str> {
        let mut loader = Loader::new(byte_len, input.len());
        while !input.is_empty() {
            let head = take_number(&mut input)?;
            let count = if head % 4 == 0 { 1 } else { take_number(&mut input)? };
            let (layout, pages, size) = match (head % 4, count as usize) {
                (0 | 1, len) => (Layout::Ones, 1, len * size_of::<One>()),
                (2, len) => (Layout::Runs, 1, len * size_of::<Run>()),
                (_, 0) => (Layout::Bytes, 1, PAGE_BYTES),
                _ => (Layout::Full, count, 0),
            };
            let contents = input.split_off(..size).ok_or(CUT_SHORT)?;
            loader.push(loader.end + head / 4, pages, layout.read(contents))?;
        }
        Ok(loader.finish())
    }
}

fn put_number(out: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// No number needs more than three bytes.
fn take_number(input: &mut &[u8]) -> Result<u32, &'static str> {
    let mut number = 0;
    for shift in [0, 7, 14] {
        let byte = *input.split_off_first().ok_or(CUT_SHORT)?;
        number |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(number);
        }
    }
    Err("a page number or a count is too large")
}
