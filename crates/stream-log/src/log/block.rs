//! A block: neighbouring entries in one buffer, with an index to them. This is how it is read.
//!
//! ```text
//!  data    | entry 0 | entry 1 | entry 2 |
//!          ^         ^         ^         ^
//!  index   | names | start | end, ID | end, ID | end, ID |
//! ```
//!
//! The first row of the index only says where the first entry starts, so entry `at` lies between
//! the offsets in rows `at` and `at + 1`, wherever it is in the block.

use alloc::vec::Vec;

use pack::prefetch;

use super::entry::{Entry, Names};
use crate::Id;
use crate::error::ensure;
use crate::rows::{RowFormat, id_of, load_word};

/// Where an entry ends, above two flags; then its ID.
pub(super) type Row = [u64; 3];

const END: usize = 0;
const FLAG_BITS: u32 = 2;
const OWN_NAMES: u64 = 1;
const LAST_IS_TAGGED: u64 = 2;

/// What an entry is charged for its row in the index, and a block for its place in the directory.
const ROW_BYTES: usize = 4;
const BLOCK_BYTES: usize = 96;

#[inline(always)]
pub(super) fn row(id: Id, end: usize, has_own_names: bool, last_is_tagged: bool) -> Row {
    let flags =
        (u64::from(has_own_names) * OWN_NAMES) | (u64::from(last_is_tagged) * LAST_IS_TAGGED);
    [(end as u64) << FLAG_BITS | flags, id.seq, id.ms]
}

#[inline(always)]
fn end_of(row: &Row) -> usize {
    (row[END] >> FLAG_BITS) as usize
}

/// What is needed to read a block's bytes. It is kept apart from them, in the directory.
#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub(super) format: RowFormat<3>,
    /// The number of entries, with any that have been trimmed.
    pub(super) len: u32,
    /// The number of shared names.
    pub(super) fields: u32,
    /// Where in the index the last name starts.
    pub(super) last_name_at: u32,
    /// Where in the index the rows start.
    pub(super) rows_at: u32,
}

impl Header {
    pub(super) const EMPTY: Self = Self {
        format: RowFormat::new([0; 3], [0; 3]),
        len: 0,
        fields: 0,
        last_name_at: 0,
        rows_at: 0,
    };

    /// What `len` entries in `bytes` of data count against a byte budget.
    #[inline]
    pub(super) fn packed_bytes(&self, len: usize, bytes: usize) -> usize {
        if len == 0 { 0 } else { bytes + len * ROW_BYTES + self.rows_at as usize + BLOCK_BYTES }
    }
}

/// The entries `from..to` of one block, open or sealed.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub(super) header: &'a Header,
    pub(super) index: &'a [u8],
    pub(super) data: &'a [u8],
    pub(super) from: usize,
    pub(super) to: usize,
}

impl<'a> Run<'a> {
    pub(super) const EMPTY: Self = Self::whole(&Header::EMPTY, &[], &[]);

    #[inline(always)]
    pub(super) const fn whole(header: &'a Header, index: &'a [u8], data: &'a [u8]) -> Self {
        Self { header, index, data, from: 0, to: header.len as usize }
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.to - self.from
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.from == self.to
    }

    /// The first `len` entries, or all if there are fewer.
    #[inline(always)]
    pub(crate) fn take(self, len: usize) -> Self {
        Self { to: self.from + len.min(self.len()), ..self }
    }

    /// Without the first `len` entries, which must be there.
    #[inline(always)]
    pub(crate) fn skip(self, len: usize) -> Self {
        Self { from: self.from + len, ..self }
    }

    /// The entries at or above `id`.
    #[inline]
    pub(super) fn starting_at(self, id: Id) -> Self {
        Self { from: self.lower_bound(id), ..self }
    }

    /// The entries below `id`.
    #[inline]
    pub(crate) fn below(self, id: Id) -> Self {
        Self { to: self.lower_bound(id), ..self }
    }

    #[inline]
    fn lower_bound(&self, id: Id) -> usize {
        if self.is_empty() {
            return self.from;
        }
        let format = &self.header.format;
        let rows = &self.rows()[(self.from + 1) * format.stride()..];
        self.from + format.count_below(rows, self.len(), id)
    }

    /// Where the entry with this ID is in the block.
    #[inline]
    pub(super) fn find(&self, id: Id) -> Option<usize> {
        Some(self.lower_bound(id)).filter(|&at| at < self.to && self.id(at) == id)
    }

    #[inline(always)]
    fn rows(&self) -> &'a [u8] {
        &self.index[self.header.rows_at as usize..]
    }

    #[inline(always)]
    pub(super) fn row(&self, at: usize) -> Row {
        self.header.format.get(self.rows(), at)
    }

    #[inline(always)]
    pub(super) fn id(&self, at: usize) -> Id {
        id_of(&self.row(at + 1))
    }

    /// The last ID of a run that is not empty.
    #[inline(always)]
    pub(crate) fn last_id(&self) -> Id {
        self.id(self.to - 1)
    }

    #[inline(always)]
    pub(crate) fn ids(self) -> impl DoubleEndedIterator<Item = Id> + Clone {
        let (format, rows) = (self.header.format, self.rows());
        (self.from..self.to).map(move |at| id_of(&format.get(rows, at + 1)))
    }

    /// Where entry `at` starts, which is also where the one before it ends.
    #[inline(always)]
    pub(super) fn start(&self, at: usize) -> usize {
        end_of(&self.row(at))
    }

    #[inline(always)]
    pub(super) fn names(&self) -> Names<'a> {
        let Header { fields, last_name_at, rows_at, .. } = *self.header;
        let (leading, last) = self.index[..rows_at as usize].split_at(last_name_at as usize);
        Names { count: fields as usize, leading, last }
    }

    #[inline(always)]
    pub(super) fn entry(&self, at: usize) -> Entry<'a> {
        let format = &self.header.format;
        let (start, row) = if format.is_narrow() {
            let offset = self.header.rows_at as usize + at * format.stride();
            let word = load_word(self.index, offset + format.stride());
            (end_of(&format.unpack_word(load_word(self.index, offset))), format.unpack_word(word))
        } else {
            (self.start(at), self.row(at + 1))
        };
        let mut values = &self.data[start..end_of(&row)];
        let names = if row[END] & OWN_NAMES == 0 { self.names() } else { Names::read(&mut values) };
        Entry { id: id_of(&row), names, values, last_is_tagged: row[END] & LAST_IS_TAGGED != 0 }
    }

    #[inline(always)]
    pub(super) fn pop_front(&mut self) -> Entry<'a> {
        self.from += 1;
        self.entry(self.from - 1)
    }

    #[inline(always)]
    pub(super) fn pop_back(&mut self) -> Entry<'a> {
        self.to -= 1;
        self.entry(self.to)
    }

    /// Brings the index into the cache at once, where a search would wait for it line by line.
    #[inline(always)]
    pub(super) fn prefetch_index(&self) {
        prefetch::lines(self.index.as_ptr(), (self.index.len() / 64 + 2).min(8));
    }

    /// The bytes of the entries.
    pub(super) fn data_len(&self) -> usize {
        if self.is_empty() { 0 } else { self.start(self.to) - self.start(self.from) }
    }

    /// What a block of just these entries counts against a byte budget.
    pub(crate) fn packed_bytes(&self) -> usize {
        self.header.packed_bytes(self.len(), self.data_len())
    }

    /// The data and rows of a block made of `runs`, which must have the same names.
    pub(super) fn concat(runs: &[Self]) -> (Vec<u8>, Vec<Row>) {
        let len: usize = runs.iter().map(Self::len).sum();
        let room = runs.iter().map(Self::packed_bytes).sum();
        let (mut data, mut rows) = (Vec::with_capacity(room), Vec::with_capacity(len + 1));
        for run in runs.iter().filter(|run| !run.is_empty()) {
            if rows.is_empty() {
                rows.push(row(run.id(run.from), 0, false, false));
            }
            let start = run.start(run.from);
            let (old, new) = ((start as u64) << FLAG_BITS, (data.len() as u64) << FLAG_BITS);
            let (format, packed) = (run.header.format, run.rows());
            let moved = (run.from..run.to).map(|at| format.get(packed, at + 1));
            rows.extend(moved.map(|[end, seq, ms]| [end - old + new, seq, ms]));
            data.extend_from_slice(&run.data[start..run.start(run.to)]);
        }
        (data, rows)
    }

    /// Checks a whole block that is not empty, and has `data_len` bytes of entries.
    pub(super) fn check_invariants(&self, data_len: usize) -> Result<(), &'static str> {
        ensure(self.ids().is_sorted_by(|a, b| a < b), "IDs do not rise")?;
        ensure((0..=self.to).map(|at| self.start(at)).is_sorted(), "entries overlap")?;
        ensure(self.data_len() == data_len, "a block has bytes outside its entries")?;
        let is_whole = |at| {
            let mut fields = self.entry(at).fields();
            fields.len() > 0 && (0..fields.len()).all(|_| fields.next().is_some())
        };
        ensure((0..self.to).all(is_whole), "an entry is cut short")
    }
}
