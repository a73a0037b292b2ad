//! Checkpoints of one end of a list.

use core::fmt;

use crate::chain::SavedEnd;
use crate::{Config, End, QuickList};

/// The buffers at one end of a long list. With it, undoing pushes and pops also undoes their change
/// to [`heap_bytes`](QuickList::heap_bytes).
///
/// ```
/// use quicklist::{End, QuickList};
///
/// let mut list: QuickList = (0..10_000).map(|n| format!("job:{n}")).collect();
/// let bytes = list.heap_bytes();
/// let checkpoint = list.checkpoint(End::Back, 0).unwrap();
///
/// list.extend((0..50_000).map(|n| format!("more:{n}")));
/// list.discard(End::Back, 50_000);
/// list.restore(checkpoint);
/// assert_eq!((list.len(), list.heap_bytes()), (10_000, bytes));
/// ```
pub struct Checkpoint {
    saved: SavedEnd,
    config: Config,
}

impl Checkpoint {
    /// How many pops it covers, which may be more than were asked for. O(1).
    pub fn pops(&self) -> usize {
        self.saved.pops
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checkpoint").field("pops", &self.pops()).finish_non_exhaustive()
    }
}

impl QuickList {
    /// Saves the chunks that any pushes, and up to `pops` pops, can change at `end`. It copies the
    /// outermost, shares the others, and takes the list's spare buffers. O(chunks saved).
    ///
    /// Returns `None` if that would be nearly all chunks, where a clone does as well, or if the
    /// outermost is one item of over 64 KiB.
    pub fn checkpoint(&mut self, end: End, pops: usize) -> Option<Checkpoint> {
        let (chain, config) = self.chain.parts_mut();
        Some(Checkpoint { saved: chain.save_end(end, pops, config)?, config })
    }

    /// Puts the chunks of `checkpoint` back. Undo the writes at its end first, or the items there
    /// are unspecified. It does nothing if a write has reached past those chunks. O(chunks saved),
    /// or O(c) if the table of chunks has been resized.
    pub fn restore(&mut self, checkpoint: Checkpoint) {
        let (chain, config) = self.chain.parts_mut();
        if checkpoint.config == config {
            chain.restore_end(checkpoint.saved, config);
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::{format, vec::Vec};

    use super::*;
    use crate::ChunkSize;

    #[test]
    fn undone_pushes_and_pops_leave_the_same_bytes() {
        let item = |n: usize| format!("{n}{}", "x".repeat(n % 5 * 20));
        for (depth, end) in [(0, End::Front), (0, End::Back), (1, End::Back), (3, End::Front)] {
            let config = Config::new().with_chunk_size(ChunkSize::Items(7));
            let mut list = QuickList::with_config(config.with_compress_depth(depth));
            list.extend((0..300).map(item));
            for (pops, pushes) in (0..30).flat_map(|pops| [0, 1, 9, 400].map(|it| (pops, it))) {
                // A kept write, so that the rounds start at different places in a chunk.
                list.push(end, item(pops)).unwrap();
                list.pop(end.opposite());
                let (items, bytes) =
                    (Vec::from_iter(list.iter().map(|it| it.to_vec())), list.heap_bytes());
                let checkpoint = list.checkpoint(end, pops).unwrap();

                let popped: Vec<_> = (0..pops).map(|_| list.pop(end).unwrap().to_vec()).collect();
                list.push_many(end, (0..pushes).map(item)).unwrap();
                list.discard(end, pushes);
                list.push_many(end, popped.iter().rev()).unwrap();
                list.restore(checkpoint);
                assert!(list.iter().map(|it| it.to_vec()).eq(items));
                assert_eq!((list.heap_bytes(), list.check_invariants()), (bytes, Ok(())));
            }
        }
    }
}
