//! The `redwork` program, as a user runs it.

mod durability;
#[cfg(target_os = "linux")]
mod full_disk;
mod lab;
mod moving;
mod run;
mod serve;

use std::io::Write;
use std::process::{Command, Stdio};

fn redwork(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_redwork"));
    command.args(arguments).env_remove("REDWORK_PASSWORD");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// The exit status, standard output and standard error of a run.
fn outcome(arguments: &[&str], input: impl AsRef<[u8]>) -> (i32, String, String) {
    let mut child = redwork(arguments).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}
