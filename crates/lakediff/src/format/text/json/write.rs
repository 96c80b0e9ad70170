//! Writes JSON Lines that read back equal to what was written, without a schema.

use arrow_array::{Array, ArrayRef};

use super::shape::BASE64_KEY;
use crate::Result;
use crate::format::text::cells::{Cells, Punctuation};
use crate::format::text::writer::Lines;
use crate::value::{Clock, Field, Type, Value};

/// Prints rows as JSON objects.
pub struct JsonLines;

/// The type whose JSON leaves no doubt of a value of `ty`.
fn clear_type(ty: &Type) -> Type {
    let field = |field: &Field| Field::new(&field.name, clear_type(&field.ty));
    match ty {
        Type::Binary => Type::Struct(vec![Field::new(BASE64_KEY, Type::Binary)]),
        Type::Array(item) => Type::Array(clear_type(item).into()),
        Type::Map(key, value) => Type::Map(key.clone(), clear_type(value).into()),
        Type::Struct(fields) => Type::Struct(fields.iter().map(field).collect()),
        other => other.clone(),
    }
}

/// Turns a value of `ty` into one of its [`clear_type`].
fn clarify(value: &mut Value, ty: &Type) {
    match (&mut *value, ty) {
        (Value::Binary(_), _) => {
            *value = Value::Struct(vec![std::mem::replace(value, Value::Null)])
        }
        // The shortest digits of a float would be read as another double.
        (&mut Value::Float(float), _) => *value = Value::Double(float.into()),
        (Value::Timestamp(_), Type::Timestamp(Clock::Instant)) => {
            *value = Value::String(value.text(ty) + "Z");
        }
        (Value::Array(items), Type::Array(ty)) => {
            items.iter_mut().for_each(|item| clarify(item, ty))
        }
        (Value::Map(entries), Type::Map(_, ty)) => entries
            .iter_mut()
            .for_each(|entry| clarify(&mut entry.1, ty)),
        (Value::Struct(values), Type::Struct(fields)) => {
            values
                .iter_mut()
                .zip(fields)
                .for_each(|(value, field)| clarify(value, &field.ty));
        }
        _ => {}
    }
}

impl Lines for JsonLines {
    fn punctuation(&self) -> Punctuation {
        Punctuation {
            before: b"{",
            between: b',',
            after: b"}\n",
        }
    }

    fn cells(&self, array: &ArrayRef, field: &Field) -> Result<Cells> {
        let key = format!("{}:", serde_json::Value::from(field.name.as_str()));
        let (mut cells, ty) = (Cells::default(), clear_type(&field.ty));
        for row in 0..array.len() {
            let mut value = Value::at(array, &field.ty, row);
            clarify(&mut value, &field.ty);
            cells.push(|out| {
                out.extend_from_slice(key.as_bytes());
                serde_json::to_writer(out, &value.json(&ty)).expect("a Vec takes every write");
            });
        }
        Ok(cells)
    }
}
