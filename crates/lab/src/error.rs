//! What can go wrong.

use std::{fmt, io};

use crate::MAX_GENERATED;

/// Why there is no report.
///
/// ```
/// use lab::{Data, Error, Ids, Reading};
///
/// let result = Ids::read(&b"email\nann@example.org\n"[..], &Reading::new());
/// assert!(matches!(result, Err(Error::UnclearHeader { line: 1, .. })));
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A dump is damaged, or has a type or opcode that is not known.
    #[error(transparent)]
    Dump(#[from] rdb::Error),
    /// A data folder cannot be read.
    #[error(transparent)]
    Folder(#[from] store::Error),
    /// A keyspace refused a key.
    #[error(transparent)]
    Keyspace(#[from] kv::Error),
    /// One file of a folder or an archive cannot be used.
    #[error("{name}: {cause}")]
    InFile {
        /// Its name there.
        name: String,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// The input is neither a folder nor a whole ZIP archive.
    #[error("expected a folder or a ZIP archive, with a file for each set: {0}")]
    NotACollection(String),
    /// A file of an archive unpacks to more than this many bytes.
    #[error("it unpacks to more than {0} bytes")]
    TooLarge(u64),
    /// A line of a workload cannot be cut into words.
    #[error(transparent)]
    Script(#[from] commands::ScriptError),
    /// A command cannot be run.
    #[error("line {line}: {command:?} {problem}")]
    BadCommand {
        /// Its line.
        line: u64,
        /// Its first word.
        command: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// A command got another reply under one encoding than under the default ones.
    #[error("line {line}: the reply under {encoding} is not the one under the default encodings")]
    RepliesDiffer {
        /// The command's line.
        line: u64,
        /// The encoding.
        encoding: String,
    },
    /// An encoding of this family has no place in the study.
    #[error("the encoding {0} has no place in this study")]
    WrongEncoding(&'static str),
    /// A setting of a study is out of range. The text gives the range.
    #[error("{0}")]
    OutOfRange(&'static str),
    /// The input is binary, as a workbook or an archive is.
    #[error("line {0} has a zero byte, so this is not text; unpack it, or save it as CSV in UTF-8")]
    NotText(u64),
    /// The input is one JSON array, whose brackets and quotes would be read as parts of its values.
    #[error("this is a JSON array; save it with a value a line, as jq -r '.[]' does")]
    JsonArray,
    /// The input has nothing to measure.
    #[error("there are no values")]
    Empty,
    /// A quoted value takes in the rows below it.
    #[error("line {0}: a quote is not closed before the next row")]
    UnclosedQuote(u64),
    /// A row has values under no heading.
    #[error("line {line} has {found} columns, and the table has {expected}")]
    LongRow {
        /// The row's first line.
        line: u64,
        /// The number of its columns.
        found: usize,
        /// The number of columns in the table's first row.
        expected: usize,
    },
    /// A value cannot be used.
    #[error("{place}: {value:?} {problem}")]
    BadValue {
        /// Where it is.
        place: Place,
        /// The value, or its beginning.
        value: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// Nothing shows whether the file has a header. See [`Reading::with_header`](crate::Reading::with_header).
    #[error("line {line}: {labels:?} could be headings or data")]
    UnclearHeader {
        /// The row's line.
        line: u64,
        /// Its first cells.
        labels: Vec<String>,
    },
    /// A row starts with a label such as `Total`, or is text below a table. See
    /// [`Reading::with_totals`](crate::Reading::with_totals).
    #[error("line {line}: {labels:?} could be data, or totals or a footer")]
    UnclearTotals {
        /// The row's line.
        line: u64,
        /// Its first cells.
        labels: Vec<String>,
    },
    /// The input is a table, and it is not clear which of its columns to take.
    #[error(
        "this is a table, and it is not clear where its {wanted} are among the columns {columns:?}"
    )]
    ColumnsNeeded {
        /// What is looked for.
        wanted: &'static str,
        /// The table's headings, or its first row.
        columns: Vec<String>,
    },
    /// No column has this heading or number.
    #[error("there is no column {name:?} among {columns:?}")]
    NoSuchColumn {
        /// What was asked for.
        name: String,
        /// The table's headings, or its first row.
        columns: Vec<String>,
    },
    /// Two columns have this heading.
    #[error("two columns are headed {0:?}; choose one by its number")]
    AmbiguousColumn(String),
    /// The data takes another number of columns.
    #[error("expected {expected}, and got {found}")]
    ColumnCount {
        /// What the data takes.
        expected: &'static str,
        /// How many columns there are.
        found: usize,
    },
    /// More values were asked for than are ever generated.
    #[error("at most {MAX_GENERATED} values can be generated, not {0}")]
    TooMany(usize),
    /// Two encodings that claim to be exact hold different contents.
    #[error("{0} and {1} do not hold the same contents")]
    Disagreement(String, String),
    /// No encoding of the comparison could hold the data.
    #[error("no encoding suits the data")]
    NothingSuits,
}

/// A position in the input. Both numbers start at 1.
///
/// ```
/// assert_eq!(lab::Place { line: 3, column: 2 }.to_string(), "line 3, column 2");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The line.
    pub line: u64,
    /// Which value of the line.
    pub column: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}
