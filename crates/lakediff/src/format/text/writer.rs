//! What the text writers share: columns are printed one at a time, and then woven into lines.

use std::io::Write;

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{Array, ArrayRef, StringArray};
use arrow_buffer::ScalarBuffer;

use super::codec::Encoder;
use crate::format::{FileWriter, WriteOptions};
use crate::value::{Batch, Field, Schema, Type, Value, Zone, convert, plain};
use crate::{Context, Error, Result};

/// How a format prints its rows.
pub trait Lines: Send {
    /// What comes before the first row.
    fn start(&self, _fields: &[Field]) -> Vec<u8> {
        Vec::new()
    }

    /// What comes after the last row.
    fn end(&self) -> Vec<u8> {
        Vec::new()
    }

    /// What comes before, between and after the cells of a row.
    fn punctuation(&self) -> (&[u8], u8, &[u8]);

    fn cells(&self, array: &ArrayRef, field: &Field) -> Result<Cells>;
}

/// A cell of up to this many bytes is copied as one block, with whatever follows it.
const BLOCK: usize = 32;
/// The size of a batch is only guessed, and one long value in a dictionary inflates the guess.
const MOST_RESERVED: usize = 16 << 20;

/// The printed cells of a column.
#[derive(Default)]
pub struct Cells {
    text: Vec<u8>,
    ends: Vec<usize>,
    /// For a dictionary, the cell of each row.
    keys: Option<ScalarBuffer<i32>>,
}

impl Cells {
    /// The strings as they are. A NULL is whatever its slot holds.
    pub fn of(strings: &StringArray) -> Self {
        let offsets = strings.value_offsets();
        let span = offsets[0] as usize..offsets[strings.len()] as usize;
        let ends = offsets[1..].iter().map(|end| *end as usize - span.start);
        let ends = ends.collect();
        let text = strings.value_data()[span].to_vec();
        Self {
            text,
            ends,
            keys: None,
        }
    }

    /// All cells, with nothing between them.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// Adds the cell that `print` appends, and gives it back.
    #[inline]
    pub fn push(&mut self, print: impl FnOnce(&mut Vec<u8>)) -> &[u8] {
        let start = self.text.len();
        print(&mut self.text);
        self.ends.push(self.text.len());
        &self.text[start..]
    }

    #[inline]
    fn append(&self, row: usize, out: &mut Vec<u8>) {
        let row = self.keys.as_ref().map_or(row, |keys| keys[row] as usize);
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        let length = self.ends[row] - start;
        match self.text[start..].first_chunk::<BLOCK>() {
            Some(block) if length <= BLOCK => {
                out.extend_from_slice(block);
                out.truncate(out.len() - BLOCK + length);
            }
            _ => out.extend_from_slice(&self.text[start..][..length]),
        }
    }
}

/// The keys and the values of a dictionary that is cheaper to print than its rows.
pub fn repeated(array: &ArrayRef) -> Option<(&ScalarBuffer<i32>, &ArrayRef)> {
    let dictionary = array.as_dictionary_opt::<Int32Type>()?;
    let is_cheaper = dictionary.values().len() <= array.len() && array.null_count() == 0;
    is_cheaper.then(|| (dictionary.keys().values(), dictionary.values()))
}

/// The plain text of each value, with instants on the wall clock of `zone`.
pub fn strings(array: &ArrayRef, ty: &Type, zone: &Zone) -> Result<StringArray> {
    if *ty == Type::Binary {
        let values = (0..array.len()).map(|row| Value::at(array, ty, row));
        return Ok(values
            .map(|value| (value != Value::Null).then(|| value.text(ty)))
            .collect());
    }
    let to = if ty.is_string() { ty } else { &Type::String };
    Ok(plain(&convert(array, ty, to, zone)?.array, to)?
        .as_string()
        .clone())
}

/// A text file being written.
pub struct TextWriter<L> {
    lines: L,
    fields: Vec<Field>,
    out: Encoder,
}

impl<L: Lines + 'static> TextWriter<L> {
    pub fn create(
        out: Box<dyn Write + Send>,
        lines: L,
        schema: &Schema,
        options: &WriteOptions,
    ) -> Result<Box<dyn FileWriter>> {
        if super::codec::encoding(b"", options.read.encoding.as_deref())?.0 != encoding_rs::UTF_8 {
            return Err(Error::unsupported(
                "text is written only in UTF-8, and this table has another encoding",
            ));
        }
        let mut out = Encoder::new(out, options.compression.as_deref())?;
        out.write_all(&lines.start(&schema.fields))?;
        Ok(Box::new(Self {
            lines,
            fields: schema.fields.clone(),
            out,
        }))
    }
}

impl<L: Lines> FileWriter for TextWriter<L> {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        let print = |(array, field): (&ArrayRef, &Field)| {
            // A value that cannot be printed may be one that no row has.
            let shared = repeated(array).and_then(|(keys, values)| {
                let keys = Some(keys.clone());
                Some(Cells {
                    keys,
                    ..self.lines.cells(values, field).ok()?
                })
            });
            let cells = shared.map_or_else(|| self.lines.cells(array, field), Ok);
            let mut cells = cells.at(format_args!("column {}", field.name))?;
            cells.text.extend([0; BLOCK]);
            Ok(cells)
        };
        let columns: Vec<_> = batch
            .columns
            .iter()
            .zip(&self.fields)
            .map(print)
            .collect::<Result<_>>()?;
        let (before, between, after) = self.lines.punctuation();
        let length = |cells: &Cells| (cells.text.len() / cells.ends.len().max(1) + 2) * batch.rows;
        let mut text =
            Vec::with_capacity(columns.iter().map(length).sum::<usize>().min(MOST_RESERVED));
        for row in 0..batch.rows {
            before.iter().for_each(|&byte| text.push(byte));
            for (index, cells) in columns.iter().enumerate() {
                if index > 0 {
                    text.push(between);
                }
                cells.append(row, &mut text);
            }
            after.iter().for_each(|&byte| text.push(byte));
        }
        Ok(self.out.write_all(&text)?)
    }

    fn buffered(&self) -> usize {
        0
    }

    fn written(&self) -> u64 {
        self.out.written()
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.out.write_all(&self.lines.end())?;
        Ok(self.out.finish()?)
    }
}
