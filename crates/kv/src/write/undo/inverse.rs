//! The inverse of each edit to a large value.

use std::ops::{Bound, Range, RangeBounds};

use bitmap::Bitmap;
use dict::hash::Field;
use dict::{Hash, Set};
use quicklist::{End, Item, QuickList, Search};
use skiplist_zset::SortedSet;
use stream_log::Stream;

use crate::base::Config;
use crate::storage::{Entry, Stored};

/// Reverses one change to an entry's value, once every later change has been reversed.
pub(super) type Inverse = Box<dyn FnOnce(&mut Entry, &Config) + Send + Sync>;

/// Putting an item back into the middle of a list may cost as much as a clone, so only this many are.
const MAX_REINSERTED: usize = 8;

/// Whether to keep a clone when `count` of `len` elements are removed. If they are many, it is cheaper
/// than copies of them. If they are all, it also keeps a table's order, which scans need.
fn is_many(count: usize, len: usize) -> bool {
    count >= len.min((len / 64).max(64))
}

/// Where an edit says how to reverse what it changes. Outside a transaction, and for a value that
/// has been saved whole, every method returns at once.
///
/// Call a method just before the change, with none of the caller's code between, since that may panic.
/// An inverse puts back only what the value has held, so it cannot be refused.
pub(crate) struct Inverses<'a>(Option<&'a mut Vec<Inverse>>);

impl<'a> Inverses<'a> {
    pub(crate) const OFF: Self = Self(None);

    #[inline]
    pub(super) fn new(list: Option<&'a mut Vec<Inverse>>) -> Self {
        Self(list)
    }

    /// Keeps `save` out of the code of writes that are not in a transaction.
    #[inline(always)]
    fn if_on(&mut self, save: impl FnOnce(&mut Self)) {
        #[cold]
        #[inline(never)]
        fn run<T>(inverses: &mut T, save: impl FnOnce(&mut T)) {
            save(inverses);
        }

        if self.0.is_some() {
            run(self, save);
        }
    }

    fn push<T: Stored>(&mut self, inverse: impl FnOnce(&mut T) + Send + Sync + 'static) {
        if let Some(list) = &mut self.0 {
            list.push(Box::new(|entry, config| {
                inverse(T::unshare(entry, config).expect("the value has the type that was edited"));
            }));
        }
    }

    /// Saves a clone, which shares the value's blocks. The rest of the edit then needs no inverses.
    fn push_clone<T: Stored + Send + Sync + 'static>(&mut self, value: &T) {
        let old = value.clone();
        self.push(|value| *value = old);
        self.0 = None;
    }

    /// Before `count` of the `len` elements of `value` are removed.
    #[inline]
    pub(crate) fn save_if_many<T>(&mut self, value: &T, count: usize, len: usize)
    where
        T: Stored + Send + Sync + 'static,
    {
        self.if_on(|it| {
            if is_many(count, len) {
                it.push_clone(value);
            }
        });
    }

    /// Before the bytes in `range` are written, which may lengthen the string.
    #[inline]
    pub(crate) fn save_bytes(&mut self, string: &Bitmap, range: Range<usize>) {
        self.if_on(|it| {
            let (len, start, old) = (string.byte_len(), range.start, string.bytes(range).to_vec());
            it.push(move |string: &mut Bitmap| {
                string.truncate(len);
                _ = string.write_bytes(start, &old);
            });
        });
    }

    /// Before the `width` bits from `offset` are written.
    #[inline]
    pub(crate) fn save_bits(&mut self, bits: &Bitmap, offset: u64, width: u32) {
        let end = offset.saturating_add(width.into()).div_ceil(8);
        self.save_bytes(bits, (offset / 8) as usize..end as usize);
    }

    /// Before items are pushed at `end`, beside the `len` that stay.
    #[inline]
    pub(crate) fn save_len(&mut self, end: End, len: usize) {
        self.if_on(|it| {
            it.push(move |list: &mut QuickList| {
                _ = list.discard(end, list.len().saturating_sub(len))
            });
        });
    }

    /// Before up to `count` items are removed from `end`.
    #[inline]
    pub(crate) fn save_end(&mut self, list: &QuickList, end: End, count: usize) {
        self.if_on(|it| match end {
            End::Front => it.save_outside(list, count..),
            End::Back => it.save_outside(list, ..list.len().saturating_sub(count)),
        });
    }

    /// Before all but the items in `kept` are removed.
    #[inline]
    pub(crate) fn save_outside(&mut self, list: &QuickList, kept: impl RangeBounds<usize>) {
        self.if_on(|it| {
            let start = match kept.start_bound() {
                Bound::Included(&start) => start,
                Bound::Excluded(&before) => before.saturating_add(1),
                Bound::Unbounded => 0,
            };
            let len = list.range(kept).len();
            if is_many(list.len() - len, list.len()) {
                return it.push_clone(list);
            }
            let front: Vec<_> = list.range(..start).rev().map(Item::into_vec).collect();
            let back: Vec<_> = list.range(start + len..).map(Item::into_vec).collect();
            it.push(move |list: &mut QuickList| {
                _ = list.push_many(End::Front, &front);
                _ = list.push_many(End::Back, &back);
            });
        });
    }

    /// Before the item at `index` is replaced.
    #[inline]
    pub(crate) fn save_item(&mut self, list: &QuickList, index: usize) {
        self.if_on(|it| {
            let Some(old) = list.get(index).map(Item::into_vec) else { return };
            it.push(move |list: &mut QuickList| _ = list.set(index, old));
        });
    }

    /// Before an item is inserted at `index`.
    #[inline]
    pub(crate) fn save_gap(&mut self, index: usize) {
        self.if_on(|it| it.push(move |list: &mut QuickList| _ = list.remove(index)));
    }

    /// Before [`QuickList::remove_matches`].
    #[inline]
    pub(crate) fn save_matches(&mut self, list: &QuickList, item: &[u8], from: End, limit: usize) {
        self.if_on(|it| {
            let search = Search::new(from).count(limit.min(MAX_REINSERTED + 1));
            let mut indexes: Vec<_> = list.search(item, search).collect();
            if indexes.len() > MAX_REINSERTED {
                return it.push_clone(list);
            }
            indexes.sort_unstable();
            let item = item.to_vec();
            it.push(move |list: &mut QuickList| {
                indexes.into_iter().for_each(|index| _ = list.insert(index, &item));
            });
        });
    }

    /// Before the field `name` is written or removed.
    #[inline]
    pub(crate) fn save_field(&mut self, hash: &Hash, name: &[u8]) {
        self.save_if_many(hash, 1, hash.len());
        self.if_on(|it| {
            let old = hash.get_with_deadline(name);
            it.push_field(name, old.map(|(value, deadline)| (value.to_vec(), deadline)));
        });
    }

    /// Before a field that is at hand is removed.
    #[inline]
    pub(crate) fn save_found_field(&mut self, field: &Field<'_>) {
        self.if_on(|it| it.push_field(&field.name, Some((field.value.to_vec(), field.deadline))));
    }

    fn push_field(&mut self, name: &[u8], old: Option<(Vec<u8>, Option<u64>)>) {
        let name = name.to_vec();
        self.push(|hash: &mut Hash| match old {
            Some((value, deadline)) => _ = hash.insert_with_expiry(name, value, deadline.into()),
            None => _ = hash.remove(name),
        });
    }

    /// Before `member` is added or removed.
    #[inline]
    pub(crate) fn save_member(&mut self, set: &Set, member: &[u8]) {
        self.save_if_many(set, 1, set.len());
        self.if_on(|it| it.push_member(member, set.contains(member)));
    }

    /// Before a member that is at hand is removed.
    #[inline]
    pub(crate) fn save_found_member(&mut self, member: &[u8]) {
        self.if_on(|it| it.push_member(member, true));
    }

    fn push_member(&mut self, member: &[u8], was_there: bool) {
        let member = member.to_vec();
        self.push(move |set: &mut Set| {
            _ = if was_there { set.insert(member) } else { set.remove(member) };
        });
    }

    /// Just after `member`, whose score was `old`, is added, moved or removed.
    #[inline]
    pub(crate) fn save_score(&mut self, member: &[u8], old: Option<f64>) {
        self.if_on(|it| {
            let member = member.to_vec();
            it.push(move |set: &mut SortedSet| match old {
                Some(score) => _ = set.insert(member, score),
                None => _ = set.remove(member),
            });
        });
    }

    /// Before the members of `ranks` are removed.
    #[inline]
    pub(crate) fn save_ranks(&mut self, set: &SortedSet, ranks: Range<usize>) {
        self.save_if_many(set, ranks.len(), set.len());
        self.if_on(|it| {
            set.range(ranks).for_each(|(member, score)| it.save_score(member, Some(score)));
        });
    }

    /// After an edit to a stream, which records its own inverses.
    pub(super) fn save_recording(&mut self, stream: &mut Stream) {
        if let Some(recording) = stream.stop_recording() {
            self.push(|stream: &mut Stream| stream.undo(*recording));
        }
    }
}
