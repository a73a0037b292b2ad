//! Redis's glob patterns.

/// A glob pattern over bytes: `*`, `?`, classes such as `[abc]`, `[^a]` and `[a-z]`, and `\` to
/// escape. Every byte string is a valid pattern.
///
/// ```
/// let pattern = kv::Pattern::new("user:[0-9]*");
/// assert!(pattern.matches("user:42") && !pattern.matches("user:ann"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pattern<'a>(&'a [u8]);

impl<'a> Pattern<'a> {
    /// Borrows `pattern`, with no parsing. O(1).
    pub fn new(pattern: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self(pattern.as_ref())
    }

    /// Whether all of `text` matches. At worst this takes the product of the two lengths.
    pub fn matches(self, text: impl AsRef<[u8]>) -> bool {
        let (mut pattern, mut text) = (self.0, text.as_ref());
        if text.is_empty() {
            // In Redis, "**" does not match the empty string.
            return matches!(pattern, b"" | b"*");
        }
        // Only the latest star is ever retried: it can absorb whatever an earlier one could.
        let mut star: Option<(&[u8], &[u8])> = None;
        while let [byte, text_rest @ ..] = text {
            if let [b'*', rest @ ..] = pattern {
                if rest.is_empty() {
                    return true;
                }
                (pattern, star) = (rest, Some((rest, text_rest)));
            } else if let Some(rest) = match_one(pattern, *byte) {
                (pattern, text) = (rest, text_rest);
            } else if let Some((after_star, retry)) = star {
                (pattern, text) = (after_star, retry);
                star = retry.get(1..).map(|next| (after_star, next));
            } else {
                return false;
            }
        }
        pattern.iter().all(|&byte| byte == b'*')
    }
}

/// The rest of `pattern`, if its first element matches `byte`.
fn match_one(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    match pattern {
        [] => None,
        [b'?', rest @ ..] => Some(rest),
        [b'[', b'^', class @ ..] => match_class(class, byte, false),
        [b'[', class @ ..] => match_class(class, byte, true),
        [b'\\', literal, rest @ ..] | [literal, rest @ ..] => (*literal == byte).then_some(rest),
    }
}

/// A class that is never closed runs to the end of the pattern.
fn match_class(mut class: &[u8], byte: u8, wanted: bool) -> Option<&[u8]> {
    let mut found = false;
    loop {
        let (from, to, rest) = match class {
            [b']', rest @ ..] | rest @ [] => return (found == wanted).then_some(rest),
            [b'\\', only, rest @ ..] => (only, only, rest),
            [from, b'-', to, rest @ ..] => (from, to, rest),
            [only, rest @ ..] => (only, only, rest),
        };
        found |= (from.min(to)..=from.max(to)).contains(&&byte);
        class = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_element_matches_as_in_redis() {
        let cases = [
            ("h?llo", "hello", "hllo"),
            ("h*llo", "heeello", "hellx"),
            ("*a*b", "xaxab", "xaxba"),
            ("a**", "a", "b"),
            ("h[ae]llo", "hallo", "hillo"),
            ("h[^e]llo", "hallo", "hello"),
            ("h[c-a]llo", "hbllo", "hello"),
            (r"h\*", "h*", "ha"),
            (r"[\]]", "]", "\\"),
            ("[ab", "b", "["),
            ("a\\", "a\\", "a"),
            ("", "", "a"),
        ];
        for (pattern, hit, miss) in cases {
            assert!(Pattern::new(pattern).matches(hit), "{pattern} on {hit}");
            assert!(!Pattern::new(pattern).matches(miss), "{pattern} on {miss}");
        }
    }

    #[test]
    fn many_stars_do_not_take_exponential_time() {
        let pattern = "a*".repeat(200) + "b";
        assert!(!Pattern::new(&pattern).matches("a".repeat(2000)));
    }
}
