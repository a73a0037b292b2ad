//! What native functions share during one run of a script.

use std::cell::{Cell, OnceCell, RefCell, RefMut};

use crate::host::{Host, Protocol};
use crate::libraries::{JsonSettings, Lrand48};

/// All that a script can change apart from Lua values. Only `rng` carries over to the next script.
pub(crate) struct Run<'a> {
    host: RefCell<&'a mut dyn Host>,
    pub(crate) protocol: Cell<Protocol>,
    /// The settings of `cjson`, and of each copy that `cjson.new` has made.
    pub(crate) json: RefCell<Vec<JsonSettings>>,
    /// The script has called `collectgarbage`, perhaps to stop or tune the collector.
    pub(crate) touched_collector: Cell<bool>,
    /// The source and line at which the script failed or was stopped.
    pub(crate) error_position: OnceCell<Vec<u8>>,
    /// As in Redis, `math.random` carries on from the script before.
    pub(crate) rng: Cell<Lrand48>,
}

impl<'a> Run<'a> {
    pub(crate) fn new(host: &'a mut dyn Host, rng: Lrand48) -> Self {
        Self {
            host: RefCell::new(host),
            protocol: Cell::default(),
            json: RefCell::default(),
            touched_collector: Cell::new(false),
            error_position: OnceCell::new(),
            rng: Cell::new(rng),
        }
    }

    /// The host. Drop the borrow before running Lua code or polling.
    pub(crate) fn host(&self) -> RefMut<'_, dyn Host + '_> {
        RefMut::map(self.host.borrow_mut(), |host| &mut **host as &mut dyn Host)
    }
}
