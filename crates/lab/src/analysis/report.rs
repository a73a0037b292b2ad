//! An analysis as tables, JSON, CSV or a picture.

use std::fmt;
use std::io::{self, Write};

use super::{Analysis, BigKey, Replacement, Saving, Share};
use crate::output::format::{bytes, table, whole};
use crate::output::plot::Figure;
use crate::output::records::{Record, write_csv};

impl Analysis {
    /// Writes one object, with the fields of this type.
    ///
    /// # Errors
    ///
    /// Those of `out`.
    pub fn write_json(&self, mut out: impl Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut out, self)?;
        writeln!(out)
    }

    /// Writes the rows of all tables. `group` says of which: `database`, `type`, `encoding`, `prefix`,
    /// `key` or `saving`. The `memory_bytes` of a saving are those of its new `encoding`.
    ///
    /// # Errors
    ///
    /// Those of `out`.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let record = |group: &str,
                      name: &str,
                      encoding: Option<String>,
                      database: Option<u64>,
                      keys: u64| {
            Record::new(encoding)
                .with("group", group)
                .with("name", name)
                .with("database", database)
                .with("keys", keys)
        };
        let sized =
            |record: Record, bytes: Option<u64>, memory: Option<u64>, saved: Option<u64>| {
                record.with("bytes", bytes).with("memory_bytes", memory).with("memory_saved", saved)
            };
        let mut records = Vec::new();
        for (group, shares) in self.groupings() {
            records.extend(shares.iter().map(|it| {
                let encoding = (group == "encoding").then(|| it.name.clone());
                sized(
                    record(group, &it.name, encoding, None, it.keys),
                    Some(it.bytes),
                    Some(it.memory_bytes),
                    None,
                )
            }));
        }
        records.extend(self.biggest.iter().map(|it| {
            let encoding = Some(format!("{}, {}", it.kind, it.encoding));
            sized(
                record("key", &it.key, encoding, Some(it.database), 1),
                Some(it.bytes),
                it.memory_bytes,
                None,
            )
        }));
        records.extend(self.savings.iter().map(|it| {
            let record =
                record("saving", &it.key, Some(it.replacement.to_string()), Some(it.database), 1);
            sized(record, None, Some(it.new_memory_bytes), Some(it.memory_saved))
        }));
        write_csv(records, &self.provenance, out)
    }

    /// Draws the memory of each type and of the biggest prefixes as SVG.
    ///
    /// # Errors
    ///
    /// Those of `out`.
    pub fn write_svg(&self, out: impl Write) -> io::Result<()> {
        let bars = [("type", &self.by_type), ("prefix", &self.by_prefix)].into_iter().flat_map(
            |(group, shares)| {
                shares
                    .iter()
                    .map(move |it| (format!("{group} {}", it.name), it.memory_bytes as f64))
            },
        );
        let title = format!("{} keys of {}", whole(self.keys), self.format);
        Figure::bars(title, "bytes of memory in Redwork", bars.collect())
            .write_svg(&self.provenance, out)
    }

    fn groupings(&self) -> [(&str, &[Share]); 4] {
        [
            ("database", &self.by_database),
            ("type", &self.by_type),
            ("encoding", &self.by_encoding),
            ("prefix", &self.by_prefix),
        ]
    }
}

impl fmt::Display for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [file, memory, keys, expiring] =
            [self.file_bytes, self.memory_bytes, self.keys, self.keys_with_deadline].map(whole);
        write!(
            f,
            "Format: {}. Bytes: {file}. Memory in Redwork: {memory}. Keys: {keys}; with a deadline: {expiring}.\n{}",
            self.format, self.provenance
        )?;
        let percent =
            |part: u64, all: u64| format!("{:.1}%", 100.0 * part as f64 / all.max(1) as f64);
        let sizes = |bytes: u64, memory: Option<u64>| {
            let memory = memory.map(|it| [whole(it), percent(it, self.memory_bytes)]);
            [whole(bytes), percent(bytes, self.bytes)].into_iter().chain(memory.unwrap_or_default())
        };
        for (name, shares) in self.groupings() {
            if shares.len() > usize::from(name == "database") {
                let cells = |it: &Share| {
                    [it.name.clone(), whole(it.keys)]
                        .into_iter()
                        .chain(sizes(it.bytes, Some(it.memory_bytes)))
                        .collect()
                };
                let header = [name, "keys", "bytes", "share", "memory", "share"];
                write!(f, "\n\n{}", table(1, header, shares.iter().map(cells)))?;
            }
        }
        if !self.biggest.is_empty() {
            let cells = |it: &BigKey| {
                let labels = [&it.key, &it.kind, &it.encoding].into_iter().cloned();
                let figures = [whole(it.database), it.len.map(whole).unwrap_or_default()];
                labels.chain(figures).chain(sizes(it.bytes, it.memory_bytes)).collect()
            };
            let header = [
                "biggest keys",
                "type",
                "encoding",
                "database",
                "length",
                "bytes",
                "share",
                "memory",
                "share",
            ];
            write!(f, "\n\n{}", table(3, header, self.biggest.iter().map(cells)))?;
        }
        if !self.savings.is_empty() {
            f.write_str("\n\nA change of structure would save most on:")?;
        }
        self.savings.iter().try_for_each(|saving| write!(f, "\n- {saving}"))
    }
}

impl fmt::Display for Saving {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { key, replacement, .. } = self;
        let (kind, elements, condition) = match replacement {
            Replacement::Bitmap => ("set", "integers", ""),
            Replacement::Set => {
                ("sorted set", "members with one score", ", if their order does not matter")
            }
            Replacement::Sketch => ("set", "members", ", if an estimate of their number is enough"),
        };
        let database = if self.database == 0 {
            String::new()
        } else {
            format!(" in database {}", self.database)
        };
        let [old, new] = [self.memory_bytes, self.new_memory_bytes].map(|it| bytes(it as usize));
        write!(
            f,
            "{key}{database}, a {kind} of {} {elements} in {old}: {new} as a {replacement}{condition}.",
            whole(self.len)
        )
    }
}

impl fmt::Display for Replacement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["bitmap", "set", "sketch"][*self as usize])
    }
}
