//! Which files make up a table, and what is declared about them, before any is opened.

use std::sync::Arc;

use crate::catalog::Description;
use crate::format::ReadOptions;
use crate::storage::File;
use crate::value::{Field, Schema};

/// The name and the unescaped value of each partition column. No value is NULL.
pub(super) type Keys = Vec<(String, Option<String>)>;

/// A file, and how to read it.
#[derive(Clone)]
pub(super) struct Source {
    pub file: File,
    pub keys: Arc<Keys>,
    pub options: Arc<ReadOptions>,
    /// The rising positions of the rows that a Delta log has deleted.
    pub deleted: Vec<u64>,
}

impl Source {
    /// A file of which every row counts.
    pub fn new(file: File, keys: Arc<Keys>, options: Arc<ReadOptions>) -> Self {
        Self {
            file,
            keys,
            options,
            deleted: Vec::new(),
        }
    }
}

/// Who says what the columns are.
#[derive(Clone, Default)]
pub(super) enum Declared {
    /// Only the files.
    #[default]
    Nothing,
    /// `--schema`, which may be meant for both sides of a diff. It gives types and names, but the
    /// directories say which columns are partition columns, and the files may add columns.
    Types(Schema),
    /// The description of a table that is read by its path. Others may have added columns since.
    AtLeast(Schema),
    /// A catalog.
    Exactly(Schema),
    /// A Delta log, with the data columns under the names that files have for them.
    Logged(Schema, Vec<Field>),
}

impl Declared {
    pub fn schema(&self) -> Option<&Schema> {
        match self {
            Self::Nothing => None,
            Self::Types(schema)
            | Self::AtLeast(schema)
            | Self::Exactly(schema)
            | Self::Logged(schema, _) => Some(schema),
        }
    }
}

/// The result of listing a table.
#[derive(Clone, Default)]
pub(super) struct Inventory {
    pub declared: Declared,
    pub description: Option<Description>,
    pub sources: Vec<Source>,
    /// A file that shows the columns, where `--where` has left none to read.
    pub sample: Option<Source>,
    pub notes: Vec<String>,
}

/// `first`, or `first and 2 more`.
pub(super) fn first_of(first: impl std::fmt::Display, count: usize) -> String {
    match count {
        ..=1 => first.to_string(),
        _ => format!("{first} and {} more", count - 1),
    }
}
