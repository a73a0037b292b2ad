//! Commands, as a client sees them.

mod differential;
mod manual;
mod memory;
mod scripts;
mod sessions;
