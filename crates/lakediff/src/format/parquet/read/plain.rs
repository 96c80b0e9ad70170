//! Decodes the PLAIN encoding into arrays of the physical type.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BinaryViewArray, FixedSizeBinaryArray, PrimitiveArray,
};
use arrow_buffer::Buffer;
use arrow_schema::DataType;
use bytes::Bytes;

use super::short_page;
use crate::{Error, Result};

/// Takes `count` values of type `physical` off the front of `bytes`.
pub fn decode(bytes: &mut Bytes, physical: &DataType, count: usize) -> Result<ArrayRef> {
    match physical {
        DataType::Int32 => numbers::<Int32Type>(bytes, count),
        DataType::Int64 => numbers::<Int64Type>(bytes, count),
        DataType::Float32 => numbers::<Float32Type>(bytes, count),
        DataType::Float64 => numbers::<Float64Type>(bytes, count),
        &DataType::FixedSizeBinary(width) => {
            let values = split(bytes, count * width as usize)?.into();
            Ok(Arc::new(FixedSizeBinaryArray::try_new(
                width, values, None,
            )?))
        }
        DataType::Utf8 => strings(bytes, count),
        _ => Ok(Arc::new(views(bytes, count, drop)?)),
    }
}

/// Takes `size` bytes off the front of `bytes`.
pub fn split(bytes: &mut Bytes, size: usize) -> Result<Bytes> {
    match size <= bytes.len() {
        true => Ok(bytes.split_to(size)),
        false => Err(short_page()),
    }
}

fn numbers<T>(bytes: &mut Bytes, count: usize) -> Result<ArrayRef>
where
    T: ArrowPrimitiveType<Native: bytemuck::Pod>,
{
    let bytes = split(bytes, count * size_of::<T::Native>())?;
    // The levels before them leave the values unaligned, so they have to be copied.
    let numbers = bytes
        .chunks_exact(size_of::<T::Native>())
        .map(bytemuck::pod_read_unaligned);
    let numbers: Vec<T::Native> = numbers.collect();
    Ok(Arc::new(PrimitiveArray::<T>::new(numbers.into(), None)))
}

fn strings(bytes: &mut Bytes, count: usize) -> Result<ArrayRef> {
    let page = bytes.clone();
    let (mut checked, mut is_valid) = (0, true);
    let mut check = |span: Range<usize>| {
        let text = page.get(span).unwrap_or_default();
        is_valid &= simdutf8::basic::from_utf8(text).is_ok();
    };
    // Lengths under 128 are stored as ASCII, which no character can span: one check serves all the
    // values between two long ones. Checking a long one at once also fetches the next length.
    let array = views(bytes, count, |long| {
        check(checked..long.start - 4);
        checked = long.end;
        check(long);
    })?;
    check(checked..page.len() - bytes.len());
    if !is_valid {
        return Err(Error::data("a string is not valid UTF-8"));
    }
    // SAFETY: every value has just been checked.
    Ok(Arc::new(unsafe { array.to_string_view_unchecked() }))
}

/// For each length, which bits of a stored value belong in its view, and which of its offset.
static VIEW_MASKS: [(u128, u128); 14] = {
    let mut masks = [(u64::MAX as u128, u128::MAX); 14];
    let mut length = 0;
    while length <= 12 {
        masks[length] = (u128::MAX >> (8 * (12 - length)), 0);
        length += 1;
    }
    masks
};

/// Views on the page itself. `on_long` gets the place of each value of 128 bytes or more.
///
/// A stored value is a 4-byte length and then its bytes, which is how a view starts too.
fn views(
    bytes: &mut Bytes,
    count: usize,
    mut on_long: impl FnMut(Range<usize>),
) -> Result<BinaryViewArray> {
    let page: &[u8] = bytes;
    if count > page.len() / 4 {
        return Err(short_page());
    }
    let mut views = Vec::with_capacity(count);
    let mut position = 0;
    for view in &mut views.spare_capacity_mut()[..count] {
        let head = match page.get(position..position + 16) {
            Some(head) => u128::from_le_bytes(head.try_into().expect("16 bytes")),
            None => last_head(page, position)?,
        };
        let length = head as u32 as usize;
        let (inline, offset) = VIEW_MASKS[length.min(13)];
        position += 4;
        view.write(head & inline | (position as u128) << 96 & offset);
        if length >= 128 {
            std::hint::cold_path();
            on_long(position..position + length);
        }
        position += length;
    }
    // SAFETY: the loop has written `count` views.
    unsafe { views.set_len(count) };
    let buffers = [Buffer::from(split(bytes, position)?)];
    // SAFETY: `split` has shown that every value ends inside the buffer.
    Ok(unsafe { BinaryViewArray::new_unchecked(views.into(), buffers.into(), None) })
}

#[cold]
fn last_head(page: &[u8], position: usize) -> Result<u128> {
    let rest = page.get(position..).ok_or_else(short_page)?;
    let mut head = [0; 16];
    head[..rest.len()].copy_from_slice(rest);
    Ok(u128::from_le_bytes(head))
}
