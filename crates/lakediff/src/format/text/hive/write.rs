//! Writes Hive text, and refuses what Hive would read back as something else.

use arrow_array::cast::AsArray;
use arrow_array::types::Date32Type;
use arrow_array::{Array, ArrayRef};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::dialect::{Dialect, stored_type};
use super::values::{Reader, is_moment};
use crate::format::WriteOptions;
use crate::format::text::cells::{Cells, Punctuation};
use crate::format::text::writer::{Lines, repeated};
use crate::limits::{MAX_SKIPPED_LINES, exceeded};
use crate::value::{Converted, Failure, Field, Type, Value, Zone, civil, convert, nanos};
use crate::{Error, Result};

/// Prints rows as Hive text.
pub struct HiveLines {
    dialect: Dialect,
    zone: Zone,
    /// The lines that the table's readers skip at the start and the end of a file.
    skipped: [usize; 2],
}

/// The values that Hive text would not give back.
pub fn unwritable(array: &ArrayRef, ty: &Type, options: &WriteOptions) -> Result<Vec<Failure>> {
    let lines = HiveLines::new([ty], options)?;
    let misfits = |array| {
        let stored = stored_type(ty);
        let converted = convert(array, ty, &stored, &lines.zone)?;
        match lines.is_harmless(&converted.array, &stored) {
            true => Ok(converted.failures),
            false => Ok(lines.print(array, ty)?.1),
        }
    };
    match repeated(array).filter(|(_, values)| values.len() <= array.len()) {
        Some((_, values)) if misfits(values).is_ok_and(|it: Vec<_>| it.is_empty()) => {
            Ok(Vec::new())
        }
        _ => misfits(array),
    }
}

/// Whether the dates or wall clocks of a column all have years of four digits.
fn has_plain_years(array: &ArrayRef) -> bool {
    let [first, end] = [0, 10_000].map(|year| civil::days(year, 1, 1).expect("a date"));
    if let Some(dictionary) = array.as_any_dictionary_opt() {
        has_plain_years(dictionary.values())
    } else if let Some(days) = array.as_primitive_opt::<Date32Type>() {
        (days.values().iter()).fold(true, |all, day| all & (first..end).contains(day))
    } else {
        let plain = civil::midnight(first)..civil::midnight(end);
        array.data_type().is_null() || nanos(array).iter().all(|it| plain.contains(it))
    }
}

impl HiveLines {
    pub fn new<'a>(
        types: impl IntoIterator<Item = &'a Type>,
        options: &WriteOptions,
    ) -> Result<Self> {
        let skipped = [options.read.skip_rows, options.read.skip_footer];
        let skipped = skipped.map(|lines| lines.unwrap_or(0));
        if skipped.iter().any(|lines| *lines > MAX_SKIPPED_LINES) {
            return Err(exceeded(
                "the number of header or footer lines",
                MAX_SKIPPED_LINES,
            ));
        }
        Ok(Self {
            dialect: Dialect::new(&options.read, types)?,
            zone: options.zone.clone(),
            skipped,
        })
    }

    /// Whether the values of a column are sure to read back, without a look at how they are spelt.
    fn is_harmless(&self, array: &ArrayRef, stored: &Type) -> bool {
        let is_time = matches!(stored, Type::Date | Type::Timestamp(_));
        // They are spelt with these, and so can be written if the dialect has no use for them.
        let marks: &[u8] = if is_time { b"-. :" } else { b"-." };
        let is_spelling = |byte: u8| byte.is_ascii_alphanumeric() || marks.contains(&byte);
        let Dialect {
            separators,
            nulls,
            escape,
        } = &self.dialect;
        !is_spelling(separators[0])
            && !escape.is_some_and(is_spelling)
            && !nulls.iter().any(|null| null.bytes().all(is_spelling))
            && (stored.is_number() || is_time && has_plain_years(array))
    }

    fn print(&self, array: &ArrayRef, ty: &Type) -> Result<(Cells, Vec<Failure>)> {
        let stored = stored_type(ty);
        let Converted {
            array,
            mut failures,
        } = convert(array, ty, &stored, &self.zone)?;
        let mut cells = Cells::default();
        let mut refuse = |row, cause| {
            let reason = format!(
                "Hive text cannot hold this value: {cause}; store the table as ORC or Parquet"
            );
            failures.push(Failure { row, reason });
        };
        if stored.is_nested() || stored == Type::Binary {
            for row in 0..array.len() {
                let value = Value::at(&array, &stored, row);
                let cell = cells.push(|out| self.value(&value, &stored, 1, out));
                let reads_back = || {
                    Reader::cell(&self.dialect, cell, &stored).0.text(&stored)
                        == value.text(&stored)
                };
                match self.breaks_row(cell) {
                    Some(cause) => refuse(row, cause),
                    None if reads_back() => {}
                    None => refuse(row, "it would be read back as another one"),
                }
            }
        } else {
            cells = Cells::of(&array, &stored, &self.zone)?;
            let nulls = array.logical_nulls();
            if !self.is_harmless(&array, &stored) {
                let is_time = matches!(stored, Type::Date | Type::Timestamp(_));
                let escaped = self.dialect.escape.map(|_| {
                    let mut escaped = Cells::default();
                    for text in cells.iter() {
                        escaped.push(|out| self.escape(text, 1, out));
                    }
                    escaped
                });
                let written = escaped.as_ref().unwrap_or(&cells);
                let may_break = self.has_separator(written.text());
                for (row, (text, cell)) in cells.iter().zip(written.iter()).enumerate() {
                    let cause = match may_break.then(|| self.breaks_row(cell)).flatten() {
                        Some(cause) => cause,
                        None if self.dialect.is_null(cell) => "it would be read back as NULL",
                        None if is_time && !is_moment(text, &stored) => "its year is out of range",
                        None => continue,
                    };
                    if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
                        refuse(row, cause);
                    }
                }
                cells = escaped.unwrap_or(cells);
            }
            if let Some(nulls) = nulls {
                cells.set(
                    (!nulls.inner()).set_indices(),
                    self.dialect.nulls[0].as_bytes(),
                );
            }
        }
        failures.sort_by_key(|failure| failure.row);
        Ok((cells, failures))
    }

    #[inline]
    fn has_separator(&self, text: &[u8]) -> bool {
        memchr::memchr3(self.dialect.separators[0], b'\n', b'\r', text).is_some()
    }

    fn breaks_row(&self, cell: &[u8]) -> Option<&'static str> {
        if !self.has_separator(cell) {
            None
        } else if cell.contains(&b'\n') || cell.contains(&b'\r') {
            Some("it has a line break")
        } else {
            self.dialect
                .find(cell, 0)
                .map(|_| "it has the field delimiter")
        }
    }

    fn value(&self, value: &Value, ty: &Type, level: usize, out: &mut Vec<u8>) {
        let separate = |index, level: usize, out: &mut Vec<u8>| {
            out.extend((index > 0).then(|| self.dialect.separators[level]));
        };
        match (value, ty) {
            (Value::Null, _) => out.extend_from_slice(self.dialect.nulls[0].as_bytes()),
            (Value::Binary(bytes), _) => {
                self.escape(BASE64_STANDARD.encode(bytes).as_bytes(), level, out)
            }
            (Value::Array(items), Type::Array(ty)) => {
                for (index, item) in items.iter().enumerate() {
                    separate(index, level, out);
                    self.value(item, ty, level + 1, out);
                }
            }
            (Value::Map(entries), Type::Map(key_type, value_type)) => {
                for (index, (key, value)) in entries.iter().enumerate() {
                    separate(index, level, out);
                    self.value(key, key_type, level + 2, out);
                    separate(1, level + 1, out);
                    self.value(value, value_type, level + 2, out);
                }
            }
            (Value::Struct(values), Type::Struct(fields)) => {
                for (index, (value, field)) in values.iter().zip(fields).enumerate() {
                    separate(index, level, out);
                    self.value(value, &field.ty, level + 1, out);
                }
            }
            _ => self.escape(value.text(ty).as_bytes(), level, out),
        }
    }

    /// Appends text, with the separators of the levels around it escaped if the table can.
    #[inline]
    fn escape(&self, text: &[u8], level: usize, out: &mut Vec<u8>) {
        let Some(escape) = self.dialect.escape else {
            return out.extend_from_slice(text);
        };
        for &byte in text {
            if byte == escape || self.dialect.separators[..level].contains(&byte) {
                out.push(escape);
            }
            out.push(byte);
        }
    }
}

impl Lines for HiveLines {
    fn start(&self, _fields: &[Field]) -> Vec<u8> {
        vec![b'\n'; self.skipped[0]]
    }

    fn end(&self) -> Vec<u8> {
        vec![b'\n'; self.skipped[1]]
    }

    fn punctuation(&self) -> Punctuation {
        Punctuation::delimited(self.dialect.separators[0])
    }

    fn cells(&self, array: &ArrayRef, field: &Field) -> Result<Cells> {
        let (cells, failures) = self.print(array, &field.ty)?;
        failures
            .first()
            .map_or(Ok(cells), |failure| Err(Error::data(&failure.reason)))
    }
}
