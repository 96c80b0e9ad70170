//! Reads one cell as Hive does, and notices where Hive would pass over some of it.

use std::collections::HashSet;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::dialect::Dialect;
use crate::value::parse::{self, Style};
use crate::value::{Spelling, Type, Unfit, Value, Zone};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Reads cells, which are valid UTF-8.
pub struct Reader<'a> {
    dialect: &'a Dialect,
    flawed: bool,
}

impl<'a> Reader<'a> {
    /// What Hive reads from a column's stored text, and whether some of the text is lost by that.
    pub fn cell(dialect: &'a Dialect, stored: &[u8], ty: &Type) -> (Value, bool) {
        let mut reader = Self {
            dialect,
            flawed: false,
        };
        (reader.value(stored, ty, 1), reader.flawed)
    }

    fn value(&mut self, stored: &[u8], ty: &Type, level: usize) -> Value {
        let dialect = self.dialect;
        let items = || dialect.split(stored, level).filter(|_| !stored.is_empty());
        match ty {
            _ if dialect.is_null(stored) => Value::Null,
            Type::Array(item) => Value::Array(
                items()
                    .map(|text| self.value(text, item, level + 1))
                    .collect(),
            ),
            Type::Map(key, value) => self.map(items(), [key, value], level + 1),
            Type::Struct(fields) => {
                let mut parts = dialect.split(stored, level);
                let mut next = |ty| {
                    parts
                        .next()
                        .map_or(Value::Null, |text| self.value(text, ty, level + 1))
                };
                let values = fields.iter().map(|field| next(&field.ty)).collect();
                self.flawed |= parts.any(|surplus| !surplus.is_empty());
                Value::Struct(values)
            }
            _ => {
                let text = dialect.unescape(stored);
                let value = str::from_utf8(&text)
                    .ok()
                    .and_then(|text| self.flat(text, ty));
                self.flawed |= value.is_none() && !text.is_empty();
                value.unwrap_or(Value::Null)
            }
        }
    }

    /// Hive keeps the first entry of each key, and none whose key is NULL.
    fn map<'t>(
        &mut self,
        entries: impl Iterator<Item = &'t [u8]>,
        types: [&Type; 2],
        level: usize,
    ) -> Value {
        let (mut kept, mut keys) = (Vec::new(), HashSet::new());
        for entry in entries {
            let end = self.dialect.find(entry, level);
            let key = self.value(&entry[..end.unwrap_or(entry.len())], types[0], level + 1);
            let value = end.map_or(Value::Null, |end| {
                self.value(&entry[end + 1..], types[1], level + 1)
            });
            match key != Value::Null && keys.insert(key.text(types[0])) {
                true => kept.push((key, value)),
                false => self.flawed = true,
            }
        }
        Value::Map(kept)
    }

    fn flat(&mut self, text: &str, ty: &Type) -> Option<Value> {
        let exact = |text| Value::parse(text, ty, &Spelling::default(), &Zone::default()).ok();
        match *ty {
            Type::Varchar(most) | Type::Char(most) => {
                let end = text
                    .char_indices()
                    .nth(most as usize)
                    .map_or(text.len(), |(end, _)| end);
                self.flawed |= exact(text).is_none();
                exact(&text[..end])
            }
            Type::Binary => Some(Value::Binary(
                BASE64.decode(text).unwrap_or_else(|_| text.into()),
            )),
            Type::Boolean => text.to_ascii_lowercase().parse().ok().map(Value::Boolean),
            _ if ty.is_integer() => {
                let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
                whole.parse::<i64>().ok().filter(|_| is_digits(fraction))?;
                self.flawed |= fraction.contains(|digit| digit != '0');
                exact(whole)
            }
            Type::Float => java_float(text)?.parse().ok().map(Value::Float),
            Type::Double => java_float(text)?.parse().ok().map(Value::Double),
            Type::Decimal { precision, scale } => {
                let units = self.decimal(text.trim_ascii(), precision, scale)?;
                Some(Value::Decimal { units, scale })
            }
            Type::Date | Type::Timestamp(_) => {
                let text = text.trim_ascii();
                is_moment(text.as_bytes(), ty).then(|| exact(text))?
            }
            _ => exact(text),
        }
    }

    /// Hive rounds half away from zero.
    fn decimal(&mut self, text: &str, precision: u8, scale: u8) -> Option<i128> {
        let spelling = Spelling::POINT;
        let units = |text: &str| {
            parse::decimal(text.as_bytes(), precision, scale, Style::Untyped(&spelling))
        };
        text.parse::<f64>().ok()?;
        match units(text) {
            Err(Unfit::Inexact) => {
                let point = text
                    .find('.')
                    .filter(|point| is_digits(&text[point + 1..]))?;
                let (kept, cut) = text.split_at_checked(point + 1 + usize::from(scale))?;
                let away = if text.starts_with('-') { -1 } else { 1 };
                self.flawed = true;
                let rounded = units(&format!("{kept}0")).ok()? + if cut >= "5" { away } else { 0 };
                (rounded.abs() < 10i128.pow(precision.into())).then_some(rounded)
            }
            units => units.ok(),
        }
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The text for Rust's parser, which unlike Java's knows `inf` and `nan`, but no `1.5d`.
fn java_float(text: &str) -> Option<&str> {
    let text = text.trim_ascii();
    match text.strip_prefix(['+', '-']).unwrap_or(text) {
        "NaN" | "Infinity" => Some(text),
        word if word.starts_with(char::is_alphabetic) => None,
        _ => Some(text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text)),
    }
}

/// Whether it has the look of a date or a timestamp in Hive: the year first, and no zone.
#[inline]
pub fn is_moment(text: &[u8], ty: &Type) -> bool {
    let (date, time) = text.split_at(text.len().min(10));
    date.get(4) == Some(&b'-')
        && (time.is_empty() || *ty != Type::Date)
        && time
            .iter()
            .all(|byte| matches!(byte, b'0'..=b':' | b' ' | b'T' | b'.'))
}
