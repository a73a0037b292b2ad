//! How values are encoded inside a chunk, and which format is smallest.

use pack::{Value, short};

use crate::{Config, Packing};

/// The size of a slot in bytes.
pub(super) const SLOT: usize = 2;

/// The layout of a chunk, with the width of its items where they all have the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Format {
    Text(u16),
    Ints(u16),
    /// Text of any lengths, with a slot for each item.
    Varied,
    /// Text and integers, with a slot for each item.
    Mixed,
    /// The buffer is the one item. It accepts no other, so an empty chunk has this format too.
    #[default]
    Whole,
}

impl Format {
    /// The size of the payload of `value`, if this format can hold it.
    #[inline(always)]
    pub(super) fn payload_len(self, value: Value<'_>) -> Option<usize> {
        match (self, value) {
            (Self::Text(width), Value::Bytes(bytes)) if bytes.len() == width.into() => {
                Some(bytes.len())
            }
            (Self::Ints(width), Value::Int(number)) if int_width(number) <= width.into() => {
                Some(width.into())
            }
            (Self::Varied, Value::Bytes(bytes)) => Some(bytes.len()),
            (Self::Mixed, _) => Some(slotted_payload_len(value)),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn slot_len(self) -> usize {
        if matches!(self, Self::Varied | Self::Mixed) { SLOT } else { 0 }
    }

    /// The largest buffer that the format can address.
    pub(super) fn max_capacity(self) -> usize {
        if self == Self::Mixed { Slot::MAX_CAPACITY } else { u16::MAX.into() }
    }
}

#[inline(always)]
fn slotted_payload_len(value: Value<'_>) -> usize {
    match value {
        Value::Bytes(bytes) => bytes.len(),
        Value::Int(number) if Slot::holding(number).is_some() => 0,
        Value::Int(number) => int_width(number),
    }
}

/// What a slotted chunk knows about one item. In [`Format::Varied`] all 16 bits are the offset at
/// which the payload ends. In [`Format::Mixed`]:
///
/// ```text
/// 1 nnnnnnnnnnnnnnn    the item is this 15-bit integer, and has no payload
/// 0 1 eeeeeeeeeeeeee   an integer whose payload ends at offset e
/// 0 0 eeeeeeeeeeeeee   text whose payload ends at offset e
/// ```
///
/// A payload starts where the one before it ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Slot(u16);

impl Slot {
    const INLINE: u16 = 1 << 15;
    const INT: u16 = 1 << 14;
    const MAX_CAPACITY: usize = 1 << 14;

    /// The slot of `value`, whose payload ends at `end`.
    #[inline(always)]
    pub(super) fn new(value: Value<'_>, end: usize) -> Self {
        match value {
            Value::Bytes(_) => Self::of_text(end),
            Value::Int(number) => Self::holding(number).unwrap_or(Self(Self::INT | end as u16)),
        }
    }

    #[inline(always)]
    pub(super) fn of_text(end: usize) -> Self {
        Self(end as u16)
    }

    /// The slot that holds `number` itself, if that is small enough.
    #[inline(always)]
    pub(super) fn holding(number: i64) -> Option<Self> {
        (-(1 << 14)..1 << 14).contains(&number).then_some(Self(Self::INLINE | number as u16))
    }

    #[inline(always)]
    pub(super) fn from_bytes(bytes: [u8; SLOT]) -> Self {
        Self(u16::from_le_bytes(bytes))
    }

    #[inline(always)]
    pub(super) fn to_bytes(self) -> [u8; SLOT] {
        self.0.to_le_bytes()
    }

    /// Where the payload ends in [`Format::Varied`].
    #[inline(always)]
    pub(super) fn text_end(self) -> usize {
        self.0.into()
    }

    /// Where the payload ends in [`Format::Mixed`]; `None` if the slot is the item.
    #[inline(always)]
    pub(super) fn end(self) -> Option<usize> {
        (self.0 & Self::INLINE == 0).then_some(usize::from(self.0) % Self::MAX_CAPACITY)
    }

    /// The item of a slot that has no [`end`](Self::end).
    #[inline(always)]
    pub(super) fn number(self) -> i64 {
        ((self.0 << 1).cast_signed() >> 1).into()
    }

    /// The item of a slot that has an [`end`](Self::end).
    #[inline(always)]
    pub(super) fn value(self, payload: &[u8]) -> Value<'_> {
        if self.0 & Self::INT == 0 { Value::Bytes(payload) } else { Value::Int(read_int(payload)) }
    }

    /// The slot after its payload has moved by `distance`, which wraps to move down.
    #[inline(always)]
    pub(super) fn moved(self, format: Format, distance: u16) -> Self {
        let is_item = format == Format::Mixed && self.0 & Self::INLINE != 0;
        if is_item { self } else { Self(self.0.wrapping_add(distance)) }
    }
}

/// The fewest bytes that hold `number` in two's complement.
#[inline(always)]
pub(super) fn int_width(number: i64) -> usize {
    let magnitude_bits = i64::BITS - (number ^ (number >> 63)).leading_zeros();
    magnitude_bits as usize / 8 + 1
}

/// Reads a little-endian integer of 1 to 8 bytes, as two loads that may overlap.
#[inline(always)]
pub(super) fn read_int(bytes: &[u8]) -> i64 {
    if let (Some(&low), Some(&high)) = (bytes.first_chunk(), bytes.last_chunk()) {
        i64::from(u32::from_le_bytes(low))
            | i64::from(i32::from_le_bytes(high)) << (8 * (bytes.len() - 4))
    } else if let (Some(&low), Some(&high)) = (bytes.first(), bytes.last_chunk()) {
        i64::from(low) | i64::from(i16::from_le_bytes(high)) << (8 * (bytes.len() - 2))
    } else {
        bytes[0].cast_signed().into()
    }
}

/// The inverse of [`read_int`]. It writes nothing to an empty slice.
#[inline(always)]
fn write_int(bytes: &mut [u8], number: i64) {
    #[inline(always)]
    fn ends<const N: usize>(bytes: &mut [u8], number: i64) {
        let rest = bytes.len() - N;
        bytes[..N].copy_from_slice(&number.to_le_bytes()[..N]);
        bytes[rest..].copy_from_slice(&(number >> (8 * rest)).to_le_bytes()[..N]);
    }
    match bytes.len() {
        4.. => ends::<4>(bytes, number),
        2.. => ends::<2>(bytes, number),
        1 => bytes[0] = number as u8,
        0 => {}
    }
}

/// Fills `payload` with `value`.
#[inline(always)]
pub(super) fn write_payload(payload: &mut [u8], value: Value<'_>) {
    match value {
        Value::Bytes(bytes) => short::copy(payload, bytes),
        Value::Int(number) => write_int(payload, number),
    }
}

/// What a run of values would take in each format.
#[derive(Clone, Copy, Default)]
pub(super) struct FormatSizes {
    pub(super) len: usize,
    /// The format without slots that holds all the values, if there is one.
    pub(super) uniform: Option<Format>,
    pub(super) slotted_bytes: usize,
    /// Whether some may be integers.
    pub(super) has_ints: bool,
}

impl FormatSizes {
    #[inline]
    pub(super) fn of(value: Value<'_>) -> Self {
        let uniform = match value {
            Value::Bytes(bytes) => u16::try_from(bytes.len()).ok().map(Format::Text),
            Value::Int(number) => Some(Format::Ints(int_width(number) as u16)),
        };
        let has_ints = matches!(value, Value::Int(_));
        Self { len: 1, uniform, slotted_bytes: SLOT + slotted_payload_len(value), has_ints }
    }

    pub(super) fn of_ints(numbers: impl ExactSizeIterator<Item = i64>) -> Self {
        let (len, mut widest, mut payloads) = (numbers.len(), 1, 0);
        for number in numbers {
            widest = widest.max(int_width(number));
            payloads += slotted_payload_len(Value::Int(number));
        }
        let uniform = Some(Format::Ints(widest as u16));
        Self { len, uniform, slotted_bytes: payloads + len * SLOT, has_ints: true }
    }

    #[inline]
    pub(super) fn join(self, other: Self) -> Self {
        let uniform = match (self.uniform, other.uniform) {
            _ if self.len == 0 => other.uniform,
            (Some(Format::Ints(a)), Some(Format::Ints(b))) => Some(Format::Ints(a.max(b))),
            (a, b) => a.filter(|_| a == b),
        };
        let slotted_bytes = self.slotted_bytes + other.slotted_bytes;
        let has_ints = self.has_ints || other.has_ints;
        Self { len: self.len + other.len, uniform, slotted_bytes, has_ints }
    }

    /// The smallest format that `config` allows, and the bytes that the values take in it.
    pub(super) fn best(self, config: Config) -> (Format, usize) {
        if config.packing() == Packing::Smallest
            && let Some(format @ (Format::Text(width) | Format::Ints(width))) = self.uniform
            && let bytes = self.len * usize::from(width)
            && bytes <= self.slotted_bytes
        {
            return (format, bytes);
        }
        (if self.has_ints { Format::Mixed } else { Format::Varied }, self.slotted_bytes)
    }
}
