//! Finds the decimal mark and the order of day and month, where the first rows prove them.

use super::sample::Sample;
use crate::format::ReadOptions;
use crate::value::Spelling;
use crate::{Error, Result};

/// What cells have shown of a choice between two ways to write them.
#[derive(Clone, Copy, Default)]
struct Evidence {
    /// Whether a cell could only be read in the first way, and in the second.
    proves: [bool; 2],
    /// Whether a cell could be read in both.
    needed: bool,
}

impl Evidence {
    fn add(&mut self, possible: [bool; 2]) {
        self.needed |= possible == [true, true];
        self.proves[0] |= possible == [true, false];
        self.proves[1] |= possible == [false, true];
    }

    fn of_all(columns: impl Iterator<Item = Self>) -> Self {
        columns.fold(Self::default(), |all, one| Self {
            proves: [0, 1].map(|way| all.proves[way] || one.proves[way]),
            needed: false,
        })
    }

    /// Whether the way is the second. A column that proves nothing follows the rest of the `file`.
    fn is_second(self, file: Self) -> Option<bool> {
        match self.proves {
            [false, false] if self.needed => file.is_second(Self::default()),
            [first, second] => (first != second).then_some(second),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Column {
    /// A decimal point, or a decimal comma.
    mark: Evidence,
    has_comma: bool,
    /// The month first, or the day.
    order: Evidence,
    date_separator: char,
}

/// The spelling of each of the named columns, in the rows of `sample` from `first` on.
pub fn spellings(
    sample: &Sample,
    first: usize,
    names: &[String],
    options: &ReadOptions,
) -> Result<Vec<Spelling>> {
    let told_comma = match options.decimal_mark.as_deref() {
        None => None,
        Some(mark @ ("." | ",")) => Some(mark == ","),
        Some(_) => return Err(Error::usage("--decimal-mark takes '.' or ','")),
    };
    let mut columns = vec![Column::default(); names.len()];
    for row in sample.rows(first) {
        for (column, cell) in columns.iter_mut().zip(row.cells()) {
            if let [b'-' | b'+', rest @ ..] | rest @ [b'0'..=b'9', ..] = &cell[..] {
                column.add(rest);
            }
        }
    }
    // A program wrote the files of a catalog's table, so its strings say nothing of its numbers.
    let is_catalogued = options.no_header && options.format.is_some();
    let declared = options.declared.iter().filter(|_| is_catalogued);
    let declared = declared.flat_map(|schema| &schema.fields);
    for ((column, name), field) in columns.iter_mut().zip(names).zip(declared) {
        if field.ty.is_string() && field.name == *name {
            *column = Column::default();
        }
    }
    let mut marks = Evidence::of_all(columns.iter().map(|column| column.mark));
    let orders = Evidence::of_all(columns.iter().map(|column| column.order));
    // Between commas, a quoted `1,5` may as well be a list, so it speaks only for its own column.
    if sample.syntax.delimiter == b',' && marks.proves[1] {
        marks = Evidence::default();
    }
    let spelling = |column: &Column| {
        let comma = told_comma.or(column.mark.is_second(marks));
        let separator = column.date_separator;
        let proven = column
            .order
            .is_second(orders)
            .map(|day_first| match day_first {
                true => format!("%d{separator}%m{separator}%Y"),
                false => format!("%m{separator}%d{separator}%Y"),
            });
        Spelling {
            decimal_comma: comma == Some(true),
            decimal_point: comma == Some(false) && (column.has_comma || told_comma.is_some()),
            shows_point: comma == Some(false),
            date_format: options.date_format.clone().or(proven),
        }
    };
    Ok(columns.iter().map(spelling).collect())
}

impl Column {
    fn add(&mut self, cell: &[u8]) {
        let Some(at) = cell.iter().position(|byte| !byte.is_ascii_digit()) else {
            return;
        };
        match cell[at] {
            b'/' | b'-' if at <= 2 => {
                if let Some([first, second]) = day_and_month(cell, cell[at]) {
                    self.order.add([first <= 12, second <= 12]);
                    self.date_separator = cell[at].into();
                }
            }
            b'.' | b',' => {
                let possible = [is_number(cell, b'.', b','), is_number(cell, b',', b'.')];
                self.has_comma |= possible != [false; 2] && cell.contains(&b',');
                self.mark.add(possible);
            }
            _ => {}
        }
    }
}

fn is_digits(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(u8::is_ascii_digit)
}

/// Whether `cell` is a number with this decimal `mark`, and this separator of `thousands`.
fn is_number(cell: &[u8], mark: u8, thousands: u8) -> bool {
    let mut parts = cell.splitn(2, |&byte| byte == mark);
    let whole = parts.next().unwrap_or_default();
    let mut groups = whole.split(|&byte| byte == thousands);
    let lead = groups.next().unwrap_or_default();
    is_digits(lead)
        && parts.all(is_digits)
        && (lead.len() == whole.len() || (lead.len() <= 3 && lead[0] != b'0'))
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

/// The first two numbers of a date that ends in a year of four digits.
fn day_and_month(cell: &[u8], separator: u8) -> Option<[u8; 2]> {
    let mut parts = cell.splitn(3, |&byte| byte == separator);
    let mut number = || {
        str::from_utf8(parts.next()?)
            .ok()?
            .parse()
            .ok()
            .filter(|day| (1..=31).contains(day))
    };
    let numbers = [number()?, number()?];
    let year = parts
        .next()?
        .iter()
        .take_while(|byte| byte.is_ascii_digit());
    (year.count() == 4).then_some(numbers)
}
