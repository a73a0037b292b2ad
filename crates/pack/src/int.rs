//! Parsing an integer from its canonical decimal text.

/// The length of `i64::MIN` in decimal, the longest there is.
const MAX_INT_LEN: usize = 20;

/// Parses the canonical decimal form of an `i64`: `007`, `-0`, `+1` and ` 1` are not integers.
///
/// O(1). Most other text is rejected by its length or its first byte.
///
/// ```
/// assert_eq!(pack::parse_int(b"-42"), Some(-42));
/// assert_eq!(pack::parse_int(b"042"), None);
/// ```
#[inline(always)]
pub fn parse_int(text: &[u8]) -> Option<i64> {
    // One branch for both tests, so that neither mixed lengths nor mixed first bytes mispredict it.
    let could_be = (text.len() <= MAX_INT_LEN) & matches!(text.first()?, b'-'..=b'9');
    if could_be { parse_signed(text) } else { None }
}

#[inline]
fn parse_signed(text: &[u8]) -> Option<i64> {
    match text {
        [b'1'..=b'9', ..] => i64::try_from(parse_digits(text)?).ok(),
        [b'0'] => Some(0),
        [b'-', b'1'..=b'9', ..] => 0i64.checked_sub_unsigned(parse_digits(&text[1..])?),
        _ => None,
    }
}

#[inline]
fn parse_digits(digits: &[u8]) -> Option<u64> {
    // Nineteen digits hold every `i64` and cannot overflow a `u64`.
    if digits.len() >= MAX_INT_LEN {
        return None;
    }
    let (words, rest) = digits.as_chunks::<8>();
    let mut number = 0;
    for &word in words {
        number = number * 100_000_000 + parse_eight(word)?;
    }
    for &byte in rest {
        let digit = byte.wrapping_sub(b'0');
        if digit > 9 {
            return None;
        }
        number = number * 10 + u64::from(digit);
    }
    Some(number)
}

/// Parses eight digits at once by combining neighbours (SWAR): into pairs, then fours, then the whole.
#[inline]
fn parse_eight(text: [u8; 8]) -> Option<u64> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let digits = u64::from_le_bytes(text) ^ (EACH * b'0' as u64);
    // A lane above 9 either has its top bit set or gains it when 118 is added.
    if (digits | digits.wrapping_add(EACH * 118)) & (EACH * 0x80) != 0 {
        return None;
    }
    let pairs = (digits * 10 + (digits >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    Some((fours & 0xFFFF) * 10_000 + (fours >> 32))
}
