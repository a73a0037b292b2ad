//! The entries of a stream.

use stream_log::{Config, Id};

use super::{Sealed, Texts};
use crate::encodings::{Backlog, Spec, Stream};
use crate::input::Table;
use crate::{Comparison, Data, Error, Reading, Separator};

/// The entries of a stream, which all have the same fields. They arrive at ten a millisecond.
///
/// Generated ones have a user, an action and an amount, and the shape is that of the users.
///
/// ```
/// use lab::{Data, Events, Reading};
///
/// let events = Events::read(&b"user,total\nann,3\nbo,4\n"[..], &Reading::new())?;
/// assert_eq!(events.fields(1).next(), Some((&b"user"[..], &b"bo"[..])));
/// # Ok::<(), lab::Error>(())
/// ```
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

    pub(crate) fn id(position: usize) -> Id {
        Id { ms: 1_700_000_000_000 + position as u64 / 10, seq: position as u64 % 10 }
    }
}

impl Sealed for Events {
    fn parse(text: &[u8], reading: &Reading) -> Result<Self, Error> {
        let separator = reading.separator_in(text).unwrap_or(Separator::Comma);
        let table = Table::open(text, reading, separator, &[])?;
        let columns = table.chosen_columns()?;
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
        let unlimited = Config::new().with_max_block_bytes(0);
        let blocks =
            [10, 30, 100, 300, 1000].map(|len| Stream(unlimited.with_max_block_entries(len)));
        let backlogs = [1, 10, 100].map(|percent| Backlog { percent });
        backlogs
            .into_iter()
            .fold(blocks.into_iter().fold(comparison, Comparison::with), Comparison::with)
    }

    fn add_spec(comparison: Comparison<Self>, spec: Spec) -> Option<Comparison<Self>> {
        match spec {
            Spec::Stream(encoding) => Some(comparison.with_new(encoding)),
            Spec::Backlog(encoding) => Some(comparison.with_new(encoding)),
            _ => None,
        }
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
