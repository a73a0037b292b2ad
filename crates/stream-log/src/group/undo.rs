//! Undoing changes to groups, from the records that they replaced.
//!
//! Groups and consumers are known here by name, since removing one may move others to new slots.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::state::State;
use super::{Groups, Position};
use crate::Id;
use crate::log::Run;
use crate::names::Name;
use crate::pel::{DeliveryOrder, Record};

/// What has been done to the groups of a stream, oldest first.
#[derive(Default)]
pub(crate) struct GroupsUndo(Vec<GroupChanges>);

/// The changes made through one mutable borrow of a group.
struct GroupChanges {
    group: Name,
    before: Before,
    steps: Steps,
}

enum Before {
    Absent,
    At(Position, DeliveryOrder),
    Removed(Box<State>),
}

/// The consumers and pending entries that were about to change, oldest first.
#[derive(Default)]
pub(super) struct Steps(Vec<Step>);

enum Step {
    /// A consumer with the times at which it was seen and active, or `None` if it was absent.
    Consumer(Name, Option<(u64, Option<u64>)>),
    NotPending(Id),
    Pending {
        record: Record,
        owner: Option<Name>,
        order: DeliveryOrder,
    },
}

impl GroupsUndo {
    #[cold]
    pub(super) fn created(&mut self, group: &[u8]) {
        self.push(group.into(), Before::Absent);
    }

    #[cold]
    pub(super) fn removed(&mut self, group: &[u8], state: Box<State>) {
        self.push(group.into(), Before::Removed(state));
    }

    /// Starts work in the active one of `groups`.
    #[cold]
    pub(super) fn enter(&mut self, groups: &Groups) -> &mut Steps {
        let (name, state) = groups.active();
        self.push(name.clone(), Before::At(state.position, state.pel().order()))
    }

    fn push(&mut self, group: Name, before: Before) -> &mut Steps {
        self.0.push(GroupChanges { group, before, steps: Steps::default() });
        &mut self.0.last_mut().expect("just pushed").steps
    }

    pub(crate) fn apply(self, groups: &mut Groups) {
        for GroupChanges { group, before, steps } in self.0.into_iter().rev() {
            match before {
                Before::Absent => _ = groups.remove(&group),
                Before::Removed(state) => groups.insert(&group, state),
                Before::At(position, order) => {
                    assert!(groups.activate(&group), "later writes have been undone");
                    let state = groups.active_mut();
                    steps.0.into_iter().rev().for_each(|step| step.apply(state));
                    state.position = position;
                    state.set_order(order);
                }
            }
        }
    }
}

impl Steps {
    /// Records a consumer that is about to be added or seen.
    #[cold]
    pub(super) fn consumer(&mut self, state: &State, name: &[u8]) {
        let consumer = state.consumers.find(name).map(|handle| &state.consumers[handle]);
        self.0.push(Step::Consumer(name.into(), consumer.map(|it| (it.seen_at, it.active_at))));
    }

    /// Records a consumer that is about to be removed, with all that it holds.
    #[cold]
    pub(super) fn removing_consumer(&mut self, state: &State, name: &[u8]) {
        let Some(handle) = state.consumers.find(name) else { return };
        state.held_by(handle, (Id::MIN, Id::MAX)).for_each(|held| self.pending(state, held.id));
        self.consumer(state, name);
    }

    /// Records the entries that are about to be delivered as new.
    #[cold]
    pub(super) fn delivery(&mut self, state: &State, run: &Run<'_>) {
        run.ids().for_each(|id| self.pending(state, id));
    }

    /// Records an entry that is about to start or stop being pending, or to be delivered again.
    #[cold]
    pub(super) fn pending(&mut self, state: &State, id: Id) {
        self.0.push(state.pel().get_with_order(id).map_or(
            Step::NotPending(id),
            |(record, order)| {
                let owner = record.owner.map(|handle| state.consumers.name(handle).clone());
                Step::Pending { record, owner, order }
            },
        ));
    }
}

impl Step {
    fn apply(self, state: &mut State) {
        match self {
            Self::Consumer(name, None) => _ = state.remove_consumer(&name),
            Self::Consumer(name, Some((seen_at, active_at))) => {
                let handle =
                    state.consumers.find(&name).unwrap_or_else(|| state.add_consumer(&name, 0));
                let consumer = &mut state.consumers[handle];
                (consumer.seen_at, consumer.active_at) = (seen_at, active_at);
            }
            Self::NotPending(id) => _ = state.remove_pending(id),
            Self::Pending { record, owner, order } => {
                state.set_order(order);
                let owner = owner.and_then(|name| state.consumers.find(&name));
                state.put(Record { owner, ..record });
            }
        }
    }
}
