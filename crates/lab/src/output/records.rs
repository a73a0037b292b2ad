//! Rows as JSON or CSV.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::{Provenance, Timing};

/// One row, with its keys in the order in which they were put.
#[derive(Clone, Debug)]
pub(crate) struct Record(Map<String, Value>);

impl Record {
    pub(crate) fn new(encoding: impl Serialize) -> Self {
        Self(Map::new()).with("encoding", encoding)
    }

    pub(crate) fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.0.insert(key.to_lowercase().replace(' ', "_"), json!(value));
        self
    }

    /// A row of another encoding, with the same keys and no figures.
    pub(crate) fn blank(&self, encoding: &str) -> Self {
        Self(self.0.keys().map(|key| (key.clone(), Value::Null)).collect())
            .with("encoding", encoding)
    }

    /// Adds `NAME_ns`, `NAME_low_ns` and `NAME_high_ns`.
    pub(crate) fn with_timing(self, name: &str, timing: Option<&Timing>) -> Self {
        let nanos = |part: fn(&Timing) -> f64| timing.map(|it| (part(it) * 1e4).round() / 1e4);
        self.with(&format!("{name}_ns"), nanos(|it| it.median))
            .with(&format!("{name}_low_ns"), nanos(|it| it.low))
            .with(&format!("{name}_high_ns"), nanos(|it| it.high))
    }
}

fn complete(records: Vec<Record>, provenance: &Provenance) -> Vec<Map<String, Value>> {
    let shared = json!(provenance).as_object().cloned().unwrap_or_default();
    records.into_iter().map(|Record(own)| own.into_iter().chain(shared.clone()).collect()).collect()
}

pub(crate) fn write_json(
    records: Vec<Record>,
    provenance: &Provenance,
    mut out: impl Write,
) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut out, &complete(records, provenance))?;
    writeln!(out)
}

pub(crate) fn write_csv(
    records: Vec<Record>,
    provenance: &Provenance,
    mut out: impl Write,
) -> io::Result<()> {
    let (records, mut csv) = (complete(records, provenance), csv::Writer::from_writer(Vec::new()));
    if let Some(first) = records.first() {
        csv.write_record(first.keys().map(|key| as_text(key)))?;
    }
    for record in &records {
        csv.write_record(record.values().map(|value| match value {
            Value::Null => String::new(),
            Value::String(text) => as_text(text),
            other => other.to_string(),
        }))?;
    }
    csv.flush()?;
    out.write_all(csv.get_ref())
}

/// Keeps a spreadsheet from reading text as a formula.
fn as_text(text: &str) -> String {
    let mark = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
    format!("{mark}{text}")
}
