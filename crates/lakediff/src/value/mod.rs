//! Types, lossless conversion, and the one definition of "equal".

mod batch;
mod bounds;
mod build;
pub mod civil;
mod convert;
mod equality;
mod forms;
mod import;
mod infer;
mod json;
mod number;
mod numeral;
mod ordered;
pub mod parse;
pub mod print;
mod scalar;
#[cfg(test)]
mod tests;
mod types;
mod unfit;
mod unlike;
mod widen;
mod word;
mod zone;

pub use batch::{BATCH_ROWS, Batch, Batches, Flaw, RowIds};
pub(crate) use bounds::{check_columns, check_type};
pub use build::{build, constant};
pub(crate) use convert::quickly;
pub use convert::{Converted, Failure, convert};
pub use equality::{Amount, Digest, Form, Forms, Hasher, Pair, Relaxations, RowHasher, Side};
pub(crate) use forms::{compact, list_of, map_of, relabel, struct_of};
pub use forms::{export, nanos, nanos_per, plain};
pub use import::import;
pub use infer::Inference;
pub(crate) use number::float_ordinal;
pub use number::{Number, Numbers};
pub(crate) use ordered::OrderedNumber;
pub use scalar::Value;
pub use types::{Clock, Field, Schema, Spelling, Type, find_name};
pub use unfit::Unfit;
pub(crate) use unlike::rows_unlike;
pub use widen::{counterpart, widen};
pub(crate) use word::word;
pub use zone::Zone;
