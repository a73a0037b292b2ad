//! Sets.

use kv::set::Operation::{self, Difference, Intersection, Union};
use kv::{Cursor, Kind};

use super::prelude::*;
use super::random_count::RandomCount;
use crate::args::saturating_usize;
use crate::scan::ScanOptions;

const MEMBERS: &str = "key member [member ...]";
const SOURCES: &str = "key [key ...]";
const STORE: &str = "destination key [key ...]";

pub(super) static FAMILY: Family = Family {
    group: "set",
    commands: &[
        Command::write("sadd", -3, sadd)
            .fast()
            .grows()
            .doc(MEMBERS, "Adds members, and counts the new ones."),
        Command::write("srem", -3, srem)
            .fast()
            .doc(MEMBERS, "Removes members, and counts those that were there."),
        Command::write("smove", 4, smove)
            .fast()
            .keys(Keys::FIRST_TWO)
            .doc("source destination member", "Moves a member to another set."),
        Command::write("spop", -2, spop)
            .fast()
            .doc("key [count]", "Removes members picked at random, and returns them."),
        Command::read("scard", 2, scard).fast().doc("key", "Counts the members."),
        Command::read("sismember", 3, sismember)
            .fast()
            .doc("key member", "Tells whether a member is in the set."),
        Command::read("smismember", -3, smismember)
            .fast()
            .doc(MEMBERS, "Tells for each member whether it is in the set."),
        Command::read("smembers", 2, smembers).doc("key", "Returns every member."),
        Command::read("srandmember", -2, srandmember)
            .doc("key [count]", "Picks members at random; with a negative count they may repeat."),
        Command::read("sscan", -3, sscan).doc(
            "key cursor [MATCH pattern] [COUNT count]",
            "Goes through the members a few at a time.",
        ),
        Command::read("sunion", -2, |cx, args| combine(cx, args, Union))
            .keys(Keys::ALL)
            .doc(SOURCES, "Returns the members that are in any of the sets."),
        Command::read("sinter", -2, |cx, args| combine(cx, args, Intersection))
            .keys(Keys::ALL)
            .doc(SOURCES, "Returns the members that are in all of the sets."),
        Command::read("sdiff", -2, |cx, args| combine(cx, args, Difference))
            .keys(Keys::ALL)
            .doc(SOURCES, "Returns the members of the first set that are in no other."),
        Command::read("sintercard", -3, sintercard).keys(&[Keys::counted(1)]).doc(
            "numkeys key [key ...] [LIMIT limit]",
            "Counts the members that are in all of the sets.",
        ),
        Command::write("sunionstore", -3, |cx, args| store(cx, args, Union))
            .grows()
            .keys(Keys::ALL)
            .doc(STORE, "Stores the union of sets, and returns its size."),
        Command::write("sinterstore", -3, |cx, args| store(cx, args, Intersection))
            .grows()
            .keys(Keys::ALL)
            .doc(STORE, "Stores the intersection of sets, and returns its size."),
        Command::write("sdiffstore", -3, |cx, args| store(cx, args, Difference))
            .grows()
            .keys(Keys::ALL)
            .doc(STORE, "Stores the difference of sets, and returns its size."),
    ],
    settings: &[
        Setting::keyspace(
            "set-max-intset-entries",
            |config| config.set.max_integers_len() as i64,
            |config, limit| config.set = config.set.with_max_integers_len(saturating_usize(limit)),
        ),
        Setting::keyspace(
            "set-max-listpack-entries",
            |config| config.set.max_packed_len() as i64,
            |config, limit| config.set = config.set.with_max_packed_len(saturating_usize(limit)),
        ),
        Setting::keyspace(
            "set-max-listpack-value",
            |config| config.set.max_packed_item_bytes() as i64,
            |config, limit| {
                config.set = config.set.with_max_packed_item_bytes(saturating_usize(limit))
            },
        ),
    ],
};

fn sadd(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.int(cx.ks.set(args.bytes()?).insert_many(args.rest())?);
    Ok(())
}

fn srem(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.int(cx.ks.set(args.bytes()?).remove_many(args.rest())?);
    Ok(())
}

fn smove(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [source, destination, member] = args.array()?;
    cx.out.int(cx.ks.set(source).move_to(member, destination)?);
    Ok(())
}

fn spop(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.lift_limit()?;
    let mut set = cx.ks.set(args.bytes()?);
    match args.len() {
        0 => cx.out.bulk_or_null(set.pop()?),
        1 => {
            let place = cx.out.begin();
            let len = set.pop_many_with(args.count()?, |member| cx.out.bulk(member))?;
            cx.out.end_set(place, len);
        }
        _ => return Err(Error::SYNTAX),
    }
    Ok(())
}

fn scard(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.int(cx.ks.set(args.bytes()?).len()?);
    Ok(())
}

fn sismember(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, member] = args.array()?;
    cx.out.int(cx.ks.set(key).contains(member)?);
    Ok(())
}

fn smismember(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let set = cx.ks.set(args.bytes()?).read()?;
    cx.out.array(args.len());
    for member in args.rest() {
        cx.out.int(set.is_some_and(|set| set.contains(member)));
    }
    Ok(())
}

fn smembers(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let members = cx.ks.set(args.bytes()?).iter()?;
    cx.out.set(members.len());
    members.for_each(|member| cx.out.bulk(member));
    Ok(())
}

fn srandmember(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let set = cx.ks.set(args.bytes()?);
    match args.len() {
        0 => cx.out.bulk_or_null(set.random()?),
        1 => match RandomCount::parse(args)? {
            picks if picks.may_repeat => {
                picks.write_repeating(cx.out, set.choices()?, Reply::array, Reply::bulk)?
            }
            picks => cx.out.bulks(set.sample(picks.count)?),
        },
        _ => return Err(Error::SYNTAX),
    }
    Ok(())
}

fn sscan(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (key, cursor) = (args.bytes()?, args.cursor()?);
    let (place, mut len, mut next) = (cx.out.begin(), 0, Cursor::START);
    // Redis does not read the options unless there is something to scan.
    if let Some(set) = cx.ks.set(key).read()? {
        let options = ScanOptions::parse(args, Some(Kind::Set))?;
        next = Cursor(set.scan(cursor.0, options.count, |member| {
            if options.matches(&member) {
                cx.out.bulk(member);
                len += 1;
            }
        }));
    }
    cx.out.end_scan(place, next, len);
    Ok(())
}

fn combine(cx: &mut Context<'_>, args: &mut Args<'_>, operation: Operation) -> Result {
    let members = cx.ks.set_combine(operation, args.rest())?;
    let place = cx.out.begin();
    let len = members.inspect(|member| cx.out.bulk(member)).count();
    cx.out.end_set(place, len);
    Ok(())
}

fn store(cx: &mut Context<'_>, args: &mut Args<'_>, operation: Operation) -> Result {
    cx.out.int(cx.ks.set(args.bytes()?).combine(operation, args.rest())?);
    Ok(())
}

fn sintercard(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let count = args.count_or(1, "ERR numkeys should be greater than 0")?;
    let keys =
        args.take(count).map_err(|_| "ERR Number of keys can't be greater than number of args")?;
    let mut limit = 0;
    while args.eat("LIMIT") {
        limit = args.count_or(0, "ERR LIMIT can't be negative")?;
    }
    args.finish()?;
    let members = cx.ks.set_combine(Intersection, keys)?;
    cx.out.int(members.take(if limit == 0 { usize::MAX } else { limit }).count());
    Ok(())
}
