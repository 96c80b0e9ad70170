//! The grammar of JSON's strings, numbers and words.
//!
//! `serde_json` hands numbers over as doubles or as text to scan again, and does not know the bare
//! `NaN` that Python writes.

use super::plain::{self, stops};
use super::tape::{Kind, Token, escape};
use crate::lanes::{LANES, Lanes, Padded};

/// Numbers that JSON lacks. Python writes them bare, and Spark as strings.
pub const NOT_FINITE: [&[u8]; 3] = [b"NaN", b"Infinity", b"-Infinity"];

/// A value and the position after it, or `None` where the text is not JSON.
pub type Taken = Option<(Token, usize)>;

/// Reads within finished lines. Nothing reads past a line end, so nothing meets the end of the text.
///
/// Its larger steps are inlined only with optimisation, or each level of nesting would take much stack.
#[derive(Clone, Copy)]
pub struct Lexer<'a, L> {
    pub padded: Padded<'a>,
    pub lanes: L,
}

impl<'a, L: Lanes> Lexer<'a, L> {
    #[inline(always)]
    pub fn text(self) -> &'a [u8] {
        self.padded.text()
    }

    #[inline(always)]
    pub fn byte(self, at: usize) -> u8 {
        self.padded.block(at)[0]
    }

    /// The position of the first byte from `at` on that is not white space.
    #[inline(always)]
    pub fn after_spaces(self, mut at: usize) -> usize {
        // The first test alone settles nearly every byte.
        while self.byte(at) <= b' ' && matches!(self.byte(at), b' ' | b'\t') {
            at += 1;
        }
        at
    }

    /// The position after `byte`, if that comes next.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn take(self, byte: u8, at: usize) -> Option<usize> {
        if self.byte(at) == byte {
            return Some(at + 1);
        }
        let at = self.after_spaces(at);
        (self.byte(at) == byte).then_some(at + 1)
    }

    /// Takes a key and its colon.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn key(self, at: usize) -> Taken {
        let (key, at) = self.string(self.take(b'"', at)?)?;
        Some((key, self.take(b':', at)?))
    }

    /// Takes the value at `at`. One that is not [plain] is left to `other`.
    #[inline(always)]
    pub fn value(self, at: usize, other: impl FnOnce() -> Taken) -> Taken {
        match plain::value(self.lanes, self.padded.ahead(at)?.first_chunk()?, at) {
            Some((token, length)) => Some((token, at + length)),
            None => self.lanes.apart(other),
        }
    }

    /// Takes any value but an array, an object or `null`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn scalar(self, at: usize) -> Taken {
        let (kind, length) = match self.padded.block(at) {
            [b'"', ..] => return self.string(at + 1),
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => return self.number(at),
            [b't', b'r', b'u', b'e', ..] => (Kind::Boolean, 4),
            [b'f', b'a', b'l', b's', b'e', ..] => (Kind::Boolean, 5),
            rest => {
                let word = NOT_FINITE.iter().find(|word| rest.starts_with(word))?;
                (Kind::Number, word.len())
            }
        };
        Some((Token::new(kind, at..at + length), at + length))
    }

    /// Takes the string whose content begins at `start`.
    #[inline(always)]
    fn string(self, start: usize) -> Taken {
        let (mut end, mut kind) = (start, Kind::String);
        loop {
            let stops = stops(self.lanes, *self.padded.block(end));
            if stops == 0 {
                end += LANES;
                continue;
            }
            end += stops.trailing_zeros() as usize;
            match self.byte(end) {
                b'"' => return Some((Token::new(kind, start..end), end + 1)),
                b'\\' => (end, kind) = (end + escape(&self.text()[end..])?.1, Kind::Escaped),
                b'\n' | b'\r' => return None,
                _ => end += 1,
            }
        }
    }

    #[inline(always)]
    fn number(self, start: usize) -> Taken {
        let first = start + usize::from(self.byte(start) == b'-');
        let mut end = self.digits(first)?;
        if end - first > 1 && self.byte(first) == b'0' {
            return None;
        }
        if self.byte(end) == b'.' {
            end = self.digits(end + 1)?;
        }
        if matches!(self.byte(end), b'e' | b'E') {
            let sign = usize::from(matches!(self.byte(end + 1), b'+' | b'-'));
            end = self.digits(end + 1 + sign)?;
        }
        Some((Token::new(Kind::Number, start..end), end))
    }

    /// The position after the digits that begin at `first`, if there are any.
    #[inline(always)]
    fn digits(self, first: usize) -> Option<usize> {
        let mut end = first;
        loop {
            let others = !self.lanes.within(*self.padded.block(end), b'0', b'9');
            if others != 0 {
                end += others.trailing_zeros() as usize;
                return (end > first).then_some(end);
            }
            end += LANES;
        }
    }
}
