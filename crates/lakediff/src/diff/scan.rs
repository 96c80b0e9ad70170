//! The one pass over every row: each split in, its records out.

use std::collections::{HashMap, VecDeque};

use super::feed::Feeder;
use super::in_step::{Run, Twins, take_twins};
use super::plan::Plan;
use super::record::{PARTITIONS, Record};
use super::spans::Spans;
use super::spill::{Buckets, Budget};
use crate::value::{Batch, Side};
use crate::{Result, Runtime};

/// The pairs of splits that each thread has to get, for reading in pairs to leave no thread idle.
const PAIRS_PER_THREAD: usize = 8;

/// What a scan counted.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Counts {
    pub rows: u64,
    /// Cells of Hive text that read as NULL because they are not of their column's type.
    pub malformed_cells: u64,
    /// Rows of Hive text with more fields than the table has columns.
    pub surplus_rows: u64,
}

impl Counts {
    pub fn add(&mut self, other: Self) {
        self.rows += other.rows;
        self.malformed_cells += other.malformed_cells;
        self.surplus_rows += other.surplus_rows;
    }

    pub fn add_batch(&mut self, batch: &Batch) {
        let surplus = batch
            .flaws
            .iter()
            .filter(|flaw| flaw.column.is_none())
            .count();
        self.rows += batch.rows as u64;
        self.surplus_rows += surplus as u64;
        self.malformed_cells += (batch.flaws.len() - surplus) as u64;
    }
}

/// The records of two tables, by partition. Each is tagged with its step.
pub struct Records {
    /// The splits that were read together: one of each side, or one alone.
    pub steps: Vec<[Option<usize>; 2]>,
    pub sides: [Buckets<Record>; 2],
    pub twins: Buckets<Twins>,
    /// The twins that were only counted, since nothing else can depend on them.
    pub cancelled: u64,
    pub counts: [Counts; 2],
}

/// Reads every row of both tables.
pub fn scan(
    plan: &Plan,
    spans: Option<&Spans>,
    budget: &Budget,
    runtime: &Runtime,
) -> Result<Records> {
    let mut records = Records {
        steps: steps(plan, runtime.threads()),
        sides: Side::BOTH.map(|_| Buckets::new(PARTITIONS, budget)),
        twins: Buckets::new(PARTITIONS, budget),
        cancelled: 0,
        counts: Default::default(),
    };
    let feeder = Feeder {
        plan,
        spans,
        budget,
        runtime,
        threads: runtime.threads().div_ceil(records.steps.len().max(1)),
    };
    let by_step = runtime.each("reading", records.steps.len(), |step| {
        scan_step(&feeder, &records, step)
    })?;
    for (counts, cancelled) in by_step {
        Side::BOTH
            .into_iter()
            .for_each(|side| records.counts[side].add(counts[side]));
        records.cancelled += cancelled;
    }
    Ok(records)
}

/// Pairs the nth left split of each partition with the nth right one, which may hold the same rows.
fn steps(plan: &Plan, threads: usize) -> Vec<[Option<usize>; 2]> {
    let [left, right] = plan.tables.each_ref().map(|table| {
        let names = table
            .splits()
            .iter()
            .map(|split| split.partition.map(|at| &table.partitions()[at].name));
        names.enumerate()
    });
    let is_enough = left.len().min(right.len()) >= threads * PAIRS_PER_THREAD;
    let mut unpaired = HashMap::<_, VecDeque<usize>>::new();
    right.for_each(|(split, partition)| unpaired.entry(partition).or_default().push_back(split));
    let mut partner = |partition| {
        unpaired
            .get_mut(&partition)
            .filter(|_| is_enough)?
            .pop_front()
    };
    let mut steps: Vec<_> = left
        .map(|(split, partition)| [Some(split), partner(partition)])
        .collect();
    let mut rest: Vec<_> = unpaired
        .into_values()
        .flatten()
        .map(|split| [None, Some(split)])
        .collect();
    rest.sort_unstable();
    steps.extend(rest);
    steps
}

fn scan_step(feeder: &Feeder, records: &Records, step: usize) -> Result<([Counts; 2], u64)> {
    let open = |side: Side| records.steps[step][side].map(|split| feeder.open(side, split));
    let [left, right] = Side::BOTH.map(|side| open(side).transpose());
    let mut feeds = [left?, right?];
    let (mut cancelled, mut has_more) = (0, true);
    let (mut runs, mut twins) = ([Run::default(), Run::default()], Run::default());
    while std::mem::take(&mut has_more) {
        for (feed, run) in feeds.iter_mut().zip(&mut runs) {
            if let Some(feed) = feed {
                has_more |= feed.fill(run)?;
            }
        }
        take_twins(&mut runs, &mut twins);
        match feeder.plan.key > 0 || feeder.plan.distinct {
            true => records
                .twins
                .push(step as u32, &twins.records, &twins.partitions)?,
            false => cancelled += twins.records.len() as u64,
        }
        twins.truncate(0);
        for (store, run) in records.sides.iter().zip(&mut runs) {
            store.push(step as u32, &run.records, &run.partitions)?;
            run.truncate(0);
        }
    }
    let counts = feeds.map(|feed| feed.map(|feed| feed.counts).unwrap_or_default());
    Ok((counts, cancelled))
}
