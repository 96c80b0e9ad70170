//! Makes a column of exact numbers straight from their text.

use std::sync::Arc;

use arrow_array::{ArrayRef, Decimal64Array, Int64Array};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;

use super::tape::Token;
use crate::lanes::Padded;
use crate::value::parse::{self, Scaler, Style};
use crate::value::{Type, quickly};

/// `values` as a `bigint` or a short decimal, if each is NULL or a plain number that fits.
pub fn exact(
    text: Padded,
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
    let (mut units, scaler) = (vec![0; values.len()], &Scaler::new(precision, scale));
    // A loop that waits for the text does little else, so that it can wait for many numbers at once.
    let digits = |value: &Token| {
        let bytes = text.block(value.place().end.saturating_sub(9));
        parse::known_digits(&bytes.as_chunks().0[0], value.form)
    };
    let mut digits = Vec::from_iter(values.iter().map(digits));
    parse::join_all(&mut digits);
    let digits = &digits[..values.len()];
    let missed = quickly(&mut units, move |row| {
        let value = &values[row];
        // The first number of a piece may have fewer than nine bytes before its end.
        (value.place().end >= 9).then_some(())?;
        Some(value.signed(scaler.scaled(digits[row], value.form)?))
    });
    for &row in &missed {
        let (units, value) = (&mut units[row], values[row]);
        if !value.is_null() {
            let text = &text.text()[value.place()];
            *units = parse::decimal(text, precision, scale, Style::Plain).ok()? as i64;
        }
    }
    let nulls = (!missed.is_empty()).then(nulls).flatten();
    Some(match ty {
        Type::BigInt => Arc::new(Int64Array::new(units.into(), nulls)),
        _ => Arc::new(
            Decimal64Array::new(units.into(), nulls)
                .with_data_type(DataType::Decimal64(precision, scale as i8)),
        ),
    })
}
