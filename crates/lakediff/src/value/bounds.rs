//! Checks columns that come from outside, before anything walks or trusts them.

use super::{Field, Type};
use crate::limits::{MAX_CHAR, MAX_NESTING, check_width, exceeded, too_deep};
use crate::{Context, Error, Result};

/// Refuses columns that are too many, nest too deeply, or have a type that cannot exist.
pub fn check_columns(columns: &[Field]) -> Result<()> {
    check_width(columns.len())?;
    columns
        .iter()
        .try_for_each(|Field { name, ty }| check_type(ty).at(format_args!("column `{name}`")))
}

/// Like [`check_columns`], for one type.
pub fn check_type(ty: &Type) -> Result<()> {
    check(ty, 0)
}

fn check(ty: &Type, depth: usize) -> Result<()> {
    let below = |ty| check(ty, depth + 1);
    match ty {
        _ if depth > MAX_NESTING => Err(too_deep()),
        Type::Array(item) => below(item),
        Type::Map(key, value) => below(key).and_then(|()| below(value)),
        Type::Struct(fields) => {
            check_width(fields.len())?;
            fields.iter().try_for_each(|field| below(&field.ty))
        }
        Type::Char(length) if *length > MAX_CHAR => Err(exceeded("the length of a CHAR", MAX_CHAR)),
        Type::Decimal { precision, scale }
            if !(1..=38).contains(precision) || scale > precision =>
        {
            Err(Error::data(format!("there is no type {ty}")))
        }
        _ => Ok(()),
    }
}
