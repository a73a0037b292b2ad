//! Compressing a chunk's buffer, and getting it back.

use alloc::{borrow::Cow, boxed::Box};
use core::ops::Deref;

use super::{Chunk, ChunkRef, State};
use crate::MAX_ITEM_LEN;

impl<B: Deref<Target = [u8]>> Chunk<B> {
    #[inline(always)]
    pub(crate) fn is_compressed(&self) -> bool {
        self.state == State::Compressed
    }

    /// Whether the chunk is compressed, or has been found not to be worth it.
    #[inline]
    pub(crate) fn is_cold(&self) -> bool {
        matches!(self.state, State::Compressed | State::Incompressible)
    }

    fn expand(&self) -> Box<[u8]> {
        lz4_flex::decompress_size_prepended(&self.buf).expect("the chunk wrote this block").into()
    }
}

impl Chunk {
    pub(crate) fn freeze(&mut self) {
        if self.is_cold() {
            return;
        }
        self.shrink_to_fit();
        // A block states its size in 32 bits, and `extend` lets in an item of any size.
        if self.capacity() > MAX_ITEM_LEN {
            return self.state = State::Incompressible;
        }
        let block = lz4_flex::compress_prepend_size(&self.buf);
        // Every read of a compressed chunk has to expand it, which a small saving does not repay.
        if block.len() < self.capacity() - self.capacity() / 8 {
            // A copy, since shrinking the block in place would strand it in a large allocation.
            self.buf = block.as_slice().into();
            self.state = State::Compressed;
        } else {
            self.state = State::Incompressible;
        }
    }

    #[inline]
    pub(crate) fn thaw(&mut self) {
        if self.is_compressed() {
            self.buf = self.expand();
        }
        if self.is_cold() {
            self.state = State::Open;
        }
    }
}

/// A chunk in a form that can be read: borrowed, or expanded if it was compressed.
pub(crate) type Expanded<'a> = Chunk<Cow<'a, [u8]>>;

impl<'a> ChunkRef<'a> {
    #[inline]
    pub(crate) fn expanded(self) -> Expanded<'a> {
        if self.is_compressed() {
            Chunk { state: State::Open, ..self.with_buffer(Cow::Owned(self.expand().into())) }
        } else {
            self.with_buffer(Cow::Borrowed(self.buf))
        }
    }

    #[cold]
    pub(crate) fn copy_compressed(self, index: usize) -> Box<[u8]> {
        let chunk = Chunk { state: State::Open, ..self.with_buffer(self.expand()) };
        if chunk.len() == 1 { chunk.into_bytes() } else { chunk.copy(index) }
    }
}

impl<'a> Expanded<'a> {
    /// The chunk in the list, unless this is an expanded copy.
    #[inline(always)]
    pub(crate) fn borrowed(&self) -> Option<ChunkRef<'a>> {
        match self.buf {
            Cow::Borrowed(buf) => Some(self.with_buffer(buf)),
            Cow::Owned(_) => None,
        }
    }
}
