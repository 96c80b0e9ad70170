//! Reads values from text. Nothing is rounded or cut, and the parsers of flat types do not allocate.
//!
//! ```
//! use lakediff::value::parse::{self, Style};
//! use lakediff::value::{Spelling, Unfit};
//!
//! let untyped = Style::Untyped(&Spelling::default());
//! assert_eq!(parse::integer(b" 007 ", untyped), Ok(7));
//! assert_eq!(parse::integer(b"007", Style::Plain), Err(Unfit::Malformed));
//! assert_eq!(parse::decimal(b"4.567", 10, 2, untyped), Err(Unfit::Inexact));
//! ```

mod dates;
mod number;
mod short;
mod time;
mod tiny;

pub use number::{decimal, float, integer, one_spelling};
pub(super) use short::{Short, mark};
pub use time::{Moment, date, interval, moment, offset, time, timestamp};
pub(super) use time::{date_in_view, plain_wall_clock};
pub(super) use tiny::Tiny;
pub(crate) use tiny::{Scaler, join_all, known_digits};

pub use super::numeral::Float;
use super::numeral::narrow;
use super::{Spelling, Type, Unfit, Value, Zone, json};

/// Which spellings of a value count.
#[derive(Clone, Copy, Debug)]
pub enum Style<'a> {
    /// A declared string is a value only in that value's plain form.
    Plain,
    /// Untyped text is a value in any spelling that leaves no doubt.
    Untyped(&'a Spelling),
}

impl<'a> Style<'a> {
    /// The style of a type that holds characters.
    pub fn of(ty: &'a Type) -> Self {
        match ty {
            Type::Text(spelling) => Self::Untyped(spelling),
            _ => Self::Plain,
        }
    }

    /// Whether `text` stands for NULL in a type that does not hold characters.
    #[inline]
    pub fn is_blank(self, text: &[u8]) -> bool {
        matches!(self, Self::Untyped(_)) && text.trim_ascii_start().is_empty()
    }

    /// Whether `2024-02-29` is a date, as it is unless a pattern is given.
    #[inline]
    pub(super) fn has_iso_dates(self) -> bool {
        !matches!(self, Self::Untyped(spelling) if spelling.date_format.is_some())
    }

    #[inline]
    pub(super) fn is_plain(self) -> bool {
        matches!(self, Self::Plain)
    }

    fn trim(self, text: &[u8]) -> &[u8] {
        match self {
            Self::Plain => text,
            Self::Untyped(_) => text.trim_ascii(),
        }
    }
}

/// Reads `true` or `false`; in untyped text also `1`, `t`, `yes` and `y`, and their opposites.
pub fn boolean(text: &[u8], style: Style<'_>) -> Result<bool, Unfit> {
    let is_one_of = |words: [&str; 5]| match style {
        Style::Plain => text == words[0].as_bytes(),
        Style::Untyped(_) => words
            .iter()
            .any(|word| text.trim_ascii().eq_ignore_ascii_case(word.as_bytes())),
    };
    if is_one_of(["true", "1", "t", "yes", "y"]) {
        Ok(true)
    } else if is_one_of(["false", "0", "f", "no", "n"]) {
        Ok(false)
    } else {
        Err(Unfit::Malformed)
    }
}

/// Fits `text` to a type that holds characters: the text to keep, and the spaces that pad it.
pub(super) fn characters<'a>(text: &'a str, ty: &Type) -> Result<(&'a str, usize), Unfit> {
    match *ty {
        Type::Varchar(most)
            if text.len() > most as usize && text.chars().count() > most as usize =>
        {
            Err(Unfit::TooLong)
        }
        Type::Char(length) => {
            let text = text.trim_end_matches(' ');
            let padding = (length as usize).checked_sub(text.chars().count());
            Ok((text, padding.ok_or(Unfit::TooLong)?))
        }
        _ => Ok((text, 0)),
    }
}

impl Value {
    /// Reads untyped text as a value of `ty`. Nested values are JSON.
    pub fn parse(text: &str, ty: &Type, spelling: &Spelling, zone: &Zone) -> Result<Self, Unfit> {
        Self::parse_in(text, ty, Style::Untyped(spelling), zone)
    }

    pub(super) fn parse_in(
        text: &str,
        ty: &Type,
        style: Style<'_>,
        zone: &Zone,
    ) -> Result<Self, Unfit> {
        let bytes = text.as_bytes();
        Ok(match *ty {
            Type::String | Type::Text(_) | Type::Varchar(_) | Type::Char(_) => {
                let (text, padding) = characters(text, ty)?;
                Self::String(text.to_owned() + &" ".repeat(padding))
            }
            Type::Binary => Self::Binary(bytes.to_vec()),
            _ if style.is_blank(bytes) => Self::Null,
            Type::Null => return Err(Unfit::Incompatible),
            Type::Boolean => Self::Boolean(boolean(bytes, style)?),
            Type::TinyInt => Self::Int(narrow::<_, i8>(integer(bytes, style)?)?.into()),
            Type::SmallInt => Self::Int(narrow::<_, i16>(integer(bytes, style)?)?.into()),
            Type::Int => Self::Int(narrow::<_, i32>(integer(bytes, style)?)?.into()),
            Type::BigInt => Self::Int(integer(bytes, style)?),
            Type::Float => Self::Float(float(bytes, style)?),
            Type::Double => Self::Double(float(bytes, style)?),
            Type::Decimal { precision, scale } => Self::Decimal {
                units: decimal(bytes, precision, scale, style)?,
                scale,
            },
            Type::Date => Self::Date(date(bytes, style, zone)?),
            Type::Timestamp(clock) => Self::Timestamp(timestamp(bytes, clock, style, zone)?),
            Type::Time => Self::Time(time(bytes, style)?),
            Type::Interval => Self::Interval(interval(bytes, style)?),
            Type::Array(_) | Type::Map(..) | Type::Struct(_) => json::parse(text, ty, zone)?,
        })
    }
}
