//! Buckets of small plain records.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use bytemuck::Pod;

use super::disk::{BLOCK, Extent};
use super::{Budget, Lease, sort_by_bucket};
use crate::Result;
use crate::runtime::lock;

/// Records sorted into buckets. Threads add to it, and read it, at once.
pub struct Buckets<T> {
    budget: Budget,
    pieces: Mutex<Vec<Vec<Piece<T>>>>,
}

#[derive(Clone)]
struct Piece<T> {
    slab: Arc<Slab<T>>,
    rows: Range<u32>,
}

/// A part of a run. It serves few buckets, and so is freed soon after the first of them.
struct Slab<T> {
    tag: u32,
    place: Place<T>,
}

enum Place<T> {
    Memory { records: Vec<T>, _lease: Lease },
    Disk(Extent),
}

impl<T: Pod> Buckets<T> {
    /// The records in a full slab.
    const SLAB: usize = BLOCK / size_of::<T>();

    pub fn new(count: usize, budget: &Budget) -> Self {
        Self {
            budget: budget.clone(),
            pieces: Mutex::new(vec![Vec::new(); count]),
        }
    }

    /// Adds each record to the bucket given for it. `tag` comes back with these records.
    pub fn push(&self, tag: u32, records: &[T], buckets: &[u32]) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        let count = self.pieces().len();
        let (order, filled) = sort_by_bucket(buckets, count);
        let slab = |rows: &[u32]| rows.iter().map(|&row| records[row as usize]).collect();
        let slabs = order
            .chunks(Self::SLAB)
            .map(|rows| self.keep(tag, slab(rows)));
        let slabs = slabs.collect::<Result<Vec<_>>>()?;
        let mut pieces = self.pieces();
        for (bucket, mut rows) in filled {
            while !rows.is_empty() {
                let (slab, start) = (
                    rows.start as usize / Self::SLAB,
                    rows.start % Self::SLAB as u32,
                );
                let length = (rows.end - rows.start).min(Self::SLAB as u32 - start);
                pieces[bucket].push(Piece {
                    slab: slabs[slab].clone(),
                    rows: start..start + length,
                });
                rows.start += length;
            }
        }
        Ok(())
    }

    fn keep(&self, tag: u32, records: Vec<T>) -> Result<Arc<Slab<T>>> {
        let place = match self.budget.lease(size_of_val(&records[..])) {
            Some(_lease) => Place::Memory { records, _lease },
            None => Place::Disk(self.budget.spill(bytemuck::cast_slice(&records))?),
        };
        Ok(Arc::new(Slab { tag, place }))
    }

    /// Empties a bucket.
    pub fn clear(&self, bucket: usize) {
        let pieces = std::mem::take(&mut self.pieces()[bucket]);
        drop(pieces);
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
        for Piece { slab, rows } in pieces {
            match &slab.place {
                Place::Memory { records, .. } => {
                    visit(slab.tag, &records[rows.start as usize..rows.end as usize])?
                }
                Place::Disk(extent) => {
                    buffer.resize(rows.len(), T::zeroed());
                    let start = rows.start as usize * size_of::<T>();
                    extent.read(start, bytemuck::cast_slice_mut(&mut buffer))?;
                    visit(slab.tag, &buffer)?;
                }
            }
        }
        Ok(())
    }

    /// Makes visits to a bucket go in the order of the tags.
    pub fn sort(&self, bucket: usize) {
        self.pieces()[bucket].sort_by_key(|piece| piece.slab.tag);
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
