//! The trait through which a script reaches anything outside Lua.

use std::ops::ControlFlow;

/// What runs a script's commands and takes its result.
///
/// ```
/// # use {script::*, std::ops::ControlFlow};
/// struct Example(std::time::Instant);
///
/// impl Host for Example {
///     fn poll(&mut self) -> ControlFlow<()> {
///         if self.0.elapsed().as_millis() < 5 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
///     }
/// #   fn call(&mut self, _: &[Argument], _: Protocol) -> &[u8] { b"+OK\r\n" }
/// #   fn reply(&mut self, _: Item) -> ControlFlow<()> { ControlFlow::Continue(()) }
/// }
///
/// let (mut lua, mut host) = (Interpreter::new(), Example(std::time::Instant::now()));
/// let sha = lua.load(b"while true do end", Retention::Recent)?;
/// assert_eq!(lua.run(sha, &[], &[], &mut host).unwrap_err().kind(), ErrorKind::Stopped);
/// # Ok::<(), script::Error>(())
/// ```
pub trait Host {
    /// Runs a command, and returns its reply encoded in `protocol`. There is at least one word.
    fn call(&mut self, words: &[Argument<'_>], protocol: Protocol) -> &[u8];

    /// Takes the next item of the script's result, or refuses it and all that follow.
    fn reply(&mut self, item: Item<'_>) -> ControlFlow<()>;

    /// Says whether the script may go on. It is asked about every thousand instructions, and no
    /// `pcall` can catch the stop.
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
///
/// ```
/// # use {script::*, std::ops::ControlFlow};
/// struct Example(usize);
///
/// impl Host for Example {
///     fn call(&mut self, words: &[Argument], _: Protocol) -> &[u8] {
///         assert_eq!(words, [Argument::Bytes(b"SELECT"), Argument::Number(2.0)]);
///         self.0 += 1;
///         b"+OK\r\n"
///     }
/// #   fn reply(&mut self, _: Item) -> ControlFlow<()> { ControlFlow::Continue(()) }
/// }
///
/// let (mut lua, mut host) = (Interpreter::new(), Example(0));
/// let sha = lua.load(b"redis.call('SELECT', 2)", Retention::Recent)?;
/// lua.run(sha, &[], &[], &mut host)?;
/// assert_eq!(host.0, 1);
/// # Ok::<(), script::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Argument<'a> {
    /// A Lua string.
    Bytes(&'a [u8]),
    /// A Lua number, for the host to format.
    Number(f64),
}

/// The version of RESP in which a script gets replies. `redis.setresp` chooses it.
///
/// ```
/// # use {script::*, std::ops::ControlFlow};
/// struct Example(Vec<Protocol>);
///
/// impl Host for Example {
///     fn call(&mut self, _: &[Argument], protocol: Protocol) -> &[u8] {
///         self.0.push(protocol);
///         b"+PONG\r\n"
///     }
/// #   fn reply(&mut self, _: Item) -> ControlFlow<()> { ControlFlow::Continue(()) }
/// }
///
/// let (mut lua, mut host) = (Interpreter::new(), Example(vec![]));
/// let sha = lua.load(b"redis.call('PING') redis.setresp(3) redis.call('PING')", Retention::Recent)?;
/// lua.run(sha, &[], &[], &mut host)?;
/// assert_eq!(host.0, [Protocol::Resp2, Protocol::Resp3]);
/// # Ok::<(), script::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Protocol {
    /// Every run starts with this one.
    #[default]
    Resp2,
    /// Adds maps, sets, doubles, booleans and one kind of null.
    Resp3,
}

/// A part of a script's result, in the order in which RESP3 writes them.
///
/// ```
/// # use {script::*, std::ops::ControlFlow};
/// struct Example(Vec<String>);
///
/// impl Host for Example {
///     fn reply(&mut self, item: Item) -> ControlFlow<()> {
///         self.0.push(format!("{item:?}"));
///         ControlFlow::Continue(())
///     }
/// #   fn call(&mut self, _: &[Argument], _: Protocol) -> &[u8] { b"+OK\r\n" }
/// }
///
/// let (mut lua, mut host) = (Interpreter::new(), Example(vec![]));
/// let sha = lua.load(b"return {7.9, false}", Retention::Recent)?;
/// lua.run(sha, &[], &[], &mut host)?;
/// assert_eq!(host.0, ["Array(2)", "Integer(7)", "Null"]);
/// # Ok::<(), script::Error>(())
/// ```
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
    /// A table up to its first `nil`. That many values follow.
    Array(usize),
    /// `{map = table}`. That many keys follow, each with its value.
    Map(usize),
    /// `{set = table}`. That many keys follow.
    Set(usize),
}

/// What [`Host::look_up`] found.
///
/// ```
/// # use {script::*, std::ops::ControlFlow};
/// struct Example;
///
/// impl Host for Example {
///     fn look_up(&mut self, _: &[Argument]) -> Lookup {
///         Lookup::Unknown
///     }
/// #   fn call(&mut self, _: &[Argument], _: Protocol) -> &[u8] { b"+OK\r\n" }
/// #   fn reply(&mut self, _: Item) -> ControlFlow<()> { ControlFlow::Continue(()) }
/// }
///
/// let (mut lua, mut host) = (Interpreter::new(), Example);
/// let sha = lua.load(b"return redis.acl_check_cmd('NOSUCH')", Retention::Recent)?;
/// assert!(lua.run(sha, &[], &[], &mut host).unwrap_err().to_string().contains("Invalid command"));
/// # Ok::<(), script::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    /// A command that takes this number of words.
    Found,
    /// A command that takes more words or fewer.
    WrongArity,
    /// No command.
    Unknown,
}

/// The severity of a message from `redis.log`.
///
/// ```
/// # use {script::*, std::ops::ControlFlow};
/// struct Example(Vec<u8>);
///
/// impl Host for Example {
///     fn log(&mut self, level: LogLevel, message: &[u8]) {
///         if level >= LogLevel::Notice {
///             self.0.extend(message);
///         }
///     }
/// #   fn call(&mut self, _: &[Argument], _: Protocol) -> &[u8] { b"+OK\r\n" }
/// #   fn reply(&mut self, _: Item) -> ControlFlow<()> { ControlFlow::Continue(()) }
/// }
///
/// let (mut lua, mut host) = (Interpreter::new(), Example(vec![]));
/// let sha = lua.load(b"redis.log(redis.LOG_DEBUG, 'a') redis.log(redis.LOG_WARNING, 'b')", Retention::Recent)?;
/// lua.run(sha, &[], &[], &mut host)?;
/// assert_eq!(host.0, b"b");
/// # Ok::<(), script::Error>(())
/// ```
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
