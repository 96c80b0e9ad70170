//! Bounds on input that keep the stack and the memory safe. `docs/limits.md` lists them all.

use std::fmt::Display;

use bytesize::ByteSize;

use crate::{Error, Result};

/// How many arrays, maps and structs, or parentheses, may lie inside one another.
pub const MAX_NESTING: usize = 100;
/// How deep those levels can be in Parquet and Arrow, which give some of them two.
pub const MAX_STORED_NESTING: usize = 2 * MAX_NESTING;
/// How deep structs can be in a schema that is kept as JSON. Each takes three of the parser's 127
/// levels, and the document around them takes the rest.
pub const MAX_JSON_STRUCTS: usize = 40;
/// The columns of a table, and the fields of one struct.
pub const MAX_COLUMNS: usize = 100_000;
/// The length of a `CHAR`, to which each of its values is padded. Hive stops at 255.
pub const MAX_CHAR: u32 = 65_535;
/// The header or footer lines that a table declares, which each new file of Hive text gets blank.
pub const MAX_SKIPPED_LINES: usize = 1_000_000;
/// A Parquet page, once it is decompressed.
pub const MAX_PAGE: ByteSize = ByteSize::gib(1);
/// The compressed buffers of an Arrow IPC message, once they are decompressed.
pub const MAX_RECORD_BATCH: ByteSize = ByteSize::gib(4);

/// The refusal of `what`, which is past its limit.
pub fn exceeded(what: impl Display, limit: impl Display) -> Error {
    Error::unsupported(format!("{what} exceeds the limit of {limit}"))
}

/// The refusal of a type that is past [`MAX_NESTING`].
pub fn too_deep() -> Error {
    exceeded("the nesting of types", MAX_NESTING)
}

/// The refusal of a type that is past [`MAX_JSON_STRUCTS`].
pub fn too_deep_for_json() -> Error {
    exceeded(
        "the nesting of structs in a table's definition",
        MAX_JSON_STRUCTS,
    )
}

/// The refusal of a table or a struct that is past [`MAX_COLUMNS`].
pub fn too_wide() -> Error {
    exceeded("the number of columns or struct fields", MAX_COLUMNS)
}

/// Refuses a count of columns that is past [`MAX_COLUMNS`].
pub fn check_width(columns: usize) -> Result<()> {
    match columns <= MAX_COLUMNS {
        true => Ok(()),
        false => Err(too_wide()),
    }
}
