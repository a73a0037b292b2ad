//! An entry as its reader sees it, and the bytes behind it.
//!
//! ```text
//!  names   [length][name] [length][name] ... [name]     varints and raw bytes
//!  values  [tag][value]   [tag][value]   ... [value]    `pack` values
//! ```
//!
//! An entry is its values. If its names are not its block's, they come first, after their
//! [`NameSizes`] as three varints. The index knows where the entry ends, so a last value that is
//! not packed as an integer needs no tag, and an entry of one field is read without any parsing.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;
use core::iter::FusedIterator;

use pack::{Item, Value, short, varint};

use crate::{Error, Id};

/// An entry of a stream: an ID and a list of named fields, all borrowed from the stream.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub(super) id: Id,
    pub(super) names: Names<'a>,
    pub(super) values: &'a [u8],
    pub(super) last_is_tagged: bool,
}

impl<'a> Entry<'a> {
    /// The entry's ID. O(1).
    #[inline]
    pub fn id(&self) -> Id {
        self.id
    }

    /// The names and values of the fields, in the order they were given. O(1) a step, and nothing
    /// is allocated.
    #[inline]
    pub fn fields(&self) -> Fields<'a> {
        Fields { names: self.names, values: self.values, last_is_tagged: self.last_is_tagged }
    }

    /// The value of the first field called `name`. O(fields).
    #[inline]
    pub fn get(&self, name: impl AsRef<[u8]>) -> Option<Item<'a>> {
        let mut fields = self.fields();
        core::iter::from_fn(|| fields.next_stored())
            .find(|(found, _)| *found == name.as_ref())
            .map(|(_, value)| value.to_item())
    }
}

impl PartialEq for Entry<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.fields().eq(other.fields())
    }
}

impl Eq for Entry<'_> {}

impl fmt::Debug for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.id)?;
        self.fields().fmt(f)
    }
}

/// An [`Entry`] that owns its fields, in one allocation.
#[derive(Clone)]
pub struct EntryBuf {
    id: Id,
    /// Names, then values.
    bytes: Box<[u8]>,
    last_is_tagged: bool,
}

impl EntryBuf {
    /// Packs `fields`, which are as for [`Stream::append`](crate::Stream::append). O(their bytes).
    ///
    /// # Errors
    ///
    /// [`Error::NoFields`].
    pub fn new<I, N, V>(id: Id, fields: I) -> Result<Self, Error>
    where
        I: IntoIterator<Item = (N, V), IntoIter: Clone>,
        N: AsRef<[u8]>,
        V: AsRef<[u8]>,
    {
        let fields = fields.into_iter();
        let shape = Shape::of(fields.clone(), Names::default())?;
        let mut bytes = alloc::vec![0; shape.names.prefixed_len() + shape.value_bytes];
        let (len, last_is_tagged) = shape.write(&mut bytes, fields, true);
        bytes.truncate(len);
        Ok(Self { id, bytes: bytes.into(), last_is_tagged })
    }

    /// Borrows the entry. O(1).
    #[inline]
    pub fn as_entry(&self) -> Entry<'_> {
        let mut values = &*self.bytes;
        let names = Names::read(&mut values);
        Entry { id: self.id, names, values, last_is_tagged: self.last_is_tagged }
    }

    /// See [`Entry::id`].
    #[inline]
    pub fn id(&self) -> Id {
        self.id
    }

    /// See [`Entry::fields`].
    #[inline]
    pub fn fields(&self) -> Fields<'_> {
        self.as_entry().fields()
    }

    /// See [`Entry::get`].
    #[inline]
    pub fn get(&self, name: impl AsRef<[u8]>) -> Option<Item<'_>> {
        self.as_entry().get(name)
    }
}

impl From<Entry<'_>> for EntryBuf {
    fn from(Entry { id, names, values, last_is_tagged }: Entry<'_>) -> Self {
        let sizes = names.sizes();
        let mut bytes = Vec::with_capacity(sizes.prefixed_len() + values.len());
        sizes.numbers().into_iter().for_each(|number| varint::push(&mut bytes, number));
        if !names.leading.is_empty() {
            bytes.extend_from_slice(names.leading);
        }
        bytes.extend_from_slice(names.last);
        bytes.extend_from_slice(values);
        Self { id, bytes: bytes.into(), last_is_tagged }
    }
}

impl PartialEq for EntryBuf {
    fn eq(&self, other: &Self) -> bool {
        self.as_entry() == other.as_entry()
    }
}

impl Eq for EntryBuf {}

impl fmt::Debug for EntryBuf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_entry().fmt(f)
    }
}

/// The names and values of an [`Entry`]. A step from the front is O(1), and from the back
/// O(fields).
#[derive(Clone)]
pub struct Fields<'a> {
    names: Names<'a>,
    values: &'a [u8],
    last_is_tagged: bool,
}

impl<'a> Fields<'a> {
    #[inline(always)]
    fn next_stored(&mut self) -> Option<(&'a [u8], Value<'a>)> {
        let name = self.names.next()?;
        if self.names.count == 0 && !self.last_is_tagged {
            return Some((name, Value::Bytes(self.values)));
        }
        Some((name, Value::read(&mut self.values)?))
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = (&'a [u8], Item<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.next_stored().map(|(name, value)| (name, value.to_item()))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.names.count, Some(self.names.count))
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut state: B, mut step: F) -> B {
        while !self.names.leading.is_empty() {
            let name = read_name(&mut self.names.leading);
            let Some(value) = Value::read(&mut self.values) else { return state };
            state = step(state, (name, value.to_item()));
        }
        // A call for each kind of last value lets the usual one be compiled as a plain slice.
        if !self.last_is_tagged && self.names.count > 0 {
            return step(state, (self.names.last, Item::new(self.values)));
        }
        match Value::read(&mut self.values).filter(|_| self.names.count > 0) {
            Some(value) => step(state, (self.names.last, value.to_item())),
            None => state,
        }
    }
}

impl DoubleEndedIterator for Fields<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        let mut rest = self.clone();
        self.names.count = self.names.count.checked_sub(1)?;
        let mut leading_len = 0;
        for _ in 0..self.names.count {
            leading_len = self.names.leading.len() - rest.names.leading.len();
            self.names.last = rest.next_stored()?.0;
        }
        self.names.leading = &self.names.leading[..leading_len];
        self.last_is_tagged = true;
        rest.next()
    }
}

impl ExactSizeIterator for Fields<'_> {}
impl FusedIterator for Fields<'_> {}

impl fmt::Debug for Fields<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.clone().map(|(name, value)| (Item::new(name), value))).finish()
    }
}

/// An encoded list of field names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Names<'a> {
    pub(super) count: usize,
    /// All but the last, each after its length.
    pub(super) leading: &'a [u8],
    pub(super) last: &'a [u8],
}

impl<'a> Names<'a> {
    /// Reads a list, with its sizes, off the front of `input`.
    #[inline(always)]
    pub(super) fn read(input: &mut &'a [u8]) -> Self {
        let mut read = || {
            let count = varint::read(input)? as usize;
            let (leading, last) = (varint::read(input)? as usize, varint::read(input)? as usize);
            Some(Self {
                count,
                leading: input.split_off(..leading)?,
                last: input.split_off(..last)?,
            })
        };
        read().unwrap_or_default()
    }

    #[inline]
    pub(super) fn sizes(&self) -> NameSizes {
        NameSizes { count: self.count, leading: self.leading.len(), last: self.last.len() }
    }

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        self.count = self.count.checked_sub(1)?;
        Some(if self.count == 0 { self.last } else { read_name(&mut self.leading) })
    }
}

#[inline(always)]
fn read_name<'a>(input: &mut &'a [u8]) -> &'a [u8] {
    let len = varint::read(input).expect("a name follows its length");
    let name;
    (name, *input) = input.split_at(len as usize);
    name
}

/// The number of [`Names`], and the bytes of their two parts.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct NameSizes {
    pub(super) count: usize,
    pub(super) leading: usize,
    pub(super) last: usize,
}

impl NameSizes {
    #[inline]
    fn numbers(self) -> [u64; 3] {
        [self.count as u64, self.leading as u64, self.last as u64]
    }

    #[inline]
    pub(super) fn len(self) -> usize {
        self.leading + self.last
    }

    /// The bytes of the names, with these sizes before them.
    #[inline]
    pub(super) fn prefixed_len(self) -> usize {
        self.numbers().into_iter().map(varint::len).sum::<usize>() + self.len()
    }

    /// Writes the names of `fields`, which have these sizes, at the start of `out`.
    pub(super) fn write_names(self, out: &mut [u8], fields: impl NewFields) {
        let mut len = 0;
        for (at, (name, _)) in fields.enumerate() {
            let name = name.as_ref();
            if at + 1 < self.count {
                len += varint::write(&mut out[len..], name.len() as u64);
            }
            out[len..][..name.len()].copy_from_slice(name);
            len += name.len();
        }
    }
}

/// The names and values of an entry to be stored. They may be walked several times.
pub(crate) trait NewFields: Iterator<Item = (Self::Name, Self::Value)> + Clone {
    type Name: AsRef<[u8]>;
    type Value: AsRef<[u8]>;
}

impl<N: AsRef<[u8]>, V: AsRef<[u8]>, I: Iterator<Item = (N, V)> + Clone> NewFields for I {
    type Name = N;
    type Value = V;
}

/// What has to be known of an entry before it is given a block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub(super) names: NameSizes,
    /// Whether its names are the ones it was measured against.
    pub(super) shares_names: bool,
    /// The most bytes that its values take: they are counted as text, each with a tag.
    pub(super) value_bytes: usize,
}

impl Shape {
    #[inline(always)]
    pub(super) fn of(fields: impl NewFields, mut shared: Names<'_>) -> Result<Self, Error> {
        let (mut names, mut value_bytes, mut same) = (NameSizes::default(), 0, true);
        for (name, value) in fields {
            if names.count > 0 {
                names.leading += varint::len(names.last as u64) + names.last;
            }
            (names.count, names.last) = (names.count + 1, name.as_ref().len());
            value_bytes += Value::Bytes(value.as_ref()).encoded_len();
            same = same && shared.next().is_some_and(|own| short::same(own, name.as_ref()));
        }
        let shape = Self { names, shares_names: same && shared.count == 0, value_bytes };
        if names.count == 0 { Err(Error::NoFields) } else { Ok(shape) }
    }

    /// Writes the entry that has this shape at the start of `out`. Returns its length, and whether
    /// its last value has a tag.
    #[inline(always)]
    pub(super) fn write(
        self,
        out: &mut [u8],
        fields: impl NewFields,
        with_names: bool,
    ) -> (usize, bool) {
        let (mut len, mut is_tagged) = (0, true);
        if with_names {
            for number in self.names.numbers() {
                len += varint::write(&mut out[len..], number);
            }
            self.names.write_names(&mut out[len..], fields.clone());
            len += self.names.len();
        }
        for (at, (_, value)) in fields.enumerate() {
            let written;
            (written, is_tagged) =
                write_value(&mut out[len..], value.as_ref(), at + 1 == self.names.count);
            len += written;
        }
        (len, is_tagged)
    }
}

/// A number this short stays text. Packing it would save two bytes at most, and double the time to read it.
const MAX_SPELLED_DIGITS: usize = 4;

/// The longest tag of a value of under 4 GiB.
const MAX_TAG_BYTES: usize = 6;

/// Returns the length written, and whether that includes a tag.
#[inline(always)]
fn write_value(out: &mut [u8], value: &[u8], is_last: bool) -> (usize, bool) {
    match if value.len() <= MAX_SPELLED_DIGITS { Value::Bytes(value) } else { Value::new(value) } {
        Value::Bytes(bytes) if is_last => {
            short::copy(&mut out[..bytes.len()], bytes);
            (bytes.len(), false)
        }
        value => (value.write(out), true),
    }
}

/// Writes the values into `room`, which is under 4 GiB, in one pass, if they fit it even as text and
/// have just these `names`. Returns their length, and whether the last one has a tag.
#[inline(always)]
pub(super) fn write_values(
    room: &mut [u8],
    fields: impl NewFields,
    mut names: Names<'_>,
) -> Option<(usize, bool)> {
    let (mut len, mut spare, mut is_tagged) = (0, room.len(), true);
    for (name, value) in fields {
        let value = value.as_ref();
        spare = spare.checked_sub(value.len() + MAX_TAG_BYTES)?;
        if !short::same(names.next()?, name.as_ref()) {
            return None;
        }
        let written;
        (written, is_tagged) = write_value(&mut room[len..], value, names.count == 0);
        len += written;
    }
    (names.count == 0).then_some((len, is_tagged))
}
