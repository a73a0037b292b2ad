//! The `redis` table.

use super::{Functions, define, register, return_value};
use crate::convert::{push_reply, until_nul};
use crate::host::{Argument, LogLevel, Lookup, Protocol};
use crate::lua::{Raise, Result, Slot, Stack, Value, number};
use crate::sha::Sha;

const FUNCTIONS: &Functions = &[
    ("call", call),
    ("pcall", pcall),
    ("error_reply", error_reply),
    ("status_reply", status_reply),
    ("sha1hex", sha1hex),
    ("setresp", setresp),
    ("log", log),
    ("acl_check_cmd", acl_check_cmd),
    ("set_repl", set_repl),
    // A script's effects are always what is logged.
    ("replicate_commands", |stack| return_value(stack, true)),
    // As in Redis outside its debugger.
    ("breakpoint", |stack| return_value(stack, false)),
    ("debug", |_| Ok(0)),
];

const REPL_AOF: i32 = 1;
const REPL_ALL: i32 = 3;

const CONSTANTS: &[(&str, i32)] = &[
    ("LOG_DEBUG", 0),
    ("LOG_VERBOSE", 1),
    ("LOG_NOTICE", 2),
    ("LOG_WARNING", 3),
    ("REPL_NONE", 0),
    ("REPL_AOF", REPL_AOF),
    ("REPL_REPLICA", 2),
    ("REPL_SLAVE", 2),
    ("REPL_ALL", REPL_ALL),
    ("REDIS_VERSION_NUM", 0x08_08_00),
];

pub(super) fn push(stack: &mut Stack<'_>) -> Result {
    let table = stack.push_table(0)?;
    register(stack, table, FUNCTIONS, 0)?;
    for &(name, value) in CONSTANTS {
        define(stack, table, name, f64::from(value))?;
    }
    define(stack, table, "REDIS_VERSION", "8.8.0")
}

/// The arguments as the words of a command.
fn words<'s>(stack: &'s Stack<'_>) -> Result<Vec<Argument<'s>>> {
    let len = stack.len();
    if len == 0 {
        return Err(Raise::reply(
            "ERR Please specify at least one argument for this redis lib call",
        ));
    }
    let mut words = Vec::with_capacity(len);
    for at in 1..=len {
        words.push(match stack.get(Slot::at(at)) {
            Value::String(bytes) => Argument::Bytes(bytes),
            Value::Number(value) => Argument::Number(value),
            _ => {
                let text = "ERR Lua redis lib command arguments must be strings or integers";
                return Err(Raise::reply(text));
            }
        });
    }
    Ok(words)
}

fn call(stack: &mut Stack<'_>) -> Result<usize> {
    let run = stack.run()?;
    let mut host = run.host();
    let mut reply = host.call(&words(stack)?, run.protocol.get());
    if let Some(text) = reply.strip_prefix(b"-") {
        return Err(Raise::reply(text.strip_suffix(b"\r\n").unwrap_or(text)));
    }
    // The arguments may have filled the stack.
    stack.truncate(0);
    push_reply(stack, &mut reply).map(|()| 1)
}

fn pcall(stack: &mut Stack<'_>) -> Result<usize> {
    call(stack).or_else(|error| {
        stack.truncate(0);
        error.push(stack).map(|()| 1)
    })
}

/// Returns `{[name] = text}`, where `text` is what `format` makes of the only argument.
fn wrap_text(stack: &mut Stack<'_>, name: &str, format: fn(&[u8]) -> Vec<u8>) -> Result<usize> {
    match stack.argument(1) {
        Value::String(text) if stack.len() == 1 => {
            let text = format(text);
            stack.push_wrapped(name, text.as_slice())
        }
        _ => stack.push_wrapped("err", "ERR wrong number or type of arguments"),
    }
    .map(|()| 1)
}

fn status_reply(stack: &mut Stack<'_>) -> Result<usize> {
    wrap_text(stack, "ok", <[u8]>::to_vec)
}

/// The first word is the error's code, unless it is the only word.
fn error_reply(stack: &mut Stack<'_>) -> Result<usize> {
    wrap_text(stack, "err", |text| {
        let text = until_nul(text.strip_prefix(b"-").unwrap_or(text));
        let (code, mut message) = match text.iter().position(|&byte| byte == b' ') {
            Some(space) => text.split_at(space + 1),
            None => (b"ERR ".as_slice(), text),
        };
        while let [b'\r' | b'\n', rest @ ..] | [rest @ .., b'\r' | b'\n'] = message {
            message = rest;
        }
        [code, message].concat()
    })
}

fn sha1hex(stack: &mut Stack<'_>) -> Result<usize> {
    if stack.len() != 1 {
        return Err(Raise::reply("ERR wrong number of arguments"));
    }
    let sha = Sha::of(&stack.to_bytes(Slot::at(1)).unwrap_or_default());
    return_value(stack, sha.to_string().as_str())
}

/// The only argument of the function `name` as an integer, which is 0 if it is no number.
fn only_integer(stack: &Stack<'_>, name: &str) -> Result<i32> {
    if stack.len() != 1 {
        return Err(Raise::reply(format!("ERR redis.{name}() requires one argument.")));
    }
    Ok(stack.to_number(Slot::at(1)).unwrap_or_default() as i32)
}

fn setresp(stack: &mut Stack<'_>) -> Result<usize> {
    stack.run()?.protocol.set(match only_integer(stack, "setresp")? {
        2 => Protocol::Resp2,
        3 => Protocol::Resp3,
        _ => return Err(Raise::reply("ERR RESP version must be 2 or 3.")),
    });
    Ok(0)
}

fn set_repl(stack: &mut Stack<'_>) -> Result<usize> {
    match only_integer(stack, "set_repl")? {
        REPL_AOF | REPL_ALL => Ok(0),
        0..REPL_ALL => Err(Raise::reply("ERR Every write is logged. Use REPL_AOF or REPL_ALL.")),
        _ => Err(Raise::reply(
            "ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.",
        )),
    }
}

fn log(stack: &mut Stack<'_>) -> Result<usize> {
    if stack.len() < 2 {
        return Err(Raise::reply("ERR redis.log() requires two arguments or more."));
    }
    let level = match stack.to_number(Slot::at(1)).map(number::truncate) {
        Some(0) => LogLevel::Debug,
        Some(1) => LogLevel::Verbose,
        Some(2) => LogLevel::Notice,
        Some(3) => LogLevel::Warning,
        Some(_) => return Err(Raise::reply("ERR Invalid log level.")),
        None => return Err(Raise::reply("ERR First argument must be a number (log level).")),
    };
    let parts = Vec::from_iter((2..=stack.len()).filter_map(|at| stack.to_bytes(Slot::at(at))));
    stack.check_memory(parts.iter().fold(0, |len, part| len.saturating_add(part.len())))?;
    stack.run()?.host().log(level, &parts.join(&b' '));
    Ok(0)
}

fn acl_check_cmd(stack: &mut Stack<'_>) -> Result<usize> {
    let found = stack.run()?.host().look_up(&words(stack)?);
    match found {
        Lookup::Found => return_value(stack, true),
        Lookup::WrongArity => {
            Err(Raise::reply("ERR Wrong number of args for redis.acl_check_cmd()"))
        }
        Lookup::Unknown => Err(Raise::reply("ERR Invalid command passed to redis.acl_check_cmd()")),
    }
}
