//! A whole value, in pieces.
//!
//! ```text
//! | kind | count | header, for some kinds | element | element | ...
//! ```
//!
//! A frame may end before any element, and the next one then starts with it. So writing any value
//! but a sparse bitmap takes one frame of memory, however large it is. Elements are items, members
//! and fields, never a structure's blocks, so a layout can change without the format.

use std::io;
use std::marker::PhantomData;

use kv::bitmap::{self, Bitmap};
use kv::dict::{Hash, Set};
use kv::hll::RedisSketch;
use kv::quicklist::{self, ChunkSize, Packing, QuickList};
use kv::skiplist_zset::SortedSet;
use kv::{Value, ValueRef};
use serde::de::DeserializeOwned;

use super::scalar::{unzigzag, zigzag};
use super::stream::{self, StreamBuilder};
use super::{Error, Result, Wire, wire_enum};

/// The length of a long string's elements.
const STRING_PIECE: usize = 64 << 10;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// Whether the dense encoding is pinned, and the length. Each element is a run of its bytes.
    String,
    /// Each element is a run of the bytes of the bitmap's serde form.
    SparseBitmap,
    /// One element, the string.
    Sketch,
    /// The list's settings. Each element is an item.
    List,
    /// Each element is a member.
    Set,
    /// Each element is a member and its [`Score`], in ascending order.
    SortedSet,
    /// Each element is a name and a value.
    Hash,
    /// Each element is a name, a value and perhaps a deadline.
    HashWithDeadlines,
    /// See [`stream`].
    Stream,
}

wire_enum!(Kind {
    0 => String,
    1 => SparseBitmap,
    2 => Sketch,
    3 => List,
    4 => Set,
    5 => SortedSet,
    6 => Hash,
    7 => HashWithDeadlines,
    8 => Stream,
});

wire_enum!(ChunkSize {
    0 => Items(items: usize),
    1 => Bytes(bytes: usize),
    2 => Auto,
    3 => AlwaysChunked,
} else _);

wire_enum!(Packing {
    0 => Smallest,
    1 => Slotted,
} else _);

impl Wire<'_> for quicklist::Config {
    fn put(&self, out: &mut Vec<u8>) -> Result<()> {
        (self.chunk_size(), (self.compress_depth(), self.packing())).put(out)
    }

    fn take(input: &mut &[u8]) -> Result<Self> {
        let (size, (depth, packing)) = Wire::take(input)?;
        Ok(Self::new().with_chunk_size(size).with_compress_depth(depth).with_packing(packing))
    }
}

/// A whole number of under 53 bits is twice its zigzag form. Any other score is 1 and its 8 bytes.
struct Score(f64);

impl Wire<'_> for Score {
    #[inline]
    fn put(&self, out: &mut Vec<u8>) -> Result<()> {
        let whole = self.0 as i64;
        if (whole as f64).to_bits() == self.0.to_bits() && whole.unsigned_abs() < 1 << 53 {
            (zigzag(whole) << 1).put(out)
        } else {
            (1_u64, self.0).put(out)
        }
    }

    #[inline]
    fn take(input: &mut &[u8]) -> Result<Self> {
        match u64::take(input)? {
            1 => f64::take(input).map(Self),
            even if even & 1 == 0 => Ok(Self(unzigzag(even >> 1) as f64)),
            _ => Err(Error::new("a score has no known form")),
        }
    }
}

/// Where a value is written.
pub(crate) trait Frames {
    /// The frame that is being filled.
    fn current(&mut self) -> &mut Vec<u8>;

    /// The frame for the next element, which is a new one if the current one is full.
    fn with_room(&mut self) -> io::Result<&mut Vec<u8>>;
}

fn put_string(bytes: &[u8], is_pinned: bool, frames: &mut impl Frames) -> io::Result<()> {
    let pieces = bytes.chunks(STRING_PIECE);
    ((Kind::String, pieces.len()), (is_pinned, bytes.len())).put(frames.current())?;
    put_each(pieces, frames, |piece, out| piece.put(out))
}

pub(crate) fn put(value: ValueRef<'_>, frames: &mut impl Frames) -> io::Result<()> {
    let out = frames.current();
    match value {
        ValueRef::Bytes(bytes) => put_string(bytes, false, frames),
        ValueRef::Bitmap(bitmap) => match bitmap.as_bytes() {
            Some(bytes) => put_string(bytes, bitmap.config().pinned_encoding().is_some(), frames),
            None => {
                let form = postcard::to_allocvec(bitmap).map_err(io::Error::other)?;
                let pieces = form.chunks(STRING_PIECE);
                (Kind::SparseBitmap, pieces.len()).put(out)?;
                put_each(pieces, frames, |piece, out| piece.put(out))
            }
        },
        ValueRef::Sketch(sketch) => {
            Ok(((Kind::Sketch, 1_u64), &sketch.to_redis_bytes()[..]).put(out)?)
        }
        ValueRef::List(list) => {
            ((Kind::List, list.len()), list.config()).put(out)?;
            put_each(list, frames, |item, out| (&item[..]).put(out))
        }
        ValueRef::Set(set) => {
            (Kind::Set, set.len()).put(out)?;
            put_each(set.iter(), frames, |member, out| (&member[..]).put(out))
        }
        ValueRef::SortedSet(set) => {
            (Kind::SortedSet, set.len()).put(out)?;
            put_each(set.iter(), frames, |(member, score), out| (member, Score(score)).put(out))
        }
        ValueRef::Hash(hash) if hash.next_deadline().is_none() => {
            (Kind::Hash, hash.len()).put(out)?;
            put_each(hash, frames, |field, out| (&field.name[..], &field.value[..]).put(out))
        }
        ValueRef::Hash(hash) => {
            (Kind::HashWithDeadlines, hash.len()).put(out)?;
            put_each(hash, frames, |field, out| {
                ((&field.name[..], &field.value[..]), field.deadline).put(out)
            })
        }
        ValueRef::Stream(stream) => stream::put(stream, frames),
    }
}

#[inline]
pub(super) fn put_each<T>(
    elements: impl IntoIterator<Item = T>,
    frames: &mut impl Frames,
    mut put: impl FnMut(T, &mut Vec<u8>) -> Result<()>,
) -> io::Result<()> {
    elements.into_iter().try_for_each(|element| Ok(put(element, frames.with_room()?)?))
}

/// How far a value has been read.
pub(crate) enum Progress {
    Whole(Value),
    /// The frame has ended.
    Partial(Box<dyn Partial>),
}

/// A value that continues in the next frame.
pub(crate) trait Partial {
    fn resume(self: Box<Self>, input: &mut &[u8]) -> Result<Progress>;
}

/// Reads a value, or as much of it as `input` has.
#[inline]
pub(crate) fn take(input: &mut &[u8]) -> Result<Progress> {
    let (kind, len) = Wire::take(input)?;
    match kind {
        Kind::String => Reading::start(StringBuilder::new(input)?, len, input),
        Kind::SparseBitmap => Reading::start(SparseBitmapBuilder(Vec::new()), len, input),
        Kind::Sketch if len != 1 => Err(Error::new("a sketch is not in one piece")),
        Kind::Sketch => {
            let sketch =
                RedisSketch::from_redis_bytes(<&[u8]>::take(input)?).map_err(Error::new)?;
            Ok(Progress::Whole(sketch.into()))
        }
        Kind::List => Reading::start(QuickList::with_config(Wire::take(input)?), len, input),
        Kind::Set => Reading::start(Set::new(), len, input),
        Kind::SortedSet => Reading::start(SortedSetBuilder::default(), len, input),
        Kind::Hash => Reading::start(Hash::new(), len, input),
        Kind::HashWithDeadlines => Reading::start(WithDeadlines(Hash::new()), len, input),
        Kind::Stream => Reading::start(StreamBuilder::default(), len, input),
    }
}

pub(super) fn take_serde_form<T: DeserializeOwned>(input: &mut &[u8]) -> Result<T> {
    let structure;
    (structure, *input) = postcard::take_from_bytes(input).map_err(Error::new)?;
    Ok(structure)
}

/// Builds a value from its elements.
pub(super) trait Builder: 'static {
    /// Adds all the elements that one frame has.
    fn add(&mut self, elements: &mut Elements<'_>) -> Result<()>;

    /// The value, once it has had all `len` elements.
    fn finish(self, len: usize) -> Result<Value>;
}

struct Reading<B> {
    builder: B,
    len: usize,
    left: usize,
}

impl<B: Builder> Reading<B> {
    #[inline]
    fn start(builder: B, len: usize, input: &mut &[u8]) -> Result<Progress> {
        Self { builder, len, left: len }.advance(input)
    }

    #[inline]
    fn advance(mut self, input: &mut &[u8]) -> Result<Progress> {
        let mut elements = Elements { input, left: self.left, error: None };
        let added = self.builder.add(&mut elements);
        elements.error.map_or(added, Err)?;
        (*input, self.left) = (elements.input, elements.left);
        match self.left {
            0 => self.builder.finish(self.len).map(Progress::Whole),
            _ => Ok(Progress::Partial(Box::new(self))),
        }
    }
}

impl<B: Builder> Partial for Reading<B> {
    fn resume(self: Box<Self>, input: &mut &[u8]) -> Result<Progress> {
        self.advance(input)
    }
}

/// The rest of a frame, and how many more elements the value has.
pub(super) struct Elements<'a> {
    pub(super) input: &'a [u8],
    left: usize,
    /// What ended an [`Iter`] early. Structures are fastest to fill from a plain iterator.
    error: Option<Error>,
}

impl<'a> Elements<'a> {
    /// Whether `input` starts with an element, which the caller then reads.
    #[inline]
    pub(super) fn begin_next(&mut self) -> bool {
        let has_next = self.left > 0 && !self.input.is_empty();
        self.left -= usize::from(has_next);
        has_next
    }

    fn iter<T: Wire<'a>>(&mut self) -> Iter<'_, 'a, T> {
        Iter(self, PhantomData)
    }
}

struct Iter<'e, 'a, T>(&'e mut Elements<'a>, PhantomData<T>);

impl<'a, T: Wire<'a>> Iterator for Iter<'_, 'a, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        let elements = &mut *self.0;
        let next = elements.begin_next().then(|| T::take(&mut elements.input))?;
        next.map_err(|error| (elements.input, elements.error) = (&[], Some(error))).ok()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(self.0.left))
    }
}

fn expect_len(found: usize, expected: usize, reason: &str) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::new(reason)) }
}

struct StringBuilder {
    bytes: Vec<u8>,
    len: usize,
    is_pinned: bool,
}

impl StringBuilder {
    fn new(input: &mut &[u8]) -> Result<Self> {
        let (is_pinned, len) = <(bool, usize)>::take(input)?;
        Ok(Self { bytes: Vec::new(), len, is_pinned })
    }
}

impl Builder for StringBuilder {
    fn add(&mut self, elements: &mut Elements<'_>) -> Result<()> {
        // `len` comes from the file, so it only caps the capacity, which follows the bytes that have
        // arrived. A string that lies in one frame is still allocated once.
        let missing = self.len.saturating_sub(self.bytes.len());
        if self.bytes.capacity() - self.bytes.len() < missing.min(elements.input.len()) {
            self.bytes.reserve_exact(missing.min(elements.input.len() + 3 * self.bytes.len()));
        }
        elements.iter().for_each(|piece| self.bytes.extend_from_slice(piece));
        Ok(())
    }

    fn finish(self, _: usize) -> Result<Value> {
        expect_len(self.bytes.len(), self.len, "a string does not have its stated length")?;
        let mut bitmap = Bitmap::from(self.bytes);
        if self.is_pinned {
            bitmap.set_config(bitmap::Config::pinned(bitmap::Encoding::Dense));
        }
        Ok(bitmap.into())
    }
}

struct SparseBitmapBuilder(Vec<u8>);

impl Builder for SparseBitmapBuilder {
    fn add(&mut self, elements: &mut Elements<'_>) -> Result<()> {
        elements.iter().for_each(|piece| self.0.extend_from_slice(piece));
        Ok(())
    }

    fn finish(self, _: usize) -> Result<Value> {
        take_serde_form::<Bitmap>(&mut &self.0[..]).map(Value::from)
    }
}

impl Builder for QuickList {
    #[inline]
    fn add(&mut self, elements: &mut Elements<'_>) -> Result<()> {
        self.extend(elements.iter::<&[u8]>());
        Ok(())
    }

    #[inline]
    fn finish(self, _: usize) -> Result<Value> {
        Ok(self.into())
    }
}

impl Builder for Set {
    #[inline]
    fn add(&mut self, elements: &mut Elements<'_>) -> Result<()> {
        self.extend(elements.iter::<&[u8]>());
        Ok(())
    }

    #[inline]
    fn finish(self, len: usize) -> Result<Value> {
        expect_len(self.len(), len, "a set repeats a member").map(|()| self.into())
    }
}

impl Builder for Hash {
    #[inline]
    fn add(&mut self, elements: &mut Elements<'_>) -> Result<()> {
        self.extend(elements.iter::<(&[u8], &[u8])>());
        Ok(())
    }

    #[inline]
    fn finish(self, len: usize) -> Result<Value> {
        expect_len(self.len(), len, "a hash repeats a field").map(|()| self.into())
    }
}

struct WithDeadlines(Hash);

impl Builder for WithDeadlines {
    fn add(&mut self, elements: &mut Elements<'_>) -> Result<()> {
        for ((name, value), deadline) in elements.iter::<((&[u8], &[u8]), Option<u64>)>() {
            self.0.insert_with_expiry(name, value, deadline.into());
        }
        Ok(())
    }

    fn finish(self, len: usize) -> Result<Value> {
        self.0.finish(len)
    }
}

/// A sorted set is built fastest from all of its members at once, so those of one that spans frames
/// are gathered first.
#[derive(Default)]
struct SortedSetBuilder {
    set: SortedSet,
    gathered: Vec<u8>,
}

impl SortedSetBuilder {
    #[inline]
    fn load(set: &mut SortedSet, elements: &mut Elements<'_>) -> Result<()> {
        let members = elements.iter::<(&[u8], Score)>();
        set.load_sorted(members.map(|(member, Score(score))| (member, score))).map_err(Error::new)
    }
}

impl Builder for SortedSetBuilder {
    #[inline]
    fn add(&mut self, elements: &mut Elements<'_>) -> Result<()> {
        let start = elements.input;
        if self.gathered.is_empty() {
            Self::load(&mut self.set, elements)?;
            if elements.left == 0 {
                return Ok(());
            }
        }
        elements.iter::<(&[u8], Score)>().for_each(drop);
        self.gathered.extend_from_slice(&start[..start.len() - elements.input.len()]);
        Ok(())
    }

    #[inline]
    fn finish(mut self, len: usize) -> Result<Value> {
        if !self.gathered.is_empty() {
            let mut elements = Elements { input: &self.gathered, left: len, error: None };
            Self::load(&mut self.set, &mut elements)?;
        }
        Ok(self.set.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_strings_capacity_follows_its_bytes_and_ends_at_its_length() {
        let (mut header, mut frame, len) = (Vec::new(), Vec::new(), 1000 * 1000);
        (false, len).put(&mut header).unwrap();
        (&[7; 1000][..]).put(&mut frame).unwrap();
        let mut builder = StringBuilder::new(&mut &header[..]).unwrap();
        for _ in 0..1000 {
            builder.add(&mut Elements { input: &frame, left: 1, error: None }).unwrap();
            assert!(builder.bytes.capacity() <= 4 * builder.bytes.len());
        }
        assert_eq!((builder.bytes.len(), builder.bytes.capacity()), (len, len));
    }
}
