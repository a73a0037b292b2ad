//! `BITFIELD` and `BITFIELD_RO`.

use kv::bitmap::{Field, FieldOp, Overflow};
use kv::number::parse_int;

use super::parse_offset;
use crate::families::prelude::*;

pub(super) fn bitfield(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (key, ops) = (args.bytes()?, parse_ops(cx, args)?);
    run(cx, key, &ops)
}

pub(super) fn bitfield_ro(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (key, ops) = (args.bytes()?, parse_ops(cx, args)?);
    if ops.iter().any(|op| op.is_write()) {
        return Err("ERR BITFIELD_RO only supports the GET subcommand".into());
    }
    run(cx, key, &ops)
}

fn run(cx: &mut Context<'_>, key: &[u8], ops: &[FieldOp]) -> Result {
    let results = cx.ks.bitmap(key).apply_fields(ops)?;
    cx.out.array(results.len());
    results.into_iter().for_each(|result| cx.out.int_or_null(result));
    Ok(())
}

fn parse_ops(cx: &Context<'_>, args: &mut Args<'_>) -> Result<Vec<FieldOp>> {
    let (mut ops, mut overflow) = (Vec::with_capacity(args.len() / 3), Overflow::Wrap);
    while let Some(keyword) = args.keyword() {
        match keyword.upper() {
            b"GET" if args.len() >= 2 => {
                let (field, offset) = parse_place(cx, args)?;
                ops.push(FieldOp::Get { field, offset });
            }
            b"SET" if args.len() >= 3 => {
                let (field, offset) = parse_place(cx, args)?;
                let value = as_redis_saturates(field, args.int()?, overflow);
                ops.push(FieldOp::Set { field, offset, value, overflow });
            }
            b"INCRBY" if args.len() >= 3 => {
                let (field, offset) = parse_place(cx, args)?;
                ops.push(FieldOp::Increment { field, offset, by: args.int()?, overflow });
            }
            b"OVERFLOW" if !args.is_empty() => {
                let rules = [
                    ("WRAP", Overflow::Wrap),
                    ("SAT", Overflow::Saturate),
                    ("FAIL", Overflow::Fail),
                ];
                overflow =
                    args.one_of(&rules).map_err(|_| "ERR Invalid OVERFLOW type specified")?;
            }
            _ => return Err(Error::SYNTAX),
        }
    }
    Ok(ops)
}

/// A type such as `u8`, then an offset in bits or, after `#`, in fields of that type.
fn parse_place(cx: &Context<'_>, args: &mut Args<'_>) -> Result<(Field, u64)> {
    let [field, offset] = args.array()?;
    let field = parse_field(field).ok_or(Error::new(
        "ERR Invalid bitfield type. Use something like i16 u8. \
         Note that u64 is not supported but i64 is.",
    ))?;
    let offset = match offset {
        [b'#', index @ ..] => parse_offset(cx, index, field.width())?,
        _ => parse_offset(cx, offset, 1)?,
    };
    Ok((field, offset))
}

fn parse_field(word: &[u8]) -> Option<Field> {
    let (sign, width) = word.split_first()?;
    let width = parse_int(width)?.try_into().ok()?;
    match sign {
        b'i' => Field::signed(width).ok(),
        b'u' => Field::unsigned(width).ok(),
        _ => None,
    }
}

/// Under `SAT`, Redis sets a field to its *highest* value when given a negative one for an unsigned
/// type, or for a narrow signed type one that is 2^63 or more below that highest value.
fn as_redis_saturates(field: Field, value: i64, overflow: Overflow) -> i64 {
    let counts_as_high = match field.is_signed() {
        true => field.width() < 64 && field.max().checked_sub(value).is_none(),
        false => value < 0,
    };
    if overflow == Overflow::Saturate && counts_as_high { field.max() } else { value }
}
