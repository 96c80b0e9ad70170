//! Reads any column through the library's Arrow reader: nested ones, and the rarer encodings.

use std::cell::RefCell;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, ListArray, MapArray, StructArray};
use arrow_schema::{DataType, Field, FieldRef, Fields};
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups, RowSelection};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels};
use parquet::column::page::{PageIterator, PageReader};
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};

use super::columns::Column;
use super::leaf::Leaf;
use super::pages::Pages;
use crate::Result;

/// A position in the chunks of a column.
pub struct GeneralReader<'a> {
    leaves: &'a [Leaf],
    batches: ParquetRecordBatchReader,
}

/// The chunks of one column of one row group, as the library asks for them.
pub struct Chunks<'a> {
    pub metadata: &'a ParquetMetaData,
    pub group: &'a RowGroupMetaData,
    pub pages: RefCell<Vec<Option<Pages>>>,
}

impl<'a> GeneralReader<'a> {
    pub fn new(
        column: &'a Column,
        chunks: &Chunks,
        batch_rows: usize,
        rows: Option<&[u32]>,
    ) -> Result<Self> {
        // Views leave strings in their pages, which a few picked rows should not keep in memory.
        let name = column.schema.root_schema().get_fields()[0].name();
        let hint = Fields::from(vec![Field::new(name, with_views(&column.physical), true)]);
        let hint = rows.is_none().then_some(&hint);
        let levels = parquet_to_arrow_field_levels(&column.schema, ProjectionMask::all(), hint)?;
        let selection = rows.map(|rows| {
            let ranges = rows.iter().map(|&row| row as usize..row as usize + 1);
            RowSelection::from_consecutive_ranges(ranges, chunks.num_rows())
        });
        let batches = ParquetRecordBatchReader::try_new_with_row_groups(
            &levels, chunks, batch_rows, selection,
        )?;
        Ok(Self {
            leaves: &column.leaves,
            batches,
        })
    }

    /// The next batch, which must have `count` rows.
    pub fn read(&mut self, count: usize) -> Result<ArrayRef> {
        match self.batches.next().transpose()? {
            Some(batch) if batch.num_rows() == count => {
                decode(batch.column(0), &mut self.leaves.iter())
            }
            _ => Err(super::miscounted()),
        }
    }
}

fn with_views(physical: &DataType) -> DataType {
    let inner = |field: &FieldRef| retyped(field, with_views(field.data_type()));
    match physical {
        DataType::Utf8 => DataType::Utf8View,
        DataType::List(item) => DataType::List(inner(item)),
        DataType::Map(entries, sorted) => DataType::Map(inner(entries), *sorted),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(inner).collect()),
        other => other.clone(),
    }
}

fn retyped(field: &Field, form: DataType) -> FieldRef {
    Arc::new(field.clone().with_data_type(form))
}

/// Turns the physical values at the leaves of `array` into logical ones.
fn decode(array: &ArrayRef, leaves: &mut std::slice::Iter<Leaf>) -> Result<ArrayRef> {
    let retype = |field: &FieldRef, child: &ArrayRef| retyped(field, child.data_type().clone());
    Ok(match array.data_type() {
        DataType::List(_) => {
            let (field, offsets, items, nulls) = array.as_list::<i32>().clone().into_parts();
            let items = decode(&items, leaves)?;
            Arc::new(ListArray::try_new(
                retype(&field, &items),
                offsets,
                items,
                nulls,
            )?)
        }
        DataType::Map(..) => {
            let (field, offsets, entries, nulls, sorted) = array.as_map().clone().into_parts();
            let entries = decode(&(Arc::new(entries) as ArrayRef), leaves)?;
            let (field, entries) = (retype(&field, &entries), entries.as_struct().clone());
            Arc::new(MapArray::try_new(field, offsets, entries, nulls, sorted)?)
        }
        DataType::Struct(_) => {
            let (fields, children, nulls) = array.as_struct().clone().into_parts();
            let children = children.iter().map(|child| decode(child, leaves));
            let children = children.collect::<Result<Vec<_>>>()?;
            let fields: Fields = fields
                .iter()
                .zip(&children)
                .map(|(field, child)| retype(field, child))
                .collect();
            Arc::new(StructArray::try_new(fields, children, nulls)?)
        }
        _ => leaves
            .next()
            .expect("a leaf for each array")
            .decode(array.clone())?,
    })
}

impl RowGroups for Chunks<'_> {
    fn num_rows(&self) -> usize {
        self.group.num_rows() as usize
    }

    fn column_chunks(&self, leaf: usize) -> ParquetResult<Box<dyn PageIterator>> {
        Ok(Box::new(OneChunk(self.pages.borrow_mut()[leaf].take())))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.group))
    }

    fn metadata(&self) -> &ParquetMetaData {
        self.metadata
    }
}

struct OneChunk(Option<Pages>);

impl Iterator for OneChunk {
    type Item = ParquetResult<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(Ok(Box::new(self.0.take()?)))
    }
}

impl PageIterator for OneChunk {}
