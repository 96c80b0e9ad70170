//! `CREATE TABLE` as text that Hive, Spark and [`parse_table`](super::parse_table) read.

use std::collections::BTreeMap;
use std::fmt;

use super::Annotations;
use super::create::{CreateTable, DELIMITED, DELIMITERS, Storage};
use crate::value::Field;

impl fmt::Display for CreateTable {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            schema,
            storage,
            annotations,
            ..
        } = self;
        let external = if self.external { "EXTERNAL " } else { "" };
        let name: Vec<_> = self.name.split('.').map(quoted).collect();
        write!(out, "CREATE {external}TABLE {}", name.join("."))?;
        if !schema.data_fields().is_empty() {
            write!(out, " {}", columns(schema.data_fields(), annotations))?;
        }
        // Spark wants `USING` before every other clause, and Hive wants the rest in this order.
        if let Some(provider) = &storage.provider {
            write!(out, "\nUSING {provider}")?;
        }
        if let Some(comment) = &annotations.comment {
            write!(out, "\nCOMMENT {}", string(comment))?;
        }
        if schema.partition_columns > 0 {
            write!(
                out,
                "\nPARTITIONED BY {}",
                columns(schema.partition_fields(), annotations)
            )?;
        }
        row_format(storage, out)?;
        if let Some(format) = &storage.stored_as {
            write!(out, "\nSTORED AS {}", format.to_uppercase())?;
        }
        if let Some(location) = &self.location {
            write!(out, "\nLOCATION {}", string(location))?;
        }
        properties("TBLPROPERTIES", &storage.properties, out)?;
        out.write_str(";")
    }
}

fn row_format(storage: &Storage, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    let Storage {
        serde, parameters, ..
    } = storage;
    let has_clause = |key: &String| DELIMITERS.iter().any(|(_, known)| known == key);
    match serde.as_deref() {
        None => properties("OPTIONS", parameters, out),
        Some(DELIMITED) if parameters.keys().all(has_clause) => {
            out.write_str("\nROW FORMAT DELIMITED")?;
            DELIMITERS
                .into_iter()
                .try_for_each(|(clause, key)| match parameters.get(key) {
                    Some(value) => write!(out, "\n  {clause} {}", string(value)),
                    None => Ok(()),
                })
        }
        Some(class) => {
            write!(out, "\nROW FORMAT SERDE {}", string(class))?;
            properties("WITH SERDEPROPERTIES", parameters, out)
        }
    }
}

fn properties(
    clause: &str,
    pairs: &BTreeMap<String, String>,
    out: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let lines = pairs
        .iter()
        .map(|(key, value)| format!("{}={}", string(key), string(value)));
    match pairs.is_empty() {
        true => Ok(()),
        false => write!(out, "\n{clause} {}", block(lines)),
    }
}

fn columns(fields: &[Field], annotations: &Annotations) -> String {
    block(fields.iter().map(|field| {
        let mut line = format!("{} {}", quoted(&field.name), field.ty);
        line.extend(annotations.is_required(field).then_some(" NOT NULL"));
        line.extend(
            annotations
                .comment_of(field)
                .map(|text| format!(" COMMENT {}", string(text))),
        );
        line
    }))
}

fn block(lines: impl Iterator<Item = String>) -> String {
    format!("(\n  {}\n)", lines.collect::<Vec<_>>().join(",\n  "))
}

/// Every name is quoted, as Hive prints them, since each engine reserves its own words.
fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

fn string(text: &str) -> String {
    let escaped = text.chars().map(|ch| match ch {
        '\'' | '\\' => format!("\\{ch}"),
        '\t' | '\n' | '\r' => ch.escape_default().to_string(),
        _ if ch.is_ascii_control() => format!("\\{:03o}", u32::from(ch)),
        _ => ch.to_string(),
    });
    format!("'{}'", escaped.collect::<String>())
}

#[cfg(test)]
mod tests {
    use crate::syntax::parse_table;

    #[test]
    fn a_printed_table_parses_back_to_itself() {
        for text in [
            r"create external table s.t (`a``b` struct<`c d`:int>, `select` char(2))
              partitioned by (p date, 金额 int) row format delimited fields terminated by '\001'
              escaped by '\\' collection items terminated by '\t' null defined as '\'\\N'
              stored as textfile location 's3a://b/it''s' tblproperties ('k'='v')",
            "create table t (a int, p int) using csv options (header true, sep ';') partitioned by (p)",
            "create table t (a string not null comment 'it''s') comment 'x' row format serde 'x.Y' with serdeproperties ('q'='\"')",
        ] {
            let table = parse_table(text).unwrap();
            assert_eq!(parse_table(&table.to_string()).unwrap(), table, "{table}");
        }
    }
}
