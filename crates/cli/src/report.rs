//! Printing and drawing the report of `compare` or `analyze`.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

#[derive(clap::Args)]
pub(crate) struct Output {
    /// How to print the report
    #[arg(long, value_enum, default_value_t = Format::Table, ignore_case = true)]
    format: Format,
    /// Also draw the report
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Table,
    Csv,
    Json,
}

pub(crate) trait Report: Display {
    fn csv(&self, out: impl Write) -> io::Result<()>;
    fn json(&self, out: impl Write) -> io::Result<()>;
    fn svg(&self, out: impl Write) -> io::Result<()>;
    /// The last line of the table, which CSV and JSON lack.
    fn conclusion(&self) -> Option<String>;
}

macro_rules! reports {
    ($($report:ty),+ => $conclusion:expr) => {$(
        impl Report for $report {
            fn csv(&self, out: impl Write) -> io::Result<()> {
                self.write_csv(out)
            }
            fn json(&self, out: impl Write) -> io::Result<()> {
                self.write_json(out)
            }
            fn svg(&self, out: impl Write) -> io::Result<()> {
                self.write_svg(out)
            }
            fn conclusion(&self) -> Option<String> {
                $conclusion(self)
            }
        }
    )+};
}

reports!(lab::Report, lab::SetsReport, lab::AccuracyReport, lab::ReplayReport, lab::TypesReport
    => |report: &Self| Some(report.advice()));
reports!(lab::Analysis => |_| None);

impl Output {
    /// Refuses a bad path before the measuring, which can take minutes.
    pub(crate) fn check(&self) -> Result<()> {
        self.plot.as_deref().map_or(Ok(()), check_plot)
    }

    pub(crate) fn write(&self, report: &impl Report) -> Result<()> {
        if let Some(path) = &self.plot {
            let drawn = File::create(path).and_then(|file| report.svg(file));
            drawn.with_context(|| format!("cannot write {}", path.display()))?;
        }
        let mut out = io::BufWriter::new(io::stdout().lock());
        match self.format {
            Format::Table => writeln!(out, "{report}"),
            Format::Csv => report.csv(&mut out),
            Format::Json => report.json(&mut out),
        }?;
        out.flush()?;
        if let Some(conclusion) = report.conclusion().filter(|_| self.format != Format::Table) {
            eprintln!("{conclusion}");
        }
        Ok(())
    }
}

fn check_plot(path: &Path) -> Result<()> {
    let is_svg = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"));
    ensure!(is_svg, "a plot is SVG, and {} does not end in .svg", path.display());
    let folder = path.parent().filter(|folder| *folder != "").unwrap_or(".".as_ref());
    ensure!(folder.is_dir(), "cannot write {}: there is no such folder", path.display());
    Ok(())
}
