//! Redis's wire protocol: requests in, replies out.

mod double;
mod parser;
mod reply;
mod value;
pub(crate) mod words;

#[cfg(feature = "script")]
pub(crate) use double::DoubleText;
pub(crate) use parser::second_words;
pub use parser::{Limits, Parser, ProtocolError};
pub(crate) use reply::Protocol;
pub use reply::{Chunk, Reply};
pub use value::Value;
