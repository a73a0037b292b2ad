//! Hashes.

mod expiry;

use expiry::Time;
use kv::hash::{Condition, Field};
use kv::{Cursor, Kind};

use super::prelude::*;
use super::random_count::RandomCount;
use crate::args::saturating_usize;
use crate::scan::ScanOptions;

const FIELDS: &str = "key FIELDS numfields field [field ...]";

pub(super) static FAMILY: Family = Family {
    group: "hash",
    commands: &[
        Command::write("hset", -4, hset).fast().grows().doc("key field value [field value ...]", "Sets fields, and counts the new ones."),
        Command::write("hmset", -4, hmset).fast().grows().doc("key field value [field value ...]", "Sets fields, and replies OK."),
        Command::write("hsetnx", 4, hsetnx).fast().grows().doc("key field value", "Sets a field unless it exists."),
        Command::write("hsetex", -6, expiry::hsetex).fast().grows().doc(
            "key [FNX | FXX] [EX seconds | PX milliseconds | EXAT unix-seconds | PXAT unix-milliseconds | KEEPTTL] FIELDS numfields field value [field value ...]",
            "Sets fields with their deadline, if none or all of them exist.",
        ),
        Command::read("hget", 3, hget).fast().doc("key field", "Returns the value of a field."),
        Command::read("hmget", -3, hmget).fast().doc("key field [field ...]", "Returns the values of several fields."),
        Command::write("hgetex", -5, expiry::hgetex).fast().doc(
            "key [EX seconds | PX milliseconds | EXAT unix-seconds | PXAT unix-milliseconds | PERSIST] FIELDS numfields field [field ...]",
            "Returns the values of fields, and changes their deadline.",
        ),
        Command::write("hgetdel", -5, expiry::hgetdel).fast().doc(FIELDS, "Removes fields, and returns their values."),
        Command::write("hdel", -3, hdel).fast().doc("key field [field ...]", "Removes fields, and counts those that existed."),
        Command::read("hexists", 3, hexists).fast().doc("key field", "Tells whether a field exists."),
        Command::read("hlen", 2, hlen).fast().doc("key", "Counts the fields."),
        Command::read("hstrlen", 3, hstrlen).fast().doc("key field", "Returns the length of a field's value."),
        Command::write("hincrby", 4, hincrby).fast().grows().doc("key field increment", "Adds to the integer in a field."),
        Command::write("hincrbyfloat", 4, hincrbyfloat).fast().grows().doc("key field increment", "Adds to the decimal number in a field."),
        Command::read("hgetall", 2, hgetall).doc("key", "Returns every field with its value."),
        Command::read("hkeys", 2, hkeys).doc("key", "Returns the name of every field."),
        Command::read("hvals", 2, hvals).doc("key", "Returns the value of every field."),
        Command::read("hrandfield", -2, hrandfield).doc("key [count [WITHVALUES]]", "Picks fields at random; with a negative count they may repeat."),
        Command::read("hscan", -3, hscan).doc("key cursor [MATCH pattern] [COUNT count] [NOVALUES]", "Goes through the fields a few at a time."),
        Command::write("hexpire", -6, |cx, args| expiry::hexpire(cx, args, Time::SECONDS)).fast().doc(
            "key seconds [NX | XX | GT | LT] FIELDS numfields field [field ...]", "Makes fields expire in some seconds."),
        Command::write("hpexpire", -6, |cx, args| expiry::hexpire(cx, args, Time::MILLIS)).fast().doc(
            "key milliseconds [NX | XX | GT | LT] FIELDS numfields field [field ...]", "Makes fields expire in some milliseconds."),
        Command::write("hexpireat", -6, |cx, args| expiry::hexpire(cx, args, Time::UNIX_SECONDS)).fast().doc(
            "key unix-seconds [NX | XX | GT | LT] FIELDS numfields field [field ...]", "Makes fields expire at a Unix time in seconds."),
        Command::write("hpexpireat", -6, |cx, args| expiry::hexpire(cx, args, Time::UNIX_MILLIS)).fast().doc(
            "key unix-milliseconds [NX | XX | GT | LT] FIELDS numfields field [field ...]", "Makes fields expire at a Unix time in milliseconds."),
        Command::write("hpersist", -5, expiry::hpersist).fast().doc(FIELDS, "Takes away the deadlines of fields."),
        Command::read("httl", -5, |cx, args| expiry::httl(cx, args, Time::SECONDS)).fast().doc(FIELDS, "Returns the seconds left to fields."),
        Command::read("hpttl", -5, |cx, args| expiry::httl(cx, args, Time::MILLIS)).fast().doc(FIELDS, "Returns the milliseconds left to fields."),
        Command::read("hexpiretime", -5, |cx, args| expiry::httl(cx, args, Time::UNIX_SECONDS)).fast().doc(FIELDS, "Returns the deadlines of fields in Unix seconds."),
        Command::read("hpexpiretime", -5, |cx, args| expiry::httl(cx, args, Time::UNIX_MILLIS)).fast().doc(FIELDS, "Returns the deadlines of fields in Unix milliseconds."),
    ],
    settings: &[
        Setting::keyspace(
            "hash-max-listpack-entries",
            |config| config.hash.max_packed_len() as i64,
            |config, limit| config.hash = config.hash.with_max_packed_len(saturating_usize(limit)),
        ).alias("hash-max-ziplist-entries"),
        Setting::keyspace(
            "hash-max-listpack-value",
            |config| config.hash.max_packed_item_bytes() as i64,
            |config, limit| config.hash = config.hash.with_max_packed_item_bytes(saturating_usize(limit)),
        ).alias("hash-max-ziplist-value").bytes(),
    ],
};

fn hset(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let added = set_pairs(cx, args)?;
    cx.out.int(added);
    Ok(())
}

fn hmset(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    set_pairs(cx, args)?;
    cx.out.ok();
    Ok(())
}

fn set_pairs(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result<usize> {
    let key = args.bytes()?;
    let pairs = args.pairs().ok_or_else(|| cx.arity_error())?;
    Ok(cx.ks.hash(key).insert_many(pairs.iter().map(|&[name, value]| (name, value)))?)
}

fn hsetnx(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, name, value] = args.array()?;
    cx.out.int(cx.ks.hash(key).insert_many_if(
        [(name, value)],
        Condition::AllMissing,
        kv::Expiry::Never,
    )?);
    Ok(())
}

fn hget(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, name] = args.array()?;
    cx.out.bulk_or_null(cx.ks.hash(key).get(name)?);
    Ok(())
}

fn hmget(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let hash = cx.ks.read().hash(args.bytes()?).read()?;
    cx.out.array(args.len());
    for name in args.rest() {
        cx.out.bulk_or_null(hash.and_then(|hash| hash.get(name)));
    }
    Ok(())
}

fn hdel(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.int(cx.ks.hash(args.bytes()?).remove_many(args.rest())?);
    Ok(())
}

fn hexists(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, name] = args.array()?;
    cx.out.int(cx.ks.hash(key).contains(name)?);
    Ok(())
}

fn hlen(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.int(cx.ks.hash(args.bytes()?).len()?);
    Ok(())
}

fn hstrlen(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, name] = args.array()?;
    cx.out.int(cx.ks.hash(key).get(name)?.map_or(0, |value| value.len()));
    Ok(())
}

fn hincrby(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let ([key, name], by) = (args.array()?, args.int()?);
    cx.out.int(cx.ks.hash(key).increment(name, by).map_err(field_error)?);
    Ok(())
}

fn hincrbyfloat(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let ([key, name], by) = (args.array()?, args.long_double_or(Error::NOT_A_FLOAT)?);
    if !by.is_finite() {
        return Err("ERR value is NaN or Infinity".into());
    }
    cx.out.bulk(cx.ks.hash(key).increment_float(name, by).map_err(field_error)?.to_string());
    Ok(())
}

fn field_error(error: kv::Error) -> Error {
    match error {
        kv::Error::NotAnInteger => "ERR hash value is not an integer".into(),
        kv::Error::NotAFloat => "ERR hash value is not a float".into(),
        other => other.into(),
    }
}

fn hgetall(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let fields = cx.ks.hash(args.bytes()?).iter()?;
    cx.out.map(fields.len());
    for field in fields {
        cx.out.bulk(field.name);
        cx.out.bulk(field.value);
    }
    Ok(())
}

fn hkeys(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.bulks(cx.ks.hash(args.bytes()?).iter()?.map(|field| field.name));
    Ok(())
}

fn hvals(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    cx.out.bulks(cx.ks.hash(args.bytes()?).iter()?.map(|field| field.value));
    Ok(())
}

fn hrandfield(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let hash = cx.ks.hash(args.bytes()?);
    if args.is_empty() {
        cx.out.bulk_or_null(hash.random()?.map(|field| field.name));
        return Ok(());
    }
    let (picks, with_values) = RandomCount::parse_with(args, "WITHVALUES")?;
    let header = if with_values { Reply::pairs } else { Reply::array };
    let write = |out: &mut Reply, field: Field<'_>| {
        if with_values {
            out.pair();
            out.bulk(field.name);
            out.bulk(field.value);
        } else {
            out.bulk(field.name);
        }
    };
    if picks.may_repeat {
        picks.write_repeating(cx.out, hash.choices()?, header, write)
    } else {
        let fields = hash.sample(picks.count)?;
        header(cx.out, fields.len());
        fields.into_iter().for_each(|field| write(cx.out, field));
        Ok(())
    }
}

fn hscan(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (key, cursor) = (args.bytes()?, args.cursor()?);
    let (place, mut len, mut next) = (cx.out.begin(), 0, Cursor::START);
    // Redis does not read the options unless there is something to scan.
    if let Some(hash) = cx.ks.read().hash(key).read()? {
        let options = ScanOptions::parse(args, Some(Kind::Hash))?;
        next = Cursor(hash.scan(cursor.0, options.count, |field| {
            if options.matches(&field.name) {
                cx.out.bulk(field.name);
                len += 1;
                if !options.no_values {
                    cx.out.bulk(field.value);
                    len += 1;
                }
            }
        }));
    }
    cx.out.end_scan(place, next, len);
    Ok(())
}
