//! SORT.

use kv::sort::{Lookup, Sort};

use crate::args::saturating_usize;
use crate::families::prelude::*;
use crate::families::string::write_string;

pub(super) fn sort(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    run(cx, args, true)
}

pub(super) fn sort_ro(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    run(cx, args, false)
}

fn run(cx: &mut Context<'_>, args: &mut Args<'_>, may_store: bool) -> Result {
    let (key, mut sort, mut destination) = (args.bytes()?, Sort::new(), None);
    let (mut descending, mut unsorted) = (false, false);
    while let Some(keyword) = args.keyword() {
        match keyword.upper() {
            b"ASC" => descending = false,
            b"DESC" => descending = true,
            b"ALPHA" => sort = sort.alphabetical(),
            b"LIMIT" => {
                let mut limit = args.split(2)?;
                let (skip, take) = (saturating_usize(limit.int()?), limit.int()?);
                sort = sort.limit(skip, take.try_into().unwrap_or(usize::MAX));
            }
            b"BY" => {
                let weight = lookup(args.bytes()?);
                unsorted |= weight == Lookup::Nothing;
                sort = sort.by(if unsorted { Lookup::Nothing } else { weight });
            }
            b"GET" if args.eat("#") => sort = sort.get(Lookup::Element),
            b"GET" => sort = sort.get(lookup(args.bytes()?)),
            b"STORE" if may_store => destination = Some(args.bytes()?),
            _ => return Err(Error::SYNTAX),
        }
    }
    if descending {
        sort = sort.descending();
    }

    let result = match destination {
        Some(destination) => store(cx, destination, key, &sort),
        None => list(cx, key, &sort),
    };
    result.map_err(|error| match error == Error::NOT_A_FLOAT {
        true => Error::new("ERR One or more scores can't be converted into double"),
        false => error,
    })
}

fn store(cx: &mut Context<'_>, destination: &[u8], key: &[u8], sort: &Sort<'_>) -> Result {
    cx.out.int(cx.ks.list(destination).store_sorted(key, sort)?);
    Ok(())
}

fn list(cx: &mut Context<'_>, key: &[u8], sort: &Sort<'_>) -> Result {
    let (place, mut len) = (cx.out.begin(), 0);
    cx.ks.sort_with(key, sort, |cell| {
        len += 1;
        write_string(cx.out, cell.map(|value| (value, None)))
    })?;
    cx.out.end_array(place, len);
    Ok(())
}

/// Reads `prefix*suffix` or `prefix*suffix->field`. A pattern with no `*` names nothing.
fn lookup(pattern: &[u8]) -> Lookup<'_> {
    let Some(star) = memchr::memchr(b'*', pattern) else { return Lookup::Nothing };
    let (prefix, rest) = (&pattern[..star], &pattern[star + 1..]);
    match memchr::memmem::find(rest, b"->").filter(|arrow| arrow + 2 < rest.len()) {
        Some(arrow) => {
            Lookup::Key { prefix, suffix: &rest[..arrow], field: Some(&rest[arrow + 2..]) }
        }
        None => Lookup::Key { prefix, suffix: rest, field: None },
    }
}
