//! The serde form.

use core::fmt;
use core::hash::BuildHasher;
use core::marker::PhantomData;

use pack::Bytes;
use serde::de::{self, IntoDeserializer, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Score, SortedSet};

/// A sequence of `(member, score)` pairs, ascending. Settings and the hasher are not part of it.
///
/// In human-readable formats a UTF-8 member is a string, and an infinite score `"inf"` or `"-inf"`.
impl<S: Score + Serialize, H> Serialize for SortedSet<S, H> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        serializer
            .collect_seq(self.iter().map(|(member, score)| (Bytes::new(member), Number(score))))
    }
}

/// Takes the pairs in any order, and refuses a NaN score or a repeated member.
impl<'de, S, H> Deserialize<'de> for SortedSet<S, H>
where
    S: Score + Deserialize<'de>,
    H: BuildHasher + Default,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(SetVisitor(PhantomData))
    }
}

struct SetVisitor<S, H>(PhantomData<(S, H)>);

impl<'de, S: Score + Deserialize<'de>, H: BuildHasher + Default> Visitor<'de> for SetVisitor<S, H> {
    type Value = SortedSet<S, H>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a sequence of (member, score) pairs")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut pairs: A) -> Result<Self::Value, A::Error> {
        let (mut set, mut fault) = (SortedSet::default(), None);
        let entries = core::iter::from_fn(|| {
            let (member, Number(score)): (Bytes<'de>, _) =
                pairs.next_element().map_err(|error| fault = Some(error)).ok()??;
            Some((member, score))
        });
        set.load(entries).map_err(de::Error::custom)?;
        fault.map_or(Ok(set), Err)
    }
}

struct Number<S>(S);

impl<S: Score + Serialize> Serialize for Number<S> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        if serializer.is_human_readable() && self.0.is_endless() {
            serializer.serialize_str(if self.0 > S::ZERO_SCORE { "inf" } else { "-inf" })
        } else {
            self.0.serialize(serializer)
        }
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
        f.write_str(r#"a score: a number, "inf" or "-inf""#)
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
        match text {
            "inf" => self.visit_f64(f64::INFINITY),
            "-inf" => self.visit_f64(f64::NEG_INFINITY),
            _ => Err(E::invalid_value(de::Unexpected::Str(text), &self)),
        }
    }
}
