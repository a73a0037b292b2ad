//! Numbers, byte strings, options and sequences. Format 1 wrote the same bytes with postcard.

use kv::{DatabaseId, Timestamp};

use super::{Error, Result, Wire};

#[cold]
fn cut_short() -> Error {
    Error::new("it is cut short")
}

impl Wire<'_> for u8 {
    #[inline]
    fn put(&self, out: &mut Vec<u8>) -> Result<()> {
        out.push(*self);
        Ok(())
    }

    #[inline]
    fn take(input: &mut &[u8]) -> Result<Self> {
        input.split_off_first().copied().ok_or_else(cut_short)
    }
}

/// A varint: seven bits a byte, low bits first, with the top bit set in all bytes but the last.
impl Wire<'_> for u64 {
    #[inline]
    fn put(&self, out: &mut Vec<u8>) -> Result<()> {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        (rest as u8).put(out)
    }

    #[inline]
    fn take(input: &mut &[u8]) -> Result<Self> {
        let mut byte = u8::take(input)?;
        let (mut number, mut shift) = (Self::from(byte & 0x7F), 0);
        while byte >= 0x80 {
            (byte, shift) = (u8::take(input)?, shift + 7);
            if shift == 63 && byte > 1 {
                return Err(Error::new("a number has over 64 bits"));
            }
            number |= Self::from(byte & 0x7F) << shift;
        }
        Ok(number)
    }
}

/// Stores a type as another one, given a conversion each way.
macro_rules! stored_as {
    ($name:ty => $stored:ty, $to:expr, $from:expr) => {
        impl Wire<'_> for $name {
            #[inline]
            fn put(&self, out: &mut Vec<u8>) -> Result<()> {
                <$stored>::put(&$to(*self), out)
            }

            #[inline]
            fn take(input: &mut &[u8]) -> Result<Self> {
                let out_of_range =
                    || Error::new(concat!("a ", stringify!($name), " is out of range"));
                $from(<$stored>::take(input)?).ok_or_else(out_of_range)
            }
        }
    };
}

stored_as!(u16 => u64, u64::from, |number: u64| number.try_into().ok());
stored_as!(u32 => u64, u64::from, |number: u64| number.try_into().ok());
// "No limit" is `usize::MAX`, and has to stay that on a narrower processor.
stored_as!(usize => u64, |number| number as u64, |number: u64| Some(number.try_into().unwrap_or(usize::MAX)));
stored_as!(i64 => u64, zigzag, |number| Some(unzigzag(number)));
stored_as!(bool => u8, u8::from, |byte| (byte <= 1).then_some(byte == 1));
stored_as!(Timestamp => u64, Timestamp::as_millis, |millis| Some(Timestamp::from_millis(millis)));
stored_as!(DatabaseId => u8, |id: DatabaseId| id.index() as u8, |id: u8| DatabaseId::new(id.into()));

/// Maps 0, -1, 1, -2 to 0, 1, 2, 3.
pub(super) fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

pub(super) fn unzigzag(number: u64) -> i64 {
    (number >> 1) as i64 ^ -((number & 1) as i64)
}

impl Wire<'_> for f64 {
    #[inline]
    fn put(&self, out: &mut Vec<u8>) -> Result<()> {
        out.extend_from_slice(&self.to_le_bytes());
        Ok(())
    }

    #[inline]
    fn take(input: &mut &[u8]) -> Result<Self> {
        let bytes;
        (bytes, *input) = input.split_first_chunk().ok_or_else(cut_short)?;
        Ok(Self::from_le_bytes(*bytes))
    }
}

/// The length, and the bytes.
impl<'a> Wire<'a> for &'a [u8] {
    #[inline]
    fn put(&self, out: &mut Vec<u8>) -> Result<()> {
        self.len().put(out)?;
        out.extend_from_slice(self);
        Ok(())
    }

    #[inline]
    fn take(input: &mut &'a [u8]) -> Result<Self> {
        let len = usize::take(input)?;
        input.split_off(..len).ok_or_else(cut_short)
    }
}

/// 0, or 1 and the content.
impl<'a, T: Wire<'a>> Wire<'a> for Option<T> {
    #[inline]
    fn put(&self, out: &mut Vec<u8>) -> Result<()> {
        self.is_some().put(out)?;
        self.as_ref().map_or(Ok(()), |content| content.put(out))
    }

    #[inline]
    fn take(input: &mut &'a [u8]) -> Result<Self> {
        bool::take(input)?.then(|| T::take(input)).transpose()
    }
}

/// The count, and each element.
impl<'a, T: Wire<'a>> Wire<'a> for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) -> Result<()> {
        self.len().put(out)?;
        self.iter().try_for_each(|element| element.put(out))
    }

    fn take(input: &mut &'a [u8]) -> Result<Self> {
        (0..u64::take(input)?).map(|_| T::take(input)).collect()
    }
}

impl<'a, A: Wire<'a>, B: Wire<'a>> Wire<'a> for (A, B) {
    #[inline]
    fn put(&self, out: &mut Vec<u8>) -> Result<()> {
        self.0.put(out)?;
        self.1.put(out)
    }

    #[inline]
    fn take(input: &mut &'a [u8]) -> Result<Self> {
        Ok((A::take(input)?, B::take(input)?))
    }
}
