//! Finds the cells of well-formed delimited text, 64 bytes at a time.
//!
//! Each kind of byte becomes a bit mask, and the cells follow from arithmetic on the masks:
//!
//! ```text
//! text        7,"a,b",x⏎
//! quote       ..1...1...
//! inside      ..1111....   the running XOR of `quote`
//! separator   .1.....1.1   delimiters and line feeds that are not inside
//! ```
//!
//! Anything unusual, such as a blank line or a quote within a word, is left to the format's own
//! parser, which fills the same grid.

use super::grid::{Grid, Quoting};
use super::scan::Rows;

/// Stands for a character that a dialect does not have. No UTF-8 text holds it.
pub const ABSENT: u8 = 0xff;

/// Positions that are worked on at once.
type Eight = [u32; 8];

/// The positions of the bits that are set in each byte.
static SET_BITS: [Eight; 256] = {
    let (mut table, mut at) = ([[0; 8]; 256], 0usize);
    while at < 256 * 8 {
        let (byte, bit) = (at / 8, at % 8);
        if byte >> bit & 1 == 1 {
            table[byte][(byte % (1 << bit)).count_ones() as usize] = bit as u32;
        }
        at += 1;
    }
    table
};

/// The characters that give text its structure.
#[derive(Clone, Copy)]
pub struct Marks {
    pub delimiter: u8,
    pub quote: u8,
}

/// What a scan has seen, and what one block carries into the next.
#[derive(Default)]
struct State {
    lines: usize,
    irregular: u64,
    needless_quotes: u64,
    doubled_quotes: u64,
    /// All ones while a quote is open.
    inside: u64,
    /// Whether the open quote has held nothing that needs it so far.
    needless_so_far: bool,
    /// Each of these is 1 if the last byte was such a one.
    after_text: u64,
    after_close: u64,
    after_return: u64,
}

impl Rows<Grid> {
    /// Takes the finished rows that start before `stop`, and gives the position after them.
    /// `None` unless all the text is regular, with `width` cells in each row.
    pub fn scan(&mut self, text: &[u8], stop: usize, marks: Marks, width: usize) -> Option<usize> {
        #[cfg(target_arch = "x86_64")]
        if crate::lanes::Avx2::detect().is_some() {
            // SAFETY: the processor has the features that the function is compiled for.
            return unsafe { self.scan_avx2(text, stop, marks, width) };
        }
        self.scan_with(text, stop, marks, width, mask_portable, add_portable)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi1,popcnt")]
    fn scan_avx2(&mut self, text: &[u8], stop: usize, marks: Marks, width: usize) -> Option<usize> {
        use std::arch::x86_64::{
            __m256i, _mm256_add_epi32, _mm256_cmpeq_epi8, _mm256_movemask_epi8, _mm256_or_si256,
            _mm256_set1_epi8,
        };
        let mask = |block: &[u8; 64], bytes: [u8; 2]| {
            let [low, high]: [__m256i; 2] = bytemuck::cast(*block);
            let equal = |half, byte: u8| _mm256_cmpeq_epi8(half, _mm256_set1_epi8(byte as i8));
            let either = |half| _mm256_or_si256(equal(half, bytes[0]), equal(half, bytes[1]));
            let bits = |half| u64::from(_mm256_movemask_epi8(either(half)) as u32);
            bits(low) | bits(high) << 32
        };
        let add = |one, other| {
            bytemuck::cast(_mm256_add_epi32(bytemuck::cast(one), bytemuck::cast(other)))
        };
        self.scan_with(text, stop, marks, width, mask, add)
    }

    #[inline(always)]
    fn scan_with(
        &mut self,
        text: &[u8],
        stop: usize,
        marks: Marks,
        width: usize,
        mask: impl Fn(&[u8; 64], [u8; 2]) -> u64,
        add: impl Fn(Eight, Eight) -> Eight,
    ) -> Option<usize> {
        let text = &text[..=memchr::memrchr(b'\n', text)?];
        self.reset(width);
        let Self {
            starts,
            cells: grid,
            ..
        } = self;
        let found = classify(text, marks, mask, &mut grid.separators);
        // Without an empty cell, at most every other byte is a separator.
        let words = grid.separators.iter().map(|word| u64::from_le_bytes(*word));
        match words.fold(0, |pairs, word| pairs | word & word << 1) {
            0 => list_bits::<4>(&grid.separators, add, &mut grid.ends),
            _ => list_bits::<8>(&grid.separators, add, &mut grid.ends),
        }
        if found.irregular != 0 || found.lines == 0 || grid.ends.len() < found.lines * width {
            return None;
        }
        let (mut rows, mut next) = (0, 0);
        starts.resize(found.lines, 0);
        // There are as many line feeds as rows, so if each row ends in one, none has one elsewhere.
        for (row, start) in grid.ends.chunks_exact_mut(width).zip(starts.iter_mut()) {
            let end = row[width - 1] as usize;
            if next >= stop {
                break;
            } else if text[end] != b'\n' {
                return None;
            }
            row[width - 1] -= u32::from(end > 0 && text[end - 1] == b'\r');
            (*start, next, rows) = (next as u32, end + 1, rows + 1);
        }
        starts.truncate(rows);
        grid.ends.truncate(rows * width);
        grid.quoting = match (found.doubled_quotes, found.needless_quotes) {
            (0, 0) => Quoting::Minimal,
            (0, _) => Quoting::Outer,
            _ => Quoting::Any,
        };
        Some(next)
    }
}

/// Sets a bit in `separators` for each delimiter and line feed of `text` that is outside quotes.
#[inline(always)]
fn classify(
    text: &[u8],
    marks: Marks,
    mask: impl Fn(&[u8; 64], [u8; 2]) -> u64,
    separators: &mut Vec<[u8; 8]>,
) -> State {
    let (blocks, tail) = text.as_chunks::<64>();
    let mut last = [ABSENT - 1; 64];
    last[..tail.len()].copy_from_slice(tail);
    separators.resize(blocks.len() + 1, [0; 8]);
    let mut state = State::default();
    for (first, blocks) in [(0, blocks), (blocks.len(), &[last])] {
        for (block, slot) in blocks.iter().zip(&mut separators[first..]) {
            let (ends, feed) = (
                mask(block, [marks.delimiter, b'\n']),
                mask(block, [b'\n'; 2]),
            );
            let unusual = mask(block, [marks.quote, b'\r']);
            let found = match unusual | state.pending() {
                0 => state.count(ends, feed),
                _ => {
                    let returns = mask(block, [b'\r'; 2]);
                    state.step(ends, feed, returns, unusual & !returns)
                }
            };
            *slot = found.to_le_bytes();
        }
    }
    state
}

/// Lists the positions of the bits that are set, of which a byte has `MOST` at most.
#[inline(always)]
fn list_bits<const MOST: usize>(
    words: &[[u8; 8]],
    add: impl Fn(Eight, Eight) -> Eight,
    positions: &mut Vec<u32>,
) {
    positions.clear();
    positions.reserve(words.len() * 64);
    let (out, mut count) = (positions.as_mut_ptr(), 0);
    // So many positions are written for each byte, and the next byte's overwrite the surplus. That
    // costs less than a branch or a step for each bit.
    let mut first = [0; 8];
    for word in words {
        for &byte in word {
            let found = add(first, SET_BITS[usize::from(byte)]);
            // SAFETY: each byte adds at most 8 to `count`, and has 8 slots reserved.
            unsafe {
                out.add(count)
                    .copy_from_nonoverlapping(found.as_ptr(), MOST)
            };
            (first, count) = (add(first, [8; 8]), count + byte.count_ones() as usize);
        }
    }
    // SAFETY: each byte wrote at least the slots that it counted, since the caller chose `MOST` so.
    unsafe { positions.set_len(count) };
}

#[inline]
fn add_portable(one: Eight, other: Eight) -> Eight {
    std::array::from_fn(|lane| one[lane] + other[lane])
}

/// A bit for each byte of `block` that is one of `bytes`, found eight bytes at a time.
#[inline]
fn mask_portable(block: &[u8; 64], bytes: [u8; 2]) -> u64 {
    const LOW_BITS: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    /// Multiplying by it moves the lowest bit of each byte into the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let words = block.as_chunks::<8>().0.iter().enumerate();
    words.fold(0, |mask, (index, word)| {
        let [one, other] = bytes.map(|byte| {
            let rest = u64::from_le_bytes(*word) ^ u64::from_ne_bytes([byte; 8]);
            !(((rest & LOW_BITS) + LOW_BITS) | rest | LOW_BITS)
        });
        mask | (((one | other) >> 7).wrapping_mul(GATHER) >> 56) << (8 * index)
    })
}

impl State {
    /// Not 0 if the last block left something for the next one to finish.
    #[inline(always)]
    fn pending(&self) -> u64 {
        self.inside | self.after_close | self.after_return
    }

    /// Takes the masks of a block, and gives the `separators` that are not inside quotes.
    #[inline(always)]
    fn step(&mut self, mut separators: u64, feed: u64, mut returns: u64, quote: u64) -> u64 {
        if quote | self.inside | self.after_close != 0 {
            let shifts = [1, 2, 4, 8, 16, 32];
            let inside = shifts.iter().fold(quote, |xor, by| xor ^ xor << by) ^ self.inside;
            let (open, close) = (quote & inside, quote & !inside);
            // Adding an opening quote carries through to its closing one, unless a byte that
            // needs the quotes stops it.
            let harmless = inside & !(separators | returns);
            let (sum, carry) = harmless.carrying_add(open, self.needless_so_far);
            self.needless_quotes |= sum & close;
            separators &= !inside;
            returns &= !inside;
            let after_close = close << 1 | self.after_close;
            let after_text = !separators << 1 | self.after_text;
            self.irregular |= open & after_text & !after_close;
            self.irregular |= after_close & !(separators | returns | quote);
            self.doubled_quotes |= open & after_close;
            self.inside = (inside as i64 >> 63) as u64;
            (self.needless_so_far, self.after_close) = (carry, close >> 63);
        }
        self.irregular |= (returns << 1 | self.after_return) & !feed;
        self.after_return = returns >> 63;
        self.count(separators, feed)
    }

    /// All of [`step`](Self::step) that a block with no quote and no CR needs.
    #[inline(always)]
    fn count(&mut self, separators: u64, feed: u64) -> u64 {
        self.after_text = !separators >> 63;
        self.lines += (separators & feed).count_ones() as usize;
        separators
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn every_scan_finds_the_ends_that_were_written() {
        let mut random = StdRng::seed_from_u64(1);
        let marks = Marks {
            delimiter: b',',
            quote: b'"',
        };
        let mut rows = Rows::<Grid>::default();
        for _ in 0..500 {
            let width = random.random_range(1..40);
            let (mut text, mut ends) = (String::new(), Vec::new());
            for cell in 1..=width * random.random_range(1..20) {
                let cells = ["", "", "-", "\0¬", "\"a,\n\"", &"+".repeat(70)];
                text += cells.choose(&mut random).unwrap();
                ends.push(text.len() as u32);
                text += if cell % width > 0 {
                    ","
                } else {
                    ["\n", "\r\n"].choose(&mut random).unwrap()
                };
            }
            let text = text.as_bytes();
            assert_eq!(
                rows.scan_with(text, text.len(), marks, width, mask_portable, add_portable),
                Some(text.len())
            );
            assert_eq!(rows.cells.ends, ends);
            assert_eq!(rows.scan(text, text.len(), marks, width + 1), None);
            assert_eq!(rows.scan(text, text.len(), marks, width), Some(text.len()));
            assert_eq!(rows.cells.ends, ends);
        }
    }
}
