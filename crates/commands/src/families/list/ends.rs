//! Pushes, pops and moves, with and without waiting.

use kv::list::{End, Move, Pop, PopMany};

use crate::args::Timeout;
use crate::engine::Outcome;
use crate::families::prelude::*;

fn end(args: &mut Args<'_>) -> Result<End> {
    args.one_of(&[("LEFT", End::Front), ("RIGHT", End::Back)])
}

#[inline]
pub(super) fn push(cx: &mut Context<'_>, args: &mut Args<'_>, end: End) -> Result {
    cx.out.int(cx.ks.list(args.bytes()?).push_many(end, args.rest())?);
    Ok(())
}

pub(super) fn push_existing(cx: &mut Context<'_>, args: &mut Args<'_>, end: End) -> Result {
    cx.out.int(cx.ks.list(args.bytes()?).push_many_if_exists(end, args.rest())?.unwrap_or(0));
    Ok(())
}

#[inline]
pub(super) fn pop(cx: &mut Context<'_>, args: &mut Args<'_>, end: End) -> Result {
    let key = args.bytes()?;
    cx.out.lift_limit()?;
    match args.len() {
        0 => {
            let popped = cx.ks.list(key).pop_with(end, |item| cx.out.bulk(item))?;
            popped.unwrap_or_else(|| cx.out.null());
        }
        1 => {
            let (count, place) = (args.count()?, cx.out.begin());
            let len = cx.ks.list(key).pop_many_with(end, count, |item| cx.out.bulk(item))?;
            if len == 0 && cx.ks.key(key).peek().is_none() {
                cx.out.cancel(place);
                cx.out.null_array();
            } else {
                cx.out.end_array(place, len);
            }
        }
        _ => return Err(cx.arity_error()),
    }
    Ok(())
}

pub(super) fn blocking_pop(cx: &mut Context<'_>, args: &mut Args<'_>, end: End) -> Result {
    let timeout = args.split_last()?.timeout_seconds()?;
    cx.block(Pop::new(args.rest(), end), timeout, |out, popped| {
        out.bulks([popped.key, popped.item])
    })
}

/// The arguments that LMPOP and BLMPOP share.
fn pop_many(args: &mut Args<'_>) -> Result<PopMany> {
    let key_count = args.count_or(1, "ERR numkeys should be greater than 0")?;
    let (keys, end) = (args.take(key_count)?, end(args)?);
    Ok(PopMany::new(keys, end, args.pop_count()?))
}

fn write_batch(out: &mut Reply, batch: kv::list::Batch) {
    out.array(2);
    out.bulk(batch.key);
    out.bulks(batch.items);
}

pub(super) fn lmpop(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.lift_limit()?;
    match cx.ks.try_request(&mut pop_many(args)?)? {
        Some(batch) => write_batch(cx.out, batch),
        None => cx.out.null_array(),
    }
    Ok(())
}

pub(super) fn blmpop(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let mut timeout = args.split(1)?;
    let request = pop_many(args)?;
    cx.block(request, timeout.timeout_seconds()?, write_batch)
}

pub(super) fn lmove(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    move_now(cx, args.array()?, end(args)?, end(args)?)
}

pub(super) fn rpoplpush(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    move_now(cx, args.array()?, End::Back, End::Front)
}

fn move_now(cx: &mut Context<'_>, [source, destination]: [&[u8]; 2], from: End, to: End) -> Result {
    cx.out.bulk_or_null(cx.ks.list(source).move_to(from, destination, to)?);
    Ok(())
}

pub(super) fn blmove(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [source, destination] = args.array()?;
    let request = Move::new(source, end(args)?, destination, end(args)?);
    move_when_ready(cx, request, args.timeout_seconds()?)
}

pub(super) fn brpoplpush(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [source, destination] = args.array()?;
    let request = Move::new(source, End::Back, destination, End::Front);
    move_when_ready(cx, request, args.timeout_seconds()?)
}

fn move_when_ready(cx: &mut Context<'_>, request: Move, timeout: Timeout) -> Result {
    cx.block_with(request, timeout, |out, outcome| {
        match outcome {
            Outcome::Done(item) => out.bulk(item?),
            Outcome::TimedOut => out.null_array(),
            Outcome::CannotWait => out.null(),
        }
        Ok(())
    })
}
