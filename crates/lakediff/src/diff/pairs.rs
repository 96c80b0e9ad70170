//! Changed rows, each known by where its two halves are.

use std::sync::Mutex;

use super::groups::Row;
use super::marks::{Marks, NewMarks};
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

impl Extent {
    #[inline]
    fn add(&mut self, rows: u64, last: u32) {
        (self.rows, self.last) = (self.rows + rows, self.last.max(last));
    }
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

    pub fn add(&self, pairs: impl IntoIterator<Item = Changed>) -> Result<()> {
        let pairs = pairs.into_iter();
        let mut marks = NewMarks::with_capacity(pairs.size_hint().1.unwrap_or(0));
        // Pairs mostly come in the order of their left halves.
        let (mut stretches, mut split, mut stretch) = (Vec::new(), 0, Extent::default());
        pairs.for_each(|Changed { halves, gap }| {
            let [left, right] = halves;
            let half = Row {
                hash: gap,
                split: right.split() as u32,
                row: right.row(),
            };
            marks.push(half, left.0);
            if left.split() != split {
                stretches.push((split, std::mem::take(&mut stretch)));
                split = left.split();
            }
            stretch.add(1, left.row());
        });
        stretches.push((split, stretch));
        self.right.add(&marks)?;
        let mut extents = lock(&self.left);
        for (split, stretch) in stretches.into_iter().filter(|(_, it)| it.rows > 0) {
            extents[split].add(stretch.rows, stretch.last);
        }
        Ok(())
    }

    /// The pairs whose right half is in a split, in its order.
    pub fn of_right(&self, split: usize) -> Result<Vec<Changed>> {
        let marks = self.right.of(split)?.into_iter();
        Ok(marks
            .map(|mark| Changed {
                halves: [Position(mark.note), Position::new(split as u32, mark.row)],
                gap: mark.hash,
            })
            .collect())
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
