//! An entry as its reader sees it. [`encode`](super::encode) draws the bytes behind it.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::iter::FusedIterator;

use pack::{Item, Value, varint};

use super::encode::{Form, Measurements, Names, split_item};
use crate::{Error, Id};

/// An entry of a stream: an ID and a list of named fields, all borrowed from the stream.
///
/// ```
/// use stream_log::{Id, Stream};
///
/// let orders = Stream::from([(1000, [("kind", "refund"), ("amount", "30")])]);
/// let entry = orders.get(Id::new(1000, 0)).unwrap();
/// assert_eq!(entry.get("kind").unwrap(), "refund");
/// assert_eq!(entry.get("amount").unwrap().to_int(), Some(30));
/// ```
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub(super) id: Id,
    pub(super) layout: Layout,
    pub(super) names: &'a [u8],
    pub(super) values: &'a [u8],
}

/// The number of an entry's fields and the [`Form`] of their values, in one word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Layout(usize);

impl Layout {
    #[inline(always)]
    pub(super) fn new(fields: usize, form: Form) -> Self {
        Self(fields << 1 | usize::from(form == Form::Packed))
    }

    #[inline(always)]
    fn fields(self) -> usize {
        self.0 >> 1
    }

    #[inline(always)]
    fn form(self) -> Form {
        if self.0 & 1 == 0 { Form::Plain } else { Form::Packed }
    }

    #[inline(always)]
    fn with_one_field_less(self) -> Self {
        Self(self.0 - 2)
    }
}

impl<'a> Entry<'a> {
    #[inline(always)]
    pub(super) fn new(id: Id, names: Names<'a>, values: &'a [u8], form: Form) -> Self {
        Self { id, layout: Layout::new(names.count, form), names: names.bytes, values }
    }

    /// The entry's ID. O(1).
    #[inline]
    pub fn id(&self) -> Id {
        self.id
    }

    /// The names and values of the fields, in the order they were given. O(1) a step, and nothing
    /// is allocated.
    #[inline]
    pub fn fields(&self) -> Fields<'a> {
        Fields { layout: self.layout, names: self.names, values: self.values, taken_back: 0 }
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

impl Hash for Entry<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.id, self.fields().len()).hash(state);
        self.fields().for_each(|field| field.hash(state));
    }
}

impl fmt::Debug for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.id)?;
        self.fields().fmt(f)
    }
}

/// An [`Entry`] that owns its fields, in one allocation.
///
/// ```
/// use stream_log::{EntryBuf, Stream};
///
/// let mut orders = Stream::from([(1000, [("kind", "refund")])]);
/// let kept = EntryBuf::from(orders.first().unwrap());
/// orders.clear();
/// assert_eq!(kept.get("kind").unwrap(), "refund");
/// ```
#[derive(Clone)]
pub struct EntryBuf {
    id: Id,
    /// Names, then values.
    bytes: Box<[u8]>,
    form: Form,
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
        let measured = Measurements::of(fields.clone(), Names::default())?;
        let mut bytes = alloc::vec![0; measured.own_names_len() + measured.value_bytes];
        let len = measured.write(&mut bytes, fields, true);
        bytes.truncate(len);
        Ok(Self { id, bytes: bytes.into(), form: measured.form })
    }

    /// Borrows the entry. O(1).
    #[inline]
    pub fn as_entry(&self) -> Entry<'_> {
        let mut values = &*self.bytes;
        let names = Names::read(&mut values);
        Entry::new(self.id, names, values, self.form)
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
    fn from(Entry { id, layout, names, values }: Entry<'_>) -> Self {
        let (count, len) = (layout.fields() as u64, names.len() as u64);
        let head = varint::len(count) + varint::len(len);
        let mut bytes = Vec::with_capacity(head + names.len() + values.len());
        varint::push(&mut bytes, count);
        varint::push(&mut bytes, len);
        bytes.extend_from_slice(names);
        bytes.extend_from_slice(values);
        Self { id, bytes: bytes.into(), form: layout.form() }
    }
}

impl PartialEq for EntryBuf {
    fn eq(&self, other: &Self) -> bool {
        self.as_entry() == other.as_entry()
    }
}

impl Eq for EntryBuf {}

impl Hash for EntryBuf {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_entry().hash(state);
    }
}

impl fmt::Debug for EntryBuf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_entry().fmt(f)
    }
}

/// The names and values of an [`Entry`]. A step from the front is O(1), and from the back
/// O(fields).
///
/// ```
/// use stream_log::{EntryBuf, Id};
///
/// let entry = EntryBuf::new(Id::new(1, 0), [("tag", "red"), ("tag", "new")])?;
/// assert!(entry.fields().all(|(name, _)| name == b"tag"));
/// assert!(entry.fields().map(|(_, value)| value).eq(["red", "new"]));
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone)]
pub struct Fields<'a> {
    layout: Layout,
    names: &'a [u8],
    values: &'a [u8],
    /// How many of the last fields have been taken from the back.
    taken_back: usize,
}

impl<'a> Fields<'a> {
    #[inline(always)]
    fn next_stored(&mut self) -> Option<(&'a [u8], Value<'a>)> {
        if self.layout.fields() == self.taken_back {
            return None;
        }
        self.layout = self.layout.with_one_field_less();
        let is_last = self.layout.fields() == 0;
        let name = if is_last { self.names } else { split_item(&mut self.names)? };
        let value = match self.layout.form() {
            Form::Plain if is_last => Value::Bytes(self.values),
            Form::Plain => Value::Bytes(split_item(&mut self.values)?),
            Form::Packed => Value::read(&mut self.values)?,
        };
        Some((name, value))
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
        let len = self.layout.fields() - self.taken_back;
        (len, Some(len))
    }

    /// Plain values get their own loop, in which `step` is compiled for borrowed items only. Just
    /// an entry of one field is handled inline, so that the caller stays small enough to be inlined
    /// too.
    #[inline(always)]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, state: B, mut step: F) -> B {
        let Self { layout, names, values, taken_back } = self;
        if taken_back > 0 {
            fold_by_next(layout, names, values, taken_back, state, step)
        } else if layout == Layout::new(1, Form::Plain) {
            step(state, (names, Item::new(values)))
        } else {
            fold_all(layout, names, values, state, step)
        }
    }
}

#[inline(never)]
fn fold_all<'a, B>(
    layout: Layout,
    mut names: &'a [u8],
    mut values: &'a [u8],
    mut state: B,
    mut step: impl FnMut(B, (&'a [u8], Item<'a>)) -> B,
) -> B {
    if layout.form() == Form::Packed || layout.fields() == 0 {
        return fold_by_next(layout, names, values, 0, state, step);
    }
    for _ in 1..layout.fields() {
        let Some(name) = split_item(&mut names) else { break };
        let Some(value) = split_item(&mut values) else { break };
        state = step(state, (name, Item::new(value)));
    }
    step(state, (names, Item::new(values)))
}

#[inline(never)]
fn fold_by_next<'a, B>(
    layout: Layout,
    names: &'a [u8],
    values: &'a [u8],
    taken_back: usize,
    mut state: B,
    mut step: impl FnMut(B, (&'a [u8], Item<'a>)) -> B,
) -> B {
    for field in (Fields { layout, names, values, taken_back }) {
        state = step(state, field);
    }
    state
}

impl DoubleEndedIterator for Fields<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        let mut rest = self.clone();
        let (name, value) = core::iter::from_fn(|| rest.next_stored()).last()?;
        self.taken_back += 1;
        Some((name, value.to_item()))
    }
}

impl ExactSizeIterator for Fields<'_> {}
impl FusedIterator for Fields<'_> {}

impl fmt::Debug for Fields<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.clone().map(|(name, value)| (Item::new(name), value))).finish()
    }
}
