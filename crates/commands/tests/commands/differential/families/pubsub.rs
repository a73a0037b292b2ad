//! Pub/Sub and `MONITOR`. These are not among the other families, but have
//! [a test of their own](super::super::listeners).

use super::prelude::*;

pub(crate) static FAMILY: Family = Family {
    generators: &[
        draw("(SUBSCRIBE | SSUBSCRIBE) {$channel} | PSUBSCRIBE {$glob}").weight(4),
        draw("(UNSUBSCRIBE | SUNSUBSCRIBE) [{$channel}] | PUNSUBSCRIBE [{$glob}]").weight(4),
        draw("(PUBLISH | PUBLISH | SPUBLISH) $channel $item").weight(12),
        draw("PUBSUB ((CHANNELS | SHARDCHANNELS) [$glob] | (NUMSUB | SHARDNUMSUB) [{$channel}] | NUMPAT)")
            .weight(4),
        draw("MULTI; {(PUBLISH $channel $item | SPUBLISH $channel $item | SUBSCRIBE {$channel} \
              | PSUBSCRIBE $glob | SSUBSCRIBE $channel | UNSUBSCRIBE $channel | PING | INCR n | MONITOR);} \
              (EXEC | EXEC | DISCARD)")
            .intact(),
        draw("(EVAL | EVAL | EVAL_RO) $script 0 $channel $item").intact().weight(4),
        draw("PING [$item] | GET $key | SET $key $item | SELECT (0 | 1) | NOSUCH | ROLE").intact(),
        draw("HELLO (2 | 3 | 3) | RESET").intact().weight(3),
        draw("RESET; [HELLO 3; PSUBSCRIBE *]; CLIENT REPLY (OFF | SKIP); (SUBSCRIBE $channel | PUBLISH $channel $item); RESET")
            .intact()
            .weight(1),
        draw("RESET; MONITOR; [MONITOR | GET $key | PUBLISH $channel a | PING]").intact().weight(1),
    ],
    words: &[
        ("script", |random| {
            let scripts = [
                "return redis.call('PUBLISH', ARGV[1], ARGV[2])",
                "return {redis.call('INCR', 'n'), redis.call('SPUBLISH', ARGV[1], ARGV[2])}",
                "return redis.call('PUBSUB', 'NUMSUB', ARGV[1])",
                "return redis.pcall('SUBSCRIBE', ARGV[1])",
                "redis.call('PUBLISH', ARGV[1], ARGV[2]); return redis.call('PING')",
            ];
            random.pick(&scripts).into()
        }),
        ("channel", |random| random.pick(&["a", "a", "ab", "b", "news.1", "", "a\r\n", "*"]).into()),
        ("glob", |random| random.pick(&["*", "a*", "?", "[ab]", "news.[0-9]", r"\*", "a", ""]).into()),
    ],
    ..Family::new("s")
};
