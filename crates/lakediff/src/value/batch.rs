//! The rows that pass between readers, the engine and writers.

use arrow_array::{Array, ArrayRef, BooleanArray, UInt32Array};
use arrow_select::filter::{FilterBuilder, prep_null_mask_filter};
use arrow_select::take::take;

use crate::Result;

/// The rows that readers aim to put in a batch: a few columns of it fit the processor's cache.
pub const BATCH_ROWS: usize = 8192;

/// The batches of one split, in order.
pub type Batches<'a> = Box<dyn Iterator<Item = Result<Batch>> + 'a>;

/// Some rows of some columns. Each column is in a form that its [`Type`](super::Type) admits.
#[derive(Clone, Debug)]
pub struct Batch {
    pub columns: Vec<ArrayRef>,
    /// The number of rows, which a batch of no columns has too.
    pub rows: usize,
    pub ids: RowIds,
    /// Text that the columns do not show, in row order.
    pub flaws: Vec<Flaw>,
}

/// Names the rows of a batch, so that they can be read again.
///
/// Ids rise within a split. What they count is up to the format: rows in ORC, bytes in plain text.
#[derive(Clone, Debug)]
pub enum RowIds {
    /// Consecutive ids, starting with this one.
    From(u32),
    /// One id for each row.
    Listed(Vec<u32>),
}

/// What Hive passes over in a text table: a malformed cell, or fields after the last column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flaw {
    /// The row's position in the batch.
    pub row: usize,
    /// The position in the batch of the column that reads as NULL, or `None` for surplus fields.
    pub column: Option<usize>,
    /// The bytes as stored.
    pub raw: Vec<u8>,
}

impl Flaw {
    /// The same flaw in a batch of only these of its batch's columns, unless its own is left out.
    pub fn among(&self, columns: &[usize]) -> Option<Self> {
        let column = match self.column {
            Some(own) => Some(columns.iter().position(|column| *column == own)?),
            None => None,
        };
        Some(Self {
            column,
            ..self.clone()
        })
    }
}

impl Batch {
    /// A batch whose rows are numbered from 0.
    pub fn new(columns: Vec<ArrayRef>, rows: usize) -> Self {
        Self {
            columns,
            rows,
            ids: RowIds::From(0),
            flaws: Vec::new(),
        }
    }

    /// The rows where `keep` is true, with their ids and flaws.
    pub fn filter(&self, keep: &BooleanArray) -> Result<Self> {
        if keep.true_count() == self.rows {
            return Ok(self.clone());
        }
        let keep = match keep.null_count() {
            0 => keep.clone(),
            _ => prep_null_mask_filter(keep),
        };
        let rows: Vec<_> = keep.values().set_indices_u32().collect();
        let predicate = FilterBuilder::new(&keep).optimize().build();
        let columns = self.columns.iter().map(|column| predicate.filter(column));
        Ok(self.with_rows(columns.collect::<Result<_, _>>()?, &rows))
    }

    /// The rows at these positions, with their ids and flaws.
    pub fn take(&self, rows: &[u32]) -> Result<Self> {
        let indices = UInt32Array::from(rows.to_vec());
        let columns = self
            .columns
            .iter()
            .map(|column| take(column, &indices, None));
        Ok(self.with_rows(columns.collect::<Result<_, _>>()?, rows))
    }

    fn with_rows(&self, columns: Vec<ArrayRef>, rows: &[u32]) -> Self {
        let mut flaws = Vec::new();
        if !self.flaws.is_empty() {
            for (row, &old) in rows.iter().enumerate() {
                let first = self.flaws.partition_point(|flaw| flaw.row < old as usize);
                let own = self.flaws[first..]
                    .iter()
                    .take_while(|flaw| flaw.row == old as usize);
                flaws.extend(own.map(|flaw| Flaw {
                    row,
                    ..flaw.clone()
                }));
            }
        }
        Self {
            columns,
            rows: rows.len(),
            ids: RowIds::Listed(rows.iter().map(|&row| self.ids.get(row as usize)).collect()),
            flaws,
        }
    }
}

impl RowIds {
    /// The id of the row at this position of the batch.
    #[inline]
    pub fn get(&self, row: usize) -> u32 {
        match self {
            Self::From(first) => first + row as u32,
            Self::Listed(ids) => ids[row],
        }
    }
}
