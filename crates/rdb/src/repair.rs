//! Correcting the counters of a stream that contradict its entries.

use std::fmt;

use kv::stream_log::{Counters, Id, Stream};

/// A counter of a stream that contradicted the stream's entries, and was corrected.
///
/// Old servers saved such streams: some miscounted deletions, and `XSETID` once took any value. The
/// entries themselves are never changed.
///
/// ```
/// // A stream `s` that has no entries, and says that it has two.
/// let file: &[u8] = b"REDIS0009\xfe\x00\x0f\x01s\x00\x02\x00\x00\x00\xff\0\0\0\0\0\0\0\0";
/// let imported = rdb::Import::new().run(file, &mut kv::Keyspace::new())?;
/// assert_eq!(imported.repaired[0].1, rdb::Repair::Length { stored: 2, corrected: 0 });
/// # Ok::<(), rdb::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Repair {
    /// The length was not the number of entries.
    Length {
        /// What the file says.
        stored: u64,
        /// The number of entries.
        corrected: u64,
    },
    /// The last ID was below that of an entry, present or deleted, so an ID could be given out twice.
    LastId {
        /// What the file says.
        stored: Id,
        /// The greatest ID that the stream has held.
        corrected: Id,
    },
    /// Fewer entries were said to have ever been added than the stream holds.
    EntriesAdded {
        /// What the file says.
        stored: u64,
        /// The number of entries.
        corrected: u64,
    },
}

/// The counters nearest to `stored` that agree with the entries of `stream`. Adds each change to
/// `repairs`.
pub(crate) fn reconcile(
    stream: &Stream,
    stored_len: u64,
    stored: Counters,
    repairs: &mut Vec<Repair>,
) -> Counters {
    let len = stream.len() as u64;
    let newest_entry = stream.last().map_or(Id::MIN, |entry| entry.id());
    let last_id = stored.last_id.max(stored.max_deleted_id).max(newest_entry);
    let entries_added = stored.entries_added.max(len);
    if stored_len != len {
        repairs.push(Repair::Length { stored: stored_len, corrected: len });
    }
    if stored.last_id != last_id {
        repairs.push(Repair::LastId { stored: stored.last_id, corrected: last_id });
    }
    if stored.entries_added != entries_added {
        repairs.push(Repair::EntriesAdded { stored: stored.entries_added, corrected: len });
    }
    Counters { last_id, entries_added, ..stored }
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Length { stored, corrected } => {
                write!(
                    f,
                    "its length was {stored} and is now {corrected}, the number of its entries"
                )
            }
            Self::LastId { stored, corrected } => {
                write!(
                    f,
                    "its last ID was {stored} and is now {corrected}, the greatest that it has held"
                )
            }
            Self::EntriesAdded { stored, corrected } => {
                write!(
                    f,
                    "its count of entries ever added was {stored} and is now {corrected}, its length"
                )
            }
        }
    }
}
