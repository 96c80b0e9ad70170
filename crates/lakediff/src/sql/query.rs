//! `SELECT`: some columns and constants, of some rows of one table.

use super::Session;
use super::constants::{Constants, type_of};
use crate::catalog::Target;
use crate::schema::find_column;
use crate::storage::{Location, is_glob};
use crate::syntax::{Item, Literal, Origin, Select};
use crate::table::{Selected, Table, TableOptions};
use crate::value::{Field, Type};
use crate::{Context, Error, Result};

/// A `SELECT` whose table is open and whose names are found.
pub(super) struct Query<'a> {
    pub table: Table,
    limit: Option<u64>,
    pub outputs: Vec<Output<'a>>,
}

/// One column of a query.
#[derive(Clone)]
pub(super) struct Output<'a> {
    pub name: String,
    pub term: Term<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Term<'a> {
    Column(usize),
    Constant(&'a Literal),
}

impl Session {
    pub(super) fn select(&self, query: Query) -> Result<Table> {
        let outputs = query
            .outputs
            .iter()
            .map(|output| (output.clone(), None))
            .collect();
        self.rows_of(query, outputs)
    }

    pub(super) fn query<'a>(&self, select: &'a Select) -> Result<Query<'a>> {
        let filtered = |options| TableOptions {
            r#where: select.predicate.clone(),
            ..options
        };
        let table = match &select.from {
            Origin::Path(path) => self.open_path(path, &filtered(self.load.table.clone()))?,
            Origin::Table(name) => Table::open_target(
                &self.target(name)?,
                &filtered(self.load.for_target()),
                &self.runtime,
            )?,
        };
        let (fields, mut outputs) = (&table.schema().fields, Vec::new());
        let column = |at: usize, alias: &Option<String>| Output {
            name: alias.as_ref().unwrap_or(&fields[at].name).clone(),
            term: Term::Column(at),
        };
        for item in &select.items {
            match item {
                Item::All => outputs.extend((0..fields.len()).map(|at| column(at, &None))),
                Item::Column(name, alias) => {
                    outputs.push(column(
                        find_column(table.schema(), name).at(table.name())?,
                        alias,
                    ));
                }
                Item::Constant(literal, alias) => outputs.push(Output {
                    name: alias
                        .clone()
                        .unwrap_or_else(|| format!("_c{}", outputs.len())),
                    term: Term::Constant(literal),
                }),
            }
        }
        Ok(Query {
            table,
            limit: select.limit,
            outputs,
        })
    }

    /// The rows of a query under other outputs. A constant takes the type that comes with it, if any.
    pub(super) fn rows_of(
        &self,
        query: Query,
        outputs: Vec<(Output, Option<&Type>)>,
    ) -> Result<Table> {
        let constants = Constants::new(&self.load.table.zone);
        let mut names = std::collections::HashSet::new();
        let column = |(Output { name, term }, ty): (Output, Option<&Type>)| {
            if !names.insert(name.clone()) {
                let message =
                    format!("two columns are called `{name}`; give one another name with AS");
                return Err(Error::usage(message));
            }
            let (ty, selected) = match term {
                Term::Column(at) => (
                    query.table.schema().fields[at].ty.clone(),
                    Selected::Column(at),
                ),
                Term::Constant(literal) => {
                    let ty = ty.cloned().map_or_else(|| type_of(literal), Ok)?;
                    let value = constants
                        .value(literal, &ty)
                        .at(format_args!("column `{name}`"))?;
                    (ty, Selected::Constant(value))
                }
            };
            Ok((Field::new(name, ty), selected))
        };
        let columns = outputs.into_iter().map(column).collect::<Result<_>>()?;
        query.table.select(columns, query.limit)
    }

    /// Opens what is in quotes, which is never a table's name.
    pub(super) fn open_path(&self, path: &str, options: &TableOptions) -> Result<Table> {
        let location = Location::parse(path, &options.settings)?;
        match path == "-" || is_glob(path) || location.is_stream() {
            true => Table::open(path, options, &self.runtime),
            false => Table::open_target(&Target::Path(location), options, &self.runtime),
        }
    }
}
