//! Hive's delimited text, read as its `LazySimpleSerDe` reads it.

mod dialect;
mod values;
mod write;

use arrow_array::ArrayRef;
pub use write::{HiveLines, unwritable};

use self::dialect::{Dialect, stored_field};
use self::values::{Reader, is_moment};
use super::bitmask::{ABSENT, Marks};
use super::grid::Grid;
use super::lines::lines;
use super::reader::Grammar;
use super::scan::{Body, Fault, Piece, Rows};
use super::views::Views;
use crate::format::ReadOptions;
use crate::lanes::Padded;
use crate::value::{Flaw, Schema, Type, Value, Zone, build, convert};
use crate::{Error, Result};

/// An opened file of Hive text.
pub struct Hive {
    body: Body,
    dialect: Dialect,
}

impl Hive {
    pub fn open(mut body: Body, options: &ReadOptions) -> Result<Self> {
        let declared = options
            .declared
            .as_ref()
            .map_or(&[][..], Schema::data_fields);
        if declared.is_empty() {
            return Err(Error::usage(
                "Hive text does not name its columns; declare them with --schema 'id INT, name STRING' \
                 or --schema @table.sql",
            ));
        }
        body.schema = Schema::new(declared.iter().map(stored_field).collect());
        Ok(Self {
            body,
            dialect: Dialect::new(options, declared.iter().map(|field| &field.ty))?,
        })
    }

    /// Converts a whole flat column, if each cell is NULL or in its plain form, as Hive writes it.
    fn plain_column(
        &self,
        piece: &Piece<Grid>,
        column: usize,
        ty: &Type,
    ) -> Result<Option<ArrayRef>> {
        if ty.is_nested() || *ty == Type::Binary {
            return Ok(None);
        }
        let cells = || piece.rows.spans(column..column + 1);
        let text = piece.text.as_slice();
        let (is_string, is_date) = (ty.is_string(), *ty == Type::Date);
        let is_time = is_date || matches!(ty, Type::Timestamp(_));
        let mut views = Views::new(&piece.text, cells());
        let may_be_null = |null: &String| {
            null.bytes()
                .next()
                .is_some_and(|first| views.any_starts_with(first))
        };
        // A date of ten bytes either has Hive's form, or fails to convert.
        if views.has_nulls()
            || self.dialect.escape.is_some()
            || self.dialect.nulls.iter().any(may_be_null)
            || is_time && !(is_date && views.all_have_length(10))
        {
            for (row, cell) in cells().enumerate() {
                match text.get(cell) {
                    Some(stored) if self.dialect.is_null(stored) => views.set_null(row),
                    Some([]) if is_string => views.set(row, b""),
                    None | Some([]) => {}
                    Some(stored) if is_time && !is_moment(stored, ty) => return Ok(None),
                    Some(stored) if self.dialect.escape.is_some() => {
                        views.set(row, &self.dialect.unescape(stored))
                    }
                    Some(_) => {}
                }
            }
        }
        let converted = convert(&views.into_strings(), &Type::String, ty, &Zone::default())?;
        Ok(converted.failures.is_empty().then_some(converted.array))
    }
}

impl Grammar for Hive {
    type Cells = Grid;

    const HAS_FLAWS: bool = true;

    fn body(&self) -> &Body {
        &self.body
    }

    fn cut(&self, text: Padded, stop: usize, rows: &mut Rows<Grid>) -> Result<usize, Fault> {
        let text = text.text();
        let (width, delimiter) = (self.body.schema.fields.len(), self.dialect.separators[0]);
        let escapes_delimiter = |escape| memchr::memmem::find(text, &[escape, delimiter]).is_some();
        if !self.dialect.escape.is_some_and(escapes_delimiter)
            && let Some(used) = rows.scan(
                text,
                stop,
                Marks {
                    delimiter,
                    quote: ABSENT,
                },
                width,
            )
        {
            return Ok(used);
        }
        rows.reset(width);
        let mut used = 0;
        for (line, next) in lines(text, stop) {
            let mut start = line.start;
            for cell in self.dialect.split(&text[line.clone()], 0).take(width) {
                rows.cells.ends.push((start + cell.len()) as u32);
                start += cell.len() + 1;
            }
            // A delimiter that only ends the line hides nothing.
            if start < line.end {
                rows.cells
                    .surplus
                    .push((rows.starts.len(), start..line.end));
            }
            rows.push(line.start);
            used = next;
        }
        Ok(used)
    }

    fn column(
        &self,
        piece: &Piece<Grid>,
        column: usize,
        position: usize,
        flaws: &mut Vec<Flaw>,
    ) -> Result<ArrayRef> {
        let ty = &self.body.schema.fields[column].ty;
        if let Some(array) = self.plain_column(piece, column, ty)? {
            return Ok(array);
        }
        let value = |(row, cell)| {
            let Some(stored) = piece.text.get::<std::ops::Range<usize>>(cell) else {
                return Value::Null;
            };
            let (value, flawed) = Reader::cell(&self.dialect, stored, ty);
            if flawed {
                flaws.push(Flaw {
                    row,
                    column: Some(position),
                    raw: stored.to_vec(),
                });
            }
            value
        };
        let values: Vec<_> = piece
            .rows
            .spans(column..column + 1)
            .enumerate()
            .map(value)
            .collect();
        build(ty, &values)
    }

    fn surplus(&self, piece: &Piece<Grid>) -> Vec<Flaw> {
        let flaw = |(row, surplus): &(usize, std::ops::Range<usize>)| Flaw {
            row: *row,
            column: None,
            raw: piece.text[surplus.clone()].to_vec(),
        };
        piece.rows.cells.surplus.iter().map(flaw).collect()
    }
}
