//! Writes CSV. For spreadsheets, text that one would run as a formula gets an apostrophe before it.

use arrow_array::ArrayRef;

use super::syntax::Syntax;
use crate::Result;
use crate::format::WriteOptions;
use crate::format::options::character;
use crate::format::text::bitmask::ABSENT;
use crate::format::text::cells::{Cells, Punctuation, strings};
use crate::format::text::writer::Lines;
use crate::value::{Failure, Field, Type, Zone};

/// Prints rows as CSV.
pub struct CsvLines {
    syntax: Syntax,
    has_header: bool,
    for_spreadsheets: bool,
    zone: Zone,
}

/// The values that a table with a word for NULL, or with no quote, would not give back.
pub fn unwritable(array: &ArrayRef, ty: &Type, options: &WriteOptions) -> Result<Vec<Failure>> {
    let (lines, nulls) = (CsvLines::new(options)?, &options.read.null);
    if nulls.is_empty() && lines.syntax.quote.is_some() {
        return Ok(Vec::new());
    }
    let (mut failures, mut cell) = (Vec::new(), Vec::new());
    for (row, text) in strings(array, ty, &lines.zone)?.iter().enumerate() {
        let Some(text) = text else { continue };
        cell.clear();
        lines.spell(text.as_bytes(), &mut cell);
        let cause = if lines.syntax.is_quoted(&cell) {
            continue;
        } else if text.is_empty() || nulls.iter().any(|null| null == text) {
            "it would be read back as NULL"
        } else if text.bytes().any(|byte| lines.syntax.ends_cell(byte)) {
            "it has the delimiter or a line break, and the table has no quote"
        } else {
            continue;
        };
        let reason = format!("this CSV table cannot hold the value: {cause}");
        failures.push(Failure { row, reason });
    }
    Ok(failures)
}

impl CsvLines {
    pub fn new(options: &WriteOptions) -> Result<Self> {
        let delimiter = character("--delimiter", options.read.delimiter.as_deref(), Some(b','))?;
        Ok(Self {
            syntax: Syntax {
                delimiter: delimiter.unwrap_or(ABSENT),
                quote: character("--quote", options.read.quote.as_deref(), Some(b'"'))?,
                escape: character("--escape", options.read.escape.as_deref(), None)?,
                padded: false,
            },
            // A catalog's table passes over its header, and takes the cells by position.
            has_header: !options.read.no_header || options.read.skip_rows == Some(1),
            for_spreadsheets: options.for_spreadsheets,
            zone: options.zone.clone(),
        })
    }

    fn text(&self, text: &str, ty: &Type, out: &mut Vec<u8>) {
        match self.for_spreadsheets && is_formula(text, ty) {
            true => self.spell(format!("'{text}").as_bytes(), out),
            false => self.spell(text.as_bytes(), out),
        }
    }

    /// Spark does not read a doubled quote where its table has an escape character.
    fn spell(&self, content: &[u8], out: &mut Vec<u8>) {
        let special = |byte: &u8| [self.syntax.quote, self.syntax.escape].contains(&Some(*byte));
        match self.syntax.quote.zip(self.syntax.escape) {
            Some((quote, escape)) if content.iter().any(special) => {
                out.push(quote);
                for byte in content {
                    out.extend(special(byte).then_some(escape));
                    out.push(*byte);
                }
                out.push(quote);
            }
            _ => self.syntax.spell(content, out),
        }
    }
}

fn is_formula(text: &str, ty: &Type) -> bool {
    let is_negative_number = || {
        let digits = text
            .strip_prefix('-')
            .filter(|rest| rest.starts_with(|first: char| first.is_ascii_digit()));
        digits.is_some_and(|digits| digits.replacen(',', ".", 1).parse::<f64>().is_ok())
    };
    (ty.is_string() || *ty == Type::Binary)
        && (text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']))
        && !(matches!(ty, Type::Text(_)) && is_negative_number())
}

impl Lines for CsvLines {
    fn start(&self, fields: &[Field]) -> Vec<u8> {
        let mut line = Vec::new();
        for field in fields.iter().filter(|_| self.has_header) {
            self.text(&field.name, &Type::String, &mut line);
            line.push(self.syntax.delimiter);
        }
        line.last_mut().into_iter().for_each(|last| *last = b'\n');
        line
    }

    fn punctuation(&self) -> Punctuation {
        Punctuation::delimited(self.syntax.delimiter)
    }

    fn cells(&self, array: &ArrayRef, field: &Field) -> Result<Cells> {
        let mut cells = Cells::default();
        for text in &strings(array, &field.ty, &self.zone)? {
            cells.push(|out| {
                text.into_iter()
                    .for_each(|text| self.text(text, &field.ty, out))
            });
        }
        Ok(cells)
    }
}
