//! Restoring the invariants of a chain after its chunks have changed.

use core::{mem, ops::Range};

use super::Chain;
use crate::chunk::{Chunk, Role, SharedChunk};
use crate::{Config, End};

impl Chain {
    /// Drops the empty chunks among `changed`, merges thin ones with their neighbours, and puts
    /// positions and compression right.
    pub(super) fn repair(&mut self, changed: Range<usize>, config: Config) {
        let Self::Many(ring) = self else {
            return self.edit(0, |chunk| chunk.shrink(Role::Only));
        };
        let from = changed.start.saturating_sub(1);
        let to = ring.count().min(changed.end + 1);
        let mut kept = from;
        for at in from..to {
            let chunk = ring.chunk(at);
            if chunk.is_empty() {
                continue;
            }
            let left = (kept > from).then(|| ring.chunk(kept - 1));
            if let Some(merged) = left.and_then(|left| Chunk::merge(left, chunk, config)) {
                ring.replace(at, SharedChunk::default());
                ring.replace(kept - 1, merged.into_shared());
                continue;
            }
            if kept < at {
                let chunk = ring.replace(at, SharedChunk::default());
                ring.replace(kept, chunk);
            }
            kept += 1;
        }
        ring.close_gap(from..kept, to);
        // An end that was left empty has taken a chunk from within, which may shift the rest.
        let changed = from.saturating_sub(1)..ring.count().min(kept + 1);
        for at in changed.clone() {
            let role = self.role(at);
            if self.chunk(at).is_sparse(role) && !self.chunk(at).is_compressed() {
                self.change(at, Chunk::shrink_to_fit);
            }
        }
        self.settle(changed, config);
        self.give_back(config);
    }

    /// Frees what a list that has shrunk no longer needs, down to the ring itself.
    pub(super) fn give_back(&mut self, config: Config) {
        match self {
            Self::One(chunk) => chunk.shrink(Role::Only),
            Self::Many(ring)
                if ring.has_excess(ring.end(End::Front).view(), End::Front, config) =>
            {
                ring.release_spares();
                let role = ring.end_role();
                (0..2).for_each(|at| ring.change(at, |chunk| chunk.shrink(role)));
                self.unwrap_ring(config);
            }
            Self::Many(ring) => _ = ring.spares.release_if_shrinking(ring.len()),
        }
    }

    /// Turns a ring into its one chunk, if that is at most half full. Redis has the same margin.
    fn unwrap_ring(&mut self, config: Config) {
        let chunks = self.occupied();
        if chunks.len() <= 1 && self.chunk(chunks.start).fits(2, config) {
            *self = Self::One(self.change(chunks.start, mem::take));
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        match self {
            Self::One(chunk) => chunk.shrink_to_fit(),
            Self::Many(ring) => ring.shrink_to_fit(),
        }
    }

    /// Expands the chunks near the ends, and compresses those that have moved away from the ends or
    /// are among `changed`.
    pub(super) fn settle(&mut self, changed: Range<usize>, config: Config) {
        let depth = usize::from(config.compress_depth());
        let (Self::Many(ring), 1..) = (self, depth) else { return };
        let count = ring.count();
        for at in (0..depth.min(count)).flat_map(|at| [at, count - 1 - at]) {
            if ring.chunk(at).is_cold() {
                ring.change(at, Chunk::thaw);
            }
        }
        let interior = depth..count.saturating_sub(depth);
        let is_warm = |at: &usize| !ring.chunk(*at).is_cold();
        let front = interior.clone().take_while(is_warm).count();
        let back = interior.clone().rev().take_while(is_warm).count();
        let moved_in = interior.clone().take(front).chain(interior.clone().rev().take(back));
        for at in moved_in.chain(changed.filter(|at| interior.contains(at))) {
            if !ring.chunk(at).is_cold() {
                ring.change(at, Chunk::freeze);
            }
        }
    }
}
