//! EVAL and SCRIPT.

mod host;

use std::time::Duration;

use host::ScriptHost;
use script::{Interpreter, Retention, Sha};

use super::prelude::*;
use crate::table::Flag::{AllowBusy, ReadOnly, RunsScript};

const KEYS: &[Keys] = &[Keys::counted(2)];
const BY_SOURCE: &str = "script numkeys [key ...] [arg ...]";
const BY_SHA: &str = "sha1 numkeys [key ...] [arg ...]";

pub(super) static FAMILY: Family = Family {
    group: "scripting",
    commands: &[
        runner("eval", eval).doc(BY_SOURCE, "Runs a Lua script as one step."),
        runner("evalsha", evalsha).doc(BY_SHA, "Runs a script that has been loaded."),
        runner("eval_ro", eval).flag(ReadOnly).doc(BY_SOURCE, "Runs a script that only reads."),
        runner("evalsha_ro", evalsha)
            .flag(ReadOnly)
            .doc(BY_SHA, "Runs a loaded script that only reads."),
        Command::container("script", SUBCOMMANDS).doc("", "Manages scripts."),
    ],
    settings: &[Setting::engine(
        "busy-reply-threshold",
        |s| s.busy_threshold.map_or(0, |threshold| threshold.as_millis() as i64),
        |s, v| s.busy_threshold = (v > 0).then(|| Duration::from_millis(v as u64)),
    )
    .alias("lua-time-limit")],
};

const SUBCOMMANDS: &[Command] = &[
    Command::new("load", 3, load)
        .no_script()
        .doc("script", "Compiles and keeps a script, and returns its SHA-1."),
    Command::new("exists", -3, exists)
        .no_script()
        .doc("sha1 [sha1 ...]", "Says which scripts are loaded."),
    Command::new("flush", -2, flush).no_script().doc("[ASYNC | SYNC]", "Forgets all scripts."),
    Command::new("kill", 2, kill)
        .no_script()
        .flag(AllowBusy)
        .doc("", "Stops the script that keeps the server busy, unless it has written."),
    Command::HELP,
];

const NO_SCRIPT: Error = Error::new("NOSCRIPT No matching script. Please use EVAL.");

const fn runner(name: &'static str, handler: crate::table::Handler) -> Command {
    Command::new(name, -3, handler).no_script().flag(RunsScript).keys(KEYS)
}

/// The engine's scripts.
#[derive(Debug, Default)]
pub(crate) struct Scripts {
    /// Made when first needed, and taken out while a script runs.
    workspace: Option<Box<Workspace>>,
    running: Option<Progress>,
}

#[derive(Debug, Default)]
struct Workspace {
    interpreter: Interpreter,
    /// Takes the reply of each command that a script calls.
    replies: Reply,
}

/// What `SCRIPT KILL` knows of the script that is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Progress {
    OnlyRead,
    Wrote,
    Killed,
}

impl Scripts {
    fn interpreter(&mut self) -> &mut Interpreter {
        &mut self.workspace.get_or_insert_default().interpreter
    }
}

impl From<script::Error> for Error {
    fn from(error: script::Error) -> Self {
        Self::join(&[error.text()])
    }
}

fn eval(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let (source, keys) = (args.bytes()?, keys(args)?);
    let sha = cx.engine.scripts.interpreter().load(source, Retention::Recent)?;
    run(cx, sha, keys, args.rest())
}

fn evalsha(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let name = args.bytes()?;
    if name.len() != 40 {
        return Err(NO_SCRIPT);
    }
    let keys = keys(args)?;
    run(cx, Sha::from_hex(name).ok_or(NO_SCRIPT)?, keys, args.rest())
}

fn keys<'a>(args: &mut Args<'a>) -> Result<&'a [&'a [u8]]> {
    let count = usize::try_from(args.int()?).or(Err("ERR Number of keys can't be negative"))?;
    args.take(count).or(Err("ERR Number of keys can't be greater than number of args".into()))
}

fn run(cx: &mut Context<'_>, sha: Sha, keys: &[&[u8]], arguments: &[&[u8]]) -> Result {
    let mut flags = cx.engine.scripts.interpreter().flags(sha).ok_or(NO_SCRIPT)?;
    let is_read_only = cx.entry.has(ReadOnly);
    if flags.declared && !flags.no_writes {
        if is_read_only {
            return Err("ERR Can not execute a script with write flag using *_ro command.".into());
        }
        cx.ks.check_writable()?;
        if !flags.allow_oom {
            cx.ks.check_memory()?;
        }
    }
    flags.no_writes |= is_read_only;

    cx.atomically_long(|cx| {
        let mut workspace = cx.engine.scripts.workspace.take().ok_or(NO_SCRIPT)?;
        let Workspace { interpreter, replies } = &mut *workspace;
        let (database, start) = (cx.session.database, cx.out.len());
        cx.engine.scripts.running = Some(Progress::OnlyRead);
        let mut host = ScriptHost::new(cx, replies, flags);
        if let Err(error) = interpreter.run(sha, keys, arguments, &mut host) {
            host.fail(start, &error);
        }
        replies.clear();
        cx.engine.scripts = Scripts { workspace: Some(workspace), running: None };
        // A script's SELECT lasts only to its end.
        cx.session.database = database;
        cx.ks.select(database);
        Ok(())
    })
}

fn load(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let sha = cx.engine.scripts.interpreter().load(args.bytes()?, Retention::UntilFlushed)?;
    cx.out.bulk(sha.to_string());
    Ok(())
}

fn exists(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let interpreter = cx.engine.scripts.interpreter();
    cx.out.array(args.len());
    for name in args.rest() {
        cx.out.int(Sha::from_hex(name).and_then(|sha| interpreter.flags(sha)).is_some());
    }
    Ok(())
}

fn flush(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let _ = args.eat("SYNC") || args.eat("ASYNC");
    args.finish().or(Err("ERR SCRIPT FLUSH only support SYNC|ASYNC option"))?;
    cx.engine.scripts.interpreter().flush();
    cx.out.ok();
    Ok(())
}

fn kill(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    match &mut cx.engine.scripts.running {
        None => return Err("NOTBUSY No scripts in execution right now.".into()),
        Some(Progress::Wrote) => {
            return Err(Error::new(
                "UNKILLABLE Sorry the script already executed write commands against the dataset. \
                 You can either wait the script termination or kill the server in a hard way using \
                 the SHUTDOWN NOSAVE command.",
            ));
        }
        Some(progress) => *progress = Progress::Killed,
    }
    cx.out.ok();
    Ok(())
}
