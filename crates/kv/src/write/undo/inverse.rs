//! The inverse of each edit to a large value.

use std::ops::{Bound, Range, RangeBounds};

use bitmap::Bitmap;
use dict::hash::Field;
use dict::{Hash, Set};
use quicklist::{End, Item, QuickList, Search};
use skiplist_zset::SortedSet;
use stream_log::Stream;

use super::budget::Budget;
use super::log::SPARE_STEPS;
use crate::base::Config;
use crate::storage::{Entry, Stored};

/// Putting an item back into the middle of a list may cost as much as a clone, so only this many are.
const MAX_REINSERTED: usize = 8;

type EntryEdit = Box<dyn FnOnce(&mut Entry, &Config) + Send + Sync>;

/// Reverses one change to an entry's value, once every later change has been reversed.
struct Inverse {
    apply: EntryEdit,
    /// It reverses a write that is about to be made. The others restore buffers.
    is_of_write: bool,
}

/// The inverses of a transaction's edits, in order.
#[derive(Default)]
pub(super) struct InverseLog {
    inverses: Vec<Inverse>,
    /// Where those of the edit in progress start.
    first: usize,
    /// That of the value being edited.
    budget: Budget,
}

impl InverseLog {
    pub(super) fn begin_edit(&mut self, budget: Budget) {
        (self.first, self.budget) = (self.inverses.len(), budget);
    }

    /// For an edit that changed nothing. An inverse is saved before its write, which may be refused.
    pub(super) fn forget_writes(&mut self) {
        self.inverses.extract_if(self.first.., |inverse| inverse.is_of_write).for_each(drop);
    }

    /// Returns the index of the edit's first inverse, if it left any, and the rest of its budget.
    pub(super) fn end_edit(&self) -> (Option<usize>, Budget) {
        ((self.first < self.inverses.len()).then_some(self.first), self.budget)
    }

    /// Removes the inverses from `first` on, and applies them to `entry`, the last one first.
    pub(super) fn apply(&mut self, first: usize, entry: &mut Entry, config: &Config) {
        self.inverses.drain(first..).rev().for_each(|inverse| (inverse.apply)(entry, config));
    }

    pub(super) fn clear(&mut self) {
        self.inverses.clear();
        self.inverses.shrink_to(SPARE_STEPS);
    }
}

/// Where an edit says how to reverse what it changes. Outside a transaction, and for a value whose
/// original has been kept, every method returns at once.
///
/// Call a method just before the change, with none of the caller's code between, since that may panic.
/// One that takes the value mutably may swap it for an equal one. An inverse puts back only what the
/// value has held, so it cannot be refused.
pub(crate) struct Inverses<'a>(Option<&'a mut InverseLog>);

impl<'a> Inverses<'a> {
    pub(crate) const OFF: Self = Self(None);

    #[inline]
    pub(super) fn new(log: Option<&'a mut InverseLog>) -> Self {
        Self(log)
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
        self.push_any(true, inverse);
    }

    fn push_any<T: Stored>(
        &mut self,
        is_of_write: bool,
        inverse: impl FnOnce(&mut T) + Send + Sync + 'static,
    ) {
        if let Some(log) = &mut self.0 {
            let apply = Box::new(|entry: &mut Entry, config: &Config| {
                inverse(T::unshare(entry, config).expect("the value has the type that was edited"));
            });
            log.inverses.push(Inverse { apply, is_of_write });
        }
    }

    /// Takes `steps` from the budget. If none are left, it keeps the original and leaves the edit a
    /// clone, which needs no inverses.
    fn spend<T: Stored + Send + Sync + 'static>(&mut self, value: &mut T, steps: usize) {
        if self.0.as_mut().is_some_and(|log| !log.budget.spend(steps)) {
            let original = std::mem::replace(value, value.clone());
            self.push_any(false, |value| *value = original);
            self.0 = None;
        }
    }

    /// Before one of several elements that the edit writes.
    #[inline]
    pub(crate) fn count_step<T: Stored + Send + Sync + 'static>(&mut self, value: &mut T) {
        self.if_on(|it| it.spend(value, 1));
    }

    /// Before `count` of the `len` elements of `value` are removed. If that is all of them, the
    /// original is kept: an emptied table starts again in another order, which would upset scans.
    #[inline]
    pub(crate) fn save_if_many<T>(&mut self, value: &mut T, count: usize, len: usize)
    where
        T: Stored + Send + Sync + 'static,
    {
        self.if_on(|it| it.spend(value, if count < len { count } else { usize::MAX }));
    }

    /// Before the bytes in `range` are written, which may lengthen the string.
    #[inline]
    pub(crate) fn save_bytes(&mut self, string: &Bitmap, range: Range<usize>) {
        self.if_on(|it| {
            let (len, start, old) = (string.byte_len(), range.start, string.bytes(range).to_vec());
            let (encoding, capacity) = (string.encoding(), string.heap_bytes());
            it.push(move |string: &mut Bitmap| {
                string.truncate(len);
                _ = string.write_bytes(start, &old);
                if string.encoding() != encoding {
                    let config = string.config();
                    string.set_config(bitmap::Config::pinned(encoding));
                    string.set_config(config);
                }
                string.set_capacity(capacity);
            });
        });
    }

    /// Before the `width` bits from `offset` are written.
    #[inline]
    pub(crate) fn save_bits(&mut self, bits: &Bitmap, offset: u64, width: u32) {
        let end = offset.saturating_add(width.into()).div_ceil(8);
        self.save_bytes(bits, (offset / 8) as usize..end as usize);
    }

    /// Before pushes, and up to `pops` pops, at one end of a list.
    fn save_checkpoint(&mut self, list: &mut QuickList, end: End, pops: usize) {
        let Some(log) = &mut self.0 else { return };
        let covered = &mut log.budget.pops[usize::from(end == End::Back)];
        *covered = covered.and_then(|covered| covered.checked_sub(pops));
        if covered.is_none()
            && let Some(checkpoint) = list.checkpoint(end, pops)
        {
            *covered = Some(checkpoint.pops() - pops);
            self.push_any(false, |list: &mut QuickList| list.restore(checkpoint));
        }
    }

    /// Before items are pushed at `end`, beside the `len` that stay.
    #[inline]
    pub(crate) fn save_len(&mut self, list: &mut QuickList, end: End, len: usize) {
        self.if_on(|it| {
            it.save_checkpoint(list, end, 0);
            it.push(move |list: &mut QuickList| {
                _ = list.discard(end, list.len().saturating_sub(len))
            });
        });
    }

    /// Before up to `count` items are removed from `end`.
    #[inline]
    pub(crate) fn save_end(&mut self, list: &mut QuickList, end: End, count: usize) {
        self.if_on(|it| match end {
            End::Front => it.save_outside(list, count..),
            End::Back => it.save_outside(list, ..list.len().saturating_sub(count)),
        });
    }

    /// Before all but the items in `kept` are removed.
    #[inline]
    pub(crate) fn save_outside(&mut self, list: &mut QuickList, kept: impl RangeBounds<usize>) {
        self.if_on(|it| {
            let start = match kept.start_bound() {
                Bound::Included(&start) => start,
                Bound::Excluded(&before) => before.saturating_add(1),
                Bound::Unbounded => 0,
            };
            let len = list.range(kept).len();
            it.save_if_many(list, list.len() - len, list.len());
            if it.0.is_none() {
                return;
            }
            let front: Vec<_> = list.range(..start).rev().map(Item::into_vec).collect();
            let back: Vec<_> = list.range(start + len..).map(Item::into_vec).collect();
            for (end, items) in [(End::Front, front), (End::Back, back)] {
                if !items.is_empty() {
                    it.save_checkpoint(list, end, items.len());
                    it.push(move |list: &mut QuickList| _ = list.push_many(end, &items));
                }
            }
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
    pub(crate) fn save_matches(
        &mut self,
        list: &mut QuickList,
        item: &[u8],
        from: End,
        limit: usize,
    ) {
        self.if_on(|it| {
            let search = Search::new(from).count(limit.min(MAX_REINSERTED + 1));
            let mut indexes: Vec<_> = list.search(item, search).collect();
            if indexes.len() > MAX_REINSERTED {
                return it.spend(list, usize::MAX);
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
    pub(crate) fn save_field(&mut self, hash: &mut Hash, name: &[u8]) {
        self.save_if_many(hash, 1, hash.len());
        self.if_on(|it| {
            let old = hash.get_with_deadline(name);
            it.push_field(name, old.map(|(value, deadline)| (value.to_vec(), deadline)));
        });
    }

    /// Before a field that has been looked up is removed.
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
    pub(crate) fn save_member(&mut self, set: &mut Set, member: &[u8]) {
        self.save_if_many(set, 1, set.len());
        self.if_on(|it| it.push_member(member, set.contains(member)));
    }

    /// Before a member that has been looked up is removed.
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
    pub(crate) fn save_ranks(&mut self, set: &mut SortedSet, ranks: Range<usize>) {
        self.save_if_many(set, ranks.len(), set.len());
        self.if_on(|it| {
            set.range(ranks).for_each(|(member, score)| it.save_score(member, Some(score)));
        });
    }

    /// After an edit to a stream, which records its own inverses.
    pub(super) fn save_recording(&mut self, stream: &mut Stream) {
        if let Some(recording) = stream.stop_recording() {
            self.push(|stream: &mut Stream| {
                let undone = stream.undo(*recording);
                debug_assert_eq!(undone, Ok(()), "later edits have been undone first");
            });
        }
    }
}
