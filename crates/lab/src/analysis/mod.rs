//! What takes the room in an RDB file.

mod text;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::io::Read;

use kv::ValueRef;
use rdb::{Content, Entry, Part, Reader, Unsupported};
use serde::Serialize;

use crate::Error;

/// Keys whose prefix comes after this many others are counted together.
const MAX_PREFIXES: usize = 100_000;
/// Longer keys and prefixes are cut short.
const MAX_NAME_BYTES: usize = 200;

/// Reads a dump of Redis or Valkey, holding one value in memory at a time.
///
/// ```
/// let file: &[u8] = b"REDIS0004\xfe\x00\x00\x06user:1\x03ann\x00\x06user:2\x02bo\xff";
/// let analysis = lab::Analyzer::new().run(file)?;
/// let users = &analysis.by_prefix[0];
/// assert_eq!((users.name.as_str(), users.keys, users.bytes), ("user:", 2, 23));
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Analyzer {
    top: usize,
    delimiter: String,
}

/// What a dump holds. It displays as tables. All bytes are bytes of the file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Analysis {
    /// The file's format and version.
    pub format: String,
    /// The length of the file.
    pub file_bytes: u64,
    /// The number of keys.
    pub keys: u64,
    /// How many of them have a deadline, which may have passed.
    pub keys_with_deadline: u64,
    /// The bytes of all keys with their values.
    pub bytes: u64,
    /// Each database. Every list has the most bytes first.
    pub by_database: Vec<Share>,
    /// Each type. A module's types go by their own names.
    pub by_type: Vec<Share>,
    /// Each type with each of its encodings.
    pub by_encoding: Vec<Share>,
    /// The biggest prefixes, and last all the others together.
    pub by_prefix: Vec<Share>,
    /// The biggest keys.
    pub biggest: Vec<BigKey>,
}

/// Keys that have something in common.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Share {
    /// What they have in common. Control characters and bytes that are not UTF-8 are escaped.
    pub name: String,
    /// How many there are.
    pub keys: u64,
    /// Their bytes, with their values.
    pub bytes: u64,
}

/// One of the biggest keys.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct BigKey {
    /// Its bytes, with its value.
    pub bytes: u64,
    /// The key, or its first 200 bytes. Control characters and bytes that are not UTF-8 are escaped.
    pub key: String,
    /// The number of its database.
    pub database: u64,
    /// Its type.
    #[serde(rename = "type")]
    pub kind: String,
    /// Its encoding in the file.
    pub encoding: String,
    /// The number of its elements, or of a string's bytes, unless its value cannot be read.
    pub len: Option<usize>,
}

impl Analyzer {
    /// Lists the 10 biggest keys and prefixes, where a prefix ends at a key's first colon.
    pub fn new() -> Self {
        Self { top: 10, delimiter: ":".to_owned() }
    }

    /// Sets how many keys and prefixes are listed.
    #[must_use]
    pub fn with_top(self, top: usize) -> Self {
        Self { top, ..self }
    }

    /// Sets the text that ends a prefix.
    #[must_use]
    pub fn with_delimiter(self, delimiter: impl Into<String>) -> Self {
        Self { delimiter: delimiter.into(), ..self }
    }

    /// Reads a whole file.
    ///
    /// # Errors
    ///
    /// [`Error::Dump`] if it cannot be read, is damaged, or has an unknown type or opcode.
    pub fn run(&self, source: impl Read) -> Result<Analysis, Error> {
        let mut reader = Reader::new(source)?;
        let [mut databases, mut kinds, mut encodings, mut prefixes] = <[Tally; 4]>::default();
        let (mut biggest, mut keys_with_deadline) = (BinaryHeap::new(), 0);
        for part in &mut reader {
            let (key, name) = match part? {
                Part::Key(entry) => {
                    keys_with_deadline += u64::from(entry.deadline.is_some());
                    (BigKey::of_entry(&entry), entry.key)
                }
                Part::Unsupported(Unsupported { content, key: Some(name), size, .. })
                    if content != Content::KeyMetadata =>
                {
                    (BigKey::of_unread(&content, &name, size), name.key)
                }
                _ => continue,
            };
            databases.add(key.database.to_string(), key.bytes);
            kinds.add(key.kind.clone(), key.bytes);
            encodings.add(format!("{}, {}", key.kind, key.encoding), key.bytes);
            prefixes.add(self.prefix(&name), key.bytes);
            biggest.push(Reverse(key));
            if biggest.len() > self.top {
                biggest.pop();
            }
        }
        let by_type = kinds.into_shares(usize::MAX);
        Ok(Analysis {
            format: reader.version().to_string(),
            file_bytes: reader.offset(),
            keys: by_type.iter().map(|share| share.keys).sum(),
            keys_with_deadline,
            bytes: by_type.iter().map(|share| share.bytes).sum(),
            by_database: databases.into_shares(usize::MAX),
            by_type,
            by_encoding: encodings.into_shares(usize::MAX),
            by_prefix: prefixes.into_shares(self.top),
            biggest: biggest.into_sorted_vec().into_iter().map(|Reverse(key)| key).collect(),
        })
    }

    fn prefix(&self, key: &[u8]) -> String {
        let delimiter = self.delimiter.as_bytes();
        match (1..=key.len()).map(|end| &key[..end]).find(|start| start.ends_with(delimiter)) {
            Some(prefix) => printable(prefix),
            None => "(no prefix)".to_owned(),
        }
    }
}

impl Default for Analyzer {
    fn default() -> Self {
        Self::new()
    }
}

impl BigKey {
    fn of_entry(entry: &Entry) -> Self {
        let value = entry.value.get();
        let len = match value {
            ValueRef::List(list) => Some(list.len()),
            ValueRef::Set(set) => Some(set.len()),
            ValueRef::SortedSet(set) => Some(set.len()),
            ValueRef::Hash(hash) => Some(hash.len()),
            ValueRef::Stream(stream) => Some(stream.len()),
            string => string.byte_len().ok(),
        };
        Self {
            bytes: entry.size,
            key: printable(&entry.key),
            database: entry.database.index() as u64,
            kind: value.kind().to_string(),
            encoding: entry.encoding.to_string(),
            len,
        }
    }

    fn of_unread(content: &Content, name: &rdb::KeyName, bytes: u64) -> Self {
        let kind = match content {
            Content::ModuleValue(name) => printable(name.as_bytes()),
            Content::Array => "array".to_owned(),
            Content::LongString => "string".to_owned(),
            _ => "unknown".to_owned(),
        };
        let (key, encoding) = (printable(&name.key), "not read".to_owned());
        Self { bytes, key, database: name.database, kind, encoding, len: None }
    }
}

/// Keeps a key from moving the cursor, or from breaking a table.
fn printable(name: &[u8]) -> String {
    let (shown, rest) = name.split_at(name.len().min(MAX_NAME_BYTES));
    let mut text = String::new();
    for chunk in shown.utf8_chunks() {
        for letter in chunk.valid().chars() {
            if letter.is_control() {
                text.extend(letter.escape_default())
            } else {
                text.push(letter)
            }
        }
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text + if rest.is_empty() { "" } else { "…" }
}

#[derive(Default)]
struct Tally {
    /// Keys and bytes by name.
    named: HashMap<String, (u64, u64)>,
    others: (u64, u64),
}

impl Tally {
    fn add(&mut self, name: String, bytes: u64) {
        let has_room = self.named.len() < MAX_PREFIXES || self.named.contains_key(&name);
        let sums = if has_room { self.named.entry(name).or_default() } else { &mut self.others };
        *sums = (sums.0 + 1, sums.1 + bytes);
    }

    /// The `top` biggest, and then the others together.
    fn into_shares(self, top: usize) -> Vec<Share> {
        let share = |(name, (keys, bytes))| Share { name, keys, bytes };
        let mut shares = Vec::from_iter(self.named.into_iter().map(share));
        shares.sort_by(|a, b| b.bytes.cmp(&a.bytes).then_with(|| a.name.cmp(&b.name)));
        let rest = shares.drain(top.min(shares.len())..);
        let others = rest.fold(self.others, |sums, it| (sums.0 + it.keys, sums.1 + it.bytes));
        shares.extend((others.0 > 0).then(|| share(("(others)".to_owned(), others))));
        shares
    }
}
