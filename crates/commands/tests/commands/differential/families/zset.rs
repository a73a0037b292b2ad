use super::prelude::*;

/// Redis keeps the sign of a zero in some encodings and replies; we never do.
const SCORES: Rule = Rule::Custom(|ours, theirs| {
    leaves_agree(ours, theirs, &|ours, theirs| match (ours, theirs) {
        (Value::Bulk(ours), Value::Bulk(theirs)) if theirs == b"-0" => {
            ours == b"0" || ours == b"-0"
        }
        (Value::Double(ours), Value::Double(theirs)) if theirs == "-0" => ours == "0",
        _ => ours == theirs,
    })
});

/// Lexical ranges are defined only where all scores are equal, so they have keys of their own,
/// `$lex`, in which no command that may be damaged sets a score.
pub(crate) static FAMILY: Family = Family {
    generators: &[
        draw("ZADD $key {$score $item}").weight(10),
        draw("ZADD $key {{$score $member}}").weight(4),
        draw("ZADD $key [NX | XX] [GT | LT] [CH] {$score $item}").weight(8),
        draw("ZADD $key [NX | XX] [GT | LT] [CH] INCR $score $item").weight(6).rule(SCORES),
        draw("ZINCRBY $key $score $item").weight(4).rule(SCORES),
        draw("SADD $key {$item}").weight(1),
        draw("ZREM $key ({$item} | {{$member}})"),
        draw("ZCARD $key | ZSCORE $key $item | ZMSCORE $key {$item}").weight(6).rule(SCORES),
        draw("(ZRANK | ZREVRANK) $key $item [WITHSCORE]").weight(4).rule(SCORES),
        draw("ZRANDMEMBER $key [$index [WITHSCORES]]").rule(Rule::Shape).skip_if(picks_without_end),
        draw("ZSCAN $key 0 [MATCH $pattern] [COUNT $count]").rule(Rule::Custom(scans_agree)),
        draw("ZRANGE $key $index $index [REV] [WITHSCORES] | ZREVRANGE $key $index $index [WITHSCORES]")
            .weight(6)
            .rule(SCORES),
        draw("ZRANGE $key $index $index [REV] LIMIT $index (-1 | $index)").weight(1),
        draw("ZRANGE $key $bound $bound BYSCORE [REV] [LIMIT $offset $index] [WITHSCORES]")
            .weight(6)
            .rule(SCORES),
        draw("(ZRANGEBYSCORE | ZREVRANGEBYSCORE) $key $bound $bound [WITHSCORES] [LIMIT $offset $index]")
            .weight(6)
            .rule(SCORES),
        draw("ZRANGESTORE $key $key ($index $index | $bound $bound BYSCORE [LIMIT $offset $index]) [REV]"),
        draw("ZCOUNT $key $bound $bound").weight(4),
        draw("ZREMRANGEBYSCORE $key $bound $bound | ZREMRANGEBYRANK $key $index $index"),
        draw("ZADD $lex ({0 $item} | {{0 $member}})").weight(4).intact(),
        draw(
            "ZRANGE $lex $edge $edge BYLEX [REV] [LIMIT $offset $index] [WITHSCORES] \
             | (ZRANGEBYLEX | ZREVRANGEBYLEX) $lex $edge $edge [LIMIT $offset $index] \
             | (ZLEXCOUNT | ZREMRANGEBYLEX) $lex $edge $edge",
        )
        .weight(12)
        .skip_if(|words| is_other_key(words.get(1))),
        draw("ZRANGESTORE $key $lex $edge $edge BYLEX [REV] [LIMIT $offset $index]")
            .skip_if(|words| is_other_key(words.get(2))),
        draw("(ZPOPMIN | ZPOPMAX) $key [$count]").weight(4).rule(SCORES),
        draw("(ZMPOP | BZMPOP $timeout) #{$key} (MIN | MAX) [COUNT $count]").weight(4).rule(SCORES),
        draw("(BZPOPMIN | BZPOPMAX) {$key} $timeout").rule(SCORES),
        draw("(ZUNION | ZINTER) #{$key} [WEIGHTS ={$weight}] [AGGREGATE $aggregate] [WITHSCORES]")
            .weight(8)
            .rule(SCORES)
            .skip_if(intersects_infinity_times_zero),
        draw("(ZUNIONSTORE | ZINTERSTORE) $key #{$key} [WEIGHTS ={$weight}] [AGGREGATE $aggregate]")
            .weight(4)
            .skip_if(intersects_infinity_times_zero),
        draw("ZDIFF #{$key} [WITHSCORES] | ZDIFFSTORE $key #{$key}").weight(4).rule(SCORES),
        draw("ZINTERCARD #{$key} [LIMIT $count]"),
    ],
    words: &[
        ("lex", |random| random.word("lex0 lex1")),
        ("member", |random| format!("m{}", random.below(300)).into()),
        ("score", score),
        ("bound", |random| {
            let score = if random.one_in(3) { random.word("-inf +inf") } else { score(random) };
            [random.pick(&[&b""[..], b"", b"("]), &score].concat()
        }),
        ("edge", |random| match random.below(4) {
            0 => random.word("- +"),
            1 => [random.word("[ ("), random.word("a aa b h 5 m m1 z ")].concat(),
            _ => format!("{}m{}", random.pick(&['[', '(']), random.below(300)).into(),
        }),
        ("offset", |random| if random.one_in(6) { random.number(-3..=200) } else { random.number(0..=3) }),
        ("weight", |random| random.word("1 1 2 3 -1 0.5 0.1 0 inf")),
        ("aggregate", |random| random.word("SUM MIN MAX COUNT")),
    ],
    small_encodings: &[("zset-max-listpack-entries", "4"), ("zset-max-listpack-value", "8")],
    type_name: "zset",
    state: &[("ZRANGE $key 0 -1 WITHSCORES", SCORES)],
    ..Family::new("z")
};

fn score(random: &mut Random) -> Word {
    match random.below(20) {
        0 => random.word("inf -inf +inf -0 1e308 -1e308 5e-324"),
        1 => {
            random.word("1e17 1e21 1e-7 9007199254740993 4611686018427387904 0x10 .5 1700000000123")
        }
        2..=5 => {
            (random.int(-9_999..=9_999) as f64 / random.int(1..=999) as f64).to_string().into()
        }
        _ => random.number(-6..=6),
    }
}

fn number(word: &[u8]) -> Option<f64> {
    str::from_utf8(word).ok()?.parse().ok()
}

fn is_other_key(key: Option<&Word>) -> bool {
    key.is_some_and(|key| !key.starts_with(b"lex"))
}

/// Redis would try to send every pick.
fn picks_without_end(words: &[Word]) -> bool {
    words.get(2).and_then(|count| number(count)).is_some_and(|count| count < -1e6)
}

/// Redis's unions take such a product for 0, and its intersections only sometimes.
fn intersects_infinity_times_zero(words: &[Word]) -> bool {
    let mut weights = words.iter().skip_while(|word| !word.eq_ignore_ascii_case(b"WEIGHTS"));
    words[0].to_ascii_uppercase().starts_with(b"ZINTER")
        && weights.any(|word| number(word).is_some_and(|it| it == 0.0 || it.is_infinite()))
}

/// As [`Rule::Scan`], with scores compared as numbers: Redis spells them by encoding here.
fn scans_agree(ours: &Value, theirs: &Value) -> bool {
    let by_value = |reply: &Value| {
        let [cursor, entries] = items(reply)[..] else { return reply.clone() };
        let entry = |pair: &[&Value]| match pair {
            [member, Value::Bulk(score)] => {
                let score = number(score).map(|score| score + 0.0);
                Value::Array(vec![(*member).clone(), Value::Simple(format!("{score:?}"))])
            }
            _ => panic!("{reply} has a member without a score"),
        };
        let entries = items(entries).chunks(2).map(entry).collect();
        Value::Array(vec![cursor.clone(), Value::Array(entries)])
    };
    Rule::Scan.agrees(&by_value(ours), &by_value(theirs))
}
