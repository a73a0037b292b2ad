//! Traits through which commands reach I/O, which this crate does not do itself.

use std::fmt;

use kv::{Keyspace, Timestamp};

/// What the program that embeds an [`Engine`](super::Engine) provides: statistics of the process, and
/// storage. `()` provides neither.
///
/// ```
/// #[derive(Debug)]
/// struct App;
///
/// impl commands::Host for App {
///     fn resident_bytes(&self) -> Option<usize> {
///         Some(4096)
///     }
/// }
///
/// let mut console = commands::Console::with_host(kv::Db::new(), App);
/// assert!(console.run(&["INFO", "memory"]).to_string().contains("used_memory_rss:4096"));
/// ```
pub trait Host: fmt::Debug + Send {
    /// More names and values for the section of `INFO` with this title, such as `CPU`.
    fn figures(&self, section: &str) -> Vec<(&'static str, String)> {
        let _ = section;
        Vec::new()
    }

    /// The physical memory that the process takes, in bytes.
    fn resident_bytes(&self) -> Option<usize> {
        None
    }

    /// The bytes of all the blocks that the process has allocated, if its allocator counts them.
    fn allocated_bytes(&self) -> Option<usize> {
        None
    }

    /// Where the keyspace is stored, if anywhere.
    fn storage(&self) -> Option<&dyn Storage> {
        None
    }
}

impl Host for () {}

/// What `SAVE` and its relatives need of a store.
///
/// ```
/// use commands::{Console, Host, LastSave, Storage};
///
/// #[derive(Debug)]
/// struct FullDisk;
///
/// impl Storage for FullDisk {
///     fn save(&self, _: &mut kv::Keyspace) -> Result<bool, String> {
///         Err("the disk is full".into())
///     }
///     // ...
/// #   fn sync_policy(&self) -> &'static str { "no" }
/// #   fn save_in_background(&self) {}
/// #   fn is_saving(&self) -> bool { false }
/// #   fn last_save(&self) -> LastSave { LastSave::new(kv::Timestamp::from_millis(0), 0) }
/// }
///
/// impl Host for FullDisk {
///     fn storage(&self) -> Option<&dyn Storage> {
///         Some(self)
///     }
/// }
///
/// let mut console = Console::with_host(kv::Db::new(), FullDisk);
/// assert_eq!(console.run(&["SAVE"]).to_string(), "(error) ERR the disk is full");
/// ```
pub trait Storage {
    /// The value of the setting `appendfsync`.
    fn sync_policy(&self) -> &'static str;

    /// Writes a snapshot of `keyspace`, or returns `false` if one is under way.
    fn save(&self, keyspace: &mut Keyspace) -> Result<bool, String>;

    /// Has a snapshot written on another thread, after any that is under way.
    fn save_in_background(&self);

    /// Whether a snapshot is under way.
    fn is_saving(&self) -> bool;

    /// The latest snapshot, or else the opening of the store.
    fn last_save(&self) -> LastSave;
}

/// When a snapshot was taken.
///
/// ```
/// let mut keyspace = kv::Keyspace::new();
/// let saved = commands::LastSave::new(keyspace.now(), keyspace.changes());
/// keyspace.string("greeting").set("hello")?;
/// assert_eq!(keyspace.changes() - saved.changes, 1); // INFO's `rdb_changes_since_last_save`
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LastSave {
    /// The time.
    pub time: Timestamp,
    /// The keyspace's [`changes`](Keyspace::changes) then.
    pub changes: u64,
}

impl LastSave {
    /// A snapshot taken at `time`, after so many `changes`.
    pub const fn new(time: Timestamp, changes: u64) -> Self {
        Self { time, changes }
    }
}
