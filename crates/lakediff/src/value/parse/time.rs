//! Reads dates, timestamps, times of day and intervals.

use super::{Style, dates};
use crate::value::civil::{self, DAY, SECOND};
use crate::value::word::{non_digits, spread};
use crate::value::{Clock, Unfit, Zone};

/// A date, with the time and offset that were written after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    /// Days since 1970-01-01.
    pub days: i32,
    /// Nanoseconds since midnight.
    pub time: Option<i64>,
    /// Seconds ahead of UTC.
    pub offset: Option<i32>,
}

impl Moment {
    /// Nanoseconds since 1970 on `clock`. A written offset makes it an instant.
    #[inline]
    pub fn nanos(self, clock: Clock, zone: &Zone) -> Result<i128, Unfit> {
        let wall = civil::midnight(self.days) + i128::from(self.time.unwrap_or(0));
        match self.offset {
            Some(offset) => zone.shift(
                wall - i128::from(i64::from(offset) * SECOND),
                Clock::Instant,
                clock,
            ),
            None => zone.shift(wall, Clock::Wall, clock),
        }
    }
}

/// Reads a date, or a timestamp at midnight, as days since 1970-01-01.
#[inline(always)]
pub fn date(text: &[u8], style: Style<'_>, zone: &Zone) -> Result<i32, Unfit> {
    match moment(text, style)? {
        Moment {
            days,
            time: None,
            offset: None,
        } => Ok(days),
        moment => civil::day_starting_at(moment.nanos(Clock::Wall, zone)?),
    }
}

/// Reads a timestamp, or a date as its midnight, as nanoseconds since 1970 on `clock`.
#[inline]
pub fn timestamp(text: &[u8], clock: Clock, style: Style<'_>, zone: &Zone) -> Result<i128, Unfit> {
    moment(text, style)?.nanos(clock, zone)
}

/// Reads a date and whatever follows it. The plain form is ISO 8601, with a space or a `T`.
#[inline(always)]
pub fn moment(text: &[u8], style: Style<'_>) -> Result<Moment, Unfit> {
    if let Style::Untyped(spelling) = style
        && let Some(pattern) = &spelling.date_format
    {
        return dates::by_pattern(text.trim_ascii(), pattern, style);
    }
    match iso_date(text) {
        Some((days, [])) => Ok(Moment {
            days,
            time: None,
            offset: None,
        }),
        Some((days, rest)) => after_date(days, rest, style),
        None => unusual(text, style),
    }
}

/// The days of the date in an Arrow view, if it has the form `2024-02-29`.
#[inline(always)]
pub(in crate::value) fn date_in_view(view: &u128) -> Option<i32> {
    (*view as u32 == 10).then(|| Some(iso_date(&view.to_le_bytes()[4..14])?.0))?
}

/// The nanoseconds since 1970 of the commonest timestamps: `2024-02-29 12:34:56`, perhaps with a `T`
/// or a fraction, and with no offset.
#[inline(always)]
pub(in crate::value) fn plain_wall_clock(text: &[u8]) -> Option<i128> {
    const ZERO: u64 = u64::from_le_bytes(*b"00:00:00");
    const COLONS: u64 = 0x0000_ff00_00ff_0000;
    let (days, [b' ' | b'T', rest @ ..]) = iso_date(text)? else {
        return None;
    };
    let (time, nanos) = match rest.split_first_chunk()? {
        (time, []) => (time, 0),
        (time, [b'.', digits @ ..]) if let Ok((nanos, [])) = fraction(digits) => (time, nanos),
        _ => return None,
    };
    let digits = u64::from_le_bytes(*time) ^ ZERO;
    (non_digits(digits) | digits & COLONS == 0).then_some(())?;
    let [hour, _, _, minute, _, _, second, _] = (digits * 10 + (digits >> 8)).to_le_bytes();
    let time = since_midnight(hour.into(), minute.into(), second.into())? + nanos;
    Some(civil::midnight(days) + i128::from(time))
}

/// The nanoseconds of a time of day, if it is one.
#[inline(always)]
fn since_midnight(hour: u32, minute: u32, second: u32) -> Option<i64> {
    (hour < 24 && minute < 60 && second < 60)
        .then(|| i64::from(hour * 3600 + minute * 60 + second) * SECOND)
}

#[cold]
fn unusual(text: &[u8], style: Style<'_>) -> Result<Moment, Unfit> {
    let (days, rest) = match (long_year_date(text), style) {
        (Some(date), _) => date,
        (None, Style::Plain) => return Err(Unfit::Malformed),
        (None, Style::Untyped(_)) => dates::by_look(text.trim_ascii(), true)?,
    };
    after_date(days, rest, style)
}

#[inline(always)]
fn iso_date(text: &[u8]) -> Option<(i32, &[u8])> {
    let (date, rest) = text.split_first_chunk::<10>()?;
    let ([first @ .., _, _], [_, _, last @ ..]) = (date, date);
    let [first, last] = [first, last].map(|bytes| u64::from_le_bytes(*bytes));
    if first & 0xff00_00ff_0000_0000 != u64::from_le_bytes(*b"\0\0\0\0-\0\0-") {
        return None;
    }
    // All eight digits at once: each byte is checked to be under ten, and then each two are joined.
    let digits = first & 0xffff_ffff | first >> 8 & 0xffff << 32 | last & 0xffff << 48;
    let digits = digits ^ spread(b'0');
    if non_digits(digits) != 0 {
        return None;
    }
    let [century, _, year, _, month, _, day, _] = (digits * 10 + (digits >> 8)).to_le_bytes();
    let year = i32::from(century) * 100 + i32::from(year);
    Some((civil::days(year, month.into(), day.into())?, rest))
}

/// A date outside the years 0 to 9999, which has a sign: `+10000-01-01`.
fn long_year_date(text: &[u8]) -> Option<(i32, &[u8])> {
    let (sign, text) = signed(text)?;
    let (year, 4.., &[b'-', a, b, b'-', c, d, ref rest @ ..]) = number(text)? else {
        return None;
    };
    Some((
        civil::days(sign * year as i32, pair(a, b)?, pair(c, d)?)?,
        rest,
    ))
}

#[inline(always)]
fn pair(tens: u8, ones: u8) -> Option<u32> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    (tens < 10 && ones < 10).then(|| u32::from(tens) * 10 + u32::from(ones))
}

fn signed(text: &[u8]) -> Option<(i32, &[u8])> {
    match text {
        [b'+', rest @ ..] => Some((1, rest)),
        [b'-', rest @ ..] => Some((-1, rest)),
        _ => None,
    }
}

/// The one to nine digits that start `text`: their value, their count, and what follows.
#[inline]
pub(super) fn number(text: &[u8]) -> Option<(u32, usize, &[u8])> {
    let (mut value, mut count) = (0, 0);
    while count < 9 && text.get(count).is_some_and(u8::is_ascii_digit) {
        value = value * 10 + u32::from(text[count] - b'0');
        count += 1;
    }
    (count > 0).then(|| (value, count, &text[count..]))
}

/// Reads the time and offset that follow a date.
pub(super) fn after_date(days: i32, rest: &[u8], style: Style<'_>) -> Result<Moment, Unfit> {
    let rest = match (rest, style) {
        ([b' ' | b'T', rest @ ..], Style::Plain) => rest,
        (_, Style::Plain) if !rest.is_empty() => return Err(Unfit::Malformed),
        _ if rest.trim_ascii().is_empty() => {
            return Ok(Moment {
                days,
                time: None,
                offset: None,
            });
        }
        ([b' ' | b'T' | b't' | b',', rest @ ..], _) => rest.trim_ascii(),
        _ => return Err(Unfit::Malformed),
    };
    let (time, rest) = time_of_day(rest, style)?;
    let offset = match style.trim(rest) {
        [] => None,
        rest => Some(offset(rest).ok_or(Unfit::Malformed)?),
    };
    Ok(Moment {
        days,
        time: Some(time),
        offset,
    })
}

/// Reads `Z`, `UTC`, `+08`, `+0800`, `+08:00` or `UTC+8` as seconds ahead of UTC.
pub fn offset(text: &[u8]) -> Option<i32> {
    let text = match text.split_at_checked(3) {
        Some((name, rest))
            if name.eq_ignore_ascii_case(b"UTC") || name.eq_ignore_ascii_case(b"GMT") =>
        {
            if rest.is_empty() {
                return Some(0);
            }
            rest
        }
        _ if text.eq_ignore_ascii_case(b"Z") => return Some(0),
        _ => text,
    };
    let (sign, text) = signed(text)?;
    let (hours, minutes, seconds) = match number(text)? {
        (hours, 1..=2, []) => (hours, 0, 0),
        (both, 4, []) => (both / 100, both % 100, 0),
        (hours, 1..=2, &[b':', a, b]) => (hours, pair(a, b)?, 0),
        (hours, 2, &[b':', a, b, b':', c, d]) => (hours, pair(a, b)?, pair(c, d)?),
        _ => return None,
    };
    (hours <= 18 && minutes < 60 && seconds < 60)
        .then(|| sign * (hours * 3600 + minutes * 60 + seconds) as i32)
}

/// Reads a time of day as nanoseconds since midnight.
pub fn time(text: &[u8], style: Style<'_>) -> Result<i64, Unfit> {
    match time_of_day(style.trim(text), style)? {
        (nanos, []) => Ok(nanos),
        _ => Err(Unfit::Malformed),
    }
}

#[inline]
fn time_of_day<'a>(text: &'a [u8], style: Style<'_>) -> Result<(i64, &'a [u8]), Unfit> {
    let untyped = matches!(style, Style::Untyped(_));
    let (mut hour, minute, rest) = match *text {
        [a, b, b':', c, d, ref rest @ ..] => (pair(a, b), pair(c, d), rest),
        [b, b':', c, d, ref rest @ ..] if untyped => (pair(b'0', b), pair(c, d), rest),
        _ => return Err(Unfit::Malformed),
    };
    let (second, (nanos, mut rest)) = match *rest {
        [b':', a, b, b'.' | b',', ref rest @ ..] => (pair(a, b), fraction(rest)?),
        [b':', a, b, ref rest @ ..] => (pair(a, b), (0, rest)),
        _ => (Some(0), (0, rest)),
    };
    if untyped
        && let [half @ (b'A' | b'a' | b'P' | b'p'), b'M' | b'm', after @ ..] =
            rest.trim_ascii_start()
    {
        let noon = if half.eq_ignore_ascii_case(&b'P') {
            12
        } else {
            0
        };
        hour = hour
            .filter(|hour| (1..=12).contains(hour))
            .map(|hour| hour % 12 + noon);
        rest = after;
    }
    let whole = || since_midnight(hour?, minute?, second?);
    Ok((whole().ok_or(Unfit::Malformed)? + nanos, rest))
}

/// The nanoseconds that the digits after a decimal point stand for.
#[inline]
fn fraction(text: &[u8]) -> Result<(i64, &[u8]), Unfit> {
    let (value, count, mut rest) = number(text).ok_or(Unfit::Malformed)?;
    while let [b'0', after @ ..] = rest {
        rest = after;
    }
    match rest.first() {
        Some(b'1'..=b'9') => Err(Unfit::Inexact),
        _ => Ok((i64::from(value) * 10i64.pow(9 - count as u32), rest)),
    }
}

/// Reads `INTERVAL '-1 02:03:04.5' DAY TO SECOND`, or the part in quotes, as nanoseconds.
pub fn interval(text: &[u8], style: Style<'_>) -> Result<i128, Unfit> {
    let text = style.trim(text);
    let quoted = text
        .strip_prefix(b"INTERVAL '")
        .and_then(|text| text.strip_suffix(b"' DAY TO SECOND"));
    let text = quoted.unwrap_or(text);
    let (sign, text) = signed(text).unwrap_or((1, text));
    let (days, clock) = match number(text) {
        Some((days, _, [b' ', clock @ ..])) => (days, clock),
        _ => (0, text),
    };
    let size = i128::from(days) * i128::from(DAY) + i128::from(time(clock, Style::Plain)?);
    Ok(i128::from(sign) * size)
}
