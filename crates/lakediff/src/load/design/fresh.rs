//! The description of a table that a load creates or replaces.

use super::given::Given;
use super::survey::concrete_types;
use super::{check_names, loaded, storable};
use crate::catalog::Description;
use crate::format::Format;
use crate::load::LoadOptions;
use crate::schema::{find_columns, match_columns, split_renames};
use crate::table::Table;
use crate::value::{Field, Schema, Type, find_name};
use crate::{Context, Error, Result, Runtime};

/// The source's columns and those that flags fill, in the format and partitions of the `old` table
/// unless a flag gives others.
pub(super) fn describe(
    source: &Table,
    old: Option<&Description>,
    given: &Given,
    options: &LoadOptions,
    runtime: &Runtime,
) -> Result<Description> {
    let template = options.create.as_ref().or(old);
    let format = options
        .stored_as
        .or(template.map(|template| template.format))
        .unwrap_or(Format::Parquet);
    let mut new = match template {
        Some(template) if template.format == format => template.clone(),
        _ => Description::new(Schema::default(), format),
    };
    new.external = template.is_some_and(|template| template.external);
    if options
        .stored_as
        .is_some_and(|format| !matches!(format, Format::Parquet | Format::Orc | Format::Hive))
    {
        return Err(Error::usage(
            "--stored-as: a new table is parquet, orc or text",
        ));
    }

    let model = match &options.types_from {
        Some(name) => Table::open(name, &options.for_target(), runtime)
            .at("--types-from")?
            .schema()
            .fields
            .clone(),
        None => Vec::new(),
    };
    let modelled = |name: &str| {
        find_name(&model, name)
            .map(|at| model[at].ty.clone())
            .filter(|ty| !matches!(ty, Type::Text(_)))
    };
    let (positions, mut fields): (Vec<_>, Vec<_>) = selected(source, options)?.into_iter().unzip();
    // The source's values in an audit column are not loaded, so they say nothing of its type.
    let audited = |name: &str| {
        given
            .audit
            .iter()
            .find(|(own, _)| own.to_lowercase() == name.to_lowercase())
    };
    let is_open =
        |at: &usize| modelled(&fields[*at].name).is_none() && audited(&fields[*at].name).is_none();
    let open: Vec<_> = (0..fields.len()).filter(is_open).collect();
    let types = concrete_types(
        source,
        &open.iter().map(|&at| positions[at]).collect::<Vec<_>>(),
    )?;
    open.into_iter()
        .zip(types)
        .for_each(|(at, ty)| fields[at].ty = ty);

    let [audit, versions] = given.lacking(&fields)?;
    fields.extend(audit.into_iter().chain(versions));
    for (name, fill) in &given.statics {
        if find_name(&fields, name).is_none() {
            fields.push(Field::new(name, fill.ty()?));
        }
    }
    for field in &mut fields {
        let filled = audited(&field.name)
            .map(|(_, fill)| fill.ty())
            .transpose()?;
        field.ty = modelled(&field.name)
            .or(filled)
            .unwrap_or_else(|| field.ty.clone());
    }
    let mut schema = Schema::new(fields);
    let levels = partition_levels(
        &schema,
        template.map(|template| &template.schema),
        given,
        options,
    )?;
    // As numbers, the versions `1.1` and `1.10` would be one partition.
    for &at in &levels {
        let Field { name, ty } = &mut schema.fields[at];
        let offered = positions.get(at).map(|&at| &source.schema().fields[at].ty);
        let is_untyped = matches!(offered, None | Some(Type::Text(_))) && modelled(name).is_none();
        if is_untyped && matches!(ty, Type::Double | Type::Decimal { scale: 1.., .. }) {
            *ty = Type::String;
        }
    }
    let (data, partition): (Vec<_>, Vec<_>) =
        (0..schema.fields.len()).partition(|at| !levels.contains(at));
    // A directory's name is a wall clock in every format.
    let column = |at: usize, format| {
        Field::new(
            &schema.fields[at].name,
            storable(&schema.fields[at].ty, format),
        )
    };
    let data = data.into_iter().map(|at| column(at, format));
    schema = Schema {
        fields: data
            .chain(levels.iter().map(|&at| column(at, Format::Hive)))
            .collect(),
        partition_columns: partition.len(),
    };
    check(&schema, source)?;
    let annotations = template.map(|template| template.annotations.clone());
    new.annotations = annotations.unwrap_or_default().within(&schema.fields);
    new.schema = schema;
    Ok(new)
}

/// The source's columns that `--columns` picks, under the names that `--rename` gives them.
fn selected(source: &Table, options: &LoadOptions) -> Result<Vec<(usize, Field)>> {
    let mut renamed = source.schema().clone();
    let flags = options
        .matching
        .rename
        .iter()
        .flat_map(|(from, to)| split_renames(from, to));
    for (one, other) in flags {
        let own = &source.schema().fields;
        let found = find_name(own, one)
            .map(|at| (at, other))
            .or(find_name(own, other).map(|at| (at, one)));
        let (at, name) = found.ok_or_else(|| {
            Error::usage(format!(
                "--rename {one}={other}: the source has neither column"
            ))
        })?;
        renamed.fields[at].name = name.to_owned();
    }

    let pairs = match_columns(&renamed, source.schema(), &loaded(options))?.pairs;
    Ok(pairs
        .into_iter()
        .map(|pair| (pair.left, renamed.fields[pair.left].clone()))
        .collect())
}

/// The positions of the partition columns, from the top level down.
fn partition_levels(
    schema: &Schema,
    old: Option<&Schema>,
    given: &Given,
    options: &LoadOptions,
) -> Result<Vec<usize>> {
    let mut listed = find_columns(schema, &options.partition_by).at("--partition-by")?;
    if let Some(old) = old.filter(|_| listed.is_empty()) {
        listed.extend(
            old.partition_fields()
                .iter()
                .filter_map(|field| find_name(&schema.fields, &field.name)),
        );
    }
    let statics = given
        .statics
        .iter()
        .filter_map(|(name, _)| find_name(&schema.fields, name));
    let mut levels: Vec<_> = statics.filter(|at| !listed.contains(at)).collect();
    levels.extend(listed);
    Ok(levels)
}

fn check(schema: &Schema, source: &Table) -> Result<()> {
    if schema.data_fields().is_empty() {
        let name = source.name();
        return Err(Error::usage(format!(
            "{name} has no column to store, and a table needs one that is not a partition column"
        )));
    }
    if let Some(field) = schema
        .partition_fields()
        .iter()
        .find(|field| field.ty.is_nested())
    {
        return Err(Error::usage(format!(
            "--partition-by: a directory cannot be named by {field}"
        )));
    }
    check_names(&[], &schema.fields)
}
