//! The serde forms: a set is a sequence of byte strings, and a hash a sequence of `(name, value, deadline)`.
//!
//! A config other than the default comes first, in the header that [`pack::config_header`] describes. Loading refuses a
//! repeated member or name. As many elements as may fit a compact encoding are read first and then encoded in one pass,
//! since inserting them one by one would be quadratic under limits that the input chooses.

use alloc::vec::Vec;
use alloc::{format, string::String};
use core::hash::BuildHasher;

use pack::config_header::{self, MARKER};
use pack::short::are_distinct;
use pack::{Bytes, Item};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::bulk::MAX_HEAD_LEN;
use crate::hash::Field;
use crate::item_set::ItemSet;
use crate::{Hash, Set, hash, set};

/// A sequence of members, after a [header](pack::config_header) if the config is not the default.
impl<S> Serialize for Set<S> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        config_header::serialize(serializer, self.config(), Item::from(MARKER), self.iter())
    }
}

/// A sequence of `(name, value, deadline)`, after a [header](pack::config_header) if the config is not the default.
impl<S> Serialize for Hash<S> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        let marker = (Item::from(MARKER), Item::default(), None);
        let fields = self.iter().map(|field| (field.name, field.value, field.deadline));
        config_header::serialize(serializer, self.config(), marker, fields)
    }
}

/// Refuses a repeated member.
impl<'de, S: BuildHasher + Default> Deserialize<'de> for Set<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        config_header::deserialize(deserializer, "a sequence of members", is_marker, load_set)
    }
}

/// Refuses a repeated name.
impl<'de, S: BuildHasher + Default> Deserialize<'de> for Hash<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let is_marker = |(name, ..): &FieldForm<'de>| is_marker(name);
        config_header::deserialize(deserializer, "a sequence of fields", is_marker, load_hash)
    }
}

type FieldForm<'de> = (Bytes<'de>, Bytes<'de>, Option<u64>);

fn is_marker(name: &Bytes<'_>) -> bool {
    **name == *MARKER.as_bytes()
}

fn load_set<S: BuildHasher + Default>(
    config: set::Config,
    members: &mut dyn Iterator<Item = Bytes<'_>>,
) -> Result<Set<S>, &'static str> {
    const REPEATED: &str = "a member is repeated";
    let mut set = Set::with_config_and_hasher(config, S::default());
    let head =
        Vec::from_iter(members.take(config.max_integers_len().max(config.max_packed_len()) + 1));
    if first_repeat(head.iter().map(|member| &member[..]), set.hasher()).is_some() {
        return Err(REPEATED);
    }
    set.load_distinct(&head);
    let mut count = head.len();
    // `extend` overlaps the cache misses of several insertions.
    set.extend(members.inspect(|_| count += 1));
    if set.len() == count { Ok(set) } else { Err(REPEATED) }
}

fn load_hash<S: BuildHasher + Default>(
    config: hash::Config,
    fields: &mut dyn Iterator<Item = FieldForm<'_>>,
) -> Result<Hash<S>, String> {
    let repeated = |name: &[u8]| format!("field {:?} is repeated", Item::new(name));
    let mut hash = Hash::with_config_and_hasher(config, S::default());
    let head = Vec::from_iter(fields.take(config.max_packed_len() + 1));
    if let Some(name) = first_repeat(head.iter().map(|(name, ..)| &name[..]), hash.hasher()) {
        return Err(repeated(name));
    }
    hash.load_distinct(&Vec::from_iter(head.iter().map(|(name, value, deadline)| Field {
        name: Item::new(name),
        value: Item::new(value),
        deadline: *deadline,
    })));
    for (name, value, deadline) in fields {
        if !hash.insert_with_expiry(&name, value, deadline.into()) {
            return Err(repeated(&name));
        }
    }
    Ok(hash)
}

fn first_repeat<'a>(
    mut names: impl ExactSizeIterator<Item = &'a [u8]> + Clone,
    hasher: &impl BuildHasher,
) -> Option<&'a [u8]> {
    if names.len() <= MAX_HEAD_LEN && are_distinct(names.clone()) {
        return None;
    }
    let mut seen = ItemSet::default();
    names.find(|&name| !seen.insert(hasher, name.into()))
}
