//! A cursor over a command's arguments.

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::time::Duration;

use kv::number::{parse_f64, parse_int, parse_long_double, parse_u64};
use kv::{Clock, Cursor, DatabaseId, SystemClock};

use crate::error::{Error, Result};

/// The arguments that a handler has not read yet. Reading past the end is a syntax error.
///
/// Redis often checks arguments in another order than they come in. To parse one later, take it
/// with [`split`](Self::split).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Args<'a> {
    /// The name of the command, and of the subcommand if there is one.
    names: &'a [&'a [u8]],
    unread: &'a [&'a [u8]],
}

/// An argument in upper case, to `match` against byte strings such as `b"NX"`.
pub(crate) struct Keyword<'a> {
    /// The argument as it was sent.
    pub(crate) original: &'a [u8],
    upper: [u8; 24],
}

/// How long a command may wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timeout {
    Forever,
    After(Duration),
}

impl<'a> Args<'a> {
    /// A cursor over `words`, all of which are arguments.
    #[inline]
    pub(crate) fn new(words: &'a [&'a [u8]]) -> Self {
        Self::after_names(words, 0)
    }

    /// A cursor over a whole command, whose first `depth` words name it.
    #[inline]
    pub(crate) fn after_names(argv: &'a [&'a [u8]], depth: usize) -> Self {
        let (names, unread) = argv.split_at(depth);
        Self { names, unread }
    }

    /// The error that some subcommands give for an unknown argument.
    pub(crate) fn subcommand_error(&self) -> Error {
        let &[container, name] = self.names else { return Error::SYNTAX };
        let start = b"ERR unknown subcommand or wrong number of arguments for '";
        Error::join(&[start, name, b"'. Try ", &container.to_ascii_uppercase(), b" HELP."])
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.unread.len()
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.unread.is_empty()
    }

    /// The unread arguments, which stay unread.
    #[inline]
    pub(crate) fn peek(&self) -> &'a [&'a [u8]] {
        self.unread
    }

    /// The next argument.
    #[inline]
    pub(crate) fn bytes(&mut self) -> Result<&'a [u8]> {
        self.optional().ok_or(Error::SYNTAX)
    }

    /// The next argument, if there is one.
    #[inline]
    pub(crate) fn optional(&mut self) -> Option<&'a [u8]> {
        self.unread.split_off_first().copied()
    }

    /// The next `N` arguments: `let [key, value] = args.array()?`.
    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Result<[&'a [u8]; N]> {
        let (first, rest) = self.unread.split_first_chunk().ok_or(Error::SYNTAX)?;
        self.unread = rest;
        Ok(*first)
    }

    /// The next `count` arguments.
    #[inline]
    pub(crate) fn take(&mut self, count: usize) -> Result<&'a [&'a [u8]]> {
        self.unread.split_off(..count).ok_or(Error::SYNTAX)
    }

    /// The next `count` arguments, as a cursor of their own.
    #[inline]
    pub(crate) fn split(&mut self, count: usize) -> Result<Self> {
        self.take(count).map(|unread| Self { unread, ..*self })
    }

    /// The last argument, as a cursor of its own.
    pub(crate) fn split_last(&mut self) -> Result<Self> {
        let last = self.unread.split_off_last().ok_or(Error::SYNTAX)?;
        Ok(Self { unread: std::slice::from_ref(last), ..*self })
    }

    /// All the unread arguments.
    #[inline]
    pub(crate) fn rest(&mut self) -> &'a [&'a [u8]] {
        std::mem::take(&mut self.unread)
    }

    /// All the unread arguments two by two, unless their number is odd.
    #[inline]
    pub(crate) fn pairs(&mut self) -> Option<&'a [[&'a [u8]; 2]]> {
        let (pairs, odd) = self.rest().as_chunks();
        odd.is_empty().then_some(pairs)
    }

    /// Fails if any argument is unread.
    #[inline]
    pub(crate) fn finish(&self) -> Result {
        if self.is_empty() { Ok(()) } else { Err(Error::SYNTAX) }
    }

    /// Reads the next argument if it is `keyword`, in any case.
    #[inline]
    pub(crate) fn eat(&mut self, keyword: &str) -> bool {
        let found =
            self.unread.first().is_some_and(|word| word.eq_ignore_ascii_case(keyword.as_bytes()));
        self.unread = &self.unread[usize::from(found)..];
        found
    }

    /// The next argument as a keyword, if there is one.
    #[inline]
    pub(crate) fn keyword(&mut self) -> Option<Keyword<'a>> {
        self.optional().map(Keyword::new)
    }

    /// The value that goes with the next argument, which must be one of the keywords.
    pub(crate) fn one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        let chosen = choices.iter().find(|(keyword, _)| self.eat(keyword));
        chosen.map(|&(_, value)| value).ok_or(Error::SYNTAX)
    }

    #[inline]
    pub(crate) fn int(&mut self) -> Result<i64> {
        parse_int(self.bytes()?).ok_or(Error::NOT_AN_INTEGER)
    }

    /// The optional `COUNT n` that ends LMPOP, ZMPOP and their blocking forms.
    pub(crate) fn pop_count(&mut self) -> Result<NonZeroUsize> {
        let is_given = self.len() >= 2 && self.eat("COUNT");
        let count =
            if is_given { self.count_or(1, "ERR count should be greater than 0")? } else { 1 };
        self.finish()?;
        Ok(NonZeroUsize::new(count).unwrap_or(NonZeroUsize::MIN))
    }

    /// An integer within `range`, with Redis's usual error for one outside it.
    pub(crate) fn int_in(&mut self, range: RangeInclusive<i64>) -> Result<i64> {
        let (value, min, max) = (self.int()?, range.start(), range.end());
        if range.contains(&value) {
            return Ok(value);
        }
        Err(format!("ERR value is out of range, value must between {min} and {max}").into())
    }

    /// An integer within `range`, or the error `text` for anything else.
    #[inline]
    pub(crate) fn int_or(&mut self, range: RangeInclusive<i64>, text: &'static str) -> Result<i64> {
        let value = parse_int(self.bytes()?).filter(|value| range.contains(value));
        value.ok_or(Error::new(text))
    }

    /// An integer that is not negative, as for LPOP's count.
    #[inline]
    pub(crate) fn count(&mut self) -> Result<usize> {
        let count = parse_int(self.bytes()?).filter(|&count| count >= 0);
        count.map(saturating_usize).ok_or(Error::NOT_POSITIVE)
    }

    /// An integer of at least `min`, or the error `text` for anything else.
    #[inline]
    pub(crate) fn count_or(&mut self, min: u32, text: &'static str) -> Result<usize> {
        self.int_or(min.into()..=i64::MAX, text).map(saturating_usize)
    }

    /// A double that is not NaN.
    #[inline]
    pub(crate) fn float(&mut self) -> Result<f64> {
        parse_f64(self.bytes()?).ok_or(Error::NOT_A_FLOAT)
    }

    #[inline]
    pub(crate) fn float_or(&mut self, text: &'static str) -> Result<f64> {
        parse_f64(self.bytes()?).ok_or(Error::new(text))
    }

    /// A double as Redis reads a float increment. See [`parse_long_double`].
    pub(crate) fn long_double_or(&mut self, error: impl Into<Error>) -> Result<f64> {
        parse_long_double(self.bytes()?).ok_or_else(|| error.into())
    }

    pub(crate) fn cursor(&mut self) -> Result<Cursor> {
        parse_u64(self.bytes()?).map(Cursor).ok_or(Error::new("ERR invalid cursor"))
    }

    pub(crate) fn database(&mut self) -> Result<DatabaseId> {
        database(self.int_in(i32::MIN.into()..=i32::MAX.into())?)
    }

    /// A timeout in seconds with a fraction, as for BLPOP.
    pub(crate) fn timeout_seconds(&mut self) -> Result<Timeout> {
        let seconds = self.long_double_or("ERR timeout is not a float or out of range")?;
        Timeout::from_millis((seconds * 1000.0).ceil() as i64)
    }

    /// A timeout in whole milliseconds, as for XREAD.
    pub(crate) fn timeout_millis(&mut self) -> Result<Timeout> {
        let millis = self.int_or(ANY, "ERR timeout is not an integer or out of range")?;
        Timeout::from_millis(millis)
    }
}

/// The range of every integer, for [`Args::int_or`].
pub(crate) const ANY: RangeInclusive<i64> = i64::MIN..=i64::MAX;

/// Negative values become 0.
#[inline]
pub(crate) fn saturating_usize(value: i64) -> usize {
    usize::try_from(value.max(0)).unwrap_or(usize::MAX)
}

/// The positions that Redis's inclusive `start` and `stop` name among `len` items, where negative
/// ones count from the end. The range is within `0..=len`, and never reversed.
#[inline]
pub(crate) fn index_range(start: i64, stop: i64, len: usize) -> std::ops::Range<usize> {
    let absolute = |index: i64| if index < 0 { index + len as i64 } else { index };
    let end = saturating_usize(absolute(stop).saturating_add(1)).min(len);
    saturating_usize(absolute(start)).min(end)..end
}

pub(crate) fn database(index: i64) -> Result<DatabaseId> {
    let database = usize::try_from(index).ok().and_then(DatabaseId::new);
    database.ok_or(Error::new("ERR DB index is out of range"))
}

impl<'a> Keyword<'a> {
    #[inline]
    pub(crate) fn new(original: &'a [u8]) -> Self {
        let mut upper = [0; 24];
        upper.iter_mut().zip(original).for_each(|(upper, byte)| *upper = byte.to_ascii_uppercase());
        Self { original, upper }
    }

    /// Empty if the argument is longer than any keyword.
    #[inline]
    pub(crate) fn upper(&self) -> &[u8] {
        self.upper.get(..self.original.len()).unwrap_or_default()
    }
}

impl Timeout {
    fn from_millis(millis: i64) -> Result<Self> {
        let overflows = || millis.checked_add_unsigned(SystemClock.now().as_millis()).is_none();
        match millis {
            ..0 => Err("ERR timeout is negative".into()),
            0 => Ok(Self::Forever),
            _ if millis > i64::MAX / 2 && overflows() => Err("ERR timeout is out of range".into()),
            _ => Ok(Self::After(Duration::from_millis(millis as u64))),
        }
    }
}
