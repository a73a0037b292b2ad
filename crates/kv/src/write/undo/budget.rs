//! The choice between the two ways to undo an edit.
//!
//! Keeping the original value and editing a copy restores everything, spare capacity included.
//! Inverse steps restore only the contents, but their cost does not depend on the value's size. So a
//! transaction copies a value at once if that is cheap, and otherwise after it has spent about as
//! long on inverse steps as the copy takes.

use crate::storage::{Entry, ValueRef};

/// In the time of one inverse step, a clone copies about this many bytes,
const COPIED_BYTES_PER_STEP: usize = 4 << 10;
/// or shares the blocks that hold this many.
const SHARED_BYTES_PER_STEP: usize = 32 << 10;
/// How much of a sorted set or a stream is taken to be copied. A sorted set's arena is one buffer
/// up to this size, and a stream's consumers and tokens are never shared.
const MAX_UNSHARED_BYTES: usize = 512 << 10;
/// A copy that costs no more steps than this takes a few microseconds.
const CHEAP_STEPS: usize = 16;

/// What a transaction may still do to one value by inverse steps.
#[derive(Clone, Copy, Default)]
pub(super) struct Budget {
    steps: usize,
    /// For each end of a list that has a checkpoint, how many more pops that covers.
    pub(super) pops: [Option<usize>; 2],
}

impl Budget {
    /// The budget of a value that the transaction has not edited yet. It is empty if a copy is cheap.
    pub(super) fn of(entry: &Entry) -> Self {
        Self {
            steps: Some(copy_steps(entry)).filter(|&it| it > CHEAP_STEPS).unwrap_or(0),
            ..Self::default()
        }
    }

    pub(super) fn is_empty(self) -> bool {
        self.steps == 0
    }

    /// Takes `steps` out, and says whether any are left.
    pub(super) fn spend(&mut self, steps: usize) -> bool {
        self.steps = self.steps.saturating_sub(steps);
        !self.is_empty()
    }
}

/// How many inverse steps take as long as a copy adds to an edit.
fn copy_steps(entry: &Entry) -> usize {
    // An edit copies a value that a snapshot shares in any case, and rewrites all of a packed one.
    let Some(value) = entry.value().filter(|value| !value.is_shared()) else { return 0 };
    let bytes = value.heap_bytes();
    let (all_copied, all_shared) = (bytes / COPIED_BYTES_PER_STEP, bytes / SHARED_BYTES_PER_STEP);
    match value.get() {
        ValueRef::Bytes(_) | ValueRef::Sketch(_) => 0,
        ValueRef::Hash(hash) if hash.as_hash().encoding() == dict::hash::Encoding::Packed => 0,
        ValueRef::Set(set) if set.encoding() != dict::set::Encoding::Table => 0,
        ValueRef::SortedSet(set) if set.encoding() == skiplist_zset::Encoding::Packed => 0,
        // The inverses of a dense string restore its capacity too, so a costly copy gains nothing.
        ValueRef::Bitmap(bitmap) if bitmap.as_bytes().is_some() && all_copied > CHEAP_STEPS => {
            usize::MAX
        }
        ValueRef::Bitmap(_) => all_copied,
        ValueRef::SortedSet(_) | ValueRef::Stream(_) => {
            all_shared.max(all_copied.min(MAX_UNSHARED_BYTES / COPIED_BYTES_PER_STEP))
        }
        ValueRef::List(_) | ValueRef::Hash(_) | ValueRef::Set(_) => all_shared,
    }
}
