//! Relations between types.

use super::{Clock, Field, Spelling, Type, find_name};

/// The narrowest type that holds every value of both, if there is one.
///
/// Untyped text takes the type that it meets. Structs have the fields of both, by name.
pub fn widen(left: &Type, right: &Type) -> Option<Type> {
    use Type::{Array, Map, Struct, Text};
    Some(match (left, right) {
        _ if left == right => left.clone(),
        (Array(left), Array(right)) => Array(Box::new(widen(left, right)?)),
        (Map(key, value), Map(other_key, other_value)) => Map(
            Box::new(widen(key, other_key)?),
            Box::new(widen(value, other_value)?),
        ),
        (Struct(left), Struct(right)) => Struct(widen_fields(left, right)?),
        (Text(left), Text(right)) => Text(common_spelling(left, right)),
        _ => return widen_flat(left, right).or_else(|| widen_flat(right, left)),
    })
}

fn widen_fields(left: &[Field], right: &[Field]) -> Option<Vec<Field>> {
    let mut fields = left.to_vec();
    for (at, field) in right.iter().enumerate() {
        match counterpart(right, at, left) {
            Some(at) => fields[at].ty = widen(&fields[at].ty, &field.ty)?,
            None => fields.push(field.clone()),
        }
    }
    Some(fields)
}

/// The position in `others` of `fields[at]`: the same name, or else another case of it that no
/// field of `fields` has a better claim to.
pub fn counterpart(fields: &[Field], at: usize, others: &[Field]) -> Option<usize> {
    find_name(others, &fields[at].name)
        .filter(|&other| find_name(fields, &others[other].name) == Some(at))
}

/// What two files agree on, or only one of them shows. A doubt is left to be reported.
fn common_spelling(left: &Spelling, right: &Spelling) -> Spelling {
    Spelling {
        decimal_comma: left.decimal_comma || right.decimal_comma,
        decimal_point: left.decimal_point || right.decimal_point,
        shows_point: left.shows_point || right.shows_point,
        date_format: match (&left.date_format, &right.date_format) {
            (Some(left), Some(right)) if left != right => None,
            (left, right) => left.clone().or(right.clone()),
        },
    }
}

/// One order of each pair of flat types.
fn widen_flat(left: &Type, right: &Type) -> Option<Type> {
    use Type::*;
    Some(match (left, right) {
        (Null, other) => other.clone(),
        (_, Null) => return None,
        (Text(_) | String, other) if other.is_string() => String,
        (Text(_), other) => other.clone(),
        (Char(one), Char(other)) => Char(*one.max(other)),
        (Char(one) | Varchar(one), Varchar(other)) => Varchar(*one.max(other)),
        (Binary, other) if other.is_string() && !matches!(other, Text(_)) => Binary,
        (Date | Timestamp(Clock::Wall), Timestamp(clock)) => Timestamp(*clock),
        // Two instants can show one wall clock, but never the reverse.
        (Timestamp(_), Timestamp(Clock::Instant)) => right.clone(),
        (TinyInt | SmallInt, Float) => Float,
        (TinyInt | SmallInt | Int | Float, Double) | (Int, Float) => Double,
        (
            Decimal {
                precision: ..=6, ..
            },
            Float,
        )
        | (
            Decimal {
                precision: ..=15, ..
            },
            Double,
        ) => right.clone(),
        _ => {
            let ((whole, scale), (other_whole, other_scale)) = (left.digits()?, right.digits()?);
            if left.is_integer() && right.is_integer() {
                return Some(if whole > other_whole { left } else { right }.clone());
            }
            let scale = scale.max(other_scale);
            let precision = whole.max(other_whole) + scale;
            return (precision <= 38).then_some(Decimal { precision, scale });
        }
    })
}

impl Type {
    /// The most digits before and after the point, for an integer or a decimal.
    pub(super) fn digits(&self) -> Option<(u8, u8)> {
        match *self {
            Self::TinyInt => Some((3, 0)),
            Self::SmallInt => Some((5, 0)),
            Self::Int => Some((10, 0)),
            Self::BigInt => Some((19, 0)),
            Self::Decimal { precision, scale } => Some((precision.saturating_sub(scale), scale)),
            _ => None,
        }
    }

    /// Whether a column could have either type with no drift.
    ///
    /// [`Clock::Wall`] is the same as either other clock, untyped text is the same as any string,
    /// and the case of a field's name is nothing. The two may still need a conversion.
    pub fn same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Text(_), other) | (other, Self::Text(_)) => other.is_string(),
            (Self::Timestamp(one), Self::Timestamp(other)) => {
                one == other || [one, other].contains(&&Clock::Wall)
            }
            (Self::Array(one), Self::Array(other)) => one.same_as(other),
            (Self::Map(key, value), Self::Map(other_key, other_value)) => {
                key.same_as(other_key) && value.same_as(other_value)
            }
            (Self::Struct(fields), Self::Struct(others)) => {
                let same = |(one, other): (&Field, &Field)| {
                    one.name.to_lowercase() == other.name.to_lowercase()
                        && one.ty.same_as(&other.ty)
                };
                fields.len() == others.len() && fields.iter().zip(others).all(same)
            }
            _ => self == other,
        }
    }
}
