//! Parses arrays and objects of any shape onto a tape.

use super::lexer::{Lexer, Taken};
use super::tape::{Kind, Tape, Token};
use crate::lanes::Lanes;
use crate::limits::MAX_NESTING;

/// Puts what lies inside values on a tape.
#[derive(Default)]
pub struct Parser {
    pub tape: Tape,
    /// The children so far of the arrays and objects that are open.
    open: Vec<Token>,
    /// Where the last member or item starts.
    pub reached: usize,
}

impl Parser {
    /// Takes the value at `at`, which lies in `depth` arrays and objects.
    #[inline(always)]
    pub fn value(&mut self, text: Lexer<impl Lanes>, at: usize, depth: usize) -> Taken {
        text.value(
            at,
            #[inline(always)]
            move || self.other_value(text, at, depth),
        )
    }

    /// Takes a value that is not plain.
    #[inline(always)]
    pub fn other_value(&mut self, text: Lexer<impl Lanes>, at: usize, depth: usize) -> Taken {
        let (kind, close) = match text.byte(at) {
            b'{' => (Kind::Object, b'}'),
            b'[' => (Kind::Array, b']'),
            _ => return text.scalar(at).inspect(|(token, _)| self.tape.note(token)),
        };
        (depth < MAX_NESTING).then_some(())?;
        let first = self.open.len();
        let end = children(
            text,
            at,
            close,
            #[inline(always)]
            |mut at| {
                self.reached = at;
                if kind == Kind::Object {
                    let name;
                    (name, at) = text.key(at)?;
                    self.tape.note(&name);
                    self.open.push(name);
                }
                let (child, end) = self.value(text, text.after_spaces(at), depth + 1)?;
                self.open.push(child);
                Some(end)
            },
        )?;
        let token = self.tape.adopt(kind, at..end, &self.open[first..]);
        self.open.truncate(first);
        Some((token, end))
    }
}

/// Has `child` take each member or item of what opens at `start`, and gives the position after
/// `close`. A child may have spaces before it.
#[inline(always)]
pub fn children(
    text: Lexer<impl Lanes>,
    start: usize,
    close: u8,
    mut child: impl FnMut(usize) -> Option<usize>,
) -> Option<usize> {
    let mut at = start + 1;
    if let Some(end) = text.take(close, at) {
        return Some(end);
    }
    loop {
        at = child(at)?;
        match text.take(b',', at) {
            Some(next) => at = next,
            None => return text.take(close, at),
        }
    }
}
