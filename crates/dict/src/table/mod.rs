//! [`Table`], the hash table under the other types, with its entries and iterators.
//!
//! ```text
//! position   0 ─────────────────────────────────────────────▶ 2³²
//! directory  │ depth 2 │ depth 2 │ depth 1 │ (hole)  │   by a position's leading bits
//!                 │         │         │
//! segment         ▼         ▼         ▼
//!            │ group │ group │ ... │ group │             by its other bits; up to 8 KiB
//!                │
//! group          ▼
//!            │ 14 tags │ overflow │ 14 values │          12 values if they are 4 bytes or less
//! ```
//!
//! This is extendible hashing. A full segment grows by about √2, or splits in two once it is large, so no write moves
//! more than about a thousand values, and the load stays near 73% at every size.
//!
//! Segments are not `hashbrown` tables, for three reasons. Those only double, which averages 61% load. Their tags and
//! values lie apart, so a lookup is two cache misses in a row and cannot be prefetched. And their order is not hash order,
//! so each step of a scan would hash a whole segment.

mod control;
mod entry;
mod groups;
mod into_iter;
mod resize;
mod segment;
mod shape;
mod walk;

use alloc::boxed::Box;
use core::fmt;

pub use entry::{Entry, OccupiedEntry, VacantEntry};
use groups::{Groups, Slot, SlotCursor};
pub use into_iter::IntoIter;
use resize::rehasher;
use segment::{Key, Segment};
pub use shape::Shape;
pub use walk::Iter;

/// A hash table that grows and shrinks a segment at a time, has a scan cursor, and clones cheaply.
///
/// It holds no hasher. The caller passes each value's `hash`, an `eq` that recognises the value, and a `hasher` that
/// gives the hash of any stored value, for when values move. If they disagree, values may be lost, but memory is safe.
///
/// A clone shares its segments with the original, and a write to either copies the one segment that it touches. That is
/// why writes need `T: Clone`, and why a change through a `Cell` or `Mutex` inside a value may show in both.
///
/// ```
/// use dict::{SipState, Table};
///
/// let hash = |name: &str| SipState::new().hash_bytes(name.as_bytes());
/// let mut ages = Table::new();
/// ages.insert_unique(hash("ann"), ("ann", 41), |(name, _)| hash(name));
///
/// let snapshot = ages.clone();
/// ages.find_mut(hash("ann"), |(name, _)| *name == "ann").unwrap().1 += 1;
/// assert_eq!(snapshot.find(hash("ann"), |(name, _)| *name == "ann"), Some(&("ann", 41)));
/// ```
pub struct Table<T> {
    /// Empty, or `2^depth` entries. A shallower segment lies in the first entry that it covers; the others are holes,
    /// which have its depth and no groups.
    directory: Box<[Segment<T>]>,
    seed: u64,
    len: usize,
    segment_bytes: usize,
    /// How many segments are as deep as the directory. At zero it halves.
    full_depth_segments: u32,
    /// No segment has more groups than this.
    max_groups: u32,
    /// A segment splits rather than grow past this many groups.
    split_groups: u16,
    depth: u8,
}

impl<T> Table<T> {
    /// An empty table. Does not allocate.
    pub fn new() -> Self {
        Self::with_split_groups(if size_of::<T>() <= 4 { 128 } else { 64 })
    }

    /// An empty table with room for `capacity` values, which saves moving them as it fills. O(`capacity`).
    ///
    /// At most 2^26 are allocated in advance. Removals give the room back.
    pub fn with_capacity(capacity: usize) -> Self {
        let mut table = Self::new();
        if capacity > 0 {
            table.reserve_empty(capacity.min(1 << 26));
        }
        table
    }

    /// An empty table whose segments split at about `len` values. Does not allocate.
    ///
    /// Smaller segments mean shorter pauses and a larger directory. The default is about a thousand.
    pub fn with_segment_len(len: usize) -> Self {
        Self::with_split_groups(
            len.div_ceil(Groups::<T>::LANES).clamp(1, usize::from(u16::MAX)) as u16
        )
    }

    fn with_split_groups(split_groups: u16) -> Self {
        Self {
            directory: Box::default(),
            seed: 0,
            len: 0,
            segment_bytes: 0,
            full_depth_segments: 0,
            max_groups: 0,
            split_groups,
            depth: 0,
        }
    }

    /// The number of values. O(1).
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no values. O(1).
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The bytes of the directory and the segments, shared or not, without what the values own. O(1).
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        size_of_val(&*self.directory) + self.segment_bytes
    }

    /// Removes every value and frees all memory. O(n).
    pub fn clear(&mut self) {
        *self = Self::with_split_groups(self.split_groups);
    }

    /// The value with this `hash` that satisfies `eq`. O(1).
    #[inline(always)]
    pub fn find(&self, hash: u64, eq: impl FnMut(&T) -> bool) -> Option<&T> {
        let key = self.key(hash);
        self.segment(key.position)?.1.find(key, eq).map(|(_, value)| value)
    }

    /// Starts loading the memory that a lookup of `hash` reads first, and does not wait for it. O(1).
    ///
    /// Prefetching a batch of hashes before looking them up lets their cache misses overlap.
    ///
    /// ```
    /// let mut table = dict::Table::new();
    /// (0..100_u64).for_each(|n| _ = table.insert_unique(n, n, |&n| n));
    /// let batch = [7, 70, 700];
    /// batch.iter().for_each(|&n| table.prefetch(n));
    /// assert_eq!(batch.map(|n| table.find(n, |&own| own == n).is_some()), [true, true, false]);
    /// ```
    #[inline]
    pub fn prefetch(&self, hash: u64) {
        let position = self.key(hash).position;
        if let Some((_, segment)) = self.segment(position) {
            segment.groups.prefetch(segment.home(position));
        }
    }

    /// Where `hash` falls in this table's order. Values whose positions are close are close in memory too, so a large
    /// batch of lookups or insertions is faster in that order. O(1).
    ///
    /// Each table has its own order, which it picks when it first allocates and keeps until it is empty again.
    ///
    /// ```
    /// let mut table = dict::Table::with_capacity(1000);
    /// let mut batch: Vec<u64> = (0..1000).collect();
    /// batch.sort_by_key(|&n| table.position(n));
    /// batch.into_iter().for_each(|n| _ = table.insert_unique(n, n, |&n| n));
    /// assert_eq!(table.find(7, |&n| n == 7), Some(&7));
    /// ```
    #[inline]
    pub fn position(&self, hash: u64) -> u32 {
        self.key(hash).position
    }

    /// Checks the table's structure, and names the first violation. O(n).
    pub fn check_invariants(&self, hasher: impl Fn(&T) -> u64) -> Result<(), &'static str> {
        let (mut index, mut len, mut bytes, mut full_depth_segments) = (0, 0, 0, 0);
        while let Some(segment) = self.directory.get(index) {
            if segment.depth > self.depth || index % self.span(segment.depth) != 0 {
                return Err("a segment is misaligned in the directory");
            }
            let span = self.span(segment.depth);
            let holes = &self.directory[index + 1..index + span];
            if holes.iter().any(|hole| hole.depth != segment.depth || hole.groups.count() != 0) {
                return Err("a hole does not lead to its segment");
            }
            if segment
                .groups
                .values()
                .any(|(_, value)| self.index_of(self.key(hasher(value)).position) != index)
            {
                return Err("a value is in the wrong segment");
            }
            if segment.groups.count() > self.max_groups as usize {
                return Err("a segment is wider than random picks reach");
            }
            segment.check_invariants(|value| self.key(hasher(value)))?;
            len += segment.len();
            bytes += segment.groups.heap_bytes();
            full_depth_segments += u32::from(span == 1);
            index += span;
        }
        if (len, bytes, full_depth_segments)
            != (self.len, self.segment_bytes, self.full_depth_segments)
        {
            return Err("the table's totals are wrong");
        }
        if full_depth_segments == 0 && !self.directory.is_empty() {
            return Err("the directory is deeper than every segment");
        }
        Ok(())
    }

    #[inline]
    fn key(&self, hash: u64) -> Key {
        Key::new(hash, self.seed)
    }

    /// The segment for `position` and its index, unless there is no directory.
    #[inline]
    fn segment(&self, position: u32) -> Option<(usize, &Segment<T>)> {
        let entry = ((u64::from(position) << self.depth) >> 32) as usize;
        let index = entry & self.span(self.directory.get(entry)?.depth).wrapping_neg();
        Some((index, self.directory.get(index)?))
    }

    #[inline]
    fn index_of(&self, position: u32) -> usize {
        self.segment(position).map_or(0, |(index, _)| index)
    }

    #[inline(always)]
    fn locate(&self, hash: u64, eq: impl FnMut(&T) -> bool) -> Option<(usize, Slot)> {
        let key = self.key(hash);
        let (index, segment) = self.segment(key.position)?;
        segment.find(key, eq).map(|(slot, _)| (index, slot))
    }
}

impl<T: Clone> Table<T> {
    /// The value with this `hash` that satisfies `eq`, to change in ways that keep its hash. O(1).
    #[inline]
    pub fn find_mut(&mut self, hash: u64, eq: impl FnMut(&T) -> bool) -> Option<&mut T> {
        let (index, slot) = self.locate(hash, eq)?;
        Some(self.directory[index].groups.get_mut(slot))
    }

    /// Adds `value` without looking for an equal one. O(1).
    #[inline]
    pub fn insert_unique(&mut self, hash: u64, value: T, hasher: impl Fn(&T) -> u64) -> &mut T {
        self.insert_unique_prefetching(hash, value, hasher, |_| ())
    }

    /// [`insert_unique`](Self::insert_unique) for values that only point to their keys. O(1).
    ///
    /// When a segment has to move, `prefetch` sees all of its values before `hasher` sees any, and should prefetch what
    /// `hasher` will read. Otherwise each value costs a cache miss of its own, which is most of the cost of growing.
    ///
    /// ```
    /// // The table holds indexes into `names`.
    /// let names = ["ann", "bob"];
    /// let hash = |&at: &usize| dict::SipState::new().hash_bytes(names[at].as_bytes());
    /// let mut table = dict::Table::new();
    /// for at in 0..names.len() {
    ///     table.insert_unique_prefetching(hash(&at), at, hash, |&at| pack::prefetch::line(names[at].as_ptr()));
    /// }
    /// assert_eq!(table.find(hash(&1), |&at| names[at] == "bob"), Some(&1));
    /// ```
    #[inline]
    pub fn insert_unique_prefetching(
        &mut self,
        hash: u64,
        value: T,
        hasher: impl Fn(&T) -> u64,
        prefetch: impl Fn(&T),
    ) -> &mut T {
        loop {
            let key = self.key(hash);
            match self.segment(key.position) {
                Some((index, segment)) if !segment.is_full() => {
                    let value = self.directory[index].insert(key, value);
                    self.len += 1;
                    return value;
                }
                _ => self.grow(hash, &rehasher(&hasher, &prefetch)),
            }
        }
    }

    /// Looks for the value with this `hash` that satisfies `eq`, to change, remove or insert it. O(1).
    #[inline]
    pub fn entry<H: Fn(&T) -> u64>(
        &mut self,
        hash: u64,
        eq: impl FnMut(&T) -> bool,
        hasher: H,
    ) -> Entry<'_, T, H> {
        match self.locate(hash, eq) {
            Some((index, slot)) => {
                Entry::Occupied(OccupiedEntry { table: self, hash, hasher, index, slot })
            }
            None => Entry::Vacant(VacantEntry { table: self, hash, hasher }),
        }
    }

    /// Takes out the value with this `hash` that satisfies `eq`. Memory comes back as the table empties. O(1).
    #[inline]
    pub fn remove(
        &mut self,
        hash: u64,
        eq: impl FnMut(&T) -> bool,
        hasher: impl Fn(&T) -> u64,
    ) -> Option<T> {
        self.remove_prefetching(hash, eq, hasher, |_| ())
    }

    /// [`remove`](Self::remove), with `prefetch` as in [`insert_unique_prefetching`](Self::insert_unique_prefetching). O(1).
    #[inline]
    pub fn remove_prefetching(
        &mut self,
        hash: u64,
        eq: impl FnMut(&T) -> bool,
        hasher: impl Fn(&T) -> u64,
        prefetch: impl Fn(&T),
    ) -> Option<T> {
        let (index, slot) = self.locate(hash, eq)?;
        Some(self.take(hash, index, slot, hasher, prefetch))
    }

    #[inline]
    fn take(
        &mut self,
        hash: u64,
        index: usize,
        slot: Slot,
        hasher: impl Fn(&T) -> u64,
        prefetch: impl Fn(&T),
    ) -> T {
        let key = self.key(hash);
        let segment = &mut self.directory[index];
        let value = segment.remove(key, slot);
        self.len -= 1;
        if segment.is_sparse() {
            self.shrink(key.position, &rehasher(&hasher, &prefetch));
        }
        value
    }

    /// Keeps the values for which `keep` returns true, visiting them in the order of [`iter`](Self::iter). O(n).
    ///
    /// `hasher` sees only values that are kept.
    pub fn retain(&mut self, mut keep: impl FnMut(&mut T) -> bool, hasher: impl Fn(&T) -> u64) {
        let mut changed = alloc::vec::Vec::new();
        for (index, Segment { groups, .. }) in self.directory.iter_mut().enumerate() {
            let (mut slots, before) = (SlotCursor::default(), groups.len());
            while let Some(slot) = slots.next(groups) {
                if !keep(groups.get_mut(slot)) {
                    self.len -= 1;
                    groups.take(slot);
                }
            }
            if groups.len() < before {
                changed.push((((index as u64) << 32) >> self.depth) as u32);
            }
        }
        // Rebuilding also clears the overflow records of the removed values.
        let hasher = rehasher(&hasher, |_| ());
        changed.into_iter().for_each(|position| self.shrink(position, &hasher));
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// Shares the segments and clones no value: one step for every several hundred values.
impl<T> Clone for Table<T> {
    fn clone(&self) -> Self {
        Self { directory: self.directory.clone(), ..*self }
    }
}

impl<T: fmt::Debug> fmt::Debug for Table<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self).finish()
    }
}
