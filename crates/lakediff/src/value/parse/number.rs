//! Reads numbers.

use super::Style;
use super::short::{Short, mark};
use crate::value::numeral::{Float, Numeral, narrow, rescale, rounded_double, small_float};
use crate::value::{Spelling, Unfit};

/// Reads an integer. Untyped text may also write it as `+7`, `007`, `7.0`, `7e0` or `7,000,000`.
#[inline(always)]
pub fn integer(text: &[u8], style: Style<'_>) -> Result<i64, Unfit> {
    match Short::read(text, b'.') {
        Some(number) if number.scale == 0 => Ok(number.signed()),
        _ => long_integer(text, style),
    }
}

#[cold]
fn long_integer(text: &[u8], style: Style<'_>) -> Result<i64, Unfit> {
    match style {
        Style::Plain if text.contains(&b'.') => Err(Unfit::Malformed),
        _ => narrow(numeral(text, style, false)?.units(38, 0)?),
    }
}

/// Reads the units of a decimal.
#[inline(always)]
pub fn decimal(text: &[u8], precision: u8, scale: u8, style: Style<'_>) -> Result<i128, Unfit> {
    match Short::read(text, mark(style)) {
        Some(number) => rescale(number.signed().into(), number.scale, precision, scale),
        None => numeral(text, style, false)?.units(precision, scale),
    }
}

/// Reads a float, if the text is its shortest form. Untyped text may also be the float printed
/// correctly to more digits, such as `0.10000000000000001`.
#[inline]
pub fn float<F: Float>(text: &[u8], style: Style<'_>) -> Result<F, Unfit> {
    if let Some(number) = Short::read(text, mark(style))
        && let Some(value) = small_float::<F>(number.units, number.scale).or_else(|| {
            let double = || rounded_double(number.units, number.scale, style.is_plain());
            (F::DIGITS == f64::DIGITS as usize).then(|| double().map(F::nearest))?
        })
    {
        return Ok(if number.negative { -value } else { value });
    }
    if let Some(value) = shortest(text).filter(|_| mark(style) == b'.') {
        return Ok(value);
    }
    if let Some(value) = not_finite(text, style) {
        return Ok(F::nearest(value));
    }
    // Java prints at least two digits, so the least double is `4.9E-324` there and not `5E-324`.
    let rounded = if style.is_plain() { 2 } else { usize::MAX };
    numeral(text, style, true)?.float(rounded)
}

/// A plain number, spelled as every equal one is.
pub fn one_spelling(text: &[u8]) -> Option<String> {
    Some(numeral(text, Style::Plain, true).ok()?.to_string())
}

/// The float that programs print as just this text. Nearly all long numbers are written so.
fn shortest<F: Float>(text: &[u8]) -> Option<F> {
    let value: F = str::from_utf8(text).ok()?.parse().ok()?;
    let is_finite = value.into().is_finite();
    (is_finite && ryu::Buffer::new().format_finite(value).as_bytes() == text).then_some(value)
}

fn not_finite(text: &[u8], style: Style<'_>) -> Option<f64> {
    if let Style::Plain = style {
        return match text {
            b"NaN" => Some(f64::NAN),
            b"Infinity" => Some(f64::INFINITY),
            b"-Infinity" => Some(f64::NEG_INFINITY),
            _ => None,
        };
    }
    let text = text.trim_ascii();
    let is_word = sign(text).1.first()?.is_ascii_alphabetic();
    is_word.then(|| str::from_utf8(text).ok()?.parse().ok())?
}

fn sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] | [0xE2, 0x88, 0x92, rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

fn is_digits(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_digit)
}

fn numeral(text: &[u8], style: Style<'_>, is_float: bool) -> Result<Numeral, Unfit> {
    let text = style.trim(text);
    let (negative, unsigned) = sign(text);
    let (digits, exponent) = match unsigned.iter().position(|byte| matches!(byte, b'e' | b'E')) {
        Some(at) => (&unsigned[..at], Some(&unsigned[at + 1..])),
        None => (unsigned, None),
    };
    let point = match style {
        Style::Plain => digits.iter().position(|&byte| byte == b'.'),
        Style::Untyped(spelling) => find_mark(digits, spelling)?,
    };
    let (whole, fraction) =
        point.map_or((digits, &[][..]), |at| (&digits[..at], &digits[at + 1..]));
    let well_formed = match style {
        Style::Plain => {
            matches!(whole, [b'0'] | [b'1'..=b'9', ..])
                && is_digits(whole)
                && matches!(text[0], b'-' | b'0'..=b'9')
                && point.is_some() != fraction.is_empty()
                && (is_float || exponent.is_none())
        }
        Style::Untyped(_) => {
            whole.len() + fraction.len() > 0 && (is_digits(whole) || is_grouped(whole))
        }
    };
    if !well_formed || !is_digits(fraction) {
        return Err(Unfit::Malformed);
    }
    let exponent = match exponent {
        Some(text) => str::from_utf8(text)
            .ok()
            .and_then(|text| text.parse().ok())
            .ok_or(Unfit::Malformed)?,
        None => 0,
    };
    let numeral = Numeral::new(negative, whole, fraction, exponent)?;
    match style {
        Style::Plain if negative && !is_float && numeral.digits().is_empty() => {
            Err(Unfit::Malformed)
        }
        _ => Ok(numeral),
    }
}

/// Finds the decimal mark among the points and commas of untyped text.
fn find_mark(text: &[u8], spelling: &Spelling) -> Result<Option<usize>, Unfit> {
    let Some(last) = text.iter().rposition(|byte| matches!(byte, b'.' | b',')) else {
        return Ok(None);
    };
    let mark = text[last];
    if text[..last].contains(&mark) {
        return Ok(None);
    }
    let (comma, point) = (spelling.decimal_comma, spelling.decimal_point);
    match (mark, is_grouped(text)) {
        (b'.', true) if comma && spelling.shows_point => Err(Unfit::AmbiguousNumber),
        (b'.', true) if comma => Ok(None),
        (b',', _) if point && !comma => Ok(None),
        (b',', true) if comma == point => Err(Unfit::AmbiguousNumber),
        _ => Ok(Some(last)),
    }
}

/// Whether it is digits in threes with one kind of separator, such as `1,234` or `12 345 678`.
fn is_grouped(text: &[u8]) -> bool {
    const SEPARATORS: [&str; 7] = [",", ".", " ", "'", "\u{a0}", "\u{202f}", "\u{2019}"];
    let lead = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let groups = &text[lead..];
    let Some(separator) = SEPARATORS
        .map(str::as_bytes)
        .into_iter()
        .find(|mark| groups.starts_with(mark))
    else {
        return false;
    };
    let is_group = |group: &[u8]| {
        group
            .strip_prefix(separator)
            .is_some_and(|rest| rest.len() == 3 && is_digits(rest))
    };
    (1..=3).contains(&lead) && text[0] != b'0' && groups.chunks(separator.len() + 3).all(is_group)
}
