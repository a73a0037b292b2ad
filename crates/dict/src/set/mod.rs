//! [`Set`], a set of byte strings.

mod config;
mod integers;
mod iter;
mod ops;
mod packed;
mod random;

use alloc::{boxed::Box, vec::Vec};
use core::hash::BuildHasher;
use core::{fmt, mem};

pub use config::{Config, Encoding};
use integers::Integers;
pub use iter::Iter;
use pack::short::are_distinct;
use pack::{Item, Value, parse_int};
use packed::Packed;

use crate::SipState;
use crate::few::{FEW, gather};
use crate::sip::hash_bytes;
use crate::store::{BATCH, Store};

/// A set of byte strings.
///
/// It starts as a sorted array of integers, is packed once it has another kind of member, and becomes a table when it
/// outgrows its [`Config`]; only emptying it in one call or giving it a config takes it back. In the two small forms, what
/// is called O(1) below may be a pass over the one allocation. Clones of a table share its memory until they are written to.
///
/// ```
/// use dict::Set;
///
/// let ann = Set::from_iter(["rust", "redis"]);
/// let bob = Set::from_iter(["rust", "simd"]);
/// assert!(Set::intersection([&ann, &bob]).eq(["rust"]));
/// assert!(ann.difference([&bob]).eq(["redis"]));
/// assert_eq!(Set::union([&ann, &bob]).collect::<Set>().len(), 3);
/// ```
#[derive(Clone)]
pub struct Set<S = SipState> {
    repr: Repr,
    hasher: S,
}

/// The config shares a word with the discriminant; outside the enum it would make a set a word longer.
#[derive(Clone)]
enum Repr {
    Integers(Config, Integers),
    Packed(Config, Packed),
    Table(Config, Box<Store>),
}

impl Set {
    /// An empty set. Does not allocate.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty set with its own limits. Does not allocate.
    pub fn with_config(config: Config) -> Self {
        Self::with_config_and_hasher(config, SipState)
    }
}

impl<S> Set<S> {
    /// An empty set that hashes members with `hasher` once it is a table. Does not allocate.
    pub fn with_config_and_hasher(config: Config, hasher: S) -> Self {
        Self { repr: Repr::Integers(config, Integers::default()), hasher }
    }

    /// The limits in force. O(1).
    pub fn config(&self) -> Config {
        let (Repr::Integers(config, _) | Repr::Packed(config, _) | Repr::Table(config, _)) =
            self.repr;
        config
    }

    /// The present layout. O(1).
    pub fn encoding(&self) -> Encoding {
        match self.repr {
            Repr::Integers(..) => Encoding::Integers,
            Repr::Packed(..) => Encoding::Packed,
            Repr::Table(..) => Encoding::Table,
        }
    }

    /// The number of members. O(1).
    #[inline]
    pub fn len(&self) -> usize {
        match &self.repr {
            Repr::Integers(_, integers) => integers.len(),
            Repr::Packed(_, packed) => packed.len(),
            Repr::Table(_, store) => store.len(),
        }
    }

    /// Whether there are no members. O(1).
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes allocated, counting those shared with clones. O(1).
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        match &self.repr {
            Repr::Integers(_, integers) => integers.heap_bytes(),
            Repr::Packed(_, packed) => packed.heap_bytes(),
            Repr::Table(_, store) => size_of::<Store>() + store.heap_bytes(),
        }
    }

    /// Removes every member and frees all memory. O(n), with a step for every few hundred members.
    pub fn clear(&mut self) {
        self.repr = Repr::Integers(self.config(), Integers::default());
    }
}

impl<S: BuildHasher> Set<S> {
    /// Whether `member` is in the set. O(1).
    #[inline]
    pub fn contains(&self, member: impl AsRef<[u8]>) -> bool {
        let member = member.as_ref();
        match &self.repr {
            Repr::Integers(_, integers) => {
                parse_int(member).is_some_and(|number| integers.search(number).is_ok())
            }
            Repr::Packed(_, packed) => packed.contains(Value::new(member)),
            Repr::Table(_, store) => store.contains(hash_bytes(&self.hasher, member), member),
        }
    }

    /// Adds `member`, and tells whether it is new. O(1).
    #[inline]
    pub fn insert(&mut self, member: impl AsRef<[u8]>) -> bool {
        self.put(member.as_ref())
    }

    /// Changes the limits, and lays the set out as a new one with them would be. O(n), or O(1) for a table that has too
    /// many members for any other encoding.
    pub fn set_config(&mut self, config: Config) {
        let is_large = !config.holds_integers(self.len()) && !config.packs(self.len(), 0, 0);
        match &mut self.repr {
            Repr::Table(old, _) if is_large => *old = config,
            repr => {
                let repr = mem::replace(repr, Repr::Integers(config, Integers::default()));
                self.extend(&Set { repr, hasher: () });
            }
        }
    }

    /// Fills an empty set in one step, if `members` are few and distinct and belong in the packed encoding.
    fn try_pack(&mut self, members: &[impl AsRef<[u8]>]) -> bool {
        let (config, bytes) = (self.config(), members.iter().map(AsRef::as_ref));
        let total_bytes = bytes.clone().map(<[u8]>::len).sum();
        let packs = matches!(&self.repr, Repr::Integers(_, integers) if integers.len() == 0)
            && members.len() <= FEW
            && bytes.clone().all(|member| config.packs(members.len(), member.len(), total_bytes))
            && bytes.clone().any(|member| parse_int(member).is_none())
            && are_distinct(bytes.clone());
        if packs {
            self.repr = Repr::Packed(config, Packed::from_distinct(bytes.map(Value::new)));
        }
        packs
    }

    fn put(&mut self, member: &[u8]) -> bool {
        match &mut self.repr {
            Repr::Table(_, store) => {
                return store.put_key(&self.hasher, hash_bytes(&self.hasher, member), member);
            }
            Repr::Integers(config, integers) => {
                match parse_int(member).map(|number| (number, integers.search(number))) {
                    Some((_, Ok(_))) => return false,
                    Some((number, Err(index))) if config.holds_integers(integers.len() + 1) => {
                        integers.insert(index, number)
                    }
                    _ => self.outgrow(member),
                }
            }
            Repr::Packed(config, packed) => match Value::new(member) {
                value if packed.contains(value) => return false,
                value
                    if config.packs(
                        packed.len() + 1,
                        member.len(),
                        packed.heap_bytes() + member.len(),
                    ) =>
                {
                    packed.push(value)
                }
                _ => self.outgrow(member),
            },
        }
        true
    }

    /// Moves to the next encoding that has room for the new `member`, and adds it.
    fn outgrow(&mut self, member: &[u8]) {
        let (config, len) = (self.config(), self.len() + 1);
        let total_bytes = self.heap_bytes() + member.len();
        if let Repr::Integers(_, integers) = &self.repr
            && config.packs(len, member.len(), total_bytes)
            && self.iter().all(|number| config.packs(len, number.len(), total_bytes))
        {
            let members: Vec<_> =
                integers.iter().map(Value::Int).chain([Value::new(member)]).collect();
            self.repr = Repr::Packed(config, Packed::from_distinct(members.iter().copied()));
            return;
        }
        let mut store = Store::with_capacity(len);
        for member in self.iter().chain([member.into()]) {
            store.put_key(&self.hasher, hash_bytes(&self.hasher, &member), &member);
        }
        self.repr = Repr::Table(config, Box::new(store));
    }

    /// Removes `member`, and tells whether it was there. O(1).
    #[inline]
    pub fn remove(&mut self, member: impl AsRef<[u8]>) -> bool {
        let member = member.as_ref();
        match &mut self.repr {
            Repr::Integers(_, integers) => {
                let index = parse_int(member).and_then(|number| integers.search(number).ok());
                index.map(|index| integers.remove(index)).is_some()
            }
            Repr::Packed(_, packed) => packed.remove(Value::new(member)),
            Repr::Table(_, store) => store.remove(&self.hasher, member),
        }
    }

    /// Keeps the members for which `keep` returns true. O(n).
    pub fn retain(&mut self, mut keep: impl FnMut(Item<'_>) -> bool) {
        match &mut self.repr {
            Repr::Integers(_, integers) => integers.retain(|number| keep(number.into())),
            Repr::Packed(_, packed) => packed.retain(keep),
            Repr::Table(_, store) => store.retain(&self.hasher, |record| keep(record.key.into())),
        }
    }

    /// Visits about `count` more members and returns the cursor to go on from. O(`count`).
    ///
    /// A scan starts at cursor 0 and is over when 0 comes back. A member that is there throughout is visited exactly
    /// once. A set that is not a table is visited whole.
    pub fn scan<'a>(&'a self, cursor: u64, count: usize, mut visit: impl FnMut(Item<'a>)) -> u64 {
        if let Repr::Table(_, store) = &self.repr {
            return store.scan(&self.hasher, cursor, count, |record| visit(record.key.into()));
        }
        self.iter().for_each(visit);
        0
    }

    /// Checks the set's structure, and names the first fault. O(n log n).
    pub fn check_invariants(&self) -> Result<(), &'static str> {
        match &self.repr {
            Repr::Integers(_, integers) => integers.check_invariants(),
            Repr::Packed(_, packed) => packed.check_invariants(),
            Repr::Table(_, store) => store.check_invariants(&self.hasher),
        }
    }
}

impl<S: Default> Default for Set<S> {
    fn default() -> Self {
        Self::with_config_and_hasher(Config::default(), S::default())
    }
}

impl<S> fmt::Debug for Set<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self).finish()
    }
}

/// Sets are equal if they have the same members, whatever their order and encoding.
impl<S: BuildHasher> PartialEq for Set<S> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().all(|member| other.contains(member))
    }
}

impl<S: BuildHasher> Eq for Set<S> {}

impl<M: AsRef<[u8]>, S: BuildHasher> Extend<M> for Set<S> {
    fn extend<I: IntoIterator<Item = M>>(&mut self, members: I) {
        let (mut members, mut batch) = (members.into_iter().fuse(), Vec::new());
        let head = gather(&mut members);
        if self.try_pack(&head) {
            return;
        }
        let mut members = head.into_iter().chain(members);
        while let Some(member) = members.next() {
            let Repr::Table(_, store) = &mut self.repr else {
                self.insert(member);
                continue;
            };
            batch.push(member);
            batch.extend(members.by_ref().take(BATCH - 1));
            for (hash, member) in store.prepare(&self.hasher, &batch).into_iter().zip(&batch) {
                store.put_key(&self.hasher, hash, member.as_ref());
            }
            batch.clear();
        }
    }
}

/// Collects with the default hasher, so that `Set::from_iter` needs no annotation. With another, use `extend`.
impl<M: AsRef<[u8]>> FromIterator<M> for Set {
    fn from_iter<I: IntoIterator<Item = M>>(members: I) -> Self {
        let mut set = Self::new();
        set.extend(members);
        set
    }
}
