//! What all reports share: the record of the run, rows as JSON or CSV, and plots.

pub(crate) mod format;
pub(crate) mod plot;
pub(crate) mod records;

use std::fmt;

use serde::Serialize;
use sysinfo::{CpuRefreshKind, RefreshKind, System};

/// What the figures were measured on.
///
/// ```
/// let ids = lab::Ids::from_iter(["1", "2", "1"]);
/// let report = lab::Comparison::new().without_timing().run(&ids)?;
/// assert!(report.machine().processor.contains(std::env::consts::ARCH));
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Machine {
    /// The processor's name for itself.
    pub processor: String,
    /// The instructions that the bitmap kernels use on it.
    #[serde(serialize_with = "by_name")]
    pub backend: bitmap::kernel::Isa,
}

fn by_name<S: serde::Serializer>(isa: &bitmap::kernel::Isa, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(&format_args!("{isa:?}"))
}

/// What it takes to repeat a study. It displays as one line.
///
/// ```
/// let comparison = lab::Comparison::new().with_seed(7).without_timing();
/// let report = comparison.run(&lab::Ids::from_iter(["1"]))?;
/// assert!(report.provenance().to_string().contains("Seed: 7."));
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Provenance {
    /// Redwork's version.
    pub version: &'static str,
    /// The processor.
    #[serde(flatten)]
    pub machine: Machine,
    /// The seed of every random choice.
    pub seed: u64,
    /// Whether bytes include the allocator's overhead, as they do under a [`Meter`](crate::Meter).
    pub allocator_overhead: bool,
}

impl Provenance {
    pub(crate) fn new(seed: u64) -> Self {
        let system =
            System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
        let brand = system.cpus().first().map_or("", |cpu| cpu.brand());
        let processor = format!("{brand} ({})", std::env::consts::ARCH).trim().to_owned();
        Self {
            version: env!("CARGO_PKG_VERSION"),
            machine: Machine { processor, backend: bitmap::kernel::Backend::best().isa() },
            seed,
            allocator_overhead: crate::heap::is_metered(),
        }
    }
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { version, machine: Machine { processor, backend }, seed, .. } = self;
        write!(
            f,
            "Redwork {version}. Processor: {processor}. Kernels: {backend:?}. Seed: {seed}."
        )?;
        if !self.allocator_overhead {
            f.write_str(" Bytes leave out the allocator's overhead.")?;
        }
        Ok(())
    }
}

/// The writing methods of a report that has `records`, `figure` and a `provenance` field.
macro_rules! output_methods {
    () => {
        /// Writes an array with an object for each row, all with the same keys. A figure that was
        /// not measured is `null`.
        ///
        /// # Errors
        ///
        /// Those of `out`.
        pub fn write_json(&self, out: impl std::io::Write) -> std::io::Result<()> {
            $crate::output::records::write_json(self.records(), &self.provenance, out)
        }

        /// Writes a header and a line for each row, with the keys of the JSON.
        ///
        /// # Errors
        ///
        /// Those of `out`.
        pub fn write_csv(&self, out: impl std::io::Write) -> std::io::Result<()> {
            $crate::output::records::write_csv(self.records(), &self.provenance, out)
        }

        /// Draws the report as SVG.
        ///
        /// # Errors
        ///
        /// Those of `out`.
        pub fn write_svg(&self, out: impl std::io::Write) -> std::io::Result<()> {
            self.figure().write_svg(&self.provenance, out)
        }

        /// The version, processor and seed.
        pub fn provenance(&self) -> &$crate::Provenance {
            &self.provenance
        }
    };
}
pub(crate) use output_methods;
