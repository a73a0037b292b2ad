//! One suite, run on every back end that the processor has.

use bitmap::Op;
use bitmap::kernel::{Backend, Isa};

use crate::naive::{self, noise};

/// Every length up to four of the widest vectors and a few bytes more, then the lengths round the
/// points at which a kernel starts to align its loads or fills another carry-save block.
fn lengths() -> impl Iterator<Item = usize> {
    (0..=330).chain(1020..=1030).chain(1086..=1090).chain([2047, 2048, 2111, 2112, 3333])
}

/// The `len` bytes of `buffer` that start `misalignment` bytes after a cache line does.
fn placed(buffer: &[u8], misalignment: usize, len: usize) -> std::ops::Range<usize> {
    let start = buffer.as_ptr().align_offset(64) + misalignment;
    start..start + len
}

#[test]
fn the_best_back_end_is_the_last_available_and_foreign_ones_are_refused() {
    let available: Vec<_> = Backend::available().map(Backend::isa).collect();
    println!("testing {available:?}");
    assert_eq!(available.first(), Some(&Isa::Portable));
    assert_eq!(available.last(), Some(&Backend::best().isa()));
    assert_eq!(Backend::new(Isa::Neon).is_some(), cfg!(target_arch = "aarch64"));
    assert!(cfg!(target_arch = "x86_64") || Backend::new(Isa::Avx2).is_none());
}

#[test]
fn counts_agree_at_every_length_and_alignment() {
    let buffer = noise(1, 3500);
    for (len, misalignment) in lengths().flat_map(|len| (0..64).map(move |by| (len, by))) {
        let bytes = &buffer[placed(&buffer, misalignment, len)];
        let expected = naive::count(bytes);
        for backend in Backend::available() {
            assert_eq!(backend.count_ones(bytes), expected, "{backend:?}, {len} at {misalignment}");
        }
    }
}

#[test]
fn a_count_too_large_for_the_caches_is_the_same() {
    let bytes = noise(10, (2 << 20) + 1777);
    let expected = naive::count(&bytes);
    for backend in Backend::available() {
        assert_eq!(backend.count_ones(&bytes), expected, "{backend:?}");
    }
}

#[test]
fn counters_do_not_overflow_on_all_ones() {
    let bytes = vec![0xff; 600_001];
    for backend in Backend::available() {
        for len in lengths().chain([bytes.len()]) {
            assert_eq!(backend.count_ones(&bytes[..len]), len as u64 * 8, "{backend:?}");
        }
        assert_eq!(backend.combine_count(Op::And, &[&bytes, &bytes]), 600_001 * 8, "{backend:?}");
    }
}

#[test]
fn find_stops_at_the_first_match_wherever_it_is() {
    for (bit, filler) in [(true, 0), (false, 0xff)] {
        let mut buffer = vec![filler; 1500];
        for (len, misalignment) in [(7, 0), (65, 63), (330, 5), (1350, 0), (1350, 1), (1350, 47)] {
            let range = placed(&buffer, misalignment, len);
            let bytes = &mut buffer[range];
            for index in (0..len).rev() {
                bytes[index] ^= 0x80 >> (index % 8);
                let expected = Some((index * 8 + index % 8) as u64);
                for backend in Backend::available() {
                    assert_eq!(backend.find(bit, bytes), expected, "{backend:?}, {len}");
                }
                // Every other match stays, so that some searches have later ones to pass over.
                if index % 2 == 0 || index > len / 2 {
                    bytes[index] = filler;
                }
            }
            bytes.fill(filler);
        }
    }
}

#[test]
fn find_sees_nothing_outside_its_slice() {
    for (bit, filler) in [(true, 0), (false, 0xff)] {
        let mut buffer = vec![!filler; 3500];
        for (len, misalignment) in lengths().flat_map(|len| (0..64).map(move |by| (len, by))) {
            let range = placed(&buffer, misalignment, len);
            buffer[range.clone()].fill(filler);
            for backend in Backend::available() {
                assert_eq!(backend.find(bit, &buffer[range.clone()]), None, "{backend:?}, {len}");
            }
            buffer[range].fill(!filler);
        }
    }
}

fn check_operation(op: Op, inputs: &[&[u8]], misalignment: usize) {
    let expected = naive::combine(op, inputs);
    let ones = naive::count(&expected);
    let lengths: Vec<_> = inputs.iter().map(|input| input.len()).collect();
    for backend in Backend::available() {
        let case = (backend, op, &lengths, misalignment);
        assert_eq!(backend.combine_count(op, inputs), ones, "{case:?}");

        let mut stored = vec![0xa5];
        backend.combine(op, inputs, &mut stored);
        assert!(stored[0] == 0xa5 && stored[1..] == expected, "{case:?}");

        let Some((first, others)) = inputs.split_first() else { continue };
        let mut buffer = vec![0xa5; first.len() + 200];
        let range = placed(&buffer, misalignment, first.len());
        let mut wanted = buffer.clone();
        wanted[range.clone()].copy_from_slice(&expected[..first.len()]);
        buffer[range.clone()].copy_from_slice(first);
        backend.combine_in_place(op, &mut buffer[range], others);
        assert!(buffer == wanted, "{case:?}");
    }
}

#[test]
fn operations_agree_at_every_length() {
    let buffers = [2, 3, 4].map(|seed| noise(seed, 3500));
    for len in lengths() {
        let misalignment = len * 7 % 64;
        let inputs = [0, 1, 2].map(|i| &buffers[i][placed(&buffers[i], misalignment + i, len)]);
        for &op in Op::ALL {
            check_operation(op, &inputs, misalignment);
        }
    }
}

#[test]
fn operations_agree_at_every_alignment() {
    let buffers = [5, 6].map(|seed| noise(seed, 1200));
    for (misalignment, &op) in (0..64).zip(Op::ALL.iter().cycle()) {
        let inputs = buffers.each_ref().map(|buffer| &buffer[placed(buffer, misalignment, 1030)]);
        check_operation(op, &inputs, misalignment);
    }
}

#[test]
fn a_result_too_large_for_the_caches_is_the_same() {
    let (a, b) = (noise(8, (1 << 20) + 77), noise(9, (1 << 20) + 77));
    let expected = naive::combine(Op::Xor, &[&a, &b]);
    let mut inputs = vec![&b[..]; 32];
    inputs[0] = &a;
    for backend in Backend::available() {
        let mut stored = vec![0xa5];
        backend.combine(Op::Xor, &inputs, &mut stored);
        assert!(stored[1..] == expected, "{backend:?}");
    }
}

#[test]
fn operations_pad_shorter_inputs_with_zeros() {
    let buffer = noise(7, 1000);
    let shapes: [&[usize]; 10] = [
        &[],
        &[0],
        &[300],
        &[0, 70],
        &[70, 0],
        &[5, 300, 64],
        &[300, 5, 64],
        &[64, 0, 300, 300],
        &[200, 300, 100],
        &[90, 91, 92, 93, 94, 95, 94, 93, 92, 91, 90],
    ];
    for shape in shapes {
        let inputs: Vec<_> = (0..).zip(shape).map(|(i, &len)| &buffer[i * 50..][..len]).collect();
        for &op in Op::ALL {
            check_operation(op, &inputs, 0);
        }
    }
}
