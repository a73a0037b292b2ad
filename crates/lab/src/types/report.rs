//! The bytes of the same records in each type.

use std::fmt;

use crate::output::format::{bytes, rounded, table, whole};
use crate::output::output_methods;
use crate::output::plot::Figure;
use crate::output::records::Record;
use crate::ranking::is_worth_estimating;
use crate::{Provenance, Unsuitable};

/// What a [`TypesStudy`](crate::TypesStudy) found. It displays as one table.
///
/// As JSON or CSV, a row has the fields of [`TypesRow`], `records`, `keys`, `bytes_per_record`,
/// `unsuitable`, and the fields of the [`Provenance`].
///
/// ```
/// let file = &b"id,name\n1,ann\n2,bo\n"[..];
/// let records = lab::Records::read(file, &lab::Reading::new(), None, None)?;
/// let report = lab::TypesStudy::new().run(&records);
/// assert!(report.advice().starts_with("Smallest for every record, list"));
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct TypesReport {
    pub(super) rows: Vec<TypesRow>,
    pub(super) records: usize,
    /// How many are distinct.
    pub(super) keys: usize,
    pub(super) origin: String,
    pub(super) provenance: Provenance,
}

/// The records in one type.
///
/// ```
/// let file = &b"id,name\n1,ann\n2,bo\n"[..];
/// let records = lab::Records::read(file, &lab::Reading::new(), None, None)?;
/// let report = lab::TypesStudy::new().run(&records);
/// let strings = &report.rows()[0];
/// assert!(strings.encoding == "strings" && strings.answers.starts_with("a record by key"));
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TypesRow {
    /// The type: in the plural if each record has a key of its own in the keyspace.
    pub encoding: &'static str,
    /// The keyspace's memory, or why the type cannot hold the records.
    pub bytes: Result<usize, Unsuitable>,
    /// What is left of the records.
    pub keeps: Keeps,
    /// What it can answer without reading everything.
    pub answers: &'static str,
}

/// What a type keeps of the records.
///
/// ```
/// let file = &b"id,name\n1,ann\n2,bo\n"[..];
/// let records = lab::Records::read(file, &lab::Reading::new(), None, None)?;
/// let report = lab::TypesStudy::new().run(&records);
/// let lossless = report.rows().iter().filter(|row| row.keeps == lab::Keeps::Records);
/// assert!(lossless.map(|row| row.encoding).eq(["list", "stream"]));
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Keeps {
    /// Every record.
    Records,
    /// The last record of each key.
    LastRecords,
    /// Each key with its last score.
    Scores,
    /// The keys.
    Keys,
    /// An estimate of the number of keys.
    Count,
}

impl fmt::Display for Keeps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(
            ["every record", "a key's last record", "keys and scores", "keys", "an estimate"]
                [*self as usize],
        )
    }
}

impl TypesReport {
    /// A row for each type.
    pub fn rows(&self) -> &[TypesRow] {
        &self.rows
    }

    output_methods!();

    /// One line: the smallest type for each job. A sketch is named only if it saves much.
    pub fn advice(&self) -> String {
        let smallest = |wanted: &[Keeps]| {
            let rows = self.rows.iter().filter(|row| wanted.contains(&row.keeps));
            rows.filter_map(|row| Some((row.encoding, *row.bytes.as_ref().ok()?)))
                .min_by_key(|it| it.1)
        };
        let members = smallest(&[Keeps::Keys, Keeps::Scores, Keeps::LastRecords]);
        let estimate = smallest(&[Keeps::Count])
            .filter(|it| members.is_some_and(|exact| is_worth_estimating(exact.1, it.1)));
        let jobs = [
            ("for every record", smallest(&[Keeps::Records])),
            ("for a record by key", smallest(&[Keeps::LastRecords])),
            ("for membership and an exact count", members),
            ("for an estimated count", estimate),
        ];
        let picks = jobs.into_iter().filter_map(|(job, pick)| {
            pick.map(|(name, size)| format!("{job}, {name} in {}", bytes(size)))
        });
        format!("Smallest {}.", Vec::from_iter(picks).join("; "))
    }

    fn title(&self) -> String {
        format!("{} records with {} distinct keys", whole(self.records), whole(self.keys))
    }

    fn each(&self, bytes: usize) -> f64 {
        bytes as f64 / self.records as f64
    }

    fn records(&self) -> Vec<Record> {
        let record = |row: &TypesRow| {
            let bytes = row.bytes.as_ref().ok().copied();
            Record::new(row.encoding)
                .with("records", self.records)
                .with("keys", self.keys)
                .with("bytes", bytes)
                .with("bytes_per_record", bytes.map(|bytes| self.each(bytes)))
                .with("keeps", row.keeps.to_string())
                .with("answers", row.answers)
                .with("unsuitable", row.bytes.as_ref().err().map(ToString::to_string))
        };
        self.rows.iter().map(record).collect()
    }

    fn figure(&self) -> Figure {
        let bar = |row: &TypesRow| {
            Some((format!("{}: {}", row.encoding, row.keeps), self.each(*row.bytes.as_ref().ok()?)))
        };
        Figure::bars(self.title(), "bytes per record", self.rows.iter().filter_map(bar).collect())
    }
}

impl fmt::Display for TypesReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Data: {}.\n{}\n\n{}", self.origin, self.provenance, self.title())?;
        let cells = |row: &TypesRow| {
            let bytes = *row.bytes.as_ref().ok()?;
            Some(vec![
                row.encoding.to_owned(),
                row.keeps.to_string(),
                row.answers.to_owned(),
                whole(bytes),
                rounded(self.each(bytes)),
            ])
        };
        let header = ["encoding", "keeps", "answers", "bytes", "each"];
        writeln!(f, "\n{}\n", table(3, header, self.rows.iter().filter_map(cells)))?;
        for row in &self.rows {
            if let Err(reason) = &row.bytes {
                writeln!(f, "Unsuitable: {}; {reason}.", row.encoding)?;
            }
        }
        f.write_str(&self.advice())
    }
}
