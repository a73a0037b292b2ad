//! The large form of hashes and sets: records packed in pages, found through a table of handles.
//!
//! An allocation per record would cost more than a short record's text. Instead, records are appended to pages, and a
//! page that falls below half in use is compacted at once, which is bounded work and needs no background task.

mod arena;
mod deadlines;
mod owned;
mod record;

use alloc::vec::Vec;
use core::hash::BuildHasher;
use core::mem;

use arena::{Arena, Handle};
use deadlines::{Deadlines, Upcoming};
pub(crate) use owned::Owned;
use rand::Rng;
pub(crate) use record::Record;

use crate::sip::hash_bytes;
use crate::{Table, Violation, table};

/// How many lookups are overlapped: about as many cache misses as a processor keeps in flight.
pub(crate) const BATCH: usize = 32;

/// The two counts in front of an `Arc`'s contents.
const ARC_HEADER: usize = 2 * size_of::<usize>();

#[derive(Clone, Default)]
pub(crate) struct Store {
    table: Table<Handle>,
    arena: Arena,
    deadlines: Deadlines,
}

fn rehash(arena: &Arena, hasher: &impl BuildHasher) -> impl Fn(&Handle) -> u64 {
    |&handle| hash_bytes(hasher, arena.key(handle))
}

fn prefetch(arena: &Arena) -> impl Fn(&Handle) {
    |&handle| arena.prefetch(handle)
}

impl Store {
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Self { table: Table::with_capacity(capacity), ..Self::default() }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.table.len()
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.table.heap_bytes() + self.arena.heap_bytes() + self.deadlines.heap_bytes()
    }

    #[inline]
    pub(crate) fn get(&self, hasher: &impl BuildHasher, key: &[u8]) -> Option<Record<'_>> {
        let handle =
            self.table.find(hash_bytes(hasher, key), |&handle| self.arena.has_key(handle, key))?;
        Some(self.arena.get(*handle))
    }

    #[inline]
    pub(crate) fn contains(&self, hash: u64, key: &[u8]) -> bool {
        self.table.find(hash, |&handle| self.arena.has_key(handle, key)).is_some()
    }

    /// Hashes up to a batch of keys, and fetches what looking them up will read, with the cache misses overlapping.
    pub(crate) fn hash_and_prefetch(
        &self,
        hasher: &impl BuildHasher,
        keys: &[impl AsRef<[u8]>],
    ) -> [u64; BATCH] {
        let mut hashes = [0; BATCH];
        for (hash, key) in hashes.iter_mut().zip(keys) {
            *hash = hash_bytes(hasher, key.as_ref());
            self.table.prefetch(*hash);
        }
        for &hash in hashes.iter().take(keys.len()) {
            self.table.find(hash, |_| true).into_iter().for_each(prefetch(&self.arena));
        }
        hashes
    }

    /// Stores `value` under `key`, with the deadline that `deadline` makes of the old one. Tells whether `key` is new.
    #[inline]
    pub(crate) fn put(
        &mut self,
        hasher: &impl BuildHasher,
        key: &[u8],
        value: &[u8],
        deadline: impl FnOnce(Option<u64>) -> Option<u64>,
    ) -> bool {
        let hash = hash_bytes(hasher, key);
        let Some(slot) = self.table.find_mut(hash, |&handle| self.arena.has_key(handle, key))
        else {
            self.add(hasher, hash, Record { key, value, deadline: deadline(None) });
            return true;
        };
        let (old_handle, old) = (*slot, self.arena.get(*slot));
        let (old_deadline, new) =
            (old.deadline, Record { key, value, deadline: deadline(old.deadline) });
        if old.encoded_len() == new.encoded_len()
            && old_deadline.is_some() == new.deadline.is_some()
        {
            self.arena.overwrite(old_handle, new);
        } else {
            self.arena.release(old_handle);
            *slot = self.arena.push(new);
        }
        self.deadlines.replace(old_deadline.zip(Some(old_handle)), new.deadline.zip(Some(*slot)));
        self.compact_if_needed(hasher);
        false
    }

    /// Adds `key` with no value, and writes nothing if it is there. Tells whether it is new.
    #[inline]
    pub(crate) fn put_key(&mut self, hasher: &impl BuildHasher, hash: u64, key: &[u8]) -> bool {
        let is_new = !self.contains(hash, key);
        if is_new {
            self.add(hasher, hash, Record { key, ..Record::default() });
        }
        is_new
    }

    #[inline]
    fn add(&mut self, hasher: &impl BuildHasher, hash: u64, record: Record<'_>) {
        let handle = self.arena.push(record);
        self.table.insert_unique_prefetching(
            hash,
            handle,
            rehash(&self.arena, hasher),
            prefetch(&self.arena),
        );
        self.deadlines.replace(None, record.deadline.zip(Some(handle)));
        self.compact_if_needed(hasher);
    }

    #[inline]
    pub(crate) fn remove(&mut self, hasher: &impl BuildHasher, key: &[u8]) -> bool {
        let eq = |&handle: &Handle| self.arena.has_key(handle, key);
        let removed = self.table.remove_prefetching(
            hash_bytes(hasher, key),
            eq,
            rehash(&self.arena, hasher),
            prefetch(&self.arena),
        );
        removed.map(|handle| self.discard(hasher, handle)).is_some()
    }

    pub(crate) fn retain(
        &mut self,
        hasher: &impl BuildHasher,
        keep: impl FnMut(Record<'_>) -> bool,
    ) {
        // `keep` is called from the iterator, which prefetches. The table retains in the same order.
        let kept: Vec<bool> = self.iter().map(keep).collect();
        if !kept.contains(&false) {
            return;
        }
        let mut kept = kept.into_iter();
        self.table.retain(|_| kept.next() == Some(true), rehash(&self.arena, hasher));
        self.rewrite_pages(hasher);
    }

    pub(crate) fn shrink_to_fit(&mut self, hasher: &impl BuildHasher) {
        self.table.shrink_to_fit(rehash(&self.arena, hasher));
        self.rewrite_pages(hasher);
    }

    /// Copies the records that the table refers to into new pages, and indexes their deadlines again.
    fn rewrite_pages(&mut self, hasher: &impl BuildHasher) {
        let (old, mut deadlines) = (mem::take(&mut self.arena), Vec::new());
        for handle in self.table.iter_mut() {
            let record = old.get(*handle);
            *handle = self.arena.push(record);
            deadlines.extend(record.deadline.zip(Some(*handle)));
        }
        // In order, they fill each block.
        deadlines.sort_unstable();
        self.deadlines = Deadlines::default();
        deadlines.into_iter().for_each(|key| self.deadlines.replace(None, Some(key)));
        self.compact_if_needed(hasher);
    }

    /// Removes up to `limit` records that have expired at `now`, and lends them to `visit`.
    pub(crate) fn expire(
        &mut self,
        hasher: &impl BuildHasher,
        now: u64,
        limit: usize,
        mut visit: impl FnMut(Record<'_>),
    ) {
        if limit > self.len() / 2 && (self.len() / 2 + 1..=limit).contains(&self.count_expired(now))
        {
            // When most have expired, copying the rest is many times cheaper than removing them one by one.
            return self.retain(hasher, |record| {
                let is_expired = record.deadline.is_some_and(|deadline| deadline <= now);
                if is_expired {
                    visit(record);
                }
                !is_expired
            });
        }
        for _ in 0..limit {
            let Some((_, handle)) = self.deadlines.first().filter(|&(deadline, _)| deadline <= now)
            else {
                break;
            };
            visit(self.arena.get(handle));
            self.pop(hasher, handle, |_| ());
        }
    }

    pub(crate) fn pop_random<T, R: Rng + ?Sized>(
        &mut self,
        hasher: &impl BuildHasher,
        rng: &mut R,
        visit: impl FnOnce(&[u8]) -> T,
    ) -> Option<T> {
        let handle = *self.table.random(rng)?;
        Some(self.pop(hasher, handle, visit))
    }

    fn pop<T>(
        &mut self,
        hasher: &impl BuildHasher,
        handle: Handle,
        visit: impl FnOnce(&[u8]) -> T,
    ) -> T {
        let key = self.arena.key(handle);
        let result = visit(key);
        self.table.remove_prefetching(
            hash_bytes(hasher, key),
            |&other| other == handle,
            rehash(&self.arena, hasher),
            prefetch(&self.arena),
        );
        self.discard(hasher, handle);
        result
    }

    /// Forgets a record that has left the table.
    fn discard(&mut self, hasher: &impl BuildHasher, handle: Handle) {
        if self.table.is_empty() {
            *self = Self::default();
            return;
        }
        self.deadlines.replace(self.arena.get(handle).deadline.zip(Some(handle)), None);
        self.arena.release(handle);
        self.compact_if_needed(hasher);
    }

    #[inline]
    fn compact_if_needed(&mut self, hasher: &impl BuildHasher) {
        if self.arena.has_sparse_page() {
            self.compact(hasher);
        }
    }

    #[cold]
    fn compact(&mut self, hasher: &impl BuildHasher) {
        while let Some(page) = self.arena.take_sparse_page() {
            let hashes = page.records().map(|(_, record)| hash_bytes(hasher, record.key));
            let hashes: Vec<u64> = hashes.inspect(|&hash| self.table.prefetch(hash)).collect();
            for ((old, record), hash) in page.records().zip(hashes) {
                if let Some(slot) = self.table.find_mut(hash, |&handle| handle == old) {
                    *slot = self.arena.push(record);
                    self.deadlines
                        .replace(record.deadline.zip(Some(old)), record.deadline.zip(Some(*slot)));
                }
            }
            self.arena.recycle(page);
        }
    }

    #[inline]
    pub(crate) fn next_deadline(&self) -> Option<u64> {
        self.deadlines.first().map(|(deadline, _)| deadline)
    }

    /// The earliest deadline after `now`.
    pub(crate) fn next_deadline_after(&self, now: u64) -> Option<u64> {
        self.arena.get(self.deadlines.upcoming(now).next()?).deadline
    }

    pub(crate) fn count_expired(&self, now: u64) -> usize {
        self.deadlines.count_expired(now)
    }

    pub(crate) fn is_all_expired(&self, now: u64) -> bool {
        self.deadlines.len() == self.len()
            && self.deadlines.last().is_none_or(|(last, _)| last <= now)
    }

    /// The records that have not expired at `now`, found without reading those that have.
    pub(crate) fn unexpired(&self, hasher: &impl BuildHasher, now: u64) -> Unexpired<'_> {
        let is_in_use = |handle, key: &[u8]| {
            self.table.find(hash_bytes(hasher, key), |&other| other == handle).is_some()
        };
        let without_deadline =
            self.arena.without_deadline(&is_in_use).take(self.len() - self.deadlines.len());
        Unexpired {
            with_deadline: self.deadlines.upcoming(now),
            without_deadline: Vec::from_iter(without_deadline).into_iter(),
            arena: &self.arena,
        }
    }

    pub(crate) fn iter(&self) -> Iter<'_> {
        let mut ahead = self.table.iter();
        ahead.by_ref().take(BATCH / 2).for_each(prefetch(&self.arena));
        Iter { handles: self.table.iter(), ahead, arena: &self.arena }
    }

    pub(crate) fn scan<'a>(
        &'a self,
        hasher: &impl BuildHasher,
        cursor: u64,
        count: usize,
        mut visit: impl FnMut(Record<'a>),
    ) -> u64 {
        self.table.scan(cursor, count, rehash(&self.arena, hasher), |&handle| {
            visit(self.arena.get(handle))
        })
    }

    pub(crate) fn random<R: Rng + ?Sized>(&self, rng: &mut R) -> Option<Record<'_>> {
        self.table.random(rng).map(|&handle| self.arena.get(handle))
    }

    pub(crate) fn check_invariants(&self, hasher: &impl BuildHasher) -> Result<(), Violation> {
        self.table.check_invariants(rehash(&self.arena, hasher))?;
        self.arena.check_invariants(self.table.iter().copied())?;
        let with_deadline = self
            .table
            .iter()
            .filter_map(|&handle| self.arena.get(handle).deadline.zip(Some(handle)));
        self.deadlines.check_invariants(with_deadline)?;
        let found = |record: Record<'_>| {
            self.get(hasher, record.key).is_some_and(|first| core::ptr::eq(first.key, record.key))
        };
        if self.iter().all(found) { Ok(()) } else { Err("a key is stored twice") }
    }
}

#[derive(Clone)]
pub(crate) struct Iter<'a> {
    handles: table::Iter<'a, Handle>,
    /// Runs in front to prefetch, since records lie in another order than their handles.
    ahead: table::Iter<'a, Handle>,
    arena: &'a Arena,
}

impl<'a> Iterator for Iter<'a> {
    type Item = Record<'a>;

    #[inline]
    fn next(&mut self) -> Option<Record<'a>> {
        self.ahead.next().into_iter().for_each(prefetch(self.arena));
        self.handles.next().map(|&handle| self.arena.get(handle))
    }

    /// Passes over whole segments, and reads none of the records that it skips.
    fn nth(&mut self, n: usize) -> Option<Record<'a>> {
        self.ahead.nth(n).into_iter().for_each(prefetch(self.arena));
        self.handles.nth(n).map(|&handle| self.arena.get(handle))
    }
}

/// The iterator of [`Store::unexpired`]: first the records that have deadlines, then the others.
#[derive(Clone)]
pub(crate) struct Unexpired<'a> {
    with_deadline: Upcoming<'a>,
    without_deadline: alloc::vec::IntoIter<Handle>,
    arena: &'a Arena,
}

impl<'a> Iterator for Unexpired<'a> {
    type Item = Record<'a>;

    fn next(&mut self) -> Option<Record<'a>> {
        self.with_deadline
            .next()
            .or_else(|| self.without_deadline.next())
            .map(|handle| self.arena.get(handle))
    }
}
