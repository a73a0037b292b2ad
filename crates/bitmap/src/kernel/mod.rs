//! Counting, searching and combining byte slices with the processor's widest instructions.
//!
//! [`Bitmap`](crate::Bitmap) and [`BitmapRef`](crate::BitmapRef) always use [`Backend::best`].
//! This module is for tests and benchmarks that compare the back ends.
//!
//! ```
//! use bitmap::kernel::Backend;
//!
//! for backend in Backend::available() {
//!     assert_eq!(backend.count_ones(b"foobar"), 26, "{:?}", backend.isa());
//! }
//! ```
#![allow(unsafe_code)]

mod blocks;
mod generic;
mod lists;
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
mod neon;
mod portable;
mod simd;
#[cfg(test)]
mod tests;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod x86;

use alloc::vec::Vec;
use core::sync::atomic::{AtomicPtr, Ordering};
use core::{fmt, ptr};

use self::blocks::BlockKernels;
pub(crate) use self::blocks::{Decode, LINE, Line};
use self::generic::Target;
pub(crate) use self::lists::Common;
use self::lists::ListKernels;
use crate::op::{Inputs, Op};

/// An instruction set for which there are kernels.
///
/// ```
/// use bitmap::kernel::{Backend, Isa};
///
/// assert_eq!(Backend::new(Isa::Portable).map(Backend::isa), Some(Isa::Portable));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Isa {
    /// 64-bit words, on any processor.
    Portable,
    /// 64-bit words, with x86's `POPCNT`.
    Popcnt,
    /// 256-bit vectors.
    Avx2,
    /// 512-bit vectors, counted by table look-up.
    Avx512Bw,
    /// 512-bit vectors, counted by `VPOPCNTQ`.
    Avx512Vpopcntdq,
    /// Arm's 128-bit vectors.
    Neon,
}

/// The generic algorithms, compiled for one instruction set. They may be called only if
/// `is_supported` returns true.
struct Kernels {
    isa: Isa,
    is_supported: fn() -> bool,
    count: unsafe fn(&[u8]) -> u64,
    skip: unsafe fn(&[u8], u8) -> usize,
    combine: unsafe fn(Op, Target<'_>, &[&[u8]]) -> u64,
    lists: &'static ListKernels,
    blocks: &'static BlockKernels,
}

/// Slowest first.
static COMPILED: &[&Kernels] = &[
    &portable::KERNELS,
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    &x86::POPCNT,
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    &x86::AVX2,
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    &x86::AVX512BW,
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    &x86::AVX512VPOPCNTDQ,
    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    &neon::KERNELS,
];

/// Null until the first call of [`Backend::best`].
static BEST: AtomicPtr<Kernels> = AtomicPtr::new(ptr::null_mut());

/// The kernels for an instruction set that this processor has.
///
/// ```
/// use bitmap::Op;
/// use bitmap::kernel::Backend;
///
/// let mut both = Vec::new();
/// Backend::best().combine(Op::And, &[&[0b0110], &[0b0011]], &mut both);
/// assert_eq!(both, [0b0010]);
/// ```
#[derive(Clone, Copy)]
pub struct Backend(&'static Kernels);

impl Backend {
    /// The back end for `isa`, if this processor has those instructions.
    pub fn new(isa: Isa) -> Option<Self> {
        Self::available().find(|backend| backend.isa() == isa)
    }

    /// Every back end that this processor can run, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        COMPILED.iter().filter(|kernels| (kernels.is_supported)()).map(|kernels| Self(kernels))
    }

    /// The fastest back end that this processor can run. Only the first call looks for it.
    #[inline]
    pub fn best() -> Self {
        // SAFETY: the pointer is null, or `detect` made it from a reference to an immutable static.
        unsafe { BEST.load(Ordering::Relaxed).as_ref() }.map_or_else(Self::detect, Self)
    }

    #[cold]
    fn detect() -> Self {
        let best = Self::available().last().unwrap_or(Self(&portable::KERNELS));
        BEST.store(ptr::from_ref(best.0).cast_mut(), Ordering::Relaxed);
        best
    }

    /// The instruction set of this back end.
    pub fn isa(self) -> Isa {
        self.0.isa
    }

    /// The number of ones in `bytes`. O(*n*).
    #[inline]
    pub fn count_ones(self, bytes: &[u8]) -> u64 {
        // SAFETY: a `Backend` is only made from supported kernels.
        unsafe { (self.0.count)(bytes) }
    }

    /// The offset of the first bit of `bytes` that equals `bit`. O(distance to it).
    pub fn find(self, bit: bool, bytes: &[u8]) -> Option<u64> {
        let filler = if bit { 0 } else { 0xff };
        let index = self.skip(bytes, filler);
        Some(index as u64 * 8 + u64::from((bytes.get(index)? ^ filler).leading_zeros()))
    }

    /// How many bytes at the start of `bytes` equal `filler`.
    #[inline]
    pub(crate) fn skip(self, bytes: &[u8], filler: u8) -> usize {
        // SAFETY: a `Backend` is only made from supported kernels.
        unsafe { (self.0.skip)(bytes, filler) }
    }

    /// Appends to `out` the result of `op`, which is as long as the longest input. O(total length).
    pub fn combine(self, op: Op, inputs: &[&[u8]], out: &mut Vec<u8>) {
        let len = longest(inputs);
        let end = out.len() + len;
        out.reserve_exact(len);
        for_each_stretch(op, inputs, |op, first, others| {
            let spare = &mut out.spare_capacity_mut()[..first.len()];
            // Non-temporal stores save reading the memory that the result replaces.
            let target = if outgrows_caches(first.len(), others.len() + 1) {
                Target::Stream { first, out: spare }
            } else {
                Target::Store { first, out: spare }
            };
            self.run(op, target, others);
            // SAFETY: the kernel has written all of `spare`, which follows the old contents.
            unsafe { out.set_len(out.len() + first.len()) };
        });
        out.resize(end, 0);
    }

    /// The number of ones in the result of `op`, which is not stored. O(total length).
    pub fn combine_count(self, op: Op, inputs: &[&[u8]]) -> u64 {
        if op == Op::Not {
            // The kernels pad a partial vector with zeros, which NOT would turn into ones.
            return longest(inputs) as u64 * 8 - self.combine_count(Op::Or, inputs);
        }
        let mut ones = 0;
        for_each_stretch(op, inputs, |op, first, others| {
            ones += self.run(op, Target::Count { first }, others);
        });
        ones
    }

    /// Replaces `first` by the result of `op` on it and `others`, as far as `first` reaches.
    /// O(total length).
    pub fn combine_in_place(self, op: Op, mut first: &mut [u8], others: &[&[u8]]) {
        let mut left = Inputs::from_slice(others);
        while !first.is_empty() {
            left.retain(|input| !input.is_empty());
            if op == Op::And && left.len() < others.len() {
                return first.fill(0);
            }
            if left.is_empty() && op.eval_bit(true, 0, 0) {
                return;
            }
            let len = left.iter().fold(first.len(), |len, input| len.min(input.len()));
            let (stretch, tail) = first.split_at_mut(len);
            self.run(op, Target::InPlace { first: stretch }, &left);
            left.iter_mut().for_each(|input| *input = &input[len..]);
            first = tail;
        }
    }

    fn run(self, op: Op, target: Target<'_>, others: &[&[u8]]) -> u64 {
        // SAFETY: a `Backend` is only made from supported kernels.
        unsafe { (self.0.combine)(op, target, others) }
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Backend").field(&self.isa()).finish()
    }
}

/// Whether this many inputs of `len` bytes have to come from memory, and would push their result
/// out of the caches before it is read.
#[inline]
fn outgrows_caches(len: usize, inputs: usize) -> bool {
    len >= 1 << 20 && len.saturating_mul(inputs) >= 32 << 20
}

fn longest(inputs: &[&[u8]]) -> usize {
    inputs.iter().map(|input| input.len()).max().unwrap_or(0)
}

/// Cuts the inputs wherever one of them ends, so that a kernel never meets an end. `work` gets the
/// first input cut to the stretch, and others at least as long. Past the last stretch the result
/// is zero.
fn for_each_stretch(mut op: Op, inputs: &[&[u8]], mut work: impl FnMut(Op, &[u8], &[&[u8]])) {
    let mut left = Inputs::from_slice(inputs);
    while let Some(pruned) = op.prune(&mut left, |input| input.is_empty()) {
        op = pruned;
        let len = left.iter().fold(usize::MAX, |len, input| len.min(input.len()));
        work(op, &left[0][..len], &left[1..]);
        left.iter_mut().for_each(|input| *input = &input[len..]);
    }
}
