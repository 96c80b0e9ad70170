//! Decides, before any row is written, the table's new schema and what feeds each of its columns.

mod evolve;
mod files;
mod fresh;
mod given;
mod growth;
mod survey;

use std::collections::HashSet;

use self::given::Given;
use super::conform::Feed;
use super::{LoadOptions, LoadReport, Mode, PartitionMode, Status};
use crate::catalog::{Description, Target};
use crate::format::{Format, WriteOptions};
use crate::schema::{Change, ChangeKind, MatchOptions, find_column, find_columns, match_columns};
use crate::table::Table;
use crate::value::{Clock, Field, Pair, Schema, Type, Value, find_name};
use crate::{Context, Error, Result, Runtime};

/// The columns that hold when each version of a row started and ended.
const VERSION_COLUMNS: [&str; 2] = ["valid_from", "valid_to"];

/// The drift that refuses a load.
pub(super) struct Drifted {
    changes: Vec<Change>,
    /// The table's partition columns.
    levels: Vec<Field>,
}

impl Drifted {
    /// Makes a report the refusal.
    pub fn refuse(self, report: LoadReport) -> LoadReport {
        let is_lacking = |level: &&Field| {
            let mut changes = self.changes.iter();
            changes.any(|change| change.kind == ChangeKind::Removed && change.column == level.name)
        };
        let advice = |Field { name, .. }: &Field| {
            format!("`{name}` is a partition column, and --partition {name}=VALUE fills it")
        };
        let advice = self.levels.iter().filter(is_lacking).map(advice);
        LoadReport {
            status: Status::Drift,
            notes: report.notes.into_iter().chain(advice).collect(),
            schema: self.changes,
            ..report
        }
    }
}

pub(super) struct Design {
    /// The table's columns after the load, in the types that rows pass through it in.
    pub schema: Schema,
    /// What to commit, if the table is new or its columns change.
    pub description: Option<Description>,
    pub write: WriteOptions,
    /// One for each column.
    pub feeds: Vec<Feed>,
    /// The columns that are `NOT NULL`.
    pub required: Vec<usize>,
    /// The value of each partition column that is static.
    pub statics: Vec<Option<Value>>,
    /// The columns and fields whose change is a change of the row. Both positions are the table's.
    pub compared: Vec<Pair>,
    pub key: Vec<usize>,
    pub latest_by: Option<(Field, Feed)>,
    /// In a history, the positions of [`VERSION_COLUMNS`].
    pub versions: Option<[usize; 2]>,
    /// Whether a column's type changes, so that every file has to be written again.
    pub rewrites: bool,
    pub changes: Vec<Change>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Design {
    /// `table` is the target's, unless that has none which can be read.
    pub fn new(
        source: &Table,
        table: Option<&Table>,
        declared: Option<&Description>,
        target: &Target,
        options: &LoadOptions,
        runtime: &Runtime,
    ) -> Result<Result<Self, Drifted>> {
        let model = table.and_then(files::model);
        let old = describe(table, declared, model.as_ref(), options)?;
        let given = Given::new(options, old.as_ref().map(|old| &old.schema))?;
        let kept = table
            .filter(|_| options.mode != Mode::Replace)
            .zip(old.as_ref());
        if let Some((table, _)) = kept {
            files::check_imitable(table, options)?;
        }
        let mut new = match kept {
            None => fresh::describe(source, old.as_ref(), &given, options, runtime)?,
            Some((_, old)) => {
                check_layout(old, options)?;
                match evolve::describe(source, old, &given, options, runtime)? {
                    Ok(new) => new,
                    Err(drift) => return Ok(Err(drift)),
                }
            }
        };
        let mut schema = new.schema.clone();
        if let Some((table, _)) = kept {
            evolve::type_partitions(&mut schema, table, source, options)?;
        }
        // Parquet keeps instants, and one that passed through a wall clock could lose its hour.
        let data_columns = schema.data_fields().len();
        if new.format == Format::Parquet {
            for field in &mut schema.fields[..data_columns] {
                field.ty = field.ty.with_clock(Clock::Wall, Clock::Instant);
            }
        }
        let write = files::write_options(&new, model, target, options);
        let mut design = Self {
            feeds: vec![Feed::Missing; schema.fields.len()],
            required: (0..schema.fields.len())
                .filter(|&at| new.annotations.is_required(&schema.fields[at]))
                .collect(),
            statics: vec![None; schema.partition_columns],
            compared: Vec::new(),
            key: Vec::new(),
            latest_by: None,
            versions: None,
            rewrites: kept.is_some_and(|(_, old)| {
                old.schema
                    .data_fields()
                    .iter()
                    .zip(&new.schema.fields)
                    .any(|(old, new)| old.ty != new.ty)
            }),
            changes: match &old {
                Some(old) => {
                    match_columns(&old.schema, &new.schema, &MatchOptions::default())?.changes
                }
                None => Vec::new(),
            },
            notes: Vec::new(),
            warnings: Vec::new(),
            description: None,
            schema,
            write,
        };
        design.connect(source, &given, options)?;
        if kept.is_none() {
            files::keep_nanoseconds(&mut design, source, runtime)?;
        }
        // A plain directory stays one: its files alone say what it holds.
        if kept.is_none_or(|(_, old)| declared.is_some() && old.schema != new.schema) {
            new.compression = new
                .compression
                .or(options.compression.clone().filter(|_| kept.is_none()));
            design.description = Some(new);
        }
        Ok(Ok(design))
    }

    /// The one partition that all rows go to, if every partition column is static or there is none.
    pub fn only_partition(&self) -> Option<Vec<Value>> {
        self.statics.iter().cloned().collect()
    }

    /// Finds the feed of each column, and the columns that a merge goes by.
    fn connect(&mut self, source: &Table, given: &Given, options: &LoadOptions) -> Result<()> {
        let loaded = match_columns(&self.schema, source.schema(), &loaded(options))?.pairs;
        for pair in &loaded {
            let ty = growth::aligned(
                &source.schema().fields[pair.right].ty,
                &self.schema.fields[pair.left].ty,
                &pair.fields,
            );
            self.feeds[pair.left] = Feed::Column {
                position: pair.right,
                ty,
            };
        }
        let counted = match_columns(
            &self.schema,
            source.schema(),
            &given.exempting(&self.schema, options),
        )?;
        self.warnings = counted.warnings;
        self.compared = counted.pairs.into_iter().map(on_left).collect();
        let lacking = counted
            .changes
            .iter()
            .filter(|change| change.kind == ChangeKind::Removed);
        let lacking: Vec<_> = lacking.map(|change| change.column.as_str()).collect();
        if !lacking.is_empty() {
            self.notes.push(format!(
                "NULL in new rows, since the source lacks them: {}",
                lacking.join(", ")
            ));
        }
        given.apply(self, options)?;
        self.check_partitions(options)?;

        // A column goes by its name in the table, or by the one that the source has for it.
        let by_source = |position| {
            loaded
                .iter()
                .find(|pair| pair.right == position)
                .map(|pair| pair.left)
        };
        self.key = find_columns(&self.schema, &options.key).or_else(|error| {
            let own = find_columns(source.schema(), &options.key).ok();
            own.and_then(|own| own.into_iter().map(by_source).collect())
                .ok_or(error.at("--key"))
        })?;
        if let Some(&at) = self
            .key
            .iter()
            .find(|&&at| matches!(self.feeds[at], Feed::Missing))
        {
            let name = &self.schema.fields[at].name;
            return Err(Error::usage(format!(
                "--key: the source has no column `{name}`; pair one with it by --rename"
            )));
        }
        if let Some(name) = &options.latest_by {
            let in_table = find_column(&self.schema, name)
                .ok()
                .and_then(|at| loaded.iter().find(|pair| pair.left == at));
            let position = in_table
                .map_or_else(|| find_column(source.schema(), name), |pair| Ok(pair.right))
                .at("--latest-by")?;
            let Field { name, ty } = source.schema().fields[position].clone();
            let ordered = match by_source(position) {
                Some(at) if !matches!(self.schema.fields[at].ty, Type::Text(_)) => {
                    self.schema.fields[at].ty.clone()
                }
                _ => survey::concrete_types(source, &[position])?.remove(0),
            };
            if ordered.is_nested() {
                return Err(Error::usage(format!(
                    "--latest-by: `{name}` is {ordered}, which has no order"
                )));
            }
            self.latest_by = Some((Field::new(name, ordered), Feed::Column { position, ty }));
        }
        Ok(())
    }

    fn check_partitions(&self, options: &LoadOptions) -> Result<()> {
        let columns = self.schema.partition_fields();
        let feeds = &self.feeds[self.schema.data_fields().len()..];
        let merges = options.mode.merges();
        if let Some(Field { name, .. }) = columns.iter().find(|it| it.name.starts_with('.')) {
            return Err(Error::usage(format!(
                "`{name}` cannot be a partition column, since readers pass over a directory that starts with a point"
            )));
        }
        if let Some((Field { name, .. }, _)) = columns
            .iter()
            .zip(feeds)
            .find(|(_, feed)| !merges && matches!(feed, Feed::Missing))
        {
            return Err(Error::usage(format!(
                "the source has no value for the partition column `{name}`: give --partition {name}=VALUE"
            )));
        }
        let is_strict = options.mode == Mode::Overwrite
            && options.dynamic_partition_mode == PartitionMode::Strict;
        match columns.first() {
            Some(Field { name, .. }) if is_strict && self.statics.iter().all(Option::is_none) => {
                Err(Error::refused(format!(
                    "in strict mode an overwrite needs a static partition: give --partition {name}=VALUE, or let the \
                 rows choose with --dynamic-partition-mode nonstrict"
                )))
            }
            _ => Ok(()),
        }
    }
}

/// Refuses a column that is `added` with no name, or with that of another.
fn check_names(old: &[Field], added: &[Field]) -> Result<()> {
    let mut names: HashSet<_> = old.iter().map(|field| field.name.to_lowercase()).collect();
    let is_unfit =
        |field: &&Field| field.name.is_empty() || !names.insert(field.name.to_lowercase());
    match added.iter().find(is_unfit) {
        Some(Field { name, .. }) => Err(Error::usage(format!(
            "each column of a table needs a name of its own, in any case, and `{name}` is not one: use --rename or --columns"
        ))),
        None => Ok(()),
    }
}

/// The table as it is. A plain directory is described by its files.
fn describe(
    table: Option<&Table>,
    declared: Option<&Description>,
    model: Option<&WriteOptions>,
    options: &LoadOptions,
) -> Result<Option<Description>> {
    let Some(table) = table else {
        return Ok(declared.cloned());
    };
    let schema = table.schema().clone();
    Ok(Some(match (declared, model) {
        (Some(declared), _) => Description {
            schema,
            ..declared.clone()
        },
        (None, Some(model)) => Description::new(schema, model.format),
        (None, None) if options.mode == Mode::Replace => Description::new(schema, Format::Parquet),
        (None, None) => {
            return Err(Error::unsupported(format!(
                "{} holds neither Parquet nor ORC, and nothing says how its files are to be written: declare it \
                 with `lakediff sql -e \"CREATE EXTERNAL TABLE … LOCATION …\"`, and load into that name",
                table.name()
            )));
        }
    }))
}

/// The options that pair every column that is loaded. An ignored one is, if both sides have it.
fn loaded(options: &LoadOptions) -> MatchOptions {
    MatchOptions {
        ignore: Vec::new(),
        ..options.matching.clone()
    }
}

fn on_left(pair: Pair) -> Pair {
    Pair {
        right: pair.left,
        fields: pair.fields.into_iter().map(on_left).collect(),
        ..pair
    }
}

/// Refuses options that describe another table than the one that exists.
fn check_layout(table: &Description, options: &LoadOptions) -> Result<()> {
    let way_out = "leave the flag out, or use --mode replace";
    if options
        .stored_as
        .is_some_and(|format| format != table.format)
    {
        let format = format!("{:?}", table.format).to_lowercase();
        return Err(Error::usage(format!(
            "--stored-as: the table is stored as {format}; {way_out}"
        )));
    }
    let asked = find_columns(&table.schema, &options.partition_by).at("--partition-by")?;
    let is_static = |at: &usize| {
        options
            .partition
            .iter()
            .any(|(name, _)| find_name(&table.schema.fields, name) == Some(*at))
    };
    let actual = (table.schema.data_fields().len()..table.schema.fields.len())
        .filter(|at| asked.contains(at) || !is_static(at));
    if !asked.is_empty() && !actual.eq(asked.iter().copied()) {
        let names: Vec<_> = table
            .schema
            .partition_fields()
            .iter()
            .map(|field| field.name.as_str())
            .collect();
        let names = if names.is_empty() {
            "no column".to_owned()
        } else {
            names.join(", ")
        };
        return Err(Error::usage(format!(
            "--partition-by: the table is partitioned by {names}; {way_out}"
        )));
    }
    Ok(())
}

/// The type that a new column of a source's type has in a table of `format`.
fn storable(ty: &Type, format: Format) -> Type {
    ty.map_leaves(&|ty| match (ty, format) {
        (Type::Null | Type::Text(_), _) => Type::String,
        (Type::Timestamp(Clock::Wall), Format::Parquet) => Type::Timestamp(Clock::Instant),
        (Type::Timestamp(_), Format::Orc | Format::Hive) => Type::Timestamp(Clock::Wall),
        _ => ty.clone(),
    })
}
