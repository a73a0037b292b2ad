//! The groups of one stream, with totals and summaries over all of them.

use alloc::boxed::Box;

use super::spans::{Span, SpanTree};
use super::state::State;
use crate::Id;
use crate::error::ensure;
use crate::names::Name;
use crate::slab::{Handle, NamedSlab};
use crate::undo::Recorder;

/// Up to this many groups are checked one by one, without a [`SpanTree`].
const FEW_GROUPS: usize = 8;

#[derive(Debug)]
pub(crate) struct Groups {
    slab: NamedSlab<Box<State>>,
    /// The slot last borrowed mutably, which may be vacant. `inactive_bytes` and `spans` are not
    /// updated for its group until another is borrowed, so repeated work in one group skips that.
    active: Handle,
    /// What all the other groups have allocated.
    inactive_bytes: usize,
    /// Built when a deletion first has to check more than a few groups.
    spans: SpanTree,
    /// The slot in which an entry was last found pending, and where the next search starts.
    last_holder: usize,
}

#[inline]
fn group_bytes(state: &State) -> usize {
    size_of::<State>() + state.heap_bytes()
}

fn span_of(state: &State) -> Span {
    let (first_pending, last_pending) = state.pel().bounds().unwrap_or((Id::MAX, Id::MIN));
    Span { delivered: state.position.last_delivered_id, first_pending, last_pending }
}

impl Groups {
    pub(crate) const fn new() -> Self {
        Self {
            slab: NamedSlab::new(),
            active: Handle(0),
            inactive_bytes: 0,
            spans: SpanTree::new(),
            last_holder: 0,
        }
    }

    #[inline]
    pub(crate) fn heap_bytes(&self) -> usize {
        if self.slab.slots() == 0 {
            return 0;
        }
        self.slab.heap_bytes() + self.inactive_bytes + self.active_bytes() + self.spans.heap_bytes()
    }

    #[inline]
    fn active_bytes(&self) -> usize {
        self.state(self.active).map_or(0, group_bytes)
    }

    #[inline]
    fn state(&self, handle: Handle) -> Option<&State> {
        self.slab.get(handle).map(|(_, state)| &**state)
    }

    #[inline]
    pub(super) fn get(&self, name: &[u8]) -> Option<&State> {
        self.state(self.slab.find(name)?)
    }

    /// Makes the group of this name the active one, and returns whether there is one.
    #[inline(always)]
    pub(super) fn activate(&mut self, name: &[u8]) -> bool {
        self.slab.is_named(self.active, name) || self.activate_other(name)
    }

    #[inline(never)]
    fn activate_other(&mut self, name: &[u8]) -> bool {
        self.slab.find(name).map(|handle| self.switch_to(handle)).is_some()
    }

    fn switch_to(&mut self, handle: Handle) {
        self.update_active_span();
        self.inactive_bytes += self.active_bytes();
        self.active = handle;
        self.inactive_bytes -= self.active_bytes();
    }

    pub(super) fn active(&self) -> (&Name, &State) {
        (self.slab.name(self.active), &self.slab[self.active])
    }

    #[inline(always)]
    pub(super) fn active_mut(&mut self) -> &mut State {
        &mut self.slab[self.active]
    }

    pub(super) fn iter(
        &self,
    ) -> impl DoubleEndedIterator<Item = (&[u8], &State)> + ExactSizeIterator + Clone {
        self.slab.iter().map(|(name, state)| (name, &**state))
    }

    /// Adds a group under a name that is not in use, and makes it the active one.
    pub(super) fn insert(&mut self, name: &[u8], state: Box<State>) {
        self.update_active_span();
        self.inactive_bytes += self.active_bytes();
        self.active = self.slab.insert(name, state);
        if self.active.0 >= self.spans.leaves() {
            self.spans = SpanTree::new();
        }
    }

    pub(super) fn remove(&mut self, name: &[u8]) -> Option<Box<State>> {
        if !self.activate(name) {
            return None;
        }
        let state = self.slab.remove(self.active);
        if self.slab.compact(0).is_some() {
            (self.active, self.spans) = (Handle(0), SpanTree::new());
            self.inactive_bytes = self.measure_inactive();
        }
        state
    }

    fn update_active_span(&mut self) {
        if self.spans.leaves() > 0 {
            self.spans.set(self.active, self.active_span());
        }
    }

    fn active_span(&self) -> Span {
        self.state(self.active).map_or(Span::NONE, span_of)
    }

    fn update_spans(&mut self) {
        if self.spans.leaves() == 0 && self.slab.len() > FEW_GROUPS {
            let spans = self.slab.values().map(|(handle, state)| (handle, span_of(state)));
            self.spans = SpanTree::build(self.slab.slots(), spans);
        }
        self.update_active_span();
    }

    /// The last ID that every group has been delivered.
    pub(crate) fn delivered_to_all(&mut self) -> Id {
        self.update_spans();
        let each = self.slab.values().map(|(_, state)| state.position.last_delivered_id);
        self.spans.root().map_or_else(|| each.fold(Id::MAX, Id::min), |all| all.delivered)
    }

    /// The first slot, at or after `from`, in which some of `ids` may be pending. It may miss the
    /// active one unless the spans are up to date.
    fn next_candidate(&self, from: usize, ids: (Id, Id)) -> Option<Handle> {
        match self.spans.leaves() {
            0 => (from < self.slab.slots()).then_some(Handle(from)),
            _ => self.spans.next_overlap(from, ids),
        }
    }

    /// The slot of a group in which `id` is pending.
    pub(crate) fn holder_of(&self, id: Id) -> Option<Handle> {
        let holds = |&it: &Handle| self.state(it).is_some_and(|it| it.pel().get(id).is_some());
        let candidates = |from| {
            let next = move |it: &Handle| self.next_candidate(it.0 + 1, (id, id));
            core::iter::successors(self.next_candidate(from, (id, id)), next)
        };
        let earlier = || candidates(0).take_while(|it| it.0 < self.last_holder).find(holds);
        candidates(self.last_holder)
            .find(holds)
            .or_else(earlier)
            .or(Some(self.active).filter(holds))
    }

    /// Whether `id` is pending in any group. While the groups acknowledge it one after another,
    /// each search goes on where the last one ended.
    pub(crate) fn is_pending(&mut self, id: Id) -> bool {
        self.update_spans();
        self.holder_of(id).map(|Handle(slot)| self.last_holder = slot).is_some()
    }

    /// Takes `ids`, which rise, out of every group's pending entries.
    pub(crate) fn remove_pending(
        &mut self,
        ids: impl DoubleEndedIterator<Item = Id> + Clone,
        recorder: &mut Recorder,
    ) {
        let Some(bounds) = ids.clone().next().zip(ids.clone().next_back()) else { return };
        self.update_spans();
        let mut from = 0;
        while let Some(handle) = self.next_candidate(from, bounds) {
            if self.state(handle).is_some_and(|state| state.pel().len() > 0) {
                self.switch_to(handle);
                if let Some(undo) = recorder.get() {
                    let steps = undo.groups.enter(self);
                    ids.clone().for_each(|id| steps.pending(self.active().1, id));
                }
                let state = self.active_mut();
                ids.clone().for_each(|id| _ = state.remove_pending(id));
            }
            from = handle.0 + 1;
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.slab.values_mut().for_each(|state| state.shrink_to_fit());
        self.inactive_bytes = self.measure_inactive();
    }

    fn measure_inactive(&self) -> usize {
        let inactive = self.slab.values().filter(|&(handle, _)| handle != self.active);
        inactive.map(|(_, state)| group_bytes(state)).sum()
    }

    pub(crate) fn check_invariants(&self) -> Result<(), &'static str> {
        self.slab.check_invariants()?;
        ensure(self.inactive_bytes == self.measure_inactive(), "groups miscount their bytes")?;
        if self.spans.leaves() > 0 {
            let spans = self.slab.values().map(|(handle, state)| (handle, span_of(state)));
            let mut kept = self.spans.clone();
            kept.set(self.active, self.active_span());
            let fresh = SpanTree::build(self.spans.leaves(), spans);
            ensure(kept == fresh, "the groups' spans are stale")?;
        }
        self.slab.values().try_for_each(|(_, state)| state.check_invariants())
    }
}

impl Clone for Groups {
    fn clone(&self) -> Self {
        let mut copy = Self { slab: self.slab.clone(), spans: self.spans.clone(), ..*self };
        copy.inactive_bytes = copy.measure_inactive();
        copy
    }
}
