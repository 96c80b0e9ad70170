//! The schema that Spark records in a footer. It holds types that Parquet has no annotation for.

use std::collections::HashMap;

use parquet::file::metadata::{FileMetaData, KeyValue};
use serde_json::Value as Json;

use crate::syntax::parse_type;
use crate::syntax::spark::{CHAR_TYPE, write_type};
use crate::value::{Field, Type};

pub const VERSION_KEY: &str = "org.apache.spark.version";
const SCHEMA_KEY: &str = "org.apache.spark.sql.parquet.row.metadata";

/// The value of one of a footer's keys. A key with no value gives the empty string.
pub fn property<'a>(footer: &'a FileMetaData, key: &str) -> Option<&'a str> {
    let pair = footer
        .key_value_metadata()?
        .iter()
        .find(|pair| pair.key == key)?;
    Some(pair.value.as_deref().unwrap_or_default())
}

/// For each column, the type of each of its leaves where that is `char`, `varchar` or an interval.
pub fn declared_types(footer: &FileMetaData) -> HashMap<String, Vec<Option<Type>>> {
    let schema = property(footer, SCHEMA_KEY)
        .filter(|text| text.contains("char(") || text.contains("interval"));
    // Spark also passes over a schema that it cannot parse.
    let schema: Json = schema
        .and_then(|text| serde_json::from_str(text).ok())
        .unwrap_or_default();
    let column = |field: &Json| Some((field["name"].as_str()?.to_owned(), field_leaves(field)));
    fields(&schema).filter_map(column).collect()
}

fn fields(node: &Json) -> impl Iterator<Item = &Json> {
    node["fields"].as_array().into_iter().flatten()
}

fn field_leaves(field: &Json) -> Vec<Option<Type>> {
    match field["metadata"][CHAR_TYPE].as_str().map(parse_type) {
        Some(Ok(ty)) => ty.leaves().into_iter().map(special).collect(),
        _ => leaves(&field["type"]),
    }
}

fn leaves(node: &Json) -> Vec<Option<Type>> {
    match (node.as_str(), node["type"].as_str()) {
        // The other intervals count months, in an `int`.
        (Some(name), _) if name.starts_with("interval") => vec![Some(Type::Interval)],
        (Some(name), _) => vec![parse_type(name).ok().as_ref().and_then(special)],
        (_, Some("array")) => leaves(&node["elementType"]),
        (_, Some("map")) => [leaves(&node["keyType"]), leaves(&node["valueType"])].concat(),
        (_, Some("udt")) => leaves(&node["sqlType"]),
        _ => fields(node).flat_map(field_leaves).collect(),
    }
}

fn special(leaf: &Type) -> Option<Type> {
    matches!(leaf, Type::Char(_) | Type::Varchar(_) | Type::Interval).then(|| leaf.clone())
}

/// The keys of a new file.
pub fn properties(columns: &[Field]) -> Vec<KeyValue> {
    // This is how Spark knows the calendar to be proleptic. Without it, Spark 3 refuses old dates.
    let mut pairs = vec![KeyValue::new(VERSION_KEY.to_owned(), "3.1.0".to_owned())];
    let row = Type::Struct(columns.to_vec());
    if row.leaves().into_iter().any(|leaf| special(leaf).is_some()) {
        pairs.push(KeyValue::new(
            SCHEMA_KEY.to_owned(),
            write_type(&row).to_string(),
        ));
    }
    pairs
}
