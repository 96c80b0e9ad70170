//! Finds the rows of a column that differ from one value.

use arrow_array::ArrayRef;

use super::{Batch, Field, RowHasher, Type, Value, constant};
use crate::Result;

/// The positions of the rows that do not equal `value`. Both are of type `ty`.
pub(crate) fn rows_unlike(
    array: &ArrayRef,
    ty: &Type,
    value: &Value,
) -> Result<impl Iterator<Item = usize> + use<>> {
    let mut hasher = RowHasher::new(&[Field::new("", ty.clone())]);
    let wanted = hasher.digests(&Batch::new(vec![constant(ty, value, 1)?], 1))?[0];
    let digests = hasher.digests(&Batch::new(vec![array.clone()], array.len()))?;
    Ok((0..digests.len()).filter(move |&row| digests[row] != wanted))
}
