//! The program's log, on standard error.

use std::io;

use tracing::level_filters::LevelFilter;

/// How much to log, under Redis's names.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Level {
    /// Also the settings that were given
    Debug,
    /// Also each connection
    Verbose,
    /// Also the start, loading, snapshots and the stop
    Notice,
    /// Trouble with the disk, memory or clients
    Warning,
    /// No log
    Nothing,
}

pub(crate) fn start(level: Level) {
    let filter = match level {
        Level::Debug => LevelFilter::TRACE,
        Level::Verbose => LevelFilter::DEBUG,
        Level::Notice => LevelFilter::INFO,
        Level::Warning => LevelFilter::WARN,
        Level::Nothing => LevelFilter::OFF,
    };
    // A full disk or a closed terminal may make the report itself fail, which must not be fatal.
    let log = tracing_subscriber::fmt().with_writer(io::stderr).log_internal_errors(false);
    log.with_max_level(filter).with_target(false).init();
}
