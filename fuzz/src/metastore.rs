//! A metastore's replies about a table and its partitions.

use lakediff::Result;
use lakediff::catalog::Description;
use lakediff::catalog::fuzzing::{read_replies, write_replies};

use crate::Target;
use crate::fixtures::tables;
use crate::stored::use_description;

pub const TARGET: Target = Target {
    run: |input| use_description(&read_replies(input)?),
    seeds,
};

fn seeds() -> Result<Vec<Vec<u8>>> {
    let replies = tables()?.into_iter().filter_map(|table| {
        let description = Description::from_storage(table.schema, &table.storage);
        description.and_then(write_replies).ok()
    });
    Ok(replies.collect())
}
