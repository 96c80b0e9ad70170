//! Divides the tables among tasks, and makes the report from their findings.

use std::cmp::Reverse;
use std::sync::Arc;

use super::{Brief, Findings, Share, Worker};
use crate::Result;
use crate::diff::json::with_settled_types;
use crate::diff::plan::Plan;
use crate::diff::{Report, TableReport, check_selection, partitions};
use crate::schema::MatchOptions;
use crate::table::{self, Table};
use crate::value::Side;

/// The most stored bytes for a task to read, unless one split is larger.
const TASK_BYTES: u64 = 256 << 20;
/// What opening a file costs, in bytes that could be read meanwhile.
const OPENING: u64 = 1 << 20;

/// The two tables of a comparison. It reads no row of them.
pub struct Driver([Arc<Table>; 2]);

impl Driver {
    /// A side whose rows the scheduler supplies is a table with its columns and no rows.
    pub fn new(tables: [Table; 2]) -> Result<Self> {
        Self::matched(tables, &MatchOptions::default())
    }

    /// Like [`new`](Self::new), for a comparison that may rename columns.
    pub fn matched(tables: [Table; 2], matching: &MatchOptions) -> Result<Self> {
        with_settled_types(tables, matching, |tables| Ok(Self(tables)))
    }

    /// The pieces that tasks read one side in: at least `wanted`, if it has that many splits.
    pub fn pieces(&self, side: Side, wanted: usize) -> Result<Vec<table::Plan>> {
        let splits = self.0[side].splits();
        let is_first = |at: usize| at == 0 || splits[at - 1].file != splits[at].file;
        let cost = |at: usize| splits[at].bytes + if is_first(at) { OPENING } else { 0 };
        let total: u64 = (0..splits.len()).map(cost).sum();
        let size = total.div_ceil(total.div_ceil(TASK_BYTES).max(wanted as u64).max(1));
        // A split goes to the piece that its middle lies in.
        let (mut before, mut pieces) = (0, Vec::new());
        for at in 0..splits.len() {
            pieces.push((before + cost(at) / 2) / size);
            before += cost(at);
        }
        let all: Vec<_> = (0..splits.len()).collect();
        let pieces = all.chunk_by(|a, b| pieces[*a] == pieces[*b]);
        pieces.map(|splits| self.0[side].plan(splits)).collect()
    }

    /// What tasks need to know. `text` is from [`Findings::of_text`], for `--infer-types`.
    pub fn brief(&self, text: Findings) -> Brief {
        Brief {
            shapes: self.0.each_ref().map(|table| table.shape()),
            inferences: text.inferences,
        }
    }

    /// The report, from the merged findings of pass 1 and, if any rows had to move, of pass 2.
    pub fn report(&self, worker: &Worker, first: &Findings, second: Findings) -> Result<Report> {
        let options = &worker.options;
        let plan = Plan {
            tables: self.0.clone(),
            ..worker.plan.clone()
        };
        check_selection(&plan, first.counts, options)?;
        let second = match first.moving {
            0 => {
                worker
                    .compare(Share { index: 0, count: 1 }, std::iter::empty())?
                    .0
            }
            _ => worker
                .check_same(first.checksums, second.checksums)
                .map(|()| second)?,
        };
        let mut report = second.report.ok_or_else(super::message::misplaced)?;
        report.rows.same += first.same;
        for (side, own) in Side::BOTH
            .into_iter()
            .zip([&mut report.left, &mut report.right])
        {
            *own = TableReport {
                rows: own.rows + first.same,
                duplicate_keys: own.duplicate_keys,
                duplicate_examples: std::mem::take(&mut own.duplicate_examples),
                ..TableReport::of(&plan.tables[side], first.counts[side])
            };
        }
        if plan.key > 0 {
            // Surplus fields come after the last column.
            let named = |name: &str| {
                plan.columns
                    .iter()
                    .take_while(|own| own.name != name)
                    .count()
            };
            for column in &mut report.columns {
                let at = named(&column.name);
                column.pattern =
                    second
                        .clues
                        .pattern(&plan, at, column.changed, !options.no_values);
            }
            report
                .columns
                .sort_by_key(|column| (Reverse(column.changed), named(&column.name)));
        }
        report.compared.partitions = partitions::names(&plan);
        report.compared.time = format!("{:.0}", jiff::Timestamp::now());
        report.conclude(options);
        Ok(report)
    }
}
