//! A collection of integer sets, read from a folder or a ZIP archive.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::Path;

use zip::ZipArchive;

use crate::input::{Table, text_of};
use crate::{Error, Reading, Separator};

/// The most that one file of an archive may unpack to.
const MAX_UNPACKED: u64 = 1 << 30;

/// Sets of 32-bit integers, in the order in which they are paired.
///
/// ```
/// let sets = lab::IntegerSets::from_iter([vec![9, 3, 9], vec![4]]);
/// assert_eq!(sets.sets(), [vec![3, 9], vec![4]]);
/// assert_eq!((sets.values(), sets.highest()), (3, 9));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IntegerSets {
    /// Each is ascending, without repeats.
    sets: Vec<Vec<u32>>,
    pub(super) origin: String,
}

impl IntegerSets {
    /// Reads a set from each file of a folder and the folders in it, or of a ZIP archive, in the order
    /// of their names. Hidden files are passed over, and an empty file is an empty set.
    ///
    /// # Errors
    ///
    /// [`Error::InFile`] names the file, line and column of a bad value. [`Error::NotACollection`]
    /// and [`Error::Empty`] are about the whole.
    pub fn read(path: impl AsRef<Path>, reading: &Reading) -> Result<Self, Error> {
        let (path, mut named) = (path.as_ref(), Vec::new());
        let mut add = |name: String, set: Result<Vec<u32>, Error>| match set {
            Ok(set) => {
                named.push((name, set));
                Ok(())
            }
            Err(cause) => Err(Error::InFile { name, cause: cause.into() }),
        };
        if fs::metadata(path)?.is_dir() {
            let files =
                walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().min_depth(1);
            for entry in
                files.into_iter().filter_entry(|it| !is_hidden(&it.file_name().to_string_lossy()))
            {
                let entry = entry.map_err(std::io::Error::from)?;
                if !entry.file_type().is_dir() {
                    let name = entry.path().strip_prefix(path).unwrap_or(entry.path());
                    let set = File::open(entry.path())
                        .map_err(Error::from)
                        .and_then(|file| read_set(file, reading));
                    add(name.display().to_string(), set)?;
                }
            }
        } else {
            let damaged = |error: zip::result::ZipError| Error::NotACollection(error.to_string());
            let mut archive =
                ZipArchive::new(BufReader::new(File::open(path)?)).map_err(damaged)?;
            for index in 0..archive.len() {
                let file = archive.by_index(index).map_err(damaged)?;
                let (name, size) =
                    (String::from_utf8_lossy(file.name_raw()).into_owned(), file.size());
                if !file.is_dir() && !name.split(['/', '\\']).any(is_hidden) {
                    let set = if size > MAX_UNPACKED {
                        Err(Error::TooLarge(MAX_UNPACKED))
                    } else {
                        // One more byte reaches the end, where the checksum is tested.
                        read_set(file.take(size + 1), reading)
                    };
                    add(name, set)?;
                }
            }
        }
        named.sort_by(|a, b| a.0.cmp(&b.0));
        let origin = path.file_name().unwrap_or(path.as_os_str()).display().to_string();
        let sets = Self { origin, ..named.into_iter().map(|(_, set)| set).collect() };
        if sets.values() == 0 { Err(Error::Empty) } else { Ok(sets) }
    }

    /// The sets. Each is ascending, without repeats.
    pub fn sets(&self) -> &[Vec<u32>] {
        &self.sets
    }

    /// The sum of the sets' sizes.
    pub fn values(&self) -> usize {
        self.sets.iter().map(Vec::len).sum()
    }

    /// The highest value of any set, or zero.
    pub fn highest(&self) -> u32 {
        self.sets.iter().filter_map(|set| set.last().copied()).max().unwrap_or(0)
    }
}

/// Sets of one's own, whose values may come in any order.
impl<S: IntoIterator<Item = u32>> FromIterator<S> for IntegerSets {
    fn from_iter<I: IntoIterator<Item = S>>(sets: I) -> Self {
        let sorted = |set: S| {
            let mut values = Vec::from_iter(set);
            values.sort_unstable();
            values.dedup();
            values
        };
        Self {
            sets: sets.into_iter().map(sorted).collect(),
            origin: "given by the program".to_owned(),
        }
    }
}

/// What file managers and archivers leave beside the data.
fn is_hidden(name: &str) -> bool {
    name.starts_with('.') && !matches!(name, "." | "..")
        || matches!(name, "__MACOSX" | "Thumbs.db" | "desktop.ini")
}

fn read_set(source: impl Read, reading: &Reading) -> Result<Vec<u32>, Error> {
    let (text, mut values) = (text_of(source)?, Vec::new());
    let separator = reading.separator_in(&text).unwrap_or(Separator::Comma);
    let table = match Table::open(&text, reading, separator, &[]) {
        Err(Error::Empty) => return Ok(values),
        table => table?,
    };
    table.for_each_value(|cell| {
        let value = str::from_utf8(cell.text).ok().and_then(|text| text.parse().ok());
        values.push(value.ok_or_else(|| cell.error("is not an integer from 0 to 4294967295"))?);
        Ok(())
    })?;
    Ok(values)
}
