//! Reads Parquet files, with one split for each row group.
//!
//! Both column readers decode *physical* values, which [`leaf`] then gives their meaning.

mod columns;
mod fetch;
mod flat;
mod footer;
mod general;
mod leaf;
mod pages;
mod plain;
mod rebase;
mod runs;
mod shape;
mod unpack;

use std::sync::Arc;

use arrow_array::ArrayRef;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, RowGroupMetaData};

use self::columns::{Column, Columns};
use self::flat::FlatReader;
use self::general::{Chunks, GeneralReader};
use self::pages::Pages;
use super::Layout;
use super::codec::Codec;
use super::spark::{VERSION_KEY, property};
use crate::format::{FileReader, Format, SplitSize, WriteOptions};
use crate::storage::File;
use crate::syntax::spark::any_type;
use crate::value::{BATCH_ROWS, Batch, Batches, Field, RowIds, Schema, Type};
use crate::{Context, Error, Result, Runtime};

/// Batches of wide rows are cut short at about this size.
const BATCH_BYTES: u64 = 16 << 20;
/// So are those in which one column would leave the processor's cache before it is used.
const COLUMN_BYTES: u64 = 512 << 10;
/// Fewer rows are not worth a batch for the sake of the cache.
const LEAST_ROWS: u64 = 256;
/// The most that is fetched at once: a whole row group of Spark's.
const FETCH_BYTES: u64 = 160 << 20;

/// Reads the footer of `file`.
pub fn open(file: &File, runtime: &Runtime) -> Result<Box<dyn FileReader>> {
    let (metadata, columns) = footer::read(file)?;
    if let Some(group) = metadata
        .row_groups()
        .iter()
        .find(|group| u32::try_from(group.num_rows()).is_err())
    {
        return Err(Error::data(format!(
            "a row group claims {} rows",
            group.num_rows()
        )));
    }
    Ok(Box::new(Reader {
        file: Arc::new(file.clone()),
        budget: (runtime.memory() / 16 / runtime.threads() as u64).clamp(1, FETCH_BYTES),
        columns,
        metadata,
        runtime: runtime.clone(),
    }))
}

struct Reader {
    file: Arc<File>,
    /// The stored bytes that one read may hold.
    budget: u64,
    metadata: ParquetMetaData,
    columns: Arc<Columns>,
    runtime: Runtime,
}

enum ColumnReader<'a> {
    Flat(Box<FlatReader<'a>>),
    General(GeneralReader<'a>),
}

impl FileReader for Reader {
    fn schema(&self) -> &Schema {
        &self.columns.schema
    }

    fn splits(&self) -> Vec<SplitSize> {
        let size = |group: &RowGroupMetaData| SplitSize {
            bytes: total_size(
                group
                    .columns()
                    .iter()
                    .map(ColumnChunkMetaData::compressed_size),
            ),
            rows: Some(group.num_rows() as u64),
        };
        self.metadata.row_groups().iter().map(size).collect()
    }

    fn is_columnar(&self) -> bool {
        true
    }

    fn write_options(&self) -> Option<WriteOptions> {
        let chunk = self
            .metadata
            .row_groups()
            .iter()
            .flat_map(RowGroupMetaData::columns)
            .next();
        let codec = chunk.and_then(|chunk| Codec::of(chunk.compression()));
        let footer = self.metadata.file_metadata();
        let parquet = Layout::from_schema(footer.schema_descr());
        let mut leaves = footer.schema_descr().columns().iter();
        let odd_leaf = leaves
            .find(|leaf| !parquet.repeats(leaf))
            .map(|leaf| leaf.path().parts()[0].clone());
        // Only Spark's intervals are written, and Spark's files say that they are.
        let is_foreign = |field: &&Field| {
            any_type(&field.ty, &|ty| *ty == Type::Interval)
                && property(footer, VERSION_KEY).is_none()
        };
        Some(WriteOptions {
            unmatched: odd_leaf.or(self
                .schema()
                .fields
                .iter()
                .find(is_foreign)
                .map(|field| field.name.clone())),
            compression: codec.map(|codec| codec.name().to_owned()),
            parquet,
            ..WriteOptions::new(Format::Parquet)
        })
    }

    fn read<'a>(
        &'a self,
        split: usize,
        columns: &[usize],
        rows: Option<&'a [u32]>,
    ) -> Result<Batches<'a>> {
        let group = self.metadata.row_group(split);
        let total = rows.map_or(group.num_rows() as usize, <[u32]>::len);
        if total == 0 {
            return Ok(Box::new(std::iter::empty()));
        }
        let chunks = columns
            .iter()
            .flat_map(|&column| self.columns.stored[column].chunks(group));
        let sizes = chunks.clone().map(ColumnChunkMetaData::uncompressed_size);
        let rows_in = |bytes: u64, size: u64| bytes * group.num_rows() as u64 / size.max(1);
        let batch_rows = rows_in(BATCH_BYTES, total_size(sizes.clone()))
            .min(rows_in(COLUMN_BYTES, total_size(sizes.max().into_iter())).max(LEAST_ROWS));
        let batch_rows = (batch_rows as usize).clamp(1, BATCH_ROWS.min(total));

        let fetched = fetch::fetch(&self.file, chunks.clone(), self.budget)?;
        let mut pages = chunks.zip(fetched).map(|(chunk, bytes)| {
            pages::open(chunk, bytes, group.num_rows() as usize, &self.runtime)
        });
        let mut readers = Vec::with_capacity(columns.len());
        for &index in columns {
            let (name, column) = (
                &self.schema().fields[index].name,
                &self.columns.stored[index],
            );
            let pages = pages
                .by_ref()
                .take(column.leaves.len())
                .collect::<Result<_, _>>();
            let reader = pages
                .map_err(Error::from)
                .and_then(|pages| self.column_reader(column, group, pages, batch_rows, rows));
            readers.push((name, reader.at(format_args!("column {name}"))?));
        }

        Ok(Box::new((0..total).step_by(batch_rows).map(move |start| {
            let count = batch_rows.min(total - start);
            let picked = rows.map(|rows| &rows[start..start + count]);
            let read = |(name, reader): &mut (_, ColumnReader)| {
                reader.read(count, picked).at(format_args!("column {name}"))
            };
            let columns = match start + count == total {
                // A few rows of a wide table then take the pages of one column at a time.
                true => readers
                    .drain(..)
                    .map(|mut it| read(&mut it))
                    .collect::<Result<_>>(),
                false => readers.iter_mut().map(read).collect(),
            };
            Ok(Batch {
                ids: picked.map_or(RowIds::From(start as u32), |ids| {
                    RowIds::Listed(ids.to_vec())
                }),
                ..Batch::new(columns?, count)
            })
        })))
    }
}

impl Reader {
    fn column_reader<'a>(
        &self,
        column: &'a Column,
        group: &RowGroupMetaData,
        mut pages: Vec<Pages>,
        batch_rows: usize,
        rows: Option<&[u32]>,
    ) -> Result<ColumnReader<'a>> {
        let first = &column.chunks(group)[0];
        if first.column_descr().max_rep_level() == 0 && first.num_values() != group.num_rows() {
            return Err(miscounted());
        }
        if flat::suits(column, first) {
            let reader = FlatReader::new(column, pages.remove(0), group.num_rows() as usize);
            return Ok(ColumnReader::Flat(Box::new(reader)));
        }
        let pages = pages.into_iter().map(Some).collect::<Vec<_>>().into();
        let chunks = Chunks {
            metadata: &self.metadata,
            group,
            pages,
        };
        GeneralReader::new(column, &chunks, batch_rows, rows).map(ColumnReader::General)
    }
}

impl ColumnReader<'_> {
    fn read(&mut self, count: usize, picked: Option<&[u32]>) -> Result<ArrayRef> {
        match (self, picked) {
            (Self::Flat(reader), None) => reader.read(count),
            (Self::Flat(reader), Some(rows)) => reader.pick(rows),
            (Self::General(reader), _) => reader.read(count),
        }
    }
}

/// Adds up sizes from a footer, which may be corrupt.
fn total_size(sizes: impl Iterator<Item = i64>) -> u64 {
    sizes.map(|size| size.clamp(0, 1 << 40) as u64).sum()
}

fn short_page() -> Error {
    Error::data("a page ends before its values do")
}

fn miscounted() -> Error {
    Error::data("the pages do not hold the rows that the footer counts")
}
