//! A block that is full. Its bytes never change, so clones of a stream share them.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::block::{self, Header, Row, Run};
use crate::heap::arc_bytes;
use crate::rows::RowFormat;

/// A buffer up to this size is copied when it is sealed, and kept for the next block. A larger one
/// is moved into the sealed block.
const COPIED_BYTES: usize = 16 << 10;

#[derive(Clone, Debug)]
pub(super) struct SealedBlock {
    header: Header,
    /// The data, then the index.
    bytes: Buffer,
    data_len: usize,
}

#[derive(Clone, Debug)]
enum Buffer {
    Copied(Arc<[u8]>),
    Moved(Arc<Vec<u8>>),
}

impl SealedBlock {
    /// Seals the first `data_len` bytes of `buffer`, with the names of `like` and these `rows`. The
    /// rest of the buffer is overwritten, and a large one is taken.
    #[inline(always)]
    pub(super) fn new(
        buffer: &mut Vec<u8>,
        data_len: usize,
        like: Run<'_>,
        rows: impl ExactSizeIterator<Item = Row> + Clone,
    ) -> Self {
        let format = RowFormat::tight(rows.clone());
        let header = Header { format, len: (rows.len() - 1) as u32, ..*like.header };
        let names = like.names().bytes;
        let len = data_len + names.len() + format.size(rows.len());
        if buffer.len() < len {
            buffer.reserve_exact(len - buffer.len());
            buffer.resize(len, 0);
        }
        let (names_room, rows_room) = buffer[data_len..len].split_at_mut(names.len());
        names_room.copy_from_slice(names);
        format.pack(rows_room, rows);
        let bytes = if buffer.len() <= COPIED_BYTES {
            Buffer::Copied(buffer[..len].into())
        } else {
            buffer.truncate(len);
            buffer.shrink_to_fit();
            Buffer::Moved(Arc::new(core::mem::take(buffer)))
        };
        Self { header, bytes, data_len }
    }

    /// A block of the entries of `runs`, which have the same names and are not all empty.
    pub(super) fn concat(runs: &[Run<'_>]) -> Self {
        let (mut data, rows) = Run::concat(runs);
        let data_len = data.len();
        Self::new(&mut data, data_len, runs[0], rows.iter().copied())
    }

    /// A copy without one of several entries, if the rows are narrow. It keeps their format, and so
    /// need not unpack them.
    pub(super) fn without(&self, at: usize) -> Option<Self> {
        let (run, format) = (self.run(), &self.header.format);
        if !format.is_narrow() {
            return None;
        }
        let (start, end) = (run.start(at), run.start(at + 1));
        let row_at = self.data_len + run.names.len() + (at + 1) * format.stride();
        let len = run.data.len() - (end - start) - format.stride();
        let mut bytes = core::iter::repeat_n(0, len).collect();
        let room: &mut [u8] = Arc::make_mut(&mut bytes);
        let (same, later_rows) = room.split_at_mut(row_at - (end - start));
        same[..start].copy_from_slice(&run.data[..start]);
        same[start..].copy_from_slice(&run.data[end..row_at]);
        let old_rows = &run.data[row_at + format.stride()..];
        format.copy_lowered(
            old_rows,
            later_rows,
            self.len() - at - 1,
            block::end_column(end - start),
        );
        let header = Header { len: self.header.len - 1, ..self.header };
        Some(Self { header, bytes: Buffer::Copied(bytes), data_len: self.data_len - (end - start) })
    }

    #[inline(always)]
    pub(super) fn run(&self) -> Run<'_> {
        let bytes = match &self.bytes {
            Buffer::Copied(bytes) => &bytes[..],
            Buffer::Moved(bytes) => &bytes[..],
        };
        Run::whole(&self.header, &bytes[self.data_len..], bytes)
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.header.len as usize
    }

    #[inline(always)]
    pub(super) fn data_len(&self) -> usize {
        self.data_len
    }

    #[inline]
    pub(super) fn packed_bytes(&self) -> usize {
        self.header.packed_bytes(self.len(), self.data_len)
    }

    #[inline]
    pub(super) fn heap_bytes(&self) -> usize {
        match &self.bytes {
            Buffer::Copied(bytes) => arc_bytes(bytes.len()),
            Buffer::Moved(bytes) => arc_bytes(size_of::<Vec<u8>>()) + bytes.capacity(),
        }
    }
}
