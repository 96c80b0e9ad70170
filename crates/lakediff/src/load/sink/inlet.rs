//! One thread's way into the sink: finds each row's partition, and passes the rows on or holds them.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use arrow_array::ArrayRef;
use foldhash::fast::FixedState;
use rayon::prelude::*;

use super::gather::Gather;
use super::partitions::Slot;
use super::{Arrival, Sink, lock};
use crate::Result;
use crate::value::{Batch, Digest, RowHasher, Value, plain};

/// A batch that spreads over more partitions than this leaves each too few rows for a write.
const MOST_PIECES: usize = 32;
/// The most that is sorted at once.
const LARGEST_RUN: u64 = 32 << 20;

pub(in crate::load) struct Inlet<'a> {
    sink: &'a Sink<'a>,
    /// Whether other threads are idle, and can each write a partition's rows.
    has_help: bool,
    gather: Gather,
    data_hasher: RowHasher,
    partition_hasher: RowHasher,
    /// The place in `pieces` of each partition that it has met, by the digest of its values.
    known: HashMap<Digest<2>, usize, FixedState>,
    pieces: Vec<Piece>,
    held: Vec<Vec<ArrayRef>>,
    /// The partition of each row that is held.
    held_ids: Vec<u32>,
    held_bytes: u64,
}

/// The rows of the current batch that go to one partition.
struct Piece {
    slot: Arc<Slot>,
    rows: Vec<u32>,
}

impl<'a> Inlet<'a> {
    pub(super) fn new(sink: &'a Sink<'a>) -> Self {
        Self {
            sink,
            has_help: false,
            gather: Gather::default(),
            data_hasher: RowHasher::new(sink.design.schema.data_fields()),
            partition_hasher: RowHasher::new(sink.design.schema.partition_fields()),
            known: HashMap::default(),
            pieces: Vec::new(),
            held: Vec::new(),
            held_ids: Vec::new(),
            held_bytes: 0,
        }
    }

    /// Says whether this is the only inlet at work.
    pub fn alone(self, has_help: bool) -> Self {
        Self { has_help, ..self }
    }

    /// Takes rows that have the table's columns, and perhaps others after them.
    pub fn write(&mut self, batch: &Batch, arrival: Arrival) -> Result<()> {
        let columns = &batch.columns[..self.sink.design.schema.fields.len()];
        let batch = Batch::new(columns.to_vec(), batch.rows);
        self.sink.received.fetch_add(batch.rows as u64, Relaxed);
        if !self.gather.fits(&batch, arrival) {
            self.distribute()?;
        }
        let most_bytes = match self.sink.design.schema.partition_columns {
            0 => 0,
            _ => self.run_bytes() as usize,
        };
        match self.gather.add(batch, arrival, most_bytes) {
            true => Ok(()),
            false => self.distribute(),
        }
    }

    /// Passes the gathered rows on to their partitions.
    fn distribute(&mut self) -> Result<()> {
        let Some((batch, arrival)) = self.gather.take()? else {
            return Ok(());
        };
        let schema = &self.sink.design.schema;
        let (data, partition) = batch.columns.split_at(schema.data_fields().len());
        let [data, partition] =
            [data, partition].map(|columns| Batch::new(columns.to_vec(), batch.rows));
        let mut filled = self.route(&partition)?;

        let digests = self.data_hasher.digests(&data)?;
        for &at in &filled {
            let Piece { slot, rows } = &self.pieces[at];
            let checksum = rows.iter().fold(Digest::ZERO, |sum, &row| {
                sum + digests[row as usize].sealed()
            });
            self.sink
                .count(slot, rows.len() as u64, checksum, arrival)?;
        }
        if self.sink.transaction.is_none() {
            return Ok(());
        }
        if filled.len() > MOST_PIECES {
            let mut ids = vec![0; data.rows];
            for Piece { slot, rows } in filled.iter().map(|&at| &self.pieces[at]) {
                rows.iter()
                    .for_each(|&row| ids[row as usize] = slot.id as u32);
            }
            return self.hold(&data, ids);
        }
        let number = self.sink.lane_number();
        let pass_on = |at: usize| self.pass_on(&self.pieces[at], number, &data).transpose();
        let mut refused = Vec::new();
        if self.has_help {
            refused = (filled.par_drain(..).filter_map(&pass_on)).collect::<Result<_>>()?;
        }
        while !filled.is_empty() {
            // A file that another thread is writing to is left for last.
            let is_free = |&at: &usize| self.pieces[at].slot.lanes[number].try_lock().is_ok();
            let at = filled.swap_remove(filled.iter().position(is_free).unwrap_or(0));
            refused.extend(pass_on(at).transpose()?);
        }
        (refused.into_iter()).try_for_each(|(id, rows)| self.hold(&rows, vec![id; rows.rows]))
    }

    /// Writes a piece to a lane. Where no file can be opened, it gives the partition and the rows.
    fn pass_on(&self, piece: &Piece, number: usize, data: &Batch) -> Result<Option<(u32, Batch)>> {
        let rows = match piece.rows.len() == data.rows {
            true => data.clone(),
            false => data.take(&piece.rows)?,
        };
        let mut lane = lock(&piece.slot.lanes[number]);
        if lane.is_none() && !self.sink.has_room()? {
            return Ok(Some((piece.slot.id as u32, rows)));
        }
        self.sink.write(&piece.slot, number, &mut lane, &rows)?;
        Ok(None)
    }

    /// Hands over the rows that it still holds.
    pub fn finish(mut self) -> Result<()> {
        self.distribute()?;
        self.release()
    }

    /// Sorts the rows into `pieces`, and gives the places of those that got any.
    fn route(&mut self, partition: &Batch) -> Result<Vec<usize>> {
        self.pieces.iter_mut().for_each(|piece| piece.rows.clear());
        let fields = self.sink.design.schema.partition_fields();
        for (row, digest) in self
            .partition_hasher
            .digests(partition)?
            .into_iter()
            .enumerate()
        {
            let at = match self.known.get(&digest) {
                Some(&at) => at,
                None => {
                    let columns = partition.columns.iter().zip(fields);
                    let values: Vec<_> = columns
                        .map(|(array, field)| Value::at(array, &field.ty, row))
                        .collect();
                    self.pieces.push(Piece {
                        slot: self.sink.slot(&values, None)?,
                        rows: Vec::new(),
                    });
                    self.known.insert(digest, self.pieces.len() - 1);
                    self.pieces.len() - 1
                }
            };
            self.pieces[at].rows.push(row as u32);
        }
        Ok((0..self.pieces.len())
            .filter(|&at| !self.pieces[at].rows.is_empty())
            .collect())
    }

    fn hold(&mut self, data: &Batch, ids: Vec<u32>) -> Result<()> {
        let columns = data.columns.iter().zip(&self.sink.design.schema.fields);
        let columns = columns
            .map(|(array, field)| plain(array, &field.ty))
            .collect::<Result<Vec<_>>>()?;
        self.held_bytes += columns
            .iter()
            .map(|array| array.get_buffer_memory_size() as u64)
            .sum::<u64>();
        self.held.push(columns);
        self.held_ids.extend(ids);
        match self.held_bytes >= self.run_bytes() {
            true => self.release(),
            false => Ok(()),
        }
    }

    /// The most to hold before rows are sorted, which copies them twice.
    fn run_bytes(&self) -> u64 {
        (self.sink.budget.per_thread() / 3).min(LARGEST_RUN)
    }

    fn release(&mut self) -> Result<()> {
        self.held_bytes = 0;
        self.sink.waiting.push(
            &std::mem::take(&mut self.held),
            &std::mem::take(&mut self.held_ids),
        )
    }
}
