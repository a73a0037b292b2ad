//! The language and its libraries: each line of `cases.lua` is a script, and random values go through
//! the encoders.

use commands::{Console, Value};

use super::random::Random;
use super::redis::Redis;

/// Runs each script with its one argument on both sides, in both protocols.
fn compare(cases: &[(String, Vec<u8>)]) {
    let redis = Redis::start();
    let (mut redis, mut console) = (redis.connect(), Console::new());
    let mut wrong = Vec::new();
    for protocol in ["2", "3"] {
        console.run(&["HELLO", protocol]);
        redis.call(&["HELLO", protocol]);
        for (source, argument) in cases {
            let command = [b"EVAL".as_slice(), source.as_bytes(), b"0", argument];
            let (ours, theirs): (Value, Value) = (console.run(&command), redis.call(&command));
            if ours != theirs {
                let argument = argument.escape_ascii();
                wrong.push(format!("{source} \"{argument}\"\n ours: {ours}\nRedis: {theirs}"));
            }
        }
        assert!(wrong.is_empty(), "RESP{protocol}:\n{}", wrong[..wrong.len().min(30)].join("\n\n"));
    }
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn scripts_get_the_results_and_errors_that_they_get_in_redis() {
    let lines = include_str!("cases.lua").lines();
    let scripts = lines.filter(|line| !line.is_empty() && !line.starts_with("--"));
    compare(&Vec::from_iter(scripts.map(|line| (line.replace("<LF>", "\n"), Vec::new()))));
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn random_input_is_decoded_and_encoded_as_by_redis() {
    let json = r#"[ [ ] ] { } , , : "a" "b": "\u00e9\n" "\ud83d" " \ 1 -0.5 2e3 0x1f 01 + - e nan true null"#;
    let formats = "b B h H i i3 I2 l L T f d x c2 s > < ! !2 !4";
    let mut random = Random::new(0);
    let mut cases = Vec::new();
    for _ in 0..600 {
        let mut draw = |pieces: &str| -> Vec<u8> {
            (0..=random.below(6)).flat_map(|_| random.word(pieces)).collect()
        };
        let (text, format) = (draw(json), draw(formats));
        let bytes = b"\0\x01\x81\x82\x91\x92\xa1\xc0\xc3\xc4\xcc\xcd\xd0\xd1\xd9\xdc\xff";
        let packed = Vec::from_iter((0..random.below(8)).map(|_| random.pick(bytes)));
        let number = format!(
            "{}e{}",
            random.int(i64::MIN..=i64::MAX) >> random.below(63),
            random.int(-25..=9)
        );
        let round = [
            ("return cjson.encode(cjson.decode(ARGV[1]))", text),
            ("return cmsgpack.pack(0, cmsgpack.unpack(ARGV[1]))", packed),
            (
                "local bytes = struct.pack(ARGV[1], 11, -22, 333, -4444, 55.5, 66) \
                 return {bytes, table.concat({struct.unpack(ARGV[1], bytes)}, ' ')}",
                format,
            ),
            (
                "local n = tonumber(ARGV[1]) \
                 return {cjson.encode(n), cmsgpack.pack(n), bit.tohex(n), redis.call('ECHO', n), {double = n}}",
                number.into(),
            ),
        ];
        cases.extend(round.map(|(source, argument)| (source.to_owned(), argument)));
    }
    compare(&cases);
}
