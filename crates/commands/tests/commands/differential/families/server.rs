//! Transactions, connections and the server.

use super::prelude::*;

pub(crate) static FAMILY: Family = Family {
    generators: &[
        draw("MULTI; [MULTI | WATCH $key | NOSUCH | GET]; (EXEC | DISCARD); EXEC"),
        draw("DISCARD | UNWATCH").weight(1),
        draw("WATCH {$anykey}"),
        draw("WATCH $key; [SET $key a | DEL $key]; MULTI; {(INCR $key | SET $key 1 | SELECT 0);} EXEC"),
        draw("PING [$item] | ECHO $item | DBSIZE | NOSUCH [{$item}]"),
 // Inside MULTI, Redis 8.8.0 leaves a refused login without a reply.
 draw("AUTH [default] secret").intact().weight(1),
        draw("SELECT (0 | 0 | 0 | 0 | 1 | 16) | SWAPDB $database $database").weight(1),
        draw("(FLUSHDB | FLUSHALL | FUNCTION FLUSH) [SYNC | ASYNC] | DBSIZE | PING | PING | PING").weight(1),
        draw("CLIENT (SETNAME $label | GETNAME | SETINFO (LIB-NAME | lib-ver | x) $label)").weight(1),
        draw("CLIENT (NO-EVICT | NO-TOUCH) (ON | off) | ROLE").weight(1),
        draw("CLIENT (UNBLOCK 999999 [TIMEOUT | ERROR] | KILL ID 999999 [TYPE normal] [MAXAGE 5] [USER default])")
            .skip_if(|words| words.len() > 2 && !words[2..].starts_with(&[b"999999".into()]) && !words[2..].starts_with(&[b"ID".into(), b"999999".into()]))
            .weight(1),
        draw("CLIENT (ID | INFO | LIST [TYPE normal]) | TIME | SLOWLOG (GET [$count] | LEN | RESET)")
            .rule(Rule::Type)
            .weight(1),
        draw("INFO [keyspace | nosuch] | COMMAND (COUNT | LIST FILTERBY PATTERN z* | INFO get | DOCS get)").rule(Rule::Type).weight(1),
        draw("COMMAND GETKEYS (GET $key | PING | NOSUCH | MSET {$key a} | MSETEX #{$key a} | OBJECT FREQ $key \
 | ZUNIONSTORE $key #{$key} | BLMPOP 0 #{$key} LEFT | ZDIFF (x | 3) a b | SORT $key [BY STORE] [STORE $key])").intact().weight(1),
        draw("MEMORY USAGE $anykey [SAMPLES $count]").rule(Rule::Custom(is_a_size_or_expired)).weight(1),
        draw("CONFIG (GET {slowlog-max-len | MAXMEMORY | databases | nosuch} | RESETSTAT)")
            .rule(Rule::UnorderedPairs)
            .intact()
            .weight(1),
        draw("CONFIG SET {slowlog-max-len ($count | x) | maxmemory (0 | 10gb | 9G | 1x) | nosuch 1}").intact().weight(1),
        draw("HELLO (4 | x | 2 SETNAME | 3 AUTH default)").intact().weight(1),
    ],
    words: &[("database", |random| random.word("0 1 2 16")), ("label", |random| random.pick(&["w1", "", "a b", "é"]).into())],
    exempt: &["quit", "reset", "shutdown", "client|reply", "save", "bgsave", "bgrewriteaof", "lastsave"],
    ..Family::new("s")
};

/// Redis gives the size of an expired key until something else removes it.
fn is_a_size_or_expired(ours: &Value, theirs: &Value) -> bool {
    matches!((ours, theirs), (Value::Integer(_) | Value::Null, Value::Integer(_)))
}
