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
pub struct NewMarks {
    marks: Vec<Mark>,
    splits: Vec<u32>,
}

impl NewMarks {
    pub fn with_capacity(marks: usize) -> Self {
        Self {
            marks: Vec::with_capacity(marks),
            splits: Vec::with_capacity(marks),
        }
    }

    #[inline]
    pub fn push(&mut self, row: Row, note: u64) {
        self.marks.push(Mark {
            hash: row.hash,
            note,
            row: row.row,
        });
        self.splits.push(row.split);
    }
}

impl FromIterator<Row> for NewMarks {
    fn from_iter<I: IntoIterator<Item = Row>>(rows: I) -> Self {
        let rows = rows.into_iter();
        let mut marks = Self::with_capacity(rows.size_hint().1.unwrap_or(0));
        rows.for_each(|row| marks.push(row, 0));
        marks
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

    pub fn add(&self, new: &NewMarks) -> Result<()> {
        self.by_split.push(0, &new.marks, &new.splits)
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
        let rows: Vec<u32> = marks.iter().map(|mark| mark.row).collect();
        let mut sorted = vec![Mark::zeroed(); marks.len()];
        ranks(&rows)
            .into_iter()
            .zip(marks)
            .for_each(|(rank, mark)| sorted[rank as usize] = mark);
        Ok(sorted)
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

/// The place of each of some distinct numbers in their sorted order.
pub fn ranks(numbers: &[u32]) -> Vec<u32> {
    let words = numbers
        .iter()
        .max()
        .map_or(0, |most| *most as usize / 64 + 1);
    if words > 16 * numbers.len() {
        let mut sorted = numbers.to_vec();
        sorted.sort_unstable();
        return numbers
            .iter()
            .map(|number| sorted.partition_point(|other| other < number) as u32)
            .collect();
    }
    // Close together, a number's rank is the count of bits before its own in a bitmap of them all.
    let mut bits = vec![0u64; words];
    numbers
        .iter()
        .for_each(|number| bits[*number as usize / 64] |= 1 << (number % 64));
    let running =
        |total: &mut u32, word: &u64| Some(std::mem::replace(total, *total + word.count_ones()));
    let before: Vec<u32> = bits.iter().scan(0, running).collect();
    let rank = |number: &u32| {
        let word = *number as usize / 64;
        before[word] + (bits[word] & ((1 << (number % 64)) - 1)).count_ones()
    };
    numbers.iter().map(rank).collect()
}
