use kv::hll::RedisSketch;

use super::prelude::*;

pub(crate) static FAMILY: Family = Family {
    generators: &[
        draw("PFADD $key [{$item}] | PFADD $key {{$visitor}}").weight(8).mirror(confirm_corruption),
        draw("PFADD $key {$crowded} {$crowded}").weight(8).mirror(confirm_corruption),
        draw("PFADD $key").weight(1).rewrite(add_a_crowd).mirror(confirm_corruption),
        draw("PFCOUNT $key [{$key}]").weight(6).mirror(confirm_corruption),
        draw("PFMERGE $key [{$key}]").weight(3).mirror(confirm_corruption),
        draw("(GET | STRLEN) $key").weight(6),
        draw("DEL $key").weight(3),
        draw("SET $key $sketch"),
    ],
    words: &[
        ("visitor", visitor),
        ("crowded", crowded),
        ("sketch", |random| {
            let len = random.pick(&[0, 3, 3, 40, 40, 1600, 1700]);
            RedisSketch::from_iter((0..len).map(|_| visitor(random))).to_redis_bytes()
        }),
    ],
    small_encodings: &[("hll-sparse-max-bytes", "50")],
    ..Family::new("p")
};

fn visitor(random: &mut Random) -> Word {
    random.number(0..=1_000_000)
}

/// Enough items that two or three such commands make a sketch dense.
fn add_a_crowd(words: &mut Vec<Word>, random: &mut Random) {
    words.extend((0..700).map(|_| visitor(random)));
}

/// An item of rank 1 or 2 for one of the first or last 16 registers, so that long runs form.
fn crowded(random: &mut Random) -> Word {
    let is_crowded = |item: &[u8; 4]| {
        let hash = RedisSketch::hash_item(item);
        hash.wrapping_add(16) % 16_384 < 32 && hash >> 14 & 3 != 0
    };
    let first = random.below(1 << 30) as u32;
    (first..).map(u32::to_le_bytes).find(is_crowded).unwrap().into()
}

/// Other families' commands sometimes damage a sketch. We always refuse it then, but Redis looks
/// at all the runs only when it counts several keys, and never at the values of dense registers.
fn confirm_corruption(words: &[Word], ours: &Value) -> Option<Vec<Word>> {
    const SCRIPT: &str = "
        for _, key in ipairs(KEYS) do
            if redis.pcall('STRLEN', key) == 12304 then
                return redis.error_reply('INVALIDOBJ Corrupted HLL object detected')
            end
        end
        return redis.pcall('PFCOUNT', KEYS[1], unpack(KEYS))";
    if !matches!(ours, Value::Error(text) if text.starts_with("INVALIDOBJ")) {
        return None;
    }
    let keys = if words[0].eq_ignore_ascii_case(b"PFADD") { &words[1..2] } else { &words[1..] };
    Some([&["EVAL".into(), SCRIPT.into(), keys.len().to_string().into()], keys].concat())
}
