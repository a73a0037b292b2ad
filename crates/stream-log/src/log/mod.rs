//! The entries of a stream: sealed blocks in a directory, and an open block that takes appends.

mod block;
mod cursor;
mod directory;
mod encode;
mod entry;
mod into_iter;
mod open;
mod patch;
mod range;
mod sealed;

pub(crate) use block::Run;
pub(crate) use cursor::Cursor;
use directory::{Directory, Place};
use encode::{Measurements, NewFields};
pub use entry::{Entry, EntryBuf, Fields};
pub use into_iter::IntoIter;
use open::{FillLevel, OpenBlock};
pub(crate) use patch::Patch;
pub use range::{Batch, Range};
use sealed::SealedBlock;

use pack::prefetch;

use crate::error::ensure;
use crate::{Config, Encoding, Error, Id};

/// A block up to this size keeps its trimmed entries until it goes as a whole.
const NEVER_REWRITTEN_BYTES: usize = 8 << 10;

#[derive(Clone, Debug)]
pub(crate) struct Log {
    sealed: Directory,
    open: OpenBlock,
    /// The trim offset: how many entries at the front of the first block are trimmed, which is
    /// never all of them. It is kept here so that trimming writes nothing that a clone shares.
    trimmed: usize,
    pub(crate) config: Config,
}

/// Where a log ended, for undoing the appends after it.
#[derive(Clone, Copy)]
pub(crate) struct Checkpoint {
    sealed_blocks: usize,
    open: FillLevel,
    trimmed: usize,
}

impl Checkpoint {
    /// Whether nothing was appended between the two, given that no block was rewritten.
    fn has_the_entries_of(self, other: Self) -> bool {
        (self.sealed_blocks, self.open.len) == (other.sealed_blocks, other.open.len)
    }
}

impl Log {
    pub(crate) const fn new(config: Config) -> Self {
        Self { sealed: Directory::new(), open: OpenBlock::new(), trimmed: 0, config }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.sealed.totals().entries + self.open.len() - self.trimmed
    }

    #[inline]
    pub(crate) fn heap_bytes(&self) -> usize {
        self.sealed.heap_bytes() + self.open.heap_bytes()
    }

    pub(crate) fn packed_bytes(&self) -> usize {
        let live = self.first_run();
        let trimmed = Run { from: 0, ..live }.packed_bytes() - live.packed_bytes();
        self.sealed.totals().packed_bytes + self.open.packed_bytes() - trimmed
    }

    pub(crate) fn encoding(&self) -> Encoding {
        match self.sealed.totals().blocks {
            0 => Encoding::SingleBlock,
            sealed => Encoding::Paged {
                blocks: sealed + usize::from(self.open.len() > 0),
                pages: self.sealed.pages(),
            },
        }
    }

    /// Appends an entry whose ID is above all others.
    #[inline]
    pub(crate) fn push(&mut self, id: Id, fields: impl NewFields) -> Result<(), Error> {
        if self.open.try_push(id, fields.clone(), self.config) {
            Ok(())
        } else {
            self.push_slow(id, fields)
        }
    }

    #[inline(never)]
    fn push_slow(&mut self, id: Id, fields: impl NewFields) -> Result<(), Error> {
        let mut measured = Measurements::of(fields.clone(), self.open.run().names())?;
        let names_len = if measured.shares_names { 0 } else { measured.own_names_len() };
        if self.open.len() > 0
            && self.open.spare_bytes(self.config) < names_len + measured.value_bytes
        {
            self.seal();
            measured.shares_names &= self.open.run().names().count > 0;
        }
        self.open.push(id, fields, measured, self.config);
        Ok(())
    }

    #[inline(never)]
    fn seal(&mut self) {
        let last_id = self.open.run().last_id();
        self.sealed.push(self.open.seal(), last_id);
    }

    pub(crate) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            sealed_blocks: self.sealed.totals().blocks,
            open: self.open.fill_level(),
            trimmed: self.trimmed,
        }
    }

    /// Undoes the appends since `checkpoint`, so that even later blocks end where they would have.
    /// Nothing else may have changed but the trim offset. The blocks and pages are then just as
    /// they were, so an earlier checkpoint still holds.
    pub(crate) fn rewind(&mut self, checkpoint: Checkpoint) {
        for sealed_since in (checkpoint.sealed_blocks..self.sealed.totals().blocks).rev() {
            let Some(block) = self.sealed.pop() else { break };
            if sealed_since == checkpoint.sealed_blocks {
                self.open = OpenBlock::concat(&[block.run()]);
            }
        }
        self.open.rewind(checkpoint.open);
        self.trimmed = checkpoint.trimmed;
        if self.is_open_oversized() {
            self.open = self.open.keeping(&[self.open.run()]);
        }
    }

    /// The live entries of a sealed block, or else of the open one.
    #[inline(always)]
    fn run<'a>(&'a self, block: Option<(Place, &'a SealedBlock)>) -> (Place, Run<'a>) {
        let (place, run) = match block {
            Some((place, block)) => (place, block.run()),
            None => (Place::OPEN, self.open.run()),
        };
        (place, run.skip(if place == self.sealed.first_place() { self.trimmed } else { 0 }))
    }

    /// The live entries of the first block; none if the log is empty.
    #[inline]
    pub(crate) fn first_run(&self) -> Run<'_> {
        self.sealed.get(Place::FIRST).map_or(self.open.run(), SealedBlock::run).skip(self.trimmed)
    }

    #[inline]
    pub(crate) fn first_id(&self) -> Option<Id> {
        let run = self.first_run();
        (!run.is_empty()).then(|| run.first_id())
    }

    /// The block that has `id`, if any has.
    #[inline(always)]
    fn seek(&self, id: Id) -> (Place, Run<'_>) {
        let (place, run) = self.run(self.sealed.seek(id));
        run.prefetch_index();
        prefetch::line(run.data.as_ptr());
        (place, run)
    }

    #[inline]
    pub(crate) fn get(&self, id: Id) -> Option<Entry<'_>> {
        let (_, run) = self.seek(id);
        run.find(id).map(|at| run.entry(at))
    }

    /// Whether there is an entry from `first` through `last`.
    pub(crate) fn has_any(&self, first: Id, last: Id) -> bool {
        self.seek(first).1.starting_at(first).ids().next().is_some_and(|id| id <= last)
    }

    /// Looks up one ID after another, and seeks only when it has to leave the block of the last.
    pub(crate) fn finder<'a>(&'a self) -> impl FnMut(Id) -> Option<Entry<'a>> + use<'a> {
        let (mut run, mut span) = (Run::EMPTY, Id::MAX..=Id::MIN);
        move |id| {
            if !span.contains(&id) {
                let place;
                (place, run) = self.seek(id);
                span = id..=self.sealed.last_id(place).unwrap_or(Id::MAX);
            }
            run.find(id).map(|at| run.entry(at))
        }
    }

    /// The number of entries, trimmed ones too, in the blocks before `place`.
    fn rank(&self, place: Place) -> usize {
        self.sealed.entries_before(place) + if place == Place::END { self.open.len() } else { 0 }
    }

    /// The number of entries, trimmed ones too, below `id`.
    fn rank_of(&self, id: Id) -> usize {
        let (place, run) = self.seek(id);
        self.rank(place) + run.below(id).to
    }

    /// Moves the trim offset over `count` entries if that is all there is to do: the first block
    /// has more than those, and is small.
    #[inline(always)]
    pub(crate) fn try_skip(&mut self, count: usize) -> bool {
        let (len, bytes) = self.first_block_size();
        let can_skip = count < len && bytes <= NEVER_REWRITTEN_BYTES;
        self.trimmed += if can_skip { count } else { 0 };
        can_skip
    }

    /// The live entries of the first block, and all its bytes.
    #[inline(always)]
    pub(crate) fn first_block_size(&self) -> (usize, usize) {
        let open = || (self.open.len(), self.open.packed_bytes());
        let (len, bytes) = self.sealed.first_size().unwrap_or_else(open);
        (len - self.trimmed, bytes)
    }

    /// Removes the first `count` entries of the first block.
    pub(crate) fn remove_front(&mut self, count: usize) {
        if self.try_skip(count) {
            return;
        }
        let place = self.sealed.first_place();
        if count == self.first_block_size().0 {
            return self.remove_block(place);
        }
        self.trimmed += count;
        let live = self.first_run();
        if live.packed_bytes() < (Run { from: 0, ..live }).packed_bytes() / 3 {
            self.rewrite(place, None);
        }
    }

    pub(crate) fn remove(&mut self, id: Id) -> bool {
        let (place, run) = self.seek(id);
        let Some(at) = run.find(id) else { return false };
        let is_underfull = self.config.allows(4 * run.len(), 4 * run.data_len());
        if run.len() == 1 {
            self.remove_block(place);
        } else if at == run.from && place == self.sealed.first_place() {
            self.remove_front(1);
            return true;
        } else if at + 1 == run.to && place == Place::OPEN {
            self.open.pop();
            self.shrink_open();
        } else {
            self.rewrite(place, Some(at));
        }
        if is_underfull && place != Place::OPEN {
            self.merge_around(id);
        }
        true
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        if self.trimmed > 0 {
            self.rewrite(self.sealed.first_place(), None);
        }
        self.sealed.shrink_to_fit();
        self.open.shrink_to_fit();
    }

    fn is_open_oversized(&self) -> bool {
        self.open.heap_bytes() > 8 * self.open.packed_bytes() + NEVER_REWRITTEN_BYTES
    }

    fn shrink_open(&mut self) {
        if self.is_open_oversized() {
            self.rewrite(Place::OPEN, None);
        }
    }

    fn remove_block(&mut self, place: Place) {
        if place == self.sealed.first_place() {
            self.trimmed = 0;
        }
        match place {
            Place::OPEN => self.open = OpenBlock::new(),
            _ => self.sealed.remove(place),
        }
    }

    /// Replaces a block with a copy of its live entries, perhaps without one of them.
    fn rewrite(&mut self, place: Place, without: Option<usize>) {
        let block = self.sealed.get(place);
        let (_, run) = self.run(block.map(|block| (place, block)));
        let (to, from) = without.map_or((run.to, run.to), |at| (at, at + 1));
        let kept = [Run { to, ..run }, Run { from, ..run }];
        if let Some(block) = block {
            let quick = without.filter(|_| run.from == 0).and_then(|at| block.without(at));
            self.sealed.replace(place, quick.unwrap_or_else(|| SealedBlock::concat(&kept)));
        } else {
            self.open = self.open.keeping(&kept);
        }
        if place == self.sealed.first_place() {
            self.trimmed = 0;
        }
    }

    /// Joins the block near `id` to a neighbour if the two would fill at most half of one, so that
    /// a few remaining entries do not each keep a block allocated.
    fn merge_around(&mut self, id: Id) {
        let Some(middle) = self.sealed.seek(id).or(self.sealed.before(Place::OPEN)) else { return };
        let before = self.sealed.before(middle.0).map(|left| [left, middle]);
        let after = self.sealed.at_or_after(middle.0.successor()).map(|right| [middle, right]);
        let pairs = [before, after].into_iter().flatten();
        let fitting =
            pairs.map(|pair| pair.map(|it| self.run(Some(it)))).find(|[(_, a), (_, b)]| {
                self.config.allows(2 * (a.len() + b.len()), 2 * (a.data_len() + b.data_len()))
                    && a.names() == b.names()
            });
        if let Some([(left, a), (right, b)]) = fitting {
            self.sealed.replace(left, SealedBlock::concat(&[a, b]));
            self.sealed.remove(right);
            if left == Place::FIRST {
                self.trimmed = 0;
            }
        }
    }

    pub(crate) fn check_invariants(&self) -> Result<(), &'static str> {
        self.sealed.check_invariants()?;
        self.open.check_invariants()?;
        let first_len = self.sealed.get(Place::FIRST).map_or(self.open.len(), SealedBlock::len);
        ensure(self.trimmed < first_len.max(1), "the trim offset is past the first block")?;
        let overlaps = self.open.len() > 0 && self.sealed.seek(self.open.run().id(0)).is_some();
        ensure(!overlaps, "the open block overlaps a sealed one")
    }
}
