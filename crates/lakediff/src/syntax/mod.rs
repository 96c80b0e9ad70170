//! Hive's types, predicates and statements, parsed and printed.
//!
//! `sqlparser` splits the text into tokens and parses predicates. Types and statements have a
//! grammar of their own here, which names what it accepts. A general parser would accept hundreds
//! of clauses, and each one that we forgot to check for would be dropped without a word.

mod annotations;
mod create;
mod cursor;
mod dialect;
mod literal;
mod predicate;
mod print;
mod select;
pub(crate) mod spark;
mod statement;
mod types;

pub use annotations::Annotations;
pub use create::{CreateTable, Storage, parse_columns, parse_table};
pub(crate) use create::{DELIMITED, DELIMITERS};
pub use dialect::HiveSql;
pub use literal::Literal;
pub use predicate::{ColumnPath, Constant, Operand, Predicate};
pub use select::{Item, Origin, Select};
pub use statement::{Destination, Order, Rows, Statement, parse_script};
pub use types::parse_type;
