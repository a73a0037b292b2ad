//! Seeing and pinning the form of a bitmap.

/// How a bitmap is stored. The form never changes the result of a call.
///
/// ```
/// use bitmap::{Bitmap, Encoding};
///
/// assert_eq!(Bitmap::from_iter([7]).encoding(), Encoding::Dense);
/// assert_eq!(Bitmap::from_iter([7_000_000]).encoding().name(), "sparse");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Encoding {
    /// Flat bytes, exactly as Redis stores them.
    Dense,
    /// Only the pages that hold ones, each compressed.
    Sparse,
}

impl Encoding {
    /// The name in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Dense => "dense",
            Self::Sparse => "sparse",
        }
    }
}

/// The settings of a [`Bitmap`](crate::Bitmap). By default it chooses its own form.
///
/// ```
/// use bitmap::{Bitmap, Config, Encoding};
///
/// let mut bits = Bitmap::with_config(Config::pinned(Encoding::Dense));
/// bits.set(799_999, true)?;
/// assert_eq!(bits.as_bytes().map(<[u8]>::len), Some(100_000));
/// # Ok::<(), bitmap::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
pub struct Config {
    pinned: Option<Encoding>,
}

impl Config {
    /// The default settings.
    pub const fn new() -> Self {
        Self { pinned: None }
    }

    /// Settings under which a bitmap keeps `encoding`, whatever that costs.
    pub const fn pinned(encoding: Encoding) -> Self {
        Self { pinned: Some(encoding) }
    }

    /// Sets the form that the bitmap is kept in. With `None` it chooses its own.
    #[must_use]
    pub const fn with_pinned_encoding(mut self, encoding: Option<Encoding>) -> Self {
        self.pinned = encoding;
        self
    }

    /// The form that the bitmap is kept in, if it is pinned.
    pub const fn pinned_encoding(self) -> Option<Encoding> {
        self.pinned
    }
}
