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

use clap::{Parser, Subcommand};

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
    let Cli { command, storage } = Cli::parse();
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
