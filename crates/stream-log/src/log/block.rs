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

use super::encode::{Form, Names, ROW_BYTES};
use super::entry::{Entry, Layout};
use crate::Id;
use crate::error::ensure;
use crate::rows::{RowFormat, id_of};

/// The offset at which an entry ends, shifted left over two flag bits; then its ID.
pub(super) type Row = [u64; 3];

const END: usize = 0;
const FLAG_BITS: u32 = 2;
const OWN_NAMES: u64 = 1;
const PACKED: u64 = 2;

/// What a block's slot in the directory counts against a byte budget.
const BLOCK_BYTES: usize = 96;

#[inline(always)]
pub(super) fn row(id: Id, end: usize, has_own_names: bool, form: Form) -> Row {
    let flags = (u64::from(has_own_names) * OWN_NAMES) | (u64::from(form == Form::Packed) * PACKED);
    [end_column(end) | flags, id.seq, id.ms]
}

#[inline(always)]
pub(super) fn end_column(offset: usize) -> u64 {
    (offset as u64) << FLAG_BITS
}

#[inline(always)]
fn offset_in(end_column: u64) -> usize {
    (end_column >> FLAG_BITS) as usize
}

#[inline(always)]
fn form_in(end_column: u64) -> Form {
    if end_column & PACKED == 0 { Form::Plain } else { Form::Packed }
}

/// What is needed to read a block's bytes. It is kept apart from them, in the directory.
#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub(super) format: RowFormat<3>,
    /// The number of entries, with any that have been trimmed.
    pub(super) len: u32,
    /// The number of shared names.
    pub(super) fields: u32,
    /// Where in the index the rows start.
    pub(super) rows_at: u32,
}

impl Header {
    pub(super) const EMPTY: Self =
        Self { format: RowFormat::new([0; 3], [0; 3]), len: 0, fields: 0, rows_at: 0 };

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
    pub(super) names: &'a [u8],
    pub(super) rows: &'a [u8],
    pub(super) data: &'a [u8],
    pub(super) from: usize,
    pub(super) to: usize,
}

impl<'a> Run<'a> {
    pub(super) const EMPTY: Self = Self::whole(&Header::EMPTY, &[], &[]);

    #[inline(always)]
    pub(super) const fn whole(header: &'a Header, index: &'a [u8], data: &'a [u8]) -> Self {
        let (names, rows) = index.split_at(header.rows_at as usize);
        Self { header, names, rows, data, from: 0, to: header.len as usize }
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
        let rows = &self.rows[(self.from + 1) * format.stride()..];
        self.from + format.count_below(rows, self.len(), id)
    }

    /// Where the entry with this ID is in the block.
    #[inline]
    pub(super) fn find(&self, id: Id) -> Option<usize> {
        Some(self.lower_bound(id)).filter(|&at| at < self.to && self.id(at) == id)
    }

    #[inline(always)]
    pub(super) fn row(&self, at: usize) -> Row {
        self.header.format.get(self.rows, at)
    }

    #[inline(always)]
    pub(super) fn id(&self, at: usize) -> Id {
        id_of(&self.row(at + 1))
    }

    /// The first ID of a run that is not empty.
    #[inline]
    pub(crate) fn first_id(&self) -> Id {
        self.id(self.from)
    }

    /// The last ID of a run that is not empty.
    #[inline(always)]
    pub(crate) fn last_id(&self) -> Id {
        self.id(self.to - 1)
    }

    #[inline(always)]
    pub(crate) fn ids(self) -> impl DoubleEndedIterator<Item = Id> + Clone {
        let (format, rows) = (&self.header.format, self.rows);
        (self.from..self.to).map(move |at| id_of(&format.get(rows, at + 1)))
    }

    /// Where entry `at` starts, which is also where the one before it ends.
    #[inline(always)]
    pub(super) fn start(&self, at: usize) -> usize {
        offset_in(self.row(at)[END])
    }

    #[inline(always)]
    pub(super) fn names(&self) -> Names<'a> {
        Names { count: self.header.fields as usize, bytes: self.names }
    }

    /// This is inlined into callers' loops, so all but the usual entry, with a narrow row and the
    /// block's names, is left to a call.
    #[inline(always)]
    pub(super) fn entry(&self, at: usize) -> Entry<'a> {
        let format = &self.header.format;
        // Narrow integers show the compiler that no sum overflows.
        let offset = (at as u32 as usize).wrapping_mul(format.stride());
        // The column of offsets needs no base added, since the first row holds a zero.
        let (ms, seq, layout, names, values) = if format.is_narrow()
            && let Some(rows) = self.rows.get(offset..offset.wrapping_add(format.stride() + 8))
            && let (Some(&before), Some(&word)) = (rows.first_chunk(), rows.last_chunk())
            && let (before, word) = (u64::from_le_bytes(before), u64::from_le_bytes(word))
            && let (start, end) = (format.distance(before, END), format.distance(word, END))
            && end & OWN_NAMES == 0
            && let Some(values) = self.data.get(..offset_in(end))
            && let Some(values) = values.get(offset_in(start)..)
        {
            let [_, seq, ms] = format.unpack_word(word);
            (ms, seq, Layout::new(self.header.fields as usize, form_in(end)), self.names, values)
        } else {
            // Passing and returning separate fields lets the run and the usual entry stay in
            // registers.
            let Entry { id, layout, names, values } =
                Self::entry_slow(self.header, self.names, self.rows, self.data, at);
            (id.ms, id.seq, layout, names, values)
        };
        Entry { id: Id::new(ms, seq), layout, names, values }
    }

    #[cold]
    fn entry_slow(
        header: &'a Header,
        names: &'a [u8],
        rows: &'a [u8],
        data: &'a [u8],
        at: usize,
    ) -> Entry<'a> {
        let (before, row) = (header.format.get(rows, at), header.format.get(rows, at + 1));
        let mut values = &data[offset_in(before[END])..offset_in(row[END])];
        let shared = Names { count: header.fields as usize, bytes: names };
        let names = if row[END] & OWN_NAMES == 0 { shared } else { Names::read(&mut values) };
        Entry::new(id_of(&row), names, values, form_in(row[END]))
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

    /// Prefetches the index, so that a search does not wait for its cache lines one by one.
    #[inline(always)]
    pub(super) fn prefetch_index(&self) {
        prefetch::line(self.names.as_ptr());
        prefetch::lines(self.rows.as_ptr(), (self.rows.len() / 64 + 2).min(8));
    }

    /// Prefetches the first few entries. Of large ones it loads only the starts, which the hardware
    /// prefetcher cannot predict.
    #[inline(always)]
    pub(super) fn prefetch_entries(&self) {
        const LINES: usize = 16;
        const LARGE_ENTRY_BYTES: usize = 128;
        let start = |at| self.data.as_ptr().wrapping_add(self.start(at));
        if self.is_empty() {
            return;
        }
        if self.data.len() / LARGE_ENTRY_BYTES > self.header.len as usize {
            (self.from..=self.to).take(LINES).for_each(|at| prefetch::line(start(at)));
        } else {
            prefetch::lines(start(self.from), LINES / 2);
        }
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
                rows.push(row(run.first_id(), 0, false, Form::Plain));
            }
            let start = run.start(run.from);
            let (old, new) = (end_column(start), end_column(data.len()));
            let (format, packed) = (run.header.format, run.rows);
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
