//! Runs Hive's table statements, each as a call into the code behind the commands.

mod constants;
mod define;
mod insert;
mod load_data;
mod query;
mod show;

use std::sync::Arc;

use clap::ValueEnum;
use serde::Serialize;

use crate::catalog::{Catalog, DEFAULT_DATABASE, TableName, Target, hive_setting};
use crate::commit::{Outcome, Snapshot};
use crate::load::{LoadOptions, LoadReport, PartitionMode};
use crate::syntax::{CreateTable, Predicate, Rows, Statement, parse_script};
use crate::table::{Table, TableOptions};
use crate::value::Schema;
use crate::{Context, Error, Result, Runtime};

const PARTITION_MODE: &str = "hive.exec.dynamic.partition.mode";
const MAX_PARTITIONS: &str = "hive.exec.max.dynamic.partitions";
/// Scripts turn this on together with the mode. Here it is never off.
const DYNAMIC: &str = "hive.exec.dynamic.partition";

/// How statements are run.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct SqlOptions {
    /// Let an overwrite that has no rows empty the table or the partition
    #[arg(long)]
    pub allow_empty: bool,
    /// The catalog, the time zone, and how a file after `FROM` is read.
    #[command(flatten)]
    pub table: TableOptions,
}

/// What a statement gives.
#[expect(clippy::large_enum_variant, reason = "one is alive at a time")]
pub enum Reply {
    /// The rows of `SELECT`, `SHOW` or `DESCRIBE`. They come from the files when they are read, so
    /// read them before a later statement changes the table.
    Rows(Table),
    /// `SHOW CREATE TABLE`.
    Definition(CreateTable),
    /// Rows were written.
    Loaded(LoadReport),
    /// A table, a database or a setting was changed, or was already as asked.
    Done(Done),
}

/// The result of a statement that neither reads nor writes rows.
#[derive(Clone, Debug, Serialize)]
pub struct Done {
    pub message: String,
    /// What the commit did, if there was one.
    #[serde(flatten)]
    pub outcome: Option<Outcome>,
}

/// A catalog, and what `USE` and `SET` have chosen so far.
///
/// ```
/// use lakediff::sql::{Reply, Session, SqlOptions};
/// use lakediff::{Runtime, RuntimeOptions};
///
/// let directory = tempfile::tempdir()?;
/// let mut options = SqlOptions::default();
/// options.table.catalog.warehouse = Some(directory.path().display().to_string());
/// let mut session = Session::new(options, &Runtime::new(&RuntimeOptions::default())?)?;
///
/// let script = "CREATE TABLE t (id INT); INSERT INTO t VALUES (1), (2); SELECT id FROM t";
/// let mut last = None;
/// session.run(script, |reply| Ok(last = Some(reply)))?;
/// let Some(Reply::Rows(rows)) = last else { panic!("a SELECT gives rows") };
/// assert_eq!(rows.splits()[0].rows, Some(2));
/// # Ok::<(), lakediff::Error>(())
/// ```
#[derive(Clone)]
pub struct Session {
    catalog: Arc<dyn Catalog>,
    database: String,
    /// What every write starts from.
    load: LoadOptions,
    runtime: Runtime,
}

impl Session {
    /// Starts in the database `default`, with the settings of `hive-site.xml`.
    pub fn new(options: SqlOptions, runtime: &Runtime) -> Result<Self> {
        let SqlOptions { allow_empty, table } = options;
        if table.r#where.is_some() {
            return Err(Error::usage(
                "--where does not apply to statements: give the SELECT a WHERE",
            ));
        }
        let mut session = Self {
            catalog: table.catalog.open(&table.settings)?,
            database: DEFAULT_DATABASE.into(),
            // As in Hive, the same statement twice adds its rows twice.
            load: LoadOptions {
                allow_empty,
                again: true,
                table,
                ..LoadOptions::default()
            },
            runtime: runtime.clone(),
        };
        if let Some(mode) = hive_setting(PARTITION_MODE, &session.load.table.settings)? {
            session
                .set(PARTITION_MODE, Some(mode.trim()))
                .at("hive-site.xml")?;
        }
        Ok(session)
    }

    /// Runs the statements of a script in order, and hands `each` their replies.
    ///
    /// None runs unless all are understood. Each is a commit of its own, and the first to fail
    /// ends the script.
    pub fn run(&mut self, script: &str, mut each: impl FnMut(Reply) -> Result<()>) -> Result<()> {
        let statements = parse_script(script)?;
        if statements.is_empty() {
            return Err(Error::usage("there is no statement to run"));
        }
        let several = statements.len() > 1;
        let place = |error: Error, at: usize, line| match several {
            true => error.at(format_args!("statement {}, line {line}", at + 1)),
            false => error,
        };
        for (at, (line, statement)) in statements.iter().enumerate() {
            self.check(statement)
                .map_err(|error| place(error, at, *line))?;
        }
        for (at, (line, statement)) in statements.into_iter().enumerate() {
            let reply = self.runtime.check().and_then(|()| self.execute(statement));
            reply.and_then(&mut each).map_err(|error| match at {
                0 => place(error, at, line),
                _ => place(error, at, line).and("the statements before it have run"),
            })?;
        }
        Ok(())
    }

    /// Finds the faults that a statement has whatever the tables hold.
    fn check(&self, statement: &Statement) -> Result<()> {
        let select = match statement {
            Statement::CreateTable(table, query) => {
                self.target(&table.name)?;
                define::describe(table, query.is_some())?;
                query.as_ref()
            }
            Statement::Set(key, value) => return self.clone().set(key, value.as_deref()).map(drop),
            Statement::Select(select)
            | Statement::Insert {
                rows: Rows::Select(select),
                ..
            } => Some(select),
            _ => None,
        };
        let predicate = select.and_then(|select| select.predicate.as_deref());
        predicate
            .map(Predicate::parse)
            .transpose()
            .map(drop)
            .at("WHERE")
    }

    fn execute(&mut self, statement: Statement) -> Result<Reply> {
        match statement {
            Statement::CreateTable(table, query) => self.create_table(&table, query.as_ref()),
            Statement::CreateDatabase {
                name,
                if_not_exists,
            } => self.create_database(&name, if_not_exists),
            Statement::Use(name) => {
                self.database = self.existing_database(&name)?;
                Ok(done(format!("Using the database {}.", self.database), None))
            }
            Statement::DropTable {
                table,
                if_exists,
                purge,
            } => self.drop_table(&table, if_exists, purge),
            Statement::AddColumns {
                table,
                columns,
                annotations,
            } => self.add_columns(&table, columns, annotations),
            Statement::LoadData { path, local, into } => self.load_data(&path, local, &into),
            Statement::Insert { into, order, rows } => self.insert(&into, &order, &rows),
            Statement::Select(select) => self.select(self.query(&select)?).map(Reply::Rows),
            Statement::ShowTables(database) => self.show_tables(database.as_deref()),
            Statement::ShowPartitions(table) => self.show_partitions(&table),
            Statement::ShowCreateTable(table) => self.show_create_table(&table),
            Statement::Describe(table) => self.describe(&table),
            Statement::Repair(table) => self.repair(&table),
            Statement::Set(key, value) => self.set(&key, value.as_deref()),
        }
    }

    fn set(&mut self, key: &str, value: Option<&str>) -> Result<Reply> {
        let invalid = |expected| Error::usage(format_args!("{key} takes {expected}"));
        let load = &mut self.load;
        let value = match (key.to_lowercase().as_str(), value) {
            (PARTITION_MODE, _) => {
                if let Some(mode) = value.map(|value| PartitionMode::from_str(value, true)) {
                    load.dynamic_partition_mode =
                        mode.map_err(|_| invalid("strict or nonstrict"))?;
                }
                format!("{:?}", load.dynamic_partition_mode).to_lowercase()
            }
            (MAX_PARTITIONS, most) => {
                let most = most.and_then(|most| most.parse().ok());
                load.max_partitions
                    .insert(most.ok_or_else(|| invalid("a whole number"))?)
                    .to_string()
            }
            (DYNAMIC, Some(value)) if !value.eq_ignore_ascii_case("true") => {
                return Err(invalid("only true"));
            }
            (DYNAMIC, _) => "true".into(),
            _ => {
                return Err(Error::unsupported(format_args!(
                    "SET {key} would have no effect here, so remove it. SET takes {PARTITION_MODE}, \
                     {MAX_PARTITIONS} and {DYNAMIC}; --threads and --memory bound the work"
                )));
            }
        };
        Ok(done(format!("{key}={value}"), None))
    }

    /// In a statement, a name is always a table of the catalog and never a path.
    fn target(&self, name: &str) -> Result<Target> {
        let (database, table) = name.split_once('.').unwrap_or((&self.database, name));
        Ok(Target::Named(
            self.catalog.clone(),
            TableName::new(Some(database), table)?,
        ))
    }

    fn existing_database(&self, name: &str) -> Result<String> {
        let name = name.to_lowercase();
        match self.catalog.has_database(&name)? {
            true => Ok(name),
            false => Err(Error::not_found(format_args!(
                "{} has no database `{name}`; CREATE DATABASE makes one",
                self.catalog
            ))),
        }
    }

    /// The columns of a table. Its files are opened only if nothing else declares them.
    fn schema_of(&self, snapshot: &Snapshot) -> Result<Schema> {
        match snapshot
            .description()
            .filter(|table| snapshot.exists() && !table.delta)
        {
            Some(table) => Ok(table.schema.clone()),
            None => Ok(
                Table::from_snapshot(snapshot, &self.load.for_target(), &self.runtime)?
                    .schema()
                    .clone(),
            ),
        }
    }
}

fn done(message: String, outcome: Option<Outcome>) -> Reply {
    Reply::Done(Done { message, outcome })
}
