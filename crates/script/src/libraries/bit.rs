//! `bit`: operations on 32-bit integers.

use super::{Functions, return_value};
use crate::lua::{Result, Stack};

pub(super) const FUNCTIONS: &Functions = &[
    ("tobit", |stack| unary(stack, |bits| bits)),
    ("bnot", |stack| unary(stack, |bits| !bits)),
    ("bswap", |stack| unary(stack, u32::swap_bytes)),
    ("band", |stack| fold(stack, |a, b| a & b)),
    ("bor", |stack| fold(stack, |a, b| a | b)),
    ("bxor", |stack| fold(stack, |a, b| a ^ b)),
    ("lshift", |stack| shift(stack, u32::wrapping_shl)),
    ("rshift", |stack| shift(stack, u32::wrapping_shr)),
    ("arshift", |stack| shift(stack, |bits, by| (bits as i32).wrapping_shr(by) as u32)),
    ("rol", |stack| shift(stack, u32::rotate_left)),
    ("ror", |stack| shift(stack, u32::rotate_right)),
    ("tohex", tohex),
];

/// An argument rounded to an integer, modulo 2^32. Adding 2^52 + 2^51 leaves that in the low bits.
fn operand(stack: &Stack<'_>, at: usize) -> Result<u32> {
    Ok((stack.number_argument(at)? + (3_u64 << 51) as f64).to_bits() as u32)
}

fn return_signed(stack: &Stack<'_>, bits: u32) -> Result<usize> {
    return_value(stack, f64::from(bits as i32))
}

fn unary(stack: &Stack<'_>, operation: fn(u32) -> u32) -> Result<usize> {
    return_signed(stack, operation(operand(stack, 1)?))
}

fn shift(stack: &Stack<'_>, operation: fn(u32, u32) -> u32) -> Result<usize> {
    return_signed(stack, operation(operand(stack, 1)?, operand(stack, 2)?))
}

fn fold(stack: &Stack<'_>, operation: fn(u32, u32) -> u32) -> Result<usize> {
    let mut bits = operand(stack, 1)?;
    for at in (2..=stack.len()).rev() {
        bits = operation(bits, operand(stack, at)?);
    }
    return_signed(stack, bits)
}

/// The last so many digits, in upper case if their number is negative.
fn tohex(stack: &mut Stack<'_>) -> Result<usize> {
    let bits = operand(stack, 1)?;
    let digits = if stack.len() < 2 { 8 } else { operand(stack, 2)? as i32 };
    let text = if digits < 0 { format!("{bits:08X}") } else { format!("{bits:08x}") };
    return_value(stack, &text[8 - digits.unsigned_abs().min(8) as usize..])
}
