//! The growth of the buffer, and the limit on one reply.
//!
//! A few bytes of request can name a large value thousands of times, so a reply that passes the
//! limit, or that the allocator refuses, is thrown away and its command answers with an error.

use super::{Protocol, Reply, WINDOW};
use crate::error::{Error, Result};

/// A reply this short is always written, so that a transaction which has reached the limit still
/// tells what each of its writes did.
const ALWAYS_ALLOWED: usize = 256;

/// How far past the written bytes the buffer is initialised at a time.
const LOOKAHEAD: usize = 4096;

/// The memory that the buffer keeps when it is emptied.
pub(super) const RETAINED: usize = 1 << 20;

/// Where the current reply stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Limited,
    Unlimited,
    TooLarge,
    OutOfMemory,
}

impl Reply {
    /// Marks the start of one command's reply.
    #[inline]
    pub(crate) fn open(&mut self, protocol: Protocol) {
        (self.protocol, self.end) = (protocol, self.len.saturating_add(self.limit));
        self.open_nested();
    }

    /// Marks the start of messages, which have a limit of their own.
    pub(crate) fn open_unlimited(&mut self, protocol: Protocol) {
        self.open(protocol);
        self.state = State::Unlimited;
    }

    /// Marks the start of the reply to one of a transaction's commands. They share one limit, but
    /// only a reply that passes it is thrown away.
    #[inline]
    pub(crate) fn open_nested(&mut self) {
        (self.start, self.state) = (self.len, State::Limited);
    }

    /// Exempts the current reply from the limit. Call it before removing what the reply returns,
    /// which would otherwise be lost with it. It fails if a transaction is already past the limit.
    #[inline]
    pub(crate) fn lift_limit(&mut self) -> Result {
        if self.start > self.end {
            return Err(self.too_large());
        }
        self.state = State::Unlimited;
        Ok(())
    }

    /// Whether the current reply is being thrown away. A loop whose length the client
    /// controls should stop then.
    #[inline]
    pub(crate) fn overflowed(&self) -> bool {
        matches!(self.state, State::TooLarge | State::OutOfMemory)
    }

    /// Fails if the current reply is being thrown away.
    #[inline]
    pub(crate) fn check(&self) -> Result {
        match self.state {
            State::Limited | State::Unlimited => Ok(()),
            State::TooLarge => Err(self.too_large()),
            State::OutOfMemory => Err(Error::new("OOM there is not enough memory for the reply")),
        }
    }

    /// Fails if `count` bulk strings would pass the limit, however short they are.
    pub(crate) fn check_count(&self, count: usize) -> Result {
        if count > self.limit / b"$0\r\n\r\n".len() { Err(self.too_large()) } else { Ok(()) }
    }

    /// An empty buffer with this one's protocol and limit, for a reply that is written while its
    /// client waits. [`attach`](Self::attach) brings it back.
    pub(crate) fn detached(&self) -> Self {
        Self { protocol: self.protocol, state: self.state, ..Self::with_limit(self.limit) }
    }

    /// Makes the contents of a [`detached`](Self::detached) buffer the current reply.
    pub(crate) fn attach(&mut self, reply: Self) -> Result {
        reply.check()?;
        self.state = reply.state;
        if self.is_empty() && reply.len > self.buffer.capacity() {
            (self.buffer, self.len) = (reply.buffer, reply.len);
        } else {
            self.append(reply.as_bytes());
        }
        self.check()
    }

    #[cold]
    fn too_large(&self) -> Error {
        format!("ERR the reply would be larger than the limit of {} bytes", self.limit).into()
    }

    /// Initialises at least a window past the written bytes.
    #[cold]
    pub(super) fn grow(&mut self) {
        self.reserve(0);
        // A write into initialised bytes is not checked, so they end near the limit.
        let allowed = self.end.max(self.start + ALWAYS_ALLOWED);
        let ahead = self.buffer.capacity().min(self.len + LOOKAHEAD).min(allowed);
        self.buffer.resize(ahead.max(self.len + WINDOW), 0);
    }

    /// Whether the current reply may grow by `more` bytes. If not, it is thrown away.
    pub(super) fn admit(&mut self, more: usize) -> bool {
        if self.overflowed() {
            self.len = self.start;
            return false;
        }
        let len = self.len.saturating_add(more);
        if len > self.end && !self.is_exempt(len) {
            self.discard(State::TooLarge);
            return false;
        }
        true
    }

    fn is_exempt(&self, len: usize) -> bool {
        self.state == State::Unlimited || len <= self.start + ALWAYS_ALLOWED
    }

    /// Allocates for `more` bytes and a window, or else throws the current reply away.
    pub(super) fn reserve(&mut self, more: usize) -> bool {
        if !self.admit(more) {
            return false;
        }
        let len = self.len.saturating_add(more);
        let needed = len + WINDOW;
        if needed <= self.buffer.capacity() {
            return true;
        }
        // Doubling all the way could allocate twice the limit.
        let ceiling = self.end.max(needed).saturating_add(needed / 8);
        let capacity = self.buffer.capacity().saturating_mul(2).clamp(needed, ceiling);
        if self.buffer.try_reserve_exact(capacity - self.buffer.len()).is_err() {
            if !self.is_exempt(len) {
                self.discard(State::OutOfMemory);
                return false;
            }
            self.buffer.reserve_exact(needed + LOOKAHEAD - self.buffer.len());
        }
        true
    }

    fn discard(&mut self, why: State) {
        (self.len, self.state) = (self.start, why);
        self.trim_chunks();
        self.buffer.truncate(self.start);
        self.buffer.shrink_to(self.start.saturating_mul(2).max(RETAINED));
        self.buffer.reserve_exact(WINDOW);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_past_the_limit_stops_growing() {
        let mut out = Reply::with_limit(10_000);
        out.ok();
        out.open(Protocol::Resp2);
        let place = out.begin();
        (0..10_000).for_each(|len| out.bulk(vec![0; len % 100]));
        out.end_array(place, 10_000);
        assert!(out.overflowed() && out.buffer.capacity() < 12_000);
        assert!(out.as_bytes().starts_with(b"+OK\r\n"));
    }

    #[test]
    fn a_reply_that_cannot_be_allocated_is_an_error() {
        let mut out = Reply::with_limit(usize::MAX);
        out.bulk_chunks(usize::MAX / 2, [b"never read"]);
        assert_eq!(out.check().unwrap_err().code(), b"OOM");
    }
}
