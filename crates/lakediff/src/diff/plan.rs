//! Which columns of two tables are compared, and in which forms.

use std::sync::Arc;

use super::DiffOptions;
use super::json::mixed_against_strings;
use super::preview::Preview;
use crate::schema::{Matching, match_keyed};
use crate::table::Table;
use crate::value::{Form, Forms, Inference, Pair, Side, Type, Zone};
use crate::{Error, Result, Runtime};

/// A compared column.
#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    /// Its position in each table.
    pub position: [usize; 2],
    pub form: Form,
}

/// Two tables, and what is compared of them.
#[derive(Clone)]
pub struct Plan {
    pub tables: [Arc<Table>; 2],
    /// The compared columns, those of the key first.
    pub columns: Vec<Column>,
    /// How many of the first columns are the key.
    pub key: usize,
    /// Whether the fields after the last column of Hive text are compared.
    pub compares_surplus: bool,
    /// Whether copies of a row count once.
    pub distinct: bool,
    /// Whether to look for patterns and for a likely key.
    pub explains: bool,
    /// The stored bytes that may be read again, with all their columns, just to look at some rows.
    pub cheap_bytes: u64,
    /// Some rows of the left table, where `tables` hold only those that differ.
    pub ordinary: Option<Arc<Table>>,
    pub(super) preview: Arc<Preview>,
}

impl Plan {
    /// Matches the columns by name. The [`Matching`] tells what was left out, and the drift.
    pub fn new(
        tables: [Arc<Table>; 2],
        options: &DiffOptions,
        zone: &Zone,
        runtime: &Runtime,
    ) -> Result<(Self, Matching)> {
        Self::with_inference(tables, options, zone, runtime, infer_types)
    }

    /// Like [`new`](Self::new), with another way to find the types of pairs of text columns.
    pub(super) fn with_inference(
        tables: [Arc<Table>; 2],
        options: &DiffOptions,
        zone: &Zone,
        runtime: &Runtime,
        infer_types: impl FnOnce(&[Arc<Table>; 2], &[&Pair]) -> Result<Vec<Type>>,
    ) -> Result<(Self, Matching)> {
        let relaxations = &options.relaxations;
        if relaxations.has_tolerance() && options.key.is_empty() {
            return Err(Error::usage(
                "--abs-tol and --rel-tol need --key, to tell which rows to hold together; without a key, use --round",
            ));
        }
        let schemas = tables.each_ref().map(|table| table.schema());
        let mut matching = match_keyed(schemas[0], schemas[1], &options.matching, &options.key)?;
        let is_json = tables.each_ref().map(|table| table.has_json_types());
        matching
            .changes
            .retain(|change| !change.is_owed_to_json(is_json));
        let hidden = mixed_against_strings(&tables, &matching.pairs);
        matching.changes.extend(hidden);
        if matching.pairs.is_empty() {
            return Err(Error::usage(
                "the tables have no column in common; pair columns with --rename, or name them with --schema",
            ));
        }
        let values = (0..matching.pairs.len()).filter(|pair| !matching.key.contains(pair));
        let pairs: Vec<&Pair> = matching
            .key
            .iter()
            .copied()
            .chain(values)
            .map(|pair| &matching.pairs[pair])
            .collect();
        let types = |pair: &Pair| {
            [
                &schemas[0].fields[pair.left].ty,
                &schemas[1].fields[pair.right].ty,
            ]
        };

        let is_untyped = |pair: &&Pair| {
            relaxations.infer_types && types(pair).iter().all(|ty| matches!(ty, Type::Text(_)))
        };
        let untyped: Vec<&Pair> = pairs.iter().copied().filter(is_untyped).collect();
        let mut inferred = infer_types(&tables, &untyped)?.into_iter();

        let mut forms = Forms::new(relaxations, zone);
        let column = |pair: &&Pair| {
            let form = match is_untyped(pair).then(|| inferred.next()).flatten() {
                Some(ty) if !ty.is_string() && ty != Type::Null => {
                    forms.inferred(&pair.name, types(pair), &ty)
                }
                _ => forms.form(&pair.name, types(pair), Some(&pair.fields)),
            };
            Column {
                name: pair.name.clone(),
                position: [pair.left, pair.right],
                form,
            }
        };
        let columns = pairs.iter().map(column).collect();
        forms.finish()?;
        let compares_surplus = options.matching.columns.is_empty();
        Ok((
            Self {
                tables,
                columns,
                key: matching.key.len(),
                compares_surplus,
                distinct: options.distinct,
                explains: !options.no_explain,
                cheap_bytes: (runtime.memory() / 64).min(4 << 20),
                ordinary: None,
                preview: Arc::default(),
            },
            matching,
        ))
    }

    /// Every compared column, by its place in the plan.
    pub fn all(&self) -> Vec<usize> {
        (0..self.columns.len()).collect()
    }

    /// A guess at the memory that some compared columns of a row take.
    pub fn row_bytes(&self, side: Side, columns: &[usize]) -> u64 {
        /// How much larger than its stored bytes a row is taken to be.
        const EXPANSION: u64 = 5;
        let stored = self.tables[side]
            .splits()
            .iter()
            .map(|split| split.bytes / split.rows.unwrap_or(u64::MAX).max(1));
        let is_variable = |ty: &Type| ty.is_string() || ty.is_nested() || *ty == Type::Binary;
        let variable = match columns
            .iter()
            .any(|&column| is_variable(self.columns[column].form.stored(side)))
        {
            true => stored.max().unwrap_or(0).clamp(64, 1 << 20) * EXPANSION,
            false => 0,
        };
        24 + 16 * columns.len() as u64 + variable
    }

    /// The positions in one table of some compared columns.
    pub fn positions(&self, side: Side, columns: &[usize]) -> Vec<usize> {
        columns
            .iter()
            .map(|&column| self.columns[column].position[side])
            .collect()
    }
}

/// The type that holds all cells of each pair of text columns, from a pass over both tables.
fn infer_types(tables: &[Arc<Table>; 2], pairs: &[&Pair]) -> Result<Vec<Type>> {
    let (left, right): (Vec<_>, Vec<_>) = pairs.iter().map(|pair| (pair.left, pair.right)).unzip();
    let both = |(mut seen, other): (Inference, Inference)| {
        seen.merge(other);
        seen.finish()
    };
    Ok(tables[0]
        .infer(&left)?
        .into_iter()
        .zip(tables[1].infer(&right)?)
        .map(both)
        .collect())
}
