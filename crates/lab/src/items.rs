//! Lists: quicklists in several settings, and a plain deque.

use std::collections::VecDeque;
use std::hint::black_box;

use quicklist::{ChunkSize, Config, QuickList};

use crate::data::Kind;
use crate::input::Table;
use crate::texts::Texts;
use crate::{Comparison, Contents, Data, Encoding, Error, Reading, Separator, Timer, Unsuitable};

/// The items of a list. Generated ones are 16 bytes, such as `job:000000001234`.
#[derive(Clone, Debug)]
pub struct Items {
    texts: Texts,
    origin: String,
}

impl Items {
    /// The item at a position.
    #[inline]
    pub fn get(&self, position: usize) -> Option<&[u8]> {
        self.texts.get(position)
    }

    /// The items, in order.
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> + Clone {
        self.texts.iter()
    }
}

impl Kind for Items {
    fn parse(text: &[u8], reading: &Reading) -> Result<Self, Error> {
        let mut texts = Texts::default();
        // An item may hold anything, so lines are cut up only on request, or if there is just one.
        let is_cut_up = !reading.columns.is_empty() || !text.trim_ascii().contains(&b'\n');
        let found = is_cut_up.then(|| reading.separator_in(text).unwrap_or(Separator::Comma));
        let separator = reading.separator.or(found).unwrap_or(Separator::Newline);
        let table = Table::open(text, reading, separator, &[])?;
        let origin = table.for_each_value(|cell| {
            texts.push(cell.text);
            Ok(())
        })?;
        Ok(Self { texts, origin })
    }

    fn from_numbers(numbers: impl Iterator<Item = u64>, origin: String) -> Self {
        Self { texts: numbers.map(|number| format!("job:{number:012}")).collect(), origin }
    }

    fn add_encodings(comparison: Comparison<Self>) -> Comparison<Self> {
        let settings = [(1, 0), (8, 0), (16, 0), (64, 0), (8, 1), (8, 8), (64, 1)];
        let chunked = |all: Comparison<Self>, (kib, depth)| all.with(Chunked { kib, depth });
        settings.into_iter().fold(comparison, chunked).with(Plain)
    }
}

impl Data for Items {
    fn len(&self) -> usize {
        self.texts.len()
    }

    fn first(&self, len: usize) -> Self {
        Self { texts: self.iter().take(len).collect(), origin: self.origin.clone() }
    }

    fn origin(&self) -> &str {
        &self.origin
    }
}

/// Items of one's own.
impl<T: AsRef<[u8]>> FromIterator<T> for Items {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self { texts: items.into_iter().collect(), origin: "given by the program".to_owned() }
    }
}

/// Reads a byte of an item, so that its memory has to be reached.
#[inline]
fn touch(item: &[u8]) {
    black_box(item.last().copied());
}

struct Chunked {
    kib: usize,
    depth: u16,
}

impl Encoding<Items> for Chunked {
    type Built = QuickList;

    fn name(&self) -> String {
        match self.depth {
            0 => format!("{} KiB chunks", self.kib),
            depth => format!("{} KiB chunks, LZ4 past {depth}", self.kib),
        }
    }

    fn build(&self, items: &Items) -> Result<QuickList, Unsuitable> {
        let config = Config::new().with_chunk_size(ChunkSize::Bytes(self.kib << 10));
        let mut list = QuickList::with_config(config.with_compress_depth(self.depth));
        items.iter().try_for_each(|item| list.push_back(item)).map_err(Unsuitable::new)?;
        Ok(list)
    }

    fn heap_bytes(&self, list: &QuickList) -> usize {
        list.heap_bytes()
    }

    fn contents(&self, list: &QuickList) -> Contents {
        Contents::list(list)
    }

    fn operate(&self, list: &mut QuickList, items: &Items, timer: &mut Timer) {
        timer.time("index", |at| list.get(at).map(|item| touch(&item)));
        timer.time("range of 100", |at| list.range(at..).take(100).for_each(|item| touch(&item)));
        timer.time("insert and remove", |at| {
            (items.get(at).map(|item| list.insert(at, item)), list.remove_range(at..=at))
        });
        let mut arriving = items.iter().cycle();
        timer.time("push and pop", |_| {
            (
                arriving.next().map(|item| list.push_back(item)),
                list.pop_front().map(|it| touch(&it)),
            )
        });
    }
}

struct Plain;

type Deque = VecDeque<Box<[u8]>>;

impl Encoding<Items> for Plain {
    type Built = Deque;

    fn name(&self) -> String {
        "VecDeque".to_owned()
    }

    fn build(&self, items: &Items) -> Result<Deque, Unsuitable> {
        let mut deque = Deque::new();
        items.iter().for_each(|item| deque.push_back(item.into()));
        Ok(deque)
    }

    fn heap_bytes(&self, deque: &Deque) -> usize {
        deque.capacity() * size_of::<Box<[u8]>>()
            + deque.iter().map(|item| item.len()).sum::<usize>()
    }

    fn contents(&self, deque: &Deque) -> Contents {
        Contents::list(deque)
    }

    fn operate(&self, deque: &mut Deque, items: &Items, timer: &mut Timer) {
        timer.time("index", |at| deque.get(at).map(|item| touch(item)));
        timer.time("range of 100", |at| deque.range(at..).take(100).for_each(|item| touch(item)));
        timer.time("insert and remove", |at| {
            (items.get(at).map(|item| deque.insert(at, item.into())), deque.remove(at))
        });
        let mut arriving = items.iter().cycle();
        timer.time("push and pop", |_| {
            (
                arriving.next().map(|item| deque.push_back(item.into())),
                deque.pop_front().map(|it| touch(&it)),
            )
        });
    }
}
