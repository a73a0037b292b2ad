//! Reading a hash without its expired fields.

use alloc::vec::Vec;
use core::fmt;
use core::hash::BuildHasher;

use pack::Item;
use rand::{Rng, RngExt};

use super::iter::Source;
use super::{Field, Hash, Iter, Repr};
use crate::SipState;
use crate::sample::{self, Population};

/// How many expired fields a random pick may draw before it picks from an iteration of the live ones instead.
const PICK_ATTEMPTS: usize = 256;

/// A [`Hash`](struct@Hash) as of some time: its reads leave out the fields that have expired but are not yet removed.
///
/// Costs are those of the same reads on the hash, except where a method says otherwise.
///
/// ```
/// let mut session = dict::Hash::from([("user", "ann"), ("code", "4821")]);
/// session.set_deadline("code", Some(60));
/// let later = session.as_of(60);
/// assert_eq!((later.len(), later.contains("code")), (1, false));
/// assert_eq!(session.len(), 2);
/// ```
pub struct Live<'a, S = SipState> {
    pub(super) hash: &'a Hash<S>,
    /// `None` if there is nothing to leave out.
    pub(super) now: Option<u64>,
}

impl<'a, S> Live<'a, S> {
    /// The hash under the view, with its expired fields. O(1).
    #[inline]
    pub fn as_hash(self) -> &'a Hash<S> {
        self.hash
    }

    /// The number of fields. O(1) if none or all have expired; otherwise a step for every few hundred deadlines.
    #[inline]
    pub fn len(self) -> usize {
        let expired = match (self.now, &self.hash.repr) {
            (None, _) => 0,
            (Some(now), Repr::Packed(packed)) => {
                packed.iter().filter(|field| field.is_expired(now)).count()
            }
            (Some(now), Repr::Table(large)) => large.store.count_expired(now),
        };
        self.hash.len() - expired
    }

    /// Whether there are no fields. O(1).
    #[inline]
    pub fn is_empty(self) -> bool {
        match (self.now, &self.hash.repr) {
            (Some(now), Repr::Table(large)) => large.store.is_all_expired(now),
            _ => self.len() == 0,
        }
    }

    /// The earliest deadline of a field that has not expired. O(log n).
    #[inline]
    pub fn next_deadline(self) -> Option<u64> {
        match (self.now, &self.hash.repr) {
            (None, _) => self.hash.next_deadline(),
            (Some(now), Repr::Packed(packed)) => {
                packed.iter().filter_map(|field| field.deadline).filter(|&at| at > now).min()
            }
            (Some(now), Repr::Table(large)) => large.store.next_deadline_after(now),
        }
    }

    #[inline]
    fn shows(self, field: &Field<'_>) -> bool {
        !self.now.is_some_and(|now| field.is_expired(now))
    }
}

impl<'a, S: BuildHasher> Live<'a, S> {
    /// See [`Hash::iter`]. O(1) for each field that it yields. If most have expired, it starts by listing the others,
    /// which adds a step for every few hundred expired ones.
    #[inline]
    pub fn iter(self) -> Iter<'a> {
        let (mut fields, remaining) = (self.hash.iter(), self.len());
        if let (Repr::Table(large), Some(now)) = (&self.hash.repr, self.now)
            && remaining < self.hash.len() / 2
        {
            fields.source = Source::Unexpired(large.store.unexpired(&self.hash.hasher, now));
        }
        (fields.now, fields.remaining) = (self.now, remaining);
        fields
    }

    /// A copy of the hash without its expired fields. O(log n) for each of those or for each of the others, whichever
    /// are fewer.
    ///
    /// ```
    /// let mut session = dict::Hash::from_iter([("user", "ann"), ("code", "4821")]);
    /// session.set_deadline("code", Some(60));
    /// assert_eq!(session.as_of(60).to_hash(), dict::Hash::from_iter([("user", "ann")]));
    /// ```
    pub fn to_hash(self) -> Hash<S>
    where
        S: Clone,
    {
        if self.len() >= self.hash.len() / 2 {
            let mut copy = self.hash.clone();
            if let Some(now) = self.now {
                copy.expire(now, usize::MAX);
            }
            return copy;
        }
        let mut copy = Hash::with_config_and_hasher(self.hash.config(), self.hash.hasher.clone());
        for Field { name, value, deadline } in self {
            copy.put(&name, &value, deadline.into());
        }
        copy
    }

    /// See [`Hash::random`]. O(1) expected, or the cost of [`iter`](Self::iter) if nearly all fields have expired.
    pub fn random<R: Rng + ?Sized>(self, rng: &mut R) -> Option<Field<'a>> {
        if let Repr::Table(large) = &self.hash.repr {
            let mut picks =
                (0..PICK_ATTEMPTS).map_while(|_| large.store.random(rng)).map(Field::from_record);
            if let Some(field) = picks.find(|field| self.shows(field)) {
                return Some(field);
            }
        }
        let mut fields = self.iter();
        fields.nth(rng.random_range(0..=fields.len().checked_sub(1)?))
    }

    /// See [`Hash::choices`]. O(1) a pick.
    pub fn choices<R: Rng>(self, rng: R) -> impl Iterator<Item = Field<'a>> {
        sample::repeating(self, rng)
    }

    /// See [`Hash::get`]. O(1).
    #[inline]
    pub fn get(self, name: impl AsRef<[u8]>) -> Option<Item<'a>> {
        self.get_with_deadline(name).map(|(value, _)| value)
    }

    /// See [`Hash::get_with_deadline`]. O(1).
    #[inline]
    pub fn get_with_deadline(self, name: impl AsRef<[u8]>) -> Option<(Item<'a>, Option<u64>)> {
        let is_live = |deadline: Option<u64>| {
            deadline.zip(self.now).is_none_or(|(deadline, now)| now < deadline)
        };
        self.hash.get_with_deadline(name).filter(|&(_, deadline)| is_live(deadline))
    }

    /// See [`Hash::contains`]. O(1).
    #[inline]
    pub fn contains(self, name: impl AsRef<[u8]>) -> bool {
        self.get(name).is_some()
    }

    /// See [`Hash::scan`]. O(`count`).
    pub fn scan(self, cursor: u64, count: usize, mut visit: impl FnMut(Field<'a>)) -> u64 {
        let Repr::Table(large) = &self.hash.repr else {
            self.iter().for_each(visit);
            return 0;
        };
        large.store.scan(&self.hash.hasher, cursor, count, |record| {
            let field = Field::from_record(record);
            if self.shows(&field) {
                visit(field);
            }
        })
    }

    /// See [`Hash::sample`]. O(`count`) expected.
    pub fn sample<R: Rng + ?Sized>(self, rng: &mut R, count: usize) -> Vec<Field<'a>> {
        sample::distinct(self, &self.hash.hasher, rng, count)
    }
}

impl<'a, S: BuildHasher> Population<'a> for Live<'a, S> {
    type Element = Field<'a>;

    fn size(self) -> usize {
        self.len()
    }

    fn elements(self) -> impl Iterator<Item = Field<'a>> {
        self.iter()
    }

    fn has_random_access(self) -> bool {
        matches!(self.hash.repr, Repr::Table(_))
            && self.len() * (PICK_ATTEMPTS / 8) > self.hash.len()
    }

    fn pick<R: Rng + ?Sized>(self, rng: &mut R) -> Option<Field<'a>> {
        self.random(rng)
    }

    fn name(field: Field<'a>) -> Item<'a> {
        field.name
    }
}

/// A view of every field, expired or not.
impl<'a, S> From<&'a Hash<S>> for Live<'a, S> {
    #[inline]
    fn from(hash: &'a Hash<S>) -> Self {
        hash.whole()
    }
}

/// The same as [`Live::as_hash`].
impl<'a, S> From<Live<'a, S>> for &'a Hash<S> {
    #[inline]
    fn from(live: Live<'a, S>) -> Self {
        live.hash
    }
}

/// Views are equal if they show the same names, values and deadlines.
impl<S: BuildHasher> PartialEq for Live<'_, S> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len()
            && self.iter().all(|field| {
                other.get_with_deadline(field.name) == Some((field.value, field.deadline))
            })
    }
}

impl<S: BuildHasher> Eq for Live<'_, S> {}

impl<S> Clone for Live<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Live<'_, S> {}

impl<S> fmt::Debug for Live<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut map = f.debug_map();
        for Field { name, value, deadline } in self.hash.iter().filter(|it| self.shows(it)) {
            match deadline {
                Some(deadline) => map.entry(&name, &format_args!("{value:?} until {deadline}")),
                None => map.entry(&name, &value),
            };
        }
        map.finish()
    }
}

impl<'a, S: BuildHasher> IntoIterator for Live<'a, S> {
    type Item = Field<'a>;
    type IntoIter = Iter<'a>;

    fn into_iter(self) -> Iter<'a> {
        self.iter()
    }
}
