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
use crate::pel::{Order, Record};

/// What has been done to the groups of a stream, oldest first.
#[derive(Default)]
pub(crate) struct GroupsUndo(Vec<Visit>);

/// One stretch of work in one group.
struct Visit {
    group: Name,
    before: Before,
    steps: Steps,
}

enum Before {
    Absent,
    At(Position, Order),
    Removed(Box<State>),
}

/// The consumers and pending entries that were about to change, oldest first.
#[derive(Default)]
pub(super) struct Steps(Vec<Step>);

enum Step {
    /// A consumer with the times at which it was seen and active, or `None` if it was absent.
    Member(Name, Option<(u64, Option<u64>)>),
    NotPending(Id),
    Pending {
        record: Record,
        owner: Option<Name>,
        order: Order,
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
        self.0.push(Visit { group, before, steps: Steps::default() });
        &mut self.0.last_mut().expect("just pushed").steps
    }

    pub(crate) fn apply(self, groups: &mut Groups) {
        for Visit { group, before, steps } in self.0.into_iter().rev() {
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
    /// Notes a consumer that is about to be added or seen.
    #[cold]
    pub(super) fn member(&mut self, state: &State, name: &[u8]) {
        let member = state.members.find(name).map(|handle| &state.members[handle]);
        self.0.push(Step::Member(name.into(), member.map(|it| (it.seen_at, it.active_at))));
    }

    /// Notes a consumer that is about to be removed, with all that it holds.
    #[cold]
    pub(super) fn leaving_member(&mut self, state: &State, name: &[u8]) {
        let Some(handle) = state.members.find(name) else { return };
        state.held_by(handle, (Id::MIN, Id::MAX)).for_each(|held| self.pending(state, held.id));
        self.member(state, name);
    }

    /// Notes the entries that are about to be delivered as new.
    #[cold]
    pub(super) fn delivery(&mut self, state: &State, run: &Run<'_>) {
        run.ids().for_each(|id| self.pending(state, id));
    }

    /// Notes an entry that is about to start or stop being pending, or to be delivered again.
    #[cold]
    pub(super) fn pending(&mut self, state: &State, id: Id) {
        self.0.push(state.pel().get_with_order(id).map_or(
            Step::NotPending(id),
            |(record, order)| {
                let owner = record.owner.map(|handle| state.members.name(handle).clone());
                Step::Pending { record, owner, order }
            },
        ));
    }
}

impl Step {
    fn apply(self, state: &mut State) {
        match self {
            Self::Member(name, None) => _ = state.remove_member(&name),
            Self::Member(name, Some((seen_at, active_at))) => {
                let handle =
                    state.members.find(&name).unwrap_or_else(|| state.add_member(&name, 0));
                let member = &mut state.members[handle];
                (member.seen_at, member.active_at) = (seen_at, active_at);
            }
            Self::NotPending(id) => _ = state.forget(id),
            Self::Pending { record, owner, order } => {
                state.set_order(order);
                let owner = owner.and_then(|name| state.members.find(&name));
                state.put(Record { owner, ..record });
            }
        }
    }
}
