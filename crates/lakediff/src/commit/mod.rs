//! Changes to a table as numbered records: publish, recover, undo.
//!
//! A writer stages uniquely named files beside the table, then creates the next record if it is
//! absent. That one call is the commit. What follows is a list of idempotent moves, which any writer
//! finishes, and which readers apply in memory meanwhile. `docs/commits.md` has the argument.
//!
//! ```
//! use lakediff::catalog::{Description, Target};
//! use lakediff::commit::{Changes, Snapshot, Transaction, undo};
//! use lakediff::storage::{Location, Settings};
//! use lakediff::{format::Format, value::{Field, Schema, Type}};
//!
//! let scratch = tempfile::tempdir()?;
//! let table = Location::parse(scratch.path().to_str().unwrap(), &Settings::default())?.child("t");
//! let target = Target::Path(table.clone());
//!
//! let transaction = Transaction::begin(&target)?;
//! transaction.stage(&table, "")?.put("1\n2\n")?;
//! let columns = Schema::new(vec![Field::new("id", Type::Int)]);
//! let description = Some(Description::new(columns, Format::Hive));
//! assert_eq!(transaction.commit(Changes { description, ..Changes::default() })?.files_added, 1);
//!
//! undo(&target)?;
//! assert!(!Snapshot::read(&target, |snapshot| Ok(snapshot.exists()))?);
//! # Ok::<(), lakediff::Error>(())
//! ```

mod entries;
mod finish;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod guard;
mod log;
mod partitions;
mod plan;
mod record;
mod snapshot;
mod survey;
mod transaction;
mod undo;

pub use snapshot::{Listing, Snapshot};
pub use survey::Listed;
pub use transaction::{Changes, Outcome, Transaction};
pub use undo::{drop_table, purge, undo};
