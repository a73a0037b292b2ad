//! Redis's wire protocol: requests in, replies out.

mod double;
mod parser;
mod reply;
mod value;
pub(crate) mod words;

#[cfg(feature = "script")]
pub(crate) use double::Spelled;
pub(crate) use parser::second_words;
pub use parser::{Limits, Parser, ProtocolError};
pub use reply::{Chunk, Protocol, Reply};
pub use value::Value;
