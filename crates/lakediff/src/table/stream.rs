//! Tables made of batches that can be had only once.

use std::collections::HashMap;
use std::io::{BufWriter, Seek};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, RecordBatchReader};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use serde::{Deserialize, Serialize};

use super::columns::{self, Union};
use super::{DataFile, Outline, Partition, Table, TableOptions};
use crate::format::{FileReader, SplitSize};
use crate::storage::Location;
use crate::value::{BATCH_ROWS, Batch, Batches, Field, Flaw, RowIds, Schema, Zone, import, plain};
use crate::{Context, Result, Runtime};

/// A split ends at this many rows or bytes, so that a stream is read on every thread.
const SPLIT_ROWS: usize = 16 * BATCH_ROWS;
const SPLIT_BYTES: u64 = 16 << 20;
/// A stream may hold this fraction of the run's memory. The other side and the diff need the rest.
const MEMORY_SHARE: u64 = 8;

/// A table's name and columns, as a value that can go to another process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shape {
    pub name: String,
    pub schema: Schema,
    may_have_flaws: bool,
    /// The name of one of its partitions, which shows that it has them.
    partition: Option<String>,
}

impl Shape {
    pub fn new(name: &str, schema: Schema) -> Self {
        Self {
            name: name.to_owned(),
            schema,
            may_have_flaws: false,
            partition: None,
        }
    }
}

/// The batches of a stream: the first in memory, and the rest in a spill file.
struct Held {
    schema: Schema,
    splits: Vec<HeldSplit>,
    spill: Option<std::fs::File>,
    may_have_flaws: bool,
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

impl Table {
    /// Takes in an Arrow stream. What does not fit a share of the memory goes to a spill file.
    pub fn from_stream(
        name: &str,
        stream: impl RecordBatchReader,
        options: &TableOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        let schema = Schema::from_arrow(&stream.schema()).at(name)?;
        let batch = |batch: RecordBatch| Batch::new(batch.columns().to_vec(), batch.num_rows());
        let batches = stream.map(|result| Ok(batch(result?)));
        Self::from_batches(name, schema, batches, options, runtime)
    }

    /// Like [`from_stream`](Self::from_stream), for batches of `schema`.
    pub fn from_batches(
        name: &str,
        schema: Schema,
        batches: impl IntoIterator<Item = Result<Batch>>,
        options: &TableOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        Self::hold(
            name,
            schema,
            batches,
            runtime.memory() / MEMORY_SHARE,
            options,
            runtime,
        )
    }

    /// Like [`from_batches`](Self::from_batches), for batches that stay in memory anyway.
    pub fn from_memory(
        name: &str,
        schema: Schema,
        batches: impl IntoIterator<Item = Result<Batch>>,
        options: &TableOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        Self::hold(name, schema, batches, u64::MAX, options, runtime)
    }

    /// What another process has to know to stand in for this table with some of its rows.
    pub fn shape(&self) -> Shape {
        Shape {
            may_have_flaws: self.may_have_flaws(),
            partition: self.partitions.first().map(|first| first.name.clone()),
            ..Shape::new(self.name(), self.schema().clone())
        }
    }

    /// A table of rows that were read elsewhere. Each batch comes with its partition's name.
    pub fn from_shape(
        shape: &Shape,
        batches: impl IntoIterator<Item = Result<(Option<String>, Batch)>>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let (mut partitions, mut known) = (Vec::new(), HashMap::new());
        let mut place = |name: String| {
            *known.entry(name).or_insert_with_key(|name| {
                partitions.push(Partition {
                    name: name.clone(),
                    values: Vec::new(),
                });
                partitions.len() - 1
            })
        };
        shape.partition.clone().map(&mut place);
        let mut placed = |(name, batch): (Option<String>, _)| (name.map(&mut place), batch);
        let batches = batches.into_iter().map(|batch| batch.map(&mut placed));
        let (fields, room) = (&shape.schema.fields, runtime.memory() / MEMORY_SHARE);
        let mut held = Held::collect(Schema::new(fields.clone()), batches, room, runtime)?;
        held.may_have_flaws = shape.may_have_flaws;
        let places: Vec<_> = held.splits.iter().map(|split| split.partition).collect();
        let outline = Outline {
            name: shape.name.clone(),
            schema: shape.schema.clone(),
            stored: fields.clone(),
            predicate: None,
            zone: Zone::default(),
            file_zone: Zone::default(),
            checks_twins: false,
        };
        let mut table = Self::new(
            outline,
            vec![DataFile::new(None, Some(Box::new(held)))],
            runtime,
        )?;
        table
            .splits
            .iter_mut()
            .zip(places)
            .for_each(|(split, place)| split.partition = place);
        Ok(Self {
            partitions,
            ..table
        })
    }

    fn hold(
        name: &str,
        schema: Schema,
        batches: impl IntoIterator<Item = Result<Batch>>,
        room: u64,
        options: &TableOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        let declared = options.declared()?.0.unwrap_or_default();
        Union::default().add(&Location::named(name), &schema.fields, &[])?;
        let stored = columns::overlay(&declared.fields, &schema.fields, true);
        let outline = Outline {
            name: name.to_owned(),
            schema: Schema::new(stored.clone()),
            stored,
            predicate: options.r#where.clone(),
            zone: options.zone.clone(),
            file_zone: options.zone.clone(),
            checks_twins: false,
        };
        let batches = batches.into_iter().map(|batch| Ok((None, batch?)));
        let held = Held::collect(schema, batches, room, runtime).at(name)?;
        Self::new(
            outline,
            vec![DataFile::new(None, Some(Box::new(held)))],
            runtime,
        )
    }
}

impl Held {
    /// Keeps up to `room` bytes in memory.
    fn collect(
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
                let asked = |flaw: &Flaw| {
                    let place = |own| columns.iter().position(|column| *column == own);
                    let column = flaw.column.map_or(Some(None), |own| place(own).map(Some))?;
                    Some(Flaw {
                        column,
                        ..flaw.clone()
                    })
                };
                Some(self.columns(piece, &columns).and_then(|columns| {
                    let batch = Batch {
                        flaws: flaws.iter().filter_map(asked).collect(),
                        ids: RowIds::From(first),
                        ..Batch::new(columns, *rows)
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
