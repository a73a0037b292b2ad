//! A small set: one run, in order of insertion.
//!
//! ```text
//! count  member member ...        nothing at all when empty
//! ```

use alloc::vec::Vec;

use pack::{Item, Reader, Run, Value};

use crate::Violation;

#[derive(Clone, Default)]
pub(super) struct Packed(Run);

impl Packed {
    pub(super) fn from_distinct<'a>(members: impl Iterator<Item = Value<'a>> + Clone) -> Self {
        let count = members.clone().count();
        let count = (count > 0).then_some(Value::Int(count as i64));
        Self(Run::exactly(count.into_iter().chain(members)))
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        if let Some(Value::Int(count)) = self.0.iter().next() { count as usize } else { 0 }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.0.heap_bytes()
    }

    #[inline]
    pub(super) fn iter(&self) -> Reader<'_> {
        let mut reader = self.0.iter();
        reader.advance(1);
        reader
    }

    #[inline]
    pub(super) fn contains(&self, member: Value<'_>) -> bool {
        self.iter().seek(member, 1).is_some()
    }

    /// Adds a member that is not there.
    pub(super) fn push(&mut self, member: Value<'_>) {
        self.set_len(self.len() + 1);
        self.0.append(&[member]);
    }

    pub(super) fn remove(&mut self, member: Value<'_>) -> bool {
        let mut reader = self.iter();
        let Some(start) = reader.seek(member, 1) else { return false };
        self.0.splice(start..reader.offset(), &[]);
        self.set_len(self.len() - 1);
        true
    }

    pub(super) fn retain(&mut self, mut keep: impl FnMut(Item<'_>) -> bool) {
        let kept: Vec<_> = self.iter().filter(|member| keep(member.to_item())).collect();
        *self = Self::from_distinct(kept.iter().copied());
    }

    fn set_len(&mut self, len: usize) {
        self.0.splice(
            0..self.iter().offset(),
            (len > 0).then_some(Value::Int(len as i64)).as_slice(),
        );
    }

    pub(super) fn check_invariants(&self) -> Result<(), Violation> {
        let mut members: Vec<_> = self.iter().map(Value::to_item).collect();
        if members.len() != self.len() {
            return Err("a packed set's length is wrong");
        }
        members.sort_unstable();
        if members.is_sorted_by(|a, b| a < b) { Ok(()) } else { Err("a member is stored twice") }
    }
}
