//! Naming a key in a message.

use std::fmt;

/// A key and its database. It displays as `key "user:1"`, or `key "user:1" of database 3`.
///
/// ```
/// let name = rdb::KeyName::new(kv::DatabaseId::new(3).unwrap(), "user:1");
/// assert_eq!(name.to_string(), r#"key "user:1" of database 3"#);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyName {
    /// The number of the database, which in a file may be higher than a keyspace's highest.
    pub database: u64,
    /// The key.
    pub key: Vec<u8>,
}

impl KeyName {
    /// Names `key` of `database`.
    pub fn new(database: kv::DatabaseId, key: impl Into<Vec<u8>>) -> Self {
        Self { database: database.index() as u64, key: key.into() }
    }
}

impl fmt::Display for KeyName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// With a damaged length, the rest of the file may be read as one key.
        const MAX_SHOWN: usize = 256;

        let (shown, hidden) = self.key.split_at(self.key.len().min(MAX_SHOWN));
        match str::from_utf8(shown) {
            Ok(text) if !text.is_ascii() => write!(f, "key {text:?}")?,
            _ => write!(f, "key \"{}\"", shown.escape_ascii())?,
        }
        if !hidden.is_empty() {
            write!(f, " (and {} more bytes)", hidden.len())?;
        }
        if self.database != 0 {
            write!(f, " of database {}", self.database)?;
        }
        Ok(())
    }
}
