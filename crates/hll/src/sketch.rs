//! The HyperLogLog sketch: making one, counting, and reading its registers.

use core::iter::FusedIterator;

use crate::common::hashing_sketch;
use crate::registers::{Registers, ultra};
use crate::{Config, Error, Precision, RedisHash};

/// Estimates how many distinct items it was given.
///
/// `H` hashes the items. The default, [`RedisHash`], gives Redis's counts. [`KeyedHash`] resists
/// chosen items, and any other [`BuildHasher`] will do if all 64 bits of its output are well mixed.
///
/// Two sketches are equal if they have the same hasher and the same registers, however those are
/// encoded and whatever the estimator. An UltraLogLog sketch equals only another.
///
/// [`BuildHasher`]: core::hash::BuildHasher
/// [`KeyedHash`]: crate::KeyedHash
///
/// ```
/// use hll::HyperLogLog;
///
/// let mut visitors = HyperLogLog::from(["ann", "bob"]);
/// assert!(visitors.insert("cid") && !visitors.insert("ann"));
/// visitors.insert_value(&(17, "any hashable value"));
/// assert_eq!(visitors.count(), 4);
/// ```
#[derive(Clone)]
pub struct HyperLogLog<H = RedisHash> {
    pub(crate) registers: Registers,
    pub(crate) hasher: H,
}

impl HyperLogLog {
    /// An empty sketch that counts as Redis does. O(1).
    #[inline]
    pub fn new() -> Self {
        Self::with_config(Config::new())
    }

    /// An empty sketch with Redis's hash. O(1), or O(`m`) if it starts dense.
    #[inline]
    pub fn with_config(config: Config) -> Self {
        Self::with_config_and_hasher(config, RedisHash)
    }

    /// The sketch that has these [`registers`](Self::registers), under Redis's hash. It uses the
    /// ordinary estimator. O(`m`).
    ///
    /// ```
    /// use hll::HyperLogLog;
    ///
    /// let sketch: HyperLogLog = ["ann", "bob"].into_iter().collect();
    /// let column: Vec<u8> = sketch.registers().collect();
    /// assert_eq!(HyperLogLog::from_registers(sketch.config(), column)?, sketch);
    /// # Ok::<(), hll::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - [`Error::RegisterCount`] unless there are as many as the precision says.
    /// - [`Error::ImpossibleRegister`] for one that no hash could have produced.
    pub fn from_registers(
        config: Config,
        registers: impl IntoIterator<Item = u8>,
    ) -> Result<Self, Error> {
        Self::from_registers_and_hasher(config, registers, RedisHash)
    }
}

impl<H> HyperLogLog<H> {
    /// An empty sketch with the default settings and another hash. O(1).
    pub fn with_hasher(hasher: H) -> Self {
        Self::with_config_and_hasher(Config::new(), hasher)
    }

    /// An empty sketch. O(1), or O(`m`) if it starts dense.
    pub fn with_config_and_hasher(config: Config, hasher: H) -> Self {
        Self { registers: Registers::new(config), hasher }
    }

    /// [`from_registers`](HyperLogLog::from_registers) for registers that `hasher` filled. O(`m`).
    ///
    /// # Errors
    ///
    /// Those of [`from_registers`](HyperLogLog::from_registers).
    pub fn from_registers_and_hasher(
        config: Config,
        registers: impl IntoIterator<Item = u8>,
        hasher: H,
    ) -> Result<Self, Error> {
        Ok(Self { registers: Registers::from_supplied(registers.into_iter(), config)?, hasher })
    }

    /// The estimated number of distinct items. O(1), or O(`s`) for a sparse UltraLogLog sketch.
    #[inline]
    pub fn estimate(&self) -> f64 {
        self.registers.estimate()
    }

    /// Forgets every item, and keeps the settings and the hasher. O(1), or O(`m`) if pinned dense.
    pub fn clear(&mut self) {
        self.registers = Registers::new(self.config());
    }

    /// Each register: the highest rank that it has seen, or 0. For UltraLogLog, four times that,
    /// plus 2 if the rank below was seen and 1 if the next one was. O(1) a step, or at most
    /// O(log `s`) while sparse.
    pub fn registers(
        &self,
    ) -> impl DoubleEndedIterator<Item = u8> + ExactSizeIterator + FusedIterator + Clone {
        (0..self.precision().registers()).map(|index| self.registers.cell(index))
    }

    /// The highest rank that each register has seen, or 0. Costs what
    /// [`registers`](Self::registers) does.
    pub fn ranks(
        &self,
    ) -> impl DoubleEndedIterator<Item = u8> + ExactSizeIterator + FusedIterator + Clone {
        let is_ultra = self.config().is_ultra();
        self.registers().map(move |cell| if is_ultra { ultra::top_rank(cell) } else { cell })
    }

    /// The settings. O(1).
    pub fn config(&self) -> Config {
        self.registers.config()
    }

    /// Changes the settings in place. A dense sketch turns sparse if they allow that. Unless the
    /// sketch is empty or the settings are the same, it uses the ordinary estimator from then on.
    /// O(`m`).
    ///
    /// ```
    /// use hll::{Config, Encoding, HyperLogLog};
    ///
    /// let mut sketch: HyperLogLog = (0..3000).map(|n| format!("user:{n}")).collect();
    /// let count = sketch.count();
    /// sketch.set_config(Config::pinned(Encoding::Sparse))?;
    /// assert_eq!((sketch.encoding(), sketch.count()), (Encoding::Sparse, count));
    /// # Ok::<(), hll::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`convert`](Self::convert).
    pub fn set_config(&mut self, config: Config) -> Result<(), Error> {
        self.registers.set_config(config)
    }

    /// Turns a dense sketch sparse, if the settings allow that and it saves memory. The count stays
    /// the same, so a sketch that uses the martingale estimator stays as it is. O(`m`).
    ///
    /// ```
    /// let mut sketch = hll::HyperLogLog::from(["ann"]);
    /// sketch.make_dense();
    /// sketch.shrink_to_fit();
    /// assert_eq!((sketch.heap_bytes(), sketch.count()), (0, 1));
    /// ```
    pub fn shrink_to_fit(&mut self) {
        self.registers.shrink_to_fit();
    }

    /// The number of registers, as a precision. O(1).
    pub fn precision(&self) -> Precision {
        self.config().precision
    }
}

hashing_sketch!(HyperLogLog, crate::Encoding);
