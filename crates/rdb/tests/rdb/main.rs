//! Tests that need no server. Those that do are the `redwork` binary's.

mod damage;
mod disputed_lengths;
mod files;
mod later_versions;
mod old_encodings;
mod payloads;
mod repairs;
mod round_trips;
mod support;
