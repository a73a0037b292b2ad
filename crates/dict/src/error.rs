//! What can go wrong.

/// Why an operation changed nothing.
///
/// ```
/// let mut user = dict::Hash::from([("name", "ann")]);
/// assert_eq!(user.increment("name", 1), Err(dict::Error::NotAnInteger));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The field's value is not the decimal form of an `i64`.
    #[error("the field's value is not an integer")]
    NotAnInteger,
    /// The result does not fit an `i64`.
    #[error("the increment would overflow")]
    Overflow,
}
