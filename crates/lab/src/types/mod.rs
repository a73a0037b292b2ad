//! The same records in each of Redis's types.

mod records;
mod report;

use std::collections::HashSet;

use commands::Console;
use kv::Keyspace;

pub use records::Records;
pub use report::{Keeps, TypesReport, TypesRow};

use crate::input::excerpt;
use crate::settings::{Settings, setting_methods};
use crate::{Events, Provenance, Unsuitable, heap};

/// The key of a collection, and the prefix of a key for each record.
const KEY: &[u8] = b"data";
const PREFIX: &[u8] = b"data:";

/// Stores [`Records`] in an empty keyspace in each way that Redis's types allow, and measures its bytes.
///
/// ```
/// let file = &b"id,name\n1,ann\n2,bo\n"[..];
/// let records = lab::Records::read(file, &lab::Reading::new(), Some("id"), None)?;
/// let report = lab::TypesStudy::new().run(&records);
/// assert!(report.rows().iter().all(|row| row.bytes.is_ok()));
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Debug)]
pub struct TypesStudy {
    config: kv::Config,
    settings: Settings,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Strings,
    Hashes,
    OneHash,
    List,
    Set,
    SortedSet,
    Stream,
    Bitmap,
    Sketch,
}

impl Layout {
    /// Each with its name, what it keeps, and what it can answer.
    const ALL: [(Self, &str, Keeps, &str); 9] = [
        (Self::Strings, "strings", Keeps::LastRecords, "a record by key, each with its own TTL"),
        (
            Self::Hashes,
            "hashes",
            Keeps::LastRecords,
            "a record or one field by key, each with its own TTL",
        ),
        (Self::OneHash, "one hash", Keeps::LastRecords, "a record by key; how many keys"),
        (Self::List, "list", Keeps::Records, "records by position; the oldest and the newest"),
        (Self::Set, "set", Keeps::Keys, "is a key there; how many; unions and intersections"),
        (
            Self::SortedSet,
            "sorted set",
            Keeps::Scores,
            "a key's score and rank; keys by score; how many",
        ),
        (
            Self::Stream,
            "stream",
            Keeps::Records,
            "records by time of arrival; delivery to consumer groups",
        ),
        (Self::Bitmap, "bitmap", Keeps::Keys, "is a key there; how many; unions and intersections"),
        (
            Self::Sketch,
            "sketch",
            Keeps::Count,
            "about how many keys, with a standard error of 0.81%; unions",
        ),
    ];

    /// The command that stores a row. Where a record is one string, tabs lie between its values.
    fn command(
        self,
        names: &[Vec<u8>],
        position: usize,
        row: &[&[u8]],
        score: f64,
    ) -> Vec<Vec<u8>> {
        let words = |words: &[&[u8]]| Vec::from_iter(words.iter().map(|word| word.to_vec()));
        let (key, rest) = (row[0], &row[1..]);
        let fields = |from| {
            names
                .iter()
                .zip(row)
                .skip(from)
                .flat_map(|(name, value)| [name.clone(), value.to_vec()])
        };
        match self {
            Self::Strings => words(&[b"SET", &[PREFIX, key].concat(), &rest.join(&b'\t')]),
            // A hash needs a field, so a record that is only a key keeps that as one.
            Self::Hashes => words(&[b"HSET", &[PREFIX, key].concat()])
                .into_iter()
                .chain(fields(rest.len().min(1)))
                .collect(),
            Self::OneHash => words(&[b"HSET", KEY, key, &rest.join(&b'\t')]),
            Self::List => words(&[b"RPUSH", KEY, &row.join(&b'\t')]),
            Self::Set => words(&[b"SADD", KEY, key]),
            Self::SortedSet => words(&[b"ZADD", KEY, format!("{score:e}").as_bytes(), key]),
            Self::Stream => {
                let id = Events::id(position).to_string();
                words(&[b"XADD", KEY, id.as_bytes()]).into_iter().chain(fields(0)).collect()
            }
            Self::Bitmap => words(&[b"SETBIT", KEY, key, b"1"]),
            Self::Sketch => words(&[b"PFADD", KEY, key]),
        }
    }
}

impl TypesStudy {
    /// Under the keyspace's default encodings.
    pub fn new() -> Self {
        Self { config: kv::Config::default(), settings: Settings::new(None) }
    }

    /// Under other encodings.
    #[must_use]
    pub fn with_config(self, config: kv::Config) -> Self {
        Self { config, ..self }
    }

    setting_methods!("records");

    /// Measures each type, holding one at a time.
    pub fn run(&self, records: &Records) -> TypesReport {
        let row = |(layout, encoding, keeps, answers)| {
            (self.settings.progress)(encoding, records.len());
            TypesRow {
                encoding,
                bytes: self.settings.seeded(|| self.bytes(layout, records)),
                keeps,
                answers,
            }
        };
        TypesReport {
            rows: Layout::ALL.map(row).into(),
            records: records.len(),
            keys: HashSet::<&[u8]>::from_iter(records.rows().map(|(row, _)| row[0])).len(),
            origin: format!(
                "{}; keyed by {:?}, scored by {}",
                records.origin,
                excerpt(&records.names[0]),
                records
                    .scored_by
                    .as_ref()
                    .map_or("position".to_owned(), |name| format!("{name:?}"))
            ),
            provenance: Provenance::new(self.settings.seed),
        }
    }

    fn bytes(&self, layout: Layout, records: &Records) -> Result<usize, Unsuitable> {
        if let (Layout::Bitmap, Some(reason)) = (layout, &records.not_offset) {
            return Err(reason.clone());
        }
        let mut console = Console::from(Keyspace::new().with_config(self.config.clone()));
        for (position, (row, score)) in records.rows().enumerate() {
            let reply = console.run(&layout.command(&records.names, position, &row, score));
            if reply.has_error() {
                return Err(Unsuitable::new(format!(
                    "record {} is refused: {reply}",
                    position + 1
                )));
            }
        }
        Ok(heap::console_bytes(&console))
    }
}

impl Default for TypesStudy {
    fn default() -> Self {
        Self::new()
    }
}
