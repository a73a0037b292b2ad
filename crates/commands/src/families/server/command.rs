//! COMMAND: the table, as clients read it.

use kv::Pattern;

use crate::engine::resolve;
use crate::families::prelude::*;
use crate::table::syntax::{self, Argument, Form};
use crate::table::{self, Entry, Flag};

pub(super) const COMMAND: Command = Command::new("command", -1, info)
    .subcommands(&[
        Command::new("count", 2, count).doc("", "Counts the commands."),
        Command::new("list", -2, list).doc(
            "[FILTERBY <PATTERN pattern | ACLCAT category | MODULE name>]",
            "Returns the names of commands and subcommands.",
        ),
        Command::new("info", -2, info)
            .doc("[name [name ...]]", "Returns commands' arities, flags and key positions."),
        Command::new("docs", -2, docs)
            .doc("[name [name ...]]", "Returns commands' summaries and arguments."),
        Command::new("getkeys", -3, getkeys)
            .doc("command [argument [argument ...]]", "Picks out the keys of a command."),
        Command::HELP,
    ])
    .doc("", "Describes every command, as COMMAND INFO does.");

fn count(cx: &mut Context<'_>, _: &mut Args<'_>) -> Result {
    cx.out.int(table::commands().len());
    Ok(())
}

fn list(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let mut entries: Vec<_> = table::entries().collect();
    if args.len() == 3 && args.eat("FILTERBY") {
        let filter: fn(&Entry, &[u8]) -> bool = args.one_of::<fn(&Entry, &[u8]) -> bool>(&[
            ("PATTERN", |entry, pattern| Pattern::new(pattern).matches(entry.name().as_bytes())),
            ("ACLCAT", |entry, name| categories(entry).iter().any(|c| c.as_bytes()[1..] == *name)),
            ("MODULE", |_, _| false),
        ])?;
        let wanted = args.bytes()?.to_ascii_lowercase();
        entries.retain(|entry| filter(entry, &wanted));
    }
    args.finish()?;
    cx.out.bulks(entries.iter().map(|entry| entry.name()));
    Ok(())
}

/// The commands that the arguments name, or all of them.
fn named(args: &mut Args<'_>) -> Vec<Option<&'static Entry>> {
    let find =
        |name: &&[u8]| table::entries().find(|e| e.name().as_bytes().eq_ignore_ascii_case(name));
    match args.rest() {
        [] => table::commands().iter().map(Some).collect(),
        names => names.iter().map(find).collect(),
    }
}

fn info(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let entries = named(args);
    cx.out.array(entries.len());
    for entry in entries {
        match entry {
            Some(entry) => write_info(cx.out, entry),
            None => cx.out.null(),
        }
    }
    Ok(())
}

fn write_info(out: &mut Reply, entry: &Entry) {
    let flags = Flag::NAMED.iter().filter(|(flag, _)| entry.has(*flag)).map(|&(_, name)| name);
    let movable = entry.keys().iter().any(|keys| !matches!(keys, Keys::Range { .. }));
    let (first, last, step) = match *entry.keys() {
        [Keys::Range { first, .. }, Keys::Range { last, step, .. }]
        | [Keys::Range { first, last, step }, ..] => (first, last, step),
        _ => (0, 0, 0),
    };
    out.array(10);
    out.bulk(entry.name());
    out.int(entry.arity());
    write_words(out, &flags.chain(movable.then_some("movablekeys")).collect::<Vec<_>>());
    out.int(first);
    out.int(last);
    out.int(step);
    write_words(out, &categories(entry));
    write_words(out, &[]);
    out.set(entry.keys().len());
    entry.keys().iter().for_each(|&keys| write_key_spec(out, entry, keys));
    out.array(entry.subcommands().len());
    entry.subcommands().iter().for_each(|subcommand| write_info(out, subcommand));
}

fn write_words(out: &mut Reply, words: &[&str]) {
    out.set(words.len());
    words.iter().for_each(|word| out.simple(word));
}

fn categories(entry: &Entry) -> Vec<&'static str> {
    let by_flag = [
        (Flag::Write, "@write"),
        (Flag::ReadOnly, "@read"),
        (Flag::Admin, "@admin"),
        (Flag::Blocking, "@blocking"),
    ];
    let by_group = [
        ("bitmap", "@bitmap"),
        ("connection", "@connection"),
        ("generic", "@keyspace"),
        ("hash", "@hash"),
        ("hyperloglog", "@hyperloglog"),
        ("list", "@list"),
        ("pubsub", "@pubsub"),
        ("scripting", "@scripting"),
        ("set", "@set"),
        ("sorted-set", "@sortedset"),
        ("stream", "@stream"),
        ("string", "@string"),
        ("transactions", "@transaction"),
    ];
    let by_flag = by_flag.into_iter().filter_map(|(flag, name)| entry.has(flag).then_some(name));
    let by_group =
        by_group.into_iter().filter_map(|(group, name)| (entry.group() == group).then_some(name));
    by_flag.chain(by_group).chain([if entry.has(Flag::Fast) { "@fast" } else { "@slow" }]).collect()
}

fn write_key_spec(out: &mut Reply, entry: &Entry, keys: Keys) {
    let step = |out: &mut Reply, name: &str, kind: &str, numbers: &[(&str, isize)]| {
        out.bulk(name);
        out.map(2);
        ["type", kind, "spec"].iter().for_each(|word| out.bulk(word));
        out.map(numbers.len() + usize::from(kind == "keyword"));
        if kind == "keyword" {
            ["keyword", "STREAMS"].iter().for_each(|word| out.bulk(word));
        }
        for &(name, number) in numbers {
            out.bulk(name);
            out.int(number);
        }
    };
    out.map(3);
    out.bulk("flags");
    let access = if entry.has(Flag::Write) { "RW" } else { "RO" };
    write_words(out, &[if entry.group() == "pubsub" { "not_key" } else { access }]);
    match keys {
        Keys::Range { first, last, step: stride } => {
            let last = if last < 0 { last } else { last - first as isize };
            step(out, "begin_search", "index", &[("index", first as isize)]);
            step(
                out,
                "find_keys",
                "range",
                &[("lastkey", last), ("keystep", stride as isize), ("limit", 0)],
            );
        }
        Keys::Counted { at, step: stride } => {
            step(out, "begin_search", "index", &[("index", at as isize)]);
            step(
                out,
                "find_keys",
                "keynum",
                &[("keynumidx", 0), ("firstkey", 1), ("keystep", stride as isize)],
            );
        }
        Keys::Streams { from } => {
            step(out, "begin_search", "keyword", &[("startfrom", from as isize)]);
            step(out, "find_keys", "range", &[("lastkey", -1), ("keystep", 1), ("limit", 2)]);
        }
        Keys::SortStore => {
            step(out, "begin_search", "unknown", &[]);
            step(out, "find_keys", "unknown", &[]);
        }
    }
}

fn docs(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    write_docs(cx.out, &named(args).into_iter().flatten().collect::<Vec<_>>());
    Ok(())
}

fn write_docs(out: &mut Reply, entries: &[&Entry]) {
    out.map(entries.len());
    for entry in entries {
        let arguments = syntax::parse(entry.syntax());
        let subcommands: Vec<_> = entry.subcommands().iter().collect();
        out.bulk(entry.name());
        out.map(2 + usize::from(!arguments.is_empty()) + usize::from(!subcommands.is_empty()));
        ["summary", entry.summary(), "group", entry.group()].iter().for_each(|word| out.bulk(word));
        if !arguments.is_empty() {
            write_arguments(out, &arguments);
        }
        if !subcommands.is_empty() {
            out.bulk("subcommands");
            write_docs(out, &subcommands);
        }
    }
}

/// Writes one pair of a map.
fn write_arguments(out: &mut Reply, arguments: &[Argument]) {
    out.bulk("arguments");
    out.array(arguments.len());
    for argument in arguments {
        let (name, kind, nested) = match &argument.form {
            Form::Bare => (argument.token.unwrap_or_default(), "pure-token", None),
            Form::Value(name) => (*name, "string", None),
            Form::Sequence(nested) => ("group", "block", Some(nested)),
            Form::Choice(nested) => ("choice", "oneof", Some(nested)),
        };
        let flags =
            [argument.optional.then_some("optional"), argument.repeated.then_some("multiple")];
        out.map(3 + usize::from(argument.token.is_some()) + usize::from(nested.is_some()));
        ["name", &name.to_lowercase(), "type", kind].iter().for_each(|word| out.bulk(word));
        if let Some(token) = argument.token {
            out.bulk("token");
            out.bulk(token);
        }
        out.bulk("flags");
        write_words(out, &flags.into_iter().flatten().collect::<Vec<_>>());
        if let Some(nested) = nested {
            write_arguments(out, nested);
        }
    }
}

fn getkeys(cx: &mut Context<'_>, args: &mut Args<'_>) -> Result {
    let argv = args.rest();
    let entry = resolve(argv).map_err(|_| "ERR Invalid command specified")?;
    // A shard channel is listed like a key, so that cluster clients can route it, but is not one.
    if entry.keys().is_empty() || entry.group() == "pubsub" {
        return Err("ERR The command has no key arguments".into());
    }
    if !entry.accepts(argv.len()) {
        return Err("ERR Invalid number of arguments specified for command".into());
    }
    let runs: Option<Vec<_>> = entry.keys().iter().map(|keys| keys.positions(argv)).collect();
    let keys: Vec<_> = runs.into_iter().flatten().flatten().map(|at| argv[at]).collect();
    if keys.is_empty() {
        return Err("ERR Invalid arguments specified for command".into());
    }
    cx.out.bulks(keys);
    Ok(())
}
