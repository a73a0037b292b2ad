//! The CRC-64 that ends a file or a payload.

use std::io::{self, BufRead, BufReader, Read, Write};

use crc_fast::{CrcAlgorithm::Crc64Redis, Digest};

/// Large enough that system calls and the checksum's set-up cost little.
pub(crate) const BUFFER_LEN: usize = 128 << 10;

pub(crate) fn of(bytes: &[u8]) -> u64 {
    crc_fast::checksum(Crc64Redis, bytes)
}

/// Whether `stored` is right. Zero is what a server with checksums turned off writes.
pub(crate) fn accepts(stored: u64, computed: u64) -> bool {
    stored == 0 || stored == computed
}

/// A buffered reader that knows the checksum of what has been consumed.
///
/// Most reads are of a few bytes, so it checksums a whole buffer at a time, just before refilling it.
pub(crate) struct ChecksumReader<R> {
    source: BufReader<R>,
    consumed: usize,
    digest: Digest,
}

impl<R: Read> ChecksumReader<R> {
    pub(crate) fn new(source: R) -> Self {
        let source = BufReader::with_capacity(BUFFER_LEN, source);
        Self { source, consumed: 0, digest: Digest::new(Crc64Redis) }
    }

    pub(crate) fn checksum(&mut self) -> u64 {
        self.digest.update(&self.source.buffer()[..self.consumed]);
        self.source.consume(std::mem::take(&mut self.consumed));
        self.digest.finalize()
    }

    #[cold]
    fn refill(&mut self) -> io::Result<()> {
        self.checksum();
        loop {
            match self.source.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result.map(drop),
            }
        }
    }
}

impl<R: Read> BufRead for ChecksumReader<R> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.consumed == self.source.buffer().len() {
            self.refill()?;
        }
        Ok(&self.source.buffer()[self.consumed..])
    }

    #[inline]
    fn consume(&mut self, len: usize) {
        self.consumed += len;
    }
}

impl<R: Read> Read for ChecksumReader<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(out)?;
        self.consume(len);
        Ok(len)
    }
}

/// A writer that can append the checksum of what went through it.
pub(crate) struct ChecksumWriter<W> {
    sink: W,
    digest: Digest,
}

impl<W: Write> ChecksumWriter<W> {
    pub(crate) fn new(sink: W) -> Self {
        Self { sink, digest: Digest::new(Crc64Redis) }
    }

    pub(crate) fn seal(mut self) -> io::Result<()> {
        self.sink.write_all(&self.digest.finalize().to_le_bytes())?;
        self.sink.flush()
    }
}

impl<W: Write> Write for ChecksumWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = self.sink.write(bytes)?;
        self.digest.update(&bytes[..len]);
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}
