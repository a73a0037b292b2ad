//! Scripts: commands as people type them for `redis-cli`, one to a line. Lua is in the `script` crate.

mod transcript;

use std::fmt;
use std::io::{self, BufRead};

use crate::resp::words::{QuoteError, Quoted, is_space, skip_spaces, take_word};

/// Reads the commands of a script, one at a time. After an error it goes on with the next line.
///
/// Quoting is that of `redis-cli`. A `\` at the end of a line continues the command on the next. A
/// comment starts with `#` at the start of a line, or with a lone `#` followed by a space, unless
/// that is the pattern of SORT's `GET`.
///
/// From the first line that starts with a prompt such as `127.0.0.1:6379>`, the input is a transcript:
/// only what follows a prompt is a command, and the replies between are skipped.
///
/// ```
/// let text = "# A greeting\nSET greeting 'hello, world'\nGET greeting";
/// let lines = commands::Script::new(text.as_bytes()).collect::<Result<Vec<_>, _>>()?;
/// assert_eq!(lines.len(), 2);
/// assert_eq!(lines[0].words[2], b"hello, world");
/// # Ok::<(), commands::ScriptError>(())
/// ```
#[derive(Debug)]
pub struct Script<R> {
    input: R,
    lines_read: usize,
    is_transcript: bool,
}

/// One command of a script. It displays as a line that reads back the same.
///
/// ```
/// let line = commands::Script::new("\nECHO 'a b'".as_bytes()).next().unwrap()?;
/// assert_eq!((line.number, line.to_string()), (2, r#"ECHO "a b""#.into()));
/// # Ok::<(), commands::ScriptError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    /// The line that it starts on, counted from 1.
    pub number: usize,
    /// Its name and arguments, unquoted.
    pub words: Vec<Vec<u8>>,
}

/// Why a command of a script could not be read.
///
/// ```
/// let error = commands::Script::new("ECHO 'a b".as_bytes()).next().unwrap().unwrap_err();
/// assert_eq!(error.to_string(), "line 1: a quote is not closed");
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ScriptError {
    /// A quote on this line is not closed.
    #[error("line {0}: a quote is not closed")]
    UnclosedQuote(usize),
    /// A closing quote on this line runs into the next word.
    #[error("line {0}: a closing quote must be followed by a space")]
    JoinedQuote(usize),
    /// The script is in a wide encoding, or is not text.
    #[error("line {0}: the script has NUL bytes, as UTF-16 does; save it as UTF-8")]
    NotText(usize),
    /// This line was copied from a terminal together with its colour codes.
    #[error(
        r#"line {0}: the script has terminal escape codes; write "\x1b" if that byte is meant"#
    )]
    EscapeCodes(usize),
    /// The input failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl<R: BufRead> Script<R> {
    /// The script that `input` holds.
    pub fn new(input: R) -> Self {
        Self { input, lines_read: 0, is_transcript: false }
    }

    fn command(&mut self) -> Result<Option<Line>, ScriptError> {
        let mut command = Line { number: 0, words: Vec::new() };
        let mut continues = false;
        while let Some(mut text) = self.line()? {
            if command.words.is_empty() {
                command.number = self.lines_read;
            }
            if !continues {
                match transcript::typed(&text) {
                    Some(typed) => (text, self.is_transcript) = (typed.into(), true),
                    None if self.is_transcript => continue,
                    None => {}
                }
            }
            continues = self.split(text, &mut command.words)?;
            if !continues && !command.words.is_empty() {
                break;
            }
        }
        Ok(Some(command).filter(|command| !command.words.is_empty()))
    }

    /// Adds the words of one line, and says whether the command continues on the next.
    fn split(&mut self, mut text: Vec<u8>, words: &mut Vec<Vec<u8>>) -> Result<bool, ScriptError> {
        if skip_spaces(&text).starts_with(b"#") && words.is_empty() {
            return Ok(false);
        }
        let (number, mut at) = (self.lines_read, 0);
        let mut continues = strip_continuation(&mut text);
        loop {
            let mut rest = skip_spaces(&text[at..]);
            if rest.is_empty() {
                return Ok(continues);
            }
            if is_comment(rest) && !expects_pattern(words) {
                return Ok(false);
            }
            match take_word(&mut rest) {
                Ok(word) => {
                    words.push(word);
                    at = text.len() - rest.len();
                }
                Err(QuoteError::Unclosed) if continues => {
                    while continues {
                        let mut next = self.line()?.ok_or(ScriptError::UnclosedQuote(number))?;
                        continues = strip_continuation(&mut next);
                        text.extend(next);
                    }
                }
                Err(QuoteError::Unclosed) => return Err(ScriptError::UnclosedQuote(number)),
                Err(QuoteError::Joined) => return Err(ScriptError::JoinedQuote(self.lines_read)),
            }
        }
    }

    /// The next line, without its end or a byte-order mark. It may end in LF, CRLF or CR.
    fn line(&mut self) -> Result<Option<Vec<u8>>, ScriptError> {
        let mut text = Vec::new();
        loop {
            let buffered = self.input.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', buffered);
            let (len, ending) = (end.unwrap_or(buffered.len()), end.map(|end| buffered[end]));
            text.extend_from_slice(&buffered[..len]);
            self.input.consume(len + usize::from(end.is_some()));
            match ending {
                Some(b'\r') if self.input.fill_buf()?.starts_with(b"\n") => self.input.consume(1),
                Some(_) => {}
                None if len > 0 => continue,
                None if text.is_empty() => return Ok(None),
                None => {}
            }
            break;
        }
        self.lines_read += 1;
        if text.contains(&0) {
            return Err(ScriptError::NotText(self.lines_read));
        }
        if text.contains(&0x1b) {
            return Err(ScriptError::EscapeCodes(self.lines_read));
        }
        // Files that were joined have a mark in the middle too.
        let mark = "\u{feff}".as_bytes();
        Ok(Some(if text.starts_with(mark) { text.split_off(mark.len()) } else { text }))
    }
}

/// Removes a `\` from the end of a line, and says whether there was one.
fn strip_continuation(line: &mut Vec<u8>) -> bool {
    let len = line.trim_ascii_end().strip_suffix(b"\\").map(<[u8]>::len);
    len.inspect(|&len| line.truncate(len)).is_some()
}

/// Whether `rest` is a lone `#` and more text. Trailing spaces do not make an argument a comment.
fn is_comment(rest: &[u8]) -> bool {
    matches!(rest, [b'#', next, text @ ..] if is_space(*next) && !skip_spaces(text).is_empty())
}

/// Whether the next word is the pattern of SORT's `GET`, where `#` stands for the element.
fn expects_pattern(words: &[Vec<u8>]) -> bool {
    let [name, _, .., last] = words else { return false };
    (name.eq_ignore_ascii_case(b"SORT") || name.eq_ignore_ascii_case(b"SORT_RO"))
        && last.eq_ignore_ascii_case(b"GET")
}

impl<R: BufRead> Iterator for Script<R> {
    type Item = Result<Line, ScriptError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.command().transpose()
    }
}

/// A command that comes from no script, so its number is 0.
impl From<Vec<Vec<u8>>> for Line {
    fn from(words: Vec<Vec<u8>>) -> Self {
        Self { number: 0, words }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |byte: &u8| byte.is_ascii_graphic() && !b"\"'\\#".contains(byte);
        for (index, word) in self.words.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { " " })?;
            if !word.is_empty() && word.iter().all(is_plain) {
                f.write_str(&String::from_utf8_lossy(word))?;
            } else {
                Quoted(word).fmt(f)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::SmallRng;
    use rand::seq::IndexedRandom;

    use super::*;

    /// Each command as `line:word|word`, or its error.
    fn read(text: &str) -> Vec<String> {
        let show = |line: Line| {
            format!("{}:{}", line.number, String::from_utf8(line.words.join(&b'|')).unwrap())
        };
        let script = Script::new(io::BufReader::with_capacity(3, text.as_bytes()));
        script.map(|line| line.map_or_else(|error| error.to_string(), show)).collect()
    }

    #[test]
    fn marks_line_ends_and_indents_make_no_difference() {
        assert_eq!(
            read("\u{feff}GET a\r\n\r\n\t get  'b c' \rPING"),
            ["1:GET|a", "3:get|b c", "4:PING"]
        );
    }

    #[test]
    fn a_comment_is_a_hash_that_starts_a_line_or_stands_before_words() {
        let text =
            "#it's\n  # so \\\nGET a # it's \\\nBITFIELD k GET u8 #2\nECHO \"# a\" # b\nECHO # ";
        assert_eq!(read(text), ["3:GET|a", "4:BITFIELD|k|GET|u8|#2", "5:ECHO|# a", "6:ECHO|#"]);
    }

    #[test]
    fn the_hash_after_sorts_get_is_a_pattern() {
        assert_eq!(read("sort k get # GET w_* # all"), ["1:sort|k|get|#|GET|w_*"]);
    }

    #[test]
    fn a_backslash_continues_the_line_inside_and_outside_quotes() {
        let text = "MSET a 1 \\ \r\n  b 2\\\n c \"x \\\ny\"\nECHO \"\\\\\"\nECHO \\";
        assert_eq!(read(text), ["1:MSET|a|1|b|2|c|x y", "5:ECHO|\\", "6:ECHO"]);
    }

    #[test]
    fn a_bad_quote_names_its_line_and_spoils_no_other() {
        let lines = read("PING\nSET a \"b\nSET a 'b'c\nPING");
        assert_eq!(lines[1], "line 2: a quote is not closed");
        assert_eq!(lines[2], "line 3: a closing quote must be followed by a space");
        assert_eq!(lines[3], "4:PING");
    }

    #[test]
    fn a_transcript_gives_what_was_typed_at_its_prompts() {
        let text = "$ redis-cli -p 6379\n127.0.0.1:6379> SET a \\\n  1 # one\nOK\n127.0.0.1:6379> GET a b\n\
                    (error) ERR it's wrong \\\n127.0.0.1:6379>\nPING\n127.0.0.1:6379> ECHO >\n\">\"";
        assert_eq!(read(text), ["2:SET|a|1", "5:GET|a|b", "9:ECHO|>"]);
    }

    #[test]
    fn colour_codes_are_refused_and_not_stored() {
        assert!(read("SET a \x1b[32mb")[0].starts_with("line 1: the script has terminal escape"));
    }

    #[test]
    fn any_text_gives_commands_that_read_back_or_errors() {
        let mut rng = SmallRng::seed_from_u64(0);
        for _ in 0..5000 {
            let text: Vec<u8> =
                (0..12).map(|_| *b"ax1 #\"'\\\n\r\x0b\xff".choose(&mut rng).unwrap()).collect();
            for line in Script::new(&text[..]).flatten() {
                let again = Script::new(line.to_string().as_bytes()).next().unwrap().unwrap();
                assert_eq!(again.words, line.words);
            }
        }
    }

    #[test]
    fn a_line_displays_as_it_would_be_typed() {
        let words = ["SET", "", "#", "a b", "\\", "é\0"].map(|word| word.into()).to_vec();
        let line = Line { number: 1, words };
        assert_eq!(Script::new(line.to_string().as_bytes()).next().unwrap().unwrap(), line);
    }
}
