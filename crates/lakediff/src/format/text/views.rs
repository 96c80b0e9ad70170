//! Builds columns that point into the text of a piece instead of copying it.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::builder::make_view;
use arrow_array::{ArrayRef, BinaryViewArray, StringViewArray};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, bit_util};

use crate::lanes::Padded;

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
    #[inline(never)]
    pub fn new(
        text: &'a Buffer,
        ranges: impl ExactSizeIterator<Item = Range<usize>> + Clone,
    ) -> Self {
        let padded = Padded::new(text);
        let (mut views, mut count) = (Vec::with_capacity(ranges.len()), 0);
        let slots = &mut views.spare_capacity_mut()[..ranges.len()];
        // Most columns have only short values, whose views take fewer steps.
        for (slot, range) in slots.iter_mut().zip(ranges.clone()) {
            let length = range.end.wrapping_sub(range.start);
            if !(1..=INLINE).contains(&length) {
                break;
            }
            slot.write(view(padded, range.start, length));
            count += 1;
        }
        let mut shortest = u32::MAX;
        for (slot, range) in slots[count..].iter_mut().zip(ranges.skip(count)) {
            let view = *slot.write(view(padded, range.start, range.len()));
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

    /// Whether every row has `length` bytes.
    pub fn all_have_length(&self, length: u32) -> bool {
        self.views.iter().all(|&view| view as u32 == length)
    }

    pub fn set_null(&mut self, row: usize) {
        (self.views[row], self.has_nulls) = (0, true);
    }

    /// Makes a row hold `value`, which is UTF-8 and may be empty.
    #[inline]
    pub fn set(&mut self, row: usize, value: &[u8]) {
        let text = self.text.as_slice();
        self.views[row] = match value.first().and_then(|first| text.element_offset(first)) {
            Some(start) => view(Padded::new(text), start, value.len()),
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
fn view(text: Padded, start: usize, length: usize) -> u128 {
    /// For each length, the bits of a view's halves that hold the value's bytes.
    const KEPT: [[u64; 2]; INLINE + 2] = {
        let mut kept = [[!0 << 32, 0]; INLINE + 2];
        let mut length = 0;
        while length <= INLINE {
            let bytes = ((1u128 << (8 * length)) - 1) << 32;
            kept[length] = [bytes as u64, (bytes >> 64) as u64];
            length += 1;
        }
        kept
    };
    let (bytes, kept) = (text.block(start), &KEPT[length.min(INLINE + 1)]);
    let word = |at: usize| u64::from_le_bytes(bytes[at..].as_chunks().0[0]);
    let offset = if length > INLINE { start as u64 } else { 0 };
    let low = word(0) << 32 & kept[0] | length as u64;
    u128::from(low) | u128::from(word(4) & kept[1] | offset << 32) << 64
}
