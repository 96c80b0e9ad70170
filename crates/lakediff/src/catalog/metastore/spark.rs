//! The schema that Spark keeps in a table's properties. It has the case of the names, and for a
//! datasource table it is the only true one.

use serde_json::{Value as Json, json};

use super::wire::Properties;
use crate::syntax::spark::{CHAR_TYPE, write_field};
use crate::syntax::{Annotations, parse_type};
use crate::value::{Field, Schema, Type, find_name};
use crate::{Context, Error, Result};

pub(super) const PROVIDER: &str = "spark.sql.sources.provider";
pub(super) const PARTITION_PROVIDER: &str = "spark.sql.partitionProvider";
pub(super) const SCHEMA: &str = "spark.sql.sources.schema";

/// The characters that the metastore's own database takes in one property.
const PART_LENGTH: usize = 4000;

/// The columns, if Spark has written them.
pub(super) fn read_schema(properties: &Properties) -> Result<Option<Schema>> {
    let Some(document) = document(properties)? else {
        return Ok(None);
    };
    let mut fields = read_fields(&document)?;
    let partition_names = numbered(properties, "numPartCols", "partCol")?;
    for name in &partition_names {
        let column = fields.remove(find_name(&fields, name).ok_or_else(damaged)?);
        fields.push(column);
    }
    Ok(Some(Schema {
        partition_columns: partition_names.len().min(fields.len()),
        fields,
    }))
}

/// The name and the comment of each column. The comment of one that has none is empty.
pub(super) fn read_comments(properties: &Properties) -> Vec<(String, String)> {
    let document = document(properties).ok().flatten().unwrap_or_default();
    let text = |value: &Json| value.as_str().unwrap_or_default().to_owned();
    let fields = document["fields"].as_array().into_iter().flatten();
    fields
        .map(|field| (text(&field["name"]), text(&field["metadata"]["comment"])))
        .collect()
}

/// Replaces the columns. One that keeps its name and type keeps its metadata.
pub(super) fn write_schema(
    properties: &mut Properties,
    schema: &Schema,
    annotations: &Annotations,
) -> Result<()> {
    let old = document(properties)?.unwrap_or_default();
    let old = old["fields"].as_array().map_or(&[][..], Vec::as_slice);
    let fields = schema.fields.iter().map(|field| {
        let is_same = |old: &&Json| {
            old["name"] == field.name && read_field(old).is_ok_and(|old| old.ty.same_as(&field.ty))
        };
        old.iter().find(is_same).cloned().unwrap_or_else(|| {
            let mut new = write_field(field);
            if let Some(comment) = annotations.comment_of(field) {
                new["metadata"]["comment"] = comment.into();
            }
            new
        })
    });
    let text = json!({"type": "struct", "fields": fields.collect::<Vec<_>>()}).to_string();

    properties.retain(|key, _| !is_schema_key(key));
    let characters: Vec<_> = text.chars().collect();
    // Java counts a character beyond the basic plane twice.
    let parts = characters.chunks(if text.is_ascii() {
        PART_LENGTH
    } else {
        PART_LENGTH / 4
    });
    let names = schema
        .partition_fields()
        .iter()
        .map(|field| field.name.clone());
    for (count, item, values) in [
        (
            "numParts",
            "part",
            parts.map(String::from_iter).collect::<Vec<_>>(),
        ),
        ("numPartCols", "partCol", names.collect()),
    ] {
        if !values.is_empty() {
            properties.insert(format!("{SCHEMA}.{count}"), values.len().to_string());
        }
        let keys = (0..).map(|index| format!("{SCHEMA}.{item}.{index}"));
        properties.extend(keys.zip(values));
    }
    Ok(())
}

/// Whether the property holds columns, as opposed to buckets or anything else.
pub(super) fn is_schema_key(key: &str) -> bool {
    let rest = key.strip_prefix(SCHEMA);
    rest.is_some_and(|rest| {
        rest.is_empty() || rest.starts_with(".part") || rest.starts_with(".numPart")
    })
}

fn document(properties: &Properties) -> Result<Option<Json>> {
    let text = match properties.get(SCHEMA) {
        Some(whole) => whole.clone(),
        None => numbered(properties, "numParts", "part")?.concat(),
    };
    let document = (!text.is_empty()).then(|| serde_json::from_str(&text));
    document.transpose().map_err(|_| damaged())
}

fn numbered(properties: &Properties, count: &str, item: &str) -> Result<Vec<String>> {
    let count = properties.get(&format!("{SCHEMA}.{count}"));
    let count: usize = count
        .map_or(Ok(0), |count| count.parse())
        .map_err(|_| damaged())?;
    let values =
        (0..count).map(|index| properties.get(&format!("{SCHEMA}.{item}.{index}")).cloned());
    values.collect::<Option<_>>().ok_or_else(damaged)
}

fn damaged() -> Error {
    Error::data(format!("its property {SCHEMA} is damaged"))
}

fn read_fields(parent: &Json) -> Result<Vec<Field>> {
    parent["fields"]
        .as_array()
        .ok_or_else(damaged)?
        .iter()
        .map(read_field)
        .collect()
}

fn read_field(field: &Json) -> Result<Field> {
    let name = field["name"].as_str().ok_or_else(damaged)?;
    let ty = match field["metadata"][CHAR_TYPE].as_str() {
        Some(declared) => parse_type(declared),
        None => read_type(&field["type"]),
    };
    Ok(Field::new(name, ty.at(format_args!("column {name}"))?))
}

fn read_type(ty: &Json) -> Result<Type> {
    if let Some(name) = ty.as_str() {
        return parse_type(name);
    }
    Ok(match ty["type"].as_str() {
        Some("array") => Type::Array(read_type(&ty["elementType"])?.into()),
        Some("map") => Type::Map(
            read_type(&ty["keyType"])?.into(),
            read_type(&ty["valueType"])?.into(),
        ),
        Some("struct") => Type::Struct(read_fields(ty)?),
        Some("udt") => read_type(&ty["sqlType"])?,
        _ => return Err(damaged()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::parse_columns;

    #[test]
    fn a_long_schema_is_split_and_joined() {
        let wide: String = (0..200)
            .map(|index| format!(", `列{index}` BIGINT"))
            .collect();
        let schema = parse_columns(&format!(
            "CREATE TABLE t (Id TINYINT, m MAP<CHAR(2), ARRAY<STRUCT<`a b`: TIMESTAMP_NTZ>>>{wide}) \
             PARTITIONED BY (Day DATE)"
        ));
        let schema = schema.unwrap();
        let mut properties = Properties::from([(SCHEMA.into(), "{}".into())]);
        write_schema(&mut properties, &schema, &Annotations::default()).unwrap();
        assert!(properties.len() > 5 && properties.values().all(|part| part.len() <= PART_LENGTH));
        assert_eq!(read_schema(&properties).unwrap(), Some(schema));

        properties.remove(&format!("{SCHEMA}.part.1"));
        assert!(read_schema(&properties).is_err());
    }
}
