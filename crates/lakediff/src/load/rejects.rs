//! The file of the source rows that were set aside.

use std::sync::Mutex;

use super::LoadOptions;
use crate::format::{self, FileWriter, Format, WriteOptions};
use crate::runtime::{lock, unlocked};
use crate::storage::{Location, NewDirectories, Upload};
use crate::table::Table;
use crate::value::{Batch, Field, Schema, Type, Value, build, constant, find_name};
use crate::{Context, Error, Result};

/// A source row that does not fit.
pub(super) struct Reject {
    /// Its id in its split.
    pub id: u32,
    /// Its place in its file, from 1.
    pub number: u64,
    pub reason: String,
}

/// Holds each row as the source has it, so that it can be corrected and loaded.
pub(super) struct Rejects {
    location: Location,
    upload: Upload,
    writer: Mutex<Box<dyn FileWriter>>,
    /// Last, so that an unfinished file is gone before its directory.
    _above: NewDirectories,
}

impl Rejects {
    /// Starts the file of `--rejects`, which is removed unless it is finished.
    pub fn create(source: &Table, table: &Location, options: &LoadOptions) -> Result<Option<Self>> {
        let Some(path) = &options.rejects else {
            return Ok(None);
        };
        let location = Location::parse(path, &options.table.settings)?;
        let place = location.resolved()?;
        if source.covers(&place)? || place.relative_to(&table.resolved()?).is_some() {
            return Err(Error::usage(format!(
                "--rejects {path} lies in the source or in the table: name another file"
            )));
        }
        if options.dry_run {
            return Ok(None);
        }
        let format = match path.rsplit('.').next().map(str::to_lowercase).as_deref() {
            Some("csv") => Format::Csv,
            Some("parquet") => Format::Parquet,
            Some("orc") => Format::Orc,
            _ => Format::Jsonl,
        };
        let mut fields = source.schema().fields.clone();
        for (name, ty) in [
            ("_file", Type::String),
            ("_row", Type::BigInt),
            ("_reason", Type::String),
        ] {
            let mut name = name.to_owned();
            while find_name(&fields, &name).is_some() {
                name.insert(0, '_');
            }
            fields.push(Field::new(name, ty));
        }
        let above = NewDirectories::above(&location);
        let upload = location.create().at("--rejects")?;
        let write = WriteOptions {
            zone: options.table.zone.clone(),
            ..WriteOptions::new(format)
        };
        let writer =
            format::create(Box::new(upload.clone()), &Schema::new(fields), &write).at(&location)?;
        Ok(Some(Self {
            location,
            upload,
            writer: Mutex::new(writer),
            _above: above,
        }))
    }

    /// Adds some rows of a split, which it reads again with all their columns.
    pub fn add(&self, source: &Table, split: usize, mut rejects: &[Reject]) -> Result<()> {
        let columns: Vec<_> = (0..source.schema().fields.len()).collect();
        let ids: Vec<_> = rejects.iter().map(|reject| reject.id).collect();
        let file = Value::String(source.file_name(split));
        for batch in source.read_leniently(split, &columns, Some(&ids))? {
            let Batch {
                mut columns, rows, ..
            } = batch?;
            let own = rejects
                .split_off(..rows)
                .ok_or_else(|| changed(source, split))?;
            let numbers: Vec<_> = own
                .iter()
                .map(|reject| Value::Int(reject.number as i64))
                .collect();
            let reasons: Vec<_> = own
                .iter()
                .map(|reject| Value::String(reject.reason.clone()))
                .collect();
            columns.extend([
                constant(&Type::String, &file, rows)?,
                build(&Type::BigInt, &numbers)?,
                build(&Type::String, &reasons)?,
            ]);
            let mut writer = lock(&self.writer);
            writer
                .write(&Batch::new(columns, rows))
                .at(&self.location)?;
        }
        match rejects.is_empty() {
            true => Ok(()),
            false => Err(changed(source, split)),
        }
    }

    pub fn finish(self) -> Result<String> {
        let writer = unlocked(self.writer);
        writer.finish().at(&self.location)?;
        self.upload.finish()?;
        Ok(self.location.to_string())
    }
}

/// The error for a split that gave other rows on its second read.
pub(super) fn changed(table: &Table, split: usize) -> Error {
    Error::conflict(format!(
        "{} changed while it was being read: try again",
        table.file_name(split)
    ))
}
