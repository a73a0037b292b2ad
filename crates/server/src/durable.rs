//! Connects `SAVE`, `BGSAVE` and `INFO persistence` to a store.

use commands::{Host, LastSave, Storage};
use kv::Keyspace;
use store::{Store, SyncPolicy};

use crate::process::Process;

/// The [`Host`] of an engine or a console whose keyspace is in a [`Store`].
///
/// ```
/// # #[cfg(unix)] {
/// let folder = tempfile::tempdir()?;
/// let store = store::open(folder.path())?;
/// let mut console = commands::Console::with_host(kv::Db::clone(&store), server::Durable::from(store));
/// console.run(&["SET", "greeting", "hello"]);
/// assert_eq!(console.run(&["SAVE"]).to_string(), "OK");
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Durable(Store);

impl Durable {
    /// The value of Redis's setting `appendfsync` that stands for `policy`.
    pub fn appendfsync(policy: SyncPolicy) -> &'static str {
        match policy {
            SyncPolicy::Always => "always",
            SyncPolicy::Never => "no",
            _ => "everysec",
        }
    }
}

impl From<Store> for Durable {
    fn from(store: Store) -> Self {
        Self(store)
    }
}

impl Host for Durable {
    fn figures(&self, section: &str) -> Vec<(&'static str, String)> {
        if section != "Persistence" {
            return Process.figures(section);
        }
        let status = self.0.status();
        let saving = u8::from(status.saving).to_string();
        let outcome =
            |failure: &Option<String>| if failure.is_some() { "err" } else { "ok" }.to_owned();
        vec![
            ("rdb_bgsave_in_progress", saving.clone()),
            ("rdb_last_bgsave_status", outcome(&status.save_failure)),
            ("rdb_saves", status.saves.to_string()),
            ("aof_rewrite_in_progress", saving),
            ("aof_last_bgrewrite_status", outcome(&status.save_failure)),
            ("aof_last_write_status", outcome(&status.log_failure)),
            ("aof_current_size", (status.snapshot_bytes + status.log_bytes).to_string()),
            ("aof_base_size", status.snapshot_bytes.to_string()),
        ]
    }

    fn resident_bytes(&self) -> Option<usize> {
        Process.resident_bytes()
    }

    fn allocated_bytes(&self) -> Option<usize> {
        Process.allocated_bytes()
    }

    fn storage(&self) -> Option<&dyn Storage> {
        Some(self)
    }
}

impl Storage for Durable {
    fn sync_policy(&self) -> &'static str {
        Self::appendfsync(self.0.sync_policy())
    }

    fn save(&self, keyspace: &mut Keyspace) -> Result<bool, String> {
        self.0.save_locked(keyspace).map_err(|error| error.to_string())
    }

    fn save_in_background(&self) {
        self.0.save_in_background();
    }

    fn is_saving(&self) -> bool {
        self.0.status().saving
    }

    fn last_save(&self) -> LastSave {
        let status = self.0.status();
        LastSave::new(status.last_save.into(), status.changes_at_last_save)
    }
}
