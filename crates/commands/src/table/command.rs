//! One row of the table, as a family declares it.

use super::Keys;
use crate::args::Args;
use crate::context::Context;
use crate::error::Result;

/// Reads the arguments after the command's name, and either writes one reply or fails.
pub(crate) type Handler = fn(&mut Context<'_>, &mut Args<'_>) -> Result;

/// A property of a command.
///
/// ```
/// use commands::table::{self, Flag};
///
/// let blpop = table::find(b"BLPOP").unwrap();
/// assert!(blpop.has(Flag::Write) && blpop.has(Flag::Blocking) && !blpop.has(Flag::Grows));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flag {
    /// It may change data.
    Write,
    /// It reads data and changes none.
    ReadOnly,
    /// It may use more memory, and so is refused above `maxmemory`.
    Grows,
    /// It administers the server.
    Admin,
    /// It may wait for data.
    Blocking,
    /// Its time does not grow with the size of the data, or only as the logarithm.
    Fast,
    /// It is allowed before `AUTH`.
    NoAuth,
    /// It is refused between `MULTI` and `EXEC`.
    NoMulti,
    /// Between `MULTI` and `EXEC` it runs at once instead of being queued.
    Unqueued,
    /// A script may not call it.
    NoScript,
    /// It runs a script.
    RunsScript,
    /// It is allowed while another client's script keeps the server busy.
    AllowBusy,
    /// A RESP2 client may send it while it has subscriptions.
    AllowSubscribed,
    /// It sends a message, which like a write has effects outside its client.
    Publishes,
}

impl Flag {
    /// The flags that `COMMAND INFO` reports, with their names there.
    pub(crate) const NAMED: [(Self, &str); 10] = [
        (Self::Write, "write"),
        (Self::ReadOnly, "readonly"),
        (Self::Grows, "denyoom"),
        (Self::Admin, "admin"),
        (Self::Blocking, "blocking"),
        (Self::Fast, "fast"),
        (Self::NoAuth, "no_auth"),
        (Self::NoMulti, "no_multi"),
        (Self::NoScript, "noscript"),
        (Self::AllowBusy, "allow_busy"),
    ];
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Command {
    pub(super) name: &'static str,
    pub(super) arity: i32,
    pub(super) flags: u16,
    pub(super) cheap: bool,
    pub(super) keys: &'static [Keys],
    pub(super) syntax: &'static str,
    pub(super) summary: &'static str,
    pub(super) handler: Handler,
    pub(super) subcommands: &'static [Command],
}

impl Command {
    /// The `HELP` subcommand, which lists its siblings.
    pub(crate) const HELP: Self =
        Self::new("help", 2, super::help::subcommands).doc("", "Lists the subcommands.");

    /// A command that has no keys and touches no data.
    ///
    /// `name` is in lower case. `arity` counts every word, names included; `-n` means at least `n`.
    pub(crate) const fn new(name: &'static str, arity: i32, handler: Handler) -> Self {
        Self {
            name,
            arity,
            flags: 0,
            cheap: false,
            keys: &[],
            syntax: "",
            summary: "",
            handler,
            subcommands: &[],
        }
    }

    /// A command that reads data. Its key is word 1, unless [`keys`](Self::keys) says otherwise.
    pub(crate) const fn read(name: &'static str, arity: i32, handler: Handler) -> Self {
        Self::new(name, arity, handler).flag(Flag::ReadOnly).keys(Keys::FIRST)
    }

    /// A command that changes data. Its key is word 1, unless [`keys`](Self::keys) says otherwise.
    pub(crate) const fn write(name: &'static str, arity: i32, handler: Handler) -> Self {
        Self::new(name, arity, handler).flag(Flag::Write).keys(Keys::FIRST)
    }

    /// A command whose next word names what to do.
    pub(crate) const fn container(name: &'static str, subcommands: &'static [Self]) -> Self {
        Self::new(name, -2, |cx, _| Err(cx.arity_error())).subcommands(subcommands)
    }

    pub(crate) const fn subcommands(self, subcommands: &'static [Self]) -> Self {
        Self { subcommands, ..self }
    }

    pub(crate) const fn flag(self, flag: Flag) -> Self {
        Self { flags: self.flags | 1 << flag as u16, ..self }
    }

    pub(crate) const fn fast(self) -> Self {
        self.flag(Flag::Fast).cheap()
    }

    /// A command so quick that its repeats in a pipeline are timed together. Unlike
    /// [`fast`](Self::fast), this does not show in `COMMAND INFO`, which follows Redis.
    pub(crate) const fn cheap(self) -> Self {
        Self { cheap: true, ..self }
    }

    pub(crate) const fn grows(self) -> Self {
        self.flag(Flag::Grows)
    }

    pub(crate) const fn no_script(self) -> Self {
        self.flag(Flag::NoScript)
    }

    pub(crate) const fn blocking(self) -> Self {
        self.flag(Flag::Blocking)
    }

    pub(crate) const fn keys(self, keys: &'static [Keys]) -> Self {
        Self { keys, ..self }
    }

    /// `syntax` is what follows the name: keywords in upper case, values in lower case, `[a | b]` for
    /// an optional part, `<a | b>` for a required choice, and `a b [a b ...]` for a repeated one.
    /// `summary` is one sentence.
    pub(crate) const fn doc(self, syntax: &'static str, summary: &'static str) -> Self {
        Self { syntax, summary, ..self }
    }
}
