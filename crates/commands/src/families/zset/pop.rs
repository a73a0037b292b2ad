//! Commands that take members from an end.

use kv::zset::{End, Pop, Popped};

use super::write_entry;
use crate::families::prelude::*;

fn pop(cx: &mut Context<'_>, args: &mut Args<'_>, end: End) -> Result {
    let key = args.bytes()?;
    if args.len() > 1 {
        return Err(Error::SYNTAX);
    }
    let count = if args.is_empty() { None } else { Some(args.count()?) };
    cx.out.lift_limit()?;
    let place = cx.out.begin();
    let len = cx.ks.zset(key).pop_many_with(end, count.unwrap_or(1), |member, score| {
        if count.is_some() {
            cx.out.pair();
        }
        write_entry(cx.out, member, score);
    })?;
    // Without a count the reply is flat, even in RESP3.
    if count.is_some() {
        cx.out.end_pairs(place, len)
    } else {
        cx.out.end_array(place, 2 * len)
    }
    Ok(())
}

fn blocking_pop(cx: &mut Context<'_>, args: &mut Args<'_>, end: End) -> Result {
    let timeout = args.split_last()?.timeout_seconds()?;
    cx.block(Pop::new(args.rest(), end), timeout, |out, Popped { key, entries, .. }| {
        out.array(1 + 2 * entries.len());
        out.bulk(key);
        entries.iter().for_each(|(member, score)| write_entry(out, member, *score));
    })
}

/// The arguments that `ZMPOP` and `BZMPOP` share.
fn parse_request(args: &mut Args<'_>) -> Result<Pop> {
    let key_count = args.count_or(1, "ERR numkeys should be greater than 0")?;
    let keys = args.take(key_count)?;
    let end = args.one_of(&[("MIN", End::Lowest), ("MAX", End::Highest)])?;
    Ok(Pop::new(keys, end).count(args.pop_count()?))
}

fn write_popped(out: &mut Reply, Popped { key, entries, .. }: Popped) {
    out.array(2);
    out.bulk(key);
    out.array(entries.len());
    for (member, score) in entries {
        out.array(2);
        write_entry(out, &member, score);
    }
}

pub(super) fn zmpop(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.lift_limit()?;
    match cx.ks.try_request(&mut parse_request(args)?)? {
        Some(popped) => write_popped(cx.out, popped),
        None => cx.out.null_array(),
    }
    Ok(())
}

pub(super) fn bzmpop(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let mut timeout = args.split(1)?;
    cx.block(parse_request(args)?, timeout.timeout_seconds()?, write_popped)
}

pub(super) fn zpopmin(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    pop(cx, args, End::Lowest)
}

pub(super) fn zpopmax(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    pop(cx, args, End::Highest)
}

pub(super) fn bzpopmin(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    blocking_pop(cx, args, End::Lowest)
}

pub(super) fn bzpopmax(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    blocking_pop(cx, args, End::Highest)
}
