//! A file as a table, of which a list of values is the case with one column.

use serde::de::IgnoredAny;

use super::rows::{Reader, Row, first_rows};
use super::{Cell, Header, Reading, Separator, Totals, excerpt, header, is_numeric};
use crate::Error;

pub(crate) struct Table<'a> {
    text: &'a [u8],
    reading: &'a Reading,
    separator: Separator,
    /// The first rows, from the header on if there is one. Never empty.
    sample: Vec<Row>,
    has_header: bool,
}

impl<'a> Table<'a> {
    /// Finds the header: the row that has the headings asked for or the `usual` ones, or else the
    /// first row below any titles, if `reading` or the file says that it is one.
    pub(crate) fn open(
        text: &'a [u8],
        reading: &'a Reading,
        separator: Separator,
        usual: &[&str],
    ) -> Result<Self, Error> {
        if reading.separator.is_none() && serde_json::from_slice::<Vec<IgnoredAny>>(text).is_ok() {
            return Err(Error::JsonArray);
        }
        let mut sample = first_rows(text, separator);
        let top = header::position(&sample);
        let width = sample.get(top).ok_or(Error::Empty)?.width();
        // A number is a heading only where there are not that many columns, and only at the top.
        let asked = reading.columns.iter().map(String::as_str);
        let asked = Vec::from_iter(asked.filter(|it| !it.parse().is_ok_and(|n: usize| n <= width)));
        let find = |names: &[&str]| {
            let has_all = |row: &Row| names.iter().all(|name| !row.columns_headed(name).is_empty());
            let has_word = names.iter().any(|name| !is_numeric(name.as_bytes()));
            sample.iter().position(has_all).filter(|&at| has_word || at == top && !names.is_empty())
        };
        let named = find(&asked).or_else(|| find(usual));
        // Only a header shows that the rows above it are no data.
        let top = if header::evidence(&sample[top..]) == Some(Header::Absent) { 0 } else { top };
        let header = reading.header.or(named.map(|_| Header::Present));
        let has_header = match header.or_else(|| header::evidence(&sample[top..])) {
            Some(header) => header == Header::Present,
            None => {
                return Err(Error::UnclearHeader {
                    line: sample[top].line,
                    labels: labels(&sample[top]),
                });
            }
        };
        sample.drain(..if has_header { named.unwrap_or(top) } else { 0 });
        Ok(Self { text, reading, separator, sample, has_header })
    }

    /// The columns that have a heading or a value near the top, but for an index without a heading.
    pub(crate) fn columns(&self) -> Vec<usize> {
        let is_used = |&at: &usize| self.sample.iter().any(|row| !row.cell(at).text.is_empty());
        let has_index = self.has_header && self.sample[0].cell(0).text.is_empty();
        (usize::from(has_index)..self.sample[0].texts().len()).filter(is_used).collect()
    }

    /// The columns that were asked for, or else all.
    pub(crate) fn chosen_columns(&self) -> Result<Vec<usize>, Error> {
        match &self.reading.columns[..] {
            [] => Ok(self.columns()),
            asked => asked.iter().map(|name| self.column(name)).collect(),
        }
    }

    /// A column's heading, or else its number.
    pub(crate) fn heading(&self, column: usize) -> Vec<u8> {
        let heading =
            Some(self.sample[0].cell(column).text).filter(|it| self.has_header && !it.is_empty());
        heading.map_or_else(|| (column + 1).to_string().into(), Vec::from)
    }

    /// Whether most of a column's first values are numbers.
    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        let rows = &self.sample[usize::from(self.has_header)..];
        2 * rows.iter().filter(|row| is_numeric(row.cell(column).text)).count() > rows.len()
    }

    /// The column with this heading, or else with this number.
    pub(crate) fn column(&self, name: &str) -> Result<usize, Error> {
        let top = &self.sample[0];
        let headed = if self.has_header { top.columns_headed(name) } else { Vec::new() };
        match (&headed[..], name.parse::<usize>()) {
            (&[column], _) => Ok(column),
            ([], Ok(number)) if (1..=top.texts().len()).contains(&number) => Ok(number - 1),
            ([], _) => Err(Error::NoSuchColumn { name: name.to_owned(), columns: labels(top) }),
            _ => Err(Error::AmbiguousColumn(name.to_owned())),
        }
    }

    pub(crate) fn columns_needed(&self, wanted: &'static str) -> Error {
        Error::ColumnsNeeded { wanted, columns: labels(&self.sample[0]) }
    }

    /// Says how the file was understood, and which `columns` were taken, if not all.
    pub(crate) fn describe(&self, columns: Option<&[usize]>) -> String {
        let name = |&column: &usize| excerpt(&self.heading(column));
        let (separator, line) = (self.separator, self.sample[0].line);
        let shape = match columns.map(|columns| Vec::from_iter(columns.iter().map(name))) {
            Some(_) if self.sample[0].width() == 1 => "a value a line".to_owned(),
            Some(names) => format!("columns {names:?} of a table separated by {separator}"),
            None => format!("values separated by {separator}"),
        };
        if self.has_header { format!("{shape}, below the header on line {line}") } else { shape }
    }

    /// Visits each value that is not empty, and says how the file was understood. Without a column,
    /// every cell is a value if the separator was named or the file is one line.
    pub(crate) fn for_each_value(
        &self,
        mut visit: impl FnMut(Cell<'_>) -> Result<(), Error>,
    ) -> Result<String, Error> {
        let mut visit = |cell: Cell<'_>| if cell.text.is_empty() { Ok(()) } else { visit(cell) };
        let column = match (&self.reading.columns[..], &self.columns()[..]) {
            ([name], _) => self.column(name)?,
            ([], _) if self.reading.separator.is_some() || self.sample.len() == 1 => {
                self.walk(usize::MAX, |row| {
                    (0..row.width()).try_for_each(|at| visit(row.cell(at)))
                })?;
                return Ok(self.describe(None));
            }
            ([], &[only]) => only,
            ([], _) => return Err(self.columns_needed("values")),
            (asked, _) => {
                return Err(Error::ColumnCount { expected: "one column", found: asked.len() });
            }
        };
        self.for_each_row(|row| visit(row.cell(column)))?;
        Ok(self.describe(Some(&[column])))
    }

    /// Visits each row of data. Blank rows are passed over, and so are repeats of the header.
    pub(crate) fn for_each_row(
        &self,
        visit: impl FnMut(&Row) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.walk(self.sample[0].texts().len(), visit)
    }

    fn walk(
        &self,
        expected: usize,
        mut visit: impl FnMut(&Row) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut rows, top) = (Reader::new(self.text, self.separator), &self.sample[0]);
        // Text below the last separator of a table of several columns may be a footer.
        let table_end = memchr::memrchr(self.separator.byte(), self.text)
            .filter(|_| top.width() > 1 && expected < usize::MAX);
        while rows.advance() {
            let (row, line) = (&rows.row, rows.row.line);
            if row.texts().any(|text| text.contains(&b'\n'))
                && (rows.has_open_quote() || self.could_be_rows(rows.raw))
            {
                return Err(Error::UnclosedQuote(line));
            }
            if line < top.line || self.has_header && row.texts().eq(top.texts()) {
                continue;
            }
            let is_footer =
                table_end.is_some_and(|end| rows.offset() > end) && !is_numeric(row.cell(0).text);
            match (is_footer || is_total(row), self.reading.totals) {
                (true, None) => return Err(Error::UnclearTotals { line, labels: labels(row) }),
                (true, Some(Totals::Skip)) => {}
                _ if row.width() > expected => {
                    return Err(Error::LongRow { line, found: row.width(), expected });
                }
                _ => visit(row)?,
            }
        }
        Ok(())
    }

    /// Whether a row of several lines would also parse as one row a line, if its quotes were typing
    /// errors. If the user named the separator, the quotes are taken as meant.
    fn could_be_rows(&self, raw: &[u8]) -> bool {
        let columns = |line: &[u8]| line.split(|&byte| byte == self.separator.byte()).count();
        let mut lines = raw.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
        self.reading.separator.is_none()
            && lines.all(|line| columns(line) == self.sample[0].texts().len())
    }
}

/// Whether the row starts with a label such as `Total`, or is the `(2 rows)` that psql prints.
fn is_total(row: &Row) -> bool {
    let text = row.texts().find(|text| !text.is_empty()).unwrap_or_default();
    let is_row_count = text.starts_with(b"(") && (text.ends_with(b" rows)") || text == b"(1 row)");
    is_row_count
        || ["total", "totals", "subtotal", "grand total", "sum"].iter().any(|label| {
            let (start, rest) = text.split_at(label.len().min(text.len()));
            start.eq_ignore_ascii_case(label.as_bytes())
                && matches!(rest, [] | [b':'] | [b':', b' ', ..])
        })
}

fn labels(row: &Row) -> Vec<String> {
    row.texts().take(30).map(excerpt).collect()
}
