//! The columns that flags fill: static partitions, audit columns, and the versions of a history.

use super::{Design, VERSION_COLUMNS};
use crate::catalog::layout::NULL_PARTITION;
use crate::load::conform::Feed;
use crate::load::sink::unnamable;
use crate::load::{LoadOptions, Mode};
use crate::schema::{MatchOptions, find_column, match_columns};
use crate::value::{
    Clock, Field, Inference, Pair, Schema, Spelling, Type, Value, Zone, civil, constant, find_name,
};
use crate::{Context, Error, Result};

/// What a flag fills a column with.
#[derive(Clone, Debug)]
pub(super) enum Fill {
    Null,
    /// Untyped text.
    Literal(String),
    /// Text in quotes, which is a string where the table does not say otherwise.
    Quoted(String),
    Now,
    SourceFile,
}

pub(super) struct Given {
    pub statics: Vec<(String, Fill)>,
    pub audit: Vec<(String, Fill)>,
    /// Empty, unless the load keeps a history.
    pub versions: Vec<(String, Fill)>,
    /// One instant for the whole load, in whole microseconds as Spark keeps them.
    now: i128,
}

impl Fill {
    fn parse(text: &str) -> Self {
        match text.to_lowercase().as_str() {
            "now()" => Self::Now,
            "source_file()" => Self::SourceFile,
            "null" => Self::Null,
            _ => match text
                .strip_prefix('\'')
                .and_then(|text| text.strip_suffix('\''))
            {
                Some(text) => Self::Quoted(text.to_owned()),
                None => Self::Literal(text.to_owned()),
            },
        }
    }

    /// The type of a new column that it fills.
    pub fn ty(&self) -> Result<Type> {
        Ok(match self {
            Self::Now => Type::Timestamp(Clock::Instant),
            Self::Literal(text) => {
                let mut inference = Inference::default();
                inference.add(
                    &constant(&Type::text(), &Value::String(text.clone()), 1)?,
                    &Type::text(),
                );
                inference.finish()
            }
            _ => Type::String,
        })
    }
}

impl Given {
    pub fn new(options: &LoadOptions, table: Option<&Schema>) -> Result<Self> {
        let mut statics = Vec::new();
        for (name, value) in &options.fixed_partition {
            statics.push((
                name.clone(),
                value.clone().map_or(Fill::Null, Fill::Literal),
            ));
        }
        for (name, value) in &options.partition {
            statics.extend(
                levels(name, value, table)
                    .into_iter()
                    .map(|(name, value)| (name, value.map_or(Fill::Null, Fill::Literal))),
            );
        }
        let starts = options.as_of.as_deref().map_or(Fill::Now, Fill::parse);
        let versions = VERSION_COLUMNS
            .map(str::to_owned)
            .into_iter()
            .zip([starts, Fill::Null]);
        let now = options
            .now
            .map_or_else(|| Ok(jiff::Timestamp::now()), TryInto::try_into);
        let now = now.map_err(Error::usage)?;
        let given = Self {
            statics,
            audit: options
                .set
                .iter()
                .map(|(name, value)| (name.clone(), Fill::parse(value)))
                .collect(),
            versions: versions.filter(|_| options.mode == Mode::History).collect(),
            now: i128::from(now.as_microsecond()) * 1000,
        };
        let names: Vec<_> = given.all().map(|(name, _)| name.to_lowercase()).collect();
        match names
            .iter()
            .enumerate()
            .find(|(at, name)| name.is_empty() || names[..*at].contains(name))
        {
            Some((_, name)) => Err(Error::usage(format!(
                "--set and --partition must each name a column of their own, and `{name}` is not"
            ))),
            None => Ok(given),
        }
    }

    fn all(&self) -> impl Iterator<Item = &(String, Fill)> {
        self.statics.iter().chain(&self.audit).chain(&self.versions)
    }

    /// The audit columns, and then the versions' columns, that `fields` lacks.
    pub fn lacking(&self, fields: &[Field]) -> Result<[Vec<Field>; 2]> {
        let lacks = |(name, _): &&(String, Fill)| find_name(fields, name).is_none();
        let audit = self
            .audit
            .iter()
            .filter(lacks)
            .map(|(name, fill)| Ok(Field::new(name, fill.ty()?)));
        let versions = self
            .versions
            .iter()
            .filter(lacks)
            .map(|(name, _)| Field::new(name, Type::Timestamp(Clock::Instant)));
        Ok([audit.collect::<Result<_>>()?, versions.collect()])
    }

    /// The options that match the columns of `table` which count as drift, and as a change.
    pub fn exempting(&self, table: &Schema, options: &LoadOptions) -> MatchOptions {
        let mut matching = options.matching.clone();
        let names = self
            .all()
            .filter_map(|(name, _)| find_name(&table.fields, name));
        matching
            .ignore
            .extend(names.map(|at| table.fields[at].name.clone()));
        matching
    }

    /// Sets the feeds of its columns.
    pub fn apply(&self, design: &mut Design, options: &LoadOptions) -> Result<()> {
        let zone = &options.table.zone;
        let first_partition = design.schema.data_fields().len();
        for (name, fill) in &self.statics {
            let at = find_column(&design.schema, name).at("--partition")?;
            let Field { name, ty } = &design.schema.fields[at];
            let place = format!("--partition {name}");
            let level = at.checked_sub(first_partition);
            let level = level
                .ok_or_else(|| Error::usage("it is not a partition column of the table"))
                .at(&place)?;
            let value = self.value(fill, ty, zone).at(&place)?;
            if let Some(failure) = unnamable(&constant(ty, &value, 1)?, ty)?.pop() {
                return Err(Error::usage(failure.reason).at(place));
            }
            // Where the source has the column too, its values are read so that they can be checked.
            if matches!(design.feeds[at], Feed::Missing) {
                design.feeds[at] = Feed::Constant(value.clone());
            }
            design.statics[level] = Some(value);
            design.compared.push(Pair {
                name: name.clone(),
                left: at,
                right: at,
                fields: Vec::new(),
            });
        }
        for (name, fill) in &self.audit {
            let at = find_column(&design.schema, name)?;
            design.feeds[at] = match fill {
                Fill::SourceFile => Feed::SourceFile,
                _ => Feed::Constant(
                    self.value(fill, &design.schema.fields[at].ty, zone)
                        .at(format_args!("--set {name}"))?,
                ),
            };
        }
        if let [(start, fill), (end, _)] = &self.versions[..] {
            let versions = [
                find_column(&design.schema, start)?,
                find_column(&design.schema, end)?,
            ];
            let [start, end] = versions.map(|at| &design.schema.fields[at]);
            if !matches!(start.ty, Type::Timestamp(_) | Type::Date)
                || start.ty != end.ty
                || matches!(fill, Fill::Null)
            {
                return Err(Error::usage(format!(
                    "a history needs a time for --as-of, and {start} and {end} to be timestamps or dates alike"
                )));
            }
            if let Some(&at) = versions.iter().find(|&&at| {
                matches!(design.feeds[at], Feed::Column { .. }) && !is_ignored(design, at, options)
            }) {
                let name = &design.schema.fields[at].name;
                return Err(Error::usage(format!(
                    "the source has a column `{name}`, and a history fills that itself: leave it out with --ignore {name}"
                )));
            }
            design.feeds[versions[0]] =
                Feed::Constant(self.value(fill, &start.ty, zone).at("--as-of")?);
            design.feeds[versions[1]] = Feed::Constant(Value::Null);
            design.versions = Some(versions);
        }
        Ok(())
    }

    fn value(&self, fill: &Fill, ty: &Type, zone: &Zone) -> Result<Value> {
        match (fill, ty) {
            (Fill::Null, _) => Ok(Value::Null),
            (Fill::Literal(text) | Fill::Quoted(text), _) => {
                match Value::parse(text, ty, &Spelling::POINT, zone) {
                    Ok(Value::Null) => {
                        Err(Error::usage(format!("'{text}' is not a value of {ty}")))
                    }
                    value => value.map_err(|unfit| {
                        Error::usage(format!("'{text}' does not fit {ty}: {unfit}"))
                    }),
                }
            }
            (Fill::Now, Type::Date) => Ok(Value::Date(
                civil::split(zone.to_wall(self.now), civil::DAY).0 as i32,
            )),
            (Fill::Now, _) => {
                Value::Timestamp(self.now).convert(&Type::Timestamp(Clock::Instant), ty, zone)
            }
            (Fill::SourceFile, _) => Err(Error::usage("source_file() is not one value")),
        }
    }
}

/// Whether `--ignore` names a column of the table.
fn is_ignored(design: &Design, at: usize, options: &LoadOptions) -> bool {
    let only = MatchOptions {
        ignore: options.matching.ignore.clone(),
        ..MatchOptions::default()
    };
    let matching = match_columns(&design.schema, &design.schema, &only);
    matching.is_ok_and(|matching| matching.pairs.iter().all(|pair| pair.left != at))
}

/// The levels of one `--partition`, which may be `y=2024/m=1` or `y=2024,m=1`.
///
/// In a table that exists, a value is split only before the name of a partition column.
fn levels(name: &str, value: &str, table: Option<&Schema>) -> Vec<(String, Option<String>)> {
    let is_column = |name: &str| match table {
        Some(table) => find_name(table.partition_fields(), name.trim()).is_some(),
        None => {
            !name.is_empty()
                && name
                    .trim()
                    .chars()
                    .all(|ch| ch.is_alphanumeric() || ch == '_')
        }
    };
    let next = value.match_indices(['/', ',']).find_map(|(at, _)| {
        let (name, rest) = value[at + 1..].split_once('=')?;
        is_column(name).then_some((&value[..at], name.trim(), rest))
    });
    let own = next.map_or(value, |(own, ..)| own);
    let mut all = vec![(
        name.to_owned(),
        (own != NULL_PARTITION).then(|| own.to_owned()),
    )];
    all.extend(
        next.into_iter()
            .flat_map(|(_, name, rest)| levels(name, rest, table)),
    );
    all
}
