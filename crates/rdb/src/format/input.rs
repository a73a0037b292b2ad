//! Reading lengths, numbers and strings from a stream of bytes.
//!
//! ```text
//! 00LLLLLL            a length of 6 bits       11000000 + 1 byte    a string that spells
//! 01LLLLLL LLLLLLLL   14 bits                  11000001 + 2 bytes   an integer,
//! 10000000 + 4 bytes  32 bits, big-endian      11000010 + 4 bytes   little-endian
//! 10000001 + 8 bytes  64 bits, big-endian      11000011             two lengths, then LZF
//! ```

use std::io::BufRead;

use kv::dict::Item;

use super::{lzf, prefix};
use crate::error::{ParseError, Parsed};

/// A source of bytes that counts them. Buffers grow with the bytes that arrive, never by a length
/// that the source declares.
pub(crate) struct Input<R> {
    source: R,
    offset: u64,
    compressed: Vec<u8>,
}

impl<R: BufRead> Input<R> {
    pub(crate) fn new(source: R) -> Self {
        Self { source, offset: 0, compressed: Vec::new() }
    }

    /// How many bytes have been read.
    pub(crate) fn offset(&self) -> u64 {
        self.offset
    }

    pub(crate) fn source(&mut self) -> &mut R {
        &mut self.source
    }

    /// The next byte, which stays unread.
    pub(crate) fn peek(&mut self) -> Parsed<Option<u8>> {
        Ok(self.source.fill_buf()?.first().copied())
    }

    /// Hands the next `len` bytes to `take`, in pieces.
    #[inline]
    pub(crate) fn pieces(&mut self, mut len: u64, mut take: impl FnMut(&[u8])) -> Parsed<()> {
        while len > 0 {
            let available = self.source.fill_buf()?;
            let used = len.min(available.len() as u64) as usize;
            if used == 0 {
                return Err(ParseError::Truncated);
            }
            take(&available[..used]);
            self.source.consume(used);
            self.offset += used as u64;
            len -= used as u64;
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        if let Some(&bytes) = self.source.fill_buf()?.first_chunk() {
            self.source.consume(N);
            self.offset += N as u64;
            return Ok(bytes);
        }
        let (mut bytes, mut filled) = ([0; N], 0);
        self.pieces(N as u64, |piece| {
            bytes[filled..filled + piece.len()].copy_from_slice(piece);
            filled += piece.len();
        })?;
        Ok(bytes)
    }

    #[inline]
    pub(crate) fn byte(&mut self) -> Parsed<u8> {
        self.array().map(u8::from_le_bytes)
    }

    /// A time in milliseconds. Where one is optional, -1 stands for none.
    #[inline]
    pub(crate) fn millis(&mut self) -> Parsed<i64> {
        self.array().map(i64::from_le_bytes)
    }

    /// A length, which is also how most other numbers are written.
    #[inline]
    pub(crate) fn length(&mut self) -> Parsed<u64> {
        let first = self.byte()?;
        self.length_after(first)
    }

    /// Replaces `out` by the next string.
    #[inline]
    pub(crate) fn string_into<'o>(&mut self, out: &'o mut Vec<u8>) -> Parsed<&'o [u8]> {
        out.clear();
        let mut push_decimal = |number: i32| out.extend_from_slice(&Item::from(i64::from(number)));
        match self.byte()? {
            prefix::INT_8 => push_decimal(i8::from_le_bytes(self.array()?).into()),
            prefix::INT_16 => push_decimal(i16::from_le_bytes(self.array()?).into()),
            prefix::INT_32 => push_decimal(i32::from_le_bytes(self.array()?)),
            prefix::LZF => self.decompress_into(out)?,
            first => {
                let len = self.length_after(first)?;
                self.pieces(len, |piece| out.extend_from_slice(piece))?;
            }
        }
        Ok(out)
    }

    pub(crate) fn string(&mut self) -> Parsed<Vec<u8>> {
        let mut string = Vec::new();
        self.string_into(&mut string)?;
        Ok(string)
    }

    #[inline]
    fn length_after(&mut self, first: u8) -> Parsed<u64> {
        Ok(match first {
            0x00..=0x3f => first.into(),
            0x40..=0x7f => u16::from_be_bytes([first & 0x3f, self.byte()?]).into(),
            prefix::LENGTH_32 => u32::from_be_bytes(self.array()?).into(),
            prefix::LENGTH_64 => u64::from_be_bytes(self.array()?),
            _ => return Err(ParseError::Damaged("a length has an unknown form")),
        })
    }

    fn decompress_into(&mut self, out: &mut Vec<u8>) -> Parsed<()> {
        let (compressed_len, len) = (self.length()?, self.length()?);
        let mut compressed = std::mem::take(&mut self.compressed);
        compressed.clear();
        self.pieces(compressed_len, |piece| compressed.extend_from_slice(piece))?;
        self.compressed = compressed;
        lzf::decompress(&self.compressed, len, out)
    }
}
