//! Requests: RESP arrays of bulk strings, and inline commands.

use std::mem;

use kv::number::parse_int;

use super::words;

/// The longest inline command, and the longest line that may state a length.
const MAX_LINE: usize = 64 * 1024;

/// How large a request may declare itself to be.
///
/// ```
/// use commands::{Limits, Parser, ProtocolError};
///
/// let mut limits = Limits::default();
/// limits.word_len = 16;
/// assert_eq!(Parser::new().parse(b"*1\r\n$17\r\n", limits, |_| ()), Err(ProtocolError::WordLength));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most words in one request.
    pub words: usize,
    /// The most bytes in one word.
    pub word_len: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { words: i32::MAX as usize, word_len: 512 << 20 }
    }
}

/// Input that is not a request. Nothing after it can be trusted, so the connection must close.
///
/// ```
/// let result = commands::Parser::new().parse(b"*1\r\n:1\r\n", commands::Limits::default(), |_| ());
/// assert_eq!(result.unwrap_err().to_string(), "Protocol error: expected '$', got ':'");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProtocolError {
    /// The number of words is not a number, or is over the limit.
    #[error("Protocol error: invalid multibulk length")]
    WordCount,
    /// The length of a word is not a number, or is over the limit.
    #[error("Protocol error: invalid bulk length")]
    WordLength,
    /// Something other than a bulk string is inside the array.
    #[error("Protocol error: expected '$', got '{}'", char::from(*.0))]
    NotBulk(u8),
    /// A word is not followed by CRLF, so its stated length is wrong.
    #[error("Protocol error: invalid CRLF in request")]
    Unterminated,
    /// An inline command has gone 64 KiB without a line end.
    #[error("Protocol error: too big inline request")]
    InlineTooLong,
    /// An inline command has a quote that is not closed, or not followed by a space.
    #[error("Protocol error: unbalanced quotes in request")]
    Quotes,
}

/// Finds requests in a connection's input, and lends out their words without copying them.
///
/// It remembers how far it got in an unfinished request, so the work is linear however the input
/// is cut up. Nothing is allocated from a declared length.
///
/// ```
/// let (mut parser, limits) = (commands::Parser::new(), commands::Limits::default());
/// let input = b"*2\r\n$3\r\nGET\r\n$1\r\nk\r\n";
/// assert_eq!(parser.parse(&input[..10], limits, |words| words.len())?, None);
/// assert_eq!(parser.parse(input, limits, |words| words.len())?, Some((input.len(), 2)));
/// # Ok::<(), commands::ProtocolError>(())
/// ```
#[derive(Debug, Default)]
pub struct Parser {
    /// Bytes of the unfinished request that are known to be well formed.
    checked: usize,
    /// Words of the unfinished request that lie beyond `checked`.
    missing: usize,
    /// Always empty: only its allocation is kept from one request to the next.
    spare: Vec<&'static [u8]>,
}

impl Parser {
    /// A parser at the start of a request.
    pub fn new() -> Self {
        Self::default()
    }

    /// If `input` starts with a whole request, calls `run` with its words and returns the request's
    /// length in bytes with the result. A blank request has no words.
    ///
    /// After `None`, the next call must be given the same input with more at its end.
    #[inline]
    pub fn parse<T>(
        &mut self,
        input: &[u8],
        limits: Limits,
        run: impl FnOnce(&[&[u8]]) -> T,
    ) -> Result<Option<(usize, T)>, ProtocolError> {
        let unquoted;
        let mut argv: Vec<&[u8]> = mem::take(&mut self.spare);
        let len = match input.first() {
            None => None,
            Some(b'*') => self.array(input, limits, &mut argv)?,
            Some(_) => match self.line(input)? {
                None => None,
                Some(line) if memchr::memchr2(b'"', b'\'', line).is_none() => {
                    let pieces = line.split(|&byte| words::is_space(byte));
                    argv.extend(pieces.filter(|word| !word.is_empty()));
                    Some(line.len())
                }
                Some(line) => {
                    unquoted = words::split(line).map_err(|_| ProtocolError::Quotes)?;
                    argv.extend(unquoted.iter().map(Vec::as_slice));
                    Some(line.len())
                }
            },
        };
        let parsed = len.map(|len| (len, run(&argv)));
        if argv.capacity() <= 1024 {
            // Collecting an empty vector in place keeps its allocation and frees it of the lifetime.
            argv.clear();
            self.spare = argv.into_iter().map(|_| &[][..]).collect();
        }
        Ok(parsed)
    }

    #[inline]
    fn array<'a>(
        &mut self,
        input: &'a [u8],
        limits: Limits,
        argv: &mut Vec<&'a [u8]>,
    ) -> Result<Option<usize>, ProtocolError> {
        // The words of an unfinished request cannot be kept, because the buffer may move. So only
        // check the new ones, and collect them all in a second pass once the last has come.
        while self.missing > 0 {
            let Some((_, end)) = bulk(input, self.checked, limits)? else { return Ok(None) };
            (self.checked, self.missing) = (end, self.missing - 1);
        }
        self.checked = 0;

        let Some((count, mut at)) = length(input, 1, ProtocolError::WordCount)? else {
            return Ok(None);
        };
        let count = usize::try_from(count).unwrap_or(0);
        if count > limits.words {
            return Err(ProtocolError::WordCount);
        }
        for missing in (1..=count).rev() {
            let Some((word, end)) = bulk(input, at, limits)? else {
                (self.checked, self.missing) = (at, missing);
                return Ok(None);
            };
            argv.push(word);
            at = end;
        }
        Ok(Some(at))
    }

    /// The first line of `input`, with its line end.
    fn line<'a>(&mut self, input: &'a [u8]) -> Result<Option<&'a [u8]>, ProtocolError> {
        let from = mem::take(&mut self.checked).min(input.len());
        let end = memchr::memchr(b'\n', &input[from..]).map(|offset| from + offset);
        if end.unwrap_or(input.len()) > MAX_LINE {
            return Err(ProtocolError::InlineTooLong);
        }
        if end.is_none() {
            self.checked = input.len();
        }
        Ok(end.map(|end| &input[..=end]))
    }
}

/// The second word of each request at the front of `input`, as far as they are whole arrays of 2 to
/// 16 words.
#[inline]
pub(crate) fn second_words(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut at = 0;
    std::iter::from_fn(move || {
        input.get(at).filter(|&&byte| byte == b'*')?;
        let (count @ 2..=16, mut end) = length(input, at + 1, ProtocolError::WordCount).ok()??
        else {
            return None;
        };
        let mut second = None;
        for index in 0..count {
            let word;
            (word, end) = bulk(input, end, Limits::default()).ok()??;
            second = if index == 1 { Some(word) } else { second };
        }
        at = end;
        second
    })
}

/// The bulk string at `at`, and where it ends.
#[inline]
fn bulk(input: &[u8], at: usize, limits: Limits) -> Result<Option<(&[u8], usize)>, ProtocolError> {
    match input.get(at) {
        None => return Ok(None),
        Some(b'$') => {}
        Some(&other) => return Err(ProtocolError::NotBulk(other)),
    }
    let Some((len, start)) = length(input, at + 1, ProtocolError::WordLength)? else {
        return Ok(None);
    };
    let len = usize::try_from(len).ok().filter(|&len| len <= limits.word_len);
    let len = len.ok_or(ProtocolError::WordLength)?;
    match input[start..].split_at_checked(len) {
        Some((word, [b'\r', b'\n', ..])) => Ok(Some((word, start + len + 2))),
        Some((_, [_, _, ..])) => Err(ProtocolError::Unterminated),
        _ => Ok(None),
    }
}

/// The number at `at`, and where its line ends.
#[inline]
fn length(
    input: &[u8],
    at: usize,
    invalid: ProtocolError,
) -> Result<Option<(i64, usize)>, ProtocolError> {
    const LONGEST: usize = "-9223372036854775808".len();
    let digit = |byte: u8| i64::from(byte - b'0');
    match input[at..] {
        [ones @ b'0'..=b'9', b'\r', b'\n', ..] => Ok(Some((digit(ones), at + 3))),
        [tens @ b'1'..=b'9', ones @ b'0'..=b'9', b'\r', b'\n', ..] => {
            Ok(Some((digit(tens) * 10 + digit(ones), at + 4)))
        }
        ref rest => match rest.iter().take(LONGEST + 1).position(|byte| b"\r\n".contains(byte)) {
            Some(len) => match rest[len..] {
                [b'\r'] => Ok(None),
                [b'\r', b'\n', ..] => {
                    Ok(Some((parse_int(&rest[..len]).ok_or(invalid)?, at + len + 2)))
                }
                _ => Err(invalid),
            },
            None if rest.len() <= LONGEST => Ok(None),
            None => Err(invalid),
        },
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::SmallRng;
    use rand::seq::IndexedRandom;

    use super::*;

    /// Every request in `input`, when it arrives `step` bytes at a time.
    fn requests(input: &[u8], step: usize) -> Result<Vec<String>, ProtocolError> {
        let (mut parser, mut found, mut start) = (Parser::new(), Vec::new(), 0);
        let join = |argv: &[&[u8]]| String::from_utf8(argv.join(&b'|')).unwrap();
        for end in (step..input.len()).step_by(step).chain([input.len()]) {
            while let Some((len, words)) =
                parser.parse(&input[start..end], Limits::default(), join)?
            {
                start += len;
                found.push(words);
            }
        }
        Ok(found)
    }

    #[test]
    fn looking_ahead_gives_second_words_up_to_the_first_other_request() {
        let two = "*2\r\n$3\r\nGET\r\n$1\r\na\r\n*3\r\n$3\r\nSET\r\n$2\r\nbc\r\n$0\r\n\r\n";
        let long = format!("*17\r\n{}", "$1\r\nx\r\n".repeat(17));
        for other in ["*1\r\n$4\r\nPING\r\n", "GET d\r\n", "*2\r\n:1\r\n", "*-1\r\n", &long] {
            let input = [two, other, two].concat();
            assert_eq!(second_words(input.as_bytes()).collect::<Vec<_>>(), [&b"a"[..], b"bc"]);
        }
        for len in 0..two.len() {
            assert_eq!(second_words(&two.as_bytes()[..len]).count(), usize::from(len >= 20));
        }
    }

    #[test]
    fn requests_are_the_same_however_the_input_is_cut() {
        let long = "x".repeat(123);
        let input = format!(
            "*2\r\n$3\r\nGET\r\n$0\r\n\r\nPING  a\r\n\n*0\r\n*-1\r\nSET 'a b' \"\\n\"\n\
             *2\r\n$12\r\nhello\r\nworld\r\n$123\r\n{long}\r\n*1\r\n$4\r\nPI"
        );
        let last = format!("hello\r\nworld|{long}");
        for step in 1..=input.len() {
            let found = requests(input.as_bytes(), step).unwrap();
            assert_eq!(found, ["GET|", "PING|a", "", "", "", "SET|a b|\n", &last]);
        }
    }

    #[test]
    fn damaged_input_is_judged_the_same_however_it_is_cut() {
        let pieces = [
            "*1\r\n",
            "*2\r\n",
            "$1\r\na\r\n",
            "*",
            "$",
            "1",
            "0",
            "-",
            "\r\n",
            "\r",
            "\n",
            "a ",
            "'",
        ];
        let mut rng = SmallRng::seed_from_u64(0);
        for _ in 0..5000 {
            let input: String = (0..8).map(|_| *pieces.choose(&mut rng).unwrap()).collect();
            assert_eq!(
                requests(input.as_bytes(), 1),
                requests(input.as_bytes(), input.len()),
                "{input:?}"
            );
        }
    }

    #[test]
    fn malformed_requests_name_their_fault() {
        for (input, error) in [
            ("*x\r\n", ProtocolError::WordCount),
            ("*2147483648\r\n", ProtocolError::WordCount),
            ("*1\n", ProtocolError::WordCount),
            ("*1\r\n:1\r\n", ProtocolError::NotBulk(b':')),
            ("*1\r\n$-1\r\n", ProtocolError::WordLength),
            ("*1\r\n$536870913\r\n", ProtocolError::WordLength),
            ("*1\r\n$1111111111111111111111111", ProtocolError::WordLength),
            ("*1\r\n$1\r\nab\r\n", ProtocolError::Unterminated),
            ("GET \"a\r\n", ProtocolError::Quotes),
            (&"a".repeat(MAX_LINE + 1), ProtocolError::InlineTooLong),
        ] {
            for step in [1, input.len()] {
                assert_eq!(requests(input.as_bytes(), step), Err(error), "{input:.40}");
            }
        }
    }

    #[test]
    fn neither_requests_nor_declared_lengths_allocate() {
        let mut parser = Parser::new();
        let mut parse = |input: &[u8]| parser.parse(input, Limits::default(), |argv| argv.len());
        assert_eq!(parse(b"GET a\r\n"), Ok(Some((7, 2))));
        let allocations = allocation_counter::measure(|| {
            assert_eq!(parse(b"*1\r\n$4\r\nPING\r\n"), Ok(Some((14, 1))));
            assert_eq!(parse(b"*2000000000\r\n$500000000\r\nabc"), Ok(None));
        });
        assert_eq!(allocations.count_total, 0);
    }
}
