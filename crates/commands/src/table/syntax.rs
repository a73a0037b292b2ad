//! A syntax line as the tree of arguments that `COMMAND DOCS` describes.

use std::iter::Peekable;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Argument {
    /// The keyword that it starts with.
    pub(crate) token: Option<&'static str>,
    pub(crate) form: Form,
    pub(crate) optional: bool,
    pub(crate) repeated: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Nothing but its token.
    Bare,
    Value(&'static str),
    Sequence(Vec<Argument>),
    Choice(Vec<Argument>),
}

pub(crate) fn parse(syntax: &'static str) -> Vec<Argument> {
    let is_mark = |c: char| "[]<>|".contains(c);
    let pieces = syntax.split_whitespace().flat_map(|word| word.split_inclusive(is_mark));
    let tokens = pieces.flat_map(|piece| {
        let (word, mark) = piece.split_at(piece.len() - usize::from(piece.ends_with(is_mark)));
        [word, mark].into_iter().filter(|token| !token.is_empty())
    });
    sequence(&mut tokens.peekable())
}

impl Argument {
    fn new(token: Option<&'static str>, form: Form) -> Self {
        Self { token, form, optional: false, repeated: false }
    }

    /// Several arguments in a row, as one.
    fn group(mut items: Vec<Self>) -> Self {
        match items.len() {
            1 => items.remove(0),
            _ => Self::new(None, Form::Sequence(items)),
        }
    }

    fn items(&self) -> &[Self] {
        match &self.form {
            Form::Sequence(items) => items,
            _ => std::slice::from_ref(self),
        }
    }
}

/// The arguments up to a bar or a closing bracket.
fn sequence(tokens: &mut Peekable<impl Iterator<Item = &'static str>>) -> Vec<Argument> {
    let is_value = |word: &&str| word.contains(|c: char| c.is_ascii_lowercase());
    let mut items: Vec<Argument> = Vec::new();
    while let Some(token) = tokens.next_if(|token| !matches!(*token, "|" | "]" | ">")) {
        let item = match token {
            "[" | "<" => {
                let mut choices = vec![Argument::group(sequence(tokens))];
                while tokens.next() == Some("|") {
                    choices.push(Argument::group(sequence(tokens)));
                }
                let mut item = match choices.len() {
                    1 => choices.remove(0),
                    _ => Argument::new(None, Form::Choice(choices)),
                };
                item.optional |= token == "[";
                // `a b [a b ...]` is one argument that repeats.
                let once = Argument { optional: false, repeated: false, ..item.clone() };
                if item.repeated && items.ends_with(once.items()) {
                    items.truncate(items.len() - once.items().len());
                    item.optional = false;
                }
                item
            }
            "..." => Argument { repeated: true, ..Argument::group(std::mem::take(&mut items)) },
            name if is_value(&name) => Argument::new(None, Form::Value(name)),
            keyword => Argument::new(
                Some(keyword),
                tokens.next_if(is_value).map_or(Form::Bare, Form::Value),
            ),
        };
        items.push(item);
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_commands_syntax_is_parsed_to_its_last_word() {
        fn words(arguments: &[Argument]) -> Vec<&'static str> {
            let of_one = |argument: &Argument| {
                let inner = match &argument.form {
                    Form::Bare => Vec::new(),
                    Form::Value(name) => vec![*name],
                    Form::Sequence(nested) | Form::Choice(nested) => words(nested),
                };
                argument.token.into_iter().chain(inner)
            };
            arguments.iter().flat_map(of_one).collect()
        }
        for entry in crate::table::entries() {
            let (arguments, syntax) = (parse(entry.syntax()), entry.syntax());
            let parsed = words(&arguments);
            let mut written =
                syntax.split(|c| " []<>|().".contains(c)).filter(|word| !word.is_empty());
            assert!(written.all(|word| parsed.contains(&word)), "{syntax}");
            // A `...` outside brackets would make the key repeat too.
            assert!(!syntax.ends_with("..."), "{syntax}");
        }
    }

    #[test]
    fn repeats_options_and_choices_are_recognised() {
        let value = |token, name| Argument::new(token, Form::Value(name));
        let pair = Form::Sequence(vec![value(None, "key"), value(None, "value")]);
        let choice =
            Form::Choice(vec![Argument::new(Some("NX"), Form::Bare), value(Some("EX"), "seconds")]);
        assert_eq!(
            parse("key value [key value ...] [NX | EX seconds]"),
            [
                Argument { repeated: true, ..Argument::new(None, pair) },
                Argument { optional: true, ..Argument::new(None, choice) },
            ]
        );
    }
}
