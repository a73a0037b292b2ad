//! Redis's `HYLL` strings.
//!
//! ```text
//! 0        4          5          8                                   16
//! | "HYLL" | encoding | reserved | last count, little-endian | stale | registers ...
//!                                  63 bits                     1 bit
//! ```

mod opcodes;
mod runs;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};

use opcodes::Run;
use runs::{OpcodeHints, RareHeader, RunEditor};

use crate::estimators::round;
use crate::hash::hash_bytes;
use crate::registers::dense::Dense;
use crate::registers::{Registers, estimate_union, for_each_used};
use crate::slot::Slot;
use crate::{Config, Encoding, Error, HyperLogLog, Precision, RedisHash};

const MAGIC: [u8; 4] = *b"HYLL";
const HEADER_LEN: usize = 16;
const DENSE: u8 = 0;
const SPARSE: u8 = 1;
/// Marks the count in the header as out of date.
const STALE: u32 = 1 << 31;
/// The header has 63 bits for the count, and then the stale flag.
const MAX_COUNT: u64 = u64::MAX >> 1;
const REGISTERS: usize = Precision::REDIS.registers();

/// A sketch that knows, byte for byte, the string that Redis would hold after the same commands.
///
/// It turns dense when Redis would, and keeps the count cached in the header as Redis does. It is
/// for stores and proxies that must show that string. To exchange sketches with Redis,
/// [`HyperLogLog::to_redis_bytes`] and [`HyperLogLog::from_redis_bytes`] are enough.
///
/// Two of these are equal if their bytes are.
///
/// ```
/// use hll::RedisSketch;
///
/// let mut visitors = RedisSketch::from(["ann", "bob"]); // PFADD visitors ann bob
/// assert_eq!(visitors.cached_count(), None);
/// assert_eq!(visitors.refresh_count(), 2); // PFCOUNT visitors
/// let string = visitors.to_redis_bytes(); // GET visitors
/// assert_eq!(RedisSketch::from_redis_bytes(&string)?.cached_count(), Some(2));
/// # Ok::<(), hll::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RedisSketch {
    sketch: HyperLogLog,
    /// The low 31 bits of the count in the header, and [`STALE`]. `hints` has any higher bits.
    count_low: u32,
    sparse_max_bytes: u16,
    /// With `hints`, this describes the opcodes while the string is sparse.
    opcode_bytes: u16,
    hints: OpcodeHints,
}

impl RedisSketch {
    /// The default of Redis's `hll-sparse-max-bytes`.
    pub const DEFAULT_SPARSE_MAX_BYTES: usize = 3000;

    /// No longer string is a sketch: this one spends a two-byte opcode on every register.
    pub const MAX_BYTE_LEN: usize = HEADER_LEN + 2 * REGISTERS;

    /// The hash of an item, for [`insert_hash`](Self::insert_hash). O(length).
    #[inline(always)]
    pub fn hash_item(item: impl AsRef<[u8]>) -> u64 {
        hash_bytes(&RedisHash, item.as_ref())
    }

    /// The sketch that `PFADD` creates when given no items. O(1).
    pub fn new() -> Self {
        Self::assemble(HyperLogLog::new(), OpcodeHints::default())
    }

    /// Validates and reads a string from Redis. O(length), and never more than O(`m`).
    ///
    /// [`to_redis_bytes`](Self::to_redis_bytes) gives back the same string. If that encodes unused
    /// registers in a way that Redis never does, the first change rewrites them.
    ///
    /// # Errors
    ///
    /// One of the errors from [`Error::MissingHeader`] to [`Error::ImpossibleRegister`], if the
    /// bytes are not a whole sketch.
    pub fn from_redis_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let header = bytes.strip_prefix(&MAGIC).and_then(<[u8]>::split_first_chunk::<12>);
        let (&[encoding, a, b, c, count @ ..], body) = header.ok_or(Error::MissingHeader)?;
        let (registers, hints) = match encoding {
            DENSE => {
                let dense = Dense::from_bytes(body, Config::new())?;
                (Registers::Dense(Box::new(dense)), OpcodeHints::default())
            }
            SPARSE => {
                runs::parse(body).map(|(sparse, hints)| (Registers::Sparse(sparse), hints))?
            }
            other => return Err(Error::UnknownEncoding(other)),
        };
        let mut parsed = Self::assemble(HyperLogLog { registers, hasher: RedisHash }, hints);
        parsed.set_header([a, b, c], u64::from_le_bytes(count));
        Ok(parsed)
    }

    /// The string that `GET` gives. O(length).
    pub fn to_redis_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.byte_len());
        bytes.extend(MAGIC);
        bytes.push(if self.encoding() == Encoding::Sparse { SPARSE } else { DENSE });
        bytes.extend(self.hints.header().reserved);
        bytes.extend(self.count_field().to_le_bytes());
        match &self.sketch.registers {
            Registers::Dense(dense) => bytes.extend_from_slice(dense.as_bytes()),
            Registers::Sparse(sparse) => match self.hints.verbatim() {
                Some(opcodes) => bytes.extend_from_slice(opcodes),
                None => runs::for_each_run(sparse, &self.hints, |run| run.write(&mut bytes)),
            },
        }
        bytes
    }

    /// The length of [`to_redis_bytes`](Self::to_redis_bytes), which `STRLEN` gives. O(1).
    pub fn byte_len(&self) -> usize {
        match &self.sketch.registers {
            Registers::Dense(dense) => HEADER_LEN + dense.as_bytes().len(),
            Registers::Sparse(_) => {
                HEADER_LEN + self.hints.verbatim().map_or(self.opcode_bytes.into(), <[u8]>::len)
            }
        }
    }

    /// Inserts an item as `PFADD` does, and says whether a register changed. Costs what
    /// [`HyperLogLog::insert`] does.
    #[inline]
    pub fn insert(&mut self, item: impl AsRef<[u8]>) -> bool {
        self.insert_hash(Self::hash_item(item))
    }

    /// Inserts many items, and says whether any register changed. Costs an insert each.
    pub fn insert_many(&mut self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> bool {
        items.into_iter().fold(false, |changed, item| self.insert(item) | changed)
    }

    /// Inserts an item by its [`hash_item`](Self::hash_item), and says whether a register changed.
    /// Costs an insert.
    #[inline]
    pub fn insert_hash(&mut self, hash: u64) -> bool {
        let changed = match &mut self.sketch.registers {
            Registers::Dense(dense) => dense.insert_hash(hash),
            Registers::Sparse(_) => self.raise(Slot::of_hash(hash, Precision::REDIS)),
        };
        if changed {
            self.count_low |= STALE;
        }
        changed
    }

    /// The count that `PFCOUNT` gives, at most `i64::MAX`. O(1).
    ///
    /// Like Redis, this trusts a header that says its count is current.
    pub fn count(&self) -> u64 {
        self.cached_count().unwrap_or_else(|| self.sketch.count().min(MAX_COUNT))
    }

    /// [`count`](Self::count) under the name and type that collections use.
    pub fn len(&self) -> usize {
        usize::try_from(self.count()).unwrap_or(usize::MAX)
    }

    /// Whether nothing was inserted. Unlike a count, this is exact. O(1).
    pub fn is_empty(&self) -> bool {
        self.sketch.is_empty()
    }

    /// Forgets every item, and keeps [`sparse_max_bytes`](Self::sparse_max_bytes). O(1).
    pub fn clear(&mut self) {
        *self = Self { sparse_max_bytes: self.sparse_max_bytes, ..Self::new() };
    }

    /// The count in the header, if it is current. O(1).
    pub fn cached_count(&self) -> Option<u64> {
        (self.count_low & STALE == 0).then(|| self.count_field())
    }

    /// Returns the count and stores it in the header, as `PFCOUNT` of one key does. O(1).
    pub fn refresh_count(&mut self) -> u64 {
        let count = self.count();
        self.set_header(self.hints.header().reserved, count);
        count
    }

    /// The count that `PFCOUNT` gives for several keys, at most `i64::MAX`. O(`m`) for each.
    pub fn union_len<'a>(sketches: impl IntoIterator<Item = &'a Self>) -> u64 {
        round(estimate_union(&registers_of(sketches))).min(MAX_COUNT)
    }

    /// Merges in `other` as `PFMERGE` does. O(`m`).
    pub fn merge(&mut self, other: &Self) {
        self.merge_registers(&[&other.sketch.registers]);
    }

    /// Merges in `others` as `PFMERGE` does. O(`m`) for each.
    pub fn merge_many<'a>(&mut self, others: impl IntoIterator<Item = &'a Self>) {
        self.merge_registers(&registers_of(others));
    }

    /// The sketch itself, for bounds, intersections and the like. O(1).
    pub fn as_hyperloglog(&self) -> &HyperLogLog {
        &self.sketch
    }

    /// Whether the string is sparse or dense. O(1).
    pub fn encoding(&self) -> Encoding {
        self.sketch.encoding()
    }

    /// The length that a sparse string may grow to, at most 65,535. O(1).
    pub fn sparse_max_bytes(&self) -> usize {
        self.sparse_max_bytes.into()
    }

    /// Sets the length that a sparse string may grow to, as Redis's `hll-sparse-max-bytes` does.
    /// O(1).
    ///
    /// The setting is no part of the string, so a sketch that is read from bytes or through serde
    /// has the default.
    #[inline]
    pub fn set_sparse_max_bytes(&mut self, bytes: usize) {
        // No string comes near the cap.
        self.sparse_max_bytes = bytes.try_into().unwrap_or(u16::MAX);
    }

    /// Turns the string dense now, if it is not. O(`m`).
    pub fn make_dense(&mut self) {
        self.dense_mut();
    }

    /// The bytes that the sketch has allocated. O(1).
    pub fn heap_bytes(&self) -> usize {
        self.sketch.heap_bytes() + self.hints.heap_bytes()
    }

    /// Checks the structure from scratch, for tests. O(`m`).
    ///
    /// # Errors
    ///
    /// Names the first broken invariant, which would be a bug in this crate.
    pub fn check_invariants(&self) -> Result<(), &'static str> {
        self.sketch.check_invariants()?;
        if let Registers::Sparse(sparse) = &self.sketch.registers {
            let mut fit = true;
            let check = |run: Run| fit &= run.rank == 0 || run.len <= Run::MAX_USED;
            runs::for_each_run(sparse, &self.hints, check);
            if !fit {
                return Err("a run is too long for its opcode");
            }
        }
        let bytes = self.to_redis_bytes();
        if bytes.len() != self.byte_len() {
            return Err("the tracked length is not that of the string");
        }
        if Self::from_redis_bytes(&bytes).as_ref() != Ok(self) {
            return Err("the string does not read back as this sketch");
        }
        Ok(())
    }

    fn assemble(sketch: HyperLogLog, hints: OpcodeHints) -> Self {
        let opcode_bytes = match &sketch.registers {
            Registers::Sparse(sparse) => runs::measure(sparse, &hints),
            Registers::Dense(_) => 0,
        };
        let sparse_max_bytes = Self::DEFAULT_SPARSE_MAX_BYTES as u16;
        Self { sketch, count_low: STALE, sparse_max_bytes, opcode_bytes, hints }
    }

    /// The last eight bytes of the header: the count and the stale flag.
    fn count_field(&self) -> u64 {
        let (stale, low) = (self.count_low & STALE, self.count_low & !STALE);
        u64::from(stale) << 32 | u64::from(self.hints.header().count_high) << 31 | u64::from(low)
    }

    fn set_header(&mut self, reserved: [u8; 3], count_field: u64) {
        self.count_low = count_field as u32 & !STALE | (count_field >> 32) as u32 & STALE;
        self.hints.set_header(RareHeader { reserved, count_high: (count_field >> 31) as u32 });
    }

    fn raise(&mut self, slot: Slot) -> bool {
        if let Registers::Sparse(sparse) = &mut self.sketch.registers {
            let place = sparse.find(slot.index());
            if slot.rank <= place.rank {
                return false;
            }
            let (hints, opcode_bytes) = (&mut self.hints, &mut self.opcode_bytes);
            if (RunEditor { sparse, hints, opcode_bytes }).try_raise(
                place,
                slot,
                self.sparse_max_bytes.into(),
            ) {
                return true;
            }
        }
        self.dense_mut().insert(slot)
    }

    fn dense_mut(&mut self) -> &mut Dense {
        self.opcode_bytes = 0;
        self.hints.clear_opcodes();
        self.sketch.registers.make_dense()
    }

    /// Merges in registers of Redis's precision.
    fn merge_registers(&mut self, sources: &[&Registers]) {
        self.count_low |= STALE;
        let is_sparse = |registers: &Registers| registers.encoding() == Encoding::Sparse;
        if is_sparse(&self.sketch.registers) && sources.iter().all(|source| is_sparse(source)) {
            self.raise_while_sparse(sources);
            if is_sparse(&self.sketch.registers) {
                return;
            }
        }
        self.make_dense();
        self.sketch.registers.merge_compatible(sources);
    }

    /// Raises registers one by one in order of index, which decides where Redis cuts its runs.
    fn raise_while_sparse(&mut self, sources: &[&Registers]) {
        let mut cells = alloc::vec![0; REGISTERS];
        for source in sources {
            if let Registers::Sparse(sparse) = source {
                sparse.raise_cells(&mut cells, Config::new());
            }
        }
        for_each_used(&cells, |index, rank| _ = self.raise(Slot::new(index, rank)));
    }
}

fn registers_of<'a>(sketches: impl IntoIterator<Item = &'a RedisSketch>) -> Vec<&'a Registers> {
    sketches.into_iter().map(|redis| &redis.sketch.registers).collect()
}

impl Default for RedisSketch {
    fn default() -> Self {
        Self::new()
    }
}

impl PartialEq for RedisSketch {
    fn eq(&self, other: &Self) -> bool {
        let header = |it: &Self| (it.encoding(), it.count_low);
        header(self) == header(other)
            && self.hints == other.hints
            && self.sketch.registers == other.sketch.registers
    }
}

impl Eq for RedisSketch {}

/// Hashes the string. O(its length).
impl Hash for RedisSketch {
    fn hash<S: Hasher>(&self, state: &mut S) {
        self.to_redis_bytes().hash(state);
    }
}

impl<T: AsRef<[u8]>, const N: usize> From<[T; N]> for RedisSketch {
    fn from(items: [T; N]) -> Self {
        Self::from_iter(items)
    }
}

impl<T: AsRef<[u8]>> Extend<T> for RedisSketch {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        self.insert_many(items);
    }
}

impl<T: AsRef<[u8]>> FromIterator<T> for RedisSketch {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut sketch = Self::new();
        sketch.insert_many(items);
        sketch
    }
}

impl From<RedisSketch> for HyperLogLog {
    fn from(redis: RedisSketch) -> Self {
        redis.sketch
    }
}

/// Folds a higher precision to Redis's, and fails on a lower one.
impl TryFrom<&HyperLogLog> for RedisSketch {
    type Error = Error;

    fn try_from(sketch: &HyperLogLog) -> Result<Self, Error> {
        let mut redis = Self::new();
        redis.merge_registers(&[&sketch.convert(Config::new())?.registers]);
        Ok(redis)
    }
}

impl HyperLogLog {
    /// Reads the string that `GET` gives for a Redis sketch, sparse or dense. O(length).
    ///
    /// The count cached in the header is ignored.
    ///
    /// # Errors
    ///
    /// Those of [`RedisSketch::from_redis_bytes`].
    pub fn from_redis_bytes(bytes: &[u8]) -> Result<Self, Error> {
        RedisSketch::from_redis_bytes(bytes).map(Self::from)
    }

    /// A string that Redis takes as a sketch of the same items after `SET`. O(`m`).
    ///
    /// A precision above 14 is folded, and UltraLogLog registers keep only their highest rank.
    /// Redis counts with the ordinary estimator.
    ///
    /// # Errors
    ///
    /// [`Error::PrecisionTooLow`] if the precision is below 14.
    pub fn to_redis_bytes(&self) -> Result<Vec<u8>, Error> {
        RedisSketch::try_from(self).map(|redis| redis.to_redis_bytes())
    }
}
