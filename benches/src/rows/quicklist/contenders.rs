//! The queues under test, behind one trait.

use std::collections::VecDeque;

use quicklist::{End, QuickList};

use crate::data::{digest, mix};

/// Reads return a digest of what they read.
pub(super) trait Queue<T>: Default {
    fn push(&mut self, item: T);
    fn pop(&mut self) -> u64;
    fn walk(&self) -> u64;
}

impl Queue<&[u8]> for QuickList {
    #[inline(always)]
    fn push(&mut self, item: &[u8]) {
        self.push_back(item).unwrap();
    }
    #[inline(always)]
    fn pop(&mut self) -> u64 {
        digest(&self.pop_front().unwrap())
    }
    fn walk(&self) -> u64 {
        self.iter().map(|item| digest(&item)).fold(0, mix)
    }
}

impl Queue<&[u8]> for VecDeque<Box<[u8]>> {
    #[inline(always)]
    fn push(&mut self, item: &[u8]) {
        self.push_back(item.into());
    }
    #[inline(always)]
    fn pop(&mut self) -> u64 {
        digest(&self.pop_front().unwrap())
    }
    fn walk(&self) -> u64 {
        self.iter().map(|item| digest(item)).fold(0, mix)
    }
}

/// A ring of bytes that doubles, with each item's start and length. An item that does not fit
/// before the end starts at 0, so that a pop can lend it. Items are not empty.
#[derive(Default)]
pub(super) struct Ring {
    bytes: Vec<u8>,
    spans: VecDeque<(u32, u32)>,
    tail: usize,
}

impl Ring {
    #[cold]
    fn grow(&mut self, extra: usize) -> usize {
        let mut bytes = vec![0; (self.bytes.len() + extra).next_power_of_two()];
        let mut end = 0;
        for (start, len) in &mut self.spans {
            let item = &self.bytes[*start as usize..][..*len as usize];
            bytes[end..][..item.len()].copy_from_slice(item);
            (*start, end) = (end as u32, end + item.len());
        }
        self.bytes = bytes;
        end
    }

    #[inline(always)]
    fn read(&self, (start, len): (u32, u32)) -> u64 {
        digest(&self.bytes[start as usize..][..len as usize])
    }
}

impl Queue<&[u8]> for Ring {
    #[inline(always)]
    fn push(&mut self, item: &[u8]) {
        let (end, len) = (self.tail + item.len(), item.len());
        let start = match self.spans.front().map(|span| span.0 as usize) {
            None if len <= self.bytes.len() => 0,
            Some(head) if head >= self.tail && end <= head => self.tail,
            Some(head) if head < self.tail && end <= self.bytes.len() => self.tail,
            Some(head) if head < self.tail && len <= head => 0,
            _ => self.grow(len),
        };
        self.tail = start + len;
        self.bytes[start..start + len].copy_from_slice(item);
        self.spans.push_back((start as u32, len as u32));
    }
    #[inline(always)]
    fn pop(&mut self) -> u64 {
        let span = self.spans.pop_front().unwrap();
        self.read(span)
    }
    fn walk(&self) -> u64 {
        self.spans.iter().map(|&span| self.read(span)).fold(0, mix)
    }
}

impl Queue<u64> for QuickList {
    #[inline(always)]
    fn push(&mut self, item: u64) {
        self.push_int(End::Back, item.cast_signed());
    }
    #[inline(always)]
    fn pop(&mut self) -> u64 {
        self.pop_int(End::Front).unwrap().unwrap().cast_unsigned()
    }
    fn walk(&self) -> u64 {
        self.iter().map(|item| item.to_int().unwrap().cast_unsigned()).fold(0, mix)
    }
}

impl Queue<u64> for VecDeque<u64> {
    #[inline(always)]
    fn push(&mut self, item: u64) {
        self.push_back(item);
    }
    #[inline(always)]
    fn pop(&mut self) -> u64 {
        self.pop_front().unwrap()
    }
    fn walk(&self) -> u64 {
        self.iter().copied().fold(0, mix)
    }
}
