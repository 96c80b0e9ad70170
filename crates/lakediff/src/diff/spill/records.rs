//! Buckets of small plain records.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use bytemuck::Pod;

use super::{Budget, Lease, Overflow, sort_by_bucket};
use crate::Result;
use crate::runtime::lock;

/// The records of a run that are allocated together. A slab serves few buckets, and so is freed
/// soon after the first of them.
const SLAB: usize = 1 << 12;

/// Records sorted into buckets. Threads add to it, and read it, at once.
pub struct Buckets<T> {
    budget: Budget,
    overflow: Overflow,
    pieces: Mutex<Vec<Vec<Piece<T>>>>,
}

#[derive(Clone)]
struct Piece<T> {
    slab: Arc<Slab<T>>,
    rows: Range<u32>,
}

struct Slab<T> {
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
        let (order, filled) = sort_by_bucket(buckets, count);
        let slab = |rows: &[u32]| rows.iter().map(|&row| records[row as usize]).collect();
        let slabs = order.chunks(SLAB).map(|rows| self.keep(tag, slab(rows)));
        let slabs = slabs.collect::<Result<Vec<_>>>()?;
        let mut pieces = self.pieces();
        for (bucket, mut rows) in filled {
            while !rows.is_empty() {
                let (slab, start) = (rows.start as usize / SLAB, rows.start % SLAB as u32);
                let length = (rows.end - rows.start).min(SLAB as u32 - start);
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
            None => Place::Disk {
                offset: (self.overflow).append(&self.budget, bytemuck::cast_slice(&records))?,
            },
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
                Place::Disk { offset } => {
                    buffer.resize(rows.len(), T::zeroed());
                    let start = offset + u64::from(rows.start) * size_of::<T>() as u64;
                    self.overflow.read(
                        &self.budget,
                        start,
                        bytemuck::cast_slice_mut(&mut buffer),
                    )?;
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
