//! Lists: quicklists, and a plain deque.

use std::hint::black_box;

use quicklist::{ChunkSize, Packing};

use crate::{Contents, Encoding, Items, Timer, Unsuitable};

/// Reads a byte of an item, so that its memory has to be reached.
#[inline]
fn touch(item: &[u8]) {
    black_box(item.last().copied());
}

/// A quicklist of [`Items`].
///
/// ```
/// use lab::{Comparison, Data, Items, Shape, encodings};
///
/// let data = Items::generate(Shape::Rising, 100, 1)?;
/// let comparison = Comparison::empty().with(encodings::QuickList(lab::quicklist::Config::new()));
/// assert_eq!(comparison.without_timing().run(&data)?.rows()[0].encoding, "automatic chunks");
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QuickList(pub quicklist::Config);

impl Encoding<Items> for QuickList {
    type Built = quicklist::QuickList;

    fn name(&self) -> String {
        let mut name = match self.0.chunk_size() {
            // A request for 64 KiB gives the largest size, which is a byte less.
            ChunkSize::Bytes(0xffff) => "64 KiB chunks".to_owned(),
            ChunkSize::Bytes(bytes) if bytes.is_multiple_of(1024) => {
                format!("{} KiB chunks", bytes >> 10)
            }
            ChunkSize::Bytes(bytes) => format!("{bytes}-byte chunks"),
            ChunkSize::Items(items) => format!("{items}-item chunks"),
            _ => "automatic chunks".to_owned(),
        };
        if self.0.compress_depth() > 0 {
            name += &format!(", LZ4 past {}", self.0.compress_depth());
        }
        if self.0.packing() == Packing::Slotted {
            name += ", slotted";
        }
        name
    }

    fn build(&self, items: &Items) -> Result<Self::Built, Unsuitable> {
        let mut list = quicklist::QuickList::with_config(self.0);
        items.iter().try_for_each(|item| list.push_back(item)).map_err(Unsuitable::new)?;
        Ok(list)
    }

    fn heap_bytes(&self, list: &quicklist::QuickList) -> usize {
        list.heap_bytes()
    }

    fn contents(&self, list: &quicklist::QuickList) -> Contents {
        Contents::list(list)
    }

    fn operate(&self, list: &mut quicklist::QuickList, items: &Items, timer: &mut Timer) {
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

/// [`Items`] in the standard library's `VecDeque<Box<[u8]>>`.
///
/// ```
/// use lab::{Comparison, Data, Items, Shape, encodings};
///
/// let data = Items::generate(Shape::Rising, 100, 1)?;
/// let comparison = Comparison::empty().with(encodings::VecDeque);
/// assert_eq!(comparison.without_timing().run(&data)?.rows()[0].encoding, "VecDeque");
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VecDeque;

type Deque = std::collections::VecDeque<Box<[u8]>>;

impl Encoding<Items> for VecDeque {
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
