//! Sorted slots in one allocation of 16-bit words.
//!
//! ```text
//! | weight: 3 words | end of each bucket | entries ... | spare |
//!
//! entry:  | low 11 bits of the index | rank - 1: 5 bits |
//! ```
//!
//! The high bits of an index pick a bucket, so they need not be stored: a slot takes two bytes,
//! where Redis's run lengths take up to three and can only be searched from the start.
//!
//! Indexes are uniform, so an index tells roughly where its entry is. A search compares one window
//! of entries there, without a branch, and the memory is fetched while the header is still on its
//! way. `bits` is always the width of an index.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::mem;
use core::ops::Range;

use super::{RANK_BITS, SearchResult, key_of, rank_of, slot_of, weight_of};
use crate::kernel::lanes::{LANES, at_least, prefetch};
use crate::slot::Slot;

/// The words before the bucket ends.
const HEADER: usize = 3;
/// The bits of an index that an entry holds.
const LOW_BITS: u8 = (u16::BITS - RANK_BITS) as u8;
/// The words that a search compares at once, and the smallest allocation.
const WINDOW: usize = LANES;

#[derive(Clone, Debug)]
pub(crate) struct List {
    words: Box<[u16]>,
}

impl List {
    pub(super) fn from_sorted(slots: &[Slot], bits: u8) -> Self {
        let first = first_entry(bits);
        let mut words = alloc::vec![0; size_class(first + slots.len())].into_boxed_slice();
        let (header, entries) = words.split_at_mut(first);
        let ends = &mut header[HEADER..];
        for ((entry, &slot), end) in entries.iter_mut().zip(slots).zip(1..=u16::MAX) {
            *entry = key_of(slot) as u16;
            ends[slot.index() >> LOW_BITS] = end;
        }
        // An empty bucket ends where the one before it does.
        for bucket in 1..ends.len() {
            ends[bucket] = ends[bucket].max(ends[bucket - 1]);
        }
        let mut list = Self { words };
        list.set_weight(slots.iter().map(|slot| weight_of(slot.rank)).sum());
        list
    }

    #[inline(always)]
    pub(super) fn len(&self, bits: u8) -> usize {
        self.words[first_entry(bits) - 1].into()
    }

    pub(super) fn heap_bytes(&self) -> usize {
        size_of_val(&*self.words)
    }

    #[inline(always)]
    pub(super) fn seek(&self, key: u32, bits: u8) -> SearchResult {
        let (words, first) = (&*self.words, first_entry(bits));
        // One check here lets the compiler drop several below.
        assert!(words.len() >= WINDOW);
        let guess = ((u64::from(key >> RANK_BITS) * words.len() as u64) >> bits) as usize;
        prefetch(words, guess.wrapping_sub(WINDOW));
        prefetch(words, guess);

        let Range { start, end } = self.bucket(key as usize >> u16::BITS);
        let (start, end, wanted) = (first + start, first + end, key as u16);
        let guess = start
            + ((usize::from(wanted) * (end - start))
                >> (u32::from(bits.min(LOW_BITS)) + RANK_BITS));
        let from = guess.saturating_sub(WINDOW / 2).min(words.len() - WINDOW);
        let Some(window) = words[from..].first_chunk() else { unreachable!("`from` leaves room") };
        let not_below = u64::from(at_least(window, wanted)) | 1 << WINDOW;
        let skipped = start.saturating_sub(from);
        let mut at = end.min(from + skipped + (not_below >> skipped).trailing_zeros() as usize);
        // At an edge of the window, the place may lie beyond it.
        if at.wrapping_sub(from + 1) >= WINDOW - 1 {
            at = start + search(&words[start..end], wanted);
        }
        let entry = words[at.min(words.len() - 1)];
        let is_match = (at < end) & ((entry ^ wanted) >> RANK_BITS == 0);
        SearchResult {
            position: at - first,
            rank: if is_match { rank_of(entry.into()) } else { 0 },
        }
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, position: usize, slot: Slot, bits: u8) {
        let first = first_entry(bits);
        let (at, end) = (first + position, first + self.len(bits));
        if end == self.words.len() {
            self.grow();
        }
        self.set_weight(self.weight() + weight_of(slot.rank));
        count_entry(&mut self.words[HEADER..first], slot.index() >> LOW_BITS);
        self.words.copy_within(at..end, at + 1);
        self.words[at] = key_of(slot) as u16;
    }

    /// Gives the slot at `place` another rank.
    #[inline]
    pub(super) fn replace(&mut self, place: SearchResult, slot: Slot, bits: u8) {
        self.words[first_entry(bits) + place.position] = key_of(slot) as u16;
        self.set_weight(self.weight() + weight_of(slot.rank) - weight_of(place.rank));
    }

    #[inline]
    pub(super) fn get(&self, position: usize, bits: u8) -> Option<Slot> {
        let entry = *self.entries(bits).get(position)?;
        Some(decode(self.ends(bits).partition_point(|&end| usize::from(end) <= position), entry))
    }

    #[inline]
    pub(super) fn for_each(&self, bits: u8, mut visit: impl FnMut(Slot)) {
        const SHORT: usize = 128;
        let (entries, ends) = (self.entries(bits), self.ends(bits));
        if entries.len() < SHORT && ends.len() < SHORT {
            // A loop for each short bucket would end unpredictably, so mark where they end instead.
            let (mut steps, mut bucket) = ([0u8; SHORT], 0);
            ends.iter().for_each(|&end| steps[usize::from(end) % SHORT] += 1);
            for (&entry, &step) in entries.iter().zip(&steps) {
                bucket += usize::from(step);
                visit(decode(bucket, entry));
            }
            return;
        }
        let mut start = 0;
        for (bucket, &end) in ends.iter().enumerate() {
            for &entry in &entries[mem::replace(&mut start, end.into())..end.into()] {
                visit(decode(bucket, entry));
            }
        }
    }

    /// The sum of `weight_of` over the entries: below `2^47`.
    #[inline(always)]
    pub(super) fn weight(&self) -> u64 {
        self.words[..HEADER].iter().rev().fold(0, |sum, &word| sum << 16 | u64::from(word))
    }

    pub(super) fn check_invariants(&self, bits: u8) -> Result<(), &'static str> {
        if !self.ends(bits).is_sorted() {
            return Err("the bucket ends do not rise");
        }
        if self.words.len() < WINDOW.max(first_entry(bits) + self.len(bits)) {
            return Err("the sparse list is shorter than its entries or than a window");
        }
        Ok(())
    }

    #[inline]
    fn ends(&self, bits: u8) -> &[u16] {
        &self.words[HEADER..first_entry(bits)]
    }

    #[inline]
    fn entries(&self, bits: u8) -> &[u16] {
        &self.words[first_entry(bits)..][..self.len(bits)]
    }

    /// The positions of a bucket's entries.
    #[inline(always)]
    fn bucket(&self, bucket: usize) -> Range<usize> {
        // For the first bucket this reads the header and discards it, which saves a branch.
        let before = usize::from(self.words[HEADER + bucket - 1]);
        before * usize::from(bucket > 0)..self.words[HEADER + bucket].into()
    }

    #[inline(always)]
    fn set_weight(&mut self, weight: u64) {
        self.words[..HEADER].copy_from_slice(&[0, 16, 32].map(|shift| (weight >> shift) as u16));
    }

    #[cold]
    fn grow(&mut self) {
        let mut words = Vec::from(mem::take(&mut self.words));
        let capacity = size_class(words.len() + 1);
        words.reserve_exact(capacity - words.len());
        words.resize(capacity, 0);
        self.words = words.into_boxed_slice();
    }
}

#[inline(always)]
fn first_entry(bits: u8) -> usize {
    HEADER + (1 << bits.saturating_sub(LOW_BITS))
}

#[cold]
fn search(entries: &[u16], wanted: u16) -> usize {
    entries.partition_point(|&entry| entry < wanted)
}

/// Moves the end of a bucket, and of each one after it, by one.
#[inline(always)]
fn count_entry(ends: &mut [u16], bucket: usize) {
    const STEPS: [u16; 16] = [0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1];
    if ends.len() > 8 {
        return ends[bucket..].iter_mut().for_each(|end| *end += 1);
    }
    // Up to the default precisions, a pass over every bucket is one vector operation.
    for (end, step) in ends.iter_mut().zip(&STEPS[8 - bucket % 8..][..8]) {
        *end += step;
    }
}

/// Rounds up to one of four sizes in each doubling, as allocators do anyway.
fn size_class(words: usize) -> usize {
    words.next_multiple_of((words.next_power_of_two() / 8).max(16)).max(WINDOW)
}

#[inline(always)]
fn decode(bucket: usize, entry: u16) -> Slot {
    slot_of((bucket as u32) << u16::BITS | u32::from(entry))
}
