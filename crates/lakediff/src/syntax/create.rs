//! `CREATE TABLE`, and the column lists in it.

use std::collections::{BTreeMap, HashSet};

use super::Annotations;
use super::cursor::Cursor;
use crate::value::{Field, Schema, check_columns, find_name};
use crate::{Error, Result};

/// A `CREATE TABLE` statement, up to its `AS SELECT`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CreateTable {
    /// `orders` or `sales.orders`.
    pub name: String,
    pub external: bool,
    pub if_not_exists: bool,
    /// The declared columns, with the partition columns last.
    pub schema: Schema,
    /// The partition columns of a table that takes its columns from a `SELECT`.
    pub partition_by: Vec<String>,
    pub storage: Storage,
    pub location: Option<String>,
    /// Its comments and `NOT NULL` columns.
    pub annotations: Annotations,
    /// Clauses that a reader can pass over but a new table would not keep, such as `CLUSTERED BY`.
    pub remarks: Vec<&'static str>,
}

/// How a table's files are laid out, in the metastore's terms.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Storage {
    /// The word after `STORED AS`, in lower case.
    pub stored_as: Option<String>,
    /// The word after `USING`, in lower case.
    pub provider: Option<String>,
    /// The class after `ROW FORMAT SERDE`. `ROW FORMAT DELIMITED` names `LazySimpleSerDe`.
    pub serde: Option<String>,
    /// The class after `STORED AS INPUTFORMAT`.
    pub input_format: Option<String>,
    /// `SERDEPROPERTIES`, `OPTIONS`, and the parts of `ROW FORMAT DELIMITED`, such as `field.delim`.
    pub parameters: BTreeMap<String, String>,
    /// `TBLPROPERTIES`.
    pub properties: BTreeMap<String, String>,
}

/// The serde of `ROW FORMAT DELIMITED`.
pub(crate) const DELIMITED: &str = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";

/// The parts of `ROW FORMAT DELIMITED`, in order, and the serde parameter that each one sets.
pub(crate) const DELIMITERS: [(&str, &str); 6] = [
    ("FIELDS TERMINATED BY", "field.delim"),
    ("ESCAPED BY", "escape.delim"),
    ("COLLECTION ITEMS TERMINATED BY", "collection.delim"),
    ("MAP KEYS TERMINATED BY", "mapkey.delim"),
    ("LINES TERMINATED BY", "line.delim"),
    ("NULL DEFINED AS", "serialization.null.format"),
];

/// Reads the columns of `id INT, name STRING`, or of a whole `CREATE TABLE`.
///
/// ```
/// let schema = lakediff::syntax::parse_columns("id INT, `first name` STRING")?;
/// assert_eq!(schema.fields[1].name, "first name");
/// # Ok::<(), lakediff::Error>(())
/// ```
pub fn parse_columns(text: &str) -> Result<Schema> {
    Ok(parse_table(text)?.schema)
}

/// Reads one `CREATE TABLE` with its columns, and any `ADD COLUMNS` after it. A bare list of columns
/// is a table with no name.
pub fn parse_table(text: &str) -> Result<CreateTable> {
    let mut cursor = Cursor::new(text)?;
    let mut table = CreateTable::default();
    if cursor.sees("CREATE TABLE") || cursor.sees("CREATE EXTERNAL") {
        table = cursor.create_table()?;
    } else {
        table.schema = Schema::new(distinct(cursor.columns(&mut table.annotations)?)?);
    }
    if table.schema.fields.is_empty() {
        return Err(cursor.expected("a list of columns"));
    }
    while cursor.eat(";") && cursor.eat("ALTER TABLE") {
        let (name, columns) = cursor.add_columns(&mut table.annotations)?;
        if !name.eq_ignore_ascii_case(&table.name) {
            return Err(Error::usage(format!(
                "`{name}` is not the table that is created"
            )));
        }
        let mut fields = table.schema.data_fields().to_vec();
        fields.extend(
            columns
                .iter()
                .chain(table.schema.partition_fields())
                .cloned(),
        );
        table.schema.fields = distinct(fields)?;
    }
    cursor.finish().map(|()| table)
}

impl Cursor<'_> {
    pub(super) fn create_table(&mut self) -> Result<CreateTable> {
        self.remarks.clear();
        self.expect("CREATE")?;
        let external = self.eat("EXTERNAL");
        self.expect("TABLE")?;
        let mut table = CreateTable {
            external,
            if_not_exists: self.eat("IF NOT EXISTS"),
            name: self.dotted_name()?,
            ..CreateTable::default()
        };
        if self.sees("(") {
            table.schema.fields = self.columns(&mut table.annotations)?;
        }
        let mut seen = HashSet::new();
        // Spark takes the clauses in any order.
        while let Some(clause) = CLAUSES.into_iter().find(|clause| self.sees(clause)) {
            if !seen.insert(clause) {
                return Err(self.locate(Error::usage(format_args!("{clause} is given twice"))));
            }
            self.eat(clause);
            self.clause(clause, &mut table)?;
        }
        table.schema.fields = distinct(table.schema.fields)?;
        table.remarks = std::mem::take(&mut self.remarks);
        Ok(table)
    }

    fn clause(&mut self, clause: &'static str, table: &mut CreateTable) -> Result<()> {
        let storage = &mut table.storage;
        match clause {
            "PARTITIONED BY" => self.partition_columns(table)?,
            "USING" => storage.provider = Some(self.dotted_name()?.to_lowercase()),
            "LOCATION" => table.location = Some(self.string()?),
            "OPTIONS" | "WITH SERDEPROPERTIES" => storage.parameters.extend(self.properties()?),
            "TBLPROPERTIES" => storage.properties.extend(self.properties()?),
            "ROW FORMAT" if self.eat("SERDE") => storage.serde = Some(self.string()?),
            "ROW FORMAT" => {
                self.expect("DELIMITED")?;
                storage.serde = Some(DELIMITED.into());
                while let Some((_, key)) = DELIMITERS.iter().find(|(part, _)| self.eat(part)) {
                    storage.parameters.insert((*key).into(), self.string()?);
                }
            }
            "STORED AS" if self.eat("INPUTFORMAT") => {
                storage.input_format = Some(self.string()?);
                self.expect("OUTPUTFORMAT")?;
                self.string()?;
            }
            "STORED AS" => storage.stored_as = Some(self.name()?.to_lowercase()),
            "CLUSTERED BY" => {
                self.text_until(&["INTO"]);
                self.expect("INTO")?;
                self.number::<u32>()?;
                self.expect("BUCKETS")?;
                self.remarks.push(clause);
            }
            _ => table.annotations.comment = Some(self.string()?),
        }
        Ok(())
    }

    /// Hive declares partition columns here. Spark names declared ones, which then move last.
    fn partition_columns(&mut self, table: &mut CreateTable) -> Result<()> {
        let fields = &mut table.schema.fields;
        let partitions = self.group(|cursor| {
            if !matches!(cursor.peek(1).1, "," | ")") {
                return cursor.column(&mut table.annotations).map(Some);
            }
            let name = cursor.name()?;
            if fields.is_empty() {
                table.partition_by.push(name);
                return Ok(None);
            }
            let missing = format!("the partition column `{name}` is not declared; give its type");
            let at =
                find_name(fields, &name).ok_or_else(|| cursor.locate(Error::usage(missing)))?;
            Ok(Some(fields.remove(at)))
        })?;
        let data_columns = fields.len();
        fields.extend(partitions.into_iter().flatten());
        table.schema.partition_columns = fields.len() - data_columns;
        Ok(())
    }

    /// A list of columns, in parentheses or not.
    pub(super) fn columns(&mut self, annotations: &mut Annotations) -> Result<Vec<Field>> {
        let column = |cursor: &mut Self| cursor.column(annotations);
        match self.sees("(") {
            true => self.group(column),
            false => self.list(column),
        }
    }

    fn column(&mut self, annotations: &mut Annotations) -> Result<Field> {
        let name = self.name()?;
        self.eat(":");
        let ty = self.data_type()?;
        loop {
            if self.eat("NOT NULL") {
                annotations.not_null.insert(name.to_lowercase());
            } else if self.eat("COMMENT") {
                annotations
                    .column_comments
                    .insert(name.to_lowercase(), self.string()?);
            } else {
                return Ok(Field::new(name, ty));
            }
        }
    }

    /// `('key'='value', …)`. Spark also takes `(key value)`.
    fn properties(&mut self) -> Result<Vec<(String, String)>> {
        self.group(|cursor| {
            let key = cursor
                .eat_string()
                .map_or_else(|| cursor.dotted_name(), Ok)?;
            cursor.eat("=");
            Ok((key, cursor.eat_string().map_or_else(|| cursor.name(), Ok)?))
        })
    }
}

const CLAUSES: [&str; 10] = [
    "PARTITIONED BY",
    "ROW FORMAT",
    "WITH SERDEPROPERTIES",
    "STORED AS",
    "USING",
    "OPTIONS",
    "LOCATION",
    "TBLPROPERTIES",
    "CLUSTERED BY",
    "COMMENT",
];

fn distinct(fields: Vec<Field>) -> Result<Vec<Field>> {
    check_columns(&fields)?;
    let mut seen = HashSet::new();
    match fields.iter().find(|field| !seen.insert(&field.name)) {
        Some(Field { name, .. }) => Err(Error::usage(format_args!("`{name}` is declared twice"))),
        None => Ok(fields),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hive_and_spark_declare_the_same_partitions() {
        let hive = parse_columns("CREATE TABLE t (a INT, b INT) PARTITIONED BY (p DATE);").unwrap();
        let spark = "create table t (a int, p date, b int) using orc partitioned by (P)";
        assert_eq!(parse_columns(spark).unwrap(), hive);
        assert_eq!(hive.partition_fields()[0].name, "p");
    }

    #[test]
    fn a_row_format_becomes_serde_parameters() {
        let table = parse_table(
            r"-- The landing table.
            CREATE EXTERNAL TABLE IF NOT EXISTS `sales`.`t` (金额 INT COMMENT 'é')
            ROW FORMAT DELIMITED FIELDS TERMINATED BY '\001' NULL DEFINED AS ''
            STORED AS TEXTFILE LOCATION 's3a://b/t' TBLPROPERTIES ('skip.header.line.count'='1')",
        );
        let CreateTable {
            name,
            storage,
            annotations,
            ..
        } = table.unwrap();
        assert_eq!(name, "sales.t");
        assert_eq!(annotations.column_comments["金额"], "é");
        assert_eq!(storage.parameters["field.delim"], "\u{1}");
        assert_eq!(storage.parameters["serialization.null.format"], "");
        assert_eq!(storage.properties["skip.header.line.count"], "1");
    }

    #[test]
    fn an_error_gives_its_place() {
        let error = parse_columns("é INT,\n  b STRNG").unwrap_err().to_string();
        assert!(
            error.starts_with("line 2, column 5: expected a type"),
            "{error}"
        );
        assert!(parse_columns("a INT, a INT").is_err());
    }
}
