//! Bulk loading: members are collected first and then sorted once.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::hash::BuildHasher;

use pack::short::are_distinct;

use super::arena::Handle;
use super::members::{MemberHash, Members};
use super::{Key, Large, Packed, Repr};
use crate::{Config, Encoding, Error, Score};

pub(crate) struct BulkBuilder<'h, H> {
    hasher: &'h H,
    config: Config,
    oversized: usize,
    members: Members,
    handles: Vec<Handle>,
}

impl<'h, H: BuildHasher> BulkBuilder<'h, H> {
    /// A builder with room for `len` members that have `member_bytes` in all.
    pub(crate) fn new(hasher: &'h H, config: Config, len: usize, member_bytes: usize) -> Self {
        // `len` may come from a caller's `Source`, so cap what is preallocated.
        let len = len.min(1 << 24);
        let members = Members::with_capacity(len, member_bytes);
        Self { hasher, config, oversized: 0, members, handles: Vec::with_capacity(len) }
    }

    /// The key of the member that was added last.
    pub(crate) fn last(&self) -> Option<Key<'_>> {
        self.handles.last().map(|&handle| self.members.arena.key(handle))
    }

    /// Adds a member that is not there.
    pub(crate) fn push(&mut self, key: Key<'_>) -> Result<(), Error> {
        self.push_hashed(MemberHash::of(self.hasher, key.member), key)
    }

    /// Adds a member or, if it is there, gives it the word that `merge` makes of its present one.
    pub(crate) fn merge(
        &mut self,
        key: Key<'_>,
        merge: impl FnOnce(u64) -> Result<u64, Error>,
    ) -> Result<(), Error> {
        let hash = MemberHash::of(self.hasher, key.member);
        let Some((handle, word)) = self.members.find(hash, key.member) else {
            return self.push_hashed(hash, key);
        };
        self.members.arena.set_word(handle, merge(word)?);
        Ok(())
    }

    #[inline]
    fn push_hashed(&mut self, hash: MemberHash, key: Key<'_>) -> Result<(), Error> {
        if !self.members.arena.accepts(key.member) {
            self.members.move_to(self.members.arena.successor(Some(key.member)), &mut self.handles);
        }
        self.oversized += usize::from(self.config.is_oversized(key.member));
        self.handles.push(self.members.insert(hash, key)?);
        Ok(())
    }

    /// Takes O(n) if the members came in order, and O(n log n) otherwise.
    pub(crate) fn finish<S: Score>(self) -> Repr {
        let Self { config, oversized, members, mut handles, .. } = self;
        let arena = &members.arena;
        if !handles.is_sorted_by_key(|&handle| arena.key(handle)) {
            // With the words beside the handles, the sort reads records only to break ties.
            let mut keyed: Vec<_> = handles.iter().map(|&it| (arena.word(it), it)).collect();
            keyed.sort_unstable_by_key(|&(word, _)| word);
            for tied in keyed.chunk_by_mut(|a, b| a.0 == b.0) {
                tied.sort_unstable_by_key(|&(_, handle)| arena.member(handle));
            }
            handles.iter_mut().zip(keyed).for_each(|(slot, (_, handle))| *slot = handle);
        }
        match config.encoding_for(handles.len(), oversized > 0) {
            Encoding::Packed => {
                Repr::Packed(Packed::build::<S>(handles.iter().map(|&handle| arena.key(handle))))
            }
            _ => Repr::Large(Box::new(Large::new(members, &handles, oversized, config))),
        }
    }
}

/// Lays out keys with distinct members in the encoding that `config` asks for. The iterator's size
/// hint must be exact, and the keys must ascend if that encoding is the packed one.
pub(crate) fn encode<'a, S: Score>(
    keys: impl Iterator<Item = Key<'a>> + Clone,
    hasher: &impl BuildHasher,
    config: Config,
) -> Result<Repr, Error> {
    let len = keys.size_hint().0;
    let packs = |any_oversized| config.encoding_for(len, any_oversized) == Encoding::Packed;
    if packs(false) && packs(keys.clone().any(|key| config.is_oversized(key.member))) {
        return Ok(Repr::Packed(Packed::build::<S>(keys)));
    }
    let mut builder = BulkBuilder::new(hasher, config, len, 0);
    keys.into_iter().try_for_each(|key| builder.push(key))?;
    Ok(builder.finish::<S>())
}

/// As [`encode`], for a set that has just outgrown the packed form. It is likely to grow on, so it
/// gets room for half as much again.
pub(crate) fn encode_growing<S: Score>(
    keys: &[Key<'_>],
    hasher: &impl BuildHasher,
    config: Config,
) -> Result<Repr, Error> {
    let (len, bytes) = (keys.len(), keys.iter().map(|key| key.member.len()).sum::<usize>());
    let mut builder = BulkBuilder::new(hasher, config, len + len / 2, bytes + bytes / 2);
    keys.iter().try_for_each(|&key| builder.push(key))?;
    Ok(builder.finish::<S>())
}

/// The most entries for [`try_pack`], whose check for repeats is quadratic.
pub(crate) const MAX_DIRECT_PACK_LEN: usize = 128;

/// Packs entries without a builder, if they are small enough, valid and in order, as saved ones are.
pub(crate) fn try_pack<S: Score>(
    entries: &[(impl AsRef<[u8]>, S)],
    config: Config,
) -> Option<Packed> {
    let mut keys = Vec::with_capacity(entries.len());
    for (member, score) in entries {
        keys.push(Key { word: score.to_word().ok()?, member: member.as_ref() });
    }
    let members = keys.iter().map(|key| key.member);
    let packs = config.encoding_for(keys.len(), members.clone().any(|it| config.is_oversized(it)))
        == Encoding::Packed
        && keys.is_sorted()
        && are_distinct(members);
    packs.then(|| Packed::build::<S>(keys.iter().copied()))
}
