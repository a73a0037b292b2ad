//! Maps from the names of groups, consumers and producers, and what they allocate.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;

use crate::heap::arc_bytes;

/// A name that a map and the thing named can share.
pub(crate) type Name = Arc<[u8]>;

pub(crate) type NameMap<V> = BTreeMap<Name, V>;

pub(crate) fn name_bytes(name: &[u8]) -> usize {
    arc_bytes(name.len())
}

/// An estimate of the bytes of a map's nodes, which the standard library does not disclose: they
/// have eleven slots, of which about seven are in use once there are several.
pub(crate) fn node_bytes<V>(map: &NameMap<V>) -> usize {
    const SLOTS: usize = 11;
    let nodes = if map.len() <= SLOTS { map.len().min(1) } else { map.len().div_ceil(7) + 1 };
    nodes * (SLOTS * size_of::<(Name, V)>() + 2 * size_of::<usize>())
}
