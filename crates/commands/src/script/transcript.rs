//! The prompts in a session of `redis-cli` that has been copied from a terminal or a tutorial.

/// Prompts that name no address. Redis's own pages have the first two.
const NAMES: [&str; 5] = ["", "redis", "valkey", "redwork", "not connected"];

/// Options of `redis-cli` that say only how to connect or print, without and with a value.
const FLAGS: [&[u8]; 6] = [b"-c", b"-2", b"-3", b"--raw", b"--no-raw", b"--tls"];
const OPTIONS: [&[u8]; 7] = [b"-h", b"-p", b"-s", b"-u", b"-a", b"--user", b"--pass"];

/// What was typed at the prompt that `line` starts with, or `None` if it has none. The shell's line
/// that starts the client counts as a prompt, at which its command was typed if it has one.
pub(super) fn typed(line: &[u8]) -> Option<&[u8]> {
    let line = line.trim_ascii_start();
    if let [b'$' | b'%', b' ', program @ ..] = line {
        return match first_word(program) {
            (b"redis-cli" | b"valkey-cli", arguments) => Some(after_options(arguments)),
            (b"redwork", _) => Some(b""),
            _ => None,
        };
    }
    let (prompt, rest) = line.split_at(memchr::memchr(b'>', line)?);
    // A web page may have a no-break space after the prompt.
    let typed = rest[1..].strip_prefix("\u{a0}".as_bytes()).unwrap_or(&rest[1..]);
    is_prompt(str::from_utf8(prompt).ok()?).then_some(typed)
}

/// Any other option is left in place, and so is reported as an unknown command.
fn after_options(mut arguments: &[u8]) -> &[u8] {
    loop {
        arguments = match first_word(arguments) {
            (word, rest) if FLAGS.contains(&word) => rest,
            (word, rest) if OPTIONS.contains(&word) => first_word(rest).1,
            _ => return arguments,
        }
    }
}

fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii_start();
    text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()))
}

/// Whether `text` is a server's name, perhaps with a database and a state, as in `host:6379[1](TX)`.
fn is_prompt(text: &str) -> bool {
    let text = text.trim_end_matches("(subscribed mode)").trim_end_matches("(TX)");
    let database = text.strip_suffix(']').and_then(|text| text.rsplit_once('['));
    let name = database.filter(|(_, number)| is_number(number)).map_or(text, |(name, _)| name);
    match ["redis ", "valkey "].iter().find_map(|client| name.strip_prefix(client)) {
        Some(place) => place.starts_with('/') || is_address(place),
        None => NAMES.contains(&name) || is_address(name),
    }
}

fn is_address(text: &str) -> bool {
    let is_host =
        |host: &str| host.bytes().all(|b| b.is_ascii_alphanumeric() || b".-_:[]".contains(&b));
    text.rsplit_once(':').is_some_and(|(host, port)| is_host(host) && is_number(port))
}

fn is_number(text: &str) -> bool {
    text.parse::<u16>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prompts_of_terminals_and_tutorials_are_known() {
        for prompt in [
            "127.0.0.1:6379> ",
            "127.0.0.1:6379>\u{a0}",
            "127.0.0.1:6379>",
            "  db-1.internal:6380[15](TX)> ",
            "[::1]:6379(subscribed mode)> ",
            "redis 127.0.0.1:6379> ",
            "redis /run/redis.sock[2]> ",
            "redis> ",
            "> ",
            "$ redis-cli ",
            "% valkey-cli -h db-1 -p 6380 --raw ",
        ] {
            let line = format!("{prompt}GET a>b");
            assert_eq!(
                typed(line.as_bytes()).map(<[u8]>::trim_ascii),
                Some(&b"GET a>b"[..]),
                "{line}"
            );
        }
    }

    #[test]
    fn commands_and_replies_have_no_prompt() {
        for line in [
            "XREADGROUP GROUP g c STREAMS s >",
            "SET user:1> a",
            "1) \"host:6379> x\"",
            "\"a:1>\"",
            "-> Redirected to slot [12182]",
            "# a:1> b",
        ] {
            assert_eq!(typed(line.as_bytes()), None, "{line}");
        }
    }
}
