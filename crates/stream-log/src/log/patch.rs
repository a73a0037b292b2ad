//! Undoing removals, by restoring the blocks that they replaced.

use alloc::vec::Vec;

use super::directory::SavedPages;
use super::{Checkpoint, Log, OpenBlock};
use crate::Id;

/// A part of a log, as it was before some removals that had no append between them.
pub(crate) struct Patch {
    pages: SavedPages,
    open: Option<OpenBlock>,
    /// Where the log ended after the last of those removals.
    pub(crate) end: Checkpoint,
}

impl Log {
    /// Saves all that removing entries from `first` through `last` may change, and returns the
    /// patch that has it: the last of `patches` if that can be extended, or else a new one.
    #[cold]
    pub(crate) fn save<'p>(
        &self,
        (first, last): (Id, Id),
        patches: &'p mut Vec<Patch>,
    ) -> &'p mut Patch {
        let (reach, end) = (self.sealed.reach(first, last), self.checkpoint());
        let extends = |patch: &Patch| {
            patch.end.has_the_entries_of(end) && self.sealed.adjoins(&patch.pages, reach.start)
        };
        if !patches.last().is_some_and(extends) {
            patches.push(Patch { pages: self.sealed.save_from(reach.start), open: None, end });
        }
        let patch = patches.last_mut().expect("one was found or added");
        self.sealed.save_up_to(&mut patch.pages, reach.end);
        if patch.open.is_none() && self.sealed.seek(last).is_none() {
            patch.open = Some(self.open.clone());
        }
        patch
    }

    /// Undoes a patch's removals and the appends since. The trim offset is left for a
    /// [`rewind`](Self::rewind) to an earlier point.
    pub(crate) fn restore(&mut self, patch: Patch) {
        self.rewind(patch.end);
        self.sealed.restore(patch.pages);
        if let Some(open) = patch.open {
            self.open = open;
        }
    }
}
