//! LZF, the compression of long strings.
//!
//! ```text
//! 000LLLLL bytes              L + 1 literal bytes
//! LLLDDDDD DDDDDDDD           L + 2 bytes, copied from D + 1 bytes back
//! 111DDDDD LLLLLLLL DDDDDDDD  L + 9 bytes, likewise
//! ```
//!
//! The `lzf` crate is not used: it allocates whatever length the input declares, clears a 512 KiB
//! table for every string, and panics on some input that barely compresses.

use crate::error::{ParseError, Parsed, ensure};

const MAX_LITERALS: usize = 32;
const MIN_MATCH: usize = 3;
const MAX_MATCH: usize = 264;
const MAX_DISTANCE: usize = 8192;

/// Replaces `out` by the `len` bytes that `packed` stands for. It grows only as they appear.
pub(super) fn decompress(mut packed: &[u8], len: u64, out: &mut Vec<u8>) -> Parsed<()> {
    const BROKEN: ParseError = ParseError::Damaged("a compressed string is malformed");
    const WRONG_LENGTH: &str = "a compressed string does not have the length that it declares";

    out.clear();
    while let Some(&control) = packed.split_off_first() {
        let control = usize::from(control);
        if control < MAX_LITERALS {
            out.extend_from_slice(packed.split_off(..=control).ok_or(BROKEN)?);
        } else {
            let mut byte = || packed.split_off_first().map(|&byte| usize::from(byte)).ok_or(BROKEN);
            let copied = if control >> 5 == 7 { byte()? + 9 } else { (control >> 5) + 2 };
            let distance = ((control & 0x1f) << 8 | byte()?) + 1;
            let start = out.len().checked_sub(distance).ok_or(BROKEN)?;
            // A copy may overlap its own output, and then each round doubles what can be taken.
            let end = out.len() + copied;
            while out.len() < end {
                out.extend_from_within(start..out.len().min(start + end - out.len()));
            }
        }
        ensure(out.len() as u64 <= len, WRONG_LENGTH)?;
    }
    ensure(out.len() as u64 == len, WRONG_LENGTH)
}

/// A greedy compressor, with the buffers that it reuses.
#[derive(Default)]
pub(super) struct Compressor {
    /// Where three bytes with each hash were last seen. Candidates are compared before use, so a
    /// position that was cut to 32 bits does no harm.
    seen: Vec<u32>,
    out: Vec<u8>,
}

impl Compressor {
    /// The compressed form of `bytes`, if it is shorter than `limit`.
    pub(super) fn compress(&mut self, bytes: &[u8], limit: usize) -> Option<&[u8]> {
        let hash_bits = bytes.len().clamp(64, MAX_DISTANCE).ilog2() + 1;
        self.seen.clear();
        self.seen.resize(1 << hash_bits, 0);
        self.out.clear();

        let (mut written, mut at) = (0, 1);
        while let Some(&[a, b, c]) = bytes.get(at..at + MIN_MATCH) {
            let hash = u32::from_le_bytes([a, b, c, 0]).wrapping_mul(0x9e37_79b1);
            let slot = &mut self.seen[(hash >> (32 - hash_bits)) as usize];
            let earlier = std::mem::replace(slot, at as u32) as usize;
            if at - earlier > MAX_DISTANCE || bytes[earlier..earlier + MIN_MATCH] != [a, b, c] {
                // The longer nothing has matched, the less closely the search looks.
                at += 1 + ((at - written) / 64).min(31);
                continue;
            }
            let len = common_prefix(&bytes[earlier..], &bytes[at..bytes.len().min(at + MAX_MATCH)]);
            self.push_literals(&bytes[written..at]);
            self.push_match(len, at - earlier);
            at += len;
            written = at;
        }
        if self.out.len() + bytes.len() - written >= limit {
            return None;
        }
        self.push_literals(&bytes[written..]);
        (self.out.len() < limit).then_some(&self.out)
    }

    fn push_literals(&mut self, literals: &[u8]) {
        for run in literals.chunks(MAX_LITERALS) {
            self.out.push(run.len() as u8 - 1);
            self.out.extend_from_slice(run);
        }
    }

    fn push_match(&mut self, len: usize, distance: usize) {
        let [high, low] = (distance as u16 - 1).to_be_bytes();
        match len - 2 {
            short @ ..7 => self.out.extend([(short as u8) << 5 | high, low]),
            long => self.out.extend([7 << 5 | high, (long - 7) as u8, low]),
        }
    }
}

/// How many bytes `a` and `b` start with in common.
fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let words = a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0);
    let whole = 8 * words.take_while(|(a, b)| a == b).count();
    whole + a[whole..].iter().zip(&b[whole..]).take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::*;

    fn expand(packed: &[u8], len: u64) -> Option<Vec<u8>> {
        let mut out = Vec::new();
        decompress(packed, len, &mut out).ok().map(|()| out)
    }

    #[test]
    fn a_copy_may_overlap_its_own_output() {
        assert_eq!(expand(b"\x02abc\xe0\x01\x02", 13).unwrap(), b"abcabcabcabca");
        assert_eq!(expand(b"\x00a\x20\x00", 4).unwrap(), b"aaaa");
    }

    #[test]
    fn malformed_input_is_refused() {
        assert_eq!(expand(b"\x02ab", 3), None, "literals cut short");
        assert_eq!(expand(b"\x00a\x20", 4), None, "a copy cut short");
        assert_eq!(expand(b"\x00a\x20\x01", 4), None, "a copy from before the start");
        assert_eq!(expand(b"\x00a\x20\x00", 3), None, "longer than declared");
        assert_eq!(expand(b"\x00a\x20\x00", u64::MAX), None, "shorter than declared");
    }

    #[test]
    fn any_bytes_come_back_unchanged() {
        let (mut rng, mut compressor) = (SmallRng::seed_from_u64(1), Compressor::default());
        for round in 0..400 {
            let len = rng.random_range(0..if round % 20 == 0 { 30_000 } else { 600 });
            let top = [0, 1, 3, 15, 255][round / 20 % 5];
            let mut bytes: Vec<u8> = (0..len).map(|_| rng.random_range(0..=top)).collect();
            bytes.extend_from_within(rng.random_range(0..=len)..);
            let packed = compressor.compress(&bytes, usize::MAX).unwrap();
            assert_eq!(expand(packed, bytes.len() as u64).unwrap(), bytes);
        }
    }

    #[test]
    fn only_a_gain_is_returned() {
        let mut compressor = Compressor::default();
        assert!(compressor.compress(&[0; 10_000], 10_000).unwrap().len() < 130);
        assert_eq!(compressor.compress(&Vec::from_iter(0..=255), 256), None);
    }
}
