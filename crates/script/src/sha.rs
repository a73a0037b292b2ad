//! The name of a script.

use std::fmt;

/// The SHA-1 of a script's source. It is shown as 40 hexadecimal digits in lower case.
///
/// ```
/// let sha = script::Sha::of(b"return 1");
/// assert_eq!(sha.to_string(), "e0e1f9fabfc9d4800c877a703b823ac0578ff8db");
/// assert_eq!(script::Sha::from_hex(sha.to_string().as_bytes()), Some(sha));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Sha([u8; 20]);

impl Sha {
    /// The SHA-1 of `source`.
    pub fn of(source: &[u8]) -> Self {
        Self(sha1_smol::Sha1::from(source).digest().bytes())
    }

    /// Reads 40 hexadecimal digits, in either case.
    pub fn from_hex(text: &[u8]) -> Option<Self> {
        let text: &[u8; 40] = text.try_into().ok()?;
        let digit = |byte: u8| char::from(byte).to_digit(16);
        let mut bytes = [0; 20];
        for (byte, &[high, low]) in bytes.iter_mut().zip(text.as_chunks().0) {
            *byte = (digit(high)? << 4 | digit(low)?) as u8;
        }
        Some(Self(bytes))
    }
}

impl fmt::Display for Sha {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for Sha {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sha({self})")
    }
}
