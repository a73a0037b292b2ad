//! The members of a large set, in a hash table and an arena.

use core::hash::{BuildHasher, Hasher};

use dict::Table;
use pack::short::same;

use super::Key;
use super::arena::{Arena, Handle, Paged};
use crate::Error;
use crate::error::ensure;

/// A member's hash, cut to the 32 bits by which the table places it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct MemberHash(u32);

impl MemberHash {
    /// Hashes with no length prefix: the member is the only input, and a prefix costs a round.
    #[inline]
    pub(crate) fn of(hasher: &impl BuildHasher, member: &[u8]) -> Self {
        let mut state = hasher.build_hasher();
        state.write(member);
        let wide = state.finish();
        Self((wide >> u32::BITS) as u32 ^ wide as u32)
    }

    #[inline]
    fn wide(self) -> u64 {
        self.0.into()
    }
}

/// Since a slot stores its hash, the table grows and shrinks without reading records. Reading them
/// would take three or four cache misses for each member added, more than all the rest of an
/// insert.
#[derive(Clone, Copy)]
struct Slot {
    hash: MemberHash,
    handle: Handle,
}

impl Slot {
    fn hash(&self) -> u64 {
        self.hash.wide()
    }
}

#[derive(Clone)]
pub(crate) struct Members {
    pub(crate) arena: Arena,
    table: Table<Slot>,
}

impl Members {
    pub(crate) fn with_capacity(len: usize, member_bytes: usize) -> Self {
        Self { arena: Arena::with_capacity(len, member_bytes), table: Table::with_capacity(len) }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.table.len()
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.arena.heap_bytes() + self.table.heap_bytes()
    }

    #[inline]
    pub(crate) fn prefetch(&self, hash: MemberHash) {
        self.table.prefetch(hash.wide());
    }

    /// A member's handle and word.
    #[inline(always)]
    pub(crate) fn find(&self, hash: MemberHash, member: &[u8]) -> Option<(Handle, u64)> {
        let mut word = 0;
        let slot = self.table.find(
            hash.wide(),
            #[inline(always)]
            |slot| {
                slot.hash == hash && {
                    let key = self.arena.key(slot.handle);
                    word = key.word;
                    // With the caller's length first, the comparison need not wait for the record's.
                    same(member, key.member)
                }
            },
        )?;
        Some((slot.handle, word))
    }

    /// Adds a member that is not there, and that the arena accepts.
    #[inline]
    pub(crate) fn insert(&mut self, hash: MemberHash, key: Key<'_>) -> Result<Handle, Error> {
        let handle = self.arena.insert(key)?;
        self.table.insert_unique(hash.wide(), Slot { hash, handle }, Slot::hash);
        Ok(handle)
    }

    /// Tells whether it is time to compact the arena.
    #[inline]
    pub(crate) fn remove(&mut self, hash: MemberHash, handle: Handle) -> bool {
        self.table.remove(hash.wide(), |slot| slot.handle == handle, Slot::hash);
        self.arena.remove(handle)
    }

    /// Copies all records to `arena` in the order of `handles`, and updates those. The table keeps
    /// its order, so a scan that is under way is not disturbed.
    pub(crate) fn move_to(&mut self, arena: Arena, handles: &mut [Handle]) {
        let mut old = core::mem::replace(&mut self.arena, arena);
        for handle in handles {
            let copy = self.arena.insert(old.key(*handle)).expect("a flat arena's records fit");
            old.set_forwarding(core::mem::replace(handle, copy), copy);
        }
        self.table.iter_mut().for_each(|slot| slot.handle = old.forwarding(slot.handle));
    }

    /// Frees the last slot of a size class. If it holds a record, that moves into a hole, and
    /// `moved` gets its new handle while both can be read.
    pub(crate) fn pop_slot(
        &mut self,
        hash: MemberHash,
        last: Handle,
        moved: impl FnOnce(&Arena, Handle),
    ) {
        match self.table.find_mut(hash.wide(), |slot| slot.handle == last) {
            Some(slot) => {
                slot.handle = paged(&mut self.arena).copy_to_hole(last);
                moved(&self.arena, slot.handle);
                paged(&mut self.arena).pop(last);
            }
            None => paged(&mut self.arena).pop_hole(last),
        }
    }

    pub(crate) fn scan<'a>(
        &'a self,
        cursor: u64,
        count: usize,
        mut visit: impl FnMut(Key<'a>),
    ) -> u64 {
        self.table.scan(cursor, count, Slot::hash, |slot| visit(self.arena.key(slot.handle)))
    }

    pub(crate) fn check(&self, hasher: &impl BuildHasher) -> Result<(), &'static str> {
        self.arena.check(self.table.iter().map(|slot| slot.handle))?;
        self.table.check_invariants(Slot::hash)?;
        let current =
            |slot: &Slot| slot.hash == MemberHash::of(hasher, self.arena.member(slot.handle));
        ensure(self.table.iter().all(current), "a stored hash is not its member's")
    }
}

fn paged(arena: &mut Arena) -> &mut Paged {
    let Arena::Paged(paged) = arena else { unreachable!("only a paged arena has size classes") };
    paged
}
