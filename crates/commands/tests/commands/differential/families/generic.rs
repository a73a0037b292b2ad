use super::prelude::*;

pub(crate) static FAMILY: Family = Family {
    generators: &[
        draw("SET $anykey $item").weight(4),
        draw("(DEL | UNLINK | EXISTS | TOUCH) {$anykey}"),
        draw("(TYPE | PERSIST) $anykey"),
        draw("(RENAME | RENAMENX) $anykey $anykey"),
        draw("COPY $anykey $anykey [DB $database] [REPLACE]"),
        draw("MOVE $anykey $database").weight(1),
        draw("KEYS $pattern").rule(Rule::Unordered).weight(1),
        draw("SCAN 0 [MATCH $pattern] [COUNT 1000] [TYPE (string | LIST | zset | none)]")
            .rule(Rule::Scan)
            .skip_if(|words| words.get(1).is_some_and(|cursor| cursor != b"0" && cursor != b"x")),
        draw("RANDOMKEY").rule(Rule::Shape).weight(1),
        draw("(EXPIRE $anykey ($seconds | $seconds | -1) | PEXPIRE $anykey $millis) [NX | XX] [GT | LT]")
            .lifetime_at(2)
            .weight(3),
        draw("(EXPIREAT $anykey $unix_seconds | PEXPIREAT $anykey $unix_millis) [NX | XX] [GT | LT]").weight(3),
        draw("(TTL | EXPIRETIME) $anykey").rule(Rule::Near(2)),
        draw("(PTTL | PEXPIRETIME) $anykey").rule(Rule::Near(2000)),
        draw("OBJECT (ENCODING | IDLETIME | REFCOUNT | FREQ) $anykey").rule(Rule::Type).weight(1),
        draw("RPUSH $anykey $item | SADD $anykey $item | ZADD $anykey 1 $item | HSET $anykey a $item"),
        // SORT has keys of its own, whose elements name its weights.
        draw(
            "RPUSH sort:l {$element} | SADD sort:e {$element} | ZADD sort:z {$float $element} | DEL $sorted \
             | SET $weight $element | HSET $weight f $element | DEL $weight",
        )
        .weight(8)
        .intact(),
        draw("(SORT | SORT_RO) (sort:l | sort:z | w1) [BY $lookup] [LIMIT $index $index] [{GET $lookup}] [ASC | DESC] [STORE sorted]")
            .weight(6),
        draw("SORT sort:e [BY w* | BY nosort STORE sorted] [LIMIT $index $index] [GET $lookup] [DESC]").intact(),
        // Redis leaves equal weights in no particular order under ALPHA.
        draw("SORT $sorted [BY nosort] ALPHA [LIMIT $index $index] [DESC] STORE sorted").intact(),
        draw("SORT $sorted BY w* ALPHA GET w* [DESC]").intact(),
    ],
    words: &[
        ("database", |random| random.word("0 0 1 2 16")),
        ("element", |random| if random.one_in(40) { random.word("a inf 1e2") } else { random.word("1 2 3 10 -1 1.5 01") }),
        ("sorted", |random| random.word("sort:l sort:e sort:z")),
        ("weight", |random| random.word("w1 w2 w3 w10 w1.5 w2-> w01")),
        ("lookup", |random| random.word("w* w* w*->f w*->g w*-> # nosort")),
    ],
    ..Family::new("s")
};
