//! Scripts that call commands of every type. The language itself is compared in `lua.rs`.

use super::prelude::*;

const SOURCES: &[&str] = &[
    "return {KEYS, ARGV}",
    "return redis.call('INCRBY', KEYS[1], ARGV[1])",
    "return redis.pcall('RPUSH', KEYS[1], unpack(ARGV))",
    "return {redis.call('TYPE', KEYS[1]), redis.pcall('LRANGE', KEYS[1], 0, -1)}",
    "redis.setresp(3) return {redis.pcall('ZSCORE', KEYS[1], ARGV[1]), redis.pcall('GET', KEYS[1])}",
    "redis.call('ZADD', KEYS[1], #ARGV / 3, ARGV[1]) return redis.call('ZRANGE', KEYS[1], 0, -1, 'WITHSCORES')",
    "if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end return 0",
    "redis.call('SET', KEYS[1], cjson.encode(ARGV)) return cjson.decode(redis.call('GET', KEYS[2]))",
    "redis.call('SELECT', 1) return redis.call('APPEND', KEYS[1], cmsgpack.pack(ARGV))",
    "redis.call('RPUSH', KEYS[1], 1, 2) redis.call('LPOP', KEYS[1]) error('late')",
    "return redis.call('BLPOP', KEYS[1], 0)",
    "#!lua flags=no-writes\nreturn {redis.call('EXISTS', KEYS[1]), redis.pcall('DEL', KEYS[1])}",
    "#!lua\nreturn redis.call('HSET', KEYS[1], unpack(ARGV))",
    "return (",
];

pub(crate) static FAMILY: Family = Family {
    generators: &[
        draw("(EVAL | EVAL | EVAL_RO) $source #{$anykey} [{$item}]").weight(8),
        draw("(EVALSHA | EVALSHA_RO) $sha #{$anykey} [{$item}]").weight(4),
        draw("SCRIPT (LOAD $source | EXISTS {$sha} | FLUSH [SYNC | ASYNC] | KILL)"),
    ],
    words: &[
        ("source", |random| random.pick(SOURCES).into()),
        ("sha", |random| script::Sha::of(random.pick(SOURCES).as_bytes()).to_string().into()),
    ],
    ..Family::new("s")
};
