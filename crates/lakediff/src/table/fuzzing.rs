//! Partition paths for the fuzzer, with no directory.

use super::inventory::{Declared, Keys};
use super::partitions::{Pruner, columns, parse};
use crate::Result;
use crate::catalog::layout::parse_segment;
use crate::storage::Location;
use crate::syntax::Predicate;
use crate::value::{Schema, Zone};

/// Types the values in `path` as `schema` declares, and tells whether `predicate` keeps them.
pub fn keeps(path: &str, schema: &Schema, predicate: &Predicate, zone: &Zone) -> Result<bool> {
    let keys: Keys = path.split('/').filter_map(parse_segment).collect();
    let declared = Declared::Types(schema.clone());
    parse(&keys, &columns(&keys, &declared), zone)?;
    Pruner::new(Some(predicate), &declared, [zone; 2]).keeps(&keys, &Location::named("t"))
}
