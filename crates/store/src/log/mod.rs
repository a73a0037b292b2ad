//! The write-ahead log: a frame for each commit, or several for a long one.

mod group_commit;
mod segment;
mod tail;

use std::io;
use std::sync::Arc;

use group_commit::PendingCommit;
pub(crate) use segment::Segment;
pub(crate) use tail::Tail;

use crate::record::Encoder;

/// A commit is written in frames of about this size. A short request can have long effects, as
/// when a transaction copies one value again and again, and they must not pile up in memory.
const FRAME_BYTES: usize = 1 << 20;

/// The log as the keyspace sees it.
pub(crate) struct Writer {
    tail: Arc<Tail>,
    encoder: Encoder,
}

impl Writer {
    pub(crate) fn new(tail: Arc<Tail>) -> Self {
        Self { tail, encoder: Encoder::new(FRAME_BYTES) }
    }
}

impl kv::Log for Writer {
    fn check(&mut self) -> io::Result<()> {
        self.tail.check()
    }

    fn record(&mut self, effect: &kv::Effect<'_>) {
        let flush = |encoder: &mut Encoder| {
            if encoder.has_records_before_mark() {
                // Once they share a frame with later records, they cannot be committed alone. The
                // tail remembers a failure, and the next commit reports it.
                let _ = encoder.before_mark(|encoder| self.tail.commit(encoder));
            }
            if encoder.payload_len() >= FRAME_BYTES {
                self.tail.append_continued(encoder);
            }
            Ok(())
        };
        if let Err(error) = self.encoder.push(effect, flush) {
            self.tail.fail_for_missing_effect(&error);
        }
    }

    fn commit(&mut self) -> io::Result<()> {
        self.tail.commit(&mut self.encoder)
    }

    fn mark(&mut self) {
        self.encoder.mark();
    }

    fn commit_to_mark(&mut self) -> io::Result<()> {
        if !self.encoder.has_records_before_mark() {
            // They are committed already. This asks whether they have been written.
            return self.tail.commit(&mut Encoder::new(FRAME_BYTES));
        }
        self.encoder.before_mark(|encoder| self.tail.commit(encoder))
    }

    fn pending_sync(&mut self) -> Option<Arc<dyn kv::PendingSync>> {
        let commit = self.tail.commit_to_sync()?;
        Some(Arc::new(PendingCommit { tail: self.tail.clone(), commit }))
    }

    fn retries(&self) -> bool {
        !self.tail.is_closed()
    }
}
