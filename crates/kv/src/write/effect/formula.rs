//! The operations that can be logged in place of their result.

use serde::{Deserialize, Serialize};
use skiplist_zset::Aggregate;

/// How a value is computed from those of other keys, in a [`Change::Computed`](super::Change::Computed).
///
/// The result depends on nothing but these fields and the values: not on the time, the settings, or
/// the order of a hash table.
///
/// ```
/// use kv::{Change, Formula};
///
/// # let mut db = kv::Keyspace::new();
/// db.set("a").insert_many(["x", "y"])?;
/// db.set("b").insert_many(["y", "z"])?;
/// let sources = vec![b"a".to_vec(), b"b".to_vec()];
/// let change = Change::Computed { formula: Formula::SetUnion, sources };
/// db.apply(kv::Effect::Key { database: db.selected(), key: b"all", change })?;
/// assert_eq!(db.set("all").len()?, 3);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Formula {
    /// A bitwise operation on strings.
    Bits(bitmap::Op),
    /// The key's own sketch, with the others merged in. Only here does the key keep its deadline.
    MergeSketches {
        /// The length past which the string turns dense.
        sparse_max_bytes: usize,
    },
    /// The members that are in any set.
    SetUnion,
    /// The members that are in every set.
    SetIntersection,
    /// The members of the first set that are in no other.
    SetDifference,
    /// The members that are in any sorted or plain set.
    SortedUnion {
        /// What the scores of each are multiplied by; 1 for those past its end.
        weights: Vec<f64>,
        /// How a member's scores become one.
        aggregate: Aggregate,
    },
    /// The members that are in every sorted or plain set.
    SortedIntersection {
        /// What the scores of each are multiplied by; 1 for those past its end.
        weights: Vec<f64>,
        /// How a member's scores become one.
        aggregate: Aggregate,
    },
    /// The members of the first sorted or plain set that are in no other.
    SortedDifference,
    /// The members of the ranks `start..end` in one sorted set.
    SortedRanks {
        /// The lowest rank.
        start: usize,
        /// The rank after the highest.
        end: usize,
    },
    /// A list of one collection's elements.
    Sort {
        /// What puts them in order.
        by: SortKey,
        /// Whether that order is reversed.
        descending: bool,
        /// How many are left out at the start.
        skip: usize,
        /// The most that are taken.
        take: usize,
    },
}

/// What a [`Formula::Sort`] compares.
///
/// ```
/// use kv::{Change, Formula, SortKey};
///
/// # let mut db = kv::Keyspace::new();
/// db.set("ids").insert_many(["10", "9"])?;
/// let formula = Formula::Sort { by: SortKey::Number, descending: false, skip: 0, take: 1 };
/// let change = Change::Computed { formula, sources: vec![b"ids".to_vec()] };
/// db.apply(kv::Effect::Key { database: db.selected(), key: b"lowest", change })?;
/// assert_eq!(db.list("lowest").get(0)?.as_deref(), Some(&b"9"[..]));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SortKey {
    /// The elements as numbers, and then their bytes.
    Number,
    /// Their bytes.
    Bytes,
    /// Their places in the list or sorted set.
    Position,
}
