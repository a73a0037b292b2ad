//! Frees big values on another thread, so that removing one does not hold up the caller.

use std::sync::LazyLock;
use std::sync::mpsc::{self, Sender};
use std::thread;

/// Below this size, freeing a value is about as quick as sending it to the thread.
const BACKGROUND_BYTES: usize = 256 << 10;

/// One thread for the process, started on first need. If it cannot start, its receiver is dropped,
/// and each value comes back from `send` to be freed by the caller.
static RECLAIMER: LazyLock<Sender<Box<dyn Send>>> = LazyLock::new(|| {
    let (sender, receiver) = mpsc::channel();
    let free_all = move || receiver.into_iter().for_each(drop);
    drop(thread::Builder::new().name("kv-reclaim".into()).spawn(free_all));
    sender
});

/// Drops `value`, which holds `bytes` of memory.
#[inline]
pub(crate) fn dispose(bytes: usize, value: impl Send + 'static) {
    if bytes >= BACKGROUND_BYTES {
        drop(RECLAIMER.send(Box::new(value)));
    }
}
