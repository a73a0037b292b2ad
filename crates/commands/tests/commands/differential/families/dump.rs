use kv::dict::{Hash, Set};
use kv::quicklist::QuickList;
use kv::skiplist_zset::SortedSet;
use kv::stream_log::{Id, Stream};

use super::prelude::*;

pub(crate) static FAMILY: Family = Family {
    generators: &[
        draw("RESTORE $anykey (0 | 0 | $millis) $payload [REPLACE] [IDLETIME $idle | FREQ $frequency]")
            .lifetime_at(2)
            .skip_if(overflows)
            .weight(6),
        draw("RESTORE $anykey $unix_millis $payload ABSTTL [REPLACE] [FREQ $frequency] [IDLETIME $idle]")
            .lifetime_at(2)
            .skip_if(overflows),
        // Payloads are free to differ, since a value has several valid forms.
        draw("DUMP $anykey").rule(Rule::Type),
        // So Redis restores ours over its own value, which every later reply then depends on.
        draw("COPY $anykey dumped REPLACE; PERSIST dumped; DUMP dumped; COPY dumped $anykey REPLACE")
            .mirror(restore_ours)
            .rule(Rule::Custom(|ours, theirs| {
                matches!((ours, theirs), (Value::Bulk(_), Value::Simple(_)))
            }))
            .intact()
            .weight(4),
    ],
    words: &[
        ("payload", payload),
        ("idle", |random| random.word("0 7 100000 -1")),
        ("frequency", |random| random.word("0 7 255 256 -1")),
    ],
    ..Family::new("s")
};

fn restore_ours(words: &[Word], reply: &Value) -> Option<Vec<Word>> {
    match reply {
        Value::Bulk(payload) => Some(vec![
            "RESTORE".into(),
            words[1].clone(),
            "0".into(),
            payload.clone(),
            "REPLACE".into(),
        ]),
        _ => None,
    }
}

/// Redis drops a key whose deadline overflows, and we refuse it.
fn overflows(words: &[Word]) -> bool {
    let millis = words.get(2).and_then(|word| String::from_utf8_lossy(word).parse::<i64>().ok());
    millis.is_some_and(|millis| millis > i64::MAX / 2)
}

/// A value of any type, now and then with a broken checksum.
fn payload(random: &mut Random) -> Word {
    let len = random.pick(&[1, 2, 5, 140]);
    let item = |_| match random.below(8) {
        0 => random.bytes(70),
        1..4 => random.number(-70_000..=70_000),
        _ => random.word("a b c 0 1 -1 007"),
    };
    let items: Vec<Word> = (0..len).map(item).collect();
    let value: kv::Value = match random.below(6) {
        0 => items.concat().into(),
        1 => QuickList::from_iter(items).into(),
        2 => Set::from_iter(items).into(),
        3 => SortedSet::from_iter(items.iter().map(|item| (item, random.int(-9..=9) as f64 / 2.0)))
            .into(),
        4 => Hash::from_iter(items.iter().zip(items.iter().rev())).into(),
        _ => {
            let mut stream = Stream::new();
            for (ms, item) in (1..).zip(&items) {
                stream
                    .append(
                        Id::new(ms, 1),
                        [(random.word("f f f g"), item)].iter().map(|(a, b)| (a, b)),
                    )
                    .unwrap();
            }
            stream.into()
        }
    };
    let mut payload = rdb::dump(value.get(), rdb::Version::REDIS).unwrap();
    if random.one_in(12) {
        let at = random.below(payload.len());
        payload[at] ^= 1;
    }
    payload
}
