//! Builds columns that point into the text of a piece instead of copying it.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::builder::make_view;
use arrow_array::{ArrayRef, BinaryViewArray, StringViewArray};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, bit_util};

/// The longest value that Arrow keeps within its view.
const INLINE: usize = 12;

/// A column of ranges of the text, of which some are then replaced. An empty range is NULL.
pub struct Views<'a> {
    text: &'a Buffer,
    views: Vec<u128>,
    replaced: Vec<u8>,
    empty_strings: Vec<usize>,
    has_nulls: bool,
}

impl<'a> Views<'a> {
    /// A column of `ranges`, which lie between the characters of a piece's text.
    #[inline(always)]
    pub fn new(text: &'a Buffer, ranges: impl ExactSizeIterator<Item = Range<usize>>) -> Self {
        let (bytes, mut views) = (text.as_slice(), Vec::with_capacity(ranges.len()));
        let last = bytes
            .len()
            .checked_sub(INLINE)
            .expect("room after the text");
        let (mut shortest, mut count) = (u32::MAX, 0);
        for (slot, range) in views.spare_capacity_mut().iter_mut().zip(ranges) {
            let view = *slot.write(view(bytes, range.start.min(last)..range.end));
            (shortest, count) = (shortest.min(view as u32), count + 1);
        }
        // SAFETY: so many slots were written.
        unsafe { views.set_len(count) };
        Self {
            text,
            views,
            has_nulls: shortest == 0,
            replaced: Vec::new(),
            empty_strings: Vec::new(),
        }
    }

    /// Whether any row is NULL, or was at first.
    pub fn has_nulls(&self) -> bool {
        self.has_nulls
    }

    /// Whether any row starts with `byte`.
    pub fn any_starts_with(&self, byte: u8) -> bool {
        let starts = |view: &u128| (view >> 32) as u8 == byte;
        self.views
            .iter()
            .fold(false, |any, view| any | starts(view))
    }

    pub fn set_null(&mut self, row: usize) {
        (self.views[row], self.has_nulls) = (0, true);
    }

    /// Makes a row hold `value`, which is UTF-8 and may be empty.
    #[inline]
    pub fn set(&mut self, row: usize, value: &[u8]) {
        let text = self.text.as_slice();
        self.views[row] = match value.first().and_then(|first| text.element_offset(first)) {
            Some(start) => view(text, start..start + value.len()),
            None => {
                let view = make_view(value, 1, self.replaced.len() as u32);
                match value.len() {
                    0 => self.empty_strings.push(row),
                    1..=INLINE => {}
                    _ => self.replaced.extend_from_slice(value),
                }
                view
            }
        };
    }

    fn nulls(&self) -> Option<NullBuffer> {
        let mut valid = arrow_buffer::MutableBuffer::collect_bool(self.views.len(), |row| {
            self.views[row] as u32 != 0
        });
        for &row in &self.empty_strings {
            bit_util::set_bit(&mut valid, row);
        }
        let nulls = NullBuffer::new(BooleanBuffer::new(valid.into(), 0, self.views.len()));
        Some(nulls).filter(|nulls| nulls.null_count() > 0)
    }

    pub fn into_strings(self) -> ArrayRef {
        let nulls = self.has_nulls.then(|| self.nulls()).flatten();
        let buffers = self.buffers();
        // SAFETY: the views lie within the buffers, and hold whole characters of valid UTF-8.
        Arc::new(unsafe { StringViewArray::new_unchecked(self.views.into(), buffers, nulls) })
    }

    /// A column without NULLs.
    pub fn into_bytes(self) -> ArrayRef {
        let buffers = self.buffers();
        // SAFETY: the views lie within the buffers.
        Arc::new(unsafe { BinaryViewArray::new_unchecked(self.views.into(), buffers, None) })
    }

    fn buffers(&self) -> Arc<[Buffer]> {
        match self.replaced.is_empty() {
            true => [self.text.clone()].into(),
            false => [self.text.clone(), self.replaced.as_slice().into()].into(),
        }
    }
}

/// Arrow's `make_view` for the first buffer, without its branch on the length.
#[inline(always)]
fn view(text: &[u8], range: Range<usize>) -> u128 {
    /// For each length, the bits of a view's halves that hold the value's bytes, and its offset.
    const KEPT: [[u64; 4]; INLINE + 2] = {
        let mut kept = [[!0 << 32, 0, !0, 0]; INLINE + 2];
        let mut length = 0;
        while length <= INLINE {
            let bytes = ((1u128 << (8 * length)) - 1) << 32;
            kept[length] = [bytes as u64, (bytes >> 64) as u64, 0, 0];
            length += 1;
        }
        kept
    };
    let length = range.end.saturating_sub(range.start);
    let bytes = &text[range.start..range.start + INLINE];
    let first = u64::from_le_bytes(*bytes.first_chunk().expect("twelve bytes"));
    let rest = u64::from_le_bytes(*bytes.last_chunk().expect("twelve bytes"));
    let kept = &KEPT[length.min(INLINE + 1)];
    let low = first << 32 & kept[0] | length as u64;
    let high = rest & kept[1] | (range.start as u64) << 32 & kept[2];
    u128::from(low) | u128::from(high) << 64
}
