//! What a handler works with.

use std::time::Instant;

use kv::{Keyspace, Request, Wait};

use crate::args::Timeout;
use crate::engine::{Blocked, Engine, OnLongScript, Outcome, Session};
use crate::error::{Error, Result};
use crate::resp::Reply;
use crate::table::Entry;

/// The keyspace, with the client's database selected and its clock held, and the place to reply.
pub(crate) struct Context<'a> {
    pub(crate) ks: &'a mut Keyspace,
    pub(crate) out: &'a mut Reply,
    pub(crate) session: &'a mut Session,
    /// It has every session but this client's.
    pub(crate) engine: &'a mut Engine,
    pub(crate) entry: &'static Entry,
    pub(crate) caller: Caller,
    pub(crate) on_long_script: &'a mut OnLongScript<'a>,
}

/// Who asked for the command. Only a command that comes straight from a client can block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Caller {
    Client,
    Exec,
    Script,
}

impl Context<'_> {
    /// The command's name in lower case, with `|` before a subcommand, as errors quote it.
    pub(crate) fn name(&self) -> &'static str {
        self.entry.name()
    }

    pub(crate) fn arity_error(&self) -> Error {
        Error::arity(self.name())
    }

    /// The session of every client, this one's included.
    pub(crate) fn sessions(&self) -> impl Iterator<Item = &Session> {
        self.engine.others().chain([&*self.session])
    }

    /// Runs `work` as one transaction of the keyspace. Every command that writes is run this way.
    #[inline]
    pub(crate) fn atomically(&mut self, work: impl FnOnce(&mut Context<'_>) -> Result) -> Result {
        let Self { ks, out, session, engine, on_long_script, .. } = self;
        let (entry, caller, on_long_script) = (self.entry, self.caller, &mut **on_long_script);
        ks.transaction_without_rollback(|ks| {
            Ok(work(&mut Context { ks, out, session, engine, entry, caller, on_long_script }))
        })?
    }

    /// Like [`atomically`](Self::atomically), for a command that may run a script. If that takes
    /// long, the event loop can commit the writes that came before it.
    pub(crate) fn atomically_long(
        &mut self,
        work: impl FnOnce(&mut Context<'_>) -> Result,
    ) -> Result {
        let Self { ks, out, session, engine, on_long_script, .. } = self;
        let (entry, caller, on_long_script) = (self.entry, self.caller, &mut **on_long_script);
        ks.long_transaction(|ks| {
            Ok(work(&mut Context { ks, out, session, engine, entry, caller, on_long_script }))
        })?
    }

    /// Lends `work` a context for a script's calls, whose replies go to `out`.
    #[cfg(feature = "script")]
    pub(crate) fn for_script<T>(
        &mut self,
        out: &mut Reply,
        work: impl FnOnce(&mut Context<'_>) -> T,
    ) -> T {
        let Self { ks, session, engine, on_long_script, .. } = self;
        let (entry, caller, on_long_script) = (self.entry, Caller::Script, &mut **on_long_script);
        work(&mut Context { ks, out, session, engine, entry, caller, on_long_script })
    }

    /// Lets the event loop run in the middle of a long script. If `is_busy`, it also runs other
    /// clients' commands, of which all but a few are refused with `BUSY`.
    #[cfg(feature = "script")]
    pub(crate) fn yield_to_event_loop(&mut self, is_busy: bool) {
        self.engine.busy = is_busy;
        (self.on_long_script)(self.engine, self.ks, self.out);
        self.engine.busy = false;
    }

    /// Fails if nobody could ever send this client a message.
    pub(crate) fn check_has_other_clients(&self) -> Result {
        if self.session.is_only_client {
            return Err(
                "ERR this would wait forever, as there is no other client to hear from".into()
            );
        }
        Ok(())
    }

    /// Performs `request` now or when it becomes possible, and replies with `write`. If it does not
    /// become possible in time, the reply is a null array. The reply has no limit, as it holds what
    /// the request removed.
    pub(crate) fn block<R: Request>(
        &mut self,
        request: R,
        timeout: Timeout,
        write: impl FnOnce(&mut Reply, R::Output) + Send + 'static,
    ) -> Result {
        self.out.lift_limit()?;
        self.block_with(request, timeout, |out, outcome| {
            out.lift_limit()?;
            match outcome {
                Outcome::Done(result) => write(out, result?),
                Outcome::TimedOut | Outcome::CannotWait => out.null_array(),
            }
            Ok(())
        })
    }

    /// [`block`](Self::block), for a command with error or null replies of its own.
    pub(crate) fn block_with<R: Request>(
        &mut self,
        mut request: R,
        timeout: Timeout,
        write: impl FnOnce(&mut Reply, Outcome<R::Output>) -> Result + Send + 'static,
    ) -> Result {
        if self.caller != Caller::Client {
            let result = self.ks.try_request(&mut request).transpose();
            return write(self.out, result.map_or(Outcome::CannotWait, Outcome::Done));
        }
        match self.ks.wait(request, &self.session.waker) {
            Err(error) => write(self.out, Outcome::Done(Err(error))),
            Ok(Wait::Ready(output)) => write(self.out, Outcome::Done(Ok(output))),
            Ok(Wait::Queued(ticket)) => {
                let deadline = match timeout {
                    Timeout::Forever => None,
                    Timeout::After(duration) => Instant::now().checked_add(duration),
                };
                let write =
                    |out: &mut Reply, outcome| write(out, outcome).and_then(|()| out.check());
                self.session.blocked = Some(Blocked::new(self.entry, ticket, deadline, write));
                Ok(())
            }
        }
    }
}
