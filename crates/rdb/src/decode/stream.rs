//! Streams. [`encode::stream`](crate::encode) draws the layout.

use std::io::BufRead;

use kv::dict::Item;
use kv::stream_log::{
    Counters, GroupMut, Id, Pending, Position, Stream, Token, TokenCounters, TokenWindow,
};

use super::Decoder;
use crate::error::{ParseError, Parsed, ensure};
use crate::format::input::Input;
use crate::format::listpack::Listpack;
use crate::format::{Elements, entry_flag};
use crate::{Encoding, Repair, repair};

/// How many times its own size a block's shared field names may come to, counted once for each entry.
///
/// A stream may store very long names with every entry, so without a limit a small block could take
/// memory as the square of its size. A server's blocks have 100 entries unless it is told otherwise.
const MAX_NAME_EXPANSION: u64 = 256;

impl Decoder {
    pub(super) fn stream(
        &mut self,
        input: &mut Input<impl BufRead>,
        encoding: Encoding,
    ) -> Parsed<Stream> {
        let mut stream = Stream::with_config(self.config.stream);
        for _ in 0..input.length()? {
            let base = input.string_into(&mut self.buffer)?.try_into().map(id_from_bytes);
            let base = base
                .map_err(|_| ParseError::Damaged("a stream's block does not start with an ID"))?;
            unpack_block(base, input.string_into(&mut self.buffer)?, &mut stream)?;
        }
        read_counters(input, encoding, &mut stream, &mut self.repairs)?;

        for _ in 0..input.length()? {
            let name = input.string_into(&mut self.buffer)?;
            let position = read_position(input, encoding, &stream)?;
            let group = stream.create_group(name, position);
            read_group(
                input,
                encoding,
                group.map_err(|_| ParseError::Damaged("a stream repeats a group"))?,
            )?;
        }
        if encoding >= Encoding::Stream4 {
            read_producers(input, &mut stream)?;
        } else {
            stream.set_token_window(self.config.token_window);
        }
        Ok(stream)
    }
}

fn id_from_bytes(bytes: [u8; 16]) -> Id {
    let id = u128::from_be_bytes(bytes);
    Id::new((id >> 64) as u64, id as u64)
}

/// An ID as two lengths.
fn read_id(input: &mut Input<impl BufRead>) -> Parsed<Id> {
    Ok(Id::new(input.length()?, input.length()?))
}

fn unpack_block(base: Id, bytes: &[u8], stream: &mut Stream) -> Parsed<()> {
    const MISCOUNTED: &str = "a stream's block miscounts its entries";

    let mut block = Listpack::new(bytes)?;
    let (mut live, mut deleted) = (block.require()?.int()?, block.require()?.int()?);
    let names = (0..block.require()?.int()?).map(|_| Ok(block.require()?.item()));
    let names: Vec<Item<'_>> = names.collect::<Parsed<_>>()?;
    ensure(block.require()?.int()? == 0, "a stream's block has a malformed head")?;

    let names_len: u64 = names.iter().map(|name| name.len() as u64).sum();
    ensure(
        names_len.saturating_mul(live.try_into().unwrap_or(0))
            <= MAX_NAME_EXPANSION * bytes.len() as u64,
        "a stream's block repeats very long field names for too many entries",
    )?;

    let mut fields = Vec::new();
    while let Some(flags) = block.next()? {
        let flags = flags.int()?;
        let ms = base.ms.wrapping_add_signed(block.require()?.int()?);
        let id = Id::new(ms, base.seq.wrapping_add_signed(block.require()?.int()?));
        fields.clear();
        if flags & entry_flag::SHARES_NAMES != 0 {
            for name in &names {
                fields.push((name.clone(), block.require()?.item()));
            }
        } else {
            for _ in 0..block.require()?.int()? {
                fields.push((block.require()?.item(), block.require()?.item()));
            }
        }
        let _elements_in_entry = block.require()?;

        let is_live = flags & entry_flag::DELETED == 0;
        let left = if is_live { &mut live } else { &mut deleted };
        ensure(*left > 0, MISCOUNTED)?;
        *left -= 1;
        if is_live {
            let appended = stream.append(id, fields.iter().map(|(name, value)| (name, value)));
            ensure(appended.is_ok(), "a stream's entry is empty or out of order")?;
        }
    }
    ensure((live, deleted) == (0, 0), MISCOUNTED)
}

fn read_counters(
    input: &mut Input<impl BufRead>,
    encoding: Encoding,
    stream: &mut Stream,
    repairs: &mut Vec<Repair>,
) -> Parsed<()> {
    let (len, last_id) = (input.length()?, read_id(input)?);
    let mut counters =
        Counters { last_id, entries_added: stream.len() as u64, max_deleted_id: Id::MIN };
    if encoding >= Encoding::Stream2 {
        let _first_id = read_id(input)?;
        counters.max_deleted_id = read_id(input)?;
        counters.entries_added = input.length()?;
    }
    let counters = repair::reconcile(stream, len, counters, repairs);
    ensure(stream.set_counters(counters).is_ok(), "a stream's counters contradict its entries")
}

fn read_position(
    input: &mut Input<impl BufRead>,
    encoding: Encoding,
    stream: &Stream,
) -> Parsed<Position> {
    let last_delivered_id = read_id(input)?;
    let entries_read = if encoding >= Encoding::Stream2 {
        Some(input.length()?).filter(|&read| read != u64::MAX)
    } else {
        assume_entries_read(stream, last_delivered_id)
    };
    Ok(Position { last_delivered_id, entries_read })
}

/// Redis's estimate of `entries_read` for a file from before 7.0, which does not store it. There is one
/// only if the group is at either end of the stream.
fn assume_entries_read(stream: &Stream, id: Id) -> Option<u64> {
    match stream.first() {
        None => Some(0),
        Some(_) if id == stream.last_id() => Some(stream.len() as u64),
        Some(first) => (id <= first.id()).then_some((id == first.id()).into()),
    }
}

/// A pending entry. The file lists them all first, and then who holds which.
struct Delivery {
    id: Id,
    delivered_at: u64,
    deliveries: u64,
    owner: Owner,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Unknown,
    /// The consumer at this place in the file.
    Consumer(usize),
    Released,
}

fn read_group(
    input: &mut Input<impl BufRead>,
    encoding: Encoding,
    mut group: GroupMut<'_>,
) -> Parsed<()> {
    let time = |millis: i64| u64::try_from(millis).ok();

    let mut pending = Vec::new();
    for _ in 0..input.length()? {
        let (id, delivered_at) =
            (id_from_bytes(input.array()?), time(input.millis()?).unwrap_or(0));
        pending.push(Delivery {
            id,
            delivered_at,
            deliveries: input.length()?,
            owner: Owner::Unknown,
        });
    }
    ensure(pending.is_sorted_by(|a, b| a.id < b.id), "a group's pending entries are out of order")?;

    let mut names = Vec::new();
    for _ in 0..input.length()? {
        let (name, seen_at) = (input.string()?, time(input.millis()?));
        let active_at = if encoding >= Encoding::Stream3 { time(input.millis()?) } else { seen_at };
        ensure(group.as_group().consumer(&name).is_none(), "a group repeats a consumer")?;
        group.restore_consumer(&name, seen_at.unwrap_or(0), active_at);
        for _ in 0..input.length()? {
            assign(&mut pending, input.array()?, Owner::Consumer(names.len()))?;
        }
        names.push(name);
    }

    let mut restore = |&Delivery { id, delivered_at, deliveries, .. }: &Delivery, consumer| {
        group.restore_pending(Pending { id, consumer, delivered_at, deliveries });
    };
    if encoding >= Encoding::Stream5 {
        // They are restored as they come, because that is the order in which they are redelivered.
        for _ in 0..input.length()? {
            restore(assign(&mut pending, input.array()?, Owner::Released)?, None);
        }
    }
    for delivery in &pending {
        match delivery.owner {
            Owner::Consumer(place) => restore(delivery, Some(&names[place])),
            Owner::Released => {}
            Owner::Unknown => return Err(ParseError::Damaged("a pending entry has no consumer")),
        }
    }
    Ok(())
}

fn assign(pending: &mut [Delivery], id: [u8; 16], owner: Owner) -> Parsed<&Delivery> {
    let place = pending.binary_search_by_key(&id_from_bytes(id), |delivery| delivery.id);
    let delivery = place.ok().map(|place| &mut pending[place]);
    let delivery =
        delivery.ok_or(ParseError::Damaged("a consumer holds an entry that is not pending"))?;
    ensure(delivery.owner == Owner::Unknown, "a pending entry is held twice")?;
    delivery.owner = owner;
    Ok(delivery)
}

fn read_producers(input: &mut Input<impl BufRead>, stream: &mut Stream) -> Parsed<()> {
    let (seconds, tokens) = (input.length()?, input.length()?);
    let window = TokenWindow::default().with_seconds(seconds).and_then(|it| it.with_tokens(tokens));
    stream.set_token_window(
        window.map_err(|_| ParseError::Damaged("an IDMP setting is out of range"))?,
    );
    for _ in 0..input.length()? {
        let producer = &input.string()?;
        for _ in 0..input.length()? {
            stream.restore_token(Token { producer, token: &input.string()?, id: read_id(input)? });
        }
    }
    stream
        .set_token_counters(TokenCounters { added: input.length()?, duplicates: input.length()? });
    Ok(())
}
