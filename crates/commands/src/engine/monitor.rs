//! The feed of commands that `MONITOR` asks for.

use std::fmt::Write;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use super::stats::is_secret;
use super::{Engine, MessageKind, Peer};
use crate::context::{Caller, Context};
use crate::resp::words::Quoted;
use crate::table::{Entry, Flag};

impl Context<'_> {
    /// Tells every monitor of a call, unless it administers the server.
    #[cold]
    pub(super) fn feed_monitors(&mut self, entry: &Entry, argv: &[&[u8]]) {
        if entry.has(Flag::Admin) {
            return;
        }
        let line = Arc::from(self.monitor_line(entry, argv).into_bytes());
        let (now, own) = (self.ks.now(), &mut *self.session);
        let Engine { monitors, sessions, settings, stats, .. } = &mut *self.engine;
        for &slot in &*monitors {
            let session =
                if slot == own.slot { Some(&mut *own) } else { sessions[slot].as_deref_mut() };
            if let Some(session) = session {
                session.post(MessageKind::Status, &line, settings.subscriber_limit, now, stats);
            }
        }
    }

    fn monitor_line(&self, entry: &Entry, argv: &[&[u8]]) -> String {
        let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let source = match &self.session.peer {
            _ if self.caller == Caller::Script => "lua".into(),
            Some(Peer::Unix(path)) => format!("unix:{}", path.escape_debug()),
            _ => self.session.remote_address(),
        };
        let (seconds, micros, database) =
            (time.as_secs(), time.subsec_micros(), self.ks.selected());
        let mut line = format!("{seconds}.{micros:06} [{database} {source}]");
        for (at, &word) in argv.iter().enumerate() {
            let word = if is_secret(entry.name(), argv, at) { b"(redacted)" } else { word };
            // Writing to a string cannot fail.
            let _ = write!(line, " {}", Quoted(word));
        }
        line + "\r\n"
    }
}
