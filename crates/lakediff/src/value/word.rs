//! A few bytes as one number.

use super::numeral::POWERS;

/// The little-endian number of up to eight bytes. It takes no loop, and no byte beyond them.
#[inline(always)]
pub(crate) fn word(bytes: &[u8]) -> u64 {
    let length = bytes.len();
    match (bytes.first_chunk(), bytes.last_chunk()) {
        (Some(&first), Some(&last)) => {
            let [first, last] = [first, last].map(u32::from_le_bytes);
            u64::from(first) | u64::from(last) << (8 * (length - 4))
        }
        _ if length == 0 => 0,
        _ => {
            let byte = |at: usize| u64::from(bytes[at]) << (8 * at);
            byte(0) | byte(length / 2) | byte(length - 1)
        }
    }
}

/// A word with `byte` in each of its eight places.
pub(super) const fn spread(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

/// The top bit of each byte that is ten or more. After the first of them, others may be set too.
#[inline(always)]
pub(super) fn non_digits(word: u64) -> u64 {
    (word.wrapping_add(spread(0x80 - 10)) | word) & spread(0x80)
}

/// The number whose digits are the bytes of a word, the lowest byte first.
#[inline(always)]
pub(super) fn join_digits(digits: u64) -> u64 {
    let twos = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// What makes room for so many digits after a number.
#[inline(always)]
pub(super) fn power(digits: usize) -> u64 {
    POWERS[digits] as u64
}
