//! Telling headings from data, where the file itself shows which is which.

use super::rows::{Row, most_common};
use super::{Header, is_numeric};

/// Which of `rows` would be the header, below any titles.
pub(super) fn position(rows: &[Row]) -> usize {
    let first_number = rows.iter().position(|row| is_numeric(row.cell(0).text)).unwrap_or(0);
    // A title is narrower than the table. In one column, only a blank line sets it apart.
    match most_common(rows.iter().map(Row::width)).0 {
        1 if 2 * first_number <= rows.len() => match &rows[..first_number] {
            [.., title, header] if header.line > title.line + 1 => first_number - 1,
            _ => 0,
        },
        width => rows.iter().position(|row| row.width() >= width.min(3)).unwrap_or(0),
    }
}

/// What the first of `rows` is, unless its columns say nothing or disagree.
pub(super) fn evidence(rows: &[Row]) -> Option<Header> {
    let [top, below @ ..] = rows else { return None };
    let indexes =
        below.iter().zip(0..).all(|(row, n)| row.cell(0).text == n.to_string().as_bytes());
    match below {
        [] => return top.texts().any(|text| form(text).is_some()).then_some(Header::Absent),
        // This is how pandas saves its index.
        _ if top.cell(0).text.is_empty() && indexes => return Some(Header::Present),
        _ => {}
    }
    let mut verdicts = top.texts().enumerate().filter_map(|(column, top)| {
        let cells = below.iter().map(|row| row.cell(column).text).filter(|text| !text.is_empty());
        let cells = Vec::from_iter(cells);
        if form(top).is_some() && cells.iter().any(|cell| form(cell) == form(top)) {
            return Some(Header::Absent);
        }
        // The last of several cells may be the label of a total, and a few may be bad values.
        let judged = cells.get(..cells.len().max(2) - 1)?;
        let others = judged.iter().filter(|cell| !is_numeric(cell)).count();
        (!top.is_empty() && is_numeric(judged[0]) && others <= judged.len() / 10)
            .then_some(Header::Present)
    });
    let first = verdicts.next()?;
    verdicts.all(|verdict| verdict == first).then_some(first)
}

/// A pattern that values of one kind share: empty for numbers, `user` for `user17`, and the
/// punctuation for `ann@example.org`. A plain word has none, since it could be a heading.
fn form(text: &[u8]) -> Option<Vec<u8>> {
    let stem = &text[..text.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |at| at + 1)];
    let is_mark = |byte: &u8| byte.is_ascii_digit() || b"@/:{".contains(byte);
    let marks = b"@/:{".iter().copied().filter(|mark| text.contains(mark));
    match stem.iter().any(is_mark) {
        _ if is_numeric(text) => Some(Vec::new()),
        true => Some([b'#'].into_iter().chain(marks).collect()),
        false => (stem.len() < text.len()).then(|| stem.to_vec()),
    }
}
