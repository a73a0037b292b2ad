//! A script's only way out.

use std::ops::ControlFlow;

/// What runs a script's commands and takes its result.
pub trait Host {
    /// Runs a command, and returns its reply encoded in `protocol`. There is at least one word.
    fn call(&mut self, words: &[Argument<'_>], protocol: Protocol) -> &[u8];

    /// Takes the next item of the script's result, or refuses it and all that follow.
    fn reply(&mut self, item: Item<'_>) -> ControlFlow<()>;

    /// Says whether the script may go on. It is asked about every thousand instructions, and no
    /// `pcall` can catch a refusal.
    fn poll(&mut self) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// Whether `words` are a command, for `redis.acl_check_cmd`.
    fn look_up(&mut self, words: &[Argument<'_>]) -> Lookup {
        let _ = words;
        Lookup::Found
    }

    /// Takes a message from `redis.log`.
    fn log(&mut self, level: LogLevel, message: &[u8]) {
        let _ = (level, message);
    }
}

/// A word of a command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Argument<'a> {
    /// A Lua string.
    Bytes(&'a [u8]),
    /// A Lua number, for the host to spell.
    Number(f64),
}

/// The version of RESP in which a script gets replies. `redis.setresp` chooses it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Protocol {
    /// Every run starts with this one.
    #[default]
    Resp2,
    /// Adds maps, sets, doubles, booleans and one kind of null.
    Resp3,
}

/// A part of a script's result, in the order in which RESP3 writes them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item<'a> {
    /// `nil`, or `false` under RESP2.
    Null,
    /// A boolean, after `redis.setresp(3)`.
    Boolean(bool),
    /// A number without its fraction, or `true` under RESP2.
    Integer(i64),
    /// A string.
    Bulk(&'a [u8]),
    /// `{ok = text}`. The text may hold line ends.
    Status(&'a [u8]),
    /// `{err = text}`. The text may hold line ends.
    Error(&'a [u8]),
    /// `{double = number}`.
    Double(f64),
    /// `{big_number = text}`. The text may hold line ends.
    BigNumber(&'a [u8]),
    /// `{verbatim_string = {format = format, string = text}}`.
    Verbatim {
        /// Such as `txt`, cut or padded to three bytes.
        format: [u8; 3],
        /// The text.
        text: &'a [u8],
    },
    /// A table up to its first `nil`. So many values follow.
    Array(usize),
    /// `{map = table}`. So many keys follow, each with its value.
    Map(usize),
    /// `{set = table}`. So many keys follow.
    Set(usize),
}

/// What [`Host::look_up`] found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    /// A command that takes so many words.
    Found,
    /// A command that takes more words or fewer.
    WrongArity,
    /// No command.
    Unknown,
}

/// How much a message from `redis.log` matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LogLevel {
    /// `redis.LOG_DEBUG`
    Debug,
    /// `redis.LOG_VERBOSE`
    Verbose,
    /// `redis.LOG_NOTICE`
    Notice,
    /// `redis.LOG_WARNING`
    Warning,
}
