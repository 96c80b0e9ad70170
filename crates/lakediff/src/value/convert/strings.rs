//! Conversions to and from the types that hold characters.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal64Type, Decimal128Type, Float64Type, Int32Type, Int64Type,
};
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, BooleanArray, StringArray, StringArrayType,
    StringViewArray,
};
use arrow_buffer::{OffsetBuffer, OffsetBufferBuilder};
use arrow_cast::cast;
use arrow_schema::DataType;

use super::cells::{Outcome, fill, fill_quickly, with_nulls_at};
use super::numbers::{self, Numbers};
use crate::Result;
use crate::value::numeral::{Float, narrow};
use crate::value::parse::{self, Scaler, Style, Tiny, characters};
use crate::value::{Clock, Type, Unfit, Value, Zone, build, nanos, print};

/// Whether every value of `from` is, as it stands, a value of `to`.
pub(super) fn is_free(from: &Type, to: &Type) -> bool {
    matches!(from, Type::String | Type::Text(_) | Type::Varchar(_))
        && matches!(to, Type::String | Type::Text(_))
}

pub(super) fn from_strings(
    array: &ArrayRef,
    from: &Type,
    to: &Type,
    zone: &Zone,
) -> Result<Outcome> {
    match (from, array.data_type()) {
        _ if is_free(from, to) => Ok(Outcome::whole(array.clone())),
        (Type::Char(_), _) if !to.is_string() => {
            let trimmed = from_strings(array, from, &Type::String, zone)?.array;
            from_strings(&trimmed, &Type::String, to, zone)
        }
        (_, DataType::Utf8View) => read(array, array.as_string_view(), from, to, zone),
        _ => read(array, array.as_string::<i32>(), from, to, zone),
    }
}

fn read<'a>(
    array: &ArrayRef,
    cells: impl StringArrayType<'a>,
    from: &'a Type,
    to: &Type,
    zone: &Zone,
) -> Result<Outcome> {
    let style = Style::of(from);
    let text = Cells {
        cell: |row| cells.value(row).as_bytes(),
        style,
    };
    let mut outcome = match *to {
        _ if to.is_string() => {
            let padded = matches!(from, Type::Char(_));
            return Ok(write(array, to, |row, out| {
                let cell = cells.value(row);
                out.extend_from_slice(
                    if padded {
                        cell.trim_end_matches(' ')
                    } else {
                        cell
                    }
                    .as_bytes(),
                );
            }));
        }
        Type::Binary if *array.data_type() == DataType::Utf8View => {
            return Ok(Outcome::whole(cast(array, &DataType::BinaryView)?));
        }
        Type::Binary => return Ok(Outcome::whole(cast(array, &DataType::Binary)?)),
        _ if let Some(views) = array.as_string_view_opt()
            && let Some(outcome) = from_views(views, &text, to, zone) =>
        {
            outcome
        }
        _ if to.is_number() => numbers::collect(array, &text, to),
        Type::Date => fill::<Date32Type>(array, to.plain_arrow(), |row| {
            parse::date((text.cell)(row), style, zone)
        }),
        Type::Timestamp(clock) => fill::<Decimal128Type>(array, to.plain_arrow(), |row| {
            parse::timestamp((text.cell)(row), clock, style, zone)
        }),
        Type::Boolean => {
            let (values, unfit) =
                each_valid(array, false, |row| parse::boolean((text.cell)(row), style));
            let nulls = with_nulls_at(array, unfit.iter().map(|(row, _)| *row));
            Outcome {
                array: Arc::new(BooleanArray::new(values.into(), nulls)),
                unfit,
            }
        }
        _ => {
            let (values, unfit) = each_valid(array, Value::Null, |row| {
                Value::parse_in(cells.value(row), to, style, zone)
            });
            Outcome {
                array: build(to, &values)?,
                unfit,
            }
        }
    };
    // A blank cell failed to parse and so is NULL already, which is what it stands for.
    outcome
        .unfit
        .retain(|(row, _)| !style.is_blank((text.cell)(*row)));
    Ok(outcome)
}

/// The `cell` of each row, or `gap` where the row is NULL or does not fit.
fn each_valid<T: Clone>(
    array: &dyn Array,
    gap: T,
    cell: impl Fn(usize) -> Result<T, Unfit>,
) -> (Vec<T>, Vec<(usize, Unfit)>) {
    let (mut values, mut unfit) = (vec![gap; array.len()], Vec::new());
    for row in (0..array.len()).filter(|&row| array.is_valid(row)) {
        match cell(row) {
            Ok(value) => values[row] = value,
            Err(cause) => unfit.push((row, cause)),
        }
    }
    (values, unfit)
}

struct Cells<'a, C> {
    cell: C,
    style: Style<'a>,
}

impl<'a, C: Fn(usize) -> &'a [u8]> Numbers for Cells<'a, C> {
    #[inline(always)]
    fn integer(&self, row: usize) -> Result<i64, Unfit> {
        parse::integer((self.cell)(row), self.style)
    }

    #[inline(always)]
    fn decimal(&self, row: usize, precision: u8, scale: u8) -> Result<i128, Unfit> {
        parse::decimal((self.cell)(row), precision, scale, self.style)
    }

    #[inline]
    fn float<F: Float>(&self, row: usize) -> Result<F, Unfit> {
        parse::float((self.cell)(row), self.style)
    }
}

/// Reads the commonest types from views, which hold short numbers and dates in themselves.
fn from_views<'a>(
    views: &StringViewArray,
    text: &Cells<'a, impl Fn(usize) -> &'a [u8]>,
    to: &Type,
    zone: &Zone,
) -> Option<Outcome> {
    let (form, style) = (to.plain_arrow(), text.style);
    let (precision, scale) = match *to {
        Type::Decimal { precision, scale } => (precision, scale),
        _ => (18, 0),
    };
    let is_exact = matches!(to, Type::Int | Type::BigInt | Type::Decimal { .. });
    let cells = &views.views()[..];
    let mut numbers = Tiny::read_all(if is_exact { cells } else { &[] }, parse::mark(style));
    parse::join_all(&mut numbers.digits);
    let (digits, scaler) = (&numbers.digits[..], &Scaler::new(precision, scale));
    let forms = &numbers.forms[..digits.len()];
    let units = move |row: usize| scaler.signed(digits[row], forms[row]);
    Some(match *to {
        Type::Int => {
            let short = move |row| Some(units(row)? as i32);
            fill_quickly::<Int32Type>(views, form, short, |row| narrow(text.integer(row)?))
        }
        Type::BigInt => fill_quickly::<Int64Type>(views, form, units, |row| text.integer(row)),
        Type::Decimal {
            precision: ..=18, ..
        } => {
            let form = DataType::Decimal64(precision, scale as i8);
            fill_quickly::<Decimal64Type>(views, form, units, |row| {
                Ok(text.decimal(row, precision, scale)? as i64)
            })
        }
        Type::Decimal { .. } => {
            let short = move |row| units(row).map(i128::from);
            fill_quickly::<Decimal128Type>(views, form, short, |row| {
                text.decimal(row, precision, scale)
            })
        }
        Type::Date if style.has_iso_dates() => {
            let short = move |row: usize| parse::date_in_view(&cells[row]);
            fill_quickly::<Date32Type>(views, form, short, |row| {
                parse::date((text.cell)(row), style, zone)
            })
        }
        Type::Timestamp(clock)
            if style.has_iso_dates() && (clock != Clock::Instant || zone.is_utc()) =>
        {
            let short = |row| parse::plain_wall_clock((text.cell)(row));
            fill_quickly::<Decimal128Type>(views, form, short, |row| {
                parse::timestamp((text.cell)(row), clock, style, zone)
            })
        }
        _ => return None,
    })
}

pub(super) fn to_strings(array: &ArrayRef, from: &Type, to: &Type, zone: &Zone) -> Outcome {
    match (from, array.data_type()) {
        (Type::Int, _) => {
            print_each::<Int32Type>(array, to, |out, it| print::integer(out, it.into()))
        }
        (Type::BigInt, _) => print_each::<Int64Type>(array, to, print::integer),
        (Type::Double, _) => print_each::<Float64Type>(array, to, print::float),
        (Type::Date, _) => {
            print_each::<Date32Type>(array, to, |out, it| print::date(out, it.into()))
        }
        (&Type::Decimal { scale, .. }, DataType::Decimal64(..)) => {
            print_each::<Decimal64Type>(array, to, |out, it| print::decimal(out, it.into(), scale))
        }
        (&Type::Decimal { scale, .. }, _) => {
            print_each::<Decimal128Type>(array, to, |out, it| print::decimal(out, it, scale))
        }
        (Type::Timestamp(clock), _) => {
            let nanos = nanos(array);
            write(array, to, |row, out| match clock {
                Clock::Instant => print_instant(out, nanos[row], zone),
                _ => print::timestamp(out, nanos[row]),
            })
        }
        _ => write(array, to, |row, out| match Value::at(array, from, row) {
            Value::Binary(bytes) => out.extend_from_slice(&bytes),
            value => value.write(from, out),
        }),
    }
}

fn print_each<T: ArrowPrimitiveType>(
    array: &ArrayRef,
    to: &Type,
    print: impl Fn(&mut Vec<u8>, T::Native),
) -> Outcome {
    let values = array.as_primitive::<T>().values();
    if !is_free(&Type::String, to) || array.null_count() > 0 {
        return write(array, to, |row, out| print(out, values[row]));
    }
    let (mut bytes, mut offsets) = (
        Vec::with_capacity(values.len() * 16),
        vec![0; values.len() + 1],
    );
    for (end, &value) in offsets[1..].iter_mut().zip(values) {
        print(&mut bytes, value);
        *end = i32::try_from(bytes.len()).expect("a batch of numbers is short");
    }
    let offsets = OffsetBuffer::new(offsets.into());
    Outcome::whole(Arc::new(StringArray::new(offsets, bytes.into(), None)))
}

fn print_instant(out: &mut Vec<u8>, instant: i128, zone: &Zone) {
    let wall = zone.to_wall(instant);
    // A wall clock that the zone shows twice reads back as the first of them.
    if zone.to_instant(wall) == Ok(instant) {
        print::timestamp(out, wall);
    } else {
        print::timestamp(out, instant);
        out.push(b'Z');
    }
}

/// Makes a column of the string type `to` from the bytes that `cell` writes for each row.
fn write(array: &dyn Array, to: &Type, cell: impl Fn(usize, &mut Vec<u8>)) -> Outcome {
    let takes_any = is_free(&Type::String, to) && array.data_type().is_primitive();
    let (mut bytes, mut unfit) = (Vec::with_capacity(array.len() * 16), Vec::new());
    let (nulls, mut lengths) = (array.nulls(), OffsetBufferBuilder::new(array.len()));
    for row in 0..array.len() {
        let start = bytes.len();
        if nulls.is_none_or(|nulls| nulls.is_valid(row)) {
            cell(row, &mut bytes);
            if !takes_any {
                let text = str::from_utf8(&bytes[start..]).or(Err(Unfit::NotUtf8));
                let fitted = text.and_then(|text| characters(text, to));
                let fitted = fitted.map(|(text, padding)| (text.len(), padding));
                let (kept, padding) = fitted.unwrap_or_else(|cause| {
                    unfit.push((row, cause));
                    (0, 0)
                });
                bytes.truncate(start + kept);
                bytes.resize(start + kept + padding, b' ');
            }
        }
        lengths.push_length(bytes.len() - start);
    }
    let nulls = with_nulls_at(array, unfit.iter().map(|(row, _)| *row));
    Outcome {
        array: Arc::new(StringArray::new(lengths.finish(), bytes.into(), nulls)),
        unfit,
    }
}
