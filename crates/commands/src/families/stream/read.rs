//! Reading entries: by range, from several streams, and through a group.

use std::time::Duration;

use kv::stream::{GroupStart, Id, Read, ReadGroup, Start};

use super::read_reply;
use super::syntax::{self, write_entries};
use crate::args::{ANY, Timeout, saturating_usize};
use crate::families::prelude::*;

pub(super) fn xlen(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.int(cx.ks.stream(args.bytes()?).len()?);
    Ok(())
}

pub(super) fn xrange(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, start, end] = args.array()?;
    range(cx, args, [key, start, end], false)
}

pub(super) fn xrevrange(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, end, start] = args.array()?;
    range(cx, args, [key, start, end], true)
}

fn range(
    cx: &mut Context<'_>,
    args: &mut Args<'_>,
    [key, start, end]: [&[u8]; 3],
    newest_first: bool,
) -> Result {
    let ids = syntax::range_start(start)?..=syntax::range_end(end)?;
    let mut limit = usize::MAX;
    while args.eat("COUNT") {
        limit = saturating_usize(args.int()?);
    }
    args.finish()?;
    match cx.ks.stream(key).read()?.map(|stream| stream.range(ids)) {
        None => cx.out.array(0),
        Some(_) if limit == 0 => cx.out.null_array(),
        Some(range) if newest_first => write_entries(cx.out, range.newest(limit)),
        Some(range) => write_entries(cx.out, range.oldest(limit)),
    }
    Ok(())
}

/// The options of XREAD and XREADGROUP.
struct Options<'a> {
    limit: usize,
    timeout: Option<Timeout>,
    /// The group and the consumer.
    group: Option<[&'a [u8]; 2]>,
    no_ack: bool,
    claim: Option<Duration>,
    keys: &'a [&'a [u8]],
    ids: &'a [&'a [u8]],
}

impl<'a> Options<'a> {
    fn read(args: &mut Args<'a>, in_group: bool) -> Result<Self> {
        let (mut limit, mut timeout, mut group, mut no_ack, mut claim) =
            (0, None, None, false, None);
        loop {
            let keyword = args.keyword().ok_or(Error::SYNTAX)?;
            match (keyword.upper(), args.len()) {
                (name @ b"GROUP", 2..) | (name @ b"NOACK", _) | (name @ b"CLAIM", 1..)
                    if !in_group =>
                {
                    let rest =
                        b" option is only supported by XREADGROUP. You called XREAD instead.";
                    return Err(Error::join(&[b"ERR The ", name, rest]));
                }
                (b"BLOCK", _) => timeout = Some(args.timeout_millis()?),
                (b"COUNT", _) => limit = saturating_usize(args.int()?),
                (b"GROUP", _) => group = Some(args.array()?),
                (b"NOACK", _) => no_ack = true,
                (b"CLAIM", _) => claim = Some(min_idle(args)?),
                (b"STREAMS", 1..) => break,
                _ => return Err(Error::SYNTAX),
            }
        }
        let (keys, ids) = (args.take(args.len() / 2)?, args.rest());
        if keys.len() != ids.len() {
            let (name, ids) = match in_group {
                true => ("xreadgroup", "an ID or '>'"),
                false => ("xread", "an ID, '+', or '$'"),
            };
            let cause = format!("for each stream key {ids} must be specified.");
            return Err(format!("ERR Unbalanced '{name}' list of streams: {cause}").into());
        }
        let limit = if limit == 0 { usize::MAX } else { limit };
        Ok(Self { limit, timeout, group, no_ack, claim, keys, ids })
    }
}

fn min_idle(args: &mut Args<'_>) -> Result<Duration> {
    let millis = args.int_or(ANY, "ERR min-idle-time is not an integer or out of range")?;
    let millis = millis.try_into().map_err(|_| "ERR min-idle-time must be a positive integer")?;
    Ok(Duration::from_millis(millis))
}

pub(super) fn xread(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let Options { limit, timeout, keys, ids, .. } = Options::read(args, false)?;
    let mut request = Read::new().limit(limit);
    for (key, &id) in keys.iter().zip(ids) {
        cx.ks.stream(key).read()?;
        let start = match id {
            b"$" => Start::New,
            b"+" => Start::Last,
            b">" => {
                return Err(
                    "ERR The > ID can be specified only when calling XREADGROUP using the \
                            GROUP <group> <consumer> option."
                        .into(),
                );
            }
            _ => Start::After(syntax::id(id)?),
        };
        request = request.stream(key, start);
    }
    read_reply::reply(cx, request, timeout, Error::from)
}

pub(super) fn xreadgroup(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let Options { limit, timeout, group, no_ack, claim, keys, ids } = Options::read(args, true)?;
    let [group, consumer] = group.ok_or("ERR Missing GROUP option for XREADGROUP")?;
    let mut request = ReadGroup::new(group, consumer).limit(limit);
    if no_ack {
        request = request.no_ack();
    }
    // In Redis, CLAIM holds only for the streams that come before the first history.
    let mut new = claim.map_or(GroupStart::New, GroupStart::IdleOrNew);
    for (key, &id) in keys.iter().zip(ids) {
        syntax::find_group(cx.ks, key, group)?.ok_or_else(|| no_group_to_read(key, group))?;
        if id == b">" {
            request = request.stream(key, new);
        } else {
            request = request.stream(key, GroupStart::HistoryAfter(history_start(id)?));
            new = GroupStart::New;
        }
    }
    // Entries that do not become pending would be lost with a reply that is thrown away.
    if no_ack && claim.is_none() && ids.iter().all(|&id| id == b">") {
        cx.out.lift_limit()?;
    }

    // The group has just been found, so it can only go missing during a wait.
    let names =
        timeout.map(|_| (keys.iter().map(|key| key.to_vec()).collect::<Vec<_>>(), group.to_vec()));
    read_reply::reply(cx, request, timeout, move |error| match (error, names) {
        (kv::Error::NoGroupToRead { stream }, Some((keys, group))) => {
            no_group_to_read(&keys[stream], &group)
        }
        (other, _) => other.into(),
    })
}

fn history_start(id: &[u8]) -> Result<Id> {
    match id {
        b"$" | b"+" => {
            let advice = b" ID is meaningless in the context of XREADGROUP: you want to read the \
                history of this consumer by specifying a proper ID, or use the > ID to get new \
                messages. The ";
            let end = b" ID would just return an empty result set.";
            Err(Error::join(&[b"ERR The ", id, advice, id, end]))
        }
        _ => syntax::id(id),
    }
}

fn no_group_to_read(key: &[u8], group: &[u8]) -> Error {
    syntax::no_key_or_group(key, group, " in XREADGROUP with GROUP option")
}
