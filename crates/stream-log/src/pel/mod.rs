//! The pending entries list (PEL): what a group has delivered and not had acknowledged.
//!
//! It is one table sorted by ID. There is no second order by time: each block keeps a lower bound
//! on its delivery times, and a search for idle entries opens the blocks in the order of those.

mod block;
mod idle;
mod table;

use block::{Rows, Slots};
pub(crate) use idle::StaleBounds;
use table::{LowerBound, Table};

use crate::Id;
use crate::rows::id_of;
use crate::slab::Handle;

const OWNER: usize = 0;
const COUNT: usize = 1;
const TIME: usize = 2;
const ROUND: usize = 3;

/// The four columns above, then the ID.
type Row = [u64; 6];

/// The room that an idle group may keep, so that small batches come and go without allocating.
const KEPT_ROWS: usize = 32;

/// What is known of one pending entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Record {
    pub(crate) id: Id,
    /// `None` once it has been released.
    pub(crate) owner: Option<Handle>,
    pub(crate) delivered_at: u64,
    pub(crate) deliveries: u64,
}

impl From<Row> for Record {
    #[inline(always)]
    fn from(row: Row) -> Self {
        let owner = (row[OWNER] as usize).checked_sub(1).map(Handle);
        Self { id: id_of(&row), owner, delivered_at: row[TIME], deliveries: row[COUNT] }
    }
}

#[inline(always)]
fn owner_column(owner: Option<Handle>) -> u64 {
    owner.map_or(0, |Handle(slot)| slot as u64 + 1)
}

/// With the ID as a tie-breaker, this sorts deliveries in the order in which they happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct DeliveryKey {
    time: u64,
    round: u64,
}

impl LowerBound<6> for DeliveryKey {
    const NONE: Self = Self { time: u64::MAX, round: u64::MAX };

    #[inline(always)]
    fn of(row: &Row) -> Self {
        Self { time: row[TIME], round: row[ROUND] }
    }
}

/// The state from which the next record gets its round, and so its place in the order of delivery.
#[derive(Clone, Copy)]
pub(crate) struct DeliveryOrder {
    round: u64,
    last_inserted: Id,
}

#[derive(Clone, Debug)]
pub(crate) struct Pel {
    table: Table<6, DeliveryKey>,
    /// Advances when a delivery has a smaller ID than the one before, so it is constant, and takes
    /// no room in a block, while only new entries are delivered.
    round: u64,
    last_inserted: Id,
}

impl Pel {
    pub(crate) const fn new() -> Self {
        Self { table: Table::new(), round: 0, last_inserted: Id::MIN }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.table.len()
    }

    #[inline(always)]
    pub(crate) fn heap_bytes(&self) -> usize {
        self.table.heap_bytes()
    }

    #[inline]
    pub(crate) fn get(&self, id: Id) -> Option<Record> {
        self.table.get(id).map(Record::from)
    }

    /// A record, and the order from which [`insert`](Self::insert) would give it the same place.
    pub(crate) fn get_with_order(&self, id: Id) -> Option<(Record, DeliveryOrder)> {
        self.table
            .get(id)
            .map(|row| (row.into(), DeliveryOrder { round: row[ROUND], last_inserted: id }))
    }

    pub(crate) fn order(&self) -> DeliveryOrder {
        DeliveryOrder { round: self.round, last_inserted: self.last_inserted }
    }

    pub(crate) fn set_order(&mut self, order: DeliveryOrder) {
        (self.round, self.last_inserted) = (order.round, order.last_inserted);
    }

    /// The smallest and the greatest ID.
    pub(crate) fn bounds(&self) -> Option<(Id, Id)> {
        self.table.bounds()
    }

    /// The records from `first` through `last` that pass `filter`, and perhaps others.
    pub(crate) fn candidates(
        &self,
        (first, last): (Id, Id),
        filter: Filter,
    ) -> impl DoubleEndedIterator<Item = Record> + Clone {
        let rows = self.table.range(first, last, move |rows, lower_bound| match (filter, rows) {
            (Filter::DeliveredBy(time), _) if lower_bound.is_some_and(|it| it.time > time) => {
                Slots::NONE
            }
            (Filter::Deliveries(count), Rows::Packed(rows))
                if rows.format().upper_bound(COUNT) < count =>
            {
                Slots::NONE
            }
            (Filter::HeldBy(owner), _) => {
                rows.matching(|row| row[OWNER] == owner_column(Some(owner)))
            }
            _ => rows.live(),
        });
        rows.map(Record::from)
    }

    pub(crate) fn records_from(&self, first: Id) -> impl Iterator<Item = Record> + Clone {
        self.table.range(first, Id::MAX, |rows, _| rows.live()).map(Record::from)
    }

    /// Whether `id` and everything above it may be passed to [`extend`](Self::extend).
    #[inline(always)]
    pub(crate) fn ends_before(&self, id: Id) -> bool {
        self.table.ends_before(id)
    }

    /// Adds `ids`, which rise, as delivered to `owner` for the first time. None is below `first`.
    /// Returns the last.
    #[inline(always)]
    pub(crate) fn extend(
        &mut self,
        first: Id,
        ids: impl Iterator<Item = Id>,
        owner: Handle,
        now: u64,
    ) -> Id {
        self.round += u64::from(u128::from(first) < u128::from(self.last_inserted));
        let (owner, round, mut last) = (owner_column(Some(owner)), self.round, self.last_inserted);
        for id in ids {
            self.table.push([owner, 1, now, round, id.seq, id.ms]);
            last = id;
        }
        self.last_inserted = last;
        last
    }

    /// Stores `record` as the latest of its millisecond, and returns the one that it replaces.
    pub(crate) fn insert(&mut self, record: Record) -> Option<Record> {
        let Record { id, owner, delivered_at, deliveries } = record;
        self.round += u64::from(id < self.last_inserted);
        self.last_inserted = id;
        let row = [owner_column(owner), deliveries, delivered_at, self.round, id.seq, id.ms];
        self.table.insert(row).map(Record::from)
    }

    /// Changes only the owner of a record, so that it keeps its place in the order of delivery.
    pub(crate) fn renumber(&mut self, id: Id, owner: Handle) {
        if let Some(mut row) = self.table.get(id) {
            row[OWNER] = owner_column(Some(owner));
            self.table.insert(row);
        }
    }

    /// Removes the record of `id` if it is the very first, as it mostly is.
    #[inline(always)]
    pub(crate) fn remove_first(&mut self, id: Id) -> Option<Record> {
        let row = self.table.remove_first(id)?;
        self.table.shrink_tail(KEPT_ROWS);
        Some(row.into())
    }

    #[inline(always)]
    pub(crate) fn remove(&mut self, id: Id) -> Option<Record> {
        let row = self.table.remove(id)?;
        self.table.shrink_tail(KEPT_ROWS);
        Some(row.into())
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.table.tail.shrink_to_fit();
    }

    pub(crate) fn check_invariants(&self) -> Result<(), &'static str> {
        self.table.check_invariants()
    }
}

/// The condition by which [`Pel::candidates`] may skip records.
#[derive(Clone, Copy)]
pub(crate) enum Filter {
    /// Delivered at or before this time. Whole blocks are skipped.
    DeliveredBy(u64),
    /// Delivered at least this often. Whole blocks are skipped.
    Deliveries(u64),
    /// Held by this consumer. This filter is exact.
    HeldBy(Handle),
}

/// IDs that one consumer holds.
#[derive(Clone, Debug)]
pub(crate) struct IdSet(Table<2, ()>);

impl IdSet {
    pub(crate) const fn new() -> Self {
        Self(Table::new())
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub(crate) fn heap_bytes(&self) -> usize {
        self.0.heap_bytes()
    }

    pub(crate) fn range(
        &self,
        (first, last): (Id, Id),
    ) -> impl DoubleEndedIterator<Item = Id> + Clone {
        self.0.range(first, last, |rows, _| rows.live()).map(|row| id_of(&row))
    }

    #[inline]
    pub(crate) fn insert(&mut self, id: Id) {
        if self.0.ends_before(id) {
            self.0.push([id.seq, id.ms]);
        } else {
            self.0.insert([id.seq, id.ms]);
        }
    }

    #[inline]
    pub(crate) fn remove(&mut self, id: Id) {
        if self.0.remove_first(id).is_none() {
            self.0.remove(id);
        }
        self.0.shrink_tail(0);
    }

    pub(crate) fn check_invariants(&self) -> Result<(), &'static str> {
        self.0.check_invariants()
    }
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeMap;
    use alloc::vec::Vec;

    use proptest::prelude::*;

    use super::*;
    use crate::testing::{any_id, seeded};

    fn any_record() -> impl Strategy<Value = Record> {
        let number = || prop_oneof![8 => 1000..1004u64, 1 => Just(0), 1 => any::<u64>()];
        (any_id(), prop::option::of(0..3usize), number(), number()).prop_map(
            |(id, owner, delivered_at, deliveries)| Record {
                id,
                owner: owner.map(Handle),
                delivered_at,
                deliveries,
            },
        )
    }

    proptest! {
        #![proptest_config(seeded(30))]

        #[test]
        fn the_pel_answers_as_a_sorted_map_and_a_queue_do(
            steps in prop::collection::vec((0..10, any_record()), 0..400),
        ) {
            let (mut pel, mut set) = (Pel::new(), IdSet::new());
            let mut model = BTreeMap::new();
            let mut in_order: Vec<Record> = Vec::new();
            let halfway = steps.len() * 2 / 3;
            for (step, (action, mut record)) in steps.into_iter().enumerate() {
                let probe = record;
                let removes = action < if step < halfway { 1 } else { 8 };
                if removes || action == 9 {
                    record.id = model.range(record.id..).next().map_or(record.id, |(id, _)| *id);
                }
                in_order.retain(|other| other.id != record.id);
                if removes {
                    let removed = pel.remove_first(record.id).or_else(|| pel.remove(record.id));
                    prop_assert_eq!(removed, model.remove(&record.id));
                    set.remove(record.id);
                } else {
                    let old = model.insert(record.id, record);
                    if let Some(owner) = record.owner.filter(|_| record.deliveries == 1 && pel.ends_before(record.id)) {
                        pel.extend(record.id, [record.id].into_iter(), owner, record.delivered_at);
                    } else {
                        prop_assert_eq!(pel.insert(record), old);
                    }
                    set.insert(record.id);
                    in_order.push(record);
                }
                prop_assert_eq!(pel.check_invariants().and(set.check_invariants()), Ok(()));
                prop_assert_eq!(pel.get(probe.id), model.get(&probe.id).copied());
                prop_assert_eq!(pel.bounds().map(|(_, last)| last), model.keys().next_back().copied());
                let from = || model.range(probe.id..).map(|(_, record)| *record);
                prop_assert!(pel.records_from(probe.id).eq(from()));
                prop_assert!(set.range((Id::MIN, probe.id)).rev().eq(model.range(..=probe.id).rev().map(|(id, _)| *id)));

                let (by, times) = (probe.delivered_at, probe.deliveries);
                let found = |filter| pel.candidates((probe.id, Id::MAX), filter);
                let is_old = |record: &Record| record.delivered_at <= by;
                prop_assert!(found(Filter::DeliveredBy(by)).filter(is_old).eq(from().filter(is_old)));
                let is_redelivered = |record: &Record| record.deliveries >= times;
                prop_assert!(found(Filter::Deliveries(times)).filter(is_redelivered).eq(from().filter(is_redelivered)));
                let held = from().filter(|record| record.owner == Some(Handle(1)));
                prop_assert!(found(Filter::HeldBy(Handle(1))).eq(held));

                let mut by_age = in_order.clone();
                by_age.sort_by_key(|record| record.delivered_at);
                by_age.retain(|record| record.delivered_at <= by);
                let mut idle = pel.longest_idle(by, |_, _| true);
                by_age.truncate(step % 50);
                prop_assert_eq!(idle.by_ref().take(step % 50).collect::<Vec<_>>(), by_age);
                pel.tighten_bounds(idle.finish());
            }
            prop_assert_eq!(pel.clone().check_invariants(), Ok(()));
        }
    }
}
