//! Reading strings.

use std::ops::Range;

use kv::string::Match;
use kv::{Kind, Value, ValueRef};

use super::options::{ExpiryOption, OneOf};
use crate::args::saturating_usize;
use crate::families::prelude::*;

/// A value, and its owner if it has one apart from its key.
type Stored<'a> = (ValueRef<'a>, Option<&'a Value>);

/// Writes a string, or null. It fails if the reply is too large, so that a command which goes on to
/// remove the string does not lose it.
#[inline]
pub(in crate::families) fn write_string(out: &mut Reply, value: Option<Stored<'_>>) -> Result {
    match value {
        None => out.null(),
        Some((ValueRef::Bytes(bytes), _)) => out.bulk(bytes),
        Some((value, owner)) => write_range(out, (value, owner), 0..value.byte_len()?)?,
    }
    out.check()
}

/// `range` must not reach past the string.
fn write_range(out: &mut Reply, (value, owner): Stored<'_>, range: Range<usize>) -> Result {
    match owner {
        Some(owner) if out.would_share(range.len(), value.byte_len()?) => {
            out.shared_bulk(owner, range)
        }
        _ => out.bulk_chunks(range.len(), value.chunks(range)?),
    }
    Ok(())
}

pub(super) fn get(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    write_string(cx.out, cx.ks.read().key(args.bytes()?).get_with_owner())
}

pub(super) fn mget(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.array(args.len());
    for key in args.rest() {
        let found = cx.ks.read().key(key).get_with_owner();
        write_string(cx.out, found.filter(|(value, _)| value.kind() == Kind::String))?;
    }
    Ok(())
}

pub(super) fn getrange(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (key, start, end) = (args.bytes()?, args.int()?, args.int()?);
    let value = cx.ks.read().key(key).get_with_owner().unwrap_or((ValueRef::Bytes(&[]), None));
    let len = value.0.byte_len()?;
    // Unlike in a list, an end before the first byte still takes that byte.
    let offset = |index: i64| saturating_usize(if index < 0 { index + len as i64 } else { index });
    let end = if end < start && start < 0 { 0 } else { offset(end).saturating_add(1).min(len) };
    write_range(cx.out, value, offset(start)..end)
}

pub(super) fn strlen(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.int(cx.ks.string(args.bytes()?).len()?);
    Ok(())
}

pub(super) fn digest(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let digest = cx.ks.string(args.bytes()?).digest()?;
    cx.out.bulk_or_null(digest.map(|digest| format!("{:016x}", digest.0)));
    Ok(())
}

pub(super) fn getdel(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let key = args.bytes()?;
    write_string(cx.out, cx.ks.read().key(key).get_with_owner())?;
    cx.ks.key(key).remove()?;
    Ok(())
}

pub(super) fn getex(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (key, mut ttl_option) = (args.bytes()?, OneOf::<ExpiryOption>(None));
    while let Some(keyword) = args.keyword() {
        ttl_option.read(keyword.upper(), args)?;
    }
    if ttl_option.option() == Some(ExpiryOption::Keep) {
        return Err(Error::SYNTAX);
    }
    let value = cx.ks.read().key(key).get_with_owner();
    write_string(cx.out, value)?;
    if value.is_some()
        && let Some(expiry) = ttl_option.expiry(cx)?
    {
        cx.ks.key(key).expire(expiry)?;
    }
    Ok(())
}

pub(super) fn lcs(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [first, second] = args.array()?;
    if [first, second].iter().any(|key| cx.ks.string(key).len().is_err()) {
        return Err("ERR The specified keys must contain string values".into());
    }
    let (mut only_len, mut indexes, mut with_len, mut min_len) = (false, false, false, 0);
    while let Some(keyword) = args.keyword() {
        match keyword.upper() {
            b"LEN" => only_len = true,
            b"IDX" => indexes = true,
            b"WITHMATCHLEN" => with_len = true,
            b"MINMATCHLEN" => min_len = saturating_usize(args.int()?),
            _ => return Err(Error::SYNTAX),
        }
    }
    if only_len && indexes {
        return Err("ERR If you want both the length and indexes, please just use IDX.".into());
    }

    let mut found = cx.ks.longest_common_subsequence(first, second)?;
    if indexes {
        found.matches.retain(|run| run.first.len() >= min_len);
        cx.out.map(2);
        cx.out.bulk("matches");
        write_matches(cx.out, &found.matches, with_len);
        cx.out.bulk("len");
    }
    if indexes || only_len {
        cx.out.int(found.bytes.len())
    } else {
        cx.out.bulk(found.bytes)
    }
    Ok(())
}

fn write_matches(out: &mut Reply, matches: &[Match], with_len: bool) {
    out.array(matches.len());
    for run in matches {
        out.array(2 + usize::from(with_len));
        for Range { start, end } in [&run.first, &run.second] {
            out.array(2);
            out.int(*start);
            out.int(end - 1);
        }
        if with_len {
            out.int(run.first.len());
        }
    }
}
