//! Writing lengths, numbers and strings, in the forms that [`input`](super::input) draws.

use std::io::{Result, Write};

use kv::dict::Item;

use super::lzf::Compressor;
use super::prefix;

/// Shorter strings seldom gain the bytes that a compressed string's header costs.
const MIN_COMPRESSED_LEN: usize = 32;

pub(crate) struct Output<W> {
    sink: W,
    compressor: Compressor,
}

impl<W: Write> Output<W> {
    pub(crate) fn new(sink: W) -> Self {
        Self { sink, compressor: Compressor::default() }
    }

    pub(crate) fn into_sink(self) -> W {
        self.sink
    }

    #[inline]
    pub(crate) fn raw(&mut self, bytes: &[u8]) -> Result<()> {
        self.sink.write_all(bytes)
    }

    #[inline]
    pub(crate) fn byte(&mut self, byte: u8) -> Result<()> {
        self.raw(&[byte])
    }

    /// A time in milliseconds, or none. The format's times are signed, so they end sooner.
    #[inline]
    pub(crate) fn millis(&mut self, time: Option<u64>) -> Result<()> {
        self.raw(&time.map_or(-1, |time| time.try_into().unwrap_or(i64::MAX)).to_le_bytes())
    }

    #[inline]
    pub(crate) fn number(&mut self, number: u64) -> Result<()> {
        write_length(&mut self.sink, number)
    }

    #[inline]
    pub(crate) fn count(&mut self, count: usize) -> Result<()> {
        self.number(count as u64)
    }

    /// A string, in the shortest of its forms.
    pub(crate) fn string(&mut self, bytes: &[u8]) -> Result<()> {
        if bytes.len() >= MIN_COMPRESSED_LEN {
            if let Some(compressed) = self.compressor.compress(bytes, bytes.len() - 4) {
                return write_compressed(&mut self.sink, compressed, bytes.len());
            }
        } else if let Some(Ok(number)) = Item::new(bytes).to_int().map(i32::try_from) {
            let [a, b, c, d] = number.to_le_bytes();
            return match number {
                -0x80..0x80 => self.raw(&[prefix::INT_8, a]),
                -0x8000..0x8000 => self.raw(&[prefix::INT_16, a, b]),
                _ => self.raw(&[prefix::INT_32, a, b, c, d]),
            };
        }
        self.count(bytes.len())?;
        self.raw(bytes)
    }

    /// A string that compresses well, given in pieces so that it is never whole in memory.
    pub(crate) fn string_in_pieces(
        &mut self,
        pieces: impl Iterator<Item = impl AsRef<[u8]>>,
    ) -> Result<()> {
        // A copy in LZF is relative to its own position, so compressed pieces can be joined.
        let (mut compressed, mut len) = (Vec::new(), 0);
        for piece in pieces {
            compressed.extend_from_slice(
                self.compressor.compress(piece.as_ref(), usize::MAX).unwrap_or_default(),
            );
            len += piece.as_ref().len();
        }
        write_compressed(&mut self.sink, &compressed, len)
    }
}

fn write_compressed(sink: &mut impl Write, compressed: &[u8], len: usize) -> Result<()> {
    sink.write_all(&[prefix::LZF])?;
    write_length(sink, compressed.len() as u64)?;
    write_length(sink, len as u64)?;
    sink.write_all(compressed)
}

#[inline]
fn write_length(sink: &mut impl Write, length: u64) -> Result<()> {
    let [.., a, b, c, d] = length.to_be_bytes();
    match length {
        0..0x40 => sink.write_all(&[d]),
        0x40..0x4000 => sink.write_all(&[0x40 | c, d]),
        0x4000..0x1_0000_0000 => sink.write_all(&[prefix::LENGTH_32, a, b, c, d]),
        _ => {
            sink.write_all(&[prefix::LENGTH_64])?;
            sink.write_all(&length.to_be_bytes())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::input::Input;

    fn written(write: impl FnOnce(&mut Output<Vec<u8>>) -> Result<()>) -> Vec<u8> {
        let mut output = Output::new(Vec::new());
        write(&mut output).unwrap();
        output.into_sink()
    }

    #[test]
    fn a_length_takes_the_shortest_form_and_reads_back() {
        let sizes =
            [(63, 1), (64, 2), (16_383, 2), (16_384, 5), (u32::MAX.into(), 5), (1 << 32, 9)];
        for (length, size) in sizes {
            let bytes = written(|output| output.number(length));
            assert_eq!((bytes.len(), Input::new(&*bytes).length().unwrap()), (size, length));
        }
    }

    #[test]
    fn only_the_plain_spelling_of_an_integer_is_stored_as_one() {
        let sizes = [
            ("-128", 2),
            ("128", 3),
            ("-32768", 3),
            ("32768", 5),
            ("-2147483648", 5),
            ("2147483648", 11),
            ("007", 4),
            ("-0", 3),
            ("+1", 3),
            ("", 1),
        ];
        for (text, size) in sizes {
            let bytes = written(|output| output.string(text.as_bytes()));
            assert_eq!(bytes.len(), size, "{text}");
            assert_eq!(Input::new(&*bytes).string().unwrap(), text.as_bytes());
        }
    }
}
