//! The replies that a connection has not sent yet.

use std::borrow::Cow;
use std::collections::{TryReserveError, VecDeque};
use std::io::{self, IoSlice, Write};
use std::ops::Range;

use commands::{Chunk, Reply};

use crate::byte_queue::ByteQueue;

/// One write takes no more chunks once it has reached either of these.
const WRITE_SLICES: usize = 512;
const WRITE_BYTES: usize = 1 << 20;

/// A queue of the connection's own bytes, with chunks between them that it shares with the keyspace
/// or with other connections. It holds no memory while it is empty.
#[derive(Debug, Default)]
pub(crate) struct Output {
    own: ByteQueue,
    /// Each chunk, after the number of own bytes between it and the chunk before.
    chunks: VecDeque<(usize, Chunk)>,
    /// The number of own bytes before the last chunk.
    own_before_last: usize,
    chunks_len: usize,
}

impl Output {
    pub(crate) fn len(&self) -> usize {
        self.own.len() + self.chunks_len
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Takes the chunks that belong in `range` of `replies`. The bytes there must be pushed next.
    pub(crate) fn take_chunks(&mut self, replies: &mut Reply, range: Range<usize>) {
        while let Some((at, chunk)) = replies.pop_chunk(range.end) {
            let own_before = self.own.len() + (at - range.start);
            self.chunks_len += chunk.len();
            self.chunks.push_back((own_before - self.own_before_last, chunk));
            self.own_before_last = own_before;
        }
    }

    /// If there is no memory for the bytes, this drops all the output.
    pub(crate) fn push(&mut self, bytes: &[u8]) -> Result<(), TryReserveError> {
        self.own.push(bytes).inspect_err(|_| *self = Self::default())
    }

    /// Writes once from the front, and drops what was written.
    pub(crate) fn write_to(&mut self, socket: &mut impl Write) -> io::Result<usize> {
        let pieces = self.front();
        let written = match &pieces[..] {
            [only] => socket.write(only)?,
            _ => socket.write_vectored(&Vec::from_iter(pieces.iter().map(|p| IoSlice::new(p))))?,
        };
        self.consume(written);
        Ok(written)
    }

    fn front(&self) -> Vec<Cow<'_, [u8]>> {
        let (mut pieces, mut own, mut len) = (Vec::new(), self.own.as_slice(), 0);
        for (own_before, chunk) in &self.chunks {
            let (before, after) = own.split_at(*own_before);
            let front = chunk.front();
            let is_whole = front.len() == chunk.len();
            (own, len) = (after, len + before.len() + front.len());
            pieces.extend([before.into(), front]);
            if !is_whole || pieces.len() >= WRITE_SLICES || len >= WRITE_BYTES {
                return pieces;
            }
        }
        pieces.push(own.into());
        pieces
    }

    fn consume(&mut self, len: usize) {
        let (mut left, mut shared) = (len, 0);
        while let Some((own_before, chunk)) = self.chunks.front_mut() {
            let of_own = left.min(*own_before);
            let of_chunk = (left - of_own).min(chunk.len());
            *own_before -= of_own;
            self.own_before_last -= of_own;
            chunk.advance(of_chunk);
            (left, shared) = (left - of_own - of_chunk, shared + of_chunk);
            if *own_before > 0 || !chunk.is_empty() {
                break;
            }
            self.chunks.pop_front();
        }
        if self.chunks.is_empty() {
            self.chunks.shrink_to_fit();
        }
        self.chunks_len -= shared;
        self.own.consume(len - shared);
    }
}
