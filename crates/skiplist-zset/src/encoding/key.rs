//! Entries as the encodings see them, and boundaries between them.

use crate::Score;

/// A member and its score's word, which is the score's order-preserving encoding as a `u64`.
/// The derived order is the order of the set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key<'a> {
    pub(crate) word: u64,
    pub(crate) member: &'a [u8],
}

impl<'a> Key<'a> {
    #[inline]
    pub(crate) fn entry<S: Score>(self) -> (&'a [u8], S) {
        (self.member, S::from_word(self.word))
    }
}

/// A point between two entries, for a search to find.
#[derive(Clone, Copy)]
pub(crate) enum Boundary<'a> {
    /// Just before the first entry that is not less than this key.
    Before(Key<'a>),
    /// Just after this key.
    After(Key<'a>),
    /// Before or after a member, whatever the scores.
    Member { member: &'a [u8], after: bool },
}

impl<'a> Boundary<'a> {
    /// The boundary before all entries that have this score word or a higher one.
    #[inline]
    pub(crate) fn before_word(word: u64) -> Self {
        Self::Before(Key { word, member: &[] })
    }

    /// The word that decides most comparisons, if scores count.
    #[inline]
    pub(crate) fn word(self) -> Option<u64> {
        match self {
            Self::Before(key) | Self::After(key) => Some(key.word),
            Self::Member { .. } => None,
        }
    }

    #[inline]
    pub(crate) fn member(self) -> &'a [u8] {
        match self {
            Self::Before(key) | Self::After(key) => key.member,
            Self::Member { member, .. } => member,
        }
    }

    /// Whether this boundary comes after `key`.
    #[inline]
    pub(crate) fn is_after(self, key: Key<'_>) -> bool {
        match self {
            Self::Before(own) => key < own,
            Self::After(own) => key <= own,
            Self::Member { member, after: true } => key.member <= member,
            Self::Member { member, after: false } => key.member < member,
        }
    }
}
