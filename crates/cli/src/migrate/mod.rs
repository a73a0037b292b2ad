//! `redwork migrate`: a data folder into a running server or cluster.

mod copy;
mod node;
mod target;

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use kv::DatabaseId;
use rdb::Export;
use redis::{ConnectionInfo, IntoConnectionInfo};

use crate::transfer::{IfInUse, Unit, count, list_losses, load, progress_bar};
use copy::{Copier, Counts};
use target::{Settings, Target};

/// Not `REDWORK_PASSWORD`, which would send the password of `redwork serve` to another server.
const PASSWORD_VARIABLE: &str = "REDWORK_TARGET_PASSWORD";

/// Copy a data folder into a running Redis or Valkey, single or Cluster
#[derive(clap::Args)]
pub(crate) struct Options {
    /// The data folder
    #[arg(long)]
    dir: PathBuf,
    // An attribute, since rustdoc would take the brackets for links.
    #[arg(
        long,
        value_name = "URL",
        help = "The server, or any node of the cluster: redis://[USER@]HOST[:PORT]. \
                Put its password in the variable REDWORK_TARGET_PASSWORD"
    )]
    to: String,
    /// Overwrite keys that the server already has
    #[arg(long)]
    replace: bool,
    /// Leave out the state that the server cannot hold, and list it, instead of stopping
    #[arg(long)]
    lossy: bool,
    /// Accept a server that evicts keys when it is full. The run still fails if it evicts any
    #[arg(long)]
    allow_eviction: bool,
    /// How long a server may read or answer nothing. An answer gets a second more for each MiB sent
    #[arg(long, default_value_t = 30, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

pub(crate) fn run(options: &Options) -> Result<ExitCode> {
    let mut target = Target::connect(Settings {
        seed: seed(&options.to)?,
        timeout: Duration::from_secs(options.timeout.into()),
        allow_eviction: options.allow_eviction,
    })?;
    let export = load(&options.dir, target.dialect(), IfInUse::Refuse)
        .with_context(|| format!("nothing was copied to {target}"))?;
    if let (Some(loss), false) = (export.losses().first(), options.lossy) {
        bail!("nothing was copied to {target}: {loss}; --lossy leaves them out");
    }
    let databases =
        Vec::from_iter(DatabaseId::all().filter(|&database| export.records(database).len() > 0));
    // A database that the target lacks stops the copy before it starts.
    databases.iter().try_for_each(|&database| target.select(database))?;

    let bar = progress_bar("copying", Some(export.len() as u64), Unit::Keys);
    let mut counts = Counts::default();
    let copied = databases.into_iter().try_for_each(|database| {
        let (target, replace, counts) = (&mut target, options.replace, &mut counts);
        Copier { target, database, replace, counts }
            .copy(export.records(database).inspect(|_| bar.inc(1)))
    });
    bar.finish_and_clear();
    copied.with_context(|| {
        let (done, all) = (counts.total(), count(export.len() as u64, "key"));
        format!("stopped after {done} of {all}; run the same command to go on")
    })?;
    report(&export, &counts, &target)?;
    Ok(ExitCode::SUCCESS)
}

/// The address and credentials that `--to` means. No message shows `url`, which may hold a password.
fn seed(url: &str) -> Result<ConnectionInfo> {
    let url = if url.contains(":/") { url.to_owned() } else { format!("redis://{url}") };
    let info = url
        .into_connection_info()
        .map_err(node::plain)
        .context("--to is not a usable Redis URL")?;
    // Announcing the client library would take one more permission.
    let mut settings = info.redis_settings().clone().set_skip_set_lib_name();
    ensure!(
        settings.db() == 0,
        "--to must not name a database, because each key goes to the one that it is in"
    );
    let password = env::var_os(PASSWORD_VARIABLE).filter(|password| !password.is_empty());
    if let (None, Some(password)) = (settings.password(), password) {
        let password =
            password.to_str().with_context(|| format!("{PASSWORD_VARIABLE} is not UTF-8"))?;
        settings = settings.set_password(password);
    }
    // Without a password the client would not log in, and would act as the default user.
    if settings.username().is_some() && settings.password().is_none() {
        settings = settings.set_password("");
    }
    Ok(info.set_redis_settings(settings))
}

fn report(export: &Export, counts: &Counts, target: &Target) -> Result<()> {
    let mut out = io::stdout().lock();
    list_losses(export, &mut out)?;
    for (key, conflict) in &counts.conflicts {
        writeln!(out, "not copied: {key} {conflict}")?;
    }
    write!(out, "copied {} to {target}", count(counts.copied, "key"))?;
    if counts.present > 0 {
        write!(out, ", {} already there", counts.present)?;
    }
    writeln!(out)?;
    let conflicts = count(counts.conflicts.len() as u64, "key");
    ensure!(counts.conflicts.is_empty(), "{conflicts} not copied; --replace overwrites such keys");
    Ok(())
}
