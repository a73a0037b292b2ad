//! Reading values from files as people save them.

mod header;
mod rows;
mod table;

use std::io::Read;
use std::{fmt, str};

pub(crate) use table::Table;

use crate::{Error, Place};

/// Where in a file the values are. What is not said here has to be plain from the file: one that
/// can be read in two ways is refused.
///
/// A file has a value a line, values with separators between them, or a table in CSV or TSV. Line
/// ends, a byte-order mark, blank rows, title rows and spaces around a value make no difference.
///
/// ```
/// use lab::{Data, Ids, Reading};
///
/// let file = "page;Visitor\r\n/home;ann\r\n/docs;bo\r\n";
/// let ids = Ids::read(file.as_bytes(), &Reading::new().with_column("visitor"))?;
/// assert!(ids.iter().eq([&b"ann"[..], b"bo"]));
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    pub(crate) columns: Vec<String>,
    pub(crate) separator: Option<Separator>,
    header: Option<Header>,
    totals: Option<Totals>,
}

impl Reading {
    /// The default.
    pub const fn new() -> Self {
        Self { columns: Vec::new(), separator: None, header: None, totals: None }
    }

    /// Reads the file as a table, and takes this column: a heading in any letter case, or a number
    /// from 1. Call it again for each further column.
    #[must_use]
    pub fn with_column(mut self, column: impl Into<String>) -> Self {
        self.columns.push(column.into());
        self
    }

    /// Says what lies between the values. Without a column, every cell is then a value.
    #[must_use]
    pub fn with_separator(self, separator: Separator) -> Self {
        Self { separator: Some(separator), ..self }
    }

    /// Says whether the file starts with headings.
    #[must_use]
    pub fn with_header(self, header: Header) -> Self {
        Self { header: Some(header), ..self }
    }

    /// Says what to do with rows that start with a label such as `Total`, and with text below a
    /// table.
    #[must_use]
    pub fn with_totals(self, totals: Totals) -> Self {
        Self { totals: Some(totals), ..self }
    }

    pub(crate) fn separator_in(&self, text: &[u8]) -> Option<Separator> {
        self.separator.or_else(|| rows::likely_separator(text))
    }
}

/// Whether a file starts with headings.
///
/// ```
/// use lab::{Data, Header, Ids, Reading};
///
/// let reading = Reading::new().with_header(Header::Absent);
/// assert_eq!(Ids::read(&b"ann\nbo\n"[..], &reading)?.len(), 2);
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Header {
    /// The first row below any titles has the headings.
    Present,
    /// Every row is data.
    Absent,
}

/// What to do with rows that start with a label such as `Total`, and with text below a table.
///
/// ```
/// use lab::{Data, Reading, Scores, Totals};
///
/// let reading = Reading::new().with_totals(Totals::Skip);
/// assert_eq!(Scores::read(&b"ann,1\nbo,2\nTotal,3\n"[..], &reading)?.len(), 2);
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Totals {
    /// Leave them out.
    Skip,
    /// Take them for data.
    Keep,
}

/// What lies between the values of a line.
///
/// ```
/// use lab::{Data, Ids, Reading, Separator};
///
/// let reading = Reading::new().with_separator(Separator::Comma);
/// assert_eq!(Ids::read(&b"1,2\n3,4\n"[..], &reading)?.len(), 4);
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Separator {
    /// A tab.
    Tab,
    /// `;`
    Semicolon,
    /// `,`
    Comma,
    /// `|`
    Pipe,
    /// A space.
    Space,
    /// Nothing: each line is one value.
    Newline,
}

impl Separator {
    /// Those that are recognised, the least likely to be part of a value first.
    const USUAL: [Self; 4] = [Self::Tab, Self::Semicolon, Self::Comma, Self::Pipe];

    const fn byte(self) -> u8 {
        // No text has a zero byte, so that leaves each line whole.
        b"\t;,| \0"[self as usize]
    }
}

impl fmt::Display for Separator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["tabs", "semicolons", "commas", "pipes", "spaces", "line ends"][*self as usize])
    }
}

/// One value of a file, without the spaces around it.
#[derive(Clone, Copy)]
pub(crate) struct Cell<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) place: Place,
}

impl Cell<'_> {
    pub(crate) fn error(self, problem: &'static str) -> Error {
        Error::BadValue { place: self.place, value: excerpt(self.text), problem }
    }
}

/// The whole of a file, with every line ended by `\n`.
pub(crate) fn text_of(source: impl Read) -> Result<Vec<u8>, Error> {
    let mut text = Vec::new();
    encoding_rs_io::DecodeReaderBytes::new(source).read_to_end(&mut text)?;
    let mut after_return = false;
    text.retain_mut(|byte| {
        let follows_return = std::mem::replace(&mut after_return, *byte == b'\r');
        let keep = !(follows_return && *byte == b'\n');
        if after_return {
            *byte = b'\n';
        }
        keep
    });
    match text.iter().position(|&byte| byte == 0) {
        Some(at) => Err(Error::NotText(text[..at].split(|&byte| byte == b'\n').count() as u64)),
        None => Ok(text),
    }
}

/// Enough of a value to recognise it in a message.
pub(crate) fn excerpt(text: &[u8]) -> String {
    let (shown, rest) = text.split_at(text.len().min(60));
    String::from_utf8_lossy(shown).into_owned() + if rest.is_empty() { "" } else { "…" }
}

/// A decimal number, or an infinity.
pub(crate) fn number(text: &[u8]) -> Option<f64> {
    str::from_utf8(text).ok()?.parse().ok().filter(|number: &f64| !number.is_nan())
}

/// Whether this is a number in any notation, a date or the like.
fn is_numeric(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_digit)
        && (text.is_ascii() && !text.iter().any(u8::is_ascii_alphabetic) || number(text).is_some())
}

/// Takes off white space, no-break spaces among it.
fn trim(mut text: &[u8]) -> &[u8] {
    const NO_BREAK: &[u8] = "\u{a0}".as_bytes();
    loop {
        text = text.trim_ascii();
        match text.strip_prefix(NO_BREAK).or(text.strip_suffix(NO_BREAK)) {
            Some(shorter) => text = shorter,
            None => return text,
        }
    }
}
