//! What the ExaLogLog kernels need from an instruction set.

pub(super) const LANES: usize = 8;

/// Eight registers of 28 bits.
pub(super) type Packed = [u8; LANES / 2 * 7];

/// Operations on eight 32-bit lanes. A value of the type is proof that the processor has them.
pub(super) trait Simd: Copy {
    type Vector: Copy;

    fn splat(self, value: u32) -> Self::Vector;
    fn lanes(self, vector: Self::Vector) -> [u32; LANES];
    fn unpack(self, packed: &Packed) -> Self::Vector;
    /// Each lane must be below `2^28`.
    fn pack(self, packed: &mut Packed, registers: Self::Vector);
    /// Adds the bytes of `low` and then those of `high`, least significant first, to `sums`.
    fn add_bytes(self, sums: &mut [u16; 8], low: u32, high: u32);

    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn or(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Each lane of `b` must be below 32.
    fn shl(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// A shift by 32 or more gives zero.
    fn shr(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;

    /// `a >> shift & mask`.
    #[inline(always)]
    fn field(self, a: Self::Vector, shift: u32, mask: u32) -> Self::Vector {
        self.and(self.shr(a, self.splat(shift)), self.splat(mask))
    }
}
