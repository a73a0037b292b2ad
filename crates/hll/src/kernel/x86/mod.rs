//! The back ends for x86-64.

mod avx2;
mod avx512;

use super::{GROUP, Isa, Kernels};

/// The kernels of a module, which may enable only the given target features.
macro_rules! kernels {
    ($isa:ident, $module:ident, $($feature:tt),+) => {{
        #[cfg(feature = "std")]
        let is_supported = || $(std::is_x86_feature_detected!($feature))&&+;
        #[cfg(not(feature = "std"))]
        let is_supported = || cfg!(all($(target_feature = $feature),+));
        Kernels {
            isa: Isa::$isa,
            is_supported,
            unpack: $module::unpack,
            pack: $module::pack,
            raise_packed: $module::raise_packed,
            raise_packed_group: $module::raise_packed_group,
            raise: $module::raise,
            join_ultra: $module::join_ultra,
            min_max: $module::min_max,
            count: $module::count,
            sum_weights: $module::sum_weights,
            join_exa: avx2::join_exa,
            count_exa_values: avx2::count_exa_values,
        }
    }};
}

pub(super) static AVX2: Kernels = kernels!(Avx2, avx2, "avx2");
pub(super) static AVX512VBMI: Kernels =
    kernels!(Avx512Vbmi, avx512, "avx512vbmi", "avx512bw", "avx2");

/// The first `len` chunks of each of a group. A closure inside a kernel would take on its target
/// features, and then not be inlined.
#[inline(always)]
fn first_chunks<const N: usize>(group: [&[u8]; GROUP], len: usize) -> [&[[u8; N]]; GROUP] {
    core::array::from_fn(|at| &group[at].as_chunks().0[..len])
}
