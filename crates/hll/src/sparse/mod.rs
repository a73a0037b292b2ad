//! The sparse encoding: a sorted set of slots, with no allocation for the first four.

mod list;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::array;

use list::List;

use crate::slot::Slot;

const RANK_BITS: u32 = 5;
/// The highest rank that a sparse sketch can hold. One item in `2^32` has a higher one.
pub(crate) const MAX_RANK: u8 = 1 << RANK_BITS;
/// The most slots that a sparse sketch can hold.
pub(crate) const MAX_LEN: usize = u16::MAX as usize;

const INLINE: usize = 4;
/// This many keys take half the bytes of the shortest [`List`].
const BOXED: usize = 8;
/// Above every key, so that inline keys are sorted however many there are.
const VACANT: u32 = u32::MAX;

/// The settings of a sketch.
pub(crate) trait Settings: Copy {
    /// The width of a slot's index: at most 20.
    fn index_bits(self) -> u8;
}

/// The settings are inside the variants because there they share a word with the tag, which keeps
/// a whole sketch to three words.
#[derive(Clone, Debug)]
pub(crate) enum Sparse<S> {
    Inline(S, [u32; INLINE]),
    Boxed(S, Box<[u32; BOXED]>),
    List(S, List),
}

/// Where a slot is, or would go.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SearchResult {
    pub(crate) position: usize,
    /// The rank of the slot that is there now if it has the same index, or else zero.
    pub(crate) rank: u8,
}

impl<S: Settings> Sparse<S> {
    #[inline]
    pub(crate) fn new(settings: S) -> Self {
        Self::Inline(settings, [VACANT; INLINE])
    }

    /// There must be at most [`MAX_LEN`] slots, in rising order, with ranks up to [`MAX_RANK`].
    pub(crate) fn from_sorted(slots: &[Slot], settings: S) -> Self {
        let key = |at: usize| slots.get(at).copied().map_or(VACANT, key_of);
        match slots.len() {
            ..=INLINE => Self::Inline(settings, array::from_fn(key)),
            len if len <= BOXED => Self::Boxed(settings, Box::new(array::from_fn(key))),
            _ => Self::List(settings, List::from_sorted(slots, settings.index_bits())),
        }
    }

    #[inline(always)]
    pub(crate) fn settings(&self) -> S {
        let (Self::Inline(settings, _) | Self::Boxed(settings, _) | Self::List(settings, _)) = self;
        *settings
    }

    pub(crate) fn settings_mut(&mut self) -> &mut S {
        let (Self::Inline(settings, _) | Self::Boxed(settings, _) | Self::List(settings, _)) = self;
        settings
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Inline(_, keys) => count_below(keys, VACANT),
            Self::Boxed(_, keys) => count_below(keys, VACANT),
            Self::List(settings, list) => list.len(settings.index_bits()),
        }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        match self {
            Self::Inline(..) => 0,
            Self::Boxed(_, keys) => size_of_val(&**keys),
            Self::List(_, list) => list.heap_bytes(),
        }
    }

    /// The sum of `2^(MAX_RANK - rank)` over the slots.
    #[inline]
    pub(crate) fn weight(&self) -> u64 {
        match self {
            Self::Inline(_, keys) => total_weight(keys),
            Self::Boxed(_, keys) => total_weight(keys),
            Self::List(_, list) => list.weight(),
        }
    }

    /// Says whether the slot was new, or is `None` if a new one would be more than `limit`. With
    /// `ONE_PER_INDEX`, only a higher rank is new, and it replaces the lower.
    ///
    /// `index_bits` must be that of the settings. A caller that knows it as a constant gets much
    /// shorter code.
    #[inline(always)]
    pub(crate) fn try_insert<const ONE_PER_INDEX: bool>(
        &mut self,
        slot: Slot,
        index_bits: u8,
        limit: usize,
    ) -> Option<bool> {
        if slot.rank > MAX_RANK {
            return None;
        }
        let sought = if ONE_PER_INDEX { Slot { rank: 1, ..slot } } else { slot };
        let is_known = |place: SearchResult| {
            if ONE_PER_INDEX { place.rank >= slot.rank } else { place.rank == slot.rank }
        };
        match self {
            Self::List(_, list) => match list.seek(key_of(sought), index_bits) {
                place if is_known(place) => return Some(false),
                place if ONE_PER_INDEX && place.rank > 0 => list.replace(place, slot, index_bits),
                _ if list.len(index_bits) >= limit => return None,
                place => list.insert(place.position, slot, index_bits),
            },
            Self::Inline(..) | Self::Boxed(..) => match self.seek(sought) {
                place if is_known(place) => return Some(false),
                place if ONE_PER_INDEX && place.rank > 0 => self.raise(place, slot),
                _ if self.len() >= limit => return None,
                place => self.insert(place.position, slot),
            },
        }
        Some(true)
    }

    /// The place of the first slot that has this index.
    #[inline(always)]
    pub(crate) fn find(&self, index: usize) -> SearchResult {
        self.seek(Slot::new(index, 1))
    }

    /// The place of the first slot that is not below this one, whose rank is at most [`MAX_RANK`].
    #[inline(always)]
    pub(crate) fn seek(&self, slot: Slot) -> SearchResult {
        match self {
            Self::Inline(_, keys) => seek_key(keys, slot),
            Self::Boxed(_, keys) => seek_key(keys, slot),
            Self::List(settings, list) => list.seek(key_of(slot), settings.index_bits()),
        }
    }

    /// Adds a slot at the position where it belongs. There must be fewer than [`MAX_LEN`].
    #[inline(always)]
    pub(crate) fn insert(&mut self, position: usize, slot: Slot) {
        match self {
            Self::Inline(_, keys @ [.., VACANT]) => insert_key(keys, key_of(slot)),
            Self::Inline(settings, [a, b, c, d]) => {
                let mut keys = [*a, *b, *c, *d, VACANT, VACANT, VACANT, VACANT];
                insert_key(&mut keys, key_of(slot));
                *self = Self::Boxed(*settings, Box::new(keys));
            }
            Self::Boxed(_, keys) if keys[BOXED - 1] == VACANT => insert_key(keys, key_of(slot)),
            Self::Boxed(settings, keys) => *self = Self::spill(*settings, **keys, position, slot),
            Self::List(settings, list) => list.insert(position, slot, settings.index_bits()),
        }
    }

    #[inline(never)]
    fn spill(settings: S, keys: [u32; BOXED], position: usize, slot: Slot) -> Self {
        let mut list = List::from_sorted(&keys.map(slot_of), settings.index_bits());
        list.insert(position, slot, settings.index_bits());
        Self::List(settings, list)
    }

    /// Makes `slot` the only one with its index, given the place that [`Self::find`] gave.
    #[inline(always)]
    pub(crate) fn raise(&mut self, place: SearchResult, slot: Slot) {
        match self {
            _ if place.rank == 0 => self.insert(place.position, slot),
            Self::Inline(_, keys) => keys[place.position] = key_of(slot),
            Self::Boxed(_, keys) => keys[place.position] = key_of(slot),
            Self::List(settings, list) => list.replace(place, slot, settings.index_bits()),
        }
    }

    #[inline]
    pub(crate) fn get(&self, position: usize) -> Option<Slot> {
        match self {
            Self::List(settings, list) => list.get(position, settings.index_bits()),
            _ => self.keys().get(position).copied().filter(|&key| key != VACANT).map(slot_of),
        }
    }

    /// Calls `visit` with each slot, in order.
    #[inline]
    pub(crate) fn for_each(&self, mut visit: impl FnMut(Slot)) {
        match self {
            Self::List(settings, list) => list.for_each(settings.index_bits(), visit),
            _ => self
                .keys()
                .iter()
                .take_while(|&&key| key != VACANT)
                .for_each(|&key| visit(slot_of(key))),
        }
    }

    /// The array of keys, vacant ones included. A list has none.
    #[inline(always)]
    fn keys(&self) -> &[u32] {
        match self {
            Self::Inline(_, keys) => keys,
            Self::Boxed(_, keys) => &**keys,
            Self::List(..) => &[],
        }
    }

    pub(crate) fn to_vec(&self) -> Vec<Slot> {
        let mut slots = Vec::with_capacity(self.len());
        self.for_each(|slot| slots.push(slot));
        slots
    }

    /// The slots that are in either, in order.
    pub(crate) fn union(&self, other: &Self) -> Vec<Slot> {
        let [left, right] = [self, other].map(|sparse| {
            let mut keys = Vec::with_capacity(sparse.len() + 1);
            sparse.for_each(|slot| keys.push(key_of(slot)));
            keys.push(VACANT);
            keys
        });
        let (mut slots, mut a, mut b) = (Vec::with_capacity(left.len() + right.len()), 0, 0);
        while left[a].min(right[b]) != VACANT {
            let key = left[a].min(right[b]);
            slots.push(slot_of(key));
            (a, b) = (a + usize::from(left[a] == key), b + usize::from(right[b] == key));
        }
        slots
    }

    pub(crate) fn check_invariants(&self) -> Result<(), &'static str> {
        let index_bits = self.settings().index_bits();
        if !self.keys().is_sorted() {
            return Err("a slot follows a gap in its array");
        }
        if let Self::List(_, list) = self {
            list.check_invariants(index_bits)?;
        }
        let slots = self.to_vec();
        if !slots.is_sorted_by(|a, b| a < b) {
            return Err("sparse slots are out of order");
        }
        if slots.iter().any(|slot| slot.index >> index_bits != 0) {
            return Err("a sparse slot is past the last register");
        }
        if self.weight() != slots.iter().map(|slot| weight_of(slot.rank)).sum::<u64>() {
            return Err("the sparse weight does not match the slots");
        }
        Ok(())
    }
}

#[inline(always)]
fn count_below<const N: usize>(keys: &[u32; N], bound: u32) -> usize {
    keys.iter().filter(|&&key| key < bound).count()
}

#[inline(always)]
fn total_weight<const N: usize>(keys: &[u32; N]) -> u64 {
    keys.iter().map(|&key| weight_of(rank_of(key)) * u64::from(key != VACANT)).sum()
}

#[inline(always)]
fn seek_key<const N: usize>(keys: &[u32; N], slot: Slot) -> SearchResult {
    let wanted = key_of(slot);
    let position = count_below(keys, wanted);
    let key = keys[position.min(N - 1)];
    let is_match = key.wrapping_sub(wanted) <= u32::from(MAX_RANK - slot.rank);
    SearchResult { position, rank: if is_match { rank_of(key) } else { 0 } }
}

/// Inserts into sorted keys whose last is vacant, without a branch.
#[inline(always)]
fn insert_key<const N: usize>(keys: &mut [u32; N], key: u32) {
    let old = *keys;
    *keys = array::from_fn(|at| old[at].min(key).max(if at == 0 { 0 } else { old[at - 1] }));
}

/// A number that sorts as the slot does.
#[inline(always)]
fn key_of(slot: Slot) -> u32 {
    slot.index << RANK_BITS | u32::from(slot.rank - 1)
}

#[inline(always)]
fn slot_of(key: u32) -> Slot {
    Slot { index: key >> RANK_BITS, rank: rank_of(key) }
}

#[inline(always)]
fn rank_of(key: u32) -> u8 {
    key as u8 % MAX_RANK + 1
}

#[inline(always)]
fn weight_of(rank: u8) -> u64 {
    1 << (MAX_RANK - rank)
}
