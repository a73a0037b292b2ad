//! The elements of a stream's [value](super::value): its entries, oldest first, and then its
//! [`Metadata`].
//!
//! An entry is a tag, its milliseconds less those of the entry before, its sequence number, its
//! names (a count and each one), and its values. After [`SAME_NAMES`] the names are left out.

use std::io;

use kv::Value;
use kv::stream_log::{
    Counters, Group, Id, Pending, Position, Stream, Token, TokenCounters, TokenWindow,
};

use super::value::{Builder, Elements, Frames, Kind, put_each};
use super::{Error, Result, Wire, wire_enum};

const NEW_NAMES: u8 = 0;
const SAME_NAMES: u8 = 1;

enum Metadata<'a> {
    Counters(Counters),
    Group {
        name: &'a [u8],
        position: Position,
    },
    /// A consumer of the latest group.
    Consumer {
        name: &'a [u8],
        seen_at: u64,
        active_at: Option<u64>,
    },
    /// A pending entry of the latest group. `consumer` is an index among that group's consumers.
    Pending {
        id: Id,
        consumer: Option<usize>,
        delivered_at: u64,
        deliveries: u64,
    },
    TokenWindow {
        seconds: u64,
        tokens: u64,
    },
    Token {
        producer: &'a [u8],
        token: &'a [u8],
        id: Id,
    },
    TokenCounters(TokenCounters),
}

wire_enum!(Metadata<'a> {
    2 => Counters(counters: Counters),
    3 => Group { name: &[u8], position: Position },
    4 => Consumer { name: &[u8], seen_at: u64, active_at: Option<u64> },
    5 => Pending { id: Id, consumer: Option<usize>, delivered_at: u64, deliveries: u64 },
    6 => TokenWindow { seconds: u64, tokens: u64 },
    7 => Token { producer: &[u8], token: &[u8], id: Id },
    8 => TokenCounters(counters: TokenCounters),
});

pub(super) fn put(stream: &Stream, frames: &mut impl Frames) -> io::Result<()> {
    let group_len = |(_, group): (_, Group<'_>)| 1 + group.consumers().len() + group.pending_len();
    let groups_len: usize = stream.groups().map(group_len).sum();
    let len = stream.len() + 1 + groups_len + token_metadata(stream).count();
    (Kind::Stream, len).put(frames.current())?;

    let (mut last_ms, mut names) = (0, Vec::new());
    put_each(stream.iter(), frames, |entry, out| {
        let (id, own_names) = (entry.id(), entry.fields().map(|(name, _)| name));
        let is_same = own_names.clone().eq(names.iter().copied());
        (if is_same { SAME_NAMES } else { NEW_NAMES }, (id.ms - last_ms, id.seq)).put(out)?;
        last_ms = id.ms;
        if !is_same {
            names.clear();
            names.extend(own_names);
            names.put(out)?;
        }
        entry.fields().try_for_each(|(_, value)| (&value[..]).put(out))
    })?;

    let items = std::iter::once(Metadata::Counters(stream.counters()))
        .chain(stream.groups().flat_map(|(name, group)| group_metadata(name, group)))
        .chain(token_metadata(stream));
    put_each(items, frames, |item, out| item.put(out))
}

fn group_metadata<'a>(name: &'a [u8], group: Group<'a>) -> impl Iterator<Item = Metadata<'a>> {
    // Consumers come sorted by name, which the binary search below relies on.
    let names: Vec<_> = group.consumers().map(|it| it.name()).collect();
    let consumers = group.consumers().map(|it| Metadata::Consumer {
        name: it.name(),
        seen_at: it.seen_at(),
        active_at: it.active_at(),
    });
    let pending = group.pending_by_age().map(move |it| Metadata::Pending {
        id: it.id,
        consumer: it.consumer.map(|name| names.partition_point(|other| *other < name)),
        delivered_at: it.delivered_at,
        deliveries: it.deliveries,
    });
    [Metadata::Group { name, position: group.position() }]
        .into_iter()
        .chain(consumers)
        .chain(pending)
}

fn token_metadata(stream: &Stream) -> impl Iterator<Item = Metadata<'_>> {
    let (window, counters) = (stream.token_window(), stream.token_counters());
    let window = Metadata::TokenWindow { seconds: window.seconds(), tokens: window.tokens() };
    let tokens = stream.tokens(0).map(|Token { producer, token, id }| Metadata::Token {
        producer,
        token,
        id,
    });
    [window].into_iter().chain(tokens).chain([Metadata::TokenCounters(counters)])
}

#[derive(Default)]
pub(super) struct StreamBuilder {
    stream: Stream,
    /// The names of the latest entry as they are stored, and their count.
    names: (Vec<u8>, usize),
    /// The name of the latest group, and those of its consumers.
    group: Vec<u8>,
    consumers: Vec<Vec<u8>>,
}

impl StreamBuilder {
    fn add_entry(&mut self, input: &mut &[u8]) -> Result<()> {
        let (tag, (later_ms, seq)) = <(u8, (u64, u64))>::take(input)?;
        let ms = self.stream.last_id().ms.checked_add(later_ms);
        let id = Id::new(ms.ok_or_else(|| Error::new("an ID is out of range"))?, seq);
        let (names, count) = &mut self.names;
        if tag == NEW_NAMES {
            *count = usize::take(input)?;
            take_strings(input, *count)?.clone_into(names);
        }
        let fields = strings(names).zip(strings(take_strings(input, *count)?));
        self.stream.append(id, fields).map(drop).map_err(Error::new)
    }

    fn add_metadata(
        &mut self,
        item: Metadata<'_>,
    ) -> std::result::Result<(), kv::stream_log::Error> {
        let Self { stream, group, consumers, .. } = self;
        match item {
            Metadata::Counters(counters) => stream.set_counters(counters)?,
            Metadata::Group { name, position } => {
                stream.create_group(name, position)?;
                name.clone_into(group);
                consumers.clear();
            }
            Metadata::Consumer { name, seen_at, active_at } => {
                stream.group_mut(group)?.restore_consumer(name, seen_at, active_at);
                consumers.push(name.into());
            }
            Metadata::Pending { id, consumer, delivered_at, deliveries } => {
                let consumer = consumer.map(|index| &consumers[index][..]);
                let pending = Pending { id, consumer, delivered_at, deliveries };
                stream.group_mut(group)?.restore_pending(pending);
            }
            Metadata::TokenWindow { seconds, tokens } => {
                let window = TokenWindow::default().with_seconds(seconds)?.with_tokens(tokens)?;
                stream.set_token_window(window);
            }
            Metadata::Token { producer, token, id } => {
                stream.restore_token(Token { producer, token, id });
            }
            Metadata::TokenCounters(counters) => stream.set_token_counters(counters),
        }
        Ok(())
    }
}

impl Builder for StreamBuilder {
    fn add(&mut self, elements: &mut Elements<'_>) -> Result<()> {
        while elements.begin_next() {
            if let [NEW_NAMES | SAME_NAMES, ..] = elements.input {
                self.add_entry(&mut elements.input)?;
                continue;
            }
            match Metadata::take(&mut elements.input)? {
                Metadata::Pending { consumer: Some(index), .. }
                    if index >= self.consumers.len() =>
                {
                    return Err(Error::new("a pending entry's consumer is not in its group"));
                }
                item => self.add_metadata(item).map_err(Error::new)?,
            }
        }
        Ok(())
    }

    fn finish(self, _: usize) -> Result<Value> {
        Ok(self.stream.into())
    }
}

/// Moves past `count` byte strings, and returns them as they are stored.
fn take_strings<'a>(input: &mut &'a [u8], count: usize) -> Result<&'a [u8]> {
    let start = *input;
    (0..count).try_for_each(|_| <&[u8]>::take(input).map(drop))?;
    Ok(&start[..start.len() - input.len()])
}

/// The byte strings that [`take_strings`] has checked.
fn strings(mut stored: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    std::iter::from_fn(move || if stored.is_empty() { None } else { Wire::take(&mut stored).ok() })
}
