//! Waking and stopping the event loop from other threads.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Wake, Waker};

#[derive(Debug)]
pub(crate) struct Signals {
    poll: mio::Waker,
    /// The connections whose wakers have been woken.
    woken: Mutex<Vec<usize>>,
    stopped: AtomicBool,
}

impl Signals {
    pub(crate) fn new(poll: mio::Waker) -> Arc<Self> {
        Arc::new(Self { poll, woken: Mutex::default(), stopped: AtomicBool::new(false) })
    }

    pub(crate) fn waker(self: &Arc<Self>, connection: usize) -> Waker {
        Arc::new(ConnectionWaker { signals: self.clone(), connection }).into()
    }

    pub(crate) fn take_woken(&self) -> Vec<usize> {
        std::mem::take(&mut self.woken.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Acquire)
    }

    fn interrupt_poll(&self) {
        // This can fail only once the loop is gone.
        let _ = self.poll.wake();
    }
}

struct ConnectionWaker {
    signals: Arc<Signals>,
    connection: usize,
}

impl Wake for ConnectionWaker {
    fn wake(self: Arc<Self>) {
        let mut woken = self.signals.woken.lock().unwrap_or_else(PoisonError::into_inner);
        woken.push(self.connection);
        if woken.len() == 1 {
            self.signals.interrupt_poll();
        }
    }
}

/// Stops a [`Server`](crate::Server) from any thread.
///
/// ```
/// let server = server::Server::start(kv::Db::new(), server::Config::default())?;
/// let stopper = server.stopper();
/// std::thread::spawn(move || stopper.stop());
/// assert!(server.wait().is_ok());
/// # Ok::<(), server::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Stopper(pub(crate) Arc<Signals>);

impl Stopper {
    /// Asks the server to stop after the commands that it is running. This does not wait.
    ///
    /// A script is cut short once it has run for `busy-reply-threshold` or five seconds, whichever
    /// is less, and none of its writes is stored.
    pub fn stop(&self) {
        self.0.stopped.store(true, Ordering::Release);
        self.0.interrupt_poll();
    }
}
