//! Comments and `NOT NULL` in a table's entry.

use super::fields::{column, storage, table};
use super::spark;
use super::wire::{Properties, Struct};
use crate::syntax::Annotations;

const COMMENT: &str = "comment";
/// A JSON list of columns. Hive 2 has no such constraint, and Spark drops it from a table of files.
const NOT_NULL: &str = "lakediff.not.null";

pub(super) fn read(entry: &Struct) -> Annotations {
    let mut properties = entry.properties(table::PROPERTIES);
    let data = entry.child(table::STORAGE).structs(storage::COLUMNS);
    let by_hive = (data.chain(entry.structs(table::PARTITION_KEYS)))
        .map(|entry| (entry.text(column::NAME), entry.text(column::COMMENT)));
    // Spark's come last and win, since Hive's are cut short.
    let comments = by_hive.chain(spark::read_comments(&properties));
    let not_null = properties.get(NOT_NULL);
    Annotations {
        column_comments: comments
            .filter(|(_, comment)| !comment.is_empty())
            .map(|(name, comment)| (name.to_lowercase(), comment))
            .collect(),
        not_null: (not_null.and_then(|list| serde_json::from_str(list).ok())).unwrap_or_default(),
        comment: properties.remove(COMMENT),
    }
}

/// Sets what is kept in a table's properties. A column's comment goes with the column.
pub(super) fn write(properties: &mut Properties, annotations: &Annotations) {
    properties.extend((annotations.comment.clone()).map(|comment| (COMMENT.into(), comment)));
    match annotations.not_null.is_empty() {
        true => properties.remove(NOT_NULL),
        false => properties.insert(
            NOT_NULL.into(),
            serde_json::json!(annotations.not_null).to_string(),
        ),
    };
}

#[cfg(test)]
mod tests {
    use super::super::{decode, encode};
    use crate::catalog::{Description, Registered};
    use crate::storage::Location;
    use crate::syntax::parse_table;

    #[test]
    fn they_come_back_from_the_entry_of_a_hive_table_and_of_a_spark_one() {
        for storage in ["STORED AS ORC", "USING json"] {
            let table = parse_table(&format!(
                "CREATE TABLE t (Id INT NOT NULL COMMENT 'é', b INT) COMMENT 'all'
                 PARTITIONED BY (Day DATE COMMENT 'when') {storage}"
            ));
            let table = table.unwrap();
            let wanted = Registered {
                location: Location::parse("/t", &Default::default()).unwrap(),
                description: Description {
                    annotations: table.annotations.clone(),
                    ..Description::from_storage(table.schema, &table.storage).unwrap()
                },
            };
            let entry = encode::new_table(&"t".parse().unwrap(), &wanted).unwrap();
            assert_eq!(
                decode::description(&entry).unwrap().annotations,
                table.annotations
            );
        }
    }
}
