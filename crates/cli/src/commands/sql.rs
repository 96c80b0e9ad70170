//! `lakediff sql`.

use std::io::IsTerminal;

use lakediff::options::assignment;
use lakediff::report::{
    Grid, columns_json, definition_json, definition_text, json_lines, outcome_lines, page_rows,
    printable,
};
use lakediff::sql::{Reply, Session, SqlOptions};
use lakediff::storage::Location;
use lakediff::table::Table;
use lakediff::value::Zone;
use lakediff::{Context, Error, Result, Runtime};

use crate::Exit;
use crate::console::Console;

const STATEMENTS: &str = "\
Statements:
  CREATE DATABASE [IF NOT EXISTS] db          USE db
  CREATE [EXTERNAL] TABLE [IF NOT EXISTS] t (columns) [PARTITIONED BY (...)]
      [ROW FORMAT DELIMITED ...] [STORED AS format | USING format [OPTIONS (...)]]
      [LOCATION 'url'] [TBLPROPERTIES (...)] [AS SELECT ...]
  DROP TABLE [IF EXISTS] t [PURGE]            ALTER TABLE t ADD COLUMNS (columns)
  LOAD DATA [LOCAL] INPATH 'path' [OVERWRITE] INTO TABLE t [PARTITION (k=v, ...)]
  INSERT INTO|OVERWRITE [TABLE] t [PARTITION (k[=v], ...)] [(columns) | BY NAME]
      VALUES (...), ... | SELECT ...
  SELECT *|columns|constants FROM t|'path' [WHERE ...] [LIMIT n]
  SHOW TABLES [IN db]    SHOW PARTITIONS t    SHOW CREATE TABLE t    DESCRIBE t
  MSCK REPAIR TABLE t    SET hive.exec.dynamic.partition.mode=strict|nonstrict

Examples:
  lakediff sql -e 'CREATE TABLE t (id INT) PARTITIONED BY (day DATE) STORED AS ORC'
  lakediff sql -e \"INSERT INTO t PARTITION (day='2026-03-08') VALUES (1), (2)\"
  lakediff sql --metastore thrift://host:9083 -f nightly.sql";

/// Run Hive's table statements
#[derive(clap::Args)]
#[command(after_help = STATEMENTS)]
pub struct Arguments {
    /// Statements, with ; between them; may be repeated [default: standard input]
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    execute: Vec<String>,
    /// A file of statements
    #[arg(short, long, conflicts_with = "execute")]
    file: Vec<String>,
    /// Print one JSON array, with a result for each statement
    #[arg(long)]
    json: bool,
    /// A storage or metastore setting; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    option: Vec<(String, String)>,
    #[command(flatten)]
    options: SqlOptions,
}

pub fn run(mut arguments: Arguments, runtime: &Runtime, console: &Console) -> Result<Exit> {
    arguments.options.table = arguments.options.table.with(&arguments.option)?;
    let script = script(&arguments)?;
    let (zone, json) = (arguments.options.table.zone.clone(), arguments.json);
    let (mut before, between) = if json { ("[\n", ",\n") } else { ("", "\n") };
    crate::signals::writing();
    let mut print = |reply| {
        console.print_data(std::mem::replace(&mut before, between))?;
        if let Reply::Loaded(report) = &reply {
            report
                .warnings
                .iter()
                .for_each(|text| console.warn(printable(text)));
        }
        match (reply, json) {
            (Reply::Rows(table), _) => print_rows(&table, &zone, json, console),
            (Reply::Definition(table), true) => {
                console.print_data(&definition_json(&table).to_string())
            }
            (Reply::Definition(table), false) => console.print(definition_text(&table)),
            (Reply::Loaded(report), true) => {
                console.print_data(&serde_json::json!(report).to_string())
            }
            (Reply::Loaded(report), false) => console.print(report),
            (Reply::Done(done), true) => console.print_data(&serde_json::json!(done).to_string()),
            (Reply::Done(done), false) => {
                let outcome = outcome_lines(&done.outcome.unwrap_or_default());
                console.print(printable(&done.message) + "\n" + &outcome)
            }
        }
    };
    Session::new(arguments.options, runtime)?.run(&script, |reply| match reply {
        Reply::Rows(_) | Reply::Definition(_) => print(reply),
        // Whoever takes this for a failed INSERT would add its rows twice.
        _ => print(reply).map_err(|error| error.and("the statement did run")),
    })?;
    if json {
        let ended = console.print_data("\n]\n");
        ended.map_err(|error| error.and("every statement did run"))?;
    }
    Ok(Exit::Done)
}

fn script(arguments: &Arguments) -> Result<String> {
    let stdin = || std::io::read_to_string(std::io::stdin()).at("standard input");
    let file = |path: &String| match path.as_str() {
        "-" => stdin(),
        _ => {
            let bytes = Location::parse(path, &arguments.options.table.settings)?.read()?;
            std::io::read_to_string(&bytes[..]).at(path)
        }
    };
    let mut parts = arguments
        .file
        .iter()
        .map(file)
        .collect::<Result<Vec<_>>>()?;
    parts.extend(arguments.execute.iter().cloned());
    match parts.is_empty() {
        // The line break ends a comment.
        false => Ok(parts.join("\n;")),
        true if std::io::stdin().is_terminal() => {
            Err(Error::usage("give statements with -e TEXT or -f FILE"))
        }
        true => stdin(),
    }
}

/// Prints rows as they are read, so that a table of any size fits in memory.
fn print_rows(table: &Table, zone: &Zone, json: bool, console: &Console) -> Result<()> {
    let fields = &table.schema().fields;
    let all: Vec<_> = (0..fields.len()).collect();
    let (mut grid, mut before) = (Grid::new(fields), "\n");
    if json {
        console.print_data(&format!(
            "{{\"columns\":{},\"rows\":[",
            columns_json(fields)
        ))?;
    }
    let paged = page_rows(table, &all, None, zone, |rows| match json {
        false => console.print(grid.lines(rows)),
        true => {
            let lines = json_lines(fields, rows);
            let items = lines
                .lines()
                .flat_map(|line| [std::mem::replace(&mut before, ",\n"), line]);
            console.print_data(&items.collect::<String>())
        }
    })?;
    for note in table.notes().into_iter().chain(paged.warnings()) {
        console.warn(printable(&note));
    }
    console.print_data(if json { "]}" } else { "" })
}
