//! Undoing changes to the tokens of a stream.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::{Producer, Token, TokenCounters, Tokens};
use crate::Id;
use crate::names::{Name, name_bytes};

pub(crate) struct TokensUndo {
    /// The counters and the time and position of the latest sweep, if the stream kept tokens at all.
    before: Option<(TokenCounters, u64, Option<Name>)>,
    steps: Vec<Step>,
}

enum Step {
    All(Box<Tokens>),
    Producer(Name, Option<Producer>),
    /// A sweep took nothing from the producer, which had last been swept at this time.
    Visited(Name, u64),
    /// The producer gained a token, and lost this one to make room.
    Pushed(Name, Option<(Name, Id)>),
}

impl TokensUndo {
    pub(crate) fn of(tokens: Option<&Tokens>) -> Self {
        Self {
            before: tokens.map(|it| (it.counters, it.swept_at, it.next_to_sweep.clone())),
            steps: Vec::new(),
        }
    }

    #[cold]
    pub(super) fn after_reset(&mut self, old: Box<Tokens>) {
        self.steps.push(Step::All(old));
    }

    #[cold]
    pub(super) fn before_sweeping(&mut self, tokens: &Tokens, name: &[u8]) {
        let Some((name, producer)) = tokens.producers.get_key_value(name) else { return };
        self.steps.push(match producer.oldest_first.front() {
            Some((_, id)) if !tokens.window.has_expired(*id, tokens.swept_at) => {
                Step::Visited(name.clone(), producer.swept_at)
            }
            _ => Step::Producer(name.clone(), Some(producer.clone())),
        });
    }

    #[cold]
    pub(super) fn before_remembering(&mut self, tokens: &Tokens, new: Token<'_>) {
        self.steps.push(match tokens.producers.get(new.producer) {
            Some(producer) if !producer.ids.contains_key(new.token) => {
                let is_full = producer.ids.len() as u64 >= tokens.window.tokens();
                let oldest = producer.oldest_first.front().filter(|_| is_full);
                Step::Pushed(new.producer.into(), oldest.cloned())
            }
            other => Step::Producer(new.producer.into(), other.cloned()),
        });
    }

    pub(crate) fn apply(self, tokens: &mut Option<Box<Tokens>>) {
        let Some((before, tokens)) = self.before.zip(tokens.as_deref_mut()) else {
            return *tokens = None;
        };
        self.steps.into_iter().rev().for_each(|step| step.apply(tokens));
        (tokens.counters, tokens.swept_at, tokens.next_to_sweep) = before;
    }
}

impl Step {
    fn apply(self, tokens: &mut Tokens) {
        match self {
            Self::All(old) => *tokens = *old,
            Self::Producer(name, old) => _ = replace(tokens, name, old),
            Self::Visited(name, swept_at) => {
                tokens.producers.entry(name).and_modify(|producer| producer.swept_at = swept_at);
            }
            Self::Pushed(name, lost) => {
                let Some(mut producer) = replace(tokens, name.clone(), None) else { return };
                if let Some((token, _)) = producer.oldest_first.pop_back() {
                    producer.ids.remove(&token);
                    producer.token_bytes -= name_bytes(&token);
                }
                if let Some((token, id)) = lost {
                    producer.token_bytes += name_bytes(&token);
                    producer.ids.insert(token.clone(), id);
                    producer.oldest_first.push_front((token, id));
                }
                replace(tokens, name, Some(producer));
            }
        }
    }
}

/// Puts in or takes out a producer, updates the byte count, and returns the one that was there.
fn replace(tokens: &mut Tokens, name: Name, new: Option<Producer>) -> Option<Producer> {
    let old = tokens.producers.remove(&name);
    let bytes =
        |it: &Option<Producer>| it.as_ref().map_or(0, |it| name_bytes(&name) + it.heap_bytes());
    tokens.bytes = tokens.bytes + bytes(&new) - bytes(&old);
    tokens.producers.extend(new.map(|producer| (name, producer)));
    old
}
