//! Hive's directory layout: how partitions are named, and which names hold rows.

use std::fmt::Write;

use percent_encoding::percent_decode_str;

use crate::storage::Location;
use crate::value::{Field, Value};

/// What Hive writes for a NULL partition value.
pub const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

pub(crate) const COLUMNAR_EXTENSIONS: [&str; 5] = ["parquet", "parq", "orc", "arrow", "feather"];
pub(crate) const TEXT_EXTENSIONS: [&str; 13] = [
    "csv", "tsv", "psv", "txt", "dat", "tbl", "json", "jsonl", "ndjson", "gz", "zst", "bz2",
    "deflate",
];

/// The directory of a partition below its table, escaped as Hive does.
///
/// ```
/// use lakediff::catalog::layout::partition_path;
/// use lakediff::value::{Field, Type};
///
/// let columns = [Field::new("city", Type::String), Field::new("day", Type::Date)];
/// assert_eq!(
///     partition_path(&columns, &[Some("A/B c".into()), None]),
///     "city=A%2FB c/day=__HIVE_DEFAULT_PARTITION__"
/// );
/// ```
pub fn partition_path(columns: &[Field], values: &[Option<String>]) -> String {
    joined(columns, values, escape)
}

/// A partition as reports name it: its path, with no escapes.
pub(crate) fn partition_name(columns: &[Field], values: &[Option<String>]) -> String {
    joined(columns, values, str::to_owned)
}

/// The plain text of each of a partition's values, or `None` for NULL.
pub(crate) fn value_texts(columns: &[Field], values: &[Value]) -> Vec<Option<String>> {
    let text =
        |(column, value): (&Field, &Value)| (*value != Value::Null).then(|| value.text(&column.ty));
    columns.iter().zip(values).map(text).collect()
}

fn joined(columns: &[Field], values: &[Option<String>], escape: fn(&str) -> String) -> String {
    let segments = columns.iter().zip(values).map(|(column, value)| {
        let value = value.as_deref().unwrap_or(NULL_PARTITION);
        format!("{}={}", escape(&column.name), escape(value))
    });
    segments.collect::<Vec<_>>().join("/")
}

/// The column and the value of a directory named `column=value`. No value is NULL.
pub fn parse_segment(name: &str) -> Option<(String, Option<String>)> {
    let (column, value) = name.split_once('=').filter(|(key, _)| !key.is_empty())?;
    let value = (value != NULL_PARTITION).then(|| unescape(value));
    Some((unescape(column), value))
}

/// The values in a path made only of `column=value` segments.
pub(crate) fn parse_values(path: &str) -> Option<Vec<Option<String>>> {
    path.split('/')
        .map(|segment| Some(parse_segment(segment)?.1))
        .collect()
}

/// Whether readers pass over a file or directory of this name.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || ends_hidden(name) || name.starts_with('_') && !name.contains('=')
}

/// Whether a name that ends so is passed over: that of a copy under way, or what Hadoop's older S3
/// clients and EMR write in place of a directory.
pub(crate) fn ends_hidden(name: &str) -> bool {
    name.ends_with("._COPYING_") || name.ends_with("_$folder$")
}

/// The table format that a file or directory of this name proves, if plain reading would be wrong.
pub fn managed_by(name: &str) -> Option<&'static str> {
    let numbered = |prefix| {
        let digits = |part: &str| part.len() >= 7 && part.bytes().all(|byte| byte.is_ascii_digit());
        let rest = name.strip_prefix(prefix);
        // A compaction adds its transaction, as in `base_0000005_v0000012`.
        let ids = rest.and_then(|rest| rest.split("_v").next());
        ids.is_some_and(|ids| ids.split('_').take(2).all(digits))
    };
    match name {
        "_delta_log" => Some("Delta Lake"),
        ".hoodie" => Some("Hudi"),
        "_spark_metadata" => Some("Spark Structured Streaming"),
        "_orc_acid_version" | "_metadata_acid" => Some("Hive ACID"),
        // Write ids have seven digits or more; eight that start with 19 or 20 are somebody's date.
        _ if name.contains("_19") || name.contains("_20") => None,
        _ if ["base_", "delta_", "delete_delta_"]
            .into_iter()
            .any(numbered) =>
        {
            Some("Hive ACID")
        }
        _ => None,
    }
    .or_else(|| name.ends_with(".metadata.json").then_some("Iceberg"))
}

/// The directory beside a table that holds what lakediff knows about it. A root has none.
pub(crate) fn sibling(table: &Location) -> Option<Location> {
    Some(
        table
            .parent()?
            .child(&format!(".{}.lakediff", table.name())),
    )
}

/// The name of the table that a [`sibling`] of this name belongs to.
pub(crate) fn owner_of_sibling(name: &str) -> Option<&str> {
    name.strip_prefix('.')?.strip_suffix(".lakediff")
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_ascii_control() || "\"#%'*/:=?\\{[]^".contains(character) {
            write!(escaped, "%{:02X}", character as u32).expect("a string takes any text");
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// pyarrow and DuckDB escape the bytes of UTF-8. Hive reads any other escape as one character.
fn unescape(text: &str) -> String {
    match percent_decode_str(text).decode_utf8() {
        Ok(text) => text.into_owned(),
        Err(_) => text
            .split_inclusive(|character: char| !character.is_ascii())
            .flat_map(|piece| {
                let (ascii, last) = piece.split_at(piece.bytes().take_while(u8::is_ascii).count());
                percent_decode_str(ascii)
                    .map(char::from)
                    .chain(last.chars())
            })
            .collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Type;

    #[test]
    fn every_character_survives_a_directory_name() {
        let text: String = ('\0'..='\u{17f}').chain("金%41額".chars()).collect();
        let values = [Some(text.clone())];
        let path = partition_path(&[Field::new("a=/b", Type::String)], &values);
        assert!(!path.contains(['/', ':', '\n', '\0']));
        assert_eq!(parse_segment(&path), Some(("a=/b".into(), Some(text))));
    }

    #[test]
    fn other_writers_names_are_decoded() {
        for (written, value) in [
            ("New%20York", "New York"),
            ("Z%C3%BCrich", "Zürich"),
            ("Z%FCrich é", "Zürich é"),
            ("100%", "100%"),
            ("%zz+", "%zz+"),
            ("a=b", "a=b"),
        ] {
            let parsed = parse_segment(&format!("c={written}"));
            assert_eq!(parsed, Some(("c".into(), Some(value.into()))));
        }
        assert_eq!(
            parse_values("a=__HIVE_DEFAULT_PARTITION__"),
            Some(vec![None])
        );
        assert_eq!(parse_values("a=1/plain"), None);
    }

    #[test]
    fn names_are_told_apart() {
        for name in [
            "_SUCCESS",
            ".a.crc",
            "a._COPYING_",
            "_temporary",
            "d=1_$folder$",
        ] {
            assert!(is_hidden(name), "{name}");
        }
        for name in ["_day=1", "000000_0", "base_20240131", "delta_1.csv"] {
            assert!(!is_hidden(name) && managed_by(name).is_none(), "{name}");
        }
        for name in ["base_0000005_v0000012", "delta_0000001_0000001_0000"] {
            assert_eq!(managed_by(name), Some("Hive ACID"));
        }
        assert_eq!(managed_by("00001_20a.metadata.json"), Some("Iceberg"));
    }
}
