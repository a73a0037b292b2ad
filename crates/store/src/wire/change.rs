//! The changes to a key. Format 1 has tags 0 to 12, with the same bytes but for tag 1. That puts a
//! whole [value](super::value), which the record's own code handles as it may span frames.

use kv::bitmap::Op;
use kv::bits::BitsChange;
use kv::hash::HashChange;
use kv::list::{End, ListChange};
use kv::set::SetChange;
use kv::sketch::SketchChange;
use kv::stream::{GroupChange, StreamChange};
use kv::stream_log::{Counters, EntryBuf, Id, Position, RefPolicy, TokenCounters};
use kv::zset::Aggregate;
use kv::zset::SortedSetChange;
use kv::{Change, DatabaseId, Formula, SortKey, Timestamp};

use super::{Error, Result, Wire, wire_enum, wire_struct};

wire_enum!(Change<'a> {
    0 => Set { text: &[u8], deadline: Option<Timestamp> },
    2 => Remove,
    3 => Deadline(deadline: Option<Timestamp>),
    4 => Move { database: DatabaseId, key: &[u8] },
    5 => Sketch(change: SketchChange),
    6 => Splice { offset: usize, bytes: &[u8] },
    7 => Hash(change: HashChange<'_>),
    8 => Members(change: SetChange<'_>),
    9 => SortedSet(change: SortedSetChange<'_>),
    10 => List(change: ListChange<'_>),
    11 => Bits(change: BitsChange),
    12 => Stream(change: StreamChange<'_>),
    13 => Copy { database: DatabaseId, key: &[u8] },
    14 => Computed { formula: Formula, sources: Vec<Vec<u8>> },
} else _);

wire_enum!(Formula {
    0 => Bits(op: Op),
    1 => MergeSketches { sparse_max_bytes: usize },
    2 => SetUnion,
    3 => SetIntersection,
    4 => SetDifference,
    5 => SortedUnion { weights: Vec<f64>, aggregate: Aggregate },
    6 => SortedIntersection { weights: Vec<f64>, aggregate: Aggregate },
    7 => SortedDifference,
    8 => SortedRanks { start: usize, end: usize },
    9 => Sort { by: SortKey, descending: bool, skip: usize, take: usize },
} else _);

wire_enum!(Op {
    0 => And,
    1 => Or,
    2 => Xor,
    3 => Not,
    4 => Diff,
    5 => Diff1,
    6 => AndOr,
    7 => One,
} else _);

wire_enum!(Aggregate {
    0 => Sum,
    1 => Min,
    2 => Max,
    3 => Count,
} else _);

wire_enum!(SortKey {
    0 => Number,
    1 => Bytes,
    2 => Position,
} else _);

wire_enum!(SketchChange {
    0 => Create,
    1 => Insert { hash: u64 },
    2 => CacheCount,
    3 => MakeDense,
} else _);

wire_enum!(HashChange<'a> {
    0 => Set { name: &[u8], value: &[u8], deadline: Option<Timestamp> },
    1 => Deadline { name: &[u8], deadline: Option<Timestamp> },
    2 => Remove { name: &[u8] },
} else _);

wire_enum!(SetChange<'a> {
    0 => Insert(member: &[u8]),
    1 => Remove(member: &[u8]),
} else _);

wire_enum!(SortedSetChange<'a> {
    0 => Insert { member: &[u8], score: f64 },
    1 => Remove(member: &[u8]),
    2 => RemoveRanks { start: usize, end: usize },
} else _);

wire_enum!(ListChange<'a> {
    0 => Push { end: End, item: &[u8] },
    1 => Pop { end: End, count: usize },
    2 => Set { index: usize, item: &[u8] },
    3 => Insert { index: usize, item: &[u8] },
    4 => RemoveMatches { item: &[u8], from: End, count: usize },
    5 => Trim { start: usize, len: usize },
} else _);

wire_enum!(End {
    0 => Front,
    1 => Back,
});

wire_enum!(BitsChange {
    0 => Bit { offset: u64, bit: bool },
    1 => Field { offset: u64, width: u32, value: i64 },
} else _);

wire_enum!(StreamChange<'a> {
    0 => Append(entry: EntryBuf),
    1 => Delete { id: Id, refs: RefPolicy },
    2 => Trim { len: usize, refs: RefPolicy },
    3 => Counters(counters: Counters),
    4 => CreateGroup { name: &[u8], position: Position },
    5 => RemoveGroup(name: &[u8]),
    6 => Group { name: &[u8], change: GroupChange<'_> },
    7 => Token { producer: &[u8], token: &[u8], id: Id },
    8 => ExpireTokens(now: u64),
    9 => TokenWindow { seconds: u64, tokens: u64 },
    10 => TokenCounters(counters: TokenCounters),
} else _);

wire_enum!(GroupChange<'a> {
    0 => Position(position: Position),
    1 => Read { consumer: &[u8], count: usize, at: u64, no_ack: bool },
    2 => Pending { id: Id, consumer: Option<&[u8]>, delivered_at: u64, deliveries: u64 },
    3 => Ack(id: Id),
    4 => Consumer { name: &[u8], seen_at: u64, active_at: Option<u64> },
    5 => RemoveConsumer(name: &[u8]),
} else _);

wire_enum!(RefPolicy {
    0 => KeepRefs,
    1 => DeleteRefs,
    2 => OnlyAcked,
} else _);

wire_struct!(Id { ms: u64, seq: u64 });
wire_struct!(Position { last_delivered_id: Id, entries_read: Option<u64> });
wire_struct!(Counters { last_id: Id, entries_added: u64, max_deleted_id: Id });
wire_struct!(TokenCounters { added: u64, duplicates: u64 });

/// The ID, the count of fields, and the name and value of each.
impl Wire<'_> for EntryBuf {
    fn put(&self, out: &mut Vec<u8>) -> Result<()> {
        (self.id(), self.fields().len()).put(out)?;
        self.fields().try_for_each(|(name, value)| (name, &value[..]).put(out))
    }

    fn take(input: &mut &[u8]) -> Result<Self> {
        let (id, fields) = <(Id, Vec<(&[u8], &[u8])>)>::take(input)?;
        Self::new(id, fields.iter().copied()).map_err(Error::new)
    }
}
