use kv::string::Digest;

use super::prelude::*;

pub(crate) static FAMILY: Family = Family {
    generators: &[
        draw("(GET | STRLEN | DIGEST | GETDEL) $key").weight(6),
        draw("MGET {$anykey}"),
        draw("(GETRANGE | SUBSTR) $key $index $index").weight(4),
        draw("LCS $key $key [LEN] [IDX] [MINMATCHLEN $count] [WITHMATCHLEN]").intact(),
        draw("LCS s0 s1 [LEN] [IDX] [MINMATCHLEN $index] [WITHMATCHLEN]"),
        draw("GETEX $key [EX $seconds | PX $millis | EXAT $unix_seconds | PXAT $unix_millis | PERSIST]"),
        draw("SET $key $value").weight(4),
        draw(
            "SET $key $value [NX | XX | IFEQ $item | IFNE $item | IFDEQ $digest | IFDNE $digest] [GET] \
             [EX $seconds | PX $millis | EXAT $unix_seconds | PXAT $unix_millis | KEEPTTL]",
        )
        .weight(8)
        .skip_if(gets_with_malformed_digest),
        draw("SET $key $value {NX | XX | IFEQ $value | IFNE $value | IFDEQ $digest | KEEPTTL | EX $seconds}"),
        draw("(SETNX | GETSET | APPEND) $key $value").weight(6),
        draw("SETEX $key $seconds $value | PSETEX $key $millis $value").lifetime_at(2),
        draw("(MSET | MSETNX) {$key $value}"),
        draw(
            "MSETEX #{$key $value} [NX | XX] \
             [EX $seconds | PX $millis | EXAT $unix_seconds | PXAT $unix_millis | KEEPTTL]",
        ),
        draw("SETRANGE $key $count $value").skip_if(|words| words.get(2).is_some_and(|at| (5..10).contains(&at.len()))),
        draw("DELEX $key [IFEQ $item | IFNE $item | IFDEQ $digest | IFDNE $digest]"),
        draw("(INCR | DECR) $counter | (INCRBY | DECRBY) $counter $int").weight(6),
        draw("SET $counter $int"),
        // Sums that need more digits than a double has may differ, so floats have keys of their own.
        draw("INCRBYFLOAT $real $float | INCRBYFLOAT $key (x | nan) | SET $real ($float | x | inf)").intact(),
        draw(
            "INCREX $counter [BYINT $int] [SATURATE] [LBOUND $int] [UBOUND $int] \
             [EX $seconds | PX $millis | EXAT $unix_seconds | PXAT $unix_millis | PERSIST] [ENX]",
        )
        .weight(6),
        draw("INCREX $real BYFLOAT ($float | $float | inf | x) [SATURATE] [LBOUND $float] [UBOUND $float] [EX $seconds]")
            .intact(),
    ],
    words: &[
        ("value", |random| match random.below(3) {
            0 => (0..random.below(40)).map(|_| random.pick(b"abc")).collect(),
            _ => random.word("a b c 1 -7 007 1.5 9223372036854775807"),
        }),
        ("digest", |random| match random.below(8) {
            0 => random.word("abc zzzzzzzzzzzzzzzz"),
            1 => format!("{:016X}", Digest::of(random.word("a b c")).0).into(),
            _ => format!("{:016x}", Digest::of(random.word("a b c")).0).into(),
        }),
        ("counter", |random| if random.one_in(4) { random.key("s") } else { random.word("n0 n1") }),
        ("real", |random| random.word("f0 f1")),
    ],
    type_name: "string",
    state: &[("GET $key", Rule::Exact)],
    ..Family::new("s")
};

/// Redis 8.8.0 answers this with two replies: the old value, and then the error.
fn gets_with_malformed_digest(words: &[Word]) -> bool {
    let is = |word: &Word, keyword: &str| word.eq_ignore_ascii_case(keyword.as_bytes());
    let malformed =
        |pair: &[Word]| (is(&pair[0], "IFDEQ") || is(&pair[0], "IFDNE")) && pair[1].len() != 16;
    words.iter().any(|word| is(word, "GET")) && words.windows(2).any(malformed)
}
