//! Cutting text into rows and cells.

use csv::ByteRecord;

use super::{Cell, Separator, number, trim};
use crate::Place;

/// How many rows are looked at to learn a file's shape.
const SAMPLE: usize = 50;

#[derive(Clone, Default)]
pub(crate) struct Row {
    record: ByteRecord,
    pub(super) line: u64,
}

impl Row {
    /// A row that stops short has empty cells beyond its end.
    pub(crate) fn cell(&self, column: usize) -> Cell<'_> {
        let place = Place { line: self.line, column: column + 1 };
        Cell { text: trim(self.record.get(column).unwrap_or_default()), place }
    }

    pub(super) fn texts(&self) -> impl DoubleEndedIterator<Item = &[u8]> + ExactSizeIterator {
        self.record.iter().map(trim)
    }

    /// The number of columns up to the last one that is filled.
    pub(super) fn width(&self) -> usize {
        self.texts().rposition(|text| !text.is_empty()).map_or(0, |last| last + 1)
    }

    pub(super) fn columns_headed(&self, name: &str) -> Vec<usize> {
        let name = name.trim().to_lowercase();
        let is_it = |text: &[u8]| String::from_utf8_lossy(text).to_lowercase() == name;
        self.texts().enumerate().filter_map(|(at, text)| is_it(text).then_some(at)).collect()
    }
}

/// Reads the rows that are not blank, and knows the line on which each starts.
pub(super) struct Reader<'a> {
    text: &'a [u8],
    csv: csv::Reader<&'a [u8]>,
    separator: Separator,
    pub(super) row: Row,
    /// The text of the current row.
    pub(super) raw: &'a [u8],
}

impl<'a> Reader<'a> {
    pub(super) fn new(text: &'a [u8], separator: Separator) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator.byte()).quoting(separator != Separator::Newline);
        let csv = builder.has_headers(false).flexible(true).from_reader(text);
        Self { text, csv, separator, row: Row::default(), raw: &[] }
    }

    pub(super) fn advance(&mut self) -> bool {
        loop {
            let start = self.csv.position().clone();
            // Reading from memory, with rows of any length, cannot fail.
            if !self.csv.read_byte_record(&mut self.row.record).unwrap_or(false) {
                return false;
            }
            self.raw = &self.text[start.byte() as usize..self.csv.position().byte() as usize];
            let blank_lines = self.raw.iter().take_while(|&&byte| byte == b'\n').count();
            self.row.line = start.line() + blank_lines as u64;
            let is_blank = self.row.width() == 0 || self.raw.iter().all(|b| b",;\t\n ".contains(b));
            let is_excel_hint =
                start.byte() == 0 && matches!(self.raw, [b's', b'e', b'p', b'=', _, _]);
            if !is_blank && !is_excel_hint && !self.is_decoration() {
                return true;
            }
        }
    }

    /// Whether the row is the rule under the header of a printed table, or a Markdown fence. A file
    /// of whole lines has neither, since any line may be an item there.
    fn is_decoration(&self) -> bool {
        let line = self.raw.trim_ascii();
        let is_rule = line.iter().all(|byte| b"-+|: ".contains(byte))
            && memchr::memmem::find(line, b"---").is_some();
        self.separator != Separator::Newline && (is_rule || line.starts_with(b"```"))
    }

    /// Where the current row starts in the text.
    pub(super) fn offset(&self) -> usize {
        self.csv.position().byte() as usize - self.raw.len()
    }

    /// Whether a value runs over several lines without ending in a quote. The CSV reader lets an
    /// open quote run to the end of the file, or to the next value that opens one.
    pub(super) fn has_open_quote(&self) -> bool {
        self.row.record.iter().filter(|text| text.contains(&b'\n')).any(|text| {
            let escaped = Vec::from_iter(text.split(|&byte| byte == b'"')).join(&b"\"\""[..]);
            memchr::memmem::find(self.raw, &[b"\"", &escaped[..], b"\""].concat()).is_none()
        })
    }
}

pub(super) fn first_rows(text: &[u8], separator: Separator) -> Vec<Row> {
    let mut rows = Reader::new(text, separator);
    std::iter::from_fn(|| rows.advance().then(|| rows.row.clone())).take(SAMPLE).collect()
}

/// Of the separators in `text`, the one that cuts the most rows into the same number of columns.
/// Spaces count only between numbers.
pub(super) fn likely_separator(text: &[u8]) -> Option<Separator> {
    let fit = |&separator: &Separator| {
        let rows = first_rows(text, separator);
        let (columns, alike) = most_common(rows.iter().map(|row| row.record.len()));
        if columns > 1 { alike } else { 0 }
    };
    let is_numbers = |row: &Row| {
        let filled = || row.texts().filter(|text| !text.is_empty());
        filled().count() > 1 && filled().all(|text| number(text).is_some())
    };
    let present = Separator::USUAL.into_iter().filter(|it| text.contains(&it.byte()));
    let spaced = || first_rows(text, Separator::Space).iter().any(is_numbers);
    present.rev().max_by_key(fit).or_else(|| spaced().then_some(Separator::Space))
}

/// The largest of the most common numbers, and how often it occurs.
pub(super) fn most_common(numbers: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut numbers = Vec::from_iter(numbers);
    numbers.sort_unstable();
    let runs = numbers.chunk_by(|a, b| a == b).map(|run| (run[0], run.len()));
    runs.max_by_key(|&(_, times)| times).unwrap_or_default()
}
