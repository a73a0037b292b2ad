//! Seeded choices, and the words that any template may use.

use std::ops::RangeInclusive;

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

pub(crate) type Word = Vec<u8>;

/// A name for templates, and how to draw a word for it.
pub(crate) type Placeholder = (&'static str, fn(&mut Random) -> Word);

pub(crate) struct Random(SmallRng);

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self(SmallRng::seed_from_u64(seed))
    }

    pub(crate) fn int(&mut self, range: RangeInclusive<i64>) -> i64 {
        self.0.random_range(range)
    }

    pub(crate) fn below(&mut self, end: usize) -> usize {
        self.0.random_range(0..end)
    }

    pub(crate) fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// One of the words that spaces separate in `words`.
    pub(crate) fn word(&mut self, words: &str) -> Word {
        self.pick(&words.split(' ').collect::<Vec<_>>()).into()
    }

    pub(crate) fn number(&mut self, range: RangeInclusive<i64>) -> Word {
        self.int(range).to_string().into()
    }

    pub(crate) fn bytes(&mut self, len: usize) -> Word {
        (0..len).map(|_| self.0.random()).collect()
    }

    /// One of a few keys that start with `prefix`, or now and then a key of any family.
    pub(crate) fn key(&mut self, prefix: &str) -> Word {
        let other = self.pick(super::FAMILIES).key_prefix;
        let prefix = if self.one_in(25) { other } else { prefix };
        format!("{prefix}{}", self.pick(&[0, 0, 0, 1, 1, 2, 3])).into()
    }
}

pub(crate) const COMMON: &[Placeholder] = &[
    ("anykey", |random| {
        let prefix = random.pick(super::FAMILIES).key_prefix;
        random.key(prefix)
    }),
    ("item", item),
    (
        "index",
        |random| if random.one_in(6) { random.number(-300..=300) } else { random.number(-8..=8) },
    ),
    (
        "count",
        |random| if random.one_in(8) { random.number(0..=200) } else { random.number(0..=5) },
    ),
    ("int", |random| match random.below(12) {
        0 => random.word("9223372036854775807 -9223372036854775808 9223372036854775800"),
        1 => random.number(i64::MIN..=i64::MAX),
        _ => random.number(-20..=20),
    }),
    // Sums of these are exact, in a double and in Redis's wider type alike.
    ("float", |random| (random.int(-80..=80) as f64 / 8.0).to_string().into()),
    ("pattern", |random| random.word(r"* * ?* *1 [a-m]* [^a]? *[0-2] a* \a ?")),
    // Deadlines are long past or hours away, and seldom close to each other, so that no reply
    // depends on how fast the test runs.
    ("seconds", |random| random.number(100_000..=90_000_000)),
    ("millis", |random| random.number(100_000_000..=90_000_000_000)),
    ("unix_seconds", |random| {
        if random.one_in(8) { "1".into() } else { random.number(4_102_444_800..=4_102_444_803) }
    }),
    ("unix_millis", |random| {
        if random.one_in(8) {
            "1".into()
        } else {
            random.number(4_102_444_800_498..=4_102_444_800_501)
        }
    }),
    // See `Comparison::step` for how waits are played out.
    ("timeout", |random| random.word("0 0 1000 0.01")),
];

/// A value, member or field: mostly from a small set so that they repeat, with integers and near
/// integers, odd bytes, and lengths on both sides of the packed encodings' limits.
fn item(random: &mut Random) -> Word {
    match random.below(20) {
        0..=9 => random.word("a b c d e f g h aa ab"),
        10..=13 => random.number(-3..=9),
        14 => {
            random.word("007 +1 -0 1.5 70000 5000000000 9223372036854775807 -9223372036854775808")
        }
        15 => random.pick(&[&b""[..], b"\0", b"\xff\xfe", b"a b", b"\r\n"]).into(),
        16 => vec![random.pick(b"xy"); random.pick(&[8, 9, 63, 64, 65, 300])],
        _ => format!("m{}", random.below(300)).into(),
    }
}

/// A word that is wrong in most places. None is a valid size that would make Redis use much memory.
pub(crate) fn garbage(random: &mut Random) -> Word {
    if random.one_in(10) {
        return random.pick(&["", " 1", "1 "]).into();
    }
    random.word(
        "x 0 -1 1 2 1.5 +1 01 -0 nan inf -inf ( [ * - + NX COUNT 4294967296 \
         9223372036854775807 -9223372036854775808 9223372036854775808 18446744073709551616",
    )
}
