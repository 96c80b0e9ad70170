//! The loop that every conversion of flat values runs in.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer};
use arrow_schema::DataType;

use crate::value::Unfit;

/// A converted column, and the rows that did not fit, in order.
pub(super) struct Outcome {
    pub array: ArrayRef,
    pub unfit: Vec<(usize, Unfit)>,
}

impl Outcome {
    /// A column in which every value fitted.
    pub fn whole(array: ArrayRef) -> Self {
        Self {
            array,
            unfit: Vec::new(),
        }
    }
}

/// Makes a column of `form` from `cell` of each row, with the NULLs of `source`.
///
/// `cell` also sees the rows that are NULL, which keeps the test for them out of the common path.
#[inline]
pub(super) fn fill<T: ArrowPrimitiveType>(
    source: &dyn Array,
    form: DataType,
    cell: impl Fn(usize) -> Result<T::Native, Unfit>,
) -> Outcome {
    let values = vec![T::Native::default(); source.len()];
    fill_rows::<T>(source, form, values, 0..source.len(), cell)
}

/// Like [`fill`], where `short` can make the values of most rows.
#[inline]
pub(super) fn fill_quickly<T: ArrowPrimitiveType>(
    source: &dyn Array,
    form: DataType,
    short: impl Fn(usize) -> Option<T::Native>,
    cell: impl Fn(usize) -> Result<T::Native, Unfit>,
) -> Outcome {
    let mut values = vec![T::Native::default(); source.len()];
    let missed = quickly(&mut values, short);
    let nulls = source.nulls();
    let missed = missed
        .into_iter()
        .filter(|&row| nulls.is_none_or(|nulls| nulls.is_valid(row)));
    fill_rows::<T>(source, form, values, missed, cell)
}

/// Sets each of `values` to what `short` makes of its row, and gives the rows where that is nothing.
///
/// A loop that calls nothing keeps its constants in registers, so the long way has one of its own.
#[inline(never)]
pub(crate) fn quickly<T>(values: &mut [T], short: impl Fn(usize) -> Option<T>) -> Vec<usize> {
    let (mut missed, mut count) = (Vec::with_capacity(values.len()), 0);
    let slots = missed.spare_capacity_mut();
    for (row, value) in values.iter_mut().enumerate() {
        match short(row) {
            Some(found) => *value = found,
            None => {
                std::hint::cold_path();
                slots[count].write(row);
                count += 1;
            }
        }
    }
    // SAFETY: so many slots were written.
    unsafe { missed.set_len(count) };
    missed
}

#[inline]
fn fill_rows<T: ArrowPrimitiveType>(
    source: &dyn Array,
    form: DataType,
    mut values: Vec<T::Native>,
    rows: impl Iterator<Item = usize>,
    cell: impl Fn(usize) -> Result<T::Native, Unfit>,
) -> Outcome {
    let (nulls, mut unfit) = (source.nulls(), Vec::new());
    for row in rows {
        match cell(row) {
            Ok(converted) => values[row] = converted,
            Err(cause) if nulls.is_none_or(|nulls| nulls.is_valid(row)) => unfit.push((row, cause)),
            Err(_) => {}
        }
    }
    let nulls = with_nulls_at(source, unfit.iter().map(|(row, _)| *row));
    let array = PrimitiveArray::<T>::new(values.into(), nulls).with_data_type(form);
    Outcome {
        array: Arc::new(array),
        unfit,
    }
}

/// The NULLs of `source`, and `rows` too.
pub(super) fn with_nulls_at(
    source: &dyn Array,
    rows: impl Iterator<Item = usize>,
) -> Option<NullBuffer> {
    let mut rows = rows.peekable();
    if rows.peek().is_none() {
        return source.nulls().cloned();
    }
    let mut valid = BooleanBufferBuilder::new(source.len());
    valid.append_n(source.len(), true);
    rows.for_each(|row| valid.set_bit(row, false));
    NullBuffer::union(source.nulls(), Some(&NullBuffer::new(valid.finish())))
}
