//! The trait that puts an encoding into a comparison.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::Timer;

/// One way to hold the data `D`. `examples/sorted_array.rs` has one for [`Ids`](crate::Ids).
///
/// ```
/// use lab::{Comparison, Contents, Encoding, Items, Timer, Unsuitable};
///
/// struct Vectors;
///
/// impl Encoding<Items> for Vectors {
///     type Built = Vec<Vec<u8>>;
///
///     fn name(&self) -> String {
///         "Vec<Vec<u8>>".to_owned()
///     }
///     fn build(&self, items: &Items) -> Result<Self::Built, Unsuitable> {
///         Ok(items.iter().map(Vec::from).collect())
///     }
///     fn heap_bytes(&self, list: &Self::Built) -> usize {
///         list.capacity() * size_of::<Vec<u8>>() + list.iter().map(Vec::capacity).sum::<usize>()
///     }
///     fn contents(&self, list: &Self::Built) -> Contents {
///         Contents::list(list)
///     }
///     fn operate(&self, list: &mut Self::Built, _: &Items, timer: &mut Timer) {
///         timer.time("index", |at| list[at].last().copied());
///     }
/// }
///
/// let report = Comparison::empty().with(Vectors).run(&Items::from_iter(["a", "b"]))?;
/// assert!(report.rows()[0].result.as_ref().is_ok_and(|it| it.operation("index").is_some()));
/// # Ok::<(), lab::Error>(())
/// ```
pub trait Encoding<D> {
    /// The structure that holds the data.
    type Built;

    /// The name of its row, with any settings.
    fn name(&self) -> String;

    /// Puts all the data into a new structure. This is timed, and may be called several times.
    ///
    /// # Errors
    ///
    /// Says why the encoding cannot suit the data, before spending time or memory on it.
    fn build(&self, data: &D) -> Result<Self::Built, Unsuitable>;

    /// The bytes that the structure has allocated. Its own size is added to them.
    ///
    /// Under a [`Meter`](crate::Meter), what [`free`](Self::free) gives back is counted instead.
    fn heap_bytes(&self, built: &Self::Built) -> usize;

    /// Frees the structure. If only a part of it is the encoding's, frees that and returns the rest.
    fn free(&self, built: Self::Built) -> Option<Self::Built> {
        drop(built);
        None
    }

    /// Reads back what the structure holds.
    fn contents(&self, built: &Self::Built) -> Contents;

    /// Times the typical operations. They may change the structure, but should keep its size.
    /// Operations with the same name share a column.
    fn operate(&self, built: &mut Self::Built, data: &D, timer: &mut Timer);
}

/// Why an encoding cannot suit the data.
///
/// ```
/// let reason = lab::Unsuitable::new("it holds only integers");
/// assert_eq!(reason.to_string(), "it holds only integers");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unsuitable(String);

impl Unsuitable {
    /// Gives the reason, in words that can follow "unsuitable:".
    pub fn new(reason: impl fmt::Display) -> Self {
        Self(reason.to_string())
    }
}

/// A summary of what a structure holds. All exact encodings of a comparison must give equal ones.
///
/// ```
/// use lab::Contents;
///
/// assert_eq!(Contents::set(["a", "b"]), Contents::set(["b", "a"]));
/// assert_ne!(Contents::list(["a", "b"]), Contents::list(["b", "a"]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contents {
    pub(crate) len: usize,
    pub(crate) kind: ContentsKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ContentsKind {
    Set { digest: u64 },
    Sequence { digest: u64 },
    Estimate { standard_error: f64 },
    Bookkeeping,
}

impl Contents {
    /// Distinct values in any order, as for [`Ids`](crate::Ids). Give an integer in decimal.
    pub fn set(values: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        let (len, digest) = values.into_iter().fold((0, 0_u64), |(len, digest), value| {
            let mut hasher = DefaultHasher::new();
            hasher.write(value.as_ref());
            (len + 1, digest.wrapping_add(hasher.finish()))
        });
        Self { len, kind: ContentsKind::Set { digest } }
    }

    /// The items of a list, in order, as for [`Items`](crate::Items).
    pub fn list(items: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        Self::sequence(items, |item, hasher| item.as_ref().hash(hasher))
    }

    /// Members in the order of their scores and then their bytes, as for [`Scores`](crate::Scores).
    pub fn sorted_set(members: impl IntoIterator<Item = (impl AsRef<[u8]>, f64)>) -> Self {
        // Adding zero makes -0 and 0 the same.
        Self::sequence(members, |(member, score), hasher| {
            (member.as_ref(), (score + 0.0).to_bits()).hash(hasher);
        })
    }

    /// The names and values of each entry, in order, as for [`Events`](crate::Events).
    pub fn stream(
        entries: impl IntoIterator<Item: IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>>,
    ) -> Self {
        Self::sequence(entries, |fields, hasher| {
            fields
                .into_iter()
                .for_each(|(name, value)| (name.as_ref(), value.as_ref()).hash(hasher));
        })
    }

    /// An estimated number of distinct values, with the relative error that is to be expected.
    pub fn estimate(count: usize, standard_error: f64) -> Self {
        Self { len: count, kind: ContentsKind::Estimate { standard_error } }
    }

    /// Metadata, such as a stream's pending list. It is not checked against the data, and never
    /// advised.
    pub fn bookkeeping(records: usize) -> Self {
        Self { len: records, kind: ContentsKind::Bookkeeping }
    }

    fn sequence<T>(
        items: impl IntoIterator<Item = T>,
        feed: impl Fn(T, &mut DefaultHasher),
    ) -> Self {
        let mut hasher = DefaultHasher::new();
        let len = items.into_iter().map(|item| feed(item, &mut hasher)).count();
        Self { len, kind: ContentsKind::Sequence { digest: hasher.finish() } }
    }

    pub(crate) fn is_exact(self) -> bool {
        matches!(self.kind, ContentsKind::Set { .. } | ContentsKind::Sequence { .. })
    }
}
