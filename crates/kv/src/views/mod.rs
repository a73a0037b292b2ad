//! The views of keys, a folder for each type, and the operations on many keys.

mod access;
pub mod bits;
pub mod hash;
mod key;
pub mod list;
mod load;
mod prefetch;
mod replay;
mod scan;
pub mod set;
pub mod sketch;
mod snapshot;
pub mod sort;
pub mod stream;
pub mod string;
pub mod zset;

use access::sealed::Sealed;
use access::view;
pub use access::{Access, Exclusive, IntoKey, Shared};
pub use key::{IfExists, KeyView};
pub use load::Loader;
pub use scan::{Cursor, Record};
pub use snapshot::Snapshot;
