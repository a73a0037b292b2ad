//! Values of which the distinct ones are to be counted.

use std::collections::HashSet;

use hll::{DenseForm, Precision};

use super::{Sealed, Texts};
use crate::encodings::{Bitmap, ExaLogLog, HyperLogLog, Set, Spec};
use crate::input::{Cell, Table, number};
use crate::{Comparison, Data, Error, Reading, Separator, Unsuitable};

/// IDs or strings, of which the distinct ones are to be counted.
///
/// They are compared as bytes, as in Redis: `7` and `007` are two values, and only the first is an
/// integer.
///
/// ```
/// assert_eq!(lab::Ids::from_iter(["7", "8"]).integers(), Ok(&[7, 8][..]));
/// assert!(lab::Ids::from_iter(["7", "007"]).integers().is_err());
/// ```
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
pub(crate) fn refuse_rounded(cell: Cell<'_>) -> Result<(), Error> {
    if is_rounded(cell) {
        Err(cell.error("is an ID that a spreadsheet has rounded; save its column as text"))
    } else {
        Ok(())
    }
}

fn is_rounded(cell: Cell<'_>) -> bool {
    matches!(cell.text, [b'1'..=b'9', b'.' | b',', .., b'E', b'+', b'1'..=b'9', b'0'..=b'9'])
        && number(&cell.text[2..]).is_some()
}

impl Sealed for Ids {
    fn parse(text: &[u8], reading: &Reading) -> Result<Self, Error> {
        let mut ids = Self::new(String::new());
        let separator = reading.separator_in(text).unwrap_or(Separator::Comma);
        ids.origin = Table::open(text, reading, separator, &[])?.for_each_value(|cell| {
            refuse_rounded(cell)?;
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
            .with(Set::table())
            .with(Set::integers())
            .with(Bitmap::DENSE)
            .with(Bitmap::SPARSE);
        let sketches =
            [(10, Bits6), (12, Bits6), (14, Bits6), (16, Bits6), (14, Bits8), (13, Ultra)].map(
                |(bits, form)| {
                    let precision = Precision::new(bits).expect("these precisions are in range");
                    HyperLogLog(hll::Config::new().with_precision(precision).with_dense_form(form))
                },
            );
        sketches.into_iter().fold(exact, Comparison::with).with(ExaLogLog::default())
    }

    fn distinct_len(&self) -> Option<usize> {
        Some(HashSet::<&[u8]>::from_iter(self.iter()).len())
    }

    fn add_spec(comparison: Comparison<Self>, spec: Spec) -> Option<Comparison<Self>> {
        match spec {
            Spec::Set(encoding) => Some(comparison.with_new(encoding)),
            Spec::Bitmap(encoding) => Some(comparison.with_new(encoding)),
            Spec::HyperLogLog(encoding) => Some(comparison.with_new(encoding)),
            Spec::ExaLogLog(encoding) => Some(comparison.with_new(encoding)),
            _ => None,
        }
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
