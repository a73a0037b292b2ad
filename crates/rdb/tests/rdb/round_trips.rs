//! What is written reads back the same, or the difference is reported.

use std::io;

use kv::dict::{Hash, Set};
use kv::quicklist::QuickList;
use kv::skiplist_zset::SortedSet;
use kv::stream_log::{Id, Pending, Position, Stream, Token};
use kv::{DatabaseId, Expiry, Keyspace, ManualClock, Timestamp, Value};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rdb::{Export, Feature, Version};

use crate::support::*;

/// Makes values that use only what `version` holds.
struct Maker {
    rng: SmallRng,
    version: Version,
}

impl Maker {
    fn item(&mut self) -> Vec<u8> {
        let rng = &mut self.rng;
        match rng.random_range(0..200) {
            0 => vec![b'x'; rng.random_range(8170..8190)],
            1..10 => (0..rng.random_range(0..200)).map(|_| rng.random()).collect(),
            10..90 => (rng.random::<i64>() >> rng.random_range(0..64)).to_string().into(),
            _ => (0..rng.random_range(0..9)).map(|_| rng.random_range(b'-'..=b'1')).collect(),
        }
    }

    fn items(&mut self) -> Vec<Vec<u8>> {
        let most = [2, 20, 600][self.rng.random_range(0..3)];
        (0..self.rng.random_range(1..most)).map(|_| self.item()).collect()
    }

    fn uses(&mut self, feature: Feature) -> bool {
        self.version.holds(feature) && self.rng.random_bool(0.3)
    }

    fn deadline(&mut self) -> u64 {
        NOW + 1 + (self.rng.random::<u64>() >> self.rng.random_range(18..64))
    }

    fn value(&mut self) -> Value {
        let items = self.items().into_iter();
        match self.rng.random_range(0..6) {
            0 => self.item().into(),
            1 => QuickList::from_iter(items).into(),
            2 => Set::from_iter(items).into(),
            3 => SortedSet::from_iter(items.map(|item| (item, self.rng.random::<f64>()))).into(),
            4 => {
                let mut hash = Hash::new();
                for name in items {
                    let deadline = self.uses(Feature::FieldDeadlines).then(|| self.deadline());
                    hash.insert_with_expiry(name, self.item(), deadline.into());
                }
                hash.into()
            }
            _ => self.stream(items).into(),
        }
    }

    fn stream(&mut self, items: impl Iterator<Item = Vec<u8>>) -> Stream {
        let mut stream = Stream::new();
        let mut ids = Vec::new();
        for item in items.skip(1) {
            let step = self.rng.random::<u64>() >> self.rng.random_range(10..64);
            let id =
                Id::new(stream.last_id().ms + 1 + step, self.rng.random::<u64>() >> (step % 64));
            let name = if self.rng.random_bool(0.8) { b"usual".to_vec() } else { self.item() };
            let fields = [(name, item), (b"7".to_vec(), vec![])];
            let fields = fields[..self.rng.random_range(1..=2)].iter().map(|(a, b)| (a, b));
            ids.push(stream.append(id, fields).unwrap());
        }
        for name in 0..self.rng.random_range(0..3) {
            let entries_read = self.rng.random_bool(0.5).then_some(ids.len() as u64);
            let position = Position { last_delivered_id: stream.last_id(), entries_read };
            let mut group = stream.create_group([name], position).unwrap();
            group.restore_consumer("idle", NOW, None);
            for _ in 0..ids.len() / 2 {
                let name = [&b""[..], b"ann", b"bob"][self.rng.random_range(0..3)];
                group.restore_pending(Pending {
                    id: ids[self.rng.random_range(0..ids.len())],
                    consumer: (!self.uses(Feature::ReleasedEntries)).then_some(name),
                    delivered_at: self.rng.random_range(0..NOW),
                    deliveries: self.rng.random_range(0..100),
                });
            }
        }
        if self.uses(Feature::IdempotentProducers) {
            for &id in &ids {
                stream.restore_token(Token {
                    producer: &[id.seq as u8 % 3],
                    token: &self.item(),
                    id,
                });
            }
        }
        stream
    }

    fn keyspace(&mut self) -> Keyspace {
        let mut keyspace = keyspace();
        for _ in 0..60 {
            keyspace.select(DatabaseId::new(self.rng.random_range(0..16)).unwrap());
            let deadline = Timestamp::from_millis(self.deadline());
            let expiry = if self.rng.random() { Expiry::At(deadline) } else { Expiry::Never };
            keyspace.key(self.item()).set(self.value(), expiry).unwrap();
        }
        keyspace
    }
}

/// Equality of streams leaves out the order in which released entries are delivered again.
fn release_order(stream: &Stream) -> Vec<Id> {
    let pending = stream.groups().flat_map(|(_, group)| group.pending_by_age());
    pending.filter(|pending| pending.consumer.is_none()).map(|pending| pending.id).collect()
}

const VERSIONS: [Version; 5] =
    [Version::COMMON, Version::Redis(12), Version::Redis(13), Version::REDIS, Version::VALKEY];

#[test]
fn random_keyspaces_survive_a_file_of_every_version() {
    for (seed, version) in (0..).zip(VERSIONS) {
        let mut keyspace = Maker { rng: SmallRng::seed_from_u64(seed), version }.keyspace();
        let export = Export::new(&mut keyspace, version).unwrap();
        assert_eq!(export.version(), version);
        assert!(import(&bytes_of(&export)).snapshot() == keyspace.snapshot(), "{version}");
    }
}

#[test]
fn random_values_survive_a_payload_of_every_version() {
    for (seed, version) in (10..).zip(VERSIONS) {
        let mut maker = Maker { rng: SmallRng::seed_from_u64(seed), version };
        for _ in 0..60 {
            let value = maker.value();
            let payload = rdb::dump(value.get(), version).unwrap();
            let restored = rdb::restore(&payload, &kv::Config::default()).unwrap();
            assert_eq!(restored, value);
            if let kv::ValueRef::Stream(original) = value.get() {
                assert_eq!(release_order(stream(&restored)), release_order(original));
            }
        }
    }
}

#[test]
fn an_export_that_would_lose_something_is_refused_with_the_key() {
    let error = Export::new(&mut import(VALKEY_FILE), Version::COMMON).unwrap_err();
    let expected = r#"key "timed" has field deadlines, which RDB version 11 cannot hold"#;
    assert_eq!(error.to_string(), expected);
}

#[test]
fn a_lossy_export_lists_its_losses_and_keeps_every_key() {
    let export = Export::lossy(&mut import(REDIS_FILE), Version::COMMON).unwrap();
    let losses =
        export.losses().iter().map(|it| (it.key.as_ref().unwrap().to_string(), it.feature));
    let mut losses = Vec::from_iter(losses);
    losses.sort();
    let expected = [
        (r#"key "once""#.to_owned(), Feature::IdempotentProducers),
        (r#"key "stream""#.to_owned(), Feature::ReleasedEntries),
        (r#"key "timed""#.to_owned(), Feature::FieldDeadlines),
        (r#"key "timed" of database 3"#.to_owned(), Feature::FieldDeadlines),
    ];
    assert_eq!(losses, expected);

    let file = bytes_of(&export);
    let permanent = hash(&[("a", "1", None), ("b", "x", None), ("c", "y", None)]);
    assert_eq!(entry(&file, 0, "timed").value, permanent);
    assert_eq!(stream(&entry(&file, 0, "once").value).len(), 3);
    let value = entry(&file, 0, "stream").value;
    let pending = stream(&value).group("workers").unwrap().pending(..);
    let holders = pending.map(|pending| (pending.consumer.unwrap(), pending.delivered_at));
    assert_eq!(Vec::from_iter(holders), [(&b""[..], 0), (b"ann", 1000), (b"", 0)]);
}

#[test]
fn released_entries_join_a_nameless_consumer_that_exists() {
    let mut original = Stream::new();
    let mut group = original.create_group("g", Position::START).unwrap();
    for (ms, consumer) in [(1, None), (2, Some(&b""[..])), (3, None)] {
        group.restore_pending(Pending {
            id: Id::new(ms, 0),
            consumer,
            delivered_at: 5,
            deliveries: 1,
        });
    }
    let payload = rdb::dump_lossy(Value::from(original).get(), Version::COMMON).unwrap();
    let value = rdb::restore(&payload, &kv::Config::default()).unwrap();
    let nameless = stream(&value).group("g").unwrap().consumer("").unwrap();
    assert_eq!((nameless.pending_len(), nameless.seen_at()), (3, 5));
}

#[test]
fn what_has_expired_is_not_exported_and_does_not_raise_the_version() {
    let clock = ManualClock::new(Timestamp::from_millis(NOW));
    let mut keyspace = Keyspace::new().with_clock(clock.clone());
    let fields = [("gone", "x", Some(NOW + 5)), ("kept", "y", None)];
    keyspace.key("hash").set(hash(&fields), Expiry::Never).unwrap();
    keyspace.key("list").set(list(&["a"]), Timestamp::from_millis(NOW + 5)).unwrap();
    clock.set(Timestamp::from_millis(NOW + 6));

    let export = Export::new(&mut keyspace, Version::REDIS).unwrap();
    assert_eq!((export.version(), export.len()), (Version::COMMON, 1));
    assert_eq!(entry(&bytes_of(&export), 0, "hash").value, hash(&fields[1..]));
}

#[test]
fn a_failed_write_is_reported_wherever_it_happens() {
    let export = Export::new(&mut import(VALKEY_FILE), Version::VALKEY).unwrap();
    let len = bytes_of(&export).len();
    for room in [0, len / 2, len - 8, len - 1] {
        let error = export.write(&mut vec![0; room][..]).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::WriteZero);
    }
}
