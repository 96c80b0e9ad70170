//! Cuts the compared columns of a split into strips, which threads read apart from each other.
//!
//! A reader holds a page of each of its columns, so narrow strips keep a wide table in the
//! processor's cache. They also give idle threads a share of a split.

use std::ops::Range;

use super::plan::Plan;
use crate::value::Side;

/// A table of more columns is wide, and is read in strips of [`WIDTH`].
const WIDE: usize = 64;
const WIDTH: usize = 16;
/// A smaller split is not worth several reads.
const LEAST_BYTES: u64 = 2 << 20;

impl Plan {
    /// Ranges of the plan's columns that cover them all, for a split that has `threads` to itself.
    pub fn strips(&self, side: Side, split: usize, threads: usize) -> Vec<Range<usize>> {
        let (table, columns) = (&self.tables[side], self.columns.len());
        let widest = if columns > WIDE { WIDTH } else { columns };
        let width = match table.is_columnar(split) && table.splits()[split].bytes >= LEAST_BYTES {
            true => widest.min(columns.div_ceil(threads.max(1))),
            false => columns,
        };
        let starts = (0..columns).step_by(width);
        starts
            .map(|start| start..columns.min(start + width))
            .collect()
    }
}
