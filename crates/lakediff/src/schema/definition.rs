//! A table's schema as a `CREATE TABLE`, to print or to keep in a file.

use super::matching::{MatchOptions, match_columns};
use crate::catalog::Description;
use crate::storage::Location;
use crate::syntax::{CreateTable, parse_table};
use crate::table::{Table, TableOptions};
use crate::value::{Field, Pair, Schema, Type};
use crate::{Context, Result, Runtime};

/// The `CREATE TABLE` in a `.sql` file, or that of any other table. No row is read.
pub fn open_definition(
    name: &str,
    options: &TableOptions,
    runtime: &Runtime,
) -> Result<CreateTable> {
    if !name.to_lowercase().ends_with(".sql") {
        let table = Table::open(name, options, runtime)?;
        return Ok(definition(name, table.schema(), table.description()));
    }
    let location = Location::parse(name, &options.settings)?;
    let bytes = location.read()?;
    parse_table(&String::from_utf8_lossy(&bytes)).at(location)
}

/// The `CREATE TABLE` of a table of this shape. It has no `LOCATION`, so it makes an empty twin.
pub fn definition(name: &str, schema: &Schema, description: Option<&Description>) -> CreateTable {
    CreateTable {
        name: table_name(name, description.is_some()),
        schema: schema.clone(),
        storage: description.map(Description::storage).unwrap_or_default(),
        annotations: description
            .map(|table| table.annotations.clone())
            .unwrap_or_default(),
        ..CreateTable::default()
    }
}

/// The name of a table in the catalog, or else the first word of a path's last part that has one.
fn table_name(name: &str, described: bool) -> String {
    if described && !name.contains('/') {
        return name.to_owned();
    }
    let stems = name.rsplit('/').filter_map(|part| part.split('.').next());
    let words = stems.map(|stem| stem.replace(|ch: char| !ch.is_alphanumeric(), "_"));
    let mut words = words.filter(|word| word.contains(char::is_alphanumeric));
    words.next().unwrap_or_else(|| "t".into())
}

/// A schema less what `--ignore` and `--columns` leave out, and the warnings about those flags.
pub fn narrow(schema: &Schema, options: &MatchOptions) -> Result<(Schema, Vec<String>)> {
    let matching = match_columns(schema, schema, options)?;
    let partitions = matching
        .pairs
        .iter()
        .filter(|pair| pair.left >= schema.data_fields().len());
    let narrowed = Schema {
        fields: kept(&schema.fields, &matching.pairs),
        partition_columns: partitions.count(),
    };
    Ok((narrowed, matching.warnings))
}

fn kept(fields: &[Field], pairs: &[Pair]) -> Vec<Field> {
    fn within(ty: &Type, pairs: &[Pair]) -> Type {
        match ty {
            Type::Struct(fields) => Type::Struct(kept(fields, pairs)),
            Type::Array(item) => Type::Array(within(item, pairs).into()),
            Type::Map(key, value) => Type::Map(key.clone(), within(value, pairs).into()),
            flat => flat.clone(),
        }
    }
    let field = |pair: &Pair| Field::new(&pair.name, within(&fields[pair.left].ty, &pair.fields));
    pairs.iter().map(field).collect()
}
