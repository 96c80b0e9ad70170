//! Tables and partitions as the metastore takes them. An entry is changed only where it must be.

use std::collections::HashSet;

use super::fields::{column, partition, serde, storage, table};
use super::wire::{Properties, Struct};
use super::{annotations, client, decode, spark};
use crate::catalog::formats::codec_property;
use crate::catalog::layout::NULL_PARTITION;
use crate::catalog::{Description, Partition, Registered, TableName, storage_of};
use crate::format::Format;
use crate::syntax::DELIMITED;
use crate::syntax::spark::any_type;
use crate::value::{Clock, Field, Type};
use crate::{Error, Result};

/// A serde, an input format and an output format.
type Classes = [&'static str; 3];

const ORC: Classes = [
    "org.apache.hadoop.hive.ql.io.orc.OrcSerde",
    "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
    "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat",
];
const PARQUET: Classes = [
    "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
    "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
    "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
];
const TEXT: Classes = [
    DELIMITED,
    "org.apache.hadoop.mapred.TextInputFormat",
    "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
];
/// What Spark registers for a table that Hive cannot read, so that Hive fails rather than misreads.
const SPARK_ONLY: Classes = [
    DELIMITED,
    "org.apache.hadoop.mapred.SequenceFileInputFormat",
    "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat",
];

/// The characters that the metastore's own database takes in a column's comment.
const COMMENT_LENGTH: usize = 256;

const STATISTICS: [&str; 6] = [
    "COLUMN_STATS_ACCURATE",
    "numFiles",
    "numFilesErasureCoded",
    "numRows",
    "rawDataSize",
    "totalSize",
];

/// Fails if the metastore could not take this change, or no engine could read the result.
pub(super) fn check(before: Option<&Description>, after: &Description) -> Result<()> {
    let refuse = |reason: String| Err(Error::unsupported(reason));
    let keys = |table: &Description| {
        let keys = table.schema.partition_fields().iter();
        keys.map(|key| key.to_string().to_lowercase())
            .collect::<Vec<_>>()
    };
    if before.is_some_and(|before| before.same_columns(after)) {
        return Ok(());
    }
    if before.is_some_and(|before| keys(before) != keys(after)) {
        return refuse(
            "a metastore cannot change a table's partition columns: DROP TABLE first".into(),
        );
    }
    if after.format == Format::Arrow {
        return refuse("neither Hive nor Spark reads Arrow files: use ORC or Parquet".into());
    }
    let mut names = HashSet::new();
    if let Some(twin) = after
        .schema
        .fields
        .iter()
        .find(|field| !names.insert(field.name.to_lowercase()))
    {
        return refuse(format!(
            "a metastore cannot tell {} from its twin in another case",
            twin.name
        ));
    }
    let saved = after.native.as_ref().map(Struct::from_native).transpose()?;
    let for_hive = saved.map_or(after.format == Format::Hive, |saved| {
        after.format == Format::Hive || decode::provider(&saved).is_none()
    });
    let listed = if for_hive {
        &after.schema.fields[..]
    } else {
        after.schema.partition_fields()
    };
    match listed.iter().find(|field| !suits_hive(field)) {
        Some(field) => refuse(format!(
            "Hive cannot declare the column {field}: rename it, or give it another type"
        )),
        None => Ok(()),
    }
}

fn suits_hive(field: &Field) -> bool {
    let plain = |inner: &Field| {
        inner
            .name
            .chars()
            .all(|ch| ch.is_alphanumeric() || ch == '_')
    };
    !field.name.contains(',')
        && !any_type(&field.ty, &|ty| match ty {
            Type::Timestamp(Clock::Ntz) | Type::Time | Type::Interval => true,
            Type::Struct(fields) => fields.is_empty() || !fields.iter().all(plain),
            _ => false,
        })
}

/// The entry of a new table, or of a dropped one that `undo` brings back.
pub(super) fn new_table(name: &TableName, wanted: &Registered) -> Result<Struct> {
    let described = &wanted.description;
    if let Some(saved) = &described.native {
        let mut entry = Struct::from_native(saved)?;
        entry.0.retain(|id, _| *id < table::FIRST_OF_SERVER);
        return altered_table(entry, wanted);
    }
    let mut properties = Properties::new();
    spark::write_schema(&mut properties, &described.schema, &described.annotations)?;
    if described.external {
        properties.insert("EXTERNAL".into(), "TRUE".into());
    }
    let descriptor = Struct::default()
        .with(storage::LOCATION, wanted.location.url().as_str())
        .with(storage::BUCKETS, -1)
        .with(storage::BUCKET_COLUMNS, &[][..])
        .with(storage::SORT_COLUMNS, Vec::new())
        .with(storage::PROPERTIES, Properties::new());
    let mut entry = Struct::default()
        .with(table::NAME, name.table.as_str())
        .with(table::DATABASE, name.database.as_str())
        .with(table::OWNER, client::user().as_str())
        .with(
            table::TYPE,
            if described.external {
                "EXTERNAL_TABLE"
            } else {
                "MANAGED_TABLE"
            },
        )
        .with(table::STORAGE, descriptor)
        .with(
            table::PARTITION_KEYS,
            columns(
                described.schema.partition_fields(),
                described,
                &Struct::default(),
            ),
        )
        .with(table::PROPERTIES, properties);
    write_storage(&mut entry, wanted);
    write_columns(&mut entry, described)?;
    Ok(entry)
}

/// `entry` with the columns and the format of `wanted`, and with no statistics.
pub(super) fn altered_table(mut entry: Struct, wanted: &Registered) -> Result<Struct> {
    let described = &wanted.description;
    let saved = described
        .native
        .as_ref()
        .map(Struct::from_native)
        .transpose()?;
    let current = decode::description(&entry)?;
    let dialect = |table: &Description| storage_of(&table.read_options());
    let fits =
        |table: &Description| table.same_columns(described) && dialect(table) == dialect(described);
    let saved = saved.filter(|saved| decode::description(saved).is_ok_and(|saved| fits(&saved)));
    match saved {
        _ if fits(&current) && !decode::lacks_columns(&entry) => {}
        // An undo also brings back the comments of the columns that it brings back.
        Some(saved) => {
            let mut properties = entry.properties(table::PROPERTIES);
            properties.retain(|key, _| !spark::is_schema_key(key) && !is_format_key(key));
            annotations::write(&mut properties, &described.annotations);
            let old = saved.properties(table::PROPERTIES).into_iter();
            properties
                .extend(old.filter(|(key, _)| spark::is_schema_key(key) || is_format_key(key)));
            entry.set(table::PROPERTIES, properties);
            entry.set(table::STORAGE, saved.child(table::STORAGE).clone());
        }
        None => {
            let hides = decode::provider(&entry).is_some() && !hive_reads(described);
            if hides || dialect(&current) != dialect(described) || is_spark_only(&entry) {
                write_storage(&mut entry, wanted);
            }
            write_columns(&mut entry, described)?;
        }
    }
    forget_statistics(&mut entry, table::PROPERTIES);
    Ok(entry)
}

/// A step on the way to `entry` that any columns may follow. Should the writer die there, Spark's
/// schema still says what the table is.
pub(super) fn without_columns(entry: &Struct, described: &Description) -> Result<Struct> {
    let mut properties = entry.properties(table::PROPERTIES);
    spark::write_schema(&mut properties, &described.schema, &described.annotations)?;
    let descriptor = entry
        .child(table::STORAGE)
        .clone()
        .with(storage::COLUMNS, Vec::new());
    Ok(entry
        .clone()
        .with(table::STORAGE, descriptor)
        .with(table::PROPERTIES, properties))
}

fn is_format_key(key: &str) -> bool {
    [spark::PROVIDER, spark::PARTITION_PROVIDER].contains(&key) || key.starts_with("skip.")
}

fn hive_reads(table: &Description) -> bool {
    matches!(table.format, Format::Orc | Format::Parquet | Format::Hive)
        && table.schema.fields.iter().all(suits_hive)
}

fn is_spark_only(entry: &Struct) -> bool {
    entry.child(table::STORAGE).text(storage::INPUT_FORMAT) == SPARK_ONLY[1]
}

fn write_storage(entry: &mut Struct, wanted: &Registered) {
    let described = &wanted.description;
    let mut clauses = storage_of(&described.read_options());
    let [serde_class, input, output] = match described.format {
        _ if !hive_reads(described) => SPARK_ONLY,
        Format::Orc => ORC,
        Format::Parquet => PARQUET,
        _ => TEXT,
    };
    let mut properties = entry.properties(table::PROPERTIES);
    let stays_datasource = decode::provider(entry).is_some() && described.format != Format::Hive;
    properties.retain(|key, _| !is_format_key(key));
    properties.append(&mut clauses.properties);
    let mut parameters = clauses.parameters;
    if stays_datasource || !hive_reads(described) {
        properties.extend(
            clauses
                .provider
                .or(clauses.stored_as)
                .map(|name| (spark::PROVIDER.into(), name)),
        );
        if !described.unlisted_partitions {
            properties.insert(spark::PARTITION_PROVIDER.into(), "catalog".into());
        }
        parameters.insert("path".into(), wanted.location.url());
    }
    let separator = parameters.get("field.delim").cloned();
    parameters.insert(
        "serialization.format".into(),
        separator.unwrap_or("1".into()),
    );
    // Hive 2, and so Spark, knows only the misspelt key.
    parameters.extend(
        parameters
            .get("collection.delim")
            .cloned()
            .map(|value| ("colelction.delim".into(), value)),
    );
    let codec_key = codec_property(described.format);
    properties.extend(
        described
            .compression
            .as_ref()
            .map(|codec| (codec_key.into(), codec.to_uppercase())),
    );

    let mut descriptor = entry.child(table::STORAGE).clone();
    let serde = descriptor.child(storage::SERDE).clone();
    descriptor.set(
        storage::SERDE,
        serde
            .with(serde::CLASS, serde_class)
            .with(serde::PARAMETERS, parameters),
    );
    descriptor.set(storage::INPUT_FORMAT, input);
    descriptor.set(storage::OUTPUT_FORMAT, output);
    entry.set(table::STORAGE, descriptor);
    entry.set(table::PROPERTIES, properties);
}

fn write_columns(entry: &mut Struct, described: &Description) -> Result<()> {
    let placeholder = [Field::new("col", Type::Array(Type::String.into()))];
    let fields = if is_spark_only(entry) {
        &placeholder
    } else {
        described.schema.data_fields()
    };
    let descriptor = entry.child(table::STORAGE);
    let listed = columns(fields, described, descriptor);
    entry.set(
        table::STORAGE,
        descriptor.clone().with(storage::COLUMNS, listed),
    );
    let mut properties = entry.properties(table::PROPERTIES);
    if is_spark_only(entry) || properties.keys().any(|key| spark::is_schema_key(key)) {
        spark::write_schema(&mut properties, &described.schema, &described.annotations)?;
    }
    annotations::write(&mut properties, &described.annotations);
    entry.set(table::PROPERTIES, properties);
    Ok(())
}

/// The entries of `fields`. Those that the storage descriptor `old` lists keep what else they have.
fn columns(fields: &[Field], described: &Description, old: &Struct) -> Vec<Struct> {
    let entry = |field: &Field| {
        let name = field.name.to_lowercase();
        let known = old
            .structs(storage::COLUMNS)
            .find(|old| old.text(column::NAME) == name);
        let mut entry = known
            .cloned()
            .unwrap_or_default()
            .with(column::NAME, name.as_str());
        if let Some(comment) = described.annotations.comment_of(field) {
            entry.set(
                column::COMMENT,
                format!("{comment:.COMMENT_LENGTH$}").as_str(),
            );
        }
        entry.with(column::TYPE, field.ty.to_string().as_str())
    };
    fields.iter().map(entry).collect()
}

/// The entry of a partition of the table `parent`, made from its `current` one if it has any.
pub(super) fn partition(
    parent: &Struct,
    current: Option<Struct>,
    wanted: &Partition,
) -> Result<Struct> {
    let saved = wanted
        .native
        .as_ref()
        .map(Struct::from_native)
        .transpose()?;
    let descriptor = match &saved {
        Some(saved) => saved.child(partition::STORAGE).clone(),
        None => parent.child(table::STORAGE).clone(),
    };
    let values = wanted
        .values
        .iter()
        .map(|value| value.as_deref().unwrap_or(NULL_PARTITION).to_owned());
    let mut entry = (current.or(saved).unwrap_or_default())
        .with(partition::VALUES, &values.collect::<Vec<_>>()[..])
        .with(partition::DATABASE, parent.text(table::DATABASE).as_str())
        .with(partition::TABLE, parent.text(table::NAME).as_str())
        .with(
            partition::STORAGE,
            descriptor.with(storage::LOCATION, wanted.location.url().as_str()),
        );
    forget_statistics(&mut entry, partition::PROPERTIES);
    Ok(entry)
}

/// Hive answers `count(*)` from statistics that claim to be accurate, and Spark plans joins by them.
fn forget_statistics(entry: &mut Struct, id: i16) {
    let mut properties = entry.properties(id);
    let stale = |key: &str| STATISTICS.contains(&key) || key.starts_with("spark.sql.statistics.");
    properties.retain(|key, _| !stale(key));
    entry.set(id, properties);
}
