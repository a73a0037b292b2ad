//! Formatting an integer in decimal.
//!
//! The digits are computed in registers and stored as whole words. Text that is written a byte or
//! two at a time stalls the processor when an item is then moved, which costs more than the rest of
//! a read.
//!
//! Measured on an AMD Zen 5 against `itoa` with a copy into the item: iterating over a list takes
//! 8.2 ns an item against 13.2 for numbers of up to 5 digits, and 12.6 against 13.9 for 10 digits.
//! A scan that only calls `to_int` takes 0.44 ns against 3.9, since the compiler can remove this code.

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
const EIGHT_DIGITS: u64 = 100_000_000;

/// An integer in decimal, held inline.
// The text ends at the last byte. It is at most 20 long, so the first is free to say where it starts.
#[derive(Clone, Copy, Debug)]
#[repr(align(8))]
pub(crate) struct Digits([[u8; 8]; 3]);

impl Digits {
    /// Formats `number`. O(1).
    // Out of line, the words would return through memory and be reloaded in other widths, which stalls.
    #[inline(always)]
    pub(crate) fn new(number: i64) -> Self {
        let magnitude = number.unsigned_abs();
        let leading_zeros = |word: u64| word.trailing_zeros() / 8;
        let (mut words, mut start);
        if magnitude < EIGHT_DIGITS {
            words = [0, 0, eight_digits(magnitude)];
            start = 16 + leading_zeros(words[2]).min(7);
        } else {
            let (high, low) = (magnitude / EIGHT_DIGITS, magnitude % EIGHT_DIGITS);
            words = [
                eight_digits(high / EIGHT_DIGITS),
                eight_digits(high % EIGHT_DIGITS),
                eight_digits(low),
            ];
            start = leading_zeros(words[0]);
            if start == 8 {
                start += leading_zeros(words[1]);
            }
        }
        if number < 0 {
            start -= 1;
            let sign = u64::from(b'-' ^ b'0') << (start % 8 * 8);
            words = [0, 1, 2].map(|at| words[at] ^ if at as u32 == start / 8 { sign } else { 0 });
        }
        words[0] |= u64::from(start ^ u32::from(b'0'));
        Self(words.map(|word| (word ^ ZEROS).to_le_bytes()))
    }

    /// The sign, if any, and the digits. O(1).
    #[inline(always)]
    pub(crate) fn as_bytes(&self) -> &[u8] {
        let bytes = self.0.as_flattened();
        &bytes[usize::from(bytes[0]).min(bytes.len())..]
    }
}

/// Puts each of the eight digits of `number` in a byte, the first in the lowest: splits it in
/// halves, then all halves at once in pairs, then in digits.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    let halves = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((halves * 10_486) >> 20) & 0x0000_007F_0000_007F;
    let pairs = hundreds | ((halves - 100 * hundreds) << 16);
    let tens = ((pairs * 103) >> 10) & 0x000F_000F_000F_000F;
    tens | ((pairs - 10 * tens) << 8)
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::Digits;

    #[test]
    fn digits_are_those_that_display_writes() {
        let every_half =
            (0..10_000).flat_map(|half| [half, half * 10_001, half * 1_000_100_010_001]);
        let every_length = (0..19).flat_map(|power| [10i64.pow(power) - 1, 10i64.pow(power)]);
        let numbers = every_half.chain(every_length).flat_map(|number| [number, -number]);
        for number in numbers.chain([i64::MIN, i64::MAX]) {
            assert_eq!(Digits::new(number).as_bytes(), number.to_string().as_bytes());
        }
    }
}
