//! The sorted sets under test, behind one trait. A peer is a hash table with foldhash, and a tree.

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};
use std::ops::Bound;
use std::rc::Rc;

use brie_tree::nonmax::NonMaxU128;
use foldhash::fast::RandomState;
use hashbrown::HashMap;
use skiplist_zset::{Config, Encoding, Float, RankedMap, SortedSet};
use sweep_bptree::{BPlusTree, NodeStoreVec, argument::count::Count};
use wabi_tree::OSBTreeSet;

use crate::data::{digest, mix};

/// A member as a peer holds it. `Ref` is what a caller passes.
pub(super) trait Member: Borrow<Self::Ref> + Clone + Default + Hash + Ord + 'static {
    type Ref: Hash + Eq + ?Sized;
    fn own(member: &Self::Ref) -> Self;
    fn digest(&self) -> u64;
}

impl Member for u64 {
    type Ref = u64;
    fn own(member: &u64) -> u64 {
        *member
    }
    fn digest(&self) -> u64 {
        *self
    }
}

impl Member for Rc<[u8]> {
    type Ref = [u8];
    fn own(member: &[u8]) -> Self {
        member.into()
    }
    fn digest(&self) -> u64 {
        digest(self)
    }
}

/// The bits of a score, which sort as it does since none is negative, and the member.
pub(super) type Key<M> = (u64, M);

#[inline(always)]
fn entry<M: Member>(key: &Key<M>) -> u64 {
    key.0 ^ key.1.digest()
}

/// The half of a peer that keeps the order. Only some trees can rank.
pub(super) trait Tree<M> {
    const RANKS: bool = false;
    const RANGES: bool = true;
    fn new() -> Self;
    fn add(&mut self, key: Key<M>);
    fn delete(&mut self, key: &Key<M>);
    fn pop(&mut self) -> Key<M>;
    fn top(&self) -> u64;
    fn hundred(&self, from: Key<M>) -> u64;
    fn position(&self, _: &Key<M>) -> usize {
        unreachable!()
    }
}

/// Three trees have the standard one's methods.
macro_rules! like_std {
    ($tree:ty, $new:expr $(, $extra:item)*) => {
        impl<M: Member> Tree<M> for $tree {
            fn new() -> Self {
                $new
            }
            fn add(&mut self, key: Key<M>) {
                self.insert(key);
            }
            fn delete(&mut self, key: &Key<M>) {
                self.remove(key);
            }
            fn pop(&mut self) -> Key<M> {
                self.pop_first().unwrap()
            }
            fn top(&self) -> u64 {
                self.iter().rev().take(10).map(entry).fold(0, mix)
            }
            fn hundred(&self, from: Key<M>) -> u64 {
                self.range(from..).take(100).map(entry).fold(0, mix)
            }
            $($extra)*
        }
    };
}

like_std!(BTreeSet<Key<M>>, Self::default());
like_std!(
    indexset::BTreeSet<Key<M>>,
    Self::with_maximum_node_size(256),
    const RANKS: bool = true;,
    fn position(&self, key: &Key<M>) -> usize {
        self.rank(key)
    }
);
like_std!(
    OSBTreeSet<Key<M>>,
    Self::default(),
    const RANKS: bool = true;,
    fn position(&self, key: &Key<M>) -> usize {
        self.rank_of(key).unwrap()
    }
);

pub(super) type Sweep<M> = BPlusTree<NodeStoreVec<Key<M>, (), Count>>;

/// It has no iterator that starts at a key.
impl<M: Member> Tree<M> for Sweep<M> {
    const RANKS: bool = true;
    const RANGES: bool = false;
    fn new() -> Self {
        Self::new(NodeStoreVec::new())
    }
    fn add(&mut self, key: Key<M>) {
        self.insert(key, ());
    }
    fn delete(&mut self, key: &Key<M>) {
        self.remove(key);
    }
    fn pop(&mut self) -> Key<M> {
        self.remove_by_argument(0).unwrap().0
    }
    fn top(&self) -> u64 {
        self.iter().rev().take(10).map(|(key, _)| entry(key)).fold(0, mix)
    }
    fn hundred(&self, _: Key<M>) -> u64 {
        unreachable!()
    }
    fn position(&self, key: &Key<M>) -> usize {
        self.rank_by_argument(key).unwrap()
    }
}

pub(super) type Brie = brie_tree::BTree<NonMaxU128, ()>;

fn join((score, id): Key<u64>) -> NonMaxU128 {
    NonMaxU128::new(u128::from(score) << 64 | u128::from(id)).unwrap()
}

fn split(key: NonMaxU128) -> Key<u64> {
    ((key.get() >> 64) as u64, key.get() as u64)
}

impl Tree<u64> for Brie {
    fn new() -> Self {
        Self::new()
    }
    fn add(&mut self, key: Key<u64>) {
        self.insert(join(key), ());
    }
    fn delete(&mut self, key: &Key<u64>) {
        self.remove(join(*key));
    }
    fn pop(&mut self) -> Key<u64> {
        split(self.cursor_mut().remove().0)
    }
    fn top(&self) -> u64 {
        let mut cursor = self.cursor_at(Bound::Unbounded);
        let keys = std::iter::from_fn(|| cursor.prev().then(|| cursor.key().unwrap()));
        keys.take(10).map(|key| entry(&split(key))).fold(0, mix)
    }
    fn hundred(&self, from: Key<u64>) -> u64 {
        let keys = self.iter_from(Bound::Included(join(from))).take(100);
        keys.map(|(key, _)| entry(&split(key))).fold(0, mix)
    }
}

/// What the workloads ask of a contender. Reads return a checksum of what they read.
pub(super) trait Set<M: Member> {
    const RANKS: bool = true;
    const RANGES: bool = true;
    fn empty() -> Self;
    /// Adds a member that is usually new.
    fn add(&mut self, member: &M::Ref, score: f64);
    fn raise(&mut self, member: &M::Ref, by: f64) -> f64;
    fn score_of(&self, member: &M::Ref) -> f64;
    fn position(&self, member: &M::Ref) -> usize;
    fn top(&self) -> u64;
    fn hundred(&self, from: f64) -> u64;
    fn pop(&mut self) -> u64;
}

/// A hash table from member to score, and a tree.
pub(super) struct Pair<M, T>(HashMap<M, f64, RandomState>, T);

impl<M: Member, T: Tree<M>> Set<M> for Pair<M, T> {
    const RANKS: bool = T::RANKS;
    const RANGES: bool = T::RANGES;
    fn empty() -> Self {
        Self(HashMap::default(), T::new())
    }
    fn add(&mut self, member: &M::Ref, score: f64) {
        let member = M::own(member);
        if let Some(old) = self.0.insert(member.clone(), score) {
            self.1.delete(&(old.to_bits(), member.clone()));
        }
        self.1.add((score.to_bits(), member));
    }
    fn raise(&mut self, member: &M::Ref, by: f64) -> f64 {
        let (member, score) = self.0.get_key_value_mut(member).unwrap();
        let key = (score.to_bits(), member.clone());
        self.1.delete(&key);
        *score += by;
        self.1.add((score.to_bits(), key.1));
        *score
    }
    fn score_of(&self, member: &M::Ref) -> f64 {
        self.0[member]
    }
    fn position(&self, member: &M::Ref) -> usize {
        let (member, score) = self.0.get_key_value(member).unwrap();
        self.1.position(&(score.to_bits(), member.clone()))
    }
    fn top(&self) -> u64 {
        self.1.top()
    }
    fn hundred(&self, from: f64) -> u64 {
        self.1.hundred((from.to_bits(), M::default()))
    }
    fn pop(&mut self) -> u64 {
        let key = self.1.pop();
        self.0.remove::<M>(&key.1);
        entry(&key)
    }
}

#[inline(always)]
fn set_entry((member, score): (&[u8], f64)) -> u64 {
    score.to_bits() ^ digest(member)
}

/// A `SortedSet`, with the default encodings or the classic skiplist.
pub(super) struct Ours<H = RandomState, const CLASSIC: bool = false>(SortedSet<f64, H>);

impl<H: BuildHasher + Default, const CLASSIC: bool> Set<Rc<[u8]>> for Ours<H, CLASSIC> {
    fn empty() -> Self {
        let config = if CLASSIC { Config::pinned(Encoding::Classic) } else { Config::new() };
        Self(SortedSet::with_config_and_hasher(config, H::default()))
    }
    fn add(&mut self, member: &[u8], score: f64) {
        self.0.insert(member, score).unwrap();
    }
    fn raise(&mut self, member: &[u8], by: f64) -> f64 {
        self.0.increment(member, by).unwrap()
    }
    fn score_of(&self, member: &[u8]) -> f64 {
        self.0.score(member).unwrap()
    }
    fn position(&self, member: &[u8]) -> usize {
        self.0.rank(member).unwrap()
    }
    fn top(&self) -> u64 {
        self.0.iter().rev().take(10).map(set_entry).fold(0, mix)
    }
    fn hundred(&self, from: f64) -> u64 {
        self.0.range_by_score(from..).unwrap().take(100).map(set_entry).fold(0, mix)
    }
    fn pop(&mut self) -> u64 {
        self.0.pop_first_with(|member, score| set_entry((member, score))).unwrap()
    }
}

#[inline(always)]
fn map_entry((member, score): (&u64, &Float)) -> u64 {
    score.get().to_bits() ^ member
}

fn float(score: f64) -> Float {
    Float::new(score).unwrap()
}

pub(super) type OurMap<H = RandomState> = RankedMap<u64, Float, H>;

impl<H: BuildHasher + Default> Set<u64> for OurMap<H> {
    fn empty() -> Self {
        Self::default()
    }
    fn add(&mut self, member: &u64, score: f64) {
        self.insert(*member, float(score));
    }
    fn raise(&mut self, member: &u64, by: f64) -> f64 {
        self.increment(*member, by).unwrap().get()
    }
    fn score_of(&self, member: &u64) -> f64 {
        self.score(member).unwrap().get()
    }
    fn position(&self, member: &u64) -> usize {
        self.rank(member).unwrap()
    }
    fn top(&self) -> u64 {
        self.iter().rev().take(10).map(map_entry).fold(0, mix)
    }
    fn hundred(&self, from: f64) -> u64 {
        self.range_by_score(float(from)..).take(100).map(map_entry).fold(0, mix)
    }
    fn pop(&mut self) -> u64 {
        let (member, score) = self.pop_first().unwrap();
        map_entry((&member, &score))
    }
}
