//! What one run may use, and how it is watched and stopped.

mod buffers;

use std::fs::File;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use bytesize::ByteSize;
use rayon::prelude::*;

use self::buffers::Buffers;
use crate::{Context, Error, Result};

/// The part of the memory bound that a thread needs, for its split and its share of all else.
const THREAD_MEMORY: u64 = 200 << 20;

/// A split on a remote store can take several times as long to arrive as to decode.
const REMOTE_THREADS_PER_CORE: usize = 4;

/// Bounds on the work.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Resources")]
pub struct RuntimeOptions {
    /// Threads to use [default: all that the machine or container allows]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Memory to stay within, such as 1G; the rest spills to disk [default: what is available]
    #[arg(long, global = true, value_name = "SIZE")]
    pub memory: Option<ByteSize>,
    /// Directory for spill files [default: the system's]
    #[arg(long, global = true, value_name = "DIR")]
    pub temp_dir: Option<PathBuf>,
}

/// The stage that a run is in, and how far it has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// What is being done, such as `reading`.
    pub stage: &'static str,
    /// Steps finished.
    pub done: u64,
    /// Steps in the stage.
    pub total: u64,
}

/// The threads, memory and spill directory of a run. Clones share one run.
#[derive(Clone, Debug)]
pub struct Runtime(Arc<Shared>, Arc<rayon::ThreadPool>);

#[derive(Debug)]
struct Shared {
    /// See [`Runtime::for_remote_reads`].
    remote_threads: usize,
    memory: u64,
    buffers: Buffers,
    temp_dir: PathBuf,
    cancelled: AtomicBool,
    stage: Mutex<(&'static str, u64)>,
    done: AtomicU64,
}

impl Runtime {
    /// Starts the threads of a run.
    pub fn new(options: &RuntimeOptions) -> Result<Self> {
        let memory = match options.memory {
            Some(size) => size.0,
            None => available_memory()?,
        };
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let threads = |wanted: usize| {
            let affordable = (memory / THREAD_MEMORY).clamp(1, wanted as u64) as usize;
            options.threads.map_or(affordable, NonZeroUsize::get)
        };
        let shared = Shared {
            remote_threads: threads(cores * REMOTE_THREADS_PER_CORE),
            memory,
            buffers: Buffers::new(threads(cores), memory / 16),
            temp_dir: options.temp_dir.clone().unwrap_or_else(std::env::temp_dir),
            cancelled: AtomicBool::new(false),
            stage: Mutex::default(),
            done: AtomicU64::new(0),
        };
        Ok(Self(Arc::new(shared), pool(threads(cores))?))
    }

    /// The same run with more threads than cores, so that some work while others wait for a store.
    /// `--threads` and `--memory` still bound them.
    pub fn for_remote_reads(&self) -> Result<Self> {
        match self.0.remote_threads {
            threads if threads == self.threads() => Ok(self.clone()),
            threads => Ok(Self(self.0.clone(), pool(threads)?)),
        }
    }

    /// The number of worker threads.
    pub fn threads(&self) -> usize {
        self.1.current_num_threads()
    }

    /// The bytes of memory that the whole process should stay within.
    pub fn memory(&self) -> u64 {
        self.0.memory
    }

    /// The buffers that the run's readers share.
    pub(crate) fn buffers(&self) -> &Buffers {
        &self.0.buffers
    }

    /// Runs `work` so that its parallel iterators use this run's threads.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.1.install(work)
    }

    /// Runs steps `0..count` in parallel as a stage of the progress, and gives their results in order.
    pub fn each<T: Send>(
        &self,
        stage: &'static str,
        count: usize,
        step: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.begin(stage, count as u64);
        // Steps start in order, so that threads follow each other through a file that is being
        // decompressed, and none waits for the middle of it.
        let next = AtomicUsize::new(0);
        let run = |_| {
            self.check()?;
            let index = next.fetch_add(1, Relaxed);
            let result = step(index);
            self.advance(1);
            Ok((index, result?))
        };
        let turns = (0..count).into_par_iter().with_max_len(1);
        let mut results = self.install(|| turns.map(run).collect::<Result<Vec<_>>>())?;
        results.sort_unstable_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    /// A file for spilled data. It has no name, so it is private and goes when it is closed.
    pub fn spill_file(&self) -> Result<File> {
        let directory = &self.0.temp_dir;
        tempfile::tempfile_in(directory).at(format_args!(
            "cannot spill to {} (see --temp-dir)",
            directory.display()
        ))
    }

    /// Asks the run to stop at its next [`check`](Self::check).
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// Lets work start again after a cancelled step has ended.
    pub fn resume(&self) {
        self.0.cancelled.store(false, Relaxed);
    }

    /// Fails once the run is cancelled. Long loops call this for each batch.
    pub fn check(&self) -> Result<()> {
        match self.0.cancelled.load(Relaxed) {
            true => Err(Error::interrupted("interrupted")),
            false => Ok(()),
        }
    }

    /// Starts a stage of `total` steps.
    pub fn begin(&self, stage: &'static str, total: u64) {
        *lock(&self.0.stage) = (stage, total);
        self.0.done.store(0, Relaxed);
    }

    /// Counts finished steps.
    pub fn advance(&self, steps: u64) {
        self.0.done.fetch_add(steps, Relaxed);
    }

    /// Where the run stands.
    pub fn progress(&self) -> Progress {
        let (stage, total) = *lock(&self.0.stage);
        let done = self.0.done.load(Relaxed);
        Progress { stage, done, total }
    }
}

/// Locks a mutex under which nothing panics.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no panic under this lock")
}

/// What such a mutex holds.
pub(crate) fn unlocked<T>(mutex: Mutex<T>) -> T {
    mutex.into_inner().expect("no panic under this lock")
}

fn pool(threads: usize) -> Result<Arc<rayon::ThreadPool>> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map(Arc::new)
        .map_err(|error| Error::usage(format!("cannot start threads: {error}")))
}

fn available_memory() -> Result<u64> {
    let mut system = sysinfo::System::new().map_err(|error| {
        Error::usage(format!(
            "cannot tell the machine's memory ({error}); give --memory"
        ))
    })?;
    system.refresh_memory();
    let container = system.cgroup_limits().map(|limits| limits.total_memory);
    Ok(container.unwrap_or(u64::MAX).min(system.available_memory()))
}
