//! Strings as numbers.

use std::mem;
use std::ops::RangeInclusive;

use kv::ExpireIf;
use kv::number::{parse_int, parse_long_double};
use kv::string::{Bounded, OutOfBounds};

use super::options::{ExpiryOption, OneOf};
use crate::args::ANY;
use crate::families::prelude::*;

pub(super) fn incr(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    add(cx, args.bytes()?, 1)
}

pub(super) fn decr(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    add(cx, args.bytes()?, -1)
}

pub(super) fn incrby(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    add(cx, args.bytes()?, args.int()?)
}

pub(super) fn decrby(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    add(cx, args.bytes()?, args.int()?.checked_neg().ok_or("ERR decrement would overflow")?)
}

fn add(cx: &mut Context<'_>, key: &[u8], by: i64) -> Result {
    cx.out.int(cx.ks.string(key).increment(by)?);
    Ok(())
}

pub(super) fn incrbyfloat(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let mut string = cx.ks.string(args.bytes()?);
    // The wrong type is reported before a bad increment.
    let by = args
        .long_double_or(Error::NOT_A_FLOAT)
        .or_else(|error| string.len().map_err(Error::from).and(Err(error)))?;
    cx.out.bulk(string.increment_float(by)?.to_string());
    Ok(())
}

enum Step {
    Integer(i64),
    Float(f64),
}

/// INCREX's options, of which none may be repeated.
struct Increx<'a> {
    step: Option<Step>,
    lowest: Option<&'a [u8]>,
    highest: Option<&'a [u8]>,
    policy: OutOfBounds,
    ttl_option: OneOf<'a, ExpiryOption>,
    expire_if: ExpireIf,
}

impl<'a> Increx<'a> {
    fn parse(args: &mut Args<'a>) -> Result<Self> {
        let (mut step, mut lowest, mut highest) = (None, None, None);
        let (mut saturate, mut unless_set, mut ttl_option) =
            (false, false, OneOf::<ExpiryOption>(None));
        while let Some(keyword) = args.keyword() {
            let repeated = match keyword.upper() {
                b"BYINT" if step.is_none() => {
                    let by = args.int_or(ANY, "ERR Increment is not an integer or out of range")?;
                    step.replace(Step::Integer(by)).is_some()
                }
                b"BYFLOAT" if step.is_none() => {
                    let by = args.long_double_or("ERR Increment is not a valid float")?;
                    if by.is_infinite() {
                        return Err("ERR BYFLOAT increment cannot be Infinity".into());
                    }
                    step.replace(Step::Float(by)).is_some()
                }
                b"LBOUND" => lowest.replace(args.bytes()?).is_some(),
                b"UBOUND" => highest.replace(args.bytes()?).is_some(),
                b"SATURATE" => mem::replace(&mut saturate, true),
                b"ENX" => mem::replace(&mut unless_set, true),
                b"KEEPTTL" => return Err(Error::SYNTAX),
                word => ttl_option.0.is_some() || ttl_option.read(word, args).map(|()| false)?,
            };
            if repeated || (unless_set && ttl_option.option() == Some(ExpiryOption::Persist)) {
                return Err(Error::SYNTAX);
            }
        }
        let policy = if saturate { OutOfBounds::Saturate } else { OutOfBounds::Refuse };
        let expire_if = if unless_set { ExpireIf::Unset } else { ExpireIf::Always };
        Ok(Self { step, lowest, highest, policy, ttl_option, expire_if })
    }

    fn bounds<T: Copy + PartialOrd>(
        &self,
        widest: RangeInclusive<T>,
        parse: fn(&[u8]) -> Option<T>,
        expected: &str,
    ) -> Result<RangeInclusive<T>> {
        let bound = |name: &str, text: Option<&[u8]>, default: &T| {
            text.map_or(Some(*default), parse)
                .ok_or_else(|| format!("ERR {name} is not {expected}"))
        };
        let lowest = bound("LBOUND", self.lowest, widest.start())?;
        let highest = bound("UBOUND", self.highest, widest.end())?;
        if lowest > highest {
            return Err("ERR LBOUND can't be greater than UBOUND".into());
        }
        Ok(lowest..=highest)
    }

    fn expiry(&self, cx: &mut Context<'_>) -> Result<Option<kv::Expiry>> {
        if self.expire_if == ExpireIf::Unset && self.ttl_option.0.is_none() {
            return Err("ERR ENX flag requires an expiration".into());
        }
        self.ttl_option.expiry(cx)
    }
}

pub(super) fn increx(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (key, options) = (args.bytes()?, Increx::parse(args)?);
    let map_error = |error| match error {
        kv::Error::Overflow => Error::new("ERR applied increment would overflow"),
        kv::Error::NotFinite => Error::new("ERR value cannot be Infinity"),
        other => other.into(),
    };
    let (expiry, applied) = match *options.step.as_ref().unwrap_or(&Step::Integer(1)) {
        Step::Integer(by) => {
            let bounds = options.bounds(ANY, parse_int, "an integer or out of range")?;
            let expiry = options.expiry(cx)?;
            let outcome = cx.ks.string(key).increment_within(by, bounds, options.policy);
            (expiry, write_outcome(cx.out, outcome.map_err(map_error)?, Reply::int))
        }
        Step::Float(by) => {
            let bounds = options.bounds(f64::MIN..=f64::MAX, parse_long_double, "a valid float")?;
            let expiry = options.expiry(cx)?;
            let outcome = cx.ks.string(key).increment_float_within(by, bounds, options.policy);
            let write = |out: &mut Reply, value: f64| out.double_text(value.to_string().as_bytes());
            (expiry, write_outcome(cx.out, outcome.map_err(map_error)?, write))
        }
    };
    if let Some(expiry) = expiry.filter(|_| applied) {
        cx.ks.key(key).expire_if(expiry, options.expire_if)?;
    }
    Ok(())
}

/// Writes the value and how far it moved, and says whether the increment was applied.
fn write_outcome<T: Default>(
    out: &mut Reply,
    outcome: Bounded<T>,
    write: fn(&mut Reply, T),
) -> bool {
    let (value, change, applied) = match outcome {
        Bounded::Applied { value, change } => (value, change, true),
        Bounded::Refused { value } => (value, T::default(), false),
    };
    out.array(2);
    write(out, value);
    write(out, change);
    applied
}
