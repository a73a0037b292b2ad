//! Restoring the invariants of a chain after its chunks have changed.

use core::{mem, ops::Range};

use super::Chain;
use crate::chunk::{Chunk, Role, SharedChunk};
use crate::{Config, End};

impl Chain {
    /// Drops the empty chunks among `changed`, merges underfull ones with their neighbours, and
    /// corrects positions and compression.
    pub(super) fn repair(&mut self, changed: Range<usize>, config: Config) {
        let Self::Many(deque) = self else {
            self.edit(0, |chunk| chunk.shrink(Role::Only));
            return self.apply_pin(config);
        };
        let from = changed.start.saturating_sub(1);
        let to = deque.count().min(changed.end + 1);
        let mut kept = from;
        for at in from..to {
            let chunk = deque.chunk(at);
            if chunk.is_empty() {
                continue;
            }
            let left = (kept > from).then(|| deque.chunk(kept - 1));
            if let Some(merged) = left.and_then(|left| Chunk::merge(left, chunk, config)) {
                deque.replace(at, SharedChunk::default());
                deque.replace(kept - 1, merged.into_shared());
                continue;
            }
            if kept < at {
                let chunk = deque.replace(at, SharedChunk::default());
                deque.replace(kept, chunk);
            }
            kept += 1;
        }
        deque.close_gap(from..kept, to);
        // An end that was left empty has taken an interior chunk, which may shift the rest.
        let changed = from.saturating_sub(1)..deque.count().min(kept + 1);
        for at in changed.clone() {
            let role = self.role(at);
            if self.chunk(at).is_sparse(role) && !self.chunk(at).is_compressed() {
                self.change(at, Chunk::shrink_to_fit);
            }
        }
        self.update_compression(changed, config);
        self.free_excess(config);
    }

    /// Frees what a list that has shrunk no longer needs, down to the deque itself.
    pub(super) fn free_excess(&mut self, config: Config) {
        match self {
            Self::One(chunk) => chunk.shrink(Role::Only),
            Self::Many(deque)
                if deque.has_excess(deque.end(End::Front).view(), End::Front, config) =>
            {
                deque.release_spares();
                let role = deque.end_role();
                (0..2).for_each(|at| deque.change(at, |chunk| chunk.shrink(role)));
                self.unwrap_deque(config);
            }
            Self::Many(deque) => _ = deque.spares.release_if_shrinking(deque.len()),
        }
    }

    /// Turns a single chunk into a deque, if the settings pin that encoding.
    #[inline]
    pub(super) fn apply_pin(&mut self, config: Config) {
        if config.forbids_packed(self.len()) {
            self.deque();
        }
    }

    /// Turns a deque into its one chunk, if that is at most half full. Redis has the same margin.
    fn unwrap_deque(&mut self, config: Config) {
        let chunks = self.occupied();
        if chunks.len() <= 1
            && !config.forbids_packed(self.len())
            && self.chunk(chunks.start).fits(2, config)
        {
            *self = Self::One(self.change(chunks.start, mem::take));
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        match self {
            Self::One(chunk) => chunk.shrink_to_fit(),
            Self::Many(deque) => deque.shrink_to_fit(),
        }
    }

    /// Decompresses the chunks near the ends, and compresses those that have moved away from the
    /// ends or are among `changed`.
    pub(super) fn update_compression(&mut self, changed: Range<usize>, config: Config) {
        let depth = usize::from(config.compress_depth());
        let (Self::Many(deque), 1..) = (self, depth) else { return };
        let count = deque.count();
        for at in (0..depth.min(count)).flat_map(|at| [at, count - 1 - at]) {
            if deque.chunk(at).is_cold() {
                deque.change(at, Chunk::decompress);
            }
        }
        let interior = depth..count.saturating_sub(depth);
        let is_warm = |at: &usize| !deque.chunk(*at).is_cold();
        let front = interior.clone().take_while(is_warm).count();
        let back = interior.clone().rev().take_while(is_warm).count();
        let moved_in = interior.clone().take(front).chain(interior.clone().rev().take(back));
        for at in moved_in.chain(changed.filter(|at| interior.contains(at))) {
            if !deque.chunk(at).is_cold() {
                deque.change(at, Chunk::compress);
            }
        }
    }
}
