//! An encoding and its settings as text, for the command line.

use std::str::FromStr;

use hll::{DenseForm, Estimator, Precision};
use quicklist::{ChunkSize, Packing};
use skiplist_zset::LevelProbability;

use super::{Backlog, Bitmap, ExaLogLog, HyperLogLog, QuickList, Set, SortedSet, Stream};
use crate::Error;

/// A built-in encoding with its settings, parsed from `NAME` or `NAME:SETTING=VALUE,...`.
///
/// | name | settings |
/// |---|---|
/// | `set` | `max-integers`, `max-packed`, `max-packed-bytes` |
/// | `hash` | `max-packed`, `max-packed-bytes` |
/// | `bitmap` | `form` (`auto`, `dense`, `sparse`) |
/// | `hll` | `precision`, `form` (`6-bit`, `8-bit`, `ultra`), `estimator` (`ordinary`, `martingale`), `sparse-limit` |
/// | `exaloglog` | `precision` |
/// | `list` | `chunk-bytes` or `chunk-items`, `compress-depth`, `packing` (`smallest`, `slotted`) |
/// | `zset` | `form` (`packed`, `blocked`, `classic`), `block-len`, `one-in` (2, 4, 8), `max-packed`, `max-packed-bytes` |
/// | `stream` | `block-entries`, `block-bytes` |
/// | `pel` | `percent` |
///
/// ```
/// use lab::encodings::{Bitmap, Spec};
///
/// assert_eq!("bitmap:form=dense".parse(), Ok(Spec::Bitmap(Bitmap::DENSE)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Spec {
    /// `set`
    Set(Set),
    /// `hash`, which only a keyspace has.
    Hash(dict::hash::Config),
    /// `bitmap`
    Bitmap(Bitmap),
    /// `hll`
    HyperLogLog(HyperLogLog),
    /// `exaloglog`
    ExaLogLog(ExaLogLog),
    /// `list`
    QuickList(QuickList),
    /// `zset`
    SortedSet(SortedSet),
    /// `stream`
    Stream(Stream),
    /// `pel`
    Backlog(Backlog),
}

/// Why a text is no [`Spec`].
///
/// ```
/// let error = "hll:precision=19".parse::<lab::encodings::Spec>().unwrap_err();
/// assert_eq!(error.to_string(), r#"precision cannot be "19"; expected a number from 4 to 18"#);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SpecError {
    /// No encoding has this name.
    #[error(
        "there is no encoding {0:?}; expected set, hash, bitmap, hll, exaloglog, list, zset, stream or pel"
    )]
    UnknownName(String),
    /// The encoding has no such setting, or it is given twice or without `=`.
    #[error("{given:?} is unknown, repeated or not SETTING=VALUE; the settings are {}", known.join(", "))]
    UnknownSetting {
        /// What was given.
        given: String,
        /// The encoding's settings.
        known: Vec<&'static str>,
    },
    /// A setting cannot take this value.
    #[error("{setting} cannot be {value:?}; expected {expected}")]
    BadValue {
        /// The setting.
        setting: &'static str,
        /// What was given.
        value: String,
        /// What it takes.
        expected: String,
    },
}

/// The settings that have not been taken yet.
struct SettingsParser<'a> {
    rest: Vec<&'a str>,
    known: Vec<&'static str>,
}

type Taken<T> = Result<Option<T>, SpecError>;

impl SettingsParser<'_> {
    fn take<T>(
        &mut self,
        setting: &'static str,
        expected: String,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Taken<T> {
        self.known.push(setting);
        let found = self.rest.iter().enumerate().find_map(|(at, pair)| {
            let (name, value) = pair.split_once('=')?;
            (name.trim() == setting).then_some((at, value.trim()))
        });
        let Some((at, value)) = found else { return Ok(None) };
        self.rest.remove(at);
        let error = || SpecError::BadValue { setting, value: value.to_owned(), expected };
        parse(value).map(Some).ok_or_else(error)
    }

    fn number(&mut self, setting: &'static str, least: usize, most: usize) -> Taken<usize> {
        let parse = |text: &str| text.parse().ok().filter(|it| (least..=most).contains(it));
        self.take(setting, format!("a number from {least} to {most}"), parse)
    }

    fn choice<T: Copy>(&mut self, setting: &'static str, choices: &[(&str, T)]) -> Taken<T> {
        let names = Vec::from_iter(choices.iter().map(|choice| choice.0)).join(" or ");
        self.take(setting, names, |text| choices.iter().find(|it| it.0 == text).map(|it| it.1))
    }

    fn precision(&mut self) -> Taken<Precision> {
        let expected = format!("a number from {} to {}", Precision::MIN, Precision::MAX);
        self.take("precision", expected, |text| Precision::new(text.parse().ok()?).ok())
    }
}

/// Applies a setting, if it was given.
trait With: Sized {
    fn with<T>(self, value: Option<T>, apply: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => apply(self, value),
            None => self,
        }
    }
}

impl<C: Copy> With for C {}

const U16: usize = u16::MAX as usize;
const U32: usize = u32::MAX as usize;

fn set(given: &mut SettingsParser<'_>) -> Result<Spec, SpecError> {
    use dict::set::Config;
    Ok(Spec::Set(Set(Config::new()
        .with(given.number("max-integers", 0, U16)?, Config::with_max_integers_len)
        .with(given.number("max-packed", 0, U16)?, Config::with_max_packed_len)
        .with(given.number("max-packed-bytes", 0, U16)?, Config::with_max_packed_item_bytes))))
}

fn hash(given: &mut SettingsParser<'_>) -> Result<Spec, SpecError> {
    use dict::hash::Config;
    Ok(Spec::Hash(
        Config::new()
            .with(given.number("max-packed", 0, U16)?, Config::with_max_packed_len)
            .with(given.number("max-packed-bytes", 0, U16)?, Config::with_max_packed_item_bytes),
    ))
}

fn bitmap(given: &mut SettingsParser<'_>) -> Result<Spec, SpecError> {
    let forms = [("auto", Bitmap::AUTOMATIC), ("dense", Bitmap::DENSE), ("sparse", Bitmap::SPARSE)];
    Ok(Spec::Bitmap(given.choice("form", &forms)?.unwrap_or(Bitmap::AUTOMATIC)))
}

fn hll(given: &mut SettingsParser<'_>) -> Result<Spec, SpecError> {
    use hll::Config;
    let forms =
        [("6-bit", DenseForm::Bits6), ("8-bit", DenseForm::Bits8), ("ultra", DenseForm::Ultra)];
    let estimators = [("ordinary", Estimator::Ordinary), ("martingale", Estimator::Martingale)];
    Ok(Spec::HyperLogLog(HyperLogLog(
        Config::new()
            .with(given.precision()?, Config::with_precision)
            .with(given.choice("form", &forms)?, Config::with_dense_form)
            .with(given.choice("estimator", &estimators)?, Config::with_estimator)
            .with(given.number("sparse-limit", 0, U16)?, Config::with_sparse_limit),
    )))
}

fn list(given: &mut SettingsParser<'_>) -> Result<Spec, SpecError> {
    use quicklist::Config;
    let mut size = given.number("chunk-bytes", 16, 64 << 10)?.map(ChunkSize::Bytes);
    if size.is_none() {
        size = given.number("chunk-items", 1, U16 - 1)?.map(ChunkSize::Items);
    }
    let depth = given.number("compress-depth", 0, U16)?.map(|depth| depth as u16);
    let packings = [("smallest", Packing::Smallest), ("slotted", Packing::Slotted)];
    Ok(Spec::QuickList(QuickList(
        Config::new()
            .with(size, Config::with_chunk_size)
            .with(depth, Config::with_compress_depth)
            .with(given.choice("packing", &packings)?, Config::with_packing),
    )))
}

fn zset(given: &mut SettingsParser<'_>) -> Result<Spec, SpecError> {
    use LevelProbability::{Eighth, Half, Quarter};
    use skiplist_zset::Config;
    use skiplist_zset::Encoding::{Blocked, Classic, Packed};
    let form =
        given.choice("form", &[("packed", Packed), ("blocked", Blocked), ("classic", Classic)])?;
    let [least, most] = [0, usize::MAX].map(|len| Config::new().with_block_len(len).block_len());
    let one_in = [("2", Half), ("4", Quarter), ("8", Eighth)];
    Ok(Spec::SortedSet(SortedSet(
        form.map_or(Config::new(), Config::pinned)
            .with(given.number("block-len", least, most)?, Config::with_block_len)
            .with(given.choice("one-in", &one_in)?, Config::with_level_probability)
            .with(given.number("max-packed", 0, U32)?, Config::with_max_packed_len)
            .with(given.number("max-packed-bytes", 0, U32)?, Config::with_max_packed_member_bytes),
    )))
}

fn stream(given: &mut SettingsParser<'_>) -> Result<Spec, SpecError> {
    use stream_log::Config;
    Ok(Spec::Stream(Stream(
        Config::new()
            .with(given.number("block-entries", 0, U32)?, Config::with_max_block_entries)
            .with(given.number("block-bytes", 0, U32)?, Config::with_max_block_bytes),
    )))
}

impl FromStr for Spec {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let text = text.to_ascii_lowercase().replace('_', "-");
        let (name, settings) = text.split_once(':').unwrap_or((&text, ""));
        let rest = settings.split(',').filter(|pair| !pair.trim().is_empty()).collect();
        let mut given = SettingsParser { rest, known: Vec::new() };
        let spec = match name.trim() {
            "set" => set(&mut given)?,
            "hash" => hash(&mut given)?,
            "bitmap" => bitmap(&mut given)?,
            "hll" => hll(&mut given)?,
            "exaloglog" => {
                Self::ExaLogLog(given.precision()?.map_or_else(ExaLogLog::default, ExaLogLog))
            }
            "list" => list(&mut given)?,
            "zset" => zset(&mut given)?,
            "stream" => stream(&mut given)?,
            "pel" => {
                Self::Backlog(Backlog { percent: given.number("percent", 1, 100)?.unwrap_or(10) })
            }
            other => return Err(SpecError::UnknownName(other.to_owned())),
        };
        match given.rest.first() {
            Some(pair) => {
                Err(SpecError::UnknownSetting { given: (*pair).to_owned(), known: given.known })
            }
            None => Ok(spec),
        }
    }
}

impl Spec {
    /// Makes it the encoding of its type in a keyspace's settings.
    ///
    /// # Errors
    ///
    /// [`Error::WrongEncoding`] unless it is one of a list, sorted set, hash, set or stream.
    pub fn configure(self, config: &mut kv::Config) -> Result<(), Error> {
        match self {
            Self::QuickList(list) => config.list = list.0,
            Self::SortedSet(set) => config.sorted_set = set.0,
            Self::Hash(hash) => config.hash = hash,
            Self::Set(set) => config.set = set.0,
            Self::Stream(stream) => config.stream = stream.0,
            _ => return Err(Error::WrongEncoding(self.family())),
        }
        Ok(())
    }

    /// The name before the colon.
    pub const fn family(&self) -> &'static str {
        match self {
            Self::Set(_) => "set",
            Self::Hash(_) => "hash",
            Self::Bitmap(_) => "bitmap",
            Self::HyperLogLog(_) => "hll",
            Self::ExaLogLog(_) => "exaloglog",
            Self::QuickList(_) => "list",
            Self::SortedSet(_) => "zset",
            Self::Stream(_) => "stream",
            Self::Backlog(_) => "pel",
        }
    }
}
