//! Parsers that accept the same texts as Redis's.

use pack::parse_int;

/// The length of the longest text that [`parse_long_double`] reads.
pub(crate) const MAX_LONG_DOUBLE_LEN: usize = (5 << 10) - 1;

/// An unsigned integer, as in a cursor or a stream ID. Leading spaces, `+` and zeros are allowed.
#[inline]
pub fn parse_u64(text: &[u8]) -> Option<u64> {
    if let Some(signed) = parse_int(text) {
        return u64::try_from(signed).ok();
    }
    match skip_spaces(text) {
        [b'-', rest @ ..] => digits(rest).map(u64::wrapping_neg),
        [b'+', rest @ ..] | rest => digits(rest),
    }
}

#[inline]
fn digits(text: &[u8]) -> Option<u64> {
    if text.is_empty() {
        return None;
    }
    text.iter().try_fold(0u64, |value, byte| {
        let digit = byte.checked_sub(b'0').filter(|&digit| digit < 10)?;
        value.checked_mul(10)?.checked_add(digit.into())
    })
}

/// A score, or a weight to sort by. A number too large or too small for a double is refused.
#[inline]
pub fn parse_f64(text: &[u8]) -> Option<f64> {
    if let Some(whole) = parse_int(text) {
        return Some(whole as f64);
    }
    let literal = Literal::split(text)?;
    literal.value().filter(|&value| !literal.is_out_of_range(value))
}

/// An end of a range of scores, which Redis reads more loosely than a score: leading spaces are
/// skipped, a NUL ends it, empty text is zero, and it may be out of range.
pub fn parse_score_bound(text: &[u8]) -> Option<f64> {
    match text.split(|&byte| byte == 0).next().unwrap_or_default() {
        [] => Some(0.0),
        text => Literal::split(skip_spaces(text))?.value(),
    }
}

/// An operand of a float increment, or a timeout: text under 5 KiB, in the range of x86's
/// `long double`. A number too large for a double is infinite, and one too small is the smallest of
/// its sign.
pub fn parse_long_double(text: &[u8]) -> Option<f64> {
    let literal = Literal::split(text).filter(|_| text.len() <= MAX_LONG_DOUBLE_LEN)?;
    let value = literal.value()?;
    if !literal.is_out_of_range(value) {
        return Some(value);
    }
    // The exponent of a `long double` reaches this much further at either end, in powers of 2 or of
    // 10.
    let reach = if literal.is_hexadecimal { 15_360 } else { 4_624 };
    let (shift, nearest) = match value.is_infinite() {
        true => (-reach, value),
        false => (reach, f64::from_bits(1).copysign(value)),
    };
    (literal.scaled(shift)? != value).then_some(nearest)
}

fn skip_spaces(text: &[u8]) -> &[u8] {
    let spaces = text.iter().take_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).count();
    &text[spaces..]
}

/// The parts of a float's text, which have yet to be checked.
struct Literal<'a> {
    text: &'a str,
    is_hexadecimal: bool,
    /// Without the sign and `0x`.
    significand: &'a str,
    exponent: &'a str,
}

impl<'a> Literal<'a> {
    #[inline]
    fn split(text: &'a [u8]) -> Option<Self> {
        let text = str::from_utf8(text).ok()?;
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (is_hexadecimal, body, mark) = match unsigned.as_bytes() {
            [b'0', b'x' | b'X', ..] => (true, &unsigned[2..], b'p'),
            _ => (false, unsigned, b'e'),
        };
        let (significand, exponent) = match body.bytes().position(|byte| byte | 0x20 == mark) {
            Some(at) => (&body[..at], &body[at + 1..]),
            None => (body, "0"),
        };
        Some(Self { text, is_hexadecimal, significand, exponent })
    }

    #[inline]
    fn value(&self) -> Option<f64> {
        let value = if self.is_hexadecimal { self.scaled(0) } else { self.text.parse().ok() };
        value.filter(|value| !value.is_nan())
    }

    /// Whether the number overflowed to infinity or underflowed to zero.
    #[inline]
    fn is_out_of_range(&self, value: f64) -> bool {
        let is_significant = |digit: u8| matches!(digit, b'1'..=b'9' | b'a'..=b'f' | b'A'..=b'F');
        let is_word = self.significand.starts_with(['i', 'I']);
        (value.is_infinite() || value == 0.0)
            && !is_word
            && self.significand.bytes().any(is_significant)
    }

    /// The value with `shift` added to the exponent.
    fn scaled(&self, shift: i64) -> Option<f64> {
        let exponent = match self.exponent.strip_prefix('-') {
            Some(magnitude) => -saturating_digits(magnitude)?,
            None => saturating_digits(self.exponent.strip_prefix('+').unwrap_or(self.exponent))?,
        };
        let magnitude = match self.is_hexadecimal {
            true => hexadecimal(self.significand, exponent + shift)?,
            false => format!("{}e{}", self.significand, exponent + shift).parse().ok()?,
        };
        Some(if self.text.starts_with('-') { -magnitude } else { magnitude })
    }
}

fn saturating_digits(text: &str) -> Option<i64> {
    let is_number = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| text.parse().unwrap_or(u32::MAX).into())
}

/// C's `0x1.8p3`, from `1.8` and 3.
fn hexadecimal(significand: &str, mut exponent: i64) -> Option<f64> {
    let (whole, fraction) = significand.split_once('.').unwrap_or((significand, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    exponent -= 4 * fraction.len() as i64;
    let mut bits = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if bits >> 60 == 0 {
            bits = bits << 4 | digit;
        } else {
            // Digits past the 64th bit only decide the rounding.
            bits |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    // In two steps, since 2^exponent alone may be out of range when the product is not.
    let exponent = exponent.clamp(-2000, 2000) as i32;
    Some(bits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cursors_reach_64_bits() {
        assert_eq!(parse_u64(b"18446744073709551615"), Some(u64::MAX));
        assert_eq!(parse_u64(b" +007"), Some(7));
        for text in ["", "-1", "1x", "18446744073709551616"] {
            assert_eq!(parse_u64(text.as_bytes()), None, "{text:?}");
        }
    }

    #[test]
    fn scores_must_fit_a_double() {
        for (text, value) in
            [("+.5", 0.5), ("5.", 5.0), ("0x1.8p3", 12.0), ("0e999", 0.0), ("-INF", -f64::INFINITY)]
        {
            assert_eq!(parse_f64(text.as_bytes()), Some(value), "{text:?}");
        }
        for text in ["", " 1", "1 ", "1e", "nan", "0x", "1e400", "1e-400", "0xep-9999", "1\0"] {
            assert_eq!(parse_f64(text.as_bytes()), None, "{text:?}");
        }
    }

    #[test]
    fn terms_have_a_wider_range_and_a_shorter_text() {
        let (infinity, tiny) = (f64::INFINITY, f64::from_bits(1));
        for (text, value) in [
            ("1e400", infinity),
            ("-0x1p16383", -infinity),
            ("-1e-4900", -tiny),
            ("0x0p99999999999", 0.0),
            (&format!("{:05119}", 7), 7.0),
        ] {
            assert_eq!(parse_long_double(text.as_bytes()), Some(value), "{text:?}");
        }
        for text in ["1e5000", "0x1p16384", "1e-5000", "0x1p", "0x1p+-1", &format!("{:05120}", 7)] {
            assert_eq!(parse_long_double(text.as_bytes()), None, "{text:?}");
        }
    }

    #[test]
    fn bounds_are_read_loosely() {
        for (text, value) in [("", 0.0), ("\t1", 1.0), ("1\0x", 1.0), ("1e400", f64::INFINITY)] {
            assert_eq!(parse_score_bound(text.as_bytes()), Some(value), "{text:?}");
        }
        for text in [" ", "1 ", "nan"] {
            assert_eq!(parse_score_bound(text.as_bytes()), None, "{text:?}");
        }
    }
}
