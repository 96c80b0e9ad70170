//! Finds a key by the way that it was written before.

use crate::format::text::lanes::{Block, LANES, same};

/// The bytes that are compared at once.
const HEAD: usize = 2 * LANES;

/// The text from the opening quote of a key to its value, such as `"price": `.
pub struct Lead {
    head: [Block; 2],
    /// A bit for each byte of `head` that counts.
    counted: u32,
    text: Box<[u8]>,
}

impl Lead {
    pub fn new(text: &[u8]) -> Self {
        let (mut head, length) = ([0; HEAD], text.len().min(HEAD));
        head[..length].copy_from_slice(&text[..length]);
        Self {
            head: bytemuck::cast(head),
            counted: u32::MAX >> (HEAD - length),
            text: text.into(),
        }
    }

    /// The position after it, if `text` has it at `at`. Near the end of the text it may be missed.
    #[inline(always)]
    pub fn end(&self, text: &[u8], at: usize) -> Option<usize> {
        let rest = text.get(at..)?;
        let [first, second]: [Block; 2] = bytemuck::cast(*rest.first_chunk::<HEAD>()?);
        let equal = same(first, self.head[0]) | same(second, self.head[1]) << LANES;
        let is_there =
            !equal & self.counted == 0 && (self.text.len() <= HEAD || rest.starts_with(&self.text));
        is_there.then(|| at + self.text.len())
    }
}
