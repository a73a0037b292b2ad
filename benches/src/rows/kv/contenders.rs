//! The stores under test, behind one trait. Each that can be told the number of keys is told.

use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::hash_map::EntryRef;

use crate::data::digest;

type Bytes = Box<[u8]>;

/// A read returns the value's digest.
pub(super) trait Store {
    /// Whether all its memory comes from the allocator, which counts it.
    const COUNTED: bool = true;
    fn sized(keys: usize) -> Self;
    fn read(&mut self, key: &[u8]) -> u64;
    fn write(&mut self, key: &[u8], value: &[u8]);
}

/// A `Keyspace` or a `Db`. Like the maps it hashes with foldhash, unless `SIP`.
#[derive(Clone)]
pub(super) struct Ours<T, const SIP: bool = false>(T);

impl<const SIP: bool> Store for Ours<kv::Keyspace, SIP> {
    fn sized(keys: usize) -> Self {
        let hasher = if SIP { kv::Hasher::SipHash } else { kv::Hasher::Foldhash };
        let mut keyspace = kv::Keyspace::with_hasher(hasher);
        keyspace.reserve(keys);
        Self(keyspace)
    }
    fn read(&mut self, key: &[u8]) -> u64 {
        digest(&self.0.string(key).get().unwrap().unwrap())
    }
    fn write(&mut self, key: &[u8], value: &[u8]) {
        self.0.string(key).set(value).unwrap();
    }
}

impl Store for hashbrown::HashMap<Bytes, Bytes, RandomState> {
    fn sized(keys: usize) -> Self {
        Self::with_capacity_and_hasher(keys, RandomState::default())
    }
    fn read(&mut self, key: &[u8]) -> u64 {
        digest(&self[key])
    }
    fn write(&mut self, key: &[u8], value: &[u8]) {
        match self.entry_ref(key) {
            EntryRef::Occupied(mut held) => *held.get_mut() = value.into(),
            EntryRef::Vacant(free) => _ = free.insert_with_key(key.into(), value.into()),
        }
    }
}

impl Store for quick_cache::unsync::Cache<Bytes, Bytes> {
    fn sized(keys: usize) -> Self {
        let mut cache = Self::new(2 * keys);
        cache.reserve(keys);
        cache
    }
    fn read(&mut self, key: &[u8]) -> u64 {
        digest(self.get(key).unwrap())
    }
    fn write(&mut self, key: &[u8], value: &[u8]) {
        self.insert(key.into(), value.into());
    }
}

// The rest are handles: a clone is the same store.

impl<const SIP: bool> Store for Ours<kv::Db, SIP> {
    fn sized(keys: usize) -> Self {
        Self(Ours::<kv::Keyspace, SIP>::sized(keys).0.into())
    }
    fn read(&mut self, key: &[u8]) -> u64 {
        digest(&self.0.read().string(key).get().unwrap().unwrap())
    }
    fn write(&mut self, key: &[u8], value: &[u8]) {
        self.0.lock().string(key).set(value).unwrap();
    }
}

/// A map that is filled before it is shared.
pub(super) type Frozen = Arc<hashbrown::HashMap<Bytes, Bytes, RandomState>>;

impl Store for Frozen {
    fn sized(keys: usize) -> Self {
        Self::new(Store::sized(keys))
    }
    fn read(&mut self, key: &[u8]) -> u64 {
        digest(&self[key])
    }
    fn write(&mut self, key: &[u8], value: &[u8]) {
        Arc::make_mut(self).write(key, value);
    }
}

pub(super) type Dash = Arc<dashmap::DashMap<Bytes, Bytes, RandomState>>;

impl Store for Dash {
    fn sized(keys: usize) -> Self {
        dashmap::DashMap::with_capacity_and_hasher_and_shard_amount(
            keys,
            RandomState::default(),
            64,
        )
        .into()
    }
    fn read(&mut self, key: &[u8]) -> u64 {
        digest(&self.get(key).unwrap())
    }
    fn write(&mut self, key: &[u8], value: &[u8]) {
        match self.get_mut(key) {
            Some(mut held) => *held = value.into(),
            None => _ = self.insert(key.into(), value.into()),
        }
    }
}

pub(super) type Papaya = Arc<papaya::HashMap<Bytes, Bytes, RandomState>>;

impl Store for Papaya {
    fn sized(keys: usize) -> Self {
        papaya::HashMap::with_capacity_and_hasher(keys, RandomState::default()).into()
    }
    fn read(&mut self, key: &[u8]) -> u64 {
        digest(self.pin().get(key).unwrap())
    }
    fn write(&mut self, key: &[u8], value: &[u8]) {
        self.pin().insert(key.into(), value.into());
    }
}

pub(super) type Quick = Arc<quick_cache::sync::Cache<Bytes, Arc<[u8]>>>;

impl Store for Quick {
    /// With room to spare, so that it evicts nothing.
    fn sized(keys: usize) -> Self {
        let cache = quick_cache::sync::Cache::new(2 * keys);
        cache.reserve(keys);
        cache.into()
    }
    fn read(&mut self, key: &[u8]) -> u64 {
        digest(&self.get(key).unwrap())
    }
    fn write(&mut self, key: &[u8], value: &[u8]) {
        self.insert(key.into(), value.into());
    }
}

pub(super) type Kevy = kevy_embedded::Store;

impl Store for Kevy {
    /// It maps its large tables itself.
    const COUNTED: bool = false;
    fn sized(_: usize) -> Self {
        Self::open(kevy_embedded::Config::default().with_shards(16).with_ttl_reaper_manual())
            .unwrap()
    }
    fn read(&mut self, key: &[u8]) -> u64 {
        digest(&self.get(key).unwrap().unwrap())
    }
    fn write(&mut self, key: &[u8], value: &[u8]) {
        self.set(key, value).unwrap();
    }
}
