//! The rows of a table, each with a key and a score.

use std::io::Read;

use crate::data::{Texts, parse_score, refuse_rounded};
use crate::input::{Table, excerpt, text_of};
use crate::{Error, Reading, Separator, Unsuitable};

/// The rows of a table. Each has a key, a score, and a value for each other column.
///
/// ```
/// let file = &b"id,name\n1,ann\n2,bo\n"[..];
/// let records = lab::Records::read(file, &lab::Reading::new(), None, None)?;
/// assert_eq!(records.len(), 2);
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Records {
    /// The key's heading, and then the others.
    pub(super) names: Vec<Vec<u8>>,
    /// Row after row, each starting with its key.
    values: Texts,
    scores: Vec<f64>,
    /// The heading of the scores, unless they are the rows' positions.
    pub(super) scored_by: Option<String>,
    /// Names the first key that is no bit offset.
    pub(super) not_offset: Option<Unsuitable>,
    pub(super) origin: String,
}

impl Records {
    /// Reads the columns that `reading` names, or else all.
    ///
    /// `key` and `score` are headings or numbers from 1. The key is by default the first column that
    /// is read. The score is by default the column headed `score`, or else the row's position.
    ///
    /// # Errors
    ///
    /// Names the line and column of a bad value, or what is unclear about the file.
    pub fn read(
        source: impl Read,
        reading: &Reading,
        key: Option<&str>,
        score: Option<&str>,
    ) -> Result<Self, Error> {
        let text = text_of(source)?;
        let separator = reading.separator_in(&text).unwrap_or(Separator::Comma);
        let headings =
            Vec::from_iter(key.into_iter().chain(score).filter(|it| it.parse::<usize>().is_err()));
        let table = Table::open(&text, reading, separator, &headings)?;
        let mut columns = table.chosen_columns()?;
        let key = match key {
            Some(name) => table.column(name)?,
            None => *columns.first().ok_or(Error::Empty)?,
        };
        let score = score.map(|name| table.column(name)).transpose()?;
        let score = score.or_else(|| table.column("score").ok().filter(|&it| it != key));
        columns.retain(|&column| column != key);
        columns.insert(0, key);

        let (mut values, mut scores, mut not_offset) = (Texts::default(), Vec::new(), None);
        table.for_each_row(|row| {
            let key = row.cell(key);
            if key.text.is_empty() {
                return Err(key.error("is empty, where a key belongs"));
            }
            refuse_rounded(key)?;
            if not_offset.is_none()
                && dict::Item::new(key.text).to_int().is_none_or(|it| u32::try_from(it).is_err())
            {
                not_offset =
                    Some(Unsuitable::new(key.error("is not an integer from 0 to 4294967295")));
            }
            let position = Ok(scores.len() as f64);
            scores.push(score.map_or(position, |column| parse_score(row.cell(column), separator))?);
            columns.iter().for_each(|&column| values.push(row.cell(column).text));
            Ok(())
        })?;
        if scores.is_empty() {
            return Err(Error::Empty);
        }
        Ok(Self {
            names: columns.iter().map(|&column| table.heading(column)).collect(),
            values,
            scores,
            scored_by: score.map(|column| excerpt(&table.heading(column))),
            not_offset,
            origin: table.describe(Some(&columns)),
        })
    }

    /// The number of rows.
    #[allow(clippy::len_without_is_empty, reason = "it is never empty")]
    pub fn len(&self) -> usize {
        self.scores.len()
    }

    /// Each row's values, starting with its key, and its score.
    pub(super) fn rows(&self) -> impl Iterator<Item = (Vec<&[u8]>, f64)> {
        let mut values = self.values.iter();
        self.scores
            .iter()
            .map(move |&score| (values.by_ref().take(self.names.len()).collect(), score))
    }
}
