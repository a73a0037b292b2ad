//! The `redwork` program.

#[cfg(unix)]
mod allocator;
mod analyze;
mod check;
mod compare;
mod export;
mod help;
mod import;
mod logging;
mod migrate;
mod prompt;
mod report;
mod run;
mod serve;
mod storage;
mod transfer;

use std::io::{self, ErrorKind, IsTerminal};
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser, Subcommand};

#[cfg(not(unix))]
#[global_allocator]
static ALLOCATOR: lab::Meter = lab::Meter::new(std::alloc::System);

/// Redis's data structures and commands. With no subcommand, a prompt.
#[derive(Parser)]
#[command(name = "redwork", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    storage: storage::Options,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Options),
    Serve(serve::Options),
    Import(import::Options),
    Export(export::Options),
    Migrate(migrate::Options),
    Check(check::Options),
    Compare(compare::Options),
    Analyze(analyze::Options),
}

fn main() -> ExitCode {
    let Cli { command, storage } =
        Cli::try_parse().unwrap_or_else(|error| with_nearest(error).exit());
    logging::start(match &command {
        Some(Command::Serve(options)) => options.loglevel,
        _ => logging::Level::Warning,
    });
    let result = match command {
        Some(Command::Run(options)) => run::run(&options),
        Some(Command::Serve(options)) => serve::run(options),
        Some(Command::Import(options)) => import::run(&options),
        Some(Command::Export(options)) => export::run(&options),
        Some(Command::Migrate(options)) => migrate::run(&options),
        Some(Command::Check(options)) => check::run(&options),
        Some(Command::Compare(options)) => compare::run(&options),
        Some(Command::Analyze(options)) => analyze::run(&options),
        None if io::stdin().is_terminal() => prompt::run(&storage),
        None => run::standard_input(&storage),
    };
    result.unwrap_or_else(|error| {
        // A reader such as `head` has seen all it wants.
        if error.downcast_ref().is_none_or(|io: &io::Error| io.kind() != ErrorKind::BrokenPipe) {
            eprintln!("redwork: {error:#}");
        }
        ExitCode::from(2)
    })
}

/// Names the nearest option to an unknown one, where clap found none to be similar enough.
fn with_nearest(mut error: clap::Error) -> clap::Error {
    let nearest = || {
        let ContextValue::String(typed) = error.get(ContextKind::InvalidArg)? else { return None };
        let (typed, program) = (typed.strip_prefix("--")?.to_lowercase(), Cli::command());
        let options = program.find_subcommand(std::env::args_os().nth(1)?)?.get_arguments();
        let names = options.filter_map(clap::Arg::get_long);
        names.min_by_key(|name| strsim::damerau_levenshtein(name, &typed)).map(String::from)
    };
    if error.kind() == clap::error::ErrorKind::UnknownArgument
        && error.get(ContextKind::SuggestedArg).is_none()
        && let Some(name) = nearest()
    {
        let tip = format!("the nearest option is '--{name}'").into();
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip]));
    }
    error
}
