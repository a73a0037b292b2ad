//! A scratch set of borrowed items.

use core::hash::BuildHasher;

use pack::Item;

use crate::Table;
use crate::sip::hash_bytes;
use crate::table::Entry;

/// A set of items that does not copy their bytes.
#[derive(Default)]
pub(crate) struct ItemSet<'a>(Table<(u64, Item<'a>)>);

impl<'a> ItemSet<'a> {
    /// Tells whether `item` is new.
    pub(crate) fn insert(&mut self, hasher: &impl BuildHasher, item: Item<'a>) -> bool {
        let hash = hash_bytes(hasher, &item);
        match self.0.entry(hash, |seen| seen.0 == hash && seen.1 == item, |seen| seen.0) {
            Entry::Occupied(_) => false,
            Entry::Vacant(entry) => {
                entry.insert((hash, item));
                true
            }
        }
    }

    pub(crate) fn contains(&self, hasher: &impl BuildHasher, item: &[u8]) -> bool {
        let hash = hash_bytes(hasher, item);
        self.0.find(hash, |seen| seen.0 == hash && seen.1 == item).is_some()
    }
}
