//! Sorts rows into partitions, and writes each partition's rows to few files in bounded memory.
//!
//! Threads share the open files, so their number does not grow with the threads. Only so many are
//! open at once. The rows of other partitions wait in buckets that spill, and are written at the
//! end, a partition at a time.

mod gather;
mod inlet;
mod lane;
mod partitions;
mod verify;

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

pub(super) use self::inlet::Inlet;
use self::lane::Lane;
use self::partitions::{Partitions, Slot};
pub(super) use self::partitions::{texts, unnamable};
use super::design::Design;
use super::{LoadOptions, PartitionChange};
use crate::commit::Transaction;
use crate::diff::{BatchBuckets, Budget};
use crate::format::Format;
use crate::runtime::lock;
use crate::storage::{Location, Upload};
use crate::value::{Batch, Digest, Value};
use crate::{Context, Result, Runtime};

const MEBIBYTE: u64 = 1 << 20;
const DEFAULT_FILE_SIZE: u64 = 256 * MEBIBYTE;
/// An object store copies no more than 5 GB in one call, and the commit's moves are copies there.
const LARGEST_FILE: u64 = 4096 * MEBIBYTE;
/// The least that is worth a file of its own.
const SMALLEST_FILE: u64 = 16 * MEBIBYTE;
/// The least memory in which a writer makes row groups that compress well.
const SMALLEST_BUFFER: u64 = 8 * MEBIBYTE;
/// Well under the usual limit on open files.
const MOST_OPEN: u64 = 64;
/// The writes to other files after which a file is taken to be complete, as in a sorted source.
const IDLE_WRITES: u64 = 256;

/// Why a row is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arrival {
    Inserted,
    Updated,
    /// It was in a file that is being replaced.
    Copied,
}

pub(super) struct Sink<'a> {
    design: &'a Design,
    root: &'a Location,
    /// None in a dry run, which only counts.
    transaction: Option<&'a Transaction>,
    runtime: &'a Runtime,
    file_size: u64,
    options: &'a LoadOptions,
    pub budget: Budget,
    partitions: Mutex<Partitions>,
    /// The partitions that have source rows, and those that have any.
    filled: [AtomicUsize; 2],
    expected_bytes: AtomicU64,
    /// The rows that inlets were given.
    received: AtomicU64,
    writes: AtomicU64,
    /// The lanes that have a file open.
    open: Mutex<Vec<(Arc<Slot>, usize)>>,
    waiting: BatchBuckets,
    /// Each finished file, with its partition.
    staged: Mutex<Vec<(usize, Location)>>,
}

impl<'a> Sink<'a> {
    pub fn new(
        design: &'a Design,
        root: &'a Location,
        transaction: Option<&'a Transaction>,
        options: &'a LoadOptions,
        runtime: &'a Runtime,
    ) -> Self {
        let budget = Budget::new(runtime);
        Self {
            design,
            root,
            transaction,
            runtime,
            file_size: options
                .file_size
                .map_or(DEFAULT_FILE_SIZE, |size| size.0.min(LARGEST_FILE)),
            options,
            partitions: Mutex::default(),
            filled: Default::default(),
            expected_bytes: AtomicU64::new(0),
            received: AtomicU64::new(0),
            writes: AtomicU64::new(0),
            open: Mutex::default(),
            waiting: BatchBuckets::new(0, &budget),
            budget,
            staged: Mutex::default(),
        }
    }

    /// Where one thread passes its rows in.
    pub fn inlet(&self) -> Inlet<'_> {
        Inlet::new(self)
    }

    /// Announces about how many bytes are to come, which decides how many files are worth making.
    pub fn expect(&self, bytes: u64) {
        self.expected_bytes.fetch_add(bytes, Relaxed);
    }

    /// The id of the partition with these values.
    pub fn partition_id(&self, values: &[Value]) -> Result<usize> {
        Ok(self.slot(values, None)?.id)
    }

    /// The same for a partition that has a directory. New files go to the first that is named.
    pub fn adopt(&self, values: &[Value], directory: &Location) -> Result<usize> {
        Ok(self.slot(values, Some(directory))?.id)
    }

    /// Whether source rows went to a partition.
    pub fn has_arrivals(&self, partition: usize) -> bool {
        lock(&lock(&self.partitions).slots[partition].tally)
            .change
            .inserted
            > 0
    }

    /// Notes that a partition loses files, and so many rows for good.
    pub fn count_deleted(&self, partition: usize, rows: u64) {
        let slot = lock(&self.partitions).slots[partition].clone();
        let mut tally = lock(&slot.tally);
        tally.change.deleted += rows;
        tally.is_touched = true;
    }

    /// The text of each of a partition's values, which is the same for equal values.
    pub fn texts(&self, values: &[Value]) -> Result<Vec<Option<String>>> {
        partitions::texts(
            self.design.schema.partition_fields(),
            values,
            &self.design.write.zone,
        )
    }

    fn slot(&self, values: &[Value], directory: Option<&Location>) -> Result<Arc<Slot>> {
        let (fields, texts) = (self.design.schema.partition_fields(), self.texts(values)?);
        Ok(
            lock(&self.partitions).find(
                fields,
                texts,
                self.root,
                directory,
                self.runtime.threads(),
            ),
        )
    }

    /// Adds rows to what a partition's files have to hold.
    fn count(&self, slot: &Slot, rows: u64, checksum: Digest<2>, arrival: Arrival) -> Result<()> {
        let mut tally = lock(&slot.tally);
        let is_first =
            arrival != Arrival::Copied && tally.change.inserted + tally.change.updated == 0;
        if is_first
            && self.filled[0].fetch_add(1, Relaxed) >= self.options.most_partitions()
            && slot.directory != *self.root
        {
            return Err(self.options.too_many_partitions(&tally.change.name));
        }
        self.filled[1].fetch_add(usize::from(tally.rows == 0), Relaxed);
        tally.is_touched = true;
        tally.rows += rows;
        tally.checksum += checksum;
        match arrival {
            Arrival::Inserted => tally.change.inserted += rows,
            Arrival::Updated => tally.change.updated += rows,
            Arrival::Copied => {}
        }
        Ok(())
    }

    /// The lane that this thread writes to. A large partition has one for each thread.
    fn lane_number(&self) -> usize {
        let share = self.expected_bytes.load(Relaxed) / self.filled[1].load(Relaxed).max(1) as u64;
        let lanes = (share / SMALLEST_FILE).clamp(1, self.runtime.threads() as u64);
        rayon::current_thread_index().unwrap_or(0) % lanes as usize
    }

    /// The memory that all writers share.
    fn writer_memory(&self) -> u64 {
        self.runtime.memory() / 5
    }

    /// Whether another file may be opened. An idle one of a good size is closed to make room.
    fn has_room(&self) -> Result<bool> {
        let most = (self.writer_memory() / SMALLEST_BUFFER)
            .min(MOST_OPEN)
            .max(self.runtime.threads() as u64);
        let open = lock(&self.open).clone();
        if (open.len() as u64) < most {
            return Ok(true);
        }
        let now = self.writes.load(Relaxed);
        for (slot, number) in open {
            let is_complete = |lane: &Lane| {
                lane.last_write + IDLE_WRITES < now
                    && lane.writer.written() + lane.writer.buffered() as u64 >= SMALLEST_BUFFER
            };
            if let Ok(mut lane) = slot.lanes[number].try_lock()
                && lane.as_ref().is_some_and(is_complete)
            {
                self.close(&slot, number, &mut lane)?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Writes the data columns of some rows to a lane, which the caller has locked.
    fn write(
        &self,
        slot: &Arc<Slot>,
        number: usize,
        held: &mut Option<Lane>,
        batch: &Batch,
    ) -> Result<()> {
        let lane = self.opened(slot, number, held)?;
        lane.last_write = self.writes.fetch_add(1, Relaxed);
        lane.writer.write(batch).at(&slot.directory)?;
        let share = self.writer_memory() / lock(&self.open).len() as u64;
        if lane.writer.buffered() as u64 > share.min(self.file_size) {
            lane.writer.flush().at(&slot.directory)?;
        }
        match lane.writer.written() >= self.file_size {
            true => self.close(slot, number, held),
            false => Ok(()),
        }
    }

    fn opened<'l>(
        &self,
        slot: &Arc<Slot>,
        number: usize,
        held: &'l mut Option<Lane>,
    ) -> Result<&'l mut Lane> {
        if let Some(lane) = held {
            return Ok(lane);
        }
        let lane = Lane::open(
            self.transaction.expect("a dry run writes nothing"),
            &slot.directory,
            self.design,
        )?;
        lock(&self.open).push((slot.clone(), number));
        Ok(held.insert(lane))
    }

    fn close(&self, slot: &Slot, number: usize, held: &mut Option<Lane>) -> Result<()> {
        self.end(slot, number, held)?.map_or(Ok(()), Upload::finish)
    }

    /// Like [`close`](Self::close), but the caller has to finish the file.
    fn end(&self, slot: &Slot, number: usize, held: &mut Option<Lane>) -> Result<Option<Upload>> {
        let Some(lane) = held.take() else {
            return Ok(None);
        };
        let closed = lane.close();
        lock(&self.open).retain(|(open, own)| (open.id, *own) != (slot.id, number));
        let (staged, upload) = closed?;
        lock(&self.staged).push((slot.id, staged));
        Ok(Some(upload))
    }

    /// Writes what is left, reads every file back, and gives the partitions that change.
    ///
    /// With `is_emptied`, an unpartitioned table that gets no rows gets a file of none, since
    /// other engines find the columns of a directory in its files.
    pub fn finish(self, is_emptied: bool) -> Result<Vec<PartitionChange>> {
        if self.transaction.is_some() {
            if is_emptied
                && self.design.schema.partition_columns == 0
                && matches!(self.design.write.format, Format::Parquet | Format::Orc)
                && self.filled[1].load(Relaxed) == 0
            {
                let slot = self.slot(&[], None)?;
                self.opened(&slot, 0, &mut lock(&slot.lanes[0]))?;
            }
            // The open files come first, so that their memory is free for the others.
            let mut lanes = lock(&self.open).clone();
            let slots = lock(&self.partitions).slots.clone();
            let is_waiting =
                |slot: &&Arc<Slot>| lock(&slot.tally).rows > 0 && lock(&slot.lanes[0]).is_none();
            lanes.extend(
                slots
                    .iter()
                    .filter(is_waiting)
                    .map(|slot| (slot.clone(), 0)),
            );
            let unsynced = self.runtime.each("writing", lanes.len(), |at| {
                let (slot, number) = &lanes[at];
                let mut lane = lock(&slot.lanes[*number]);
                if *number == 0 {
                    self.waiting.drain(slot.id, MEBIBYTE as usize, |columns| {
                        self.runtime.check()?;
                        let rows = columns[0].len();
                        self.write(slot, 0, &mut lane, &Batch::new(columns, rows))
                    })?;
                }
                // So many files can go to the disk while they are read back.
                match self.end(slot, *number, &mut lane)? {
                    Some(upload) if (at as u64) < MOST_OPEN => upload.reveal(),
                    upload => upload.map_or(Ok(()), Upload::finish).map(|()| None),
                }
            })?;
            verify::read_back(&lock(&self.staged), &slots, self.design, self.runtime)?;
            unsynced
                .into_iter()
                .flatten()
                .try_for_each(Upload::finish)?;
        }
        let slots = std::mem::take(&mut lock(&self.partitions).slots);
        let counted: u64 = slots.iter().map(|slot| lock(&slot.tally).rows).sum();
        assert_eq!(
            counted,
            self.received.load(Relaxed),
            "every inlet is finished"
        );
        let tallies = slots
            .iter()
            .map(|slot| std::mem::take(&mut *lock(&slot.tally)));
        let mut changes: Vec<_> = tallies
            .filter(|tally| tally.is_touched)
            .map(|tally| tally.change)
            .collect();
        changes.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(changes)
    }
}
