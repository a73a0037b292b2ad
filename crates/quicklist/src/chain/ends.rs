//! Pushing and popping. What happens within a chunk is inlined; what changes chunks is not.

use alloc::boxed::Box;
use core::mem;

use pack::Value;

use super::Chain;
use crate::chunk::{Chunk, Format, Role};
use crate::{Config, End};

/// An item that has left the list.
pub(crate) enum Popped<'a> {
    /// Its buffer is still the list's.
    Lent(Value<'a>),
    /// Its buffer has been freed or moved.
    Owned(Box<[u8]>),
}

impl Chain {
    /// The chunk at `end`, for a change that keeps its capacity. It may be empty.
    #[inline(always)]
    fn end_mut(&mut self, end: End) -> &mut Chunk {
        match self {
            Self::One(chunk) => chunk,
            Self::Many(ring) => ring.end_mut(end),
        }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, end: End, value: Value<'_>, config: Config) {
        if !self.end_mut(end).try_push(end, value, config) {
            // Passing the parts keeps them in registers on the way here.
            match value {
                Value::Bytes(bytes) => self.push_bytes_slowly(end, bytes, config),
                Value::Int(number) => self.push_int_slowly(end, number, config),
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn push_bytes_slowly(&mut self, end: End, bytes: &[u8], config: Config) {
        self.push_after_making_room(end, Value::Bytes(bytes), config);
    }

    #[cold]
    #[inline(never)]
    fn push_int_slowly(&mut self, end: End, number: i64, config: Config) {
        self.push_after_making_room(end, Value::Int(number), config);
    }

    fn push_after_making_room(&mut self, end: End, value: Value<'_>, config: Config) {
        // Doing this now, and not when a new chunk moves the boundary, spares a list whose length
        // hovers there from compressing and expanding one chunk over and over.
        self.settle(0..0, config);

        let (role, has_room) = match self {
            Self::One(chunk) if chunk.is_empty() => return *chunk = Chunk::new(value, config),
            Self::One(chunk) => (Role::Only, chunk.make_room(end, value, Role::Only, config)),
            Self::Many(ring) => (ring.end_role(), ring.make_room(end, value, config)),
        };
        if has_room {
            return self.end_mut(end).push_into_room(end, value);
        }
        let ring = self.ring();
        if role == Role::Only {
            ring.face(end);
        }
        ring.change_end(end, |chunk| chunk.seal(role, config));
        let spare = ring.spares.take();
        let role = ring.end_role();
        let chunk = Chunk::open(value, end, self.outermost(end).view(), spare, role, config);
        self.ring().push_chunk(end, chunk);
    }

    /// Whether a pop at `end` leaves every buffer as it is.
    #[inline(always)]
    fn pops_in_place(&self, end: End) -> bool {
        match self {
            Self::One(chunk) => {
                chunk.len() > 1 && (chunk.is_steady() || !chunk.is_sparse(Role::Only))
            }
            Self::Many(ring) => ring.end(end).len() > 1 && !ring.is_draining(),
        }
    }

    #[inline(always)]
    pub(crate) fn pop(&mut self, end: End, config: Config) -> Option<Popped<'_>> {
        if self.pops_in_place(end) {
            return Some(Popped::Lent(self.end_mut(end).pop(end)));
        }
        // Rebuilding the result keeps the path above from having to build its own in memory.
        Some(match self.pop_slowly(end, config)? {
            Popped::Lent(Value::Bytes(bytes)) => Popped::Lent(Value::Bytes(bytes)),
            Popped::Lent(Value::Int(number)) => Popped::Lent(Value::Int(number)),
            Popped::Owned(bytes) => Popped::Owned(bytes),
        })
    }

    /// Pops in the usual case of a list of integers, and otherwise does nothing.
    #[inline(always)]
    pub(crate) fn try_pop_int(&mut self, end: End) -> Option<i64> {
        let chunk = self.pops_in_place(end).then(|| self.end_mut(end))?;
        let Format::Ints(_) = chunk.format() else { return None };
        let Value::Int(number) = chunk.pop(end) else { return None };
        Some(number)
    }

    #[cold]
    #[inline(never)]
    fn pop_slowly(&mut self, end: End, config: Config) -> Option<Popped<'_>> {
        let ring = match self {
            Self::One(chunk) if chunk.len() > 1 => {
                return Some(self.pop_and_give_back(end, config));
            }
            Self::One(chunk) => {
                return (chunk.len() == 1).then(|| Popped::Owned(mem::take(chunk).into_bytes()));
            }
            Self::Many(ring) => ring,
        };
        ring.face(end);
        if ring.end(end).len() > 1 {
            let mut after = ring.end(end).view();
            after.pop(end);
            return Some(match ring.has_excess(after, end, config) {
                true => self.pop_and_give_back(end, config),
                false => Popped::Lent(self.end_mut(end).pop(end)),
            });
        }
        let chunk = ring.change_end(end, mem::take);
        ring.refill(end);
        self.settle(0..0, config);
        self.give_back(config);
        let kept = match self {
            Self::One(_) => Err(chunk),
            Self::Many(ring) => ring.recycle(chunk),
        };
        Some(match kept {
            Ok(spare) => Popped::Lent(spare.get(0)),
            Err(chunk) => Popped::Owned(chunk.into_bytes()),
        })
    }

    fn pop_and_give_back(&mut self, end: End, config: Config) -> Popped<'static> {
        let item = self.end_mut(end).pop(end).to_item().into();
        self.give_back(config);
        Popped::Owned(item)
    }

    /// Removes `count` items from `end`, which has to be fewer than there are.
    pub(crate) fn shed(&mut self, end: End, mut count: usize, config: Config) {
        if count == 0 {
            return;
        }
        if let Self::Many(ring) = self
            && count >= ring.end(end).len()
        {
            let chunk = ring.change_end(end, mem::take);
            count -= chunk.len();
            _ = ring.recycle(chunk);
            while let Some(len) = ring.discard_inner(end, count) {
                count -= len;
            }
            ring.refill(end);
            ring.face(end);
            self.settle(0..0, config);
        }
        let chunk = self.end_mut(end);
        chunk.remove(match end {
            End::Front => 0..count,
            End::Back => chunk.len() - count..chunk.len(),
        });
        self.give_back(config);
    }
}
