//! What a catalog says about a table and its partitions.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::format::{Format, ReadOptions};
use crate::storage::Location;
use crate::syntax::Annotations;
use crate::value::{Schema, check_columns};
use crate::{Error, Result};

/// The database of a table that is named without one.
pub const DEFAULT_DATABASE: &str = "default";

/// `database.table`, in lower case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableName {
    /// The database.
    pub database: String,
    /// The table.
    pub table: String,
}

/// The columns and the format of a table. To change a table, edit a clone of its description.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// The columns, partition columns last.
    #[serde(deserialize_with = "sound_schema")]
    pub schema: Schema,
    /// The format of new files.
    pub format: Format,
    /// The dialect of a text table.
    #[serde(default)]
    pub read: ReadOptions,
    /// The codec of new files, where the table names one.
    #[serde(default)]
    pub compression: Option<String>,
    /// Comments, and the columns that a write must not leave NULL.
    #[serde(default, skip_serializing_if = "Annotations::is_empty")]
    pub annotations: Annotations,
    /// Whether the files outlive `DROP TABLE`.
    #[serde(default)]
    pub external: bool,
    /// Whether other engines rely on which file holds a row.
    #[serde(default)]
    pub bucketed: bool,
    /// Whether it is a Delta table, whose own log gives its columns and files.
    #[serde(default)]
    pub delta: bool,
    /// Whether its directories are its partitions even in a metastore, as for Spark's older tables.
    #[serde(default)]
    pub(crate) unlisted_partitions: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) native: Option<Native>,
}

/// A table or a partition in the catalog's own encoding, so that `undo` loses no property of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Native(pub(super) String);

/// A table that a catalog has an entry for.
#[derive(Clone, Debug)]
pub struct Registered {
    /// Its directory.
    pub location: Location,
    /// Its columns and format.
    pub description: Description,
}

/// A partition that a catalog has an entry for.
#[derive(Clone, Debug)]
pub struct Partition {
    /// One unescaped value for each partition column. No value is NULL.
    pub values: Vec<Option<String>>,
    /// Its directory, which need not lie in the table's.
    pub location: Location,
    /// Its own format, dialect and declared columns.
    pub read: ReadOptions,
    pub(crate) native: Option<Native>,
}

impl TableName {
    /// Checks both parts, and puts them in lower case.
    pub fn new(database: Option<&str>, table: &str) -> Result<Self> {
        Ok(Self {
            database: identifier(database.unwrap_or(DEFAULT_DATABASE))?,
            table: identifier(table)?,
        })
    }
}

/// The name of a database or a table, in lower case. It becomes a directory, so it is a plain word.
pub(super) fn identifier(name: &str) -> Result<String> {
    let plain = |character: char| character.is_alphanumeric() || character == '_';
    match !name.is_empty() && name.chars().all(plain) {
        true => Ok(name.to_lowercase()),
        false => Err(Error::usage(format!(
            "`{name}` cannot name a database or a table: use letters, digits and `_`"
        ))),
    }
}

impl FromStr for TableName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once('.') {
            Some((database, table)) => Self::new(Some(database), table),
            None => Self::new(None, text),
        }
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.database, self.table)
    }
}

fn sound_schema<'de, D: serde::Deserializer<'de>>(stored: D) -> Result<Schema, D::Error> {
    let schema = Schema::deserialize(stored)?;
    check_columns(&schema.fields).map_err(serde::de::Error::custom)?;
    match schema.partition_columns <= schema.fields.len() {
        true => Ok(schema),
        false => Err(serde::de::Error::custom(
            "more partition columns than columns",
        )),
    }
}

impl Description {
    /// A managed table with the format's usual settings.
    pub fn new(schema: Schema, format: Format) -> Self {
        Self {
            schema,
            format,
            read: ReadOptions::default(),
            compression: None,
            annotations: Annotations::default(),
            external: false,
            bucketed: false,
            delta: false,
            unlisted_partitions: false,
            native: None,
        }
    }

    /// How to read a file of the table: its dialect, with the format and the data columns.
    pub fn read_options(&self) -> ReadOptions {
        ReadOptions {
            format: Some(self.format),
            declared: Some(Schema::new(self.schema.data_fields().to_vec())),
            ..self.read.clone()
        }
    }

    /// Whether a catalog that registers partitions has entries for those of this table.
    pub(crate) fn lists_partitions(&self) -> bool {
        self.schema.partition_columns > 0 && !self.unlisted_partitions
    }

    /// Whether both have the same format and columns, as far as every catalog keeps them.
    pub(crate) fn same_columns(&self, other: &Self) -> bool {
        let columns = |table: &Self| {
            let fields = table.schema.fields.iter();
            let fields: Vec<_> = fields
                .map(|field| field.to_string().to_lowercase())
                .collect();
            (table.format, table.schema.partition_columns, fields)
        };
        columns(self) == columns(other)
    }
}
