//! What takes the room in an RDB file or a data folder.

mod memory;
mod report;
mod totals;

use std::io::Read;
use std::path::Path;

use hll::RedisSketch;
use kv::{DatabaseId, Timestamp, Value, ValueRef};
use rdb::{Content, Part, Reader, Unsupported};
use serde::Serialize;

use memory::KeySizer;
pub use memory::Replacement;
use totals::{GroupTotals, TopN};

use crate::{Error, Provenance};

/// Seeds the hash tables of the values, whose sizes depend on it.
const SEED: u64 = 1;
/// Longer keys and prefixes are cut short.
const MAX_NAME_BYTES: usize = 200;

/// Reads a dump of Redis or Valkey, holding one value in memory at a time, or a data folder.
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

/// What a dump or a folder holds. It displays as tables.
///
/// `bytes` are those of the file. A folder is compressed in blocks, so there they are the length of
/// the key and of the value's serde form. `memory_bytes` are what the keys take once they are loaded
/// into Redwork, with their share of the keyspace's tables.
///
/// ```
/// let file: &[u8] = b"REDIS0004\xfe\x00\x00\x06user:1\x03ann\x00\x06user:2\x02bo\xff";
/// let analysis = lab::Analyzer::new().run(file)?;
/// assert_eq!((analysis.keys, analysis.file_bytes), (2, file.len() as u64));
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Analysis {
    /// The file's format and version.
    pub format: String,
    /// The length of the file, or of the folder's snapshot and log.
    pub file_bytes: u64,
    /// The number of keys.
    pub keys: u64,
    /// How many of them have a deadline, which may have passed.
    pub keys_with_deadline: u64,
    /// The bytes of all keys with their values.
    pub bytes: u64,
    /// The memory of all keys that Redwork can load.
    pub memory_bytes: u64,
    /// Each database. Every list has the most bytes first.
    pub by_database: Vec<Share>,
    /// Each type. A string that holds a HyperLogLog is a `sketch`, and a module's types go by their own names.
    pub by_type: Vec<Share>,
    /// Each type with each of its encodings.
    pub by_encoding: Vec<Share>,
    /// The biggest prefixes, and last all the others together.
    pub by_prefix: Vec<Share>,
    /// The biggest keys.
    pub biggest: Vec<BigKey>,
    /// The changes of structure that would save most memory, the largest first.
    pub savings: Vec<Saving>,
    /// Describes the incomplete commit at the end of a folder's log, if there is one. It is left
    /// out.
    pub torn_tail: Option<String>,
    /// The version, processor and seed.
    #[serde(flatten)]
    pub provenance: Provenance,
}

/// Keys that have something in common.
///
/// ```
/// let file: &[u8] = b"REDIS0004\xfe\x00\x00\x06user:1\x03ann\x00\x06user:2\x02bo\xff";
/// let analysis = lab::Analyzer::new().run(file)?;
/// assert_eq!((&*analysis.by_type[0].name, analysis.by_type[0].keys), ("string", 2));
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Share {
    /// What they have in common. Control characters and bytes that are not UTF-8 are escaped.
    pub name: String,
    /// How many there are.
    pub keys: u64,
    /// Their bytes, with their values.
    pub bytes: u64,
    /// Their memory.
    pub memory_bytes: u64,
}

/// One of the biggest keys.
///
/// ```
/// let file: &[u8] = b"REDIS0004\xfe\x00\x00\x06user:1\x03ann\x00\x06user:2\x02bo\xff";
/// let analysis = lab::Analyzer::new().run(file)?;
/// assert_eq!((&*analysis.biggest[0].key, analysis.biggest[0].len), ("user:1", Some(3)));
/// # Ok::<(), lab::Error>(())
/// ```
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
    /// The number of its elements, a string's bytes or a sketch's count, unless its value cannot be read.
    pub len: Option<usize>,
    /// Its memory, unless its value cannot be read.
    pub memory_bytes: Option<u64>,
}

/// A key that would take less memory as another structure. It displays as a sentence.
///
/// ```
/// use lab::{dict, kv};
///
/// let (mut keyspace, mut file) = (kv::Keyspace::new(), Vec::new());
/// let ids = dict::Set::from_iter((0..1000).map(|id| id.to_string()));
/// keyspace.key("ids").set(ids, kv::Expiry::Never)?;
/// rdb::Export::new(&mut keyspace, rdb::Version::COMMON)?.write(&mut file)?;
///
/// let saving = &lab::Analyzer::new().run(&file[..])?.savings[0];
/// assert_eq!((&*saving.key, saving.replacement), ("ids", lab::Replacement::Bitmap));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Saving {
    /// The difference between the two sizes.
    pub memory_saved: u64,
    /// The key, shown as in [`BigKey`].
    pub key: String,
    /// The number of its database.
    pub database: u64,
    /// The number of its elements.
    pub len: usize,
    /// Its memory now.
    pub memory_bytes: u64,
    /// The other structure.
    pub replacement: Replacement,
    /// Its memory as that.
    pub new_memory_bytes: u64,
}

impl Analyzer {
    /// Lists the 10 biggest keys and prefixes, where a prefix ends at a key's first colon.
    pub fn new() -> Self {
        Self { top: 10, delimiter: ":".to_owned() }
    }

    /// Sets how many keys, prefixes and savings are listed.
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
        dict::seed::with_table_seeds(SEED, || {
            let (mut reader, mut builder) = (Reader::new(source)?, AnalysisBuilder::new(self)?);
            for part in &mut reader {
                match part? {
                    Part::Key(entry) => {
                        let rdb::Entry { database, key, value, deadline, .. } = entry;
                        builder.add(
                            Key { database, key, value, deadline },
                            entry.encoding.to_string(),
                            entry.size,
                        )?;
                    }
                    Part::Unsupported(Unsupported { content, key: Some(name), size, .. })
                        if content != Content::KeyMetadata =>
                    {
                        builder.count(&name.key, BigKey::of_unread(&content, &name, size));
                    }
                    _ => {}
                }
            }
            Ok(builder.finish(reader.version().to_string(), reader.offset()))
        })
    }

    /// Reads a data folder into memory, without altering it. A server may be writing to it.
    ///
    /// # Errors
    ///
    /// [`Error::Folder`] as for [`store::load`].
    pub fn run_on_folder(&self, folder: impl AsRef<Path>) -> Result<Analysis, Error> {
        dict::seed::with_table_seeds(SEED, || {
            let (keyspace, recovery) = store::load(folder)?;
            let mut builder = AnalysisBuilder::new(self)?;
            for key in live_keys(keyspace) {
                let saved = postcard::experimental::serialized_size(&key.value)
                    .map_err(std::io::Error::other)?;
                let (encoding, bytes) = (key.value.get().encoding_name(), key.key.len() + saved);
                builder.add(key, encoding.to_owned(), bytes as u64)?;
            }
            let analysis = builder.finish(
                "Redwork data folder".to_owned(),
                recovery.snapshot_bytes + recovery.log_bytes,
            );
            Ok(Analysis { torn_tail: recovery.torn_tail.map(|tail| tail.to_string()), ..analysis })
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

struct Key {
    database: DatabaseId,
    key: Vec<u8>,
    value: Value,
    deadline: Option<Timestamp>,
}

/// Takes a keyspace apart, so that nothing else holds its values.
fn live_keys(mut keyspace: kv::Keyspace) -> Vec<Key> {
    let (snapshot, mut keys) = (keyspace.snapshot(), Vec::new());
    for database in DatabaseId::all() {
        keyspace.select(database);
        for kv::Record { key, deadline, .. } in snapshot.records(database) {
            let Some(value) = keyspace.key(key).to_value() else { continue };
            keys.push(Key { database, key: key.to_vec(), value, deadline });
        }
    }
    keys
}

/// Adds up the keys, one at a time.
struct AnalysisBuilder<'a> {
    analyzer: &'a Analyzer,
    sizer: KeySizer,
    /// By database, type, encoding and prefix.
    totals: [GroupTotals; 4],
    keys_with_deadline: u64,
    biggest: TopN<BigKey>,
    savings: TopN<Saving>,
}

impl<'a> AnalysisBuilder<'a> {
    fn new(analyzer: &'a Analyzer) -> Result<Self, Error> {
        let (biggest, savings) = (TopN::new(analyzer.top), TopN::new(analyzer.top));
        Ok(Self {
            analyzer,
            sizer: KeySizer::new()?,
            totals: Default::default(),
            keys_with_deadline: 0,
            biggest,
            savings,
        })
    }

    fn add(
        &mut self,
        Key { database, key, value, deadline }: Key,
        encoding: String,
        bytes: u64,
    ) -> Result<(), Error> {
        let (kind, len) = describe(value.get());
        let (name, database) = (printable(&key), database.index() as u64);
        let replacements = memory::replacements(value.get());
        let memory_bytes = self.sizer.bytes(&key, value, deadline)?;
        let mut smallest = memory_bytes;
        for (replacement, value) in replacements {
            let new_memory_bytes = self.sizer.bytes(&key, value, deadline)?;
            if replacement.is_worth(smallest, new_memory_bytes) {
                let memory_saved = memory_bytes - new_memory_bytes;
                self.savings.push(Saving {
                    memory_saved,
                    key: name.clone(),
                    database,
                    len,
                    memory_bytes,
                    replacement,
                    new_memory_bytes,
                });
            }
            smallest = smallest.min(new_memory_bytes);
        }
        self.keys_with_deadline += u64::from(deadline.is_some());
        let (len, memory_bytes) = (Some(len), Some(memory_bytes));
        self.count(&key, BigKey { bytes, key: name, database, kind, encoding, len, memory_bytes });
        Ok(())
    }

    fn count(&mut self, name: &[u8], key: BigKey) {
        let groups = [
            key.database.to_string(),
            key.kind.clone(),
            format!("{}, {}", key.kind, key.encoding),
            self.analyzer.prefix(name),
        ];
        let sums = [1, key.bytes, key.memory_bytes.unwrap_or(0)];
        self.totals.iter_mut().zip(groups).for_each(|(totals, group)| totals.add(group, sums));
        self.biggest.push(key);
    }

    fn finish(self, format: String, file_bytes: u64) -> Analysis {
        let [databases, kinds, encodings, prefixes] = self.totals;
        let by_type = kinds.into_shares(usize::MAX);
        Analysis {
            format,
            file_bytes,
            keys: by_type.iter().map(|share| share.keys).sum(),
            keys_with_deadline: self.keys_with_deadline,
            bytes: by_type.iter().map(|share| share.bytes).sum(),
            memory_bytes: by_type.iter().map(|share| share.memory_bytes).sum(),
            by_database: databases.into_shares(usize::MAX),
            by_type,
            by_encoding: encodings.into_shares(usize::MAX),
            by_prefix: prefixes.into_shares(self.analyzer.top),
            biggest: self.biggest.into_descending(),
            savings: self.savings.into_descending(),
            torn_tail: None,
            provenance: Provenance::new(SEED),
        }
    }
}

/// A value's type and length.
fn describe(value: ValueRef<'_>) -> (String, usize) {
    let len = match value {
        ValueRef::List(list) => list.len(),
        ValueRef::Set(set) => set.len(),
        ValueRef::SortedSet(set) => set.len(),
        ValueRef::Hash(hash) => hash.len(),
        ValueRef::Stream(stream) => stream.len(),
        string @ (ValueRef::Bytes(_) | ValueRef::Bitmap(_) | ValueRef::Sketch(_)) => {
            // A sparse bitmap may stand for 512 MiB, which no sketch is.
            let len = string.byte_len().unwrap_or(0);
            let bytes = (len <= 1 << 16).then(|| string.to_bytes().ok()).flatten();
            match bytes.and_then(|bytes| RedisSketch::from_redis_bytes(&bytes).ok()) {
                Some(sketch) => return ("sketch".to_owned(), sketch.count() as usize),
                None => len,
            }
        }
    };
    (value.kind().to_string(), len)
}

impl BigKey {
    fn of_unread(content: &Content, name: &rdb::KeyName, bytes: u64) -> Self {
        let kind = match content {
            Content::ModuleValue(name) => printable(name.as_bytes()),
            Content::Array => "array".to_owned(),
            Content::LongString => "string".to_owned(),
            _ => "unknown".to_owned(),
        };
        let (key, encoding) = (printable(&name.key), "not read".to_owned());
        Self { bytes, key, database: name.database, kind, encoding, len: None, memory_bytes: None }
    }
}

/// Escapes control characters and invalid UTF-8, which could disturb a terminal or a table.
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
