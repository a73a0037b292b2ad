//! Repeatable layouts, for experiments.
//!
//! The size of a table's segments depends on the hasher's key and on the table's own seed, so the same values take a
//! little more or less memory from run to run. With both fixed they take the same.

use core::cell::Cell;
use std::hash::{BuildHasher, RandomState};
use std::sync::OnceLock;

static KEY: OnceLock<[u64; 2]> = OnceLock::new();

std::thread_local! {
    /// The number of this thread's next table, inside [`with_table_seeds`].
    static NEXT_TABLE: Cell<Option<u64>> = const { Cell::new(None) };
}

/// Gives [`SipState`](crate::SipState) a key made from `seed` for the rest of the process, and returns whether it has
/// that key now. Call it first in `main`: it fails once anything has been hashed under another key.
///
/// Whoever knows the seed can choose values that collide, so do not call it in a program that takes untrusted input.
pub fn fix_hash_key(seed: u64) -> bool {
    let key = [seed, !seed];
    *KEY.get_or_init(|| key) == key
}

/// Runs `work` so that the tables that it makes on this thread take their seeds from `seed`, whatever other tables
/// there are.
///
/// ```
/// let bytes = || {
///     let mut set = dict::Set::new();
///     set.extend((0..20_000).map(|n| format!("user:{n}")));
///     set.heap_bytes()
/// };
/// assert_eq!(dict::seed::with_table_seeds(1, bytes), dict::seed::with_table_seeds(1, bytes));
/// ```
pub fn with_table_seeds<T>(seed: u64, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<u64>);

    impl Drop for Restore {
        fn drop(&mut self) {
            NEXT_TABLE.set(self.0);
        }
    }

    // Other tables are numbered up from 1, and no two should share a number.
    let _outer = Restore(NEXT_TABLE.replace(Some(seed | 1 << 63)));
    work()
}

#[inline]
pub(crate) fn hash_key() -> [u64; 2] {
    *KEY.get_or_init(|| {
        let random = RandomState::new();
        [0u8, 1].map(|half| random.hash_one(half))
    })
}

pub(crate) fn next_table() -> Option<u64> {
    NEXT_TABLE.replace(NEXT_TABLE.get().map(|number| number.wrapping_add(1)))
}
