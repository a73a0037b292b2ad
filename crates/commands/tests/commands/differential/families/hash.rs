use super::prelude::*;

pub(crate) static FAMILY: Family = Family {
    generators: &[
        draw("(HSET | HMSET) $key {$field $item}").weight(10),
        draw("HSET $key {{$spread $int}} | HDEL $key {{$spread}}"),
        draw("HSETNX $key $field $item"),
        draw("(HGET | HEXISTS | HSTRLEN) $key $field | HLEN $key").weight(4),
        draw("(HMGET | HDEL) $key {$field}").weight(3),
        draw("HGETALL $key").rule(Rule::UnorderedPairs),
        draw("(HKEYS | HVALS) $key").rule(Rule::Unordered),
        draw("HINCRBY $key $field $int").weight(3),
        // Sums that need more digits than a double has may differ, so floats have a field of their own.
        draw("HINCRBYFLOAT $key real ($float | $float | x | inf | nan) | HSET $key real ($float | x | inf)").intact(),
        draw("HRANDFIELD $key [$index [WITHVALUES]]").rule(Rule::Shape).skip_if(repeats_without_end),
        draw("HRANDFIELD $key 100000 WITHVALUES").rule(Rule::UnorderedPairs).intact(),
        draw("HSCAN $key 0 [MATCH $pattern] [COUNT $count] [NOVALUES]").rule(Rule::Scan).skip_if(resumes_a_scan),
        draw("(HEXPIRE $key ($seconds | 0) | HPEXPIRE $key $millis) [NX | XX | GT | LT] FIELDS #{$field}")
            .weight(4)
            .lifetime_at(2),
        draw("HEXPIREAT $key $unix_seconds [NX | XX | GT | LT] FIELDS #{$field} [NX | GT]").weight(3),
        draw("HPEXPIREAT $key $unix_millis [NX | XX | GT | LT] FIELDS (#{$field} | 1 $spread)").weight(3),
        draw("(HTTL | HEXPIRETIME) $key FIELDS #{$field}").rule(Rule::Near(10)).weight(3),
        draw("(HPTTL | HPEXPIRETIME) $key FIELDS #{$field}").rule(Rule::Near(10_000)).weight(3),
        draw("(HPERSIST | HGETDEL) $key FIELDS #{$field}").weight(3),
        draw(
            "HGETEX $key [EX $seconds | PX $millis | EXAT $unix_seconds | PXAT $unix_millis | PERSIST] \
             FIELDS #{$field} | HGETEX $key FIELDS #{$field} [PERSIST | EX $seconds]",
        )
        .weight(4),
        draw(
            "HSETEX $key [FNX | FXX] [EX $seconds | PX $millis | EXAT $unix_seconds | PXAT $unix_millis | KEEPTTL] \
             FIELDS #{$field $item} | HSETEX $key FIELDS #{$field $item} [KEEPTTL | EX $seconds] [FNX | FXX]",
        )
        .weight(6),
    ],
    words: &[
        ("field", |random| match random.below(30) {
            0 => vec![b'f'; random.pick(&[0, 8, 9, 64, 65])],
            _ => random.word("a b c d e 1 -7 007"),
        }),
        ("spread", |random| format!("f{}", random.below(2000)).into()),
    ],
    small_encodings: &[("hash-max-listpack-entries", "4"), ("hash-max-listpack-value", "8")],
    type_name: "hash",
    state: &[
        ("HGETALL $key", Rule::UnorderedPairs),
        ("HPEXPIRETIME $key FIELDS 8 a b c d e 1 -7 007", Rule::Near(10_000)),
    ],
    ..Family::new("h")
};

/// A huge negative count, which would have Redis write until it runs out of memory.
pub(super) fn repeats_without_end(words: &[Word]) -> bool {
    let count = words.get(2).and_then(|word| str::from_utf8(word).ok()?.parse::<i64>().ok());
    count.is_some_and(|count| (i64::MIN + 1..-1000).contains(&count))
}

/// A cursor other than 0 stands for another place in Redis.
pub(super) fn resumes_a_scan(words: &[Word]) -> bool {
    words
        .get(2)
        .is_some_and(|cursor| cursor != b"0" && cursor.last().is_some_and(u8::is_ascii_digit))
}
