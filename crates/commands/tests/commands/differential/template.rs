//! The notation that generators are written in.
//!
//! | form | gives |
//! |---|---|
//! | `WORD` | itself |
//! | `$name` | a word drawn for a placeholder: the family's, a common one, or `$key` |
//! | `( a \| b c )` | one of the alternatives |
//! | `[ a \| b c ]` | one of the alternatives, or nothing |
//! | `{ a b }` | one to four repeats |
//! | `{{ a b }}` | up to 200 repeats, to pass the default limits of encodings |
//! | `#{ a b }` | the number of repeats, then the repeats |
//! | `={ a }` | as many repeats as the last had: `{ $key } ={ $id }` |
//! | `;` | the end of one command and the start of another |
//!
//! Brackets and bars need no spaces round them. A `\` makes the next character an ordinary one.

use super::Family;
use super::random::{COMMON, Random, Word};

enum Node {
    Literal(String),
    Placeholder(String),
    Choice(Vec<Vec<Node>>),
    Repeat(Times, Box<Node>),
    Break,
}

#[derive(Clone, Copy, PartialEq)]
enum Times {
    Few,
    Many,
    Counted,
    Same,
}

/// The commands that one draw of `template` gives.
pub(crate) fn expand(template: &str, family: &Family, random: &mut Random) -> Vec<Vec<Word>> {
    let mut rest = template;
    let root = Node::Choice(alternatives(&mut rest, ""));
    let mut expansion = Expansion { family, random, commands: vec![Vec::new()], repeats: 1 };
    expansion.add(&root);
    expansion.commands.retain(|words| !words.is_empty());
    expansion.commands
}

fn alternatives(rest: &mut &str, closer: &str) -> Vec<Vec<Node>> {
    let mut all = vec![Vec::new()];
    loop {
        *rest = rest.trim_start();
        if rest.is_empty() || (!closer.is_empty() && eat(rest, closer)) {
            return all;
        }
        if eat(rest, "|") {
            all.push(Vec::new());
        } else {
            let node = node(rest);
            all.last_mut().unwrap().push(node);
        }
    }
}

fn node(rest: &mut &str) -> Node {
    let repeats = [
        ("{{", "}}", Times::Many),
        ("{", "}", Times::Few),
        ("#{", "}", Times::Counted),
        ("={", "}", Times::Same),
    ];
    if let Some(&(_, closer, times)) = repeats.iter().find(|(opener, ..)| eat(rest, opener)) {
        Node::Repeat(times, Box::new(Node::Choice(alternatives(rest, closer))))
    } else if eat(rest, "(") {
        Node::Choice(alternatives(rest, ")"))
    } else if eat(rest, "[") {
        Node::Choice(vec![Vec::new(), vec![Node::Choice(alternatives(rest, "]"))]])
    } else if eat(rest, ";") {
        Node::Break
    } else if eat(rest, "$") {
        Node::Placeholder(word(rest))
    } else {
        Node::Literal(word(rest))
    }
}

fn eat(rest: &mut &str, prefix: &str) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

fn word(rest: &mut &str) -> String {
    let mut word = String::new();
    while rest.starts_with(|next: char| !next.is_whitespace() && !"()[]{}|;".contains(next)) {
        eat(rest, "\\");
        let mut chars = rest.chars();
        word.extend(chars.next());
        *rest = chars.as_str();
    }
    assert!(!word.is_empty(), "a template is malformed at {rest:?}");
    word
}

struct Expansion<'a> {
    family: &'a Family,
    random: &'a mut Random,
    commands: Vec<Vec<Word>>,
    repeats: usize,
}

impl Expansion<'_> {
    fn add(&mut self, node: &Node) {
        match node {
            Node::Literal(word) => self.push(word.as_str().into()),
            Node::Placeholder(name) => {
                let word = match self.family.words.iter().chain(COMMON).find(|word| word.0 == name)
                {
                    Some((_, draw)) => draw(self.random),
                    None if name == "key" => self.random.key(self.family.key_prefix),
                    None => panic!("there is no placeholder ${name}"),
                };
                self.push(word);
            }
            Node::Choice(all) => {
                all[self.random.below(all.len())].iter().for_each(|node| self.add(node))
            }
            Node::Repeat(times, body) => {
                let repeats = match times {
                    Times::Few | Times::Counted => self.random.pick(&[1, 1, 2, 2, 3, 4]),
                    Times::Many => 1 + self.random.below(200),
                    Times::Same => self.repeats,
                };
                if *times == Times::Counted {
                    self.push(repeats.to_string().into());
                }
                (0..repeats).for_each(|_| self.add(body));
                self.repeats = repeats;
            }
            Node::Break => self.commands.push(Vec::new()),
        }
    }

    fn push(&mut self, word: Word) {
        self.commands.last_mut().unwrap().push(word);
    }
}
