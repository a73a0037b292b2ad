//! What every layer uses: settings, errors, time, and the syntax of numbers and patterns.

mod config;
mod error;
mod kind;
pub mod number;
mod pattern;
mod time;

pub use config::Config;
pub use error::{Error, LogError, Result};
pub use kind::Kind;
pub use pattern::Pattern;
pub use time::{Clock, ManualClock, SystemClock, Timestamp};
