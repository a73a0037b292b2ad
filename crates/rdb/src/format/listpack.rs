//! The listpack, which has held small values since Redis 7 and streams since Redis 5.
//!
//! ```text
//! size: u32 | count: u16 | (tag, data, size of those two)... | 0xff
//!
//! 0NNNNNNN           7-bit integer        10LLLLLL           string, 6-bit length
//! 110NNNNN NNNNNNNN  13-bit, signed       1110LLLL LLLLLLLL  12-bit length
//! 0xf1 to 0xf4       16, 24, 32, 64 bits  0xf0               32-bit length
//! ```
//!
//! The size that trails an element (Redis's "backlen") takes seven bits a byte, with the top bit set in
//! all but the first. Servers disagree on how many bytes three sizes take: see [`Trailers`].

use std::io;

use kv::dict::Item;

use super::{CLOSE, Element, Elements, Rest, UNCOUNTED};
use crate::error::{ParseError, Parsed, ensure};

const HEADER_LEN: usize = 6;

/// The tag and the 32-bit length of a long string.
const LONG_TAG_LEN: usize = 5;

/// How a server writes the trailer of an element of 2^14 - 1, 2^21 - 1 or 2^28 - 1 bytes.
///
/// A server steps over an element by the trailer that it would have written, and asserts that the
/// bytes before the next element encode the size. The first byte must be zero for one kind and all
/// ones for the other, so no trailer passes both. Nor can the size be avoided: such a string
/// already has the widest tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Trailers {
    /// In the fewest bytes, as Redis does from 8.8 and Valkey from 9.1.
    Short,
    /// With a leading zero, as earlier releases do.
    Padded,
}

/// Whether the trailer of a string of `len` bytes depends on [`Trailers`].
#[inline]
pub(crate) fn is_disputed(len: usize) -> bool {
    is_disputed_size(len + LONG_TAG_LEN)
}

#[inline]
fn is_disputed_size(size: usize) -> bool {
    matches!(size, 0x3fff | 0x1f_ffff | 0xfff_ffff)
}

pub(crate) struct Listpack<'a> {
    rest: Rest<'a>,
    declared: u16,
    found: usize,
}

impl<'a> Listpack<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Parsed<Self> {
        let mut rest = Rest(bytes);
        ensure(rest.size()? == bytes.len(), "a listpack does not have the size that it declares")?;
        Ok(Self { declared: u16::from_le_bytes(rest.array()?), rest, found: 0 })
    }

    /// Reads the size that trails an element, in either form.
    #[inline]
    fn check_trailer(&mut self, size: usize) -> Parsed<()> {
        let first = self.rest.byte()?;
        let more = trailer_len(size) - 1 + usize::from(first == 0 && is_disputed_size(size));
        let append = |size: u64, byte: &u8| size << 7 | u64::from(byte ^ 0x80);
        let trailer = self.rest.take(more)?.iter().fold(first.into(), append);
        ensure(trailer == size as u64, "a listpack's element does not have the size that trails it")
    }
}

impl<'a> Elements<'a> for Listpack<'a> {
    #[inline]
    fn next(&mut self) -> Parsed<Option<Element<'a>>> {
        let rest = &mut self.rest;
        let before = rest.0.len();
        let element = match rest.byte()? {
            tag @ 0x00..=0x7f => Element::Int(tag.into()),
            tag @ 0x80..=0xbf => Element::Bytes(rest.take((tag & 0x3f).into())?),
            tag @ 0xc0..=0xdf => {
                Element::Int((i16::from_be_bytes([tag, rest.byte()?]) << 3 >> 3).into())
            }
            tag @ 0xe0..=0xef => {
                let len = u16::from_be_bytes([tag & 0x0f, rest.byte()?]);
                Element::Bytes(rest.take(len.into())?)
            }
            0xf0 => {
                let len = rest.size()?;
                Element::Bytes(rest.take(len)?)
            }
            0xf1 => rest.int(2)?,
            0xf2 => rest.int(3)?,
            0xf3 => rest.int(4)?,
            0xf4 => rest.int(8)?,
            CLOSE => return rest.close(self.declared, self.found),
            _ => return Err(ParseError::Damaged("a listpack's element has an unknown form")),
        };
        self.check_trailer(before - self.rest.0.len())?;
        self.found += 1;
        Ok(Some(element))
    }
}

#[inline]
fn trailer_len(size: usize) -> usize {
    size.ilog2() as usize / 7 + 1
}

/// Builds listpacks, one after another, in one buffer.
pub(crate) struct Builder {
    trailers: Trailers,
    bytes: Vec<u8>,
    count: usize,
}

impl Builder {
    pub(crate) fn new(trailers: Trailers) -> Self {
        Self { trailers, bytes: Vec::new(), count: 0 }
    }

    /// Starts a listpack, in place of the last one.
    pub(crate) fn start(&mut self) {
        self.bytes.clear();
        self.bytes.extend([0; HEADER_LEN]);
        self.count = 0;
    }

    pub(crate) fn push(&mut self, item: &[u8]) {
        if let Some(number) = Item::new(item).to_int() {
            return self.push_int(number);
        }
        let [a, b, c, d] = (item.len() as u32).to_le_bytes();
        match item.len() {
            0..0x40 => self.push_element(&[0x80 | a], item),
            0x40..0x1000 => self.push_element(&[0xe0 | b, a], item),
            _ => self.push_element(&[0xf0, a, b, c, d], item),
        }
    }

    pub(crate) fn push_int(&mut self, number: i64) {
        let bytes = number.to_le_bytes();
        match number {
            0..0x80 => self.push_element(&bytes[..1], &[]),
            -0x1000..0x1000 => self.push_element(&[0xc0 | bytes[1] & 0x1f], &bytes[..1]),
            -0x8000..0x8000 => self.push_element(&[0xf1], &bytes[..2]),
            -0x80_0000..0x80_0000 => self.push_element(&[0xf2], &bytes[..3]),
            -0x8000_0000..0x8000_0000 => self.push_element(&[0xf3], &bytes[..4]),
            _ => self.push_element(&[0xf4], &bytes),
        }
    }

    /// Closes the listpack. Fails if its size does not fit in its header.
    pub(crate) fn finish(&mut self) -> io::Result<&[u8]> {
        self.bytes.push(CLOSE);
        let size = u32::try_from(self.bytes.len())
            .map_err(|_| io::Error::other("an RDB file cannot hold a stream entry of 4 GiB"))?;
        let count = u16::try_from(self.count).unwrap_or(UNCOUNTED);
        self.bytes[..4].copy_from_slice(&size.to_le_bytes());
        self.bytes[4..HEADER_LEN].copy_from_slice(&count.to_le_bytes());
        Ok(&self.bytes)
    }

    #[inline]
    fn push_element(&mut self, tag: &[u8], data: &[u8]) {
        self.bytes.extend_from_slice(tag);
        self.bytes.extend_from_slice(data);
        let size = tag.len() + data.len();
        let is_padded = is_disputed_size(size) && self.trailers == Trailers::Padded;
        let last = trailer_len(size) - 1 + usize::from(is_padded);
        self.bytes.push((size >> (7 * last)) as u8);
        self.bytes.extend((0..last).rev().map(|place| (size >> (7 * place)) as u8 | 0x80));
        self.count += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::collect;

    fn build(fill: impl FnOnce(&mut Builder)) -> Vec<u8> {
        build_with(Trailers::Short, fill)
    }

    fn build_with(trailers: Trailers, fill: impl FnOnce(&mut Builder)) -> Vec<u8> {
        let mut builder = Builder::new(trailers);
        builder.start();
        fill(&mut builder);
        builder.finish().unwrap().to_vec()
    }

    #[test]
    fn integers_on_both_sides_of_every_width_read_back() {
        let edges = (0..63).flat_map(|bits| [1 << bits, (1 << bits) - 1]);
        let numbers: Vec<i64> = edges.chain([i64::MAX]).flat_map(|edge| [edge, !edge]).collect();
        let bytes = build(|builder| numbers.iter().for_each(|&number| builder.push_int(number)));
        let expected = numbers.iter().map(|&number| Element::Int(number)).collect();
        assert_eq!(collect(Listpack::new(&bytes)), Some(expected));
    }

    #[test]
    fn strings_on_both_sides_of_every_width_read_back() {
        for len in [0, 63, 64, 125, 126, 4095, 4096, 16_378, 16_379, 2_097_146, 2_097_147] {
            let text = vec![b'x'; len];
            let bytes = build(|builder| builder.push(&text));
            assert!(collect(Listpack::new(&bytes)) == Some(vec![Element::Bytes(&text)]), "{len}");
        }
    }

    #[test]
    fn both_forms_of_each_disputed_trailer_are_written_and_read() {
        for (len, ones) in [(16_378, 2), (2_097_146, 3), (268_435_450, 4)] {
            let text = vec![0; len];
            let short = [vec![0x7f], vec![0xff; ones - 1]].concat();
            let padded = [vec![0], vec![0xff; ones]].concat();
            for (trailers, expected) in [(Trailers::Short, short), (Trailers::Padded, padded)] {
                let mut builder = Builder::new(trailers);
                builder.start();
                builder.push(&text);
                let bytes = builder.finish().unwrap();
                assert_eq!(bytes[HEADER_LEN + LONG_TAG_LEN + len..bytes.len() - 1], expected);
                assert!(collect(Listpack::new(bytes)) == Some(vec![Element::Bytes(&text)]));
            }
        }
    }

    #[test]
    fn the_forms_differ_at_the_disputed_lengths_alone() {
        for len in (120..130).chain(4090..4100).chain(16_370..16_390).chain(2_097_145..2_097_148) {
            let [short, padded] = [Trailers::Short, Trailers::Padded]
                .map(|trailers| build_with(trailers, |builder| builder.push(&vec![0; len])));
            assert_eq!(short != padded, is_disputed(len), "{len}");
        }
    }

    #[test]
    fn more_elements_than_the_header_can_count_read_back() {
        let bytes = build(|builder| (0..70_000).for_each(|_| builder.push_int(1)));
        assert_eq!(collect(Listpack::new(&bytes)).unwrap().len(), 70_000);
    }

    #[test]
    fn a_wrong_size_count_or_trailer_is_refused() {
        let good = *b"\x0a\0\0\0\x01\0\x81a\x02\xff";
        assert_eq!(collect(Listpack::new(&good)), Some(vec![Element::Bytes(b"a")]));
        for at in [0, 4, 6, 8, 9] {
            let mut bad = good;
            bad[at] ^= 2;
            assert_eq!(collect(Listpack::new(&bad)), None, "byte {at}");
        }
    }
}
