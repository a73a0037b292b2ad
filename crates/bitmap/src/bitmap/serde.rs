//! The saved form: the current encoding at its own size, and whether it is pinned.

use alloc::vec::Vec;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{MAX_SPARSE_BYTES, Repr};
use crate::sparse::Sparse;
use crate::sparse::listed::{SavedBytes, SavedPage};
use crate::{Bitmap, Config, Encoding};

/// Binary formats know a variant by its position, so a new one goes last.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Bitmap", deny_unknown_fields)]
enum Saved<'a> {
    Dense { pinned: bool, bytes: SavedBytes<'a> },
    Sparse { pinned: bool, byte_len: usize, pages: Vec<SavedPage<'a>> },
    Packed { pinned: bool, byte_len: usize, pages: SavedBytes<'a> },
}

impl Serialize for Bitmap {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let pinned = self.config().pinned_encoding() == Some(self.encoding());
        let byte_len = self.byte_len();
        let saved = match &self.repr {
            Repr::Dense { bytes, .. } => Saved::Dense { pinned, bytes: SavedBytes(bytes.into()) },
            Repr::Sparse { sparse, .. } if serializer.is_human_readable() => {
                Saved::Sparse { pinned, byte_len, pages: sparse.to_listed() }
            }
            Repr::Sparse { sparse, .. } => {
                Saved::Packed { pinned, byte_len, pages: SavedBytes(sparse.to_packed().into()) }
            }
        };
        saved.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Bitmap {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let config = |pinned, form| if pinned { Config::pinned(form) } else { Config::new() };
        let (pinned, byte_len, sparse) = match Saved::deserialize(deserializer)? {
            Saved::Dense { pinned, bytes } => {
                let config = config(pinned, Encoding::Dense);
                return Ok(Self::from_dense_with(bytes.0.into_owned(), config));
            }
            Saved::Sparse { byte_len, .. } | Saved::Packed { byte_len, .. }
                if byte_len > MAX_SPARSE_BYTES =>
            {
                return Err(D::Error::custom(crate::Error::TooLong));
            }
            Saved::Sparse { pinned, byte_len, pages } => {
                (pinned, byte_len, Sparse::from_listed(byte_len, pages))
            }
            Saved::Packed { pinned, byte_len, pages } => {
                (pinned, byte_len, Sparse::from_packed(byte_len, &pages.0))
            }
        };
        let sparse = sparse.map_err(D::Error::custom)?;
        Ok(Self::from_sparse_with(sparse, byte_len, config(pinned, Encoding::Sparse)))
    }
}
