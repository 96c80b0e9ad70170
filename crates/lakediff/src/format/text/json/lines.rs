//! Finds the lines of a piece that are not blank.

use std::ops::Range;

use super::lexer::Lexer;
use crate::format::text::lines::after_line_end;
use crate::lanes::{LANES, Lanes};

/// The lines of a piece.
#[derive(Default)]
pub struct Lines {
    pub places: Vec<Range<usize>>,
    /// Whether the whole text is ASCII.
    pub is_ascii: bool,
    /// The positions of what may be line ends.
    ends: Vec<u32>,
}

impl Lines {
    /// Takes the finished lines that start before `stop`, and gives the position after them.
    #[inline(always)]
    pub fn find(&mut self, text: Lexer<impl Lanes>, stop: usize) -> usize {
        let count = text.lanes.apart(
            #[inline(always)]
            || self.list_ends(text),
        );
        let (text, mut start) = (text.text(), 0);
        self.places.clear();
        for end in self.ends[..count].iter().map(|&end| end as usize) {
            if start >= stop || end >= text.len() {
                break;
            } else if end < start || !matches!(text[end], b'\n' | b'\r') {
                continue;
            }
            let Some(next) = after_line_end(text, end) else {
                break;
            };
            if text[start] == b'{' || !text[start..end].trim_ascii_start().is_empty() {
                self.places.push(start..end);
            }
            start = next;
        }
        start
    }

    /// Fills `ends` and counts them. A search for each would be mispredicted at each new length.
    #[inline(always)]
    fn list_ends(&mut self, text: Lexer<impl Lanes>) -> usize {
        const STEP: usize = 2 * LANES;
        /// The steps for which room is made at a time.
        const RUN: usize = 64;
        let (lanes, length) = (text.lanes, text.text().len());
        let (mut count, mut any) = (0, [0; LANES]);
        for first in (0..length).step_by(RUN * STEP) {
            if self.ends.len() <= count + RUN * STEP {
                self.ends.resize(count + 2 * RUN * STEP, 0);
            }
            let ends = &mut self.ends[..];
            for at in (first..length.min(first + RUN * STEP)).step_by(STEP) {
                let blocks = text
                    .padded
                    .ahead(at)
                    .expect("within the text")
                    .as_chunks()
                    .0;
                let [low, high] = [blocks[0], blocks[1]];
                any = std::array::from_fn(|lane| any[lane] | low[lane] | high[lane]);
                let mut found = u64::from(lanes.within(low, b'\n', b'\r'))
                    | u64::from(lanes.within(high, b'\n', b'\r')) << LANES;
                // Most steps have one end or none, and which it is takes no branch.
                loop {
                    ends[count] = at as u32 + found.trailing_zeros();
                    count += usize::from(found != 0);
                    found &= found.wrapping_sub(1);
                    if found == 0 {
                        break;
                    }
                }
            }
        }
        self.is_ascii = lanes.within(any, 0x80, 0xff) == 0;
        count
    }
}
