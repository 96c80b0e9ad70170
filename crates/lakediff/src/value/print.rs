//! Prints values as Spark's `CAST(… AS STRING)` does. The printers of flat types do not allocate.

use std::io::Write;

use super::civil::{self, DAY, SECOND};
use super::numeral::{Float, Numeral};
use super::word::spread;
use super::{Type, Value};

/// Appends an integer.
#[inline(always)]
pub fn integer(out: &mut Vec<u8>, value: i64) {
    decimal(out, value.into(), 0);
}

/// Appends `units / 10^scale`, with every place of the scale.
#[inline(always)]
pub fn decimal(out: &mut Vec<u8>, units: i128, scale: u8) {
    if units < 0 {
        out.push(b'-');
    }
    if units.unsigned_abs() >= 100_000_000 || scale >= 8 {
        return long_decimal(out, units, scale);
    }
    let (digits, places) = (
        eight_digits(units.unsigned_abs() as u32),
        usize::from(scale),
    );
    let zeros = (digits | 1 << (8 * (7 - places))).trailing_zeros() as usize / 8;
    let text = digits | spread(b'0');
    first_bytes(out, text >> (8 * zeros), 8 - places - zeros);
    if places > 0 {
        first_bytes(
            out,
            text >> (8 * (8 - places)) << 8 | u64::from(b'.'),
            places + 1,
        );
    }
}

/// The digits of a number below 10⁸ as the bytes of a word, the first in the lowest.
#[inline(always)]
fn eight_digits(number: u32) -> u64 {
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    // Each product and shift divides all parts at once: by 100, and then by 10.
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | (twos - tens * 10) << 8
}

/// Appends the lowest bytes of a word, with no branch on their number.
#[inline(always)]
fn first_bytes(out: &mut Vec<u8>, word: u64, length: usize) {
    let end = out.len() + length;
    out.extend_from_slice(&word.to_le_bytes());
    out.truncate(end);
}

/// Appends the size of a decimal.
#[inline(never)]
fn long_decimal(out: &mut Vec<u8>, units: i128, scale: u8) {
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(units.unsigned_abs()) {
        Ok(size) => buffer.format(size),
        Err(_) => buffer.format(units.unsigned_abs()),
    };
    with_point(out, digits.as_bytes(), scale.into());
}

fn with_point(out: &mut Vec<u8>, digits: &[u8], places: usize) {
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if places > 0 {
        out.push(b'.');
        (fraction.len()..places).for_each(|_| out.push(b'0'));
        out.extend_from_slice(fraction);
    }
}

/// Appends the shortest form of a float as Java writes it: `1.0`, `0.001`, `1.0E7`, `NaN`.
pub fn float<F: Float>(out: &mut Vec<u8>, value: F) {
    let wide: f64 = value.into();
    if wide.is_nan() {
        return out.extend_from_slice(b"NaN");
    }
    if wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
        return out.extend_from_slice(ryu::Buffer::new().format_finite(value).as_bytes());
    }
    if wide < 0.0 {
        out.push(b'-');
    }
    if wide.is_infinite() {
        return out.extend_from_slice(b"Infinity");
    }
    let mut numeral = Numeral::shortest(value);
    if numeral.digits().len() == 1 && wide.abs() < F::MIN_NORMAL {
        numeral = Numeral::rounded(value, 2);
    }
    let places = numeral.digits().len() - 1;
    with_point(out, numeral.digits(), places);
    out.extend_from_slice(if places == 0 { b".0E" } else { b"E" });
    integer(out, i64::from(numeral.exponent) + places as i64);
}

#[inline]
fn pair(value: u32) -> [u8; 2] {
    [b'0' + (value / 10) as u8, b'0' + (value % 10) as u8]
}

/// Appends a count of days since 1970 as `2024-02-29`. A year outside 0 to 9999 has a sign.
#[inline(always)]
pub fn date(out: &mut Vec<u8>, days: i64) {
    let (year, month, day) = civil::date(days);
    let short_year = u32::try_from(year).ok().filter(|year| *year <= 9999);
    let digits = eight_digits(short_year.unwrap_or(0) * 10_000 + month * 100 + day) | spread(b'0');
    // Bytes that were stored one by one could not be loaded as a word until they reached the cache.
    let dashes = u64::from_le_bytes(*b"\0\0\0\0-\0\0-");
    let first = digits & 0xffff_ffff | (digits & 0xffff << 32) << 8 | dashes;
    match short_year {
        Some(_) => out.extend_from_slice(&first.to_le_bytes()),
        None => long_year(out, year, (first >> 32) as u32),
    }
    out.extend_from_slice(&((digits >> 48) as u16).to_le_bytes());
}

#[cold]
fn long_year(out: &mut Vec<u8>, year: i64, month: u32) {
    write!(out, "{year:+05}").expect("a Vec takes every write");
    out.extend_from_slice(&month.to_le_bytes());
}

/// Appends nanoseconds since midnight as `12:34:56.5`.
pub fn time(out: &mut Vec<u8>, nanos: i64) {
    if !(0..DAY).contains(&nanos) {
        return interval(out, nanos.into());
    }
    let (seconds, mut fraction) = ((nanos / SECOND) as u32, (nanos % SECOND) as u32);
    let ([a, b], [c, d], [e, f]) = (
        pair(seconds / 3600),
        pair(seconds / 60 % 60),
        pair(seconds % 60),
    );
    out.extend_from_slice(&[a, b, b':', c, d, b':', e, f]);
    if fraction > 0 {
        let mut places = 9;
        while fraction % 10 == 0 {
            (fraction, places) = (fraction / 10, places - 1);
        }
        let mut buffer = itoa::Buffer::new();
        out.push(b'.');
        out.extend_from_slice(&buffer.format(10u32.pow(places) + fraction).as_bytes()[1..]);
    }
}

/// Appends nanoseconds since 1970 as `2024-02-29 12:34:56.5`.
pub fn timestamp(out: &mut Vec<u8>, nanos: i128) {
    let (days, within) = civil::split(nanos, DAY);
    date(out, days.clamp(i64::MIN.into(), i64::MAX.into()) as i64);
    out.push(b' ');
    time(out, within);
}

/// Appends nanoseconds as `INTERVAL '1 02:03:04.5' DAY TO SECOND`.
pub fn interval(out: &mut Vec<u8>, nanos: i128) {
    let (days, within) = civil::split(nanos.saturating_abs(), DAY);
    let sign = if nanos < 0 { "-" } else { "" };
    write!(out, "INTERVAL '{sign}{days} ").expect("a Vec takes every write");
    time(out, within);
    out.extend_from_slice(b"' DAY TO SECOND");
}

impl Value {
    /// Appends its [`text`](Self::text).
    pub fn write(&self, ty: &Type, out: &mut Vec<u8>) {
        match self {
            Self::Null => out.extend_from_slice(b"NULL"),
            Self::Boolean(value) => out.extend_from_slice(if *value { b"true" } else { b"false" }),
            Self::Int(value) => integer(out, *value),
            Self::Float(value) => float(out, *value),
            Self::Double(value) => float(out, *value),
            Self::Decimal { units, scale } => decimal(out, *units, *scale),
            Self::String(text) => out.extend_from_slice(text.as_bytes()),
            Self::Binary(bytes) => match str::from_utf8(bytes) {
                Ok(_) => out.extend_from_slice(bytes),
                Err(_) => {
                    out.extend_from_slice(b"0x");
                    for byte in bytes {
                        write!(out, "{byte:02X}").expect("a Vec takes every write");
                    }
                }
            },
            Self::Date(days) => date(out, (*days).into()),
            Self::Timestamp(nanos) => timestamp(out, *nanos),
            Self::Time(nanos) => time(out, *nanos),
            Self::Interval(nanos) => interval(out, *nanos),
            Self::Array(_) | Self::Map(_) | Self::Struct(_) => {
                serde_json::to_writer(out, &self.json(ty)).expect("a Vec takes every write");
            }
        }
    }

    /// Its plain text. An instant is shown in UTC, a nested value as JSON, and bytes that are not
    /// UTF-8 in hexadecimal.
    pub fn text(&self, ty: &Type) -> String {
        let mut out = Vec::new();
        self.write(ty, &mut out);
        String::from_utf8(out).expect("every printer writes UTF-8")
    }
}
