//! What a file may hold and a keyspace cannot, and how to read past it.

use std::fmt;
use std::io::BufRead;

use crate::error::{ParseError, Parsed};
use crate::format::input::Input;
use crate::{KeyName, Version};

/// Something in a file that a keyspace cannot hold.
///
/// ```
/// // A key in database 20.
/// let file: &[u8] = b"REDIS0004\xfe\x14\x00\x01k\x01v\xff";
/// let imported = rdb::Import::new().skip_unsupported(true).run(file, &mut kv::Keyspace::new())?;
/// assert_eq!(imported.skipped[0].to_string(), r#"key "k" of database 20 (databases are numbered 0 to 15)"#);
/// # Ok::<(), rdb::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unsupported {
    /// What it is.
    pub content: Content,
    /// The key that it belongs to, if any.
    pub key: Option<KeyName>,
    /// How many bytes of the file it takes.
    pub size: u64,
}

/// The kinds of [`Unsupported`] content.
///
/// ```
/// # use rdb::{Content, Part, Reader};
/// // An append-only file: an empty snapshot, then commands.
/// let file: &[u8] = b"REDIS0004\xff*1\r\n$8\r\nFLUSHALL\r\n";
/// let Part::Unsupported(skipped) = Reader::new(file)?.next().unwrap()? else { panic!() };
/// assert_eq!(skipped.content, Content::Commands);
/// # Ok::<(), rdb::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// A value of a module's type, such as a JSON document or a vector set. Holds the type's name.
    ModuleValue(String),
    /// A module's own state, such as search indexes. Holds the name of the module's type.
    ModuleState(String),
    /// What modules have attached to a key. The key itself is read as usual.
    KeyMetadata,
    /// A library of functions. Holds its first line, which names it.
    Functions(String),
    /// A value of Redis's array type.
    Array,
    /// A string that is longer than a keyspace allows.
    LongString,
    /// A key in a database whose number is higher than a keyspace's highest.
    HighDatabase,
    /// The commands that follow the snapshot in an append-only file.
    Commands,
    /// Redis Enterprise's opcode 107, a hint for eviction that precedes keys. The keys are read as
    /// usual, and only a file's first hint is reported.
    EnterpriseHints,
}

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.key {
            Some(key) => write!(f, "{key} ({})", self.content),
            None => self.content.fmt(f),
        }
    }
}

impl fmt::Display for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ModuleValue(name) => write!(f, "a value of the module type {name}"),
            Self::ModuleState(name) => write!(f, "the state of the module type {name}"),
            Self::KeyMetadata => f.write_str("only the metadata that modules attached to it"),
            Self::Functions(first_line) => write!(f, "the function library {first_line:?}"),
            Self::Array => f.write_str("an array"),
            Self::LongString => f.write_str("a string over the length limit"),
            Self::HighDatabase => f.write_str("databases are numbered 0 to 15"),
            Self::Commands => f.write_str("the commands after an append-only file's snapshot"),
            Self::EnterpriseHints => {
                f.write_str("opcode 107 (0x6b), Redis Enterprise's hints for eviction")
            }
        }
    }
}

/// A type of value that is known, and that a keyspace lacks.
#[derive(Clone, Copy)]
pub(crate) enum UnsupportedType {
    ModuleDraft,
    Module,
    Array,
}

impl UnsupportedType {
    pub(crate) fn from_byte(byte: u8, version: Version) -> Option<Self> {
        match (byte, version) {
            (6, _) => Some(Self::ModuleDraft),
            (7, _) => Some(Self::Module),
            (28, Version::Redis(_)) => Some(Self::Array),
            _ => None,
        }
    }

    /// Reads past a value of this type.
    pub(crate) fn skip(self, input: &mut Input<impl BufRead>) -> Parsed<Content> {
        match self {
            Self::ModuleDraft => {
                Err(ParseError::Damaged("only its module can read a value from before Redis 4.0"))
            }
            Self::Module => skip_module_data(input).map(Content::ModuleValue),
            Self::Array => skip_array(input).map(|()| Content::Array),
        }
    }
}

/// Reads past what a module wrote, and returns the name of its type.
pub(crate) fn skip_module_data(input: &mut Input<impl BufRead>) -> Parsed<String> {
    const LETTERS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

    // Nine letters of six bits, then ten bits of version.
    let id = input.length()?;
    skip_module_fields(input)?;
    Ok((0..9).map(|place| char::from(LETTERS[(id >> (58 - 6 * place)) as usize % 64])).collect())
}

/// Reads past a key's metadata, and says whether there was any.
pub(crate) fn skip_key_metadata(input: &mut Input<impl BufRead>) -> Parsed<bool> {
    let classes = input.length()?;
    for _ in 0..classes {
        let _name_and_version = input.array::<4>()?;
        skip_module_fields(input)?;
    }
    Ok(classes > 0)
}

/// Reads past a library of functions, and returns its first line.
pub(crate) fn skip_functions(input: &mut Input<impl BufRead>) -> Parsed<String> {
    let source = input.string()?;
    let first_line = source.split(|&byte| byte == b'\n').next().unwrap_or_default();
    Ok(String::from_utf8_lossy(first_line).trim_end().chars().take(100).collect())
}

/// Each field that a module writes is tagged with its type, so that others can read past it.
fn skip_module_fields(input: &mut Input<impl BufRead>) -> Parsed<()> {
    loop {
        match input.length()? {
            0 => return Ok(()),
            1 | 2 => drop(input.length()?),
            3 => drop(input.array::<4>()?),
            4 => drop(input.array::<8>()?),
            5 => drop(input.string()?),
            _ => return Err(ParseError::Damaged("a module's field has an unknown type")),
        }
    }
}

fn skip_array(input: &mut Input<impl BufRead>) -> Parsed<()> {
    let len = input.length()?;
    if input.length()? != 0 {
        let _insertion_point = input.length()?;
    }
    for _ in 0..len {
        let _index = input.length()?;
        match input.length()? {
            0 | 3 => drop(input.string()?),
            1 | 2 => drop(input.array::<8>()?),
            _ => return Err(ParseError::Damaged("an array's element has an unknown type")),
        }
    }
    Ok(())
}
