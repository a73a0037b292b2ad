//! Writing strings.

use kv::string::Condition;
use kv::{Expiry, Kind};

use super::options::{ConditionOption, ExpiryOption, OneOf};
use super::write_string;
use crate::families::prelude::*;

pub(super) fn set(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, value] = args.array()?;
    let (mut existence, mut comparison) =
        (OneOf::<ConditionOption>(None), OneOf::<ConditionOption>(None));
    let (mut ttl_option, mut get) = (OneOf::<ExpiryOption>(None), false);
    while let Some(keyword) = args.keyword() {
        match keyword.upper() {
            b"GET" => get = true,
            b"PERSIST" => return Err(Error::SYNTAX),
            word if existence.read_existence(word)? => {}
            // Redis takes NX or XX after a comparison, though not before one.
            word if existence.0.is_none() && comparison.read_comparison(word, args)? => {}
            word => ttl_option.read(word, args)?,
        }
    }
    let expiry = ttl_option.expiry(cx)?.unwrap_or_default();
    if get {
        write_string(cx.out, cx.ks.read().key(key).get_with_owner())?;
    }
    // When there are two tests, the comparison decides only if the other holds.
    let compares =
        comparison.0.is_some() && existence.option().is_none_or(|test| passes(cx, key, test));
    let condition = if compares { comparison } else { existence }.condition(cx, key)?;
    match cx.ks.string(key).set_if(value, condition, expiry)? {
        _ if get => {}
        true => cx.out.ok(),
        false => cx.out.null(),
    }
    Ok(())
}

pub(super) fn setnx(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, value] = args.array()?;
    cx.out.int(cx.ks.string(key).set_if(value, Condition::Missing, Expiry::Never)?);
    Ok(())
}

pub(super) fn setex(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    set_for(cx, args, ExpiryOption::Seconds)
}

pub(super) fn psetex(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    set_for(cx, args, ExpiryOption::Millis)
}

fn set_for(cx: &mut Context<'_>, args: &mut Args<'_>, unit: ExpiryOption) -> Result {
    let [key, amount, value] = args.array()?;
    let expiry = OneOf(Some((unit, amount))).expiry(cx)?.unwrap_or_default();
    cx.ks.string(key).set_expiring(value, expiry)?;
    cx.out.ok();
    Ok(())
}

pub(super) fn getset(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, value] = args.array()?;
    write_string(cx.out, cx.ks.read().key(key).get_with_owner())?;
    Ok(cx.ks.string(key).set(value)?)
}

pub(super) fn mset(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let pairs = args.pairs().ok_or_else(|| cx.arity_error())?;
    set_all(cx, pairs, None, Expiry::Never)?;
    cx.out.ok();
    Ok(())
}

pub(super) fn msetnx(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let pairs = args.pairs().ok_or_else(|| cx.arity_error())?;
    let stored = set_all(cx, pairs, Some(ConditionOption::Missing), Expiry::Never)?;
    cx.out.int(stored);
    Ok(())
}

pub(super) fn msetex(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let count = args.int_or(1..=i32::MAX.into(), "ERR invalid numkeys value")? as usize;
    let words = args.take(2 * count).map_err(|_| "ERR wrong number of key-value pairs")?;
    let (mut test, mut ttl_option) = (OneOf::<ConditionOption>(None), OneOf::<ExpiryOption>(None));
    while let Some(keyword) = args.keyword() {
        match keyword.upper() {
            b"PERSIST" => return Err(Error::SYNTAX),
            word if test.read_existence(word)? => {}
            word => ttl_option.read(word, args)?,
        }
    }
    let expiry = ttl_option.expiry(cx)?.unwrap_or_default();
    let stored = set_all(cx, words.as_chunks().0, test.option(), expiry)?;
    cx.out.int(stored);
    Ok(())
}

/// Stores every pair if every key passes `test`, and says whether it did.
fn set_all(
    cx: &mut Context<'_>,
    pairs: &[[&[u8]; 2]],
    test: Option<ConditionOption>,
    expiry: Expiry,
) -> Result<bool> {
    let all_pass = test.is_none_or(|test| pairs.iter().all(|[key, _]| passes(cx, key, test)));
    if all_pass {
        cx.ks.string_set_many(pairs.iter().map(|&[key, value]| (key, value)), expiry)?;
    }
    Ok(all_pass)
}

/// Whether `key` passes a test of existence.
fn passes(cx: &mut Context<'_>, key: &[u8], test: ConditionOption) -> bool {
    cx.ks.key(key).touch() == (test == ConditionOption::Present)
}

pub(super) fn append(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, value] = args.array()?;
    cx.out.int(cx.ks.string(key).append(value)?);
    Ok(())
}

pub(super) fn setrange(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (key, offset, value) = (args.bytes()?, args.int()?, args.bytes()?);
    let offset = usize::try_from(offset).map_err(|_| "ERR offset is out of range")?;
    cx.out.int(cx.ks.string(key).write_at(offset, value)?);
    Ok(())
}

pub(super) fn delex(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (key, mut test) = (args.bytes()?, OneOf::<ConditionOption>(None));
    if !matches!(args.len(), 0 | 2) {
        return Err(cx.arity_error());
    }
    // Redis does not look at the condition for a key that is missing.
    if let Some(keyword) = args.keyword()
        && let Some(kind) = cx.ks.key(key).kind()
    {
        if !test.read_comparison(keyword.upper(), args)? {
            return Err("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE".into());
        }
        if kind != Kind::String {
            return Err("ERR Key should be of string type if conditions are specified".into());
        }
    }
    let condition = test.condition(cx, key)?;
    cx.out.int(cx.ks.string(key).remove_if(condition)?);
    Ok(())
}
