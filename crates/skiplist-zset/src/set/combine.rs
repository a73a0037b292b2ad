//! Union, intersection and difference.

use alloc::vec::Vec;
use core::fmt;
use core::hash::BuildHasher;
use core::ops::ControlFlow;

use crate::encoding::Key;
use crate::{Config, Error, Score, SortedSet};

/// Distinct members with scores: an input of a [`Combination`].
///
/// A [`SortedSet`] is one, and so is a [`dict::Set`], whose scores are all 1.
///
/// ```
/// use skiplist_zset::{Combination, SortedSet};
///
/// let points = SortedSet::from([("ann", 310.0), ("bob", 125.0)]);
/// let friends = dict::Set::from_iter(["bob", "cid"]);
/// let among_friends = Combination::new().input(&points).weighted(&friends, 0.0).intersection()?;
/// assert_eq!(among_friends, SortedSet::from([("bob", 125.0)]));
/// # Ok::<(), skiplist_zset::Error>(())
/// ```
pub trait Source<S> {
    /// The number of members.
    fn len(&self) -> usize;

    /// Whether there are no members.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A member's score.
    fn score(&self, member: &[u8]) -> Option<S>;

    /// Calls `visit` once for each member, in any order, until it breaks.
    fn visit(&self, visit: &mut dyn FnMut(&[u8], S) -> ControlFlow<()>);

    /// A number that only sources with the same members share, if there is one. It lets
    /// [`Combination::difference`] see without reading a member that a set is subtracted from itself.
    ///
    /// The sets return their own addresses. That is not the default, since a struct has the address
    /// of its first field.
    fn identity(&self) -> Option<usize> {
        None
    }
}

impl<S: Score, H: BuildHasher> Source<S> for SortedSet<S, H> {
    fn len(&self) -> usize {
        self.len()
    }

    fn score(&self, member: &[u8]) -> Option<S> {
        self.score(member)
    }

    fn visit(&self, visit: &mut dyn FnMut(&[u8], S) -> ControlFlow<()>) {
        _ = self.iter().try_for_each(|(member, score)| visit(member, score));
    }

    fn identity(&self) -> Option<usize> {
        Some(core::ptr::from_ref(self).addr())
    }
}

/// A plain set counts as one whose scores are all 1.
impl<S: Score> Source<S> for dict::Set {
    fn len(&self) -> usize {
        self.len()
    }

    fn score(&self, member: &[u8]) -> Option<S> {
        self.contains(member).then_some(S::UNIT_SCORE)
    }

    fn visit(&self, visit: &mut dyn FnMut(&[u8], S) -> ControlFlow<()>) {
        _ = self.iter().try_for_each(|member| visit(&member, S::UNIT_SCORE));
    }

    fn identity(&self) -> Option<usize> {
        Some(core::ptr::from_ref(self).addr())
    }
}

/// How the weighted scores that a member has in several inputs become one.
///
/// ```
/// use skiplist_zset::{Aggregate, Combination, SortedSet};
///
/// let (monday, tuesday) = (SortedSet::from([("ann", 3.0)]), SortedSet::from([("ann", 5.0)]));
/// let best = Combination::new().input(&monday).input(&tuesday).aggregate(Aggregate::Max).union()?;
/// assert_eq!(best.score("ann"), Some(5.0));
/// # Ok::<(), skiplist_zset::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Aggregate {
    /// Their sum, taken from the smallest input to the largest.
    #[default]
    Sum,
    /// The lowest.
    Min,
    /// The highest.
    Max,
    /// Scores are ignored, and the weights of the inputs that have the member are summed.
    Count,
}

/// What a [`Combination`] does where arithmetic gives NaN, as `inf + -inf` and `inf * 0` do.
///
/// ```
/// use skiplist_zset::{Combination, Error, OnNan, SortedSet};
///
/// let pinned = SortedSet::from([("ann", f64::INFINITY)]);
/// let zeroed = Combination::new().weighted(&pinned, 0.0);
/// assert_eq!(zeroed.union(), Err(Error::NotANumber));
/// assert_eq!(zeroed.on_nan(OnNan::Zero).union()?.score("ann"), Some(0.0));
/// # Ok::<(), skiplist_zset::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OnNan {
    /// Fail with [`Error::NotANumber`].
    #[default]
    Fail,
    /// Go on with zero, as Redis does.
    Zero,
}

#[derive(Clone, Copy)]
struct Input<'a, S> {
    source: &'a dyn Source<S>,
    weight: S,
}

impl<S> Input<'_, S> {
    /// Calls `visit` for each member until it fails.
    fn try_visit<E>(&self, mut visit: impl FnMut(&[u8], S) -> Result<(), E>) -> Result<(), E> {
        let mut result = Ok(());
        self.source.visit(&mut |member, score| {
            result = visit(member, score);
            if result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        result
    }
}

/// Several weighted inputs, of which to take the union, the intersection or the difference.
///
/// ```
/// use skiplist_zset::{Combination, SortedSet};
///
/// let today = SortedSet::from([("rust", 4.0), ("redis", 1.0)]);
/// let yesterday = SortedSet::from([("redis", 8.0), ("go", 2.0)]);
/// let trending = Combination::new().input(&today).weighted(&yesterday, 0.5).union()?;
/// assert_eq!(trending, SortedSet::from([("go", 1.0), ("rust", 4.0), ("redis", 5.0)]));
/// # Ok::<(), skiplist_zset::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "a combination only describes its inputs"]
pub struct Combination<'a, S = f64> {
    inputs: Vec<Input<'a, S>>,
    aggregate: Aggregate,
    on_nan: OnNan,
    config: Config,
}

impl<'a, S: Score> Combination<'a, S> {
    /// No inputs yet, scores summed, NaN an error, and a result with the default settings.
    pub fn new() -> Self {
        let (aggregate, on_nan, config) = Default::default();
        Self { inputs: Vec::new(), aggregate, on_nan, config }
    }

    /// Adds an input with weight 1.
    pub fn input(self, source: &'a dyn Source<S>) -> Self {
        self.weighted(source, S::UNIT_SCORE)
    }

    /// Adds an input whose scores are multiplied by `weight`.
    pub fn weighted(mut self, source: &'a dyn Source<S>, weight: S) -> Self {
        self.inputs.push(Input { source, weight });
        self
    }

    /// Sets how a member's scores become one.
    pub fn aggregate(self, aggregate: Aggregate) -> Self {
        Self { aggregate, ..self }
    }

    /// Sets what happens where arithmetic gives NaN.
    pub fn on_nan(self, on_nan: OnNan) -> Self {
        Self { on_nan, ..self }
    }

    /// Sets the settings of the result.
    pub fn config(self, config: Config) -> Self {
        Self { config, ..self }
    }

    /// The members that are in any input. O(n + r log r), for n members in all and r in the result.
    ///
    /// # Errors
    ///
    /// [`Error::NotANumber`] for a NaN weight or, unless [`OnNan::Zero`] is set, a NaN result;
    /// [`Error::Overflow`] for an integer one out of range; [`Error::Full`].
    pub fn union(&self) -> Result<SortedSet<S>, Error> {
        let inputs = self.validated_by_len()?;
        let mut result = SortedSet::with_config(self.config);
        result.rebuild(inputs.last().map_or(0, |largest| largest.source.len()), |builder| {
            inputs.iter().try_for_each(|input| {
                input.try_visit(|member, score| {
                    let score = self.weigh(score, input.weight)?;
                    let key = Key { word: score.to_word()?, member };
                    builder.merge(key, |word| self.fold(S::from_word(word), score)?.to_word())
                })
            })
        })?;
        Ok(result)
    }

    /// The members that are in every input. O(m k + r log r), for k inputs, m members in the
    /// smallest and r in the result.
    ///
    /// # Errors
    ///
    /// As [`union`](Self::union).
    pub fn intersection(&self) -> Result<SortedSet<S>, Error> {
        let inputs = self.validated_by_len()?;
        let mut result = SortedSet::with_config(self.config);
        let Some((smallest, others)) = inputs.split_first() else { return Ok(result) };
        result.rebuild(0, |builder| {
            smallest.try_visit(|member, score| {
                // An arithmetic error is reported only for a member that is in every input.
                let mut total = self.weigh(score, smallest.weight);
                for other in others {
                    let Some(score) = other.source.score(member) else { return Ok(()) };
                    total = total.and_then(|sum| self.fold(sum, self.weigh(score, other.weight)?));
                }
                builder.merge(Key { word: total?.to_word()?, member }, Ok)
            })
        })?;
        Ok(result)
    }

    /// How many members are in every input, counting no further than `limit`. O(m k), for k inputs
    /// and m members in the smallest.
    pub fn intersection_len(&self, limit: usize) -> usize {
        let inputs = self.sorted_by_len();
        let Some((smallest, others)) = inputs.split_first().filter(|_| limit > 0) else { return 0 };
        let mut count = 0;
        smallest.source.visit(&mut |member, _| {
            count += usize::from(others.iter().all(|other| other.source.score(member).is_some()));
            if count < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        count
    }

    /// The members of the first input that are in no other, with their scores there; weights and
    /// the aggregate play no part. O(n), for n members in all, if the first input is sorted.
    /// If the first set is also one of the others, no member is read.
    ///
    /// # Errors
    ///
    /// What [`SortedSet::insert`] would report of an entry of the first input.
    pub fn difference(&self) -> Result<SortedSet<S>, Error> {
        let mut result = SortedSet::with_config(self.config);
        let Some((first, others)) = self.inputs.split_first() else { return Ok(result) };
        let identity = first.source.identity();
        if identity.is_some() && others.iter().any(|other| other.source.identity() == identity) {
            return Ok(result);
        }
        // Looking each member up in many small inputs would be quadratic, so those are merged
        // into one first.
        let (mut large, small): (Vec<&Input<'_, S>>, Vec<_>) =
            others.iter().partition(|other| other.source.len() >= first.source.len() / 4);
        large.sort_by_key(|other| core::cmp::Reverse(other.source.len()));
        let gathered = small.iter().fold(Combination::new(), |all, other| all.input(other.source));
        let gathered = gathered.aggregate(Aggregate::Count).union()?;
        result.rebuild(0, |builder| {
            first.try_visit(|member, score| {
                if gathered.contains(member)
                    || large.iter().any(|it| it.source.score(member).is_some())
                {
                    return Ok(());
                }
                builder.merge(Key { word: score.to_word()?, member }, Ok)
            })
        })?;
        Ok(result)
    }

    fn sorted_by_len(&self) -> Vec<Input<'a, S>> {
        let mut inputs = self.inputs.clone();
        inputs.sort_by_key(|input| input.source.len());
        inputs
    }

    fn validated_by_len(&self) -> Result<Vec<Input<'a, S>>, Error> {
        self.inputs.iter().try_for_each(|input| input.weight.to_word().map(drop))?;
        Ok(self.sorted_by_len())
    }

    fn weigh(&self, score: S, weight: S) -> Result<S, Error> {
        if self.aggregate == Aggregate::Count {
            Ok(weight)
        } else {
            self.apply_on_nan(score.times(weight))
        }
    }

    fn fold(&self, total: S, score: S) -> Result<S, Error> {
        match self.aggregate {
            Aggregate::Sum | Aggregate::Count => self.apply_on_nan(total.plus(score)),
            Aggregate::Min => Ok(if score < total { score } else { total }),
            Aggregate::Max => Ok(if score > total { score } else { total }),
        }
    }

    fn apply_on_nan(&self, computed: Result<S, Error>) -> Result<S, Error> {
        match (computed, self.on_nan) {
            (Err(Error::NotANumber), OnNan::Zero) => Ok(S::ZERO_SCORE),
            (computed, _) => computed,
        }
    }
}

impl<S: Score> Default for Combination<'_, S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S: Score> fmt::Debug for Combination<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Combination")
            .field("weights", &self.inputs.iter().map(|input| input.weight).collect::<Vec<_>>())
            .field("aggregate", &self.aggregate)
            .field("on_nan", &self.on_nan)
            .finish_non_exhaustive()
    }
}
