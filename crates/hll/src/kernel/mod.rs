//! Loops over many registers, in a version for each kind of processor.
//!
//! `cells` is always a block with a byte for each register: at most [`BLOCK`] of them, and a
//! multiple of four. `packed` is registers as a dense sketch stores them: in six bits each, or for
//! ExaLogLog in 28.
#![allow(unsafe_code)]

mod generic;
pub(crate) mod lanes;
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
mod neon;
mod portable;
mod simd;
#[cfg(test)]
mod tests;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod x86;

use core::sync::atomic::{AtomicPtr, Ordering};
use core::{fmt, ptr};

pub(crate) use generic::ValueCounts;

/// The registers that a merge handles at a time. They stay in the first-level cache between
/// kernels, and are few enough for narrow vector sums not to overflow.
pub(crate) const BLOCK: usize = 2048;

/// How many consecutive ranks [`Backend::sum_weights`] covers: the size of a vector table lookup.
pub(crate) const WINDOW: u8 = 16;

/// How many sketches [`Backend::raise_packed_group`] takes: enough to share the work of unpacking.
pub(crate) const GROUP: usize = 6;

/// Room for one block, aligned so that no vector straddles two cache lines.
#[repr(align(64))]
pub(crate) struct Scratch(pub(crate) [u8; BLOCK]);

impl Scratch {
    pub(crate) const fn new() -> Self {
        Self([0; BLOCK])
    }
}

/// An instruction set for which there are kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Isa {
    Portable,
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    Avx2,
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    Avx512Vbmi,
    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    Neon,
}

/// Declares each kernel as a field of [`Kernels`], and as a safe method of [`Backend`].
macro_rules! declare {
    ($($(#[$doc:meta])+ fn $name:ident($($argument:ident: $type:ty),+) $(-> $result:ty)?;)+) => {
        /// The kernels for one instruction set. They may be called only if `is_supported` returns
        /// true.
        struct Kernels {
            isa: Isa,
            is_supported: fn() -> bool,
            $($name: unsafe fn($($type),+) $(-> $result)?,)+
        }

        impl Backend {$(
            $(#[$doc])+
            #[inline]
            pub(crate) fn $name(self, $($argument: $type),+) $(-> $result)? {
                // SAFETY: a `Backend` is only made from supported kernels.
                unsafe { (self.0.$name)($($argument),+) }
            }
        )+}
    };
}

declare! {
    /// Sets `cells` from `packed`.
    fn unpack(cells: &mut [u8], packed: &[u8]);
    /// Sets `packed` from `cells`, which must be below 64.
    fn pack(packed: &mut [u8], cells: &[u8]);
    /// Raises each cell to its register in `packed`.
    fn raise_packed(cells: &mut [u8], packed: &[u8]);
    /// The same for several sketches at once.
    fn raise_packed_group(cells: &mut [u8], packed: [&[u8]; GROUP]);
    /// Raises each cell to its counterpart in `other`.
    fn raise(cells: &mut [u8], other: &[u8]);
    /// Joins each UltraLogLog cell with its counterpart in `other`.
    fn join_ultra(cells: &mut [u8], other: &[u8]);
    /// The lowest and the highest cell.
    fn min_max(cells: &[u8]) -> (u8, u8);
    /// How many cells equal `rank`.
    fn count(cells: &[u8], rank: u8) -> u32;
    /// The sum of `2^(15 - (cell - base))` over the cells in `base..base + WINDOW`. Cells and
    /// `base` must be below 64.
    fn sum_weights(cells: &[u8], base: u8) -> u32;
    /// Joins each ExaLogLog register, of a multiple of eight, with its counterparts in `others`.
    fn join_exa(packed: &mut [u8], others: &[&[u8]]);
    /// Adds a multiple of eight ExaLogLog registers to the counts.
    fn count_exa_values(packed: &[u8], value_counts: &mut ValueCounts);
}

/// Slowest first.
static COMPILED: &[&Kernels] = &[
    &portable::KERNELS,
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    &x86::AVX2,
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    &x86::AVX512VBMI,
    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    &neon::KERNELS,
];

/// Null until the first call of [`Backend::best`].
static BEST: AtomicPtr<Kernels> = AtomicPtr::new(ptr::null_mut());

/// The kernels for an instruction set that this processor has.
#[derive(Clone, Copy)]
pub(crate) struct Backend(&'static Kernels);

impl Backend {
    /// Every back end that this processor can run, slowest first.
    fn available() -> impl Iterator<Item = Self> {
        COMPILED.iter().filter(|kernels| (kernels.is_supported)()).map(|kernels| Self(kernels))
    }

    /// The fastest back end that this processor can run. Only the first call looks for it.
    #[inline]
    pub(crate) fn best() -> Self {
        // SAFETY: the pointer is null, or `detect` made it from a reference to an immutable static.
        unsafe { BEST.load(Ordering::Relaxed).as_ref() }.map_or_else(Self::detect, Self)
    }

    #[cold]
    fn detect() -> Self {
        let best = Self::available().last().unwrap_or(Self(&portable::KERNELS));
        BEST.store(ptr::from_ref(best.0).cast_mut(), Ordering::Relaxed);
        best
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Backend").field(&self.0.isa).finish()
    }
}
