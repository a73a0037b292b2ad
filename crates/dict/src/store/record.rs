//! The bytes of one member or field in a large collection.
//!
//! ```text
//! varint(key length, has tail)  key  [ varint(value length, has deadline)  value  [ 8-byte deadline ] ]
//! ```
//!
//! Each flag is its varint's lowest bit. A set's member has no tail, so it costs one byte more than its text.

use pack::varint;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Record<'a> {
    pub(crate) key: &'a [u8],
    pub(crate) value: &'a [u8],
    pub(crate) deadline: Option<u64>,
}

impl<'a> Record<'a> {
    /// Decodes the key of the record at the front of `bytes`.
    #[inline]
    pub(super) fn read_key(mut bytes: &'a [u8]) -> Option<&'a [u8]> {
        read_flagged(&mut bytes).map(|(key, _)| key)
    }

    /// Whether the record at the front of `bytes` has this key.
    #[inline]
    pub(super) fn has_key(bytes: &[u8], key: &[u8]) -> bool {
        // Slicing by the length that is already known keeps the comparison from waiting on the one that is in memory.
        match bytes.split_first() {
            Some((&head, rest)) if key.len() < 64 => {
                usize::from(head / 2) == key.len() && rest.starts_with(key)
            }
            _ => Record::read_key(bytes) == Some(key),
        }
    }

    /// Decodes a record off the front of `bytes`.
    #[inline]
    pub(super) fn read(bytes: &mut &'a [u8]) -> Option<Self> {
        let (key, has_tail) = read_flagged(bytes)?;
        let (value, has_deadline) =
            if has_tail { read_flagged(bytes)? } else { Default::default() };
        let deadline = if has_deadline {
            Some(u64::from_le_bytes(*bytes.split_off(..8)?.first_chunk()?))
        } else {
            None
        };
        Some(Self { key, value, deadline })
    }

    #[inline]
    pub(super) fn encoded_len(&self) -> usize {
        let flagged_len = |bytes: &[u8]| varint::len(bytes.len() as u64 * 2) + bytes.len();
        let tail = if self.has_tail() {
            flagged_len(self.value) + self.deadline.map_or(0, |_| 8)
        } else {
            0
        };
        flagged_len(self.key) + tail
    }

    /// Encodes the record into `out`, which is `encoded_len` long.
    #[inline]
    pub(super) fn write(&self, out: &mut [u8]) {
        let out = write_flagged(out, self.key, self.has_tail());
        if self.has_tail() {
            let out = write_flagged(out, self.value, self.deadline.is_some());
            if let Some(deadline) = self.deadline {
                out.copy_from_slice(&deadline.to_le_bytes());
            }
        }
    }

    #[inline]
    fn has_tail(&self) -> bool {
        !self.value.is_empty() || self.deadline.is_some()
    }
}

#[inline]
fn read_flagged<'a>(bytes: &mut &'a [u8]) -> Option<(&'a [u8], bool)> {
    let head = varint::read(bytes)?;
    Some((bytes.split_off(..(head / 2) as usize)?, head % 2 == 1))
}

#[inline]
fn write_flagged<'a>(out: &'a mut [u8], bytes: &[u8], flag: bool) -> &'a mut [u8] {
    let head = varint::write(out, bytes.len() as u64 * 2 + u64::from(flag))
        .expect("the record was measured");
    let (body, rest) = out[head..].split_at_mut(bytes.len());
    body.copy_from_slice(bytes);
    rest
}
