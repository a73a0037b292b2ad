//! XINFO.

use kv::stream::{Group, Id, PendingFilter, Stream};
use kv::stream_log::{Consumer, Encoding};

use super::syntax::{self, write_id};
use crate::args::saturating_usize;
use crate::families::prelude::*;

/// How many entries, and pending entries of each group and consumer, `FULL` shows by default.
const DEFAULT_LIMIT: usize = 10;

/// Writes the key of a map's next pair, for the value to follow.
fn named<'a>(out: &'a mut Reply, name: &str) -> &'a mut Reply {
    out.bulk(name);
    out
}

pub(super) fn stream(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let now = cx.ks.now().as_millis();
    let stream = cx.ks.stream(args.bytes()?).read()?.ok_or(Error::NO_SUCH_KEY)?;
    let full_limit = match args.len() {
        0 => None,
        1 if args.eat("FULL") => Some(DEFAULT_LIMIT),
        3 if args.eat("FULL") && args.eat("COUNT") => Some(match args.int()? {
            ..0 => DEFAULT_LIMIT,
            0 => usize::MAX,
            count => saturating_usize(count),
        }),
        _ => return Err(args.subcommand_error()),
    };

    let out = &mut *cx.out;
    out.map(if full_limit.is_some() { 15 } else { 16 });
    write_summary(out, stream, now);
    let Some(limit) = full_limit else {
        named(out, "groups").int(stream.groups().len());
        for (name, entry) in [("first-entry", stream.first()), ("last-entry", stream.last())] {
            match entry {
                Some(entry) => syntax::write_entry(named(out, name), entry),
                None => named(out, name).null(),
            }
        }
        return Ok(());
    };
    syntax::write_entries(named(out, "entries"), stream.iter().oldest(limit));
    named(out, "groups").array(stream.groups().len());
    stream.groups().for_each(|(name, group)| write_full_group(out, name, group, limit));
    Ok(())
}

/// The 13 pairs that both forms start with.
fn write_summary(out: &mut Reply, stream: &Stream, now: u64) {
    let (blocks, pages) = match stream.encoding() {
        Encoding::Paged { blocks, pages, .. } => (blocks, pages),
        _ => (usize::from(!stream.is_empty()), 0),
    };
    named(out, "length").int(stream.len());
    named(out, "radix-tree-keys").int(blocks);
    named(out, "radix-tree-nodes").int(blocks + pages);

    let counters = stream.counters();
    write_id(named(out, "last-generated-id"), counters.last_id);
    write_id(named(out, "max-deleted-entry-id"), counters.max_deleted_id);
    named(out, "entries-added").int(counters.entries_added);
    let first_id = stream.first().map_or(Id::MIN, |entry| entry.id());
    write_id(named(out, "recorded-first-entry-id"), first_id);

    let (window, counters) = (stream.token_window(), stream.token_counters());
    let mut producers: Vec<_> = stream.tokens(now).map(|token| token.producer).collect();
    let tokens = producers.len();
    producers.dedup();
    named(out, "idmp-duration").int(window.seconds());
    named(out, "idmp-maxsize").int(window.tokens());
    named(out, "pids-tracked").int(producers.len());
    named(out, "iids-tracked").int(tokens);
    named(out, "iids-added").int(counters.added);
    named(out, "iids-duplicates").int(counters.duplicates);
}

fn write_progress(out: &mut Reply, group: Group<'_>) {
    write_id(named(out, "last-delivered-id"), group.position().last_delivered_id);
    named(out, "entries-read").int_or_null(group.position().entries_read);
    named(out, "lag").int_or_null(group.lag());
}

fn write_full_group(out: &mut Reply, name: &[u8], group: Group<'_>, limit: usize) {
    out.map(8);
    named(out, "name").bulk(name);
    write_progress(out, group);
    named(out, "pel-count").int(group.pending_len());
    named(out, "nacked-count").int(group.released_len());
    named(out, "pending").array(group.pending_len().min(limit));
    for pending in group.pending(..).take(limit) {
        out.array(4);
        write_id(out, pending.id);
        out.bulk(pending.consumer.unwrap_or_default());
        out.int(pending.delivered_at);
        out.int(pending.deliveries);
    }
    named(out, "consumers").array(group.consumers().len());
    group.consumers().for_each(|consumer| write_full_consumer(out, group, consumer, limit));
}

fn write_full_consumer(out: &mut Reply, group: Group<'_>, consumer: Consumer<'_>, limit: usize) {
    out.map(5);
    named(out, "name").bulk(consumer.name());
    named(out, "seen-time").int(consumer.seen_at());
    named(out, "active-time").int(consumer.active_at().map_or(-1, |time| time as i64));
    named(out, "pel-count").int(consumer.pending_len());
    named(out, "pending").array(consumer.pending_len().min(limit));
    let its_own = PendingFilter::default().consumer(consumer.name());
    for pending in group.pending_where(.., its_own).take(limit) {
        out.array(3);
        write_id(out, pending.id);
        out.int(pending.delivered_at);
        out.int(pending.deliveries);
    }
}

pub(super) fn groups(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let stream = cx.ks.stream(args.bytes()?).read()?.ok_or(Error::NO_SUCH_KEY)?;
    cx.out.array(stream.groups().len());
    for (name, group) in stream.groups() {
        cx.out.map(6);
        named(cx.out, "name").bulk(name);
        named(cx.out, "consumers").int(group.consumers().len());
        named(cx.out, "pending").int(group.pending_len());
        write_progress(cx.out, group);
    }
    Ok(())
}

pub(super) fn consumers(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let ([key, name], now) = (args.array()?, cx.ks.now().as_millis());
    let stream = cx.ks.stream(key).read()?.ok_or(Error::NO_SUCH_KEY)?;
    let group = stream.group(name).map_err(|_| syntax::no_group(key, name))?;
    let since = |time| now.saturating_sub(time) as i64;
    cx.out.array(group.consumers().len());
    for consumer in group.consumers() {
        cx.out.map(4);
        named(cx.out, "name").bulk(consumer.name());
        named(cx.out, "pending").int(consumer.pending_len());
        named(cx.out, "idle").int(since(consumer.seen_at()));
        named(cx.out, "inactive").int(consumer.active_at().map_or(-1, since));
    }
    Ok(())
}
