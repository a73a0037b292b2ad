//! The HLL sketch of Apache DataSketches.

mod format;

use alloc::vec::Vec;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::iter::FusedIterator;

pub use format::DataSketchesForm;

use crate::common::counting_methods;
use crate::estimators::estimate_from_slots;
use crate::registers::{Registers, collect_registers};
use crate::slot::Slot;
use crate::{Config, DenseForm, Encoding, Error, Estimator, Field, Precision};

/// DataSketches' seed for MurmurHash3.
const SEED: u32 = 9001;
/// The width of a coupon's index, whatever the precision.
pub(crate) const COUPON_BITS: u8 = 26;
const MAX_RANK: u8 = 63;

/// The HLL sketch of Apache DataSketches, which Spark, Databricks and Druid store.
///
/// It hashes items as DataSketches does, and reads and writes its bytes, so an item that is counted
/// on both sides is counted once. The bytes do not say how strings were encoded, so insert them as
/// the other side does: with [`insert`](Self::insert) for Spark, and with
/// [`insert_utf16`](Self::insert_utf16) for Druid, unless its `stringEncoding` is `utf8`.
///
/// ```
/// use hll::{DataSketchesForm, DataSketchesHll};
///
/// # let from_spark = DataSketchesHll::from_iter(["ann", "bob"]).to_datasketches_bytes(DataSketchesForm::Hll8);
/// // A value that Spark's `hll_sketch_agg` made of "ann" and "bob".
/// let mut visitors = DataSketchesHll::from_datasketches_bytes(&from_spark)?;
/// visitors.insert("bob");
/// visitors.insert("cid");
/// assert_eq!(visitors.count(), 3);
///
/// let for_spark = visitors.to_datasketches_bytes(DataSketchesForm::Hll8);
/// # assert_eq!(DataSketchesHll::from_datasketches_bytes(&for_spark)?, visitors);
/// # Ok::<(), hll::Error>(())
/// ```
///
/// Its hash is not that of any [`HyperLogLog`](crate::HyperLogLog), so the two cannot be merged.
///
/// A small sketch is a list of *coupons*: 26 bits of an item's hash, and its rank. A larger one has
/// a byte for each register. As in DataSketches, the martingale estimator is used until a merge,
/// and its estimate is saved in the bytes. The ordinary estimators of the two libraries differ by a
/// small part of their error.
///
/// Two sketches are equal if they have the same registers.
#[derive(Clone)]
pub struct DataSketchesHll {
    pub(crate) state: State,
}

#[derive(Clone)]
pub(crate) enum State {
    /// In rising order.
    Coupons { coupons: Vec<Slot>, precision: Precision, estimator: Estimator },
    /// Always dense.
    Registers(Registers),
}

/// The settings of the dense registers.
pub(crate) fn config_for(precision: Precision) -> Config {
    let config = Config::new().with_precision(precision).with_dense_form(DenseForm::Bits8);
    config.with_estimator(Estimator::Martingale).with_sparse_limit(0)
}

/// The most coupons that DataSketches keeps: a list of seven, and then a hash table that is three
/// quarters full, of one place for every eight registers.
fn coupon_limit(precision: Precision) -> usize {
    if precision.bits() < 8 { 7 } else { precision.registers() / 32 * 3 }
}

/// The register that a coupon, or a register of a higher precision, falls into. Ranks stop where
/// those of a 64-bit hash do, which one item in `2^47` or fewer would pass.
#[inline]
fn reduce(slot: Slot, precision: Precision) -> Slot {
    Slot::new(slot.index() & (precision.registers() - 1), slot.rank.min(precision.max_rank()))
}

impl DataSketchesHll {
    /// An empty sketch of precision 12, which is the default of DataSketches and of Spark. O(1).
    pub fn new() -> Self {
        Self::with_precision(Precision::known(12))
    }

    /// An empty sketch of the precision that DataSketches calls `lgConfigK`. O(1).
    pub fn with_precision(precision: Precision) -> Self {
        let estimator = Estimator::Martingale;
        Self { state: State::Coupons { coupons: Vec::new(), precision, estimator } }
    }

    /// The sketch that has these [`registers`](Self::registers). It is dense, and uses the ordinary
    /// estimator. O(`m`).
    ///
    /// # Errors
    ///
    /// - [`Error::RegisterCount`] unless there are as many as the precision says.
    /// - [`Error::ImpossibleRegister`] for a rank above 63.
    pub fn from_registers(
        precision: Precision,
        registers: impl IntoIterator<Item = u8>,
    ) -> Result<Self, Error> {
        Self::from_ranks(&collect_registers(registers.into_iter(), precision)?, precision)
    }

    /// Validates ranks, and folds them if there are more than `precision` has registers.
    fn from_ranks(ranks: &[u8], precision: Precision) -> Result<Self, Error> {
        if let Some(index) = ranks.iter().position(|&rank| rank > MAX_RANK) {
            return Err(Error::ImpossibleRegister { index, value: ranks[index] });
        }
        Ok(Self { state: State::Registers(fold_ranks(ranks, precision)) })
    }

    /// Validates coupons, which must be in rising order.
    pub(crate) fn from_coupons(
        mut coupons: Vec<Slot>,
        precision: Precision,
        estimator: Estimator,
    ) -> Result<Self, Error> {
        if !are_valid(&coupons) {
            return Err(Error::Invalid(Field::Entries));
        }
        coupons.shrink_to_fit();
        let mut sketch = Self { state: State::Coupons { coupons, precision, estimator } };
        sketch.promote_if_full();
        Ok(sketch)
    }

    /// Inserts bytes, or a string as UTF-8, and says whether the sketch changed. Like DataSketches
    /// for Java and C++, this ignores an empty item. O(1), or while sparse O(log `s`) and a move of
    /// up to 8`s` bytes.
    #[inline]
    pub fn insert(&mut self, item: impl AsRef<[u8]>) -> bool {
        let item = item.as_ref();
        !item.is_empty() && self.insert_hash(mur3::murmurhash3_x64_128(item, SEED))
    }

    /// Inserts many items, and says whether the sketch changed. Costs an insert each.
    pub fn insert_many(&mut self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> bool {
        items.into_iter().fold(false, |changed, item| self.insert(item) | changed)
    }

    /// Inserts a string as UTF-16LE, which is Druid's default, and what Java's `update(char[])`
    /// hashes. An empty one is ignored.
    ///
    /// ```
    /// let mut sketch = hll::DataSketchesHll::new();
    /// sketch.insert_utf16("ann");
    /// sketch.insert("ann");
    /// assert_eq!(sketch.count(), 2);
    /// ```
    pub fn insert_utf16(&mut self, item: &str) -> bool {
        let mut hasher = mur3::Hasher128::with_seed(SEED);
        item.encode_utf16().for_each(|unit| hasher.write(&unit.to_le_bytes()));
        !item.is_empty() && self.insert_hash(hasher.finish128())
    }

    /// Inserts an integer. DataSketches widens those of every size to this one, and so does Spark.
    #[inline]
    pub fn insert_i64(&mut self, item: i64) -> bool {
        self.insert(item.to_le_bytes())
    }

    /// Inserts a float. As in DataSketches, both zeros are one item, and so are all NaNs.
    #[inline]
    pub fn insert_f64(&mut self, item: f64) -> bool {
        let bits = if item.is_nan() { 0x7ff8 << 48 } else { (item + 0.0).to_bits() };
        self.insert(bits.to_le_bytes())
    }

    /// Inserts any value through its [`Hash`] implementation, as `update` in the `datasketches`
    /// crate does. Other languages do not hash strings or narrow integers that way.
    #[inline]
    pub fn insert_value<T: Hash + ?Sized>(&mut self, value: &T) -> bool {
        let mut hasher = mur3::Hasher128::with_seed(SEED);
        value.hash(&mut hasher);
        self.insert_hash(hasher.finish128())
    }

    #[inline]
    fn insert_hash(&mut self, (low, high): (u64, u64)) -> bool {
        let rank = (high.leading_zeros() as u8 + 1).min(MAX_RANK);
        self.insert_coupon(Slot { index: low as u32 % (1 << COUPON_BITS), rank })
    }

    #[inline]
    fn insert_coupon(&mut self, coupon: Slot) -> bool {
        match &mut self.state {
            State::Registers(registers) => {
                let precision = registers.config().precision;
                registers.insert(reduce(coupon, precision).representative_hash(precision))
            }
            State::Coupons { coupons, precision, .. } => {
                let Err(position) = coupons.binary_search(&coupon) else { return false };
                if coupons.len() == coupons.capacity() {
                    let room = coupon_limit(*precision) + 1 - coupons.len();
                    coupons.reserve_exact(coupons.len().max(4).min(room));
                }
                coupons.insert(position, coupon);
                self.promote_if_full();
                true
            }
        }
    }

    fn promote_if_full(&mut self) {
        if let State::Coupons { coupons, precision, .. } = &self.state
            && coupons.len() > coupon_limit(*precision)
        {
            self.make_dense();
        }
    }

    /// Turns the sketch dense now, if it is not. O(`m`).
    pub fn make_dense(&mut self) {
        if let State::Coupons { precision, estimator, .. } = self.state {
            let mut registers = Registers::from_cells(self.to_ranks(), config_for(precision), 0);
            let martingale = (estimator == Estimator::Martingale).then(|| self.estimate());
            registers.make_dense().set_martingale(martingale);
            self.state = State::Registers(registers);
        }
    }

    fn to_ranks(&self) -> Vec<u8> {
        match &self.state {
            State::Registers(registers) => registers.to_cells(),
            State::Coupons { coupons, precision, .. } => {
                let mut ranks = alloc::vec![0; precision.registers()];
                for slot in coupons.iter().map(|&coupon| reduce(coupon, *precision)) {
                    ranks[slot.index()] = ranks[slot.index()].max(slot.rank);
                }
                ranks
            }
        }
    }

    /// Merges in `other`, exactly as if its items had been inserted here. From then on the sketch
    /// uses the ordinary estimator. O(`m`), or O(`s`) if `other` is sparse.
    ///
    /// # Errors
    ///
    /// [`Error::PrecisionTooLow`] if `other` is dense and has fewer registers:
    /// [`fold`](Self::fold) first.
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        self.check_mergeable(other)?;
        self.merge_compatible(other);
        Ok(())
    }

    /// Merges in all of `others`, or on an error none. Costs a [`merge`](Self::merge) each.
    ///
    /// # Errors
    ///
    /// Those of [`merge`](Self::merge).
    pub fn merge_many<'a>(
        &mut self,
        others: impl IntoIterator<Item = &'a Self>,
    ) -> Result<(), Error> {
        let others = Vec::from_iter(others);
        others.iter().try_for_each(|other| self.check_mergeable(other))?;
        others.iter().for_each(|other| self.merge_compatible(other));
        Ok(())
    }

    /// The estimated number of distinct items in all of `sketches` together, as accurate as the
    /// lowest precision among them allows. O(`m`) for each.
    pub fn union_len<'a>(sketches: impl IntoIterator<Item = &'a Self>) -> u64 {
        let sketches = Vec::from_iter(sketches);
        let lowest = sketches.iter().map(|sketch| sketch.precision()).min();
        let mut union = Self::with_precision(lowest.unwrap_or(Precision::MIN));
        sketches.iter().for_each(|sketch| union.merge_compatible(sketch));
        union.count()
    }

    /// Coupons fit any precision, but registers cannot be spread over more.
    fn check_mergeable(&self, other: &Self) -> Result<(), Error> {
        let (found, needed) = (other.precision(), self.precision());
        match other.state {
            State::Registers(_) if found < needed => Err(Error::PrecisionTooLow { found, needed }),
            _ => Ok(()),
        }
    }

    fn merge_compatible(&mut self, other: &Self) {
        let (found, needed) = (other.precision(), self.precision());
        if let State::Registers(_) = other.state {
            self.make_dense();
        }
        match (&mut self.state, &other.state) {
            (State::Coupons { coupons, estimator, .. }, State::Coupons { coupons: more, .. }) => {
                *estimator = Estimator::Ordinary;
                // The stable sort finds the two runs, and merges them.
                coupons.extend(more);
                coupons.sort();
                coupons.dedup();
                coupons.shrink_to_fit();
                self.promote_if_full();
            }
            (State::Registers(registers), State::Coupons { coupons, .. }) => {
                registers.drop_martingale();
                coupons.iter().for_each(|&coupon| _ = self.insert_coupon(coupon));
            }
            (State::Registers(registers), State::Registers(source)) if found == needed => {
                registers.merge_compatible(&[source]);
            }
            (State::Registers(registers), State::Registers(source)) => {
                registers.merge_compatible(&[&fold_ranks(&source.to_cells(), needed)]);
            }
            (State::Coupons { .. }, State::Registers(_)) => unreachable!("it was just made dense"),
        }
    }

    /// The sketch that the same items would have made at a lower precision, with the ordinary
    /// estimator. O(`m`).
    ///
    /// # Errors
    ///
    /// [`Error::PrecisionTooLow`] if `precision` is above the sketch's own.
    pub fn fold(&self, precision: Precision) -> Result<Self, Error> {
        if self.precision() < precision {
            return Err(Error::PrecisionTooLow { found: self.precision(), needed: precision });
        }
        let mut folded = Self::with_precision(precision);
        folded.merge(self)?;
        Ok(folded)
    }

    /// The estimated number of distinct items. O(1).
    #[inline]
    pub fn estimate(&self) -> f64 {
        match &self.state {
            State::Coupons { coupons, .. } => estimate_from_slots(coupons.len(), COUPON_BITS),
            State::Registers(registers) => registers.estimate(),
        }
    }

    counting_methods!();

    /// Whether nothing was inserted. Unlike a count, this is exact. O(1).
    pub fn is_empty(&self) -> bool {
        self.estimate() == 0.0
    }

    /// Makes the sketch as new: empty, sparse, and with the martingale estimator. O(1).
    pub fn clear(&mut self) {
        *self = Self::with_precision(self.precision());
    }

    /// The highest rank that each register has seen, or 0. O(`m`).
    pub fn registers(
        &self,
    ) -> impl DoubleEndedIterator<Item = u8> + ExactSizeIterator + FusedIterator + Clone {
        self.to_ranks().into_iter()
    }

    /// The number of registers, as a precision. O(1).
    pub fn precision(&self) -> Precision {
        match &self.state {
            State::Coupons { precision, .. } => *precision,
            State::Registers(registers) => registers.config().precision,
        }
    }

    /// The estimator that is in use now. O(1).
    pub fn estimator(&self) -> Estimator {
        match &self.state {
            State::Coupons { estimator, .. } => *estimator,
            State::Registers(registers) => registers.estimator(),
        }
    }

    /// Falls back on the ordinary estimator, as a merge does, so that the count no longer depends on
    /// the order of the items. O(1).
    pub fn drop_martingale(&mut self) {
        match &mut self.state {
            State::Coupons { estimator, .. } => *estimator = Estimator::Ordinary,
            State::Registers(registers) => registers.drop_martingale(),
        }
    }

    /// The relative standard error of a large count, under the estimator that is in use now. O(1).
    pub fn standard_error(&self) -> f64 {
        config_for(self.precision()).with_estimator(self.estimator()).standard_error()
    }

    /// Whether the sketch has coupons or registers. O(1).
    pub fn encoding(&self) -> Encoding {
        match &self.state {
            State::Coupons { .. } => Encoding::Sparse,
            State::Registers(registers) => registers.encoding(),
        }
    }

    /// The bytes that the sketch has allocated. O(1).
    pub fn heap_bytes(&self) -> usize {
        match &self.state {
            State::Coupons { coupons, .. } => coupons.capacity() * size_of::<Slot>(),
            State::Registers(registers) => registers.heap_bytes(),
        }
    }

    /// Frees the spare room of a list of coupons. O(`s`).
    pub fn shrink_to_fit(&mut self) {
        if let State::Coupons { coupons, .. } = &mut self.state {
            coupons.shrink_to_fit();
        }
    }

    /// Checks the structure from scratch, for tests. O(`m`).
    ///
    /// # Errors
    ///
    /// Names the first broken invariant, which would be a bug in this crate.
    pub fn check_invariants(&self) -> Result<(), &'static str> {
        match &self.state {
            State::Coupons { coupons, precision, .. } => {
                let is_sound = are_valid(coupons) && coupons.len() <= coupon_limit(*precision);
                if is_sound { Ok(()) } else { Err("the coupons are invalid, or too many") }
            }
            State::Registers(registers) => registers.check_invariants(),
        }
    }
}

fn are_valid(coupons: &[Slot]) -> bool {
    let fits = |it: &Slot| it.index >> COUPON_BITS == 0 && (1..=MAX_RANK).contains(&it.rank);
    coupons.iter().all(fits) && coupons.is_sorted_by(|a, b| a < b)
}

/// Registers from the ranks of a sketch of at least this precision. A rank comes from the other
/// half of the hash, so a fold does not change it.
fn fold_ranks(ranks: &[u8], precision: Precision) -> Registers {
    let mut cells = alloc::vec![0; precision.registers()];
    for ranks in ranks.chunks(cells.len()) {
        for (cell, &rank) in cells.iter_mut().zip(ranks) {
            *cell = rank.min(precision.max_rank()).max(*cell);
        }
    }
    Registers::from_cells(cells, config_for(precision), 0)
}

impl Default for DataSketchesHll {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for DataSketchesHll {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DataSketchesHll")
            .field("count", &self.count())
            .field("precision", &self.precision().bits())
            .field("encoding", &self.encoding())
            .finish_non_exhaustive()
    }
}

impl PartialEq for DataSketchesHll {
    fn eq(&self, other: &Self) -> bool {
        self.to_ranks() == other.to_ranks()
    }
}

impl Eq for DataSketchesHll {}

/// Hashes the registers, whatever their encoding. O(`m`).
impl Hash for DataSketchesHll {
    fn hash<S: Hasher>(&self, state: &mut S) {
        self.to_ranks().hash(state);
    }
}

impl<T: AsRef<[u8]>, const N: usize> From<[T; N]> for DataSketchesHll {
    fn from(items: [T; N]) -> Self {
        Self::from_iter(items)
    }
}

impl<T: AsRef<[u8]>> Extend<T> for DataSketchesHll {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        self.insert_many(items);
    }
}

impl<T: AsRef<[u8]>> FromIterator<T> for DataSketchesHll {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut sketch = Self::new();
        sketch.extend(items);
        sketch
    }
}
