//! The serde forms.

use alloc::format;
use alloc::vec::Vec;
use core::fmt;
use core::hash::{BuildHasher, Hash};
use core::marker::PhantomData;

use pack::Bytes;
use pack::config_header::{self, MARKER};
use serde::de::{self, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::skiplist::{MAX_BLOCK_LEN, MIN_BLOCK_LEN};
use crate::{Error, Float, RankedMap, Score, SortedSet};

/// A sequence of `(member, score)` pairs, ascending. Settings other than the default come first, in
/// a [header](pack::config_header). The hasher is not part of it.
///
/// In human-readable formats a UTF-8 member is a string. So is an `f64` score that a parser might
/// not read back exactly as a number: `"inf"`, `"-inf"`, or `"0.30000000000000004"`.
impl<S: Score + Serialize, H> Serialize for SortedSet<S, H> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        let pair = |(member, score)| (Bytes::new(member), Number(score));
        let marker = pair((MARKER.as_bytes(), S::ZERO_SCORE));
        config_header::serialize(serializer, self.config(), marker, self.iter().map(pair))
    }
}

/// Takes the pairs in any order, and refuses a NaN score or a repeated member.
impl<'de, S, H> Deserialize<'de> for SortedSet<S, H>
where
    S: Score + Deserialize<'de>,
    H: BuildHasher + Default,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        config_header::deserialize(
            deserializer,
            "a sequence of (member, score) pairs",
            |(member, _): &(Bytes<'de>, Number<S>)| **member == *MARKER.as_bytes(),
            |config, pairs| {
                let mut set = Self::with_config_and_hasher(config, H::default());
                set.load(pairs.map(|(member, Number(score))| (member, score))).map(|()| set)
            },
        )
    }
}

/// Reads the block length of a [`Config`](crate::Config), and refuses one that it cannot have.
pub(crate) fn block_len<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u8, D::Error> {
    let len = u8::deserialize(deserializer)?;
    if (MIN_BLOCK_LEN..=MAX_BLOCK_LEN).contains(&len.into()) {
        return Ok(len);
    }
    Err(de::Error::custom(format_args!(
        "block_len is {len}, but must be from {MIN_BLOCK_LEN} to {MAX_BLOCK_LEN}"
    )))
}

/// A sequence of `(member, score)` pairs, ascending. The hasher and the block length are not part
/// of it.
impl<K: Serialize + Clone, S: Serialize + Clone, H> Serialize for RankedMap<K, S, H> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        serializer.collect_seq(self)
    }
}

/// Takes the pairs in any order, and refuses a repeated member.
impl<'de, K, S, H> Deserialize<'de> for RankedMap<K, S, H>
where
    K: Deserialize<'de> + Hash + Ord + Clone,
    S: Deserialize<'de> + Ord + Clone,
    H: BuildHasher + Default,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let pairs = Vec::<(K, S)>::deserialize(deserializer)?;
        let mut map = Self::default();
        match map.fill(pairs) {
            None => Ok(map),
            Some(index) => Err(de::Error::custom(Error::DuplicateMember { index })),
        }
    }
}

/// As a score of a [`SortedSet`]: in human-readable formats, a string where a number might not be
/// read back exactly.
impl Serialize for Float {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        Number(self.get()).serialize(serializer)
    }
}

/// Refuses NaN.
impl<'de> Deserialize<'de> for Float {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(Number::deserialize(deserializer)?.0).map_err(de::Error::custom)
    }
}

/// A score in the form that survives a round trip through text.
struct Number<S>(S);

impl<S: Score + Serialize> Serialize for Number<S> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        match self.0.to_float() {
            Some(float) if serializer.is_human_readable() => serialize_exactly(float, serializer),
            _ => self.0.serialize(serializer),
        }
    }
}

/// Writes a number only where every parser reads it back exactly, and otherwise a string.
///
/// By default `serde_json` turns the digits into an `f64` and then scales that by a power of ten.
/// The result is exact only if both are, which holds for up to 15 digits and powers up to 22.
fn serialize_exactly<Z: Serializer>(float: f64, serializer: Z) -> Result<Z::Ok, Z::Error> {
    const EXACT_INTEGERS: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    // From here on, the zero in a whole number's ".0" is a 16th digit.
    const LONG: f64 = 1e14;
    let size = float.abs();
    if size <= EXACT_INTEGERS && float as i64 as f64 == float {
        return if size < LONG {
            serializer.serialize_f64(float)
        } else {
            serializer.serialize_i64(float as i64)
        };
    }
    let text = format!("{float:?}");
    let digits = text.trim_start_matches(['-', '0', '.']).bytes().take_while(|&byte| byte != b'e');
    if (1e-7..LONG).contains(&size) && digits.filter(u8::is_ascii_digit).count() <= 15 {
        serializer.serialize_f64(float)
    } else {
        serializer.serialize_str(&text)
    }
}

impl<'de, S: Deserialize<'de>> Deserialize<'de> for Number<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(NumberVisitor(PhantomData)).map(Self)
        } else {
            S::deserialize(deserializer).map(Self)
        }
    }
}

struct NumberVisitor<S>(PhantomData<S>);

impl<'de, S: Deserialize<'de>> Visitor<'de> for NumberVisitor<S> {
    type Value = S;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a score: a number, a number in a string, "inf" or "-inf""#)
    }

    fn visit_i64<E: de::Error>(self, score: i64) -> Result<S, E> {
        S::deserialize(score.into_deserializer())
    }

    fn visit_u64<E: de::Error>(self, score: u64) -> Result<S, E> {
        S::deserialize(score.into_deserializer())
    }

    fn visit_f64<E: de::Error>(self, score: f64) -> Result<S, E> {
        S::deserialize(score.into_deserializer())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<S, E> {
        match text.parse::<f64>() {
            Ok(score) if score.is_finite() || matches!(text, "inf" | "-inf") => {
                self.visit_f64(score)
            }
            _ => Err(E::invalid_value(de::Unexpected::Str(text), &self)),
        }
    }
}
