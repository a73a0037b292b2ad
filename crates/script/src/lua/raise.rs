//! Errors on their way from a native function into Lua.

use super::Stack;

pub(crate) type Result<T = ()> = std::result::Result<T, Raise>;

/// An error to raise. It is boxed to keep the frames of recursive functions small.
#[derive(Debug)]
pub(crate) struct Raise(Box<Kind>);

#[derive(Debug)]
enum Kind {
    Message(Vec<u8>),
    Bare(&'static str),
    Argument(usize, String),
    Reply(Vec<u8>),
    StopReason,
}

impl Raise {
    /// A string that starts with the caller's source and line.
    #[cold]
    pub(crate) fn message(text: impl Into<Vec<u8>>) -> Self {
        Self(Box::new(Kind::Message(text.into())))
    }

    /// A string with no position.
    #[cold]
    pub(crate) fn bare(text: &'static str) -> Self {
        Self(Box::new(Kind::Bare(text)))
    }

    /// Lua's "bad argument" message.
    #[cold]
    pub(crate) fn argument(number: usize, why: impl Into<String>) -> Self {
        Self(Box::new(Kind::Argument(number, why.into())))
    }

    /// The table `{err = text}`, which is how Redis's own functions fail.
    #[cold]
    pub(crate) fn reply(text: impl Into<Vec<u8>>) -> Self {
        Self(Box::new(Kind::Reply(text.into())))
    }

    /// The run has a [`StopReason`](super::StopReason).
    pub(super) fn stop() -> Self {
        Self(Box::new(Kind::StopReason))
    }

    /// Pushes the error's value. Given room for three values, it fails only if the run has a stop.
    #[cold]
    pub(crate) fn push(self, stack: &mut Stack<'_>) -> Result {
        let text = match *self.0 {
            Kind::StopReason => return Err(self),
            Kind::Bare(text) => return stack.push(text),
            Kind::Reply(text) => return stack.push_wrapped("err", text.as_slice()),
            Kind::Message(text) => text,
            Kind::Argument(number, why) => match stack.frame(0) {
                Some(callee) => {
                    let number = number.saturating_sub(callee.is_method.into());
                    let name = String::from_utf8_lossy(&callee.name);
                    format!("bad argument #{number} to '{name}' ({why})").into()
                }
                None => why.into(),
            },
        };
        let position = stack.frame(1).and_then(|caller| {
            Some([caller.short_source, format!(":{}: ", caller.line?).into()].concat())
        });
        stack.push([position.unwrap_or_default(), text].concat().as_slice())
    }
}

impl Stack<'_> {
    /// Tells the run the source and line of the innermost Lua function.
    pub(crate) fn record_error_position(&self) {
        let mut frames = (0..).map_while(|level| self.frame(level));
        let place =
            frames.find_map(|it| Some([it.source, format!(":{}", it.line?).into()].concat()));
        if let (Ok(run), Some(place)) = (self.run(), place) {
            run.error_position.get_or_init(|| place);
        }
    }
}
