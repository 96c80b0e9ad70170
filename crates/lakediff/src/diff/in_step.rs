//! Pairs identical rows while two tables run in the same order, before they are partitioned.
//!
//! This only ever proves two rows identical. Whatever it leaves is matched in the usual way, and a
//! pair still counts toward its key, so the result is the same with or without it.

use bytemuck::{Pod, Zeroable};

use super::groups::Row;
use super::record::Record;

/// How many rows one side may have that the other lacks, before the sides count as out of step.
const REACH: usize = 4096;
/// How many rows in a row may have changed on both sides meanwhile.
const SLACK: usize = 4;

/// Records, each with its partition.
pub struct Run<T> {
    pub records: Vec<T>,
    pub partitions: Vec<u32>,
}

/// The record of a left row, and the id of a right row that is identical to it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Twins {
    pub left: Record,
    pub right_row: u32,
}

impl Twins {
    /// The right row, which is in `split`.
    #[inline]
    pub fn right(&self, split: u32) -> Row {
        Row {
            hash: self.left.rest,
            split,
            row: self.right_row,
        }
    }
}

impl<T> Default for Run<T> {
    fn default() -> Self {
        Self {
            records: Vec::new(),
            partitions: Vec::new(),
        }
    }
}

impl<T> Run<T> {
    /// Makes room for so many records in all, which saves copying them as the run grows.
    pub fn make_room(&mut self, records: usize) {
        let more = records.saturating_sub(self.records.len());
        self.records.reserve(more);
        self.partitions.reserve(more);
    }

    pub fn truncate(&mut self, length: usize) {
        self.records.truncate(length);
        self.partitions.truncate(length);
    }
}

/// A side's run, of which a front part has been passed, and some of that kept.
struct Cursor<'a> {
    run: &'a mut Run<Record>,
    passed: usize,
    kept: usize,
}

impl Cursor<'_> {
    fn ahead(&self) -> &[Record] {
        &self.run.records[self.passed..]
    }

    fn keep(&mut self, rows: usize) {
        let span = self.passed..self.passed + rows;
        if self.kept < self.passed {
            self.run.records.copy_within(span.clone(), self.kept);
            self.run.partitions.copy_within(span, self.kept);
        }
        (self.passed, self.kept) = (self.passed + rows, self.kept + rows);
    }
}

/// Moves the identical rows that face each other out of the two runs, and into `twins`.
pub fn take_twins(runs: &mut [Run<Record>; 2], twins: &mut Run<Twins>) {
    let [mut left, mut right] = runs.each_mut().map(|run| Cursor {
        run,
        passed: 0,
        kept: 0,
    });
    while let Some((left_skips, right_skips)) = next_in_step(left.ahead(), right.ahead()) {
        twins.make_room(twins.records.len() + left.ahead().len());
        left.keep(left_skips);
        right.keep(right_skips);
        let partitions = [&left, &right].map(|side| &side.run.partitions[side.passed..]);
        let facing = left.ahead().iter().zip(right.ahead());
        let identical = (facing.clone().zip(partitions[0].iter().zip(partitions[1])))
            .take_while(|((a, b), (p, q))| is_identical(a, b) && p == q)
            .count();
        twins
            .records
            .extend(facing.take(identical).map(|(left, right)| Twins {
                left: *left,
                right_row: right.row,
            }));
        twins.partitions.extend(&partitions[0][..identical]);
        for side in [&mut left, &mut right] {
            side.passed += identical;
            side.keep(usize::from(identical == 0));
        }
    }
    for mut side in [left, right] {
        side.keep(side.ahead().len());
        side.run.truncate(side.kept);
    }
}

#[inline]
fn is_identical(left: &Record, right: &Record) -> bool {
    (left.identity, left.rest) == (right.identity, right.rest)
}

/// The fewest rows to pass on each side to come to two identical ones.
fn next_in_step(left: &[Record], right: &[Record]) -> Option<(usize, usize)> {
    let offsets = (0..REACH.min(left.len().max(right.len())))
        .flat_map(|far| (0..SLACK.min(far + 1)).flat_map(move |near| [(far, near), (near, far)]));
    offsets.into_iter().find(|&(a, b)| {
        left.get(a)
            .zip(right.get(b))
            .is_some_and(|(a, b)| is_identical(a, b))
    })
}
