//! A set's handles in the blocked skiplist.
//!
//! A leaf holds each handle with a *hint*, a 32-bit approximation of its score. The scores in one
//! leaf are close together, so hints scaled to the leaf nearly always tell them apart, in half the
//! room of whole scores. Hints never contradict the order; where they are equal, the records decide.

use dict::cow::CowVec;
use pack::prefetch;

use super::{FoundLeaf, Item};
use crate::encoding::arena::{Arena, Handle};
use crate::encoding::{Boundary, Key};
use crate::error::ensure;
use crate::skiplist::{Leaf, Place, SkipList, nearest, search_lane, search_leaf, skip_ties};

/// A word's hint is `(word - base) >> shift`, clamped.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Scale {
    base: u64,
    shift: u32,
}

impl Scale {
    /// A scale for the words from `low` to `high`, with room for 64 times their spread each side.
    fn between(low: u64, high: u64) -> Self {
        let spread_bits = u64::BITS - (high - low).leading_zeros();
        let shift = (spread_bits + 7).saturating_sub(u32::BITS).min(u32::BITS);
        Self { base: low.saturating_sub(1 << (31 + shift)), shift }
    }

    #[inline]
    fn hint(self, word: u64) -> u32 {
        (word.saturating_sub(self.base) >> self.shift).min(u32::MAX.into()) as u32
    }

    fn covers(self, word: u64) -> bool {
        word >= self.base && (word - self.base) >> self.shift <= u32::MAX.into()
    }
}

#[derive(Clone, Default)]
struct HintedLeaf {
    items: CowVec<Item>,
    scale: Scale,
}

impl HintedLeaf {
    /// Where an entry of this leaf is. No record is read, even among ties.
    #[inline(always)]
    fn position(&self, word: u64, handle: Handle) -> usize {
        let mut start = self.count_below(self.scale.hint(word));
        // A few ties are common and unpredictable, so the first steps take no branch.
        for _ in 0..2 {
            start += usize::from(self.items[start].handle != handle);
        }
        let tied = self.items[start..].iter().position(|item| item.handle == handle);
        start + tied.expect("a member is in the leaf that its key leads to")
    }

    /// How many entries lie before `boundary`.
    #[inline(always)]
    fn count_before(&self, arena: &Arena, boundary: Boundary<'_>) -> usize {
        let Some(hint) = boundary.word().map(|word| self.scale.hint(word)) else {
            return partition(arena, &self.items, |item| item.handle, boundary);
        };
        let start = self.count_below(hint);
        match &self.items[start..] {
            rest @ [_, second, ..] if second.hint == hint => {
                let tied = &rest[..skip_ties(2, rest.len(), |at| rest[at].hint == hint)];
                start + partition(arena, tied, |item| item.handle, boundary)
            }
            [only, ..] if only.hint == hint => {
                start + usize::from(boundary.is_after(arena.key(only.handle)))
            }
            _ => start,
        }
    }

    #[inline(always)]
    fn count_below(&self, hint: u32) -> usize {
        search_leaf::<u32, _>(&self.items, |item| item.hint < hint)
    }

    /// The lowest and the highest word.
    fn words(&self, arena: &Arena) -> [u64; 2] {
        [0, self.items.len() - 1].map(|at| arena.word(self.items[at].handle))
    }

    fn rescale(&mut self, arena: &Arena) {
        let [low, high] = self.words(arena);
        self.scale = Scale::between(low, high);
        for item in self.items.to_mut() {
            item.hint = self.scale.hint(if low == high { low } else { arena.word(item.handle) });
        }
    }

    /// Rescales, which reads every record, only if that would tell many more words apart.
    #[cold]
    fn rescale_if_coarse(&mut self, arena: &Arena) {
        let [low, high] = self.words(arena);
        let is_coarse = self.scale.shift >= Scale::between(low, high).shift + 4;
        if is_coarse || !self.scale.covers(low) || !self.scale.covers(high) {
            self.rescale(arena);
        }
    }
}

impl Leaf for HintedLeaf {
    type Item = Item;
    type Score = u64;
    type TieBreaker = TieBreaker;
    type Context = Arena;

    #[inline]
    fn items(&self) -> &CowVec<Item> {
        &self.items
    }

    #[inline]
    fn items_mut(&mut self) -> &mut CowVec<Item> {
        &mut self.items
    }

    fn separator(&Item { handle, .. }: &Item, arena: &Arena) -> (u64, TieBreaker) {
        let Key { word, member } = arena.key(handle);
        (word, TieBreaker { prefix: prefix(member), handle })
    }

    fn new(items: CowVec<Item>, arena: &Arena) -> Self {
        let mut leaf = Self { items, scale: Scale::default() };
        leaf.rescale(arena);
        leaf
    }

    fn sibling(&self, items: CowVec<Item>) -> Self {
        Self { items, scale: self.scale }
    }

    #[inline]
    fn placed(&mut self, at: usize, arena: &Arena) {
        let items = self.items.to_mut();
        let word = arena.word(items[at].handle);
        let hint = self.scale.hint(word);
        items[at].hint = hint;
        // The search that led here has read any record whose hint ties, so this misses no cache.
        let collides = |at: usize| {
            items.get(at).is_some_and(|item| item.hint == hint && arena.word(item.handle) != word)
        };
        if collides(at.wrapping_sub(1)) || collides(at + 1) {
            self.rescale_if_coarse(arena);
        }
    }

    fn merged(&mut self, other: &Self, arena: &Arena) {
        if self.scale != other.scale {
            self.rescale(arena);
        }
    }
}

/// A separator's member, with enough of its bytes that a search rarely has to read its record.
#[derive(Clone, Copy, PartialEq, Eq)]
struct TieBreaker {
    prefix: [u64; 2],
    handle: Handle,
}

/// The first 16 bytes of a member, padded with zeros. Where prefixes differ, they sort as members do.
#[inline]
fn prefix(member: &[u8]) -> [u64; 2] {
    let prefix = u128::from_be_bytes(member.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; _];
        padded[..member.len()].copy_from_slice(member);
        padded
    }));
    [(prefix >> u64::BITS) as u64, prefix as u64]
}

/// How many separators lie before `boundary`.
#[inline(always)]
fn count_separators(
    arena: &Arena,
    words: &[u64],
    ties: &[TieBreaker],
    boundary: Boundary<'_>,
) -> usize {
    let Some(word) = boundary.word() else { return break_tie(arena, ties, boundary) };
    let below = search_lane(words, |&own| own < word);
    if nearest(words, below) != Some(&word) {
        return below;
    }
    let end = skip_ties(below + 1, words.len(), |at| words[at] == word);
    below + break_tie(arena, &ties[below..end], boundary)
}

/// How many separators, whose words do not decide, lie before `boundary`.
fn break_tie(arena: &Arena, ties: &[TieBreaker], boundary: Boundary<'_>) -> usize {
    let wide = |[high, low]: [u64; 2]| u128::from(high) << u64::BITS | u128::from(low);
    let prefix = prefix(boundary.member());
    prefetch::whole(ties);
    let below = ties.partition_point(|tie| wide(tie.prefix) < wide(prefix));
    let equal = ties[below..].iter().take_while(|tie| tie.prefix == prefix).count();
    below + partition(arena, &ties[below..below + equal], |tie| tie.handle, boundary)
}

/// How many of `entries` lie before `boundary`, by their records. Each record is a likely cache miss,
/// so they are prefetched several at a time: first evenly spread ones, then those in between.
fn partition<E: Copy>(
    arena: &Arena,
    entries: &[E],
    handle: impl Fn(&E) -> Handle,
    boundary: Boundary<'_>,
) -> usize {
    const FAN: usize = 10;
    let search = |entries: &[E]| {
        if arena.outgrows_cache() {
            entries.iter().for_each(|entry| arena.prefetch(handle(entry)));
        }
        entries.partition_point(|entry| boundary.is_after(arena.key(handle(entry))))
    };
    if entries.len() <= FAN {
        return search(entries);
    }
    let pivot = |index: usize| index * (entries.len() + 1) / FAN;
    let pivots: [E; FAN - 1] = core::array::from_fn(|index| entries[pivot(index + 1) - 1]);
    let passed = search(&pivots);
    pivot(passed) + search(&entries[pivot(passed)..pivot(passed + 1) - 1])
}

#[derive(Clone)]
pub(crate) struct Blocked(SkipList<HintedLeaf, u64, TieBreaker>);

impl Blocked {
    pub(super) fn build(arena: &Arena, sorted: &[Handle], block_len: usize) -> Self {
        Self(SkipList::from_sorted(sorted.iter().copied().map(Item::new), block_len, arena))
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.0.heap_bytes()
    }

    #[inline]
    pub(super) fn ends(&self) -> [&[Item]; 2] {
        self.0.ends()
    }

    /// Finds the leaf where `key` belongs, and starts loading it.
    pub(super) fn prefetch_leaf(&self, arena: &Arena, key: Key<'_>) -> Place {
        self.seek(arena, Boundary::Before(key)).1
    }

    pub(super) fn insert(
        &mut self,
        arena: &Arena,
        handle: Handle,
        key: Key<'_>,
        found: &FoundLeaf,
    ) {
        let (leaf, place) = self.leaf_for(arena, key, found);
        let place = place.moved_to(leaf.count_before(arena, Boundary::Before(key)));
        self.0.insert(&place, Item::new(handle), arena);
    }

    pub(super) fn remove(&mut self, arena: &Arena, handle: Handle) {
        let (_, place) = self.locate(arena, handle);
        self.0.remove(&place, arena);
    }

    #[inline]
    pub(super) fn remove_at(&mut self, arena: &Arena, rank: usize) -> Handle {
        let (_, place) = self.0.get(rank);
        self.0.remove(&place, arena).handle
    }

    pub(super) fn rescore(
        &mut self,
        arena: &mut Arena,
        handle: Handle,
        word: u64,
        found: &FoundLeaf,
    ) {
        let old = arena.key(handle);
        let (old_leaf, from) = self.seek(arena, Boundary::After(old));
        let (key, hint) = (Key { word, member: old.member }, old_leaf.scale.hint(word));
        let (leaf, to) = match (found.0, &old_leaf.items[..]) {
            (None, [first, .., last]) if first.hint < hint && hint < last.hint => (old_leaf, from),
            _ => self.leaf_for(arena, key, found),
        };
        // A leaf that was found earlier is in the cache by now. Search it while the old one loads.
        let to = to.moved_to(leaf.count_before(arena, Boundary::Before(key)));
        let from = from.moved_to(old_leaf.position(old.word, handle));
        arena.set_word(handle, word);
        self.0.relocate(&from, &to, arena, |_| ());
    }

    pub(super) fn replace(&mut self, arena: &Arena, old: Handle, new: Handle) {
        let (_, place) = self.locate(arena, old);
        self.0.relocate(&place, &place, arena, |item| item.handle = new);
    }

    pub(super) fn rank(&self, arena: &Arena, handle: Handle) -> usize {
        self.locate(arena, handle).1.rank()
    }

    pub(super) fn count_before(&self, arena: &Arena, boundary: Boundary<'_>) -> usize {
        let (leaf, place) = self.seek(arena, boundary);
        place.rank() + leaf.count_before(arena, boundary)
    }

    #[inline]
    pub(super) fn get(&self, rank: usize) -> Handle {
        self.0.get(rank).0.handle
    }

    #[inline]
    pub(super) fn run_from(&self, rank: usize, wanted: usize) -> &[Item] {
        self.0.run_from(rank, wanted)
    }

    #[inline]
    pub(super) fn run_to(&self, rank: usize, wanted: usize) -> &[Item] {
        self.0.run_to(rank, wanted)
    }

    pub(super) fn check(&self, arena: &Arena, len: usize) -> Result<(), &'static str> {
        ensure(self.0.len() == len, "the list holds another number of members")?;
        self.0.check(arena, |HintedLeaf { items, scale }| {
            let current = items.iter().all(|it| it.hint == scale.hint(arena.word(it.handle)));
            ensure(current, "a hint is stale")
        })
    }

    #[inline(always)]
    fn seek(&self, arena: &Arena, boundary: Boundary<'_>) -> (&HintedLeaf, Place) {
        self.0.seek(
            #[inline(always)]
            |words, ties| count_separators(arena, words, ties, boundary),
        )
    }

    /// The leaf where `key` belongs, which is searched for unless `found` has it.
    #[inline(always)]
    fn leaf_for(&self, arena: &Arena, key: Key<'_>, found: &FoundLeaf) -> (&HintedLeaf, Place) {
        match found.0 {
            Some(place) => (self.0.leaf(&place), place),
            None => self.seek(arena, Boundary::Before(key)),
        }
    }

    /// The leaf and the place of a member.
    #[inline(always)]
    fn locate(&self, arena: &Arena, handle: Handle) -> (&HintedLeaf, Place) {
        let key = arena.key(handle);
        let (leaf, place) = self.seek(arena, Boundary::After(key));
        (leaf, place.moved_to(leaf.position(key.word, handle)))
    }
}
