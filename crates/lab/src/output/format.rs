//! Numbers and tables as people read them.

use comfy_table::{CellAlignment, Table, presets};

/// `1,234,567`.
pub(crate) fn whole(number: impl itoa::Integer) -> String {
    let mut text = itoa::Buffer::new().format(number).to_owned();
    for at in (1..text.len().saturating_sub(2)).rev().step_by(3) {
        text.insert(at, ',');
    }
    text
}

/// At least three significant digits: `0.00123`, `12.3`, `1,235`.
pub(crate) fn rounded(figure: f64) -> String {
    if figure >= 99.95 || figure <= 0.0 {
        return whole(figure.round() as u64);
    }
    // The factor moves a figure that rounds up to a power of ten, such as 9.996, past that power.
    format!("{figure:.*}", (2.0 - (figure * 1.0005).log10().floor()) as usize)
}

/// `812 bytes`, `12.0 KiB`.
pub(crate) fn bytes(bytes: usize) -> String {
    match bytes.max(1).ilog(1024).min(3) {
        0 => format!("{bytes} bytes"),
        power => {
            let unit = ["KiB", "MiB", "GiB"][power as usize - 1];
            format!("{} {unit}", rounded(bytes as f64 / f64::from(1 << (10 * power))))
        }
    }
}

/// `3.10 ns`, `1.25 ms`.
pub(crate) fn time(nanos: f64) -> String {
    let power = (nanos as u64).max(1).ilog(1000).min(3);
    let unit = ["ns", "µs", "ms", "s"][power as usize];
    format!("{} {unit}", rounded(nanos / 1000_f64.powi(power as i32)))
}

/// A Markdown table whose columns after the first `labels` are aligned right.
pub(crate) fn table(
    labels: usize,
    header: impl IntoIterator<Item: ToString>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> Table {
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN);
    table.set_header(Vec::from_iter(header.into_iter().map(|name| name.to_string())));
    table.add_rows(rows);
    for column in table.column_iter_mut().skip(labels) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_have_separators_three_digits_and_units() {
        assert_eq!([9.994, 9.996].map(rounded), ["9.99", "10.0"]);
        assert_eq!([0, 999, 1000, 1_234_567].map(whole), ["0", "999", "1,000", "1,234,567"]);
        assert_eq!([0.0, 0.001_234, 12.34, 1234.6].map(rounded), ["0", "0.00123", "12.3", "1,235"]);
        assert_eq!(
            [0, 1023, 12_288, 5 << 40].map(bytes),
            ["0 bytes", "1023 bytes", "12.0 KiB", "5,120 GiB"]
        );
        assert_eq!(
            [0.5, 999.0, 1250.0, 7e12].map(time),
            ["0.500 ns", "999 ns", "1.25 µs", "7,000 s"]
        );
    }
}
