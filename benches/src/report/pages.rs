//! The generated parts of the documentation. Each lies between `<!-- scoreboard: NAME -->` and
//! `<!-- end -->`, and the text around it is written by hand.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::tables::{SUMMARY, table};

/// The pages that have a summary, in the order of the headlines.
const PAGES: [&str; 8] =
    ["bitmap", "hll", "quicklist", "skiplist-zset", "stream-log", "dict", "kv", "server"];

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

/// Copies each page's summary to the overview, and without the targets to the README.
pub fn copy_headlines() -> Result<()> {
    let header = format!("| {} |", SUMMARY.join(" | "));
    let (mut full, mut brief) = (Vec::new(), Vec::new());
    for page in PAGES {
        let text = read(&page_path(page))?;
        // After each header come the end of its line and the rule.
        let tables = text.split(&header).skip(1).map(|rest| rest.lines().skip(2));
        for line in tables.flat_map(|lines| lines.take_while(|line| line.starts_with('|'))) {
            let mut cells: Vec<_> = line.split_terminator('|').map(|it| it.trim().into()).collect();
            cells[0] = format!("[{page}](docs/performance/{page}.md)");
            brief.push(without_targets(&cells).iter().map(|it| it.replace("**", "")).collect());
            cells[0] = format!("[{page}]({page}.md)");
            full.push(cells);
        }
    }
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
