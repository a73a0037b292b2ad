//! Pending entries: acknowledging, releasing, listing and claiming them.

use kv::Keyspace;
use kv::stream::{Claim, Claimed, Group, Id, PendingFilter, Position, Release};

use super::syntax::{self, find_group, write_id};
use crate::args::{ANY, saturating_usize};
use crate::families::prelude::*;

fn require_group<'a>(ks: &'a mut Keyspace, key: &'a [u8], name: &[u8]) -> Result<Group<'a>> {
    find_group(ks, key, name)?.ok_or_else(|| syntax::no_key_or_group(key, name, ""))
}

pub(super) fn xack(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, group] = args.array()?;
    let acked = match find_group(cx.ks, key, group)? {
        Some(_) => cx.ks.stream(key).group(group).ack(syntax::ids(args.rest())?)?,
        None => 0,
    };
    cx.out.int(acked);
    Ok(())
}

pub(super) fn xackdel(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, group] = args.array()?;
    let exists = find_group(cx.ks, key, group)?.is_some();
    let (policy, ids) = syntax::policy_and_ids(args)?;
    if !exists {
        syntax::write_none_found(cx.out, ids.len());
        return Ok(());
    }
    let mut group = cx.ks.stream(key).group(group);
    cx.out.array(ids.len());
    for id in syntax::ids(ids)? {
        syntax::write_deletion(cx.out, group.ack_and_delete(id, policy)?);
    }
    Ok(())
}

pub(super) fn xnack(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, group] = args.array()?;
    require_group(cx.ks, key, group)?;
    let modes = [("SILENT", Release::Silent), ("FAIL", Release::Fail), ("FATAL", Release::Fatal)];
    let mut why = args.one_of(&modes).map_err(|_| "ERR mode must be SILENT, FAIL, or FATAL")?;
    let (mut ids, mut force) = (None, false);
    while let Some(keyword) = args.keyword() {
        match (keyword.upper(), args.len()) {
            (b"IDS", 1..) => {
                let count = args.count_or(1, "ERR numids must be a positive integer")?;
                ids = Some(args.take(count).map_err(|_| "ERR number of IDs doesn't match numids")?);
            }
            (b"RETRYCOUNT", 1..) => {
                let count = args.int()?.try_into();
                why = Release::Deliveries(
                    count.map_err(|_| "ERR Invalid RETRYCOUNT value, must be >= 0")?,
                );
            }
            (b"FORCE", _) => force = true,
            _ => {
                return Err(Error::join(&[
                    b"ERR Unrecognized XNACK option '",
                    keyword.original,
                    b"'",
                ]));
            }
        }
    }
    let ids = syntax::ids(ids.ok_or("ERR syntax error, expected IDS keyword")?)?;
    let mut group = cx.ks.stream(key).group(group);
    cx.out.int(if force { group.force_release(ids, why)? } else { group.release(ids, why)? });
    Ok(())
}

pub(super) fn xpending(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, group] = args.array()?;
    match args.len() {
        0 => {
            write_summary(cx.out, require_group(cx.ks, key, group)?);
            return Ok(());
        }
        3..=6 => {}
        _ => return Err(Error::SYNTAX),
    }
    let now = cx.ks.now().as_millis();
    let min_idle = if args.eat("IDLE") { args.int()?.max(0) as u64 } else { 0 };
    let [start, end] = args.array()?;
    let limit = saturating_usize(args.int()?);
    let ids = syntax::range_start(start)?..=syntax::range_end(end)?;
    let filter = PendingFilter::default().idle(min_idle, now);
    let filter = args.optional().map_or(filter, |consumer| filter.consumer(consumer));

    let (place, mut count) = (cx.out.begin(), 0);
    for pending in require_group(cx.ks, key, group)?.pending_where(ids, filter).take(limit) {
        cx.out.array(4);
        write_id(cx.out, pending.id);
        cx.out.bulk(pending.consumer.unwrap_or_default());
        cx.out.int(pending.idle(now).map_or(-1, |idle| idle as i64));
        cx.out.int(pending.deliveries);
        count += 1;
    }
    cx.out.end_array(place, count);
    Ok(())
}

fn write_summary(out: &mut Reply, group: Group<'_>) {
    out.array(4);
    out.int(group.pending_len());
    let Some((first, last)) = group.pending_bounds() else {
        out.null();
        out.null();
        return out.null_array();
    };
    write_id(out, first);
    write_id(out, last);
    let holders = group.consumers().filter(|consumer| consumer.pending_len() > 0);
    out.array(holders.clone().count());
    for consumer in holders {
        out.array(2);
        out.bulk(consumer.name());
        out.bulk_int(consumer.pending_len());
    }
}

pub(super) fn xclaim(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, group, consumer] = args.array()?;
    let now = cx.ks.now().as_millis();
    let position = require_group(cx.ks, key, group)?.position();
    let min_idle = args.int_or(ANY, "ERR Invalid min-idle-time argument for XCLAIM")?;
    let ids: Vec<_> = args.peek().iter().map_while(|id| syntax::id(id).ok()).collect();
    args.take(ids.len())?;

    let mut terms = Claim::idle_for(min_idle.max(0) as u64);
    let (mut deliveries, mut just_ids, mut last_id) = (-1, false, Id::MIN);
    // A time before the epoch stands for now, as one in the future does.
    let at = |terms: Claim, time: i64| terms.delivered_at(time.try_into().unwrap_or(now));
    while let Some(keyword) = args.keyword() {
        match (keyword.upper(), args.len()) {
            (b"FORCE", _) => terms = terms.force(),
            (b"JUSTID", _) => (terms, just_ids) = (terms.uncounted(), true),
            (b"IDLE", 1..) => {
                let idle = args.int_or(ANY, "ERR Invalid IDLE option argument for XCLAIM")?;
                terms = at(terms, (now as i64).wrapping_sub(idle));
            }
            (b"TIME", 1..) => {
                terms = at(terms, args.int_or(ANY, "ERR Invalid TIME option argument for XCLAIM")?);
            }
            (b"RETRYCOUNT", 1..) => {
                deliveries =
                    args.int_or(ANY, "ERR Invalid RETRYCOUNT option argument for XCLAIM")?;
            }
            (b"LASTID", 1..) => last_id = syntax::id(args.bytes()?)?,
            _ => {
                return Err(Error::join(&[
                    b"ERR Unrecognized XCLAIM option '",
                    keyword.original,
                    b"'",
                ]));
            }
        }
    }
    let terms = deliveries.try_into().map_or(terms, |count| terms.deliveries(count));

    let mut group = cx.ks.stream(key).group(group);
    if last_id > position.last_delivered_id {
        group.set_position(Position { last_delivered_id: last_id, ..position })?;
    }
    Ok(group.claim_with(consumer, ids, terms, |claims| {
        write_claimed(cx.out, &claims.claimed, just_ids)
    })?)
}

pub(super) fn xautoclaim(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    const MAX_COUNT: i64 = i64::MAX / 16;

    let [key, group, consumer] = args.array()?;
    let min_idle = args.int_or(ANY, "ERR Invalid min-idle-time argument for XAUTOCLAIM")?;
    let start = syntax::range_start(args.bytes()?)?;
    let (mut terms, mut limit, mut just_ids) =
        (Claim::idle_for(min_idle.max(0) as u64), 100, false);
    while let Some(keyword) = args.keyword() {
        match keyword.upper() {
            b"COUNT" => {
                limit = saturating_usize(args.int_or(1..=MAX_COUNT, "ERR COUNT must be > 0")?)
            }
            b"JUSTID" => (terms, just_ids) = (terms.uncounted(), true),
            _ => return Err(Error::SYNTAX),
        }
    }
    require_group(cx.ks, key, group)?;
    let mut group = cx.ks.stream(key).group(group);
    Ok(group.auto_claim_with(consumer, start, limit, terms, |claims, next| {
        cx.out.array(3);
        write_id(cx.out, next.unwrap_or(Id::MIN));
        write_claimed(cx.out, &claims.claimed, just_ids);
        cx.out.array(claims.deleted.len());
        claims.deleted.into_iter().for_each(|id| write_id(cx.out, id));
    })?)
}

fn write_claimed(out: &mut Reply, claimed: &[Claimed<'_>], just_ids: bool) {
    let entries = claimed.iter().map(|claimed| claimed.entry);
    if just_ids {
        out.array(entries.len());
        entries.for_each(|entry| write_id(out, entry.id()));
    } else {
        syntax::write_entries(out, entries);
    }
}
