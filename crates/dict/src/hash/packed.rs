//! A small hash: one run, in order of insertion.
//!
//! ```text
//! name value  name value ...                                    while no field has a deadline
//! earliest  name value deadline  name value deadline ...        otherwise; "" is no deadline
//! ```

use core::ops::Range;

use pack::{Reader, Run, Value, prefetch};

use super::{Config, Field};
use crate::Violation;

#[derive(Clone)]
pub(super) struct Packed {
    run: Run,
    len: u16,
    has_deadlines: bool,
    /// Here rather than beside the encoding, where it would make a `Hash` eight bytes larger.
    pub(super) config: Config,
}

/// A field that was found: its bytes in the run, and what follows its name.
pub(super) struct Found<'a> {
    pub(super) bytes: Range<usize>,
    pub(super) value: Value<'a>,
    pub(super) deadline: Option<u64>,
}

fn encode(deadline: Option<u64>) -> Value<'static> {
    deadline.map_or(Value::Bytes(&[]), |deadline| Value::Int(deadline.cast_signed()))
}

fn decode(value: Value<'_>) -> Option<u64> {
    match value {
        Value::Int(deadline) => Some(deadline.cast_unsigned()),
        Value::Bytes(_) => None,
    }
}

impl Packed {
    pub(super) fn new(config: Config) -> Self {
        Self { run: Run::new(), len: 0, has_deadlines: false, config }
    }

    pub(super) fn from_distinct(fields: &[Field<'_>], config: Config) -> Self {
        let earliest = fields.iter().filter_map(|field| field.deadline).min();
        let has_deadlines = earliest.is_some();
        let values = fields.iter().flat_map(|Field { name, value, deadline }| {
            [Value::new(name), Value::new(value), encode(*deadline)]
                .into_iter()
                .take(2 + usize::from(has_deadlines))
        });
        let run = Run::exactly(has_deadlines.then(|| encode(earliest)).into_iter().chain(values));
        Self { run, len: fields.len() as u16, has_deadlines, config }
    }

    /// A hash of distinct fields without deadlines.
    pub(super) fn from_distinct_pairs<'a>(
        fields: impl ExactSizeIterator<Item = [&'a [u8]; 2]> + Clone,
        config: Config,
    ) -> Self {
        let len = fields.len() as u16;
        Self {
            run: Run::exactly(fields.flatten().map(Value::new)),
            len,
            has_deadlines: false,
            config,
        }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len.into()
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.run.heap_bytes()
    }

    #[inline]
    fn width(&self) -> usize {
        2 + usize::from(self.has_deadlines)
    }

    #[inline]
    pub(super) fn iter(&self) -> Iter<'_> {
        let mut reader = self.run.iter();
        reader.advance(self.has_deadlines.into());
        Iter { reader, has_deadlines: self.has_deadlines }
    }

    #[inline]
    pub(super) fn next_deadline(&self) -> Option<u64> {
        if self.has_deadlines { decode(self.run.iter().next()?) } else { None }
    }

    #[inline]
    pub(super) fn find(&self, name: &[u8]) -> Option<Found<'_>> {
        // Each value is found from the one before, so without a prefetch the cache misses would not overlap.
        self.run
            .as_bytes()
            .chunks(64)
            .take(8)
            .for_each(|line| prefetch::line(&line[line.len() - 1]));
        let mut fields = self.iter();
        let start = fields.reader.seek(Value::new(name), self.width())?;
        let (value, deadline) = fields.rest_of_field()?;
        Some(Found { bytes: start..fields.reader.offset(), value, deadline })
    }

    /// Writes a field over the `old` one, or else at the end.
    pub(super) fn put(
        &mut self,
        old: Option<Range<usize>>,
        name: &[u8],
        value: &[u8],
        deadline: Option<u64>,
    ) {
        if deadline.is_some() && !self.has_deadlines {
            self.rewrite(true);
            return self.put(self.find(name).map(|found| found.bytes), name, value, deadline);
        }
        self.len += u16::from(old.is_none());
        let end = self.run.heap_bytes();
        let values = [Value::new(name), Value::new(value), encode(deadline)];
        self.run.splice(old.unwrap_or(end..end), &values[..self.width()]);
        self.refresh_earliest();
    }

    pub(super) fn remove(&mut self, name: &[u8]) -> bool {
        let Some(Found { bytes, .. }) = self.find(name) else { return false };
        self.run.splice(bytes, &[]);
        self.len -= 1;
        self.refresh_earliest();
        true
    }

    pub(super) fn retain(&mut self, mut keep: impl FnMut(Field<'_>) -> bool) {
        let (mut fields, mut len) = (self.iter(), 0);
        let kept =
            core::iter::from_fn(|| fields.next_values()).filter(|&values| keep(to_field(values)));
        let run = self.encode_all(kept.inspect(|_| len += 1), self.has_deadlines);
        (self.run, self.len) = (run, len);
        self.refresh_earliest();
    }

    fn encode_all<'a>(&self, fields: impl Iterator<Item = Values<'a>>, has_deadlines: bool) -> Run {
        let width = 2 + usize::from(has_deadlines);
        let values = fields.flat_map(|(name, value, deadline)| {
            [name, value, encode(deadline)].into_iter().take(width)
        });
        has_deadlines.then(|| encode(self.next_deadline())).into_iter().chain(values).collect()
    }

    fn rewrite(&mut self, has_deadlines: bool) {
        let mut fields = self.iter();
        self.run = self.encode_all(core::iter::from_fn(|| fields.next_values()), has_deadlines);
        self.has_deadlines = has_deadlines;
    }

    fn earliest(&self) -> Option<u64> {
        self.run.iter().step_by(3).skip(1).filter_map(decode).min()
    }

    #[inline]
    fn refresh_earliest(&mut self) {
        if self.has_deadlines {
            match self.earliest() {
                None => self.rewrite(false),
                earliest => self.run.splice(0..self.iter().reader.offset(), &[encode(earliest)]),
            }
        }
    }

    pub(super) fn check_invariants(&self) -> Result<(), Violation> {
        if self.run.iter().count() != self.len() * self.width() + usize::from(self.has_deadlines) {
            return Err("a packed hash's length is wrong");
        }
        if self.next_deadline() != self.iter().filter_map(|field| field.deadline).min()
            || self.has_deadlines != self.next_deadline().is_some()
        {
            return Err("a packed hash's earliest deadline is wrong");
        }
        let mut names: alloc::vec::Vec<_> = self.iter().map(|field| field.name).collect();
        names.sort_unstable();
        if names.is_sorted_by(|a, b| a < b) { Ok(()) } else { Err("a field is stored twice") }
    }
}

type Values<'a> = (Value<'a>, Value<'a>, Option<u64>);

#[inline]
fn to_field((name, value, deadline): Values<'_>) -> Field<'_> {
    Field { name: name.to_item(), value: value.to_item(), deadline }
}

#[derive(Clone, Default)]
pub(super) struct Iter<'a> {
    reader: Reader<'a>,
    has_deadlines: bool,
}

impl<'a> Iter<'a> {
    #[inline]
    fn rest_of_field(&mut self) -> Option<(Value<'a>, Option<u64>)> {
        Some((
            self.reader.next()?,
            if self.has_deadlines { decode(self.reader.next()?) } else { None },
        ))
    }

    #[inline]
    fn next_values(&mut self) -> Option<Values<'a>> {
        let name = self.reader.next()?;
        self.rest_of_field().map(|(value, deadline)| (name, value, deadline))
    }
}

impl<'a> Iterator for Iter<'a> {
    type Item = Field<'a>;

    #[inline]
    fn next(&mut self) -> Option<Field<'a>> {
        self.next_values().map(to_field)
    }
}
