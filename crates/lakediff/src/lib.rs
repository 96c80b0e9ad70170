//! Compares Hive and lake tables, catches schema drift, and loads tables by column name.

pub mod catalog;
pub mod commit;
pub mod diff;
mod error;
pub mod format;
mod lanes;
mod limits;
pub mod load;
pub mod options;
pub mod report;
mod runtime;
pub mod schema;
pub mod sql;
pub mod storage;
pub mod suite;
pub mod syntax;
pub mod table;
pub mod value;

pub use error::{Context, Error, ErrorKind, Result};
pub use runtime::{Progress, Runtime, RuntimeOptions};

#[cfg(test)]
mod tests;
