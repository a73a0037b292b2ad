//! From the structure that a keyspace holds to the bytes of a value.
//!
//! Sets, sorted sets and hashes are written element by element, which leaves the choice of an
//! encoding to the server that loads them and to its own settings.

mod stream;

use std::io::{self, Write};

use kv::dict::Set;
use kv::hash::Live;
use kv::quicklist::QuickList;
use kv::skiplist_zset::SortedSet;
use kv::{Kind, ValueRef};

use crate::format::listpack::Builder;
use crate::format::node;
use crate::format::output::Output;
use crate::{Dialect, Encoding, Version};

/// The most that a list's node takes: Redis's default, less a listpack's own bytes.
const NODE_BYTES: usize = 8180;

/// The most that a listpack adds to an item that fits in a node.
const ITEM_OVERHEAD: usize = 4;

/// A sparse bitmap that is longer than this is compressed a piece at a time, and never built whole.
const MAX_EXPANDED_BYTES: usize = 64 << 10;

/// Redis refuses a field's deadline that does not fit in 48 bits. That is the year 10889.
const LAST_REDIS_FIELD_DEADLINE: u64 = (1 << 48) - 1;

/// Writes values for one server, leaving out what that cannot hold.
pub(crate) struct Encoder {
    dialect: Dialect,
    listpack: Builder,
}

impl Encoder {
    pub(crate) fn new(dialect: Dialect) -> Self {
        Self { dialect, listpack: Builder::new(dialect.trailers()) }
    }

    /// Writes the value's type, then its key if it is given one, then the value. Returns the oldest
    /// version that has that type.
    pub(crate) fn value(
        &mut self,
        output: &mut Output<impl Write>,
        key: Option<&[u8]>,
        value: ValueRef<'_>,
    ) -> io::Result<Version> {
        let version = self.dialect.version_for(value);
        let encoding = Self::encoding(value.kind(), version);
        output.byte(encoding.byte())?;
        key.map_or(Ok(()), |key| output.string(key))?;
        match value {
            ValueRef::List(list) => self.list(output, list),
            ValueRef::Set(set) => write_set(output, set),
            ValueRef::SortedSet(set) => write_sorted_set(output, set),
            ValueRef::Hash(hash) => write_hash(output, hash, encoding),
            ValueRef::Stream(stream) => self.stream(output, stream, encoding),
            ValueRef::Bitmap(bitmap)
                if bitmap.byte_len() > MAX_EXPANDED_BYTES.max(2 * bitmap.heap_bytes()) =>
            {
                output.string_in_pieces(value.chunks(0..usize::MAX).map_err(io::Error::other)?)
            }
            ValueRef::Bytes(_) | ValueRef::Bitmap(_) | ValueRef::Sketch(_) => {
                output.string(&value.to_bytes().map_err(io::Error::other)?)
            }
        }?;
        Ok(version)
    }

    fn encoding(kind: Kind, version: Version) -> Encoding {
        match (kind, version) {
            (Kind::List, _) => Encoding::ListListpacks,
            (Kind::Set, _) => Encoding::Set,
            (Kind::SortedSet, _) => Encoding::SortedSet,
            (Kind::Hash, Version::COMMON) => Encoding::Hash,
            (Kind::Hash, Version::Redis(_)) => Encoding::HashDeadlines,
            (Kind::Hash, Version::Valkey(_)) => Encoding::HashDeadlinesValkey,
            (Kind::Stream, Version::Redis(14)) => Encoding::Stream5,
            (Kind::Stream, Version::Redis(13)) => Encoding::Stream4,
            (Kind::Stream, _) => Encoding::Stream3,
            (Kind::String, _) => Encoding::String,
        }
    }

    fn list(&mut self, output: &mut Output<impl Write>, list: &QuickList) -> io::Result<()> {
        let nodes =
            runs(list.iter().map(|item| item.len() + ITEM_OVERHEAD), usize::MAX, NODE_BYTES);
        output.count(nodes.len())?;
        let mut items = list.iter();
        for len in nodes {
            self.listpack.start();
            let mut oversized = None;
            for item in items.by_ref().take(len) {
                match item.len() {
                    ..NODE_BYTES => self.listpack.push(&item),
                    _ => oversized = Some(item),
                }
            }
            let (form, bytes) = match &oversized {
                Some(item) => (node::PLAIN, &**item),
                None => (node::PACKED, self.listpack.finish()?),
            };
            output.number(form)?;
            output.string(bytes)?;
        }
        Ok(())
    }
}

/// Splits things of the given sizes into runs within both limits, and returns how many things each
/// has. A thing that is too big for any run gets one to itself.
///
/// The format gives the number of runs before the first, so this takes a pass of its own.
fn runs(sizes: impl Iterator<Item = usize>, max_len: usize, max_bytes: usize) -> Vec<usize> {
    let (mut runs, mut bytes) = (Vec::new(), 0);
    for size in sizes {
        bytes += size;
        match runs.last_mut() {
            Some(len) if *len < max_len && bytes <= max_bytes => *len += 1,
            _ => {
                runs.push(1);
                bytes = size;
            }
        }
    }
    runs
}

fn write_set(output: &mut Output<impl Write>, set: &Set) -> io::Result<()> {
    output.count(set.len())?;
    set.iter().try_for_each(|member| output.string(&member))
}

fn write_sorted_set(output: &mut Output<impl Write>, set: &SortedSet) -> io::Result<()> {
    output.count(set.len())?;
    // From the top down, so that a server inserts each member at the head of its skiplist.
    set.iter().rev().try_for_each(|(member, score)| {
        output.string(member)?;
        output.raw(&score.to_le_bytes())
    })
}

fn write_hash(
    output: &mut Output<impl Write>,
    hash: Live<'_>,
    encoding: Encoding,
) -> io::Result<()> {
    // To Redis a deadline of 0 is none.
    let for_redis = |deadline: u64| deadline.clamp(1, LAST_REDIS_FIELD_DEADLINE);
    let earliest = hash.next_deadline().map_or(0, for_redis);
    if encoding == Encoding::HashDeadlines {
        output.millis(Some(earliest))?;
    }
    output.count(hash.len())?;
    for field in hash {
        if encoding == Encoding::HashDeadlines {
            output
                .number(field.deadline.map_or(0, |deadline| for_redis(deadline) - earliest + 1))?;
        }
        output.string(&field.name)?;
        output.string(&field.value)?;
        if encoding == Encoding::HashDeadlinesValkey {
            output.millis(field.deadline)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::runs;

    #[test]
    fn runs_keep_within_both_limits() {
        assert_eq!(runs([1; 7].into_iter(), 3, 100), [3, 3, 1]);
        assert_eq!(runs([4, 6, 1, 50, 1, 1].into_iter(), 100, 10), [2, 1, 1, 2]);
        assert_eq!(runs([].into_iter(), 3, 10), [0; 0]);
    }
}
