//! Reads a split as the table's columns: converted, filled in and filtered.

use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, NullArray};

use super::guard::decoding;
use super::{DataFile, Split, Table, twins};
use crate::format::FileReader;
use crate::value::{
    Batch, Batches, Converted, Field, Flaw, Type, Value, constant, convert, find_name,
};
use crate::{Context, Error, Result};

/// Where a column of the table's batch comes from.
enum Origin<'a> {
    /// This column of the file's batch.
    Stored(usize),
    /// This column of the file's batch, which has another type than this column of the table.
    Converted(usize, &'a Type, usize),
    /// The file does not have it.
    Missing,
    /// The partition, with the longest array of its value so far.
    Constant(&'a Field, &'a Value, Option<ArrayRef>),
    /// The same, once this column of the file's batch is found to agree with it.
    Twin(usize, &'a Type, &'a Field, &'a Value),
}

/// The batches of a file's split, on their way to being the table's.
struct Reading<'a> {
    table: &'a Table,
    split: &'a Split,
    batches: Batches<'a>,
    /// Those that were asked for, then those of the filter.
    origins: Vec<Origin<'a>>,
    /// How many were asked for.
    width: usize,
    /// Whether `--where` and deleted rows are still to be applied.
    whole: bool,
    /// See [`Table::read_leniently`].
    is_lenient: bool,
    promised: Option<u64>,
    counted: u64,
}

impl Table {
    /// Reads `columns` of one split, in the table's types, with `--where` applied.
    ///
    /// With `rows`, it gives only the rows with those ids, which rise and come from an earlier read.
    pub fn read<'a>(
        &'a self,
        split: usize,
        columns: &[usize],
        rows: Option<&'a [u32]>,
    ) -> Result<Batches<'a>> {
        self.read_as(split, columns, rows, false)
    }

    /// Like [`read`](Self::read), but a value that does not fit its declared type is a flaw.
    pub(crate) fn read_leniently<'a>(
        &'a self,
        split: usize,
        columns: &[usize],
        rows: Option<&'a [u32]>,
    ) -> Result<Batches<'a>> {
        self.read_as(split, columns, rows, true)
    }

    fn read_as<'a>(
        &'a self,
        split: usize,
        columns: &[usize],
        rows: Option<&'a [u32]>,
        is_lenient: bool,
    ) -> Result<Batches<'a>> {
        if rows.is_none() && self.is_ruled_out(split, columns.len())? {
            return Ok(Box::new(std::iter::empty()));
        }
        let split = &self.splits[split];
        let (file, reader) = self.reader(split);
        let filter = self.filter.iter().filter(|_| rows.is_none());
        let own = &reader.schema().fields;
        let (mut wanted, mut places) = (Vec::new(), vec![None; own.len()]);
        let mut place = |position: usize| {
            *places[position].get_or_insert_with(|| {
                wanted.push(position);
                wanted.len() - 1
            })
        };
        let origin = |&column: &usize| match file.positions.get(column) {
            None => {
                let (field, value) = self.partition_value(split, column);
                match find_name(own, &field.name) {
                    Some(twin) if self.outline.checks_twins => {
                        Origin::Twin(place(twin), &own[twin].ty, field, value)
                    }
                    _ => Origin::Constant(field, value, None),
                }
            }
            Some(None) => Origin::Missing,
            Some(&Some(position)) => match &own[position].ty {
                ty if *ty == self.outline.stored[column].ty => Origin::Stored(place(position)),
                ty => Origin::Converted(place(position), ty, column),
            },
        };
        let needed = columns
            .iter()
            .chain(filter.flat_map(|filter| &filter.columns));
        let origins = needed.map(origin).collect();
        let batches = decoding(self.place(split), || {
            reader.read(split.index, &wanted, rows)
        })?;
        Ok(self.reading(split, batches, origins, columns.len(), rows, is_lenient))
    }

    /// Names the dialect of [`read_joined`](Self::read_joined), if every file is text in that one
    /// dialect, has exactly the table's data columns, and is read whole.
    pub fn joined_dialect(&self) -> Option<String> {
        let mut dialects = self
            .files
            .iter()
            .filter(|file| !file.splits.is_empty())
            .map(|file| {
                let reader = file.reader.as_ref()?;
                let (own, stored) = (&reader.schema().fields, &self.outline.stored);
                // Text is compared as it is written, however its numbers are spelled.
                let is_alike = |(own, stored): (&Field, &Field)| {
                    own.name == stored.name && matches!(stored.ty, Type::Text(_))
                };
                let exact = own.len() == stored.len() && own.iter().zip(stored).all(is_alike);
                reader.joined_dialect().filter(|_| exact)
            });
        let first = dialects.next()?.filter(|_| self.filter.is_none())?;
        dialects
            .all(|other| other.as_ref() == Some(&first))
            .then_some(first)
    }

    /// Reads each span of adjacent data columns as one binary column, as
    /// [`FileReader::read_joined`] does. A partition column is a span of its own, and keeps its type.
    pub fn read_joined(&self, split: usize, spans: &[Range<usize>]) -> Result<Batches<'_>> {
        let split = &self.splits[split];
        let (mut wanted, reader) = (Vec::new(), self.reader(split).1);
        let origin = |span: &Range<usize>| match span.start < self.outline.stored.len() {
            true => {
                wanted.push(span.clone());
                Origin::Stored(wanted.len() - 1)
            }
            false => {
                let (field, value) = self.partition_value(split, span.start);
                Origin::Constant(field, value, None)
            }
        };
        let origins = spans.iter().map(origin).collect();
        let batches = decoding(self.place(split), || {
            reader.read_joined(split.index, &wanted)
        })?;
        Ok(self.reading(split, batches, origins, spans.len(), None, false))
    }

    /// Whether reading some columns of a split costs nothing for the others.
    pub fn is_columnar(&self, split: usize) -> bool {
        self.reader(&self.splits[split]).1.is_columnar()
    }

    /// Looks at the filter's columns alone, up to the first row that passes. Rows that match often
    /// lie together, and then the other columns of most splits are never fetched or decoded.
    fn is_ruled_out(&self, split: usize, width: usize) -> Result<bool> {
        match &self.filter {
            Some(filter) if self.is_columnar(split) && width > 2 * filter.columns.len() => {
                Ok(self.read(split, &[], None)?.next().transpose()?.is_none())
            }
            _ => Ok(false),
        }
    }

    fn reading<'a>(
        &'a self,
        split: &'a Split,
        batches: Batches<'a>,
        origins: Vec<Origin<'a>>,
        width: usize,
        rows: Option<&[u32]>,
        is_lenient: bool,
    ) -> Batches<'a> {
        let stored = split.stored_row_count();
        let mut reading = Some(Reading {
            table: self,
            split,
            batches,
            origins,
            width,
            whole: rows.is_none(),
            is_lenient,
            promised: rows.map(|rows| rows.len() as u64).or(stored),
            counted: 0,
        });
        Box::new(std::iter::from_fn(move || {
            let current = reading.as_mut()?;
            let batch = decoding(self.place(split), || current.next()).transpose();
            // A decoder that has failed is in no state to go on.
            reading.take_if(|_| !matches!(batch, Some(Ok(_))));
            batch
        }))
    }

    fn reader(&self, split: &Split) -> (&DataFile, &dyn FileReader) {
        let file = &self.files[split.file];
        (file, file.reader.as_deref().expect("a split has a reader"))
    }

    /// The file that holds a split, or the table's name if it is a stream.
    pub fn file_name(&self, split: usize) -> String {
        self.place(&self.splits[split]).to_string()
    }

    /// What an error about a split starts with.
    fn place(&self, split: &Split) -> &dyn Display {
        match self.files[split.file].file() {
            Some(file) => &file.location,
            None => &self.outline.name,
        }
    }

    fn partition_value(&self, split: &Split, column: usize) -> (&Field, &Value) {
        let partition = split
            .partition
            .expect("a partitioned table's split has one");
        let value = &self.partitions[partition].values[column - self.outline.stored.len()];
        (&self.schema().fields[column], value)
    }
}

impl DataFile {
    /// The positions of the deleted rows among `rows`.
    pub(super) fn deleted(&self, rows: &Option<Range<u64>>) -> &[u64] {
        let (Some(source), Some(rows)) = (&self.source, rows) else {
            return &[];
        };
        let before = |end: u64| source.deleted.partition_point(|row| *row < end);
        &source.deleted[before(rows.start)..before(rows.end)]
    }
}

impl Reading<'_> {
    /// The next batch that has any rows.
    fn next(&mut self) -> Result<Option<Batch>> {
        while let Some(batch) = self.batches.next().transpose()? {
            self.table.runtime.check()?;
            let first = self.counted;
            self.counted += batch.rows as u64;
            let batch = self.without_deleted(batch, first)?;
            let batch = self.conform(batch)?;
            if batch.rows > 0 {
                return Ok(Some(batch));
            }
        }
        match self.promised {
            Some(promised) if promised != self.counted => Err(Error::data(format!(
                "the file is damaged: a part of it that should have {promised} rows has {}",
                self.counted
            ))),
            _ => Ok(None),
        }
    }

    /// `first` counts the split's rows before the batch.
    fn without_deleted(&self, batch: Batch, first: u64) -> Result<Batch> {
        let Some(stored) = self.split.stored_rows.as_ref().filter(|_| self.whole) else {
            return Ok(batch);
        };
        let start = stored.start + first;
        let rows = Some(start..start + batch.rows as u64);
        let deleted = self.table.files[self.split.file].deleted(&rows);
        if deleted.is_empty() {
            return Ok(batch);
        }
        let mut kept = vec![true; batch.rows];
        for row in deleted {
            kept[(row - start) as usize] = false;
        }
        batch.filter(&BooleanArray::from(kept))
    }

    fn conform(&mut self, mut batch: Batch) -> Result<Batch> {
        let (table, rows) = (self.table, batch.rows);
        let column = |(at, origin): (usize, &mut Origin)| match origin {
            Origin::Stored(place) => Ok(batch.columns[*place].clone()),
            Origin::Converted(place, from, column) => {
                let array = &batch.columns[*place];
                let is_lenient = self.is_lenient && at < self.width;
                let converted = converted(table, array, from, *column, is_lenient)?;
                batch
                    .flaws
                    .extend(converted.failures.iter().map(|failure| Flaw {
                        row: failure.row,
                        column: Some(*place),
                        raw: Value::at(array, from, failure.row).text(from).into_bytes(),
                    }));
                Ok(converted.array)
            }
            Origin::Missing => Ok(Arc::new(NullArray::new(rows)) as ArrayRef),
            Origin::Constant(_, _, Some(made)) if made.len() >= rows => Ok(made.slice(0, rows)),
            Origin::Constant(field, value, made) => {
                Ok(made.insert(constant(&field.ty, value, rows)?).clone())
            }
            Origin::Twin(place, ty, field, value) => {
                let zone = &table.outline.file_zone;
                twins::check(&batch.columns[*place], ty, field, value, zone)?;
                constant(&field.ty, value, rows)
            }
        };
        let origins = self.origins.iter_mut().enumerate();
        batch.columns = origins.map(column).collect::<Result<_>>()?;
        batch.flaws.sort_by_key(|flaw| flaw.row);
        let tested = batch.columns.split_off(self.width);
        batch.flaws.retain_mut(|flaw| {
            let Some(flawed) = flaw.column else {
                return true;
            };
            flaw.column = self.origins[..self.width].iter().position(|origin| {
                matches!(origin, Origin::Stored(place) | Origin::Converted(place, ..) if *place == flawed)
            });
            flaw.column.is_some()
        });
        let Some(filter) = table.filter.as_ref().filter(|_| self.whole) else {
            return Ok(batch);
        };
        let outline = &table.outline;
        let as_filtered = |(array, &column): (&ArrayRef, &usize)| {
            let [from, to] = [
                &outline.schema.fields[column].ty,
                &outline.filtered()[column].ty,
            ];
            convert(array, from, to, &outline.file_zone)?.whole()
        };
        let tested = tested.iter().zip(&filter.columns).map(as_filtered);
        let passed = filter.passes(&tested.collect::<Result<Vec<_>>>()?, rows)?;
        match passed.true_count() == rows {
            true => Ok(batch),
            false => batch.filter(&passed),
        }
    }
}

fn converted(
    table: &Table,
    array: &ArrayRef,
    from: &Type,
    column: usize,
    may_fail: bool,
) -> Result<Converted> {
    let outline = &table.outline;
    let converted = convert(array, from, &outline.stored[column].ty, &outline.file_zone);
    let whole = converted.and_then(|converted| match converted.failures.first() {
        Some(failure) if !may_fail => Err(Error::data(format!(
            "{}; correct the value, or declare a type that holds it",
            failure.reason
        ))),
        _ => Ok(converted),
    });
    whole.at(format_args!(
        "column `{}`",
        outline.schema.fields[column].name
    ))
}
