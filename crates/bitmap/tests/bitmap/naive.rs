//! The obvious version of everything, a bit or a byte at a time.

use bitmap::Op;

pub(crate) fn get(bytes: &[u8], offset: u64) -> bool {
    bytes.get(offset as usize / 8).is_some_and(|byte| byte << (offset % 8) >= 0x80)
}

pub(crate) fn set(bytes: &mut Vec<u8>, offset: u64, bit: bool) {
    let index = offset as usize / 8;
    if bytes.len() <= index {
        bytes.resize(index + 1, 0);
    }
    if get(bytes, offset) != bit {
        bytes[index] ^= 0x80 >> (offset % 8);
    }
}

pub(crate) fn count(bytes: &[u8]) -> u64 {
    bytes.iter().map(|byte| u64::from(byte.count_ones())).sum()
}

pub(crate) fn combine(op: Op, inputs: &[&[u8]]) -> Vec<u8> {
    let mut result = vec![0; inputs.iter().map(|input| input.len()).max().unwrap_or(0)];
    for (index, out) in result.iter_mut().enumerate() {
        let byte = |input: &[u8]| if index < input.len() { input[index] } else { 0 };
        let first = byte(inputs[0]);
        let (mut all, mut any, mut odd, mut exactly_one) = (0xff, 0, 0, first);
        for other in &inputs[1..] {
            let other = byte(other);
            exactly_one = exactly_one & !other | other & !(first | any);
            (all, any, odd) = (all & other, any | other, odd ^ other);
        }
        *out = match op {
            Op::And => first & all,
            Op::Or => first | any,
            Op::Xor => first ^ odd,
            Op::Not => !(first | any),
            Op::Diff => first & !any,
            Op::Diff1 => !first & any,
            Op::AndOr => first & any,
            Op::One => exactly_one,
            _ => panic!("no naive version of {op:?}"),
        };
    }
    result
}

/// The first `len` bytes of `bytes` moved `by` bits towards the end.
pub(crate) fn shifted(bytes: &[u8], by: i64, len: usize) -> Vec<u8> {
    let byte =
        |index: i64| usize::try_from(index).ok().and_then(|i| bytes.get(i)).map_or(0, |&b| b);
    let from = |index: i64| u16::from_be_bytes([byte(index - 1), byte(index)]) >> by.rem_euclid(8);
    (0..len as i64).map(|index| from(index - by.div_euclid(8)) as u8).collect()
}

/// Random numbers below `bound`, the same for the same seed.
pub(crate) fn numbers(seed: u64, len: usize, bound: u64) -> Vec<u32> {
    let bytes = noise(seed, len * 4);
    let scale = |&word| ((u64::from(u32::from_le_bytes(word)) * bound) >> 32) as u32;
    bytes.as_chunks().0.iter().map(scale).collect()
}

/// Bytes that look random, and are the same for the same seed.
pub(crate) fn noise(seed: u64, len: usize) -> Vec<u8> {
    use std::hash::{DefaultHasher, Hash, Hasher};
    let word = |index: usize| {
        let mut hasher = DefaultHasher::new();
        (seed, index).hash(&mut hasher);
        hasher.finish().to_le_bytes()
    };
    (0..).flat_map(word).take(len).collect()
}
