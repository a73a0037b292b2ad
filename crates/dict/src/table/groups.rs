//! The memory of one segment: an array of groups, shared between clones until one of them writes.
//!
//! This is the table's only owner of raw memory, and knows nothing of hashing. Its soundness rests on three rules:
//!
//! 1. A lane holds an initialised value exactly when its tag is not zero, and tags from `LANES` on are zero.
//! 2. `ref_count` counts the `Groups` that share the allocation.
//! 3. Nothing is written while it is shared.
#![allow(unsafe_code)]

use alloc::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use core::marker::PhantomData;
use core::num::NonZeroU8;
use core::ptr::NonNull;

use pack::prefetch;

use super::control::{Control, Lanes, MAX_LANES, Overflow};
use crate::cow::LazyRefCount;

const CACHE_LINE: usize = 64;

/// Where a value lies in its segment.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub(super) group: usize,
    pub(super) lane: usize,
}

pub(super) struct Groups<T> {
    base: NonNull<u8>,
    ref_count: LazyRefCount,
    count: u32,
    len: u32,
    values: PhantomData<T>,
}

// SAFETY: like `Arc<[T]>`, clones on other threads read the same values and the last one drops them.
unsafe impl<T: Send + Sync> Send for Groups<T> {}
// SAFETY: as above, since a shared reference can be cloned.
unsafe impl<T: Send + Sync> Sync for Groups<T> {}

impl<T> Groups<T> {
    /// Values in a group: 4-byte values fill one cache line, and 8-byte values two.
    pub(super) const LANES: usize = if size_of::<T>() <= 4 { 12 } else { MAX_LANES };
    const VALUES_AT: usize = size_of::<Control>().next_multiple_of(align_of::<T>());
    const STRIDE: usize = Self::VALUES_AT + Self::LANES * size_of::<T>();
    const ALIGN: usize = if Self::STRIDE.is_multiple_of(CACHE_LINE) && align_of::<T>() < CACHE_LINE
    {
        CACHE_LINE
    } else {
        align_of::<T>()
    };
    /// How many cache lines of a group a lookup asks for at once. Past a few, waiting for the head is cheaper.
    const LINES: usize =
        if Self::STRIDE <= 6 * CACHE_LINE { Self::STRIDE.div_ceil(CACHE_LINE) } else { 2 };

    pub(super) const fn none() -> Self {
        Self {
            base: NonNull::dangling(),
            ref_count: LazyRefCount::unique(),
            count: 0,
            len: 0,
            values: PhantomData,
        }
    }

    pub(super) fn new(count: usize) -> Self {
        if count == 0 {
            return Self::none();
        }
        assert!(count <= u32::MAX as usize / MAX_LANES, "capacity overflow");
        let layout = Self::layout(count);
        // SAFETY: the layout is at least one `Control` long.
        let base =
            NonNull::new(unsafe { alloc(layout) }).unwrap_or_else(|| handle_alloc_error(layout));
        for group in 0..count {
            // SAFETY: the head of each group is inside the allocation.
            unsafe { base.add(group * Self::STRIDE).write_bytes(0, size_of::<Control>()) };
        }
        Self {
            base,
            ref_count: LazyRefCount::unique(),
            count: count as u32,
            len: 0,
            values: PhantomData,
        }
    }

    fn layout(count: usize) -> Layout {
        Layout::from_size_align(count.saturating_mul(Self::STRIDE), Self::ALIGN)
            .expect("capacity overflow")
    }

    /// The number of groups.
    #[inline]
    pub(super) fn count(&self) -> usize {
        self.count as usize
    }

    /// The number of values.
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len as usize
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.count() * Self::STRIDE
    }

    #[inline]
    fn head(&self, group: usize) -> NonNull<Control> {
        assert!(group < self.count());
        // SAFETY: the group is inside the allocation.
        unsafe { self.base.add(group * Self::STRIDE).cast() }
    }

    /// The address of a lane, which is inside the allocation if `lane < LANES`.
    #[inline]
    fn lane(&self, Slot { group, lane }: Slot) -> *mut T {
        self.head(group).as_ptr().wrapping_byte_add(Self::VALUES_AT).cast::<T>().wrapping_add(lane)
    }

    #[inline]
    pub(super) fn control(&self, group: usize) -> &Control {
        // SAFETY: heads are initialised by `new`, and by rule 3 nobody writes while `self` is borrowed.
        unsafe { self.head(group).as_ref() }
    }

    #[inline]
    pub(super) fn prefetch(&self, group: usize) {
        prefetch::lines(self.base.as_ptr().wrapping_add(group * Self::STRIDE), Self::LINES);
    }

    /// The first value in `group` that has `tag` and satisfies `eq`.
    #[inline(always)]
    pub(super) fn find(
        &self,
        group: usize,
        tag: NonZeroU8,
        eq: &mut impl FnMut(&T) -> bool,
    ) -> Option<(Slot, &T)> {
        // Which lane to read depends on the head; without this the two misses would come one after the other.
        prefetch::lines(self.head(group).as_ptr().wrapping_byte_add(CACHE_LINE), Self::LINES - 1);
        for lane in self.control(group).matching(tag.get(), Self::LANES) {
            let slot = Slot { group, lane };
            // SAFETY: the lane's tag is not zero (rule 1).
            let value = unsafe { &*self.lane(slot) };
            if eq(value) {
                return Some((slot, value));
            }
        }
        None
    }

    #[inline]
    pub(super) fn get(&self, slot: Slot) -> Option<&T> {
        // SAFETY: the lane's tag is not zero (rule 1).
        (self.control(slot.group).tags[slot.lane] != 0).then(|| unsafe { &*self.lane(slot) })
    }

    /// Visits every value, in the order of their slots.
    #[inline]
    pub(super) fn for_each(&self, mut visit: impl FnMut(&T)) {
        for group in 0..self.count() {
            for lane in self.control(group).occupied() {
                // SAFETY: the lane's tag is not zero (rule 1).
                visit(unsafe { &*self.lane(Slot { group, lane }) });
            }
        }
    }

    /// Every value, in the order of their slots.
    #[inline]
    pub(super) fn values(&self) -> Values<'_, T> {
        Values { groups: self, slots: SlotCursor::default() }
    }
}

impl<T: Clone> Groups<T> {
    /// Makes `self` the only owner of its memory, copying it if need be.
    #[inline]
    pub(super) fn unshare(&mut self) {
        if self.ref_count.may_be_shared() {
            self.unshare_cold();
        }
    }

    #[cold]
    fn unshare_cold(&mut self) {
        if self.ref_count.try_make_unique() {
            return;
        }
        let mut copy = Self::new(self.count());
        for (slot, value) in self.values() {
            let value = value.clone();
            // SAFETY: `copy` is unshared and as large as `self`; the value is written before its tag (rule 1).
            unsafe {
                copy.lane(slot).write(value);
                copy.head(slot.group).as_mut().tags[slot.lane] =
                    self.control(slot.group).tags[slot.lane];
            }
            copy.len += 1;
        }
        for group in 0..self.count() {
            *copy.overflow_mut(group) = self.control(group).overflow;
        }
        *self = copy;
    }

    #[inline]
    fn control_mut(&mut self, group: usize) -> &mut Control {
        self.unshare();
        // SAFETY: the head is initialised, and `self` is its only owner.
        unsafe { self.head(group).as_mut() }
    }

    #[inline]
    pub(super) fn overflow_mut(&mut self, group: usize) -> &mut Overflow {
        &mut self.control_mut(group).overflow
    }

    /// The value in `slot`, which must have one.
    #[inline]
    pub(super) fn get_mut(&mut self, slot: Slot) -> &mut T {
        assert!(self.control_mut(slot.group).tags[slot.lane] != 0);
        // SAFETY: the lane's tag is not zero (rule 1), and `control_mut` unshared it.
        unsafe { &mut *self.lane(slot) }
    }

    /// Puts `value` in `slot`, which should be free.
    #[inline]
    pub(super) fn put(&mut self, slot: Slot, tag: NonZeroU8, value: T) -> &mut T {
        self.control_mut(slot.group).tags[..Self::LANES][slot.lane] = tag.get();
        let lane = self.lane(slot);
        self.len = self.len.wrapping_add(1);
        // SAFETY: the indexing above checked the slot, and `control_mut` unshared it. The write restores rule 1.
        unsafe {
            lane.write(value);
            &mut *lane
        }
    }

    /// Takes the value out of `slot`, which must have one.
    #[inline]
    pub(super) fn take(&mut self, slot: Slot) -> T {
        assert!(core::mem::take(&mut self.control_mut(slot.group).tags[slot.lane]) != 0);
        self.len -= 1;
        // SAFETY: the lane held a value, and its cleared tag keeps it from being read again (rule 1).
        unsafe { self.lane(slot).read() }
    }

    /// Hands over every value, in the order of their slots.
    #[inline]
    pub(super) fn drain(mut self, mut receive: impl FnMut(T)) {
        for group in 0..self.count() {
            let lanes = core::mem::take(self.control_mut(group)).occupied();
            for lane in lanes {
                // SAFETY: the lane held a value, and its cleared tag keeps it from being read again (rule 1).
                receive(unsafe { self.lane(Slot { group, lane }).read() });
            }
        }
    }

    /// Every value, in the order of their slots.
    pub(super) fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.unshare();
        let (groups, mut slots) = (&*self, SlotCursor::default());
        core::iter::from_fn(move || {
            // SAFETY: `self` is unshared and stays borrowed exclusively, and each occupied slot comes once.
            slots.next(groups).map(|slot| unsafe { &mut *groups.lane(slot) })
        })
    }
}

impl<T> Clone for Groups<T> {
    fn clone(&self) -> Self {
        if self.count == 0 {
            return Self::none();
        }
        Self { ref_count: self.ref_count.share(), ..*self }
    }
}

impl<T> Drop for Groups<T> {
    fn drop(&mut self) {
        if self.count == 0 || !self.ref_count.release() {
            return;
        }
        if core::mem::needs_drop::<T>() {
            let mut slots = SlotCursor::default();
            while let Some(slot) = slots.next(self) {
                // SAFETY: the slot is occupied (rule 1), and this was the last owner.
                unsafe { self.lane(slot).drop_in_place() };
            }
        }
        // SAFETY: `new` allocated `base` with this layout.
        unsafe { dealloc(self.base.as_ptr(), Self::layout(self.count())) };
    }
}

/// A cursor over the occupied slots. It borrows nothing between steps, so its user may take the values that it passes.
#[derive(Clone, Default)]
pub(super) struct SlotCursor {
    next_group: usize,
    lanes: Lanes,
}

impl SlotCursor {
    #[inline]
    pub(super) fn next<T>(&mut self, groups: &Groups<T>) -> Option<Slot> {
        loop {
            if let Some(lane) = self.lanes.next() {
                return Some(Slot { group: self.next_group - 1, lane });
            }
            if self.next_group >= groups.count() {
                return None;
            }
            self.lanes = groups.control(self.next_group).occupied();
            self.next_group += 1;
        }
    }
}

pub(super) struct Values<'a, T> {
    groups: &'a Groups<T>,
    slots: SlotCursor,
}

impl<T> Clone for Values<'_, T> {
    fn clone(&self) -> Self {
        Self { groups: self.groups, slots: self.slots.clone() }
    }
}

impl<'a, T> Iterator for Values<'a, T> {
    type Item = (Slot, &'a T);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        // SAFETY: the slot was occupied when its head was read, and the groups have been borrowed since.
        self.slots.next(self.groups).map(|slot| (slot, unsafe { &*self.groups.lane(slot) }))
    }
}
