//! The default hasher.

use core::hash::{BuildHasher, Hasher};

use siphasher::sip::SipHasher13;

/// SipHash-1-3 under one random key for the whole process, so that it takes no room in a collection.
///
/// Without the `std` feature there is no source of randomness and the key is fixed. Untrusted input could then be
/// chosen to collide: give the collections a [`BuildHasher`] with a secret key instead.
///
/// ```
/// use dict::SipState;
///
/// assert_eq!(SipState::new().hash_bytes(b"ann"), SipState::new().hash_bytes(b"ann"));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SipState;

impl SipState {
    /// The hasher. All values of this type hash alike.
    pub const fn new() -> Self {
        Self
    }

    /// Hashes `bytes` in one pass: the result of one `write` and `finish`, with no length prefix. O(its length).
    #[inline]
    pub fn hash_bytes(&self, bytes: &[u8]) -> u64 {
        self.build_hasher().hash(bytes)
    }
}

impl BuildHasher for SipState {
    type Hasher = SipHasher13;

    #[inline]
    fn build_hasher(&self) -> SipHasher13 {
        let [low, high] = key();
        SipHasher13::new_with_keys(low, high)
    }
}

#[cfg(feature = "std")]
#[inline]
fn key() -> [u64; 2] {
    crate::seed::hash_key()
}

#[cfg(not(feature = "std"))]
fn key() -> [u64; 2] {
    [0, 0]
}

/// Hashes a whole key. One key is one `write`, so it needs no length prefix.
#[inline]
pub(crate) fn hash_bytes(hasher: &impl BuildHasher, bytes: &[u8]) -> u64 {
    let mut state = hasher.build_hasher();
    state.write(bytes);
    state.finish()
}
