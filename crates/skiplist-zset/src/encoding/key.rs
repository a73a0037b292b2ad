//! Entries as the encodings see them, and places between them.

use crate::Score;

/// A score word and a member. The derived order is the order of the set.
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

/// A place between two entries, described so that a search can find it.
#[derive(Clone, Copy)]
pub(crate) enum Cut<'a> {
    /// Just before the first entry that is not less than this key.
    Before(Key<'a>),
    /// Just after this key.
    After(Key<'a>),
    /// Before or after a member, whatever the scores.
    Member { member: &'a [u8], after: bool },
}

impl<'a> Cut<'a> {
    /// The place before all entries that have this score word or a higher one.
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

    /// Whether `key` lies before this place.
    #[inline]
    pub(crate) fn follows(self, key: Key<'_>) -> bool {
        match self {
            Self::Before(own) => key < own,
            Self::After(own) => key <= own,
            Self::Member { member, after: true } => key.member <= member,
            Self::Member { member, after: false } => key.member < member,
        }
    }
}
