//! The options that say where in a file the values are.

use anyhow::anyhow;
use clap::ValueEnum;
use lab::Reading;

#[derive(clap::Args)]
pub(super) struct Layout {
    /// The column to read, by heading or by number from 1; for zset MEMBER,SCORE; for stream and types any number
    #[arg(long, value_delimiter = ',', value_name = "COLUMN", conflicts_with = "generation")]
    column: Vec<String>,
    /// What lies between the values of a line [default: worked out from the file]
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "generation")]
    separator: Option<Separator>,
    /// Whether the file starts with headings [default: where the file shows it]
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "generation")]
    header: Option<Header>,
    /// What to do with rows that start with a label such as Total, and with a footer [default: stop]
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "generation")]
    totals: Option<Totals>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Separator {
    #[value(alias = ",")]
    Comma,
    #[value(alias = ";")]
    Semicolon,
    #[value(aliases = ["\t", "\\t"])]
    Tab,
    #[value(alias = "|")]
    Pipe,
    #[value(alias = " ")]
    Space,
    Newline,
}

#[derive(Clone, Copy, ValueEnum)]
enum Header {
    Yes,
    No,
}

#[derive(Clone, Copy, ValueEnum)]
enum Totals {
    Skip,
    Keep,
}

impl Layout {
    pub(super) fn reading(&self) -> Reading {
        let reading = self.column.iter().fold(Reading::new(), Reading::with_column);
        let reading = match self.header {
            None => reading,
            Some(Header::Yes) => reading.with_header(lab::Header::Present),
            Some(Header::No) => reading.with_header(lab::Header::Absent),
        };
        let reading = match self.totals {
            None => reading,
            Some(Totals::Skip) => reading.with_totals(lab::Totals::Skip),
            Some(Totals::Keep) => reading.with_totals(lab::Totals::Keep),
        };
        let Some(separator) = self.separator else { return reading };
        reading.with_separator(match separator {
            Separator::Comma => lab::Separator::Comma,
            Separator::Semicolon => lab::Separator::Semicolon,
            Separator::Tab => lab::Separator::Tab,
            Separator::Pipe => lab::Separator::Pipe,
            Separator::Space => lab::Separator::Space,
            Separator::Newline => lab::Separator::Newline,
        })
    }
}

/// Adds to an error about an ambiguous file the option that resolves it.
pub(super) fn advise(error: lab::Error) -> anyhow::Error {
    let cause = match &error {
        lab::Error::InFile { cause, .. } => cause,
        other => other,
    };
    let advice = match cause {
        lab::Error::UnclearHeader { .. } => {
            "say --header yes or --header no, or name a heading with --column"
        }
        lab::Error::UnclearTotals { .. } => "say --totals skip or --totals keep",
        lab::Error::ColumnsNeeded { wanted: "values", .. } => {
            "choose one with --column, take every cell by naming the --separator, \
             or take every line with --separator newline"
        }
        lab::Error::ColumnsNeeded { .. } => "say --column MEMBER,SCORE",
        lab::Error::LongRow { .. } => {
            "quote a value that holds the separator, or name the right --separator \
             (newline takes each line whole)"
        }
        lab::Error::UnclosedQuote(_) => {
            "close it or take it out; if it does close, on a later line, name the --separator"
        }
        _ => return error.into(),
    };
    anyhow!("{error}; {advice}")
}
