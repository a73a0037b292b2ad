//! `cjson.decode`.

use super::{ARRAY_MARK, JsonSettings, settings_for_one_argument};
use crate::convert::until_nul;
use crate::lua::{Raise, Result, Scalar, Stack};

#[derive(Clone, Copy, PartialEq)]
enum Token {
    /// One of `{}[]:,`.
    Mark(u8),
    /// Its bytes are in [`Decoder::string`].
    String,
    Number(f64),
    Boolean(bool),
    Null,
    End,
    Invalid(&'static str),
}

struct Decoder<'a> {
    settings: JsonSettings,
    text: &'a [u8],
    /// The offset of the next byte to read.
    at: usize,
    token: Token,
    /// Where the token starts, or where it went wrong.
    token_at: usize,
    string: Vec<u8>,
    depth: usize,
}

pub(super) fn decode(stack: &mut Stack<'_>) -> Result<usize> {
    let settings = settings_for_one_argument(stack)?;
    // A copy, as the stack cannot lend a string while it changes.
    let text = stack.bytes_argument(1)?.into_owned();
    if let [0, _, ..] | [_, 0, ..] = text[..] {
        return Err(Raise::message("JSON parser does not support UTF-16 or UTF-32"));
    }
    let (text, token, string) = (until_nul(&text), Token::End, Vec::new());
    let mut decoder = Decoder { settings, text, at: 0, token, token_at: 0, string, depth: 0 };
    decoder.advance();
    decoder.push_value(stack)?;
    decoder.expect(Token::End, "the end").map(|()| 1)
}

impl Decoder<'_> {
    /// Pushes the value that starts with the current token, and moves to the token after it.
    fn push_value(&mut self, stack: &mut Stack<'_>) -> Result {
        match self.token {
            Token::Mark(b'[') => self.push_array(stack),
            Token::Mark(b'{') => self.push_object(stack),
            _ => self.push_scalar(stack),
        }?;
        self.advance();
        Ok(())
    }

    fn push_scalar(&self, stack: &Stack<'_>) -> Result {
        stack.push(match self.token {
            Token::String => Scalar::String(&self.string),
            Token::Number(value) => Scalar::Number(value),
            Token::Boolean(value) => Scalar::Boolean(value),
            Token::Null => Scalar::Null,
            _ => return Err(self.unexpected("value")),
        })
    }

    fn push_array(&mut self, stack: &mut Stack<'_>) -> Result {
        self.descend(stack)?;
        let (table, mut len) = (stack.push_table(0)?, 0);
        if self.settings.marks_arrays {
            stack.push_wrapped(ARRAY_MARK, true)?;
            stack.set_metatable(table)?;
        }
        while self.token != Token::Mark(b']') {
            if len > 0 {
                self.expect(Token::Mark(b','), "comma or array end")?;
            }
            len += 1;
            self.push_value(stack)?;
            stack.set_element(table, len)?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn push_object(&mut self, stack: &mut Stack<'_>) -> Result {
        self.descend(stack)?;
        let (table, mut is_first) = (stack.push_table(0)?, true);
        while self.token != Token::Mark(b'}') {
            if !std::mem::take(&mut is_first) {
                self.expect(Token::Mark(b','), "comma or object end")?;
            }
            if self.token != Token::String {
                return Err(self.unexpected("object key string"));
            }
            self.push_value(stack)?;
            self.expect(Token::Mark(b':'), "colon")?;
            self.push_value(stack)?;
            stack.set(table)?;
        }
        self.depth -= 1;
        Ok(())
    }

    /// Moves past an opening bracket.
    fn descend(&mut self, stack: &Stack<'_>) -> Result {
        self.depth += 1;
        if self.depth > self.settings.decode_depth {
            return Err(Raise::message(format!(
                "Found too many nested data structures ({}) at character {}",
                self.depth, self.at
            )));
        }
        self.advance();
        stack.check_depth()
    }

    /// Moves past the current token, which has to be `token`.
    fn expect(&mut self, token: Token, wanted: &str) -> Result {
        if self.token != token {
            return Err(self.unexpected(wanted));
        }
        self.advance();
        Ok(())
    }

    #[cold]
    fn unexpected(&self, wanted: &str) -> Raise {
        let found = match self.token {
            Token::Mark(b'{') => "T_OBJ_BEGIN",
            Token::Mark(b'}') => "T_OBJ_END",
            Token::Mark(b'[') => "T_ARR_BEGIN",
            Token::Mark(b']') => "T_ARR_END",
            Token::Mark(b':') => "T_COLON",
            Token::Mark(_) => "T_COMMA",
            Token::String => "T_STRING",
            Token::Number(_) => "T_NUMBER",
            Token::Boolean(_) => "T_BOOLEAN",
            Token::Null => "T_NULL",
            Token::End => "T_END",
            Token::Invalid(why) => why,
        };
        let character = self.token_at + 1;
        Raise::message(format!("Expected {wanted} but found {found} at character {character}"))
    }

    fn advance(&mut self) {
        self.at += count(&self.text[self.at..], |byte| b" \t\n\r".contains(byte));
        self.token_at = self.at;
        let (token, len) = match &self.text[self.at..] {
            [] => (Token::End, 0),
            &[mark @ (b'{' | b'}' | b'[' | b']' | b':' | b','), ..] => (Token::Mark(mark), 1),
            [b'"', ..] => (self.read_string(), 0),
            [b't', b'r', b'u', b'e', ..] => (Token::Boolean(true), 4),
            [b'f', b'a', b'l', b's', b'e', ..] => (Token::Boolean(false), 5),
            [b'n', b'u', b'l', b'l', ..] => (Token::Null, 4),
            text => read_number(text, self.settings.decodes_invalid_numbers),
        };
        self.token = token;
        self.at += len;
    }

    fn read_string(&mut self) -> Token {
        self.string.clear();
        self.at += 1;
        let why = loop {
            let rest = &self.text[self.at..];
            let (plain, rest) = rest.split_at(count(rest, |&byte| byte != b'"' && byte != b'\\'));
            self.string.extend_from_slice(plain);
            self.at += plain.len();
            let (character, len) = match rest {
                [] => break "unexpected end of string",
                [b'"', ..] => {
                    self.at += 1;
                    return Token::String;
                }
                &[_, byte @ (b'"' | b'\\' | b'/'), ..] => (char::from(byte), 2),
                [_, b'b', ..] => ('\x08', 2),
                [_, b't', ..] => ('\t', 2),
                [_, b'n', ..] => ('\n', 2),
                [_, b'f', ..] => ('\x0c', 2),
                [_, b'r', ..] => ('\r', 2),
                [_, b'u', ..] => match read_unicode_escape(rest) {
                    Some(character) => (character, 6 * character.len_utf16()),
                    None => break "invalid unicode escape code",
                },
                _ => break "invalid escape code",
            };
            self.string.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
            self.at += len;
        };
        self.token_at = self.at;
        Token::Invalid(why)
    }
}

/// How many bytes at the start of `text` pass `test`.
fn count(text: &[u8], test: impl Fn(&u8) -> bool) -> usize {
    text.iter().position(|byte| !test(byte)).unwrap_or(text.len())
}

fn hex_digit(&byte: &u8) -> Option<u32> {
    char::from(byte).to_digit(16)
}

/// The character that one `\uXXXX` spells, or two that are a surrogate pair.
fn read_unicode_escape(text: &[u8]) -> Option<char> {
    let units = text.as_chunks::<6>().0.iter().map_while(|escape| {
        let mut digits = escape.strip_prefix(b"\\u")?.iter();
        digits.try_fold(0, |unit, byte| Some(unit << 4 | hex_digit(byte)? as u16))
    });
    char::decode_utf16(units).next()?.ok()
}

/// The number at the start of `text`, and its length. C's `strtod` takes forms that JSON does not:
/// a plus sign, leading zeros, hexadecimal integers, `inf` and `nan`.
fn read_number(text: &[u8], allows_invalid: bool) -> (Token, usize) {
    let sign_len = count(&text[..1], |byte| b"+-".contains(byte));
    let body = &text[sign_len..];
    let starts_with = |word: &str| {
        body.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word.as_bytes()))
    };
    let word = ["infinity", "inf", "nan"].into_iter().find(|word| starts_with(word));
    let is_invalid =
        text[0] == b'+' || word.is_some() || matches!(body, [b'0', b'x' | b'X' | b'0'..=b'9', ..]);
    let is_number = matches!(text[0], b'-' | b'0'..=b'9') || (is_invalid && allows_invalid);
    if !is_number {
        return (Token::Invalid("invalid token"), 0);
    }
    let (magnitude, len) = match body {
        _ if is_invalid && !allows_invalid => (None, 0),
        [b'0', b'x' | b'X', digits @ ..] if digits.first().is_some_and(u8::is_ascii_hexdigit) => {
            let values = digits.iter().map_while(hex_digit).map(f64::from);
            let value = values.fold(0.0, |value, digit| value * 16.0 + digit);
            (Some(value), 2 + count(digits, u8::is_ascii_hexdigit))
        }
        _ => {
            let len = word.map_or_else(|| decimal_len(body), str::len);
            (str::from_utf8(&body[..len]).ok().and_then(|it| it.parse::<f64>().ok()), len)
        }
    };
    match magnitude {
        Some(value) => {
            (Token::Number(if text[0] == b'-' { -value } else { value }), sign_len + len)
        }
        None => (Token::Invalid("invalid number"), 0),
    }
}

/// The length of the digits, fraction and exponent at the start of `text`.
fn decimal_len(text: &[u8]) -> usize {
    let digits_from = |at: usize| at + count(&text[at..], u8::is_ascii_digit);
    let mut len = digits_from(0);
    if text.get(len) == Some(&b'.') {
        len = digits_from(len + 1);
    }
    match text[len..] {
        [b'e' | b'E', b'0'..=b'9', ..] => digits_from(len + 1),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits_from(len + 2),
        _ => len,
    }
}
