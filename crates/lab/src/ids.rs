//! Counting distinct values: sets, bitmaps and sketches.

use bitmap::Bitmap;
use dict::Set;
use hll::{DenseForm, HyperLogLog, Precision};

use crate::data::Kind;
use crate::input::{Cell, Table, number};
use crate::texts::Texts;
use crate::{
    Comparison, Contents, Data, Encoding, Error, Reading, Separator, Timer, Unsuitable, figures,
};

/// IDs or strings, of which the distinct ones are to be counted.
///
/// They are compared as bytes, as in Redis: `7` and `007` are two values, and only the first is an
/// integer.
#[derive(Clone, Debug)]
pub struct Ids {
    texts: Texts,
    /// The values up to the first one that is not an integer.
    integers: Vec<i64>,
    /// Names that one.
    first_string: Option<Unsuitable>,
    origin: String,
}

impl Ids {
    /// The value at a position.
    #[inline]
    pub fn get(&self, position: usize) -> Option<&[u8]> {
        self.texts.get(position)
    }

    /// The values, in order.
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> + Clone {
        self.texts.iter()
    }

    /// The values as integers.
    ///
    /// # Errors
    ///
    /// Names the first value that is not one, with its line and column.
    pub fn integers(&self) -> Result<&[i64], Unsuitable> {
        self.first_string.clone().map_or(Ok(&self.integers), Err)
    }

    fn new(origin: String) -> Self {
        Self { texts: Texts::default(), integers: Vec::new(), first_string: None, origin }
    }

    fn push(&mut self, text: &[u8], not_integer: impl FnOnce() -> Unsuitable) {
        self.texts.push(text);
        if self.first_string.is_none() {
            match dict::Item::new(text).to_int() {
                Some(integer) => self.integers.push(integer),
                None => self.first_string = Some(not_integer()),
            }
        }
    }
}

/// A spreadsheet writes a long ID as `1.23457E+17`, and many IDs then become one.
fn is_rounded(cell: Cell<'_>) -> bool {
    matches!(cell.text, [b'1'..=b'9', b'.' | b',', .., b'E', b'+', b'1'..=b'9', b'0'..=b'9'])
        && number(&cell.text[2..]).is_some()
}

impl Kind for Ids {
    fn parse(text: &[u8], reading: &Reading) -> Result<Self, Error> {
        let mut ids = Self::new(String::new());
        let separator = reading.separator_in(text).unwrap_or(Separator::Comma);
        ids.origin = Table::open(text, reading, separator, &[])?.for_each_value(|cell| {
            if is_rounded(cell) {
                return Err(
                    cell.error("is an ID that a spreadsheet has rounded; save its column as text")
                );
            }
            ids.push(cell.text, || Unsuitable::new(cell.error("is not a plain 64-bit integer")));
            Ok(())
        })?;
        Ok(ids)
    }

    fn from_numbers(numbers: impl Iterator<Item = u64>, origin: String) -> Self {
        let integers = Vec::from_iter(numbers.map(u64::cast_signed));
        let texts = integers.iter().map(|&integer| dict::Item::from(integer)).collect();
        Self { texts, integers, first_string: None, origin }
    }

    fn add_encodings(comparison: Comparison<Self>) -> Comparison<Self> {
        use DenseForm::{Bits6, Bits8, Ultra};
        let exact = comparison
            .with(ExactSet(dict::set::Encoding::Table))
            .with(ExactSet(dict::set::Encoding::Integers))
            .with(Bits(bitmap::Encoding::Dense))
            .with(Bits(bitmap::Encoding::Sparse));
        let sketches =
            [(10, Bits6), (12, Bits6), (14, Bits6), (16, Bits6), (14, Bits8), (13, Ultra)];
        sketches.into_iter().fold(exact, |comparison, (bits, form)| {
            let precision = Precision::new(bits).expect("these precisions are in range");
            comparison
                .with(Sketch(hll::Config::new().with_precision(precision).with_dense_form(form)))
        })
    }
}

impl Data for Ids {
    fn len(&self) -> usize {
        self.texts.len()
    }

    fn first(&self, len: usize) -> Self {
        Self {
            texts: self.iter().take(len).collect(),
            integers: self.integers.iter().take(len).copied().collect(),
            first_string: self.first_string.clone().filter(|_| len > self.integers.len()),
            origin: self.origin.clone(),
        }
    }

    fn origin(&self) -> &str {
        &self.origin
    }
}

/// Values of one's own.
impl<T: AsRef<[u8]>> FromIterator<T> for Ids {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut ids = Self::new("given by the program".to_owned());
        for (value, number) in values.into_iter().zip(1_u64..) {
            let reason =
                || Unsuitable::new(format!("value {number} is not a plain 64-bit integer"));
            ids.push(value.as_ref(), reason);
        }
        ids
    }
}

struct ExactSet(dict::set::Encoding);

impl Encoding<Ids> for ExactSet {
    type Built = Set;

    fn name(&self) -> String {
        if self.0 == dict::set::Encoding::Integers { "integer set" } else { "exact set" }.to_owned()
    }

    fn build(&self, ids: &Ids) -> Result<Set, Unsuitable> {
        let mut config = dict::set::Config::new().with_max_packed_len(0).with_max_integers_len(0);
        if self.0 == dict::set::Encoding::Integers {
            ids.integers()?;
            config = config.with_max_integers_len(usize::MAX);
        }
        let mut set = Set::with_config(config);
        for id in ids.iter() {
            set.insert(id);
            if set.encoding() != self.0 {
                let limit = figures::whole(config.max_integers_len());
                return Err(Unsuitable::new(format!("it holds at most {limit} integers")));
            }
        }
        Ok(set)
    }

    fn heap_bytes(&self, set: &Set) -> usize {
        set.heap_bytes()
    }

    fn contents(&self, set: &Set) -> Contents {
        Contents::set(set)
    }

    fn operate(&self, set: &mut Set, ids: &Ids, timer: &mut Timer) {
        timer.time("add again", |at| ids.get(at).map(|id| set.insert(id)));
        timer.time("contains", |at| ids.get(at).map(|id| set.contains(id)));
        timer.time("recount", |_| set.len());
        let copy = set.clone();
        timer.time("merge", |_| set.extend(&copy));
    }
}

struct Bits(bitmap::Encoding);

impl Bits {
    /// A dense bitmap that is large, and larger than any set, is not worth the memory to prove it.
    fn check_density(highest: u64, values: usize) -> Result<(), Unsuitable> {
        let bytes = (highest / 8 + 1) as usize;
        if bytes <= (16 << 20).max(64 * values) {
            return Ok(());
        }
        let (highest, bytes) = (figures::whole(highest), figures::bytes(bytes));
        Err(Unsuitable::new(format!("reaching the ID {highest} would take {bytes}")))
    }
}

impl Encoding<Ids> for Bits {
    type Built = Bitmap;

    fn name(&self) -> String {
        if self.0 == bitmap::Encoding::Dense { "dense bitmap" } else { "sparse bitmap" }.to_owned()
    }

    fn build(&self, ids: &Ids) -> Result<Bitmap, Unsuitable> {
        // A negative ID is above any offset once it is unsigned.
        let offsets = ids.integers()?.iter().map(|id| id.cast_unsigned());
        let highest = offsets.clone().max().unwrap_or(0);
        if highest > bitmap::MAX_OFFSET {
            let (id, limit) = (highest.cast_signed(), bitmap::MAX_OFFSET);
            return Err(Unsuitable::new(format!(
                "the ID {id} is outside the offsets 0 to {limit}"
            )));
        }
        if self.0 == bitmap::Encoding::Dense {
            Self::check_density(highest, ids.len())?;
        }
        let mut bitmap = Bitmap::with_config(bitmap::Config::pinned(self.0));
        for offset in offsets {
            bitmap.set(offset, true).map_err(Unsuitable::new)?;
        }
        bitmap.shrink_to_fit();
        Ok(bitmap)
    }

    fn heap_bytes(&self, bitmap: &Bitmap) -> usize {
        bitmap.heap_bytes()
    }

    fn contents(&self, bitmap: &Bitmap) -> Contents {
        Contents::set(bitmap.ones().map(|offset| dict::Item::from(offset.cast_signed())))
    }

    fn operate(&self, bitmap: &mut Bitmap, ids: &Ids, timer: &mut Timer) {
        timer.time("add again", |at| bitmap.set(ids.integers[at].cast_unsigned(), true));
        timer.time("contains", |at| bitmap.get(ids.integers[at].cast_unsigned()));
        timer.time("recount", |_| bitmap.count_ones());
        let copy = bitmap.clone();
        timer.time("merge", |_| *bitmap |= &copy);
    }
}

struct Sketch(hll::Config);

impl Encoding<Ids> for Sketch {
    type Built = HyperLogLog;

    fn name(&self) -> String {
        let precision = self.0.precision();
        match self.0.dense_form() {
            DenseForm::Ultra => format!("UltraLogLog p{precision}"),
            DenseForm::Bits8 => format!("HLL p{precision}, 8-bit"),
            _ => format!("HLL p{precision}, 6-bit"),
        }
    }

    fn build(&self, ids: &Ids) -> Result<HyperLogLog, Unsuitable> {
        let mut sketch = HyperLogLog::with_config(self.0);
        sketch.insert_many(ids.iter());
        Ok(sketch)
    }

    fn heap_bytes(&self, sketch: &HyperLogLog) -> usize {
        sketch.heap_bytes()
    }

    fn contents(&self, sketch: &HyperLogLog) -> Contents {
        Contents::estimate(sketch.len(), self.0.standard_error())
    }

    fn operate(&self, sketch: &mut HyperLogLog, ids: &Ids, timer: &mut Timer) {
        timer.time("add again", |at| ids.get(at).map(|id| sketch.insert(id)));
        timer.time("recount", |_| sketch.count());
        let copy = sketch.clone();
        timer.time("merge", |_| sketch.merge(&copy));
    }
}
