//! Whether a keyspace lies behind a [`Db`](crate::Db)'s lock. If so, it leaves removal listeners and
//! syncs to the lock's guard, which runs them after unlocking.
//!
//! A flag in the keyspace would not do, since whoever has the guard can move that keyspace out and
//! another in. So each `Db` registers the address at which it keeps its keyspace.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use super::Keyspace;

static ADDRESSES: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());
/// Counts the changes to [`ADDRESSES`]. A keyspace is moved to or from an address only by a thread
/// that is synchronized with its registration, so this needs no ordering of its own.
static VERSION: AtomicUsize = AtomicUsize::new(0);

/// Marks an address as being behind a lock, until it is dropped.
pub(crate) struct LockedAddress(usize);

impl LockedAddress {
    pub(crate) fn register(keyspace: *const Keyspace) -> Self {
        ADDRESSES.lock().insert(keyspace.addr());
        VERSION.fetch_add(1, Relaxed);
        Self(keyspace.addr())
    }
}

impl Drop for LockedAddress {
    fn drop(&mut self) {
        ADDRESSES.lock().remove(&self.0);
        VERSION.fetch_add(1, Relaxed);
    }
}

/// A keyspace's latest lookup of its own address.
#[derive(Default)]
pub(super) struct AddressLookup {
    address: usize,
    version: usize,
    is_locked: bool,
}

impl Keyspace {
    pub(super) fn is_behind_lock(&mut self) -> bool {
        let (address, version) = (std::ptr::from_ref(self).addr(), VERSION.load(Relaxed));
        if (self.address_lookup.address, self.address_lookup.version) != (address, version) {
            let is_locked = ADDRESSES.lock().contains(&address);
            self.address_lookup = AddressLookup { address, version, is_locked };
        }
        self.address_lookup.is_locked
    }
}
