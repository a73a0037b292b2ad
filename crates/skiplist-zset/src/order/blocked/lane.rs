//! A block of an upper level: a stretch of express lane, with one tower for each block below.

use core::ops::Range;

use pack::prefetch;

use super::super::Cut;
use super::partition;
use crate::arena::{Arena, Handle};
use crate::error::ensure;
use crate::pool::NIL;

/// Words to a cache line; a search picks a group, and then a word in it.
const GROUP: usize = 8;
pub(super) const CAPACITY: usize = GROUP * GROUP;

/// A block as the level above sees it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Tower {
    pub(super) first: First,
    /// How many members are under the block.
    pub(super) span: u32,
    pub(super) block: u32,
}

impl Tower {
    /// What unused slots hold. Its word is below no other, so searches need not mind the length.
    const NONE: Self = Self {
        first: First { word: u64::MAX, stem: 0, handle: Handle::NONE },
        span: 0,
        block: NIL,
    };
}

/// A block's first member, with enough of its record that a search rarely has to read it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct First {
    word: u64,
    stem: u128,
    pub(super) handle: Handle,
}

impl First {
    pub(super) fn new(arena: &Arena, handle: Handle) -> Self {
        let key = arena.key(handle);
        Self { word: key.word, stem: stem(key.member), handle }
    }
}

/// The first 16 bytes of a member, padded with zeros. Where stems differ, they sort as members do.
#[inline]
fn stem(member: &[u8]) -> u128 {
    u128::from_be_bytes(member.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; _];
        padded[..member.len()].copy_from_slice(member);
        padded
    }))
}

/// Towers, field by field, so that a search reads little but words.
#[derive(Clone)]
#[repr(C)]
pub(super) struct Lane {
    len: usize,
    words: [u64; CAPACITY],
    pub(super) blocks: [u32; CAPACITY],
    pub(super) spans: [u32; CAPACITY],
    handles: [Handle; CAPACITY],
    stems: [u128; CAPACITY],
}

impl Lane {
    pub(super) fn new(towers: &[Tower]) -> Self {
        let mut lane = Self {
            len: towers.len(),
            words: [Tower::NONE.first.word; CAPACITY],
            blocks: [Tower::NONE.block; CAPACITY],
            spans: [Tower::NONE.span; CAPACITY],
            handles: [Tower::NONE.first.handle; CAPACITY],
            stems: [Tower::NONE.first.stem; CAPACITY],
        };
        towers.iter().enumerate().for_each(|(at, &tower)| lane.set(at, tower));
        lane
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn get(&self, at: usize) -> Tower {
        let first = First { word: self.words[at], stem: self.stems[at], handle: self.handles[at] };
        Tower { first, span: self.spans[at], block: self.blocks[at] }
    }

    pub(super) fn towers(&self) -> impl Iterator<Item = Tower> {
        (0..self.len).map(|at| self.get(at))
    }

    pub(super) fn set(&mut self, at: usize, tower: Tower) {
        self.set_first(at, tower.first);
        (self.spans[at], self.blocks[at]) = (tower.span, tower.block);
    }

    pub(super) fn set_first(&mut self, at: usize, first: First) {
        (self.words[at], self.stems[at], self.handles[at]) = (first.word, first.stem, first.handle);
    }

    pub(super) fn insert(&mut self, at: usize, tower: Tower) {
        self.shift(at, at + 1);
        self.set(at, tower);
        self.len += 1;
    }

    pub(super) fn remove(&mut self, at: usize) {
        self.shift(at + 1, at);
        self.len -= 1;
        self.set(self.len, Tower::NONE);
    }

    fn shift(&mut self, from: usize, to: usize) {
        self.words.copy_within(from..self.len, to);
        self.blocks.copy_within(from..self.len, to);
        self.spans.copy_within(from..self.len, to);
        self.handles.copy_within(from..self.len, to);
        self.stems.copy_within(from..self.len, to);
    }

    #[inline]
    pub(super) fn starts_above(&self, word: u64) -> bool {
        word < self.words[0]
    }

    /// The tower under which `cut` lies: the last that starts before it, or else the first.
    #[inline]
    pub(super) fn route(&self, arena: &Arena, cut: Cut<'_>) -> usize {
        let Some(word) = cut.word() else {
            return self.break_tie(arena, 1..self.len, cut);
        };
        let mut before = self.count_below(word);
        if self.words.get(before) == Some(&word) {
            let end = word.checked_add(1).map_or(self.len, |above| self.count_below(above));
            before += self.break_tie(arena, before..end, cut);
        }
        before.saturating_sub(1)
    }

    /// How many of the towers in `tied`, whose words do not decide, start before `cut`.
    fn break_tie(&self, arena: &Arena, tied: Range<usize>, cut: Cut<'_>) -> usize {
        let (stems, stem) = (&self.stems[tied.clone()], stem(cut.member()));
        prefetch::whole(stems);
        let below = stems.partition_point(|&own| own < stem);
        let equal = stems[below..].iter().take_while(|&&own| own == stem).count();
        below + partition(arena, &self.handles[tied][below..below + equal], cut)
    }

    /// Two rounds of independent loads, where a binary search would wait for six in turn.
    #[inline]
    fn count_below(&self, word: u64) -> usize {
        let (groups, _) = self.words.as_chunks::<GROUP>();
        let passed = groups[..GROUP - 1].iter().map(|group| usize::from(group[GROUP - 1] < word));
        let group = passed.sum::<usize>();
        group * GROUP + groups[group].iter().map(|&own| usize::from(own < word)).sum::<usize>()
    }

    /// How many members are under the towers before `at`.
    #[inline]
    pub(super) fn span_before(&self, at: usize) -> usize {
        // Masking the whole array vectorizes, and has no loop exit to mispredict.
        let masked =
            (0..).zip(&self.spans).map(|(own, &span)| if own < at as i32 { span } else { 0 });
        masked.sum::<u32>() as usize
    }

    /// The tower over the member of `rank` within this lane, and its rank within that tower.
    #[inline]
    pub(super) fn select(&self, mut rank: usize) -> (usize, usize) {
        let mut at = 0;
        while rank >= self.spans[at] as usize {
            rank -= self.spans[at] as usize;
            at += 1;
        }
        (at, rank)
    }

    pub(super) fn check_padding(&self) -> Result<(), &'static str> {
        ensure((self.len..CAPACITY).all(|at| self.get(at) == Tower::NONE), "an unused slot is set")
    }
}
