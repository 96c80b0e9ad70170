//! Reads the stripes of a file.

use std::io;
use std::ops::Range;

use bytes::Bytes;
use lakediff_orc::{Compression, Metadata, Source, Stripe, StripeReader};

use super::types::field_from_orc;
use crate::Result;
use crate::format::{FileReader, Format, SplitSize, WriteOptions};
use crate::storage::File;
use crate::value::{Batch, Batches, RowIds, Schema, check_columns};

/// Reads the footer of `file`.
pub fn open(file: &File) -> Result<Box<dyn FileReader>> {
    let metadata = Metadata::read(file)?;
    let schema = Schema::new(metadata.fields().iter().map(field_from_orc).collect());
    check_columns(&schema.fields)?;
    Ok(Box::new(Reader {
        file: file.clone(),
        metadata,
        schema,
    }))
}

impl Source for File {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_ranges(&self, ranges: &[Range<u64>]) -> io::Result<Vec<Bytes>> {
        Ok(File::read_ranges(self, ranges)?)
    }
}

struct Reader {
    file: File,
    metadata: Metadata,
    schema: Schema,
}

impl FileReader for Reader {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn is_columnar(&self) -> bool {
        true
    }

    fn write_options(&self) -> Option<WriteOptions> {
        // Whatever reads the codecs that are not written here also reads zlib.
        let codec = self.metadata.compression().unwrap_or(Compression::Zlib);
        let compression = Some(format!("{codec:?}").to_lowercase());
        Some(WriteOptions {
            compression,
            ..WriteOptions::new(Format::Orc)
        })
    }

    fn splits(&self) -> Vec<SplitSize> {
        let size = |stripe: &Stripe| SplitSize {
            bytes: stripe.bytes.end - stripe.bytes.start,
            rows: Some(stripe.rows.into()),
        };
        self.metadata.stripes().iter().map(size).collect()
    }

    fn read<'a>(
        &'a self,
        split: usize,
        columns: &[usize],
        rows: Option<&'a [u32]>,
    ) -> Result<Batches<'a>> {
        let batches = StripeReader::new(&self.file, &self.metadata, split, columns, rows)?;
        let mut done = 0;
        Ok(Box::new(batches.map(move |batch| {
            let batch = batch?;
            let ids = match rows {
                Some(rows) => RowIds::Listed(rows[done..done + batch.rows].to_vec()),
                None => RowIds::From(done as u32),
            };
            done += batch.rows;
            Ok(Batch {
                ids,
                ..Batch::new(batch.columns, batch.rows)
            })
        })))
    }
}
