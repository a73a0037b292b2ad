//! [`Set`], a set of byte strings.

mod config;
mod integers;
mod iter;
mod ops;
mod packed;
mod random;
mod traits;

use alloc::{boxed::Box, vec::Vec};
use core::hash::BuildHasher;
use core::mem;

pub use config::{Config, Encoding};
use integers::Integers;
pub use iter::{IntoIter, Iter};
use pack::short::are_distinct;
use pack::{Item, Value, parse_int};
use packed::Packed;

use crate::SipState;
use crate::bulk::MAX_HEAD_LEN;
use crate::sip::hash_bytes;
use crate::store::Store;

/// A set of byte strings.
///
/// It starts as a sorted array of integers, is packed once it has another kind of member, and becomes a table when it
/// outgrows its [`Config`]. It goes back only when it is cleared, shrunk or given a config. In the two compact encodings,
/// a method marked O(1) below may scan the one allocation. A table is copy-on-write, so its clones share memory.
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

/// The config shares a word with the discriminant; outside the enum it would make a `Set` eight bytes larger.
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
    pub fn with_hasher(hasher: S) -> Self {
        Self::with_config_and_hasher(Config::new(), hasher)
    }

    /// As [`with_hasher`](Self::with_hasher), with its own limits. Does not allocate.
    pub fn with_config_and_hasher(config: Config, hasher: S) -> Self {
        Self { repr: Repr::Integers(config, Integers::default()), hasher }
    }

    /// What hashes the members. O(1).
    pub fn hasher(&self) -> &S {
        &self.hasher
    }

    /// The limits in force. O(1).
    pub fn config(&self) -> Config {
        let (Repr::Integers(config, _) | Repr::Packed(config, _) | Repr::Table(config, _)) =
            self.repr;
        config
    }

    /// The current encoding. O(1).
    pub fn encoding(&self) -> Encoding {
        match self.repr {
            // An empty set is stored as one of integers, whatever its config.
            Repr::Integers(config, _) if !config.fits_integers(1) => {
                if config.max_packed_len() > 0 { Encoding::Packed } else { Encoding::Table }
            }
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

    /// Removes every member and frees all memory. O(n).
    pub fn clear(&mut self) {
        self.repr = Repr::Integers(self.config(), Integers::default());
    }

    /// Removes every member at once, and returns them. O(1) for each.
    ///
    /// ```
    /// let mut changed = dict::Set::from(["user:7"]);
    /// assert!(changed.drain().eq([b"user:7"]));
    /// assert!(changed.is_empty());
    /// ```
    pub fn drain(&mut self) -> IntoIter {
        let empty = Repr::Integers(self.config(), Integers::default());
        IntoIter::new(mem::replace(&mut self.repr, empty))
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

    /// Changes the limits, and moves the set to the encoding that they call for. O(n), with a sort if that is the one for
    /// integers, or O(1) for a table that has too many members for any other encoding.
    pub fn set_config(&mut self, config: Config) {
        let encoding = config.encoding_for(self.iter());
        match &mut self.repr {
            // A new table would have another order, and a scan that is under way would miss members.
            Repr::Table(old, _) if encoding == Encoding::Table => *old = config,
            repr => {
                let repr = mem::replace(repr, Repr::Integers(config, Integers::default()));
                self.load_distinct(&Vec::from_iter(&Set { repr, hasher: () }));
            }
        }
    }

    /// Frees the memory that removals and growth left unused, and goes back to a compact encoding if one fits. O(n).
    ///
    /// ```
    /// let mut set: dict::Set = (0..1000).map(|n| n.to_string()).collect();
    /// set.retain(|member| member == "7");
    /// set.shrink_to_fit();
    /// assert_eq!((set.encoding(), set.heap_bytes()), (dict::set::Encoding::Integers, 2));
    /// ```
    pub fn shrink_to_fit(&mut self) {
        let (before, bytes) = (self.repr.clone(), self.heap_bytes());
        self.set_config(self.config());
        if let Repr::Table(_, store) = &mut self.repr {
            store.shrink_to_fit(&self.hasher);
        }
        if self.heap_bytes() >= bytes {
            self.repr = before;
        }
    }

    /// Replaces the members by distinct ones, in one pass.
    pub(crate) fn load_distinct(&mut self, members: &[impl AsRef<[u8]>]) {
        let (config, members) = (self.config(), members.iter().map(AsRef::as_ref));
        self.repr = match config.encoding_for(members.clone()) {
            Encoding::Integers => Repr::Integers(
                config,
                Integers::from_distinct(members.filter_map(parse_int).collect()),
            ),
            Encoding::Packed => {
                Repr::Packed(config, Packed::from_distinct(members.map(Value::new)))
            }
            Encoding::Table => self.to_table(members.len(), members),
        };
    }

    /// A table of `len` distinct `members`, with this set's config.
    fn to_table(&self, len: usize, members: impl Iterator<Item: AsRef<[u8]>>) -> Repr {
        let mut store = Store::with_capacity(len);
        for member in members {
            store.put_key(&self.hasher, hash_bytes(&self.hasher, member.as_ref()), member.as_ref());
        }
        Repr::Table(self.config(), Box::new(store))
    }

    /// Fills an empty set in one step, if `members` are few and distinct and belong in the packed encoding.
    fn try_pack(&mut self, members: &[impl AsRef<[u8]>]) -> bool {
        let (config, bytes) = (self.config(), members.iter().map(AsRef::as_ref));
        let total_bytes = bytes.clone().map(<[u8]>::len).sum();
        let fits_packed = matches!(&self.repr, Repr::Integers(_, integers) if integers.len() == 0)
            && members.len() <= MAX_HEAD_LEN
            && bytes
                .clone()
                .all(|member| config.fits_packed(members.len(), member.len(), total_bytes))
            && bytes.clone().any(|member| parse_int(member).is_none())
            && are_distinct(bytes.clone());
        if fits_packed {
            self.repr = Repr::Packed(config, Packed::from_distinct(bytes.map(Value::new)));
        }
        fits_packed
    }

    fn put(&mut self, member: &[u8]) -> bool {
        match &mut self.repr {
            Repr::Table(_, store) => {
                return store.put_key(&self.hasher, hash_bytes(&self.hasher, member), member);
            }
            Repr::Integers(config, integers) => {
                match parse_int(member).map(|number| (number, integers.search(number))) {
                    Some((_, Ok(_))) => return false,
                    Some((number, Err(index))) if config.fits_integers(integers.len() + 1) => {
                        integers.insert(index, number)
                    }
                    _ => self.outgrow(member),
                }
            }
            Repr::Packed(config, packed) => match Value::new(member) {
                value if packed.contains(value) => return false,
                value
                    if config.fits_packed(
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
            && config.fits_packed(len, member.len(), total_bytes)
            && self.iter().all(|number| config.fits_packed(len, number.len(), total_bytes))
        {
            let members: Vec<_> =
                integers.iter().map(Value::Int).chain([Value::new(member)]).collect();
            self.repr = Repr::Packed(config, Packed::from_distinct(members.iter().copied()));
            return;
        }
        self.repr = self.to_table(len, self.iter().chain([member.into()]));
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
    /// once, unless `set_config` or `shrink_to_fit` changes the encoding meanwhile. A set that is not a table is visited
    /// whole. The [crate's page](crate) has an example.
    pub fn scan<'a>(&'a self, cursor: u64, count: usize, mut visit: impl FnMut(Item<'a>)) -> u64 {
        if let Repr::Table(_, store) = &self.repr {
            return store.scan(&self.hasher, cursor, count, |record| visit(record.key.into()));
        }
        self.iter().for_each(visit);
        0
    }

    /// Checks the set's structure, and names the first violation. O(n log n).
    pub fn check_invariants(&self) -> Result<(), &'static str> {
        match &self.repr {
            Repr::Integers(_, integers) => integers.check_invariants(),
            Repr::Packed(_, packed) => packed.check_invariants(),
            Repr::Table(_, store) => store.check_invariants(&self.hasher),
        }
    }
}
