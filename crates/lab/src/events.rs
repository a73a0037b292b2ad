//! Streams: block sizes, and the pending list at several backlogs.

use std::hint::black_box;

use stream_log::{Claim, Config, Entry, Id, NewId, Position, Stream, Trim};

use crate::data::Kind;
use crate::input::Table;
use crate::texts::Texts;
use crate::{Comparison, Contents, Data, Encoding, Error, Reading, Separator, Timer, Unsuitable};

/// The entries of a stream, which all have the same fields. They arrive at ten a millisecond.
///
/// Generated ones have a user, an action and an amount, and the shape is that of the users.
#[derive(Clone, Debug)]
pub struct Events {
    /// At least one.
    names: Vec<Vec<u8>>,
    /// Row after row.
    values: Texts,
    origin: String,
}

impl Events {
    /// The names and values of the entry at a position. Past the end there are none.
    #[inline]
    pub fn fields(&self, position: usize) -> impl Iterator<Item = (&[u8], &[u8])> + Clone {
        let start = position.saturating_mul(self.names.len());
        let values = (start..self.values.len()).map_while(|at| self.values.get(at));
        self.names.iter().map(Vec::as_slice).zip(values)
    }

    fn id(position: usize) -> Id {
        Id { ms: 1_700_000_000_000 + position as u64 / 10, seq: position as u64 % 10 }
    }

    fn to_stream(&self, config: Config) -> Result<Stream, Unsuitable> {
        let mut stream = Stream::with_config(config);
        for position in 0..self.len() {
            let now = Self::id(position).ms;
            stream.append(NewId::Auto(now), self.fields(position)).map_err(Unsuitable::new)?;
        }
        Ok(stream)
    }
}

impl Kind for Events {
    fn parse(text: &[u8], reading: &Reading) -> Result<Self, Error> {
        let separator = reading.separator_in(text).unwrap_or(Separator::Comma);
        let table = Table::open(text, reading, separator, &[])?;
        let columns = match &reading.columns[..] {
            [] => table.columns(),
            asked => asked.iter().map(|name| table.column(name)).collect::<Result<_, _>>()?,
        };
        let mut values = Texts::default();
        table.for_each_row(|row| {
            columns.iter().for_each(|&column| values.push(row.cell(column).text));
            Ok(())
        })?;
        let names = columns.iter().map(|&column| table.heading(column)).collect();
        Ok(Self { names, values, origin: table.describe(Some(&columns)) })
    }

    fn from_numbers(numbers: impl Iterator<Item = u64>, origin: String) -> Self {
        let row = |number: u64| {
            let action = ["viewed", "bought", "shared"][number as usize % 3];
            [format!("user:{number}"), action.to_owned(), (number % 10_000).to_string()]
        };
        let names = ["user", "action", "amount"].map(Vec::from).into();
        Self { names, values: numbers.flat_map(row).collect(), origin }
    }

    fn add_encodings(comparison: Comparison<Self>) -> Comparison<Self> {
        let blocks =
            [10, 30, 100, 300, 1000].map(Blocks).into_iter().fold(comparison, Comparison::with);
        [1, 10, 100].map(Backlog).into_iter().fold(blocks, Comparison::with)
    }
}

impl Data for Events {
    fn len(&self) -> usize {
        self.values.len() / self.names.len()
    }

    fn first(&self, len: usize) -> Self {
        let values = self.values.iter().take(len.saturating_mul(self.names.len())).collect();
        Self { names: self.names.clone(), values, origin: self.origin.clone() }
    }

    fn origin(&self) -> &str {
        &self.origin
    }
}

#[inline]
fn touch(entry: Entry<'_>) {
    entry.fields().for_each(|(name, value)| _ = black_box((name.len(), value.last().copied())));
}

/// Holds the number of entries in a block.
struct Blocks(usize);

impl Encoding<Events> for Blocks {
    type Built = Stream;

    fn name(&self) -> String {
        format!("blocks of {}", self.0)
    }

    fn build(&self, events: &Events) -> Result<Stream, Unsuitable> {
        events.to_stream(Config::new().with_max_block_entries(self.0).with_max_block_bytes(0))
    }

    fn heap_bytes(&self, stream: &Stream) -> usize {
        stream.heap_bytes()
    }

    fn contents(&self, stream: &Stream) -> Contents {
        Contents::stream(stream.iter().map(|entry| entry.fields()))
    }

    fn operate(&self, stream: &mut Stream, events: &Events, timer: &mut Timer) {
        timer.time("get", |at| stream.get(Events::id(at)).map(touch));
        timer.time("range of 100", |at| stream.range(Events::id(at)..).take(100).for_each(touch));
        let mut arriving = events.len()..;
        timer.time("append and trim", |_| {
            let position = arriving.next()?;
            stream.append(Events::id(position), events.fields(position % events.len())).ok()?;
            Some(stream.trim(Trim::max_len(events.len())))
        });
    }
}

/// Holds the percentage of the entries that ten consumers have been given and not acknowledged.
struct Backlog(usize);

const GROUP: &str = "workers";
const CONSUMERS: [&str; 10] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];

impl Encoding<Events> for Backlog {
    /// The stream, and the bytes that it had before the group.
    type Built = (Box<Stream>, usize);

    fn name(&self) -> String {
        format!("PEL, {}% pending", self.0)
    }

    fn build(&self, events: &Events) -> Result<Self::Built, Unsuitable> {
        let pending = events.len() * self.0 / 100;
        if pending == 0 {
            return Err(Unsuitable::new("that is less than one entry"));
        }
        let mut stream = events.to_stream(Config::new())?;
        let log_bytes = stream.heap_bytes();
        let mut group = stream.create_group(GROUP, Position::START).map_err(Unsuitable::new)?;
        for (delivered, consumer) in (0..pending).step_by(10).zip(CONSUMERS.iter().cycle()) {
            group.read(consumer, (pending - delivered).min(10), Events::id(delivered).ms);
        }
        Ok((stream.into(), log_bytes))
    }

    fn heap_bytes(&self, (stream, log_bytes): &Self::Built) -> usize {
        stream.heap_bytes() - log_bytes
    }

    fn contents(&self, (stream, _): &Self::Built) -> Contents {
        Contents::bookkeeping(stream.group(GROUP).map_or(0, |group| group.pending_len()))
    }

    fn operate(&self, (stream, _): &mut Self::Built, events: &Events, timer: &mut Timer) {
        let Ok(mut group) = stream.group_mut(GROUP) else { return };
        let (pending, now) = (group.as_group().pending_len(), Events::id(events.len()).ms);
        let mut consumers = CONSUMERS.iter().cycle();
        timer.time("claim", |at| {
            Some(group.claim(consumers.next()?, [Events::id(at % pending)], Claim::default(), now))
        });
        timer.time("ack and redeliver", |at| {
            let (id, consumer) = (Events::id(at % pending), consumers.next()?);
            Some((group.ack(id), group.claim(consumer, [id], Claim::default().force(), now)))
        });
    }
}
