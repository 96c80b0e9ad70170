//! What a load is asked to do.

use std::time::SystemTime;

use bytesize::ByteSize;
use serde::Serialize;

use crate::catalog::Description;
use crate::format::Format;
use crate::options::{Limit, assignment};
use crate::schema::MatchOptions;
use crate::storage::{File, Location};
use crate::table::TableOptions;
use crate::{Error, Result};

const DEFAULT_MAX_PARTITIONS: usize = 1000;

/// What happens to the rows that are in the table already.
#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Add the rows
    #[default]
    Append,
    /// Replace the partitions that the source has rows for, or all of an unpartitioned table
    Overwrite,
    /// Replace the whole table and its schema
    Replace,
    /// With --key, update changed rows and insert new ones; without, insert the rows not yet there
    Merge,
    /// With --key, keep every version of a row, in valid_from and valid_to
    History,
}

impl Mode {
    /// Whether it looks at the rows that the table has.
    pub(super) fn merges(self) -> bool {
        matches!(self, Self::Merge | Self::History)
    }
}

/// What happens when the source and the table have different columns.
#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnDrift {
    /// Refuse the load, and show the drift
    #[default]
    Fail,
    /// Add columns, fill missing ones with NULL, and widen types
    Evolve,
}

/// Hive's `hive.exec.dynamic.partition.mode`.
#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PartitionMode {
    /// An overwrite needs a static partition
    #[default]
    Strict,
    /// The rows alone may choose the partitions
    Nonstrict,
}

/// The options of [`load`](super::load).
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Loading")]
pub struct LoadOptions {
    /// What happens to the rows that are in the table
    #[arg(long, value_enum, default_value_t)]
    pub mode: Mode,
    /// What happens when the source has a column more or less than the table
    #[arg(long, value_enum, default_value_t)]
    pub on_drift: OnDrift,
    /// Fill an audit column with a literal, now() or source_file(); may be repeated
    #[arg(long, value_name = "COL=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// Set aside the rows that do not fit in this .csv, .jsonl, .parquet or .orc file
    #[arg(long, value_name = "PATH")]
    pub rejects: Option<String>,
    /// Refuse the load if more rows than this do not fit
    #[arg(long, value_name = "N|P%")]
    pub max_rejects: Option<Limit>,
    /// Let a source with no rows empty the table or a partition
    #[arg(long)]
    pub allow_empty: bool,
    /// Check every row and print the plan, but write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Load even if the table's last commit loaded the same files
    #[arg(long)]
    pub again: bool,
    /// Name this load, so that a retry at any later time does nothing
    #[arg(long, value_name = "ID")]
    pub load_id: Option<String>,
    /// Delete replaced files at once, rather than keep them for `undo`
    #[arg(long)]
    pub purge: bool,

    /// Columns that identify a row, with commas between them
    #[arg(short, long, value_name = "COLS", help_heading = "Merge and history")]
    pub key: Vec<String>,
    /// Of source rows with one key, take the one with the greatest value in this column
    #[arg(long, value_name = "COL", help_heading = "Merge and history")]
    pub latest_by: Option<String>,
    /// The source is a full snapshot of what --partition and --where select: delete what it lacks
    #[arg(long, help_heading = "Merge and history")]
    pub delete_missing: bool,
    /// Refuse the load if --delete-missing would delete more rows than this
    #[arg(long, value_name = "N|P%", help_heading = "Merge and history")]
    pub max_delete: Option<Limit>,
    /// When the new versions start and the old ones end [default: now]
    #[arg(long, value_name = "TIME", help_heading = "Merge and history")]
    pub as_of: Option<String>,

    /// Put all rows in this partition; may be repeated, or be a path such as y=2024/m=1
    #[arg(long, value_name = "COL=VALUE", value_parser = assignment, help_heading = "Partitions and files")]
    pub partition: Vec<(String, String)>,
    /// Partition columns of a new table, with commas between them
    #[arg(long, value_name = "COLS", help_heading = "Partitions and files")]
    pub partition_by: Vec<String>,
    /// Whether an overwrite needs a --partition
    #[arg(
        long,
        value_enum,
        default_value_t,
        value_name = "MODE",
        help_heading = "Partitions and files"
    )]
    pub dynamic_partition_mode: PartitionMode,
    /// Refuse the load if its rows go to more partitions than this [default: 1000]
    #[arg(long, value_name = "N", help_heading = "Partitions and files")]
    pub max_partitions: Option<usize>,
    /// Format of a new table: parquet, orc or text [default: parquet]
    #[arg(
        long,
        value_name = "FORMAT",
        hide_possible_values = true,
        ignore_case = true,
        help_heading = "Partitions and files"
    )]
    pub stored_as: Option<Format>,
    /// Codec of the new files, such as snappy, zstd or none [default: the table's]
    #[arg(long, value_name = "CODEC", help_heading = "Partitions and files")]
    pub compression: Option<String>,
    /// Start another file at about this size [default: 256MiB]
    #[arg(long, value_name = "SIZE", help_heading = "Partitions and files")]
    pub file_size: Option<ByteSize>,
    /// Give a new table's columns the types that they have in this table
    #[arg(long, value_name = "TABLE", help_heading = "Partitions and files")]
    pub types_from: Option<String>,

    /// Which columns are loaded, and under which names.
    #[command(flatten)]
    pub matching: MatchOptions,
    /// How the source is read. The target shares its catalog, settings and zone.
    #[command(flatten)]
    pub table: TableOptions,

    /// Static partition values that are never split as those of `--partition` are. `None` is NULL.
    #[arg(skip)]
    pub fixed_partition: Vec<(String, Option<String>)>,
    /// The format and dialect of a table that must not exist yet. Its columns are the source's.
    #[arg(skip)]
    pub create: Option<Description>,
    /// The directory of a table that is created, which makes it external.
    #[arg(skip)]
    pub location: Option<Location>,
    /// Source files that the commit removes, and that `undo` puts back.
    #[arg(skip)]
    pub consume: Vec<File>,
    /// The time of `now()`, where several processes have to agree on it.
    #[arg(skip)]
    pub now: Option<SystemTime>,
}

impl LoadOptions {
    /// Refuses options that would do nothing, since their user expects something of them.
    pub(super) fn check(&self) -> Result<()> {
        let merges = self.mode.merges();
        let (keyed, history) = (!self.key.is_empty(), self.mode == Mode::History);
        let needs = [
            (keyed, "--key", merges, "--mode merge or --mode history"),
            (history, "--mode history", keyed, "--key"),
            (self.latest_by.is_some(), "--latest-by", keyed, "--key"),
            (self.as_of.is_some(), "--as-of", history, "--mode history"),
            (
                self.delete_missing,
                "--delete-missing",
                merges,
                "--mode merge or --mode history",
            ),
            (
                self.max_delete.is_some(),
                "--max-delete",
                self.delete_missing,
                "--delete-missing",
            ),
            (
                self.rejects.is_some(),
                "--rejects",
                self.max_rejects.is_some(),
                "--max-rejects, such as 100 or 1%",
            ),
            (
                self.max_rejects.is_some(),
                "--max-rejects",
                self.rejects.is_some(),
                "--rejects, a file for those rows",
            ),
        ];
        match needs.iter().find(|(given, _, met, _)| *given && !met) {
            Some((_, flag, _, needed)) => Err(Error::usage(format!("{flag} needs {needed}"))),
            None => Ok(()),
        }
    }

    pub(super) fn most_partitions(&self) -> usize {
        self.max_partitions.unwrap_or(DEFAULT_MAX_PARTITIONS)
    }

    /// The refusal of rows for more than [the most partitions](Self::most_partitions).
    pub(super) fn too_many_partitions(&self, example: &str) -> Error {
        Error::refused(format!(
            "the rows go to more than {} partitions, such as {example}: check that the table is \
             partitioned by the right column, or raise --max-partitions",
            self.most_partitions()
        ))
    }

    /// Refuses to delete rows on the word of a source that has none.
    pub(super) fn refuse_to_empty(&self, source: &str, loaded: u64, deleted: u64) -> Result<()> {
        match deleted > 0 && loaded == 0 && !self.allow_empty {
            true => Err(Error::refused(format!(
                "{source} has no rows to load, so this would only delete rows: if that is meant, give --allow-empty"
            ))),
            false => Ok(()),
        }
    }

    /// The options that open a table other than the source.
    pub(crate) fn for_target(&self) -> TableOptions {
        TableOptions {
            catalog: self.table.catalog.clone(),
            settings: self.table.settings.clone(),
            zone: self.table.zone.clone(),
            trust_partitions: self.table.trust_partitions,
            ..TableOptions::default()
        }
    }
}
