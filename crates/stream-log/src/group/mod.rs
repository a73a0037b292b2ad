//! Consumer groups: each entry goes to one consumer, and stays pending until it is acknowledged.

mod claim;
mod deliver;
mod position;
mod set;
mod spans;
mod state;
mod undo;
mod view;

use alloc::boxed::Box;

pub use claim::{Claim, Claimed, Claims, DeadLetter, Release};
pub use deliver::GroupMut;
pub use position::Position;
pub(crate) use set::Groups;
use state::State;
pub(crate) use undo::GroupsUndo;
pub use view::{Consumer, Group, Pending, PendingFilter};

use crate::{Error, Id, Stream};

/// The most deliveries that are counted: Redis's limit, and what [`Release::Fatal`] sets.
pub const MAX_DELIVERIES: u64 = i64::MAX as u64;

/// # Consumer groups
impl Stream {
    /// Adds a group that will deliver the entries after `position`. O(log groups).
    ///
    /// # Errors
    ///
    /// [`Error::GroupExists`].
    pub fn create_group(
        &mut self,
        name: impl AsRef<[u8]>,
        position: Position,
    ) -> Result<GroupMut<'_>, Error> {
        if self.groups.get(name.as_ref()).is_some() {
            return Err(Error::GroupExists);
        }
        Ok(self.group_or_create(name, position))
    }

    /// Borrows a group mutably, first creating it at `position` if there is none. An existing group
    /// keeps its position. O(log groups).
    ///
    /// ```
    /// use stream_log::{NewId, Position, Stream};
    ///
    /// let mut jobs = Stream::new();
    /// for (now, job) in [(1, "a"), (2, "b")] {
    ///     jobs.append(NewId::Auto(now), [("job", job)])?;
    ///     let mut batch = jobs.group_or_create("workers", Position::START).read("ada", 10, now);
    ///     assert_eq!(batch.next().unwrap().get("job").unwrap(), job);
    /// }
    /// # Ok::<(), stream_log::Error>(())
    /// ```
    #[inline]
    pub fn group_or_create(&mut self, name: impl AsRef<[u8]>, position: Position) -> GroupMut<'_> {
        if !self.groups.activate(name.as_ref()) {
            self.groups.insert(name.as_ref(), Box::new(State::new(position)));
            if let Some(undo) = self.recorder.get() {
                undo.groups.created(name.as_ref());
            }
        }
        self.active_group()
    }

    /// Removes a group with its consumers and pending entries, and returns whether there was one.
    /// O(its blocks).
    pub fn remove_group(&mut self, name: impl AsRef<[u8]>) -> bool {
        let Some(state) = self.groups.remove(name.as_ref()) else { return false };
        if let Some(undo) = self.recorder.get() {
            undo.groups.removed(name.as_ref(), state);
        }
        true
    }

    /// Borrows a group for reading. O(log groups) at worst, and usually O(1).
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchGroup`].
    pub fn group(&self, name: impl AsRef<[u8]>) -> Result<Group<'_>, Error> {
        let state = self.groups.get(name.as_ref()).ok_or(Error::NoSuchGroup)?;
        Ok(Group { log: &self.log, counters: &self.counters, state })
    }

    /// Borrows a group mutably, to deliver, acknowledge and claim entries. O(log groups) at worst,
    /// and usually O(1).
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchGroup`].
    #[inline(always)]
    pub fn group_mut(&mut self, name: impl AsRef<[u8]>) -> Result<GroupMut<'_>, Error> {
        if self.groups.activate(name.as_ref()) {
            Ok(self.active_group())
        } else {
            Err(Error::NoSuchGroup)
        }
    }

    #[inline(always)]
    fn active_group(&mut self) -> GroupMut<'_> {
        let undo = self.recorder.get().map(|undo| undo.groups.enter(&self.groups));
        GroupMut { log: &self.log, counters: &self.counters, state: self.groups.active_mut(), undo }
    }

    /// The groups with their names, sorted by name. O(1) a step.
    pub fn groups(
        &self,
    ) -> impl DoubleEndedIterator<Item = (&[u8], Group<'_>)> + ExactSizeIterator + Clone {
        let group = |state| Group { log: &self.log, counters: &self.counters, state };
        self.groups.iter().map(move |(name, state)| (name, group(state)))
    }

    /// Whether `id` is pending in any group. At worst a lookup in each.
    pub fn is_pending(&self, id: Id) -> bool {
        self.groups.holder_of(id).is_some()
    }
}
