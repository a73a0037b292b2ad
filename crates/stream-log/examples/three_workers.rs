//! Three workers share a stream of orders. One dies holding a batch, one order can never be
//! handled, and still every order is accounted for in the end.
//!
//! Run it with `cargo run -p redwork-stream-log --example three_workers`.

use std::collections::BTreeSet;

use stream_log::{Entry, Error, NewId, Position, RefPolicy, Stream, Trim};

const ORDERS: usize = 20;
const BATCH: usize = 3;
/// How long an entry may go unacknowledged before another worker takes it over.
const MIN_IDLE_MS: u64 = 2000;
const MAX_DELIVERIES: u64 = 3;
const WORKER_2_DIES_AT: u64 = 1000;

/// Returns the number of the order, if its amount makes sense.
fn bill(entry: &Entry<'_>) -> Option<i64> {
    entry.get("amount")?.to_int()?;
    entry.get("order")?.to_int()
}

fn main() -> Result<(), Error> {
    let mut orders = Stream::new();
    let mut dead_letters = Stream::new();
    for order in 0..ORDERS {
        let amount = if order == 7 { "lots" } else { "25" };
        orders.append(NewId::Auto(0), [("order", &*order.to_string()), ("amount", amount)])?;
    }

    let mut billed = BTreeSet::new();
    let mut workers = vec!["worker-1", "worker-2", "worker-3"];
    let mut group = orders.create_group("billing", Position::START)?;
    let mut now = 0;
    while group.as_group().backlog() + group.as_group().pending_len() > 0 {
        for worker in workers.clone() {
            // Abandoned entries come first, then new ones.
            let abandoned = group.reclaim(worker, MIN_IDLE_MS, BATCH, now);
            let mut batch: Vec<_> = abandoned.iter().map(|claimed| claimed.entry).collect();
            for entry in &batch {
                println!("{now:>5} ms  {worker} takes over {}", entry.id());
            }
            batch.extend(group.read(worker, BATCH - batch.len(), now));

            if worker == "worker-2" && now == WORKER_2_DIES_AT {
                println!("{now:>5} ms  {worker} dies holding {} entries", batch.len());
                workers.retain(|&other| other != worker);
                continue;
            }
            for entry in batch {
                if let Some(order) = bill(&entry) {
                    billed.insert(order);
                    group.ack(entry.id());
                }
            }
        }
        for letter in group.take_dead_letters(MAX_DELIVERIES, usize::MAX) {
            println!("{now:>5} ms  giving up on {} after {} tries", letter.id, letter.deliveries);
            // Entries become dead letters in any order, so they need new IDs in the other stream.
            if let Some(entry) = letter.entry {
                dead_letters.append(NewId::Auto(now), entry.fields())?;
            }
        }
        now += 1000;
    }

    let trimmed = orders.trim(Trim::max_len(0).refs(RefPolicy::OnlyAcked));
    println!("{} billed, {} set aside, {trimmed} trimmed", billed.len(), dead_letters.len());
    assert_eq!((billed.len(), dead_letters.len(), trimmed), (ORDERS - 1, 1, ORDERS));
    Ok(())
}

#[test]
fn every_order_is_billed_or_set_aside() -> Result<(), Error> {
    main()
}
