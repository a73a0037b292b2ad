//! Copy-on-write sharing that costs nothing until the first clone.
//!
//! An `Arc` keeps its count beside the data, so every write reads one more cache line and
//! `Arc::make_mut` takes an atomic lock. Here the first clone allocates the count, and a write
//! to unshared memory only tests a word that is stored beside the pointer.
#![allow(unsafe_code)]

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;
use core::mem::{self, ManuallyDrop};
use core::ops::Deref;
use core::ptr;
use core::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

/// A reference count that is null while there is one owner, and otherwise boxed and includes `self`.
pub(crate) struct LazyRefCount(AtomicPtr<AtomicUsize>);

impl LazyRefCount {
    pub(crate) const fn unique() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    /// Counts one more owner, and returns its handle to the count.
    pub(crate) fn share(&self) -> Self {
        let mut count = self.0.load(Ordering::Acquire);
        if count.is_null() {
            let fresh = Box::into_raw(Box::new(AtomicUsize::new(1)));
            count = match self.0.compare_exchange(count, fresh, Ordering::AcqRel, Ordering::Acquire)
            {
                Ok(_) => fresh,
                Err(winner) => {
                    // SAFETY: `fresh` came from a box and was never published.
                    drop(unsafe { Box::from_raw(fresh) });
                    winner
                }
            };
        }
        // SAFETY: the count lives while it includes `self`.
        unsafe { &*count }
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |count| count.checked_add(1))
            .expect("too many clones");
        Self(AtomicPtr::new(count))
    }

    /// Whether there has been a clone since `self` was last known to be the only owner.
    #[inline]
    pub(crate) fn may_be_shared(&mut self) -> bool {
        !self.0.get_mut().is_null()
    }

    /// Whether `self` is the only owner. If so, the count is freed.
    pub(crate) fn try_make_unique(&mut self) -> bool {
        // SAFETY: the count lives while it includes `self`.
        let count = unsafe { self.0.get_mut().as_ref() };
        // Only an owner can add an owner, and this one is borrowed exclusively.
        count.is_none_or(|count| count.load(Ordering::Acquire) == 1) && self.release()
    }

    /// Gives up this share, and tells whether it was the last. If not, the caller must not touch
    /// the allocation again.
    #[inline]
    pub(crate) fn release(&mut self) -> bool {
        let count = mem::replace(self.0.get_mut(), ptr::null_mut());
        if count.is_null() {
            return true;
        }
        // SAFETY: the count lives while it includes `self`.
        let last = unsafe { &*count }.fetch_sub(1, Ordering::AcqRel) == 1;
        if last {
            // SAFETY: `share` boxed the count, and no other owner is left to see it.
            drop(unsafe { Box::from_raw(count) });
        }
        last
    }
}

/// A copy-on-write vector: `clone` is O(1), and clones share the buffer until one of them writes.
///
/// It dereferences to a slice for reading, and [`to_mut`](Self::to_mut) gives a `Vec` for writing. As
/// with `Arc`, a change through a `Cell` or `Mutex` inside an element shows in every clone.
///
/// ```
/// let mut ours = dict::cow::CowVec::from(vec![1, 2]);
/// let theirs = ours.clone();
/// assert_eq!(ours.as_ptr(), theirs.as_ptr());
/// ours.to_mut().push(3);
/// assert_eq!((&ours[..], &theirs[..]), (&[1, 2, 3][..], &[1, 2][..]));
/// ```
pub struct CowVec<T> {
    /// While the buffer is shared, every owner has a bitwise copy of this, and only reads it.
    vec: ManuallyDrop<Vec<T>>,
    ref_count: LazyRefCount,
}

// SAFETY: like `Arc<[T]>`, clones on other threads read the same values and the last one drops them.
unsafe impl<T: Send + Sync> Send for CowVec<T> {}
// SAFETY: as above, since a shared reference can be cloned.
unsafe impl<T: Send + Sync> Sync for CowVec<T> {}

impl<T> CowVec<T> {
    /// An empty vector. Does not allocate.
    #[inline]
    pub const fn new() -> Self {
        Self { vec: ManuallyDrop::new(Vec::new()), ref_count: LazyRefCount::unique() }
    }

    /// The bytes of the buffer, shared or not. Copying on write does not change them. O(1).
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        self.vec.capacity() * size_of::<T>()
    }
}

impl<T: Clone> CowVec<T> {
    /// The vector, to write to. O(1), or O(n) if it has to be copied first.
    #[inline]
    pub fn to_mut(&mut self) -> &mut Vec<T> {
        if self.ref_count.may_be_shared() {
            self.unshare();
        }
        &mut self.vec
    }

    #[cold]
    fn unshare(&mut self) {
        if !self.ref_count.try_make_unique() {
            let mut copy = Vec::with_capacity(self.vec.capacity());
            copy.extend_from_slice(self);
            *self = copy.into();
        }
    }
}

impl<T> From<Vec<T>> for CowVec<T> {
    #[inline]
    fn from(vec: Vec<T>) -> Self {
        Self { vec: ManuallyDrop::new(vec), ref_count: LazyRefCount::unique() }
    }
}

impl<T> Default for CowVec<T> {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Deref for CowVec<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.vec
    }
}

impl<T> Clone for CowVec<T> {
    fn clone(&self) -> Self {
        if self.vec.capacity() == 0 {
            return Self::new();
        }
        let ref_count = self.ref_count.share();
        // SAFETY: with the share counted, neither copy writes to or frees the buffer while the
        // other is alive.
        Self { vec: unsafe { ptr::read(&self.vec) }, ref_count }
    }
}

impl<T> Drop for CowVec<T> {
    #[inline]
    fn drop(&mut self) {
        if self.ref_count.release() {
            // SAFETY: this was the last owner, and `vec` is not used again.
            unsafe { ManuallyDrop::drop(&mut self.vec) };
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for CowVec<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.vec.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::String;
    use alloc::vec;

    use super::*;

    #[test]
    fn clones_share_until_written_to_and_the_last_one_frees() {
        let counted = allocation_counter::measure(|| {
            let mut ours = CowVec::from(vec![String::from("a")]);
            let mut theirs = ours.clone();
            let (shared, bytes) = (theirs.as_ptr(), theirs.heap_bytes());
            assert_eq!(ours.as_ptr(), shared);
            ours.to_mut()[0].push('b');
            assert_eq!((&*ours[0], &*theirs[0], ours.heap_bytes()), ("ab", "a", bytes));
            assert_eq!(theirs.to_mut().as_ptr(), shared);
            drop((theirs.clone(), theirs));
        });
        assert_eq!(counted.bytes_current, 0);
    }
}
