//! The spill files of a run. Space that one store frees is written again by the next, which is
//! cheaper than new space and keeps the files small.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex, Weak};

use crate::runtime::lock;
use crate::{Context, Result, Runtime};

/// Stores write about this much at a time, so that the space of one suits the others.
pub const BLOCK: usize = 64 << 10;
/// A file takes one write at a time, so threads have their own, up to this many.
const FILES: usize = 8;

/// Files that are created when first written, and that go with their last extent.
#[derive(Debug, Default)]
pub struct Disk([Mutex<Weak<SpillFile>>; FILES]);

#[derive(Debug)]
struct SpillFile {
    file: File,
    space: Mutex<Space>,
}

#[derive(Debug, Default)]
struct Space {
    end: u64,
    /// The offsets of free extents, by their size, which is a power of two.
    free: HashMap<usize, Vec<u64>>,
}

/// Spilled bytes, whose space is freed when this is dropped.
pub struct Extent {
    file: Arc<SpillFile>,
    offset: u64,
    size: usize,
}

impl Disk {
    pub fn write(&self, bytes: &[u8], runtime: &Runtime) -> Result<Extent> {
        let (file, size) = (self.file(runtime)?, bytes.len().next_power_of_two());
        let offset = lock(&file.space).take(size);
        let written = file.file.write_all_at(bytes, offset);
        written.at("cannot write a spill file (see --temp-dir)")?;
        Ok(Extent { file, offset, size })
    }

    fn file(&self, runtime: &Runtime) -> Result<Arc<SpillFile>> {
        let mut own = lock(&self.0[rayon::current_thread_index().unwrap_or(0) % FILES]);
        if let Some(file) = own.upgrade() {
            return Ok(file);
        }
        let file = Arc::new(SpillFile {
            file: runtime.spill_file()?,
            space: Mutex::default(),
        });
        *own = Arc::downgrade(&file);
        Ok(file)
    }
}

impl Space {
    fn take(&mut self, size: usize) -> u64 {
        let freed = self.free.get_mut(&size).and_then(Vec::pop);
        freed.unwrap_or_else(|| {
            let offset = self.end.next_multiple_of(size.min(BLOCK) as u64);
            self.end = offset + size as u64;
            offset
        })
    }
}

impl Extent {
    /// Fills `bytes` with those that were written from `start` on.
    pub fn read(&self, start: usize, bytes: &mut [u8]) -> Result<()> {
        let read = (self.file.file).read_exact_at(bytes, self.offset + start as u64);
        read.at("cannot read a spill file")
    }
}

impl Drop for Extent {
    fn drop(&mut self) {
        let mut space = lock(&self.file.space);
        space.free.entry(self.size).or_default().push(self.offset);
    }
}
