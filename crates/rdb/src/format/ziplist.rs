//! The ziplist, which held small values before Redis 7.
//!
//! ```text
//! size: u32 | offset of the last: u32 | count: u16 | (size of the one before, tag, data)... | 0xff
//! ```

use super::{CLOSE, Element, Elements, Rest};
use crate::error::{ParseError, Parsed, ensure};

/// Says that the size of the element before takes four more bytes.
const LONG_SIZE: u8 = 0xfe;

pub(crate) struct Ziplist<'a> {
    rest: Rest<'a>,
    declared: u16,
    found: usize,
    previous_size: usize,
}

impl<'a> Ziplist<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Parsed<Self> {
        let mut rest = Rest(bytes);
        ensure(rest.size()? == bytes.len(), "a ziplist does not have the size that it declares")?;
        let _offset_of_last = rest.size()?;
        Ok(Self { declared: u16::from_le_bytes(rest.array()?), rest, found: 0, previous_size: 0 })
    }
}

impl<'a> Elements<'a> for Ziplist<'a> {
    fn next(&mut self) -> Parsed<Option<Element<'a>>> {
        let rest = &mut self.rest;
        let before = rest.0.len();
        let previous_size = match rest.byte()? {
            CLOSE => return rest.close(self.declared, self.found),
            LONG_SIZE => rest.size()?,
            size => size.into(),
        };
        ensure(previous_size == self.previous_size, "a ziplist's elements do not line up")?;
        let element = match rest.byte()? {
            len @ 0x00..=0x3f => Element::Bytes(rest.take(len.into())?),
            tag @ 0x40..=0x7f => {
                let len = u16::from_be_bytes([tag & 0x3f, rest.byte()?]);
                Element::Bytes(rest.take(len.into())?)
            }
            0x80..=0xbf => {
                let len = u32::from_be_bytes(rest.array()?);
                Element::Bytes(rest.take(len as usize)?)
            }
            0xfe => rest.int(1)?,
            0xc0 => rest.int(2)?,
            0xf0 => rest.int(3)?,
            0xd0 => rest.int(4)?,
            0xe0 => rest.int(8)?,
            tag @ 0xf1..=0xfd => Element::Int((tag - 0xf1).into()),
            _ => return Err(ParseError::Damaged("a ziplist's element has an unknown form")),
        };
        self.previous_size = before - rest.0.len();
        self.found += 1;
        Ok(Some(element))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::collect;

    fn ziplist(count: u8, elements: &[&[u8]]) -> Vec<u8> {
        let body = elements.concat();
        let size = (body.len() as u32 + 11).to_le_bytes();
        [&size[..], &[0; 4], &[count, 0], &body, &[CLOSE]].concat()
    }

    #[test]
    fn every_form_of_integer_is_read() {
        let bytes = ziplist(
            7,
            &[
                b"\x00\xf1",
                b"\x02\xfd",
                b"\x02\xfe\x80",
                b"\x03\xc0\x00\x80",
                b"\x04\xf0\xff\xff\x7f",
                b"\x05\xd0\xfe\xff\xff\xff",
                b"\x06\xe0\0\0\0\0\0\0\0\x80",
            ],
        );
        let expected = [0, 12, -128, -32_768, 8_388_607, -2, i64::MIN].map(Element::Int);
        assert_eq!(collect(Ziplist::new(&bytes)).unwrap(), expected);
    }

    #[test]
    fn every_form_of_string_is_read() {
        let long = [b'x'; 300];
        let bytes = ziplist(
            3,
            &[b"\x00\x01a", b"\x03\x41\x2c", &long, b"\xfe\x2f\x01\0\0\x80\0\0\0\x02bc"],
        );
        let expected = [&b"a"[..], &long, b"bc"].map(Element::Bytes);
        assert_eq!(collect(Ziplist::new(&bytes)).unwrap(), expected);
    }

    #[test]
    fn a_wrong_count_or_link_is_refused() {
        assert_eq!(collect(Ziplist::new(&ziplist(2, &[b"\x00\xf1"]))), None);
        assert_eq!(collect(Ziplist::new(&ziplist(2, &[b"\x00\xf1", b"\x03\xf1"]))), None);
    }
}
