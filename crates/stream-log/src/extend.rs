//! Appending many entries at once.

use crate::{Entry, EntryBuf, Error, Id, NewId, Stream};

/// What a stream can be [extended](Stream::try_extend) with.
///
/// - `(now, fields)` gets an [automatic](NewId::Auto) ID, with `now` in milliseconds.
/// - An [`Entry`] or [`EntryBuf`] keeps its ID, which must be above the stream's last.
///
/// ```
/// use stream_log::{Id, Stream};
///
/// let source = Stream::from([(10, [("n", "1")]), (10, [("n", "2")])]);
/// let copy: Stream = source.iter().skip(1).collect();
/// assert_eq!(copy.first().unwrap().id(), Id::new(10, 1));
/// ```
pub trait NewEntry {
    /// Appends this entry to `stream`, and returns its ID.
    ///
    /// # Errors
    ///
    /// Those of [`Stream::append`].
    fn append_to(self, stream: &mut Stream) -> Result<Id, Error>;
}

impl<I, N, V> NewEntry for (u64, I)
where
    I: IntoIterator<Item = (N, V), IntoIter: Clone>,
    N: AsRef<[u8]>,
    V: AsRef<[u8]>,
{
    #[inline]
    fn append_to(self, stream: &mut Stream) -> Result<Id, Error> {
        stream.append(NewId::Auto(self.0), self.1)
    }
}

impl NewEntry for Entry<'_> {
    fn append_to(self, stream: &mut Stream) -> Result<Id, Error> {
        stream.append(self.id(), self.fields())
    }
}

impl NewEntry for EntryBuf {
    fn append_to(self, stream: &mut Stream) -> Result<Id, Error> {
        self.as_entry().append_to(stream)
    }
}

/// # Appending many entries
impl Stream {
    /// Appends all of `entries`, or none of them. O(their bytes).
    ///
    /// ```
    /// use stream_log::{Error, Stream};
    ///
    /// let source = Stream::try_from_iter([(10, [("n", "1")]), (20, [("n", "2")])])?;
    /// let mut copy = Stream::new();
    /// assert_eq!(copy.try_extend(source.iter().rev()), Err(Error::IdTooSmall));
    /// copy.try_extend(&source)?;
    /// assert_eq!(copy, source);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// That of the first entry which [`append`](Self::append) refuses.
    pub fn try_extend(&mut self, entries: impl IntoIterator<Item: NewEntry>) -> Result<(), Error> {
        let (end, counters) = (self.log.checkpoint(), self.counters);
        let outcome = entries.into_iter().try_for_each(|entry| entry.append_to(self).map(drop));
        if outcome.is_err() {
            self.log.rewind(end);
            self.counters = counters;
        }
        outcome
    }

    /// A stream of `entries`, with the default settings. O(their bytes).
    ///
    /// # Errors
    ///
    /// That of the first entry which [`append`](Self::append) refuses.
    pub fn try_from_iter(entries: impl IntoIterator<Item: NewEntry>) -> Result<Self, Error> {
        let mut stream = Self::new();
        entries.into_iter().try_for_each(|entry| entry.append_to(&mut stream).map(drop))?;
        Ok(stream)
    }
}

/// # Panics
///
/// If an entry has no fields, or its ID is not above the last one. [`Stream::try_extend`] returns
/// the error instead.
impl<T: NewEntry> Extend<T> for Stream {
    #[track_caller]
    fn extend<I: IntoIterator<Item = T>>(&mut self, entries: I) {
        if let Err(error) = self.try_extend(entries) {
            panic!("cannot extend the stream: {error}");
        }
    }
}

/// # Panics
///
/// If an entry has no fields, or its ID is not above the one before. [`Stream::try_from_iter`]
/// returns the error instead.
impl<T: NewEntry> FromIterator<T> for Stream {
    #[track_caller]
    fn from_iter<I: IntoIterator<Item = T>>(entries: I) -> Self {
        match Self::try_from_iter(entries) {
            Ok(stream) => stream,
            Err(error) => panic!("cannot collect a stream: {error}"),
        }
    }
}

/// # Panics
///
/// As collecting does. [`Stream::try_from_iter`] returns the error instead.
impl<T: NewEntry, const N: usize> From<[T; N]> for Stream {
    #[track_caller]
    fn from(entries: [T; N]) -> Self {
        Self::from_iter(entries)
    }
}
