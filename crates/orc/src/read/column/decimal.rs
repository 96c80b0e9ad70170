//! Decimals: a stream of varint digits, and a stream with the scale of each value.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::types::{Decimal64Type, Decimal128Type};

use super::rows::all_within;
use super::{Column, Rows, Values};
use crate::cpu::vectorised;
use crate::error::{Error, Result, ensure};
use crate::proto::StreamKind::{Data, Secondary};
use crate::read::decode::{Input, Integers, Seek, varint};
use crate::read::streams::Streams;

const DOES_NOT_FIT: &str = "a decimal does not fit the precision and scale of its type";

pub struct Decimals {
    digits: Input,
    scales: Integers,
    precision: u8,
    scale: u8,
}

impl Decimals {
    pub fn new(streams: &Streams, id: usize, precision: u8, scale: u8) -> Result<Self> {
        let (digits, scales) = (streams.input(id, Data), streams.signed(id, Secondary)?);
        Ok(Self {
            digits,
            scales,
            precision,
            scale,
        })
    }

    /// Brings `values` to the column's scale. Java's writer strips trailing zeros from each.
    fn rescale<T: Copy>(
        &mut self,
        rows: &Rows,
        values: &mut [T],
        shift: impl Fn(T, i64) -> Option<T>,
    ) -> Result<()> {
        let (target, mut at, mut fits) = (i64::from(self.scale), 0, true);
        rows.integers(&mut self.scales, |scales| {
            if scales
                .iter()
                .fold(0, |other, scale| other | (scale ^ target))
                != 0
            {
                for (value, &scale) in values[at..].iter_mut().zip(scales) {
                    match shift(*value, target.saturating_sub(scale)) {
                        Some(shifted) => *value = shifted,
                        None => fits = false,
                    }
                }
            }
            at += scales.len();
        })?;
        ensure(fits, DOES_NOT_FIT)
    }

    fn read_narrow(&mut self, rows: &Rows) -> Result<ArrayRef> {
        let mut values = rows.vec();
        for step in &rows.steps {
            varint::skip(&mut self.digits, step.skip)?;
            varint::read(&mut self.digits, step.take, &mut values)?;
        }
        self.rescale(rows, &mut values, shift_narrow)?;
        let most = POWERS[usize::from(self.precision)] as i64 - 1;
        ensure(
            vectorised(|| all_within(&values, -most, most)),
            DOES_NOT_FIT,
        )?;
        let array = rows.array::<Decimal64Type>(values);
        Ok(Arc::new(array.with_precision_and_scale(
            self.precision,
            self.scale as i8,
        )?))
    }

    fn read_wide(&mut self, rows: &Rows) -> Result<ArrayRef> {
        let mut values = rows.vec();
        for step in &rows.steps {
            varint::skip(&mut self.digits, step.skip)?;
            for _ in 0..step.take {
                values.push(varint::wide(&mut self.digits)?);
            }
        }
        self.rescale(rows, &mut values, shift)?;
        let bound = POWERS[usize::from(self.precision)] as u128;
        if values.iter().any(|value| value.unsigned_abs() >= bound) {
            return Err(Error::Corrupt(DOES_NOT_FIT));
        }
        let array = rows.array::<Decimal128Type>(values);
        Ok(Arc::new(array.with_precision_and_scale(
            self.precision,
            self.scale as i8,
        )?))
    }
}

impl Values for Decimals {
    fn read(&mut self, rows: &Rows, _: &mut [Column]) -> Result<ArrayRef> {
        if self.precision <= 18 {
            self.read_narrow(rows)
        } else {
            self.read_wide(rows)
        }
    }

    fn streams(&mut self) -> Vec<&mut dyn Seek> {
        vec![&mut self.digits, &mut self.scales]
    }
}

static POWERS: [i128; 39] = {
    let (mut powers, mut index) = ([1; 39], 1);
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

/// `value * 10^places`, unless that overflows or drops a digit.
#[inline]
fn shift(value: i128, places: i64) -> Option<i128> {
    let Some(&power) = POWERS.get(places.unsigned_abs() as usize) else {
        return (value == 0).then_some(0);
    };
    match (i64::try_from(value), places) {
        // Two 64-bit factors cannot overflow, which saves the slow checked multiplication.
        (Ok(value), 0..=18) => Some(i128::from(value) * i128::from(power as i64)),
        (_, 0..) => value.checked_mul(power),
        _ => (value % power == 0).then(|| value / power),
    }
}

#[inline]
fn shift_narrow(value: i64, places: i64) -> Option<i64> {
    match places {
        0..=18 => value.checked_mul(POWERS[places as usize] as i64),
        _ => shift(value.into(), places)?.try_into().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::{shift, shift_narrow};

    #[test]
    fn rescaling_never_rounds_or_wraps() {
        assert_eq!(shift(-15, 20), Some(-15 * 10i128.pow(20)));
        assert_eq!(shift(1500, -2), Some(15));
        assert_eq!(shift(0, i64::MIN), Some(0));
        assert_eq!([shift(1501, -2), shift(2, 38), shift(1, 39)], [None; 3]);
        assert_eq!(
            [shift_narrow(-9, 18), shift_narrow(70, -1)],
            [Some(-9 * 10i64.pow(18)), Some(7)]
        );
        assert_eq!([shift_narrow(10, 18), shift_narrow(1, 19)], [None; 2]);
    }
}
