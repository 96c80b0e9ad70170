//! What a commit refuses: files that are not the table's own, and moves that could never finish.

use std::collections::BTreeSet;

use super::log::{self, Log};
use super::record::MARKER_PREFIX;
use super::survey::Survey;
use crate::catalog::Description;
use crate::catalog::layout::{self, COLUMNAR_EXTENSIONS, TEXT_EXTENSIONS};
use crate::format::Format;
use crate::limits::{MAX_JSON_STRUCTS, too_deep_for_json};
use crate::storage::{self, File, Location};
use crate::value::{Field, Type, check_columns};
use crate::{Context, Error, Result};

/// The longest name that local disks and HDFS take, in bytes.
const LONGEST_NAME: usize = 255;

const COLUMNAR_MAGIC: [&[u8]; 3] = [b"PAR1", b"ORC", b"ARROW1"];

/// Refuses a table whose files cannot change without breaking what other engines rely on.
pub(super) fn check_writable(description: Option<&Description>) -> Result<()> {
    match description {
        Some(table) if table.delta => Err(managed("Delta Lake")),
        Some(table) if table.bucketed => Err(Error::unsupported(
            "it is bucketed, and rows in the wrong file would give other engines wrong joins: \
             write to it with Spark or Hive",
        )),
        _ => Ok(()),
    }
}

/// Refuses columns that would make the record, and with it the table, unreadable.
pub(super) fn check_storable(description: &Description) -> Result<()> {
    fn json_levels(ty: &Type) -> usize {
        match ty {
            Type::Array(item) => 1 + json_levels(item),
            Type::Map(key, value) => 2 + json_levels(key).max(json_levels(value)),
            Type::Struct(fields) => 3 + deepest(fields),
            _ => 0,
        }
    }
    fn deepest(fields: &[Field]) -> usize {
        let levels = fields.iter().map(|field| json_levels(&field.ty));
        levels.max().unwrap_or(0)
    }
    let columns = &description.schema.fields;
    match deepest(columns) <= 3 * MAX_JSON_STRUCTS {
        true => check_columns(columns),
        false => Err(too_deep_for_json()),
    }
}

fn managed(format: &str) -> Error {
    Error::unsupported(format!(
        "it is a {format} table, whose files change only through its own log: \
         write to it with an engine that keeps that log"
    ))
}

/// Refuses a table that is kept by another format's log, as its top level shows.
pub(super) fn check_plain_layout(table: &Location) -> Result<()> {
    let top = table.list()?;
    let mut names = top.iter().map(|entry| entry.location().name());
    if let Some(format) = names.find_map(layout::managed_by) {
        return Err(managed(format));
    }
    // Iceberg's only sign is one level down.
    match top
        .iter()
        .any(|entry| entry.location().name() == "metadata")
    {
        true => check_plain_layout(&table.child("metadata")),
        false => Ok(()),
    }
}

/// Refuses directories that hold another table, or belong to one.
pub(super) fn check_one_table(log: &Log, survey: &Survey) -> Result<()> {
    for (path, file) in survey.files(log) {
        if let Some(format) = path.split('/').rev().take(3).find_map(layout::managed_by) {
            return Err(managed(format).at(&file.location));
        }
        if file.location.name().starts_with(MARKER_PREFIX) && path.contains('/') {
            return Err(other_table(&file.location));
        }
    }
    let mut outside = survey.0.keys().filter(|path| Location::is_url(path));
    outside.try_for_each(|path| check_unowned(&log.place(path)?))
}

/// Refuses a directory that lakediff knows as a table, or as a partition of one.
pub(super) fn check_unowned(directory: &Location) -> Result<()> {
    if let Some(marker) = log::markers(directory)?.first() {
        return Err(other_table(marker));
    }
    match directory.parent() {
        Some(parent) if layout::parse_segment(directory.name()).is_some() => check_unowned(&parent),
        _ => Ok(()),
    }
}

fn other_table(marker: &Location) -> Error {
    let table = marker.parent().expect("a marker is in a directory");
    Error::refused(format!(
        "{table} is another table, and lakediff changes only a table's own files"
    ))
}

/// Refuses to remove a file that is not plainly one of the table's data files.
pub(super) fn check_own(log: &Log, files: &[&File], table: Option<&Description>) -> Result<()> {
    let text = table
        .is_some_and(|table| matches!(table.format, Format::Hive | Format::Csv | Format::Jsonl));
    storage::concurrently(files, |file| {
        let path = file.location.relative_to(&log.table).unwrap_or_default();
        let mut directories = path.split('/').rev().skip(1);
        // Undeclared, a plain subdirectory is more likely a table in a database than rows.
        let in_layout = table.is_some() || directories.all(is_layout_directory);
        match in_layout && is_data_file(file, text)? {
            true => Ok(()),
            false => Err(Error::refused(format!(
                "{} is not a data file of this table, and lakediff removes nothing else: \
                 move it away, or name a directory that holds only the table",
                file.location
            ))),
        }
    })?;
    Ok(())
}

fn is_layout_directory(name: &str) -> bool {
    name.contains('=') || name.starts_with("HIVE_UNION_SUBDIR_")
}

fn is_data_file(file: &File, text: bool) -> Result<bool> {
    let name = file.location.name();
    let extension = name
        .rsplit_once('.')
        .map(|(_, last)| last.to_ascii_lowercase());
    let among = |known: &[&str]| {
        extension
            .as_deref()
            .is_some_and(|last| known.contains(&last))
    };
    let task = name.split_once('_').map_or("", |(task, _)| task);
    let by_engine = name.starts_with("part-")
        || task.len() >= 6 && task.bytes().all(|byte| byte.is_ascii_digit()) && !name.contains('.');
    let as_text = extension.is_none() || among(&TEXT_EXTENSIONS);
    if by_engine || among(&COLUMNAR_EXTENSIONS) || text && as_text {
        return Ok(true);
    }
    let mut start = vec![0; file.size.min(6) as usize];
    file.read_into(0, &mut start)?;
    Ok(COLUMNAR_MAGIC.iter().any(|magic| start.starts_with(magic)))
}

/// Refuses moves through a link, or in a directory that would deny them after the commit.
///
/// A table may itself be a link while `removes` is false, since the user named it.
pub(super) fn check_places(log: &Log, places: &[Location], removes: bool) -> Result<()> {
    let table = log.table.resolved()?;
    if removes && is_linked(&log.table)? {
        return Err(link(&log.table));
    }
    let mut directories = BTreeSet::new();
    for place in places {
        if place.is_link() {
            return Err(link(place));
        }
        directories.extend(place.parent().map(|directory| log.path(&directory)));
    }
    for path in directories {
        let directory = log.place(&path)?;
        if let Some(name) = path.split('/').find(|name| name.len() > LONGEST_NAME) {
            return Err(Error::data(format!(
                "the directory name `{name:.40}…` is longer than {LONGEST_NAME} bytes: \
                 partition by a column with shorter values"
            )));
        }
        let linked = match Location::is_url(&path) {
            true => is_linked(&directory)?,
            false => directory.resolved()? != table.child(&path),
        };
        if linked {
            return Err(link(&directory));
        }
        check_access(&directory)?;
    }
    Ok(())
}

fn is_linked(place: &Location) -> Result<bool> {
    Ok(match place.parent() {
        Some(parent) => place.resolved()? != parent.resolved()?.child(place.name()),
        None => false,
    })
}

fn link(place: &Location) -> Error {
    Error::refused(format!(
        "{place} is a link or lies behind one, and lakediff moves nothing through a link: \
         name the real directory, or copy the files in"
    ))
}

/// Only the local disk can be asked without trying.
pub(super) fn check_access(directory: &Location) -> Result<()> {
    let mut above = directory
        .local_path()
        .into_iter()
        .flat_map(|path| path.ancestors());
    let Some(existing) = above.find(|path| path.exists()) else {
        return Ok(());
    };
    let rights = rustix::fs::Access::WRITE_OK | rustix::fs::Access::EXEC_OK;
    let allowed = rustix::fs::access(existing.join("."), rights).map_err(std::io::Error::from);
    allowed.at(format_args!("cannot write in {directory}"))
}
