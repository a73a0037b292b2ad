//! Loops over a block of registers, in a version for each kind of processor.
//!
//! `cells` is always a block with a byte for each register: at most [`BLOCK`] of them, and a
//! multiple of four. `packed` is the same registers in six bits each.

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx2;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx512;
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
mod neon;
mod portable;

/// The registers that a merge handles at a time. They stay in the first-level cache between
/// kernels, and are few enough for narrow vector sums not to overflow.
pub(crate) const BLOCK: usize = 2048;

/// How many consecutive ranks [`Kernels::weigh`] covers: the size of a vector table lookup.
pub(crate) const WINDOW: u8 = 16;

/// Room for one block, aligned so that no vector straddles two cache lines.
#[repr(align(64))]
pub(crate) struct Scratch(pub(crate) [u8; BLOCK]);

impl Scratch {
    pub(crate) const fn new() -> Self {
        Self([0; BLOCK])
    }
}

/// How many sketches [`Kernels::raise_packed_group`] takes: enough to share the work of unpacking.
pub(crate) const GROUP: usize = 6;

type RaiseGroup = fn(cells: &mut [u8], packed: [&[u8]; GROUP]);

/// The first `len` chunks of each of a group. A closure inside a kernel would take on its target
/// features, and then not be inlined.
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[inline(always)]
fn first_chunks<const N: usize>(group: [&[u8]; GROUP], len: usize) -> [&[[u8; N]]; GROUP] {
    core::array::from_fn(|at| &group[at].as_chunks().0[..len])
}

/// One back end. A value exists only on a processor that can run it.
pub(crate) struct Kernels {
    /// Sets `cells` from `packed`.
    pub(crate) unpack: fn(cells: &mut [u8], packed: &[u8]),
    /// Sets `packed` from `cells`, which must be below 64.
    pub(crate) pack: fn(packed: &mut [u8], cells: &[u8]),
    /// Raises each cell to its register in `packed`.
    pub(crate) raise_packed: fn(cells: &mut [u8], packed: &[u8]),
    /// The same for several sketches at once, where that is faster than one after another.
    pub(crate) raise_packed_group: Option<RaiseGroup>,
    /// Raises each cell to its counterpart in `other`.
    pub(crate) raise: fn(cells: &mut [u8], other: &[u8]),
    /// Joins each UltraLogLog cell with its counterpart in `other`.
    pub(crate) join_ultra: fn(cells: &mut [u8], other: &[u8]),
    /// The lowest and the highest cell.
    pub(crate) span: fn(cells: &[u8]) -> (u8, u8),
    /// How many cells equal `rank`.
    pub(crate) count: fn(cells: &[u8], rank: u8) -> u32,
    /// The sum of `2^(15 - (cell - base))` over the cells in `base..base + WINDOW`. Cells and
    /// `base` must be below 64.
    pub(crate) weigh: fn(cells: &[u8], base: u8) -> u32,
}

impl Kernels {
    /// The fastest back end for this processor.
    pub(crate) fn best() -> &'static Self {
        Self::vectorised().next().unwrap_or(&portable::KERNELS)
    }

    /// The vector back ends that this processor can run, fastest first.
    fn vectorised() -> impl Iterator<Item = &'static Self> {
        [
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            avx512::detect(),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            avx2::detect(),
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            Some(&neon::KERNELS),
            None,
        ]
        .into_iter()
        .flatten()
    }
}

#[cfg(test)]
mod tests {
    use std::vec;
    use std::vec::Vec;

    use super::*;
    use crate::RedisHash;
    use crate::hash::hash_bytes;
    use crate::registers::ultra;

    /// Runs `check` on every back end with pairs of blocks of many lengths and spreads.
    fn on_each_back_end(check: impl Fn(&Kernels, &[u8], &[u8])) {
        let block = |len: usize, spread: u64, salt: u8| -> Vec<u8> {
            let noise = |at: usize| hash_bytes(&RedisHash, &[at as u8, (at >> 8) as u8, salt]);
            (0..len).map(|at| (noise(at) % spread) as u8).collect()
        };
        for kernels in Kernels::vectorised().chain([&portable::KERNELS]) {
            for len in [4, 16, 28, 32, 36, 64, 100, 128, 1024, BLOCK] {
                for spread in [1, 2, 20, 64] {
                    check(kernels, &block(len, spread, 1), &block(len, spread, 2));
                }
            }
        }
    }

    fn pack_bit_by_bit(cells: &[u8]) -> Vec<u8> {
        let mut packed = vec![0; cells.len() / 4 * 3];
        for bit in 0..cells.len() * 6 {
            packed[bit / 8] |= (cells[bit / 6] >> (bit % 6) & 1) << (bit % 8);
        }
        packed
    }

    #[test]
    fn packing_puts_the_least_significant_bit_first() {
        on_each_back_end(|kernels, cells, junk| {
            let mut packed = pack_bit_by_bit(junk);
            (kernels.pack)(&mut packed, cells);
            assert_eq!(packed, pack_bit_by_bit(cells));
            let mut unpacked = junk.to_vec();
            (kernels.unpack)(&mut unpacked, &packed);
            assert_eq!(unpacked, cells);
        });
    }

    #[test]
    fn raising_keeps_the_higher_of_each_pair() {
        on_each_back_end(|kernels, left, right| {
            let expected: Vec<u8> = left.iter().zip(right).map(|(a, b)| *a.max(b)).collect();
            let (mut from_bytes, mut from_packed) = (left.to_vec(), left.to_vec());
            (kernels.raise)(&mut from_bytes, right);
            (kernels.raise_packed)(&mut from_packed, &pack_bit_by_bit(right));
            assert_eq!(from_bytes, expected);
            assert_eq!(from_packed, expected);
        });
    }

    #[test]
    fn raising_by_a_group_equals_raising_by_each_of_it() {
        on_each_back_end(|kernels, left, right| {
            let Some(raise_packed_group) = kernels.raise_packed_group else { return };
            let group: [_; GROUP] = core::array::from_fn(|turn| {
                let mut cells = right.to_vec();
                cells.rotate_left(turn % right.len());
                pack_bit_by_bit(&cells)
            });
            let (mut together, mut singly) = (left.to_vec(), left.to_vec());
            raise_packed_group(&mut together, group.each_ref().map(Vec::as_slice));
            group.iter().for_each(|packed| portable::raise_packed(&mut singly, packed));
            assert_eq!(together, singly);
        });
    }

    #[test]
    fn joining_ultra_cells_equals_observing_their_ranks() {
        on_each_back_end(|kernels, left, right| {
            let mut joined = left.to_vec();
            (kernels.join_ultra)(&mut joined, right);
            for ((&a, &b), joined) in left.iter().zip(right).zip(joined) {
                if [a, b].iter().all(|&cell| ultra::is_possible(cell, 61)) {
                    assert_eq!(joined, ultra::ranks(b).fold(a, ultra::observe));
                }
            }
        });
    }

    #[test]
    fn sums_match_plain_loops() {
        on_each_back_end(|kernels, cells, _| {
            let span = (*cells.iter().min().unwrap(), *cells.iter().max().unwrap());
            assert_eq!((kernels.span)(cells), span);
            for base in [0, 1, 7, 19, 50, 63] {
                let equal = cells.iter().filter(|&&cell| cell == base).count();
                assert_eq!((kernels.count)(cells, base) as usize, equal);
                let inside = cells.iter().filter(|cell| (base..base + WINDOW).contains(cell));
                let weight: u32 = inside.map(|cell| 0x8000 >> (cell - base)).sum();
                assert_eq!((kernels.weigh)(cells, base), weight);
            }
        });
    }
}
