//! What is compared once, and not by scripts.

use commands::table::{self, Flag};
use commands::{Console, Value};

use super::random::Random;
use super::redis::Redis;
use super::rule::items;

#[test]
#[ignore = "needs redis-server 8.8"]
fn arities_flags_and_keys_are_those_of_redis() {
    let redis = Redis::start();
    let mut redis = redis.connect();
    let flags = [
        (Flag::Write, "write"),
        (Flag::ReadOnly, "readonly"),
        (Flag::Grows, "denyoom"),
        (Flag::Blocking, "blocking"),
        (Flag::Fast, "fast"),
        (Flag::Admin, "admin"),
        (Flag::NoAuth, "no_auth"),
        (Flag::NoMulti, "no_multi"),
        (Flag::NoScript, "noscript"),
    ];
    let mut wrong = Vec::new();
    for entry in table::entries() {
        let reply = redis.call(&["COMMAND", "INFO", entry.name()]);
        let info = items(items(&reply)[0]);
        if info.get(1) != Some(&&Value::Integer(entry.arity().into())) {
            wrong.push(format!("{}: arity", entry.name()));
            continue;
        }
        let ours = Console::new().run(&["COMMAND", "INFO", entry.name()]);
        if items(items(&ours)[0])[3..6] != info[3..6] {
            wrong.push(format!("{}: key positions", entry.name()));
        }
        let differs = |(flag, name): &&(Flag, &str)| {
            entry.has(*flag) != items(info[2]).contains(&&Value::Simple((*name).into()))
        };
        wrong.extend(
            flags.iter().filter(differs).map(|(_, name)| format!("{}: {name}", entry.name())),
        );
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn doubles_are_read_and_spelled_as_by_redis() {
    let redis = Redis::start();
    let (mut redis, mut console, mut random) = (redis.connect(), Console::new(), Random::new(0));
    for round in 0..5000 {
        let whole = random.int(i64::MIN..=i64::MAX);
        let text = match round % 4 {
            0 => format!("{:e}", f64::from_bits(whole.cast_unsigned())),
            1 => format!("{}e{}", whole >> random.below(60), random.int(-30..=30)),
            2 => (random.int(1..=9999) as f64 / random.int(1..=999) as f64).to_string(),
            _ => format!("0x{:x}.8p{}", whole >> 12 & i64::MAX >> 12, random.int(-99..=99)),
        };
        let command = ["ZINCRBY", &round.to_string(), &text, "member"];
        assert_eq!(console.run(&command), redis.call(&command), "{text}");
    }
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn each_command_takes_the_floats_that_redis_takes() {
    let pieces = [
        "0x", "0X", "0", "1", "8", "f", "e", "E", "p", ".", "-", "+", " ", "\0", "inf", "nan",
        "e-400", "e5000", "e-5000", "p-1080", "p99999",
    ];
    let redis = Redis::start();
    let (mut redis, mut console, mut random) = (redis.connect(), Console::new(), Random::new(0));
    for _ in 0..3000 {
        let text: String =
            (0..random.below(5)).map(|_| pieces[random.below(pieces.len())]).collect();
        for command in [
            &["DEL", "l", "z"][..],
            &["RPUSH", "l", &text, "0.75"],
            &["SORT", "l"],
            &["ZADD", "z", &text, "a", "0.75", "b"],
            &["ZCOUNT", "z", &text, "inf"],
            &["HSET", "h", "f", &text],
        ] {
            assert_eq!(console.run(command), redis.call(command), "{command:?} with {text:?}");
        }
        // A sum's digits may differ, and so may whether it overflows.
        let refused = |reply| reply == Value::Error("ERR hash value is not a float".into());
        let add = ["HINCRBYFLOAT", "h", "f", "1"];
        assert_eq!(refused(console.run(&add)), refused(redis.call(&add)), "{text:?}");
    }
}
