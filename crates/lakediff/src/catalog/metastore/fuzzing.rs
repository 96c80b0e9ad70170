//! The metastore's replies for the fuzzer, with no socket. No location in a reply is parsed.

use thrift::protocol::TMessageType;

use super::client::{message, read_reply};
use super::wire::Struct;
use super::{decode, encode};
use crate::Result;
use crate::catalog::{Description, Partition, Registered, TableName};
use crate::storage::Location;
use crate::value::{Field, Type};

const TABLE: &str = "get_table_req";
const PARTITIONS: &str = "get_partitions_by_names";

/// What a server would send about a table and one partition of it.
pub fn write_replies(description: Description) -> Result<Vec<u8>> {
    let values = vec![Some("1".to_owned()); description.schema.partition_columns];
    let partition = partition(values, &description);
    let entry = encode::new_table(&TableName::new(None, "t")?, &registered(description))?;
    let partitions = vec![encode::partition(&entry, None, &partition)?];
    let table = Struct::default().with(0, Struct::default().with(1, entry));
    let replies = [
        (TABLE, table),
        (PARTITIONS, Struct::default().with(0, partitions)),
    ];
    let bytes = replies.map(|(method, reply)| message(method, TMessageType::Reply, &reply));
    Ok(bytes.concat())
}

/// Decodes such replies, and encodes the entries again as a commit that adds a column would.
pub fn read_replies(mut wire: &[u8]) -> Result<Description> {
    let reply = read_reply(&mut wire, TABLE)?;
    let table = reply.child(0).child(1);
    decode::location(table);
    let description = decode::description(table)?;
    let partitions = read_reply(&mut wire, PARTITIONS).unwrap_or_default();
    for entry in partitions.structs(0) {
        decode::partition_options(entry, table, &description)?;
        let wanted = partition(decode::partition_values(entry), &description);
        encode::partition(table, Some(entry.clone()), &wanted)?;
    }
    let mut wider = description.clone();
    wider.schema.fields.insert(0, Field::new("new", Type::Int));
    if encode::check(Some(&description), &wider).is_ok() {
        encode::without_columns(table, &wider)?;
        encode::new_table(&TableName::new(None, "t")?, &registered(wider))?;
    }
    Ok(description)
}

fn registered(description: Description) -> Registered {
    Registered {
        location: Location::named("t"),
        description,
    }
}

fn partition(values: Vec<Option<String>>, table: &Description) -> Partition {
    Partition {
        values,
        location: Location::named("p"),
        read: table.read_options(),
        native: None,
    }
}
