//! Redis's hash, a keyed one, and telling hashers apart.

use alloc::vec::Vec;
use core::fmt;
use core::hash::{BuildHasher, Hasher};

use siphasher::sip::SipHasher13;

use crate::Error;

/// Redis's hash for sketches, and the default: MurmurHash64A with the seed `0xadc83b19`.
///
/// Anyone can craft items that skew a count under this hash. [`KeyedHash`] prevents that.
///
/// ```
/// use hll::{HyperLogLog, RedisHash};
///
/// assert_eq!(HyperLogLog::with_hasher(RedisHash), HyperLogLog::new());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RedisHash;

impl BuildHasher for RedisHash {
    type Hasher = MurmurHasher;

    #[inline]
    fn build_hasher(&self) -> MurmurHasher {
        MurmurHasher(0xadc8_3b19)
    }
}

/// The [`Hasher`] of [`RedisHash`].
///
/// MurmurHash64A needs the length of its input first, so it cannot stream. Each write is hashed
/// whole and seeds the next; a single write gives exactly Redis's hash.
///
/// ```
/// use std::hash::{BuildHasher, Hasher};
///
/// let mut hasher: hll::MurmurHasher = hll::RedisHash.build_hasher();
/// hasher.write(b"ann");
/// assert_eq!(hasher.finish(), hll::RedisSketch::hash_item("ann"));
/// ```
#[derive(Clone, Debug)]
pub struct MurmurHasher(u64);

impl Hasher for MurmurHasher {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        let (words, tail) = bytes.as_chunks::<8>();
        let start = self.0 ^ (bytes.len() as u64).wrapping_mul(MULTIPLIER);
        // Setting up an unrolled loop would take longer than hashing a short item.
        let mut state = match words {
            [] => start,
            [first] => absorb(start, first),
            [first, second] => absorb(absorb(start, first), second),
            _ => absorb_all(start, words),
        };
        if !tail.is_empty() {
            state = (state ^ last_bytes(bytes, tail.len())).wrapping_mul(MULTIPLIER);
        }
        self.0 = spread(spread(state).wrapping_mul(MULTIPLIER));
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}

const MULTIPLIER: u64 = 0xc6a4_a793_5bd1_e995;

#[inline]
fn spread(word: u64) -> u64 {
    word ^ (word >> 47)
}

#[inline]
fn absorb(state: u64, word: &[u8; 8]) -> u64 {
    let mixed = spread(u64::from_le_bytes(*word).wrapping_mul(MULTIPLIER));
    (state ^ mixed.wrapping_mul(MULTIPLIER)).wrapping_mul(MULTIPLIER)
}

#[inline(never)]
fn absorb_all(state: u64, words: &[[u8; 8]]) -> u64 {
    words.iter().fold(state, absorb)
}

/// The last `len` (1 to 7) bytes as a little-endian number, by overlapping loads instead of a loop.
#[inline]
fn last_bytes(bytes: &[u8], len: usize) -> u64 {
    if let Some(&word) = bytes.last_chunk::<8>() {
        u64::from_le_bytes(word) >> (64 - 8 * len)
    } else if let (Some(&low), Some(&high)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u64::from(u32::from_le_bytes(low)) | u64::from(u32::from_le_bytes(high)) << (8 * (len - 4))
    } else {
        let byte = |at: usize| u64::from(bytes[at]) << (8 * at);
        byte(0) | byte(len / 2) | byte(len - 1)
    }
}

/// SipHash-1-3 under a secret key, for items that an adversary may choose.
///
/// Only sketches with the same key can be merged.
///
/// ```
/// use hll::{Error, HyperLogLog, KeyedHash};
///
/// let mut ours = HyperLogLog::with_hasher(KeyedHash::new(*b"16 secret bytes!"));
/// let theirs = HyperLogLog::with_hasher(KeyedHash::new(*b"some other bytes"));
/// assert_eq!(ours.merge(&theirs), Err(Error::HasherMismatch));
/// ```
#[derive(Clone, Copy)]
pub struct KeyedHash([u8; 16]);

impl KeyedHash {
    /// The hash under `key`, which should be random.
    pub const fn new(key: [u8; 16]) -> Self {
        Self(key)
    }
}

impl BuildHasher for KeyedHash {
    type Hasher = SipHasher13;

    #[inline]
    fn build_hasher(&self) -> SipHasher13 {
        SipHasher13::new_with_key(&self.0)
    }
}

impl fmt::Debug for KeyedHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("KeyedHash").finish_non_exhaustive()
    }
}

/// Hashes `bytes` alone. Their `Hash` implementation would add a length, which Redis does not.
#[inline(always)]
pub(crate) fn hash_bytes(hasher: &impl BuildHasher, bytes: &[u8]) -> u64 {
    let mut state = hasher.build_hasher();
    state.write(bytes);
    state.finish()
}

/// Identifies a hash function and its key by their output, since hashers cannot be compared.
///
/// Many hashers use other code and other parts of their key for long inputs, hence two probes.
/// Saved sketches contain this value, so the probes must never change.
pub(crate) fn fingerprint(hasher: &impl BuildHasher) -> u64 {
    hash_bytes(hasher, b"hll") ^ hash_bytes(hasher, b"which hasher filled this sketch?!")
}

pub(crate) fn check_same<H: BuildHasher>(a: &H, b: &H) -> Result<(), Error> {
    if fingerprint(a) == fingerprint(b) { Ok(()) } else { Err(Error::HasherMismatch) }
}

/// Collects the registers of `sketches`, and checks that each has the hasher `receiver`, or without
/// one the hasher of the first.
pub(crate) fn check_hashers<'a, H: BuildHasher + 'a, R>(
    receiver: Option<&H>,
    sketches: impl Iterator<Item = (&'a H, R)>,
) -> Result<Vec<R>, Error> {
    let (mut expected, mut all) =
        (receiver.map(fingerprint), Vec::with_capacity(sketches.size_hint().0));
    for (hasher, registers) in sketches {
        let found = fingerprint(hasher);
        if found != *expected.get_or_insert(found) {
            return Err(Error::HasherMismatch);
        }
        all.push(registers);
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tail_of_every_length_is_read_in_little_endian_order() {
        let bytes: [u8; 23] = core::array::from_fn(|at| 0xe0 + at as u8);
        for len in (1..=bytes.len()).filter(|len| len % 8 != 0) {
            let tail = &bytes[len - len % 8..len];
            let expected = tail.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
            assert_eq!(last_bytes(&bytes[..len], tail.len()), expected);
        }
    }

    #[test]
    fn debug_output_hides_the_key() {
        assert_eq!(std::format!("{:?}", KeyedHash::new([7; 16])), "KeyedHash(..)");
    }
}
