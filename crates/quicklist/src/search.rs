//! Finding the indexes of an item.

use core::{fmt, iter::FusedIterator, ops::Range};

use pack::Value;

use crate::End;
use crate::chain::Chain;
use crate::iter::Cursor;

/// How [`QuickList::search`](crate::QuickList::search) goes through a list: the options of Redis's
/// `LPOS`.
///
/// ```
/// use quicklist::{End, QuickList, Search};
///
/// let list = QuickList::from(["a", "b", "a", "a"]);
/// let second_from_the_back = Search::new(End::Back).skip(1).count(1);
/// assert!(list.search("a", second_from_the_back).eq([2]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Search {
    from: End,
    skip: usize,
    count: usize,
    scan_limit: usize,
}

impl Search {
    /// A search for every match, starting at `from`.
    pub const fn new(from: End) -> Self {
        Self { from, skip: 0, count: usize::MAX, scan_limit: usize::MAX }
    }

    /// Skips this many matches first: one fewer than the rank of the first that is wanted.
    pub const fn skip(self, matches: usize) -> Self {
        Self { skip: matches, ..self }
    }

    /// Stops after reporting this many matches.
    pub const fn count(self, matches: usize) -> Self {
        Self { count: matches, ..self }
    }

    /// Stops after examining this many items.
    pub const fn scan_limit(self, items: usize) -> Self {
        Self { scan_limit: items, ..self }
    }
}

/// The indexes that a [`Search`] finds. They count from the front, wherever the search starts.
///
/// ```
/// use quicklist::{End, QuickList, Search};
///
/// let list = QuickList::from(["a", "b", "a"]);
/// assert!(list.search("a", Search::new(End::Back)).eq([2, 0]));
/// ```
#[derive(Clone)]
#[must_use = "an iterator does nothing until it is used"]
pub struct Matches<'a> {
    chain: &'a Chain,
    value: Value<'a>,
    search: Search,
    cursor: Cursor<'a>,
    /// The indexes beyond the cursor.
    ahead: Range<usize>,
}

impl<'a> Matches<'a> {
    pub(crate) fn new(chain: &'a Chain, value: Value<'a>, search: Search) -> Self {
        let len = chain.len();
        let ahead = match search.from {
            End::Front => 0..len.min(search.scan_limit),
            End::Back => len.saturating_sub(search.scan_limit)..len,
        };
        Self { chain, value, search, cursor: Cursor::default(), ahead }
    }
}

impl Iterator for Matches<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let Search { from, skip, count, .. } = &mut self.search;
        while *count > 0 {
            let Cursor { chunk, unread, base } = &mut self.cursor;
            match chunk.view().next_match(self.value, unread, *from) {
                Some(_) if *skip > 0 => *skip -= 1,
                Some(offset) => {
                    *count -= 1;
                    return Some(*base + offset);
                }
                None => self.cursor = Cursor::take(self.chain, &mut self.ahead, *from)?,
            }
        }
        None
    }
}

impl FusedIterator for Matches<'_> {}

impl fmt::Debug for Matches<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
