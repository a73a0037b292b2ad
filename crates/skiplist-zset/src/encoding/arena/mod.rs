//! Where a large set keeps each member and its score, once.
//!
//! A record is a score's word and then the member's bytes. The records of a set that fits in cache
//! lie in one flat buffer, which is quickest to read and to fill. Copying more than that
//! would be a long pause, so a larger set has pages.

mod flat;
mod paged;

use flat::Flat;
pub(crate) use paged::Paged;

use super::Key;
use crate::Error;

const WORD: usize = size_of::<u64>();

/// The address of a record. Each kind of arena has its own use for the bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Handle(u32);

impl Handle {
    pub(crate) const NONE: Self = Self(u32::MAX);
}

#[derive(Clone)]
pub(crate) enum Arena {
    Flat(Flat),
    Paged(Paged),
}

/// A borrowed view of an arena's records, small enough for a loop to keep in registers.
#[derive(Clone, Copy)]
pub(crate) enum Records<'a> {
    Flat(&'a [u8]),
    Paged(&'a [paged::Page]),
}

impl<'a> Records<'a> {
    #[inline(always)]
    pub(crate) fn key(self, handle: Handle) -> Key<'a> {
        match self {
            Self::Flat(bytes) => read(bytes, flat::start(handle), flat::member_len(handle)),
            Self::Paged(pages) => paged::key(pages, handle),
        }
    }

    /// Starts loading a record, unless the arena is small enough to be in cache.
    #[inline(always)]
    pub(crate) fn prefetch(self, handle: Handle) {
        if let Self::Paged(pages) = self {
            paged::prefetch(pages, handle);
        }
    }
}

/// The record at `start`.
#[inline(always)]
fn read(bytes: &[u8], start: usize, member_len: usize) -> Key<'_> {
    let (word, member) = bytes[start..start + WORD + member_len].split_at(WORD);
    Key { word: u64::from_ne_bytes(*word.as_array().expect("eight bytes")), member }
}

impl Arena {
    /// An arena for `len` members that have `member_bytes` in all.
    pub(crate) fn with_capacity(len: usize, member_bytes: usize) -> Self {
        match len.saturating_mul(WORD).saturating_add(member_bytes) {
            bytes @ ..=flat::MAX_BYTES => Self::Flat(Flat::with_capacity(bytes)),
            _ => Self::Paged(Paged::default()),
        }
    }

    #[inline(always)]
    pub(crate) fn records(&self) -> Records<'_> {
        match self {
            Self::Flat(flat) => Records::Flat(flat.bytes()),
            Self::Paged(paged) => Records::Paged(paged.pages()),
        }
    }

    #[inline(always)]
    pub(crate) fn key(&self, handle: Handle) -> Key<'_> {
        self.records().key(handle)
    }

    #[inline]
    pub(crate) fn word(&self, handle: Handle) -> u64 {
        self.key(handle).word
    }

    #[inline]
    pub(crate) fn member(&self, handle: Handle) -> &[u8] {
        self.key(handle).member
    }

    #[inline]
    pub(crate) fn set_word(&mut self, handle: Handle, word: u64) {
        let record = match self {
            Self::Flat(flat) => flat.record_mut(handle),
            Self::Paged(paged) => paged.record_mut(handle),
        };
        record[..WORD].copy_from_slice(&word.to_ne_bytes());
    }

    /// Overwrites a record's word with the handle of its copy in another arena.
    pub(crate) fn set_forwarding(&mut self, handle: Handle, copy: Handle) {
        self.set_word(handle, copy.0.into());
    }

    pub(crate) fn forwarding(&self, handle: Handle) -> Handle {
        Handle(self.word(handle) as u32)
    }

    #[inline]
    pub(crate) fn outgrows_cache(&self) -> bool {
        matches!(self, Self::Paged(_))
    }

    #[inline]
    pub(crate) fn prefetch(&self, handle: Handle) {
        self.records().prefetch(handle);
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        match self {
            Self::Flat(flat) => flat.heap_bytes(),
            Self::Paged(paged) => paged.heap_bytes(),
        }
    }

    /// Whether `member` can be inserted. If not, the records have to move to a
    /// [successor](Self::successor) first.
    #[inline]
    pub(crate) fn accepts(&self, member: &[u8]) -> bool {
        !matches!(self, Self::Flat(flat) if !flat.accepts(member))
    }

    /// An empty arena that accepts this one's records, and then `member` if there is one.
    pub(crate) fn successor(&self, member: Option<&[u8]>) -> Self {
        match self {
            Self::Flat(flat)
                if member.is_none_or(|member| flat.is_worth_compacting_for(member)) =>
            {
                Self::Flat(Flat::with_capacity(flat.live_bytes()))
            }
            _ => Self::Paged(Paged::default()),
        }
    }

    #[inline]
    pub(crate) fn insert(&mut self, key: Key<'_>) -> Result<Handle, Error> {
        match self {
            Self::Flat(flat) => Ok(flat.push(key)),
            Self::Paged(paged) => paged.insert(key),
        }
    }

    /// Frees a record, and tells whether it is time to compact.
    #[inline]
    pub(crate) fn remove(&mut self, handle: Handle) -> bool {
        match self {
            Self::Flat(flat) => flat.remove(handle),
            Self::Paged(paged) => paged.remove(handle),
        }
    }

    /// Frees the room that was set aside for growth.
    pub(crate) fn shrink_to_fit(&mut self) {
        match self {
            Self::Flat(flat) => flat.shrink_to_fit(),
            Self::Paged(paged) => paged.shrink_to_fit(),
        }
    }

    /// Checks the bookkeeping against the handles that are in use.
    pub(crate) fn check(&self, handles: impl Iterator<Item = Handle>) -> Result<(), &'static str> {
        match self {
            Self::Flat(flat) => flat.check(handles),
            Self::Paged(paged) => paged.check(handles.count()),
        }
    }
}
