//! A buffer of effects. An effect borrows the bytes of its write, so those are copied here.

use super::{
    Change, Effect, GroupChange, HashChange, ListChange, SetChange, SortedSetChange, StreamChange,
};

/// The capacity that is kept for the next transaction.
const SPARE_BYTES: usize = 4 << 10;
const SPARE_EFFECTS: usize = 64;

/// The effects of a transaction that may yet be undone, in order.
#[derive(Default)]
pub(crate) struct EffectBuffer {
    /// Each effect with its slices emptied, and the offset in `bytes` at which their copies start.
    effects: Vec<(Effect<'static>, usize)>,
    /// Every slice, after its length.
    bytes: Vec<u8>,
}

impl EffectBuffer {
    pub(crate) fn len(&self) -> usize {
        self.effects.len()
    }

    #[inline(never)]
    pub(crate) fn push(&mut self, effect: Effect<'_>) {
        let start = self.bytes.len();
        let effect = effect.map_bytes(&mut |slice| {
            self.bytes.extend(slice.len().to_ne_bytes());
            self.bytes.extend(slice);
            &[]
        });
        self.effects.push((effect, start));
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        if let Some((_, start)) = self.effects.get(len) {
            self.bytes.truncate(*start);
            self.effects.truncate(len);
        }
    }

    /// Removes every effect, and passes it to `visit`.
    pub(crate) fn drain(&mut self, mut visit: impl FnMut(&Effect<'_>)) {
        for (effect, start) in self.effects.drain(..) {
            let mut rest = &self.bytes[start..];
            visit(&effect.map_bytes(&mut |_| {
                let (len, tail) = rest.split_first_chunk().expect("each slice has a length");
                let slice;
                (slice, rest) = tail.split_at(usize::from_ne_bytes(*len));
                slice
            }));
        }
        self.bytes.clear();
        self.bytes.shrink_to(SPARE_BYTES);
        self.effects.shrink_to(SPARE_EFFECTS);
    }
}

/// Returns the replacement for a slice. An effect's slices are always visited in the same order.
type Map<'m, 'b> = &'m mut dyn FnMut(&[u8]) -> &'b [u8];

impl Effect<'_> {
    fn map_bytes<'b>(self, map: Map<'_, 'b>) -> Effect<'b> {
        match self {
            Self::Key { database, key, change } => {
                Effect::Key { database, key: map(key), change: change.map_bytes(map) }
            }
            Self::Clear { database } => Effect::Clear { database },
            Self::Swap { first, second } => Effect::Swap { first, second },
        }
    }
}

impl Change<'_> {
    fn map_bytes<'b>(self, map: Map<'_, 'b>) -> Change<'b> {
        match self {
            Self::Set { text, deadline } => Change::Set { text: map(text), deadline },
            Self::Put { value, deadline } => Change::Put { value, deadline },
            Self::Remove => Change::Remove,
            Self::Deadline(deadline) => Change::Deadline(deadline),
            Self::Move { database, key } => Change::Move { database, key: map(key) },
            Self::Sketch(change) => Change::Sketch(change),
            Self::Splice { offset, bytes } => Change::Splice { offset, bytes: map(bytes) },
            Self::Hash(change) => change.map_bytes(map).into(),
            Self::Members(SetChange::Insert(member)) => SetChange::Insert(map(member)).into(),
            Self::Members(SetChange::Remove(member)) => SetChange::Remove(map(member)).into(),
            Self::SortedSet(change) => change.map_bytes(map).into(),
            Self::List(change) => change.map_bytes(map).into(),
            Self::Bits(change) => Change::Bits(change),
            Self::Stream(change) => change.map_bytes(map).into(),
            Self::Copy { database, key } => Change::Copy { database, key: map(key) },
            Self::Computed { formula, sources } => Change::Computed { formula, sources },
        }
    }
}

impl HashChange<'_> {
    fn map_bytes<'b>(self, map: Map<'_, 'b>) -> HashChange<'b> {
        match self {
            Self::Set { name, value, deadline } => {
                HashChange::Set { name: map(name), value: map(value), deadline }
            }
            Self::Deadline { name, deadline } => HashChange::Deadline { name: map(name), deadline },
            Self::Remove { name } => HashChange::Remove { name: map(name) },
        }
    }
}

impl SortedSetChange<'_> {
    fn map_bytes<'b>(self, map: Map<'_, 'b>) -> SortedSetChange<'b> {
        match self {
            Self::Insert { member, score } => {
                SortedSetChange::Insert { member: map(member), score }
            }
            Self::Remove(member) => SortedSetChange::Remove(map(member)),
            Self::RemoveRanks { start, end } => SortedSetChange::RemoveRanks { start, end },
        }
    }
}

impl ListChange<'_> {
    fn map_bytes<'b>(self, map: Map<'_, 'b>) -> ListChange<'b> {
        match self {
            Self::Push { end, item } => ListChange::Push { end, item: map(item) },
            Self::Pop { end, count } => ListChange::Pop { end, count },
            Self::Set { index, item } => ListChange::Set { index, item: map(item) },
            Self::Insert { index, item } => ListChange::Insert { index, item: map(item) },
            Self::RemoveMatches { item, from, count } => {
                ListChange::RemoveMatches { item: map(item), from, count }
            }
            Self::Trim { start, len } => ListChange::Trim { start, len },
        }
    }
}

impl StreamChange<'_> {
    fn map_bytes<'b>(self, map: Map<'_, 'b>) -> StreamChange<'b> {
        match self {
            Self::Append(entry) => StreamChange::Append(entry),
            Self::Delete { id, refs } => StreamChange::Delete { id, refs },
            Self::Trim { len, refs } => StreamChange::Trim { len, refs },
            Self::Counters(counters) => StreamChange::Counters(counters),
            Self::CreateGroup { name, position } => {
                StreamChange::CreateGroup { name: map(name), position }
            }
            Self::RemoveGroup(name) => StreamChange::RemoveGroup(map(name)),
            Self::Group { name, change } => {
                StreamChange::Group { name: map(name), change: change.map_bytes(map) }
            }
            Self::Token { producer, token, id } => {
                StreamChange::Token { producer: map(producer), token: map(token), id }
            }
            Self::ExpireTokens(now) => StreamChange::ExpireTokens(now),
            Self::TokenWindow { seconds, tokens } => StreamChange::TokenWindow { seconds, tokens },
            Self::TokenCounters(counters) => StreamChange::TokenCounters(counters),
        }
    }
}

impl GroupChange<'_> {
    fn map_bytes<'b>(self, map: Map<'_, 'b>) -> GroupChange<'b> {
        match self {
            Self::Position(position) => GroupChange::Position(position),
            Self::Read { consumer, count, at, no_ack } => {
                GroupChange::Read { consumer: map(consumer), count, at, no_ack }
            }
            Self::Pending { id, consumer, delivered_at, deliveries } => {
                GroupChange::Pending { id, consumer: consumer.map(map), delivered_at, deliveries }
            }
            Self::Ack(id) => GroupChange::Ack(id),
            Self::Consumer { name, seen_at, active_at } => {
                GroupChange::Consumer { name: map(name), seen_at, active_at }
            }
            Self::RemoveConsumer(name) => GroupChange::RemoveConsumer(map(name)),
        }
    }
}
