//! Buckets of rows of Arrow columns.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use arrow_array::{ArrayRef, RecordBatch, UInt32Array};
use arrow_buffer::{Buffer, MutableBuffer};
use arrow_ipc::MetadataVersion;
use arrow_ipc::reader::StreamDecoder;
use arrow_ipc::writer::{IpcWriteOptions, StreamWriter};
use arrow_select::concat::concat_batches;
use arrow_select::take::take_record_batch;

use super::disk::{BLOCK, Extent};
use super::{Budget, Lease, sort_by_bucket};
use crate::runtime::lock;
use crate::{Error, Result};

/// Rows of plain columns sorted into buckets. Threads add to it at once.
pub struct BatchBuckets {
    budget: Budget,
    /// The start of the stream that spilled pieces are messages of.
    header: OnceLock<Buffer>,
    pieces: Mutex<Vec<Vec<Piece>>>,
}

enum Piece {
    Memory {
        run: Arc<(RecordBatch, Lease)>,
        rows: Range<u32>,
    },
    Disk {
        extent: Arc<Extent>,
        span: Range<usize>,
    },
}

impl BatchBuckets {
    pub fn new(count: usize, budget: &Budget) -> Self {
        let pieces = Mutex::new((0..count).map(|_| Vec::new()).collect());
        Self {
            budget: budget.clone(),
            header: OnceLock::new(),
            pieces,
        }
    }

    /// Adds the rows of `batches`, each to the bucket given for it, which may be a new one.
    pub fn push(&self, batches: &[Vec<ArrayRef>], buckets: &[u32]) -> Result<()> {
        let named = |columns: &Vec<ArrayRef>| {
            RecordBatch::try_from_iter_with_nullable(
                columns.iter().map(|column| ("", column.clone(), true)),
            )
        };
        let Some(rows) = joined(&batches.iter().map(named).collect::<Result<Vec<_>, _>>()?)? else {
            return Ok(());
        };
        let count = buckets.iter().max().map_or(0, |&last| last as usize + 1);
        let mut pieces = self.pieces();
        if pieces.len() < count {
            pieces.resize_with(count, Vec::new);
        }
        drop(pieces);
        let (order, filled) = sort_by_bucket(buckets, count);
        let run = take_record_batch(&rows, &UInt32Array::from(order))?;
        let Some(lease) = self.budget.lease(run.get_array_memory_size()) else {
            return self.spill(&run, filled);
        };
        let run = Arc::new((run, lease));
        let mut pieces = self.pieces();
        for (bucket, rows) in filled {
            pieces[bucket].push(Piece::Memory {
                run: run.clone(),
                rows,
            });
        }
        Ok(())
    }

    /// Removes a bucket's rows, and gives their columns unless it had none.
    pub fn take(&self, bucket: usize) -> Result<Option<Vec<ArrayRef>>> {
        let mut all = None;
        self.drain(bucket, usize::MAX, |columns| {
            all = Some(columns);
            Ok(())
        })?;
        Ok(all)
    }

    /// Removes a bucket's rows, and passes their columns to `visit` about `at_once` bytes at a time.
    pub fn drain(
        &self,
        bucket: usize,
        at_once: usize,
        mut visit: impl FnMut(Vec<ArrayRef>) -> Result<()>,
    ) -> Result<()> {
        let pieces = self
            .pieces()
            .get_mut(bucket)
            .map(std::mem::take)
            .unwrap_or_default();
        let (mut batches, mut held, mut decoder) = (Vec::new(), 0, None);
        for (at, piece) in pieces.iter().enumerate() {
            match piece {
                Piece::Memory { run, rows } => {
                    batches.push(run.0.slice(rows.start as usize, rows.len()));
                    held += run.1.bytes as usize * rows.len() / run.0.num_rows();
                }
                Piece::Disk { extent, span } => {
                    let mut bytes = MutableBuffer::from_len_zeroed(span.len());
                    extent.read(span.start, &mut bytes)?;
                    let decoder = match &mut decoder {
                        Some(decoder) => decoder,
                        None => decoder.insert(self.decoder()?),
                    };
                    let batch = decoder.decode(&mut bytes.into())?;
                    batches.push(batch.ok_or_else(|| Error::storage("a spill file is damaged"))?);
                    held += span.len();
                }
            }
            if (held >= at_once || at + 1 == pieces.len())
                && let Some(rows) = joined(&std::mem::take(&mut batches))?
            {
                held = 0;
                visit(rows.columns().to_vec())?;
            }
        }
        Ok(())
    }

    /// A decoder that has read the schema, and so takes any piece.
    fn decoder(&self) -> Result<StreamDecoder> {
        let mut decoder = StreamDecoder::new();
        decoder.decode(
            &mut self
                .header
                .get()
                .expect("set before a piece is spilled")
                .clone(),
        )?;
        Ok(decoder)
    }

    /// Writes each piece as one message of an Arrow stream. Pieces can be a few rows each, so they
    /// share the stream's schema and have little padding.
    fn spill(&self, run: &RecordBatch, filled: Vec<(usize, Range<u32>)>) -> Result<()> {
        let options = IpcWriteOptions::try_new(align_of::<i128>(), false, MetadataVersion::V5)?;
        let mut stream = StreamWriter::try_new_with_options(Vec::new(), &run.schema(), options)?;
        let header = std::mem::replace(stream.get_mut(), Vec::with_capacity(2 * BLOCK));
        self.header.get_or_init(|| header.into());
        let mut waiting = Vec::new();
        for (bucket, rows) in filled {
            let mut start = stream.get_ref().len();
            stream.write(&run.slice(rows.start as usize, rows.len()))?;
            let bytes = stream.get_mut();
            if bytes.len() > BLOCK && start > 0 {
                self.write(&bytes[..start], std::mem::take(&mut waiting))?;
                bytes.drain(..std::mem::take(&mut start));
            }
            waiting.push((bucket, start..bytes.len()));
        }
        self.write(stream.get_ref(), waiting)
    }

    /// Spills messages, each of which has its bucket and its place in `bytes`.
    fn write(&self, bytes: &[u8], messages: Vec<(usize, Range<usize>)>) -> Result<()> {
        let extent = Arc::new(self.budget.spill(bytes)?);
        let mut pieces = self.pieces();
        for (bucket, span) in messages {
            let extent = extent.clone();
            pieces[bucket].push(Piece::Disk { extent, span });
        }
        Ok(())
    }

    fn pieces(&self) -> MutexGuard<'_, Vec<Vec<Piece>>> {
        lock(&self.pieces)
    }
}

fn joined(batches: &[RecordBatch]) -> Result<Option<RecordBatch>> {
    Ok(batches
        .first()
        .map(|first| concat_batches(&first.schema(), batches))
        .transpose()?)
}
