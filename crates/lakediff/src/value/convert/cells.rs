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
    let nulls = source.nulls();
    let mut unfit = Vec::new();
    let mut values = vec![T::Native::default(); source.len()];
    for (row, value) in values.iter_mut().enumerate() {
        match cell(row) {
            Ok(converted) => *value = converted,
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
