//! The ways of storing a page, the choice between them, and writing a page in any of them.

use alloc::vec::Vec;

use super::decode::SLACK;
use super::span::{self, One, Run};
use super::{PAGE_BITS, PAGE_BYTES, Page};
use crate::dense::{self, BitOrder};

/// With this many entries a list is as large as the page's bytes.
pub(crate) const MAX_ONES: usize = PAGE_BYTES / size_of::<One>();
pub(crate) const MAX_RUNS: usize = PAGE_BYTES / size_of::<Run>();

/// What the stored bytes of a page mean. A page of zeros is an empty list of ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Layout {
    Ones,
    Runs,
    /// A whole page, in Redis's bit order.
    Bytes,
    /// All ones, which takes no bytes.
    Full,
}

impl Layout {
    #[inline]
    pub(crate) fn read(self, data: &[u8]) -> Page<'_> {
        match self {
            Self::Ones => Page::Ones(data.as_chunks().0),
            Self::Runs => Page::Runs(data.as_chunks().0),
            Self::Bytes => Page::Bytes(data, BitOrder::Redis),
            Self::Full => Page::Uniform(true),
        }
    }
}

/// How to store a page.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    pub(crate) ones: u32,
    pub(crate) layout: Layout,
    /// In bytes.
    pub(crate) size: usize,
}

impl Page<'_> {
    /// The spare capacity with which appending a page never makes a vector grow.
    pub(crate) const WRITE_SLACK: usize = SLACK * size_of::<One>();

    /// The smallest way to store the page.
    #[inline]
    pub(crate) fn plan(self) -> Plan {
        self.plan_with(MAX_RUNS)
    }

    /// As [`plan`](Self::plan), but bytes become runs only if that halves them. Finding that many
    /// runs takes as long as a wide union does, and saves little.
    #[inline]
    pub(crate) fn plan_quickly(self) -> Plan {
        self.plan_with(if let Self::Bytes(..) = self { MAX_RUNS / 2 + 1 } else { MAX_RUNS })
    }

    /// A page with too many ones for a list is stored as bytes from `max_runs` runs on.
    #[inline]
    fn plan_with(self, max_runs: usize) -> Plan {
        let ones = self.count_all();
        let plan = |layout, size| Plan { ones, layout, size };
        // A run takes the room of two single ones.
        let (otherwise, runs_as_large) = match ones as usize {
            _ if ones == PAGE_BITS as u32 => return plan(Layout::Full, 0),
            ones @ ..=2 => return plan(Layout::Ones, ones * size_of::<One>()),
            ones @ ..MAX_ONES => (plan(Layout::Ones, ones * size_of::<One>()), ones.div_ceil(2)),
            _ => (plan(Layout::Bytes, PAGE_BYTES), max_runs),
        };
        let runs = self.count_runs(runs_as_large);
        if runs < runs_as_large { plan(Layout::Runs, runs * size_of::<Run>()) } else { otherwise }
    }

    /// The number of runs of ones in one page. Counting may stop at `enough`.
    #[inline]
    pub(crate) fn count_runs(self, enough: usize) -> usize {
        match self {
            Self::Uniform(bit) => bit.into(),
            Self::Ones(ones) => span::count_runs(ones),
            Self::Runs(runs) => span::count_runs(runs),
            Self::Bytes(bytes, order) => dense::count_runs(bytes, order, enough),
        }
    }

    /// Appends the page to `out` in the layout that it has, and returns that.
    #[inline]
    pub(crate) fn copy_to(self, out: &mut Vec<u8>) -> Layout {
        let (layout, data) = match self {
            Self::Uniform(false) => return Layout::Ones,
            Self::Uniform(true) => return Layout::Full,
            Self::Ones(ones) => (Layout::Ones, ones.as_flattened()),
            Self::Runs(runs) => (Layout::Runs, runs.as_flattened()),
            Self::Bytes(..) => {
                self.write_bytes(out);
                return Layout::Bytes;
            }
        };
        out.extend_from_slice(data);
        layout
    }

    /// Appends the page to `out` as `plan` says.
    pub(crate) fn write(self, plan: Plan, out: &mut Vec<u8>) {
        match (plan.layout, self) {
            (Layout::Ones, _) => self.write_ones(plan.ones as usize, out),
            (Layout::Runs, Self::Runs(runs)) if size_of_val(runs) == plan.size => {
                out.extend_from_slice(runs.as_flattened());
            }
            (Layout::Runs, _) => self.write_runs(plan.size / size_of::<Run>(), out),
            (Layout::Bytes, _) => _ = self.write_bytes(out),
            (Layout::Full, _) => {}
        }
    }

    /// Appends the page's ones as a list. There are at most `count`.
    pub(crate) fn write_ones(self, count: usize, out: &mut Vec<u8>) {
        let mut all = match self {
            _ if count == 0 => return,
            Self::Ones(ones) => return out.extend_from_slice(ones.as_flattened()),
            Self::Bytes(bytes, _) => 0..bytes.len() as u32 * 8,
            _ => 0..PAGE_BITS as u32,
        };
        span::append(out, count + SLACK, |slots| self.decode(true, &mut all, slots).end);
    }

    /// Appends the page's `count` runs as a list, in which none touch.
    pub(crate) fn write_runs(self, count: usize, out: &mut Vec<u8>) {
        let start = out.len();
        let push = |run| out.extend_from_slice(&span::run(run));
        match self {
            Self::Uniform(bit) => bit.then_some(0..PAGE_BITS as u32).into_iter().for_each(push),
            Self::Ones(ones) => span::joined(ones).for_each(push),
            Self::Runs(runs) => span::joined(runs).for_each(push),
            Self::Bytes(bytes, order) => {
                let mut edges = [0; PAGE_BYTES];
                dense::mark_edges(bytes, order, &mut edges);
                Page::Bytes(&edges, order).write_ones(2 * count, out);
                // A run that ends with the page has no second edge. Zero is that end, mod 2^16.
                out.resize(start + count * size_of::<Run>(), 0);
                for run in out[start..].as_chunks_mut().0 {
                    let edges = u32::from_le_bytes(*run);
                    *run = edges.wrapping_sub((edges << 16).wrapping_add(1 << 16)).to_le_bytes();
                }
            }
        }
    }

    /// Appends the page as bytes in Redis's bit order, and returns those.
    pub(crate) fn write_bytes(self, out: &mut Vec<u8>) -> &mut [u8] {
        let start = out.len();
        if let Self::Bytes(bytes, BitOrder::Redis) = self {
            out.extend_from_slice(bytes);
            out.resize(start + PAGE_BYTES, 0);
        } else {
            out.resize(start + PAGE_BYTES, 0);
            self.read_into(0, &mut out[start..]);
        }
        &mut out[start..]
    }

    /// Checks what every read relies on, in a page that comes from outside.
    pub(crate) fn check(self) -> Result<(), &'static str> {
        match self {
            Self::Ones(ones) if !span::is_ordered(ones) => Err("a page's ones are out of order"),
            Self::Runs(runs) if !span::is_ordered(runs) || span::count_runs(runs) < runs.len() => {
                Err("a page's runs touch, are out of order or pass its end")
            }
            Self::Bytes(bytes, _) if bytes.len() != PAGE_BYTES => {
                Err("a page is not 8,192 bytes long")
            }
            _ => Ok(()),
        }
    }
}
