//! Commands on members by name, or in no order.

use kv::number::parse_f64;
use kv::zset::{Outcome, When};
use kv::{Cursor, Kind};

use super::write_entries;
use crate::families::prelude::*;
use crate::families::random_count::RandomCount;
use crate::scan::ScanOptions;

pub(super) fn zadd(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let key = args.bytes()?;
    let mut flags = [false; 6];
    while let Some(flag) = ["NX", "XX", "GT", "LT", "CH", "INCR"].iter().position(|it| args.eat(it))
    {
        flags[flag] = true;
    }
    let [nx, xx, gt, lt, count_changed, increment] = flags;
    let pairs = args.pairs().filter(|pairs| !pairs.is_empty()).ok_or(Error::SYNTAX)?;
    let when = match (nx, xx, gt, lt) {
        (true, true, ..) => {
            return Err("ERR XX and NX options at the same time are not compatible".into());
        }
        (false, false, false, false) => When::Always,
        (true, false, false, false) => When::Absent,
        (false, true, false, false) => When::Present,
        (false, false, true, false) => When::Greater,
        (false, false, false, true) => When::Less,
        (false, true, true, false) => When::PresentAndGreater,
        (false, true, false, true) => When::PresentAndLess,
        _ => return Err("ERR GT, LT, and/or NX options at the same time are not compatible".into()),
    };
    let float = |text| parse_f64(text).ok_or(Error::NOT_A_FLOAT);
    let mut set = cx.ks.zset(key);
    match (pairs, increment) {
        (&[[amount, member]], true) => {
            cx.out.double_or_null(set.increment_if(member, float(amount)?, when)?.score());
        }
        (_, true) => return Err("ERR INCR option supports a single increment-element pair".into()),
        (&[[score, member]], false) => {
            let outcome = set.insert_if(member, float(score)?, when)?;
            cx.out.int(
                matches!(outcome, Outcome::Added(_)) || (count_changed && outcome.is_change()),
            );
        }
        (_, false) => {
            let entries = pairs.iter().map(|&[score, member]| Ok((member, float(score)?)));
            let inserted =
                set.insert_many(entries.collect::<Result<Vec<_>>>()?.iter().copied(), when)?;
            cx.out.int(inserted.added + if count_changed { inserted.changed } else { 0 });
        }
    }
    Ok(())
}

pub(super) fn zincrby(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (key, amount, member) = (args.bytes()?, args.float()?, args.bytes()?);
    cx.out.double(cx.ks.zset(key).increment(member, amount)?);
    Ok(())
}

pub(super) fn zrem(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.int(cx.ks.zset(args.bytes()?).remove_many(args.rest())?);
    Ok(())
}

pub(super) fn zcard(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.int(cx.ks.zset(args.bytes()?).len()?);
    Ok(())
}

pub(super) fn zscore(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, member] = args.array()?;
    cx.out.double_or_null(cx.ks.zset(key).score(member)?);
    Ok(())
}

pub(super) fn zmscore(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let set = cx.ks.zset(args.bytes()?).read_or_empty()?;
    cx.out.array(args.len());
    args.rest().iter().for_each(|member| cx.out.double_or_null(set.score(member)));
    Ok(())
}

pub(super) fn zrank(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    rank(cx, args, |rank, _| rank)
}

pub(super) fn zrevrank(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    rank(cx, args, |rank, len| len - 1 - rank)
}

fn rank(cx: &mut Context<'_>, args: &mut Args<'_>, orient: fn(usize, usize) -> usize) -> Result {
    let [key, member] = args.array()?;
    if args.len() > 1 {
        return Err(cx.arity_error());
    }
    let with_score = args.eat("WITHSCORE");
    args.finish()?;
    let set = cx.ks.zset(key).read_or_empty()?;
    let found = set.rank_and_score(member).map(|(rank, score)| (orient(rank, set.len()), score));
    match found {
        Some((rank, score)) if with_score => {
            cx.out.array(2);
            cx.out.int(rank);
            cx.out.double(score);
        }
        None if with_score => cx.out.null_array(),
        _ => cx.out.int_or_null(found.map(|(rank, _)| rank)),
    }
    Ok(())
}

pub(super) fn zrandmember(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let set = cx.ks.zset(args.bytes()?);
    if args.is_empty() {
        cx.out.bulk_or_null(set.choices()?.next().map(|(member, _)| member));
        return Ok(());
    }
    let (picks, with_scores) = RandomCount::parse_with(args, "WITHSCORES")?;
    if picks.may_repeat {
        let mut choices = set.choices()?.peekable();
        let len = picks.repeating_len(cx.out, &mut choices)?;
        write_entries(cx.out, len, choices, with_scores);
    } else {
        let sample = set.sample(picks.count)?;
        write_entries(cx.out, sample.len(), sample.into_iter(), with_scores);
    }
    Ok(())
}

pub(super) fn zscan(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (key, Cursor(mut cursor)) = (args.bytes()?, args.cursor()?);
    let (place, mut len) = (cx.out.begin(), 0);
    match cx.ks.zset(key).read()? {
        Some(set) => {
            let options = ScanOptions::parse(args, Some(Kind::SortedSet))?;
            cursor = set.scan(cursor, options.count, |member, score| {
                if options.matches(member) {
                    cx.out.bulk(member);
                    cx.out.bulk_double(score);
                    len += 2;
                }
            });
        }
        None => cursor = 0,
    }
    cx.out.end_scan(place, Cursor(cursor), len);
    Ok(())
}
