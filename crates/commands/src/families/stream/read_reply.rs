//! The replies of XREAD and XREADGROUP, written straight from the streams.
//!
//! A request may name one stream many times. No entry is copied on its way to the reply, even for
//! a client that waits, so the limit on a reply bounds the memory.

use std::ops::ControlFlow;

use kv::stream::{Delivery, Entry, GroupStart, Origin, Read, ReadGroup};
use kv::{Keyspace, Kind, Request, Timestamp};

use super::syntax;
use crate::args::Timeout;
use crate::engine::Outcome;
use crate::families::prelude::*;

/// Performs `read` and replies, after a wait if there is a `timeout`. `map_error` gives each error's reply.
pub(super) fn reply(
    cx: &mut Context<'_>,
    mut read: impl StreamRead,
    timeout: Option<Timeout>,
    map_error: impl FnOnce(kv::Error) -> Error + Send + 'static,
) -> Result {
    let Some(timeout) = timeout else {
        if !write(&mut read, cx.ks, cx.out).map_err(map_error)? {
            cx.out.null_array();
        }
        return Ok(());
    };
    let request = Encoded { read, blank: cx.out.detached() };
    cx.block_with(request, timeout, |out, outcome| {
        match outcome {
            Outcome::Done(reply) => out.attach(reply.map_err(map_error)?)?,
            Outcome::TimedOut | Outcome::CannotWait => out.null_array(),
        }
        Ok(())
    })
}

/// Writes what `read` finds, and says whether there was anything.
fn write(read: &mut impl StreamRead, ks: &mut Keyspace, out: &mut Reply) -> kv::Result<bool> {
    let place = out.begin();
    let mut streams = Streams { out, len: 0 };
    read.write(ks, &mut streams)?;
    let len = streams.len;
    match len {
        0 => out.cancel(place),
        _ => out.end_nested_map(place, len),
    }
    Ok(len > 0)
}

/// A map from keys to entries that is being written.
pub(super) struct Streams<'a> {
    out: &'a mut Reply,
    len: usize,
}

impl Streams<'_> {
    fn add<T>(
        &mut self,
        key: &[u8],
        mut entries: impl ExactSizeIterator<Item = T>,
        write: impl Fn(&mut Reply, T),
    ) -> ControlFlow<()> {
        self.len += 1;
        if !self.out.is_resp3() {
            self.out.array(2);
        }
        self.out.bulk(key);
        self.out.array(entries.len());
        entries.try_for_each(|entry| {
            write(self.out, entry);
            if self.out.overflowed() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    }
}

pub(super) trait StreamRead: Request {
    fn write(&mut self, ks: &mut Keyspace, streams: &mut Streams<'_>) -> kv::Result<()>;
}

impl StreamRead for Read {
    fn write(&mut self, ks: &mut Keyspace, streams: &mut Streams<'_>) -> kv::Result<()> {
        self.attempt_with(ks, |key, entries| streams.add(key, entries, syntax::write_entry))
    }
}

impl StreamRead for ReadGroup {
    fn write(&mut self, ks: &mut Keyspace, streams: &mut Streams<'_>) -> kv::Result<()> {
        self.attempt_with(ks, |key, start, deliveries| {
            let claims = matches!(start, GroupStart::IdleOrNew(_));
            streams.add(key, deliveries, |out, delivery| write_delivery(out, delivery, claims))
        })
    }
}

/// With `CLAIM`, an entry that is not from the consumer's history also has its idle time and its
/// count of deliveries.
fn write_delivery(out: &mut Reply, delivery: Delivery<Entry<'_>>, claims: bool) {
    let past = match delivery.origin {
        Origin::New if claims => Some((0, 0)),
        Origin::Reclaimed { idle, deliveries, .. } => Some((idle.as_millis() as u64, deliveries)),
        _ => None,
    };
    out.array(if past.is_some() { 4 } else { 2 });
    syntax::write_id(out, delivery.id);
    match delivery.entry {
        Some(entry) => syntax::write_fields(out, entry),
        None => out.null_array(),
    }
    if let Some((idle, deliveries)) = past {
        out.int(idle);
        out.int(deliveries);
    }
}

/// A read whose result is its reply.
struct Encoded<R> {
    read: R,
    /// Has the client's protocol and limit.
    blank: Reply,
}

impl<R: StreamRead> Request for Encoded<R> {
    type Output = Reply;

    const KIND: Kind = R::KIND;

    fn wakes_on_removal(&self) -> bool {
        self.read.wakes_on_removal()
    }

    fn keys(&self) -> impl Iterator<Item = &[u8]> {
        self.read.keys()
    }

    fn cohort(&self, index: usize) -> Option<kv::Cohort<'_>> {
        self.read.cohort(index)
    }

    fn retry_at(&self) -> Option<Timestamp> {
        self.read.retry_at()
    }

    fn attempt(&mut self, ks: &mut Keyspace) -> kv::Result<Option<Reply>> {
        let mut out = self.blank.detached();
        Ok(write(&mut self.read, ks, &mut out)?.then_some(out))
    }
}
