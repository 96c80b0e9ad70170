//! Writes Parquet files. The library writes headers and the footer, and the pages are made here:
//! its Arrow writer has no INT96, and hashes every row of a dictionary again.

mod bounds;
mod chunk;
mod dictionary;
mod footer;
mod misfits;
mod plain;
mod runs;
mod schema;
mod shred;

use std::io::Write;
use std::sync::{Arc, Mutex};

use arrow_array::ArrayRef;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;

use self::chunk::Chunk;
use super::codec::Codec;
use super::spark;
use crate::format::{FileWriter, WriteOptions};
use crate::runtime::lock;
use crate::value::{BATCH_ROWS, Batch, Converted, Failure, Field, Schema, Type};
use crate::{Context, Result};

/// A row group ends at either size. It is the unit that readers share out and hold in memory.
const GROUP_ROWS: usize = 512 << 10;
const GROUP_BYTES: usize = 64 << 20;

/// Starts a file.
pub fn create(
    out: Box<dyn Write + Send>,
    schema: &Schema,
    options: &WriteOptions,
) -> Result<Box<dyn FileWriter>> {
    let codec = Codec::named(options.compression.as_deref())?;
    let (root, leaves) = schema::build(&schema.fields, options.parquet)?;
    let properties = WriterProperties::builder()
        .set_created_by(format!("lakediff version {}", env!("CARGO_PKG_VERSION")))
        .set_key_value_metadata(Some(spark::properties(&schema.fields)));
    let file =
        SerializedFileWriter::new(footer::Output::new(out), root, Arc::new(properties.build()))?;
    let columns = file.schema_descr().columns().iter().zip(leaves);
    let chunks = columns
        .map(|(column, stored)| Chunk::new(column.clone(), stored, codec))
        .collect();
    Ok(Box::new(Writer {
        file: Arc::new(Mutex::new(file)),
        fields: schema.fields.clone(),
        options: options.clone(),
        chunks,
        rows: 0,
    }))
}

/// The values of a column that a file would not give back exactly.
pub fn unwritable(array: &ArrayRef, ty: &Type, options: &WriteOptions) -> Result<Vec<Failure>> {
    Ok(misfits::admit(array, ty, options)?.failures)
}

type Output = SerializedFileWriter<footer::Output>;

struct Writer {
    file: Arc<Mutex<Output>>,
    fields: Vec<Field>,
    options: WriteOptions,
    /// One for each leaf.
    chunks: Vec<Chunk>,
    /// The rows in the open row group.
    rows: usize,
}

impl FileWriter for Writer {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        let admit = |(array, Field { name, ty }): (&ArrayRef, &Field)| {
            let admitted = misfits::admit(array, ty, &self.options).and_then(Converted::whole);
            admitted.at(format_args!("column {name}"))
        };
        let columns = batch
            .columns
            .iter()
            .zip(&self.fields)
            .map(admit)
            .collect::<Result<Vec<_>>>()?;
        // Pages end only between slices, so those of wide rows are short.
        let size: usize = columns
            .iter()
            .map(|array| array.get_buffer_memory_size())
            .sum();
        let step = (batch.rows / size.div_ceil(GROUP_BYTES).max(1)).clamp(1, BATCH_ROWS);
        for start in (0..batch.rows).step_by(step) {
            let rows = step.min(batch.rows - start);
            let mut leaves = Vec::with_capacity(self.chunks.len());
            for (array, field) in columns.iter().zip(&self.fields) {
                shred::shred(&array.slice(start, rows), &field.ty, &mut leaves)?;
            }
            self.chunks
                .iter_mut()
                .zip(leaves)
                .try_for_each(|(chunk, leaf)| chunk.write(leaf))?;
            self.rows += rows;
            if self.rows >= GROUP_ROWS || self.buffered() >= GROUP_BYTES {
                self.flush()?;
            }
        }
        Ok(())
    }

    fn buffered(&self) -> usize {
        self.chunks.iter().map(Chunk::memory).sum()
    }

    fn written(&self) -> u64 {
        lock(&self.file).bytes_written() as u64
    }

    fn flush(&mut self) -> Result<()> {
        let rows = std::mem::take(&mut self.rows);
        if rows == 0 {
            return Ok(());
        }
        let chunks = self.chunks.iter_mut().map(|chunk| chunk.close(rows));
        let chunks = chunks.collect::<Result<Vec<_>>>()?;
        let mut file = lock(&self.file);
        let mut group = file.next_row_group()?;
        for (bytes, closed) in chunks {
            group.append_column(&bytes, closed)?;
        }
        group.close()?;
        Ok(())
    }

    fn fork(&self) -> Option<Box<dyn FileWriter>> {
        Some(Box::new(Self {
            file: self.file.clone(),
            fields: self.fields.clone(),
            options: self.options.clone(),
            chunks: self.chunks.iter().map(Chunk::emptied).collect(),
            rows: 0,
        }))
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.flush()?;
        footer::finish(&mut lock(&self.file))
    }
}
