//! What a `CREATE TABLE` says beyond names, types and storage.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::value::{Field, find_name};

/// A table's comments and constraints. Columns go by their names in lower case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Annotations {
    /// The table's own `COMMENT`.
    pub comment: Option<String>,
    /// The `COMMENT` of each column that has one.
    pub column_comments: BTreeMap<String, String>,
    /// The columns that are `NOT NULL`.
    pub not_null: BTreeSet<String>,
}

impl Annotations {
    /// The comment of a column.
    pub fn comment_of(&self, column: &Field) -> Option<&str> {
        let comment = self.column_comments.get(&column.name.to_lowercase());
        comment.map(String::as_str)
    }

    /// Whether a column is `NOT NULL`.
    pub fn is_required(&self, column: &Field) -> bool {
        self.not_null.contains(&column.name.to_lowercase())
    }

    /// These, less what is about other columns than `fields`.
    pub fn within(mut self, fields: &[Field]) -> Self {
        let is_there = |name: &String| find_name(fields, name).is_some();
        self.column_comments.retain(|name, _| is_there(name));
        self.not_null.retain(is_there);
        self
    }

    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
