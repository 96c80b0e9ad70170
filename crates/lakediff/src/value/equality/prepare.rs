//! Brings one side's cells into their comparison form.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, Decimal128Array, StringArray};

use super::form::Form;
use super::side::Side;
use crate::Result;
use crate::value::Number;
use crate::value::{Type, Value, convert, plain};

/// Cells in their comparison form.
pub(super) struct Prepared {
    /// Strays are NULL here.
    pub array: ArrayRef,
    /// The row and the text of each value that the form cannot hold.
    pub strays: Vec<(usize, String)>,
}

impl Form {
    /// Applies the string relaxations, the conversion and the rounding.
    pub(super) fn prepare(&self, side: Side, array: &ArrayRef) -> Result<Prepared> {
        let array = self.tidy(side, array)?;
        let (stored, compared) = (&self.stored[side], &self.compared[side]);
        match (self.rules.round, compared) {
            (None, _) => self.convert(side, &array),
            (Some(places), Type::Timestamp(_)) => {
                let converted = self.convert(side, &array)?;
                let seconds = |value: &Value| Some(Number::Exact(Number::nanos(value)?, 9));
                let rounded = round(&converted.array, compared, places, seconds);
                Ok(Prepared {
                    array: rounded.array,
                    strays: [converted.strays, rounded.strays].concat(),
                })
            }
            // Numbers are rounded as stored: the other side's type may not hold their extra digits.
            (Some(places), _) if stored.is_number() || matches!(stored, Type::Text(_)) => {
                Ok(round(&array, stored, places, |value| {
                    Number::of(value, stored)
                }))
            }
            (Some(places), _) => {
                let converted = self.convert(side, &array)?;
                let rounded = round(&converted.array, compared, places, |value| {
                    Number::of(value, compared)
                });
                Ok(Prepared {
                    array: rounded.array,
                    strays: [converted.strays, rounded.strays].concat(),
                })
            }
        }
    }

    /// One side's cells as the type that they are compared as. A stray is NULL.
    pub fn as_compared(&self, side: Side, array: &ArrayRef) -> Result<ArrayRef> {
        plain(&self.convert(side, array)?.array, &self.compared[side])
    }

    fn convert(&self, side: Side, array: &ArrayRef) -> Result<Prepared> {
        let (stored, compared) = (&self.stored[side], &self.compared[side]);
        if stored == compared {
            return Ok(Prepared {
                array: array.clone(),
                strays: Vec::new(),
            });
        }
        let converted = convert(array, stored, compared, &self.zone)?;
        let stray = |row| (row, Value::at(array, stored, row).text(stored));
        let strays = converted
            .failures
            .iter()
            .map(|failure| stray(failure.row))
            .collect();
        Ok(Prepared {
            array: converted.array,
            strays,
        })
    }

    fn tidy(&self, side: Side, array: &ArrayRef) -> Result<ArrayRef> {
        let rules = &self.rules;
        let is_relaxed = rules.padded || rules.trim || rules.ignore_case || rules.empty_is_null;
        if !is_relaxed || !self.stored[side].is_string() {
            return Ok(array.clone());
        }
        let strings = plain(array, &self.stored[side])?;
        let tidied = strings.as_string::<i32>().iter().map(|cell| {
            let mut text = cell?;
            if rules.padded {
                text = text.trim_end_matches(' ');
            }
            if rules.trim {
                text = text.trim();
            }
            match text {
                "" if rules.empty_is_null => None,
                _ if rules.ignore_case => Some(Cow::Owned(text.to_lowercase())),
                _ => Some(Cow::Borrowed(text)),
            }
        });
        Ok(Arc::new(tidied.collect::<StringArray>()))
    }
}

fn round(
    array: &ArrayRef,
    ty: &Type,
    places: u8,
    number: impl Fn(&Value) -> Option<Number>,
) -> Prepared {
    let mut strays = Vec::new();
    let units = (0..array.len()).map(|row| {
        let value = Value::at(array, ty, row);
        let number = number(&value);
        let units = number.and_then(|number| number.rounded(places.into()));
        if units.is_none() && value != Value::Null {
            let text = match number {
                Some(Number::Float(float)) => float.to_string(),
                _ => value.text(ty),
            };
            strays.push((row, text));
        }
        units
    });
    let array = Arc::new(units.collect::<Decimal128Array>());
    Prepared { array, strays }
}
