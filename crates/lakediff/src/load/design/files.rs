//! How the new files are made: their dialect, codec and physical types.

use super::{Design, survey};
use crate::catalog::{Description, Target};
use crate::format::parquet::{Layout, Timestamps};
use crate::format::{Format, WriteOptions, unwritable};
use crate::load::conform::Feed;
use crate::load::{LoadOptions, Mode};
use crate::table::{DataFile, Table};
use crate::value::{Clock, Type, convert};
use crate::{Error, Result, Runtime};

/// The options that imitate a table's newest file, of those that show the most columns.
pub(super) fn model(table: &Table) -> Option<WriteOptions> {
    let width = |file: &DataFile| file.schema().map_or(0, |schema| schema.fields.len());
    let models =
        (table.files().iter()).filter_map(|file| Some((width(file), file.write_options()?)));
    models
        .max_by_key(|(width, _)| *width)
        .map(|(_, model)| model)
}

/// Like the table's `model` file if it has one, so that other engines meet nothing new in it.
pub(super) fn write_options(
    table: &Description,
    model: Option<WriteOptions>,
    target: &Target,
    options: &LoadOptions,
) -> WriteOptions {
    let model = model
        .filter(|model| model.format == table.format)
        .unwrap_or_else(|| match target {
            // Before version 4, Hive knows neither ORC in zstd nor another Parquet layout than its own.
            // A table with a name is declared in Hive's terms, so it gets that layout, as in Spark.
            Target::Named(catalog, _) => WriteOptions {
                parquet: Layout::HIVE,
                compression: (table.format == Format::Orc && catalog.registers_partitions())
                    .then(|| "zlib".to_owned()),
                ..WriteOptions::new(table.format)
            },
            Target::Path(_) => WriteOptions::new(table.format),
        });
    WriteOptions {
        read: table.read.clone(),
        compression: options
            .compression
            .clone()
            .or(table.compression.clone())
            .or(model.compression.clone()),
        zone: options.table.zone.clone(),
        for_spreadsheets: false,
        ..model
    }
}

/// Refuses to put files beside ones that store a column in a way that ours would not.
///
/// Other engines take a table's types from one file, and then misread or reject the rest.
pub(super) fn check_imitable(table: &Table, options: &LoadOptions) -> Result<()> {
    let replaces_all = options.mode == Mode::Overwrite && table.schema().partition_columns == 0;
    let odd = |file: &DataFile| {
        Some((
            file.file()?.location.clone(),
            file.write_options()?.unmatched?,
        ))
    };
    match table.files().iter().find_map(odd).filter(|_| !replaces_all) {
        None => Ok(()),
        Some((file, column)) => Err(Error::refused(format!(
            "{file} stores `{column}` as a Parquet type that lakediff does not write (unsigned, of fixed length, \
             a duration, or a time unit of its own), and other engines misread a mix; first load the table into itself \
             with --mode replace, which gives it Spark's types"
        ))),
    }
}

/// Makes a new Parquet table's timestamps nanoseconds if the source has one that needs it.
///
/// Microseconds are what every engine reads right, so they stay wherever they lose nothing.
pub(super) fn keep_nanoseconds(
    design: &mut Design,
    source: &Table,
    runtime: &Runtime,
) -> Result<()> {
    let layout = design.write.parquet;
    let is_as_coarse = |file: &DataFile| {
        let own = file
            .write_options()
            .filter(|own| own.format == Format::Parquet);
        own.is_some_and(|own| {
            own.parquet.instants.max(own.parquet.wall_clocks)
                <= layout.instants.min(layout.wall_clocks)
        })
    };
    if design.write.format != Format::Parquet
        || source.files().iter().all(is_as_coarse) && !has_timed_text(design)
    {
        return Ok(());
    }
    let fine = WriteOptions {
        parquet: Layout {
            instants: Timestamps::Int96,
            wall_clocks: Timestamps::Nanos,
            ..layout
        },
        ..design.write.clone()
    };
    let (positions, types): (Vec<_>, Vec<_>) = timed_columns(design).unzip();
    let needs = survey::any(source, &positions, runtime, |at, array| {
        let [from, to] = types[at];
        let array = convert(array, from, to, &fine.zone)?.array;
        let coarse = unwritable(&array, to, &design.write)?.len();
        Ok(coarse > 0 && unwritable(&array, to, &fine)?.len() < coarse)
    })?;
    let (mut instants, mut wall_clocks) = (false, false);
    for leaf in types
        .iter()
        .zip(needs)
        .filter(|(_, needs)| *needs)
        .flat_map(|([_, to], _)| to.leaves())
    {
        instants |= *leaf == Type::Timestamp(Clock::Instant);
        wall_clocks |= is_timed(leaf) && *leaf != Type::Timestamp(Clock::Instant);
    }
    design.write.parquet = Layout {
        instants: if instants {
            Timestamps::Int96
        } else {
            layout.instants
        },
        wall_clocks: if wall_clocks {
            Timestamps::Nanos
        } else {
            layout.wall_clocks
        },
        ..layout
    };
    Ok(())
}

fn is_timed(ty: &Type) -> bool {
    matches!(ty, Type::Timestamp(_) | Type::Time | Type::Interval)
}

/// The source's columns that become times in files, with their types before and after.
fn timed_columns(design: &Design) -> impl Iterator<Item = (usize, [&Type; 2])> {
    design
        .schema
        .data_fields()
        .iter()
        .zip(&design.feeds)
        .filter_map(|(field, feed)| match feed {
            Feed::Column { position, ty } if field.ty.leaves().into_iter().any(is_timed) => {
                Some((*position, [ty, &field.ty]))
            }
            _ => None,
        })
}

fn has_timed_text(design: &Design) -> bool {
    timed_columns(design).any(|(_, [from, _])| from.is_string())
}
