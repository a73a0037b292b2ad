//! The data sets, as the commands that build them. Keys and members have 16 bytes, and are spelled
//! as `redis-benchmark` spells its random numbers.

use rand::rngs::SmallRng;
use rand::{Rng, RngExt, SeedableRng};
use redis::Cmd;

use super::process::words;

pub(super) type Commands = Box<dyn Iterator<Item = Cmd>>;

pub(super) const MILLION: usize = 1_000_000;
/// The bytes of a bitmap of 100 million users.
pub(super) const DAY_BYTES: usize = 12_500_000;

/// A command for each number below `count`, from the line that `line` makes of it.
pub(super) fn each(
    count: usize,
    mut line: impl FnMut(usize, &mut SmallRng) -> String + 'static,
) -> Commands {
    let mut rng = SmallRng::seed_from_u64(1);
    Box::new((0..count).map(move |n| words(&line(n, &mut rng))))
}

/// Random bytes, written 10,000 at a time.
pub(super) fn bitmap(key: String, len: usize, seed: u64) -> Commands {
    let mut rng = SmallRng::seed_from_u64(seed);
    Box::new((0..len).step_by(10_000).map(move |offset| {
        let mut bytes = vec![0; (len - offset).min(10_000)];
        rng.fill_bytes(&mut bytes);
        redis::cmd("SETRANGE").arg(&key).arg(offset).arg(bytes).take()
    }))
}

pub(super) fn sketches(keys: usize, items: usize) -> Commands {
    let (batch, batches) = (items.min(100), items.div_ceil(100));
    each(keys * batches, move |n, _| {
        let items = (n * batch..(n + 1) * batch).map(|item| format!(" {item}"));
        format!("PFADD hll:{:012}{}", n / batches, items.collect::<String>())
    })
}

pub(super) fn list() -> Commands {
    each(MILLION, |n, _| format!("RPUSH list job:{n:012}"))
}

pub(super) fn sorted_set() -> Commands {
    each(MILLION, |n, rng| format!("ZADD zset {} mem:{n:012}", rng.random_range(0..MILLION)))
}

pub(super) fn stream() -> Commands {
    stream_of(MILLION)
}

/// The values of an entry have 20 bytes in all.
pub(super) fn stream_of(entries: usize) -> Commands {
    each(entries, |n, rng| {
        let (user, price) = (rng.random_range(0..MILLION), rng.random_range(1000..10_000));
        format!(
            "XADD stream {}-0 user u{user:06} action checkout price {}.{:02}",
            n + 1,
            price / 100,
            price % 100
        )
    })
}

pub(super) fn strings(count: usize) -> Commands {
    each(count, |n, _| format!("SET key:{n:012} val:{n:012}"))
}

pub(super) fn sized_strings(prefix: &'static str, count: usize, size: usize) -> Commands {
    let value = "v".repeat(size);
    each(count, move |n, _| format!("SET {prefix}:{n:012} {value}"))
}

/// A million keys: strings, a tenth of them with deadlines, and small collections of each type.
pub(super) fn mixed_keys() -> Commands {
    each(MILLION, |n, rng| {
        let mut ten = |item: fn(usize, u32) -> String| -> String {
            (0..10).map(|index| item(index, rng.random_range(0..1_000_000))).collect()
        };
        match n % 20 {
            0 | 1 => format!("SET key:{n:012} val:{n:012} EX 86400"),
            2 | 3 => {
                format!("HSET key:{n:012}{}", ten(|index, value| format!(" field{index} v{value}")))
            }
            4 | 5 => format!("RPUSH key:{n:012}{}", ten(|_, item| format!(" job:{item}"))),
            6 | 7 => format!("SADD key:{n:012}{}", ten(|_, member| format!(" tag:{member}"))),
            8 | 9 => {
                format!("ZADD key:{n:012}{}", ten(|index, score| format!(" {score} mem:{index}")))
            }
            10 if n % 100 == 10 => format!("XADD key:{n:012} 1-1 user u{n} action login"),
            11 if n % 100 == 11 => {
                format!("PFADD key:{n:012}{}", ten(|_, item| format!(" {item}")))
            }
            _ => format!("SET key:{n:012} val:{n:012}"),
        }
    })
}

/// `command` with the arguments for a hundred numbers at a time.
pub(super) fn batches(
    command: impl Into<String>,
    count: usize,
    arguments: fn(usize) -> String,
) -> Commands {
    let command = command.into();
    each(count / 100, move |n, _| {
        command.clone() + &(n * 100..(n + 1) * 100).map(arguments).collect::<String>()
    })
}
