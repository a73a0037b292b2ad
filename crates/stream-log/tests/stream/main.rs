//! Tests of the public API.

mod backlog;
mod groups;
mod idempotency;
mod log;
mod memory;
#[cfg(feature = "serde")]
mod serde;

use stream_log::{Config, Entry, Id, Stream};

fn id(ms: u64) -> Id {
    Id::new(ms, 0)
}

/// A stream of the entries `1-0` to `len-0`.
fn numbered(len: u64, config: Config) -> Stream {
    let mut stream = Stream::with_config(config);
    for ms in 1..=len {
        stream.append(id(ms), [("n", ms.to_string())]).unwrap();
    }
    stream
}

fn times<'a>(entries: impl IntoIterator<Item = Entry<'a>>) -> Vec<u64> {
    entries.into_iter().map(|entry| entry.id().ms).collect()
}
