//! A list as its settings and a sequence of byte strings. Chunks are not part of the form, so
//! damaged input cannot produce an invalid one.

use core::fmt;

use pack::Bytes;
use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{ChunkSize, Config, Packing, QuickList};

/// The serde form of a [`Config`]. Loading goes through the setters, which clamp the values.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Config", deny_unknown_fields)]
pub(crate) struct ConfigForm {
    chunk_size: ChunkSize,
    compress_depth: u16,
    packing: Packing,
}

impl From<Config> for ConfigForm {
    fn from(config: Config) -> Self {
        Self {
            chunk_size: config.chunk_size(),
            compress_depth: config.compress_depth(),
            packing: config.packing(),
        }
    }
}

impl From<ConfigForm> for Config {
    fn from(settings: ConfigForm) -> Self {
        Self::new()
            .with_chunk_size(settings.chunk_size)
            .with_compress_depth(settings.compress_depth)
            .with_packing(settings.packing)
    }
}

impl Serialize for QuickList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Items<'a>(&'a QuickList);

        impl Serialize for Items<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_seq(self.0)
            }
        }

        let mut form = serializer.serialize_struct("QuickList", 2)?;
        form.serialize_field("config", &self.config())?;
        form.serialize_field("items", &Items(self))?;
        form.end()
    }
}

/// Items go straight into their chunks, so a compressed list is never held decompressed.
impl<'de> Deserialize<'de> for QuickList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct("QuickList", &["config", "items"], ListVisitor)
    }
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
enum Field {
    Config,
    Items,
}

struct ListVisitor;

impl<'de> Visitor<'de> for ListVisitor {
    type Value = QuickList;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list's config and items")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<QuickList, A::Error> {
        let config = fields.next_element()?.ok_or_else(|| Error::missing_field("config"))?;
        let mut list = QuickList::with_config(config);
        fields
            .next_element_seed(PushAll(&mut list))?
            .ok_or_else(|| Error::missing_field("items"))?;
        Ok(list)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<QuickList, A::Error> {
        let (mut list, mut has_items) = (QuickList::new(), false);
        while let Some(field) = fields.next_key()? {
            match field {
                Field::Config => list.set_config(fields.next_value()?),
                Field::Items if has_items => return Err(Error::duplicate_field("items")),
                Field::Items => {
                    fields.next_value_seed(PushAll(&mut list))?;
                    has_items = true;
                }
            }
        }
        if has_items { Ok(list) } else { Err(Error::missing_field("items")) }
    }
}

struct PushAll<'a>(&'a mut QuickList);

impl<'de> DeserializeSeed<'de> for PushAll<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for PushAll<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a sequence of byte strings")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element::<Bytes<'de>>()? {
            // Not `push_back`: a list that `extend` gave an item over the limit has to load again.
            self.0.extend([item]);
        }
        Ok(())
    }
}
