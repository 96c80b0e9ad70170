//! Rows set aside to be read again, by split.

use bytemuck::{Pod, Zeroable};

use super::groups::Row;
use super::spill::{Buckets, Budget};
use crate::table::Table;
use crate::value::Batch;
use crate::{Error, Result};

/// A row to read again.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Mark {
    pub hash: u64,
    /// Whatever its marker has to know when the row comes back.
    pub note: u64,
    pub row: u32,
}

/// Marked rows of one table.
pub struct Marks {
    by_split: Buckets<Mark>,
    splits: usize,
}

/// Marks that one thread gathers, to add them at once.
#[derive(Default)]
pub struct NewMarks((Vec<Mark>, Vec<u32>));

impl NewMarks {
    pub fn extend(&mut self, rows: impl IntoIterator<Item = Row>) {
        self.extend_noted(rows.into_iter().map(|row| (row, 0)));
    }

    /// Marks rows, each with its note.
    pub fn extend_noted(&mut self, rows: impl Iterator<Item = (Row, u64)>) {
        let mark = |(Row { hash, split, row }, note)| (Mark { hash, note, row }, split);
        self.0.extend(rows.map(mark));
    }
}

impl Marks {
    pub fn new(table: &Table, budget: &Budget) -> Self {
        let splits = table.splits().len();
        Self {
            by_split: Buckets::new(splits, budget),
            splits,
        }
    }

    pub fn add(&self, NewMarks((marks, splits)): &NewMarks) -> Result<()> {
        self.by_split.push(0, marks, splits)
    }

    /// The number of marks in each split.
    pub fn counts(&self) -> Vec<u64> {
        (0..self.splits)
            .map(|split| self.by_split.len(split) as u64)
            .collect()
    }

    /// The splits that have any.
    pub fn marked(&self) -> Vec<usize> {
        let splits = 0..self.splits;
        splits.filter(|&at| self.by_split.len(at) > 0).collect()
    }

    /// The marks of a split, in the order of their rows.
    pub fn of(&self, split: usize) -> Result<Vec<Mark>> {
        let marks = self.by_split.get(split)?;
        let order = order(marks.iter().map(|mark| u64::from(mark.row)));
        Ok(order.into_iter().map(|at| marks[at as usize]).collect())
    }
}

/// Reads `columns` of the marked rows of a split, and passes each batch on with its marks.
pub fn fetch(
    table: &Table,
    split: usize,
    columns: &[usize],
    mut marks: &[Mark],
    mut visit: impl FnMut(Batch, &[Mark]) -> Result<()>,
) -> Result<()> {
    let rows: Vec<u32> = marks.iter().map(|mark| mark.row).collect();
    fetch_rows(table, split, columns, &rows, |batch| {
        let own = marks.split_off(..batch.rows).expect("a row for each id");
        visit(batch, own)
    })
}

/// Reads `columns` of the rows of a split that have these ids. It gives exactly one row for each.
pub fn fetch_rows(
    table: &Table,
    split: usize,
    columns: &[usize],
    rows: &[u32],
    mut visit: impl FnMut(Batch) -> Result<()>,
) -> Result<()> {
    let mut missing = rows.len();
    if missing > 0 {
        for batch in table.read(split, columns, Some(rows))? {
            let batch = batch?;
            missing = missing
                .checked_sub(batch.rows)
                .ok_or_else(|| changed_meanwhile(table.name()))?;
            visit(batch)?;
        }
    }
    if missing == 0 {
        Ok(())
    } else {
        Err(changed_meanwhile(table.name()))
    }
}

/// The error for a row that does not read as it did before.
pub fn changed_meanwhile(table: impl std::fmt::Display) -> Error {
    Error::conflict(format!(
        "{table} changed while it was being compared; run again"
    ))
}

/// The indexes of some distinct numbers, in the order of the numbers.
pub fn order(numbers: impl ExactSizeIterator<Item = u64> + Clone) -> Vec<u32> {
    let widen = |(least, most), number: u64| (number.min(least), number.max(most));
    let (least, most) = numbers.clone().fold((u64::MAX, 0), widen);
    let span = most.saturating_sub(least);
    if span >= 4 * numbers.len() as u64 {
        let mut sorted: Vec<(u64, u32)> = numbers.zip(0..).collect();
        sorted.sort_unstable_by_key(|(number, _)| *number);
        return sorted.into_iter().map(|(_, at)| at).collect();
    }
    // Close together, each number has a slot of its own.
    let mut slots = vec![u32::MAX; span as usize + 1];
    (numbers.zip(0..)).for_each(|(number, at)| slots[(number - least) as usize] = at);
    slots.retain(|&at| at != u32::MAX);
    slots.shrink_to_fit();
    slots
}
