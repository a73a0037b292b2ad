//! A map's entries by member.

use dict::Table;
use hashbrown::HashTable;

use crate::skiplist::CACHED_BYTES;

/// hashbrown's flat table while it fits in cache, where its lookups take half the instructions. Past
/// that, growing or cloning it would be a long pause, so `dict`'s segmented table takes over.
///
/// As with both tables, the caller passes a value's `hash`, an `eq` that recognises it, and a
/// `hasher` for values that move.
#[derive(Clone)]
pub(super) enum Index<T> {
    Flat(HashTable<T>),
    Segmented(Table<T>),
}

impl<T> Index<T> {
    /// What the largest flat table holds. It has a control byte a bucket, and fills seven in eight.
    const MAX_FLAT_LEN: usize = (1 << (CACHED_BYTES / (size_of::<T>() + 1) + 1).ilog2()) / 8 * 7;

    pub(super) const fn new() -> Self {
        Self::Flat(HashTable::new())
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Flat(table) => table.len(),
            Self::Segmented(table) => table.len(),
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        match self {
            Self::Flat(table) => table.allocation_size(),
            Self::Segmented(table) => table.heap_bytes(),
        }
    }

    #[inline(always)]
    pub(super) fn find(&self, hash: u64, eq: impl FnMut(&T) -> bool) -> Option<&T> {
        match self {
            Self::Flat(table) => table.find(hash, eq),
            Self::Segmented(table) => table.find(hash, eq),
        }
    }

    #[inline]
    pub(super) fn prefetch(&self, hash: u64) {
        if let Self::Segmented(table) = self {
            table.prefetch(hash);
        }
    }

    pub(super) fn for_each(&self, visit: impl FnMut(&T)) {
        match self {
            Self::Flat(table) => table.iter().for_each(visit),
            Self::Segmented(table) => table.iter().for_each(visit),
        }
    }

    pub(super) fn check(&self, hasher: impl Fn(&T) -> u64) -> Result<(), &'static str> {
        match self {
            Self::Flat(_) => Ok(()),
            Self::Segmented(table) => table.check_invariants(hasher),
        }
    }
}

impl<T: Clone> Index<T> {
    #[inline(always)]
    pub(super) fn find_mut(&mut self, hash: u64, eq: impl FnMut(&T) -> bool) -> Option<&mut T> {
        match self {
            Self::Flat(table) => table.find_mut(hash, eq),
            Self::Segmented(table) => table.find_mut(hash, eq),
        }
    }

    /// Adds a value that is not there.
    #[inline]
    pub(super) fn insert(&mut self, hash: u64, value: T, hasher: impl Fn(&T) -> u64) {
        if matches!(self, Self::Flat(table) if table.len() >= Self::MAX_FLAT_LEN) {
            self.rebuild(&hasher);
        }
        match self {
            Self::Flat(table) => _ = table.insert_unique(hash, value, hasher),
            Self::Segmented(table) => _ = table.insert_unique(hash, value, hasher),
        }
    }

    /// Takes a value out, and gives memory back once three quarters of it are unused.
    #[inline]
    pub(super) fn remove(
        &mut self,
        hash: u64,
        eq: impl FnMut(&T) -> bool,
        hasher: impl Fn(&T) -> u64,
    ) -> Option<T> {
        let (value, is_sparse) = match self {
            Self::Flat(table) => {
                let (value, _) = table.find_entry(hash, eq).ok()?.remove();
                (value, table.len() < table.num_buckets() / 4)
            }
            Self::Segmented(table) => {
                (table.remove(hash, eq, &hasher)?, table.len() < Self::MAX_FLAT_LEN / 4)
            }
        };
        if is_sparse {
            self.shrink_to_fit(&hasher);
        }
        Some(value)
    }

    #[cold]
    pub(super) fn shrink_to_fit(&mut self, hasher: &impl Fn(&T) -> u64) {
        match self {
            Self::Flat(table) => table.shrink_to_fit(hasher),
            Self::Segmented(table) if table.len() < Self::MAX_FLAT_LEN / 4 => self.rebuild(hasher),
            Self::Segmented(table) => table.shrink_to_fit(hasher),
        }
    }

    /// Copies the values to a table of the other kind, so that a panic in `hasher` loses none.
    #[cold]
    fn rebuild(&mut self, hasher: &impl Fn(&T) -> u64) {
        *self = if let Self::Flat(_) = self {
            let mut table = Table::with_capacity(self.len());
            self.for_each(|value| _ = table.insert_unique(hasher(value), value.clone(), hasher));
            Self::Segmented(table)
        } else {
            let mut table = HashTable::with_capacity(self.len());
            self.for_each(|value| _ = table.insert_unique(hasher(value), value.clone(), hasher));
            Self::Flat(table)
        };
    }
}
