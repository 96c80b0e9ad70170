//! Turns one split into records, a run at a time.

use std::ops::Range;
use std::sync::Mutex;

use rayon::prelude::*;

use super::in_step::Run;
use super::plan::Plan;
use super::record::{Hashes, RUN_ROWS, Record, Recorder};
use super::scan::Counts;
use super::spans::Spans;
use super::spill::Budget;
use crate::runtime::{lock, unlocked};
use crate::value::{Batches, Side};
use crate::{Context, Result, Runtime};

/// The memory that a row takes while strips are added up: in its strip, and in the sum.
const BYTES_PER_ROW: u64 = 64;

/// How the splits of a comparison are read.
pub struct Feeder<'a> {
    pub plan: &'a Plan,
    pub spans: Option<&'a Spans>,
    pub budget: &'a Budget,
    pub runtime: &'a Runtime,
    /// The threads that each split has to itself.
    pub threads: usize,
}

/// A position in a split.
pub struct Feed<'a> {
    feeder: &'a Feeder<'a>,
    side: Side,
    /// What is still to be hashed.
    unread: Option<(Recorder<'a>, Batches<'a>)>,
    hashes: Hashes,
    /// The hashed rows that have their records.
    done: usize,
    pub counts: Counts,
}

impl<'a> Feeder<'a> {
    pub fn open(&'a self, side: Side, split: usize) -> Result<Feed<'a>> {
        let mut feed = Feed {
            feeder: self,
            side,
            unread: None,
            hashes: Hashes::default(),
            done: 0,
            counts: Counts::default(),
        };
        let strips = self.plan.strips(side, split, self.threads);
        let rows = self.plan.tables[side].splits()[split].stored_row_count();
        let fits = rows.is_some_and(|rows| rows * BYTES_PER_ROW <= self.budget.per_thread());
        match self.spans {
            Some(spans) => feed.unread = Some(spans.read(self.plan, side, split)?),
            None if strips.len() > 1 && fits => {
                feed.hashes = self.add_up(side, split, strips)?;
                feed.counts.rows = feed.hashes.len() as u64;
            }
            None => feed.unread = Some(self.read(side, split, 0..self.plan.columns.len())?),
        }
        Ok(feed)
    }

    fn read(
        &self,
        side: Side,
        split: usize,
        strip: Range<usize>,
    ) -> Result<(Recorder<'a>, Batches<'a>)> {
        let plan = self.plan;
        let (inputs, columns) = (plan.inputs(strip.clone()), Vec::from_iter(strip));
        let batches = plan.tables[side].read(split, &plan.positions(side, &columns), None)?;
        Ok((Recorder::new(plan, side, inputs), batches))
    }

    fn add_up(&self, side: Side, split: usize, strips: Vec<Range<usize>>) -> Result<Hashes> {
        let (sum, name) = (Mutex::default(), self.plan.tables[side].name());
        strips.into_par_iter().try_for_each(|strip| {
            let (mut recorder, batches) = self.read(side, split, strip)?;
            let mut hashes = Hashes::default();
            for batch in batches {
                recorder.hash(&batch?, &mut hashes).at(name)?;
            }
            Hashes::add(&mut lock(&sum), hashes);
            self.runtime.check()
        })?;
        Ok(unlocked(sum))
    }
}

impl Feed<'_> {
    /// Adds records to a run until it is full, and says whether the split may have more.
    pub fn fill(&mut self, run: &mut Run<Record>) -> Result<bool> {
        let Feeder { plan, runtime, .. } = self.feeder;
        while run.records.len() < RUN_ROWS {
            runtime.check()?;
            if self.done == self.hashes.len() {
                let Some((recorder, batches)) = &mut self.unread else {
                    return Ok(false);
                };
                let Some(batch) = batches.next().transpose()? else {
                    self.unread = None;
                    return Ok(false);
                };
                self.counts.add_batch(&batch);
                self.hashes.clear();
                self.done = 0;
                let hashed = recorder.hash(&batch, &mut self.hashes);
                hashed.at(plan.tables[self.side].name())?;
            }
            let rows = self.done..self.hashes.len().min(self.done + RUN_ROWS);
            self.done = rows.end;
            if !run.records.is_empty() {
                run.make_room(RUN_ROWS + rows.len());
            }
            self.hashes.record(rows, run);
        }
        Ok(true)
    }
}
