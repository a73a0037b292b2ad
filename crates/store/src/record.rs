//! What a frame holds: effects, in postcard's encoding.

use std::io;
use std::ops::Range;

use kv::{Change, DatabaseId, Effect};
use serde::{Deserialize, Serialize};

use crate::frame::{Frame, Part};

/// A variant is stored as its position, so new ones go last. `C` is a change, or a borrow of one.
#[derive(Serialize, Deserialize)]
enum Record<'a, C> {
    Key {
        database: DatabaseId,
        #[serde(with = "serde_bytes")]
        key: &'a [u8],
        change: C,
    },
    /// A change to the key of the previous `Key` in the frame: a command that pushes a thousand
    /// items stores its key once.
    SameKey(C),
    Clear(DatabaseId),
    Swap(DatabaseId, DatabaseId),
    /// How many keys a snapshot has for this database.
    Reserve(DatabaseId, u64),
}

/// Fills frames with records.
pub(crate) struct Encoder {
    frame: Frame,
    /// The latest key, as its place in the frame.
    key: Option<(DatabaseId, Range<usize>)>,
}

impl Encoder {
    pub(crate) fn new() -> Self {
        Self { frame: Frame::new(), key: None }
    }

    pub(crate) fn payload_len(&self) -> usize {
        self.frame.payload_len()
    }

    pub(crate) fn push(&mut self, effect: &Effect<'_>) -> io::Result<()> {
        match *effect {
            Effect::Key { database, key, ref change } => {
                let same = |(last, at): &(_, Range<usize>)| {
                    *last == database && self.frame.0[at.clone()] == *key
                };
                if self.key.as_ref().is_some_and(same) {
                    return self.write(&Record::SameKey(change));
                }
                // A unit takes no bytes, so the key ends the frame until the change follows it.
                self.write(&Record::Key { database, key, change: () })?;
                self.key = Some((database, self.frame.0.len() - key.len()..self.frame.0.len()));
                self.write(change)
            }
            Effect::Clear { database } => self.write(&Record::<()>::Clear(database)),
            Effect::Swap { first, second } => self.write(&Record::<()>::Swap(first, second)),
            _ => Err(io::Error::other("this release of the store does not know the effect")),
        }
    }

    pub(crate) fn reserve(&mut self, database: DatabaseId, len: usize) -> io::Result<()> {
        self.write(&Record::<()>::Reserve(database, len as u64))
    }

    /// Hands `write` the frame's bytes for `offset`, and starts a new frame.
    pub(crate) fn flush<T>(
        &mut self,
        offset: u64,
        part: Part,
        write: impl FnOnce(&[u8]) -> T,
    ) -> T {
        let result = write(self.frame.finish(offset, part));
        self.frame.reset();
        self.key = None;
        result
    }

    fn write(&mut self, value: &impl Serialize) -> io::Result<()> {
        postcard::serialize_with_flavor(value, Append(&mut self.frame.0)).map_err(io::Error::other)
    }
}

struct Append<'a>(&'a mut Vec<u8>);

impl postcard::ser_flavors::Flavor for Append<'_> {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.try_extend(&[byte])
    }

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

/// What a record asks of a keyspace.
pub(crate) enum Step<'a> {
    Apply(Effect<'a>),
    Reserve(DatabaseId, u64),
}

/// Reads the records of one frame.
pub(crate) struct Decoder<'a> {
    payload: &'a [u8],
    key: Option<(DatabaseId, &'a [u8])>,
}

impl<'a> Decoder<'a> {
    pub(crate) fn new(payload: &'a [u8]) -> Self {
        Self { payload, key: None }
    }

    /// The next record, or why it cannot be read.
    pub(crate) fn next(&mut self) -> Result<Option<Step<'a>>, String> {
        if self.payload.is_empty() {
            return Ok(None);
        }
        let record: Record<'_, Change<'_>>;
        (record, self.payload) = postcard::take_from_bytes(self.payload)
            .map_err(|error| format!("a record cannot be read ({error})"))?;
        Ok(Some(Step::Apply(match record {
            Record::Key { database, key, change } => {
                self.key = Some((database, key));
                Effect::Key { database, key, change }
            }
            Record::SameKey(change) => {
                let (database, key) = self.key.ok_or("a record has no key")?;
                Effect::Key { database, key, change }
            }
            Record::Clear(database) => Effect::Clear { database },
            Record::Swap(first, second) => Effect::Swap { first, second },
            Record::Reserve(database, len) => return Ok(Some(Step::Reserve(database, len))),
        })))
    }
}
