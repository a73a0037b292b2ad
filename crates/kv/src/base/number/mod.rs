//! Numbers in text, as Redis reads them.
//!
//! There is one grammar for floats: decimal, C's hexadecimal, or `inf`, and never NaN. The three
//! float parsers differ in what they allow around it, and in what they make of a number out of
//! range.
//!
//! ```
//! use kv::number::{parse_score_bound, parse_f64, parse_long_double};
//!
//! assert_eq!(parse_f64(b"0x1.8p3"), Some(12.0));
//! assert_eq!(parse_f64(b"1e400"), None);
//! assert_eq!(parse_score_bound(b" 1e400"), Some(f64::INFINITY));
//! assert_eq!(parse_long_double(b"1e400"), Some(f64::INFINITY));
//! ```

mod parse;

pub use pack::parse_int;
pub(crate) use parse::MAX_LONG_DOUBLE_LEN;
pub use parse::{parse_f64, parse_long_double, parse_score_bound, parse_u64};

use crate::base::{Error, Result};

/// Redis keeps this many digits after the point.
const MAX_DECIMALS: usize = 17;

#[inline]
pub(crate) fn stored_integer(text: &[u8]) -> Result<i64> {
    parse_int(text).ok_or(Error::NotAnInteger)
}

pub(crate) fn stored_float(text: &[u8]) -> Result<f64> {
    parse_long_double(text).ok_or(Error::NotAFloat)
}

/// Adds, and rounds the sum to as many digits after the point as the operands have, so that 0.1 and
/// 0.2 make 0.3, as they do in Redis's wider arithmetic. `to_string` gives the text to store.
pub(crate) fn add_floats(first: f64, second: f64) -> Result<f64> {
    let decimals =
        |number: f64| number.to_string().split_once('.').map_or(0, |(_, digits)| digits.len());
    let decimals = decimals(first).max(decimals(second)).min(MAX_DECIMALS);
    let sum = format!("{:.decimals$}", first + second).parse::<f64>().ok();
    // Adding zero turns -0 into 0.
    sum.filter(|sum| sum.is_finite()).map(|sum| sum + 0.0).ok_or(Error::NotFinite)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_add_as_decimals_do() {
        for (first, second, sum) in
            [(0.1, 0.2, "0.3"), (10.5, 0.1, "10.6"), (5e3, 2e2, "5200"), (-1e-30, 0.0, "0")]
        {
            assert_eq!(add_floats(first, second).unwrap().to_string(), sum);
        }
    }

    #[test]
    fn a_sum_that_is_not_finite_is_refused() {
        for (first, second) in [(f64::MAX, f64::MAX), (1.0, f64::INFINITY), (1.0, f64::NAN)] {
            assert_eq!(add_floats(first, second), Err(Error::NotFinite));
        }
    }
}
