//! The standard traits of a collection. They compare and hash the items, and ignore the settings.

use core::{cmp::Ordering, fmt, hash};

use pack::Value;

use crate::{End, IntoIter, Item, Iter, QuickList};

impl fmt::Debug for QuickList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

impl PartialEq for QuickList {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().eq(other)
    }
}

impl Eq for QuickList {}

impl PartialOrd for QuickList {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for QuickList {
    fn cmp(&self, other: &Self) -> Ordering {
        self.iter().cmp(other)
    }
}

impl hash::Hash for QuickList {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.len().hash(state);
        self.iter().for_each(|item| item.hash(state));
    }
}

/// Pushes at the back. This has no way to report an error, so it stores even an item over
/// [`MAX_ITEM_LEN`](crate::MAX_ITEM_LEN); [`QuickList::push_many`] enforces the limit.
impl<T: AsRef<[u8]>> Extend<T> for QuickList {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        for item in items {
            let (chain, config) = self.chain.parts_mut();
            chain.push(End::Back, Value::new(item.as_ref()), config);
        }
    }
}

impl<T: AsRef<[u8]>> FromIterator<T> for QuickList {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut list = Self::new();
        list.extend(items);
        list
    }
}

impl<T: AsRef<[u8]>, const N: usize> From<[T; N]> for QuickList {
    fn from(items: [T; N]) -> Self {
        items.into_iter().collect()
    }
}

impl<'a> IntoIterator for &'a QuickList {
    type Item = Item<'a>;
    type IntoIter = Iter<'a>;

    fn into_iter(self) -> Iter<'a> {
        self.iter()
    }
}

impl IntoIterator for QuickList {
    type Item = alloc::vec::Vec<u8>;
    type IntoIter = IntoIter;

    fn into_iter(self) -> IntoIter {
        IntoIter(self)
    }
}
