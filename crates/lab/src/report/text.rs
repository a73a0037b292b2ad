//! A report as a table.

use std::fmt;

use super::{Measured, Report, Row, measured, operations};
use crate::encoding::ContentsKind;
use crate::output::format::{self, rounded, whole};

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Data: {}.\n{}", self.origin, self.provenance)?;
        if self.is_timed() {
            writeln!(f, "A time is a median, ± half the distance between the quartiles.")?;
        }
        for rows in self.sizes() {
            let plural = if rows[0].values == 1 { "" } else { "s" };
            writeln!(f, "\n{} value{plural}", whole(rows[0].values))?;
            // Bookkeeping has operations of its own, and so a table of its own.
            let is_bookkeeping = |row: &Row| {
                row.result.as_ref().is_ok_and(|it| it.contents.kind == ContentsKind::Bookkeeping)
            };
            let (bookkeeping, data): (Vec<_>, Vec<_>) =
                rows.iter().cloned().partition(is_bookkeeping);
            for rows in [data, bookkeeping].iter().filter(|rows| !rows.is_empty()) {
                writeln!(f, "\n{}", self.table(rows))?;
            }
            for (at, row) in rows.iter().filter(|row| row.result.is_err()).enumerate() {
                let gap = if at == 0 { "\n" } else { "" };
                if let Err(reason) = &row.result {
                    writeln!(f, "{gap}Unsuitable: {}; {reason}.", row.encoding)?;
                }
            }
        }
        write!(f, "\n{}", self.advice())
    }
}

impl Report {
    fn is_timed(&self) -> bool {
        measured(&self.rows).any(|(_, it)| it.is_timed)
    }

    fn table(&self, rows: &[Row]) -> impl fmt::Display {
        let operations = operations(rows);
        let counts: &[_] = if self.has_counts() { &["count", "error"] } else { &["elements"] };
        let build: &[_] = if self.is_timed() { &["build"] } else { &[] };
        let header = [&["encoding", "bytes", "each"], counts, build, &operations].concat();
        let cells = |(row, it): (&Row, &Measured)| {
            let mut cells =
                vec![row.encoding.clone(), whole(it.bytes), rounded(it.bytes_per_element())];
            cells.push(whole(it.count.unwrap_or(it.elements)));
            if self.has_counts() {
                let error = it.error().filter(|_| !it.contents.is_exact());
                cells.push(
                    error.map_or("exact".to_owned(), |error| format!("{:+.2}%", 100.0 * error)),
                );
            }
            cells.extend(it.shown_build().map(ToString::to_string));
            cells.extend(
                operations
                    .iter()
                    .map(|name| it.operation(name).map(ToString::to_string).unwrap_or_default()),
            );
            cells
        };
        format::table(1, header, measured(rows).map(cells))
    }
}
