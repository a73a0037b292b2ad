//! How a command is drawn, damaged, and judged.

use commands::{Value, table};

use super::random::{Random, Word, garbage};
use super::rule::Rule;
use super::{Family, template};

/// What to send Redis so that it makes the same change, given a command and our reply to it.
pub(crate) type Mirror = fn(&[Word], &Value) -> Option<Vec<Word>>;

#[derive(Clone, Copy)]
pub(crate) struct Generator {
    template: &'static str,
    pub(crate) weight: usize,
    pub(crate) rule: Rule,
    pub(crate) mirror: Option<Mirror>,
    rewrite: Option<fn(&mut Vec<Word>, &mut Random)>,
    skip: fn(&[Word]) -> bool,
    lifetime_at: Option<usize>,
    damage: bool,
}

/// One command of a script.
#[derive(Clone)]
pub(crate) struct Step {
    pub(crate) words: Vec<Word>,
    pub(crate) generator: &'static Generator,
}

/// A generator of the commands that `template` [describes](template), with exactly equal replies.
pub(crate) const fn draw(template: &'static str) -> Generator {
    Generator {
        template,
        weight: 2,
        rule: Rule::Exact,
        mirror: None,
        rewrite: None,
        skip: |_| false,
        lifetime_at: None,
        damage: true,
    }
}

impl Step {
    pub(crate) fn plain(name: &str) -> Self {
        Self { words: vec![name.into()], generator: const { &draw("") } }
    }
}

impl Generator {
    /// How often it is drawn. The default is 2.
    pub(crate) const fn weight(self, weight: usize) -> Self {
        Self { weight, ..self }
    }

    pub(crate) const fn rule(self, rule: Rule) -> Self {
        Self { rule, ..self }
    }

    /// For a write whose outcome is random or free to differ. If `mirror` gives a command, Redis gets
    /// that one instead, and the rule compares its reply with ours. Such a step is left out of
    /// transactions.
    pub(crate) const fn mirror(self, mirror: Mirror) -> Self {
        Self { mirror: Some(mirror), ..self }
    }

    /// Edits each drawn command, for what a template cannot say.
    pub(crate) const fn rewrite(self, rewrite: fn(&mut Vec<Word>, &mut Random)) -> Self {
        Self { rewrite: Some(rewrite), ..self }
    }

    /// Leaves out commands, damaged or not, on which we differ from Redis on purpose.
    pub(crate) const fn skip_if(self, skip: fn(&[Word]) -> bool) -> Self {
        Self { skip, ..self }
    }

    /// Says that this word is a time to live, as the word after `EX` or `PX` always is. A command
    /// that damage has given a short one is left out.
    pub(crate) const fn lifetime_at(self, position: usize) -> Self {
        Self { lifetime_at: Some(position), ..self }
    }

    /// Never damages its commands.
    pub(crate) const fn intact(self) -> Self {
        Self { damage: false, ..self }
    }

    /// The table's names for the commands that it draws.
    pub(crate) fn names(&self) -> Vec<String> {
        let words = self.template.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
        let words: Vec<&[u8]> = words.map(str::as_bytes).collect();
        let entries = words.iter().filter_map(|word| table::find(word));
        let with_subcommands = |entry: &'static table::Entry| {
            words.iter().filter_map(|word| entry.subcommand(word)).chain([entry])
        };
        entries.flat_map(with_subcommands).map(|entry| entry.name().into()).collect()
    }

    pub(crate) fn steps(&'static self, family: &Family, random: &mut Random) -> Vec<Step> {
        let mut commands = template::expand(self.template, family, random);
        for words in &mut commands {
            if let Some(rewrite) = self.rewrite {
                rewrite(words, random);
            }
            if random.one_in(8) {
                words[0].make_ascii_lowercase();
            }
            while self.damage && random.one_in(6) {
                damage(words, random);
            }
        }
        commands.retain(|words| !(self.skip)(words) && !self.has_short_lifetime(words));
        commands.into_iter().map(|words| Step { words, generator: self }).collect()
    }

    fn has_short_lifetime(&self, words: &[Word]) -> bool {
        let is_lifetime = |at: usize| {
            self.lifetime_at == Some(at)
                || matches!(&words[at - 1].to_ascii_uppercase()[..], b"EX" | b"PX")
        };
        let is_short =
            |word: &Word| matches!(String::from_utf8_lossy(word).parse(), Ok(1..100_000));
        (1..words.len()).any(|at| is_lifetime(at) && is_short(&words[at]))
    }
}

/// Drops, repeats, swaps, garbles or adds an argument. The name of a command or subcommand stays.
fn damage(words: &mut Vec<Word>, random: &mut Random) {
    let is_container = table::find(&words[0]).is_some_and(|entry| !entry.subcommands().is_empty());
    let first = 1 + usize::from(is_container);
    if words.len() <= first {
        return words.push(garbage(random));
    }
    let at = first + random.below(words.len() - first);
    match random.below(9) {
        0 => drop(words.remove(at)),
        1 => words.truncate(at),
        2 => words.insert(at, words[at].clone()),
        3 => words.extend_from_within(at..words.len().min(at + 2)),
        4 => words.swap(at, first.max(at - 1)),
        5 => words.push(garbage(random)),
        6 => words[at].make_ascii_lowercase(),
        _ => words[at] = garbage(random),
    }
}
