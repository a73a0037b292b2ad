//! Formatting doubles as Redis does.

mod grisu;

use grisu::Decimal;

/// The text of a double, as Redis writes a score.
pub(crate) struct DoubleText {
    bytes: [u8; 32],
    len: usize,
}

impl DoubleText {
    pub(crate) fn new(value: f64) -> Self {
        let mut text = Self { bytes: [b'0'; 32], len: 0 };
        if value.is_nan() {
            text.push(b"nan");
            return text;
        }
        if value.is_sign_negative() {
            text.push(b"-");
        }
        let value = value.abs();
        let whole = value as u64;
        if whole <= 1 << 62 && whole as f64 == value {
            text.push(itoa::Buffer::new().format(whole).as_bytes());
        } else if value.is_infinite() {
            text.push(b"inf");
        } else {
            text.push_decimal(grisu::decimal(value));
        }
        text
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    fn push_decimal(&mut self, Decimal { digits, exponent }: Decimal) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(digits).as_bytes();
        let before_point = digits.len() as i32 + exponent;
        let magnitude = before_point - 1;
        if (0..8).contains(&exponent) {
            self.push(digits);
            self.push_zeros(exponent);
        } else if exponent < 0 && (exponent > -7 || magnitude.abs() < 4) {
            let (whole, fraction) = digits.split_at(before_point.max(0) as usize);
            self.push(if whole.is_empty() { b"0" } else { whole });
            self.push(b".");
            self.push_zeros(-before_point.min(0));
            self.push(fraction);
        } else {
            let (first, others) = digits.split_at(1);
            self.push(first);
            if !others.is_empty() {
                self.push(b".");
                self.push(others);
            }
            self.push(if magnitude < 0 { b"e-" } else { b"e+" });
            self.push(itoa::Buffer::new().format(magnitude.abs()).as_bytes());
        }
    }

    fn push(&mut self, bytes: &[u8]) {
        self.bytes[self.len..][..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }

    /// The buffer starts out full of zeros.
    fn push_zeros(&mut self, count: i32) {
        self.len += count as usize;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spell(value: f64) -> String {
        String::from_utf8(DoubleText::new(value).as_bytes().to_vec()).unwrap()
    }

    #[test]
    fn doubles_are_spelled_as_redis_spells_them() {
        for (value, text) in [
            (0.0, "0"),
            (-0.0, "-0"),
            (-125.5, "-125.5"),
            (0.1 + 0.2, "0.30000000000000004"),
            (4e18, "4000000000000000000"),
            (4.7e18, "4.7e+18"),
            (1e23, "99999999999999990000000"),
            (1.2345678901234568e23, "123456789012345690000000"),
            (1e-6, "0.000001"),
            (1e-7, "1e-7"),
            (0.00012345, "1.2345e-4"),
            (0.0012345678912345, "0.0012345678912345"),
            (123456789.12345679, "1.2345678912345679e+8"),
            (5e-324, "5e-324"),
            (f64::MAX, "1.7976931348623157e+308"),
            (f64::NEG_INFINITY, "-inf"),
        ] {
            assert_eq!(spell(value), text);
        }
    }

    #[test]
    fn every_spelling_reads_back_as_the_same_double() {
        let mut bits = 1u64;
        for round in 0..50_000 {
            bits = bits.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let value = f64::from_bits(if round < 2047 { round << 52 } else { bits });
            if !value.is_nan() {
                assert_eq!(spell(value).parse(), Ok(value));
            }
        }
    }
}
