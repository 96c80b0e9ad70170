//! One group of more rows than memory holds: a key that very many rows have, or copies of one row.
//!
//! Its rows are sorted into buckets again, by their values. Copies are then counted, and not held.

use std::collections::HashMap;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use rayon::prelude::*;

use super::groups::Row;
use super::record::{PARTITIONS, RUN_ROWS};
use super::spill::{Buckets, Budget};
use crate::Result;
use crate::value::Side;

/// The rows of both sides in one group.
pub struct Crowd {
    sides: [Buckets<Row>; 2],
    buckets: u64,
    /// Rows of one split that are not in their buckets yet.
    new: [Vec<Row>; 2],
}

/// What some buckets of a crowd held.
#[derive(Default)]
pub struct Census {
    /// The pairs of identical rows.
    pub same: u64,
    /// Each side's rows, and the first of them.
    pub rows: [u64; 2],
    pub first: [Option<Row>; 2],
    /// The rows with no identical partner that have not been passed on.
    pub kept: [Vec<Row>; 2],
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
        let new = &self.new[side];
        if new.len() == RUN_ROWS || new.last().is_some_and(|last| last.split != row.split) {
            self.sort(side)?;
        }
        self.new[side].push(row);
        Ok(())
    }

    fn sort(&mut self, side: Side) -> Result<()> {
        let spread = |row: &Row| FixedState::default().hash_one(row.hash) >> 32;
        let bucket = |row| ((spread(row) * self.buckets) >> 32) as u32;
        let buckets: Vec<u32> = self.new[side].iter().map(bucket).collect();
        let split = self.new[side].first().map_or(0, |row| row.split);
        self.sides[side].push(split, &self.new[side], &buckets)?;
        self.new[side].clear();
        Ok(())
    }

    /// Cancels identical rows. If `distinct`, copies count once. Where a side has many rows left,
    /// most go to `pass_on`.
    pub fn cancel(
        mut self,
        distinct: bool,
        pass_on: impl Fn(Side, Vec<Row>) -> Result<()> + Sync,
    ) -> Result<Census> {
        Side::BOTH
            .into_iter()
            .try_for_each(|side| self.sort(side))?;
        let most = if distinct { 1 } else { u64::MAX };
        let buckets = (0..self.buckets as usize).into_par_iter();
        let censuses = buckets.map(|bucket| self.cancel_in(bucket, most, &pass_on));
        censuses.try_reduce(Census::default, |mut all, other| {
            all.same += other.same;
            for (side, kept) in Side::BOTH.into_iter().zip(other.kept) {
                all.rows[side] += other.rows[side];
                all.first[side] = all.first[side].into_iter().chain(other.first[side]).min();
                kept.into_iter()
                    .try_for_each(|row| all.keep(side, row, &pass_on))?;
            }
            Ok(all)
        })
    }

    /// Counts at `most` copies of each row.
    fn cancel_in(
        &self,
        bucket: usize,
        most: u64,
        pass_on: &impl Fn(Side, Vec<Row>) -> Result<()>,
    ) -> Result<Census> {
        let mut census = Census::default();
        let expected = self.sides[0].len(bucket).min(RUN_ROWS);
        let mut copies =
            HashMap::<u64, [u64; 2], _>::with_capacity_and_hasher(expected, FixedState::default());
        for side in Side::BOTH {
            self.sides[side].visit(bucket, |_, rows| {
                for row in rows {
                    let count = &mut copies.entry(row.hash).or_default()[side];
                    *count = most.min(*count + 1);
                }
                census.first[side] = rows.iter().copied().chain(census.first[side]).min();
            })?;
        }
        // For each side: how many copies of a row are cancelled, and how many are then kept.
        let mut fates = Side::BOTH.map(|_| HashMap::<u64, [u64; 2], FixedState>::default());
        for (hash, counts) in copies {
            let same = counts[0].min(counts[1]);
            census.same += same;
            for side in Side::BOTH {
                census.rows[side] += counts[side];
                if counts[side] > same {
                    fates[side].insert(hash, [same, counts[side] - same]);
                }
            }
        }
        // Copies can differ in ignored columns, so the same ones are kept whatever the threads did.
        for (side, mut fates) in Side::BOTH.into_iter().zip(fates) {
            let mut in_split: Vec<Row> = Vec::new();
            let mut settle =
                |rows: &mut Vec<Row>, fates: &mut HashMap<u64, [u64; 2], FixedState>| {
                    rows.sort_by_key(|row| row.row);
                    rows.drain(..)
                        .try_for_each(|row| match fates.get_mut(&row.hash) {
                            Some([cancelled @ (1..), _]) => {
                                *cancelled -= 1;
                                Ok(())
                            }
                            Some([0, kept @ (1..)]) => {
                                *kept -= 1;
                                census.keep(side, row, pass_on)
                            }
                            _ => Ok(()),
                        })
                };
            self.sides[side].sort(bucket);
            self.sides[side].try_visit(bucket, |split, rows| {
                if in_split.last().is_some_and(|last| last.split != split) {
                    settle(&mut in_split, &mut fates)?;
                }
                in_split.extend(rows.iter().filter(|row| fates.contains_key(&row.hash)));
                Ok(())
            })?;
            settle(&mut in_split, &mut fates)?;
        }
        Ok(census)
    }
}

impl Census {
    fn keep(
        &mut self,
        side: Side,
        row: Row,
        pass_on: &impl Fn(Side, Vec<Row>) -> Result<()>,
    ) -> Result<()> {
        if self.kept[side].len() == RUN_ROWS {
            pass_on(side, std::mem::take(&mut self.kept[side]))?;
        }
        self.kept[side].push(row);
        Ok(())
    }
}
