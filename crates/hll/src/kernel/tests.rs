//! Every back end that this processor can run, against plain loops.

use std::vec;
use std::vec::Vec;

use super::*;
use crate::RedisHash;
use crate::exa::register;
use crate::hash::hash_bytes;
use crate::registers::ultra;

/// Runs `check` on every back end with pairs of blocks of many lengths and spreads.
fn on_each_back_end(check: impl Fn(Backend, &[u8], &[u8])) {
    let block = |len: usize, spread: u64, salt: u8| -> Vec<u8> {
        let noise = |at: usize| hash_bytes(&RedisHash, &[at as u8, (at >> 8) as u8, salt]);
        (0..len).map(|at| (noise(at) % spread) as u8).collect()
    };
    for backend in Backend::available() {
        for len in [4, 16, 28, 32, 36, 64, 100, 128, 1024, BLOCK] {
            for spread in [1, 2, 20, 64] {
                check(backend, &block(len, spread, 1), &block(len, spread, 2));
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
    on_each_back_end(|backend, cells, junk| {
        let mut packed = pack_bit_by_bit(junk);
        backend.pack(&mut packed, cells);
        assert_eq!(packed, pack_bit_by_bit(cells));
        let mut unpacked = junk.to_vec();
        backend.unpack(&mut unpacked, &packed);
        assert_eq!(unpacked, cells);
    });
}

#[test]
fn raising_keeps_the_higher_of_each_pair() {
    on_each_back_end(|backend, left, right| {
        let expected: Vec<u8> = left.iter().zip(right).map(|(a, b)| *a.max(b)).collect();
        let (mut from_bytes, mut from_packed) = (left.to_vec(), left.to_vec());
        backend.raise(&mut from_bytes, right);
        backend.raise_packed(&mut from_packed, &pack_bit_by_bit(right));
        assert_eq!(from_bytes, expected);
        assert_eq!(from_packed, expected);
    });
}

#[test]
fn raising_by_a_group_equals_raising_by_each_of_it() {
    on_each_back_end(|backend, left, right| {
        let group: [_; GROUP] = core::array::from_fn(|turn| {
            let mut cells = right.to_vec();
            cells.rotate_left(turn % right.len());
            pack_bit_by_bit(&cells)
        });
        let (mut together, mut singly) = (left.to_vec(), left.to_vec());
        backend.raise_packed_group(&mut together, group.each_ref().map(Vec::as_slice));
        group.iter().for_each(|packed| portable::raise_packed(&mut singly, packed));
        assert_eq!(together, singly);
    });
}

#[test]
fn joining_ultra_cells_equals_observing_their_ranks() {
    on_each_back_end(|backend, left, right| {
        let mut joined = left.to_vec();
        backend.join_ultra(&mut joined, right);
        for ((&a, &b), joined) in left.iter().zip(right).zip(joined) {
            if [a, b].iter().all(|&cell| ultra::is_possible(cell, 61)) {
                assert_eq!(joined, ultra::ranks(b).fold(a, ultra::observe));
            }
        }
    });
}

#[test]
fn sums_match_plain_loops() {
    on_each_back_end(|backend, cells, _| {
        let min_max = (*cells.iter().min().unwrap(), *cells.iter().max().unwrap());
        assert_eq!(backend.min_max(cells), min_max);
        for base in [0, 1, 7, 19, 50, 63] {
            let equal = cells.iter().filter(|&&cell| cell == base).count();
            assert_eq!(backend.count(cells, base) as usize, equal);
            let inside = cells.iter().filter(|cell| (base..base + WINDOW).contains(cell));
            let weight: u32 = inside.map(|cell| 0x8000 >> (cell - base)).sum();
            assert_eq!(backend.sum_weights(cells, base), weight);
        }
    });
}

#[test]
fn the_best_back_end_is_the_last_that_is_available() {
    assert_eq!(Backend::available().next().unwrap().0.isa, Isa::Portable);
    for _ in 0..2 {
        assert_eq!(Backend::best().0.isa, Backend::available().last().unwrap().0.isa);
    }
}

/// ExaLogLog registers of a few values each, all up to `spread`, and their packed form.
fn exa_registers(len: usize, spread: u64, salt: u8) -> (Vec<u32>, Vec<u8>) {
    let value = |at: usize, step| hash_bytes(&RedisHash, &[at as u8, step, salt]) % spread + 1;
    let filled = |at: usize| {
        (0..at as u8 % 13).fold(0, |held, step| register::observe(held, value(at, step) as u32))
    };
    let registers: Vec<u32> = (0..len).map(filled).collect();
    let mut packed = vec![0; len / 2 * 7];
    register::pack(&mut packed, &registers);
    (registers, packed)
}

#[test]
fn joining_exa_registers_equals_observing_their_values() {
    for backend in Backend::available() {
        for (len, spread, count) in [(16, 3, 1), (32, 30, 0), (64, 236, 2), (200, 60, 9)] {
            let (mut expected, mut packed) = exa_registers(len, spread, 0);
            let others: Vec<_> = (1..=count).map(|salt| exa_registers(len, spread, salt)).collect();
            for (other, _) in &others {
                for (held, &other) in expected.iter_mut().zip(other) {
                    *held = register::values(other).fold(*held, register::observe);
                }
            }
            backend.join_exa(&mut packed, &Vec::from_iter(others.iter().map(|it| &it.1[..])));
            assert!((0..len).map(|at| register::read(&packed, at)).eq(expected), "{backend:?}");
        }
    }
}

#[test]
fn the_values_of_each_rank_are_counted() {
    for backend in Backend::available() {
        for (len, spread) in [(16, 3), (64, 236), (200, 40)] {
            let (registers, packed) = exa_registers(len, spread, 0);
            let (mut value_counts, mut expected) = (ValueCounts::new(), ValueCounts::new());
            backend.count_exa_values(&packed, &mut value_counts);
            for held in registers {
                let top = register::top(held);
                let row = &mut expected.rows[top.div_ceil(4) as usize];
                for value in register::values(held) {
                    row[ValueCounts::SEEN[(top.div_ceil(4) - value.div_ceil(4)) as usize]] += 1;
                }
                row[ValueCounts::FORGOTTEN] += (top as u16 + 3) % 4;
                row[ValueCounts::REGISTERS] += 1;
            }
            assert_eq!(value_counts.rows, expected.rows, "{backend:?}");
        }
    }
}
