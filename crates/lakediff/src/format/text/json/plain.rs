//! Takes the commonest values of JSON with no loop and no call: short strings without escapes, short
//! numbers without exponents, and `null`. The [lexer](super::lexer) takes all others.

use super::lexer::Taken;
use super::tape::{Kind, Token};
use crate::lanes::{Block, LANES, Lanes};

/// The most digits of a number that its [form](Token::form) describes. Every double holds as many.
const SHORT: usize = 15;

/// The bytes that are looked at: a string of two blocks, its quotes, and two bytes after it.
pub const SEEN: usize = 2 * LANES + 4;

/// The value that starts `ahead`, which lies `at` some position, and its length.
// Inlined without optimisation, it would make each level of nesting take much stack.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn value(lanes: impl Lanes, ahead: &[u8; SEEN], at: usize) -> Taken {
    match ahead {
        [b'"', rest @ ..] => string(lanes, rest, at + 1),
        [b'0'..=b'9', ..] => number(lanes, ahead, at, false),
        [b'-', b'0'..=b'9', ..] => number(lanes, ahead, at, true),
        [b'n', b'u', b'l', b'l', ..] => Some((Token::new(Kind::Null, at..at), 4)),
        _ => None,
    }
}

/// Where a string ends or needs a closer look.
#[inline(always)]
pub fn stops(lanes: impl Lanes, block: Block) -> u32 {
    lanes.within(block, b'"', b'"')
        | lanes.within(block, b'\\', b'\\')
        | lanes.within(block, 0, b'\r')
}

/// The [`stops`] of the first two blocks of an array. An item that is found among them does not have
/// to wait for the search of the one before it.
#[derive(Clone, Copy)]
pub struct Stops {
    found: u64,
    start: usize,
}

impl Stops {
    #[inline(always)]
    pub fn new(lanes: impl Lanes, ahead: &[u8; SEEN], start: usize) -> Self {
        let blocks = ahead.as_chunks().0;
        let found =
            u64::from(stops(lanes, blocks[0])) | u64::from(stops(lanes, blocks[1])) << LANES;
        Self { found, start }
    }

    /// Like [`value`], for one of the array's items.
    #[inline(always)]
    pub fn item(self, lanes: impl Lanes, ahead: &[u8; SEEN], at: usize) -> Taken {
        if let [b'"', content @ ..] = ahead
            && let skipped @ ..64 = at + 1 - self.start
            && let rest @ 1.. = self.found >> skipped
        {
            return closed(content, at + 1, rest.trailing_zeros() as usize);
        }
        value(lanes, ahead, at)
    }
}

#[inline(always)]
fn string(lanes: impl Lanes, content: &[u8; SEEN - 1], start: usize) -> Taken {
    let blocks = content.as_chunks().0;
    let length = match stops(lanes, blocks[0]) {
        0 => LANES + stops(lanes, blocks[1]).trailing_zeros() as usize,
        found => found.trailing_zeros() as usize,
    };
    closed(content, start, length)
}

/// The string whose first stop comes after `length` bytes, if that is its quote.
#[inline(always)]
fn closed(content: &[u8; SEEN - 1], start: usize, length: usize) -> Taken {
    (content[length] == b'"')
        .then_some((Token::new(Kind::String, start..start + length), length + 2))
}

#[inline(always)]
fn number(lanes: impl Lanes, ahead: &[u8; SEEN], start: usize, is_negative: bool) -> Taken {
    let sign = usize::from(is_negative);
    let size = &ahead[sign..];
    let others = !lanes.within(size.as_chunks().0[0], b'0', b'9');
    let whole = others.trailing_zeros() as usize;
    let most_whole = if size[0] == b'0' { 1 } else { SHORT };
    (whole <= most_whole).then_some(())?;
    let (mut length, mut places) = (whole, 0);
    if size[whole] == b'.' {
        length = (others & (others - 1)).trailing_zeros() as usize;
        places = length - whole - 1;
        (places > 0 && length <= SHORT + 1).then_some(())?;
    }
    let token = Token::short(start..start + sign + length, is_negative, whole, places);
    (size[length] | 0x20 != b'e').then_some((token, sign + length))
}
