//! Reads numbers in their plain form, of at most 18 digits: nearly every number in a file.
//!
//! Eight characters are taken at once, since a loop over them would be mispredicted at each new
//! length.

use super::Style;
use crate::value::word::{join_digits, non_digits, power, spread, word};

/// Such a number.
pub(in crate::value) struct Short {
    pub negative: bool,
    pub units: u64,
    pub scale: u8,
    /// The digits before its mark.
    pub whole: u8,
}

impl Short {
    #[inline(always)]
    pub fn read(text: &[u8], mark: u8) -> Option<Self> {
        let (negative, text) = match text {
            [b'-', rest @ ..] => (true, rest),
            _ => (false, text),
        };
        if text.len() > 19 {
            return None;
        }
        let (mut units, mut point) = (0, text.len());
        for (index, chunk) in text.chunks(8).enumerate() {
            let (more, whole) = eight(word(chunk), chunk.len(), mark)?;
            let has_mark = whole < chunk.len();
            if has_mark && std::mem::replace(&mut point, 8 * index + whole) < text.len() {
                return None;
            }
            units = units * power(chunk.len() - usize::from(has_mark)) + more;
        }
        let scale = places(*text.first()?, point, text.len())?;
        // `-0` is left to the long way, which knows that only a float is written so.
        (point + scale <= 18 && !(negative && units == 0)).then_some(Self {
            negative,
            units,
            scale: scale as u8,
            whole: point as u8,
        })
    }

    #[inline]
    pub fn signed(&self) -> i64 {
        if self.negative {
            -(self.units as i64)
        } else {
            self.units as i64
        }
    }
}

/// The decimal mark, or a byte that no text has if that depends on the cell.
#[inline]
pub(in crate::value) fn mark(style: Style<'_>) -> u8 {
    match style {
        Style::Untyped(spelling) if spelling.decimal_comma && spelling.decimal_point => 0xff,
        Style::Untyped(spelling) if spelling.decimal_comma => b',',
        _ => b'.',
    }
}

/// The number that the digits in the low `length` bytes of `word` make, and how many of them come
/// before `mark`. Anything but digits and one mark gives `None`.
#[inline(always)]
fn eight(word: u64, length: usize, mark: u8) -> Option<(u64, usize)> {
    let digits = aligned(word, length);
    let others = non_digits(digits);
    if others == 0 {
        return Some((join_digits(digits), length));
    }
    let bit = others.trailing_zeros() - 7;
    if others & (others - 1) != 0 || (digits >> bit) as u8 != mark ^ b'0' {
        return None;
    }
    let digits = without(digits, others >> 7);
    Some((join_digits(digits), bit as usize / 8 + length - 8))
}

/// The values of the digits in the low `length` bytes of `word`, with zeros before them.
#[inline(always)]
fn aligned(word: u64, length: usize) -> u64 {
    (word ^ spread(b'0')) << (8 * (8 - length))
}

/// Aligned digits, without the byte whose lowest bit is `mark`.
#[inline(always)]
fn without(digits: u64, mark: u64) -> u64 {
    let before = mark - 1;
    (digits & before) << 8 | digits & (!before << 8)
}

/// The digits after the mark, if it has digits on both sides and no zero leads them.
#[inline(always)]
fn places(first: u8, whole: usize, length: usize) -> Option<usize> {
    let is_plain = (whole > 0) & (whole + 1 != length) & ((whole == 1) | (first != b'0'));
    is_plain.then_some(length.saturating_sub(whole + 1))
}
