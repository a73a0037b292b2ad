//! Resuming a read at a remembered position in the log.

use super::{Log, Place, Run};
use crate::Id;

/// A point between two entries. It is a hint, which any change to the log may leave stale.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor {
    pub(super) place: Place,
    /// The number of entries before it in its block.
    at: usize,
}

impl Cursor {
    pub(crate) const START: Self = Self { place: Place::FIRST, at: 0 };

    /// The point after `run`, which is in this cursor's block.
    #[inline(always)]
    pub(crate) fn after(self, run: &Run<'_>) -> Self {
        Self { at: run.to, ..self }
    }
}

impl Log {
    /// The rest of the cursor's block, if the cursor is still just after the live entry `id`.
    #[inline(always)]
    pub(crate) fn resume(&self, Cursor { place, at }: Cursor, id: Id) -> Option<Run<'_>> {
        let (found, run) = self.run(self.sealed.get(place).map(|block| (place, block)));
        let holds = found == place && run.from < at && at <= run.to && run.id(at - 1) == id;
        holds.then_some(Run { from: at, ..run })
    }

    /// The entries above `id` in the first block that has any, and the point before them.
    pub(crate) fn run_above(&self, id: Id) -> (Run<'_>, Cursor) {
        let Some(first) = id.successor() else { return (Run::EMPTY, Cursor::START) };
        let (place, run) = self.seek(first);
        let run = run.starting_at(first);
        (run, Cursor { place, at: run.from })
    }

    /// The entries of the block after the cursor's, and the point before them.
    pub(crate) fn next_run(&self, cursor: Cursor) -> (Run<'_>, Cursor) {
        if cursor.place == Place::OPEN {
            return (Run::EMPTY, cursor);
        }
        let (place, run) = self.run(self.sealed.at_or_after(cursor.place.successor()));
        self.prefetch(place, run);
        (run, Cursor { place, at: run.from })
    }

    /// Prefetches what a reader that goes forward from `run` will need first.
    #[inline(always)]
    pub(super) fn prefetch(&self, place: Place, run: Run<'_>) {
        if let Some((_, next)) = self.sealed.at_or_after(place.successor()) {
            next.run().prefetch_index();
        }
        run.prefetch_entries();
    }
}
