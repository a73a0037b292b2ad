//! The serde forms. Loading validates everything, and recomputes what can be derived.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::hash::BuildHasher;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::hash::fingerprint;
use crate::registers::dense::Dense;
use crate::registers::{Registers, Settings};
use crate::slot::Slot;
use crate::{
    Config, DataSketchesHll, DenseForm, Error, Estimator, ExaLogLog, Field, HyperLogLog, Precision,
    RedisSketch,
};

#[derive(Serialize, Deserialize)]
#[serde(rename = "HyperLogLog", deny_unknown_fields)]
struct Saved<'a> {
    precision: u8,
    dense_form: DenseForm,
    sparse_limit: Option<u16>,
    /// A fingerprint, never the key. Bytes, because many JSON tools round a 64-bit number.
    hasher: [u8; 8],
    registers: SavedRegisters<'a>,
}

#[derive(Serialize, Deserialize)]
enum SavedRegisters<'a> {
    /// Index and rank, in order of index.
    Sparse(Vec<(u32, u8)>),
    Dense(
        #[serde(serialize_with = "serde_bytes::serialize", deserialize_with = "owned")]
        Cow<'a, [u8]>,
    ),
    /// Compact bytes, for a sketch with the martingale estimator, which the fields cannot describe.
    Compact(
        #[serde(serialize_with = "serde_bytes::serialize", deserialize_with = "owned")]
        Cow<'a, [u8]>,
    ),
}

/// Asks for owned bytes, since formats that read from a stream cannot lend a long slice.
fn owned<'de, 'a, D: Deserializer<'de>>(deserializer: D) -> Result<Cow<'a, [u8]>, D::Error> {
    serde_bytes::deserialize(deserializer).map(Cow::Owned)
}

impl Saved<'_> {
    fn load<H: BuildHasher>(self, hasher: H) -> Result<HyperLogLog<H>, Error> {
        if self.hasher != fingerprint(&hasher).to_le_bytes() {
            return Err(Error::HasherMismatch);
        }
        let config = Config::new()
            .with_precision(Precision::new(self.precision)?)
            .with_dense_form(self.dense_form)
            .with_chosen_sparse_limit(self.sparse_limit);
        let registers = match self.registers {
            SavedRegisters::Sparse(entries) => {
                let slots = entries.into_iter().map(|(index, rank)| Slot { index, rank });
                Registers::from_slots(&Vec::from_iter(slots), Settings::new(config))?
            }
            SavedRegisters::Dense(bytes) => {
                Registers::Dense(Box::new(Dense::from_bytes(&bytes, config)?))
            }
            SavedRegisters::Compact(bytes) => {
                let sketch = HyperLogLog::from_compact_bytes_with_hasher(&bytes, hasher)?;
                let agrees = sketch.config() == config.with_estimator(Estimator::Martingale);
                return if agrees { Ok(sketch) } else { Err(Error::Invalid(Field::Settings)) };
            }
        };
        Ok(HyperLogLog { registers, hasher })
    }
}

impl<H: BuildHasher> Serialize for HyperLogLog<H> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let config = self.config();
        let registers = match &self.registers {
            _ if config.estimator == Estimator::Martingale => {
                SavedRegisters::Compact(self.to_compact_bytes().into())
            }
            Registers::Sparse(sparse) => SavedRegisters::Sparse(
                sparse.to_vec().into_iter().map(|slot| (slot.index, slot.rank)).collect(),
            ),
            Registers::Dense(dense) => SavedRegisters::Dense(dense.as_bytes().into()),
        };
        let saved = Saved {
            precision: config.precision.bits(),
            dense_form: config.dense_form,
            sparse_limit: config.chosen_sparse_limit(),
            hasher: fingerprint(&self.hasher).to_le_bytes(),
            registers,
        };
        saved.serialize(serializer)
    }
}

impl<'de, H: BuildHasher + Default> Deserialize<'de> for HyperLogLog<H> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::deserialize_with_hasher(deserializer, H::default())
    }
}

impl<H: BuildHasher> HyperLogLog<H> {
    /// Loads a sketch whose hasher has a key, since keys are never saved. O(`m`).
    ///
    /// ```
    /// use hll::{HyperLogLog, KeyedHash};
    ///
    /// let key = KeyedHash::new(*b"16 secret bytes!");
    /// let mut sketch = HyperLogLog::with_hasher(key);
    /// sketch.insert("ann");
    /// let json = serde_json::to_string(&sketch)?;
    /// let mut reader = serde_json::Deserializer::from_str(&json);
    /// assert_eq!(HyperLogLog::deserialize_with_hasher(&mut reader, key)?, sketch);
    /// # Ok::<(), serde_json::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if the data is not a valid sketch, or was saved under another hasher or key.
    pub fn deserialize_with_hasher<'de, D: Deserializer<'de>>(
        deserializer: D,
        hasher: H,
    ) -> Result<Self, D::Error> {
        Saved::deserialize(deserializer)?.load(hasher).map_err(D::Error::custom)
    }
}

/// As its bytes.
impl Serialize for RedisSketch {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.to_redis_bytes())
    }
}

impl<'de> Deserialize<'de> for RedisSketch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_redis_bytes(&owned(deserializer)?).map_err(D::Error::custom)
    }
}

/// As its compact bytes.
impl<H: BuildHasher> Serialize for ExaLogLog<H> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.to_compact_bytes())
    }
}

impl<'de, H: BuildHasher + Default> Deserialize<'de> for ExaLogLog<H> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::deserialize_with_hasher(deserializer, H::default())
    }
}

impl<H: BuildHasher> ExaLogLog<H> {
    /// Loads a sketch whose hasher has a key, since keys are never saved. O(`m`).
    ///
    /// # Errors
    ///
    /// Fails if the data is not a valid sketch, or was saved under another hasher or key.
    pub fn deserialize_with_hasher<'de, D: Deserializer<'de>>(
        deserializer: D,
        hasher: H,
    ) -> Result<Self, D::Error> {
        Self::from_compact_bytes_with_hasher(&owned(deserializer)?, hasher)
            .map_err(D::Error::custom)
    }
}

/// As its compact bytes.
impl Serialize for DataSketchesHll {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.to_compact_bytes())
    }
}

impl<'de> Deserialize<'de> for DataSketchesHll {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_compact_bytes(&owned(deserializer)?).map_err(D::Error::custom)
    }
}
