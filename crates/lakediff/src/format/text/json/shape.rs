//! How the values of a JSON column become an array.

use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, NullArray};
use arrow_buffer::{BooleanBuffer, Buffer, OffsetBuffer};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::keys::Keys;
use super::lexer::NOT_FINITE;
use super::numbers;
use super::shred::{Shred, joined};
use super::tape::{Json, Kind, Tape, Token};
use crate::format::text::views::Views;
use crate::format::{Content, Contents, Place, Step};
use crate::lanes::Padded;
use crate::value::{Field, Spelling, Type, Zone, convert, list_of, map_of, parse, struct_of};
use crate::{Error, Result};

/// The one key of an object that stands for bytes. Nothing tells a bare Base64 string from text.
pub const BASE64_KEY: &str = "$base64";

/// Objects with more keys are not taken apart as they are read, since each has room for all of them.
const MOST_SHREDDED: usize = 64;

/// What all the values of a column have in common.
#[derive(PartialEq)]
pub enum Shape {
    Null,
    /// The content of each value is the text of one of this type.
    Parsed(Type),
    /// See [`Content::Rounded`].
    Rounded,
    /// See [`Content::Numerals`].
    Numerals,
    Binary,
    /// Values of several kinds, read as strings of JSON. A string is left bare, so `"a"` equals the
    /// string `a`.
    Mixed {
        /// Whether a string that could be taken for another value keeps its quotes, so that `1` and
        /// `"1"` differ. Not so where they meet a declared type, as the values of a map always do.
        quotes: bool,
    },
    Array(Box<Shape>),
    /// Objects whose values all have this shape.
    Map(Box<Shape>),
    Object(Keys, Vec<Shape>),
}

/// Untyped text in JSON's spelling of numbers.
pub fn number_text() -> Type {
    Type::Text(Spelling::POINT)
}

/// The bytes of an object such as `{"$base64": "AP8="}`.
#[inline]
pub fn base64_bytes(json: Json, object: &Token) -> Option<Vec<u8>> {
    let [[key, value]] = json.members(object) else {
        return None;
    };
    (*json.content(key) == *BASE64_KEY.as_bytes() && value.is(Kind::String))
        .then(|| BASE64_STANDARD.decode(json.content(value)).ok())?
}

/// A field for each key.
pub fn fields(keys: &Keys, shapes: &[Shape]) -> Vec<Field> {
    keys.names
        .iter()
        .zip(shapes)
        .map(|(name, shape)| Field::new(name, shape.ty()))
        .collect()
}

impl Shape {
    pub fn ty(&self) -> Type {
        match self {
            Self::Null => Type::Null,
            Self::Parsed(ty) => ty.clone(),
            Self::Rounded => Type::Double,
            Self::Numerals => number_text(),
            Self::Binary => Type::Binary,
            Self::Mixed { .. } => Type::String,
            Self::Array(item) => Type::Array(item.ty().into()),
            Self::Map(value) => Type::Map(Type::String.into(), value.ty().into()),
            Self::Object(keys, shapes) => Type::Struct(fields(keys, shapes)),
        }
    }

    /// What it holds, unless that is only NULL.
    pub fn content(&self) -> Option<Content> {
        Some(match self {
            Self::Null => return None,
            Self::Parsed(Type::Boolean) => Content::Booleans,
            Self::Parsed(Type::String) => Content::Strings,
            Self::Parsed(Type::Double) => Content::Doubles,
            Self::Parsed(Type::Text(_)) => Content::Long,
            Self::Parsed(_) => Content::Exact,
            Self::Rounded => Content::Rounded,
            Self::Numerals => Content::Numerals,
            Self::Binary => Content::Binaries,
            Self::Mixed { .. } => Content::Mixed,
            Self::Array(_) => Content::Arrays,
            Self::Map(_) => Content::Maps,
            Self::Object(..) => Content::Objects,
        })
    }

    /// The content of this shape, which `step` leads to, and of all that is inside it.
    pub fn contents(&self, step: Step) -> Contents {
        let below = match self {
            Self::Array(inner) | Self::Map(inner) => inner.contents(Step::Items),
            Self::Object(keys, shapes) => (keys.names.iter().zip(shapes))
                .flat_map(|(name, shape)| shape.contents(Step::field(name)))
                .collect(),
            _ => Contents::new(),
        };
        let own = self.content().map(|content| (Place::new(), content));
        let whole = |(rest, content)| ([vec![step.clone()], rest].concat(), content);
        below.into_iter().chain(own).map(whole).collect()
    }

    /// How values of this shape are taken apart as they are read.
    pub fn shred(&self) -> Shred {
        match self {
            Self::Array(item) => Shred::arrays(item.shred()),
            // Only the tape shows whether an object with that key stands for bytes.
            Self::Object(keys, shapes)
                if shapes.len() <= MOST_SHREDDED
                    && keys.find(BASE64_KEY.as_bytes(), 0).is_none() =>
            {
                Shred::objects(keys, shapes.iter().map(Self::shred))
            }
            _ => Shred::Nothing,
        }
    }

    /// Makes an array of `values`, which point into `text`, `tape` and the [`shred`](Self::shred) of
    /// their place.
    pub fn array(
        &self,
        text: &Buffer,
        tape: &Tape,
        values: &[Token],
        shred: &Shred,
    ) -> Result<ArrayRef> {
        let json = Json::new(text, tape);
        let nulls = || {
            let valid = || BooleanBuffer::collect_bool(values.len(), |row| !values[row].is_null());
            values.iter().any(Token::is_null).then(|| valid().into())
        };
        match self {
            Self::Null => Ok(Arc::new(NullArray::new(values.len()))),
            Self::Parsed(ty)
                if let Some(array) = numbers::exact(Padded::new(text), values, ty, nulls) =>
            {
                Ok(array)
            }
            Self::Parsed(_) | Self::Rounded => {
                let strings = strings(text, json, values);
                convert(&strings, &number_text(), &self.ty(), &Zone::default())?.whole()
            }
            Self::Numerals => Ok(numerals(text, json, values)),
            Self::Binary => binaries(json, values),
            Self::Mixed { quotes } => Ok(mixed(text, json, values, *quotes)),
            Self::Array(item) => {
                let ((offsets, items), inner) = match shred {
                    Shred::Arrays(arrays) => (arrays.items(values), &arrays.items.shred),
                    _ => (joined(values.iter().map(|array| json.items(array))), shred),
                };
                list_of(offsets, item.array(text, tape, &items, inner)?, nulls())
            }
            Self::Map(value) => {
                let maps = values.iter().map(|map| json.members(map));
                let offsets = OffsetBuffer::from_lengths(maps.clone().map(<[_]>::len));
                let (keys, items): (Vec<_>, Vec<_>) =
                    maps.flatten().map(|&[key, item]| (key, item)).unzip();
                let items = value.array(text, tape, &items, shred)?;
                map_of(offsets, strings(text, json, &keys), items, nulls())
            }
            Self::Object(keys, shapes) => {
                let members: Vec<_> = match shred {
                    Shred::Objects(objects) => objects.members(values).collect(),
                    _ => members(json, values, keys)
                        .map(|it| (it.into(), shred))
                        .collect(),
                };
                let children = (shapes.iter().zip(members))
                    .map(|(shape, (values, inner))| shape.array(text, tape, &values, inner))
                    .collect::<Result<_>>()?;
                struct_of(&fields(keys, shapes), children, nulls(), values.len())
            }
        }
    }
}

/// For each of `keys`, its value in each of `objects`.
fn members(json: Json, objects: &[Token], keys: &Keys) -> impl Iterator<Item = Vec<Token>> {
    let mut columns = vec![vec![Token::MISSING; objects.len()]; keys.names.len()];
    for (row, object) in objects.iter().enumerate() {
        let mut expected = 0;
        for [key, value] in json.members(object) {
            if let Some(at) = keys.find(&json.content(key), expected) {
                (columns[at][row], expected) = (*value, at + 1);
            }
        }
    }
    columns.into_iter()
}

/// The content of each value, as strings.
fn strings(text: &Buffer, json: Json, values: &[Token]) -> ArrayRef {
    let mut views = Views::new(text, values.iter().map(Token::place));
    if views.has_nulls() || json.tape.has_escapes {
        for (row, value) in values.iter().enumerate() {
            if value.is(Kind::Escaped) || value.is(Kind::String) && value.place().is_empty() {
                views.set(row, &json.content(value));
            }
        }
    }
    views.into_strings()
}

fn numerals(text: &Buffer, json: Json, values: &[Token]) -> ArrayRef {
    let mut views = Views::new(text, values.iter().map(Token::place));
    for (row, value) in values.iter().enumerate() {
        if let Some(spelled) = parse::one_spelling(&json.content(value)) {
            views.set(row, spelled.as_bytes());
        }
    }
    views.into_strings()
}

fn binaries(json: Json, values: &[Token]) -> Result<ArrayRef> {
    let bytes = |value: &Token| {
        let bytes = match value.kind() {
            Kind::Null => return Ok(None),
            Kind::Object => base64_bytes(json, value),
            _ => BASE64_STANDARD.decode(json.content(value)).ok(),
        };
        bytes
            .map(Some)
            .ok_or_else(|| Error::data("a binary value is not Base64"))
    };
    let array: Result<BinaryArray> = values.iter().map(bytes).collect();
    Ok(Arc::new(array?))
}

fn mixed(text: &Buffer, json: Json, values: &[Token], quotes: bool) -> ArrayRef {
    let mut views = Views::new(text, values.iter().map(Token::place));
    let mut written = Vec::new();
    for (row, value) in values.iter().enumerate() {
        let content = json.content(value);
        match value.kind() {
            Kind::Null | Kind::Boolean | Kind::Number => {}
            Kind::String | Kind::Escaped if !(quotes && could_be_json(&content)) => {
                views.set(row, &content)
            }
            _ => {
                written.clear();
                json.write_canonical(value, &mut written);
                views.set(row, &written);
            }
        }
    }
    views.into_strings()
}

fn could_be_json(text: &[u8]) -> bool {
    matches!(text, [b'"' | b'[' | b'{', ..])
        || NOT_FINITE.contains(&text)
        || serde_json::from_slice::<serde::de::IgnoredAny>(text).is_ok()
}
