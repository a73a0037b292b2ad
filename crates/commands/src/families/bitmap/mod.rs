//! Bits of strings.

mod fields;

use std::ops::Range;

use kv::bitmap::{MAX_BYTES, Op};
use kv::number::parse_int;

use super::prelude::*;

pub(super) static FAMILY: Family = Family {
    group: "bitmap",
    commands: &[
        Command::read("bitcount", -2, bitcount).doc(
            "key [start end [BYTE | BIT]]",
            "Counts the ones in a string, or in a range of it.",
        ),
        Command::write("bitfield", -2, fields::bitfield).grows().doc(
            "key [<GET type offset | SET type offset value | INCRBY type offset increment | \
             OVERFLOW <WRAP | SAT | FAIL>> ...]",
            "Reads and writes integers of any width, at any offsets of a string.",
        ),
        Command::read("bitfield_ro", -2, fields::bitfield_ro)
            .fast()
            .doc("key [GET type offset ...]", "Reads integers of any width from a string."),
        Command::write("bitop", -4, bitop)
            .grows()
            .keys(&[Keys::range(2, 2), Keys::range(3, -1)])
            .doc(
                "<AND | OR | XOR | NOT | DIFF | DIFF1 | ANDOR | ONE> destination key [key ...]",
                "Combines strings bit by bit, and stores the result.",
            ),
        Command::read("bitpos", -3, bitpos)
            .doc("key bit [start [end [BYTE | BIT]]]", "Finds the first one or zero in a string."),
        Command::read("getbit", 3, getbit).fast().doc("key offset", "Reads one bit of a string."),
        Command::write("setbit", 4, setbit)
            .grows()
            .doc("key offset bit", "Writes one bit of a string, and returns what it was."),
    ],
    settings: &[],
};

/// The offset `word` times `scale`, which has to fall within the longest string allowed.
fn parse_offset(cx: &Context<'_>, word: &[u8], scale: u32) -> Result<u64> {
    let limit = cx.ks.config().max_string_len.min(MAX_BYTES) as u64 * 8;
    let offset = parse_int(word).and_then(|n| u64::try_from(n).ok()?.checked_mul(scale.into()));
    let error = Error::new("ERR bit offset is not an integer or out of range");
    offset.filter(|&offset| offset < limit).ok_or(error)
}

fn getbit(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, offset] = args.array()?;
    let offset = parse_offset(cx, offset, 1)?;
    cx.out.int(cx.ks.bitmap(key).get(offset)?);
    Ok(())
}

fn setbit(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let [key, offset] = args.array()?;
    let offset = parse_offset(cx, offset, 1)?;
    let bit = args.int_or(0..=1, "ERR bit is not an integer or out of range")? == 1;
    cx.out.int(cx.ks.bitmap(key).set(offset, bit)?);
    Ok(())
}

/// Inclusive positions, of which negative ones count from the end.
struct Window {
    start: i64,
    end: i64,
    /// The bits in one position.
    unit: u64,
}

impl Window {
    const ALL: Self = Self { start: 0, end: -1, unit: 8 };

    /// Reads `[BYTE | BIT]`, which has to end the command.
    fn parse_unit(args: &mut Args<'_>) -> Result<u64> {
        let unit = if args.is_empty() { 8 } else { args.one_of(&[("BYTE", 8), ("BIT", 1)])? };
        args.finish().map(|()| unit)
    }

    /// The offsets in a string of `len` bits. Unlike in a list, an end before the first position
    /// means the first position.
    fn bits(&self, len: u64) -> Range<u64> {
        let from_end = |position| (len / self.unit).saturating_add_signed(position);
        let absolute = |position| u64::try_from(position).unwrap_or_else(|_| from_end(position));
        let offset = |position: u64| position.saturating_mul(self.unit).min(len);
        offset(absolute(self.start))..offset(absolute(self.end) + 1)
    }
}

fn bitcount(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let key = args.bytes()?;
    let window = match args.len() {
        0 => Window::ALL,
        2 | 3 => Window { start: args.int()?, end: args.int()?, unit: Window::parse_unit(args)? },
        _ => return Err(Error::SYNTAX),
    };
    let bits = cx.ks.bitmap(key).read()?.unwrap_or_default();
    let bits = bits.view();
    let is_reversed = window.end < window.start && window.start < 0;
    cx.out.int(if is_reversed { 0 } else { bits.count_ones_in(window.bits(bits.len())) });
    Ok(())
}

fn bitpos(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let key = args.bytes()?;
    let bit = match args.int()? {
        bit @ (0 | 1) => bit == 1,
        _ => return Err("ERR The bit argument must be 1 or 0.".into()),
    };
    let has_end = args.len() >= 2;
    let window = match args.len() {
        0 => Window::ALL,
        1 => Window { start: args.int()?, ..Window::ALL },
        2 | 3 => {
            let (start, mut end) = (args.int()?, args.split(1)?);
            Window { start, unit: Window::parse_unit(args)?, end: end.int()? }
        }
        _ => return Err(Error::SYNTAX),
    };
    let found = match cx.ks.bitmap(key).read()? {
        None => (!bit).then_some(0),
        Some(bits) => {
            let range = window.bits(bits.view().len());
            // With no end given, the string counts as followed by zeros.
            let padding = (!bit && !has_end && !range.is_empty()).then_some(range.end);
            bits.view().find(bit, range).or(padding)
        }
    };
    cx.out.int(found.map_or(-1, |offset| offset as i64));
    Ok(())
}

fn bitop(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let name = args.peek()[0];
    let op = args.one_of(&[
        ("AND", Op::And),
        ("OR", Op::Or),
        ("XOR", Op::Xor),
        ("NOT", Op::Not),
        ("DIFF", Op::Diff),
        ("DIFF1", Op::Diff1),
        ("ANDOR", Op::AndOr),
        ("ONE", Op::One),
    ])?;
    let (destination, sources) = (args.bytes()?, args.rest());
    let needed = match op {
        Op::Not if sources.len() != 1 => "a single source key.",
        Op::Diff | Op::Diff1 | Op::AndOr if sources.len() < 2 => "at least two source keys.",
        _ => {
            cx.out.int(cx.ks.bitmap(destination).combine(op, sources)?);
            return Ok(());
        }
    };
    let name = name.to_ascii_uppercase();
    Err(Error::join(&[b"ERR BITOP ", &name, b" must be called with ", needed.as_bytes()]))
}
