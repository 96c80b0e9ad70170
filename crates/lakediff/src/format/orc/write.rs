//! Writes files.

use std::io::Write;

use arrow_array::{Array, ArrayRef};
use lakediff_orc as orc;

use super::types::{as_kept, field_to_orc, to_orc};
use crate::format::misfits::{self, Misfits};
use crate::format::{FileWriter, WriteOptions};
use crate::value::{self, Batch, Failure, Field, Schema, Type, Value, Zone};
use crate::{Context, Error, Result};

/// Starts a file. Instants are stored as wall clocks in the zone of `options`.
pub fn create(
    out: Box<dyn Write + Send>,
    schema: &Schema,
    options: &WriteOptions,
) -> Result<Box<dyn FileWriter>> {
    let fields: Vec<_> = schema.fields.iter().map(field_to_orc).collect();
    let settings = orc::WriteOptions {
        compression: compression(options.compression.as_deref())?,
        ..Default::default()
    };
    Ok(Box::new(Writer {
        file: orc::Writer::new(out, &fields, settings)?,
        fields: schema.fields.clone(),
        zone: options.zone.clone(),
    }))
}

/// The values of a column that a file would not give back exactly.
pub fn unwritable(array: &ArrayRef, ty: &Type, options: &WriteOptions) -> Result<Vec<Failure>> {
    Ok(misfits::admit(array, ty, &as_kept(ty), &options.zone, &changed_times)?.failures)
}

fn changed_times(array: &dyn Array, ty: &Type) -> Misfits {
    if !matches!(ty, Type::Timestamp(_) | Type::Interval) {
        return Misfits::new();
    }
    let (stored, nanos) = (to_orc(ty), value::nanos(array));
    let misfit = |(row, &nanos): (usize, &i128)| {
        let cause = orc::check_time(&stored, nanos)
            .err()
            .filter(|_| array.is_valid(row))?;
        Some((
            row,
            format!("{}: {cause}", Value::at(array, ty, row).text(ty)),
        ))
    };
    nanos.iter().enumerate().filter_map(misfit).collect()
}

fn compression(name: Option<&str>) -> Result<orc::Compression> {
    match name.map(str::to_lowercase).as_deref() {
        None | Some("zstd") => Ok(orc::Compression::Zstd),
        Some("zlib" | "gzip") => Ok(orc::Compression::Zlib),
        Some("snappy") => Ok(orc::Compression::Snappy),
        Some("none" | "uncompressed") => Ok(orc::Compression::None),
        Some(other) => Err(Error::usage(format!(
            "ORC is written with zstd, zlib, snappy or none, and not with {other}"
        ))),
    }
}

struct Writer {
    file: orc::Writer<Box<dyn Write + Send>>,
    fields: Vec<Field>,
    zone: Zone,
}

impl Writer {
    fn admit(&self, array: &ArrayRef, field: &Field) -> Result<ArrayRef> {
        value::convert(array, &field.ty, &as_kept(&field.ty), &self.zone)?.whole()
    }
}

impl FileWriter for Writer {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        let columns = batch.columns.iter().zip(&self.fields);
        let columns = columns.map(|(array, field)| {
            self.admit(array, field)
                .at(format_args!("column {}", field.name))
        });
        let columns = columns.collect::<Result<Vec<_>>>()?;
        Ok(self.file.write(&columns)?)
    }

    fn buffered(&self) -> usize {
        self.file.memory_size()
    }

    fn written(&self) -> u64 {
        self.file.bytes_written()
    }

    fn flush(&mut self) -> Result<()> {
        Ok(self.file.flush_stripe()?)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.file.finish()?;
        Ok(())
    }
}
