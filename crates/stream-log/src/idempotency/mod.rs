//! Idempotent appends, for producers that retry a message which may already have arrived.

mod sweep;
mod undo;

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use core::hash::Hasher;

use siphasher::sip128::{Hasher128, SipHasher13};
pub(crate) use undo::TokensUndo;

use crate::error::ensure;
use crate::names::{Name, NameMap, name_bytes, node_bytes};
use crate::{Error, Id, NewId, Stream};

/// How long, and how many, of each producer's tokens a stream remembers. The default is Redis's:
/// 100 tokens for 100 seconds.
///
/// ```
/// use stream_log::{Stream, TokenWindow};
///
/// let mut orders = Stream::new();
/// orders.set_token_window(TokenWindow::new().with_seconds(5)?);
/// let id = orders.append_once("shop", "order-1", 1000, [("amount", "30")])?.id();
/// assert_eq!(orders.find_token("shop", "order-1", 5999), Some(id));
/// assert_eq!(orders.find_token("shop", "order-1", 6000), None);
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TokenWindow {
    seconds: u32,
    tokens: u32,
}

impl TokenWindow {
    /// The default window.
    pub const fn new() -> Self {
        Self { seconds: 100, tokens: 100 }
    }

    /// Remembers a token for this many seconds after the time in its entry's ID.
    ///
    /// # Errors
    ///
    /// [`Error::WindowDuration`] unless it is from 1 to 86,400.
    pub fn with_seconds(self, seconds: u64) -> Result<Self, Error> {
        match seconds {
            1..=86_400 => Ok(Self { seconds: seconds as u32, ..self }),
            _ => Err(Error::WindowDuration),
        }
    }

    /// Remembers this many tokens of each producer.
    ///
    /// # Errors
    ///
    /// [`Error::WindowSize`] unless it is from 1 to 10,000.
    pub fn with_tokens(self, tokens: u64) -> Result<Self, Error> {
        match tokens {
            1..=10_000 => Ok(Self { tokens: tokens as u32, ..self }),
            _ => Err(Error::WindowSize),
        }
    }

    /// How long a token is remembered.
    pub fn seconds(self) -> u64 {
        self.seconds.into()
    }

    /// How many of a producer's tokens are remembered.
    pub fn tokens(self) -> u64 {
        self.tokens.into()
    }

    fn has_expired(self, id: Id, now: u64) -> bool {
        now.checked_sub(self.seconds() * 1000).is_some_and(|cutoff| id.ms <= cutoff)
    }
}

impl Default for TokenWindow {
    fn default() -> Self {
        Self::new()
    }
}

/// A producer's token that a stream remembers.
///
/// ```
/// use stream_log::{Stream, Token};
///
/// let mut orders = Stream::from([(1000, [("amount", "30")])]);
/// let token = Token { producer: b"shop", token: b"order-1", id: orders.last_id() };
/// assert!(orders.record_token(token, 1000)?);
/// assert!(orders.tokens(1000).eq([token]));
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// Who sent it.
    pub producer: &'a [u8],
    /// What identifies this message among the producer's.
    pub token: &'a [u8],
    /// The entry that was appended for it.
    pub id: Id,
}

/// The totals of a stream's idempotent appends.
///
/// ```
/// use stream_log::{Stream, TokenCounters};
///
/// let mut orders = Stream::new();
/// for token in ["order-1", "order-2", "order-1"] {
///     orders.append_once("shop", token, 1000, [("amount", "30")])?;
/// }
/// assert_eq!(orders.token_counters(), TokenCounters { added: 2, duplicates: 1 });
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TokenCounters {
    /// Tokens remembered, including those since forgotten.
    pub added: u64,
    /// Appends that were recognised as repeats.
    pub duplicates: u64,
}

/// The outcome of [`Stream::append_once`].
///
/// ```
/// use stream_log::{Appended, Id, Stream};
///
/// let mut orders = Stream::new();
/// let mut send = |now| orders.append_once("shop", "order-1", now, [("amount", "30")]);
/// assert_eq!(send(1000)?, Appended::New(Id::new(1000, 0)));
/// assert_eq!(send(1200)?, Appended::Duplicate(Id::new(1000, 0)));
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Appended {
    /// The entry was appended under this ID.
    New(Id),
    /// The token had been seen, for the entry with this ID. Nothing was appended.
    Duplicate(Id),
}

impl Appended {
    /// The entry's ID, either way.
    pub fn id(self) -> Id {
        let (Self::New(id) | Self::Duplicate(id)) = self;
        id
    }
}

/// A token made from an entry's fields, in whatever order they come (Redis's `IDMPAUTO`).
/// O(their bytes).
///
/// It is the sum of the fields' unkeyed 128-bit SipHash-1-3 hashes: safe against accidents, though
/// not against a producer that looks for collisions among its own messages.
///
/// ```
/// use stream_log::{Stream, content_token};
///
/// let mut orders = Stream::new();
/// for fields in [[("item", "tea"), ("count", "2")], [("count", "2"), ("item", "tea")]] {
///     orders.append_once("shop", content_token(fields), 1000, fields)?;
/// }
/// assert_eq!(orders.len(), 1);
/// # Ok::<(), stream_log::Error>(())
/// ```
pub fn content_token(
    fields: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>,
) -> [u8; 16] {
    let hashes = fields.into_iter().map(|(name, value)| {
        let mut hasher = SipHasher13::new();
        hasher.write(&(name.as_ref().len() as u64).to_le_bytes());
        hasher.write(name.as_ref());
        hasher.write(value.as_ref());
        hasher.finish128().as_u128()
    });
    hashes.fold(0, u128::wrapping_add).to_le_bytes()
}

/// The idempotency state of a stream, allocated at its first use.
#[derive(Debug, Default)]
pub(crate) struct Tokens {
    window: TokenWindow,
    counters: TokenCounters,
    producers: NameMap<Producer>,
    /// What the producers have allocated.
    bytes: usize,
    /// When the latest sweep began.
    swept_at: u64,
    /// The producer that it visits next, until it is finished.
    next_to_sweep: Option<Name>,
}

#[derive(Clone, Debug, Default)]
struct Producer {
    ids: NameMap<Id>,
    oldest_first: VecDeque<(Name, Id)>,
    token_bytes: usize,
    /// When the latest sweep that has nothing more to take from this producer began.
    swept_at: u64,
}

impl Producer {
    fn heap_bytes(&self) -> usize {
        self.token_bytes
            + node_bytes(&self.ids)
            + self.oldest_first.capacity() * size_of::<(Name, Id)>()
    }

    /// Forgets the oldest token for as long as `is_due` says so of its ID and the number of tokens.
    fn forget_while(&mut self, is_due: impl Fn(Id, usize) -> bool) {
        while let Some((token, _)) =
            self.oldest_first.pop_front_if(|(_, id)| is_due(*id, self.ids.len()))
        {
            self.ids.remove(&token);
            self.token_bytes -= name_bytes(&token);
        }
    }
}

impl Tokens {
    pub(crate) fn heap_bytes(&self) -> usize {
        size_of::<Self>() + self.bytes + node_bytes(&self.producers)
    }

    fn measure(producers: &NameMap<Producer>) -> usize {
        producers.iter().map(|(name, producer)| name_bytes(name) + producer.heap_bytes()).sum()
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.producers.values_mut().for_each(|producer| producer.oldest_first.shrink_to_fit());
        self.bytes = Self::measure(&self.producers);
    }

    fn remember(&mut self, Token { producer: name, token, id }: Token<'_>) {
        if !self.producers.contains_key(name) {
            self.bytes += name_bytes(name);
            let producer = Producer { swept_at: self.swept_at, ..Producer::default() };
            self.producers.insert(name.into(), producer);
        }
        let Some(producer) = self.producers.get_mut(name) else { return };
        self.bytes -= producer.heap_bytes();
        if producer.ids.remove(token).is_some()
            && let Some(index) = producer.oldest_first.iter().position(|(old, _)| **old == *token)
        {
            producer.oldest_first.remove(index);
            producer.token_bytes -= name_bytes(token);
        }
        producer.forget_while(|_, len| len as u64 >= self.window.tokens());
        let token = Name::from(token);
        producer.token_bytes += name_bytes(&token);
        producer.ids.insert(token.clone(), id);
        producer.oldest_first.push_back((token, id));
        self.bytes += producer.heap_bytes();
        self.counters.added = self.counters.added.saturating_add(1);
    }

    pub(crate) fn check_invariants(&self) -> Result<(), &'static str> {
        ensure(self.bytes == Self::measure(&self.producers), "producers miscount their bytes")?;
        let mut passed = self
            .producers
            .iter()
            .take_while(|(name, _)| self.next_to_sweep.as_ref().is_none_or(|next| *name < next));
        ensure(passed.all(|(_, it)| it.swept_at == self.swept_at), "a sweep missed a producer")?;
        self.producers.values().try_for_each(|Producer { ids, oldest_first, .. }| {
            let agree = oldest_first.iter().all(|(token, id)| ids.get(token) == Some(id));
            ensure(agree && ids.len() == oldest_first.len(), "a producer's two lists differ")?;
            ensure(ids.len() as u64 <= self.window.tokens(), "a producer has too many tokens")
        })
    }
}

impl Clone for Tokens {
    fn clone(&self) -> Self {
        let producers = self.producers.clone();
        Self {
            bytes: Self::measure(&producers),
            producers,
            next_to_sweep: self.next_to_sweep.clone(),
            ..*self
        }
    }
}

/// # Idempotent appends
impl Stream {
    /// Appends an entry under an automatic ID, unless `producer` has sent `token` within the
    /// [window](Self::set_token_window). Deleting the entry does not free its token.
    ///
    /// O(the entry's bytes + log tokens). It also frees the expired tokens of a few producers: at
    /// most two windows of tokens and 16 more, however many producers there are.
    ///
    /// # Errors
    ///
    /// Those of [`append`](Self::append).
    pub fn append_once<I, N, V>(
        &mut self,
        producer: impl AsRef<[u8]>,
        token: impl AsRef<[u8]>,
        now: u64,
        fields: I,
    ) -> Result<Appended, Error>
    where
        I: IntoIterator<Item = (N, V), IntoIter: Clone>,
        N: AsRef<[u8]>,
        V: AsRef<[u8]>,
    {
        let (producer, token) = (producer.as_ref(), token.as_ref());
        if let Some(id) = self.find_token(producer, token, now) {
            let counters = &mut self.tokens.get_or_insert_default().counters;
            counters.duplicates = counters.duplicates.saturating_add(1);
            return Ok(Appended::Duplicate(id));
        }
        let id = self.append(NewId::Auto(now), fields)?;
        if let Some(tokens) = &mut self.tokens {
            tokens.sweep_some(now, self.recorder.get().map(|undo| &mut undo.tokens));
        }
        self.restore_token(Token { producer, token, id });
        Ok(Appended::New(id))
    }

    /// The entry that was appended for a producer's token, if that is still remembered at `now`.
    /// O(log tokens).
    pub fn find_token(
        &self,
        producer: impl AsRef<[u8]>,
        token: impl AsRef<[u8]>,
        now: u64,
    ) -> Option<Id> {
        let tokens = self.tokens.as_ref()?;
        let (producer, token) = (tokens.producers.get(producer.as_ref())?, token.as_ref());
        let id = *producer.ids.get(token).filter(|id| !tokens.window.has_expired(**id, now))?;
        // A token is hidden, yet not expired, only after the clock has gone back.
        let is_hidden = tokens.window.has_expired(id, tokens.swept_at)
            && producer
                .oldest_first
                .range(..tokens.hidden(producer))
                .any(|(old, _)| **old == *token);
        (!is_hidden).then_some(id)
    }

    /// Remembers a token for an entry that is already in the stream, and returns whether the token
    /// is new (Redis's `XIDMPRECORD`). O(log n + log tokens).
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntry`] or [`Error::TokenInUse`].
    pub fn record_token(&mut self, token: Token<'_>, now: u64) -> Result<bool, Error> {
        self.get(token.id).ok_or(Error::NoSuchEntry)?;
        match self.find_token(token.producer, token.token, now) {
            Some(id) if id == token.id => Ok(false),
            Some(_) => Err(Error::TokenInUse),
            None => {
                self.restore_token(token);
                Ok(true)
            }
        }
    }

    /// Remembers a token as its producer's newest, when loading a saved stream. O(log tokens).
    pub fn restore_token(&mut self, token: Token<'_>) {
        let tokens = self.tokens.get_or_insert_default();
        if tokens.next_to_sweep.is_some() {
            tokens.catch_up(token.producer, self.recorder.get().map(|undo| &mut undo.tokens));
        }
        if let Some(undo) = self.recorder.get() {
            undo.tokens.before_remembering(tokens, token);
        }
        tokens.remember(token);
    }

    /// Frees the tokens that have expired by `now`. They are ignored even without this call.
    /// O((producers + tokens freed) × log tokens).
    pub fn expire_tokens(&mut self, now: u64) {
        if let Some(tokens) = &mut self.tokens {
            tokens.sweep_all(now, self.recorder.get().map(|undo| &mut undo.tokens));
        }
    }

    /// The `now` at which [`expire_tokens`](Self::expire_tokens) last ran, or 0 if it never has.
    /// [`append_once`](Self::append_once) expires tokens with the same result, though it frees
    /// them gradually, so a replica or a write-ahead log can watch this to repeat each expiry. O(1).
    pub fn tokens_expired_at(&self) -> u64 {
        self.tokens.as_ref().map_or(0, |tokens| tokens.swept_at)
    }

    /// The tokens that have not expired by `now`: producer by producer, each one's oldest first.
    /// With a `now` of 0, all that are remembered. O(1) for each token yielded or passed over.
    pub fn tokens(&self, now: u64) -> impl DoubleEndedIterator<Item = Token<'_>> + Clone {
        let window = self.token_window();
        let all = self.tokens.iter().flat_map(|tokens| {
            tokens.producers.iter().flat_map(|(producer, held)| {
                let shown = held.oldest_first.range(tokens.hidden(held)..);
                shown.map(move |(token, id)| Token { producer, token, id: *id })
            })
        });
        all.filter(move |token| !window.has_expired(token.id, now))
    }

    /// How long, and how many, tokens are remembered. O(1).
    pub fn token_window(&self) -> TokenWindow {
        self.tokens.as_ref().map(|tokens| tokens.window).unwrap_or_default()
    }

    /// Sets the window. If that changes it, all tokens are forgotten, as in Redis. O(tokens).
    pub fn set_token_window(&mut self, window: TokenWindow) {
        if window != self.token_window() {
            let tokens = self.tokens.get_or_insert_default();
            let empty = Tokens { window, counters: tokens.counters, ..Tokens::default() };
            let old = core::mem::replace(tokens, Box::new(empty));
            if let Some(undo) = self.recorder.get() {
                undo.tokens.after_reset(old);
            }
        }
    }

    /// How many tokens and repeats there have been. O(1).
    pub fn token_counters(&self) -> TokenCounters {
        self.tokens.as_ref().map(|tokens| tokens.counters).unwrap_or_default()
    }

    /// Sets the [token counters](Self::token_counters), when loading a saved stream. O(1).
    pub fn set_token_counters(&mut self, counters: TokenCounters) {
        if counters != self.token_counters() {
            self.tokens.get_or_insert_default().counters = counters;
        }
    }
}
