//! `math.random`, which gives Redis's numbers for a seed on every system.

use super::{Functions, return_value};
use crate::lua::{Raise, Result, Stack};

pub(super) const FUNCTIONS: &Functions = &[("random", random), ("randomseed", randomseed)];

/// The state of POSIX's `lrand48`.
#[derive(Clone, Copy)]
pub(crate) struct Lrand48(u64);

impl Lrand48 {
    fn seeded(seed: u32) -> Self {
        Self(u64::from(seed) << 16 | 0x330e)
    }

    fn next(self) -> Self {
        Self(self.0.wrapping_mul(0x5_deec_e66d).wrapping_add(0xb) % (1 << 48))
    }

    /// A number from 0 up to but not including 1.
    fn fraction(self) -> f64 {
        f64::from((self.0 >> 17) as i32 % i32::MAX) / f64::from(i32::MAX)
    }
}

impl Default for Lrand48 {
    fn default() -> Self {
        Self::seeded(0x1234_abcd)
    }
}

fn random(stack: &mut Stack<'_>) -> Result<usize> {
    let rng = &stack.run()?.rng;
    rng.update(Lrand48::next);
    let fraction = rng.get().fraction();
    let bound = |at| stack.integer_argument(at).map(|bound| f64::from(bound as i32));
    let (low, high) = match stack.len() {
        0 => return return_value(stack, fraction),
        1 => (1.0, bound(1)?),
        2 => (bound(1)?, bound(2)?),
        _ => return Err(Raise::message("wrong number of arguments")),
    };
    if low > high {
        return Err(Raise::argument(stack.len(), "interval is empty"));
    }
    return_value(stack, (fraction * (high - low + 1.0)).floor() + low)
}

fn randomseed(stack: &mut Stack<'_>) -> Result<usize> {
    stack.run()?.rng.set(Lrand48::seeded(stack.integer_argument(1)? as u32));
    Ok(0)
}
