//! The cache of scripts, and the running of one.

use std::collections::HashMap;
use std::fmt;

use crate::convert::{send_result, until_nul};
use crate::error::{Error, ErrorKind};
use crate::host::Host;
use crate::libraries::Lrand48;
use crate::lua::{self, Raise, Scalar, Slot, Stack, State, StopReason, Value};
use crate::run::Run;
use crate::sandbox;
use crate::sha::Sha;
use crate::shebang::{self, Flags};

/// How many scripts of [`Retention::Recent`] are kept.
const MAX_RECENT: usize = 500;

/// Garbage is collected after a run if there may be more of it than this, and than there is of live
/// data. Lua collects only as it allocates, so an idle server would otherwise keep it.
const MAX_IDLE_GARBAGE: usize = 8 << 20;

// What stays at the bottom of the main stack.
const GLOBALS: Slot = Slot::at(1);
const ERROR_HANDLER: Slot = Slot::at(2);
const KEYS: Slot = Slot::at(3);
const ARGV: Slot = Slot::at(4);
/// The compiled scripts, by [`Script::id`].
const FUNCTIONS: Slot = Slot::at(5);
const RESERVED_SLOTS: usize = 5;

/// A sandboxed Lua, and the scripts that have been loaded into it.
///
/// A script may take up to about 1 MiB of the stack of the thread that runs it.
///
/// ```
/// let mut lua = script::Interpreter::with_memory_limit(16 << 20);
/// let sha = lua.load(b"return ARGV[1]", script::Retention::UntilFlushed)?;
/// assert_eq!((lua.len(), sha), (1, script::Sha::of(b"return ARGV[1]")));
/// // `lua.run(sha, keys, arguments, &mut host)` runs it. `Host` has an example.
/// lua.flush();
/// assert!(lua.is_empty());
/// # Ok::<(), script::Error>(())
/// ```
pub struct Interpreter {
    scripts: HashMap<Sha, Script>,
    /// Started when first needed, and dropped after a stop.
    state: Option<State>,
    memory_limit: usize,
    /// The size of Lua's heap after the last collection between runs.
    live_bytes: usize,
    rng: Lrand48,
    /// Counts loads and runs.
    clock: u64,
}

/// How long a script stays loaded.
///
/// ```
/// use script::Retention::{Recent, UntilFlushed};
///
/// let mut lua = script::Interpreter::new();
/// let (kept, evicted) = (lua.load(b"return 'a'", UntilFlushed)?, lua.load(b"return 'b'", Recent)?);
/// for number in 0..500 {
///     lua.load(format!("return {number}").as_bytes(), Recent)?;
/// }
/// assert!(lua.flags(kept).is_some() && lua.flags(evicted).is_none());
/// # Ok::<(), script::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retention {
    /// Until [`Interpreter::flush`], as for `SCRIPT LOAD`.
    UntilFlushed,
    /// While it is among the 500 such scripts that were used last, as for `EVAL`.
    Recent,
}

struct Script {
    /// Kept so that it can be compiled again in a new state.
    lua: Box<[u8]>,
    flags: Flags,
    retention: Retention,
    id: u64,
    used_at: u64,
}

impl Interpreter {
    /// The default limit on Lua's heap, in bytes, and the highest.
    pub const MEMORY_LIMIT: usize = 1 << 30;

    /// An interpreter with no scripts.
    pub fn new() -> Self {
        Self::with_memory_limit(Self::MEMORY_LIMIT)
    }

    /// An interpreter with a lower limit than [`MEMORY_LIMIT`](Self::MEMORY_LIMIT), in bytes. Compiled
    /// scripts count, and so does garbage, which may take as much as the live values.
    pub fn with_memory_limit(bytes: usize) -> Self {
        Self {
            scripts: HashMap::new(),
            state: None,
            memory_limit: bytes.min(Self::MEMORY_LIMIT),
            live_bytes: 0,
            rng: Lrand48::default(),
            clock: 0,
        }
    }

    /// The number of scripts.
    pub fn len(&self) -> usize {
        self.scripts.len()
    }

    /// Whether there are no scripts.
    pub fn is_empty(&self) -> bool {
        self.scripts.is_empty()
    }

    /// The size of Lua's heap.
    pub fn heap_bytes(&self) -> usize {
        self.state.as_ref().map_or(0, State::heap_bytes)
    }

    /// The flags of a script, if it is loaded.
    pub fn flags(&self, sha: Sha) -> Option<Flags> {
        self.scripts.get(&sha).map(|script| script.flags)
    }

    /// Forgets every script.
    pub fn flush(&mut self) {
        (self.scripts, self.state) = (HashMap::new(), None);
    }

    /// Compiles `source` unless it is loaded already, and returns its name.
    pub fn load(&mut self, source: &[u8], retention: Retention) -> Result<Sha, Error> {
        let sha = Sha::of(source);
        if let Some(script) = self.scripts.get_mut(&sha) {
            if retention == Retention::UntilFlushed {
                script.retention = retention;
            }
            return Ok(sha);
        }
        let (flags, lua) = shebang::split(source)?;
        self.clock += 1;
        let id = self.clock;
        let compiled = started(&mut self.state, self.memory_limit)
            .and_then(|state| state.enter(None, |stack| compile(stack, lua, id)).ok());
        self.finish(compiled, b"")?;
        self.scripts.insert(sha, Script { lua: lua.into(), flags, retention, id, used_at: id });
        if retention == Retention::Recent {
            self.evict();
        }
        Ok(sha)
    }

    /// Runs a script with `keys` as its `KEYS` and `arguments` as its `ARGV`, and hands its result to
    /// `host`. After an error, discard any items that the host has been given.
    pub fn run(
        &mut self,
        sha: Sha,
        keys: &[&[u8]],
        arguments: &[&[u8]],
        host: &mut dyn Host,
    ) -> Result<(), Error> {
        let Some(script) = self.scripts.get_mut(&sha) else {
            let text = b"NOSCRIPT No matching script. Please use EVAL.";
            return Err(Error::new(ErrorKind::NoScript, &[text]));
        };
        self.clock += 1;
        script.used_at = self.clock;
        let run = Run::new(host, self.rng);
        let outcome = started(&mut self.state, self.memory_limit).and_then(|state| {
            let outcome = state.enter(Some(&run), |stack| {
                execute(stack, script, keys, arguments).or_else(|raise| describe(stack, raise))
            });
            if run.touched_collector.get() {
                state.reset_collector();
            }
            outcome.ok()
        });
        self.rng = run.rng.get();
        let place = run
            .error_position
            .get()
            .map(|place| [format!(" script: {sha}, on ").as_bytes(), place, b"."].concat());
        self.finish(outcome, &place.unwrap_or_default())
    }

    /// Tidies up after Lua has been used, and adds `place` to any error. There is no `outcome` if
    /// Lua was stopped.
    fn finish(&mut self, outcome: Option<Result<(), Error>>, place: &[u8]) -> Result<(), Error> {
        let stop = self.state.as_ref().and_then(State::stop);
        if let (Some(outcome), None, Some(state)) = (outcome, stop, &mut self.state) {
            state.enter(None, |stack| stack.truncate(RESERVED_SLOTS));
            if state.heap_bytes()
                > 2 * self.live_bytes + MAX_IDLE_GARBAGE.min(self.memory_limit / 8)
            {
                // The arguments are among the garbage.
                let _ = state.enter(None, |stack| set_arguments(stack, &[], &[]));
                state.collect();
                self.live_bytes = state.heap_bytes();
            }
            return outcome.map_err(|error| Error::new(error.kind(), &[error.text(), place]));
        }
        (self.state, self.live_bytes) = (None, 0);
        Err(if stop == Some(StopReason::Host) {
            let text = b"ERR Script killed by user with SCRIPT KILL...";
            Error::new(ErrorKind::Stopped, &[text, place])
        } else {
            let limit = self.memory_limit;
            let text = format!("ERR the script needs more memory than the limit of {limit} bytes");
            Error::new(ErrorKind::OutOfMemory, &[text.as_bytes()])
        })
    }

    /// Forgets the recent script that was used longest ago, if there are too many.
    fn evict(&mut self) {
        if self.scripts.len() <= MAX_RECENT {
            return;
        }
        let recent = self.scripts.iter().filter(|(_, it)| it.retention == Retention::Recent);
        if recent.clone().count() > MAX_RECENT
            && let Some((&sha, &Script { id, .. })) = recent.min_by_key(|(_, it)| it.used_at)
        {
            self.scripts.remove(&sha);
            if let Some(state) = &mut self.state {
                // It fails only after a stop, and then the next use drops the whole state.
                let _ = state.enter(None, |stack| {
                    stack.push(id as f64)?;
                    stack.push(Scalar::Nil)?;
                    stack.set(FUNCTIONS)
                });
            }
        }
    }
}

impl Default for Interpreter {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Interpreter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Interpreter")
            .field("len", &self.len())
            .field("heap_bytes", &self.heap_bytes())
            .finish_non_exhaustive()
    }
}

/// The state, which is started if need be, unless that takes more than `limit` bytes.
fn started(state: &mut Option<State>, limit: usize) -> Option<&mut State> {
    if state.is_none() {
        let mut new = State::new(limit)?;
        let filled = new.enter(None, |stack| {
            sandbox::open(stack)?;
            stack.push_native(handle_error, 0)?;
            stack.push("KEYS")?;
            stack.push("ARGV")?;
            stack.push_table(0)
        });
        *state = filled.ok().map(|_| new);
    }
    state.as_mut()
}

/// Notes where an error was raised, while its frames are still there, and passes it on.
fn handle_error(stack: &mut Stack<'_>) -> lua::Result<usize> {
    stack.record_error_position();
    Ok(1)
}

/// Pushes `source` as a function, and keeps that under `id`.
fn compile(stack: &mut Stack<'_>, source: &[u8], id: u64) -> lua::Result<Result<(), Error>> {
    if !stack.compile(source, b"@user_script")? {
        let why = stack.to_bytes(stack.top()).unwrap_or_default();
        let start = b"ERR Error compiling script (new function): ";
        return Ok(Err(Error::new(ErrorKind::Compile, &[start, &why])));
    }
    let function = stack.top();
    stack.push(id as f64)?;
    stack.push_copy(function)?;
    stack.set(FUNCTIONS).map(Ok)
}

fn set_arguments(stack: &mut Stack<'_>, keys: &[&[u8]], arguments: &[&[u8]]) -> lua::Result {
    for (name, words) in [(KEYS, keys), (ARGV, arguments)] {
        stack.push_copy(name)?;
        let array = stack.push_table(words.len())?;
        for (index, &word) in words.iter().enumerate() {
            stack.push(word)?;
            stack.set_element(array, index + 1)?;
        }
        stack.set(GLOBALS)?;
    }
    Ok(())
}

fn execute(
    stack: &mut Stack<'_>,
    script: &Script,
    keys: &[&[u8]],
    arguments: &[&[u8]],
) -> lua::Result<Result<(), Error>> {
    set_arguments(stack, keys, arguments)?;
    stack.push(script.id as f64)?;
    let function = stack.look_up(FUNCTIONS)?;
    if stack.get(function).is_nil()
        && let Err(error) = compile(stack, &script.lua, script.id)?
    {
        return Ok(Err(error));
    }
    let (result, len) = (stack.top(), stack.len());
    if !stack.call(result, Some(ERROR_HANDLER))? {
        return runtime_error(stack).map(Err);
    }
    stack.truncate(len);
    send_result(stack, result).map(Ok)
}

/// The reply for an error from outside the script's own code. Fails if that is a stop.
#[cold]
fn describe(stack: &mut Stack<'_>, raise: Raise) -> lua::Result<Result<(), Error>> {
    stack.truncate(RESERVED_SLOTS);
    raise.push(stack)?;
    runtime_error(stack).map(Err)
}

/// The reply for the error value on top.
fn runtime_error(stack: &mut Stack<'_>) -> lua::Result<Error> {
    let top = stack.top();
    if stack.get(top) == Value::Table {
        let field = stack.push_field(top, "err")?;
        let text = stack.to_bytes(field).unwrap_or(b"ERR unknown error".into());
        return Ok(Error::new(ErrorKind::Runtime, &[until_nul(&text)]));
    }
    let text = match stack.get(top) {
        Value::Boolean(value) => value.to_string().into_bytes().into(),
        other => stack.to_bytes(top).unwrap_or(other.type_name().as_bytes().into()),
    };
    Ok(Error::new(ErrorKind::Runtime, &[b"ERR ", until_nul(&text)]))
}
