//! Arithmetic across number types, for rounding and tolerances.
//!
//! A float counts as its shortest decimal form, so 1.01 is within 0.01 of 1.00, and 2.675 rounds up.

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float64Type, Int64Type};
use arrow_buffer::NullBuffer;

use super::{Type, Value, Zone, civil};

/// A number of any type.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    /// Units, and the decimal places that they have.
    Exact(i128, u32),
    Float(f64),
}

/// The numbers of a plain column of a usual type, read without a [`Value`] between.
pub struct Numbers<'a> {
    nulls: Option<&'a NullBuffer>,
    cells: Cells<'a>,
}

enum Cells<'a> {
    Decimals(&'a [i128], u32),
    Integers(&'a [i64]),
    Doubles(&'a [f64]),
}

const POWERS: [f64; 19] = {
    let (mut powers, mut places) = ([1.0; 19], 1);
    while places < powers.len() {
        powers[places] = powers[places - 1] * 10.0;
        places += 1;
    }
    powers
};

impl<'a> Numbers<'a> {
    pub fn of(array: &'a ArrayRef, ty: &Type) -> Option<Self> {
        let cells = match *ty {
            Type::Decimal { scale, .. } => Cells::Decimals(
                array.as_primitive_opt::<Decimal128Type>()?.values(),
                scale.into(),
            ),
            Type::BigInt => Cells::Integers(array.as_primitive_opt::<Int64Type>()?.values()),
            Type::Double => Cells::Doubles(array.as_primitive_opt::<Float64Type>()?.values()),
            _ => return None,
        };
        let nulls = array.nulls();
        Some(Self { nulls, cells })
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Option<Number> {
        let is_valid = self.nulls.is_none_or(|nulls| nulls.is_valid(row));
        is_valid.then(|| match self.cells {
            Cells::Decimals(units, scale) => Number::Exact(units[row], scale),
            Cells::Integers(integers) => Number::Exact(integers[row].into(), 0),
            Cells::Doubles(doubles) => Number::Float(doubles[row]),
        })
    }
}

impl Number {
    /// The number in a cell of type `ty`. Untyped text counts if it spells one.
    pub fn of(value: &Value, ty: &Type) -> Option<Self> {
        match (value, ty) {
            (Value::Int(value), _) => Some(Self::Exact((*value).into(), 0)),
            (Value::Decimal { units, scale }, _) => Some(Self::Exact(*units, (*scale).into())),
            (Value::Double(value), _) => Some(Self::Float(*value)),
            (Value::Float(value), _) => ryu::Buffer::new()
                .format(*value)
                .parse()
                .ok()
                .map(Self::Float),
            (Value::String(text), Type::Text(spelling)) => [
                Type::Decimal {
                    precision: 38,
                    scale: 18,
                },
                Type::Double,
            ]
            .iter()
            .find_map(|ty| {
                Self::of(
                    &Value::parse(text, ty, spelling, &Zone::default()).ok()?,
                    ty,
                )
            }),
            _ => None,
        }
    }

    /// The nanoseconds in a date, a time or a span.
    pub fn nanos(value: &Value) -> Option<i128> {
        match *value {
            Value::Timestamp(nanos) | Value::Interval(nanos) => Some(nanos),
            Value::Time(nanos) => Some(nanos.into()),
            Value::Date(days) => Some(civil::midnight(days)),
            _ => None,
        }
    }

    /// The nearest double, within a few units in the last place.
    #[inline]
    pub fn approximate(self) -> f64 {
        match self {
            // The processor converts 64 bits itself, and these powers are exact.
            Self::Exact(units, scale @ ..19) if let Ok(units) = i64::try_from(units) => {
                units as f64 / POWERS[scale as usize]
            }
            Self::Exact(units, scale) => units as f64 / 10f64.powi(scale as i32),
            Self::Float(value) => value,
        }
    }

    /// Units and decimal places, unless it is too large or not a number.
    pub fn exact(self) -> Option<(i128, u32)> {
        match self {
            Self::Exact(units, scale) => Some((units, scale)),
            Self::Float(value) => {
                let text = value.to_string();
                let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
                Some((
                    [whole, fraction].concat().parse().ok()?,
                    fraction.len() as u32,
                ))
            }
        }
    }

    /// The number in units of `places` decimal places, with halves rounded away from zero.
    pub fn rounded(self, places: u32) -> Option<i128> {
        if let Self::Float(value) = self {
            // Far from a half, the float's own arithmetic agrees with its decimal form.
            let scaled = value * 10f64.powi(places as i32);
            if scaled.abs() < 1e11 && (scaled.abs().fract() - 0.5).abs() > 1e-3 {
                return Some(scaled.round() as i128);
            }
        }
        let (units, scale) = self.exact()?;
        if scale == places {
            return Some(units);
        }
        if scale < places {
            return units.checked_mul(10i128.checked_pow(places - scale)?);
        }
        Some(10i128.checked_pow(scale - places).map_or(0, |step| {
            units / step + units.signum() * i128::from((units % step).abs() >= step / 2)
        }))
    }

    /// Whether two numbers are at most `limit` apart. NaN and the infinities are near nothing.
    #[inline(always)]
    pub fn is_within(self, other: Self, limit: Self) -> bool {
        let [a, b, most] = [self, other, limit].map(Self::approximate);
        let gap = (a - b).abs();
        let doubt = 8.0 * f64::EPSILON * a.abs().max(b.abs()).max(most);
        let exactly = || {
            let scale = self.exact()?.1.max(other.exact()?.1).max(limit.exact()?.1);
            let gap = self.rounded(scale)?.checked_sub(other.rounded(scale)?)?;
            Some(gap.checked_abs()? <= limit.rounded(scale)?)
        };
        match (gap - most).abs() > doubt {
            _ if !gap.is_finite() => false,
            true => gap <= most,
            false => exactly().unwrap_or(gap <= most),
        }
    }

    /// This share of the larger of two numbers.
    pub fn share_of(self, a: Self, b: Self) -> Self {
        let larger = if a.approximate().abs() > b.approximate().abs() {
            a
        } else {
            b
        };
        let exactly = || {
            let ((share, places), (units, scale)) = (self.exact()?, larger.exact()?);
            Some(Self::Exact(
                share.checked_mul(units)?.checked_abs()?,
                places + scale,
            ))
        };
        let roughly = self.approximate() * larger.approximate().abs();
        let is_close_call =
            ((a.approximate() - b.approximate()).abs() / roughly - 1.0).abs() < 1e-6;
        is_close_call
            .then(exactly)
            .flatten()
            .unwrap_or(Self::Float(roughly))
    }
}

/// A key that orders floats as Spark does: -0.0 is 0.0, and NaN is the greatest.
pub(crate) fn float_ordinal(value: f64) -> i128 {
    match value.is_nan() {
        true => i128::MAX,
        false if value < 0.0 => -i128::from((-value).to_bits()),
        false => i128::from(value.abs().to_bits()),
    }
}
