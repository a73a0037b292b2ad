//! Serde forms: a set is a sequence of byte strings, and a hash a sequence of `(name, value, deadline)`.
//!
//! The encoding and the config are not part of either. Loading refuses a repeated member or name.

use core::fmt;
use core::hash::BuildHasher;
use core::marker::PhantomData;

use pack::{Bytes, Item};
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::few::gather;
use crate::{Hash, Set};

impl<S> Serialize for Set<S> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<S> Serialize for Hash<S> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        serializer.collect_seq(self.iter().map(|field| (field.name, field.value, field.deadline)))
    }
}

impl<'de, S: BuildHasher + Default> Deserialize<'de> for Set<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Loader::<Self>(PhantomData))
    }
}

impl<'de, S: BuildHasher + Default> Deserialize<'de> for Hash<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Loader::<Self>(PhantomData))
    }
}

struct Loader<T>(PhantomData<T>);

impl<'de, S: BuildHasher + Default> Visitor<'de> for Loader<Set<S>> {
    type Value = Set<S>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a sequence of members")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut members: A) -> Result<Set<S>, A::Error> {
        let (mut set, mut count, mut outcome) = (Set::default(), 0, Ok(()));
        // `extend` overlaps the cache misses of several insertions.
        set.extend(core::iter::from_fn(|| {
            let member: Bytes<'de> =
                members.next_element().map_err(|error| outcome = Err(error)).ok()??;
            count += 1;
            Some(member)
        }));
        outcome?;
        if set.len() == count { Ok(set) } else { Err(A::Error::custom("a member is repeated")) }
    }
}

impl<'de, S: BuildHasher + Default> Visitor<'de> for Loader<Hash<S>> {
    type Value = Hash<S>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a sequence of fields")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Hash<S>, A::Error> {
        let mut hash = Hash::default();
        let mut outcome = Ok(());
        let mut fields = core::iter::from_fn(|| {
            fields
                .next_element::<(Bytes<'de>, Bytes<'de>, Option<u64>)>()
                .map_err(|error| outcome = Err(error))
                .ok()?
        })
        .fuse();
        let mut head = gather(&mut fields);
        if head.iter().all(|(.., deadline)| deadline.is_none())
            && hash.try_pack(head.iter().map(|(name, value, _)| [&name[..], &value[..]]))
        {
            head.clear();
        }
        for (name, value, deadline) in head.into_iter().chain(fields) {
            if !hash.insert_with_expiry(&name, value, deadline.into()) {
                return Err(A::Error::custom(format_args!(
                    "field {:?} is repeated",
                    Item::new(&name)
                )));
            }
        }
        outcome.map(|()| hash)
    }
}
