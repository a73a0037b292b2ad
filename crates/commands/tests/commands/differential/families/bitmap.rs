use super::prelude::*;

pub(crate) static FAMILY: Family = Family {
    generators: &[
        draw("SETBIT $key $offset (0 | 1 | 1)").weight(8),
        draw("GETBIT $key $offset"),
        draw("BITCOUNT $key [$byte $byte [BYTE] | $bit $bit BIT]").weight(6),
        draw("BITPOS $key (0 | 1) [$byte [$byte [BYTE]] | $bit $bit BIT]").weight(8),
        draw("BITOP (AND | OR | XOR | DIFF | DIFF1 | ANDOR | ONE) $key {$key}").weight(6),
        draw("BITOP NOT $key $key"),
        draw(
            "BITFIELD $key {[OVERFLOW (WRAP | SAT | FAIL)] \
             (GET $type $place | (SET | INCRBY) $type $place $amount)}",
        )
        .weight(10),
        draw("BITFIELD_RO $key {GET $type $place} [OVERFLOW SAT | SET u8 0 1]"),
        draw("(GET | STRLEN | DEL) $key"),
        draw("GETRANGE $key $byte $byte"),
        draw("(SET | APPEND) $key $bytes").weight(3),
        draw("SETRANGE $key $start $bytes").weight(3),
    ],
    // No word is a valid offset that would make Redis use much memory, wherever damage moves it.
    words: &[
        ("offset", |random| offset(random).to_string().into()),
        ("start", |random| (offset(random) / 8).to_string().into()),
        ("bit", |random| position(random, 1)),
        ("byte", |random| position(random, 8)),
        ("place", |random| match random.below(4) {
            0 => random.word("#0 #0 #1 #2 #3 #1023 #1024 #-1 # #4294967296"),
            _ => offset(random).to_string().into(),
        }),
        ("type", |random| match random.below(20) {
            0 => random.word("u64 i65 i0 I8 i08 u i-1 u4294967304"),
            1..=9 => random.word("i1 u1 i8 u8 i63 u63 i64"),
            _ => format!("{}{}", random.pick(&['i', 'u']), random.int(1..=63)).into(),
        }),
        ("amount", |random| match random.below(4) {
            0 => random.number(-300..=300),
            1 => random.number(i64::MIN..=i64::MAX),
            // Round the ends of the types.
            _ => {
                let edge = random.pick(&[i64::MIN, i64::MAX]) >> random.pick(&[0, 0, 1, 56, 63]);
                edge.saturating_add(random.int(-1..=1)).to_string().into()
            }
        }),
        ("bytes", |random| {
            let len = random.pick(&[0, 1, 2, 3, 9, 9, 70, 300, 1100, 9000]);
            if random.one_in(2) {
                random.bytes(len)
            } else {
                vec![random.pick(b"\0\xff\xff\x10"); len]
            }
        }),
    ],
    ..Family::new("b")
};

/// Near the start, near the edge of a page, or far enough to make a short value sparse.
fn offset(random: &mut Random) -> i64 {
    match random.below(8) {
        0 => random.int(0..=300_000),
        1 | 2 => random.int(1..=3) * 65_536 + random.int(-20..=20),
        _ => random.int(0..=40),
    }
}

/// A position from either end, in units of so many bits.
fn position(random: &mut Random, unit: i64) -> Word {
    let position = offset(random) / unit;
    if random.one_in(3) { !position } else { position }.to_string().into()
}
