//! The index of dense bytes.
//!
//! ```text
//! bytes     ..|  cache line  |  cache line  |  cache line  |..    512 bits each
//! lines       u16            u16            u16                   3.1%: the ones before, mod 2^16
//! groups      u64, for every 128th line                           0.1%: the ones before
//! samples     the line of every 2^k-th one                        at most 0.8%
//! ```
//!
//! Lines are aligned in memory, and need not start at multiples of 512 bits. So a query reads one
//! line of the bitmap, however the bytes are aligned.

use alloc::boxed::Box;
use alloc::vec::Vec;

use crate::dense::{self, BitOrder};
use crate::kernel::{Backend, LINE, Line};

/// The lines in a group. Within one, counts differ by less than 2^16.
const GROUP: usize = 128;

/// The lines that select compares at once. Within them, counts differ by less than 2^15.
const WINDOW: usize = 64;

/// There is at most one sample for this many lines.
const LINES_PER_SAMPLE: usize = 16;

/// The fewest bytes that can be indexed.
pub(super) const MIN_BYTES: usize = WINDOW * LINE;

#[derive(Clone)]
pub(super) struct FlatIndex<'a> {
    bytes: &'a [u8],
    /// The bytes of the first line that come before `bytes`.
    misalignment: usize,
    lines: Box<[u16]>,
    groups: Box<[u64]>,
    /// The last sample is the last line.
    samples: Box<[usize]>,
    /// The ones from each sample to the next are 2 to this power.
    sample_shift: u32,
    backend: Backend,
}

impl<'a> FlatIndex<'a> {
    /// The index, and the number of ones.
    pub(super) fn new(bytes: &'a [u8]) -> (Self, u64) {
        let (misalignment, backend) = (bytes.as_ptr().addr() % LINE, Backend::best());
        let len = (misalignment + bytes.len()).div_ceil(LINE);
        let (head, body) = bytes.split_at(LINE - misalignment);
        let (mut lines, mut groups) =
            (Vec::with_capacity(len), Vec::with_capacity(len.div_ceil(GROUP)));
        let mut ones = 0;
        for line in [head].into_iter().chain(body.chunks(LINE)) {
            if lines.len() % GROUP == 0 {
                groups.push(ones);
            }
            lines.push(ones as u16);
            ones += backend.count_ones(line);
        }

        let sample_shift =
            ones.div_ceil((len / LINES_PER_SAMPLE) as u64).next_power_of_two().ilog2();
        let (lines, groups, samples) = (lines.into(), groups.into(), Box::default());
        let mut index = Self { bytes, misalignment, lines, groups, samples, sample_shift, backend };
        let mut samples = Vec::with_capacity(ones.div_ceil(1 << sample_shift) as usize + 1);
        for line in 0..len {
            let after = if line + 1 < len { index.ones_before(line + 1) } else { ones };
            while (samples.len() as u64) << sample_shift < after {
                samples.push(line);
            }
        }
        samples.push(len - 1);
        index.samples = samples.into();
        (index, ones)
    }

    pub(super) fn heap_bytes(&self) -> usize {
        size_of_val(&*self.lines) + size_of_val(&*self.groups) + size_of_val(&*self.samples)
    }

    #[inline]
    fn ones_before(&self, line: usize) -> u64 {
        let group = self.groups[line / GROUP];
        group + u64::from(self.lines[line].wrapping_sub(group as u16))
    }

    /// Calls `read` with a line. The first and the last are padded with zeros.
    #[inline]
    fn with_line<T>(&self, line: usize, read: impl FnOnce(&Line) -> T) -> T {
        let start = (line * LINE).wrapping_sub(self.misalignment);
        let padded;
        read(match self.bytes.get(start..).and_then(<[u8]>::first_chunk) {
            Some(whole) => whole,
            None => {
                padded = self.padded_line(line);
                &padded
            }
        })
    }

    #[cold]
    fn padded_line(&self, line: usize) -> Line {
        if line > 0 {
            return dense::window(self.bytes, line * LINE - self.misalignment);
        }
        let mut padded = [0; LINE];
        padded[self.misalignment..].copy_from_slice(&self.bytes[..LINE - self.misalignment]);
        padded
    }

    /// `None` past the end.
    #[inline]
    pub(super) fn rank(&self, offset: u64) -> Option<u64> {
        let index = dense::byte_index(offset);
        let byte = self.bytes.get(index)? & BitOrder::Redis.before(offset);
        let (line, len) = ((index + self.misalignment) / LINE, (index + self.misalignment) % LINE);
        let within = self.with_line(line, |line| self.backend.count_prefix(line, len));
        Some(self.ones_before(line) + u64::from(within + byte.count_ones()))
    }

    /// `rank` must be below the number of ones.
    #[inline]
    pub(super) fn select(&self, rank: u64) -> u64 {
        let sample = (rank >> self.sample_shift) as usize;
        let (mut first, mut last) = (self.samples[sample], self.samples[sample + 1]);
        while last - first >= WINDOW {
            let middle = first.midpoint(last);
            let is_later = self.ones_before(middle) <= rank;
            (first, last) = if is_later { (middle, last) } else { (first, middle - 1) };
        }
        // The window holds the answer, so the sign of each wrapped difference is the true one.
        let start = first.min(self.lines.len() - WINDOW);
        let is_reached = |&before: &u16| (rank as u16).wrapping_sub(before) as i16 >= 0;
        let window = self.lines[start..][..WINDOW].iter();
        let line = start + usize::from(window.map(|x| u16::from(is_reached(x))).sum::<u16>()) - 1;

        let rank = (rank as u16).wrapping_sub(self.lines[line]).into();
        let place = self.with_line(line, |x| self.backend.select_in_line(x, BitOrder::Redis, rank));
        (line * LINE) as u64 * 8 + u64::from(place) - self.misalignment as u64 * 8
    }
}
