//! The block that takes appends. Its rows are a word each, with room in every column, so that it is
//! read by the same code as a sealed block.

use alloc::vec::Vec;

use super::block::{self, Header, Row, Run};
use super::encode::{self, Form, Measurements, NewFields};
use super::sealed::SealedBlock;
use crate::error::ensure;
use crate::rows::RowFormat;
use crate::{Config, Id};

/// The columns of a new block: 256 KiB of data, 65,536 entries a millisecond, and 37 hours.
const FIRST_WIDTHS: [u8; 3] = [20, 16, 27];

/// Names that are longer than this in all are not shared, so that their sizes fit a [`Header`].
const MAX_SHARED_NAME_BYTES: usize = u32::MAX as usize - 1;

#[derive(Debug)]
pub(super) struct OpenBlock {
    header: Header,
    index: Vec<u8>,
    /// The entries, then room for more. The room is initialised once, not for every entry.
    data: Vec<u8>,
    data_len: usize,
    /// The entries and bytes that were deleted. They still count towards filling the block, so that
    /// it ends where Redis's node does and approximate trimming takes the same entries.
    deleted: (usize, usize),
    /// How to write values. An entry that takes the slow path decides it for those after it.
    form: Form,
}

/// How far an open block had been filled.
#[derive(Clone, Copy)]
pub(super) struct FillLevel {
    pub(super) len: usize,
    deleted: (usize, usize),
    form: Form,
}

impl OpenBlock {
    pub(super) const fn new() -> Self {
        Self {
            header: Header::EMPTY,
            index: Vec::new(),
            data: Vec::new(),
            data_len: 0,
            deleted: (0, 0),
            form: Form::Plain,
        }
    }

    #[inline(always)]
    pub(super) fn run(&self) -> Run<'_> {
        Run::whole(&self.header, &self.index, &self.data)
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.header.len as usize
    }

    /// The bytes that `config` allows for another entry; none if the block has all its entries.
    #[inline(always)]
    pub(super) fn spare_bytes(&self, config: Config) -> usize {
        let (entries, bytes) = self.deleted;
        let entries = entries + self.len();
        // The rows count, or a sealed block would just overflow an allocator's size class.
        let index_bytes = self.header.rows_at as usize + entries * size_of::<u64>();
        config.spare_bytes(entries, bytes + self.data_len + index_bytes)
    }

    /// Appends the usual entry, which has the block's names and fits its room and its rows, or else
    /// returns `false`.
    #[inline(always)]
    pub(super) fn try_push(&mut self, id: Id, fields: impl NewFields, config: Config) -> bool {
        let end = self.data.len().min(self.data_len + self.spare_bytes(config));
        let names = Run::whole(&self.header, &self.index, &[]).names();
        let room = &mut self.data[self.data_len..end];
        let Some(len @ 1..) = encode::write_values(room, fields, names, self.form) else {
            return false;
        };
        let row = block::row(id, self.data_len + len, false, self.form);
        let format = &self.header.format;
        if self.header.len == 0 || !format.is_narrow() || !format.fits(&row) {
            return false;
        }
        self.index.extend_from_slice(&format.pack_word(&row).to_le_bytes());
        self.header.len += 1;
        self.data_len += len;
        true
    }

    /// Appends any entry. The first one gives the block its names.
    ///
    /// The lengths change last, in case the caller's `fields` panic.
    #[inline(always)]
    pub(super) fn push(
        &mut self,
        id: Id,
        fields: impl NewFields,
        measured: Measurements,
        config: Config,
    ) {
        let mut has_own_names = !measured.shares_names;
        if self.len() == 0 && has_own_names && measured.name_bytes <= MAX_SHARED_NAME_BYTES {
            self.share_names(measured, fields.clone());
            has_own_names = false;
        }
        let names_len = if has_own_names { measured.own_names_len() } else { 0 };
        let needed = self.data_len + names_len + measured.value_bytes;
        if self.data.len() < needed {
            self.grow(needed, config);
        }
        let len = measured.write(&mut self.data[self.data_len..], fields, has_own_names);
        if self.len() == 0 {
            self.start_rows(id);
        }
        self.push_row(block::row(id, self.data_len + len, has_own_names, measured.form));
        self.form = if has_own_names { self.form } else { measured.form };
        self.data_len += len;
    }

    fn share_names(&mut self, measured: Measurements, fields: impl NewFields) {
        self.header = Header::EMPTY;
        self.index.resize(measured.name_bytes, 0);
        measured.write_names(&mut self.index, fields);
        (self.header.fields, self.header.rows_at) =
            (measured.fields as u32, measured.name_bytes as u32);
    }

    #[cold]
    fn grow(&mut self, needed: usize, config: Config) {
        let doubled = (2 * self.data.len()).min(config.max_block_bytes().unwrap_or(usize::MAX));
        let len = doubled.max(needed);
        if self.data_len == 0 {
            // Zeroed pages come from the system for free, which matters for a huge entry.
            self.data = alloc::vec![0; len];
        } else {
            self.data.reserve_exact(len - self.data.len());
            self.data.resize(len, 0);
        }
    }

    /// Writes the row that comes before the first entry's.
    #[inline]
    fn start_rows(&mut self, id: Id) {
        let seq_base = id.seq.saturating_sub(1 << (FIRST_WIDTHS[1] - 1));
        self.header.format = RowFormat::new([0, seq_base, id.ms], FIRST_WIDTHS);
        let word = self.header.format.pack_word(&block::row(id, 0, false, Form::Plain));
        self.index.truncate(self.header.rows_at as usize);
        self.index.extend_from_slice(&word.to_le_bytes());
    }

    fn push_row(&mut self, row: Row) {
        let Header { format, len, rows_at, .. } = self.header;
        if !format.fits(&row) {
            let run = self.run();
            let rows: Vec<_> = (0..=run.to).map(|at| run.row(at)).chain([row]).collect();
            return self.set_rows(&rows);
        }
        if format.is_narrow() {
            self.index.extend_from_slice(&format.pack_word(&row).to_le_bytes());
        } else {
            self.index.resize(self.index.len() + format.stride(), 0);
            format.put(&mut self.index[rows_at as usize..], len as usize + 1, &row);
        }
        self.header.len += 1;
    }

    #[cold]
    fn set_rows(&mut self, rows: &[Row]) {
        let format = RowFormat::tight(rows.iter().copied()).with_headroom();
        let rows_at = self.header.rows_at as usize;
        self.index.resize(rows_at + format.size(rows.len()), 0);
        format.pack(&mut self.index[rows_at..], rows.iter().copied());
        (self.header.format, self.header.len) = (format, (rows.len() - 1) as u32);
    }

    /// Takes the entries of a block that is not empty. It keeps its names and its room.
    pub(super) fn seal(&mut self) -> SealedBlock {
        let run = Run::whole(&self.header, &self.index, &[]);
        let (format, rows) = (self.header.format, &self.index[self.header.rows_at as usize..]);
        let sealed = if format.is_narrow() {
            let words = rows.as_chunks().0.iter();
            let rows = words.map(|&word| format.unpack_word(u64::from_le_bytes(word)));
            SealedBlock::new(&mut self.data, self.data_len, run, rows)
        } else {
            let rows = (0..run.to + 1).map(|at| run.row(at));
            SealedBlock::new(&mut self.data, self.data_len, run, rows)
        };
        (self.header.len, self.data_len, self.deleted) = (0, 0, (0, 0));
        if self.data.is_empty() {
            *self = Self::new();
        }
        sealed
    }

    /// Removes the last of several entries.
    pub(super) fn pop(&mut self) {
        let data_len = self.run().start(self.len() - 1);
        self.deleted = (self.deleted.0 + 1, self.deleted.1 + self.data_len - data_len);
        self.index.truncate(self.index.len() - self.header.format.stride());
        (self.header.len, self.data_len) = (self.header.len - 1, data_len);
    }

    /// This block with only `runs` of its entries, which are not all empty.
    pub(super) fn keeping(&self, runs: &[Run<'_>]) -> Self {
        let kept = Self::concat(runs);
        let (entries, bytes) = self.deleted;
        let deleted = (entries + self.len() - kept.len(), bytes + self.data_len - kept.data_len);
        Self { deleted, form: self.form, ..kept }
    }

    /// A block of the entries of `runs`, which have the same names and are not all empty.
    pub(super) fn concat(runs: &[Run<'_>]) -> Self {
        let ((data, rows), Run { header, names, .. }) = (Run::concat(runs), runs[0]);
        let mut block = Self {
            header: *header,
            index: names.into(),
            data_len: data.len(),
            data,
            ..Self::new()
        };
        block.set_rows(&rows);
        block
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.data.truncate(self.data_len);
        self.data.shrink_to_fit();
        self.index.shrink_to_fit();
    }

    pub(super) fn fill_level(&self) -> FillLevel {
        FillLevel { len: self.len(), deleted: self.deleted, form: self.form }
    }

    /// Goes back to what the block was at `fill_level`. It has only been appended to since.
    pub(super) fn rewind(&mut self, fill_level: FillLevel) {
        if fill_level.len == 0 {
            *self = Self::new();
        }
        while self.len() > fill_level.len {
            self.pop();
        }
        (self.deleted, self.form) = (fill_level.deleted, fill_level.form);
    }

    #[inline]
    pub(super) fn packed_bytes(&self) -> usize {
        self.header.packed_bytes(self.len(), self.data_len)
    }

    #[inline]
    pub(super) fn heap_bytes(&self) -> usize {
        self.index.capacity() + self.data.capacity()
    }

    pub(super) fn check_invariants(&self) -> Result<(), &'static str> {
        if self.len() == 0 {
            return ensure(self.data_len == 0, "an empty block has data");
        }
        let len = self.header.rows_at as usize + self.header.format.size(self.len() + 1);
        ensure(self.index.len() == len, "the open block's index has the wrong length")?;
        self.run().check_invariants(self.data_len)
    }
}

impl Clone for OpenBlock {
    fn clone(&self) -> Self {
        Self { index: self.index.clone(), data: self.data[..self.data_len].into(), ..*self }
    }
}
