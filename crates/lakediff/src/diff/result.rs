//! What a comparison found, as plain data. Its JSON form is the output of `--json`.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::pattern::Pattern;
use crate::options::Limit;
use crate::schema::{Change, ChangeKind};

/// The cells of a row, by column name.
pub type Cells = serde_json::Map<String, Json>;

/// The result of a comparison.
///
/// Always `same + changed + left_only = left.rows`, and likewise on the right.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// Whether the tables hold the same columns and the same rows.
    pub equal: bool,
    /// Whether they are equal, or differ by no more than `--max-diff`.
    pub passed: bool,
    pub key: Vec<String>,
    /// Without a key: the columns that seem to be one, judging by the rows that differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inferred_key: Option<InferredKey>,
    pub left: TableReport,
    pub right: TableReport,
    pub rows: RowCounts,
    /// The columns with changed values, the most changed first.
    pub columns: Vec<ColumnReport>,
    pub schema: Vec<Change>,
    /// The partitions that differ.
    pub partitions: Vec<PartitionReport>,
    pub examples: Examples,
    pub compared: Compared,
    pub warnings: Vec<String>,
}

/// One side of a comparison.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TableReport {
    pub name: String,
    pub rows: u64,
    /// The keys that more than one row has.
    pub duplicate_keys: u64,
    pub duplicate_examples: Vec<DuplicateKey>,
    /// Cells of Hive text that read as NULL because they are not of their column's type.
    pub malformed_cells: u64,
    /// Rows of Hive text with more fields than the table has columns.
    pub surplus_rows: u64,
    /// The predicate that chose its rows.
    pub r#where: Option<String>,
    /// A digest of the list of files that were read.
    pub digest: String,
    /// What was unusual about reading it.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DuplicateKey {
    pub key: Cells,
    pub rows: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowCounts {
    pub same: u64,
    pub changed: u64,
    pub left_only: u64,
    pub right_only: u64,
}

/// A guess at the key, made by pairing rows that only one side has.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InferredKey {
    pub columns: Vec<String>,
    /// The pairs of rows that the inferred entries of `columns` count.
    pub pairs: u64,
    /// Whether those pairs come from a sample of the differing rows.
    pub sampled: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ColumnReport {
    pub name: String,
    /// The changed rows in which this column differs.
    pub changed: u64,
    pub pattern: Option<Pattern>,
    /// Whether the rows were paired by an inferred key.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inferred: bool,
    pub examples: Vec<ChangedCell>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChangedCell {
    pub key: Cells,
    pub left: Json,
    pub right: Json,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PartitionReport {
    pub name: String,
    pub changed: u64,
    pub left_only: u64,
    pub right_only: u64,
}

/// A few rows of each kind, with their compared columns.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Examples {
    pub changed: Vec<ChangedRow>,
    pub left_only: Vec<Cells>,
    pub right_only: Vec<Cells>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChangedRow {
    pub key: Cells,
    /// The columns that differ.
    pub columns: Vec<String>,
    pub left: Cells,
    pub right: Cells,
}

/// What was compared, when, and how.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Compared {
    /// When the comparison ended, in UTC.
    pub time: String,
    /// The version of lakediff.
    pub version: String,
    pub columns: Vec<String>,
    pub ignored: Vec<String>,
    /// The names of all partitions of both sides.
    pub partitions: Vec<String>,
    /// Each flag that loosened "equal".
    pub relaxations: Vec<String>,
    /// Each other flag that bears on the result.
    pub options: Vec<String>,
}

impl RowCounts {
    /// The rows that are not the same. A changed pair counts once.
    pub fn differing(&self) -> u64 {
        // The counts of a saved result may be damaged.
        let unpaired = self.left_only.saturating_add(self.right_only);
        self.changed.saturating_add(unpaired)
    }
}

impl Report {
    /// Keeps only the first examples of each kind.
    pub fn keep_examples(&mut self, most: usize) {
        self.examples.changed.truncate(most);
        self.examples.left_only.truncate(most);
        self.examples.right_only.truncate(most);
        self.columns
            .iter_mut()
            .for_each(|column| column.examples.truncate(most));
        self.left.duplicate_examples.truncate(most);
        self.right.duplicate_examples.truncate(most);
    }

    /// Removes the values that are left when no examples were taken: those in partitions' names,
    /// predicates and notes.
    pub fn hide_values(&mut self) {
        let all = self.compared.partitions.clone();
        let numbered = |name: &mut String| {
            *name = format!(
                "partition {}",
                all.partition_point(|other| other < name) + 1
            )
        };
        self.compared.partitions.iter_mut().for_each(numbered);
        self.partitions
            .iter_mut()
            .for_each(|partition| numbered(&mut partition.name));
        for table in [&mut self.left, &mut self.right] {
            table
                .r#where
                .iter_mut()
                .chain(&mut table.notes)
                .for_each(|text| *text = "(hidden by --no-values)".to_owned());
            table.notes.dedup();
        }
    }

    /// Sets `equal` and `passed` from the counts and the drift.
    pub fn judge(&mut self, strict_types: bool, max_diff: Option<Limit>) {
        let counts = |change: &Change| {
            change.is_one_sided() || strict_types && change.kind == ChangeKind::Retyped
        };
        let has_same_columns = !self.schema.iter().any(counts);
        let (differing, rows) = (self.rows.differing(), self.left.rows.max(self.right.rows));
        self.equal = has_same_columns && differing == 0;
        self.passed = self.equal
            || has_same_columns && max_diff.is_some_and(|most| most.allows(differing, rows));
    }
}
