//! The separators and escapes of Hive's `LazySimpleSerDe`.

use std::borrow::Cow;

use crate::Result;
use crate::format::ReadOptions;
use crate::format::options::character;
use crate::format::text::bitmask::ABSENT;
use crate::limits::exceeded;
use crate::value::{Field, Type};

/// Hive's separator for each level of nesting, with the row's first.
const SEPARATORS: [u8; 26] = [
    1, 2, 3, 4, 5, 6, 7, 8, 11, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 28, 29, 30, 31,
];

/// How a table's values are written.
pub struct Dialect {
    pub separators: [u8; SEPARATORS.len()],
    pub escape: Option<u8>,
    /// What stands for NULL. The first is the one that is written.
    pub nulls: Vec<String>,
}

impl Dialect {
    /// The dialect of a table whose columns have `types`.
    pub fn new<'a>(
        options: &ReadOptions,
        types: impl IntoIterator<Item = &'a Type>,
    ) -> Result<Self> {
        if types.into_iter().any(|ty| levels(ty) >= SEPARATORS.len()) {
            return Err(exceeded("the nesting of Hive text", SEPARATORS.len() - 1)
                .and("it has no more separators"));
        }
        let mut separators = SEPARATORS;
        let given = [
            ("--delimiter", &options.delimiter),
            ("--collection-delimiter", &options.collection_delimiter),
            ("--map-key-delimiter", &options.map_key_delimiter),
        ];
        for (separator, (flag, text)) in separators.iter_mut().zip(given) {
            *separator = character(flag, text.as_deref(), Some(*separator))?.unwrap_or(ABSENT);
        }
        Ok(Self {
            separators,
            escape: character("--escape", options.escape.as_deref(), None)?,
            nulls: match options.null.is_empty() {
                true => vec![r"\N".to_owned()],
                false => options.null.clone(),
            },
        })
    }

    /// Whether stored text stands for NULL. Hive looks before it removes escapes.
    #[inline]
    pub fn is_null(&self, stored: &[u8]) -> bool {
        self.nulls.iter().any(|null| null.as_bytes() == stored)
    }

    /// The position of the first separator of `level` that is not escaped.
    pub fn find(&self, text: &[u8], level: usize) -> Option<usize> {
        let (separator, mut at) = (self.separators[level], 0);
        loop {
            at += memchr::memchr2(separator, self.escape.unwrap_or(separator), text.get(at..)?)?;
            if text[at] == separator {
                return Some(at);
            }
            at += 2;
        }
    }

    /// The parts of `text` between the separators of `level`.
    pub fn split<'a>(&self, text: &'a [u8], level: usize) -> impl Iterator<Item = &'a [u8]> {
        let mut rest = Some(text);
        std::iter::from_fn(move || {
            let text = rest?;
            let end = self.find(text, level);
            rest = end.map(|end| &text[end + 1..]);
            Some(&text[..end.unwrap_or(text.len())])
        })
    }

    #[inline]
    pub fn unescape<'a>(&self, stored: &'a [u8]) -> Cow<'a, [u8]> {
        let Some(escape) = self.escape.filter(|escape| stored.contains(escape)) else {
            return stored.into();
        };
        let mut bytes = stored.iter().copied();
        let next = || {
            let byte = bytes.next()?;
            Some(match (byte == escape).then(|| bytes.next()).flatten() {
                Some(b'n') => b'\n',
                Some(b'r') => b'\r',
                escaped => escaped.unwrap_or(byte),
            })
        };
        std::iter::from_fn(next).collect()
    }
}

/// The separators that a value of `ty` needs.
fn levels(ty: &Type) -> usize {
    match ty {
        Type::Array(item) => 1 + levels(item),
        Type::Map(key, value) => 2 + levels(key).max(levels(value)),
        Type::Struct(fields) => {
            1 + fields
                .iter()
                .map(|field| levels(&field.ty))
                .max()
                .unwrap_or(0)
        }
        _ => 0,
    }
}

/// The type that text holds the values of `ty` as: its timestamps are wall clocks.
pub fn stored_type(ty: &Type) -> Type {
    use crate::value::Clock::{Instant, Wall};
    let inner = |ty| Box::new(stored_type(ty));
    match ty {
        Type::Timestamp(Instant) => Type::Timestamp(Wall),
        Type::Text(_) => Type::String,
        Type::Array(item) => Type::Array(inner(item)),
        Type::Map(key, value) => Type::Map(inner(key), inner(value)),
        Type::Struct(fields) => Type::Struct(fields.iter().map(stored_field).collect()),
        other => other.clone(),
    }
}

pub fn stored_field(field: &Field) -> Field {
    Field::new(&field.name, stored_type(&field.ty))
}
