//! Holds a partition column that a file also stores to the name of the file's directory.

use arrow_array::ArrayRef;

use crate::value::{Field, Type, Value, Zone, convert, rows_unlike};
use crate::{Error, Result};

/// Fails unless every `stored` cell, of type `ty`, is the directory's `value` of `column`.
///
/// Spark reads the directory's value alone. That would call two files equal that are not, and a
/// load would drop what they store.
pub(super) fn check(
    stored: &ArrayRef,
    ty: &Type,
    column: &Field,
    value: &Value,
    zone: &Zone,
) -> Result<()> {
    // Text takes the type that it meets, so `h=07` is the stored integer 7.
    let (named, common) = match (ty.is_string(), column.ty.is_string()) {
        (true, _) => (&column.ty, &column.ty),
        (false, true) => (&Type::text(), ty),
        (false, false) => (&column.ty, ty),
    };
    let cells = convert(stored, ty, common, zone)?;
    let row = match (cells.failures.first(), value.convert(named, common, zone)) {
        (Some(failure), _) => Some(failure.row),
        (None, Ok(value)) => rows_unlike(&cells.array, common, &value)?.next(),
        (None, Err(_)) => (!stored.is_empty()).then_some(0),
    };
    let Some(row) = row else {
        return Ok(());
    };
    let shown = |value: &Value, ty| match value {
        Value::Null => "NULL".to_owned(),
        _ => format!("'{:.60}'", value.text(ty)),
    };
    Err(Error::data(format!(
        "column `{}` is {} in the file, but {} in its directory's name; move the file, or give \
         --trust-partitions to read the name alone, as Spark does",
        column.name,
        shown(&Value::at(stored, ty, row), ty),
        shown(value, &column.ty)
    )))
}
