//! Numbers as C treats them.

/// The significant digits with which Lua formats a number.
pub(crate) const PRECISION: usize = 14;

/// Drops the fraction. What does not fit becomes `i64::MIN`, as it does in Redis on x86-64.
#[inline]
pub(crate) fn truncate(value: f64) -> i64 {
    if value.abs() < -(i64::MIN as f64) { value as i64 } else { i64::MIN }
}

/// Appends `value` as `printf` formats it for `%g`, with from 1 to [`PRECISION`] significant digits.
pub(crate) fn format(value: f64, precision: usize, out: &mut Vec<u8>) {
    if value.is_sign_negative() {
        out.push(b'-');
    }
    let value = value.abs();
    let whole = value as u64;
    if whole as f64 == value && whole < 10_u64.pow(precision as u32) {
        return out.extend(itoa::Buffer::new().format(whole).as_bytes());
    }
    let scientific = format!("{value:.*e}", precision - 1);
    let Some((digits, exponent)) = scientific.split_once('e') else {
        return out.extend(if value.is_nan() { b"nan" } else { b"inf" });
    };
    let exponent: i32 = exponent.parse().unwrap_or_default();
    if (-4..precision as i32).contains(&exponent) {
        let decimals = (precision as i32 - 1 - exponent) as usize;
        out.extend(without_trailing_zeros(&format!("{value:.decimals$}")).as_bytes());
    } else {
        out.extend(format!("{}e{exponent:+03}", without_trailing_zeros(digits)).as_bytes());
    }
}

fn without_trailing_zeros(text: &str) -> &str {
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }
}
