//! Recording how to reverse a stream's writes, for a keyspace's transactions.
//!
//! Each part keeps what it is about to lose. Appends need only the place where the log ended, a
//! removal shares the pages around it, and groups and tokens note their old records one by one.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use crate::group::GroupsUndo;
use crate::idempotency::TokensUndo;
use crate::log::{Checkpoint, Log, Patch};
use crate::{Config, Counters, Id, Stream};

/// What reverses the writes between [`Stream::start_recording`] and [`Stream::stop_recording`].
#[doc(hidden)]
pub struct Undo {
    start: Checkpoint,
    counters: Counters,
    config: Config,
    patches: Vec<Patch>,
    pub(crate) groups: GroupsUndo,
    pub(crate) tokens: TokensUndo,
}

impl fmt::Debug for Undo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Undo").finish_non_exhaustive()
    }
}

/// The recording in progress, if any. A clone of the stream does not take part in it.
pub(crate) struct Recorder(Option<Box<Undo>>);

impl Recorder {
    pub(crate) const OFF: Self = Self(None);

    #[inline(always)]
    pub(crate) fn get(&mut self) -> Option<&mut Undo> {
        self.0.as_deref_mut()
    }

    /// Runs `remove`, which takes entries out of the blocks of `ids`, and out of no others.
    #[inline]
    pub(crate) fn removing<R>(
        &mut self,
        log: &mut Log,
        ids: (Id, Id),
        remove: impl FnOnce(&mut Log) -> R,
    ) -> R {
        let patch = self.get().map(|undo| log.save(ids, &mut undo.patches));
        let result = remove(log);
        if let Some(patch) = patch {
            patch.end = log.checkpoint();
        }
        result
    }
}

impl Clone for Recorder {
    fn clone(&self) -> Self {
        Self::OFF
    }
}

impl Stream {
    /// Starts to record how to reverse the writes to come, at a cost that follows what they
    /// change. O(1).
    #[doc(hidden)]
    pub fn start_recording(&mut self) {
        self.recorder.0 = Some(Box::new(Undo {
            start: self.log.checkpoint(),
            counters: self.counters,
            config: self.config(),
            patches: Vec::new(),
            groups: GroupsUndo::default(),
            tokens: TokensUndo::of(self.tokens.as_deref()),
        }));
    }

    /// Ends the recording, if there is one. O(1).
    #[doc(hidden)]
    pub fn stop_recording(&mut self) -> Option<Box<Undo>> {
        self.recorder.0.take()
    }

    /// Reverses a recording of this stream, or of one that it is a clone of. Every later write
    /// must have been reversed first: otherwise the result is unspecified, and may be a panic.
    #[doc(hidden)]
    pub fn undo(&mut self, undo: Undo) {
        undo.patches.into_iter().rev().for_each(|patch| self.log.restore(patch));
        self.log.rewind(undo.start);
        (self.counters, self.log.config) = (undo.counters, undo.config);
        undo.groups.apply(&mut self.groups);
        undo.tokens.apply(&mut self.tokens);
    }
}
