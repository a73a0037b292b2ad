//! What is compared, and how it is generated.

mod events;
mod ids;
mod items;
mod scores;
mod texts;

use std::fmt;
use std::io::Read;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::Zipf;

pub use self::events::Events;
pub use self::ids::Ids;
pub(crate) use self::ids::refuse_rounded;
pub use self::items::Items;
pub use self::scores::Scores;
pub(crate) use self::scores::parse_score;
pub(crate) use self::texts::Texts;
use crate::encodings::Spec;
use crate::{Comparison, Error, Reading};

/// The most values that [`Data::generate`] makes.
pub const MAX_GENERATED: usize = 100_000_000;

/// Values for one kind of structure: [`Ids`], [`Items`],
/// [`Scores`] or [`Events`].
///
/// ```
/// use lab::{Data, Ids, Reading};
///
/// let ids = Ids::read(&b"17\n4\n17\n"[..], &Reading::new())?;
/// assert_eq!((ids.len(), ids.origin()), (3, "a value a line"));
/// # Ok::<(), lab::Error>(())
/// ```
pub trait Data: Sealed {
    /// Reads the values of a file.
    ///
    /// # Errors
    ///
    /// Names the line and column of a bad value, or what is unclear about the file.
    fn read(source: impl Read, reading: &Reading) -> Result<Self, Error> {
        let data = Self::parse(&crate::input::text_of(source)?, reading)?;
        if data.is_empty() { Err(Error::Empty) } else { Ok(data) }
    }

    /// Makes `len` values. The same seed gives the same values.
    ///
    /// # Errors
    ///
    /// [`Error::TooMany`] above [`MAX_GENERATED`].
    fn generate(shape: Shape, len: usize, seed: u64) -> Result<Self, Error> {
        if len > MAX_GENERATED {
            return Err(Error::TooMany(len));
        }
        let origin = format!("generated, {shape}, from seed {seed}");
        Ok(Self::from_numbers(shape.numbers(seed).take(len), origin))
    }

    /// The number of values, repeats included.
    fn len(&self) -> usize;

    /// Whether there are no values.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A copy of the first `len` values.
    fn first(&self, len: usize) -> Self;

    /// How the values were generated, or how their file was understood.
    fn origin(&self) -> &str;
}

/// The private methods of [`Data`], which also keep other crates from implementing it.
#[allow(unreachable_pub, reason = "it seals a public trait")]
pub trait Sealed: Sized + 'static {
    fn parse(text: &[u8], reading: &Reading) -> Result<Self, Error>;
    fn from_numbers(numbers: impl Iterator<Item = u64>, origin: String) -> Self;
    fn add_encodings(comparison: Comparison<Self>) -> Comparison<Self>;
    fn add_spec(comparison: Comparison<Self>, spec: Spec) -> Option<Comparison<Self>>;

    /// The true count against which estimates are judged, when no exact encoding gives it.
    fn distinct_len(&self) -> Option<usize> {
        None
    }
}

/// How the numbers behind generated values are spread.
///
/// ```
/// use lab::{Data, Ids, Shape};
///
/// let ids = Ids::generate(Shape::Rising, 100, 1)?;
/// assert!(ids.integers().is_ok_and(|integers| integers.is_sorted()));
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shape {
    /// Each number below 100 million is as likely as any other.
    #[default]
    Uniform,
    /// Of 100 million numbers, the nth is drawn in proportion to 1/n.
    Zipf,
    /// Runs of 1 to 200 consecutive numbers, which start anywhere below 100 million.
    Clustered,
    /// Each number is 1 to 3 above the last.
    Rising,
}

impl Shape {
    fn numbers(self, seed: u64) -> impl Iterator<Item = u64> {
        const RANGE: u64 = 100_000_000;
        let zipf = Zipf::new(RANGE as f64, 1.0).expect("both parameters are positive");
        let (mut rng, mut last, mut run) = (Xoshiro256PlusPlus::seed_from_u64(seed), 0, 0);
        std::iter::repeat_with(move || {
            (last, run) = match self {
                Self::Uniform => (rng.random_range(0..RANGE), 0),
                Self::Zipf => (rng.sample(zipf) as u64, 0),
                Self::Clustered if run > 0 => (last + 1, run - 1),
                Self::Clustered => (rng.random_range(0..RANGE), rng.random_range(0..200)),
                Self::Rising => (last + rng.random_range(1..=3), 0),
            };
            last
        })
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Uniform => "uniform",
            Self::Zipf => "Zipf",
            Self::Clustered => "clustered",
            Self::Rising => "rising",
        })
    }
}
