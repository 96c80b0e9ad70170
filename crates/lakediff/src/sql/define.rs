//! Statements that create, change and drop tables.

use std::collections::{BTreeMap, HashSet};

use super::{Reply, Session, done};
use crate::catalog::layout::parse_segment;
use crate::catalog::{Description, Target};
use crate::commit::{self, Changes, Snapshot, Transaction};
use crate::format::Format;
use crate::load::{LoadOptions, load_into};
use crate::storage::Location;
use crate::syntax::{Annotations, CreateTable, DELIMITED, DELIMITERS, Select, Storage};
use crate::value::{Field, Schema};
use crate::{Error, Result};

/// Properties in which Hive keeps its own books. Its `SHOW CREATE TABLE` prints them.
const BOOKKEEPING: [&str; 10] = [
    "transient_lastDdlTime",
    "last_modified_by",
    "last_modified_time",
    "bucketing_version",
    "COLUMN_STATS_ACCURATE",
    "numFiles",
    "numRows",
    "rawDataSize",
    "totalSize",
    "spark.sql.create.version",
];

/// The description that a `CREATE TABLE` asks for. A clause that it could not keep is refused.
pub(super) fn describe(table: &CreateTable, has_query: bool) -> Result<Description> {
    let CreateTable {
        schema, storage, ..
    } = table;
    let description = Description::from_storage(schema.clone(), storage)?;
    let mut pairs = storage.parameters.iter().chain(&storage.properties);
    let unused = pairs.find(|(key, value)| {
        !has_effect(key, storage, description.format) && !is_idle(key, value, table)
    });
    let delimited =
        storage.serde.as_deref() == Some(DELIMITED) && description.format != Format::Hive;
    let two_formats = storage.provider.as_ref().is_some_and(|name| name != "hive")
        && (storage.stored_as.is_some() || storage.serde.is_some());
    let clause = (table.remarks.first().map(|clause| clause.to_string()))
        .or(two_formats.then(|| "STORED AS or ROW FORMAT together with USING".into()))
        .or(delimited.then(|| "ROW FORMAT DELIMITED on a table that is not text".into()))
        .or(unused.map(|(key, _)| format!("the property `{key}`")));
    if let Some(clause) = clause {
        return Err(Error::unsupported(format_args!(
            "{clause} is not supported, since lakediff would neither keep it nor act on it: leave \
             it out, or create the table in Spark or Hive"
        )));
    }
    match (has_query, schema.fields.is_empty()) {
        (true, false) => {
            return Err(Error::usage(
                "AS SELECT gives the columns, so leave their list out, and write PARTITIONED BY \
                 with names alone",
            ));
        }
        (true, true) => {}
        (false, _) => check_columns(schema)?,
    }
    Ok(Description {
        external: table.external,
        annotations: table.annotations.clone(),
        ..description
    })
}

/// Whether a property only keeps Hive's books, or says what holds without it.
fn is_idle(key: &str, value: &str, table: &CreateTable) -> bool {
    match (key, value.to_lowercase().as_str()) {
        ("serialization.format", "1") | ("transactional" | "external.table.purge", "false") => true,
        ("EXTERNAL", "true") => table.external,
        ("path", _) => table.location.as_deref() == Some(value),
        _ => BOOKKEEPING.contains(&key),
    }
}

/// Whether a key of `OPTIONS`, `SERDEPROPERTIES` or `TBLPROPERTIES` changes how files are read or written.
fn has_effect(key: &str, storage: &Storage, format: Format) -> bool {
    let lines = matches!(key, "skip.header.line.count" | "skip.footer.line.count");
    let spark = |options: &[&str]| {
        storage.parameters.contains_key(key) && options.contains(&&*key.to_lowercase())
    };
    key == "compression"
        || match format {
            Format::Orc => key == "orc.compress",
            Format::Parquet => key == "parquet.compression",
            Format::Hive => {
                let serde = matches!(key, "serialization.format" | "serialization.encoding");
                lines || serde || DELIMITERS.iter().any(|(_, known)| *known == key)
            }
            Format::Csv if storage.provider.is_none() => {
                lines || matches!(key, "separatorChar" | "quoteChar" | "escapeChar")
            }
            Format::Csv => spark(&[
                "header",
                "sep",
                "delimiter",
                "quote",
                "escape",
                "nullvalue",
                "multiline",
                "encoding",
            ]),
            Format::Jsonl => spark(&["encoding"]),
            Format::Arrow => false,
        }
}

/// What Hive and Spark ask of a table's columns.
fn check_columns(schema: &Schema) -> Result<()> {
    let mut seen = HashSet::new();
    let twin = schema
        .fields
        .iter()
        .find(|field| !seen.insert(field.name.to_lowercase()));
    let nested = schema
        .partition_fields()
        .iter()
        .find(|field| field.ty.is_nested());
    Err(Error::usage(match (twin, nested) {
        (Some(Field { name, .. }), _) => {
            format!("the table would have two columns called `{name}`")
        }
        (_, Some(Field { name, ty })) => {
            format!("`{name}` cannot be a partition column, since it is {ty}")
        }
        _ if schema.data_fields().is_empty() => {
            "a table needs a column that is not a partition column".into()
        }
        _ => return Ok(()),
    }))
}

impl Session {
    pub(super) fn create_database(&self, name: &str, if_not_exists: bool) -> Result<Reply> {
        let (name, catalog) = (name.to_lowercase(), &self.catalog);
        match catalog.create_database(&name)? {
            true => Ok(done(
                format!("Created the database {name} in {catalog}."),
                None,
            )),
            false => exists(format_args!("the database {name}"), if_not_exists),
        }
    }

    pub(super) fn create_table(
        &self,
        table: &CreateTable,
        query: Option<&Select>,
    ) -> Result<Reply> {
        let target = self.target(&table.name)?;
        let description = describe(table, query.is_some())?;
        let settings = &self.load.table.settings;
        let location = table
            .location
            .as_ref()
            .map(|url| Location::parse(url, settings))
            .transpose()?;
        let transaction = match &location {
            Some(location) => Transaction::begin_at(&target, location)?,
            None => Transaction::begin(&target)?,
        };
        if transaction.snapshot().exists() {
            return exists(&target, table.if_not_exists);
        }
        if let Some(query) = query {
            return self.create_as(&target, table, description, location, query);
        }
        let outcome = transaction.commit(Changes {
            description: Some(description),
            ..Changes::default()
        })?;
        Ok(done(
            format!("Created {target} in {}.", outcome.location),
            Some(outcome),
        ))
    }

    fn create_as(
        &self,
        target: &Target,
        table: &CreateTable,
        description: Description,
        location: Option<Location>,
        query: &Select,
    ) -> Result<Reply> {
        let mut query = self.query(query)?;
        query.table = query.table.as_stored()?.unwrap_or(query.table);
        let source = self.select(query)?;
        check_columns(source.schema())?;
        let options = LoadOptions {
            create: Some(description),
            location,
            partition_by: table.partition_by.clone(),
            allow_empty: true,
            table: self.load.for_target(),
            ..self.load.clone()
        };
        load_into(&source, target, &options, &self.runtime).map(Reply::Loaded)
    }

    pub(super) fn drop_table(&self, name: &str, if_exists: bool, purge: bool) -> Result<Reply> {
        let target = self.target(name)?;
        if let Target::Named(catalog, name) = &target
            && if_exists
            && !catalog.has_table(name)?
        {
            return Ok(done(format!("There is no table {target} to drop."), None));
        }
        let outcome = commit::drop_table(&target, purge)?;
        Ok(done(format!("Dropped {target}."), Some(outcome)))
    }

    pub(super) fn add_columns(
        &self,
        name: &str,
        columns: Vec<Field>,
        annotations: Annotations,
    ) -> Result<Reply> {
        let target = self.target(name)?;
        let transaction = Transaction::begin(&target)?;
        let mut description = description_of(transaction.snapshot())?.clone();
        let added: Vec<_> = columns
            .iter()
            .map(|field| format!("{} {}", field.name, field.ty))
            .collect();
        let end = description.schema.data_fields().len();
        description.schema.fields.splice(end..end, columns);
        check_columns(&description.schema)?;
        description
            .annotations
            .column_comments
            .extend(annotations.column_comments);
        let outcome = transaction.commit(Changes {
            description: Some(description),
            ..Changes::default()
        })?;
        Ok(done(
            format!("Added to {target}: {}.", added.join(", ")),
            Some(outcome),
        ))
    }

    /// Registers the partition directories that hold files.
    pub(super) fn repair(&self, name: &str) -> Result<Reply> {
        let target = self.target(name)?;
        let transaction = Transaction::begin(&target)?;
        let snapshot = transaction.snapshot();
        let schema = self.schema_of(snapshot)?;
        let Some(known) = snapshot
            .partitions(&|_| true)?
            .filter(|_| schema.partition_columns > 0)
        else {
            let message = format!("{target} needs no repair: every file in its directory is read.");
            return Ok(done(message, None));
        };
        let (mut found, mut strays) = (BTreeMap::new(), 0);
        for file in snapshot.walk(snapshot.location())? {
            match partition_of(&file.path, snapshot.location(), schema.partition_fields()) {
                Some((values, directory)) => drop(found.insert(values, directory)),
                None => strays += 1,
            }
        }
        known
            .iter()
            .for_each(|partition| drop(found.remove(&partition.values)));
        let message = format!("Partitions added to {target}: {}.", found.len());
        let register = found.into_values().collect();
        let mut outcome = transaction.commit(Changes {
            register,
            ..Changes::default()
        })?;
        if strays > 0 {
            outcome.notes.push(format!(
                "files that lie in no partition directory, and are not read: {strays}"
            ));
        }
        Ok(done(message, Some(outcome)))
    }
}

fn exists(what: impl std::fmt::Display, if_not_exists: bool) -> Result<Reply> {
    match if_not_exists {
        true => Ok(done(
            format!("Nothing was created: {what} already exists."),
            None,
        )),
        false => Err(Error::usage(format_args!(
            "{what} already exists; IF NOT EXISTS leaves it as it is"
        ))),
    }
}

fn description_of(snapshot: &Snapshot) -> Result<&Description> {
    match snapshot.description() {
        _ if !snapshot.exists() => Err(snapshot.missing()),
        Some(description) if !description.delta => Ok(description),
        _ => Err(Error::unsupported(format_args!(
            "the columns of {} come from its files, not from a declaration; `lakediff load \
             --on-drift evolve` adds columns to a plain directory",
            snapshot.target()
        ))),
    }
}

/// The values and the directory of the partition that a file lies in.
fn partition_of(
    file: &Location,
    table: &Location,
    columns: &[Field],
) -> Option<(Vec<Option<String>>, Location)> {
    let mut segments = file.relative_to(table)?.rsplit_once('/')?.0.split('/');
    let (mut values, mut directory) = (Vec::new(), table.clone());
    for column in columns {
        let segment = segments.next()?;
        let (name, value) = parse_segment(segment)?;
        if name.to_lowercase() != column.name.to_lowercase() {
            return None;
        }
        values.push(value);
        directory = directory.child(segment);
    }
    Some((values, directory))
}
