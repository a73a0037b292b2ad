//! The sketch: making one, inserting and counting.

use core::fmt;
use core::hash::{BuildHasher, Hash};
use core::iter::FusedIterator;

use crate::estimators::round;
use crate::hash::{fingerprint, hash_bytes};
use crate::registers::Registers;
use crate::{Config, Encoding, RedisHash};

/// Estimates how many distinct items it was given.
///
/// `H` hashes the items. The default, [`RedisHash`], gives Redis's counts. [`KeyedHash`] resists
/// chosen items, and any other [`BuildHasher`] will do if all 64 bits of its output are well mixed.
///
/// Two sketches are equal if they have the same hasher and the same registers, however those are
/// encoded. An UltraLogLog sketch equals only another.
///
/// [`KeyedHash`]: crate::KeyedHash
#[derive(Clone)]
pub struct HyperLogLog<H = RedisHash> {
    pub(crate) registers: Registers,
    pub(crate) hasher: H,
}

impl HyperLogLog {
    /// An empty sketch that counts as Redis does. O(1).
    pub fn new() -> Self {
        Self::with_config(Config::new())
    }

    /// An empty sketch with Redis's hash. O(1), or O(`m`) if it starts dense.
    pub fn with_config(config: Config) -> Self {
        Self::with_config_and_hasher(config, RedisHash)
    }
}

impl<H> HyperLogLog<H> {
    /// An empty sketch with the default settings and another hash. O(1).
    pub fn with_hasher(hasher: H) -> Self {
        Self::with_config_and_hasher(Config::new(), hasher)
    }

    /// An empty sketch. O(1), or O(`m`) if it starts dense.
    pub fn with_config_and_hasher(config: Config, hasher: H) -> Self {
        Self { registers: Registers::new(config), hasher }
    }

    /// The estimated number of distinct items. O(1).
    #[inline]
    pub fn count(&self) -> u64 {
        round(self.estimate())
    }

    /// [`count`](Self::count) before it is rounded. O(1).
    #[inline]
    pub fn estimate(&self) -> f64 {
        self.registers.estimate()
    }

    /// [`count`](Self::count) under the name and type that collections use. O(1).
    pub fn len(&self) -> usize {
        usize::try_from(self.count()).unwrap_or(usize::MAX)
    }

    /// Whether nothing was inserted. Unlike a count, this is exact. O(1).
    pub fn is_empty(&self) -> bool {
        self.estimate() == 0.0
    }

    /// Forgets every item, and keeps the settings and the hasher. O(1), or O(`m`) if pinned dense.
    pub fn clear(&mut self) {
        self.registers = Registers::new(self.config());
    }

    /// Inserts an item by its 64-bit hash, and says whether a register changed.
    ///
    /// The sketch cannot tell where a hash came from: to keep merges meaningful, it must be one
    /// that [`hasher`](Self::hasher) gives, or all sketches must use the same other source.
    /// Costs what [`insert`](Self::insert) does.
    #[inline(always)]
    pub fn insert_hash(&mut self, hash: u64) -> bool {
        self.registers.insert(hash)
    }

    /// Whether [`insert_hash`](Self::insert_hash) would change a register. O(1), or O(log `s`)
    /// while sparse.
    #[inline]
    pub fn would_change_hash(&self, hash: u64) -> bool {
        self.registers.would_change(hash)
    }

    /// The highest rank that each register has met, or 0. O(1) a step, or O(log `s`) while sparse.
    pub fn ranks(
        &self,
    ) -> impl DoubleEndedIterator<Item = u8> + ExactSizeIterator + FusedIterator + Clone {
        (0..self.config().precision.registers()).map(|index| self.registers.rank(index))
    }

    /// The settings. O(1).
    pub fn config(&self) -> Config {
        self.registers.config
    }

    /// The hasher. O(1).
    pub fn hasher(&self) -> &H {
        &self.hasher
    }

    /// How the registers are stored now. O(1).
    pub fn encoding(&self) -> Encoding {
        self.registers.encoding()
    }

    /// The bytes that the sketch has allocated, without any that its hasher has. O(1).
    pub fn heap_bytes(&self) -> usize {
        self.registers.heap_bytes()
    }

    /// Checks the structure from scratch, for tests. O(`m`).
    ///
    /// # Errors
    ///
    /// Names the first broken invariant, which would be a bug in this crate.
    pub fn check_invariants(&self) -> Result<(), &'static str> {
        self.registers.check_invariants()
    }
}

impl<H: BuildHasher> HyperLogLog<H> {
    /// Inserts a byte string, as `PFADD` does, and says whether a register changed.
    ///
    /// `true` means that the item is certainly new; `false` says nothing. Amortized O(1). While
    /// the sketch is sparse, O(log `s`) and a move of up to 2`s` bytes.
    #[inline(always)]
    pub fn insert(&mut self, item: impl AsRef<[u8]>) -> bool {
        self.insert_hash(hash_bytes(&self.hasher, item.as_ref()))
    }

    /// Inserts many byte strings, and says whether any register changed. Costs about an
    /// [`insert`](Self::insert) each, and less in a long batch.
    #[inline]
    pub fn insert_many(&mut self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> bool {
        let hashes = items.into_iter().map(|item| hash_bytes(&self.hasher, item.as_ref()));
        self.registers.insert_many(hashes)
    }

    /// Inserts any value through its [`Hash`] implementation, and says whether a register changed.
    /// Costs what [`insert`](Self::insert) does.
    ///
    /// `Hash` adds framing, so `insert_value("a")` and `insert("a")` count as two items. It may
    /// also differ between platforms and Rust releases: insert bytes into sketches that travel.
    #[inline(always)]
    pub fn insert_value<T: Hash + ?Sized>(&mut self, value: &T) -> bool {
        self.insert_hash(self.hasher.hash_one(value))
    }

    /// Whether [`insert`](Self::insert) would change a register. O(1), or O(log `s`) while sparse.
    #[inline]
    pub fn would_change(&self, item: impl AsRef<[u8]>) -> bool {
        self.would_change_hash(hash_bytes(&self.hasher, item.as_ref()))
    }

    /// Whether [`insert_value`](Self::insert_value) would change a register. O(1), or O(log `s`)
    /// while sparse.
    #[inline]
    pub fn would_change_value<T: Hash + ?Sized>(&self, value: &T) -> bool {
        self.would_change_hash(self.hasher.hash_one(value))
    }
}

impl<H: Default> Default for HyperLogLog<H> {
    fn default() -> Self {
        Self::with_hasher(H::default())
    }
}

impl<H> fmt::Debug for HyperLogLog<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HyperLogLog")
            .field("count", &self.count())
            .field("precision", &self.config().precision.bits())
            .field("encoding", &self.encoding())
            .finish_non_exhaustive()
    }
}

impl<H: BuildHasher> PartialEq for HyperLogLog<H> {
    fn eq(&self, other: &Self) -> bool {
        self.registers == other.registers && fingerprint(&self.hasher) == fingerprint(&other.hasher)
    }
}

impl<H: BuildHasher> Eq for HyperLogLog<H> {}

impl<H: BuildHasher, T: AsRef<[u8]>> Extend<T> for HyperLogLog<H> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        self.insert_many(items);
    }
}

impl<H: BuildHasher + Default, T: AsRef<[u8]>> FromIterator<T> for HyperLogLog<H> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut sketch = Self::default();
        sketch.insert_many(items);
        sketch
    }
}
