//! Writes Hive text, and refuses what Hive would read back as something else.

use arrow_array::{Array, ArrayRef};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::dialect::{Dialect, stored_type};
use super::values::{Reader, is_moment};
use crate::format::WriteOptions;
use crate::format::text::writer::{Cells, Lines, repeated, strings};
use crate::limits::{MAX_SKIPPED_LINES, exceeded};
use crate::value::{Converted, Failure, Field, Type, Value, Zone, convert};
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
    // Every number is spelt with these, and so can be written if the dialect has no use for them.
    let is_of_numbers = |byte: &u8| byte.is_ascii_alphanumeric() || b"-.".contains(byte);
    let Dialect {
        separators, nulls, ..
    } = &lines.dialect;
    let is_apart = !is_of_numbers(&separators[0])
        && lines.dialect.escape.is_none()
        && nulls
            .iter()
            .all(|null| !null.bytes().all(|it| is_of_numbers(&it)));
    let misfits = |array| Ok(lines.print(array, ty)?.1);
    match repeated(array) {
        _ if ty.is_number() && is_apart => Ok(Vec::new()),
        Some((_, values)) if misfits(values).is_ok_and(|it: Vec<_>| it.is_empty()) => {
            Ok(Vec::new())
        }
        _ => misfits(array),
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
            let is_time = matches!(stored, Type::Date | Type::Timestamp(_));
            let strings = strings(&array, &stored, &self.zone)?;
            let mut check = |row, text: &[u8], cell: &[u8]| {
                if self.dialect.is_null(cell) {
                    refuse(row, "it would be read back as NULL");
                } else if is_time && !is_moment(text, &stored) {
                    refuse(row, "its year is out of range");
                }
            };
            let whole = (strings.null_count() == 0 && self.dialect.escape.is_none())
                .then(|| Cells::of(&strings));
            if let Some(whole) = whole.filter(|it| self.breaks_row(it.text()).is_none()) {
                let texts = (0..strings.len()).map(|row| strings.value(row).as_bytes());
                texts
                    .enumerate()
                    .for_each(|(row, text)| check(row, text, text));
                cells = whole;
            } else {
                let mut broken = Vec::new();
                for (row, text) in strings.iter().enumerate() {
                    let Some(text) = text.map(str::as_bytes) else {
                        cells.push(|out| self.value(&Value::Null, &stored, 1, out));
                        continue;
                    };
                    let cell = cells.push(|out| self.escape(text, 1, out));
                    match self.breaks_row(cell) {
                        Some(cause) => broken.push((row, cause)),
                        None => check(row, text, cell),
                    }
                }
                broken
                    .into_iter()
                    .for_each(|(row, cause)| refuse(row, cause));
            }
        }
        failures.sort_by_key(|failure| failure.row);
        Ok((cells, failures))
    }

    #[inline]
    fn breaks_row(&self, cell: &[u8]) -> Option<&'static str> {
        let delimiter = self.dialect.separators[0];
        if !cell.iter().fold(false, |any, &byte| {
            any | (byte == delimiter) | (byte == b'\n') | (byte == b'\r')
        }) {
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

    fn punctuation(&self) -> (&[u8], u8, &[u8]) {
        (b"", self.dialect.separators[0], b"\n")
    }

    fn cells(&self, array: &ArrayRef, field: &Field) -> Result<Cells> {
        let (cells, failures) = self.print(array, &field.ty)?;
        failures
            .first()
            .map_or(Ok(cells), |failure| Err(Error::data(&failure.reason)))
    }
}
