//! Settings that concern clients and not data.

use std::fmt;
use std::time::Duration;

use super::OutputLimit;

/// The engine's settings. `CONFIG SET` changes them under the names given here.
///
/// ```
/// let mut settings = commands::Settings::default();
/// settings.max_clients = 1;
///
/// let (mut engine, waker) = (commands::Engine::new(settings), std::task::Waker::noop());
/// assert!(engine.open(None, waker.clone()).is_some());
/// assert!(engine.open(None, waker.clone()).is_none());
/// ```
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// `requirepass`: what clients must send with `AUTH`.
    pub password: Option<Vec<u8>>,
    /// Whether `CONFIG SET` is refused if it would take the password away.
    pub password_required: bool,
    /// `maxclients`: the most connections at one time.
    pub max_clients: usize,
    /// `client-query-buffer-limit`: the most bytes that a client may have sent that have not run.
    pub max_pending_input: usize,
    /// The `pubsub` class of `client-output-buffer-limit`, which holds for monitors too.
    pub subscriber_limit: OutputLimit,
    /// `busy-reply-threshold`: how long a script may run before other clients are told `BUSY`, if
    /// they ever are.
    pub busy_threshold: Option<Duration>,
    /// `slowlog-log-slower-than`: how long a command must take to be logged, if any are.
    pub slow_threshold: Option<Duration>,
    /// `slowlog-max-len`: how many slow commands are kept.
    pub slow_log_len: usize,
    /// `appendfsync`, if the host has storage. An engine takes this from its host; set it beforehand
    /// only so that [`configure`](crate::configure) knows it.
    pub sync_policy: Option<&'static str>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            password: None,
            password_required: false,
            max_clients: 10_000,
            max_pending_input: 1 << 30,
            subscriber_limit: OutputLimit::default(),
            busy_threshold: Some(Duration::from_secs(5)),
            slow_threshold: Some(Duration::from_millis(10)),
            slow_log_len: 128,
            sync_policy: None,
        }
    }
}

/// Leaves out the password.
impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings").field("max_clients", &self.max_clients).finish_non_exhaustive()
    }
}
