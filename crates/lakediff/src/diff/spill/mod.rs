//! Stores that sort data into buckets, in memory while a budget lasts and on disk after that.
//!
//! Writers add *runs*: some rows, ordered by bucket. A bucket is a list of pieces of runs.
//!
//! ```text
//! run 0  [ b0 b0 | b1 | b2 b2 b2 ]     bucket 1 = run 0 [2..3], run 1 [1..4]
//! run 1  [ b0 | b1 b1 b1 | b2 ]
//! ```

mod batches;
mod records;

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

pub use batches::BatchBuckets;
pub use records::Buckets;

use crate::{Context, Result, Runtime};

/// The memory that a run's stores share. The rest of the bound is left to readers and matching.
#[derive(Clone, Debug)]
pub struct Budget {
    runtime: Runtime,
    free: Arc<AtomicU64>,
}

/// Memory taken from a [`Budget`], and given back when this is dropped.
struct Lease {
    bytes: u64,
    free: Arc<AtomicU64>,
}

impl Budget {
    pub fn new(runtime: &Runtime) -> Self {
        let free = Arc::new(AtomicU64::new(runtime.memory() / 5 * 2));
        Self {
            runtime: runtime.clone(),
            free,
        }
    }

    /// The bytes that one thread may hold for the bucket that it works on.
    pub fn per_thread(&self) -> u64 {
        self.runtime.memory() / 8 / self.runtime.threads() as u64
    }

    fn lease(&self, bytes: usize) -> Option<Lease> {
        let bytes = bytes as u64;
        self.free
            .fetch_update(Relaxed, Relaxed, |free| free.checked_sub(bytes))
            .ok()?;
        Some(Lease {
            bytes,
            free: self.free.clone(),
        })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.free.fetch_add(self.bytes, Relaxed);
    }
}

/// A spill file that is created when first written, and that threads append to at once.
#[derive(Default)]
struct Overflow {
    file: OnceLock<Result<File>>,
    length: AtomicU64,
}

impl Overflow {
    fn file(&self, budget: &Budget) -> Result<&File> {
        self.file
            .get_or_init(|| budget.runtime.spill_file())
            .as_ref()
            .map_err(Clone::clone)
    }

    /// Gives the offset that the bytes were written at.
    fn append(&self, budget: &Budget, bytes: &[u8]) -> Result<u64> {
        let offset = self.length.fetch_add(bytes.len() as u64, Relaxed);
        self.file(budget)?
            .write_all_at(bytes, offset)
            .at("cannot write a spill file (see --temp-dir)")?;
        Ok(offset)
    }

    fn read(&self, budget: &Budget, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.file(budget)?
            .read_exact_at(bytes, offset)
            .at("cannot read a spill file")
    }
}

/// A counting sort: gives the rows in their new order, and each filled bucket's part of that.
fn sort_by_bucket(buckets: &[u32], count: usize) -> (Vec<u32>, Vec<(usize, Range<u32>)>) {
    let (mut sizes, mut places) = (vec![0u32; count], vec![0; buckets.len()]);
    in_eights(buckets, |row, bucket| {
        places[row] = sizes[bucket];
        sizes[bucket] += 1;
    });
    let (mut starts, mut filled, mut start) = (sizes, Vec::new(), 0);
    for (bucket, slot) in starts.iter_mut().enumerate().filter(|(_, rows)| **rows > 0) {
        let end = start + std::mem::replace(slot, start);
        filled.push((bucket, start..end));
        start = end;
    }
    (places.iter_mut().zip(buckets)).for_each(|(place, &bucket)| *place += starts[bucket as usize]);
    let mut order = vec![0; buckets.len()];
    in_eights(&places, |row, place| order[place] = row as u32);
    (order, filled)
}

/// Visits indexes that are about to be stored to. With eight loaded at once, fewer loads wait
/// for the address of an earlier store.
#[inline(always)]
fn in_eights(indexes: &[u32], mut visit: impl FnMut(usize, usize)) {
    let (eights, rest) = indexes.as_chunks::<8>();
    for (start, &eight) in (0..).step_by(8).zip(eights) {
        for (at, &index) in eight.iter().enumerate() {
            visit(start + at, index as usize);
        }
    }
    for (at, &index) in (8 * eights.len()..).zip(rest) {
        visit(at, index as usize);
    }
}
