//! How the type of a column grows to hold a source's values.

use super::{storable, survey};
use crate::format::Format;
use crate::load::LoadOptions;
use crate::table::Table;
use crate::value::{Field, Pair, Schema, Type, convert, widen};
use crate::{Result, Runtime};

#[derive(Clone, Copy)]
pub(super) struct Growth<'a> {
    /// The paths of the source's columns and fields that the table is to gain.
    pub added: &'a [String],
    pub format: Format,
    /// Whether types get wider, or structs only gain fields.
    pub widens: bool,
}

impl Growth<'_> {
    pub fn of_fields_only(self) -> Self {
        Self {
            widens: false,
            ..self
        }
    }

    /// Sorts paired columns into those that are to widen, and those that hold the source as they are.
    ///
    /// Text and JSON say nothing of the range of their values, so they widen a column only where
    /// a value needs it.
    pub fn sort<'p>(
        self,
        source: &Table,
        table: &Schema,
        pairs: impl Iterator<Item = &'p Pair>,
        options: &LoadOptions,
        runtime: &Runtime,
    ) -> Result<(Vec<&'p Pair>, Vec<&'p Pair>)> {
        let is_json = source.has_json_types();
        let (mut growing, mut fitting, mut doubtful) = (Vec::new(), Vec::new(), Vec::new());
        for pair in pairs {
            let Field { name, ty: own } = &table.fields[pair.left];
            let offered = &source.schema().fields[pair.right].ty;
            let grown = |growth: Self| growth.grown(own, offered, &pair.fields, name);
            let may_overflow = match offered.is_string() {
                true => !matches!(own, Type::String | Type::Text(_)),
                false => grown(self) != grown(self.of_fields_only()),
            };
            match (may_overflow, is_json || offered.is_string()) {
                (false, _) => fitting.push(pair),
                (true, false) => growing.push(pair),
                (true, true) => doubtful.push((pair, aligned(offered, own, &pair.fields), own)),
            }
        }
        let positions: Vec<_> = doubtful.iter().map(|(pair, ..)| pair.right).collect();
        let overflows = survey::any(source, &positions, runtime, |at, array| {
            let (_, from, to) = &doubtful[at];
            let converted = convert(array, from, to, &options.table.zone)?;
            Ok(!converted.failures.is_empty())
        })?;
        for ((pair, ..), overflows) in doubtful.into_iter().zip(overflows) {
            match overflows {
                true => growing.push(pair),
                false => fitting.push(pair),
            }
        }
        Ok((growing, fitting))
    }

    /// A type that holds both, or else the table's own: then each value is judged as it comes.
    pub fn grown(&self, own: &Type, offered: &Type, pairs: &[Pair], path: &str) -> Type {
        let inner = |own, offered, pairs| Box::new(self.grown(own, offered, pairs, path));
        match (own, offered) {
            (Type::Array(own), Type::Array(offered)) => Type::Array(inner(own, offered, pairs)),
            (Type::Map(key, own), Type::Map(offered_key, offered)) => {
                Type::Map(inner(key, offered_key, &[]), inner(own, offered, pairs))
            }
            (Type::Struct(own), Type::Struct(offered)) => {
                let mut fields = own.clone();
                for (at, Field { name, ty }) in offered.iter().enumerate() {
                    match pairs.iter().find(|pair| pair.right == at) {
                        Some(pair) => {
                            let path = format!("{path}.{}", pair.name);
                            fields[pair.left].ty =
                                self.grown(&own[pair.left].ty, ty, &pair.fields, &path);
                        }
                        None if self.added.contains(&format!("{path}.{name}")) => {
                            fields.push(Field::new(name, storable(ty, self.format)))
                        }
                        None => {}
                    }
                }
                Type::Struct(fields)
            }
            _ if !self.widens => own.clone(),
            (Type::Timestamp(_) | Type::Text(_), _) | (_, Type::Binary) => own.clone(),
            _ => widen(own, offered)
                .filter(|wide| wide != own)
                .map_or_else(|| own.clone(), |wide| storable(&wide, self.format)),
        }
    }
}

/// A source's type, with each struct field named as the table's field that it is paired with.
///
/// A field with no partner gets a name that no table has, so that it meets none by chance.
pub(super) fn aligned(offered: &Type, own: &Type, pairs: &[Pair]) -> Type {
    match (offered, own) {
        (Type::Array(offered), Type::Array(own)) => {
            Type::Array(Box::new(aligned(offered, own, pairs)))
        }
        (Type::Map(key, offered), Type::Map(_, own)) => {
            Type::Map(key.clone(), Box::new(aligned(offered, own, pairs)))
        }
        (Type::Struct(offered), Type::Struct(own)) => {
            let field =
                |(at, field): (usize, &Field)| match pairs.iter().find(|pair| pair.right == at) {
                    Some(pair) => Field::new(
                        &own[pair.left].name,
                        aligned(&field.ty, &own[pair.left].ty, &pair.fields),
                    ),
                    None => Field::new(format!("\0{at}"), field.ty.clone()),
                };
            Type::Struct(offered.iter().enumerate().map(field).collect())
        }
        _ => offered.clone(),
    }
}
