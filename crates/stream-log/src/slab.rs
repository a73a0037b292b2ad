//! A slab of groups or consumers: each has a numbered slot, and is found by its name.

use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

use pack::short;

use crate::error::ensure;
use crate::heap::reserve_one;
use crate::names::{Name, NameMap, name_bytes, node_bytes};

/// How many cells of the hash cache a name may be in.
const PROBES: usize = 4;

const NO_SLOT: u32 = u32::MAX;

/// A slot of a [`NamedSlab`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Handle(pub(crate) usize);

#[derive(Clone, Debug)]
pub(crate) struct NamedSlab<T> {
    slots: Vec<Option<(Name, T)>>,
    vacant: Vec<Handle>,
    by_name: NameMap<Handle>,
    /// Slots by the hash of their names, to avoid a search of `by_name`. A name that finds no free
    /// cell is left out, so the worst that colliding names can cause is that search.
    cache: Vec<u32>,
    name_bytes: usize,
}

impl<T> NamedSlab<T> {
    pub(crate) const fn new() -> Self {
        Self {
            slots: Vec::new(),
            vacant: Vec::new(),
            by_name: NameMap::new(),
            cache: Vec::new(),
            name_bytes: 0,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.by_name.len()
    }

    /// A number above every handle.
    pub(crate) fn slots(&self) -> usize {
        self.slots.len()
    }

    /// What has been allocated for slots and names, without whatever the values have allocated.
    #[inline]
    pub(crate) fn heap_bytes(&self) -> usize {
        self.slots.capacity() * size_of::<Option<(Name, T)>>()
            + self.vacant.capacity() * size_of::<Handle>()
            + self.cache.capacity() * size_of::<u32>()
            + node_bytes(&self.by_name)
            + self.name_bytes
    }

    #[inline(always)]
    pub(crate) fn get(&self, Handle(slot): Handle) -> Option<(&[u8], &T)> {
        self.slots.get(slot)?.as_ref().map(|(name, value)| (&**name, value))
    }

    /// The name of a slot that is in use.
    pub(crate) fn name(&self, handle: Handle) -> &Name {
        &self.slots[handle.0].as_ref().expect("a handle names a slot in use").0
    }

    /// Whether this slot has this name.
    #[inline(always)]
    pub(crate) fn is_named(&self, handle: Handle, name: &[u8]) -> bool {
        self.get(handle).is_some_and(|(own, _)| short::same(own, name))
    }

    #[inline]
    pub(crate) fn find(&self, name: &[u8]) -> Option<Handle> {
        for cell in self.cells(name) {
            let handle = Handle(*self.cache.get(cell)? as usize);
            if self.is_named(handle, name) {
                return Some(handle);
            }
        }
        self.search(name)
    }

    #[cold]
    fn search(&self, name: &[u8]) -> Option<Handle> {
        self.by_name.get(name).copied()
    }

    #[inline(always)]
    fn cells(&self, name: &[u8]) -> impl Iterator<Item = usize> + use<T> {
        let (start, mask) = (hash(name), self.cache.len().wrapping_sub(1));
        (0..PROBES).map(move |probe| start.wrapping_add(probe) & mask)
    }

    /// The names and values, in the order of the names.
    pub(crate) fn iter(
        &self,
    ) -> impl DoubleEndedIterator<Item = (&[u8], &T)> + ExactSizeIterator + Clone {
        self.by_name.iter().map(|(name, &handle)| (&**name, &self[handle]))
    }

    /// The handles and values, in the order of the slots.
    pub(crate) fn values(&self) -> impl Iterator<Item = (Handle, &T)> {
        let slots = self.slots.iter().enumerate();
        slots.filter_map(|(at, slot)| Some((Handle(at), &slot.as_ref()?.1)))
    }

    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.slots.iter_mut().flatten().map(|(_, value)| value)
    }

    /// Adds a value under a name that is not in use.
    pub(crate) fn insert(&mut self, name: &[u8], value: T) -> Handle {
        let handle = self.vacant.pop().unwrap_or_else(|| {
            reserve_one(&mut self.slots);
            self.slots.push(None);
            Handle(self.slots.len() - 1)
        });
        self.name_bytes += name_bytes(name);
        let name = Name::from(name);
        self.slots[handle.0] = Some((name.clone(), value));
        self.by_name.insert(name, handle);
        if 2 * self.len() > self.cache.len() {
            self.rebuild_cache();
        } else {
            self.remember(handle);
        }
        handle
    }

    /// Removes a value. Call [`compact`](Self::compact) once nothing refers to its handle.
    pub(crate) fn remove(&mut self, handle: Handle) -> Option<T> {
        let (name, value) = self.slots.get_mut(handle.0)?.take()?;
        self.by_name.remove(&name);
        self.name_bytes -= name_bytes(&name);
        self.vacant.push(handle);
        if let Some(cell) = self.cells(&name).find(|&cell| self.cache[cell] == handle.0 as u32) {
            self.cache[cell] = NO_SLOT;
        }
        Some(value)
    }

    /// If most slots are vacant, and at least `min_vacant`, moves the last values into them and
    /// frees the rest. Returns the old and new handle of each value that has moved, by the old.
    pub(crate) fn compact(&mut self, min_vacant: usize) -> Option<Vec<(Handle, Handle)>> {
        let len = self.len();
        if self.vacant.len() <= len || self.vacant.len() < min_vacant {
            return None;
        }
        let holes = core::mem::take(&mut self.vacant).into_iter().filter(|hole| hole.0 < len);
        let late = (len..self.slots.len()).filter(|&slot| self.slots[slot].is_some());
        let moves: Vec<_> = late.map(Handle).zip(holes).collect();
        for &(old, new) in &moves {
            self.slots.swap(old.0, new.0);
        }
        self.slots.truncate(len);
        self.slots.shrink_to_fit();
        let names = self.slots.iter().flatten().map(|(name, _)| name.clone());
        self.by_name = names.zip((0..).map(Handle)).collect();
        self.rebuild_cache();
        Some(moves)
    }

    fn rebuild_cache(&mut self) {
        let cells = if self.len() == 0 { 0 } else { (2 * self.len()).next_power_of_two() };
        self.cache = alloc::vec![NO_SLOT; cells];
        (0..self.slots.len()).for_each(|slot| self.remember(Handle(slot)));
    }

    fn remember(&mut self, handle: Handle) {
        let Some((name, _)) = self.get(handle) else { return };
        if let Some(cell) = self.cells(name).find(|&cell| self.cache[cell] == NO_SLOT) {
            self.cache[cell] = handle.0 as u32;
        }
    }

    pub(crate) fn check_invariants(&self) -> Result<(), &'static str> {
        ensure(self.len() + self.vacant.len() == self.slots.len(), "a slot is lost")?;
        ensure(self.vacant.iter().all(|&it| self.get(it).is_none()), "a vacant slot is in use")?;
        let is_found = |(name, &handle): (&Name, _)| {
            self.is_named(handle, name) && self.find(name) == Some(handle)
        };
        ensure(self.by_name.iter().all(is_found), "a name leads to the wrong slot")?;
        let bytes: usize = self.by_name.keys().map(|name| name_bytes(name)).sum();
        ensure(bytes == self.name_bytes, "names miscount their bytes")
    }
}

impl<T> Index<Handle> for NamedSlab<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, handle: Handle) -> &T {
        &self.slots[handle.0].as_ref().expect("a handle names a slot in use").1
    }
}

impl<T> IndexMut<Handle> for NamedSlab<T> {
    #[inline(always)]
    fn index_mut(&mut self, handle: Handle) -> &mut T {
        &mut self.slots[handle.0].as_mut().expect("a handle names a slot in use").1
    }
}

/// Fibonacci hashing, a word at a time. It needs no key, since a collision costs next to nothing.
#[inline(always)]
fn hash(name: &[u8]) -> usize {
    let mix = |hash: u64, word: u64| {
        let product = u128::from(hash ^ word) * 0x9E37_79B9_7F4A_7C15;
        product as u64 ^ (product >> 64) as u64
    };
    let hash = match name.last_chunk() {
        Some(&last) => {
            let words = name[..name.len() - 1].as_chunks().0.iter().chain([&last]);
            words.fold(0, |hash, &word| mix(hash, u64::from_le_bytes(word)))
        }
        None => mix(0, name.iter().fold(1, |word, &byte| word << 8 | u64::from(byte))),
    };
    (hash ^ hash >> 32) as usize
}
