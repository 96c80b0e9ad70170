//! The statements that `lakediff sql` runs.

use super::Annotations;
use super::create::CreateTable;
use super::cursor::Cursor;
use super::literal::Literal;
use super::select::Select;
use crate::value::Field;
use crate::{Error, Result};

/// One statement. A table's name is `orders` or `sales.orders`.
#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    /// `CREATE TABLE`, and its `AS SELECT`.
    CreateTable(Box<CreateTable>, Option<Select>),
    CreateDatabase {
        name: String,
        if_not_exists: bool,
    },
    Use(String),
    DropTable {
        table: String,
        if_exists: bool,
        purge: bool,
    },
    AddColumns {
        table: String,
        columns: Vec<Field>,
        annotations: Annotations,
    },
    LoadData {
        path: String,
        local: bool,
        into: Destination,
    },
    Insert {
        into: Destination,
        order: Order,
        rows: Rows,
    },
    Select(Select),
    /// `SHOW TABLES`, and its database.
    ShowTables(Option<String>),
    ShowPartitions(String),
    ShowCreateTable(String),
    Describe(String),
    Repair(String),
    /// `SET key=value`, or `SET key` to see the value.
    Set(String, Option<String>),
}

/// Where `INSERT` and `LOAD DATA` put rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Destination {
    pub table: String,
    pub overwrite: bool,
    /// The columns in `PARTITION (…)`. A static one has a value.
    pub partition: Vec<(String, Option<Literal>)>,
}

/// How an `INSERT` tells which value goes into which column.
#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    ByPosition,
    ByName,
    /// The target's columns, in the order of the values.
    Listed(Vec<String>),
}

/// The rows of an `INSERT`.
#[derive(Clone, Debug, PartialEq)]
pub enum Rows {
    Values(Vec<Vec<Literal>>),
    Select(Select),
}

/// What serves in place of a statement that starts with these words.
const INSTEAD: [(&[&str], &str); 7] = [
    (
        &["UPDATE", "MERGE"],
        "`lakediff load SOURCE TABLE --mode merge -k KEY` updates and inserts rows",
    ),
    (
        &["DELETE"],
        "INSERT OVERWRITE TABLE t SELECT * FROM t WHERE … keeps some rows, and `lakediff load \
         --mode merge --delete-missing` removes those that a source lacks",
    ),
    (
        &["TRUNCATE"],
        "`lakediff load EMPTY_FILE TABLE --mode overwrite --allow-empty` empties a table",
    ),
    (
        &["CREATE OR", "REPLACE"],
        "`lakediff load SOURCE TABLE --mode replace` replaces a table",
    ),
    (
        &["ROLLBACK", "RESTORE"],
        "`lakediff undo TABLE` takes back the last write",
    ),
    (
        &["WITH", "FROM", "EXPLAIN", "CREATE VIEW"],
        "lakediff is not a query engine. Run the query in Spark, DuckDB or Polars, and give the \
         result to `lakediff load` or `lakediff diff`",
    ),
    (
        &["INSERT"],
        "`lakediff load SOURCE PATH` writes to a directory",
    ),
];

const ALTER: &str = "ALTER TABLE takes only ADD COLUMNS. MSCK REPAIR TABLE registers partitions, and \
    `lakediff load` widens types with `--on-drift evolve`, or replaces the schema with `--mode \
    replace`";

const SUPPORTED: &str = "`lakediff sql` runs CREATE TABLE, CREATE DATABASE, USE, DROP TABLE, ALTER \
    TABLE … ADD COLUMNS, LOAD DATA, INSERT, SELECT, SHOW TABLES, SHOW PARTITIONS, SHOW CREATE \
    TABLE, DESCRIBE, MSCK REPAIR TABLE and SET. Use Spark or Hive for the rest";

/// Reads statements with `;` between them, and gives each with the line that it starts on.
pub fn parse_script(text: &str) -> Result<Vec<(u64, Statement)>> {
    let mut cursor = Cursor::new(text)?;
    let mut statements = Vec::new();
    while !cursor.at_end() {
        if cursor.eat(";") {
            continue;
        }
        statements.push((cursor.line(), cursor.statement()?));
        if !cursor.at_end() && !cursor.eat(";") {
            let rest = format!("{} {}", cursor.peek(0).1, cursor.peek(1).1);
            return Err(cursor.locate(Error::unsupported(format_args!(
                "`{:.60}` is not supported here, or a `;` is missing before it; `lakediff sql \
                 --help` lists the clauses of each statement",
                rest.trim_end()
            ))));
        }
    }
    Ok(statements)
}

impl Cursor<'_> {
    fn statement(&mut self) -> Result<Statement> {
        Ok(
            if self.sees("CREATE TABLE") || self.sees("CREATE EXTERNAL") {
                let table = self.create_table()?;
                Statement::CreateTable(
                    table.into(),
                    self.eat("AS").then(|| self.select()).transpose()?,
                )
            } else if self.eat("CREATE DATABASE") || self.eat("CREATE SCHEMA") {
                Statement::CreateDatabase {
                    if_not_exists: self.eat("IF NOT EXISTS"),
                    name: self.name()?,
                }
            } else if self.eat("USE") {
                Statement::Use(self.name()?)
            } else if self.eat("DROP TABLE") {
                Statement::DropTable {
                    if_exists: self.eat("IF EXISTS"),
                    table: self.dotted_name()?,
                    purge: self.eat("PURGE"),
                }
            } else if self.eat("ALTER TABLE") {
                self.remarks.clear();
                let mut annotations = Annotations::default();
                let (table, columns) = self.add_columns(&mut annotations)?;
                if !annotations.not_null.is_empty() || !self.remarks.is_empty() {
                    let refusal = "an added column is NULL in the old rows, so leave NOT NULL out";
                    return Err(self.locate(Error::unsupported(refusal)));
                }
                Statement::AddColumns {
                    table,
                    columns,
                    annotations,
                }
            } else if self.eat("LOAD DATA") {
                let local = self.eat("LOCAL");
                self.expect("INPATH")?;
                let path = self.string()?;
                let overwrite = self.eat("OVERWRITE");
                self.expect("INTO TABLE")?;
                Statement::LoadData {
                    path,
                    local,
                    into: self.destination(overwrite)?,
                }
            } else if self.sees("INSERT") && !(2..4).any(|at| self.is_directory(at)) {
                self.insert()?
            } else if self.sees("SELECT") {
                Statement::Select(self.select()?)
            } else if self.eat("SHOW TABLES") {
                let named = self.eat("IN") || self.eat("FROM");
                Statement::ShowTables(named.then(|| self.name()).transpose()?)
            } else if self.eat("SHOW PARTITIONS") {
                Statement::ShowPartitions(self.dotted_name()?)
            } else if self.eat("SHOW CREATE TABLE") {
                Statement::ShowCreateTable(self.dotted_name()?)
            } else if self.eat("DESCRIBE") || self.eat("DESC") {
                if self.sees("FORMATTED") || self.sees("EXTENDED") {
                    return Err(
                        self.refusal("SHOW CREATE TABLE gives a table's format and location")
                    );
                }
                self.eat("TABLE");
                Statement::Describe(self.dotted_name()?)
            } else if self.eat("MSCK REPAIR TABLE") || self.eat("REPAIR TABLE") {
                Statement::Repair(self.dotted_name()?)
            } else if self.eat("SET") {
                let key = self.dotted_name()?;
                let value =
                    |cursor: &mut Self| cursor.eat_string().map_or_else(|| cursor.name(), Ok);
                Statement::Set(key, self.eat("=").then(|| value(self)).transpose()?)
            } else {
                let starts = |(words, _): &(&[&str], _)| words.iter().any(|word| self.sees(word));
                return Err(self.refusal(
                    INSTEAD
                        .into_iter()
                        .find(starts)
                        .map_or(SUPPORTED, |it| it.1),
                ));
            },
        )
    }

    /// Whether `DIRECTORY '…'` or `DIRECTORY USING` lies this far ahead.
    fn is_directory(&self, ahead: usize) -> bool {
        let after = self.peek(ahead + 1).1;
        self.peek(ahead).1.eq_ignore_ascii_case("DIRECTORY")
            && (after.starts_with(['\'', '"']) || after.eq_ignore_ascii_case("USING"))
    }

    fn refusal(&self, instead: &str) -> Error {
        let words = format!("{} {}", self.peek(0).1, self.peek(1).1);
        let words = words.trim_end();
        self.locate(Error::unsupported(format_args!(
            "`{words:.60} …` is not supported: {instead}"
        )))
    }

    /// What follows `ALTER TABLE`: the table's name, and its new columns.
    pub(super) fn add_columns(
        &mut self,
        annotations: &mut Annotations,
    ) -> Result<(String, Vec<Field>)> {
        let table = self.dotted_name()?;
        if !self.eat("ADD COLUMNS") && !self.eat("ADD COLUMN") {
            return Err(self.refusal(ALTER));
        }
        Ok((table, self.columns(annotations)?))
    }

    fn destination(&mut self, overwrite: bool) -> Result<Destination> {
        let table = self.dotted_name()?;
        let column = |cursor: &mut Self| {
            let name = cursor.name()?;
            Ok((
                name,
                cursor
                    .eat("=")
                    .then(|| cursor.expect_literal(0))
                    .transpose()?,
            ))
        };
        let partition = self
            .eat("PARTITION")
            .then(|| self.group(column))
            .transpose()?;
        Ok(Destination {
            table,
            overwrite,
            partition: partition.unwrap_or_default(),
        })
    }

    fn insert(&mut self) -> Result<Statement> {
        self.expect("INSERT")?;
        let overwrite = self.eat("OVERWRITE");
        if !overwrite {
            self.expect("INTO")?;
        }
        self.eat("TABLE");
        let into = self.destination(overwrite)?;
        let order = if self.eat("BY NAME") {
            Order::ByName
        } else if self.sees("(") && !self.sees("( SELECT") {
            Order::Listed(self.group(Self::name)?)
        } else {
            Order::ByPosition
        };
        let rows = if order != Order::ByName && self.eat("VALUES") {
            Rows::Values(self.list(|cursor| cursor.group(|cursor| cursor.expect_literal(0)))?)
        } else if self.sees("SELECT") {
            Rows::Select(self.select()?)
        } else if order == Order::ByName {
            return Err(self.expected("a SELECT, whose columns have names"));
        } else {
            return Err(self.expected("VALUES or SELECT"));
        };
        Ok(Statement::Insert { into, order, rows })
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn a_damaged_script_never_panics() {
        let script = r"CREATE TABLE d.`金额` (a MAP<INT,STRUCT<b c:DECIMAL(5,2)>>) PARTITIONED BY (p DATE)
            ROW FORMAT DELIMITED FIELDS TERMINATED BY '\001' TBLPROPERTIES ('k'='\ud83d\ude00');
            INSERT INTO t PARTITION (p=-1.5e3D, q) (a) VALUES (map(X'0f', CAST(1L AS CHAR(2)))); -- é
            /* ; */ SELECT *, 'é' AS b FROM t WHERE (a >= 1) LIMIT 2; SET a.b=c";
        assert_eq!(parse_script(script).unwrap().len(), 4);
        let (whole, mut random): (Vec<_>, _) = (script.chars().collect(), StdRng::seed_from_u64(7));
        for _ in 0..3000 {
            let mut damaged = whole.clone();
            for _ in 0..random.random_range(1..4) {
                let start = random.random_range(0..damaged.len());
                let end = damaged.len().min(start + random.random_range(0..6));
                damaged.splice(start..end, [whole[random.random_range(0..whole.len())]]);
            }
            if let Err(error) = parse_script(&String::from_iter(damaged)) {
                assert!(
                    error.to_string().to_lowercase().contains("line")
                        || error.to_string().contains("twice"),
                    "{error}"
                );
            }
        }
    }
}
