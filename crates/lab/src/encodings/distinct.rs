//! Counting distinct values: sets, bitmaps and sketches.

use hll::{DenseForm, Estimator};

use crate::output::format;
use crate::{Contents, Data, Encoding, Ids, Timer, Unsuitable};

/// An exact set of [`Ids`].
///
/// ```
/// use lab::{Comparison, Data, Ids, Shape, encodings};
///
/// let data = Ids::generate(Shape::Rising, 100, 1)?;
/// let comparison = Comparison::empty().with(encodings::Set::integers());
/// assert_eq!(comparison.without_timing().run(&data)?.rows()[0].encoding, "integer set");
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Set(pub dict::set::Config);

impl Set {
    /// A hash table at any size.
    pub fn table() -> Self {
        Self(dict::set::Config::new().with_max_packed_len(0).with_max_integers_len(0))
    }

    /// A sorted array of integers, which suits only data that fits it.
    pub fn integers() -> Self {
        Self(Self::table().0.with_max_integers_len(usize::MAX))
    }
}

impl Encoding<Ids> for Set {
    type Built = dict::Set;

    fn name(&self) -> String {
        match self.0 {
            _ if *self == Self::table() => "exact set".to_owned(),
            _ if *self == Self::integers() => "integer set".to_owned(),
            it => format!(
                "set, {} integers or {} of {} bytes",
                it.max_integers_len(),
                it.max_packed_len(),
                it.max_packed_item_bytes()
            ),
        }
    }

    fn build(&self, ids: &Ids) -> Result<dict::Set, Unsuitable> {
        let only_integers = *self == Self::integers();
        if only_integers {
            ids.integers()?;
        }
        let mut set = dict::Set::with_config(self.0);
        for id in ids.iter() {
            set.insert(id);
            if only_integers && set.encoding() != dict::set::Encoding::Integers {
                let limit = format::whole(self.0.max_integers_len());
                return Err(Unsuitable::new(format!("it holds at most {limit} integers")));
            }
        }
        Ok(set)
    }

    fn heap_bytes(&self, set: &dict::Set) -> usize {
        set.heap_bytes()
    }

    fn contents(&self, set: &dict::Set) -> Contents {
        Contents::set(set)
    }

    fn operate(&self, set: &mut dict::Set, ids: &Ids, timer: &mut Timer) {
        timer.time("add again", |at| ids.get(at).map(|id| set.insert(id)));
        timer.time("contains", |at| ids.get(at).map(|id| set.contains(id)));
        timer.time("recount", |_| set.len());
        let copy = set.clone();
        timer.time("merge", |_| set.extend(&copy));
    }
}

/// A bitmap of [`Ids`], or one for each of [`IntegerSets`](crate::IntegerSets).
///
/// ```
/// use lab::{Comparison, Data, Ids, Shape, encodings};
///
/// let data = Ids::generate(Shape::Rising, 100, 1)?;
/// let comparison = Comparison::empty().with(encodings::Bitmap::SPARSE);
/// assert_eq!(comparison.without_timing().run(&data)?.rows()[0].encoding, "sparse bitmap");
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bitmap(pub bitmap::Config);

impl Bitmap {
    /// Pinned to flat bytes.
    pub const DENSE: Self = Self(bitmap::Config::pinned(bitmap::Encoding::Dense));
    /// Pinned to compressed pages.
    pub const SPARSE: Self = Self(bitmap::Config::pinned(bitmap::Encoding::Sparse));
    /// Free to choose its form.
    pub const AUTOMATIC: Self = Self(bitmap::Config::new());

    pub(super) fn label(self) -> String {
        match self {
            Self::DENSE => "dense bitmap",
            Self::SPARSE => "sparse bitmap",
            _ => "automatic bitmap",
        }
        .to_owned()
    }

    /// Refuses a dense bitmap of over 16 MiB and over 64 bytes a value: it could not win.
    fn check_density(highest: u64, values: usize) -> Result<(), Unsuitable> {
        let bytes = (highest / 8 + 1) as usize;
        if bytes <= (16 << 20).max(64 * values) {
            return Ok(());
        }
        let (highest, bytes) = (format::whole(highest), format::bytes(bytes));
        Err(Unsuitable::new(format!("reaching the ID {highest} would take {bytes}")))
    }
}

impl Encoding<Ids> for Bitmap {
    type Built = bitmap::Bitmap;

    fn name(&self) -> String {
        self.label()
    }

    fn build(&self, ids: &Ids) -> Result<bitmap::Bitmap, Unsuitable> {
        // A negative ID is above any offset once it is unsigned.
        let offsets = ids.integers()?.iter().map(|id| id.cast_unsigned());
        let highest = offsets.clone().max().unwrap_or(0);
        if highest > bitmap::MAX_OFFSET {
            let (id, limit) = (highest.cast_signed(), bitmap::MAX_OFFSET);
            return Err(Unsuitable::new(format!(
                "the ID {id} is outside the offsets 0 to {limit}"
            )));
        }
        if *self == Self::DENSE {
            Self::check_density(highest, ids.len())?;
        }
        let mut bitmap = bitmap::Bitmap::with_config(self.0);
        for offset in offsets {
            bitmap.set(offset, true).map_err(Unsuitable::new)?;
        }
        bitmap.shrink_to_fit();
        Ok(bitmap)
    }

    fn heap_bytes(&self, bitmap: &bitmap::Bitmap) -> usize {
        bitmap.heap_bytes()
    }

    fn contents(&self, bitmap: &bitmap::Bitmap) -> Contents {
        Contents::set(bitmap.ones().map(|offset| dict::Item::from(offset.cast_signed())))
    }

    fn operate(&self, bitmap: &mut bitmap::Bitmap, ids: &Ids, timer: &mut Timer) {
        let Ok(integers) = ids.integers() else { return };
        timer.time("add again", |at| bitmap.set(integers[at].cast_unsigned(), true));
        timer.time("contains", |at| bitmap.get(integers[at].cast_unsigned()));
        timer.time("recount", |_| bitmap.count_ones());
        let copy = bitmap.clone();
        timer.time("merge", |_| *bitmap |= &copy);
    }
}

/// A HyperLogLog or UltraLogLog sketch of [`Ids`].
///
/// ```
/// use lab::{Comparison, Data, Ids, Shape, encodings};
///
/// let data = Ids::generate(Shape::Rising, 100, 1)?;
/// let comparison = Comparison::empty().with(encodings::HyperLogLog(lab::hll::Config::new()));
/// assert_eq!(comparison.without_timing().run(&data)?.rows()[0].encoding, "HLL p14, 6-bit");
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HyperLogLog(pub hll::Config);

/// An ExaLogLog sketch of [`Ids`].
///
/// ```
/// use lab::{Comparison, Data, Ids, Shape, encodings};
///
/// let data = Ids::generate(Shape::Rising, 100, 1)?;
/// let comparison = Comparison::empty().with(encodings::ExaLogLog::default());
/// assert_eq!(comparison.without_timing().run(&data)?.rows()[0].encoding, "ExaLogLog p11");
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExaLogLog(pub hll::Precision);

impl Default for ExaLogLog {
    fn default() -> Self {
        Self(hll::ExaLogLog::new().precision())
    }
}

/// What the two sketches do alike.
macro_rules! sketch_methods {
    () => {
        fn heap_bytes(&self, sketch: &Self::Built) -> usize {
            sketch.heap_bytes()
        }

        fn contents(&self, sketch: &Self::Built) -> Contents {
            Contents::estimate(sketch.len(), sketch.standard_error())
        }

        fn operate(&self, sketch: &mut Self::Built, ids: &Ids, timer: &mut Timer) {
            timer.time("add again", |at| ids.get(at).map(|id| sketch.insert(id)));
            timer.time("recount", |_| sketch.count());
            let copy = sketch.clone();
            timer.time("merge", |_| sketch.merge(&copy));
        }
    };
}

impl Encoding<Ids> for HyperLogLog {
    type Built = hll::HyperLogLog;

    fn name(&self) -> String {
        let (precision, form) = (self.0.precision(), self.0.dense_form());
        let mut name = match form {
            DenseForm::Ultra => format!("UltraLogLog p{precision}"),
            DenseForm::Bits8 => format!("HLL p{precision}, 8-bit"),
            _ => format!("HLL p{precision}, 6-bit"),
        };
        if self.0.estimator() == Estimator::Martingale {
            name += ", martingale";
        }
        let usual = hll::Config::new().with_precision(precision).with_dense_form(form);
        if self.0.sparse_limit() != usual.sparse_limit() {
            name += &format!(", sparse to {}", self.0.sparse_limit());
        }
        name
    }

    fn build(&self, ids: &Ids) -> Result<Self::Built, Unsuitable> {
        let mut sketch = hll::HyperLogLog::with_config(self.0);
        sketch.insert_many(ids.iter());
        Ok(sketch)
    }

    sketch_methods!();
}

impl Encoding<Ids> for ExaLogLog {
    type Built = hll::ExaLogLog;

    fn name(&self) -> String {
        format!("ExaLogLog p{}", self.0)
    }

    fn build(&self, ids: &Ids) -> Result<Self::Built, Unsuitable> {
        let mut sketch = hll::ExaLogLog::with_precision(self.0);
        sketch.insert_many(ids.iter());
        Ok(sketch)
    }

    sketch_methods!();
}
