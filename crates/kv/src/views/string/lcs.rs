//! The longest common subsequence of two strings.

use std::ops::Range;

use crate::base::{Error, Result};
use crate::storage::ValueRef;
use crate::write::Reader;

/// A longest common subsequence. Where several are as long, it is the one that Redis picks.
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// db.string_set_many([("a", "redwork"), ("b", "a red fork")], kv::Expiry::Never)?;
/// assert_eq!(db.longest_common_subsequence("a", "b")?.bytes, b"redork");
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subsequence {
    /// Its bytes.
    pub bytes: Vec<u8>,
    /// Its unbroken runs, from the last to the first.
    pub matches: Vec<Match>,
}

/// A run of bytes that two strings share.
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// db.string_set_many([("a", "work"), ("b", "rework")], kv::Expiry::Never)?;
/// let found = db.longest_common_subsequence("a", "b")?;
/// assert_eq!(found.matches, [kv::string::Match { first: 0..4, second: 2..6 }]);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    /// Where it is in the first string.
    pub first: Range<usize>,
    /// Where it is in the second.
    pub second: Range<usize>,
}

impl Reader {
    /// The longest common subsequence of two strings; a missing key is an empty one.
    ///
    /// Time and memory grow with the product of the lengths. As in Redis, that product may be at
    /// most a quarter of [`Config::max_string_len`](crate::Config::max_string_len).
    pub fn longest_common_subsequence(
        &self,
        first: impl AsRef<[u8]>,
        second: impl AsRef<[u8]>,
    ) -> Result<Subsequence> {
        let limit = self.keyspace.config.string_limit() / 4;
        let values = self.lookup_many(&[first.as_ref(), second.as_ref()]);
        let [first, second] = [0, 1].map(|index| values[index].unwrap_or(ValueRef::Bytes(&[])));
        let (rows, columns) = (first.byte_len()?, second.byte_len()?);
        if (rows + 1).saturating_mul(columns + 1) > limit {
            return Err(Error::ComparisonTooLarge { limit });
        }
        if rows == 0 || columns == 0 {
            return Ok(Subsequence::default());
        }
        Ok(subsequence(&first.to_bytes()?, &second.to_bytes()?))
    }
}

fn subsequence(first: &[u8], second: &[u8]) -> Subsequence {
    // Backtracking needs only one bit for each cell, so only one row of lengths is kept.
    let mut drop_first = vec![0u8; (first.len() * second.len()).div_ceil(8)];
    // Under the limit on their product, the shorter string has fewer than 2^14 bytes.
    let mut lengths = vec![0u16; second.len()];
    for (row, a) in first.iter().enumerate() {
        let (mut diagonal, mut left) = (0, 0);
        for (column, (b, length)) in second.iter().zip(&mut lengths).enumerate() {
            let (above, cell) = (*length, row * second.len() + column);
            drop_first[cell / 8] |= u8::from(above > left) << (cell % 8);
            *length = if a == b { diagonal + 1 } else { above.max(left) };
            (diagonal, left) = (above, *length);
        }
    }

    let mut found = Subsequence::default();
    let (mut row, mut column) = (first.len(), second.len());
    while row > 0 && column > 0 {
        let cell = (row - 1) * second.len() + column - 1;
        if first[row - 1] == second[column - 1] {
            match found.matches.last_mut() {
                Some(run) if (run.first.start, run.second.start) == (row, column) => {
                    (run.first.start, run.second.start) = (row - 1, column - 1);
                }
                _ => found.matches.push(Match { first: row - 1..row, second: column - 1..column }),
            }
            (row, column) = (row - 1, column - 1);
            found.bytes.push(first[row]);
        } else if drop_first[cell / 8] >> (cell % 8) & 1 == 1 {
            row -= 1;
        } else {
            column -= 1;
        }
    }
    found.bytes.reverse();
    found
}
