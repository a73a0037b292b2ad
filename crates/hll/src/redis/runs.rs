//! Tracks how Redis would cut sparse registers into runs, without storing the string.
//!
//! Redis turns a sketch dense when its string would outgrow a limit, so the length matters. It
//! nearly follows from the registers, but an opcode covers at most four of them, and where a longer
//! stretch of one rank is cut depends on the order of inserts. Those cuts are recorded as *breaks*.
//! About one sketch in 200 has any.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::opcodes::Run;
use super::{HEADER_LEN, REGISTERS};
use crate::registers::{Settings, Sparse};
use crate::slot::Slot;
use crate::sparse::{MAX_RANK, SearchResult};
use crate::{Config, Error};

/// How many steps Redis takes over the opcodes near a change, joining neighbours.
const JOIN_STEPS: usize = 5;

/// What it takes, beyond the registers, to write the exact opcodes and header. Boxed, since few
/// sketches need any.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct OpcodeHints(Option<Box<Hints>>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Hints {
    /// The used registers that start an opcode though the one before has the same rank, in order.
    breaks: Vec<u16>,
    /// Loaded opcodes that encode unused registers as Redis never would, kept until a register
    /// changes so that merely reading a string never alters it.
    verbatim: Option<Box<[u8]>>,
    header: RareHeader,
}

/// The parts of the string's header that are nearly always zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct RareHeader {
    pub(super) reserved: [u8; 3],
    /// The cached count without its low 31 bits.
    pub(super) count_high: u32,
}

impl OpcodeHints {
    pub(super) fn heap_bytes(&self) -> usize {
        let fixed = size_of::<Hints>() + self.verbatim().map_or(0, <[u8]>::len);
        self.0.as_ref().map_or(0, |hints| fixed + 2 * hints.breaks.capacity())
    }

    pub(super) fn verbatim(&self) -> Option<&[u8]> {
        self.0.as_ref()?.verbatim.as_deref()
    }

    #[inline]
    pub(super) fn header(&self) -> RareHeader {
        self.0.as_ref().map(|hints| hints.header).unwrap_or_default()
    }

    #[inline]
    pub(super) fn set_header(&mut self, header: RareHeader) {
        if header != self.header() {
            self.0.get_or_insert_default().header = header;
            self.0.take_if(|hints| **hints == Hints::default());
        }
    }

    /// Drops all that describes the opcodes of a sparse string.
    pub(super) fn clear_opcodes(&mut self) {
        let header = core::mem::take(self).header();
        self.set_header(header);
    }

    fn is_break(&self, index: usize) -> bool {
        self.0.as_ref().is_some_and(|hints| hints.breaks.binary_search(&(index as u16)).is_ok())
    }

    fn set_break(&mut self, index: usize, is_break: bool) {
        if self.is_break(index) != is_break {
            let breaks = &mut self.0.get_or_insert_default().breaks;
            match breaks.binary_search(&(index as u16)) {
                Ok(at) => _ = breaks.remove(at),
                Err(at) => breaks.insert(at, index as u16),
            }
            // Breaks are rare, and without spare room a clone of the sketch has the same size.
            breaks.shrink_to_fit();
        }
    }

    /// Drops what a change of a register has made obsolete.
    fn drop_obsolete(&mut self) {
        self.0.take_if(|hints| {
            hints.verbatim = None;
            **hints == Hints::default()
        });
    }
}

/// Validates the opcodes of a sparse string. Stops at the first that runs past the last register.
pub(super) fn parse(opcodes: &[u8]) -> Result<(Sparse, OpcodeHints), Error> {
    let (mut slots, mut hints) = (Vec::new(), OpcodeHints::default());
    let (mut rest, mut shortest_len, mut gaps_touch) = (opcodes, 0, false);
    let mut previous = Run { start: 0, len: 0, rank: 0 };
    while let Some(run) = Run::read(&mut rest, previous.end())? {
        if run.end() > REGISTERS {
            return Err(Error::RunsDoNotAddUp);
        }
        let continues = run.start > 0 && run.rank == previous.rank;
        if run.rank > 0 {
            slots.extend((run.start..run.end()).map(|index| Slot::new(index, run.rank)));
            hints.set_break(run.start, continues);
        } else {
            gaps_touch |= continues;
        }
        shortest_len += run.byte_len();
        previous = run;
    }
    if previous.end() < REGISTERS {
        return Err(Error::RunsDoNotAddUp);
    }
    if gaps_touch || shortest_len < opcodes.len() {
        hints.0.get_or_insert_default().verbatim = Some(opcodes.into());
    }
    Ok((Sparse::from_sorted(&slots, Settings::new(Config::new())), hints))
}

/// Calls `visit` with each run of the string in turn. Some are empty.
pub(super) fn for_each_run(sparse: &Sparse, hints: &OpcodeHints, mut visit: impl FnMut(Run)) {
    let gap = |start, end| Run { start, len: end - start, rank: 0 };
    let mut run = gap(0, 0);
    sparse.for_each(|slot| {
        if (slot.index(), slot.rank) == (run.end(), run.rank) && !hints.is_break(slot.index()) {
            run.len += 1;
        } else {
            visit(run);
            visit(gap(run.end(), slot.index()));
            run = Run { start: slot.index(), len: 1, rank: slot.rank };
        }
    });
    visit(run);
    visit(gap(run.end(), REGISTERS));
}

/// The bytes of all the opcodes: at most one for each register.
pub(super) fn measure(sparse: &Sparse, hints: &OpcodeHints) -> u16 {
    let mut len = 0;
    for_each_run(sparse, hints, |run| len += run.byte_len());
    len as u16
}

/// Changes sparse registers, and keeps the length and the breaks of their opcodes current.
pub(super) struct RunEditor<'a> {
    pub(super) sparse: &'a mut Sparse,
    pub(super) hints: &'a mut OpcodeHints,
    pub(super) opcode_bytes: &'a mut u16,
}

impl RunEditor<'_> {
    /// Raises the register found at `place`, unless Redis would turn dense instead, given the
    /// longest string that it allows.
    pub(super) fn try_raise(&mut self, place: SearchResult, slot: Slot, max_bytes: usize) -> bool {
        let index = slot.index();
        let (before, after) = self.neighbours(place);

        // The opcode splits in up to three. Redis checks the limit before it joins any.
        let run =
            if place.rank == 0 { gap_between(before, after) } else { self.used_run(index, place) };
        let left = Run { len: index - run.start, ..run };
        let right = Run { len: run.end() - index - 1, ..run };
        let growth = left.byte_len() + 1 + right.byte_len() - run.byte_len();
        let opcode_bytes = usize::from(*self.opcode_bytes) + growth;
        if slot.rank > MAX_RANK || growth > 0 && HEADER_LEN + opcode_bytes > max_bytes {
            return false;
        }
        self.sparse.raise(place, slot);
        *self.opcode_bytes = opcode_bytes as u16;

        let matches_before =
            before.is_some_and(|it| (it.index() + 1, it.rank) == (index, slot.rank));
        let matches_after = after.is_some_and(|it| (it.index(), it.rank) == (index + 1, slot.rank));
        if matches_before || matches_after || self.hints.0.is_some() {
            self.hints.set_break(index, matches_before);
            self.hints.set_break(index + 1, matches_after);
            self.join_from(run.start.saturating_sub(1));
            self.hints.drop_obsolete();
        }
        true
    }

    /// Joins equal neighbours that fit one opcode, from the opcode that covers `index` on.
    fn join_from(&mut self, index: usize) {
        let mut run = self.find_run(index);
        for _ in 0..JOIN_STEPS {
            if run.end() == REGISTERS {
                return;
            }
            let next = self.find_run(run.end());
            if next.rank == run.rank && run.len + next.len <= Run::MAX_USED {
                self.hints.set_break(next.start, false);
                *self.opcode_bytes -= 1;
                run.len += next.len;
            } else {
                run = next;
            }
        }
    }

    /// The nearest used registers on either side of the one at `place`.
    #[inline]
    fn neighbours(&self, place: SearchResult) -> (Option<Slot>, Option<Slot>) {
        let before = place.position.checked_sub(1).and_then(|position| self.sparse.get(position));
        (before, self.sparse.get(place.position + usize::from(place.rank > 0)))
    }

    /// The run that covers register `index`.
    fn find_run(&self, index: usize) -> Run {
        let place = self.sparse.find(index);
        if place.rank > 0 {
            return self.used_run(index, place);
        }
        let (before, after) = self.neighbours(place);
        gap_between(before, after)
    }

    /// The run that covers the used register `index`, which was found at this place.
    fn used_run(&self, index: usize, SearchResult { position, rank }: SearchResult) -> Run {
        let holds = |position, index| self.sparse.get(position) == Some(Slot::new(index, rank));
        let joins_left = |&step: &usize| {
            holds(position - step, index - step) && !self.hints.is_break(index - step + 1)
        };
        let joins_right = |&step: &usize| {
            holds(position + step, index + step) && !self.hints.is_break(index + step)
        };
        let left = (1..=position).take_while(joins_left).count();
        let right = (1..).take_while(joins_right).count();
        Run { start: index - left, len: left + 1 + right, rank }
    }
}

#[inline]
fn gap_between(before: Option<Slot>, after: Option<Slot>) -> Run {
    let start = before.map_or(0, |slot| slot.index() + 1);
    Run { start, len: after.map_or(REGISTERS, Slot::index) - start, rank: 0 }
}
