//! Reads adjacent columns of text as one value.

use std::ops::Range;

use super::plan::Plan;
use super::record::Recorder;
use crate::Result;
use crate::value::{Batches, Side};

/// Runs of compared columns that lie side by side in both tables, each read as one value.
///
/// Text that is compared as written need not be taken apart into cells: two lines of one dialect
/// hold the same cells when they are the same bytes.
pub struct Spans(Vec<Range<usize>>);

impl Spans {
    /// The spans, as ranges of the plan's columns, if the tables can be read this way.
    pub fn of(plan: &Plan) -> Option<Self> {
        let [left, right] = plan.tables.each_ref().map(|table| table.joined_dialect());
        if left? != right? || !plan.columns.iter().all(|column| column.form.is_verbatim()) {
            return None;
        }
        let follows = |at: usize| {
            let [before, column] = [at - 1, at].map(|at| plan.columns[at].position);
            let is_stored =
                |side: Side| column[side] < plan.tables[side].schema().data_fields().len();
            // A span of values may as well hold the key's columns that lie between them.
            let keys = &plan.columns[..if at > plan.key { plan.key } else { 0 }];
            let is_key = |position: &[usize; 2]| keys.iter().any(|key| key.position == *position);
            let mut after = (1..).map(|step| before.map(|position| position + step));
            at != plan.key
                && after.find(|position| !is_key(position)) == Some(column)
                && Side::BOTH.into_iter().all(is_stored)
        };
        let all = plan.all();
        Some(Self(
            all.chunk_by(|_, &at| follows(at))
                .map(|run| run[0]..run[0] + run.len())
                .collect(),
        ))
    }

    pub fn read<'a>(
        &self,
        plan: &'a Plan,
        side: Side,
        split: usize,
    ) -> Result<(Recorder<'a>, Batches<'a>)> {
        let stored = |span: &Range<usize>| {
            let [first, last] = [span.start, span.end - 1].map(|at| plan.columns[at].position);
            first[side]..last[side] + 1
        };
        let batches =
            plan.tables[side].read_joined(split, &self.0.iter().map(stored).collect::<Vec<_>>())?;
        let inputs = plan.inputs(self.0.iter().map(|span| span.start));
        Ok((Recorder::new(plan, side, inputs), batches))
    }
}
