//! Reading a file, a part at a time.

use std::fmt;
use std::io::Read;
use std::iter::FusedIterator;

use kv::{Config, DatabaseId, Timestamp, Value};

use crate::decode::{Decoded, Decoder};
use crate::error::{ParseError, Parsed};
use crate::format::checksum::{self, ChecksumReader};
use crate::format::input::Input;
use crate::format::opcode;
use crate::unsupported::{skip_functions, skip_key_metadata, skip_module_data};
use crate::{Content, Encoding, Error, KeyName, Repair, Result, Unsupported, Version, unknown};

/// The first version that ends with a checksum.
const FIRST_WITH_CHECKSUM: u16 = 5;

/// An iterator over the [`Part`]s of an RDB file, which holds one value at a time.
///
/// It buffers its source. It ends after the first error, and the file's checksum comes last: only an
/// iteration that ends without an error shows that what it yielded is intact.
///
/// ```
/// use rdb::{Part, Reader};
///
/// let file: &[u8] = b"REDIS0004\xfe\x00\x00\x08greeting\x05hello\xff";
/// for part in Reader::new(file)? {
///     if let Part::Key(entry) = part? {
///         assert_eq!(entry.key, b"greeting");
///         assert_eq!((entry.encoding.to_string().as_str(), entry.size), ("string", 16));
///     }
/// }
/// # Ok::<(), rdb::Error>(())
/// ```
pub struct Reader<R> {
    input: Input<ChecksumReader<R>>,
    decoder: Decoder,
    version: Version,
    database: u64,
    attributes: KeyAttributes,
    /// The key whose value is being read, for an error to name.
    key: Option<Vec<u8>>,
    /// A key's metadata, which is reported after the key.
    queued: Option<Unsupported>,
    has_reported_hints: bool,
    ended: bool,
}

/// One part of a file.
///
/// ```
/// use rdb::{Part, Reader};
///
/// let file: &[u8] = b"REDIS0007\xfa\x09redis-ver\x053.2.0\xff\0\0\0\0\0\0\0\0";
/// let parts = Reader::new(file)?.collect::<Result<Vec<_>, _>>()?;
/// assert_eq!(parts, [Part::Property { name: b"redis-ver".into(), value: b"3.2.0".into() }]);
/// # Ok::<(), rdb::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Part {
    /// A key with its value.
    Key(Entry),
    /// A fact about the file or the server that wrote it, such as `redis-ver`, `ctime` or `used-mem`.
    Property {
        /// What the fact is about.
        name: Vec<u8>,
        /// The fact.
        value: Vec<u8>,
    },
    /// Something that a keyspace cannot hold, and that the reader has passed over.
    Unsupported(Unsupported),
}

/// A key, with all that a file stores for it.
///
/// ```
/// # use rdb::{Part, Reader};
/// let file: &[u8] = b"REDIS0004\xfe\x02\x00\x08greeting\x05hello\xff";
/// let Part::Key(entry) = Reader::new(file)?.next().unwrap()? else { panic!() };
/// assert_eq!((entry.database.index(), entry.deadline), (2, None));
/// assert_eq!(*entry.value.get().to_bytes()?, *b"hello");
/// # Ok::<(), rdb::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// Where the key is.
    pub database: DatabaseId,
    /// The key.
    pub key: Vec<u8>,
    /// Its value, with any hash fields whose deadline has passed.
    pub value: Value,
    /// Its deadline, which may have passed.
    pub deadline: Option<Timestamp>,
    /// How the file stores the value.
    pub encoding: Encoding,
    /// How many bytes of the file the deadline, the key and the value take.
    pub size: u64,
    /// What the file has wrong about a stream, and `value` has right.
    pub repairs: Vec<Repair>,
}

/// The records that come before a key in the file and apply to it.
#[derive(Default)]
struct KeyAttributes {
    deadline: Option<Timestamp>,
    metadata_size: Option<u64>,
    size: u64,
}

impl<R: Read> Reader<R> {
    /// Reads the file's header. Values are built with the default settings.
    pub fn new(source: R) -> Result<Self> {
        Self::with_config(source, Config::default())
    }

    /// Reads the file's header. Values are built with the settings of `config`.
    pub fn with_config(source: R, config: Config) -> Result<Self> {
        let mut input = Input::new(ChecksumReader::new(source));
        let version = read_header(&mut input)?;
        let decoder = Decoder::new(version, config);
        Ok(Self {
            input,
            decoder,
            version,
            database: 0,
            attributes: KeyAttributes::default(),
            key: None,
            queued: None,
            has_reported_hints: false,
            ended: false,
        })
    }

    /// The file's version.
    pub fn version(&self) -> Version {
        self.version
    }

    /// How many bytes of the file have been read.
    pub fn offset(&self) -> u64 {
        self.input.offset()
    }

    /// The next part, or `None` once the byte that ends the parts has been read.
    fn part(&mut self) -> Parsed<Option<Part>> {
        loop {
            let start = self.offset();
            let input = &mut self.input;
            let keyless = |content, end: u64| {
                Ok(Some(Part::Unsupported(Unsupported { content, key: None, size: end - start })))
            };
            match input.byte()? {
                opcode::END => return Ok(None),
                opcode::SELECT => self.database = input.length()?,
                opcode::PROPERTY => {
                    let (name, value) = (input.string()?, input.string()?);
                    return Ok(Some(Part::Property { name, value }));
                }
                opcode::FUNCTIONS => {
                    return keyless(Content::Functions(skip_functions(input)?), input.offset());
                }
                opcode::MODULE_STATE => {
                    return keyless(Content::ModuleState(skip_module_data(input)?), input.offset());
                }
                opcode::TABLE_SIZES => skip_lengths(input, 2)?,
                opcode::SLOT_SIZES => skip_lengths(input, 3)?,
                opcode::SLOT_IMPORT if matches!(self.version, Version::Valkey(_)) => {
                    let (_job, ranges) = (input.string()?, input.length()?);
                    skip_lengths(input, ranges.saturating_mul(2))?;
                }
                opcode::RAM_LRU => {
                    skip_lengths(input, 1)?;
                    if !std::mem::replace(&mut self.has_reported_hints, true) {
                        return keyless(Content::EnterpriseHints, input.offset());
                    }
                }
                byte if self.attributes.read(input, byte)? => {
                    self.attributes.size += input.offset() - start
                }
                byte if !unknown::is_type(byte) => {
                    return Err(ParseError::Unknown(byte, start, self.version));
                }
                byte => match self.key_and_value(byte, start)? {
                    None => continue,
                    part => return Ok(part),
                },
            }
        }
    }

    /// Yields nothing for an empty collection, which some servers have written and none loads.
    fn key_and_value(&mut self, byte: u8, start: u64) -> Parsed<Option<Part>> {
        let attributes = std::mem::take(&mut self.attributes);
        // What is taken for a type may be a vendor's opcode, and then no key follows.
        self.key = Some(self.input.string().map_err(|error| match error {
            ParseError::Truncated | ParseError::Damaged(_) if !self.decoder.knows(byte) => {
                ParseError::Unknown(byte, start, self.version)
            }
            error => error,
        })?);
        let decoded = self.decoder.value(&mut self.input, byte, start)?;
        let repairs = self.decoder.take_repairs();
        let key = self.key.take().unwrap_or_default();
        let size = attributes.size + self.offset() - start;
        let unsupported = |content, key, size| Unsupported {
            content,
            key: Some(KeyName { database: self.database, key }),
            size,
        };

        let database = self.database.try_into().ok().and_then(DatabaseId::new);
        Ok(Some(match (decoded, database) {
            (Decoded::Empty, _) => return Ok(None),
            (Decoded::Unsupported(content), _) => {
                Part::Unsupported(unsupported(content, key, size))
            }
            (_, None) => Part::Unsupported(unsupported(Content::HighDatabase, key, size)),
            (Decoded::Value(value, encoding), Some(database)) => {
                let KeyAttributes { deadline, metadata_size, .. } = attributes;
                self.queued =
                    metadata_size.map(|size| unsupported(Content::KeyMetadata, key.clone(), size));
                let size = size - metadata_size.unwrap_or(0);
                Part::Key(Entry { database, key, value, deadline, encoding, size, repairs })
            }
        }))
    }

    fn checksum_matches(&mut self) -> Parsed<bool> {
        let computed = self.input.source().checksum();
        Ok(self.version.number() < FIRST_WITH_CHECKSUM
            || checksum::accepts(u64::from_le_bytes(self.input.array()?), computed))
    }

    /// Servers ignore what follows a file's end, such as the marker that replication leaves there.
    /// Commands are reported, because they are writes that the snapshot lacks.
    fn commands(&mut self) -> Parsed<Option<Part>> {
        if !matches!(self.input.peek()?, Some(b'*' | b'#')) {
            return Ok(None);
        }
        let size = std::io::copy(self.input.source(), &mut std::io::sink())?;
        Ok(Some(Part::Unsupported(Unsupported { content: Content::Commands, key: None, size })))
    }

    fn advance(&mut self) -> Result<Option<Part>> {
        if let Some(part) = self.locate(Self::part)? {
            return Ok(Some(part));
        }
        self.ended = true;
        if !self.locate(Self::checksum_matches)? {
            return Err(Error::Checksum);
        }
        self.locate(Self::commands)
    }

    /// Runs `read`, and says where it failed if it does.
    #[inline]
    fn locate<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Result<T> {
        read(self).map_err(|error| {
            self.ended = true;
            let key = self.key.take().map(|key| KeyName { database: self.database, key });
            error.at(self.offset(), key)
        })
    }
}

impl KeyAttributes {
    /// Reads what `byte` introduces if that belongs to the next key, and says whether it does.
    fn read(&mut self, input: &mut Input<ChecksumReader<impl Read>>, byte: u8) -> Parsed<bool> {
        // To Redis a deadline of -1 is none, and any other below zero has passed.
        let deadline = |millis: i64| {
            (millis != -1).then(|| Timestamp::from_millis(millis.try_into().unwrap_or(0)))
        };
        match byte {
            opcode::DEADLINE_MILLIS => self.deadline = deadline(input.millis()?),
            opcode::DEADLINE_SECONDS => {
                self.deadline = deadline(i64::from(i32::from_le_bytes(input.array()?)) * 1000);
            }
            opcode::IDLE_TIME => drop(input.length()?),
            opcode::FREQUENCY => drop(input.byte()?),
            opcode::KEY_METADATA => {
                let start = input.offset() - 1;
                self.metadata_size = skip_key_metadata(input)?.then(|| input.offset() - start);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

fn skip_lengths(input: &mut Input<ChecksumReader<impl Read>>, count: u64) -> Parsed<()> {
    (0..count).try_for_each(|_| input.length().map(drop))
}

fn read_header(input: &mut Input<ChecksumReader<impl Read>>) -> Result<Version> {
    let mut header = Vec::new();
    let outcome = input.pieces(9, |piece| header.extend_from_slice(piece));
    if let Some(version) = header.first_chunk().and_then(Version::from_header) {
        return Ok(version);
    }
    let starts_well = [&b"REDIS"[..], b"VALKEY"].iter().any(|name| header.starts_with(name));
    Err(match (outcome, &*header) {
        (Err(error @ ParseError::Io(_)), _) => error.at(input.offset(), None),
        (Err(error), _) if starts_well => error.at(input.offset(), None),
        (_, []) => Error::NotRdb("it is empty"),
        (_, [0x1f, 0x8b, ..]) => Error::NotRdb("it is compressed with gzip"),
        (_, [0x28, 0xb5, 0x2f, 0xfd, ..]) => Error::NotRdb("it is compressed with zstd"),
        (_, [b'P', b'K', 3, 4, ..]) => Error::NotRdb("it is a zip archive"),
        (_, [b'*', b'0'..=b'9', ..]) => Error::NotRdb("it is an append-only file of commands"),
        _ => Error::NotRdb("it does not start with REDIS or VALKEY and a version"),
    })
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<Part>;

    fn next(&mut self) -> Option<Result<Part>> {
        match self.queued.take() {
            Some(metadata) => Some(Ok(Part::Unsupported(metadata))),
            None if self.ended => None,
            None => self.advance().transpose(),
        }
    }
}

impl<R: Read> FusedIterator for Reader<R> {}

impl<R: Read> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader")
            .field("version", &self.version)
            .field("offset", &self.offset())
            .finish_non_exhaustive()
    }
}
