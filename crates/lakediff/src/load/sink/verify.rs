//! Reads the staged files back, and checks that they hold the rows that were meant for them.

use std::sync::Arc;

use arrow_array::NullArray;

use super::lock;
use super::partitions::Slot;
use crate::format::{self, FileReader, ReadOptions};
use crate::load::design::Design;
use crate::storage::{Entry, Location};
use crate::value::{Batch, Digest, RowHasher, Schema, convert, find_name};
use crate::{Context, Error, Result, Runtime};

/// `files` has the id of each file's partition.
pub(super) fn read_back(
    files: &[(usize, Location)],
    slots: &[Arc<Slot>],
    design: &Design,
    runtime: &Runtime,
) -> Result<()> {
    let options = ReadOptions {
        format: Some(design.write.format),
        declared: Some(Schema::new(design.schema.data_fields().to_vec())),
        ..design.write.read.clone()
    };
    let readers = runtime.each("verifying", files.len(), |at| {
        let location = &files[at].1;
        let file = location.stat()?.and_then(Entry::into_file);
        let file = file.ok_or_else(|| Error::storage("it is gone"));
        file.and_then(|file| format::open(&file, &options, runtime))
            .at(format_args!("cannot read back {location}"))
    })?;
    let splits = readers
        .iter()
        .enumerate()
        .flat_map(|(at, reader)| (0..reader.splits().len()).map(move |split| (at, split)));
    let splits: Vec<_> = splits.collect();
    let sums = runtime.each("verifying", splits.len(), |step| {
        let (at, split) = splits[step];
        sum(readers[at].as_ref(), split, design, runtime)
            .at(format_args!("cannot read back {}", files[at].1))
    })?;
    let mut found = vec![(0, Digest::ZERO); slots.len()];
    for ((at, _), (rows, checksum)) in splits.into_iter().zip(sums) {
        let total = &mut found[files[at].0];
        *total = (total.0 + rows, total.1 + checksum);
    }
    for (slot, (rows, checksum)) in slots.iter().zip(found) {
        let tally = lock(&slot.tally);
        if (rows, checksum) != (tally.rows, tally.checksum) {
            return Err(Error::storage(format!(
                "the new files for {} do not read back as the rows that were written ({} written, {rows} read)",
                slot.directory, tally.rows
            )));
        }
    }
    Ok(())
}

/// The rows of a split and their checksum, in the table's types.
fn sum(
    reader: &dyn FileReader,
    split: usize,
    design: &Design,
    runtime: &Runtime,
) -> Result<(u64, Digest<2>)> {
    let (fields, stored) = (design.schema.data_fields(), &reader.schema().fields);
    let places: Vec<_> = fields
        .iter()
        .enumerate()
        .map(|(at, field)| match stored.get(at) {
            // A search for each of very many columns would take long.
            Some(own) if own.name == field.name => Some(at),
            _ => find_name(stored, &field.name),
        })
        .collect();
    let mut hasher = RowHasher::new(fields);
    let (mut rows, mut checksum) = (0, Digest::ZERO);
    for batch in reader.read(split, &(0..stored.len()).collect::<Vec<_>>(), None)? {
        runtime.check()?;
        let batch = batch?;
        let (mut columns, mut is_whole) =
            (Vec::with_capacity(fields.len()), batch.flaws.is_empty());
        for (field, place) in fields.iter().zip(&places) {
            columns.push(match *place {
                Some(at) => {
                    let converted = convert(
                        &batch.columns[at],
                        &stored[at].ty,
                        &field.ty,
                        &design.write.zone,
                    )?;
                    is_whole &= converted.failures.is_empty();
                    converted.array
                }
                // JSON Lines has no trace of a column that is NULL in every row.
                None => Arc::new(NullArray::new(batch.rows)),
            });
        }
        if !is_whole {
            return Err(Error::storage(
                "it holds a value that is not of its column's type",
            ));
        }
        rows += batch.rows as u64;
        checksum += hasher.checksum(&Batch::new(columns, batch.rows))?;
    }
    Ok((rows, checksum))
}
