//! Compressing and decompressing a chunk's buffer.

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

    fn decompressed_bytes(&self) -> Box<[u8]> {
        lz4_flex::decompress_size_prepended(&self.buf).expect("the chunk wrote this block").into()
    }
}

impl Chunk {
    pub(crate) fn compress(&mut self) {
        if self.is_cold() {
            return;
        }
        self.shrink_to_fit();
        // An LZ4 block stores its size in 32 bits, and `extend` accepts an item of any size.
        if self.capacity() > MAX_ITEM_LEN {
            return self.state = State::Incompressible;
        }
        let block = lz4_flex::compress_prepend_size(&self.buf);
        // Every read of a compressed chunk has to decompress it, which a small saving does not
        // repay.
        if block.len() < self.capacity() - self.capacity() / 8 {
            // A copy, since shrinking the block in place may leave it in a large allocation.
            self.buf = block.as_slice().into();
            self.state = State::Compressed;
        } else {
            self.state = State::Incompressible;
        }
    }

    #[inline]
    pub(crate) fn decompress(&mut self) {
        if self.is_compressed() {
            self.buf = self.decompressed_bytes();
        }
        if self.is_cold() {
            self.state = State::Open;
        }
    }
}

/// A chunk in a form that can be read: borrowed, or decompressed if it was compressed.
pub(crate) type Decompressed<'a> = Chunk<Cow<'a, [u8]>>;

impl<'a> ChunkRef<'a> {
    #[inline]
    pub(crate) fn decompressed(self) -> Decompressed<'a> {
        if self.is_compressed() {
            Chunk {
                state: State::Open,
                ..self.with_buffer(Cow::Owned(self.decompressed_bytes().into()))
            }
        } else {
            self.with_buffer(Cow::Borrowed(self.buf))
        }
    }

    #[cold]
    pub(crate) fn copy_compressed(self, index: usize) -> Box<[u8]> {
        let chunk = Chunk { state: State::Open, ..self.with_buffer(self.decompressed_bytes()) };
        if chunk.len() == 1 { chunk.into_bytes() } else { chunk.copy(index) }
    }
}

impl<'a> Decompressed<'a> {
    /// The chunk in the list, unless this is a decompressed copy.
    #[inline(always)]
    pub(crate) fn borrowed(&self) -> Option<ChunkRef<'a>> {
        match self.buf {
            Cow::Borrowed(buf) => Some(self.with_buffer(buf)),
            Cow::Owned(_) => None,
        }
    }
}
