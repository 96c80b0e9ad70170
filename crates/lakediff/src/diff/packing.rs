//! Turns batches into columns that can be joined, reordered and spilled, and back.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, BinaryArray};
use arrow_select::concat::concat;

use super::plan::Plan;
use crate::table::Table;
use crate::value::{Batch, Flaw, Side, Type, compact, plain};
use crate::{Error, Result};

/// Packs some compared columns of one side. A table that may have flaws gets one more column for them.
pub struct Packer<'a> {
    table: &'a Table,
    positions: Vec<usize>,
    has_flaws: bool,
}

impl<'a> Packer<'a> {
    pub fn new(plan: &'a Plan, side: Side, columns: &[usize]) -> Self {
        Self::of(&plan.tables[side], plan.positions(side, columns))
    }

    /// For any columns of a table.
    pub fn of(table: &'a Table, positions: Vec<usize>) -> Self {
        Self {
            table,
            positions,
            has_flaws: table.may_have_flaws(),
        }
    }

    pub fn table(&self) -> &'a Table {
        self.table
    }

    /// The table's columns that a batch has to hold.
    pub fn positions(&self) -> &[usize] {
        &self.positions
    }

    fn types(&self) -> impl Iterator<Item = &'a Type> {
        let fields = &self.table.schema().fields;
        self.positions.iter().map(|&at| &fields[at].ty)
    }

    /// The batch with its first `columns` plain.
    pub fn with_plain(&self, mut batch: Batch, columns: usize) -> Result<Batch> {
        for (array, ty) in batch.columns[..columns].iter_mut().zip(self.types()) {
            *array = plain(array, ty)?;
        }
        Ok(batch)
    }

    pub fn pack(&self, batch: &Batch) -> Result<Vec<ArrayRef>> {
        let columns = batch.columns.iter().zip(self.types());
        let mut packed =
            (columns.map(|(array, ty)| compact(array, ty))).collect::<Result<Vec<_>>>()?;
        if self.has_flaws {
            let mut cells = vec![None; batch.rows];
            for flaws in batch.flaws.chunk_by(|a, b| a.row == b.row) {
                let listed: Vec<_> = flaws.iter().map(|flaw| (flaw.column, &flaw.raw)).collect();
                cells[flaws[0].row] = Some(serde_json::to_vec(&listed).map_err(Error::data)?);
            }
            packed.push(Arc::new(cells.into_iter().collect::<BinaryArray>()));
        }
        Ok(packed)
    }

    /// One batch of one or more packed ones, which have `rows` rows in all.
    pub fn unpack(&self, packed: &[Vec<ArrayRef>], rows: usize) -> Result<Batch> {
        let joined = |at: usize| {
            concat(
                &packed
                    .iter()
                    .map(|columns| columns[at].as_ref())
                    .collect::<Vec<_>>(),
            )
        };
        let mut columns = (0..packed[0].len())
            .map(joined)
            .collect::<Result<Vec<_>, _>>()?;
        let flaws = columns.split_off(self.positions.len());
        let mut batch = self.with_plain(Batch::new(columns, rows), self.positions.len())?;
        for (row, cell) in flaws
            .iter()
            .flat_map(|column| column.as_binary::<i32>())
            .enumerate()
        {
            let listed: Option<Vec<_>> = cell
                .map(serde_json::from_slice)
                .transpose()
                .map_err(Error::data)?;
            batch
                .flaws
                .extend(listed.into_iter().flatten().map(|(column, raw)| Flaw {
                    row,
                    column,
                    raw,
                }));
        }
        Ok(batch)
    }
}
