//! Lossless conversion of a column to another type.
//!
//! A value converts exactly when the other type has a value equal to it. The diff and the load both
//! rest on that: what a load accepts, a diff of its source and target calls the same.

mod cells;
mod nested;
mod numbers;
mod objects;
mod strings;

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Decimal128Type, Int32Type};
use arrow_array::{Array, ArrayRef, DictionaryArray, NullArray};
use arrow_schema::DataType;
use arrow_select::take::take;

pub(crate) use self::cells::quickly;
use self::cells::{Outcome, fill};
pub(super) use self::objects::retyped;
use super::{Clock, Type, Unfit, Value, Zone, build, civil, nanos};
use crate::{Error, Result};

/// A value that has no equal in the type that it was meant for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The position of its row in the column.
    pub row: usize,
    /// The value, the type and the cause, after the path to it in a nested value.
    pub reason: String,
}

/// A column in another type.
#[derive(Clone, Debug)]
pub struct Converted {
    /// The values, with NULL in each row that failed.
    pub array: ArrayRef,
    /// At most one for each row, in row order.
    pub failures: Vec<Failure>,
}

impl Converted {
    /// The column, or the first failure as an error.
    pub fn whole(self) -> Result<ArrayRef> {
        match self.failures.first() {
            Some(failure) => Err(Error::data(&failure.reason)),
            None => Ok(self.array),
        }
    }
}

/// Converts a column of type `from` to type `to`. Wall clocks meet instants in `zone`.
///
/// Struct fields go by name: one that only `to` has is NULL, and one that only `from` has is left
/// out. Text that can be read in two ways is an error rather than a failure.
///
/// ```
/// use lakediff::value::{Type, Value, Zone, build, convert};
///
/// let doubles = build(&Type::Double, &[Value::Double(2.0), Value::Double(2.7)])?;
/// let ints = convert(&doubles, &Type::Double, &Type::Int, &Zone::default())?;
/// assert_eq!(Value::at(&ints.array, &Type::Int, 0), Value::Int(2));
/// assert_eq!(ints.failures[0].reason, "2.7 does not fit int: it would be rounded");
/// # Ok::<(), lakediff::Error>(())
/// ```
pub fn convert(array: &ArrayRef, from: &Type, to: &Type, zone: &Zone) -> Result<Converted> {
    let (array, misses) = column(array, from, to, zone)?;
    let failure = |miss: Miss| {
        let reason = match miss.path.trim_start_matches('.') {
            "" => miss.reason,
            path => format!("{path}: {}", miss.reason),
        };
        match miss.ambiguous {
            true => Err(Error::usage(reason)),
            false => Ok(Failure {
                row: miss.row,
                reason,
            }),
        }
    };
    Ok(Converted {
        array,
        failures: misses.into_iter().map(failure).collect::<Result<_>>()?,
    })
}

impl Value {
    /// This value of type `from` as type `to`. What [`convert`] calls a failure is an error.
    pub fn convert(&self, from: &Type, to: &Type, zone: &Zone) -> Result<Self> {
        let converted = convert(&build(from, std::slice::from_ref(self))?, from, to, zone)?;
        Ok(Self::at(&converted.whole()?, to, 0))
    }
}

/// A failure on its way out of a nested value or a dictionary, where no row may turn out to use it.
#[derive(Clone)]
struct Miss {
    row: usize,
    path: String,
    reason: String,
    ambiguous: bool,
}

impl Miss {
    fn new(array: &dyn Array, from: &Type, to: &Type, row: usize, unfit: Unfit) -> Self {
        const LONGEST: usize = 60;
        let mut text = Value::at(array, from, row).text(from);
        if let Some((end, _)) = text.char_indices().nth(LONGEST) {
            text.replace_range(end.., "…");
        }
        let quote = if from.is_string() { "'" } else { "" };
        let reason = format!("{quote}{text}{quote} does not fit {to}: {unfit}");
        Self {
            row,
            path: String::new(),
            reason,
            ambiguous: unfit.is_ambiguous(),
        }
    }
}

fn column(array: &ArrayRef, from: &Type, to: &Type, zone: &Zone) -> Result<(ArrayRef, Vec<Miss>)> {
    match (from, to, array.data_type()) {
        _ if from == to => Ok((array.clone(), Vec::new())),
        (Type::Null, ..) | (.., DataType::Null) => {
            Ok((Arc::new(NullArray::new(array.len())), Vec::new()))
        }
        (.., DataType::Dictionary(..)) => dictionary(array.as_dictionary(), from, to, zone),
        (Type::Array(from), Type::Array(to), _) => nested::list(array.as_list(), from, to, zone),
        (Type::Map(key, value), Type::Map(to_key, to_value), _) => {
            nested::map(array.as_map(), [key, value], [to_key, to_value], zone)
        }
        (Type::Struct(from), Type::Struct(to), _) => {
            nested::fields(array.as_struct(), from, to, zone)
        }
        (Type::Struct(from), Type::Map(key, value), _) => {
            objects::to_map(array.as_struct(), from, [key, value], zone)
        }
        (Type::Map(key, value), Type::Struct(to), _) => {
            objects::to_struct(array.as_map(), [key, value], to, zone)
        }
        // JSON has a map as a list of keys and values where its keys cannot be an object's.
        (Type::Array(entry), Type::Map(..), _) if matches!(**entry, Type::Struct(_)) => {
            let json = column(array, from, &Type::String, zone)?.0;
            column(&json, &Type::String, to, zone)
        }
        _ => {
            let Outcome {
                array: converted,
                unfit,
            } = flat(array, from, to, zone)?;
            let misses = unfit
                .into_iter()
                .map(|(row, unfit)| Miss::new(array, from, to, row, unfit));
            Ok((converted, misses.collect()))
        }
    }
}

fn dictionary(
    array: &DictionaryArray<Int32Type>,
    from: &Type,
    to: &Type,
    zone: &Zone,
) -> Result<(ArrayRef, Vec<Miss>)> {
    let (keys, values) = (array.keys(), array.values());
    if values.is_empty() {
        return Ok((Arc::new(NullArray::new(array.len())), Vec::new()));
    }
    // The batches of a stripe share one dictionary, which can be far longer than any of them.
    if values.len() > keys.len() && !strings::is_free(from, to) {
        return column(&take(values, keys, None)?, from, to, zone);
    }
    let (values, missed) = column(values, from, to, zone)?;
    let mut misses = Vec::new();
    if !missed.is_empty() {
        for (row, key) in array.keys_iter().enumerate() {
            if let Some(Ok(at)) = key.map(|key| missed.binary_search_by_key(&key, |miss| miss.row))
            {
                misses.push(Miss {
                    row,
                    ..missed[at].clone()
                });
            }
        }
    }
    // With no NULL among a dictionary's values, its keys alone say which rows are NULL.
    Ok(match to.is_nested() || values.logical_null_count() > 0 {
        true => (take(&values, keys, None)?, misses),
        false => (Arc::new(array.with_values(values)), misses),
    })
}

fn flat(array: &ArrayRef, from: &Type, to: &Type, zone: &Zone) -> Result<Outcome> {
    let is_instant = |clock: &Clock| *clock == Clock::Instant;
    Ok(match (from, to) {
        _ if from.is_string() => strings::from_strings(array, from, to, zone)?,
        _ if to.is_string() => strings::to_strings(array, from, to, zone),
        _ if from.is_number() && to.is_number() => numbers::convert(array, from, to)?,
        (Type::Timestamp(from), Type::Timestamp(to))
            if zone.is_utc() || is_instant(from) == is_instant(to) =>
        {
            Outcome::whole(array.clone())
        }
        (&Type::Timestamp(own), &Type::Timestamp(clock)) => {
            let nanos = nanos(array);
            fill::<Decimal128Type>(array, to.plain_arrow(), |row| {
                zone.shift(nanos[row], own, clock)
            })
        }
        (Type::Date, &Type::Timestamp(clock)) => {
            let days = array.as_primitive::<Date32Type>().values();
            fill::<Decimal128Type>(array, to.plain_arrow(), |row| {
                zone.shift(civil::midnight(days[row]), Clock::Wall, clock)
            })
        }
        (&Type::Timestamp(own), Type::Date) => {
            let nanos = nanos(array);
            fill::<Date32Type>(array, to.plain_arrow(), |row| {
                civil::day_starting_at(zone.shift(nanos[row], own, Clock::Wall)?)
            })
        }
        _ => {
            let rows = (0..array.len()).filter(|&row| array.is_valid(row));
            let unfit = rows.map(|row| (row, Unfit::Incompatible)).collect();
            Outcome {
                array: Arc::new(NullArray::new(array.len())),
                unfit,
            }
        }
    })
}
