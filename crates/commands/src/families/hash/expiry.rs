//! The commands that name their fields after `FIELDS`: those for deadlines, and HGETDEL.
//!
//! Redis gives them different errors for the same mistakes, and most check the key's type before their arguments.

use kv::hash::{Condition, Outcome};
use kv::{ExpireIf, Expiry, Kind, Timestamp};

use crate::args::Keyword;
use crate::families::prelude::*;

/// The last deadline that Redis accepts for a field, in Unix milliseconds.
const MAX_DEADLINE: u64 = (1 << 46) - 1;

const NO_FIELD: i64 = -2;
const NO_DEADLINE: i64 = -1;

type Words<'a> = &'a [&'a [u8]];

/// The unit of a time argument, and whether it counts from now or from the epoch.
#[derive(Clone, Copy)]
pub(super) struct Time {
    unit_millis: u64,
    from_now: bool,
}

impl Time {
    pub(super) const SECONDS: Self = Self { unit_millis: 1000, from_now: true };
    pub(super) const MILLIS: Self = Self { unit_millis: 1, from_now: true };
    pub(super) const UNIX_SECONDS: Self = Self { unit_millis: 1000, from_now: false };
    pub(super) const UNIX_MILLIS: Self = Self { unit_millis: 1, from_now: false };

    fn named(keyword: &[u8]) -> Option<Self> {
        match keyword {
            b"EX" => Some(Self::SECONDS),
            b"PX" => Some(Self::MILLIS),
            b"EXAT" => Some(Self::UNIX_SECONDS),
            b"PXAT" => Some(Self::UNIX_MILLIS),
            _ => None,
        }
    }

    fn origin(self, cx: &mut Context<'_>) -> u64 {
        if self.from_now { cx.ks.now().as_millis() } else { 0 }
    }

    fn parse(self, cx: &mut Context<'_>, args: &mut Args<'_>) -> Result<Expiry> {
        let units =
            u64::try_from(args.int()?).map_err(|_| "ERR invalid expire time, must be >= 0")?;
        match units.saturating_mul(self.unit_millis).saturating_add(self.origin(cx)) {
            deadline @ ..=MAX_DEADLINE => Ok(Timestamp::from_millis(deadline).into()),
            _ => Err(Error::invalid_expire_time(cx.name())),
        }
    }
}

pub(super) fn hexpire(cx: &mut Context<'_>, args: &mut Args<'_>, time: Time) -> Result {
    let key = hash_key(cx, args)?;
    let expiry = time.parse(cx, args)?;
    let (mut names, mut condition, mut conflict) = (None, None, false);
    while let Some(keyword) = args.keyword() {
        let chosen = match keyword.upper() {
            b"NX" => ExpireIf::Unset,
            b"XX" => ExpireIf::Set,
            b"GT" => ExpireIf::Later,
            b"LT" => ExpireIf::Sooner,
            b"FIELDS" if names.is_none() && args.len() < 2 => {
                return Err("ERR FIELDS requires at least numfields and one field argument".into());
            }
            b"FIELDS" => {
                read_fields(
                    cx,
                    args,
                    &mut names,
                    1,
                    "ERR Parameter `numFields` should be greater than 0",
                )?;
                continue;
            }
            _ => return Err(unknown(&keyword)),
        };
        conflict |= *condition.get_or_insert(chosen) != chosen;
    }
    let names = names.ok_or(MISSING_FIELDS)?;
    if conflict {
        return Err("ERR Multiple condition flags specified".into());
    }
    write_outcomes(cx, key, names, (expiry, condition.unwrap_or_default()), 0)
}

pub(super) fn hpersist(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (key, names) = (hash_key(cx, args)?, only_fields(args)?);
    write_outcomes(cx, key, names, (Expiry::Never, ExpireIf::Always), NO_DEADLINE)
}

fn write_outcomes(
    cx: &mut Context<'_>,
    key: &[u8],
    names: Words<'_>,
    (expiry, condition): (Expiry, ExpireIf),
    unchanged: i64,
) -> Result {
    cx.out.array(names.len());
    Ok(cx.ks.hash(key).expire_many_with(names, expiry, condition, |_, outcome| {
        cx.out.int(match outcome {
            Outcome::Missing => NO_FIELD,
            Outcome::Unchanged => unchanged,
            Outcome::Changed => 1,
            Outcome::Removed => 2,
        });
    })?)
}

pub(super) fn httl(cx: &mut Context<'_>, args: &mut Args<'_>, time: Time) -> Result {
    let origin = time.origin(cx);
    let hash = cx.ks.read().hash(args.bytes()?).read()?;
    let names = only_fields(args)?;
    cx.out.array(names.len());
    for name in names {
        match hash.and_then(|hash| hash.get_with_deadline(name)) {
            None => cx.out.int(NO_FIELD),
            Some((_, None)) => cx.out.int(NO_DEADLINE),
            Some((_, Some(deadline))) => {
                cx.out.int(deadline.saturating_sub(origin).div_ceil(time.unit_millis))
            }
        }
    }
    Ok(())
}

pub(super) fn hgetdel(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (key, names) = (hash_key(cx, args)?, only_fields(args)?);
    cx.out.lift_limit()?;
    cx.out.array(names.len());
    Ok(cx.ks.hash(key).take_many_with(names, |value| cx.out.bulk_or_null(value))?)
}

pub(super) fn hgetex(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let key = hash_key(cx, args)?;
    let (mut names, mut expiry) = (None, None);
    while let Some(keyword) = args.keyword() {
        match keyword.upper() {
            b"FIELDS" => read_fields(cx, args, &mut names, 1, INVALID_COUNT)?,
            _ => read_expiry(cx, args, &keyword, &mut expiry, ("PERSIST", Expiry::Never))?,
        }
    }
    let (names, expiry) = (names.ok_or(MISSING_FIELDS)?, expiry.unwrap_or(Expiry::Keep));
    if matches!(expiry, Expiry::At(deadline) if deadline <= cx.ks.now()) {
        cx.out.lift_limit()?;
    }
    cx.out.array(names.len());
    Ok(cx
        .ks
        .hash(key)
        .expire_many_with(names, expiry, ExpireIf::Always, |value, _| cx.out.bulk_or_null(value))?)
}

pub(super) fn hsetex(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let key = args.bytes()?;
    let (mut words, mut expiry, mut condition) = (None, None, None);
    while let Some(keyword) = args.keyword() {
        match keyword.upper() {
            b"FIELDS" => read_fields(cx, args, &mut words, 2, INVALID_COUNT)?,
            b"FNX" | b"FXX" if condition.is_some() => {
                return Err("ERR Only one of FXX or FNX arguments can be specified".into());
            }
            b"FNX" => condition = Some(Condition::AllMissing),
            b"FXX" => condition = Some(Condition::AllPresent),
            _ => read_expiry(cx, args, &keyword, &mut expiry, ("KEEPTTL", Expiry::Keep))?,
        }
    }
    let pairs =
        words.ok_or(MISSING_FIELDS)?.as_chunks().0.iter().map(|&[name, value]| (name, value));
    cx.out.int(cx.ks.hash(key).insert_many_if(
        pairs,
        condition.unwrap_or_default(),
        expiry.unwrap_or_default(),
    )?);
    Ok(())
}

const MISSING_FIELDS: Error = Error::new("ERR missing FIELDS argument");
const INVALID_COUNT: &str = "ERR invalid number of fields";

fn unknown(keyword: &Keyword<'_>) -> Error {
    Error::join(&[b"ERR unknown argument: ", keyword.original])
}

/// The key, which must hold a hash or nothing.
fn hash_key<'a>(cx: &mut Context<'_>, args: &mut Args<'a>) -> Result<&'a [u8]> {
    let key = args.bytes()?;
    match cx.ks.key(key).kind() {
        None | Some(Kind::Hash) => Ok(key),
        Some(_) => Err(Error::WRONG_TYPE),
    }
}

/// Reads `FIELDS`, a count and the names, where nothing else may come.
fn only_fields<'a>(args: &mut Args<'a>) -> Result<Words<'a>> {
    if !args.eat("FIELDS") {
        return Err("ERR Mandatory argument FIELDS is missing or not at the right position".into());
    }
    if args.count_or(1, "ERR Number of fields must be a positive integer")? != args.len() {
        return Err("ERR The `numfields` parameter must match the number of arguments".into());
    }
    Ok(args.rest())
}

/// Reads what follows a `FIELDS` that stands among options: a count, and `width` words a field.
fn read_fields<'a>(
    cx: &Context<'_>,
    args: &mut Args<'a>,
    fields: &mut Option<Words<'a>>,
    width: usize,
    bad_count: &'static str,
) -> Result {
    if fields.is_some() {
        return Err("ERR FIELDS keyword specified multiple times".into());
    }
    if args.is_empty() {
        return Err(cx.arity_error());
    }
    let count = args.int_or(1..=i32::MAX.into(), bad_count)? as usize;
    *fields = Some(args.take(count * width).map_err(|_| "ERR wrong number of arguments")?);
    Ok(())
}

/// Reads the option that starts with `keyword`: a time, or the command's own `flag`.
fn read_expiry(
    cx: &mut Context<'_>,
    args: &mut Args<'_>,
    keyword: &Keyword<'_>,
    expiry: &mut Option<Expiry>,
    (flag, meaning): (&str, Expiry),
) -> Result {
    *expiry = Some(match Time::named(keyword.upper()) {
        None if keyword.upper() != flag.as_bytes() => return Err(unknown(keyword)),
        _ if expiry.is_some() => {
            return Err(format!(
                "ERR Only one of EX, PX, EXAT, PXAT or {flag} arguments can be specified"
            )
            .into());
        }
        None => meaning,
        Some(_) if args.is_empty() => return Err("ERR missing expire time".into()),
        Some(time) => time.parse(cx, args)?,
    });
    Ok(())
}
