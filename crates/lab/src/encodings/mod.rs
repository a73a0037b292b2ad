//! Redwork's own encodings, each made from its crate's `Config`.
//!
//! ```
//! use lab::hll::{Config, Precision};
//! use lab::{Comparison, Ids, encodings};
//!
//! let sketch = encodings::HyperLogLog(Config::new().with_precision(Precision::MAX));
//! let report = Comparison::empty().with(sketch).without_timing().run(&Ids::from_iter(["a", "b"]))?;
//! assert_eq!(report.rows()[0].encoding, "HLL p18, 6-bit");
//! # Ok::<(), lab::Error>(())
//! ```

mod distinct;
mod list;
mod sets;
mod sorted_set;
mod spec;
mod stream;

pub use distinct::{Bitmap, ExaLogLog, HyperLogLog, Set};
pub use list::{QuickList, VecDeque};
pub use sets::{Roaring, SortedArray};
pub use sorted_set::SortedSet;
pub use spec::{Spec, SpecError};
pub use stream::{Backlog, Stream};
