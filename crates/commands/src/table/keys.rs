//! Where a command's keys are.

use kv::number::parse_int;

/// One run of keys among a command's words. The command's name is word 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keys {
    /// Every `step`th word from `first` to `last`, which counts from the end if it is negative.
    Range { first: usize, last: isize, step: usize },
    /// Word `at` says how many keys follow it, `step` words apart.
    Counted { at: usize, step: usize },
    /// The first half of the words after `STREAMS`, which comes at `from` or later.
    Streams { from: usize },
    /// The word after SORT's `STORE`.
    SortStore,
}

impl Keys {
    pub(crate) const NONE: &[Self] = &[];
    pub(crate) const FIRST: &[Self] = &[Self::range(1, 1)];
    /// The key of a subcommand.
    pub(crate) const SECOND: &[Self] = &[Self::range(2, 2)];
    pub(crate) const FIRST_TWO: &[Self] = &[Self::range(1, 2)];
    pub(crate) const ALL: &[Self] = &[Self::range(1, -1)];
    /// All but a timeout at the end.
    pub(crate) const ALL_BUT_LAST: &[Self] = &[Self::range(1, -2)];

    pub(crate) const fn range(first: usize, last: isize) -> Self {
        Self::Range { first, last, step: 1 }
    }

    pub(crate) const fn counted(at: usize) -> Self {
        Self::Counted { at, step: 1 }
    }

    /// The positions of these keys in `argv`, unless it is malformed.
    pub(crate) fn positions(self, argv: &[&[u8]]) -> Option<impl Iterator<Item = usize> + use<>> {
        let is = |at: usize, keyword: &str| argv[at].eq_ignore_ascii_case(keyword.as_bytes());
        let (first, end, step) = match self {
            Self::Range { first, last, step } => {
                let base = if last < 0 { argv.len() } else { 0 };
                (first, base.checked_add_signed(last)? + 1, step)
            }
            Self::Counted { at, step } => {
                let count = usize::try_from(parse_int(argv.get(at)?)?).ok()?;
                (at + 1, count.checked_mul(step)?.checked_add(at + 1)?, step)
            }
            Self::Streams { from } => {
                let first = (from..argv.len()).find(|&at| is(at, "STREAMS"))? + 1;
                (first, first + (argv.len() - first) / 2, 1)
            }
            Self::SortStore => {
                let (mut at, mut found) = (2, 0..0);
                while at + 1 < argv.len() {
                    if is(at, "STORE") {
                        found = at + 1..at + 2;
                    }
                    at +=
                        if ["BY", "GET", "STORE"].iter().any(|word| is(at, word)) { 2 } else { 1 };
                }
                (found.start, found.end, 1)
            }
        };
        (end <= argv.len()).then(|| (first..end).step_by(step))
    }
}
