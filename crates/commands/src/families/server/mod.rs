//! The server as a whole.

mod command;
mod config;
mod info;
mod save;
mod slowlog;

use std::time::{SystemTime, UNIX_EPOCH};

use super::prelude::*;
use crate::args::database;
use crate::context::Caller;
use crate::table::Flag::{Admin, AllowBusy, NoMulti};

pub(super) static FAMILY: Family = Family {
    group: "server",
    commands: &[
        Command::read("dbsize", 1, dbsize)
            .fast()
            .keys(Keys::NONE)
            .doc("", "Counts the keys of the database."),
        Command::write("flushdb", -1, flushdb).keys(Keys::NONE).doc(
            "[ASYNC | SYNC]",
            "Removes all keys of the database, and frees them in the background.",
        ),
        Command::write("flushall", -1, flushall).keys(Keys::NONE).doc(
            "[ASYNC | SYNC]",
            "Removes all keys of all databases, and frees them in the background.",
        ),
        Command::write("swapdb", 3, swapdb)
            .fast()
            .keys(Keys::NONE)
            .doc("database database", "Exchanges the keys of two databases."),
        Command::new("time", 1, time)
            .fast()
            .doc("", "Returns the Unix time as seconds and microseconds."),
        Command::new("info", -1, info::info)
            .doc("[section [section ...]]", "Returns figures about the server."),
        Command::new("role", 1, role)
            .no_script()
            .fast()
            .doc("", "Says that this is a master with no replicas."),
        Command::new("monitor", 1, monitor)
            .no_script()
            .flag(Admin)
            .doc("", "Sends this client a line for each command that runs."),
        command::COMMAND,
        Command::container("config", config::SUBCOMMANDS).doc("", "Reads and changes settings."),
        Command::container("slowlog", slowlog::SUBCOMMANDS)
            .doc("", "Shows the latest slow commands."),
        Command::container("memory", MEMORY).doc("", "Tells how much memory data takes."),
        Command::container("function", FUNCTION)
            .doc("", "Serves test harnesses that clear functions, of which there are none."),
        Command::new("save", 1, save::save)
            .no_script()
            .flag(Admin)
            .flag(NoMulti)
            .doc("", "Writes a snapshot while all clients wait."),
        Command::new("bgsave", -1, save::bgsave)
            .no_script()
            .flag(Admin)
            .doc("[SCHEDULE]", "Writes a snapshot in the background."),
        Command::new("bgrewriteaof", 1, save::bgrewriteaof)
            .no_script()
            .flag(Admin)
            .doc("", "Replaces the log with a snapshot, as BGSAVE does."),
        Command::new("lastsave", 1, save::lastsave)
            .fast()
            .doc("", "Returns the Unix time of the latest snapshot."),
        Command::new("shutdown", -1, shutdown)
            .no_script()
            .flag(AllowBusy)
            .flag(Admin)
            .flag(NoMulti)
            .doc("[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]", "Stops the server."),
    ],
    settings: config::SETTINGS,
};

const MEMORY: &[Command] = &[
    Command::read("usage", -3, memory_usage).keys(Keys::SECOND).doc("key [SAMPLES count]", "Returns the bytes allocated for a key and its value. The figure is exact, whatever the samples."),
    Command::HELP,
];

const FUNCTION: &[Command] = &[
    Command::write("flush", -2, function_flush)
        .no_script()
        .keys(Keys::NONE)
        .doc("[ASYNC | SYNC]", "Succeeds, as there are no functions to remove."),
    Command::HELP,
];

fn dbsize(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    cx.out.int(cx.ks.len());
    Ok(())
}

/// Either way, the keys are gone and uncounted by the time of the reply.
fn flush_mode(args: &mut Args<'_>) -> Result {
    let _ = args.eat("ASYNC") || args.eat("SYNC");
    args.finish()
}

fn flushdb(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    flush_mode(args)?;
    cx.ks.clear()?;
    cx.out.ok();
    Ok(())
}

fn flushall(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    flush_mode(args)?;
    cx.ks.clear_all()?;
    cx.out.ok();
    Ok(())
}

fn swapdb(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let first = args.int_or(i32::MIN.into()..=i32::MAX.into(), "ERR invalid first DB index")?;
    let second = args.int_or(i32::MIN.into()..=i32::MAX.into(), "ERR invalid second DB index")?;
    cx.ks.swap(database(first)?, database(second)?)?;
    cx.out.ok();
    Ok(())
}

fn time(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    cx.out.array(2);
    cx.out.bulk_int(now.as_secs());
    cx.out.bulk_int(now.subsec_micros());
    Ok(())
}

fn role(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    cx.out.array(3);
    cx.out.bulk("master");
    cx.out.int(0);
    cx.out.array(0);
    Ok(())
}

/// As in Redis, a second `MONITOR` has no reply.
fn monitor(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    if cx.caller != Caller::Client {
        return Err("ERR MONITOR isn't allowed for DENY BLOCKING client".into());
    }
    cx.check_has_other_clients()?;
    if !cx.session.is_monitor {
        cx.engine.add_monitor(cx.session);
        cx.out.ok();
    }
    Ok(())
}

fn memory_usage(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let key = args.bytes()?;
    while !args.is_empty() {
        if !args.eat("SAMPLES") || args.int()? < 0 {
            return Err(Error::SYNTAX);
        }
    }
    cx.out.int_or_null(cx.ks.key(key).heap_bytes());
    Ok(())
}

fn function_flush(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    if args.len() > 1 {
        return Err(args.subcommand_error());
    }
    flush_mode(args).map_err(|_| "ERR FUNCTION FLUSH only supports SYNC|ASYNC option")?;
    cx.out.ok();
    Ok(())
}

/// There is no reply: the connection closes.
fn shutdown(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    if args.eat("ABORT") {
        return args.finish().and(Err("ERR No shutdown in progress.".into()));
    }
    let (mut save, mut no_save, mut force) = (false, false, false);
    while let Some(keyword) = args.keyword() {
        match keyword.upper() {
            b"SAVE" if !no_save => save = true,
            // The log is synced in any case, and no snapshot is the default.
            b"NOSAVE" if !save => no_save = true,
            b"FORCE" => force = true,
            // There are no replicas to wait for.
            b"NOW" => {}
            _ => return Err(Error::SYNTAX),
        }
    }
    if save {
        save::save_now(cx.engine, cx.ks)
            .or_else(|error| if force { Ok(()) } else { Err(error) })?;
    }
    if !cx.session.is_only_client {
        tracing::info!("client {} sent SHUTDOWN", cx.session.label());
    }
    cx.engine.shutdown_requested = true;
    cx.session.closing = true;
    Ok(())
}
