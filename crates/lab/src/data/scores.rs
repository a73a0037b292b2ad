//! The members and scores of a sorted set.

use skiplist_zset::{Config, LevelProbability};

use super::{Sealed, Texts, refuse_rounded};
use crate::encodings::{SortedSet, Spec};
use crate::input::{Cell, Table, number};
use crate::{Comparison, Data, Error, Reading, Separator};

/// Members with scores. A member that comes again takes its later score.
///
/// Generated members are 16 bytes, such as `user:00000001234`, and the shape is that of the scores.
///
/// ```
/// use lab::{Data, Reading, Scores};
///
/// let scores = Scores::read(&b"player,points\nann,1.5\nbo,2\n"[..], &Reading::new())?;
/// assert_eq!(scores.get(0), Some((&b"ann"[..], 1.5)));
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scores {
    members: Texts,
    scores: Vec<f64>,
    origin: String,
}

impl Scores {
    /// The member and score at a position.
    #[inline]
    pub fn get(&self, position: usize) -> Option<(&[u8], f64)> {
        Some((self.members.get(position)?, self.scores[position]))
    }

    /// The members with their scores, in the order given.
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], f64)> + Clone {
        self.members.iter().zip(self.scores.iter().copied())
    }
}

/// The columns of members and of scores: those asked for, those so headed, or the only two.
fn choose_columns(table: &Table<'_>, reading: &Reading) -> Result<[usize; 2], Error> {
    let (expected, columns) = ("two columns, of members and of scores", table.columns());
    match (&reading.columns[..], &columns[..], table.column("member"), table.column("score")) {
        ([member, score], ..) => Ok([table.column(member)?, table.column(score)?]),
        (asked @ [_, ..], ..) => Err(Error::ColumnCount { expected, found: asked.len() }),
        (_, _, Ok(member), Ok(score)) => Ok([member, score]),
        (_, &[left, right], _, score) => {
            let guess = || table.is_numeric(left) && !table.is_numeric(right);
            let score_is_left = score.map_or_else(|_| guess(), |score| score == left);
            Ok(if score_is_left { [right, left] } else { [left, right] })
        }
        (_, [] | [_], ..) => Err(Error::ColumnCount { expected, found: columns.len() }),
        _ => Err(table.columns_needed("members and scores")),
    }
}

pub(crate) fn parse_score(cell: Cell<'_>, separator: Separator) -> Result<f64, Error> {
    // Spreadsheets separate by semicolons where the comma is the decimal mark.
    let with_decimal_comma = || {
        let pointed = cell.text.iter().map(|&byte| if byte == b',' { b'.' } else { byte });
        number(&Vec::from_iter(pointed)).filter(|_| separator == Separator::Semicolon)
    };
    let problem = "is not a score; write a number with a decimal point and no other marks";
    number(cell.text).or_else(with_decimal_comma).ok_or_else(|| cell.error(problem))
}

impl Sealed for Scores {
    fn parse(text: &[u8], reading: &Reading) -> Result<Self, Error> {
        let separator = reading.separator_in(text).unwrap_or(Separator::Space);
        let table = Table::open(text, reading, separator, &["member", "score"])?;
        let columns = choose_columns(&table, reading)?;
        let (mut members, mut scores) = (Texts::default(), Vec::new());
        table.for_each_row(|row| {
            let [member, points] = columns.map(|column| row.cell(column));
            if member.text.is_empty() {
                return Err(member.error("is empty, where a member belongs"));
            }
            refuse_rounded(member)?;
            scores.push(parse_score(points, separator)?);
            members.push(member.text);
            Ok(())
        })?;
        Ok(Self { members, scores, origin: table.describe(Some(&columns)) })
    }

    fn from_numbers(numbers: impl Iterator<Item = u64>, origin: String) -> Self {
        let scores = Vec::from_iter(numbers.map(|number| number as f64));
        Self {
            members: (0..scores.len()).map(|n| format!("user:{n:011}")).collect(),
            scores,
            origin,
        }
    }

    fn add_encodings(comparison: Comparison<Self>) -> Comparison<Self> {
        use LevelProbability::{Eighth, Half, Quarter};
        use skiplist_zset::Encoding::{Blocked, Classic, Packed};
        let classic =
            [Half, Quarter, Eighth].map(|it| Config::pinned(Classic).with_level_probability(it));
        let blocked = [32, 64, 128].map(|len| Config::pinned(Blocked).with_block_len(len));
        let all = [Config::pinned(Packed)].into_iter().chain(classic).chain(blocked);
        all.map(SortedSet).fold(comparison, Comparison::with)
    }

    fn add_spec(comparison: Comparison<Self>, spec: Spec) -> Option<Comparison<Self>> {
        match spec {
            Spec::SortedSet(encoding) => Some(comparison.with_new(encoding)),
            _ => None,
        }
    }
}

impl Data for Scores {
    fn len(&self) -> usize {
        self.scores.len()
    }

    fn first(&self, len: usize) -> Self {
        Self { origin: self.origin.clone(), ..self.iter().take(len).collect() }
    }

    fn origin(&self) -> &str {
        &self.origin
    }
}

/// Members and scores of one's own.
impl<M: AsRef<[u8]>> FromIterator<(M, f64)> for Scores {
    fn from_iter<I: IntoIterator<Item = (M, f64)>>(entries: I) -> Self {
        let mut scores = Vec::new();
        let members =
            entries.into_iter().inspect(|entry| scores.push(entry.1)).map(|entry| entry.0);
        Self { members: members.collect(), scores, origin: "given by the program".to_owned() }
    }
}
