//! Exact arithmetic on decimal digits: the bridge between text, decimals and floats.

use std::fmt::{self, LowerExp};
use std::io::Write;
use std::ops::{Div, Neg};
use std::str::FromStr;

use super::Unfit;

/// `10^n` for every scale and precision.
pub(super) const POWERS: [i128; 39] = {
    let mut powers = [1; 39];
    let mut n = 1;
    while n < powers.len() {
        powers[n] = powers[n - 1] * 10;
        n += 1;
    }
    powers
};

/// `f32` or `f64`.
pub trait Float:
    ryu::Float + FromStr + LowerExp + Into<f64> + Div<Output = Self> + Neg<Output = Self>
{
    /// Every number of this many digits is the shortest form of its nearest float.
    const DIGITS: usize;
    /// The highest power of ten that it holds exactly.
    const EXACT_POWER: usize;
    /// Below this, it has fewer digits.
    const MIN_NORMAL: f64;

    /// The nearest value.
    fn nearest(value: f64) -> Self;
}

impl Float for f32 {
    const DIGITS: usize = 6;
    const EXACT_POWER: usize = 10;
    const MIN_NORMAL: f64 = f32::MIN_POSITIVE as f64;

    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Float for f64 {
    const DIGITS: usize = 15;
    const EXACT_POWER: usize = 18;
    const MIN_NORMAL: f64 = f64::MIN_POSITIVE;

    fn nearest(value: f64) -> Self {
        value
    }
}

/// More significant digits than any decimal has, or than programs print of a double.
const MOST_DIGITS: usize = 64;

/// `digits * 10^exponent`, with no zero at either end of the digits.
#[derive(Clone, Debug)]
pub(super) struct Numeral {
    pub negative: bool,
    digits: [u8; MOST_DIGITS],
    length: usize,
    pub exponent: i32,
}

impl Numeral {
    /// Reads the digits of `whole` and `fraction`, passing over all other bytes.
    pub fn new(
        negative: bool,
        whole: &[u8],
        fraction: &[u8],
        exponent: i32,
    ) -> Result<Self, Unfit> {
        let mut digits = [b'0'; MOST_DIGITS];
        let (mut seen, mut length) = (0usize, 0);
        for &digit in whole
            .iter()
            .chain(fraction)
            .filter(|byte| byte.is_ascii_digit())
        {
            if digit != b'0' {
                *digits.get_mut(seen).ok_or(Unfit::Inexact)? = digit;
                length = seen + 1;
            }
            seen += usize::from(length > 0);
        }
        let exponent = match length {
            0 => 0,
            _ => i64::from(exponent) + (seen - length) as i64 - fraction.len() as i64,
        };
        let exponent = exponent.clamp(-99_999, 99_999) as i32;
        Ok(Self {
            negative,
            digits,
            length,
            exponent,
        })
    }

    /// Reads what Rust and `ryu` print for a finite float.
    fn printed(text: &str) -> Self {
        let (digits, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let exponent = exponent.parse().expect("a printed exponent");
        Self::new(
            text.starts_with('-'),
            whole.as_bytes(),
            fraction.as_bytes(),
            exponent,
        )
        .expect("no more digits than were asked for")
    }

    /// The fewest digits that read back as a finite `value`.
    pub fn shortest(value: impl Float) -> Self {
        Self::printed(ryu::Buffer::new().format_finite(value))
    }

    /// A finite `value` rounded to so many digits.
    pub fn rounded(value: impl Float, digits: usize) -> Self {
        let mut buffer = [0; MOST_DIGITS + 16];
        Self::printed(format(&mut buffer, format_args!("{value:.*e}", digits - 1)))
    }

    /// The significant digits in ASCII; none for zero.
    pub fn digits(&self) -> &[u8] {
        &self.digits[..self.length]
    }

    /// Whether it is the same number, its sign apart.
    pub fn matches(&self, other: &Self) -> bool {
        self.exponent == other.exponent && self.digits() == other.digits()
    }

    /// The units of a decimal of this precision and scale.
    pub fn units(&self, precision: u8, scale: u8) -> Result<i128, Unfit> {
        if self.length == 0 {
            return Ok(0);
        }
        let zeros = self.exponent + i32::from(scale);
        if self.length as i32 + zeros > i32::from(precision) {
            return Err(Unfit::Overflow);
        }
        let zeros = usize::try_from(zeros).or(Err(Unfit::Inexact))?;
        let digits = self.digits().iter();
        let units =
            digits.fold(0, |units, digit| units * 10 + i128::from(digit - b'0')) * POWERS[zeros];
        Ok(if self.negative { -units } else { units })
    }

    /// The float of which this is the shortest form, or a correct rounding to at most `rounded` digits.
    pub fn float<F: Float>(&self, rounded: usize) -> Result<F, Unfit> {
        let mut buffer = [0; MOST_DIGITS + 16];
        let digits = str::from_utf8(self.digits()).expect("ASCII digits");
        let text = format(&mut buffer, format_args!("0{digits}e{}", self.exponent));
        let value: F = text.parse().or(Err(Unfit::Malformed))?;
        let size: f64 = value.into();
        if size.is_infinite() {
            return Err(Unfit::Overflow);
        }
        let exact = (self.length <= F::DIGITS && size >= F::MIN_NORMAL)
            || self.matches(&Self::shortest(value))
            || (self.length <= rounded && self.matches(&Self::rounded(value, self.length)));
        match exact {
            true => Ok(if self.negative { -value } else { value }),
            false => Err(Unfit::Inexact),
        }
    }
}

/// One spelling for each number: with a point or zeros, or an exponent where those would be many.
impl fmt::Display for Numeral {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = str::from_utf8(self.digits()).expect("ASCII digits");
        let sign = if self.negative { "-" } else { "" };
        let places = self.exponent.unsigned_abs() as usize;
        match self.exponent {
            _ if digits.is_empty() => write!(out, "0"),
            0..=38 => write!(out, "{sign}{digits}{:0<places$}", ""),
            -38..0 => {
                let padded = format!("{digits:0>width$}", width = places + 1);
                let (whole, fraction) = padded.split_at(padded.len() - places);
                write!(out, "{sign}{whole}.{fraction}")
            }
            exponent => write!(out, "{sign}{digits}e{exponent}"),
        }
    }
}

fn format<'a>(buffer: &'a mut [u8], text: fmt::Arguments<'_>) -> &'a str {
    let mut rest = &mut *buffer;
    rest.write_fmt(text).expect("room for the most digits");
    let unused = rest.len();
    str::from_utf8(&buffer[..buffer.len() - unused]).expect("a formatted number")
}

/// Moves `units` from one scale to another, and checks that it has at most `precision` digits.
#[inline(always)]
pub(super) fn rescale(units: i128, from: u8, precision: u8, to: u8) -> Result<i128, Unfit> {
    let units = if to >= from {
        // Checking before multiplying needs no overflow check, which is slow on 128 bits.
        let room = precision.saturating_sub(to - from);
        return match units.unsigned_abs() < POWERS[usize::from(room)] as u128 {
            true => Ok(units * POWERS[usize::from(to - from)]),
            false => Err(Unfit::Overflow),
        };
    } else {
        let divisor = POWERS[usize::from(from - to)];
        let (units, rest) = match (i64::try_from(units), i64::try_from(divisor)) {
            (Ok(units), Ok(divisor)) => ((units / divisor).into(), (units % divisor).into()),
            _ => (units / divisor, units % divisor),
        };
        if rest != 0i128 {
            return Err(Unfit::Inexact);
        }
        units
    };
    match units.unsigned_abs() < POWERS[usize::from(precision)] as u128 {
        true => Ok(units),
        false => Err(Unfit::Overflow),
    }
}

/// `units / 10^scale`, where one division of exact operands is sure to give the right float.
#[inline]
pub(super) fn small_float<F: Float>(units: u64, scale: u8) -> Option<F> {
    let scale = usize::from(scale);
    (units < POWERS[F::DIGITS] as u64 && scale <= F::EXACT_POWER)
        .then(|| F::nearest(units as i64 as f64) / F::nearest(POWERS[scale] as i64 as f64))
}

/// The double nearest to `units / 10^scale`, where it is sure that printing it to that scale gives
/// these units, and if `shortest` that no fewer digits do. With
/// `units * 2^shift = mantissa * 5^scale + rest`, all follow from the rest.
#[inline]
pub(super) fn rounded_double(units: u64, scale: u8, shortest: bool) -> Option<f64> {
    const HIDDEN: u64 = 1 << 52;
    let power = u64::try_from(POWERS[usize::from(scale)]).ok()?;
    let guess = (units as f64 / power as f64).to_bits();
    let (mantissa, fives) = (guess % HIDDEN + HIDDEN, i128::from(power >> scale));
    let shift = 1075u64.checked_sub(guess / HIDDEN + u64::from(scale))?;
    // Next to a power of two, the doubles are not evenly spaced.
    if shift > 62 || !(HIDDEN + 2..2 * HIDDEN - 2).contains(&mantissa) {
        return None;
    }
    let rest = (i128::from(units) << shift) - i128::from(mantissa) * fives;
    let step = i64::from(2 * rest > fives) - i64::from(2 * rest < -fives);
    let rest = rest - i128::from(step) * fives;
    let below = rest - (i128::from(units % 10) << shift);
    let is_shortest = || -2 * below > fives && 2 * (below + (10 << shift)) > fives;
    (2 * rest.abs() < fives.min(1 << shift) && (!shortest || is_shortest()))
        .then(|| f64::from_bits(guess.wrapping_add_signed(step)))
}

/// The float whose shortest form is this decimal.
#[inline]
pub(super) fn decimal_to_float<F: Float>(units: i128, scale: u8) -> Result<F, Unfit> {
    let size = units.unsigned_abs();
    match u64::try_from(size)
        .ok()
        .and_then(|size| small_float::<F>(size, scale))
    {
        Some(value) => Ok(if units < 0 { -value } else { value }),
        None => {
            let mut buffer = itoa::Buffer::new();
            Numeral::new(
                units < 0,
                buffer.format(size).as_bytes(),
                &[],
                -i32::from(scale),
            )?
            .float(0)
        }
    }
}

/// The units of the decimal that is the shortest form of `value`.
#[inline]
pub(super) fn float_to_decimal<F: Float>(
    value: F,
    precision: u8,
    scale: u8,
) -> Result<i128, Unfit> {
    let wide: f64 = value.into();
    if !wide.is_finite() {
        return Err(Unfit::Overflow);
    }
    if usize::from(scale) <= F::EXACT_POWER {
        let guess = (wide.abs() * POWERS[usize::from(scale)] as i64 as f64 + 0.5) as u64;
        if small_float::<F>(guess, scale).is_some_and(|back| back.into() == wide.abs()) {
            let units = if wide < 0.0 {
                -i128::from(guess)
            } else {
                guess.into()
            };
            return rescale(units, scale, precision, scale);
        }
    }
    Numeral::shortest(value).units(precision, scale)
}

/// The float that is exactly this integer.
#[inline]
pub(super) fn integer_to_float<F: Float>(value: i64) -> Result<F, Unfit> {
    let float = F::nearest(value as f64);
    match float_to_integer(float.into()) == Ok(value) {
        true => Ok(float),
        false => Err(Unfit::Inexact),
    }
}

/// The integer that is exactly this float.
#[inline]
pub(super) fn float_to_integer(value: f64) -> Result<i64, Unfit> {
    const LIMIT: f64 = -(i64::MIN as f64);
    match (-LIMIT..LIMIT).contains(&value) {
        true if value as i64 as f64 == value => Ok(value as i64),
        true => Err(Unfit::Inexact),
        false => Err(Unfit::Overflow),
    }
}

/// A number in a narrower integer type.
#[inline]
pub(super) fn narrow<S, T: TryFrom<S>>(value: S) -> Result<T, Unfit> {
    T::try_from(value).or(Err(Unfit::Overflow))
}
