//! What every layer uses: settings, errors, time, per-thread state, and the syntax of numbers and
//! patterns.

mod config;
mod error;
mod kind;
pub mod number;
mod pattern;
mod policy;
mod stripes;
mod time;

pub use config::Config;
pub use error::{Error, LogError, Result};
pub use kind::Kind;
pub use pattern::Pattern;
pub(crate) use policy::Criterion;
pub use policy::EvictionPolicy;
pub(crate) use stripes::{Counters, Padded, Stripe, Striped};
pub(crate) use time::SharedClock;
pub use time::{Clock, ManualClock, SystemClock, Timestamp};
