//! Buckets of small plain records.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use bytemuck::Pod;

use super::{Budget, Lease, Overflow, sort_by_bucket};
use crate::Result;
use crate::runtime::lock;

/// Records sorted into buckets. Threads add to it, and read it, at once.
pub struct Buckets<T> {
    budget: Budget,
    overflow: Overflow,
    pieces: Mutex<Vec<Vec<Piece<T>>>>,
}

#[derive(Clone)]
struct Piece<T> {
    run: Arc<Run<T>>,
    rows: Range<u32>,
}

struct Run<T> {
    tag: u32,
    place: Place<T>,
}

enum Place<T> {
    Memory { records: Vec<T>, _lease: Lease },
    Disk { offset: u64 },
}

impl<T: Pod> Buckets<T> {
    pub fn new(count: usize, budget: &Budget) -> Self {
        Self {
            budget: budget.clone(),
            overflow: Overflow::default(),
            pieces: Mutex::new(vec![Vec::new(); count]),
        }
    }

    /// Adds each record to the bucket given for it. `tag` comes back with these records.
    pub fn push(&self, tag: u32, records: &[T], buckets: &[u32]) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        let count = self.pieces().len();
        let mut sorted = vec![T::zeroed(); records.len()];
        let filled = sort_by_bucket(buckets, count, |from, to| sorted[to] = records[from]);
        let place = match self.budget.lease(size_of_val(records)) {
            Some(_lease) => Place::Memory {
                records: sorted,
                _lease,
            },
            None => Place::Disk {
                offset: self
                    .overflow
                    .append(&self.budget, bytemuck::cast_slice(&sorted))?,
            },
        };
        let run = Arc::new(Run { tag, place });
        let mut pieces = self.pieces();
        for (bucket, rows) in filled {
            pieces[bucket].push(Piece {
                run: run.clone(),
                rows,
            });
        }
        Ok(())
    }

    /// The number of records in a bucket.
    pub fn len(&self, bucket: usize) -> usize {
        self.pieces()[bucket]
            .iter()
            .map(|piece| piece.rows.len())
            .sum()
    }

    /// Passes a bucket's records to `visit`, some at a time, with their tag and in no fixed order.
    pub fn visit(&self, bucket: usize, mut visit: impl FnMut(u32, &[T])) -> Result<()> {
        self.try_visit(bucket, |tag, records| {
            visit(tag, records);
            Ok(())
        })
    }

    /// Like [`visit`](Self::visit), up to the first error.
    pub fn try_visit(
        &self,
        bucket: usize,
        mut visit: impl FnMut(u32, &[T]) -> Result<()>,
    ) -> Result<()> {
        let pieces = self.pieces()[bucket].clone();
        let mut buffer: Vec<T> = Vec::new();
        for Piece { run, rows } in pieces {
            match &run.place {
                Place::Memory { records, .. } => {
                    visit(run.tag, &records[rows.start as usize..rows.end as usize])?
                }
                Place::Disk { offset } => {
                    buffer.resize(rows.len(), T::zeroed());
                    let start = offset + u64::from(rows.start) * size_of::<T>() as u64;
                    self.overflow.read(
                        &self.budget,
                        start,
                        bytemuck::cast_slice_mut(&mut buffer),
                    )?;
                    visit(run.tag, &buffer)?;
                }
            }
        }
        Ok(())
    }

    /// Makes visits to a bucket go in the order of the tags.
    pub fn sort(&self, bucket: usize) {
        self.pieces()[bucket].sort_by_key(|piece| piece.run.tag);
    }

    /// All records of a bucket.
    pub fn get(&self, bucket: usize) -> Result<Vec<T>> {
        let mut all = Vec::with_capacity(self.len(bucket));
        self.visit(bucket, |_, records| all.extend_from_slice(records))?;
        Ok(all)
    }

    fn pieces(&self) -> MutexGuard<'_, Vec<Vec<Piece<T>>>> {
        lock(&self.pieces)
    }
}
