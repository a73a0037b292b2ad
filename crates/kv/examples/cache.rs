//! A page cache and a rate limiter, shared by several threads, in a bounded amount of memory.
//!
//! Pages have a TTL, and under a volatile policy only keys with one are evicted. The limiter's
//! counters have none, so a flood of pages cannot evict them and reset a user's allowance.
//!
//! ```sh
//! cargo run -p redwork-kv --example cache
//! ```

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use kv::rand::rngs::SmallRng;
use kv::rand::{RngExt, SeedableRng};
use kv::{Db, EvictionPolicy, Keyspace, RemovalCause};

const MAX_MEMORY: usize = 512 << 10;
const PAGES: f64 = 10_000.0;
const PAGE_TTL: Duration = Duration::from_secs(300);

/// How many requests a user may make in a window.
const ALLOWANCE: i64 = 5000;
const WINDOW: Duration = Duration::from_secs(60);

/// Each thread's user, and how many requests it makes. The last two share an allowance.
const CLIENTS: [(&str, usize); 4] = [("ann", 4000), ("bob", 4000), ("bot", 4000), ("bot", 4000)];

/// Counts a request, and says whether it is within the user's allowance.
fn admit(db: &Db, user: &str) -> kv::Result<bool> {
    db.transaction(|db| {
        let mut counters = db.hash("requests");
        let count = counters.increment(user, 1)?;
        if count == 1 {
            // The field's deadline ends the window. The hash itself has none.
            counters.expire(user, WINDOW)?;
        }
        Ok(count <= ALLOWANCE)
    })
}

/// A page, and whether it came from the cache.
fn fetch(db: &Db, page: u32) -> kv::Result<(Vec<u8>, bool)> {
    let key = format!("page:{page}");
    // Hits take the shared lock, so they do not wait for each other.
    if let Some(body) = db.read().string(&key).get()? {
        return Ok((body.into_owned(), true));
    }
    let body = render(page);
    db.lock().string(&key).set_expiring(&body, PAGE_TTL)?;
    Ok((body, false))
}

/// Stands in for slow work, which is done with no lock held.
fn render(page: u32) -> Vec<u8> {
    format!("<p>This is page {page}.</p>").repeat(20).into_bytes()
}

/// Makes a client's requests, and returns how many were served and how many of those were hits.
fn browse(db: &Db, seed: u64, user: &str, requests: usize) -> kv::Result<(usize, usize)> {
    let mut rng = SmallRng::seed_from_u64(seed);
    let (mut served, mut hits) = (0, 0);
    for _ in 0..requests {
        if admit(db, user)? {
            // Low numbers are far more popular than high ones.
            let page = PAGES.powf(rng.random()) as u32;
            let (body, is_hit) = fetch(db, page)?;
            assert_eq!(body, render(page));
            served += 1;
            hits += usize::from(is_hit);
        }
    }
    Ok((served, hits))
}

fn main() -> kv::Result<()> {
    let db = Db::from(Keyspace::new().with_max_memory(MAX_MEMORY, EvictionPolicy::VolatileLfu));
    let evicted_bytes = Arc::new(AtomicUsize::new(0));
    db.on_removal({
        let evicted_bytes = evicted_bytes.clone();
        move |removal| {
            if removal.cause() == RemovalCause::Evicted {
                evicted_bytes.fetch_add(removal.value().byte_len().unwrap_or(0), Relaxed);
            }
        }
    });

    thread::scope(|threads| -> kv::Result<()> {
        let clients: Vec<_> = (0..)
            .zip(CLIENTS)
            .map(|(seed, (user, requests))| {
                let db = &db;
                (user, requests, threads.spawn(move || browse(db, seed, user, requests)))
            })
            .collect();
        for (user, requests, client) in clients {
            let (served, hits) = client.join().expect("no client panics")?;
            println!("{user}: {served} of {requests} requests served, {hits} from the cache");
        }
        Ok(())
    })?;

    let db = db.lock();
    println!("{} keys in {} of {MAX_MEMORY} bytes", db.len(), db.heap_bytes());
    println!("{} pages evicted, {} bytes", db.stats().evicted_keys, evicted_bytes.load(Relaxed));
    assert!(db.heap_bytes() <= MAX_MEMORY);
    Ok(())
}
