//! Bytes that a reply refers to instead of copying, so that any number of readers cost one copy.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use kv::{Value, ValueRef};

use super::Reply;

/// A shorter message takes less time to copy than to send by reference, and about as much room.
const MIN_SHARED_MESSAGE: usize = 128;
/// A shorter string takes less time to copy than to send by reference.
const MIN_SHARED_STRING: usize = 16 << 10;

/// A part of a reply that is stored elsewhere: a published message, or a long string as it was when
/// it was read.
///
/// ```
/// # use commands::{Engine, Reply};
/// # let (mut engine, mut keyspace) = (Engine::default(), kv::Keyspace::new());
/// # let client = engine.open(None, std::task::Waker::noop().clone()).unwrap();
/// let mut out = Reply::new().sharing();
/// keyspace.string("long").set(vec![b'x'; 100_000])?;
/// engine.batch(&mut keyspace, &client, &mut out, |batch| batch.execute(&[b"GET", b"long"]));
///
/// // The string is not in the buffer. Send it between these two lines.
/// assert_eq!(out.as_bytes(), b"$100000\r\n\r\n");
/// let (offset, chunk) = out.pop_chunk(out.len()).unwrap();
/// assert_eq!((offset, chunk.front().len()), (9, 100_000));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Debug)]
pub struct Chunk {
    source: Source,
    range: Range<usize>,
}

#[derive(Debug)]
enum Source {
    Message(Arc<[u8]>),
    String(Value),
}

impl Chunk {
    /// The number of bytes left.
    pub fn len(&self) -> usize {
        self.range.len()
    }

    /// Whether no bytes are left.
    pub fn is_empty(&self) -> bool {
        self.range.is_empty()
    }

    /// The next bytes: all that are left, unless they have to be built, as a sparse bitmap's do.
    pub fn front(&self) -> Cow<'_, [u8]> {
        let range = self.range.clone();
        let value = match &self.source {
            Source::Message(bytes) => return bytes[range].into(),
            Source::String(value) => value.get(),
        };
        if let ValueRef::Bitmap(bitmap) = value
            && let Some(bytes) = bitmap.as_bytes()
        {
            return bytes[range].into();
        }
        value.chunks(range).into_iter().flatten().next().unwrap_or_default()
    }

    /// Drops up to `len` bytes from the front.
    pub fn advance(&mut self, len: usize) {
        self.range.start += len.min(self.len());
    }
}

impl Reply {
    /// Lets replies refer to [`Chunk`]s. Those are missing from [`as_bytes`](Self::as_bytes), and
    /// come from [`pop_chunk`](Self::pop_chunk).
    #[must_use]
    pub fn sharing(self) -> Self {
        Self { is_sharing: true, ..self }
    }

    /// Removes the first chunk if it belongs among the first `len` bytes, and returns it with the
    /// number of bytes that come before it. No reply starts with a chunk.
    #[inline]
    pub fn pop_chunk(&mut self, len: usize) -> Option<(usize, Chunk)> {
        self.chunks.pop_front_if(|(at, _)| *at <= len)
    }

    /// The bytes written, chunks included.
    #[inline]
    pub(crate) fn total_len(&self) -> usize {
        self.len + self.chunks_len
    }

    /// Writes `head` and then `body`, which together are one encoded message.
    #[inline]
    pub(crate) fn message(&mut self, head: &[u8], body: Arc<[u8]>) {
        self.append(head);
        if self.is_sharing && body.len() >= MIN_SHARED_MESSAGE {
            self.share(Chunk { range: 0..body.len(), source: Source::Message(body) });
        } else {
            self.append(&body);
        }
    }

    /// Whether `len` bytes of a string of `whole_len` should be [shared](Self::shared_bulk). A small
    /// part is copied, or a write to the string would have to copy far more than was read.
    pub(crate) fn would_share(&self, len: usize, whole_len: usize) -> bool {
        self.is_sharing && len >= MIN_SHARED_STRING.max(whole_len / 2)
    }

    /// A bulk string of the bytes of `string` in `range`, which must not reach past it. No
    /// [pending](Self::begin) header may be open, as finishing one moves the bytes after it.
    pub(crate) fn shared_bulk(&mut self, string: &Value, range: Range<usize>) {
        self.header(b'$', range.len() as i64);
        self.share(Chunk { source: Source::String(string.clone()), range });
        self.fixed(b"\r\n");
    }

    fn share(&mut self, chunk: Chunk) {
        if self.admit(chunk.len()) {
            self.end = self.end.saturating_sub(chunk.len());
            self.chunks_len += chunk.len();
            self.chunks.push_back((self.len, chunk));
        }
    }

    /// Forgets the chunks whose part of the buffer has been discarded.
    pub(super) fn trim_chunks(&mut self) {
        while let Some((_, chunk)) = self.chunks.pop_back_if(|(at, _)| *at > self.len) {
            self.end = self.end.saturating_add(chunk.len());
            self.chunks_len -= chunk.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resp::Protocol;

    #[test]
    fn chunks_count_towards_the_limit_and_go_with_their_reply() {
        let (string, mut out) = (Value::from(vec![7; 4000]), Reply::with_limit(10_000).sharing());
        for count in [2, 3] {
            out.open(Protocol::Resp2);
            (0..count).for_each(|_| out.shared_bulk(&string, 0..4000));
            assert_eq!(out.overflowed(), count == 3);
        }
        let places = std::iter::from_fn(|| out.pop_chunk(usize::MAX)).map(|(at, _)| at);
        assert_eq!(Vec::from_iter(places), [7, 16]);
    }
}
