//! [`Hash`](struct@Hash), a map of byte strings whose fields can expire.

mod config;
mod iter;
mod live;
mod packed;
mod traits;

use alloc::{boxed::Box, vec::Vec};
use core::hash::BuildHasher;
use core::mem;

pub use config::{Config, Encoding};
pub use iter::{Field, FieldBuf, IntoIter, Iter};
pub use live::Live;
use pack::Item;
use pack::short::are_distinct;
use packed::Packed;
use rand::Rng;

use crate::bulk::MAX_HEAD_LEN;
use crate::store::Store;
use crate::{Error, SipState};

/// A map from byte strings to byte strings, in which each field may have a deadline.
///
/// A small hash is one packed allocation, and a method marked O(1) below then scans it, at a cost bounded by its
/// [`Config`]. A hash that outgrows that becomes a table, and stays one until it is cleared, shrunk or given a config.
/// Writing or removing a field that has a deadline adds O(log n). A table is copy-on-write, so its clones share memory.
///
/// The hash has no clock, and a deadline is in any unit the caller likes. A field has expired once `now` reaches its
/// deadline. It then stays until [`expire`](Self::expire) removes it; meanwhile [`as_of`](Self::as_of) hides it.
///
/// ```
/// use dict::Hash;
///
/// let mut session = Hash::from_iter([("user", "ann"), ("code", "4821")]);
/// session.set_deadline("code", Some(60));
/// assert_eq!(session.as_of(59).get("code").unwrap(), "4821");
/// assert_eq!(session.as_of(60).get("code"), None);
///
/// assert_eq!(session.expire(60, usize::MAX), 1);
/// assert_eq!((session.len(), session.next_deadline()), (1, None));
/// ```
#[derive(Clone)]
pub struct Hash<S = SipState> {
    repr: Repr,
    hasher: S,
}

#[derive(Clone)]
enum Repr {
    Packed(Packed),
    Table(Box<Large>),
}

#[derive(Clone)]
struct Large {
    store: Store,
    config: Config,
}

/// What writing a field does to its deadline.
///
/// ```
/// use dict::hash::Expiry;
///
/// let mut session = dict::Hash::new();
/// session.insert_with_expiry("code", "4821", Expiry::At(60));
/// session.insert_with_expiry("code", "9035", Expiry::Keep);
/// assert_eq!(session.get_with_deadline("code"), Some(("9035".into(), Some(60))));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Expiry {
    /// The field has no deadline afterwards.
    #[default]
    Never,
    /// The field keeps the deadline that it had, if any.
    Keep,
    /// The field gets this deadline.
    At(u64),
}

impl Expiry {
    #[inline]
    fn applied_to(self, old: Option<u64>) -> Option<u64> {
        match self {
            Self::Never => None,
            Self::Keep => old,
            Self::At(deadline) => Some(deadline),
        }
    }
}

impl From<Option<u64>> for Expiry {
    fn from(deadline: Option<u64>) -> Self {
        deadline.map_or(Self::Never, Self::At)
    }
}

impl Hash {
    /// An empty hash. Does not allocate.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty hash with its own limits. Does not allocate.
    pub fn with_config(config: Config) -> Self {
        Self::with_config_and_hasher(config, SipState)
    }
}

impl<S> Hash<S> {
    /// An empty hash that hashes names with `hasher` once it is a table. Does not allocate.
    pub fn with_hasher(hasher: S) -> Self {
        Self::with_config_and_hasher(Config::new(), hasher)
    }

    /// As [`with_hasher`](Self::with_hasher), with its own limits. Does not allocate.
    pub fn with_config_and_hasher(config: Config, hasher: S) -> Self {
        Self { repr: Repr::Packed(Packed::new(config)), hasher }
    }

    /// What hashes the names. O(1).
    pub fn hasher(&self) -> &S {
        &self.hasher
    }

    /// The limits in force. O(1).
    pub fn config(&self) -> Config {
        match &self.repr {
            Repr::Packed(packed) => packed.config,
            Repr::Table(large) => large.config,
        }
    }

    /// The current encoding. O(1).
    pub fn encoding(&self) -> Encoding {
        match &self.repr {
            // An empty hash is stored as a packed one, whatever its config.
            Repr::Packed(packed) if packed.config.max_packed_len() > 0 => Encoding::Packed,
            _ => Encoding::Table,
        }
    }

    /// The number of fields, expired or not. O(1).
    #[inline]
    pub fn len(&self) -> usize {
        match &self.repr {
            Repr::Packed(packed) => packed.len(),
            Repr::Table(large) => large.store.len(),
        }
    }

    /// Whether there are no fields. O(1).
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes allocated, counting those shared with clones. O(1).
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        match &self.repr {
            Repr::Packed(packed) => packed.heap_bytes(),
            Repr::Table(large) => size_of::<Large>() + large.store.heap_bytes(),
        }
    }

    /// Removes every field and frees all memory. O(n).
    pub fn clear(&mut self) {
        self.repr = Repr::Packed(Packed::new(self.config()));
    }

    /// Removes every field at once, expired or not, and returns them. O(1) for each.
    ///
    /// ```
    /// let mut cart = dict::Hash::from([("apples", "3")]);
    /// assert!(cart.drain().map(|field| field.name).eq([b"apples"]));
    /// assert!(cart.is_empty());
    /// ```
    pub fn drain(&mut self) -> IntoIter {
        let empty = Repr::Packed(Packed::new(self.config()));
        IntoIter::new(mem::replace(&mut self.repr, empty))
    }

    /// The earliest deadline of any field. O(1).
    #[inline]
    pub fn next_deadline(&self) -> Option<u64> {
        match &self.repr {
            Repr::Packed(packed) => packed.next_deadline(),
            Repr::Table(large) => large.store.next_deadline(),
        }
    }

    /// A view without the fields that have expired at `now`. O(1).
    #[inline]
    pub fn as_of(&self, now: u64) -> Live<'_, S> {
        Live { hash: self, now: self.has_expired(now).then_some(now) }
    }

    /// Every field: in order of insertion while the hash is packed, and then in no fixed order. O(1) a step.
    #[inline]
    pub fn iter(&self) -> Iter<'_> {
        let source = match &self.repr {
            Repr::Packed(packed) => iter::Source::Packed(packed.iter()),
            Repr::Table(large) => iter::Source::Table(large.store.iter()),
        };
        Iter { source, now: None, remaining: self.len() }
    }

    #[inline]
    fn whole(&self) -> Live<'_, S> {
        Live { hash: self, now: None }
    }

    #[inline]
    fn has_expired(&self, now: u64) -> bool {
        self.next_deadline().is_some_and(|deadline| deadline <= now)
    }
}

impl<S: BuildHasher> Hash<S> {
    /// The value of a field. O(1).
    #[inline]
    pub fn get(&self, name: impl AsRef<[u8]>) -> Option<Item<'_>> {
        self.get_with_deadline(name).map(|(value, _)| value)
    }

    /// The value and the deadline of a field. O(1).
    #[inline]
    pub fn get_with_deadline(&self, name: impl AsRef<[u8]>) -> Option<(Item<'_>, Option<u64>)> {
        match &self.repr {
            Repr::Packed(packed) => {
                packed.find(name.as_ref()).map(|found| (found.value.to_item(), found.deadline))
            }
            Repr::Table(large) => large
                .store
                .get(&self.hasher, name.as_ref())
                .map(|record| (record.value.into(), record.deadline)),
        }
    }

    /// Whether there is such a field. O(1).
    #[inline]
    pub fn contains(&self, name: impl AsRef<[u8]>) -> bool {
        self.get(name).is_some()
    }

    /// Sets a field, which loses any deadline, and tells whether it is new. O(1).
    #[inline]
    pub fn insert(&mut self, name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> bool {
        self.put(name.as_ref(), value.as_ref(), Expiry::Never)
    }

    /// Sets a field and its deadline, and tells whether it is new. O(1).
    #[inline]
    pub fn insert_with_expiry(
        &mut self,
        name: impl AsRef<[u8]>,
        value: impl AsRef<[u8]>,
        expiry: Expiry,
    ) -> bool {
        self.put(name.as_ref(), value.as_ref(), expiry)
    }

    /// Changes the limits, and moves the hash to the encoding that they call for. O(n), or O(1) for a table that has too
    /// many fields to be packed.
    pub fn set_config(&mut self, config: Config) {
        let fits_packed = config.fits_all_packed(self.iter());
        match &mut self.repr {
            // A new table would have another order, and a scan that is under way would miss fields.
            Repr::Table(large) if !fits_packed => large.config = config,
            repr => {
                let old = Hash {
                    repr: mem::replace(repr, Repr::Packed(Packed::new(config))),
                    hasher: (),
                };
                self.load_distinct(&Vec::from_iter(&old));
            }
        }
    }

    /// Frees the memory that removals and growth left unused, and goes back to a compact encoding if one fits. O(n).
    ///
    /// ```
    /// let mut hash: dict::Hash = (0..1000).map(|n| (n.to_string(), "")).collect();
    /// hash.retain(|field| field.name == "7");
    /// hash.shrink_to_fit();
    /// assert_eq!(hash.encoding(), dict::hash::Encoding::Packed);
    /// ```
    pub fn shrink_to_fit(&mut self) {
        let (before, bytes) = (self.repr.clone(), self.heap_bytes());
        self.set_config(self.config());
        if let Repr::Table(large) = &mut self.repr {
            large.store.shrink_to_fit(&self.hasher);
        }
        if self.heap_bytes() >= bytes {
            self.repr = before;
        }
    }

    /// Replaces the fields by distinct ones, in one pass.
    pub(crate) fn load_distinct(&mut self, fields: &[Field<'_>]) {
        let config = self.config();
        self.repr = if config.fits_all_packed(fields.iter().cloned()) {
            Repr::Packed(Packed::from_distinct(fields, config))
        } else {
            self.to_table(fields.iter().cloned(), fields.len())
        };
    }

    /// A table of distinct `fields`, with this hash's config.
    fn to_table<'a>(&self, fields: impl Iterator<Item = Field<'a>>, capacity: usize) -> Repr {
        let mut store = Store::with_capacity(capacity);
        for field in fields {
            store.put(&self.hasher, &field.name, &field.value, |_| field.deadline);
        }
        Repr::Table(Box::new(Large { store, config: self.config() }))
    }

    /// Fills an empty hash in one step, if `fields` are few and distinct and belong in the packed encoding.
    fn try_pack<'a>(
        &mut self,
        fields: impl ExactSizeIterator<Item = [&'a [u8]; 2]> + Clone,
    ) -> bool {
        let (config, len) = (self.config(), fields.len());
        let total_bytes = fields.clone().flatten().map(<[u8]>::len).sum();
        let fits_packed = matches!(&self.repr, Repr::Packed(packed) if packed.len() == 0)
            && len <= MAX_HEAD_LEN
            && fields
                .clone()
                .flatten()
                .all(|item| config.fits_packed(len, item.len(), total_bytes))
            && are_distinct(fields.clone().map(|[name, _]| name));
        if fits_packed {
            self.repr = Repr::Packed(Packed::from_distinct_pairs(fields, config));
        }
        fits_packed
    }

    fn put(&mut self, name: &[u8], value: &[u8], expiry: Expiry) -> bool {
        let packed = match &mut self.repr {
            Repr::Table(large) => {
                return large.store.put(&self.hasher, name, value, |old| expiry.applied_to(old));
            }
            Repr::Packed(packed) => packed,
        };
        let (old, old_deadline) =
            packed.find(name).map(|found| (found.bytes, found.deadline)).unzip();
        let is_new = old.is_none();
        let (len, longest) = (packed.len() + usize::from(is_new), name.len().max(value.len()));
        let kept_bytes = packed.heap_bytes() - old.as_ref().map_or(0, |old| old.len());
        if packed.config.fits_packed(len, longest, kept_bytes + name.len() + value.len()) {
            packed.put(old, name, value, expiry.applied_to(old_deadline.flatten()));
            return is_new;
        }
        self.repr = self.to_table(self.iter(), self.len() + 1);
        self.put(name, value, expiry)
    }

    /// Adds `by` to the integer in a field, which starts at zero and keeps its deadline, and returns the sum. O(1).
    ///
    /// ```
    /// let mut cart = dict::Hash::from([("apples", "3")]);
    /// assert_eq!(cart.increment("apples", -1), Ok(2));
    /// assert_eq!(cart.increment("pears", 4), Ok(4));
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NotAnInteger`] or [`Error::Overflow`].
    pub fn increment(&mut self, name: impl AsRef<[u8]>, by: i64) -> Result<i64, Error> {
        let old =
            self.get(&name).map_or(Some(0), |value| value.to_int()).ok_or(Error::NotAnInteger)?;
        let sum = old.checked_add(by).ok_or(Error::Overflow)?;
        self.insert_with_expiry(name, Item::from_int(sum), Expiry::Keep);
        Ok(sum)
    }

    /// Removes a field, and tells whether it was there. O(1).
    #[inline]
    pub fn remove(&mut self, name: impl AsRef<[u8]>) -> bool {
        match &mut self.repr {
            Repr::Packed(packed) => packed.remove(name.as_ref()),
            Repr::Table(large) => large.store.remove(&self.hasher, name.as_ref()),
        }
    }

    /// Keeps the fields for which `keep` returns true. O(n).
    pub fn retain(&mut self, mut keep: impl FnMut(Field<'_>) -> bool) {
        match &mut self.repr {
            Repr::Packed(packed) => packed.retain(keep),
            Repr::Table(large) => {
                large.store.retain(&self.hasher, |record| keep(Field::from_record(record)))
            }
        }
    }

    /// Sets or clears a field's deadline, and tells whether there is such a field. O(log n + its length).
    pub fn set_deadline(&mut self, name: impl AsRef<[u8]>, deadline: Option<u64>) -> bool {
        let Some((value, old)) = self.get_with_deadline(&name) else { return false };
        if old != deadline {
            self.insert_with_expiry(name, Vec::from(value), deadline.into());
        }
        true
    }

    /// Removes up to `limit` fields that have expired at `now`, and returns how many it removed. O(log n) each.
    pub fn expire(&mut self, now: u64, limit: usize) -> usize {
        self.expire_with(now, limit, |_| ())
    }

    /// As [`expire`](Self::expire), and lends each removed field to `visit`.
    ///
    /// ```
    /// let mut session = dict::Hash::from_iter([("user", "ann"), ("code", "4821")]);
    /// session.set_deadline("code", Some(60));
    /// assert_eq!(session.expire_with(60, 10, |field| assert_eq!(field.value, "4821")), 1);
    /// ```
    pub fn expire_with(
        &mut self,
        now: u64,
        limit: usize,
        mut visit: impl FnMut(Field<'_>),
    ) -> usize {
        let before = self.len();
        let has_expired = self.has_expired(now);
        match &mut self.repr {
            Repr::Table(large) => large
                .store
                .expire(&self.hasher, now, limit, |record| visit(Field::from_record(record))),
            Repr::Packed(packed) if has_expired => {
                let mut budget = 0..limit;
                packed.retain(|field| {
                    let is_removed = field.is_expired(now) && budget.next().is_some();
                    if is_removed {
                        visit(field);
                    }
                    !is_removed
                });
            }
            Repr::Packed(_) => {}
        }
        before - self.len()
    }

    /// Removes one field if it has expired at `now`, and tells whether it did. O(1).
    ///
    /// Call it before writing to a field that may have expired.
    ///
    /// ```
    /// let mut session = dict::Hash::from([("user", "ann"), ("code", "4821")]);
    /// session.set_deadline("code", Some(60));
    /// assert!(session.expire_field("code", 60));
    /// assert_eq!(session.increment("code", 1), Ok(1));
    /// ```
    #[inline]
    pub fn expire_field(&mut self, name: impl AsRef<[u8]>, now: u64) -> bool {
        self.has_expired(now) && !self.as_of(now).contains(&name) && self.remove(name)
    }

    /// Visits about `count` more fields and returns the cursor to go on from. O(`count`).
    ///
    /// A scan starts at cursor 0 and is over when 0 comes back. A field that is there throughout is visited exactly once,
    /// unless `set_config` or `shrink_to_fit` packs the hash meanwhile. A packed hash is visited whole.
    ///
    /// ```
    /// let hash: dict::Hash = (0..1000).map(|n| (n.to_string(), "")).collect();
    /// let mut visited = 0;
    /// let mut cursor = hash.scan(0, 100, |_| visited += 1);
    /// while cursor != 0 {
    ///     cursor = hash.scan(cursor, 100, |_| visited += 1);
    /// }
    /// assert_eq!(visited, 1000);
    /// ```
    pub fn scan<'a>(&'a self, cursor: u64, count: usize, visit: impl FnMut(Field<'a>)) -> u64 {
        self.whole().scan(cursor, count, visit)
    }

    /// A field picked uniformly at random. O(1) expected.
    ///
    /// ```
    /// use dict::rand::{SeedableRng, rngs::SmallRng};
    ///
    /// let mut rng = SmallRng::seed_from_u64(1);
    /// let prices = dict::Hash::from([("tea", "3"), ("cake", "5")]);
    /// assert!(prices.random(&mut rng).is_some_and(|field| prices.contains(field.name)));
    /// assert_eq!(prices.sample(&mut rng, 10).len(), 2);
    /// assert_eq!(prices.choices(&mut rng).take(10).count(), 10);
    /// ```
    pub fn random<R: Rng + ?Sized>(&self, rng: &mut R) -> Option<Field<'_>> {
        self.whole().random(rng)
    }

    /// Uniform picks that may repeat, without end unless the hash is empty. O(1) expected a pick.
    pub fn choices<R: Rng>(&self, rng: R) -> impl Iterator<Item = Field<'_>> {
        self.whole().choices(rng)
    }

    /// `count` different fields picked uniformly at random, or all if there are fewer. O(`count`) expected.
    pub fn sample<R: Rng + ?Sized>(&self, rng: &mut R, count: usize) -> Vec<Field<'_>> {
        self.whole().sample(rng, count)
    }

    /// Checks the hash's structure, and names the first violation. O(n log n).
    pub fn check_invariants(&self) -> Result<(), &'static str> {
        match &self.repr {
            Repr::Packed(packed) => packed.check_invariants(),
            Repr::Table(large) => large.store.check_invariants(&self.hasher),
        }
    }
}
