//! A reader-writer lock whose readers do not share a cache line.
//!
//! ```text
//! readers   | count | count | count | ...    one for each thread, each in its own line
//! gate      | mutex | open stripes |         written by writers, only read by readers
//! ```
//!
//! Each thread belongs to a *stripe*, which is one of the counts.
//! A reader raises its count and goes in if its stripe is open. A writer takes the mutex, closes
//! every stripe, and waits for the counts of those that were open to fall to zero. A reader that
//! finds its stripe closed queues for the mutex, and opens the stripe under it. So a lock that
//! nobody reads is just a mutex.
//!
//! Each side writes its own word and then reads the other's, both with `SeqCst`, so at least one
//! of them sees the other.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError, TryLockError};

use super::held::{HeldLock, LockId};
use crate::base::{Padded, Stripe, Striped};

/// Set in a count while a writer sleeps until it is zero.
const WRITER_ASLEEP: u32 = 1 << 31;
/// How often to spin before sleeping. Most holds are over in less time than a sleep takes.
const SPINS: usize = 200;
/// One write in this many leaves the stripes closed, so that writers stop paying for idle readers.
const WRITES_PER_RESET: u32 = 256;

/// It is never poisoned.
pub(super) struct Lock<T> {
    id: LockId,
    gate: Padded<Gate>,
    readers: Striped<AtomicU32>,
    sleep: Mutex<()>,
    drained: Condvar,
    value: UnsafeCell<T>,
}

#[derive(Default)]
struct Gate {
    mutex: Mutex<()>,
    /// A bit for each stripe that may go in. It changes only under the mutex.
    open: AtomicU32,
    /// How many writes have closed stripes. It too changes only under the mutex.
    closings: AtomicU32,
}

// SAFETY: as for `std::sync::RwLock`: threads get `&T` together, and `&mut T` one at a time.
unsafe impl<T: Send + Sync> Sync for Lock<T> {}

// As for a `Mutex` whose poison is ignored.
impl<T> std::panic::UnwindSafe for Lock<T> {}
impl<T> std::panic::RefUnwindSafe for Lock<T> {}

impl<T> Lock<T> {
    pub(super) fn new(value: T) -> Self {
        Self {
            id: LockId::next(),
            gate: Padded::default(),
            readers: Striped::default(),
            sleep: Mutex::default(),
            drained: Condvar::new(),
            value: UnsafeCell::new(value),
        }
    }

    pub(super) fn as_ptr(&self) -> *const T {
        self.value.get()
    }

    #[inline]
    #[track_caller]
    pub(super) fn read(&self) -> ReadGuard<'_, T> {
        let (held, stripe) = (HeldLock::new(self.id), Stripe::current());
        let count = &self.readers[stripe];
        count.fetch_add(1, SeqCst);
        if self.gate.0.open.load(SeqCst) & stripe.bit() == 0 {
            self.enter_slowly(stripe);
        }
        ReadGuard { lock: self, count, _held: held, _not_send: PhantomData }
    }

    /// Lowers the count of a reader that found its stripe closed, and returns with it raised
    /// again and no writer inside.
    #[cold]
    fn enter_slowly(&self, stripe: Stripe) {
        let (Gate { mutex, open, .. }, count) = (&self.gate.0, &self.readers[stripe]);
        self.leave(count);
        let mut queued = None;
        for spin in 0..SPINS {
            if open.load(Relaxed) & stripe.bit() != 0 {
                count.fetch_add(1, SeqCst);
                if open.load(SeqCst) & stripe.bit() != 0 {
                    return;
                }
                self.leave(count);
            } else if spin % 32 == 31 {
                // Perhaps no writer is inside, and the stripe was left closed.
                queued = match mutex.try_lock() {
                    Ok(guard) => Some(guard),
                    Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
                    Err(TryLockError::WouldBlock) => continue,
                };
                break;
            }
            std::hint::spin_loop();
        }
        let _no_writer = queued.unwrap_or_else(|| lock(mutex));
        count.fetch_add(1, SeqCst);
        open.fetch_or(stripe.bit(), SeqCst);
    }

    #[inline]
    fn leave(&self, count: &AtomicU32) {
        if count.fetch_sub(1, Release) == WRITER_ASLEEP + 1 {
            self.wake_writer();
        }
    }

    #[cold]
    fn wake_writer(&self) {
        drop(lock(&self.sleep));
        self.drained.notify_one();
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn write(&self) -> WriteGuard<'_, T> {
        let held = HeldLock::new(self.id);
        let mutex = lock(&self.gate.0.mutex);
        let open = match self.gate.0.open.load(Relaxed) {
            0 => 0,
            open => self.close(open),
        };
        WriteGuard { lock: self, open, _mutex: mutex, _held: held }
    }

    /// Closes the `open` stripes and waits for their readers. Returns those to open after the write.
    fn close(&self, open: u32) -> u32 {
        let gate = &self.gate.0;
        let closings = gate.closings.load(Relaxed).wrapping_add(1);
        gate.closings.store(closings, Relaxed);
        gate.open.store(0, SeqCst);
        for count in Stripe::each_in(open).map(|stripe| &self.readers[stripe]) {
            if count.load(SeqCst) != 0 {
                self.drain(count);
            }
        }
        if closings.is_multiple_of(WRITES_PER_RESET) { 0 } else { open }
    }

    /// Waits for the readers of a closed stripe to leave.
    #[cold]
    fn drain(&self, count: &AtomicU32) {
        for _ in 0..SPINS {
            if count.load(Acquire) == 0 {
                return;
            }
            std::hint::spin_loop();
        }
        count.fetch_or(WRITER_ASLEEP, SeqCst);
        let has_readers = |_: &mut ()| count.load(Acquire) != WRITER_ASLEEP;
        drop(self.drained.wait_while(lock(&self.sleep), has_readers));
        count.fetch_and(!WRITER_ASLEEP, SeqCst);
    }
}

#[inline]
fn lock(mutex: &Mutex<()>) -> MutexGuard<'_, ()> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct ReadGuard<'a, T> {
    lock: &'a Lock<T>,
    count: &'a AtomicU32,
    _held: HeldLock,
    _not_send: PhantomData<MutexGuard<'a, ()>>,
}

impl<T> Deref for ReadGuard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: this guard's count was raised while its stripe was open, so a writer waits for it.
        unsafe { &*self.lock.value.get() }
    }
}

impl<T> Drop for ReadGuard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.lock.leave(self.count);
    }
}

pub(super) struct WriteGuard<'a, T> {
    lock: &'a Lock<T>,
    /// The stripes to open again.
    open: u32,
    _mutex: MutexGuard<'a, ()>,
    _held: HeldLock,
}

impl<T> Deref for WriteGuard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the mutex keeps other writers out, every stripe is closed, and readers have left.
        unsafe { &*self.lock.value.get() }
    }
}

impl<T> DerefMut for WriteGuard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as in `deref`, and `&mut self` excludes every other borrow of this guard.
        unsafe { &mut *self.lock.value.get() }
    }
}

impl<T> Drop for WriteGuard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.lock.gate.0.open.store(self.open, Release);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::thread;

    use super::*;

    #[test]
    fn readers_never_see_half_a_write_and_no_write_is_lost() {
        // More threads than private stripes, and some that yield while inside, so that writers sleep.
        let (threads, lock) = (40, Lock::new([0_u64; 16]));
        let start = Barrier::new(threads);
        thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(|| {
                    start.wait();
                    for step in 0..500 {
                        let maybe_yield = |at| (step % 101 == 0 && at == 8).then(thread::yield_now);
                        if step % 5 == 0 {
                            for (at, cell) in lock.write().iter_mut().enumerate() {
                                maybe_yield(at);
                                *cell += 1;
                            }
                        } else {
                            let cells = lock.read();
                            for (at, cell) in cells.iter().enumerate() {
                                maybe_yield(at);
                                assert_eq!(*cell, cells[0]);
                            }
                        }
                    }
                });
            }
        });
        assert_eq!(*lock.read(), [100 * threads as u64; 16]);
    }
}
