//! Replies, written straight into the output buffer.

mod chunk;
#[cfg(feature = "script")]
mod item;
mod limit;

use std::collections::VecDeque;
use std::fmt;

pub use chunk::Chunk;
use limit::{RETAINED, State};

use super::double::DoubleText;

/// The version of RESP that a client speaks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Protocol {
    /// Every connection starts with this one.
    #[default]
    Resp2,
    /// Chosen with `HELLO 3`. Adds maps, sets, doubles and one kind of null.
    Resp3,
}

impl Protocol {
    pub(crate) fn version(self) -> u8 {
        match self {
            Self::Resp2 => 2,
            Self::Resp3 => 3,
        }
    }
}

/// A buffer of encoded replies.
///
/// ```
/// # use commands::{Engine, Reply};
/// # let (mut engine, mut keyspace) = (Engine::default(), kv::Keyspace::new());
/// # let client = engine.open(None, std::task::Waker::noop().clone()).unwrap();
/// let mut out = Reply::with_limit(1000);
/// keyspace.string("long").set(vec![b'x'; 10_000])?;
/// engine.batch(&mut keyspace, &client, &mut out, |batch| batch.execute(&[b"GET", b"long"]));
/// assert!(out.as_bytes().starts_with(b"-ERR the reply would be larger than the limit"));
/// out.clear(); // Once the bytes have been sent.
/// # Ok::<(), kv::Error>(())
/// ```
pub struct Reply {
    /// Initialised some way past `len`, so that a short item is a few fixed-size stores.
    buffer: Vec<u8>,
    len: usize,
    pub(crate) protocol: Protocol,
    /// Where the reply to the current command starts.
    start: usize,
    /// The length of the buffer at which that reply reaches the limit.
    end: usize,
    state: State,
    limit: usize,
    is_sharing: bool,
    /// Data that is sent by reference, each chunk with its offset in `buffer`.
    chunks: VecDeque<(usize, Chunk)>,
    chunks_len: usize,
}

/// The place of a header whose count is not known yet.
#[must_use = "the header must be finished with one of the `end_` methods"]
pub(crate) struct PendingHeader(usize);

/// Bulk strings up to this length take the fast path.
const SHORT: usize = 64;
/// Room for a short bulk string with its framing, or for any header.
const WINDOW: usize = SHORT + 8;
/// What [`Reply::begin`] sets aside: the size of a header with a one-digit count.
const PENDING_LEN: usize = 4;

impl Default for Reply {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reply(\"{}\")", self.as_bytes().escape_ascii())
    }
}

impl Reply {
    /// The default size past which the reply to one command is replaced by an error.
    pub const LIMIT: usize = 1 << 30;

    /// An empty buffer.
    pub fn new() -> Self {
        Self::with_limit(Self::LIMIT)
    }

    /// An empty buffer with another limit than [`LIMIT`](Self::LIMIT), in bytes.
    pub fn with_limit(limit: usize) -> Self {
        Self {
            buffer: Vec::new(),
            len: 0,
            protocol: Protocol::Resp2,
            start: 0,
            end: limit,
            state: State::Limited,
            limit,
            is_sharing: false,
            chunks: VecDeque::new(),
            chunks_len: 0,
        }
    }

    /// Everything written since the last [`clear`](Self::clear).
    pub fn as_bytes(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    /// The number of bytes written.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether nothing has been written.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Empties the buffer, and gives back memory beyond 1 MiB.
    pub fn clear(&mut self) {
        (self.len, self.start, self.chunks_len) = (0, 0, 0);
        self.chunks.clear();
        self.chunks.shrink_to(RETAINED / size_of::<(usize, Chunk)>());
        self.buffer.truncate(RETAINED);
        self.buffer.shrink_to(RETAINED);
    }

    /// Writes an error. `text` starts with its code, such as `ERR`.
    pub fn error(&mut self, text: impl AsRef<[u8]>) {
        // It may be replacing a reply that was discarded at the limit.
        self.state = State::Unlimited;
        self.line(b'-', &one_line(text.as_ref()));
    }

    /// Discards what was written after the buffer had length `len`.
    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        self.trim_chunks();
    }

    #[inline]
    pub(crate) fn is_resp3(&self) -> bool {
        self.protocol == Protocol::Resp3
    }

    #[inline]
    pub(crate) fn ok(&mut self) {
        self.fixed(b"+OK\r\n");
    }

    /// A status line, which must hold no line end.
    pub(crate) fn simple(&mut self, text: &str) {
        self.line(b'+', text.as_bytes());
    }

    /// An integer of any type. A `bool` is 0 or 1.
    #[inline]
    pub(crate) fn int(&mut self, value: impl Integer) {
        self.header(b':', value.to_i64());
    }

    #[inline]
    pub(crate) fn int_or_null(&mut self, value: Option<impl Integer>) {
        match value {
            Some(value) => self.int(value),
            None => self.null(),
        }
    }

    /// The null that stands for a missing string.
    #[inline]
    pub(crate) fn null(&mut self) {
        if self.is_resp3() { self.fixed(b"_\r\n") } else { self.fixed(b"$-1\r\n") }
    }

    /// The null that stands for a missing array.
    pub(crate) fn null_array(&mut self) {
        if self.is_resp3() { self.fixed(b"_\r\n") } else { self.fixed(b"*-1\r\n") }
    }

    #[inline]
    pub(crate) fn bulk(&mut self, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        let len = bytes.len();
        if len > SHORT {
            return self.long_bulk(bytes);
        }
        let window = self.window();
        let start = short_header(window, b'$', len as u8);
        copy_short(&mut window[start..start + len], bytes);
        window[start + len..][..2].copy_from_slice(b"\r\n");
        self.len += start + len + 2;
    }

    #[inline]
    pub(crate) fn bulk_or_null(&mut self, bytes: Option<impl AsRef<[u8]>>) {
        match bytes {
            Some(bytes) => self.bulk(bytes),
            None => self.null(),
        }
    }

    /// A bulk string of `len` bytes in all. If it is too long, no chunk is asked for.
    pub(crate) fn bulk_chunks(&mut self, len: usize, chunks: impl IntoIterator<Item: AsRef<[u8]>>) {
        self.header(b'$', len.to_i64());
        if self.reserve(len) {
            chunks.into_iter().for_each(|chunk| self.append(chunk.as_ref()));
            self.fixed(b"\r\n");
        }
    }

    /// An integer as a bulk string, as for a cursor.
    #[inline]
    pub(crate) fn bulk_int(&mut self, value: impl itoa::Integer) {
        self.bulk(itoa::Buffer::new().format(value));
    }

    /// An array of bulk strings.
    #[inline]
    pub(crate) fn bulks<I>(&mut self, items: I)
    where
        I: IntoIterator<Item: AsRef<[u8]>, IntoIter: ExactSizeIterator>,
    {
        let items = items.into_iter();
        self.array(items.len());
        items.for_each(|item| self.bulk(item));
    }

    /// A double; in RESP2, a bulk string.
    #[inline]
    pub(crate) fn double(&mut self, value: f64) {
        self.double_text(DoubleText::new(value).as_bytes());
    }

    /// A double that the caller has formatted.
    #[inline]
    pub(crate) fn double_text(&mut self, text: &[u8]) {
        if self.is_resp3() { self.line(b',', text) } else { self.bulk(text) }
    }

    pub(crate) fn double_or_null(&mut self, value: Option<f64>) {
        match value {
            Some(value) => self.double(value),
            None => self.null(),
        }
    }

    /// A double as a bulk string in both protocols, as in ZSCAN.
    pub(crate) fn bulk_double(&mut self, value: f64) {
        self.bulk(DoubleText::new(value).as_bytes());
    }

    /// Text for people to read; in RESP2, a bulk string.
    pub(crate) fn verbatim(&mut self, text: &str) {
        self.verbatim_lines([text]);
    }

    /// The same, from lines that bring their own line ends.
    pub(crate) fn verbatim_lines(&mut self, lines: impl IntoIterator<Item: AsRef<str>>) {
        let (place, start) = (self.begin(), self.len);
        if self.is_resp3() {
            self.fixed(b"txt:");
        }
        for line in lines {
            self.append(line.as_ref().as_bytes());
            if self.overflowed() {
                return;
            }
        }
        let len = self.len - start;
        self.fixed(b"\r\n");
        self.end(place, if self.is_resp3() { b'=' } else { b'$' }, len);
    }

    /// The header of an array. Its `len` items follow.
    #[inline]
    pub(crate) fn array(&mut self, len: usize) {
        self.header(b'*', len.to_i64());
    }

    /// The header of a message that is not a reply; in RESP2, of an array.
    #[inline]
    pub(crate) fn push(&mut self, len: usize) {
        self.header(if self.is_resp3() { b'>' } else { b'*' }, len.to_i64());
    }

    /// The header of a set; in RESP2, of an array.
    #[inline]
    pub(crate) fn set(&mut self, len: usize) {
        self.header(self.set_marker(), len.to_i64());
    }

    /// The header of a map; in RESP2, of a flat array. Its keys and values follow in turn.
    #[inline]
    pub(crate) fn map(&mut self, pairs: usize) {
        if self.is_resp3() { self.header(b'%', pairs.to_i64()) } else { self.array(2 * pairs) }
    }

    /// The header of a list of pairs, as for WITHSCORES: nested in RESP3, flat in RESP2. Call
    /// [`pair`](Self::pair) before each.
    #[inline]
    pub(crate) fn pairs(&mut self, pairs: usize) {
        self.array(if self.is_resp3() { pairs } else { pairs.saturating_mul(2) });
    }

    #[inline]
    pub(crate) fn pair(&mut self) {
        if self.is_resp3() {
            self.fixed(b"*2\r\n");
        }
    }

    /// Leaves a place for a header whose count is known only after its items are written.
    /// Places that nest must be finished innermost first.
    pub(crate) fn begin(&mut self) -> PendingHeader {
        self.fixed(&[0; PENDING_LEN]);
        PendingHeader(self.len - PENDING_LEN)
    }

    pub(crate) fn end_array(&mut self, place: PendingHeader, len: usize) {
        self.end(place, b'*', len);
    }

    pub(crate) fn end_set(&mut self, place: PendingHeader, len: usize) {
        self.end(place, self.set_marker(), len);
    }

    pub(crate) fn end_pairs(&mut self, place: PendingHeader, pairs: usize) {
        self.end(place, b'*', if self.is_resp3() { pairs } else { 2 * pairs });
    }

    /// Finishes a map; in RESP2, an array whose items the caller has written as arrays of two.
    pub(crate) fn end_nested_map(&mut self, place: PendingHeader, pairs: usize) {
        self.end(place, if self.is_resp3() { b'%' } else { b'*' }, pairs);
    }

    /// Discards a pending header, and all that was written after it.
    pub(crate) fn cancel(&mut self, place: PendingHeader) {
        self.truncate(place.0);
    }

    /// Finishes a whole reply of the SCAN family: the next cursor, then the `len` items.
    pub(crate) fn end_scan(&mut self, place: PendingHeader, cursor: kv::Cursor, len: usize) {
        let (at, items_end) = (place.0, self.len);
        self.array(2);
        self.bulk_int(cursor.0);
        if !self.overflowed() {
            let head_len = self.len - items_end;
            self.buffer[at..self.len].rotate_right(head_len);
            self.end_array(PendingHeader(at + head_len), len);
        }
    }

    fn end(&mut self, PendingHeader(at): PendingHeader, marker: u8, count: usize) {
        let mut digits = itoa::Buffer::new();
        let digits = digits.format(count).as_bytes();
        let extra = digits.len() - 1;
        self.window();
        if self.overflowed() {
            return;
        }
        if extra > 0 {
            self.buffer.copy_within(at + PENDING_LEN..self.len, at + PENDING_LEN + extra);
            self.len += extra;
        }
        frame(&mut self.buffer[at..], marker, digits);
    }

    fn set_marker(&self) -> u8 {
        if self.is_resp3() { b'~' } else { b'*' }
    }

    #[inline]
    fn header(&mut self, marker: u8, value: i64) {
        let window = self.window();
        self.len += match value {
            0..100 => short_header(window, marker, value as u8),
            _ => frame(window, marker, itoa::Buffer::new().format(value).as_bytes()),
        };
    }

    fn line(&mut self, marker: u8, text: &[u8]) {
        self.fixed(&[marker]);
        self.append(text);
        self.fixed(b"\r\n");
    }

    fn long_bulk(&mut self, bytes: &[u8]) {
        self.header(b'$', bytes.len().to_i64());
        self.append(bytes);
        self.fixed(b"\r\n");
    }

    #[inline]
    fn fixed<const N: usize>(&mut self, bytes: &[u8; N]) {
        self.window()[..N].copy_from_slice(bytes);
        self.len += N;
    }

    fn append(&mut self, bytes: &[u8]) {
        if let Some(room) = self.buffer.get_mut(self.len..self.len + bytes.len()) {
            room.copy_from_slice(bytes);
        } else if self.reserve(bytes.len()) {
            self.buffer.truncate(self.len);
            self.buffer.extend_from_slice(bytes);
        } else {
            return;
        }
        self.len += bytes.len();
    }

    #[inline]
    fn window(&mut self) -> &mut [u8; WINDOW] {
        if self.buffer.len() < self.len + WINDOW {
            self.grow();
        }
        self.buffer[self.len..].first_chunk_mut().expect("`grow` leaves a whole window")
    }
}

/// `text` with spaces for its line ends, which would break the framing of a status or an error.
fn one_line(text: &[u8]) -> Vec<u8> {
    text.iter().map(|&byte| if byte == b'\r' || byte == b'\n' { b' ' } else { byte }).collect()
}

/// Writes a header with a count below 100, and returns its length.
#[inline]
fn short_header(window: &mut [u8; WINDOW], marker: u8, count: u8) -> usize {
    if count < 10 {
        window[..4].copy_from_slice(&[marker, b'0' + count, b'\r', b'\n']);
        4
    } else {
        window[..5].copy_from_slice(&[marker, b'0' + count / 10, b'0' + count % 10, b'\r', b'\n']);
        5
    }
}

/// Writes a header with any count, and returns its length.
fn frame(target: &mut [u8], marker: u8, digits: &[u8]) -> usize {
    target[0] = marker;
    copy_short(&mut target[1..][..digits.len()], digits);
    target[1 + digits.len()..][..2].copy_from_slice(b"\r\n");
    digits.len() + 3
}

/// Copies up to [`SHORT`] bytes as two overlapping fixed-size moves, which beats a call of `memcpy`.
#[inline(always)]
fn copy_short(target: &mut [u8], source: &[u8]) {
    #[inline(always)]
    fn ends<const N: usize>(target: &mut [u8], source: &[u8]) {
        let tail = source.len() - N;
        target[..N].copy_from_slice(&source[..N]);
        target[tail..][..N].copy_from_slice(&source[tail..]);
    }
    match source.len() {
        33.. => ends::<32>(target, source),
        16.. => ends::<16>(target, source),
        8.. => ends::<8>(target, source),
        4.. => ends::<4>(target, source),
        2.. => ends::<2>(target, source),
        1 => target[0] = source[0],
        0 => {}
    }
}

/// What can be written as a RESP integer.
pub(crate) trait Integer {
    fn to_i64(self) -> i64;
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Integer for $type {
            /// Unsigned values past `i64::MAX` wrap round, as they do in Redis.
            #[inline]
            fn to_i64(self) -> i64 {
                self as i64
            }
        }
    )*};
}
integers!(bool u8 u16 u32 u64 usize i8 i32 i64 isize);

#[cfg(test)]
mod tests {
    use super::*;

    fn written(protocol: Protocol, write: impl FnOnce(&mut Reply)) -> String {
        let mut out = Reply::new();
        out.open(protocol);
        write(&mut out);
        String::from_utf8(out.as_bytes().to_vec()).unwrap().replace("\r\n", " ")
    }

    #[test]
    fn bulk_strings_of_every_length_are_framed() {
        let text: String = ('!'..='~').cycle().take(9000).collect();
        let (mut out, mut expected) = (Reply::new(), String::new());
        for len in (0..200).chain([9000, 3]) {
            out.bulk(&text[..len]);
            expected += &format!("${len}\r\n{}\r\n", &text[..len]);
        }
        assert_eq!(out.as_bytes(), expected.as_bytes());
    }

    #[test]
    fn resp3_types_fall_back_in_resp2() {
        let write = |out: &mut Reply| {
            out.map(1);
            out.set(100);
            out.null();
            out.null_array();
            out.pairs(1);
            out.pair();
            out.double(1.5);
            out.verbatim("a");
            out.int(i64::MIN);
        };
        let min = i64::MIN;
        assert_eq!(
            written(Protocol::Resp2, write),
            format!("*2 *100 $-1 *-1 *2 $3 1.5 $1 a :{min} ")
        );
        assert_eq!(
            written(Protocol::Resp3, write),
            format!("%1 ~100 _ _ *1 *2 ,1.5 =5 txt:a :{min} ")
        );
    }

    #[test]
    fn a_count_can_follow_its_items() {
        for count in [0, 9, 10, 1000] {
            let text = written(Protocol::Resp2, |out| {
                let (outer, inner) = (out.begin(), out.begin());
                (0..count).for_each(|_| out.int(7));
                out.end_array(inner, count);
                out.end_pairs(outer, 6);
            });
            assert_eq!(text, format!("*12 *{count} {}", ":7 ".repeat(count)));
        }
    }
}
