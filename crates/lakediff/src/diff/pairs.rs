//! Changed rows, each known by where its two halves are.

use std::sync::Mutex;

use super::groups::Row;
use super::marks::{Mark, Marks, NewMarks};
use super::plan::Plan;
use super::record::ROW_BITS;
use super::spill::Budget;
use crate::Result;
use crate::runtime::lock;

/// Where a row is: its split in the high half, and its id there in the low one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(pub u64);

/// One changed row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Changed {
    pub halves: [Position; 2],
    /// In the [`ROW_BITS`]: the hash of the left half less that of the right, in the columns that
    /// are not yet counted. Above them: [`DIFFERS`].
    pub gap: u64,
}

/// Marks a pair that differs beyond its tolerance in a column that is counted.
pub const DIFFERS: u64 = 1 << 63;

/// Changed rows, kept as marks on the right table that point to the left one.
pub struct Pairs {
    pub right: Marks,
    left: Mutex<Vec<Extent>>,
}

/// The changed rows in one split of the left table.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub rows: u64,
    /// The highest id among them.
    pub last: u32,
}

impl Position {
    #[inline]
    pub fn new(split: u32, row: u32) -> Self {
        Self(u64::from(split) << 32 | u64::from(row))
    }

    #[inline]
    pub fn split(self) -> usize {
        (self.0 >> 32) as usize
    }

    #[inline]
    pub fn row(self) -> u32 {
        self.0 as u32
    }
}

impl Changed {
    /// The pair that a mark in a split of the right table stands for.
    #[inline]
    pub fn of(mark: &Mark, split: usize) -> Self {
        Self {
            halves: [Position(mark.note), Position::new(split as u32, mark.row)],
            gap: mark.hash,
        }
    }

    #[inline]
    pub fn new([left, right]: [Row; 2]) -> Self {
        Self {
            halves: [left, right].map(|half| Position::new(half.split, half.row)),
            gap: left.hash.wrapping_sub(right.hash) & ROW_BITS,
        }
    }
}

impl Pairs {
    pub fn new(plan: &Plan, budget: &Budget) -> Self {
        let left = Mutex::new(vec![Extent::default(); plan.tables[0].splits().len()]);
        Self {
            right: Marks::new(&plan.tables[1], budget),
            left,
        }
    }

    pub fn add(&self, pairs: &[Changed]) -> Result<()> {
        let marked = pairs.iter().map(|&Changed { halves, gap }| {
            let right = Row {
                hash: gap,
                split: halves[1].split() as u32,
                row: halves[1].row(),
            };
            (right, halves[0].0)
        });
        let mut marks = NewMarks::default();
        marks.extend_noted(marked);
        self.right.add(&marks)?;
        // Pairs mostly come in the order of their left halves.
        let stretches = pairs.chunk_by(|a, b| a.halves[0].split() == b.halves[0].split());
        let stretches = stretches.map(|stretch| {
            let last = stretch
                .iter()
                .map(|pair| pair.halves[0].0)
                .fold(0, u64::max);
            (stretch.len() as u64, Position(last))
        });
        let stretches: Vec<_> = stretches.collect();
        let mut extents = lock(&self.left);
        for (rows, last) in stretches {
            let extent = &mut extents[last.split()];
            (extent.rows, extent.last) = (extent.rows + rows, extent.last.max(last.row()));
        }
        Ok(())
    }

    /// The pairs whose right half is in a split, in its order.
    pub fn of_right(&self, split: usize) -> Result<Vec<Changed>> {
        let marks = self.right.of(split)?;
        Ok(marks.iter().map(|mark| Changed::of(mark, split)).collect())
    }

    pub fn left_extents(&self) -> Vec<Extent> {
        lock(&self.left).clone()
    }

    /// For each side, the number of pairs in each of its splits.
    pub fn counts(&self) -> [Vec<u64>; 2] {
        [
            self.left_extents()
                .iter()
                .map(|extent| extent.rows)
                .collect(),
            self.right.counts(),
        ]
    }

    pub fn count(&self) -> u64 {
        self.left_extents().iter().map(|extent| extent.rows).sum()
    }
}
