//! Finds the types that hold both sides of a pair of columns without loss.

use crate::value::{Clock, Type};

/// The types that two columns are compared as.
///
/// The two may differ where they hash alike: integers of any width, floats of any width, exact
/// numbers of one scale, strings and bytes.
pub(super) fn compared_types(stored: [&Type; 2]) -> [Type; 2] {
    use Type::{Array, BigInt, Binary, Date, Decimal, Map, Null, Struct, Timestamp};
    let both = |ty: &Type| [ty.clone(), ty.clone()];
    let is_bytes = |ty: &Type| ty.is_string() || *ty == Binary;
    let scale = |ty: &Type| {
        if let Decimal { scale, .. } = ty {
            *scale
        } else {
            0
        }
    };
    match stored {
        [Null, other] | [other, Null] => both(other),
        [Type::Text(_), Binary] | [Binary, Type::Text(_)] => both(&Binary),
        [left, right]
            if left == right
                || is_bytes(left) && is_bytes(right)
                || left.is_float() && right.is_float() =>
        {
            stored.map(Type::clone)
        }
        [Array(_), Array(_)] | [Map(..), Map(..)] | [Struct(_), Struct(_)] => {
            stored.map(Type::clone)
        }
        [left, right] if left.is_number() && right.is_number() => {
            let common = scale(left).max(scale(right));
            stored.map(|ty| match ty.is_float() || scale(ty) < common {
                true if left.is_integer() && right.is_float()
                    || left.is_float() && right.is_integer() =>
                {
                    BigInt
                }
                true => Decimal {
                    precision: 38,
                    scale: common,
                },
                false => ty.clone(),
            })
        }
        [Timestamp(_) | Date, Timestamp(_) | Date] => stored.map(|ty| match ty {
            Timestamp(Clock::Ntz) => ty.clone(),
            _ => Timestamp(Clock::Wall),
        }),
        [text, other] | [other, text] if text.is_string() => both(other),
        // A struct has NULL for a missing key, so the map is read likewise.
        [Struct(fields), Map(_, value)] | [Map(_, value), Struct(fields)] => {
            stored.map(|ty| match ty {
                Map(..) => Struct(crate::value::convert::retyped(fields, value)),
                _ => ty.clone(),
            })
        }
        [map @ Map(..), _] | [_, map @ Map(..)] => both(map),
        [left, _] => both(left),
    }
}
