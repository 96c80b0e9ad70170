//! Brings together the rows of both tables that share a key, or that are identical.

use std::collections::HashMap;

use super::crowd::Crowd;
use super::groups::{Entry, Groups, Ungrouped};
use super::plan::Plan;
use super::record::{PARTITIONS, ROW_BITS, Record};
use super::scan::{Counts, Records, scan};
use super::spans::Spans;
use super::spill::Budget;
use crate::value::Side;
use crate::{Result, Runtime};

/// The memory that matching takes for each row.
const BYTES_PER_ROW: u64 = 48;
/// A group of this many rows is matched faster as a crowd.
const LARGE_GROUP: u64 = 1 << 15;
/// The rows that are grouped at a time, in the processor's cache.
const CACHED_ROWS: usize = 1 << 16;

/// A record of every row of two tables.
pub struct Index {
    records: Records,
    /// The bits of a record's `rest` that hash the row, and are not part of its identity.
    row_bits: u64,
    rows_at_once: u64,
    budget: Budget,
    /// Whether rows were hashed as whole lines, so that their cells do not add up to their hashes.
    pub is_joined: bool,
}

/// Some whole groups of rows.
pub enum Share {
    Groups(Box<dyn Iterator<Item = Groups>>),
    Crowd(Crowd),
}

/// What the rows of a group have in common.
type Identity = [u64; 2];

impl Index {
    /// Reads both tables.
    pub fn build(plan: &Plan, budget: &Budget, runtime: &Runtime) -> Result<Self> {
        let spans = Spans::of(plan);
        Ok(Self {
            records: scan(plan, spans.as_ref(), budget, runtime)?,
            row_bits: if plan.key > 0 { ROW_BITS } else { 0 },
            rows_at_once: (budget.per_thread() / BYTES_PER_ROW).clamp(1 << 10, 1 << 30),
            budget: budget.clone(),
            is_joined: spans.is_some(),
        })
    }

    /// What the scan counted on each side.
    pub fn counts(&self) -> [Counts; 2] {
        self.records.counts
    }

    /// The pairs of identical rows that are in no group.
    pub fn cancelled(&self) -> u64 {
        self.records.cancelled
    }

    /// Hands all groups to `visit`, a share at a time and on all threads.
    pub fn each<T: Send>(
        self,
        runtime: &Runtime,
        visit: impl Fn(Share) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let by_partition = runtime.each("matching", PARTITIONS, |partition| {
            let Records { sides, twins, .. } = &self.records;
            let all = sides[0].len(partition) + sides[1].len(partition) + twins.len(partition);
            let (mut rows, mut results) = (all as u64, Vec::new());
            let crowded = self.crowded(partition, rows)?;
            for &identity in &crowded {
                let (crowd, records) = self.crowd(partition, identity, all as u64)?;
                results.push(visit(Share::Crowd(crowd))?);
                rows -= records;
            }
            // A partition too large for memory is read several times, for a share of it each time.
            let shares = rows.div_ceil(self.rows_at_once).next_power_of_two();
            for share in (0..shares).filter(|_| rows > 0) {
                let expected = (rows / shares) as usize;
                let parts = match shares == 1 && crowded.is_empty() {
                    true => self.gather(partition, expected, |_| true),
                    false => self.gather(partition, expected, |record| {
                        record.identity & (shares - 1) == share
                            && !crowded.contains(&self.identity(record))
                    }),
                };
                let row_bits = self.row_bits;
                let groups = parts?
                    .into_iter()
                    .map(move |part| Groups::link(part, row_bits));
                results.push(visit(Share::Groups(Box::new(groups)))?);
            }
            // What matching finds takes their place in memory.
            sides.iter().for_each(|side| side.clear(partition));
            twins.clear(partition);
            Ok(results)
        })?;
        Ok(by_partition.into_iter().flatten().collect())
    }

    #[inline]
    fn identity(&self, record: &Record) -> Identity {
        [record.identity, record.rest & !self.row_bits]
    }

    fn split(&self, step: u32, side: Side) -> u32 {
        self.records.steps[step as usize][side].expect("a split was read") as u32
    }

    /// The groups that a sample of a partition's `rows` shows to be very large.
    fn crowded(&self, partition: usize, rows: u64) -> Result<Vec<Identity>> {
        let usual = self.counts().iter().map(|side| side.rows).sum::<u64>() / PARTITIONS as u64;
        if rows < self.rows_at_once.min(2 * usual + LARGE_GROUP) {
            return Ok(Vec::new());
        }
        let least = (self.rows_at_once / 2).min(LARGE_GROUP.max(rows / 4));
        let stride = (least / 32) | 1;
        let (mut seen, mut left_to_pass) = (HashMap::<_, u64>::new(), 0);
        let mut see = |record: &Record| {
            if left_to_pass == 0 {
                *seen.entry(self.identity(record)).or_default() += stride;
                left_to_pass = stride;
            }
            left_to_pass -= 1;
        };
        let Records { sides, twins, .. } = &self.records;
        twins.visit(partition, |_, twins| {
            twins.iter().for_each(|twins| see(&twins.left))
        })?;
        for side in sides {
            side.visit(partition, |_, records| records.iter().for_each(&mut see))?;
        }
        seen.retain(|_, rows| *rows >= least);
        Ok(seen.into_keys().collect())
    }

    /// One group of at most `rows` rows, and the number of its records.
    fn crowd(&self, partition: usize, identity: Identity, rows: u64) -> Result<(Crowd, u64)> {
        let mut crowd = Crowd::new(rows, self.rows_at_once, &self.budget);
        let mut count = 0;
        self.records.twins.try_visit(partition, |step, twins| {
            let mut own = twins
                .iter()
                .filter(|it| self.identity(&it.left) == identity);
            let splits = Side::BOTH.map(|side| self.split(step, side));
            own.try_for_each(|twins| {
                count += 1;
                crowd.add(Side::Left, Entry::new(&twins.left, splits[0]).row)?;
                crowd.add(Side::Right, twins.right(splits[1]))
            })
        })?;
        for side in Side::BOTH {
            self.records.sides[side].try_visit(partition, |step, records| {
                let split = self.split(step, side);
                let mut own = records.iter().filter(|it| self.identity(it) == identity);
                own.try_for_each(|record| {
                    count += 1;
                    crowd.add(side, Entry::new(record, split).row)
                })
            })?;
        }
        Ok((crowd, count))
    }

    /// The wanted rows of a partition, in parts that each fit the cache.
    fn gather(
        &self,
        partition: usize,
        expected: usize,
        is_wanted: impl Fn(&Record) -> bool,
    ) -> Result<Vec<Ungrouped>> {
        // A part has a table beside its rows, and the other parts wait in memory.
        let most = CACHED_ROWS.min(self.rows_at_once as usize / 2);
        let count = expected.div_ceil(most).next_power_of_two();
        let empty = |_| Ungrouped {
            entries: Vec::with_capacity(expected.min(expected / count + most / 16)),
            ..Ungrouped::default()
        };
        let mut parts: Vec<_> = (0..count).map(empty).collect();
        // Shares go by the lowest bits, and the slots of a table by the highest.
        let part = |record: &Record| (record.identity >> 24) as usize & (count - 1);
        self.records.twins.visit(partition, |step, twins| {
            let splits = Side::BOTH.map(|side| self.split(step, side));
            let wanted = twins.iter().filter(|twins| is_wanted(&twins.left));
            match parts.as_mut_slice() {
                [all] => all.add_twins(wanted, splits),
                parts => {
                    wanted.for_each(|it| parts[part(&it.left)].add_twins([it].into_iter(), splits))
                }
            }
        })?;
        for side in Side::BOTH {
            (parts.iter_mut()).for_each(|part| part.left = part.entries.len());
            self.records.sides[side].visit(partition, |step, records| {
                let split = self.split(step, side);
                let wanted = records.iter().filter(|record| is_wanted(record));
                match parts.as_mut_slice() {
                    [all] => (all.entries).extend(wanted.map(|record| Entry::new(record, split))),
                    parts => {
                        wanted.for_each(|it| parts[part(it)].entries.push(Entry::new(it, split)))
                    }
                }
            })?;
        }
        Ok(parts)
    }
}
