//! Makes a column of exact numbers straight from their text.

use std::sync::Arc;

use arrow_array::{ArrayRef, Decimal64Array, Int64Array};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;

use super::tape::Token;
use crate::value::Type;
use crate::value::parse::{self, Style, Tiny};

/// `values` as a `bigint` or a short decimal, if each is NULL or a plain number that fits.
pub fn exact(
    text: &[u8],
    values: &[Token],
    ty: &Type,
    nulls: impl FnOnce() -> Option<NullBuffer>,
) -> Option<ArrayRef> {
    let (precision, scale) = match *ty {
        Type::BigInt => (18, 0),
        Type::Decimal {
            precision: precision @ ..=18,
            scale,
        } => (precision, scale),
        _ => return None,
    };
    let (mut units, mut has_null) = (vec![0; values.len()], false);
    let tiny = Tiny::new(Style::Plain, precision, scale);
    for (units, value) in units.iter_mut().zip(values) {
        let place = value.place();
        // A piece has room for a wide load after its text.
        let word = u64::from_le_bytes(*text.get(place.start..)?.first_chunk()?);
        let (whole, places) = value.digits();
        match tiny.known_units(word, whole, places) {
            Some(found) => *units = found,
            None if value.is_null() => has_null = true,
            None => *units = longer(&text[place], precision, scale)?,
        }
    }
    let nulls = has_null.then(nulls).flatten();
    Some(match ty {
        Type::BigInt => Arc::new(Int64Array::new(units.into(), nulls)),
        _ => Arc::new(
            Decimal64Array::new(units.into(), nulls)
                .with_data_type(DataType::Decimal64(precision, scale as i8)),
        ),
    })
}

#[inline(never)]
fn longer(text: &[u8], precision: u8, scale: u8) -> Option<i64> {
    Some(parse::decimal(text, precision, scale, Style::Plain).ok()? as i64)
}
