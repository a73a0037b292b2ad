//! The items of a script's result.

use script::Item;

use super::{Integer, Reply, one_line};

impl Reply {
    /// Writes one item, in RESP2 as the nearest type that it has.
    pub(crate) fn item(&mut self, item: Item<'_>) {
        match item {
            Item::Null => self.null(),
            Item::Boolean(value) if self.is_resp3() => {
                self.fixed(if value { b"#t\r\n" } else { b"#f\r\n" });
            }
            Item::Boolean(value) => self.int(value),
            Item::Integer(value) => self.int(value),
            Item::Bulk(bytes) => self.bulk(bytes),
            Item::Status(text) => self.line(b'+', &one_line(text)),
            Item::Error(text) => self.line(b'-', &one_line(text)),
            Item::Double(value) => self.double(value),
            Item::BigNumber(text) if self.is_resp3() => self.line(b'(', &one_line(text)),
            Item::BigNumber(text) => self.bulk(one_line(text)),
            Item::Verbatim { format, text } if self.is_resp3() => {
                let parts = [&format, b":".as_slice(), text];
                self.header(b'=', parts.iter().map(|part| part.len()).sum::<usize>().to_i64());
                parts.into_iter().for_each(|part| self.append(part));
                self.fixed(b"\r\n");
            }
            Item::Verbatim { text, .. } => self.bulk(text),
            Item::Array(len) => self.array(len),
            Item::Map(pairs) => self.map(pairs),
            Item::Set(len) => self.set(len),
        }
    }
}
