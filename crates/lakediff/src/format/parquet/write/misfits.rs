//! Finds the values that a file would not give back exactly.

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal64Type, Decimal128Type, Time64NanosecondType};
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, TimeUnit};

use super::schema::Stored;
use crate::Result;
use crate::format::WriteOptions;
use crate::format::misfits::{self, Misfits};
use crate::value::{self, Clock, Converted, Type, Value, civil};

/// The column as a file keeps it, and the rows that it cannot keep.
pub fn admit(array: &ArrayRef, ty: &Type, options: &WriteOptions) -> Result<Converted> {
    let check = |array: &dyn Array, ty: &Type| leaf(array, ty, Stored::of(ty, options.parquet));
    // Parquet keeps a `TIMESTAMP` as an instant.
    let kept = ty.with_clock(Clock::Wall, Clock::Instant);
    misfits::admit(array, ty, &kept, &options.zone, &check)
}

fn leaf(array: &dyn Array, ty: &Type, stored: Stored) -> Misfits {
    let countable = |nanos: i128, unit| {
        let (count, rest) = civil::split(nanos, value::nanos_per(unit));
        rest == 0 && i64::try_from(count).is_ok()
    };
    let rows = match (ty, array.data_type(), stored) {
        (&Type::Decimal { precision, .. }, DataType::Decimal64(..), _) => {
            let limit = 10u64.saturating_pow(precision.into());
            failing(array.as_primitive::<Decimal64Type>().values(), |units| {
                units.unsigned_abs() < limit
            })
        }
        (&Type::Decimal { precision, .. }, ..) => {
            let limit = 10u128.pow(precision.into());
            failing(array.as_primitive::<Decimal128Type>().values(), |units| {
                units.unsigned_abs() < limit
            })
        }
        (Type::Time, _, Stored::Count(unit)) => failing(
            array.as_primitive::<Time64NanosecondType>().values(),
            |nanos| countable(nanos.into(), unit),
        ),
        (_, DataType::Timestamp(own, _) | DataType::Duration(own), Stored::Count(unit))
            if *own == unit =>
        {
            Vec::new()
        }
        (
            _,
            DataType::Timestamp(TimeUnit::Microsecond | TimeUnit::Nanosecond, _),
            Stored::Int96,
        ) => Vec::new(),
        (.., Stored::Count(unit)) => failing(&value::nanos(array), |nanos| countable(nanos, unit)),
        (.., Stored::Int96) => failing(&value::nanos(array), |nanos| {
            i64::try_from(civil::split(nanos, 1000).0).is_ok()
        }),
        _ => Vec::new(),
    };
    let reason = |row| {
        let value = Value::at(array, ty, row).text(ty);
        match stored {
            Stored::Count(unit) => {
                let unit = format!("{unit:?}s").to_lowercase();
                format!("{value} does not fit a Parquet {ty} of {unit}; ORC keeps every nanosecond")
            }
            _ => format!("{value} does not fit {ty}: {}", value::Unfit::Overflow),
        }
    };
    rows.into_iter()
        .filter(|&row| array.is_valid(row))
        .map(|row| (row, reason(row)))
        .collect()
}

fn failing<T: Copy>(values: &[T], fits: impl Fn(T) -> bool) -> Vec<usize> {
    match values.iter().fold(true, |all, &value| all & fits(value)) {
        true => Vec::new(),
        false => (0..values.len())
            .filter(|&row| !fits(values[row]))
            .collect(),
    }
}
