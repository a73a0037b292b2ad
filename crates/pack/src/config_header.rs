//! The serde form of a collection that is a sequence of distinct elements and has settings.
//!
//! ```text
//! default settings   [ element, element, ... ]
//! other settings     [ marker, marker, config, element, element, ... ]
//! ```
//!
//! The marker is an element that the collection could not hold twice, such as a set's member
//! [`MARKER`] or a stream's entry `0-0`. So no plain sequence starts with two markers, and a reader
//! that knows nothing of the header refuses it. Since the marker has the type of an element, it can
//! also be recognised in formats that are not self-describing, such as postcard.
//!
//! ```
//! use pack::config_header::{self, MARKER};
//!
//! let mut json = Vec::new();
//! let mut writer = serde_json::Serializer::new(&mut json);
//! config_header::serialize(&mut writer, 16_u8, MARKER, ["a", "b"].into_iter())?;
//! assert_eq!(json, br#"["config","config",16,"a","b"]"#);
//!
//! let loaded = config_header::deserialize(
//!     &mut serde_json::Deserializer::from_slice(&json),
//!     "a sequence of names",
//!     |name: &String| name == MARKER,
//!     |limit: u8, names| Ok::<_, &str>((limit, names.count())),
//! )?;
//! assert_eq!(loaded, (16, 2));
//! # Ok::<(), serde_json::Error>(())
//! ```

use core::marker::PhantomData;
use core::{fmt, iter};

use serde::de::{Error, SeqAccess, Visitor};
use serde::ser::SerializeSeq;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The name of the element that opens a header.
pub const MARKER: &str = "config";

/// Writes `elements`, after a header unless `config` is the default. O(n).
///
/// # Errors
///
/// Those of the serializer.
pub fn serialize<S: Serializer, C: Serialize + Default + PartialEq, E: Serialize>(
    serializer: S,
    config: C,
    marker: E,
    mut elements: impl ExactSizeIterator<Item = E>,
) -> Result<S::Ok, S::Error> {
    if config == C::default() {
        return serializer.collect_seq(elements);
    }
    let mut sequence = serializer.serialize_seq(Some(3 + elements.len()))?;
    sequence.serialize_element(&marker)?;
    sequence.serialize_element(&marker)?;
    sequence.serialize_element(&config)?;
    elements.try_for_each(|element| sequence.serialize_element(&element))?;
    sequence.end()
}

/// Reads the header, if there is one, and has `build` make a collection of the settings and the
/// elements. `expecting` describes the sequence in error messages. O(n).
///
/// # Errors
///
/// Those of the deserializer, which also end the elements early, or else that of `build`.
pub fn deserialize<'de, D, C, E, T, X>(
    deserializer: D,
    expecting: &'static str,
    is_marker: fn(&E) -> bool,
    build: impl FnOnce(C, &mut dyn Iterator<Item = E>) -> Result<T, X>,
) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    C: Deserialize<'de> + Default,
    E: Deserialize<'de>,
    X: fmt::Display,
{
    deserializer.deserialize_seq(Loader { expecting, is_marker, build, config: PhantomData })
}

struct Loader<C, E, B> {
    expecting: &'static str,
    is_marker: fn(&E) -> bool,
    build: B,
    config: PhantomData<C>,
}

impl<'de, C, E, T, X, B> Visitor<'de> for Loader<C, E, B>
where
    C: Deserialize<'de> + Default,
    E: Deserialize<'de>,
    X: fmt::Display,
    B: FnOnce(C, &mut dyn Iterator<Item = E>) -> Result<T, X>,
{
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.expecting)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<T, A::Error> {
        let first = sequence.next_element()?;
        let second = if first.is_some() { sequence.next_element()? } else { None };
        let has_more = second.is_some();
        let (config, head) = match [first, second] {
            [Some(first), Some(second)]
                if (self.is_marker)(&first) && (self.is_marker)(&second) =>
            {
                let missing = || Error::custom(r#""config" is repeated, but no settings follow"#);
                (sequence.next_element()?.ok_or_else(missing)?, [None, None])
            }
            head => (C::default(), head),
        };
        let mut read_error = None;
        let rest = iter::from_fn(|| {
            let next = has_more.then(|| sequence.next_element())?;
            next.map_err(|error| read_error = Some(error)).ok()?
        });
        let built = (self.build)(config, &mut head.into_iter().flatten().chain(rest.fuse()));
        read_error.map_or(built.map_err(Error::custom), Err)
    }
}
