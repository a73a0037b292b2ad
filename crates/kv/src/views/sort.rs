//! Sorting a collection, by its elements or by other keys that they name.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::rc::Rc;

use quicklist::QuickList;

use crate::base::number::parse_f64;
use crate::base::{Error, Kind, Result};
use crate::storage::{Content, Create, ValueRef};
use crate::views::list::ListView;
use crate::write::{Formula, Reader, SortKey};

/// What to look up for each element: a weight to sort it by, or a column of the result.
///
/// ```
/// use kv::sort::{Lookup, Sort};
/// # let mut db = kv::Keyspace::new();
/// db.set("ids").insert("7")?;
/// db.hash("user:7").insert("name", "ann")?;
/// let name = Lookup::Key { prefix: b"user:", suffix: b"", field: Some(b"name") };
/// assert_eq!(db.sort("ids", &Sort::new().get(name))?, [Some(b"ann".to_vec())]);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lookup<'a> {
    /// The element itself.
    Element,
    /// The string, or a field of the hash, at the key made of `prefix`, the element and `suffix`.
    Key {
        /// What comes before the element in the key.
        prefix: &'a [u8],
        /// What comes after it.
        suffix: &'a [u8],
        /// The field, if the key is to hold a hash.
        field: Option<&'a [u8]>,
    },
    /// Nothing. Sorting by it keeps the collection's own order.
    Nothing,
}

/// The options of [`Reader::sort`]. The default sorts the elements as numbers, in ascending order.
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// db.set("scores").insert_many(["9", "10", "2"])?;
/// let highest = kv::sort::Sort::new().descending().limit(0, 1);
/// assert_eq!(db.sort("scores", &highest)?, [Some(b"10".to_vec())]);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Sort<'a> {
    by: Lookup<'a>,
    alphabetical: bool,
    descending: bool,
    skip: usize,
    take: usize,
    columns: Vec<Lookup<'a>>,
}

impl<'a> Sort<'a> {
    /// The default order.
    pub fn new() -> Self {
        let columns = Vec::new();
        Self {
            by: Lookup::Element,
            alphabetical: false,
            descending: false,
            skip: 0,
            take: usize::MAX,
            columns,
        }
    }

    /// Sorts by `weight`. A missing weight counts as 0, or comes first in an alphabetical sort.
    /// Elements of equal weight are in the order of their bytes.
    pub fn by(self, weight: Lookup<'a>) -> Self {
        Self { by: weight, ..self }
    }

    /// Compares weights as bytes, not as numbers.
    pub fn alphabetical(self) -> Self {
        Self { alphabetical: true, ..self }
    }

    /// Reverses the order.
    pub fn descending(self) -> Self {
        Self { descending: true, ..self }
    }

    /// Skips `skip` elements, and returns at most `take`.
    pub fn limit(self, skip: usize, take: usize) -> Self {
        Self { skip, take, ..self }
    }

    /// Adds a column. The result then has each element's columns in turn, instead of the elements.
    pub fn get(mut self, column: Lookup<'a>) -> Self {
        self.columns.push(column);
        self
    }

    pub(super) fn by_key(by: SortKey, descending: bool) -> Self {
        let alphabetical = by == SortKey::Bytes;
        let by = if by == SortKey::Position { Lookup::Nothing } else { Lookup::Element };
        Self { by, alphabetical, descending, ..Self::new() }
    }

    /// What to log in place of the result. A sort that looks up other keys has nothing, since
    /// replay would see those that had expired.
    fn formula(&self) -> Option<Formula> {
        let by = match self.by {
            Lookup::Element if self.alphabetical => SortKey::Bytes,
            Lookup::Element => SortKey::Number,
            Lookup::Nothing => SortKey::Position,
            Lookup::Key { .. } => return None,
        };
        let Self { descending, skip, take, .. } = *self;
        self.columns.is_empty().then_some(Formula::Sort { by, descending, skip, take })
    }
}

impl Default for Sort<'_> {
    fn default() -> Self {
        Self::new()
    }
}

/// A weight longer than this is copied only once, however often its element repeats.
const MAX_UNSHARED_WEIGHT_LEN: usize = 64;

#[derive(PartialEq, PartialOrd)]
enum Weight {
    Number(f64),
    Bytes(Option<Rc<[u8]>>),
}

impl ListView<'_> {
    /// Replaces the key's value, of any type, with the result of [sorting](Reader::sort) `source`,
    /// and returns its length. `None` is stored as an empty item.
    ///
    /// A set has no order of its own, so under [`Lookup::Nothing`] it is sorted alphabetically.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.set("sizes").insert_many(["10", "9"])?;
    /// assert_eq!(db.list("sorted").store_sorted("sizes", &kv::sort::Sort::new())?, 2);
    /// assert!(db.list("sorted").range(..)?.eq(["9", "10"]));
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn store_sorted(&mut self, source: impl AsRef<[u8]>, sort: &Sort<'_>) -> Result<usize> {
        let destination = self.at.key.get();
        self.at.keyspace.transaction_without_rollback(|keyspace| {
            let mut sort = sort.clone();
            if sort.by == Lookup::Nothing && keyspace.key(&source).kind() == Some(Kind::Set) {
                sort = sort.by(Lookup::Element).alphabetical();
            }
            let mut list = QuickList::empty(&keyspace.config);
            keyspace.sort_within_budget(source.as_ref(), &sort, |cell| {
                list.push_back(cell.unwrap_or(ValueRef::Bytes(&[])).to_bytes()?)?;
                Ok(())
            })?;
            let len = list.len();
            match sort.formula() {
                Some(formula) => {
                    keyspace.put_computed(destination, list.into(), None, || formula, &[&source])?
                }
                None => keyspace.put(destination, Content::Value(list.into()), None)?,
            }
            Ok(len)
        })
    }
}

impl Reader {
    /// Sorts the list, set or sorted set at `key`. A column that finds nothing is `None`.
    /// O(n + m log m) for the first m of n elements.
    ///
    /// Alphabetical weights, and then the columns, are copied. If either copy would reach twice the
    /// longest string allowed, or 32 times the size of the keyspace if that is more, the sort fails
    /// with [`Error::SortTooLarge`].
    ///
    /// ```
    /// # use kv::sort::{Lookup, Sort};
    /// # let mut db = kv::Keyspace::new();
    /// db.set("team").insert_many(["ann", "bob"])?;
    /// db.string_set_many([("age:ann", "41"), ("age:bob", "9")], kv::Expiry::Never)?;
    /// let by_age = Sort::new().by(Lookup::Key { prefix: b"age:", suffix: b"", field: None });
    /// assert_eq!(db.sort("team", &by_age)?, [Some(b"bob".to_vec()), Some(b"ann".to_vec())]);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn sort(&self, key: impl AsRef<[u8]>, sort: &Sort<'_>) -> Result<Vec<Option<Vec<u8>>>> {
        let mut cells = Vec::new();
        let copy = |cell: ValueRef<'_>| cell.to_bytes().map(Vec::from);
        self.sort_within_budget(key.as_ref(), sort, |cell| {
            cell.map(copy).transpose().map(|cell| cells.push(cell))
        })?;
        Ok(cells)
    }

    /// Like [`sort`](Self::sort), but passes each string to `visit` instead of copying it, and
    /// stops at the first error.
    ///
    /// ```
    /// # use kv::sort::Sort;
    /// # let mut db = kv::Keyspace::new();
    /// db.set("sizes").insert_many(["10", "9"])?;
    /// let mut lengths = Vec::new();
    /// db.sort_with("sizes", &Sort::new(), |cell| cell.unwrap().byte_len().map(|n| lengths.push(n)))?;
    /// assert_eq!(lengths, [1, 2]);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn sort_with<E: From<Error>>(
        &self,
        key: impl AsRef<[u8]>,
        sort: &Sort<'_>,
        visit: impl FnMut(Option<ValueRef<'_>>) -> Result<(), E>,
    ) -> Result<(), E> {
        let elements = self.sorted_elements(key.as_ref(), sort)?;
        self.visit_cells(&elements, sort, Touch::Yes, visit)
    }

    /// Measures the columns before `copy` sees any, so that a refusal has allocated nothing.
    fn sort_within_budget(
        &self,
        key: &[u8],
        sort: &Sort<'_>,
        copy: impl FnMut(Option<ValueRef<'_>>) -> Result<()>,
    ) -> Result<()> {
        let elements = self.sorted_elements(key, sort)?;
        if !sort.columns.is_empty() {
            let mut budget = self.sort_budget();
            self.visit_cells(&elements, sort, Touch::No, |cell| budget.spend(cell))?;
        }
        self.visit_cells(&elements, sort, Touch::Yes, copy)
    }

    fn visit_cells<E>(
        &self,
        elements: &[Vec<u8>],
        sort: &Sort<'_>,
        touch: Touch,
        mut visit: impl FnMut(Option<ValueRef<'_>>) -> Result<(), E>,
    ) -> Result<(), E> {
        let columns = if sort.columns.is_empty() { &[Lookup::Element][..] } else { &sort.columns };
        for element in elements {
            for &column in columns {
                self.look_up(column, element, touch, &mut visit)?;
            }
        }
        Ok(())
    }

    /// The elements within the limit, in the collection's own order.
    fn elements(&self, key: &[u8], sort: &Sort<'_>) -> Result<Vec<Vec<u8>>> {
        // Skip before mapping: the collections' own iterators have a fast `nth`, and `Map` has not.
        fn limited<T>(
            items: impl Iterator<Item = T>,
            sort: &Sort<'_>,
            copy: fn(T) -> Vec<u8>,
        ) -> Vec<Vec<u8>> {
            items.skip(sort.skip).take(sort.take).map(copy).collect()
        }
        fn directed<T>(
            items: impl DoubleEndedIterator<Item = T>,
            sort: &Sort<'_>,
            copy: fn(T) -> Vec<u8>,
        ) -> Vec<Vec<u8>> {
            if sort.descending {
                limited(items.rev(), sort, copy)
            } else {
                limited(items, sort, copy)
            }
        }

        match self.key(key).get() {
            None => Ok(Vec::new()),
            Some(ValueRef::List(list)) => Ok(directed(list.iter(), sort, |item| item.to_vec())),
            Some(ValueRef::SortedSet(set)) => {
                Ok(directed(set.iter(), sort, |(member, _)| member.to_vec()))
            }
            Some(ValueRef::Set(set)) => Ok(limited(set.iter(), sort, |member| member.to_vec())),
            Some(other) => Err(other.wrong_type(Kind::List)),
        }
    }

    fn sorted_elements(&self, key: &[u8], sort: &Sort<'_>) -> Result<Vec<Vec<u8>>> {
        if sort.by == Lookup::Nothing {
            return self.elements(key, sort);
        }
        let elements = self.elements(key, &Sort::new())?;
        let (mut budget, mut shared) = (self.sort_budget(), HashMap::<_, Rc<[u8]>>::new());
        let weigh = |element: Vec<u8>| {
            let weight = self.look_up(sort.by, &element, Touch::Yes, |weight| match weight {
                _ if !sort.alphabetical => number(weight),
                None => Ok(Weight::Bytes(None)),
                Some(_) if shared.contains_key(&element) => {
                    Ok(Weight::Bytes(shared.get(&element).cloned()))
                }
                Some(text) => {
                    budget.spend(weight)?;
                    let text: Rc<[u8]> = text.to_bytes()?.into();
                    if text.len() > MAX_UNSHARED_WEIGHT_LEN.max(element.len()) {
                        shared.insert(element.clone(), text.clone());
                    }
                    Ok(Weight::Bytes(Some(text)))
                }
            });
            Ok((weight?, element))
        };
        let mut weighted = elements.into_iter().map(weigh).collect::<Result<Vec<_>>>()?;

        let order = |first: &(Weight, Vec<u8>), second: &(Weight, Vec<u8>)| {
            let ascending = match (&first.0, &second.0) {
                (Weight::Bytes(Some(a)), Weight::Bytes(Some(b))) if Rc::ptr_eq(a, b) => {
                    Ordering::Equal
                }
                _ => first.partial_cmp(second).unwrap_or(Ordering::Equal),
            };
            if sort.descending { ascending.reverse() } else { ascending }
        };
        let end = sort.skip.saturating_add(sort.take);
        if end < weighted.len() {
            weighted.select_nth_unstable_by(end, order);
            weighted.truncate(end);
        }
        weighted.sort_unstable_by(order);
        Ok(weighted.into_iter().skip(sort.skip).map(|(_, element)| element).collect())
    }

    /// Many elements can name one huge string, so what is copied for them needs a bound.
    fn sort_budget(&self) -> Budget {
        let limit = (2 * self.keyspace.config.string_limit())
            .max(self.keyspace.heap_bytes().saturating_mul(32));
        // A logged sort has to replay under any settings.
        Budget { limit: if self.keyspace.mode.replaying { usize::MAX } else { limit }, spent: 0 }
    }

    /// Calls `visit` with the string that `lookup` names for `element`.
    fn look_up<R>(
        &self,
        lookup: Lookup<'_>,
        element: &[u8],
        touch: Touch,
        visit: impl FnOnce(Option<ValueRef<'_>>) -> R,
    ) -> R {
        let Lookup::Key { prefix, suffix, field } = lookup else {
            return visit((lookup == Lookup::Element).then_some(ValueRef::Bytes(element)));
        };
        let key = [prefix, element, suffix].concat();
        let value = match touch {
            Touch::Yes => self.key(&key).get(),
            Touch::No => self.key(&key).peek(),
        };
        match (value, field) {
            (Some(ValueRef::Hash(hash)), Some(field)) => {
                visit(hash.get(field).as_deref().map(ValueRef::Bytes))
            }
            (Some(value), None) if value.kind() == Kind::String => visit(Some(value)),
            _ => visit(None),
        }
    }
}

/// Whether a lookup counts as a use of its key.
#[derive(Clone, Copy)]
enum Touch {
    Yes,
    No,
}

struct Budget {
    limit: usize,
    spent: usize,
}

impl Budget {
    /// Counts a copy of `cell`.
    fn spend(&mut self, cell: Option<ValueRef<'_>>) -> Result<()> {
        let bytes = size_of::<Vec<u8>>() + cell.map_or(Ok(0), ValueRef::byte_len)?;
        self.spent = self.spent.saturating_add(bytes);
        if self.spent < self.limit {
            Ok(())
        } else {
            Err(Error::SortTooLarge { limit: self.limit })
        }
    }
}

fn number(weight: Option<ValueRef<'_>>) -> Result<Weight> {
    let Some(weight) = weight else { return Ok(Weight::Number(0.0)) };
    // No number holds a NUL, so a sparse bitmap is refused without expanding it.
    if matches!(weight, ValueRef::Bitmap(_))
        && weight.chunks(0..usize::MAX)?.any(|chunk| chunk.contains(&0))
    {
        return Err(Error::NotAFloat);
    }
    parse_f64(&weight.to_bytes()?).map(Weight::Number).ok_or(Error::NotAFloat)
}
