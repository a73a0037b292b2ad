//! Sorted sets: packed, classic and blocked.

use std::hint::black_box;

use skiplist_zset::{Config, LevelProbability, SortedSet};

use crate::data::Kind;
use crate::input::{Cell, Table, number};
use crate::texts::Texts;
use crate::{
    Comparison, Contents, Data, Encoding, Error, Reading, Separator, Timer, Unsuitable, figures,
};

/// Members with scores. A member that comes again takes its later score.
///
/// Generated members are 16 bytes, such as `user:00000001234`, and the shape is that of the scores.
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

fn score(cell: Cell<'_>, separator: Separator) -> Result<f64, Error> {
    // Spreadsheets separate by semicolons where the comma is the decimal mark.
    let with_decimal_comma = || {
        let pointed = cell.text.iter().map(|&byte| if byte == b',' { b'.' } else { byte });
        number(&Vec::from_iter(pointed)).filter(|_| separator == Separator::Semicolon)
    };
    let problem = "is not a score; write a number with a decimal point and no other marks";
    number(cell.text).or_else(with_decimal_comma).ok_or_else(|| cell.error(problem))
}

impl Kind for Scores {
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
            scores.push(score(points, separator)?);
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
        comparison
            .with(Ordering::Packed)
            .with(Ordering::Classic(LevelProbability::Half))
            .with(Ordering::Classic(LevelProbability::Quarter))
            .with(Ordering::Classic(LevelProbability::Eighth))
            .with(Ordering::Blocked(32))
            .with(Ordering::Blocked(64))
            .with(Ordering::Blocked(128))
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

#[derive(Clone, Copy)]
enum Ordering {
    Packed,
    Classic(LevelProbability),
    /// Holds the number of entries in a block.
    Blocked(usize),
}

/// Building a packed set takes quadratic time.
const MAX_PACKED: usize = 10_000;

impl Encoding<Scores> for Ordering {
    type Built = SortedSet;

    fn name(&self) -> String {
        match self {
            Self::Packed => "packed".to_owned(),
            Self::Classic(probability) => format!("classic, p = 1/{}", probability.one_in()),
            Self::Blocked(entries) => format!("blocked, {entries} a block"),
        }
    }

    fn build(&self, scores: &Scores) -> Result<SortedSet, Unsuitable> {
        use skiplist_zset::Encoding::{Blocked, Classic, Packed};
        let mut set = SortedSet::with_config(match *self {
            Self::Packed if scores.len() > MAX_PACKED => {
                let limit = figures::whole(MAX_PACKED);
                let reason = format!(
                    "each write passes over the whole set, so it is tried up to {limit} rows"
                );
                return Err(Unsuitable::new(reason));
            }
            Self::Packed => Config::pinned(Packed),
            Self::Classic(probability) => {
                Config::pinned(Classic).with_level_probability(probability)
            }
            Self::Blocked(entries) => Config::pinned(Blocked).with_block_len(entries),
        });
        for (member, score) in scores.iter() {
            set.insert(member, score).map_err(Unsuitable::new)?;
        }
        Ok(set)
    }

    fn heap_bytes(&self, set: &SortedSet) -> usize {
        set.heap_bytes()
    }

    fn contents(&self, set: &SortedSet) -> Contents {
        Contents::sorted_set(set)
    }

    fn operate(&self, set: &mut SortedSet, scores: &Scores, timer: &mut Timer) {
        timer.time("score", |at| scores.get(at).map(|(member, _)| set.score(member)));
        timer.time("rank", |at| scores.get(at).map(|(member, _)| set.rank(member)));
        timer.time("range of 100", |at| {
            for (member, score) in
                set.range_by_score(scores.scores[at]..).into_iter().flatten().take(100)
            {
                black_box((member.last().copied(), score));
            }
        });
        // A member takes the score of the one before it, so the scores keep their spread.
        let mut next_score = scores.scores[0];
        timer.time("update", |at| {
            let (member, score) = scores.get(at)?;
            set.insert(member, std::mem::replace(&mut next_score, score)).ok()
        });
    }
}
