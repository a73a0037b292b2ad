use kv::{DatabaseId, Keyspace, ManualClock, Timestamp, Value, ValueRef};
use rdb::{Entry, Export, Import, Part, Reader, Version};

/// What Redis 8.8.0 saved after `golden/both.redis` and `golden/redis-only.redis`.
pub(crate) const REDIS_FILE: &[u8] = include_bytes!("golden/redis-8.8.rdb");
/// What Valkey 9.1.0 saved after `golden/both.redis`.
pub(crate) const VALKEY_FILE: &[u8] = include_bytes!("golden/valkey-9.1.rdb");

pub(crate) const NOW: u64 = 1_000_000;

pub(crate) fn keyspace() -> Keyspace {
    Keyspace::new().with_clock(ManualClock::new(Timestamp::from_millis(NOW)))
}

pub(crate) fn import(file: &[u8]) -> Keyspace {
    let mut keyspace = keyspace();
    Import::new().skip_unsupported(true).run(file, &mut keyspace).unwrap();
    keyspace
}

pub(crate) fn bytes_of(export: &Export) -> Vec<u8> {
    let mut file = Vec::new();
    export.write(&mut file).unwrap();
    file
}

pub(crate) fn parts(file: &[u8]) -> rdb::Result<Vec<Part>> {
    Reader::new(file)?.collect()
}

pub(crate) fn entry(file: &[u8], database: usize, key: &str) -> Entry {
    let wanted = (DatabaseId::new(database).unwrap(), key.as_bytes());
    let found = parts(file).unwrap().into_iter().find_map(|part| match part {
        Part::Key(entry) if (entry.database, &*entry.key) == wanted => Some(entry),
        _ => None,
    });
    found.unwrap_or_else(|| panic!("the file has no key {key}"))
}

/// A file of `version` around `body`, without a checksum.
pub(crate) fn file(version: Version, body: &[&[u8]]) -> Vec<u8> {
    let header = match version {
        Version::Redis(number) => format!("REDIS{number:04}"),
        Version::Valkey(number) => format!("VALKEY{number:03}"),
    };
    let checksum = if version.number() < 5 { &[][..] } else { &[0; 8] };
    [header.as_bytes(), &body.concat(), b"\xff", checksum].concat()
}

/// The value in a payload of Redis 8.8 around `body`, without a checksum.
pub(crate) fn restore(body: &[&[u8]]) -> rdb::Result<Value> {
    rdb::restore(&[&body.concat(), &b"\x0e\0"[..], &[0; 8]].concat(), &kv::Config::default())
}

/// A string of under 64 bytes.
pub(crate) fn string(bytes: &[u8]) -> Vec<u8> {
    assert!(bytes.len() < 64);
    [&[bytes.len() as u8], bytes].concat()
}

/// A string that holds a listpack of short strings.
pub(crate) fn listpack(items: &[&str]) -> Vec<u8> {
    let element = |item: &&str| {
        [&[0x80 | item.len() as u8], item.as_bytes(), &[item.len() as u8 + 1]].concat()
    };
    let body: Vec<u8> = items.iter().flat_map(element).collect();
    string(&[&[body.len() as u8 + 7, 0, 0, 0, items.len() as u8, 0][..], &body, b"\xff"].concat())
}

/// A string that holds a ziplist of short strings.
pub(crate) fn ziplist(items: &[&str]) -> Vec<u8> {
    let (mut body, mut previous) = (Vec::new(), 0);
    for item in items {
        body.push(previous);
        body.extend(string(item.as_bytes()));
        previous = item.len() as u8 + 2;
    }
    let size = body.len() as u8 + 11;
    let header = [size, 0, 0, 0, size - 1 - previous, 0, 0, 0, items.len() as u8, 0];
    string(&[&header[..], &body, b"\xff"].concat())
}

pub(crate) fn list(items: &[&str]) -> Value {
    kv::quicklist::QuickList::from_iter(items).into()
}

pub(crate) fn set(members: &[&str]) -> Value {
    kv::dict::Set::from_iter(members).into()
}

pub(crate) fn sorted_set(entries: &[(&str, f64)]) -> Value {
    kv::skiplist_zset::SortedSet::from_iter(entries.iter().copied()).into()
}

pub(crate) fn hash(fields: &[(&str, &str, Option<u64>)]) -> Value {
    let mut hash = kv::dict::Hash::new();
    for &(name, value, deadline) in fields {
        hash.insert_with_expiry(name, value, deadline.into());
    }
    hash.into()
}

pub(crate) fn stream(value: &Value) -> &kv::stream_log::Stream {
    let ValueRef::Stream(stream) = value.get() else { panic!("{value:?} is not a stream") };
    stream
}

pub(crate) fn check_invariants(value: ValueRef<'_>) -> Result<(), &'static str> {
    match value {
        ValueRef::Bitmap(bitmap) => bitmap.check_invariants(),
        ValueRef::List(list) => list.check_invariants(),
        ValueRef::Set(set) => set.check_invariants(),
        ValueRef::SortedSet(set) => set.check_invariants(),
        ValueRef::Hash(hash) => hash.as_hash().check_invariants(),
        ValueRef::Stream(stream) => stream.check_invariants(),
        ValueRef::Sketch(sketch) => sketch.check_invariants(),
        ValueRef::Bytes(_) => Ok(()),
    }
}
