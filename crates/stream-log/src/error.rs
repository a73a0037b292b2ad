//! The crate's error type.

/// Why a call was refused. A refused call changes nothing.
///
/// ```
/// use stream_log::{Error, Id, Stream};
///
/// let mut stream = Stream::from([(5, [("f", "v")])]);
/// assert_eq!(stream.append(Id::new(4, 0), [("f", "v")]), Err(Error::IdTooSmall));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not an ID.
    #[error("an ID is written `MS-SEQ` or `MS`, where both are unsigned 64-bit integers")]
    MalformedId,
    /// `0-0` stands for the start of a stream, so no entry may have it.
    #[error("an entry's ID must be greater than 0-0")]
    ZeroId,
    /// The ID of a new entry is not above every ID before it.
    #[error("the ID is not greater than the stream's last ID")]
    IdTooSmall,
    /// The stream's last ID is [`Id::MAX`](crate::Id::MAX).
    #[error("the stream has used the greatest possible ID")]
    IdsExhausted,
    /// The new entry is empty.
    #[error("an entry needs at least one field")]
    NoFields,
    /// No live entry has the ID.
    #[error("the stream has no entry with that ID")]
    NoSuchEntry,
    /// No group has the name.
    #[error("the stream has no consumer group of that name")]
    NoSuchGroup,
    /// A group already has the name.
    #[error("the stream already has a consumer group of that name")]
    GroupExists,
    /// The last ID would be below that of the newest entry.
    #[error("the last ID would be smaller than the newest entry's")]
    LastIdBelowEntry,
    /// The last ID would be below the greatest deleted ID.
    #[error("the last ID would be smaller than the greatest deleted ID")]
    LastIdBelowDeleted,
    /// Fewer entries would have been added than the stream holds.
    #[error("the count of entries added would be smaller than the stream's length")]
    EntriesAddedBelowLen,
    /// The producer's token already stands for another entry.
    #[error("the producer has already used that token for another entry")]
    TokenInUse,
    /// The duration of a [`TokenWindow`](crate::TokenWindow) is out of range.
    #[error("tokens must be kept for between 1 and 86400 seconds")]
    WindowDuration,
    /// The size of a [`TokenWindow`](crate::TokenWindow) is out of range.
    #[error("between 1 and 10000 tokens must be kept for each producer")]
    WindowSize,
    /// The [`Undo`](crate::Undo) is not that of the stream's latest writes.
    #[error("the recording is of another stream, or later writes have not been undone")]
    StaleUndo,
}

/// One check of an invariant checker.
pub(crate) fn ensure(holds: bool, broken: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(broken) }
}
