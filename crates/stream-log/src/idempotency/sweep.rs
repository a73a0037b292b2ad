//! Freeing expired tokens, a few producers at a time.
//!
//! A sweep takes from each producer the oldest tokens, up to the first that had not expired when
//! the sweep began. They are hidden from that moment, and freed when the sweep reaches their
//! producer or before it gains a token. So what a stream shows never depends on how far a sweep has
//! come, and a replica that sweeps all at once stays equal to it.

use core::ops::Bound::{Excluded, Unbounded};

use super::{Producer, Tokens, TokensUndo};
use crate::names::{Name, name_bytes};

/// The least time between the starts of two sweeps, in milliseconds.
const SWEEP_INTERVAL: u64 = 1000;

/// An append stops sweeping once the producers visited and the tokens freed add up to this. It adds
/// at most one of each, so the sweep outruns the appends.
const WORK_PER_APPEND: usize = 16;

impl Tokens {
    /// How many of a producer's oldest tokens the sweep under way has yet to free.
    pub(super) fn hidden(&self, producer: &Producer) -> usize {
        if producer.swept_at == self.swept_at {
            return 0;
        }
        let oldest_first = producer.oldest_first.iter();
        oldest_first.take_while(|(_, id)| self.window.has_expired(*id, self.swept_at)).count()
    }

    /// Does one append's share of the sweep under way, or of a new one if it is time.
    pub(super) fn sweep_some(&mut self, now: u64, undo: Option<&mut TokensUndo>) {
        if self.next_to_sweep.is_none() && now.abs_diff(self.swept_at) >= SWEEP_INTERVAL {
            self.start_sweep(now);
        }
        self.continue_sweep(WORK_PER_APPEND, undo);
    }

    /// Finishes the sweep under way, and then makes a whole new one.
    pub(super) fn sweep_all(&mut self, now: u64, mut undo: Option<&mut TokensUndo>) {
        self.continue_sweep(usize::MAX, undo.as_deref_mut());
        self.start_sweep(now);
        while let Some(name) = self.advance() {
            self.sweep_producer(&name, undo.as_deref_mut());
        }
    }

    fn start_sweep(&mut self, now: u64) {
        self.swept_at = now;
        self.next_to_sweep = self.producers.keys().next().cloned();
    }

    fn continue_sweep(&mut self, mut work: usize, mut undo: Option<&mut TokensUndo>) {
        while work > 0
            && let Some(name) = self.advance()
        {
            work = work.saturating_sub(1 + self.catch_up(&name, undo.as_deref_mut()));
        }
    }

    /// Returns the name that is next to sweep, and moves past it.
    fn advance(&mut self) -> Option<Name> {
        let name = self.next_to_sweep.take()?;
        let mut later = self.producers.range::<[u8], _>((Excluded(&*name), Unbounded));
        self.next_to_sweep = later.next().map(|(next, _)| next.clone());
        Some(name)
    }

    /// Sweeps a producer unless this sweep already has, and returns how many tokens that freed.
    pub(super) fn catch_up(&mut self, name: &[u8], undo: Option<&mut TokensUndo>) -> usize {
        let is_behind = self.producers.get(name).is_some_and(|it| it.swept_at != self.swept_at);
        if is_behind { self.sweep_producer(name, undo) } else { 0 }
    }

    fn sweep_producer(&mut self, name: &[u8], undo: Option<&mut TokensUndo>) -> usize {
        if let Some(undo) = undo {
            undo.before_sweeping(self, name);
        }
        let Some(producer) = self.producers.get_mut(name) else { return 0 };
        let held = producer.ids.len();
        self.bytes -= producer.heap_bytes();
        producer.forget_while(|id, _| self.window.has_expired(id, self.swept_at));
        producer.swept_at = self.swept_at;
        let freed = held - producer.ids.len();
        if producer.ids.is_empty() {
            self.bytes -= name_bytes(name);
            self.producers.remove(name);
        } else {
            self.bytes += producer.heap_bytes();
        }
        freed
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::WORK_PER_APPEND;
    use crate::{Appended, Stream, Token, TokenWindow};

    const FIELDS: [(&str, &str); 1] = [("f", "v")];

    /// The tokens in memory, hidden or not.
    fn held(stream: &Stream) -> usize {
        stream.tokens.iter().flat_map(|it| it.producers.values()).map(|it| it.ids.len()).sum()
    }

    #[test]
    fn an_append_hides_every_expired_token_and_frees_a_few() {
        let mut stream = Stream::new();
        for producer in 0..800u32 {
            stream.append_once(producer.to_be_bytes(), "t", 1, FIELDS).unwrap();
        }
        for sent in 1..=100 {
            stream.append_once("late", [sent as u8], 200_000, FIELDS).unwrap();
            assert_eq!(stream.tokens(0).count(), sent);
            assert_eq!(held(&stream), 800 - sent * WORK_PER_APPEND / 2 + sent);
        }
    }

    #[test]
    fn producers_that_never_return_do_not_pile_up() {
        let mut stream = Stream::new();
        // A new producer every 200 ms keeps 500 tokens within the window.
        for producer in 1..4000u64 {
            stream.append_once(producer.to_be_bytes(), "t", producer * 200, FIELDS).unwrap();
            assert!(held(&stream) < 600);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 48,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_replica_that_sweeps_at_once_stays_equal_whatever_the_clock_does(
            steps in prop::collection::vec((0..60, 0..60u8, 0..4u8, 0..12u64), 300),
        ) {
            let mut stream = Stream::new();
            stream.set_token_window(TokenWindow::new().with_seconds(1)?.with_tokens(3)?);
            let (mut replica, mut saved) = (stream.clone(), stream.clone());
            stream.start_recording();
            let mut now = 1;
            for (step, (action, producer, token, time)) in steps.into_iter().enumerate() {
                let (producer, token) = (&[producer][..], &[token][..]);
                match action {
                    0..4 => now = (step as u64 / 60 + time) * 500 + 1,
                    4 => [&mut stream, &mut replica].into_iter().for_each(|it| it.expire_tokens(now)),
                    5..8 => {
                        let undo = stream.stop_recording().unwrap();
                        if action == 5 {
                            stream.undo(*undo).unwrap();
                            replica = saved;
                        }
                        saved = replica.clone();
                        stream.start_recording();
                    }
                    8..30 => {
                        let token = Token { producer, token, id: crate::Id::new(time * 500, 0) };
                        stream.restore_token(token);
                        replica.restore_token(token);
                    }
                    _ => {
                        let expired_at = stream.tokens_expired_at();
                        if let Appended::New(id) = stream.append_once(producer, token, now, FIELDS)? {
                            replica.append(id, FIELDS)?;
                            if stream.tokens_expired_at() != expired_at {
                                replica.expire_tokens(now);
                            }
                            replica.restore_token(Token { producer, token, id });
                        }
                        replica.set_token_counters(stream.token_counters());
                    }
                }
                prop_assert_eq!(stream.check_invariants(), Ok(()));
                prop_assert_eq!(&stream, &replica);
                for producer in 0..60 {
                    let find = |it: &Stream| it.find_token([producer], token, 0);
                    prop_assert_eq!(find(&stream), find(&replica));
                }
            }
        }
    }
}
