//! The grammar of JSON values on one line.
//!
//! `serde_json` hands numbers over as doubles or as text to scan again, and does not know the bare
//! `NaN` that Python writes.

use super::tape::{Kind, Tape, Token, escape};
use crate::format::text::lanes::{self, LANES, within};
use crate::limits::MAX_NESTING;

/// Numbers that JSON lacks. Python writes them bare, and Spark as strings.
pub const NOT_FINITE: [&[u8]; 3] = [b"NaN", b"Infinity", b"-Infinity"];

/// The most digits of a number that its [form](Token::form) describes. Every double holds as many.
const SHORT: usize = 15;

/// A value and the position after it, or `None` where the text is not JSON.
type Taken = Option<(Token, usize)>;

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
    pub fn value(&mut self, text: &[u8], at: usize, depth: usize) -> Taken {
        match *text.get(at)? {
            b'"' => string(text, at + 1),
            b'0'..=b'9' => number(text, at, at),
            _ => {
                let end = self.other_value(text, at, depth)?;
                Some((self.open.pop()?, end))
            }
        }
    }

    /// Takes a value that is not of the commonest kinds, and leaves it in `open`.
    #[inline(never)]
    fn other_value(&mut self, text: &[u8], at: usize, depth: usize) -> Option<usize> {
        let (token, end) = match text[at] {
            b'{' => self.container(text, at, Kind::Object, depth),
            b'[' => self.container(text, at, Kind::Array, depth),
            b'-' => number(text, at, at + 1).or_else(|| word(text, at)),
            _ => word(text, at),
        }?;
        self.open.push(token);
        Some(end)
    }

    #[inline(always)]
    fn container(&mut self, text: &[u8], start: usize, kind: Kind, depth: usize) -> Taken {
        (depth < MAX_NESTING).then_some(())?;
        let close = if kind == Kind::Object { b'}' } else { b']' };
        let (first, mut at) = (self.open.len(), start + 1);
        while self.open.len() > first || take(text, close, at).is_none() {
            self.reached = at;
            if kind == Kind::Object {
                let name;
                (name, at) = key(text, at)?;
                self.open.push(name);
            }
            let child;
            (child, at) = self.value(text, after_spaces(text, at), depth + 1)?;
            self.open.push(child);
            match take(text, b',', at) {
                Some(next) => at = next,
                None => break,
            }
        }
        let end = take(text, close, at)?;
        let token = self.tape.adopt(kind, start..end, &self.open[first..]);
        self.open.truncate(first);
        Some((token, end))
    }
}

/// The position of the first byte from `at` on that is not white space.
#[inline(always)]
pub fn after_spaces(text: &[u8], mut at: usize) -> usize {
    while let Some(b' ' | b'\t') = text.get(at) {
        at += 1;
    }
    at
}

/// The position after `byte`, if that comes next.
#[inline(always)]
pub fn take(text: &[u8], byte: u8, at: usize) -> Option<usize> {
    if text.get(at) == Some(&byte) {
        return Some(at + 1);
    }
    let at = after_spaces(text, at);
    (text.get(at) == Some(&byte)).then_some(at + 1)
}

/// Takes a key and its colon.
#[inline(always)]
pub fn key(text: &[u8], at: usize) -> Taken {
    let (key, at) = string(text, take(text, b'"', at)?)?;
    Some((key, take(text, b':', at)?))
}

/// Takes the string whose content begins at `start`.
#[inline(always)]
fn string(text: &[u8], start: usize) -> Taken {
    let (mut end, mut kind) = (start, Kind::String);
    loop {
        let stops = lanes::test(
            text,
            end,
            #[inline(always)]
            |block| {
                within(block, b'"', b'"')
                    | within(block, b'\\', b'\\')
                    | within(block, b'\n', b'\r')
            },
        );
        if stops == 0 {
            end += LANES;
            continue;
        }
        end += stops.trailing_zeros() as usize;
        let byte = *text.get(end)?;
        if byte == b'"' {
            return Some((Token::new(kind, start..end), end + 1));
        }
        match byte {
            b'\\' => (end, kind) = (end + escape(&text[end..])?.1, Kind::Escaped),
            b'\n' | b'\r' => return None,
            _ => end += 1,
        }
    }
}

/// Takes the number at `start`, whose digits begin at `first`.
#[inline(always)]
fn number(text: &[u8], start: usize, first: usize) -> Taken {
    let mut end = digits(text, first)?;
    let (whole, mut places) = (end - first, 0);
    if (whole > 1) & (text[first] == b'0') {
        return None;
    }
    if text.get(end) == Some(&b'.') {
        let point = end;
        end = digits(text, point + 1)?;
        places = end - point - 1;
    }
    let mut token = Token::new(Kind::Number, start..end);
    if let Some(b'e' | b'E') = text.get(end) {
        let sign = usize::from(matches!(text.get(end + 1), Some(b'+' | b'-')));
        end = digits(text, end + 1 + sign)?;
        token = Token::new(Kind::Number, start..end);
    } else if whole + places <= SHORT {
        token.form = (whole << 4 | places) as u16;
    }
    Some((token, end))
}

/// The position after the digits that begin at `first`, if there are any.
#[inline(always)]
fn digits(text: &[u8], first: usize) -> Option<usize> {
    let mut end = first;
    loop {
        let count = lanes::test(
            text,
            end,
            #[inline(always)]
            |block| within(block, b'0', b'9'),
        )
        .trailing_ones() as usize;
        end += count;
        if count < LANES {
            return (end > first).then_some(end);
        }
    }
}

#[inline(always)]
fn word(text: &[u8], start: usize) -> Taken {
    let (kind, length) = match text[start..] {
        [b'n', b'u', b'l', b'l', ..] => {
            return Some((Token::new(Kind::Null, start..start), start + 4));
        }
        [b't', b'r', b'u', b'e', ..] => (Kind::Boolean, 4),
        [b'f', b'a', b'l', b's', b'e', ..] => (Kind::Boolean, 5),
        ref rest => {
            let word = NOT_FINITE.iter().find(|word| rest.starts_with(word))?;
            (Kind::Number, word.len())
        }
    };
    Some((Token::new(kind, start..start + length), start + length))
}
