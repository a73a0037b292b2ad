//! The items of a list.

use quicklist::{ChunkSize, Config};

use super::{Sealed, Texts};
use crate::encodings::{QuickList, Spec, VecDeque};
use crate::input::Table;
use crate::{Comparison, Data, Error, Reading, Separator};

/// The items of a list. Generated ones are 16 bytes, such as `job:000000001234`.
///
/// ```
/// let items = lab::Items::from_iter(["job:1", "job:2"]);
/// assert_eq!(items.get(1), Some(&b"job:2"[..]));
/// ```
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

impl Sealed for Items {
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
        let lists = settings.map(|(kib, depth)| {
            QuickList(
                Config::new()
                    .with_chunk_size(ChunkSize::Bytes(kib << 10))
                    .with_compress_depth(depth),
            )
        });
        lists
            .into_iter()
            .fold(comparison, Comparison::with)
            .with(QuickList(Config::new()))
            .with(VecDeque)
    }

    fn add_spec(comparison: Comparison<Self>, spec: Spec) -> Option<Comparison<Self>> {
        match spec {
            Spec::QuickList(encoding) => Some(comparison.with_new(encoding)),
            _ => None,
        }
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
