//! Error replies.

use std::borrow::Cow;

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

/// The text of an error reply, starting with its code. When a handler returns one, any part of a
/// reply that it has written is discarded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Error(Cow<'static, [u8]>);

impl Error {
    pub(crate) const SYNTAX: Self = Self::new("ERR syntax error");
    pub(crate) const WRONG_TYPE: Self =
        Self::new("WRONGTYPE Operation against a key holding the wrong kind of value");
    pub(crate) const NO_SUCH_KEY: Self = Self::new("ERR no such key");
    pub(crate) const NOT_AN_INTEGER: Self =
        Self::new("ERR value is not an integer or out of range");
    pub(crate) const NOT_POSITIVE: Self = Self::new("ERR value is out of range, must be positive");
    pub(crate) const NOT_A_FLOAT: Self = Self::new("ERR value is not a valid float");
    pub(crate) const STRING_TOO_LONG: Self =
        Self::new("ERR string exceeds maximum allowed size (proto-max-bulk-len)");

    pub(crate) const fn new(text: &'static str) -> Self {
        Self(Cow::Borrowed(text.as_bytes()))
    }

    /// An error that quotes the client's bytes, which need not be UTF-8. As in Redis, each part
    /// ends at its first NUL, and line ends at the very end are dropped.
    pub(crate) fn join(parts: &[&[u8]]) -> Self {
        let parts = parts.iter().flat_map(|part| part.iter().take_while(|&&byte| byte != 0));
        let mut text: Vec<u8> = parts.copied().collect();
        while text.pop_if(|last| b"\r\n".contains(last)).is_some() {}
        Self(text.into())
    }

    /// `name` is in lower case, with `|` before a subcommand.
    pub(crate) fn arity(name: &str) -> Self {
        format!("ERR wrong number of arguments for '{name}' command").into()
    }

    pub(crate) fn invalid_expire_time(name: &str) -> Self {
        format!("ERR invalid expire time in '{name}' command").into()
    }

    pub(crate) fn text(&self) -> &[u8] {
        &self.0
    }

    /// The first word, such as `WRONGTYPE`.
    pub(crate) fn code(&self) -> &[u8] {
        self.0.split(|&byte| byte == b' ').next().unwrap_or_default()
    }
}

impl From<&'static str> for Error {
    fn from(text: &'static str) -> Self {
        Self::new(text)
    }
}

impl From<String> for Error {
    fn from(text: String) -> Self {
        Self(text.into_bytes().into())
    }
}

/// Redis's text for each error. A structure's own errors are converted in the module of its commands.
impl From<kv::Error> for Error {
    #[cold]
    fn from(error: kv::Error) -> Self {
        match error {
            kv::Error::WrongType { .. } => Self::WRONG_TYPE,
            kv::Error::NoSuchKey => Self::NO_SUCH_KEY,
            kv::Error::SameKey => Self::new("ERR source and destination objects are the same"),
            kv::Error::StringTooLong { .. } => Self::STRING_TOO_LONG,
            kv::Error::ComparisonTooLarge { .. } => Self::new(
                "ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len",
            ),
            kv::Error::OutOfMemory { .. } => {
                Self::new("OOM command not allowed when used memory > 'maxmemory'.")
            }
            kv::Error::NotAnInteger => Self::NOT_AN_INTEGER,
            kv::Error::NotAFloat => Self::NOT_A_FLOAT,
            kv::Error::Overflow => Self::new("ERR increment or decrement would overflow"),
            kv::Error::NotFinite => Self::new("ERR increment would produce NaN or Infinity"),
            kv::Error::List(error) => error.into(),
            kv::Error::SortedSet(error) => error.into(),
            kv::Error::Stream(error) => error.into(),
            kv::Error::Sketch(error) => error.into(),
            kv::Error::Log(error) => {
                format!("MISCONF Errors writing to the AOF file: {error}").into()
            }
            kv::Error::Unstored(_) => format!("UNSTORED {error}").into(),
            other => format!("ERR {other}").into(),
        }
    }
}
