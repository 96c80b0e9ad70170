//! Joins small batches, such as those of text, since each partition's share of one costs a write.

use arrow_array::Array;
use arrow_schema::DataType;
use arrow_select::concat::concat;

use super::Arrival;
use crate::Result;
use crate::value::{BATCH_ROWS, Batch};

/// Batches that wait for more like them.
#[derive(Default)]
pub(super) struct Gather {
    batches: Vec<Batch>,
    arrival: Option<Arrival>,
    rows: usize,
    bytes: usize,
}

impl Gather {
    /// Whether a batch can be joined to those that wait.
    pub fn fits(&self, batch: &Batch, arrival: Arrival) -> bool {
        let is_alike = |first: &Batch| {
            let forms = first.columns.iter().map(|column| column.data_type());
            forms.eq(batch.columns.iter().map(|column| column.data_type()))
        };
        self.arrival == Some(arrival) && self.batches.first().is_some_and(is_alike)
    }

    /// Adds a batch, and says whether to wait for more, up to `most_bytes`. Dictionaries would cost
    /// more to join.
    pub fn add(&mut self, batch: Batch, arrival: Arrival, most_bytes: usize) -> bool {
        let columns = || batch.columns.iter();
        let has_keys = columns().any(|it| matches!(it.data_type(), DataType::Dictionary(..)));
        self.bytes += columns()
            .map(|it| it.get_buffer_memory_size())
            .sum::<usize>();
        (self.rows, self.arrival) = (self.rows + batch.rows, Some(arrival));
        self.batches.push(batch);
        !has_keys && self.rows < BATCH_ROWS * 3 / 4 && self.bytes < most_bytes
    }

    /// The batches that wait, as one.
    pub fn take(&mut self) -> Result<Option<(Batch, Arrival)>> {
        let Self {
            batches,
            arrival,
            rows,
            ..
        } = std::mem::take(self);
        let Some(arrival) = arrival else {
            return Ok(None);
        };
        let joined = |at: usize| {
            let pieces = batches.iter().map(|batch| batch.columns[at].as_ref());
            concat(&pieces.collect::<Vec<&dyn Array>>())
        };
        let columns = (0..batches[0].columns.len()).map(joined);
        Ok(Some((
            Batch::new(columns.collect::<Result<_, _>>()?, rows),
            arrival,
        )))
    }
}
