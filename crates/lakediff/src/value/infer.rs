//! Finds the type of untyped text.

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{Array, ArrayRef, StringViewArray};
use arrow_schema::DataType;

use super::numeral::rounded_double;
use super::parse::{self, Moment, Short, Style, Tiny};
use super::{Clock, Type, quickly};

const BOOLEAN: u8 = 1;
const NUMBER: u8 = 1 << 1;
const DATE: u8 = 1 << 2;
const WALL: u8 = 1 << 3;
const INSTANT: u8 = 1 << 4;
const STRING: u8 = 1 << 5;

/// More places than this come from a measurement or a division, not from a price.
const MOST_PLACES: usize = 6;

/// What the cells of a text column have been so far.
///
/// A type is inferred only if nothing is lost by it: `007` and `+1` stay text. It leaves room for
/// tomorrow's values, so an integer is a `bigint` and a decimal has 18 or 38 digits.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Inference {
    kinds: u8,
    whole_digits: usize,
    places: usize,
    beyond_bigint: bool,
    beyond_double: bool,
    needs_double: bool,
}

impl Inference {
    /// Takes in the cells of a column of `ty`, which holds characters.
    pub fn add(&mut self, array: &ArrayRef, ty: &Type) {
        if self.kinds & STRING != 0 {
            return;
        }
        let style = Style::of(ty);
        let mut add = |cell: &str| self.add_cell(cell, style);
        match array.data_type() {
            DataType::Null => {}
            DataType::Utf8 => array.as_string::<i32>().iter().flatten().for_each(add),
            DataType::Utf8View => self.add_views(array.as_string_view(), style),
            DataType::Dictionary(..) => {
                let dictionary = array.as_dictionary::<Int32Type>();
                for at in dictionary.occupancy().set_indices() {
                    if let super::Value::String(cell) =
                        super::Value::at(dictionary.values(), ty, at)
                    {
                        add(&cell);
                    }
                }
            }
            _ => self.kinds |= STRING,
        }
    }

    /// Short numbers and dates are judged by their views alone, once a column has shown its kind.
    fn add_views(&mut self, cells: &StringViewArray, style: Style<'_>) {
        let mut rows = (0..cells.len()).filter(|&row| cells.is_valid(row));
        while self.kinds == 0
            && let Some(row) = rows.next()
        {
            self.add_cell(cells.value(row), style);
        }
        let views = &cells.views()[..];
        let others = match self.kinds {
            NUMBER => self.add_tiny(cells, parse::mark(style)),
            DATE if style.has_iso_dates() => {
                let dates = move |row: usize| parse::date_in_view(&views[row]).map(drop);
                quickly(&mut vec![(); views.len()], dates)
            }
            _ => return rows.for_each(|row| self.add_cell(cells.value(row), style)),
        };
        for row in others.into_iter().filter(|&row| cells.is_valid(row)) {
            self.add_cell(cells.value(row), style);
        }
    }

    /// Takes in the [`Tiny`] numbers among `cells`, and gives the other rows.
    fn add_tiny(&mut self, cells: &StringViewArray, mark: u8) -> Vec<usize> {
        let (mut forms, nulls) = ([false; 256], cells.nulls());
        // The view of a NULL may hold anything.
        let is_valid = |row| nulls.is_none_or(|nulls| nulls.is_valid(row));
        let numbers = Tiny::read_all(cells.views(), mark).forms;
        for (row, &form) in numbers.iter().enumerate() {
            if is_valid(row) {
                forms[usize::from(form as u8)] = true;
            }
        }
        for form in (1 << 4..forms.len()).filter(|&form| forms[form]) {
            self.whole_digits = self.whole_digits.max(form >> 4);
            self.places = self.places.max(form & 15);
        }
        let has_others = forms[..1 << 4].contains(&true);
        let rows = (0..numbers.len()).take_while(|_| has_others);
        rows.filter(|&row| (numbers[row] as u8) < 1 << 4).collect()
    }

    /// Takes in one cell.
    #[inline(always)]
    pub(crate) fn add_cell(&mut self, cell: &str, style: Style<'_>) {
        // Most cells are in the plain form of the kind that those before them had.
        match self.kinds {
            NUMBER
                if let Some(number) = Short::read(cell.as_bytes(), parse::mark(style))
                    && (number.whole + number.scale <= f64::DIGITS as u8
                        || self.beyond_double
                        || rounded_double(number.units, number.scale, style.is_plain())
                            .is_some()) =>
            {
                self.whole_digits = self.whole_digits.max(number.whole.into());
                self.places = self.places.max(number.scale.into());
            }
            DATE if cell.as_bytes().get(4) == Some(&b'-')
                && let Ok(Moment {
                    time: None,
                    offset: None,
                    ..
                }) = parse::moment(cell.as_bytes(), style) => {}
            WALL if style.has_iso_dates() && parse::plain_wall_clock(cell.as_bytes()).is_some() => {
            }
            kinds if kinds & STRING != 0 => {}
            _ => self.kinds |= self.kind(cell, style),
        }
    }

    /// Takes in what was found in other cells of the column.
    pub fn merge(&mut self, other: Self) {
        self.kinds |= other.kinds;
        self.whole_digits = self.whole_digits.max(other.whole_digits);
        self.places = self.places.max(other.places);
        self.beyond_bigint |= other.beyond_bigint;
        self.beyond_double |= other.beyond_double;
        self.needs_double |= other.needs_double;
    }

    /// The type that holds every cell: `string` if no other does, or if there were none.
    pub fn finish(&self) -> Type {
        match self.kinds {
            BOOLEAN => Type::Boolean,
            NUMBER => self.number_type(),
            DATE => Type::Date,
            INSTANT => Type::Timestamp(Clock::Instant),
            kinds if kinds | DATE == WALL | DATE && kinds != 0 => Type::Timestamp(Clock::Wall),
            _ => Type::String,
        }
    }

    fn number_type(&self) -> Type {
        let scale = self.places as u8;
        match self.whole_digits + self.places {
            _ if (self.needs_double || self.places > MOST_PLACES) && !self.beyond_double => {
                Type::Double
            }
            _ if self.needs_double => Type::String,
            _ if self.places == 0 && !self.beyond_bigint => Type::BigInt,
            ..=18 => Type::Decimal {
                precision: 18,
                scale,
            },
            19..=38 => Type::Decimal {
                precision: 38,
                scale,
            },
            _ => Type::String,
        }
    }

    fn kind(&mut self, cell: &str, style: Style<'_>) -> u8 {
        if cell.is_empty() && style.is_blank(b"") {
            return 0;
        }
        let cell = if style.is_plain() {
            cell
        } else {
            cell.trim_ascii()
        };
        if self.kinds & !NUMBER == 0 && self.number(cell, style) {
            return NUMBER;
        }
        if matches!(cell.len(), 4 | 5) && parse::boolean(cell.as_bytes(), style).is_ok() {
            return BOOLEAN;
        }
        // Digits alone are a date only to a reader that knows it wants one.
        match parse::moment(cell.as_bytes(), style) {
            _ if cell.bytes().all(|byte| byte.is_ascii_digit()) => STRING,
            Ok(Moment {
                offset: Some(_), ..
            }) => INSTANT,
            Ok(Moment { time: Some(_), .. }) => WALL,
            Ok(_) => DATE,
            Err(_) => STRING,
        }
    }

    /// Takes in a number in its plain form, with the column's decimal mark.
    fn number(&mut self, cell: &str, style: Style<'_>) -> bool {
        let comma = matches!(style, Style::Untyped(spelling) if spelling.decimal_comma);
        let unsigned = cell.strip_prefix('-').unwrap_or(cell);
        let digits = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let is_double = || parse::float::<f64>(cell.as_bytes(), style).is_ok();
        let whole = digits(unsigned.as_bytes());
        let fraction = unsigned.as_bytes()[whole..].strip_prefix(if comma { b"," } else { b"." });
        let places = fraction.map_or(0, digits);
        if whole == 0 || unsigned.len() != whole + places + usize::from(places > 0) {
            if let Some(ungrouped) = ungrouped(cell, comma, style) {
                return self.number(&ungrouped, style);
            }
            // `12E3` is more often a code than a number, unlike `1.2E4` and `1e-05`.
            let has_exponent = unsigned.starts_with(|first: char| matches!(first, '1'..='9'))
                && unsigned.contains(['e', 'E'])
                && (fraction.is_some() || unsigned.contains(['-', '+']));
            let is_word = ["NaN", "nan", "Infinity", "inf"].contains(&unsigned);
            self.needs_double |= has_exponent || is_word;
            return (has_exponent || is_word) && is_double();
        }
        if (whole > 1 && unsigned.starts_with('0')) || cell == "-0" {
            return false;
        }
        self.whole_digits = self.whole_digits.max(whole);
        self.places = self.places.max(places);
        if whole + places > 15 {
            self.beyond_bigint |= places == 0 && parse::integer(cell.as_bytes(), style).is_err();
            self.beyond_double = self.beyond_double || !is_double();
        }
        true
    }
}

/// A number such as `1,234.50` without its separators. With no fraction it might be a list or a code.
fn ungrouped(cell: &str, comma: bool, style: Style<'_>) -> Option<String> {
    let (separator, mark) = if comma { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = cell.rsplit_once(mark)?;
    let places = u8::try_from(fraction.len())
        .ok()
        .filter(|places| *places <= 38)?;
    let is_number =
        whole.contains(separator) && parse::decimal(cell.as_bytes(), 38, places, style).is_ok();
    is_number.then(|| cell.replace(separator, ""))
}
