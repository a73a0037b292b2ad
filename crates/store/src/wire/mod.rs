//! The bytes of a record's fields. `docs/format.md` gives the same in prose.
//!
//! Every tag and the order of every field is spelled out here, so no edit of another crate changes
//! the format. A tag is never reused, and `tests` pins the bytes of each.

mod change;
pub(crate) mod format_1;
mod scalar;
mod stream;
#[cfg(test)]
mod tests;
pub(crate) mod value;

use std::{fmt, io};

/// A type that can be encoded and decoded. What is read borrows from the input, which lives for `'a`.
pub(crate) trait Wire<'a>: Sized {
    /// Appends the stored form. Fails for a variant that the format lacks.
    fn put(&self, out: &mut Vec<u8>) -> Result<()>;

    /// Reads the stored form from the start of `input`, and moves past it.
    fn take(input: &mut &'a [u8]) -> Result<Self>;
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why something cannot be read or written.
#[derive(Debug)]
pub(crate) struct Error(Box<str>);

impl Error {
    #[cold]
    pub(crate) fn new(reason: impl fmt::Display) -> Self {
        Self(reason.to_string().into())
    }

    #[cold]
    pub(crate) fn unknown_tag(tag: u8, what: &str) -> Self {
        Self::new(format_args!("{tag} is not the tag of a {what}"))
    }

    #[cold]
    pub(crate) fn unknown_variant(what: &str) -> Self {
        Self::new(format_args!("this release of the store does not know the {what}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(String::from(error.0))
    }
}

/// Stores an enum as the given tag, in one byte, and then the fields in the given order. The
/// pattern after `else` matches the variants that have no stored form.
macro_rules! wire_enum {
    ($name:ident $(<$life:lifetime>)? {
        $($tag:literal => $variant:ident
            $({ $($field:ident: $field_type:ty),* $(,)? })?
            $(($only:ident: $only_type:ty))?,
        )*
    } $(else $others:pat)?) => {
        impl<'a> $crate::wire::Wire<'a> for $name $(<$life>)? {
            #[inline]
            fn put(&self, out: &mut Vec<u8>) -> $crate::wire::Result<()> {
                match self {
                    $(Self::$variant $({ $($field),* })? $(($only))? => {
                        out.push($tag);
                        $($(<$field_type>::put($field, out)?;)*)?
                        $(<$only_type>::put($only, out)?;)?
                    })*
                    $($others => {
                        return Err($crate::wire::Error::unknown_variant(stringify!($name)));
                    })?
                }
                Ok(())
            }

            #[inline]
            fn take(input: &mut &'a [u8]) -> $crate::wire::Result<Self> {
                Ok(match u8::take(input)? {
                    $($tag => Self::$variant
                        $({ $($field: <$field_type as Wire>::take(input)?),* })?
                        $((<$only_type as Wire>::take(input)?))?,
                    )*
                    tag => return Err($crate::wire::Error::unknown_tag(tag, stringify!($name))),
                })
            }
        }
    };
}

/// Stores a struct as its fields in the given order.
macro_rules! wire_struct {
    ($name:ident { $($field:ident: $field_type:ty),* $(,)? }) => {
        impl $crate::wire::Wire<'_> for $name {
            #[inline]
            fn put(&self, out: &mut Vec<u8>) -> $crate::wire::Result<()> {
                $(<$field_type>::put(&self.$field, out)?;)*
                Ok(())
            }

            #[inline]
            fn take(input: &mut &[u8]) -> $crate::wire::Result<Self> {
                Ok(Self { $($field: <$field_type as Wire>::take(input)?),* })
            }
        }
    };
}

use {wire_enum, wire_struct};
