//! Delta Lake: `delta_kernel` replays the log, and the files are read like any other Parquet.

use std::sync::Arc;

use delta_kernel::scan::StatsOptions;
use delta_kernel::scan::state::ScanFile;
use delta_kernel::schema::{DataType, PrimitiveType, StructField};
use delta_kernel::table_features::ColumnMappingMode;
use delta_kernel::{Engine, KernelError, Snapshot};
use delta_kernel_default_engine::DefaultEngine;
use percent_encoding::percent_decode_str;
use url::Url;

use super::TableOptions;
use super::foreign::DELTA_LOG;
use super::guard::decoding;
use super::inventory::{Declared, Inventory, Keys, Source};
use super::partitions::Pruner;
use crate::format::{Format, ReadOptions};
use crate::limits::too_deep_for_json;
use crate::storage::{Entry, File, Location, concurrently};
use crate::syntax::Predicate;
use crate::value::{Clock, Field, Schema, Type, Zone, check_columns};
use crate::{Context, Error, Result};

/// The files of one version of the table in `location`.
pub(super) fn list(
    location: &Location,
    options: &TableOptions,
    predicate: Option<&Predicate>,
) -> Result<Inventory> {
    // The kernel unescapes the paths that it lists, and would look for the log elsewhere.
    if percent_decode_str(&location.url()).ne(location.url().bytes()) {
        let problem = "a Delta table cannot be read under a path with an escape such as `%20`";
        return Err(Error::unsupported(problem).at(location));
    }
    let (store, mut root) = location.object_store()?;
    root.set_path(&format!("{}/", root.path().trim_end_matches('/')));
    let engine = DefaultEngine::builder(store).build();
    let log = location.child(DELTA_LOG);
    let (snapshot, files) = decoding(&log, || Ok(replay(&root, options.version, &engine)?))?;
    let Columns {
        declared,
        partitions,
    } = Columns::of(&snapshot).at(location)?;

    // Writers give the timestamps of partitions in UTC.
    let utc = Zone::default();
    let mut pruner = Pruner::new(predicate, &declared, [&options.zone, &utc]);
    let mut kept = Vec::new();
    for file in files {
        let key = |(name, stored): &(String, String)| {
            let value = file
                .partition_values
                .get(stored)
                .filter(|value| !value.is_empty());
            (name.clone(), value.cloned())
        };
        let keys: Keys = partitions.iter().map(key).collect();
        if pruner.keeps(&keys, location)? {
            kept.push((file, Arc::new(keys)));
        }
    }
    kept.sort_by(|(one, _), (other, _)| one.path.cmp(&other.path));

    let read = Arc::new(ReadOptions {
        format: Some(Format::Parquet),
        ..ReadOptions::default()
    });
    let sources = concurrently(&kept, |(entry, keys)| {
        let file = find(location, entry, options)?;
        let deleted = decoding(&file.location, || {
            Ok(entry.dv_info.get_row_indexes(&engine, &root)?)
        })?;
        Ok(Source {
            deleted: deleted.unwrap_or_default(),
            ..Source::new(file, keys.clone(), read.clone())
        })
    })?;
    Ok(Inventory {
        declared,
        sources,
        notes: vec![format!(
            "read version {} of a Delta table",
            snapshot.version()
        )],
        ..Inventory::default()
    })
}

/// The kernel refuses a table that needs a reader feature which it does not know.
fn replay(
    root: &Url,
    version: Option<u64>,
    engine: &dyn Engine,
) -> Result<(Arc<Snapshot>, Vec<ScanFile>), KernelError> {
    let mut builder = Snapshot::builder_for(root);
    if let Some(version) = version {
        builder = builder.at_version(version);
    }
    let snapshot = builder.build(engine)?;
    let scan = snapshot
        .clone()
        .scan_builder()
        .with_stats(StatsOptions::none())
        .build()?;
    let mut files = Vec::new();
    for metadata in scan.scan_metadata(engine)? {
        files = metadata?.visit_scan_files(files, Vec::push)?;
    }
    Ok((snapshot, files))
}

/// The file that the log names by an escaped path, relative to the table or absolute.
fn find(table: &Location, entry: &ScanFile, options: &TableOptions) -> Result<File> {
    let path = percent_decode_str(&entry.path).decode_utf8_lossy();
    let location = match Location::is_url(&entry.path) {
        true => Location::parse(&path, &options.settings)?,
        false => table.child(&path),
    };
    match location.stat()?.and_then(Entry::into_file) {
        Some(file) if i64::try_from(file.size) == Ok(entry.size) => Ok(file),
        Some(file) => Err(Error::data(format!(
            "{location}: it has {} bytes, but the Delta log says {}",
            file.size, entry.size
        ))),
        None => Err(Error::not_found(format!(
            "{location}: the Delta log lists it, but it is gone; VACUUM may have removed it"
        ))),
    }
}

struct Columns {
    declared: Declared,
    /// The name of each partition column, and the name that the log has its values under.
    partitions: Vec<(String, String)>,
}

impl Columns {
    fn of(snapshot: &Snapshot) -> Result<Self> {
        let (table, schema) = (snapshot.table_configuration(), snapshot.schema());
        let (mode, names) = (
            table.column_mapping_mode(),
            table.logical_partition_columns(),
        );
        let data: Vec<_> = schema
            .fields()
            .filter(|field| !names.contains(field.name()))
            .collect();
        let partitions: Vec<_> = names.iter().filter_map(|name| schema.field(name)).collect();
        let shown = fields(
            data.iter().chain(&partitions).copied(),
            ColumnMappingMode::None,
        )?;
        check_columns(&shown)?;
        let schema = Schema {
            fields: shown,
            partition_columns: partitions.len(),
        };
        let both =
            |field: &&StructField| (field.name().clone(), field.physical_name(mode).to_owned());
        Ok(Self {
            declared: Declared::Logged(schema, fields(data, mode)?),
            partitions: partitions.iter().map(both).collect(),
        })
    }
}

fn fields<'a>(
    fields: impl IntoIterator<Item = &'a StructField>,
    mode: ColumnMappingMode,
) -> Result<Vec<Field>> {
    let field = |field: &StructField| {
        let (name, stored) = (field.name(), field.physical_name(mode));
        // Files of a table that was converted from Iceberg may have any older name for a column.
        if mode == ColumnMappingMode::Id && !stored.starts_with("col-") {
            return Err(Error::unsupported(format!(
                "column `{name}` is found by its Parquet field id, which lakediff does not read"
            )));
        }
        let ty = data_type(field.data_type(), mode).at(format_args!("column `{name}`"))?;
        Ok(Field::new(stored, ty))
    };
    fields.into_iter().map(field).collect()
}

fn data_type(ty: &DataType, mode: ColumnMappingMode) -> Result<Type> {
    let below = |ty| data_type(ty, mode).map(Box::new);
    let refusal = || Error::unsupported(format!("lakediff does not read Delta's type {ty}"));
    Ok(match ty {
        DataType::Array(array) => Type::Array(below(array.element_type())?),
        DataType::Map(map) => Type::Map(below(map.key_type())?, below(map.value_type())?),
        DataType::Struct(inner) => Type::Struct(fields(inner.fields(), mode)?),
        DataType::Primitive(primitive) => match primitive {
            PrimitiveType::Void => Type::Null,
            PrimitiveType::Boolean => Type::Boolean,
            PrimitiveType::Byte => Type::TinyInt,
            PrimitiveType::Short => Type::SmallInt,
            PrimitiveType::Integer => Type::Int,
            PrimitiveType::Long => Type::BigInt,
            PrimitiveType::Float => Type::Float,
            PrimitiveType::Double => Type::Double,
            PrimitiveType::Decimal(decimal) => Type::Decimal {
                precision: decimal.precision(),
                scale: decimal.scale(),
            },
            PrimitiveType::String => Type::String,
            PrimitiveType::Binary => Type::Binary,
            PrimitiveType::Date => Type::Date,
            PrimitiveType::Timestamp => Type::Timestamp(Clock::Instant),
            PrimitiveType::TimestampNtz => Type::Timestamp(Clock::Ntz),
            _ => return Err(refusal()),
        },
        // Equal variants can differ in their bytes, so those would not serve.
        _ => return Err(refusal()),
    })
}

impl From<KernelError> for Error {
    fn from(error: KernelError) -> Self {
        match error {
            KernelError::Backtraced { source, .. } => (*source).into(),
            _ if error.to_string().contains("recursion limit") => too_deep_for_json(),
            KernelError::Unsupported(_) => Self::unsupported(error),
            KernelError::ObjectStore(_) | KernelError::IOError(_) => Self::storage(error),
            KernelError::FileNotFound(_) | KernelError::MissingVersion(_) => Self::not_found(error),
            _ => Self::data(error),
        }
    }
}
