//! A report as rows for JSON or CSV.

use super::{Measured, Report, Row, advice, operations};
use crate::output::records::Record;

impl Report {
    pub(super) fn records(&self) -> Vec<Record> {
        let operations = &operations(&self.rows);
        let records = self.sizes().flat_map(|rows| {
            let (picked, _) = advice::pick(rows);
            rows.iter().map(move |row| self.record(row, operations, std::ptr::eq(row, picked)))
        });
        records.collect()
    }

    fn record(&self, row: &Row, operations: &[&str], picked: bool) -> Record {
        let it = row.result.as_ref().ok();
        let mut record = Record::new(&row.encoding)
            .with("values", row.values)
            .with("elements", it.map(|it| it.elements))
            .with("bytes", it.map(|it| it.bytes))
            .with("bytes_per_element", it.map(Measured::bytes_per_element));
        if self.has_counts() {
            record = record.with("count", it.and_then(|it| it.count));
            record = record.with("error", it.and_then(Measured::error));
        }
        record = record.with_timing("build", it.and_then(Measured::shown_build));
        for name in operations {
            record = record.with_timing(name, it.and_then(|it| it.operation(name)));
        }
        let unsuitable = row.result.as_ref().err().map(ToString::to_string);
        record.with("picked", picked).with("unsuitable", unsuitable)
    }
}
