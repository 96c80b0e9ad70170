//! A comparison in steps that a cluster's scheduler runs. It moves the messages, and no more.
//!
//! ```text
//! pass 1  Worker::send_hashes --16 bytes a row--> Worker::match_hashes --> a piece of the Sieve
//! pass 2  Worker::send_rows   --caught rows-----> Worker::compare      --> Findings
//!         Driver::report of the merged Findings
//! ```
//!
//! The sieve catches a row by the hash of its key, or of all its values. So a group of rows moves
//! whole or not at all, and every verdict on it comes from the code that runs on one machine. The
//! groups that stay are those that pass 1 found to be the same on both sides.
//!
//! Each step's output follows from its input alone, so a task may run twice. Both passes add up a
//! checksum of the rows that *arrived*, and there is no report unless the two agree.

mod driver;
mod findings;
mod hashes;
mod message;
mod rows;
mod sieve;

use std::sync::Arc;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

pub use self::driver::Driver;
pub use self::findings::Findings;
pub use self::sieve::Sieve;
use super::DiffOptions;
use super::in_step::Run;
use super::plan::Plan;
use super::record::{Hashes, Record, Recorder};
use crate::schema::Matching;
use crate::table::{Shape, Table};
use crate::value::{Batch, Inference, Pair, Side, Zone, find_name};
use crate::{Context, Error, Result, Runtime};

/// Bounds on the work of a cluster.
#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterOptions {
    /// The most memory for the filter that picks the rows to move; a full one moves more rows
    #[arg(long, value_name = "SIZE", default_value = "64MiB")]
    pub filter_memory: ByteSize,
    /// Moved rows for one task to compare
    #[arg(long, value_name = "N", default_value = "1000000")]
    pub rows_per_task: std::num::NonZeroU64,
}

/// What every task knows of the two tables.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Brief {
    shapes: [Shape; 2],
    /// For `--infer-types`: what each column of each side holds.
    inferences: [Vec<Inference>; 2],
}

/// One of some tasks.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    pub index: usize,
    pub count: usize,
}

/// Takes a message, and the index of the task that it is for.
pub type Send<'a> = &'a mut dyn FnMut(usize, Vec<u8>) -> Result<()>;

/// The steps that tasks run.
pub struct Worker {
    /// Its tables have no rows.
    plan: Plan,
    matching: Matching,
    shapes: [Shape; 2],
    options: DiffOptions,
    zone: Zone,
    runtime: Runtime,
}

impl Worker {
    /// Fails if the options do not suit the tables.
    pub fn new(
        brief: Brief,
        options: &DiffOptions,
        zone: &Zone,
        runtime: &Runtime,
    ) -> Result<Self> {
        let Brief { shapes, inferences } = brief;
        let empty = |side: Side| Table::from_shape(&shapes[side], [], runtime).map(Arc::new);
        let ty = |pair: &&Pair| {
            let mut seen = inferences[0].get(pair.left).cloned().unwrap_or_default();
            seen.merge(inferences[1].get(pair.right).cloned().unwrap_or_default());
            seen.finish()
        };
        let (plan, matching) = Plan::with_inference(
            [empty(Side::Left)?, empty(Side::Right)?],
            options,
            zone,
            runtime,
            |_, pairs| Ok(pairs.iter().map(ty).collect()),
        )?;
        Ok(Self {
            plan,
            matching,
            shapes,
            options: options.clone(),
            zone: zone.clone(),
            runtime: runtime.clone(),
        })
    }

    /// The columns of a side that are read: the compared ones, and with `whole` then the others.
    pub fn columns(&self, side: Side, whole: bool) -> Vec<usize> {
        let compared = self.plan.positions(side, &self.plan.all());
        let all = 0..self.shapes[side].schema.fields.len();
        let others = all.filter(|column| whole && !compared.contains(column));
        compared.iter().copied().chain(others).collect()
    }

    /// Where a piece, which may lack the other columns, has [those that are read](Self::columns).
    fn positions_in(&self, side: Side, piece: &Table, whole: bool) -> Result<Vec<usize>> {
        let own = &piece.schema().fields;
        let position = |column: usize| {
            let field = &self.shapes[side].schema.fields[column];
            let found = find_name(own, &field.name).filter(|at| own[*at] == *field);
            found.ok_or_else(|| Error::data(format!("a part of it has no column {field}")))
        };
        let positions = self.columns(side, whole).into_iter().map(position);
        positions.collect::<Result<_>>().at(piece.name())
    }

    /// Passes each batch of a piece of a side to `visit`, with its split and its records.
    fn scan(
        &self,
        side: Side,
        piece: &Table,
        whole: bool,
        mut visit: impl FnMut(usize, Batch, &[Record]) -> Result<()>,
    ) -> Result<()> {
        let positions = self.positions_in(side, piece, whole)?;
        let mut recorder = Recorder::new(&self.plan, side, self.plan.inputs(self.plan.all()));
        let (mut hashes, mut run) = (Hashes::default(), Run::default());
        for split in 0..piece.splits().len() {
            for batch in piece.read(split, &positions, None)? {
                let batch = batch?;
                let mut compared = batch.clone();
                let width = self.plan.columns.len();
                compared.flaws.retain(|flaw| flaw.column < Some(width));
                hashes.clear();
                run.truncate(0);
                recorder.hash(&compared, &mut hashes).at(piece.name())?;
                hashes.record(0..batch.rows, &mut run);
                visit(split, batch, &run.records)?;
            }
        }
        Ok(())
    }
}

/// Which of `count` equal ranges a hash lies in.
fn range_of(hash: u64, count: usize) -> usize {
    ((u128::from(hash) * count as u128) >> 64) as usize
}
