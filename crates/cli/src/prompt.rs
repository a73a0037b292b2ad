//! The interactive prompt.

use std::borrow::Cow;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use commands::{Console, Script};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::{Hint, Hinter};
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Editor, Helper};

use crate::{help, storage};

pub(crate) fn run(storage: &storage::Options) -> Result<ExitCode> {
    storage.with_console(|console| {
        let warning =
            if storage.is_durable() { "" } else { " The keyspace lasts until you leave." };
        println!("Redwork {}.{warning} Try HELP.", env!("CARGO_PKG_VERSION"));
        read_eval_print(console)
    })
}

fn read_eval_print(console: &mut Console) -> Result<ExitCode> {
    let config = Config::builder().completion_type(CompletionType::List).max_history_size(1000)?;
    let mut editor = Editor::with_config(config.build())?;
    editor.set_helper(Some(PromptHelper));
    // The prompt is as useful without a history file, so failing to use one is not an error.
    let history = std::env::home_dir().map(|home| home.join(".redwork_history"));
    history.iter().for_each(|path| drop(editor.load_history(path)));

    while !console.is_closed() {
        let text = match editor.readline("redwork> ") {
            Ok(text) => text,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error.into()),
        };
        if !may_hold_password(&text) && editor.add_history_entry(&text)? {
            history.iter().for_each(|path| drop(editor.append_history(path)));
        }
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            [word] if word.eq_ignore_ascii_case("EXIT") => break,
            [word, ref topic @ ..] if word.eq_ignore_ascii_case("HELP") => {
                print!("{}", help::help(topic))
            }
            _ => respond(console, &text)?,
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Runs what was typed or pasted, which may be several commands.
fn respond(console: &mut Console, text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    for line in Script::new(text.as_bytes()) {
        match line {
            Ok(line) => drop(crate::run::respond(console, &line.words, &mut out)?),
            Err(error) => writeln!(out, "(error) {error}")?,
        }
        if console.is_closed() {
            break;
        }
    }
    out.flush()
}

fn may_hold_password(text: &str) -> bool {
    let precedes_password =
        |word: &str| word.eq_ignore_ascii_case("AUTH") || word.eq_ignore_ascii_case("requirepass");
    text.split(|c: char| !c.is_alphabetic()).any(precedes_password)
}

struct PromptHelper;

/// A hint that is only shown: the right arrow does not type it in.
struct Syntax(&'static str);

impl Hint for Syntax {
    fn display(&self) -> &str {
        self.0
    }

    fn completion(&self) -> Option<&str> {
        None
    }
}

impl Completer for PromptHelper {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        end: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..end].rfind([' ', '\t', '\n']).map_or(0, |space| space + 1);
        let before: Vec<&str> = line[..start].split_whitespace().collect();
        Ok((start, help::completions(&before, &line[start..end])))
    }
}

impl Hinter for PromptHelper {
    type Hint = Syntax;

    fn hint(&self, line: &str, _: usize, _: &Context<'_>) -> Option<Syntax> {
        help::hint(&line.strip_suffix(' ')?.split_whitespace().collect::<Vec<_>>()).map(Syntax)
    }
}

impl Highlighter for PromptHelper {
    fn highlight_hint<'h>(&self, hint: &'h str) -> Cow<'h, str> {
        format!("\x1b[2m{hint}\x1b[0m").into()
    }
}

impl Validator for PromptHelper {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        let continues = context.input().trim_end_matches(' ').ends_with('\\');
        Ok(if continues { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

impl Helper for PromptHelper {}
