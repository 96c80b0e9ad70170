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
            at != plan.key
                && Side::BOTH
                    .into_iter()
                    .all(|side| column[side] == before[side] + 1 && is_stored(side))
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
            let first = plan.columns[span.start].position[side];
            first..first + span.len()
        };
        let batches =
            plan.tables[side].read_joined(split, &self.0.iter().map(stored).collect::<Vec<_>>())?;
        let inputs = plan.inputs(self.0.iter().map(|span| span.start));
        Ok((Recorder::new(plan, side, inputs), batches))
    }
}
