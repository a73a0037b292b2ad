//! What every study can be told.

use std::fmt;
use std::time::Duration;

type Progress = dyn Fn(&str, usize);

pub(crate) struct Settings {
    pub(crate) seed: u64,
    /// How long each operation is timed for, if at all.
    pub(crate) budget: Option<Duration>,
    pub(crate) progress: Box<Progress>,
}

impl Settings {
    pub(crate) fn new(budget: Option<Duration>) -> Self {
        Self { seed: 1, budget, progress: Box::new(|_, _| {}) }
    }

    /// Builds something whose bytes are to be the same for the same seed.
    pub(crate) fn seeded<T>(&self, build: impl FnOnce() -> T) -> T {
        dict::seed::with_table_seeds(self.seed, build)
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Settings");
        fields.field("seed", &self.seed).field("budget", &self.budget).finish_non_exhaustive()
    }
}

/// The builder methods of a study with a `settings` field. `$work` is what its progress counts.
macro_rules! setting_methods {
    ($work:literal) => {
        /// Seeds every random choice. The default is 1.
        #[must_use]
        pub fn with_seed(mut self, seed: u64) -> Self {
            self.settings.seed = seed;
            self
        }

        #[doc = concat!("Calls `progress` before each encoding, with its name and the number of ", $work, ".")]
        #[must_use]
        pub fn with_progress(mut self, progress: impl Fn(&str, usize) + 'static) -> Self {
            self.settings.progress = Box::new(progress);
            self
        }
    };
    ($work:literal, timed) => {
        $crate::settings::setting_methods!($work);

        /// Measures sizes alone.
        #[must_use]
        pub fn without_timing(mut self) -> Self {
            self.settings.budget = None;
            self
        }
    };
}
pub(crate) use setting_methods;
