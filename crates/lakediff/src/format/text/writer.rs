//! What the text writers share: columns are printed one at a time, and then woven into lines.

use std::borrow::Cow;
use std::io::Write;
use std::sync::{Arc, Weak};

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{Array, ArrayRef};

use super::cells::{Cells, Punctuation, weave};
use super::codec::Encoder;
use crate::format::{FileWriter, WriteOptions};
use crate::value::{Batch, Field, Schema};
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

    fn punctuation(&self) -> Punctuation;

    fn cells(&self, array: &ArrayRef, field: &Field) -> Result<Cells>;
}

/// The keys and the values of a dictionary without NULLs.
pub fn repeated(array: &ArrayRef) -> Option<(&[i32], &ArrayRef)> {
    let dictionary = array.as_dictionary_opt::<Int32Type>()?;
    (array.null_count() == 0).then(|| (&dictionary.keys().values()[..], dictionary.values()))
}

/// The dictionaries of a column that are still in use. Each thread that writes brings its own.
#[derive(Default)]
struct Dictionaries(Vec<Dictionary>);

struct Dictionary {
    values: Weak<dyn Array>,
    /// The rows that have come with it.
    rows: usize,
    /// Its cells once they were tried, if all can be printed.
    cells: Option<Option<Cells>>,
}

impl Dictionaries {
    const MOST: usize = 64;

    /// The cells of `values`, once so many rows have had them that printing them all is cheaper.
    fn cells(
        &mut self,
        values: &ArrayRef,
        rows: usize,
        print: impl Fn(&ArrayRef) -> Result<Cells>,
    ) -> Option<&Cells> {
        let (known, weak) = (&mut self.0, Arc::downgrade(values));
        known.retain(|it| it.values.strong_count() > 0);
        let at = known
            .iter()
            .position(|it| it.values.ptr_eq(&weak))
            .unwrap_or_else(|| {
                known.truncate(Self::MOST - 1);
                known.insert(
                    0,
                    Dictionary {
                        values: weak,
                        rows: 0,
                        cells: None,
                    },
                );
                0
            });
        let own = &mut known[at];
        own.rows += rows;
        (own.rows >= values.len()).then_some(())?;
        // A value that cannot be printed may be one that no row has.
        own.cells.get_or_insert_with(|| print(values).ok()).as_ref()
    }

    fn size(&self) -> usize {
        let printed = self.0.iter().filter_map(|it| it.cells.as_ref()?.as_ref());
        printed.map(Cells::size).sum()
    }
}

/// A text file being written.
pub struct TextWriter<L> {
    lines: L,
    fields: Vec<Field>,
    out: Encoder,
    dictionaries: Vec<Dictionaries>,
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
            dictionaries: schema
                .fields
                .iter()
                .map(|_| Dictionaries::default())
                .collect(),
        }))
    }
}

impl<L: Lines> FileWriter for TextWriter<L> {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        let columns = batch.columns.iter().zip(&self.fields);
        let mut printed = Vec::with_capacity(self.fields.len());
        for ((array, field), known) in columns.zip(&mut self.dictionaries) {
            let print = |array: &ArrayRef| self.lines.cells(array, field).map(Cells::padded);
            if let Some((keys, values)) = repeated(array)
                && let Some(cells) = known.cells(values, batch.rows, print)
            {
                printed.push((Cow::Borrowed(cells), Some(keys)));
            } else {
                let cells = print(array).at(format_args!("column {}", field.name))?;
                printed.push((Cow::Owned(cells), None));
            }
        }
        let columns = Vec::from_iter(printed.iter().map(|(cells, keys)| (&**cells, *keys)));
        let text = weave(&columns, batch.rows, &self.lines.punctuation())?;
        Ok(self.out.write_all(&text)?)
    }

    fn buffered(&self) -> usize {
        self.dictionaries.iter().map(Dictionaries::size).sum()
    }

    fn written(&self) -> u64 {
        self.out.written()
    }

    fn flush(&mut self) -> Result<()> {
        self.dictionaries.fill_with(Dictionaries::default);
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.out.write_all(&self.lines.end())?;
        Ok(self.out.finish()?)
    }
}
