//! Recording a stream's writes, so that they can be rolled back.
//!
//! Each part keeps what it is about to lose. Appends need only the position where the log ended, a
//! removal shares the pages around it, and groups and tokens save their old records one by one.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;
use core::num::NonZeroUsize;
use core::sync::atomic::{AtomicUsize, Ordering};

use crate::group::GroupsUndo;
use crate::idempotency::TokensUndo;
use crate::log::{Checkpoint, Log, Patch};
use crate::{Config, Counters, Error, Id, Stream};

/// What reverses the writes between [`Stream::start_recording`] and [`Stream::stop_recording`].
///
/// Its size follows what the writes changed, not the size of the stream. Drop it to keep the
/// writes.
///
/// ```
/// use stream_log::{NewId, Position, Stream};
///
/// let mut jobs = Stream::from([(1, [("job", "a")])]);
/// let before = jobs.clone();
///
/// jobs.start_recording();
/// jobs.append(NewId::Auto(2), [("job", "b")])?;
/// jobs.create_group("workers", Position::START)?.read("ada", 10, 3);
/// let undo = jobs.stop_recording().unwrap();
///
/// jobs.undo(*undo)?;
/// assert_eq!(jobs, before);
/// # Ok::<(), stream_log::Error>(())
/// ```
pub struct Undo {
    /// The stream's version before the writes, and after them.
    versions: (Option<Version>, Option<Version>),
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

/// Identifies the state in which a recording left a stream. It is unique in the process, since an
/// [`Undo`] may be applied to a clone but not to any other stream.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Version(NonZeroUsize);

impl Version {
    fn next() -> Self {
        static ISSUED: AtomicUsize = AtomicUsize::new(0);
        Self(NonZeroUsize::MIN.saturating_add(ISSUED.fetch_add(1, Ordering::Relaxed)))
    }
}

pub(crate) struct Recorder {
    /// The recording in progress. A clone of the stream does not take part in it.
    recording: Option<Box<Undo>>,
    /// `None` during a recording, and after a write that an earlier one cannot reverse.
    version: Option<Version>,
}

impl Recorder {
    pub(crate) const OFF: Self = Self { recording: None, version: None };

    /// Where to record a write that is about to happen, if there is a recording.
    #[inline(always)]
    pub(crate) fn get(&mut self) -> Option<&mut Undo> {
        self.version = None;
        self.recording.as_deref_mut()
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
        Self { recording: None, version: self.version }
    }
}

/// # Rolling back
impl Stream {
    /// Starts to record the writes to come, for an [`Undo`]. A recording in progress is dropped.
    /// O(1).
    pub fn start_recording(&mut self) {
        self.recorder.recording = Some(Box::new(Undo {
            versions: (self.recorder.version.take(), None),
            start: self.log.checkpoint(),
            counters: self.counters,
            config: self.config(),
            patches: Vec::new(),
            groups: GroupsUndo::default(),
            tokens: TokensUndo::of(self.tokens.as_deref()),
        }));
    }

    /// Ends the recording and returns it, if there is one. O(1).
    pub fn stop_recording(&mut self) -> Option<Box<Undo>> {
        let mut undo = self.recorder.recording.take()?;
        self.recorder.version = Some(Version::next());
        undo.versions.1 = self.recorder.version;
        Some(undo)
    }

    /// Returns the stream, or a later clone of it, to where it was when `undo` began to be
    /// recorded. Several recordings are undone newest first. O(what the writes changed).
    ///
    /// # Errors
    ///
    /// [`Error::StaleUndo`] if `undo` is of another stream, if a later recording has not been
    /// undone, or if there has since been a write that it cannot reverse. It can reverse appends.
    pub fn undo(&mut self, undo: Undo) -> Result<(), Error> {
        let (before, after) = undo.versions;
        if self.recorder.version != after {
            return Err(Error::StaleUndo);
        }
        undo.patches.into_iter().rev().for_each(|patch| self.log.restore(patch));
        self.log.rewind(undo.start);
        (self.counters, self.log.config) = (undo.counters, undo.config);
        undo.groups.apply(&mut self.groups);
        undo.tokens.apply(&mut self.tokens);
        self.recorder.version = before;
        Ok(())
    }
}
