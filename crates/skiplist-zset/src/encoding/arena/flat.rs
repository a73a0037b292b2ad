//! Records end to end in one buffer.
//!
//! ```text
//! handle   [ offset: 19 bits | member's length: 13 bits ]
//! buffer   [ word | member ][ word | longer member ][ garbage ][ word | member ] ...
//! ```
//!
//! A removed record stays as garbage. When there is too much, the owner copies the others to a new
//! arena.

use alloc::vec::Vec;
use core::ops::Range;

use dict::cow::CowVec;
use pack::size_class;

use super::{Handle, WORD};
use crate::encoding::Key;
use crate::error::ensure;
use crate::skiplist::CACHED_BYTES;

pub(super) const MAX_BYTES: usize = CACHED_BYTES;
const LEN_BITS: u32 = u32::BITS - MAX_BYTES.ilog2();
/// Less garbage than this is not worth a compaction.
const MIN_GARBAGE: usize = 384;

#[inline(always)]
pub(super) fn start(Handle(bits): Handle) -> usize {
    (bits >> LEN_BITS) as usize
}

#[inline(always)]
pub(super) fn member_len(Handle(bits): Handle) -> usize {
    bits as usize % (1 << LEN_BITS)
}

/// Where a record lies in the buffer.
#[inline]
fn span(handle: Handle) -> Range<usize> {
    start(handle)..start(handle) + WORD + member_len(handle)
}

#[derive(Clone)]
pub(crate) struct Flat {
    bytes: CowVec<u8>,
    garbage: usize,
}

impl Flat {
    pub(super) fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes).into(), garbage: 0 }
    }

    #[inline(always)]
    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline]
    pub(super) fn record_mut(&mut self, handle: Handle) -> &mut [u8] {
        &mut self.bytes.to_mut()[span(handle)]
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.bytes.heap_bytes()
    }

    pub(super) fn live_bytes(&self) -> usize {
        self.bytes.len() - self.garbage
    }

    #[inline]
    pub(super) fn accepts(&self, member: &[u8]) -> bool {
        member.len() < 1 << LEN_BITS && self.bytes.len() + WORD + member.len() <= MAX_BYTES
    }

    /// Whether dropping the garbage makes room for `member`, and for enough others to pay for it.
    pub(super) fn is_worth_compacting_for(&self, member: &[u8]) -> bool {
        member.len() < 1 << LEN_BITS && self.live_bytes() <= MAX_BYTES / 4 * 3
    }

    /// Adds a record that the arena [accepts](Self::accepts).
    #[inline]
    pub(super) fn push(&mut self, Key { word, member }: Key<'_>) -> Handle {
        let bytes = self.bytes.to_mut();
        let (start, len) = (bytes.len(), WORD + member.len());
        if bytes.capacity() - start < len {
            bytes.reserve_exact(size_class(start + len) - start);
        }
        bytes.extend_from_slice(&word.to_ne_bytes());
        bytes.extend_from_slice(member);
        Handle((start << LEN_BITS | member.len()) as u32)
    }

    /// Tells whether there is too much garbage now.
    #[inline]
    pub(super) fn remove(&mut self, handle: Handle) -> bool {
        self.garbage += span(handle).len();
        self.is_sparse()
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.bytes.to_mut().shrink_to_fit();
    }

    #[inline]
    fn is_sparse(&self) -> bool {
        self.garbage > self.bytes.len() / 3 && self.garbage > MIN_GARBAGE
    }

    pub(super) fn check(&self, handles: impl Iterator<Item = Handle>) -> Result<(), &'static str> {
        ensure(!self.is_sparse(), "the arena has too much garbage")?;
        let live: usize = handles.map(|handle| span(handle).len()).sum();
        ensure(live == self.live_bytes(), "the arena's garbage is miscounted")
    }
}
