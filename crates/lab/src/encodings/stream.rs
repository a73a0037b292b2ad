//! Streams: the log, and the pending list.

use std::hint::black_box;

use stream_log::{Claim, Config, Entry, NewId, Position, Trim};

use crate::{Contents, Data, Encoding, Events, Timer, Unsuitable};

#[inline]
fn touch(entry: Entry<'_>) {
    entry.fields().for_each(|(name, value)| _ = black_box((name.len(), value.last().copied())));
}

/// A stream of [`Events`].
///
/// ```
/// use lab::{Comparison, Data, Events, Shape, encodings};
///
/// let data = Events::generate(Shape::Rising, 100, 1)?;
/// let comparison = Comparison::empty().with(encodings::Stream(lab::stream_log::Config::new()));
/// assert_eq!(comparison.without_timing().run(&data)?.rows()[0].encoding, "blocks of 100 or 4096 bytes");
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream(pub Config);

impl Encoding<Events> for Stream {
    type Built = stream_log::Stream;

    fn name(&self) -> String {
        match (self.0.max_block_entries(), self.0.max_block_bytes()) {
            (Some(entries), None) => format!("blocks of {entries}"),
            (Some(entries), Some(bytes)) => format!("blocks of {entries} or {bytes} bytes"),
            (None, Some(bytes)) => format!("blocks of {bytes} bytes"),
            (None, None) => "one block".to_owned(),
        }
    }

    fn build(&self, events: &Events) -> Result<Self::Built, Unsuitable> {
        let mut stream = stream_log::Stream::with_config(self.0);
        for position in 0..events.len() {
            let now = Events::id(position).ms;
            stream.append(NewId::Auto(now), events.fields(position)).map_err(Unsuitable::new)?;
        }
        Ok(stream)
    }

    fn heap_bytes(&self, stream: &stream_log::Stream) -> usize {
        stream.heap_bytes()
    }

    fn contents(&self, stream: &stream_log::Stream) -> Contents {
        Contents::stream(stream.iter().map(|entry| entry.fields()))
    }

    fn operate(&self, stream: &mut stream_log::Stream, events: &Events, timer: &mut Timer) {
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

/// The pending list (PEL) of a group of ten consumers on a stream of [`Events`]. Its bytes leave out the log.
///
/// ```
/// use lab::{Comparison, Data, Events, Shape, encodings};
///
/// let events = Events::generate(Shape::Rising, 100, 1)?;
/// let comparison = Comparison::new().with(encodings::Backlog { percent: 25 });
/// let report = comparison.without_timing().run(&events)?;
/// assert_eq!(report.rows().last().unwrap().result.as_ref().unwrap().elements, 25);
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backlog {
    /// How much of the stream has been delivered and not acknowledged, up to 100.
    pub percent: usize,
}

const GROUP: &str = "workers";
const CONSUMERS: [&str; 10] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];

impl Encoding<Events> for Backlog {
    /// The stream, and the bytes that it had before the group.
    type Built = (Box<stream_log::Stream>, usize);

    fn name(&self) -> String {
        format!("PEL, {}% pending", self.percent)
    }

    fn build(&self, events: &Events) -> Result<Self::Built, Unsuitable> {
        let pending = events.len() * self.percent.min(100) / 100;
        if pending == 0 {
            return Err(Unsuitable::new("that is less than one entry"));
        }
        let mut stream = Stream(Config::new()).build(events)?;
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

    fn free(&self, mut built: Self::Built) -> Option<Self::Built> {
        built.0.remove_group(GROUP);
        Some(built)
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
