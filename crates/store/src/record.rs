//! What a frame holds: a run of records, each a tag and its [fields](crate::wire).

use std::io;
use std::ops::Range;

use kv::{Change, DatabaseId, Effect, Timestamp, Value};

use crate::frame::{End, Frame, Part, Reader};
use crate::wire::value::{self, Frames, Partial, Progress};
use crate::wire::{self, Wire, format_1};

/// A database, a key, and a change to it.
const KEY: u8 = 0;
/// A change to the key of the previous [`KEY`] in the frame: a command that pushes a thousand items
/// stores its key once.
const SAME_KEY: u8 = 1;
/// A database that is emptied.
const CLEAR: u8 = 2;
/// Two databases that are swapped.
const SWAP: u8 = 3;
/// A database, and how many keys the snapshot has for it.
const RESERVE: u8 = 4;

/// The tag of the change that puts a value. The deadline follows, and then the value.
const PUT: u8 = 1;

/// Fills frames with records.
pub(crate) struct Encoder {
    frame: Frame,
    /// A frame ends with the record, or the element of a value, that takes it past this size.
    frame_bytes: usize,
    /// The latest key, as its range in the frame.
    key: Option<(DatabaseId, Range<usize>)>,
    /// How many bytes of the frame's payload come before the [mark](Self::mark).
    marked_len: usize,
}

impl Encoder {
    pub(crate) fn new(frame_bytes: usize) -> Self {
        Self { frame: Frame::new(), frame_bytes, key: None, marked_len: 0 }
    }

    pub(crate) fn payload_len(&self) -> usize {
        self.frame.payload_len()
    }

    /// Adds a record. Whenever the frame is full and more is to come, `flush` has to
    /// [flush](Self::flush) it.
    pub(crate) fn push(
        &mut self,
        effect: &Effect<'_>,
        flush: impl FnMut(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut frames = Flushing { encoder: self, flush };
        let out = frames.with_room()?;
        match *effect {
            Effect::Key { database, key, ref change } => {
                frames.encoder.put_key(database, key)?;
                let Change::Put { value, deadline } = change else {
                    return Ok(change.put(frames.current())?);
                };
                (PUT, *deadline).put(frames.current())?;
                value::put(value.get(), &mut frames)
            }
            Effect::Clear { database } => Ok((CLEAR, database).put(out)?),
            Effect::Swap { first, second } => Ok((SWAP, (first, second)).put(out)?),
            _ => Err(wire::Error::unknown_variant("effect").into()),
        }
    }

    pub(crate) fn reserve(&mut self, database: DatabaseId, len: usize) -> io::Result<()> {
        Ok((RESERVE, (database, len)).put(&mut self.frame.0)?)
    }

    /// Notes that the frame may be [cut](Self::before_mark) after the records so far.
    pub(crate) fn mark(&mut self) {
        // The records after the mark must not refer to a key before it.
        (self.marked_len, self.key) = (self.payload_len(), None);
    }

    /// Lets `work` see and flush only the records before the mark. The later ones stay in the frame.
    pub(crate) fn before_mark<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let later_len = self.payload_len() - self.marked_len;
        let later = self.frame.0.split_off(self.frame.0.len() - later_len);
        let result = work(self);
        self.frame.0.extend(later);
        result
    }

    pub(crate) fn has_records_before_mark(&self) -> bool {
        self.marked_len > 0
    }

    /// Calls `write` with the frame's bytes for `offset`, and starts a new frame.
    pub(crate) fn flush<T>(
        &mut self,
        offset: u64,
        part: Part,
        write: impl FnOnce(&[u8]) -> T,
    ) -> T {
        let result = write(self.frame.finish(offset, part));
        self.frame.reset();
        (self.marked_len, self.key) = (0, None);
        result
    }

    #[inline]
    fn put_key(&mut self, database: DatabaseId, key: &[u8]) -> wire::Result<()> {
        let out = &mut self.frame.0;
        if self.key.as_ref().is_some_and(|(last, at)| *last == database && out[at.clone()] == *key)
        {
            return SAME_KEY.put(out);
        }
        (KEY, (database, key)).put(out)?;
        self.key = Some((database, out.len() - key.len()..out.len()));
        Ok(())
    }
}

struct Flushing<'a, F> {
    encoder: &'a mut Encoder,
    flush: F,
}

impl<F: FnMut(&mut Encoder) -> io::Result<()>> Frames for Flushing<'_, F> {
    #[inline]
    fn current(&mut self) -> &mut Vec<u8> {
        &mut self.encoder.frame.0
    }

    #[inline]
    fn with_room(&mut self) -> io::Result<&mut Vec<u8>> {
        if self.encoder.payload_len() >= self.encoder.frame_bytes {
            (self.flush)(self.encoder)?;
        }
        Ok(self.current())
    }
}

/// A decoded record.
pub(crate) enum Record<'a> {
    Apply(Effect<'a>),
    Reserve(DatabaseId, u64),
}

/// Calls `read` with the offset of each frame of a file, and the records that end in it.
pub(crate) fn for_each_frame(
    reader: &mut Reader,
    mut read: impl FnMut(u64, &mut Records<'_>) -> Result<(), String>,
) -> crate::Result<End> {
    let mut decoder = Decoder::new(reader.version());
    let end = reader
        .for_each(|offset, payload| decoder.frame(payload, |records| read(offset, records)))?;
    if decoder.is_inside_value() {
        return Err(reader.damaged(end.offset, "the file ends inside a value"));
    }
    Ok(end)
}

/// Reads the records of one file.
pub(crate) struct Decoder {
    version: u32,
    /// The value that the last frame ended in, with its key's database and deadline.
    partial: Option<(Box<dyn Partial>, DatabaseId, Option<Timestamp>)>,
    /// That value's key.
    partial_key: Vec<u8>,
}

impl Decoder {
    pub(crate) fn new(version: u32) -> Self {
        Self { version, partial: None, partial_key: Vec::new() }
    }

    /// Whether the frames so far end inside a value.
    pub(crate) fn is_inside_value(&self) -> bool {
        self.partial.is_some()
    }

    /// Calls `read` with the records that end in the file's next frame.
    pub(crate) fn frame<T>(
        &mut self,
        payload: &[u8],
        read: impl FnOnce(&mut Records<'_>) -> T,
    ) -> T {
        let resumed_key = std::mem::take(&mut self.partial_key);
        read(&mut Records { decoder: self, payload, resumed_key: &resumed_key, key: None })
    }
}

/// The records of one frame.
pub(crate) struct Records<'a> {
    decoder: &'a mut Decoder,
    payload: &'a [u8],
    /// The key of the value that the frame starts in, if any.
    resumed_key: &'a [u8],
    key: Option<(DatabaseId, &'a [u8])>,
}

impl<'a> Records<'a> {
    pub(crate) fn bytes_left(&self) -> usize {
        self.payload.len()
    }

    /// The next record, or why it cannot be read.
    #[inline]
    pub(crate) fn next(&mut self) -> Result<Option<Record<'a>>, String> {
        self.take().map_err(|error| format!("a record cannot be read ({error})"))
    }

    #[inline]
    fn take(&mut self) -> wire::Result<Option<Record<'a>>> {
        if self.payload.is_empty() {
            return Ok(None);
        }
        let input = &mut self.payload;
        if let Some((partial, database, deadline)) = self.decoder.partial.take() {
            let progress = partial.resume(input)?;
            return Ok(self.put(database, self.resumed_key, deadline, progress));
        }
        let (database, key) = match u8::take(input)? {
            KEY => *self.key.insert(Wire::take(input)?),
            SAME_KEY => self.key.ok_or_else(|| wire::Error::new("it has no key"))?,
            CLEAR => {
                return Ok(Some(Record::Apply(Effect::Clear { database: Wire::take(input)? })));
            }
            SWAP => {
                let (first, second) = Wire::take(input)?;
                return Ok(Some(Record::Apply(Effect::Swap { first, second })));
            }
            RESERVE => return Ok(Some(Record::Reserve(Wire::take(input)?, Wire::take(input)?))),
            tag => return Err(wire::Error::unknown_tag(tag, "record")),
        };
        let change = match input.strip_prefix(&[PUT]) {
            None => Change::take(input)?,
            Some(rest) => {
                *input = rest;
                if self.decoder.version > 1 {
                    let (deadline, progress) = (Wire::take(input)?, value::take(input)?);
                    return Ok(self.put(database, key, deadline, progress));
                }
                format_1::take_put(input)?
            }
        };
        Ok(Some(Record::Apply(Effect::Key { database, key, change })))
    }

    /// The record that puts a value, unless the value continues in the next frame.
    #[inline]
    fn put(
        &mut self,
        database: DatabaseId,
        key: &'a [u8],
        deadline: Option<Timestamp>,
        progress: Progress,
    ) -> Option<Record<'a>> {
        let value: Value = match progress {
            Progress::Whole(value) => value,
            Progress::Partial(partial) => {
                self.decoder.partial = Some((partial, database, deadline));
                self.decoder.partial_key = key.into();
                return None;
            }
        };
        Some(Record::Apply(Effect::Key { database, key, change: Change::Put { value, deadline } }))
    }
}
