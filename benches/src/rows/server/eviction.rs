//! A full cache: its miss rate beside caches that hold as many keys, and what a write costs it.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, ensure};
use kv::{EvictionPolicy, Keyspace};
use rand::RngExt;

use super::process::{Product, Programs, Server, words};
use super::record;
use crate::data::seeded;
use crate::{Board, OURS, Target, Unit};

const KEYS: usize = 200_000;
/// The first half warms the cache, and the second is counted.
const REQUESTS: usize = 1_000_000;
/// So many keys are read, and then the missing ones are written, as by clients that run at once.
const BATCH: usize = 50;
const VALUE_LEN: usize = 100;

/// Requests whose keys follow Zipf's law.
struct Shape {
    exponent: f64,
    /// How many times during the trace other keys become the popular ones.
    shifts: usize,
    capacity: usize,
}

const SHAPES: [Shape; 5] = [
    Shape { exponent: 0.8, shifts: 0, capacity: 2000 },
    Shape { exponent: 0.8, shifts: 0, capacity: 20_000 },
    Shape { exponent: 1.0, shifts: 0, capacity: 2000 },
    Shape { exponent: 1.0, shifts: 0, capacity: 20_000 },
    Shape { exponent: 1.0, shifts: 4, capacity: 5000 },
];

pub(in crate::rows) fn run(board: &mut Board) -> Result<()> {
    let programs = Programs::find()?;
    board.section("Misses on a Zipf trace", []);
    for shape in &SHAPES {
        for policy in [EvictionPolicy::AllKeysLfu, EvictionPolicy::AllKeysLru] {
            race_misses(board, &programs, shape, policy)?;
        }
    }
    board.section("Processor time for a write that evicts", []);
    for policy in [EvictionPolicy::AllKeysLfu, EvictionPolicy::AllKeysLru] {
        race_writes(board, &programs, policy)?;
    }
    Ok(())
}

fn race_misses(
    board: &mut Board,
    programs: &Programs,
    shape: &Shape,
    policy: EvictionPolicy,
) -> Result<()> {
    let shifting = if shape.shifts > 0 { " shifting" } else { "" };
    let name =
        format!("{policy}, Zipf {:.1}{shifting}, {}k keys", shape.exponent, shape.capacity / 1000);
    let [beside_redis, in_process] =
        [": as a server", ": as a library"].map(|it| name.clone() + it);
    if !board.wants(&beside_redis) && !board.wants(&in_process) {
        return Ok(());
    }
    let trace = shape.trace();
    if board.wants(&beside_redis) {
        let mut redis = Remote::holding(programs.start(Product::Redis)?, shape.capacity, policy)?;
        let theirs = misses(&mut redis, &trace)?;
        // Redis's limit is in bytes and covers its buffers, so ours is set from its count of keys.
        let mut ours = Remote::holding(programs.start(Product::Redwork)?, redis.len(), policy)?;
        let figures = [misses(&mut ours, &trace)?, theirs];
        check_len(ours.len(), redis.len())?;
        record(board, &beside_redis, Unit::Percent, &figures, Target::Ratio(1.0));
    }
    if board.wants(&in_process) {
        let mut keyspace = keyspace_holding(shape.capacity, policy)?;
        let ours = (OURS, misses(&mut keyspace, &trace)?);
        let capacity = keyspace.len();
        let (peer, target) = if policy.is_lfu() {
            let theirs = misses(&mut quick_cache::unsync::Cache::new(capacity), &trace)?;
            (("quick_cache", theirs), Some(Target::AtMost(theirs + 3.0)))
        } else {
            let mut exact = ExactLru { capacity, ..ExactLru::default() };
            (("an exact LRU", misses(&mut exact, &trace)?), None)
        };
        board.record(&in_process, Unit::Percent, [ours, peer], target);
    }
    Ok(())
}

fn check_len(ours: usize, theirs: usize) -> Result<()> {
    ensure!(ours <= theirs + theirs / 100, "Redwork held {ours} keys, and Redis only {theirs}");
    Ok(())
}

/// Nine writes in ten are of a new key, in a cache that is full.
fn race_writes(board: &mut Board, programs: &Programs, policy: EvictionPolicy) -> Result<()> {
    let name = format!("SET, {policy}, 100k keys");
    if !board.wants(&name) {
        return Ok(());
    }
    let (set, requests) = (format!("SET key:__rand_int__ {}", "v".repeat(VALUE_LEN)), 200_000);
    let mut caches = Vec::new();
    for server in programs.start_all()? {
        caches.push(Remote::holding(server, 100_000, policy)?.server);
        programs.load(&caches[caches.len() - 1], &set, requests, 32)?;
    }
    let mut best = [f64::MAX; 3];
    for _ in 0..3 {
        for (server, best) in caches.iter_mut().zip(&mut best) {
            let before = server.cpu_time()?;
            programs.load(server, &set, requests, 32)?;
            let spent = server.cpu_time()?.saturating_sub(before);
            *best = best.min(spent.as_secs_f64() * 1e9 / requests as f64);
        }
    }
    record(board, &name, Unit::Nanos, &best, Target::Ratio(1.0));
    Ok(())
}

impl Shape {
    fn trace(&self) -> Vec<usize> {
        let mut total = 0.0;
        let sums: Vec<_> = (1..=KEYS)
            .map(|rank| {
                total += (rank as f64).powf(-self.exponent);
                total
            })
            .collect();
        let (mut rng, phases) = (seeded(1), self.shifts + 1);
        let request = |index: usize| {
            let draw = rng.random_range(0.0..total);
            let phase = index * phases / REQUESTS;
            (sums.partition_point(|&sum| sum < draw) + phase * KEYS / phases) % KEYS
        };
        (0..REQUESTS).map(request).collect()
    }
}

trait Cache {
    /// Says which of `ids` are there.
    fn read(&mut self, ids: &[usize]) -> Result<Vec<bool>>;
    fn write(&mut self, ids: &[usize]) -> Result<()>;
}

/// The percentage of counted requests that miss.
fn misses(cache: &mut impl Cache, trace: &[usize]) -> Result<f64> {
    let mut misses = 0;
    for (index, batch) in trace.chunks(BATCH).enumerate() {
        let found = batch.iter().zip(cache.read(batch)?);
        let missing: Vec<_> = found.filter(|(_, found)| !found).map(|(&id, _)| id).collect();
        cache.write(&missing)?;
        if index * BATCH >= REQUESTS / 2 {
            misses += missing.len();
        }
    }
    Ok(100.0 * misses as f64 / (REQUESTS / 2) as f64)
}

fn key(id: usize) -> String {
    format!("key:{id:06}")
}

fn keyspace_holding(len: usize, policy: EvictionPolicy) -> Result<Keyspace> {
    let mut sample = Keyspace::new();
    sample.write(&Vec::from_iter(0..len))?;
    Ok(Keyspace::new().with_max_memory(sample.heap_bytes(), policy))
}

impl Cache for Keyspace {
    fn read(&mut self, ids: &[usize]) -> Result<Vec<bool>> {
        self.now();
        ids.iter().map(|&id| Ok(self.string(key(id)).get()?.is_some())).collect()
    }

    fn write(&mut self, ids: &[usize]) -> Result<()> {
        ids.iter().try_for_each(|&id| Ok(self.string(key(id)).set([b'v'; VALUE_LEN])?))
    }
}

/// A server as a cache.
struct Remote {
    server: Server,
    batches: usize,
    /// The number of keys, now and then while requests are counted.
    lens: Vec<usize>,
}

impl Remote {
    /// An empty cache with as much memory as `len` keys take in it.
    fn holding(server: Server, len: usize, policy: EvictionPolicy) -> Result<Self> {
        let mut cache = Self { server, batches: 0, lens: Vec::new() };
        cache.write(&Vec::from_iter(0..len))?;
        cache.read(&[0])?;
        // In Redis a command's first call allocates its statistics, so only the second figure is whole.
        cache.server.info::<usize>("memory", "used_memory")?;
        let bytes: usize = cache.server.info("memory", "used_memory")?;
        cache.server.query::<()>("FLUSHALL")?;
        cache
            .server
            .query::<()>(&format!("CONFIG SET maxmemory {bytes} maxmemory-policy {policy}"))?;
        Ok(cache)
    }

    /// The mean number of keys while requests were counted.
    fn len(&self) -> usize {
        self.lens.iter().sum::<usize>() / self.lens.len()
    }
}

impl Cache for Remote {
    fn read(&mut self, ids: &[usize]) -> Result<Vec<bool>> {
        self.batches += 1;
        if self.batches * BATCH > REQUESTS / 2 && self.batches.is_multiple_of(100) {
            self.lens.push(self.server.query("DBSIZE")?);
        }
        let keys: Vec<_> = ids.iter().map(|&id| key(id)).collect();
        let values: Vec<Option<String>> = self.server.query(&format!("MGET {}", keys.join(" ")))?;
        Ok(values.iter().map(Option::is_some).collect())
    }

    fn write(&mut self, ids: &[usize]) -> Result<()> {
        let value = "v".repeat(VALUE_LEN);
        self.server.send(ids.iter().map(|&id| words(&format!("SET {} {value}", key(id)))))
    }
}

impl Cache for quick_cache::unsync::Cache<usize, ()> {
    fn read(&mut self, ids: &[usize]) -> Result<Vec<bool>> {
        Ok(ids.iter().map(|id| self.get(id).is_some()).collect())
    }

    fn write(&mut self, ids: &[usize]) -> Result<()> {
        ids.iter().for_each(|&id| self.insert(id, ()));
        Ok(())
    }
}

/// What a sampled LRU approximates.
#[derive(Default)]
struct ExactLru {
    capacity: usize,
    time: u64,
    used_at: HashMap<usize, u64>,
    by_use: BTreeMap<u64, usize>,
}

impl ExactLru {
    fn touch(&mut self, id: usize) {
        self.time += 1;
        if let Some(earlier) = self.used_at.insert(id, self.time) {
            self.by_use.remove(&earlier);
        }
        self.by_use.insert(self.time, id);
        if self.by_use.len() > self.capacity
            && let Some((_, oldest)) = self.by_use.pop_first()
        {
            self.used_at.remove(&oldest);
        }
    }
}

impl Cache for ExactLru {
    fn read(&mut self, ids: &[usize]) -> Result<Vec<bool>> {
        let read = |id| self.used_at.contains_key(id).then(|| self.touch(*id)).is_some();
        Ok(ids.iter().map(read).collect())
    }

    fn write(&mut self, ids: &[usize]) -> Result<()> {
        ids.iter().for_each(|&id| self.touch(id));
        Ok(())
    }
}
