//! The globals that a script sees.
//!
//! Stock Lua has no read-only tables. So a script gets an empty *proxy* in place of the globals and
//! of each library: reads fall through to the real table, and writes raise an error. The registry
//! maps each proxy to its real table. The few stock functions that bypass metatables have a guard,
//! and so do those that could overflow the thread's stack.

use crate::libraries::{self, base};
use crate::lua::{Guard, Raise, Result, Scalar, Slot, Stack, Value};

const READ_ONLY: &str = "Attempt to modify a readonly table";

/// The matcher recurses once for each `?`, `*`, `+`, `-` and parenthesis of a pattern, with no limit.
const MAX_PATTERN_OPERATORS: usize = 1000;

/// They reach files, the output, other functions' globals or finalizers.
const REMOVED: [&str; 6] = ["dofile", "loadfile", "print", "getfenv", "setfenv", "newproxy"];

/// Lua makes these messages where nothing would catch a failed allocation, which would end the
/// process or skip a Rust frame. A string that exists already takes no allocation.
const KEPT_MESSAGES: [&str; 2] = ["C stack overflow", "error in error handling"];

const GLOBAL_GUARDS: &[(&str, Guard)] = &[
    ("rawset", refuse_proxy),
    ("setmetatable", refuse_proxy),
    ("rawget", read_through_proxy),
    ("next", read_through_proxy),
    ("collectgarbage", |stack| stack.run().map(|run| run.touched_collector.set(true))),
];

const STRING_GUARDS: &[(&str, Guard)] = &[
    ("find", |stack| if stack.argument(4).is_true() { Ok(()) } else { check_pattern(stack) }),
    ("match", check_pattern),
    ("gmatch", check_pattern),
    ("gfind", check_pattern),
    // It calls back into Lua with a large buffer in its frame.
    ("gsub", |stack| stack.check_depth().and_then(|()| check_pattern(stack))),
];

/// Each coroutine counts its own instructions, so a tree of short ones would never reach the hook.
const COROUTINE_GUARDS: &[(&str, Guard)] =
    &[("create", |stack| stack.poll()), ("wrap", |stack| stack.poll())];

/// Sets up the globals of a new state, and pushes their real table.
pub(crate) fn open(stack: &mut Stack<'_>) -> Result {
    stack.open_libraries()?;
    stack.push_copy(Slot::GLOBALS)?;
    let (globals, len) = (stack.top(), stack.len());
    for name in REMOVED {
        libraries::define(stack, globals, name, Scalar::Nil)?;
    }
    for message in KEPT_MESSAGES {
        libraries::define(stack, Slot::REGISTRY, message, true)?;
    }
    stack.push_field(globals, "next")?;
    stack.set_field(Slot::REGISTRY, base::STOCK_NEXT)?;
    guard(stack, globals, GLOBAL_GUARDS)?;
    stack.push_field(globals, "next")?;
    stack.set_field(Slot::REGISTRY, base::GUARDED_NEXT)?;

    let string = stack.push_field(globals, "string")?;
    libraries::define(stack, string, "dump", Scalar::Nil)?;
    guard(stack, string, STRING_GUARDS)?;
    let table = stack.push_field(globals, "table")?;
    guard(stack, table, &[("insert", refuse_proxy)])?;
    let coroutine = stack.push_field(globals, "coroutine")?;
    guard(stack, coroutine, COROUTINE_GUARDS)?;
    libraries::open(stack, globals)?;

    for name in ["string", "table", "math", "coroutine"].iter().chain(libraries::NAMES) {
        let library = stack.push_field(globals, name)?;
        push_proxy(stack, library)?;
        stack.set_field(globals, name)?;
        stack.pop();
    }
    stack.push("")?;
    if let Some(metatable) = stack.push_metatable(stack.top())? {
        let shown = stack.push_table(0)?;
        stack.push_field(globals, "string")?;
        stack.set_field(shown, "__index")?;
        push_proxy(stack, shown)?;
        stack.set_field(metatable, "__metatable")?;
    }

    let metatable = stack.push_table(0)?;
    libraries::register(stack, metatable, &[("__index", missing_global)], 0)?;
    stack.set_metatable(globals)?;
    let proxy = push_proxy(stack, globals)?;
    stack.push_copy(proxy)?;
    stack.set_field(globals, "_G")?;
    stack.replace(Slot::GLOBALS);
    stack.truncate(len);
    Ok(())
}

fn guard(stack: &mut Stack<'_>, table: Slot, guards: &[(&str, Guard)]) -> Result {
    guards.iter().try_for_each(|&(name, guard)| {
        stack.push_field(table, name)?;
        stack.guard_top(guard)?;
        stack.set_field(table, name)
    })
}

fn push_proxy(stack: &mut Stack<'_>, real: Slot) -> Result<Slot> {
    let (proxy, metatable) = (stack.push_table(0)?, stack.push_table(0)?);
    stack.push_copy(real)?;
    stack.set_field(metatable, "__index")?;
    libraries::register(
        stack,
        metatable,
        &[("__newindex", |_| Err(Raise::message(READ_ONLY)))],
        0,
    )?;
    // `getmetatable` returns this field instead of the metatable.
    stack.push_copy(proxy)?;
    stack.set_field(metatable, "__metatable")?;
    stack.set_metatable(proxy)?;
    stack.push_copy(proxy)?;
    stack.push_copy(real)?;
    stack.set(Slot::REGISTRY)?;
    Ok(proxy)
}

/// If the first argument is a proxy, pushes its real table.
#[inline]
fn push_real_table(stack: &mut Stack<'_>) -> Result<bool> {
    if stack.push_metatable(Slot::at(1))?.is_none() {
        return Ok(false);
    }
    stack.pop();
    stack.push_copy(Slot::at(1))?;
    let real = stack.look_up(Slot::REGISTRY)?;
    let is_proxy = stack.get(Slot::at(1)) == Value::Table && stack.get(real) == Value::Table;
    if !is_proxy {
        stack.pop();
    }
    Ok(is_proxy)
}

fn refuse_proxy(stack: &mut Stack<'_>) -> Result {
    if push_real_table(stack)? { Err(Raise::bare(READ_ONLY)) } else { Ok(()) }
}

fn read_through_proxy(stack: &mut Stack<'_>) -> Result {
    if push_real_table(stack)? {
        stack.replace(Slot::at(1));
    }
    Ok(())
}

fn check_pattern(stack: &mut Stack<'_>) -> Result {
    if let Value::String(pattern) = stack.argument(2)
        && pattern.len() > MAX_PATTERN_OPERATORS
        && pattern.iter().filter(|byte| b"?*+-()".contains(byte)).count() > MAX_PATTERN_OPERATORS
    {
        return Err(Raise::message("pattern too complex"));
    }
    Ok(())
}

fn missing_global(stack: &mut Stack<'_>) -> Result<usize> {
    Err(match stack.to_bytes(Slot::at(2)) {
        Some(name) => Raise::message(
            [b"Script attempted to access nonexistent global variable '", &*name, b"'"].concat(),
        ),
        None => {
            Raise::message("Second argument to luaProtectedTableError must be a string or number")
        }
    })
}
