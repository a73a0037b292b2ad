//! A temporary folder to run `redwork` in.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use kv::{Keyspace, Snapshot};
use tempfile::TempDir;

/// The data folder's name, which every command is given as `--dir`.
pub(crate) const DATA: &str = "data";

pub(crate) struct Workspace(TempDir);

impl Workspace {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// One whose data folder holds what `fill` writes.
    pub(crate) fn with(fill: impl FnOnce(&mut Keyspace) -> kv::Result<()>) -> Self {
        let workspace = Self::new();
        store::rewrite(workspace.path(DATA), |keyspace| anyhow::Ok(fill(keyspace)?)).unwrap();
        workspace
    }

    /// One that has `count` short strings, from `key:0` on.
    pub(crate) fn with_strings(count: usize) -> Self {
        Self::with(|keyspace| {
            (0..count).try_for_each(|number| keyspace.string(format!("key:{number}")).set("ours"))
        })
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        store::load(self.path(DATA)).unwrap().0.snapshot()
    }

    /// Every file of the data folder, to show that nothing has touched it.
    pub(crate) fn data_files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = fs::read_dir(self.path(DATA)).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    }

    /// `redwork` with the words of `line`, and the data folder.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_redwork"));
        command.current_dir(&self.0).args(line.split(' ')).args(["--dir", DATA]);
        command.env_remove("REDWORK_TARGET_PASSWORD");
        command
    }

    pub(crate) fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    /// What a command that has to succeed prints.
    #[track_caller]
    pub(crate) fn succeed(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Checks that a command fails, with `message` among what it prints on standard error.
    #[track_caller]
    pub(crate) fn fail(&self, line: &str, message: &str) -> Output {
        let output = self.run(line);
        let printed = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && printed.contains(message), "{line}: {printed}");
        output
    }
}
