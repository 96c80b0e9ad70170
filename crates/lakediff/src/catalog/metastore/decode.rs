//! What the metastore's tables and partitions mean.

use super::fields::{column, partition, serde, storage, table};
use super::wire::{Properties, Struct, Value};
use super::{annotations, spark};
use crate::catalog::layout::NULL_PARTITION;
use crate::catalog::{Description, read_options};
use crate::format::{Format, ReadOptions};
use crate::syntax::{Storage, parse_type};
use crate::value::{Field, Schema, find_name};
use crate::{Context, Error, Result};

/// Spark's provider, unless the table is read through a serde of Hive's.
pub(super) fn provider(entry: &Struct) -> Option<String> {
    let provider = entry.properties(table::PROPERTIES).remove(spark::PROVIDER);
    provider
        .map(|name| name.to_lowercase())
        .filter(|name| name != "hive")
}

/// The URL of a table's directory.
pub(super) fn location(entry: &Struct) -> String {
    let descriptor = entry.child(table::STORAGE);
    let parameters = descriptor
        .child(storage::SERDE)
        .properties(serde::PARAMETERS);
    // Spark may leave a placeholder where Hive looks.
    let path = parameters
        .into_iter()
        .find(|(key, _)| key.eq_ignore_ascii_case("path"));
    match path.filter(|_| provider(entry).is_some()) {
        Some((_, path)) => path,
        None => descriptor.text(storage::LOCATION),
    }
}

pub(super) fn description(entry: &Struct) -> Result<Description> {
    let properties = entry.properties(table::PROPERTIES);
    let on = |key: &str| {
        properties
            .get(key)
            .is_some_and(|value| value.eq_ignore_ascii_case("true"))
    };
    refuse_other_kinds(entry, &properties, on("transactional"))?;
    let descriptor = entry.child(table::STORAGE);
    let provider = provider(entry);
    let mut described = match provider.as_deref() {
        Some("delta") => Description {
            delta: true,
            ..Description::new(Schema::default(), Format::Parquet)
        },
        _ => {
            let storage = storage(descriptor, provider.clone(), &properties);
            // Before the columns, which a serde that is refused may not have.
            read_options(&storage)?;
            Description::from_storage(schema(entry, &properties)?, &storage)?
        }
    };
    // Hive 3 and 4 turn a managed table that is not transactional into such an external one.
    let translated = on("TRANSLATED_TO_EXTERNAL") && on("external.table.purge");
    described.external =
        (entry.text(table::TYPE) == "EXTERNAL_TABLE" || on("EXTERNAL")) && !translated;
    described.bucketed = !descriptor.items(storage::BUCKET_COLUMNS).is_empty()
        || descriptor.0.get(&storage::SKEW_DIRECTORIES) == Some(&Value::Bool(true))
        || properties.contains_key(&format!("{}.numBuckets", spark::SCHEMA));
    described.unlisted_partitions = provider.is_some()
        && properties
            .get(spark::PARTITION_PROVIDER)
            .is_none_or(|by| by != "catalog");
    described.annotations = annotations::read(entry).within(&described.schema.fields);
    described.native = Some(entry.to_native());
    Ok(described)
}

fn refuse_other_kinds(entry: &Struct, properties: &Properties, transactional: bool) -> Result<()> {
    let iceberg = properties
        .get("table_type")
        .is_some_and(|kind| kind.eq_ignore_ascii_case("iceberg"));
    let reason = if entry.text(table::TYPE).ends_with("_VIEW") {
        "it is a view, and lakediff runs no queries".to_owned()
    } else if iceberg {
        "it is an Iceberg table, whose files only its own metadata lists".to_owned()
    } else if let Some(handler) = properties.get("storage_handler") {
        format!("its rows are kept by the storage handler {handler}")
    } else if transactional {
        "it is a transactional (ACID) table, whose rows depend on Hive's open transactions"
            .to_owned()
    } else {
        return Ok(());
    };
    Err(Error::unsupported(format!(
        "{reason}: pass its rows in from Spark or Python, or copy them to a plain table"
    )))
}

fn storage(descriptor: &Struct, provider: Option<String>, properties: &Properties) -> Storage {
    let serde = descriptor.child(storage::SERDE);
    Storage {
        stored_as: None,
        provider,
        serde: Some(serde.text(serde::CLASS)),
        input_format: Some(descriptor.text(storage::INPUT_FORMAT)),
        parameters: serde.properties(serde::PARAMETERS),
        properties: properties.clone(),
    }
}

pub(super) fn lacks_columns(entry: &Struct) -> bool {
    entry
        .child(table::STORAGE)
        .items(storage::COLUMNS)
        .is_empty()
}

fn schema(entry: &Struct, properties: &Properties) -> Result<Schema> {
    let by_spark = spark::read_schema(properties);
    if provider(entry).is_some() || lacks_columns(entry) {
        return by_spark?.ok_or_else(|| {
            Error::unsupported("the metastore has no columns for it: name its directory instead")
        });
    }
    let keys = columns(entry, table::PARTITION_KEYS)?;
    let partition_columns = keys.len();
    let mut fields = columns(entry.child(table::STORAGE), storage::COLUMNS)?;
    fields.extend(keys);
    // Hive's columns rule, since another client may have changed them alone. Spark has their case.
    restore_case(
        &mut fields,
        &by_spark.ok().flatten().unwrap_or_default().fields,
    );
    Ok(Schema {
        fields,
        partition_columns,
    })
}

fn columns(parent: &Struct, id: i16) -> Result<Vec<Field>> {
    let field = |entry: &Struct| {
        let name = entry.text(column::NAME);
        let ty = parse_type(&entry.text(column::TYPE)).at(format_args!("column {name}"))?;
        Ok(Field::new(name, ty))
    };
    parent.structs(id).map(field).collect()
}

fn restore_case(fields: &mut [Field], spelled: &[Field]) {
    for field in fields {
        if let Some(index) = find_name(spelled, &field.name) {
            field.name.clone_from(&spelled[index].name);
        }
    }
}

pub(super) fn partition_values(entry: &Struct) -> Vec<Option<String>> {
    let values = entry.texts(partition::VALUES).into_iter();
    values
        .map(|value| (value != NULL_PARTITION).then_some(value))
        .collect()
}

/// How to read the partition `entry` of the table `parent`, which is `described`.
pub(super) fn partition_options(
    entry: &Struct,
    parent: &Struct,
    described: &Description,
) -> Result<ReadOptions> {
    let descriptor = entry.child(partition::STORAGE);
    let usual = parent.child(table::STORAGE);
    let same = |id| descriptor.0.get(&id) == usual.0.get(&id);
    if [storage::COLUMNS, storage::SERDE, storage::INPUT_FORMAT]
        .into_iter()
        .all(same)
        || provider(parent).is_some()
    {
        return Ok(described.read_options());
    }
    let mut fields = columns(descriptor, storage::COLUMNS)?;
    restore_case(&mut fields, &described.schema.fields);
    Ok(ReadOptions {
        declared: Some(Schema::new(fields)),
        ..read_options(&storage(
            descriptor,
            None,
            &parent.properties(table::PROPERTIES),
        ))?
    })
}
