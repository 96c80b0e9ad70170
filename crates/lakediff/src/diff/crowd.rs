//! One group of more rows than memory holds: a key that very many rows have, or copies of one row.
//!
//! Its rows are sorted into buckets again, by their values. Copies are then counted, and not held.

use std::collections::HashMap;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::groups::Row;
use super::record::{PARTITIONS, RUN_ROWS};
use super::spill::{Buckets, Budget};
use crate::Result;
use crate::value::Side;

/// The rows of both sides in one group.
pub struct Crowd {
    sides: [Buckets<Row>; 2],
    buckets: u64,
    /// The rows that are not in their buckets yet.
    new: [Vec<Row>; 2],
}

/// What a crowd held.
#[derive(Default)]
pub struct Census {
    /// The pairs of identical rows.
    pub same: u64,
    /// Each side's rows, and the first of them.
    pub rows: [u64; 2],
    pub first: [Option<Row>; 2],
}

impl Crowd {
    /// For about `rows` rows, of which `at_once` different ones fit in memory.
    pub fn new(rows: u64, at_once: u64, budget: &Budget) -> Self {
        let buckets = (2 * rows / at_once).max(PARTITIONS as u64);
        Self {
            sides: Side::BOTH.map(|_| Buckets::new(buckets as usize, budget)),
            buckets,
            new: Default::default(),
        }
    }

    #[inline]
    pub fn add(&mut self, side: Side, row: Row) -> Result<()> {
        self.new[side].push(row);
        match self.new[side].len() < RUN_ROWS {
            true => Ok(()),
            false => self.sort(side),
        }
    }

    fn sort(&mut self, side: Side) -> Result<()> {
        let spread = |row: &Row| FixedState::default().hash_one(row.hash) >> 32;
        let bucket = |row| ((spread(row) * self.buckets) >> 32) as u32;
        let buckets: Vec<u32> = self.new[side].iter().map(bucket).collect();
        self.sides[side].push(0, &self.new[side], &buckets)?;
        self.new[side].clear();
        Ok(())
    }

    /// Cancels identical rows, and passes the others to `keep`. If `distinct`, copies count once.
    pub fn cancel(
        mut self,
        distinct: bool,
        mut keep: impl FnMut(Side, Row) -> Result<()>,
    ) -> Result<Census> {
        Side::BOTH
            .into_iter()
            .try_for_each(|side| self.sort(side))?;
        let mut census = Census::default();
        let mut copies = HashMap::<u64, [u64; 2], FixedState>::default();
        let most = if distinct { 1 } else { u64::MAX };
        for bucket in 0..self.buckets as usize {
            copies.clear();
            for side in Side::BOTH {
                self.sides[side].visit(bucket, |_, rows| {
                    for row in rows {
                        let count = &mut copies.entry(row.hash).or_default()[side];
                        *count = most.min(*count + 1);
                    }
                    census.first[side] = rows.iter().copied().chain(census.first[side]).min();
                })?;
            }
            for counts in copies.values_mut() {
                let same = counts[0].min(counts[1]);
                census.same += same;
                for side in Side::BOTH {
                    census.rows[side] += counts[side];
                    counts[side] -= same;
                }
            }
            for side in Side::BOTH {
                self.sides[side].try_visit(bucket, |_, rows| {
                    rows.iter().try_for_each(|row| {
                        match &mut copies.get_mut(&row.hash).expect("it was counted")[side] {
                            0 => Ok(()),
                            surplus => {
                                *surplus -= 1;
                                keep(side, *row)
                            }
                        }
                    })
                })?;
            }
        }
        Ok(census)
    }
}
