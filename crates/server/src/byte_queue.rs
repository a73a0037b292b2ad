//! Bytes that a connection has to keep between turns.

use std::collections::TryReserveError;

/// A queue of bytes that holds no memory while it is empty.
#[derive(Debug, Default)]
pub(crate) struct ByteQueue {
    bytes: Vec<u8>,
    start: usize,
}

impl ByteQueue {
    pub(crate) fn as_slice(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes.len() - self.start
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Fails if there is no memory for the bytes, as can happen with a reply of a gigabyte.
    pub(crate) fn push(&mut self, bytes: &[u8]) -> Result<(), TryReserveError> {
        self.bytes.try_reserve(bytes.len())?;
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    /// Moves every byte to the front of `buffer` if that leaves room for more, and says how many moved.
    ///
    /// This frees the queue's block before commands run. Freed afterwards, it would leave a gap among
    /// the values that they allocate, and so fragment the heap.
    pub(crate) fn drain_into(&mut self, buffer: &mut [u8]) -> usize {
        let len = self.len();
        if len == 0 || len >= buffer.len() {
            return 0;
        }
        buffer[..len].copy_from_slice(std::mem::take(self).as_slice());
        len
    }

    /// Drops `len` bytes from the front, in amortized O(`len`).
    pub(crate) fn consume(&mut self, len: usize) {
        self.start += len;
        if self.start > self.len() {
            self.bytes.drain(..std::mem::take(&mut self.start));
            self.bytes.shrink_to_fit();
        }
    }
}
