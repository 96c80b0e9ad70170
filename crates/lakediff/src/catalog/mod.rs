//! Names of tables: the embedded warehouse and the Hive Metastore, behind one trait.
//!
//! A catalog only keeps entries. [`commit`](crate::commit) changes them together with the files.

mod description;
mod formats;
pub mod layout;
mod metastore;
mod resolve;
pub(crate) mod stored;
mod warehouse;

use std::fmt::Display;

pub(crate) use description::Native;
pub use description::{DEFAULT_DATABASE, Description, Partition, Registered, TableName};
pub use formats::{read_options, storage_of};
#[cfg(feature = "fuzzing")]
pub use metastore::fuzzing;
pub use resolve::{CatalogOptions, Target, hive_setting};

use crate::Result;
use crate::format::ReadOptions;
use crate::storage::Location;

/// Picks partitions by their unescaped values.
pub type PartitionFilter<'a> = &'a dyn Fn(&[Option<String>]) -> bool;

/// Maps names to directories. Every change is idempotent, since recovery may repeat it.
pub trait Catalog: Display + Send + Sync {
    /// Whether the database exists.
    fn has_database(&self, database: &str) -> Result<bool>;

    /// Creates a database. Gives `false` if it was there already.
    fn create_database(&self, database: &str) -> Result<bool>;

    /// The tables of a database, sorted.
    fn tables(&self, database: &str) -> Result<Vec<String>>;

    /// Whether the name is taken, even by something that cannot be read.
    fn has_table(&self, name: &TableName) -> Result<bool>;

    /// Where a managed table of this name goes. An error if the database is missing.
    fn default_location(&self, name: &TableName) -> Result<Location>;

    /// Whether this name is a table only with an entry. If not, a directory in the default
    /// location is a table by itself.
    fn needs_entry(&self, name: &TableName) -> Result<bool>;

    /// Whether partitions have entries. If not, a table's directories are its partitions.
    fn registers_partitions(&self) -> bool;

    /// The entry of a table.
    fn table(&self, name: &TableName) -> Result<Option<Registered>>;

    /// Fails if the catalog could not take the change. A commit asks before it is too late.
    fn check_change(&self, _before: Option<&Description>, _after: &Description) -> Result<()> {
        Ok(())
    }

    /// Adds a table's entry. Gives `false` if the name is taken.
    fn create_table(&self, name: &TableName, table: &Registered) -> Result<bool>;

    /// Changes a table's columns and format, and forgets its statistics.
    fn alter_table(&self, name: &TableName, table: &Registered) -> Result<()>;

    /// Removes a table's entry, and never a file.
    fn drop_table(&self, name: &TableName) -> Result<()>;

    /// The entries of the partitions that `keep` picks.
    fn partitions(&self, _name: &TableName, _keep: PartitionFilter) -> Result<Vec<Partition>> {
        Ok(Vec::new())
    }

    /// How the files of a partition are read once [`change_partitions`](Self::change_partitions)
    /// has put it.
    fn partition_options(
        &self,
        _partition: &Partition,
        table: &Description,
    ) -> Result<ReadOptions> {
        Ok(table.read_options())
    }

    /// Adds or renews the entries of `put`, with no statistics, and removes those of `drop`.
    fn change_partitions(
        &self,
        _name: &TableName,
        _put: &[Partition],
        _drop: &[Partition],
    ) -> Result<()> {
        Ok(())
    }
}

fn no_database(catalog: &dyn Catalog, database: &str) -> crate::Error {
    crate::Error::not_found(format!("{catalog} has no database `{database}`"))
}
