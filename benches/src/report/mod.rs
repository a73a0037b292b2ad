//! A run's results as text, as pictures, and in the pages of `docs/performance`.

mod pages;
mod picture;
mod tables;

pub use pages::{Block, copy_headlines, picture_path};
pub use picture::plot;
pub use tables::{line, markdown, summary};

/// The geometric mean, unless there are no ratios.
fn mean(ratios: impl Iterator<Item = f64>) -> Option<f64> {
    let logs: Vec<f64> = ratios.map(f64::ln).collect();
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}

/// Each name once, in the order of first appearance.
fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    names.filter(|name| seen.insert(*name)).collect()
}

/// Three significant digits, or all that stand before the point, with commas between thousands.
fn digits(figure: f64) -> String {
    let decimals = usize::from(figure < 99.95) + usize::from(figure < 9.995);
    let mut text = format!("{figure:.decimals$}");
    if decimals == 0 {
        (1..text.len().saturating_sub(2)).rev().step_by(3).for_each(|at| text.insert(at, ','));
    }
    text
}
