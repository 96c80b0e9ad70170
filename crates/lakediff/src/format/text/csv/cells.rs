//! Turns the stored cells of a piece into columns.

use std::ops::Range;

use arrow_array::ArrayRef;

use super::Csv;
use crate::Result;
use crate::format::text::grid::{Grid, Quoting};
use crate::format::text::scan::{Piece, Scan};
use crate::format::text::views::Views;

impl Csv {
    /// Whether a cell that does not start with a quote is its own content.
    pub(super) fn is_literal(&self) -> bool {
        self.syntax.escape.is_none() && !self.syntax.padded && self.nulls.is_empty()
    }

    /// One column, as strings.
    #[inline(never)]
    pub(super) fn strings(&self, piece: &Piece<Grid>, column: usize) -> Result<ArrayRef> {
        let cells = || piece.rows.spans(column..column + 1);
        let text = piece.text.as_slice();
        let is_simple = self.is_literal() && piece.rows.cells.quoting <= Quoting::Outer;
        let quote = self.syntax.marks().quote;
        // Most columns have quotes in every row or in none.
        let all_quoted = is_simple && cells().all(|cell| text[cell.start] == quote);
        let mut views = match all_quoted {
            true => Views::new(
                &piece.text,
                cells().map(|cell| cell.start + 1..cell.end - 1),
            ),
            false => Views::new(&piece.text, cells()),
        };
        let is_done = match all_quoted {
            true => !views.has_nulls(),
            false => self.is_literal() && !views.any_starts_with(quote),
        };
        let (is_literal, mut scratch) = (self.is_literal(), Vec::new());
        for (row, cell) in cells().enumerate().take_while(|_| !is_done) {
            let cell = &text[cell];
            match cell {
                _ if is_literal && !self.syntax.is_quoted(cell) => {}
                [_, content @ .., _] if is_simple && !content.is_empty() => views.set(row, content),
                _ => match self.value(cell, &mut scratch)? {
                    Some(value) => views.set(row, value),
                    None => views.set_null(row),
                },
            }
        }
        Ok(views.into_strings())
    }

    /// Each span of columns as it is written with the fewest quotes, which is mostly as it is stored.
    pub(super) fn joined(
        &self,
        piece: &Piece<Grid>,
        spans: &[Range<usize>],
    ) -> Result<Vec<ArrayRef>> {
        let (text, rows) = (piece.text.as_slice(), &piece.rows);
        let has_quote =
            |place: Range<usize>| memchr::memchr(self.syntax.marks().quote, &text[place]).is_some();
        let mut quoted_rows = Vec::new();
        if rows.cells.quoting != Quoting::Minimal {
            let lines = rows.spans(0..self.body.schema.fields.len()).enumerate();
            quoted_rows.extend(lines.filter_map(|(row, line)| has_quote(line).then_some(row)));
        }
        let (mut spelled, mut scratch) = (Vec::new(), Vec::new());
        let mut join = |span: &Range<usize>| {
            let mut views = Views::new(&piece.text, rows.spans(span.clone()));
            for &row in quoted_rows
                .iter()
                .filter(|&&row| has_quote(rows.span(row, span)))
            {
                spelled.clear();
                for column in span.clone() {
                    let cell = &text[rows.span(row, &(column..column + 1))];
                    if let Some(value) = self.value(cell, &mut scratch)? {
                        self.syntax.spell(value, &mut spelled);
                    }
                    spelled.push(self.syntax.delimiter);
                }
                views.set(row, &spelled[..spelled.len() - 1]);
            }
            Ok(views.into_bytes())
        };
        spans.iter().map(&mut join).collect()
    }

    /// The value of a stored cell, or `None` for NULL.
    #[inline]
    fn value<'a>(&self, cell: &'a [u8], scratch: &'a mut Vec<u8>) -> Result<Option<&'a [u8]>> {
        let cell = self.syntax.unpadded(cell);
        let is_null =
            |text: &[u8]| text.is_empty() || self.nulls.iter().any(|null| null.as_bytes() == text);
        let content = self.syntax.content(cell, scratch);
        let is_null = match self.syntax.is_quoted(cell) {
            true => is_null(content) && self.quotes_every_field()?,
            false => is_null(cell),
        };
        Ok((!is_null).then_some(content))
    }

    /// Whether quotes say nothing, so that `""` is NULL. Where the first rows suggest so, the first
    /// `""` starts a search of the whole file, since one bare field would make it the empty string.
    fn quotes_every_field(&self) -> Result<bool> {
        let search = || {
            for split in 0..self.borders.len() {
                let mut scan = Scan::new(self, split, None)?;
                while scan.advance()?.is_some() {
                    let Piece { text, rows } = &scan.piece;
                    let is_quoted = |cell: Range<usize>| {
                        self.syntax.is_quoted(self.syntax.unpadded(&text[cell]))
                    };
                    if !(0..self.body.schema.fields.len())
                        .all(|at| rows.spans(at..at + 1).all(is_quoted))
                    {
                        return Ok(false);
                    }
                }
            }
            Ok(true)
        };
        self.quotes_all.get_or_init(search).clone()
    }
}
