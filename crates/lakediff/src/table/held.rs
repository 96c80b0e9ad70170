//! Keeps batches so that they can be read again: in memory, and past a bound in a spill file.

use std::io::{BufWriter, Seek};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;

use crate::format::{FileReader, SplitSize};
use crate::value::{BATCH_ROWS, Batch, Batches, Field, Flaw, RowIds, Schema, import, plain};
use crate::{Context, Result, Runtime};

/// A split ends at this many rows or bytes, so that a stream is read on every thread.
const SPLIT_ROWS: usize = 16 * BATCH_ROWS;
const SPLIT_BYTES: u64 = 16 << 20;

/// The batches of a stream: the first in memory, and the rest in a spill file.
pub(super) struct Held {
    schema: Schema,
    splits: Vec<HeldSplit>,
    spill: Option<std::fs::File>,
    pub may_have_flaws: bool,
}

#[derive(Default)]
struct HeldSplit {
    /// Each with its rows, and its flaws.
    pieces: Vec<(Piece, usize, Vec<Flaw>)>,
    partition: Option<usize>,
    rows: usize,
    bytes: u64,
}

/// At most [`BATCH_ROWS`] rows.
enum Piece {
    /// In any Arrow form. They are imported when they are read, which is on every thread.
    Columns(Vec<ArrayRef>),
    /// An IPC stream of one batch.
    Spilled(Range<u64>),
}

impl Held {
    /// The partition of each split.
    pub fn partitions(&self) -> Vec<Option<usize>> {
        self.splits.iter().map(|split| split.partition).collect()
    }

    /// Keeps up to `room` bytes in memory.
    pub fn collect(
        schema: Schema,
        batches: impl IntoIterator<Item = Result<(Option<usize>, Batch)>>,
        room: u64,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut held = Self {
            schema,
            splits: Vec::new(),
            spill: None,
            may_have_flaws: false,
        };
        let mut taken = 0;
        for batch in batches {
            let (partition, batch) = batch?;
            let sizes = batch
                .columns
                .iter()
                .map(|column| column.to_data().get_slice_memory_size());
            let bytes = sizes.sum::<Result<usize, _>>()? as u64;
            taken += bytes;
            if taken > room && held.spill.is_none() {
                held.spill = Some(runtime.spill_file()?);
            }
            for start in (0..batch.rows).step_by(BATCH_ROWS) {
                runtime.check()?;
                let rows = BATCH_ROWS.min(batch.rows - start);
                let columns = batch.columns.iter().map(|column| column.slice(start, rows));
                let flaws = batch
                    .flaws
                    .iter()
                    .filter(|flaw| (start..start + rows).contains(&flaw.row));
                let piece = Batch {
                    flaws: flaws
                        .map(|flaw| Flaw {
                            row: flaw.row - start,
                            ..flaw.clone()
                        })
                        .collect(),
                    ..Batch::new(columns.collect(), rows)
                };
                held.push(piece, partition, bytes / batch.rows as u64 * rows as u64)?;
            }
        }
        Ok(held)
    }

    fn push(&mut self, batch: Batch, partition: Option<usize>, bytes: u64) -> Result<()> {
        let Batch {
            columns,
            rows,
            flaws,
            ..
        } = batch;
        let piece = match &self.spill {
            None => Piece::Columns(columns),
            Some(file) => {
                let range = spill(file, &self.schema.fields, &columns, rows);
                Piece::Spilled(range.at("cannot spool it (see --temp-dir)")?)
            }
        };
        let is_full = |split: &HeldSplit| {
            split.rows >= SPLIT_ROWS || split.bytes >= SPLIT_BYTES || split.partition != partition
        };
        if self.splits.last().is_none_or(is_full) {
            self.splits.push(HeldSplit {
                partition,
                ..HeldSplit::default()
            });
        }
        let split = self.splits.last_mut().expect("one was just added");
        split.pieces.push((piece, rows, flaws));
        split.rows += rows;
        split.bytes += bytes;
        Ok(())
    }

    fn columns(&self, piece: &Piece, columns: &[usize]) -> Result<Vec<ArrayRef>> {
        let range = match piece {
            Piece::Columns(all) => return columns.iter().map(|at| import(&all[*at])).collect(),
            Piece::Spilled(range) => range,
        };
        let mut bytes = vec![0; (range.end - range.start) as usize];
        let file = self.spill.as_ref().expect("a piece was spilled");
        file.read_exact_at(&mut bytes, range.start)?;
        let batch = StreamReader::try_new(&bytes[..], Some(columns.to_vec()))?.next();
        Ok(batch.expect("one was written")?.columns().to_vec())
    }
}

/// Appends columns in their plain form, which unlike a view leaves a slice's neighbours behind.
fn spill(
    mut file: &std::fs::File,
    fields: &[Field],
    columns: &[ArrayRef],
    rows: usize,
) -> Result<Range<u64>> {
    let plain = |(column, field): (_, &Field)| plain(&import(column)?, &field.ty);
    let columns = columns
        .iter()
        .zip(fields)
        .map(plain)
        .collect::<Result<Vec<_>>>()?;
    let field = |column: &ArrayRef| arrow_schema::Field::new("", column.data_type().clone(), true);
    let schema = Arc::new(arrow_schema::Schema::new(
        columns.iter().map(field).collect::<Vec<_>>(),
    ));
    let count = RecordBatchOptions::new().with_row_count(Some(rows));
    let start = file.stream_position()?;
    let mut writer = StreamWriter::try_new(BufWriter::new(file), &schema)?;
    writer.write(&RecordBatch::try_new_with_options(schema, columns, &count)?)?;
    writer.finish()?;
    writer.flush()?;
    Ok(start..file.stream_position()?)
}

impl FileReader for Held {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn splits(&self) -> Vec<SplitSize> {
        let size = |split: &HeldSplit| SplitSize {
            bytes: split.bytes,
            rows: Some(split.rows as u64),
        };
        self.splits.iter().map(size).collect()
    }

    fn may_have_flaws(&self) -> bool {
        self.may_have_flaws
    }

    fn read<'a>(
        &'a self,
        split: usize,
        columns: &[usize],
        mut wanted: Option<&'a [u32]>,
    ) -> Result<Batches<'a>> {
        let (columns, mut end) = (columns.to_vec(), 0);
        let batches = self.splits[split]
            .pieces
            .iter()
            .filter_map(move |(piece, rows, flaws)| {
                let first = end;
                end += *rows as u32;
                let picked = match &mut wanted {
                    None => None,
                    Some(ids) => {
                        let inside = ids.split_off(..ids.partition_point(|id| *id < end));
                        let inside = inside.filter(|inside| !inside.is_empty())?;
                        Some(inside.iter().map(|id| id - first).collect::<Vec<_>>())
                    }
                };
                Some(self.columns(piece, &columns).and_then(|arrays| {
                    let batch = Batch {
                        flaws: flaws
                            .iter()
                            .filter_map(|flaw| flaw.among(&columns))
                            .collect(),
                        ids: RowIds::From(first),
                        ..Batch::new(arrays, *rows)
                    };
                    match picked {
                        Some(picked) => batch.take(&picked),
                        None => Ok(batch),
                    }
                }))
            });
        Ok(Box::new(batches))
    }
}
