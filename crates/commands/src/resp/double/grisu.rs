//! Decimal digits of a double by Grisu2 (Loitsch, "Printing Floating-Point Numbers Quickly and
//! Accurately with Integers", 2010).
//!
//! The digits always read back as the same double, but are not always the shortest or the closest
//! that do: 1e23 comes out as 9999999999999999e7. Redis prints scores this way, so a shortest-digits
//! printer would disagree with it on a few values in every hundred that need all 17 digits.

/// The number `digits` × 10^`exponent`.
#[derive(Debug, PartialEq)]
pub(super) struct Decimal {
    pub(super) digits: u64,
    pub(super) exponent: i32,
}

/// The number `significand` × 2^`exponent`.
#[derive(Clone, Copy)]
struct Binary {
    significand: u64,
    exponent: i32,
}

const FIRST_POWER: i32 = -348;
const POWER_STEP: i32 = 8;
const POWER_COUNT: usize = 87;

/// Every eighth power of ten, rounded to 64 bits.
static POWERS: [Binary; POWER_COUNT] = {
    let mut powers = [Binary { significand: 0, exponent: 0 }; POWER_COUNT];
    let mut index = 0;
    while index < POWER_COUNT {
        powers[index] = power_of_ten(FIRST_POWER + index as i32 * POWER_STEP);
        index += 1;
    }
    powers
};

/// Works with 124 bits, so that the errors of 348 steps stay far below the 64th.
const fn power_of_ten(mut power: i32) -> Binary {
    let (mut wide, mut exponent) = (1u128 << 123, -123);
    while power != 0 {
        wide = if power > 0 { wide * 10 } else { (wide << 4) / 10 };
        exponent -= if power > 0 { 0 } else { 4 };
        let excess = 4 - wide.leading_zeros();
        wide >>= excess;
        exponent += excess as i32;
        power -= power.signum();
    }
    Binary { significand: ((wide + (1 << 59)) >> 60) as u64, exponent: exponent + 60 }
}

/// A power of ten, and its logarithm, that brings a number's binary exponent into -60..=-32.
fn scale_for(exponent: i32) -> (Binary, i32) {
    let estimate = (f64::from(-(exponent + POWER_COUNT as i32)) * std::f64::consts::LOG10_2) as i32;
    let mut index = (estimate - FIRST_POWER) / POWER_STEP;
    loop {
        let power = POWERS[index as usize];
        match exponent + power.exponent + 64 {
            ..-60 => index += 1,
            -60..=-32 => return (power, FIRST_POWER + index * POWER_STEP),
            _ => index -= 1,
        }
    }
}

/// The digits of a finite double above zero.
pub(super) fn decimal(value: f64) -> Decimal {
    const HIDDEN_BIT: u64 = 1 << 52;
    let fraction = value.to_bits() & (HIDDEN_BIT - 1);
    let (significand, exponent) = match (value.to_bits() >> 52) as i32 {
        0 => (fraction, -1074),
        biased => (fraction | HIDDEN_BIT, biased - 1075),
    };

    // The value and the midpoints to its two neighbours, in quarters of its last place.
    let gap_below = if significand == HIDDEN_BIT { 1 } else { 2 };
    let shift = (4 * significand + 2).leading_zeros();
    let exponent = exponent - 2 - shift as i32;
    let (scale, log) = scale_for(exponent);
    let scaled = |quarters: u64| {
        let product = u128::from(quarters << shift) * u128::from(scale.significand);
        ((product + (1 << 63)) >> 64) as u64
    };
    let upper = scaled(4 * significand + 2) - 1;
    let lower = scaled(4 * significand - gap_below) + 1;
    let point = -(exponent + scale.exponent + 64) as u32;

    let mut decimal = cut(upper, upper - lower, upper - scaled(4 * significand), point);
    decimal.exponent -= log;
    decimal
}

/// Takes digits of `upper`, a fixed-point number with `point` fractional bits, until the rest is
/// within `slack`, then steps the last digit down towards the value, `distance` below `upper`.
fn cut(upper: u64, mut slack: u64, mut distance: u64, point: u32) -> Decimal {
    let one = 1u64 << point;
    let (whole, mut rest) = (upper >> point, upper & (one - 1));
    let (mut digits, mut exponent, mut unit) = (whole, 0, one);
    if rest <= slack {
        while digits >= 10 && (digits % 10) * unit + rest <= slack {
            rest += (digits % 10) * unit;
            (digits, exponent, unit) = (digits / 10, exponent + 1, unit * 10);
        }
    } else {
        while rest >= slack {
            (rest, slack, distance) = (rest * 10, slack * 10, distance * 10);
            (digits, exponent) = (digits * 10 + (rest >> point), exponent - 1);
            rest &= one - 1;
        }
    }
    while rest < distance
        && slack - rest >= unit
        && (rest + unit < distance || distance - rest > rest + unit - distance)
    {
        digits -= 1;
        rest += unit;
    }
    Decimal { digits, exponent }
}
