//! Sorting a collection, by its elements or by other keys that they name.

use std::cmp::Ordering;

use quicklist::QuickList;

use crate::entry::Content;
use crate::number::parse_float;
use crate::value::Create;
use crate::{Keyspace, Kind, Result, ValueRef};

/// What to take for an element: a weight to sort it by, or a column of the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lookup<'a> {
    /// The element itself.
    Element,
    /// The string at the key `prefix`, element, `suffix`, or a field of the hash there.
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

/// How to sort. The default is by the elements, as numbers, rising.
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

    /// Sorts by `weight`. A missing weight is 0 among numbers, and first among bytes. Elements of
    /// equal weight are in the order of their bytes.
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

    /// Leaves out the first `skip` elements, and all after the next `take`.
    pub fn limit(self, skip: usize, take: usize) -> Self {
        Self { skip, take, ..self }
    }

    /// Adds a column. The result has each element's columns in turn, or without any the elements.
    pub fn get(mut self, column: Lookup<'a>) -> Self {
        self.columns.push(column);
        self
    }
}

impl Default for Sort<'_> {
    fn default() -> Self {
        Self::new()
    }
}

#[derive(PartialEq, PartialOrd)]
enum Weight {
    Number(f64),
    Bytes(Option<Vec<u8>>),
}

impl Keyspace {
    /// Sorts the list, set or sorted set at `key`. A column that finds nothing is `None`.
    /// O(n + m log m) for the first m of n elements.
    ///
    /// The weights, and then the columns, are copied. That fails at twice the longest string allowed,
    /// or at 32 times the size of the keyspace if that is more.
    ///
    /// ```
    /// # use kv::sort::{Lookup, Sort};
    /// # let mut db = kv::Keyspace::new();
    /// db.set("team").insert_many(["ann", "bob"])?;
    /// db.set_strings([("age:ann", "41"), ("age:bob", "9")], kv::Expiry::Never)?;
    /// let by_age = Sort::new().by(Lookup::Key { prefix: b"age:", suffix: b"", field: None });
    /// assert_eq!(db.sort("team", &by_age)?, [Some(b"bob".to_vec()), Some(b"ann".to_vec())]);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn sort(&mut self, key: impl AsRef<[u8]>, sort: &Sort<'_>) -> Result<Vec<Option<Vec<u8>>>> {
        self.hold_time(|keyspace| {
            let elements = match sort.by {
                Lookup::Nothing => keyspace.elements(key.as_ref(), sort)?,
                _ => keyspace.sorted_elements(key.as_ref(), sort)?,
            };
            if sort.columns.is_empty() {
                return Ok(elements.into_iter().map(Some).collect());
            }
            let cells = elements
                .iter()
                .flat_map(|element| sort.columns.iter().map(move |&column| (column, element)));
            let mut budget = keyspace.sort_budget();
            cells.map(|(column, element)| keyspace.look_up(column, element, &mut budget)).collect()
        })
    }

    /// Replaces `destination` with a list of what [`sort`](Self::sort) gives, with empty items for
    /// `None`, and returns its length. A set, having no order to keep, is sorted by its bytes then.
    pub fn sort_into(
        &mut self,
        destination: impl AsRef<[u8]>,
        key: impl AsRef<[u8]>,
        sort: &Sort<'_>,
    ) -> Result<usize> {
        self.transaction(|keyspace| {
            let mut sort = sort.clone();
            if sort.by == Lookup::Nothing && keyspace.key(&key).kind() == Some(Kind::Set) {
                sort = sort.by(Lookup::Element).alphabetical();
            }
            let mut list = QuickList::empty(&keyspace.config);
            for item in keyspace.sort(key, &sort)? {
                list.push_back(item.unwrap_or_default())?;
            }
            let len = list.len();
            keyspace.put(keyspace.hashed(&destination), Content::Value(list.into()), None)?;
            Ok(len)
        })
    }

    /// The elements within the limit, in the collection's own order.
    fn elements(&mut self, key: &[u8], sort: &Sort<'_>) -> Result<Vec<Vec<u8>>> {
        fn copy(items: impl Iterator<Item: AsRef<[u8]>>, sort: &Sort<'_>) -> Vec<Vec<u8>> {
            items.skip(sort.skip).take(sort.take).map(|item| item.as_ref().to_vec()).collect()
        }
        fn directed(
            items: impl DoubleEndedIterator<Item: AsRef<[u8]>>,
            sort: &Sort<'_>,
        ) -> Vec<Vec<u8>> {
            if sort.descending { copy(items.rev(), sort) } else { copy(items, sort) }
        }

        match self.lookup(self.hashed(key)) {
            None => Ok(Vec::new()),
            Some(ValueRef::List(list)) => Ok(directed(list.iter(), sort)),
            Some(ValueRef::SortedSet(set)) => {
                Ok(directed(set.iter().map(|(member, _)| member), sort))
            }
            Some(ValueRef::Set(set)) => Ok(copy(set.iter(), sort)),
            Some(other) => Err(other.wrong_type(Kind::List)),
        }
    }

    fn sorted_elements(&mut self, key: &[u8], sort: &Sort<'_>) -> Result<Vec<Vec<u8>>> {
        let elements = self.elements(key, &Sort::new())?;
        let mut budget = self.sort_budget();
        let weigh = |element: Vec<u8>| {
            let weight = self.look_up(sort.by, &element, &mut budget)?;
            Ok((if sort.alphabetical { Weight::Bytes(weight) } else { number(weight)? }, element))
        };
        let mut weighed = elements.into_iter().map(weigh).collect::<Result<Vec<_>>>()?;

        let order = |first: &(Weight, Vec<u8>), second: &(Weight, Vec<u8>)| {
            let rising = first.partial_cmp(second).unwrap_or(Ordering::Equal);
            if sort.descending { rising.reverse() } else { rising }
        };
        let end = sort.skip.saturating_add(sort.take);
        if end < weighed.len() {
            weighed.select_nth_unstable_by(end, order);
            weighed.truncate(end);
        }
        weighed.sort_unstable_by(order);
        Ok(weighed.into_iter().skip(sort.skip).map(|(_, element)| element).collect())
    }

    /// Many elements can name one huge string, so what is copied for them needs a bound.
    fn sort_budget(&self) -> Budget {
        let limit = (2 * self.config.string_limit()).max(self.heap_bytes().saturating_mul(32));
        Budget { limit, spent: 0 }
    }

    fn look_up(
        &mut self,
        lookup: Lookup<'_>,
        element: &[u8],
        budget: &mut Budget,
    ) -> Result<Option<Vec<u8>>> {
        budget.spend(size_of::<Vec<u8>>())?;
        let Lookup::Key { prefix, suffix, field } = lookup else {
            return (lookup == Lookup::Element).then(|| budget.copy(element)).transpose();
        };
        let key = [prefix, element, suffix].concat();
        match (self.lookup(self.hashed(&key)), field) {
            (Some(ValueRef::Hash(hash)), Some(field)) => {
                hash.get(field).map(|value| budget.copy(&value)).transpose()
            }
            (Some(value), None) if value.kind() == Kind::String => {
                budget.spend(value.byte_len()?)?;
                Ok(Some(value.to_bytes()?.into()))
            }
            _ => Ok(None),
        }
    }
}

struct Budget {
    limit: usize,
    spent: usize,
}

impl Budget {
    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(bytes);
        if self.spent < self.limit {
            Ok(())
        } else {
            Err(crate::Error::SortTooLarge { limit: self.limit })
        }
    }

    fn copy(&mut self, bytes: &[u8]) -> Result<Vec<u8>> {
        self.spend(bytes.len()).map(|()| bytes.to_vec())
    }
}

fn number(weight: Option<Vec<u8>>) -> Result<Weight> {
    match weight.unwrap_or_default().as_slice() {
        [] => Ok(Weight::Number(0.0)),
        text => parse_float(text.trim_ascii_start()).map(Weight::Number),
    }
}
