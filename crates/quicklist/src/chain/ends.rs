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
            Self::Many(deque) => deque.end_mut(end),
        }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, end: End, value: Value<'_>, config: Config) {
        if !self.end_mut(end).try_push(end, value, config) {
            // Passing the value's fields lets the fast path keep them in registers.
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
        // Compression lags one chunk behind. Otherwise a list whose length stays near the end of a
        // chunk would compress and decompress the same chunk over and over.
        self.update_compression(0..0, config);

        let (role, has_room) = match self {
            Self::One(chunk) if chunk.is_empty() => {
                *chunk = Chunk::new(value, config);
                return self.apply_pin(config);
            }
            Self::One(chunk) => (Role::Only, chunk.make_room(end, value, Role::Only, config)),
            Self::Many(deque) => (deque.end_role(), deque.make_room(end, value, config)),
        };
        if has_room {
            return self.end_mut(end).push_into_room(end, value);
        }
        let deque = self.deque();
        if role == Role::Only {
            deque.ensure_items_at(end);
        }
        deque.change_end(end, |chunk| chunk.seal(role, config));
        let spare = deque.spares.take();
        let role = deque.end_role();
        let chunk = Chunk::open(value, end, self.outermost(end).view(), spare, role, config);
        self.deque().push_chunk(end, chunk);
    }

    /// Whether a pop at `end` leaves every buffer as it is.
    #[inline(always)]
    fn pops_in_place(&self, end: End) -> bool {
        match self {
            Self::One(chunk) => {
                chunk.len() > 1 && (chunk.is_steady() || !chunk.is_sparse(Role::Only))
            }
            Self::Many(deque) => deque.end(end).len() > 1 && !deque.is_draining(),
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
        let deque = match self {
            Self::One(chunk) if chunk.len() > 1 => {
                return Some(self.pop_and_free_excess(end, config));
            }
            Self::One(chunk) => {
                return (chunk.len() == 1).then(|| Popped::Owned(mem::take(chunk).into_bytes()));
            }
            Self::Many(deque) => deque,
        };
        deque.ensure_items_at(end);
        if deque.end(end).len() > 1 {
            let mut after = deque.end(end).view();
            after.pop(end);
            return Some(match deque.has_excess(after, end, config) {
                true => self.pop_and_free_excess(end, config),
                false => Popped::Lent(self.end_mut(end).pop(end)),
            });
        }
        let chunk = deque.change_end(end, mem::take);
        deque.refill(end);
        self.update_compression(0..0, config);
        self.free_excess(config);
        let kept = match self {
            Self::One(_) => Err(chunk),
            Self::Many(deque) => deque.recycle(chunk),
        };
        Some(match kept {
            Ok(spare) => Popped::Lent(spare.get(0)),
            Err(chunk) => Popped::Owned(chunk.into_bytes()),
        })
    }

    fn pop_and_free_excess(&mut self, end: End, config: Config) -> Popped<'static> {
        let item = self.end_mut(end).pop(end).to_item().into();
        self.free_excess(config);
        Popped::Owned(item)
    }

    /// Removes `count` items from `end`, which has to be fewer than there are.
    pub(crate) fn discard(&mut self, end: End, mut count: usize, config: Config) {
        if count == 0 {
            return;
        }
        if let Self::Many(deque) = self
            && count >= deque.end(end).len()
        {
            let chunk = deque.change_end(end, mem::take);
            count -= chunk.len();
            _ = deque.recycle(chunk);
            while let Some(len) = deque.discard_inner(end, count) {
                count -= len;
            }
            deque.refill(end);
            deque.ensure_items_at(end);
            self.update_compression(0..0, config);
        }
        let chunk = self.end_mut(end);
        chunk.remove(match end {
            End::Front => 0..count,
            End::Back => chunk.len() - count..chunk.len(),
        });
        self.free_excess(config);
    }
}
