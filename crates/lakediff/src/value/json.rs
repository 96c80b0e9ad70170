//! Values as JSON, and nested values from JSON.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value as Json, json};

use super::parse::Style;
use super::{Field, Spelling, Type, Unfit, Value, Zone, find_name};

impl Value {
    /// The value as JSON, with nothing lost.
    ///
    /// Decimals, NaN and the infinities are strings, and bytes are Base64. A map is an object, or a
    /// list of `{"key", "value"}` where its keys are nested or repeat.
    pub fn json(&self, ty: &Type) -> Json {
        match (self, ty) {
            (Self::Null, _) => Json::Null,
            (Self::Boolean(value), _) => (*value).into(),
            (Self::Int(value), _) => (*value).into(),
            (Self::Double(value), _) if value.is_finite() => (*value).into(),
            (Self::Float(value), _) if value.is_finite() => self
                .text(ty)
                .parse::<f64>()
                .expect("a printed float")
                .into(),
            (Self::Binary(bytes), _) => BASE64_STANDARD.encode(bytes).into(),
            (Self::Array(items), Type::Array(ty)) => {
                items.iter().map(|item| item.json(ty)).collect()
            }
            (Self::Struct(values), Type::Struct(fields)) => fields
                .iter()
                .zip(values)
                .map(|(field, value)| (field.name.clone(), value.json(&field.ty)))
                .collect(),
            (Self::Map(entries), Type::Map(key, value)) => {
                let entries = entries
                    .iter()
                    .map(|entry| (entry.0.json(key), entry.1.json(value)));
                map_json(entries.collect())
            }
            (Self::Array(_) | Self::Map(_) | Self::Struct(_), _) => format!("{self:?}").into(),
            _ => self.text(ty).into(),
        }
    }
}

fn map_json(entries: Vec<(Json, Json)>) -> Json {
    let name = |key: &Json| match key {
        Json::String(text) => Some(text.clone()),
        Json::Bool(_) | Json::Number(_) => Some(key.to_string()),
        _ => None,
    };
    let object: Map<_, _> = entries
        .iter()
        .filter_map(|(key, value)| Some((name(key)?, value.clone())))
        .collect();
    match object.len() == entries.len() {
        true => object.into(),
        false => entries
            .into_iter()
            .map(|(key, value)| json!({"key": key, "value": value}))
            .collect(),
    }
}

/// The members of an object in order, repeats included, with their values as written.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Members(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut object: A) -> Result<Self, A::Error> {
        while let Some(member) = object.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

fn read<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Unfit> {
    serde_json::from_str(text).or(Err(Unfit::Malformed))
}

/// Reads a nested value. Numbers are read from their digits, never through a double.
pub(super) fn parse(text: &str, ty: &Type, zone: &Zone) -> Result<Value, Unfit> {
    strict(text, ty, zone).or_else(|unfit| match quote_not_finite(text) {
        quoted if quoted.len() > text.len() => strict(&quoted, ty, zone),
        _ => Err(unfit),
    })
}

/// Puts quotes around each bare NaN and infinity, which Python writes and JSON does not have.
fn quote_not_finite(mut text: &str) -> String {
    let mut quoted = String::new();
    while let Some(first) = text.chars().next() {
        let mut words = ["NaN", "Infinity", "-Infinity"].into_iter();
        let word = words.find(|word| text.starts_with(word));
        let string = || {
            let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
            Some(values.next()?.ok()?.get())
        };
        let length = match first {
            '"' => string().map_or(text.len(), str::len),
            _ => word.map_or(first.len_utf8(), str::len),
        };
        let quote = word.map_or("", |_| "\"");
        quoted.extend([quote, &text[..length], quote]);
        text = &text[length..];
    }
    quoted
}

fn strict(text: &str, ty: &Type, zone: &Zone) -> Result<Value, Unfit> {
    match ty {
        Type::Array(item) => {
            let items = read::<Vec<&RawValue>>(text)?.into_iter();
            Ok(Value::Array(
                items
                    .map(|raw| inner(raw, item, zone))
                    .collect::<Result<_, _>>()?,
            ))
        }
        Type::Map(key, value) => {
            let entries = entries(text, key, value, zone)?;
            match entries.iter().any(|(key, _)| *key == Value::Null) {
                true => Err(Unfit::NullKey),
                false => Ok(Value::Map(entries)),
            }
        }
        Type::Struct(fields) => Ok(Value::Struct(members(text, fields, zone)?)),
        _ => leaf(text, ty, false, zone),
    }
}

fn entries(
    text: &str,
    key: &Type,
    value: &Type,
    zone: &Zone,
) -> Result<Vec<(Value, Value)>, Unfit> {
    if let Ok(Members(members)) = read(text) {
        let entry =
            |(name, raw): (String, _)| Ok((string(&name, key, zone)?, inner(raw, value, zone)?));
        return members.into_iter().map(entry).collect();
    }
    let fields = [
        Field::new("key", key.clone()),
        Field::new("value", value.clone()),
    ];
    let entry = |raw: &RawValue| {
        let [key, value] = members(raw.get(), &fields, zone)?
            .try_into()
            .expect("two fields");
        Ok((key, value))
    };
    read::<Vec<&RawValue>>(text)?
        .into_iter()
        .map(entry)
        .collect()
}

fn members(text: &str, fields: &[Field], zone: &Zone) -> Result<Vec<Value>, Unfit> {
    let mut values = vec![Value::Null; fields.len()];
    for (name, raw) in read::<Members<'_>>(text)?.0 {
        match find_name(fields, &name) {
            Some(at) if values[at] == Value::Null => values[at] = inner(raw, &fields[at].ty, zone)?,
            Some(_) => return Err(Unfit::Malformed),
            None if raw.get() == "null" => {}
            None => return Err(Unfit::UnknownField),
        }
    }
    Ok(values)
}

fn inner(raw: &RawValue, ty: &Type, zone: &Zone) -> Result<Value, Unfit> {
    match raw.get() {
        "null" => Ok(Value::Null),
        quoted if quoted.starts_with('"') => string(&read::<String>(quoted)?, ty, zone),
        bare => strict(bare, ty, zone),
    }
}

/// A JSON string is a declared one: it is a value of another type only in that value's plain form.
fn string(text: &str, ty: &Type, zone: &Zone) -> Result<Value, Unfit> {
    match ty.is_nested() {
        true => parse(text, ty, zone),
        false => leaf(text, ty, true, zone),
    }
}

fn leaf(text: &str, ty: &Type, is_quoted: bool, zone: &Zone) -> Result<Value, Unfit> {
    if *ty == Type::Binary {
        return BASE64_STANDARD
            .decode(text)
            .map(Value::Binary)
            .or(Err(Unfit::Malformed));
    }
    // JSON has its own spelling, whatever the file around it does, so no flag settles a doubt.
    let spelling = Spelling::POINT;
    let style = if is_quoted {
        Style::Plain
    } else {
        Style::Untyped(&spelling)
    };
    match Value::parse_in(text, ty, style, zone) {
        Ok(Value::Null) | Err(Unfit::AmbiguousDate) => Err(Unfit::Malformed),
        other => other,
    }
}
