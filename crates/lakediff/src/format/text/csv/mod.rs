//! CSV and TSV, as programs and people save them. Columns are untyped text.

mod borders;
mod cells;
mod detect;
mod header;
mod sample;
mod spelling;
mod syntax;
#[cfg(test)]
mod tests;
mod write;

use std::ops::Range;
use std::sync::OnceLock;

use arrow_array::ArrayRef;
pub use write::{CsvLines, unwritable};

use self::header::Header;
use self::sample::Sample;
use self::syntax::Syntax;
use super::grid::Grid;
use super::reader::{Grammar, Joiner, batches};
use super::scan::{Body, Fault, NOT_UTF8, Piece, Rows, Scan};
use super::source::View;
use crate::Result;
use crate::format::ReadOptions;
use crate::lanes::Padded;
use crate::value::{Batches, Field, Flaw, Schema, Type};

/// The rows that spellings are judged on.
const SAMPLE_ROWS: usize = 4096;

/// An opened CSV file.
pub struct Csv {
    body: Body,
    syntax: Syntax,
    /// The fields in a usual row, and the most in any. Those after the last column are empty.
    width: usize,
    most_fields: usize,
    nulls: Vec<String>,
    /// Whether quoted cells are known to hold line ends.
    multiline: bool,
    /// Whether most of the first rows have quotes that they do not need.
    quotes_much: bool,
    quotes_all: OnceLock<Result<bool>>,
    borders: Vec<Border>,
}

/// Where a split's rows begin.
#[derive(Default)]
struct Border {
    /// As the text after the border tells, if it does.
    local: OnceLock<Result<Option<u64>>>,
    /// As the split before it found.
    followed: OnceLock<u64>,
}

impl Csv {
    /// Finds the dialect and the columns from `text`, which starts the body.
    pub fn open(body: Body, text: &[u8], name: &str, options: &ReadOptions) -> Result<Self> {
        let table = detect::find_table(text, name, options)?;
        let mut csv = Self {
            syntax: table.syntax,
            width: 1,
            most_fields: 1,
            nulls: options.null.clone(),
            multiline: options.multiline,
            quotes_much: false,
            quotes_all: OnceLock::new(),
            borders: (0..body.source.split_count())
                .map(|_| Border::default())
                .collect(),
            body,
        };
        csv.body.notes.extend(title_note(&table.title));
        let sample = Sample::new(csv.syntax, text, table.start, SAMPLE_ROWS);
        let Some(first) = sample.rows(0).next() else {
            return csv.without_rows(text, table.start, options);
        };
        if let Err(error) = str::from_utf8(&text[..first.place().end]) {
            return Err(csv.body.locate(Fault::new(error.valid_up_to(), NOT_UTF8)));
        }
        let header = Header::new(&sample, first, options)?;
        let (first_row, start) = match options.no_header {
            true => (0, table.start),
            false => (first.index + 1, first.place().end),
        };
        let spellings = spelling::spellings(&sample, first_row, &header.names, options)?;
        let fields = header.names.into_iter().zip(spellings);
        csv.body.schema.fields = fields
            .map(|(name, spelling)| Field::new(name, Type::Text(spelling)))
            .collect();
        (csv.width, csv.most_fields) = (header.width, header.most);
        csv.body.start += start as u64;
        csv.body.notes.extend(header.notes);
        if csv.syntax.padded {
            csv.body
                .notes
                .push("the spaces after its delimiters are passed over".to_owned());
        }
        csv.learn_habits(&sample, first_row, text.len());
        Ok(csv)
    }

    /// Takes note of how the rows of `sample`, a text of `length` bytes, are written.
    fn learn_habits(&mut self, sample: &Sample, first_row: usize, length: usize) {
        // Spreadsheets leave such rows behind, but they are also how a row of NULLs is written.
        let last = sample
            .rows(first_row)
            .last()
            .filter(|row| row.place().end == length);
        if last.is_some_and(|row| row.width() > 1 && row.filled() == 0) {
            self.body.notes.push(
                "it ends in bare delimiters, read as rows of NULLs (see --skip-footer)".to_owned(),
            );
        }
        self.multiline |= sample
            .rows(first_row)
            .any(|row| memchr::memchr2(b'\n', b'\r', row.line()).is_some());
        let mut cells = sample
            .rows(0)
            .flat_map(|row| row.stored().take(self.body.schema.fields.len()));
        if !cells.all(|cell| self.syntax.is_quoted(self.syntax.unpadded(cell))) {
            self.quotes_all.get_or_init(|| Ok(false));
        }
        let is_needless = |cell: &[u8]| {
            self.syntax.is_quoted(cell) && !cell.iter().any(|&byte| self.syntax.ends_cell(byte))
        };
        let rows = sample.rows(first_row).take(64);
        self.quotes_much = rows.filter(|row| row.stored().any(is_needless)).count() > 32;
    }

    /// A file in which no row could be found: it is blank, or its first row is broken.
    fn without_rows(mut self, text: &[u8], start: usize, options: &ReadOptions) -> Result<Self> {
        if let Some(at) = text[start..]
            .iter()
            .position(|byte| !byte.is_ascii_whitespace())
        {
            let fault = self.syntax.row(text, start + at, &mut Vec::new()).err();
            return Err(self
                .body
                .locate(fault.unwrap_or(Fault::unfinished(start + at))));
        }
        // Without a header, blank lines are the NULLs of one column.
        if options.no_header && !text.is_empty() {
            let declared = options.declared.as_ref().map(Schema::data_fields);
            let name = declared.map_or(Some("_c0"), |fields| {
                (fields.len() == 1).then(|| &*fields[0].name)
            });
            self.body
                .schema
                .fields
                .extend(name.map(|name| Field::new(name, Type::text())));
        }
        Ok(self)
    }

    fn cut_bytewise(
        &self,
        text: &[u8],
        stop: usize,
        rows: &mut Rows<Grid>,
    ) -> Result<usize, Fault> {
        rows.reset(self.width);
        let (columns, mut start) = (self.body.schema.fields.len(), 0);
        while start < stop {
            let ends = &mut rows.cells.ends;
            let first = ends.len();
            let Some(next) = self.syntax.row(text, start, ends)? else {
                ends.truncate(first);
                break;
            };
            let count = ends.len() - first;
            if columns != 1 && count == 1 && text[start..next].trim_ascii().is_empty() {
                ends.truncate(first);
            } else if columns == 0 || !(columns..=self.most_fields).contains(&count) {
                return Err(self.ragged(start, count));
            } else {
                self.check_unnamed(text, start, &ends[first..])?;
                rows.push(start);
            }
            start = next;
        }
        Ok(start)
    }

    /// Checks that the fields after the last column are empty.
    fn check_unnamed(&self, text: &[u8], start: usize, ends: &[u32]) -> Result<(), Fault> {
        let is_empty = |ends: &[u32]| {
            let cell = text
                .get(ends[0] as usize + 1..ends[1] as usize)
                .unwrap_or_default();
            self.syntax
                .content(cell, &mut Vec::new())
                .trim_ascii()
                .is_empty()
        };
        match ends[self.body.schema.fields.len() - 1..]
            .windows(2)
            .all(is_empty)
        {
            true => Ok(()),
            false => Err(self.ragged(start, ends.len())),
        }
    }

    fn ragged(&self, at: usize, count: usize) -> Fault {
        let columns = self.body.schema.fields.len();
        let way_out = match count < columns {
            true => "the file may be truncated; pass --skip-footer N if it ends with a summary",
            false => "a field may lack its quotes; see also --delimiter, --quote and --skip-rows",
        };
        Fault::new(
            at,
            format!("expected {columns} fields but found {count}; {way_out}"),
        )
    }
}

fn title_note(lines: &[String]) -> Option<String> {
    let first: String = lines.first()?.chars().take(60).collect();
    Some(match lines.len() {
        1 => format!("skipped a title line above the header: {first:?}"),
        count => format!("skipped {count} title lines above the header, from {first:?}"),
    })
}

impl Grammar for Csv {
    type Cells = Grid;

    fn body(&self) -> &Body {
        &self.body
    }

    fn cut(&self, text: Padded, stop: usize, rows: &mut Rows<Grid>) -> Result<usize, Fault> {
        let (text, columns) = (text.text(), self.body.schema.fields.len());
        let has_escape = || {
            self.syntax
                .escape
                .is_some_and(|escape| memchr::memchr(escape, text).is_some())
        };
        if columns > 0
            && !self.syntax.padded
            && !has_escape()
            && let Some(used) = rows.scan(text, stop, self.syntax.marks(), self.width)
        {
            if columns < self.width {
                let mut rows = rows.cells.ends.chunks(self.width).zip(&rows.starts);
                rows.try_for_each(|(ends, &start)| self.check_unnamed(text, start as usize, ends))?;
            }
            return Ok(used);
        }
        self.cut_bytewise(text, stop, rows)
    }

    fn row_length(&self, text: &[u8]) -> Option<usize> {
        let (end, next) = super::lines::first_line(text)?;
        let quote = self.syntax.marks().quote;
        match memchr::memchr2(quote, self.syntax.escape.unwrap_or(quote), &text[..end]) {
            None => Some(next),
            Some(_) => self
                .syntax
                .row(text, 0, &mut Vec::with_capacity(self.width))
                .ok()?,
        }
    }

    fn first_row(&self, view: &View, split: usize) -> Result<u64> {
        self.split_start(view, split)
    }

    fn hand_over(&self, view: &View, next: usize, offset: u64, _: &mut Grid) -> Result<()> {
        self.split_end(view, next, offset)
    }

    fn column(
        &self,
        piece: &Piece<Grid>,
        column: usize,
        _: usize,
        _: &mut Vec<Flaw>,
    ) -> Result<ArrayRef> {
        self.strings(piece, column)
    }

    fn joiner(&self) -> Option<&dyn Joiner> {
        Some(self)
    }
}

impl Joiner for Csv {
    /// Other files would have every row spelled anew, which is slower than hashing its cells.
    fn dialect(&self) -> Option<String> {
        let Syntax {
            delimiter, quote, ..
        } = self.syntax;
        (self.is_literal() && !self.quotes_much).then(|| format!("csv {delimiter} {quote:?}"))
    }

    fn join(&self, split: usize, spans: Vec<Range<usize>>) -> Result<Batches<'_>> {
        let scan = Scan::new(self, split, None)?;
        Ok(batches(scan, move |piece, _| self.joined(piece, &spans)))
    }
}
