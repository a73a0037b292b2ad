//! The stream itself: appending and reading.

use alloc::boxed::Box;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::ops::RangeBounds;

use crate::error::ensure;
use crate::group::Groups;
use crate::idempotency::Tokens;
use crate::log::Log;
use crate::undo::Recorder;
use crate::{Config, Encoding, Entry, EntryBuf, Error, Id, IntoIter, Item, NewId, Range};

/// A log of entries under rising IDs, with the consumer groups that read it.
///
/// Two streams are equal if their entries, counters, groups and tokens are, however those are laid
/// out. A clone shares the full blocks of entries until one side changes them. In the costs, n is
/// the number of entries.
///
/// ```
/// use stream_log::{Id, NewId, Stream};
///
/// let mut readings = Stream::new();
/// for (now, celsius) in [(100, "19"), (200, "21"), (300, "20")] {
///     readings.append(NewId::Auto(now), [("celsius", celsius)])?;
/// }
/// let since_200 = readings.range(Id::new(200, 0)..);
/// assert!(since_200.map(|entry| entry.get("celsius").unwrap()).eq(["21", "20"]));
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone)]
pub struct Stream {
    pub(crate) log: Log,
    pub(crate) counters: Counters,
    pub(crate) groups: Groups,
    pub(crate) tokens: Option<Box<Tokens>>,
    pub(crate) recorder: Recorder,
}

/// A stream's last ID and totals, which outlast the entries that they count.
///
/// ```
/// use stream_log::{Counters, Id, NewId, Stream};
///
/// let mut stream = Stream::new();
/// stream.set_counters(Counters { last_id: Id::new(500, 7), ..stream.counters() })?;
/// assert_eq!(stream.append(NewId::Auto(1), [("f", "v")])?, Id::new(500, 8));
/// assert_eq!(stream.counters().entries_added, 1);
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Counters {
    /// The ID that every new one must exceed.
    pub last_id: Id,
    /// The number of entries ever appended.
    pub entries_added: u64,
    /// The greatest ID that was deleted other than by trimming, or `0-0`.
    pub max_deleted_id: Id,
}

impl Stream {
    /// An empty stream, which has allocated nothing. O(1).
    pub const fn new() -> Self {
        Self::with_config(Config::new())
    }

    /// An empty stream with these settings. O(1).
    pub const fn with_config(config: Config) -> Self {
        let counters = Counters { last_id: Id::MIN, entries_added: 0, max_deleted_id: Id::MIN };
        Self {
            log: Log::new(config),
            counters,
            groups: Groups::new(),
            tokens: None,
            recorder: Recorder::OFF,
        }
    }

    /// The settings. O(1).
    pub fn config(&self) -> Config {
        self.log.config
    }

    /// Changes the settings for the entries to come. O(1).
    pub fn set_config(&mut self, config: Config) {
        self.log.config = config;
    }

    /// The number of entries. O(1).
    #[inline]
    pub fn len(&self) -> usize {
        self.log.len()
    }

    /// Whether there are no entries. There may still be groups. O(1).
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Removes all entries, as trimming to nothing does: groups stay, and IDs go on rising.
    /// O(blocks).
    pub fn clear(&mut self) {
        self.recorder
            .removing(&mut self.log, (Id::MIN, Id::MAX), |log| *log = Log::new(log.config));
    }

    /// Frees the room that is kept for appends, deliveries and tokens, and the trimmed entries that
    /// are still in the first block. O(a block + pages + groups + producers).
    ///
    /// ```
    /// use stream_log::{Stream, Trim};
    ///
    /// let mut stream: Stream = (1..=90).map(|now| (now, [("state", "charging")])).collect();
    /// stream.trim(Trim::max_len(1));
    /// stream.shrink_to_fit();
    /// assert!(stream.heap_bytes() < 100);
    /// ```
    pub fn shrink_to_fit(&mut self) {
        self.recorder.removing(&mut self.log, (Id::MIN, Id::MIN), Log::shrink_to_fit);
        self.groups.shrink_to_fit();
        if let Some(tokens) = &mut self.tokens {
            tokens.shrink_to_fit();
        }
    }

    /// Appends an entry, and returns its ID. O(its bytes).
    ///
    /// `id` is an [`Id`] or a [`NewId`]. `fields` are pairs of name and value, such as an array of
    /// tuples or a borrowed map; they may be walked several times. Names may repeat.
    ///
    /// # Errors
    ///
    /// [`Error::ZeroId`], [`Error::IdsExhausted`], [`Error::IdTooSmall`] or [`Error::NoFields`].
    #[inline(always)]
    pub fn append<I, N, V>(&mut self, id: impl Into<NewId>, fields: I) -> Result<Id, Error>
    where
        I: IntoIterator<Item = (N, V), IntoIter: Clone>,
        N: AsRef<[u8]>,
        V: AsRef<[u8]>,
    {
        let id = id.into().after(self.counters.last_id)?;
        self.log.push(id, fields.into_iter())?;
        self.counters.last_id = id;
        self.counters.entries_added = self.counters.entries_added.saturating_add(1);
        Ok(id)
    }

    /// The entry with this ID. O(log n).
    pub fn get(&self, id: Id) -> Option<Entry<'_>> {
        self.log.get(id)
    }

    /// The oldest entry. O(1).
    pub fn first(&self) -> Option<Entry<'_>> {
        self.iter().next()
    }

    /// The newest entry. O(1).
    pub fn last(&self) -> Option<Entry<'_>> {
        self.iter().next_back()
    }

    /// All entries, oldest first. O(1) a step.
    #[inline]
    pub fn iter(&self) -> Range<'_> {
        self.range(..)
    }

    /// The entries in a range of IDs, oldest first. A reversed range is empty. O(log n), then O(1)
    /// a step.
    #[inline]
    pub fn range(&self, ids: impl RangeBounds<Id>) -> Range<'_> {
        Range::new(&self.log, ids)
    }

    /// The exact number of entries in a range of IDs, whatever has been deleted. O(log n).
    pub fn count(&self, ids: impl RangeBounds<Id>) -> usize {
        self.range(ids).count()
    }

    /// The ID that every new one must exceed. Its entry may have been deleted. O(1).
    #[inline]
    pub fn last_id(&self) -> Id {
        self.counters.last_id
    }

    /// The last ID, the number of entries ever added, and the greatest deleted ID. O(1).
    pub fn counters(&self) -> Counters {
        self.counters
    }

    /// Sets the counters, as Redis's `XSETID` does, or when loading a saved stream. O(log n).
    ///
    /// # Errors
    ///
    /// [`Error::LastIdBelowDeleted`], [`Error::LastIdBelowEntry`] or
    /// [`Error::EntriesAddedBelowLen`], if the counters contradict each other or the entries.
    pub fn set_counters(&mut self, counters: Counters) -> Result<(), Error> {
        self.check_counters(counters)?;
        self.counters = counters;
        Ok(())
    }

    fn check_counters(&self, counters: Counters) -> Result<(), Error> {
        if counters.last_id < counters.max_deleted_id {
            Err(Error::LastIdBelowDeleted)
        } else if self.last().is_some_and(|entry| counters.last_id < entry.id()) {
            Err(Error::LastIdBelowEntry)
        } else if counters.entries_added < self.len() as u64 {
            Err(Error::EntriesAddedBelowLen)
        } else {
            Ok(())
        }
    }

    /// How the entries are laid out. O(1).
    pub fn encoding(&self) -> Encoding {
        self.log.encoding()
    }

    /// The bytes that the entries take when packed, with their index: the figure that
    /// [`Trim::max_bytes`](crate::Trim::max_bytes) limits. It leaves out groups, and a few KiB of
    /// room in the first and last blocks. O(1).
    pub fn entry_bytes(&self) -> usize {
        self.log.packed_bytes()
    }

    /// The bytes allocated for entries, groups and tokens. Exact, except for the maps that find
    /// groups, consumers and tokens by name, which are estimated. Blocks that clones share count in
    /// each. O(1).
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        let tokens = self.tokens.as_deref().map_or(0, Tokens::heap_bytes);
        self.log.heap_bytes() + self.groups.heap_bytes() + tokens
    }

    /// Checks the whole structure, for tests. O(n + pending entries).
    ///
    /// # Errors
    ///
    /// Names the first invariant that is broken.
    pub fn check_invariants(&self) -> Result<(), &'static str> {
        self.log.check_invariants()?;
        ensure(self.check_counters(self.counters).is_ok(), "the counters contradict the entries")?;
        self.groups.check_invariants()?;
        self.tokens.as_deref().map_or(Ok(()), Tokens::check_invariants)
    }
}

impl Default for Stream {
    fn default() -> Self {
        Self::new()
    }
}

impl PartialEq for Stream {
    fn eq(&self, other: &Self) -> bool {
        let summary = |it: &Self| (it.len(), it.counters, it.token_window(), it.token_counters());
        summary(self) == summary(other)
            && self.iter().eq(other)
            && self.groups().eq(other.groups())
            && self.tokens(0).eq(other.tokens(0))
    }
}

impl Eq for Stream {}

/// Hashes the entries and the counters. Groups and tokens are left out.
impl Hash for Stream {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.len(), self.counters).hash(state);
        self.iter().for_each(|entry| entry.hash(state));
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let groups = || self.groups().map(|(name, group)| (Item::new(name), group));
        f.debug_struct("Stream")
            .field("entries", &self.iter())
            .field("counters", &self.counters)
            .field("groups", &fmt::from_fn(|f| f.debug_map().entries(groups()).finish()))
            .finish_non_exhaustive()
    }
}

impl<'a> IntoIterator for &'a Stream {
    type Item = Entry<'a>;
    type IntoIter = Range<'a>;

    fn into_iter(self) -> Range<'a> {
        self.iter()
    }
}

/// Yields the entries. Groups and tokens are dropped.
impl IntoIterator for Stream {
    type Item = EntryBuf;
    type IntoIter = IntoIter;

    fn into_iter(self) -> IntoIter {
        IntoIter::new(self.log)
    }
}
