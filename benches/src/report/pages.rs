//! The generated parts of the documentation. Each lies between `<!-- scoreboard: NAME -->` and
//! `<!-- end -->`, and the text around it is written by hand.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::picture::{self, Dot};
use super::tables::{EACH_PEER, SUMMARY, table};

/// The pages that have a summary, in the order of the headlines.
const PAGES: [&str; 8] =
    ["bitmap", "hll", "quicklist", "skiplist-zset", "stream-log", "dict", "kv", "server"];

/// The pages that have a panel in the README's picture.
const PICTURED: [&str; 6] = ["bitmap", "hll", "quicklist", "skiplist-zset", "stream-log", "kv"];

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

fn page_path(name: &str) -> PathBuf {
    in_repository(&format!("docs/performance/{name}.md"))
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("reading {}", path.display()))
}

/// Where a suite's page expects its picture.
pub fn picture_path(suite: &str) -> PathBuf {
    page_path(suite).with_extension("svg")
}

/// A generated part of one file.
#[derive(Debug)]
pub struct Block {
    path: PathBuf,
    marker: String,
}

impl Block {
    fn new(path: PathBuf, name: &str) -> Self {
        Self { path, marker: format!("<!-- scoreboard: {name} -->\n") }
    }

    /// Finds the page that has the suite's marker.
    pub fn of_suite(suite: &str) -> Result<Self> {
        let mut blocks = PAGES.iter().chain(&["README"]).map(|it| Self::new(page_path(it), suite));
        let found = blocks.find(|it| read(&it.path).is_ok_and(|text| it.span(&text).is_some()));
        found.with_context(|| format!("no page has `<!-- scoreboard: {suite} -->` and its end"))
    }

    fn span(&self, text: &str) -> Option<Range<usize>> {
        let start = text.find(&self.marker)? + self.marker.len();
        Some(start..start + text[start..].find("<!-- end -->")?)
    }

    /// Puts `markdown` between the markers.
    pub fn replace(&self, markdown: &str) -> Result<()> {
        let mut text = read(&self.path)?;
        let missing = || format!("{} lacks {} or its end", self.path.display(), self.marker.trim());
        text.replace_range(self.span(&text).with_context(missing)?, &format!("\n{markdown}\n"));
        Ok(fs::write(&self.path, text)?)
    }
}

/// The cells of each table in `text` that has this header.
fn tables_in(text: &str, header: &[&str]) -> Vec<Vec<Vec<String>>> {
    let cells =
        |line: &str| line.split_terminator('|').skip(1).map(|it| it.trim().into()).collect();
    // After each header come the end of its line and the rule.
    let table = |rest: &str| {
        rest.lines().skip(2).take_while(|line| line.starts_with('|')).map(cells).collect()
    };
    text.split(&format!("| {} |", header.join(" | "))).skip(1).map(table).collect()
}

/// Each peer of a page's first section, with its bytes and speed as multiples of Redwork's.
fn peer_dots(text: &str) -> Vec<Dot> {
    let dot = |peer: &str, speed: &str, size: &str| {
        let figure = |cell: &str| cell.trim_matches('*').parse::<f64>().ok();
        let name = peer.replace("&lt;", "<");
        Some(Dot { name, bytes: figure(size)?, speed: figure(speed)?.recip() })
    };
    if let Some(lines) = tables_in(text, &EACH_PEER).first() {
        return lines.iter().filter_map(|it| dot(&it[0], &it[1], &it[2])).collect();
    }
    // A sole peer has only its line of the summary.
    let summary = tables_in(text, &SUMMARY).concat();
    summary.first().and_then(|it| dot(&it[1], &it[2], &it[6])).into_iter().collect()
}

/// Copies each page's summary to the overview, and without the targets to the README, and draws
/// the README's picture.
pub fn copy_headlines() -> Result<()> {
    let (mut full, mut brief, mut panels) = (Vec::new(), Vec::new(), Vec::new());
    for page in PAGES {
        let text = read(&page_path(page))?;
        for line in tables_in(&text, &SUMMARY).concat() {
            let mut cells = [vec![format!("[{page}](docs/performance/{page}.md)")], line].concat();
            brief.push(without_targets(&cells).iter().map(|it| it.replace("**", "")).collect());
            cells[0] = format!("[{page}]({page}.md)");
            full.push(cells);
        }
        if PICTURED.contains(&page) {
            panels.push((page, peer_dots(&text)));
        }
    }
    picture::overview(panels, &picture_path("overview"))?;
    let header = [&["page"][..], &SUMMARY].concat();
    Block::new(page_path("README"), "headlines").replace(&table(&header, 3, &full))?;
    let brief = table(&without_targets(&header), 3, &brief);
    Block::new(in_repository("README.md"), "headlines").replace(&brief)
}

/// `cells` are a page's name and a line of its summary.
fn without_targets<T: Clone>(cells: &[T]) -> Vec<T> {
    let columns = cells.iter().zip(["page"].iter().chain(&SUMMARY));
    columns.filter(|(_, column)| **column != "target").map(|(cell, _)| cell.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peer_is_drawn_by_its_bytes_and_speed_as_multiples_of_ours() {
        let line = |cells: &[&str]| cells.iter().map(|it| it.to_string()).collect();
        let dots = |text: &str| -> Vec<_> {
            peer_dots(text).into_iter().map(|dot| (dot.name, dot.bytes, dot.speed)).collect()
        };
        let summary =
            table(&SUMMARY, 2, &[line(&["Logs", "a", "**0.50**", "1", "0.4", "", "3.00"])]);
        assert_eq!(dots(&summary), [("a".into(), 3.0, 2.0)]);

        let peers =
            table(&EACH_PEER, 1, &[line(&["Vec<u8>", "4.00", "2.00"]), line(&["b", "1.00", ""])]);
        assert_eq!(dots(&format!("{summary}\n{peers}")), [("Vec<u8>".into(), 2.0, 0.25)]);
    }
}
