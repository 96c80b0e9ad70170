//! Stores that sort data into buckets, in memory while a budget lasts and on disk after that.
//!
//! Writers add *runs*: some rows, ordered by bucket. A bucket is a list of pieces of runs.
//!
//! ```text
//! run 0  [ b0 b0 | b1 | b2 b2 b2 ]     bucket 1 = run 0 [2..3], run 1 [1..4]
//! run 1  [ b0 | b1 b1 b1 | b2 ]
//! ```

mod batches;
mod disk;
mod records;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub use batches::BatchBuckets;
pub use records::Buckets;

use self::disk::{Disk, Extent};
use crate::{Result, Runtime};

/// What the process takes before it reads a row. It counts where the bound is small.
const IDLE_PROCESS: u64 = 40_000_000;

/// The memory and spill files that a run's stores share. The rest of the bound is left to readers and
/// matching.
#[derive(Clone, Debug)]
pub struct Budget {
    runtime: Runtime,
    free: Arc<AtomicU64>,
    disk: Arc<Disk>,
}

/// Memory taken from a [`Budget`], and given back when this is dropped.
struct Lease {
    bytes: u64,
    free: Arc<AtomicU64>,
}

impl Budget {
    pub fn new(runtime: &Runtime) -> Self {
        let memory = runtime.memory();
        let share = (memory / 2).saturating_sub(IDLE_PROCESS);
        let free = Arc::new(AtomicU64::new(share.clamp(memory / 5, memory / 5 * 2)));
        Self {
            runtime: runtime.clone(),
            free,
            disk: Arc::default(),
        }
    }

    /// The bytes that one thread may hold for the bucket that it works on.
    pub fn per_thread(&self) -> u64 {
        self.runtime.memory() / 8 / self.runtime.threads() as u64
    }

    /// Whether stores could keep so many more bytes in memory.
    pub fn has_room(&self, bytes: u64) -> bool {
        bytes <= self.free.load(Relaxed)
    }

    fn spill(&self, bytes: &[u8]) -> Result<Extent> {
        self.disk.write(bytes, &self.runtime)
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
