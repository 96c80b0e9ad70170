//! How a table is found and read.

use serde_json::Value as Json;

use crate::catalog::{self, CatalogOptions};
use crate::format::{Format, ReadOptions};
use crate::options::from_json;
use crate::storage::{Location, Settings};
use crate::syntax::{Predicate, parse_table};
use crate::value::{Schema, Zone};
use crate::{Context, Error, Result};

/// How a table is found and read.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct TableOptions {
    /// Settings for text files.
    #[command(flatten)]
    pub read: ReadOptions,
    /// Names and types of the columns, as 'id INT, name STRING', or @FILE with a CREATE TABLE
    #[arg(long, value_name = "COLUMNS", help_heading = "Reading")]
    pub schema: Option<String>,
    /// Read only the rows that match, such as "dt >= '2024-01-01' AND id IN (1, 2)"
    #[arg(long = "where", value_name = "PREDICATE", help_heading = "Reading")]
    pub r#where: Option<String>,
    /// Time zone in which a wall clock meets an instant, such as Asia/Shanghai
    #[arg(
        long = "timezone",
        value_name = "ZONE",
        default_value = "UTC",
        help_heading = "Reading"
    )]
    pub zone: Zone,
    /// Read a partition column from directory names even where the files store other values of it
    #[arg(long, help_heading = "Reading", hide_short_help = true)]
    pub trust_partitions: bool,
    /// Where names are looked up.
    #[command(flatten)]
    pub catalog: CatalogOptions,
    /// The version of a Delta table to read, instead of the latest.
    #[arg(skip)]
    pub version: Option<u64>,
    /// Storage and metastore settings.
    #[arg(skip)]
    pub settings: Settings,
}

impl TableOptions {
    /// These options with some replaced, as `--left-option` does.
    ///
    /// A key is the name of a flag, `version`, or a storage or metastore setting.
    ///
    /// ```
    /// use lakediff::table::TableOptions;
    ///
    /// let pairs = [("no-header".into(), "true".into()), ("version".into(), "3".into())];
    /// let options = TableOptions::default().with(&pairs)?;
    /// assert!(options.read.no_header && options.version == Some(3));
    /// # Ok::<(), lakediff::Error>(())
    /// ```
    pub fn with(&self, pairs: &[(String, String)]) -> Result<Self> {
        let (mut options, mut reading) = (self.clone(), Vec::new());
        for (key, value) in pairs {
            let text = Some(value.clone());
            match key.trim_start_matches('-') {
                "schema" => options.schema = text,
                "where" => options.r#where = text.filter(|text| !text.is_empty()),
                "timezone" => options.zone = value.parse()?,
                "trust-partitions" | "trust_partitions" => {
                    let trusts = value
                        .parse()
                        .map_err(|_| Error::usage("expected true or false"));
                    options.trust_partitions = trusts.at(key)?;
                }
                "warehouse" => {
                    (options.catalog.warehouse, options.catalog.metastore) = (text, None)
                }
                "metastore" => options.catalog.metastore = text,
                "version" => {
                    let version = value.parse().map_err(|_| Error::usage("expected a number"));
                    options.version = Some(version.at("version")?);
                }
                key if Settings::accepts(key) => options.settings.set(key, value),
                key => reading.push((key.replace('-', "_"), value.as_str())),
            }
        }
        let given = parse_read_options(&reading)?;
        let is_given = |name: &str, _: &Json| reading.iter().any(|(key, _)| key == name);
        options.read = replaced(&options.read, &given, is_given);
        Ok(options)
    }

    pub(super) fn predicate(&self) -> Result<Option<Predicate>> {
        let predicate = self.r#where.as_deref().map(Predicate::parse);
        predicate.transpose().at("--where")
    }

    /// The columns of `--schema`, and the flags laid over its row format.
    pub(super) fn declared(&self) -> Result<(Option<Schema>, ReadOptions)> {
        let Some(text) = &self.schema else {
            return Ok((None, self.read.clone()));
        };
        let table = match text.strip_prefix('@') {
            None => parse_table(text).at("--schema")?,
            Some(path) => {
                let content = Location::parse(path, &self.settings)?.read()?;
                let text = String::from_utf8_lossy(&content);
                parse_table(text.trim_start_matches('\u{feff}')).at(path)?
            }
        };
        let mut own = catalog::read_options(&table.storage).at("--schema")?;
        // Such files show what they are, and the other side of a diff may be in another format.
        own.format
            .take_if(|format| matches!(format, Format::Orc | Format::Parquet));
        let unset = as_json(&ReadOptions::default());
        let read = replaced(&own, &self.read, |name, value| {
            unset.get(name) != Some(value)
        });
        Ok((Some(table.schema), read))
    }
}

/// Reads each value as the flag of that name would. Only `null` may be given more than once.
fn parse_read_options(pairs: &[(String, &str)]) -> Result<ReadOptions> {
    let mut given = serde_json::Map::new();
    for (key, value) in pairs {
        let all = pairs
            .iter()
            .filter(|(other, _)| other == key)
            .map(|(_, value)| *value);
        given.insert(
            key.clone(),
            if key == "null" {
                all.collect()
            } else {
                Json::from(*value)
            },
        );
    }
    from_json(&given).map_err(|error| {
        Error::usage(format!(
            "{error}. Give a reading flag, schema, where, timezone, warehouse, metastore, version, or a setting such as fs.s3a.endpoint"
        ))
    })
}

/// `base` with the fields of `other` that `pick` chooses.
fn replaced(
    base: &ReadOptions,
    other: &ReadOptions,
    pick: impl Fn(&str, &Json) -> bool,
) -> ReadOptions {
    let (mut fields, mut others) = (as_json(base), as_json(other));
    others.retain(|name, value| pick(name, value));
    fields.extend(others);
    serde_json::from_value(fields.into()).expect("fields of the same struct")
}

fn as_json(options: &ReadOptions) -> serde_json::Map<String, Json> {
    let fields = serde_json::to_value(options).and_then(serde_json::from_value);
    fields.expect("a struct of plain fields")
}
