//! Why a script was not loaded, or did not finish.

use std::fmt;

/// A script's failure, worded as Redis's error reply.
///
/// ```
/// let error = script::Interpreter::new().load(b"return (", script::Retention::Recent).unwrap_err();
/// assert!(error.text().starts_with(b"ERR Error compiling script"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    text: Vec<u8>,
}

/// What kind of failure an [`Error`] is.
///
/// ```
/// let result = script::Interpreter::new().load(b"#!python\npass", script::Retention::Recent);
/// assert_eq!(result.unwrap_err().kind(), script::ErrorKind::Shebang);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No script has that SHA-1.
    NoScript,
    /// The `#!` line is malformed.
    Shebang,
    /// The source is not Lua, or is too long.
    Compile,
    /// The script raised an error, or a command that it called did.
    Runtime,
    /// The interpreter reached its limit on memory.
    OutOfMemory,
    /// The [host](crate::Host) stopped the script.
    Stopped,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, parts: &[&[u8]]) -> Self {
        Self { kind, text: parts.concat() }
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The text of the error reply, starting with its code. It may quote any bytes.
    pub fn text(&self) -> &[u8] {
        &self.text
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        String::from_utf8_lossy(&self.text).fmt(f)
    }
}

impl std::error::Error for Error {}
