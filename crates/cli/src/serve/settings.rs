//! The settings of `CONFIG SET` on the command line: `--maxmemory 1gb`, or `--config maxmemory=1gb`.

use anyhow::{Result, anyhow};
use clap::{Arg, ArgAction, ArgMatches, Command};
use commands::SettingError;

const PAIRS: &str = "config";

/// The settings that have an option with a type and a text of its own.
const OWN_OPTIONS: [&str; 2] = ["appendfsync", "requirepass"];

/// The settings that were given, in their order, so that the last one holds.
pub(super) struct Settings(Vec<Given>);

struct Given {
    /// How an error names it.
    option: String,
    name: String,
    value: String,
}

fn option_names() -> impl Iterator<Item = &'static str> {
    commands::setting_names().filter(|name| !OWN_OPTIONS.contains(name))
}

impl Settings {
    pub(super) fn apply(
        &self,
        keyspace: &mut kv::Config,
        engine: &mut server::Settings,
    ) -> Result<()> {
        for Given { option, name, value } in &self.0 {
            commands::configure(keyspace, engine, name, value)
                .map_err(|error| anyhow!("{option}: {error}{}", advice(name, &error)))?;
            if name != "requirepass" {
                tracing::trace!("{name} is set to {value:?}");
            }
        }
        Ok(())
    }
}

fn advice(name: &str, error: &SettingError) -> String {
    match name {
        "appendonly" => "; the log is on unless --in-memory is given".into(),
        "save" => "; a snapshot is taken whenever the log has outgrown the last".into(),
        "appendfsync" | "bind" | "dir" | "loglevel" | "port" | "unixsocket" | "unixsocketperm" => {
            format!("; use --{name}")
        }
        _ if *error == SettingError::Unknown => commands::setting_names()
            .min_by_key(|known| strsim::damerau_levenshtein(known, name))
            .map_or_else(String::new, |nearest| format!("; the nearest is {nearest}")),
        _ => String::new(),
    }
}

fn parse_pair(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_ascii_lowercase(), value.into()))
}

impl clap::Args for Settings {
    fn augment_args(command: Command) -> Command {
        let pairs = Arg::new(PAIRS)
            .long(PAIRS)
            .value_name("NAME=VALUE")
            .value_parser(parse_pair)
            .action(ArgAction::Append)
            .help("A setting as for CONFIG SET; each is also an option, as in --maxmemory 2gb");
        let option = |name| {
            let option = Arg::new(name).long(name).value_name("VALUE").action(ArgAction::Append);
            option.num_args(1..).allow_negative_numbers(true).hide(true)
        };
        let list = String::from_iter(option_names().map(|name| format!("\n      --{name}")));
        let help = format!("Settings, each of which takes a value:{list}");
        command.arg(pairs).args(option_names().map(option)).after_long_help(help)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Settings {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        let pairs = matches.get_many::<(String, String)>(PAIRS).into_iter().flatten().cloned();
        for ((name, value), at) in pairs.zip(matches.indices_of(PAIRS).into_iter().flatten()) {
            given.push((at, Given { option: format!("--{PAIRS} {name}"), name, value }));
        }
        for name in option_names() {
            let mut places = matches.indices_of(name).into_iter().flatten();
            // As for redis-server, the words up to the next option are one value.
            for words in matches.get_occurrences::<String>(name).into_iter().flatten() {
                let words = Vec::from_iter(words.map(String::as_str));
                let (option, value) = (format!("--{name}"), words.join(" "));
                let at = places.nth(words.len() - 1).unwrap_or_default();
                given.push((at, Given { option, name: name.into(), value }));
            }
        }
        given.sort_by_key(|(at, _)| *at);
        Ok(Self(given.into_iter().map(|(_, setting)| setting).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.extend(Self::from_arg_matches(matches)?.0);
        Ok(())
    }
}
