//! A stream as its entries, counters, groups and tokens.
//!
//! Settings other than the default go in a [`config_header`] at the front of the entries. Its
//! marker is an entry with the ID `0-0`, which no stream can hold.
//!
//! Loading replays all that through the public API, so it accepts only what that could have built.

use alloc::string::String;
use alloc::vec::Vec;

use pack::{Bytes, config_header};
use serde::de::Error as _;
use serde::ser::{Error as _, SerializeSeq};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{
    Config, Counters, Entry, EntryBuf, Group, Id, MAX_DELIVERIES, Pending, Position, Stream, Token,
    TokenCounters, TokenWindow,
};

/// The serde form of a [`Config`]. As for its setters, zero means no limit.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Config", deny_unknown_fields)]
pub(crate) struct ConfigForm {
    max_block_entries: usize,
    max_block_bytes: usize,
}

impl From<Config> for ConfigForm {
    fn from(config: Config) -> Self {
        Self {
            max_block_entries: config.max_block_entries().unwrap_or(0),
            max_block_bytes: config.max_block_bytes().unwrap_or(0),
        }
    }
}

impl From<ConfigForm> for Config {
    fn from(form: ConfigForm) -> Self {
        Self::new()
            .with_max_block_entries(form.max_block_entries)
            .with_max_block_bytes(form.max_block_bytes)
    }
}

/// The text `MS-SEQ` in human-readable formats, since JSON numbers lose precision; a pair
/// otherwise.
impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            (self.ms, self.seq).serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
        } else {
            Deserialize::deserialize(deserializer).map(|(ms, seq)| Self::new(ms, seq))
        }
    }
}

/// One shape for both directions: `E` is the entries, borrowed or owned, and `B` a byte string.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Stream", deny_unknown_fields)]
struct StreamForm<E, B> {
    entries: E,
    counters: Counters,
    groups: Vec<GroupForm<B>>,
    token_seconds: u64,
    tokens_per_producer: u64,
    token_counters: TokenCounters,
    /// Producer, token and ID.
    tokens: Vec<(B, B, Id)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Group", deny_unknown_fields)]
struct GroupForm<B> {
    name: B,
    position: Position,
    /// Name, time seen and time active.
    consumers: Vec<(B, u64, Option<u64>)>,
    /// ID, index in `consumers`, time and count of deliveries; the longest idle first.
    pending: Vec<(Id, Option<usize>, u64, u64)>,
}

impl<'a> GroupForm<Bytes<'a>> {
    fn new((name, group): (&'a [u8], Group<'a>)) -> Self {
        let consumers = group.consumers();
        let consumers: Vec<_> =
            consumers.map(|it| (Bytes::new(it.name()), it.seen_at(), it.active_at())).collect();
        let place = |name: &[u8]| consumers.partition_point(|(other, ..)| **other < *name);
        let pending = group.pending_by_age();
        let pending =
            pending.map(|it| (it.id, it.consumer.map(place), it.delivered_at, it.deliveries));
        let pending = pending.collect();
        Self { name: Bytes::new(name), position: group.position(), consumers, pending }
    }

    fn restore<E: serde::de::Error>(self, stream: &mut Stream) -> Result<(), E> {
        let mut group = stream.create_group(&self.name, self.position).map_err(E::custom)?;
        for (name, seen_at, active_at) in &self.consumers {
            group.restore_consumer(name, *seen_at, *active_at);
        }
        if group.as_group().consumers().len() < self.consumers.len() {
            return Err(E::custom("a group lists a consumer twice"));
        }
        for &(id, place, delivered_at, deliveries) in &self.pending {
            let unknown = || E::custom("a pending entry's consumer is not in its group");
            let consumer =
                place.map(|at| self.consumers.get(at).ok_or_else(unknown)).transpose()?;
            let consumer = consumer.map(|(name, ..)| &name[..]);
            if deliveries > MAX_DELIVERIES {
                return Err(E::custom("a pending entry's count of deliveries is out of range"));
            }
            group.restore_pending(Pending { id, consumer, delivered_at, deliveries });
        }
        if group.as_group().pending_len() < self.pending.len() {
            return Err(E::custom("a group lists a pending entry twice"));
        }
        Ok(())
    }
}

impl Serialize for Stream {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let tokens =
            self.tokens(0).map(|it| (Bytes::new(it.producer), Bytes::new(it.token), it.id));
        let form = StreamForm {
            entries: Entries(self),
            counters: self.counters(),
            groups: self.groups().map(GroupForm::new).collect(),
            token_seconds: self.token_window().seconds(),
            tokens_per_producer: self.token_window().tokens(),
            token_counters: self.token_counters(),
            tokens: tokens.collect(),
        };
        form.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Stream {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let form = StreamForm::<Entries<Self>, Bytes<'de>>::deserialize(deserializer)?;
        let mut stream = form.entries.0;
        stream.set_counters(form.counters).map_err(D::Error::custom)?;
        for group in form.groups {
            group.restore(&mut stream)?;
        }
        let window = TokenWindow::default().with_seconds(form.token_seconds);
        let window = window.and_then(|window| window.with_tokens(form.tokens_per_producer));
        stream.set_token_window(window.map_err(D::Error::custom)?);
        for (producer, token, id) in &form.tokens {
            stream.restore_token(Token { producer, token, id: *id });
        }
        if stream.tokens(0).count() < form.tokens.len() {
            return Err(D::Error::custom("a producer's tokens repeat or overflow the window"));
        }
        stream.set_token_counters(form.token_counters);
        Ok(stream)
    }
}

/// A stream's entries, streamed one at a time and not collected first.
struct Entries<S>(S);

impl Serialize for Entries<&Stream> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let marker = EntryBuf::new(Id::MIN, [(config_header::MARKER, "")]);
        let marker = marker.map_err(S::Error::custom)?;
        let entries = self.0.iter().oldest(usize::MAX);
        config_header::serialize(serializer, self.0.config(), marker.as_entry(), entries)
    }
}

/// The ID, and a sequence of pairs of byte strings.
impl Serialize for Entry<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Pairs<'a>(Entry<'a>);

        impl Serialize for Pairs<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let mut pairs = serializer.serialize_seq(Some(self.0.fields().len()))?;
                for (name, value) in self.0.fields() {
                    pairs.serialize_element(&(Bytes::new(name), Bytes::new(&value)))?;
                }
                pairs.end()
            }
        }

        (self.id(), Pairs(*self)).serialize(serializer)
    }
}

impl Serialize for EntryBuf {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_entry().serialize(serializer)
    }
}

/// An entry as it is read: its bytes are borrowed from the input where the format allows.
type EntryForm<'de> = (Id, Vec<Field<'de>>);

type Field<'a> = (Bytes<'a>, Bytes<'a>);

fn pair<'a>((name, value): &'a Field<'_>) -> (&'a [u8], &'a [u8]) {
    (name, value)
}

impl<'de> Deserialize<'de> for EntryBuf {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (id, fields) = EntryForm::deserialize(deserializer)?;
        Self::new(id, fields.iter().map(pair)).map_err(D::Error::custom)
    }
}

impl<'de> Deserialize<'de> for Entries<Stream> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let is_marker = |(id, _): &EntryForm<'de>| *id == Id::MIN;
        let expecting = "a sequence of entries";
        config_header::deserialize(deserializer, expecting, is_marker, |config, entries| {
            let mut stream = Stream::with_config(config);
            for (id, fields) in entries {
                let appended = stream.append(id, fields.iter().map(pair));
                appended.map_err(|error| alloc::format!("entry {id}: {error}"))?;
            }
            Ok::<_, String>(Self(stream))
        })
    }
}
