//! How keys are hashed.

use std::hash::{BuildHasher, Hasher as _};

use dict::SipState;
use foldhash::SharedSeed;
use foldhash::fast::SeedableRandomState;

/// The hash function for a keyspace's keys. See [`Keyspace::with_hasher`](crate::Keyspace::with_hasher).
///
/// The fields and members inside a value are always hashed with SipHash.
///
/// ```
/// let mut db = kv::Keyspace::with_hasher(kv::Hasher::Foldhash);
/// db.string("page:1").set("home")?;
/// assert_eq!(db.len(), 1);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hasher {
    /// SipHash-1-3 under a secret key, so that nobody can choose keys that collide.
    #[default]
    SipHash,
    /// foldhash, which is faster. Someone who chooses the keys and can time the operations may
    /// make them collide, so use it only for keys that your program makes.
    Foldhash,
}

/// A [`Hasher`] with its seed.
#[derive(Clone)]
pub(crate) enum KeyHasher {
    Sip,
    Fold(SeedableRandomState),
}

impl KeyHasher {
    pub(crate) fn new(hasher: Hasher) -> Self {
        match hasher {
            Hasher::SipHash => Self::Sip,
            Hasher::Foldhash => {
                let seed = SipState::new().hash_bytes(b"foldhash");
                Self::Fold(SeedableRandomState::with_seed(seed, SharedSeed::global_random()))
            }
        }
    }

    #[inline(always)]
    pub(crate) fn hash_bytes(&self, bytes: &[u8]) -> u64 {
        match self {
            Self::Sip => sip(bytes),
            Self::Fold(state) => {
                let mut hasher = state.build_hasher();
                hasher.write(bytes);
                hasher.finish()
            }
        }
    }
}

#[inline(never)]
fn sip(bytes: &[u8]) -> u64 {
    SipState::new().hash_bytes(bytes)
}
