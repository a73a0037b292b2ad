//! The entry API: one lookup, to read, change, remove or insert a value.

use core::fmt;

use super::Table;
use super::groups::Slot;

/// The outcome of [`Table::entry`]. `H` is the hasher that was passed to it.
///
/// ```
/// let (mut table, hasher) = (dict::Table::new(), |&(id, _): &(u64, u32)| id);
/// for id in [7, 8, 7] {
///     table.entry(id, |visits| visits.0 == id, hasher).or_insert_with(|| (id, 0)).1 += 1;
/// }
/// assert_eq!(table.find(7, |visits| visits.0 == 7), Some(&(7, 2)));
/// ```
#[derive(Debug)]
pub enum Entry<'a, T, H> {
    /// A value matched.
    Occupied(OccupiedEntry<'a, T, H>),
    /// No value matched.
    Vacant(VacantEntry<'a, T, H>),
}

/// A value that is in a [`Table`].
///
/// ```
/// use dict::table::{Entry, Table};
///
/// let mut table = Table::new();
/// table.insert_unique(7, 7_u64, |&n| n);
/// let Entry::Occupied(entry) = table.entry(7, |&n| n == 7, |&n| n) else { unreachable!() };
/// assert_eq!(entry.remove(), 7);
/// ```
pub struct OccupiedEntry<'a, T, H> {
    pub(super) table: &'a mut Table<T>,
    pub(super) hash: u64,
    pub(super) hasher: H,
    pub(super) index: usize,
    pub(super) slot: Slot,
}

/// The place for a value that is not in a [`Table`].
///
/// ```
/// use dict::table::{Entry, Table};
///
/// let mut table = Table::new();
/// if let Entry::Vacant(entry) = table.entry(7, |&n: &u64| n == 7, |&n| n) {
///     entry.insert(7);
/// }
/// assert_eq!(table.len(), 1);
/// ```
pub struct VacantEntry<'a, T, H> {
    pub(super) table: &'a mut Table<T>,
    pub(super) hash: u64,
    pub(super) hasher: H,
}

impl<'a, T: Clone, H: Fn(&T) -> u64> Entry<'a, T, H> {
    /// The value that matched, or else a new one from `make`. O(1).
    #[inline]
    pub fn or_insert_with(self, make: impl FnOnce() -> T) -> &'a mut T {
        match self {
            Self::Occupied(entry) => entry.into_mut(),
            Self::Vacant(entry) => entry.insert(make()),
        }
    }
}

impl<T, H> OccupiedEntry<'_, T, H> {
    /// The value. O(1).
    #[inline]
    pub fn get(&self) -> &T {
        self.table.directory[self.index].groups.get(self.slot).expect("the entry borrows the table")
    }
}

impl<'a, T: Clone, H: Fn(&T) -> u64> OccupiedEntry<'a, T, H> {
    /// The value, to change in ways that keep its hash. O(1).
    #[inline]
    pub fn get_mut(&mut self) -> &mut T {
        self.table.directory[self.index].groups.get_mut(self.slot)
    }

    /// Like [`get_mut`](Self::get_mut), for as long as the table is borrowed. O(1).
    #[inline]
    pub fn into_mut(self) -> &'a mut T {
        self.table.directory[self.index].groups.get_mut(self.slot)
    }

    /// Takes the value out of the table. O(1).
    #[inline]
    pub fn remove(self) -> T {
        self.table.take(self.hash, self.index, self.slot, self.hasher, |_| ())
    }
}

impl<'a, T: Clone, H: Fn(&T) -> u64> VacantEntry<'a, T, H> {
    /// Puts `value` in the table. O(1).
    #[inline]
    pub fn insert(self, value: T) -> &'a mut T {
        self.table.insert_unique(self.hash, value, self.hasher)
    }
}

impl<T: fmt::Debug, H> fmt::Debug for OccupiedEntry<'_, T, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("OccupiedEntry").field(self.get()).finish()
    }
}

impl<T, H> fmt::Debug for VacantEntry<'_, T, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VacantEntry").field("hash", &self.hash).finish_non_exhaustive()
    }
}
