//! The algorithms, written once for every vector width.

use core::iter::zip;
use core::mem::MaybeUninit;
use core::ptr;

use super::outgrows_caches;
use super::simd::Simd;
use crate::Op;

/// Vectors handled in one step of a loop, to hide the latency of each.
const UNROLL: usize = 4;

/// Vectors counted in one step of a long count.
const BLOCK: usize = 4 * UNROLL;

/// From this length on it pays to handle a few bytes apart, so that no later load straddles two
/// cache lines.
const ALIGN_FROM: usize = 1024;

/// From this length on a count is unlikely to find its bytes in the core's own caches.
const PREFETCH_FROM: usize = 2 << 20;

#[inline(always)]
fn unaligned_head<S: Simd>(bytes: &[impl Sized]) -> usize {
    if bytes.len() < ALIGN_FROM { 0 } else { bytes.as_ptr().addr().wrapping_neg() % S::BYTES }
}

/// The number of ones in `bytes`.
#[inline(always)]
pub(super) fn count<S: Simd>(simd: S, mut bytes: &[u8]) -> u64 {
    if bytes.len() < S::BYTES {
        return simd.count_part(bytes);
    }
    if bytes.len() == S::BYTES {
        return simd.sum(simd.count(simd.load::<1>(bytes)));
    }
    let (mut ones, mut lanes) = (0, simd.splat(0));
    if bytes.len() >= ALIGN_FROM {
        let (head, body) = bytes.split_at(unaligned_head::<S>(bytes));
        let (blocks, tail) = body.split_at(body.len() - body.len() % (BLOCK * S::BYTES));
        (ones, bytes) = (simd.count_part(head), tail);
        lanes =
            if S::COUNTS_NATIVELY { count_blocks(simd, blocks) } else { harley_seal(simd, blocks) };
    }
    while bytes.len() >= UNROLL * S::BYTES {
        lanes = simd.add(lanes, simd.count(simd.load::<UNROLL>(bytes)));
        bytes = &bytes[UNROLL * S::BYTES..];
    }
    while bytes.len() >= S::BYTES {
        lanes = simd.add(lanes, simd.count(simd.load::<1>(bytes)));
        bytes = &bytes[S::BYTES..];
    }
    if !bytes.is_empty() {
        ones += simd.count_part(bytes);
    }
    ones + simd.sum(lanes)
}

/// The steps of a long count, each with a run of vectors from every quarter of `blocks`. The
/// hardware prefetches all four at once, which gives more memory bandwidth than one stream does.
#[inline(always)]
fn steps<S: Simd>(simd: S, blocks: &[u8]) -> impl Iterator<Item = [&[u8]; 4]> {
    let is_long = blocks.len() >= PREFETCH_FROM;
    let len = blocks.len() / 4;
    let quarter = |index: usize| blocks[index * len..][..len].chunks_exact(UNROLL * S::BYTES);
    zip(zip(quarter(0), quarter(1)), zip(quarter(2), quarter(3)))
        .map(|((a, b), (c, d))| [a, b, c, d])
        .inspect(move |runs| {
            if is_long {
                runs.iter().for_each(|run| prefetch(simd, run, 0));
            }
        })
}

/// Counts whole blocks into separate sums, so that one addition need not wait for the last.
#[inline(always)]
fn count_blocks<S: Simd>(simd: S, blocks: &[u8]) -> S::Vector {
    let mut sums = [simd.splat(0); 4];
    for runs in steps(simd, blocks) {
        for (sum, run) in zip(&mut sums, runs) {
            *sum = simd.add(*sum, simd.count(simd.load::<UNROLL>(run)));
        }
    }
    let [a, b, c, d] = sums;
    simd.add(simd.add(a, b), simd.add(c, d))
}

/// Counts whole blocks with a tree of carry-save adders, so that only one vector in 16
/// needs a real count. `digits[i]` holds binary digit `i` of a counter for each bit position.
#[inline(always)]
fn harley_seal<S: Simd>(simd: S, blocks: &[u8]) -> S::Vector {
    let mut digits = [simd.splat(0); 4];
    let mut sixteens = simd.splat(0);
    for runs in steps(simd, blocks) {
        let mut eights = [simd.splat(0); 2];
        for (half, eight) in eights.iter_mut().enumerate() {
            let [a, b, c, d] = simd.load(runs[2 * half]);
            let [e, f, g, h] = simd.load(runs[2 * half + 1]);
            let twos = [add(simd, &mut digits[0], [a, b]), add(simd, &mut digits[0], [c, d])];
            let four = add(simd, &mut digits[1], twos);
            let twos = [add(simd, &mut digits[0], [e, f]), add(simd, &mut digits[0], [g, h])];
            let fours = [four, add(simd, &mut digits[1], twos)];
            *eight = add(simd, &mut digits[2], fours);
        }
        sixteens = simd.add(sixteens, simd.count([add(simd, &mut digits[3], eights)]));
    }
    let mut lanes = sixteens;
    for &digit in digits.iter().rev() {
        lanes = simd.add(simd.add(lanes, lanes), simd.count([digit]));
    }
    lanes
}

/// Adds two vectors to `digit`, and returns the carry.
#[inline(always)]
fn add<S: Simd>(simd: S, digit: &mut S::Vector, [a, b]: [S::Vector; 2]) -> S::Vector {
    let carry;
    (carry, *digit) = simd.carry_save([*digit, a, b]);
    carry
}

/// How many bytes at the start of `bytes` equal `filler`.
#[inline(always)]
pub(super) fn skip<S: Simd>(simd: S, bytes: &[u8], filler: u8) -> usize {
    let fillers = simd.splat(filler);
    let mut at = 0;
    if bytes.len() >= S::BYTES && all_equal::<S, 1>(simd, bytes, fillers) {
        at = unaligned_head::<S>(bytes);
        for block in bytes[at..].chunks_exact(UNROLL * S::BYTES) {
            if !all_equal::<S, UNROLL>(simd, block, fillers) {
                break;
            }
            at += block.len();
        }
        while bytes.len() - at >= S::BYTES && all_equal::<S, 1>(simd, &bytes[at..], fillers) {
            at += S::BYTES;
        }
    }
    while let Some(&word) = bytes[at..].first_chunk() {
        let differences = u64::from_le_bytes(word) ^ u64::from_le_bytes([filler; 8]);
        if differences != 0 {
            return at + differences.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    while bytes.get(at) == Some(&filler) {
        at += 1;
    }
    at
}

#[inline(always)]
fn all_equal<S: Simd, const N: usize>(simd: S, bytes: &[u8], fillers: S::Vector) -> bool {
    let mut differences = simd.splat(0);
    for vector in simd.load::<N>(bytes) {
        differences = simd.or(differences, simd.xor(vector, fillers));
    }
    simd.is_zero(differences)
}

/// The first input of [`combine`], and what becomes of the result.
pub(super) enum Target<'a> {
    Count { first: &'a [u8] },
    Store { first: &'a [u8], out: &'a mut [MaybeUninit<u8>] },
    Stream { first: &'a [u8], out: &'a mut [MaybeUninit<u8>] },
    InPlace { first: &'a mut [u8] },
}

/// Issues a store fence when it is dropped.
struct Fence<S: Simd>(S);

impl<S: Simd> Drop for Fence<S> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.fence();
    }
}

/// Applies `op` along the first input; the others are at least as long. All inputs meet in
/// registers, so each byte is read once and the result is written once. Returns the number of ones
/// for [`Target::Count`], and otherwise 0.
#[inline(always)]
pub(super) fn combine<S: Simd>(simd: S, op: Op, target: Target<'_>, others: &[&[u8]]) -> u64 {
    // One copy of the loop for each target, so that the choice is not made again in every step.
    match target {
        Target::Count { first } => run(simd, op, Target::Count { first }, others),
        Target::Store { first, out } => run(simd, op, Target::Store { first, out }, others),
        Target::Stream { first, out } => {
            let _fence = Fence(simd);
            run(simd, op, Target::Stream { first, out }, others)
        }
        Target::InPlace { first } => run(simd, op, Target::InPlace { first }, others),
    }
}

#[inline(always)]
fn run<S: Simd>(simd: S, op: Op, mut target: Target<'_>, others: &[&[u8]]) -> u64 {
    let len = target.first().len();
    let head = match &target {
        Target::Store { out, .. } | Target::Stream { out, .. } => unaligned_head::<S>(out),
        _ => unaligned_head::<S>(target.first()),
    };
    let block = UNROLL * S::BYTES;
    let mut lanes = simd.splat(0);
    let is_uncached = outgrows_caches(len, others.len() + 1);
    let mut at = 0;
    while at < len {
        if at >= head {
            while len - at >= block {
                if is_uncached {
                    prefetch(simd, target.first(), at);
                    for other in others {
                        prefetch(simd, other, at);
                    }
                }
                let result = evaluate::<S, UNROLL>(simd, op, target.first(), others, at, block);
                target.accept(simd, result, at, block, &mut lanes);
                at += block;
            }
        }
        let part = if at < head { head } else { S::BYTES.min(len - at) };
        let result = evaluate::<S, 1>(simd, op, target.first(), others, at, part);
        target.accept(simd, result, at, part, &mut lanes);
        at += part;
    }
    simd.sum(lanes)
}

/// Prefetches a later block of `input`. The hardware prefetcher stops at the edge of each memory
/// page.
#[inline(always)]
fn prefetch<S: Simd>(simd: S, input: &[u8], at: usize) {
    const AHEAD: usize = 1024;
    const CACHE_LINE: usize = 64;
    for line in 0..UNROLL * S::BYTES / CACHE_LINE {
        simd.prefetch(input.as_ptr().wrapping_add(at + AHEAD + line * CACHE_LINE));
    }
}

impl Target<'_> {
    #[inline(always)]
    fn first(&self) -> &[u8] {
        match self {
            Self::Count { first } | Self::Store { first, .. } | Self::Stream { first, .. } => first,
            Self::InPlace { first } => first,
        }
    }

    #[inline(always)]
    fn accept<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        result: [S::Vector; N],
        at: usize,
        len: usize,
        lanes: &mut S::Vector,
    ) {
        match self {
            Self::Count { .. } => *lanes = simd.add(*lanes, simd.count(result)),
            Self::Store { out, .. } => simd.store(result, &mut out[at..][..len]),
            // SAFETY: each byte is written once, and `combine` fences before it returns.
            Self::Stream { out, .. } => unsafe { simd.stream(result, &mut out[at..][..len]) },
            Self::InPlace { first } => {
                let out = ptr::from_mut(&mut first[at..][..len]) as *mut [MaybeUninit<u8>];
                // SAFETY: the layouts are the same, and `store` writes only initialized bytes.
                simd.store(result, unsafe { &mut *out });
            }
        }
    }
}

/// The result of `op` for the `len` bytes from `at`.
#[inline(always)]
fn evaluate<S: Simd, const N: usize>(
    simd: S,
    op: Op,
    first: &[u8],
    others: &[&[u8]],
    at: usize,
    len: usize,
) -> [S::Vector; N] {
    let mut result = fetch::<S, N>(simd, first, at, len);
    let mut extra = [simd.splat(0); N];
    match op {
        Op::And => {
            for other in others {
                let other = fetch::<S, N>(simd, other, at, len);
                for i in 0..N {
                    result[i] = simd.and(result[i], other[i]);
                }
            }
        }
        Op::Xor => {
            for other in others {
                let other = fetch::<S, N>(simd, other, at, len);
                for i in 0..N {
                    result[i] = simd.xor(result[i], other[i]);
                }
            }
        }
        Op::One => {
            // `extra` collects the bits seen twice.
            for other in others {
                let other = fetch::<S, N>(simd, other, at, len);
                for i in 0..N {
                    extra[i] = simd.or(extra[i], simd.and(result[i], other[i]));
                    result[i] = simd.or(result[i], other[i]);
                }
            }
            for i in 0..N {
                result[i] = simd.and_not(result[i], extra[i]);
            }
        }
        Op::Or | Op::Not | Op::Diff | Op::Diff1 | Op::AndOr => {
            // `extra` collects the union of the others.
            for other in others {
                let other = fetch::<S, N>(simd, other, at, len);
                for i in 0..N {
                    extra[i] = simd.or(extra[i], other[i]);
                }
            }
            for i in 0..N {
                result[i] = match op {
                    Op::Not => simd.xor(simd.or(result[i], extra[i]), simd.splat(0xff)),
                    Op::Diff => simd.and_not(result[i], extra[i]),
                    Op::Diff1 => simd.and_not(extra[i], result[i]),
                    Op::AndOr => simd.and(result[i], extra[i]),
                    _ => simd.or(result[i], extra[i]),
                };
            }
        }
    }
    result
}

/// The `len` bytes from `at`: whole vectors, or part of a single one.
#[inline(always)]
fn fetch<S: Simd, const N: usize>(simd: S, input: &[u8], at: usize, len: usize) -> [S::Vector; N] {
    let bytes = &input[at..at + len];
    if len == N * S::BYTES { simd.load(bytes) } else { [simd.load_part(bytes); N] }
}
