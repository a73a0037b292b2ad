//! Finding, removing and moving keys.

use kv::{IfExists, Kind};

use crate::families::prelude::*;
use crate::scan::{ScanOptions, filter};

pub(super) fn del(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let removed = args.rest().iter().map(|key| cx.ks.key(key).remove().map(usize::from));
    cx.out.int(removed.sum::<kv::Result<usize>>()?);
    Ok(())
}

pub(super) fn exists(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.int(args.rest().iter().filter(|key| cx.ks.key(key).exists()).count());
    Ok(())
}

pub(super) fn touch(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    // It does so also for a client that has sent CLIENT NO-TOUCH.
    let was_touching = cx.ks.set_touching(true);
    cx.out.int(args.rest().iter().filter(|key| cx.ks.read().key(key).get().is_some()).count());
    cx.ks.set_touching(was_touching);
    Ok(())
}

pub(super) fn kind(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.simple(cx.ks.key(args.bytes()?).kind().map_or("none", type_name));
    Ok(())
}

fn type_name(kind: Kind) -> &'static str {
    match kind {
        Kind::String => "string",
        Kind::List => "list",
        Kind::Set => "set",
        Kind::SortedSet => "zset",
        Kind::Hash => "hash",
        Kind::Stream => "stream",
    }
}

pub(super) fn rename(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [from, to] = args.array()?;
    cx.ks.key(from).rename(to, IfExists::Replace)?;
    cx.out.ok();
    Ok(())
}

pub(super) fn renamenx(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [from, to] = args.array()?;
    cx.out.int(cx.ks.key(from).rename(to, IfExists::Keep)?);
    Ok(())
}

pub(super) fn copy(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [from, to] = args.array()?;
    let (mut database, mut if_exists) = (cx.ks.selected(), IfExists::Keep);
    while let Some(keyword) = args.keyword() {
        match keyword.upper() {
            b"DB" => database = args.database()?,
            b"REPLACE" => if_exists = IfExists::Replace,
            _ => return Err(Error::SYNTAX),
        }
    }
    write_transferred(cx.out, cx.ks.key(from).copy_to(database, to, if_exists))
}

pub(super) fn move_(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (key, database) = (args.bytes()?, args.database()?);
    write_transferred(cx.out, cx.ks.key(key).move_to(database, key, IfExists::Keep))
}

/// For COPY and MOVE, a missing source is no error.
fn write_transferred(out: &mut Reply, result: kv::Result<bool>) -> Result {
    out.int(result != Err(kv::Error::NoSuchKey) && result?);
    Ok(())
}

pub(super) fn keys(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (pattern, place) = (filter(args.bytes()?), cx.out.begin());
    let found = cx.ks.records().filter(|record| pattern.is_none_or(|p| p.matches(record.key)));
    let mut count = 0;
    for record in found {
        cx.out.bulk(record.key);
        count += 1;
    }
    cx.out.end_array(place, count);
    Ok(())
}

pub(super) fn scan(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (cursor, options) = (args.cursor()?, ScanOptions::parse(args, None)?);
    let has_type = |kind| {
        options.type_name.is_none_or(|name| name.eq_ignore_ascii_case(type_name(kind).as_bytes()))
    };
    let (place, mut count) = (cx.out.begin(), 0);
    let next = cx.ks.scan(cursor, options.count, |record| {
        if has_type(record.value.kind()) && options.matches(record.key) {
            cx.out.bulk(record.key);
            count += 1;
        }
    });
    cx.out.end_scan(place, next, count);
    Ok(())
}

pub(super) fn randomkey(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    cx.out.bulk_or_null(cx.ks.random_key());
    Ok(())
}
