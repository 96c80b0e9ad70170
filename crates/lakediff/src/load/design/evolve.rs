//! Checks a source against a table that exists, and grows the table's schema to hold it.

use super::given::Given;
use super::growth::Growth;
use super::survey::concrete_types;
use super::{Drifted, check_names, loaded, storable};
use crate::catalog::Description;
use crate::format::Format;
use crate::load::{LoadOptions, OnDrift};
use crate::schema::{Change, ChangeKind, match_columns};
use crate::table::Table;
use crate::value::{Field, Pair, Schema, Type};
use crate::{Error, Result, Runtime};

/// The table after the load. Its old columns keep their places, and new ones follow the data columns.
pub(super) fn describe(
    source: &Table,
    old: &Description,
    given: &Given,
    options: &LoadOptions,
    runtime: &Runtime,
) -> Result<Result<Description, Drifted>> {
    let mut new = old.clone();
    let [audit, versions] = given.lacking(&old.schema.fields)?;
    add_columns(&mut new, audit.iter().chain(&versions).cloned());
    let matching = match_columns(
        &new.schema,
        source.schema(),
        &given.exempting(&new.schema, options),
    )?;

    let mut drift: Vec<_> = matching
        .changes
        .into_iter()
        .filter(Change::is_one_sided)
        .collect();
    if options.on_drift == OnDrift::Fail {
        let added = |field: &Field| Change {
            kind: ChangeKind::Added,
            column: field.name.clone(),
            from: None,
            to: Some(field.ty.to_string()),
            effect: None,
        };
        drift.extend(versions.iter().map(added));
        return Ok(if drift.is_empty() {
            Ok(new)
        } else {
            Err(Drifted {
                changes: drift,
                levels: old.schema.partition_fields().to_vec(),
            })
        });
    }
    let pairs = match_columns(&new.schema, source.schema(), &loaded(options))?.pairs;
    if pairs.is_empty() {
        return Err(Error::refused(format!(
            "{} has no column in common with the table: pair them with --rename, or use --mode replace",
            source.name()
        )));
    }
    let path = |change: &Change| match change.kind {
        ChangeKind::Added => Some(change.column.clone()),
        ChangeKind::Renamed => change.to.clone(),
        _ => None,
    };
    let growth = Growth {
        added: &drift.iter().filter_map(path).collect::<Vec<_>>(),
        format: old.format,
        widens: true,
    };
    let offered = &source.schema().fields;
    let is_new = |at: &usize| {
        pairs.iter().all(|pair| pair.right != *at) && growth.added.contains(&offered[*at].name)
    };
    let added: Vec<_> = (0..offered.len()).filter(is_new).collect();

    let data_columns = new.schema.data_fields().len();
    let is_audit = |pair: &Pair| {
        given
            .audit
            .iter()
            .any(|(name, _)| name.to_lowercase() == pair.name.to_lowercase())
    };
    let stored = pairs
        .iter()
        .filter(|pair| pair.left < data_columns && !is_audit(pair));
    let (growing, fitting) = growth.sort(source, &new.schema, stored, options, runtime)?;
    for pair in fitting {
        let field = &mut new.schema.fields[pair.left];
        let growth = growth.of_fields_only();
        field.ty = growth.grown(
            &field.ty,
            &offered[pair.right].ty,
            &pair.fields,
            &field.name,
        );
    }

    let columns: Vec<_> = added
        .iter()
        .copied()
        .chain(growing.iter().map(|pair| pair.right))
        .collect();
    let mut types = concrete_types(source, &columns)?;
    for (pair, ty) in growing.into_iter().zip(types.split_off(added.len())) {
        let field = &mut new.schema.fields[pair.left];
        let ty = if field.ty.is_string() && offered[pair.right].ty.is_string() {
            &offered[pair.right].ty
        } else {
            &ty
        };
        field.ty = growth.grown(&field.ty, ty, &pair.fields, &field.name);
    }
    let field = |(at, ty): (usize, _)| Field::new(&offered[at].name, ty);
    let added: Vec<_> = added.into_iter().zip(types).map(field).collect();
    check_names(&new.schema.fields, &added)?;
    add_columns(&mut new, added.into_iter());
    Ok(Ok(new))
}

fn add_columns(table: &mut Description, fields: impl Iterator<Item = Field>) {
    let (end, format) = (table.schema.data_fields().len(), table.format);
    table.schema.fields.splice(
        end..end,
        fields.map(|field| Field::new(field.name, storable(&field.ty, format))),
    );
}

/// Gives each untyped partition column of a plain directory the source's type, if every directory
/// is a value of it. So `h=07` is the partition of the integer 7.
pub(super) fn type_partitions(
    schema: &mut Schema,
    table: &Table,
    source: &Table,
    options: &LoadOptions,
) -> Result<()> {
    let first = schema.data_fields().len();
    for pair in match_columns(schema, source.schema(), &loaded(options))?.pairs {
        let (own, offered) = (
            &schema.fields[pair.left].ty,
            storable(&source.schema().fields[pair.right].ty, Format::Hive),
        );
        if pair.left >= first
            && matches!(own, Type::Text(_))
            && !offered.is_string()
            && !offered.is_nested()
        {
            let mut values = table
                .partitions()
                .iter()
                .map(|partition| &partition.values[pair.left - first]);
            if values.all(|value| value.convert(own, &offered, &options.table.zone).is_ok()) {
                schema.fields[pair.left].ty = offered;
            }
        }
    }
    Ok(())
}
