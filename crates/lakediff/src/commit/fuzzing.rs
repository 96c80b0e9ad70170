//! Commit records for the fuzzer, with no store. No path in a record is opened.

use super::record::Record;
use crate::Result;
use crate::catalog::{Description, stored};
use crate::storage::Location;

/// Decodes a record, checks that it can be stored again, and gives the descriptions in it.
pub fn read_record(bytes: &[u8]) -> Result<Vec<Description>> {
    let place = Location::named("record");
    let record: Record = stored::decode(bytes, &place)?;
    let again: Record = stored::decode(&stored::encode(&record), &place).expect("its own record");
    assert_eq!(again.is_sound(), record.is_sound());
    let own = [&record.before, &record.after].map(|state| state.description().cloned());
    let listed = record.entries.into_iter();
    let listed = listed.flat_map(|entries| [entries.before, entries.after]);
    Ok(own.into_iter().chain(listed).flatten().collect())
}
