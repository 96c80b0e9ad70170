//! Finds a key by the way that it is usually written.

use super::lexer::{Lexer, Taken};
use super::plain::SEEN;
use super::tape::Token;
use crate::lanes::{Block, LANES, Lanes};

/// The most lines that are read together. They fit the processor's first cache.
pub const GROUP: usize = 48;

/// A cursor that no key follows.
pub const PARKED: u32 = u32::MAX;

/// A bit for each line of a group.
pub type Set = u64;

/// The lines in a set.
#[inline]
pub fn lines(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let line = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(line)
    })
}

/// The text from the opening quote of a key to its value, such as `"price": `.
pub struct Lead {
    start: Head,
    text: Box<[u8]>,
}

/// Some bytes that are compared at once.
#[derive(Clone, Copy)]
pub struct Head {
    block: Block,
    /// A bit for each byte of `block` that counts.
    counted: u32,
    length: usize,
}

impl Lead {
    /// `text` has no line end.
    pub fn new(text: &[u8]) -> Self {
        Self {
            start: Head::new(&text[..text.len().min(LANES)]),
            text: text.into(),
        }
    }

    /// The position after it, if `text` has it at `at`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn end(&self, text: Lexer<impl Lanes>, at: usize) -> Option<usize> {
        let is_there = self.start.is_at(text.lanes, text.padded.ahead(at)?)
            && (self.text.len() <= LANES || text.text()[at..].starts_with(&self.text));
        is_there.then(|| at + self.text.len())
    }

    /// It with the brace before it, and with the comma, where that is short enough. Programs that
    /// put a space after a colon put one after a comma too.
    pub fn heads(&self) -> [Option<Head>; 2] {
        let comma: &[u8] = if self.text.ends_with(b" ") {
            b", "
        } else {
            b","
        };
        [b"{", comma].map(|opener| {
            let text = [opener, &self.text].concat();
            (text.len() <= LANES).then(|| Head::new(&text))
        })
    }
}

impl Head {
    fn new(text: &[u8]) -> Self {
        let (mut block, length) = ([0; LANES], text.len());
        block[..length].copy_from_slice(text);
        Self {
            block,
            counted: u32::MAX >> (LANES - length),
            length,
        }
    }

    /// Whether it has a space after its colon.
    #[inline]
    pub fn is_spaced(&self) -> bool {
        self.block[self.length - 1] == b' '
    }

    #[inline(always)]
    fn is_at(&self, lanes: impl Lanes, ahead: &[u8]) -> bool {
        !lanes.same(ahead.as_chunks().0[0], self.block) & self.counted == 0
    }

    /// Where it stands at a cursor, has `value` take what follows into the token of that cursor, and
    /// moves past both. It gives the others, whose tokens are missing.
    ///
    /// `value` gets the bytes ahead and their position, and gives a length.
    #[inline(always)]
    pub fn sweep(
        self,
        text: Lexer<impl Lanes>,
        cursors: &mut [u32],
        tokens: &mut [Token],
        value: impl FnMut(&[u8; SEEN], usize) -> Taken,
    ) -> Set {
        text.lanes.apart(
            #[inline(always)]
            move || {
                // As copies, they can stay in registers.
                let (head, text, mut value) = (self, text, value);
                let (length, mut left) = (head.length.min(LANES), 0);
                for (line, (cursor, token)) in cursors.iter_mut().zip(tokens).enumerate() {
                    let at = *cursor as usize + length;
                    if let Some(ahead) = text.padded.ahead(*cursor as usize)
                        && head.is_at(text.lanes, ahead)
                        && let Some(ahead) = ahead[length..].first_chunk()
                        && let Some((found, length)) = value(ahead, at)
                    {
                        (*token, *cursor) = (found, (at + length) as u32);
                    } else {
                        std::hint::cold_path();
                        (*token, left) = (Token::MISSING, left | 1 << line);
                    }
                }
                left
            },
        )
    }
}
