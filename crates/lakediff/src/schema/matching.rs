//! Which columns are compared with which.

use super::drift::{Change, changes};
use super::names::{Names, unknown};
use super::tree::Tree;
use crate::options::assignment;
use crate::value::Pair;
use crate::value::Schema;
use crate::{Context, Error, Result};

/// Which columns count, and which have changed their names.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Columns")]
pub struct MatchOptions {
    /// Leave out these columns: names, nested paths or globs, with commas between them
    #[arg(short, long, value_name = "COLS")]
    pub ignore: Vec<String>,
    /// Take only these columns: names, nested paths or globs
    #[arg(short, long, value_name = "COLS")]
    pub columns: Vec<String>,
    /// Pair two columns or fields that have different names; may be repeated
    #[arg(long, value_name = "LEFT=RIGHT", value_parser = assignment)]
    pub rename: Vec<(String, String)>,
}

impl MatchOptions {
    /// The options that pair the same columns, and leave none out.
    pub(crate) fn only_renames(&self) -> Self {
        Self {
            rename: self.rename.clone(),
            ..Self::default()
        }
    }
}

/// How the columns of two schemas correspond.
#[derive(Clone, Debug, Default)]
pub struct Matching {
    /// The columns to compare, in the left's order.
    pub pairs: Vec<Pair>,
    /// The positions in `pairs` of the key's columns, in the key's order.
    pub key: Vec<usize>,
    /// The paths of what `--ignore` left out.
    pub ignored: Vec<String>,
    /// How the right differs from the left, in all that is not left out.
    pub changes: Vec<Change>,
    pub warnings: Vec<String>,
}

/// Matches columns and struct fields by name, in any case and order.
///
/// ```
/// use lakediff::schema::{ChangeKind, MatchOptions, match_columns};
/// use lakediff::syntax::parse_columns;
///
/// let old = parse_columns("id INT, address STRUCT<city: STRING>")?;
/// let new = parse_columns("ID INT, address STRUCT<city: STRING, zip: INT>")?;
/// let changes = match_columns(&old, &new, &MatchOptions::default())?.changes;
/// assert_eq!((changes[0].kind, &*changes[0].column), (ChangeKind::Added, "address.zip"));
/// # Ok::<(), lakediff::Error>(())
/// ```
pub fn match_columns(left: &Schema, right: &Schema, options: &MatchOptions) -> Result<Matching> {
    match_keyed(left, right, options, &[])
}

/// Like [`match_columns`], with the values of `--key`.
///
/// A key's columns must be on both sides, and are compared whole whatever the options leave out.
pub fn match_keyed(
    left: &Schema,
    right: &Schema,
    options: &MatchOptions,
    key: &[String],
) -> Result<Matching> {
    let tree = Tree::new(left, right, &options.rename)?;
    let names = Names::new(&tree);
    let key = key_columns(&tree, &names, key).at("--key")?;
    let mut warnings = Vec::new();

    let mut counted = vec![options.columns.is_empty(); tree.nodes.len()];
    for pattern in names.split(&options.columns) {
        let ids = names.matching(pattern);
        if ids.is_empty() {
            return Err(unknown(pattern, &tree).at("--columns"));
        }
        ids.into_iter().for_each(|id| counted[id] = true);
    }
    let mut ignored = vec![false; tree.nodes.len()];
    for pattern in names.split(&options.ignore) {
        let ids = names.matching(pattern);
        if ids.is_empty() && !pattern.trim().is_empty() {
            warnings.push(format!("--ignore: {}", unknown(pattern, &tree)));
        }
        ids.into_iter().for_each(|id| ignored[id] = true);
    }

    // A field shares the fate of its struct, and a struct counts if any of its fields does.
    let mut in_key = vec![false; tree.nodes.len()];
    key.iter().for_each(|id| in_key[*id] = true);
    let mut left_out = Vec::new();
    for (id, node) in tree.nodes.iter().enumerate() {
        let inherits = |marks: &[bool]| node.parent.is_some_and(|parent| marks[parent]);
        in_key[id] |= inherits(&in_key);
        if ignored[id] && !inherits(&ignored) {
            match in_key[id] {
                true => warnings.push(format!(
                    "`{}` is in the key, so it is not ignored",
                    tree.path(id)
                )),
                false => left_out.push(tree.path(id)),
            }
        }
        ignored[id] = !in_key[id] && (ignored[id] || inherits(&ignored));
        counted[id] = !ignored[id] && (counted[id] || in_key[id] || inherits(&counted));
    }
    for (id, node) in tree.nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent {
            counted[parent] |= counted[id];
        }
    }

    let pairs = pairs(&tree, &tree.columns, &counted);
    // The left's columns are the first in the tree, so `pairs` is sorted by them.
    let position = |id: &usize| {
        let column = tree.columns.partition_point(|column| column < id);
        pairs.partition_point(|pair| pair.left < column)
    };
    Ok(Matching {
        key: key.iter().map(position).collect(),
        pairs,
        ignored: left_out,
        changes: changes(&tree, &counted, left, right),
        warnings,
    })
}

fn key_columns(tree: &Tree, names: &Names, key: &[String]) -> Result<Vec<usize>> {
    let ids = names.columns(key)?;
    match ids.iter().find(|id| tree.nodes[**id].both().is_none()) {
        None => Ok(ids),
        Some(&id) => Err(Error::usage(format_args!(
            "`{}` is only on the {}; if the other side has it under another name, pair the two \
             with --rename LEFT=RIGHT",
            tree.path(id),
            if tree.nodes[id].left.is_some() {
                "left"
            } else {
                "right"
            },
        ))),
    }
}

fn pairs(tree: &Tree, ids: &[usize], counted: &[bool]) -> Vec<Pair> {
    let pair = |id: &usize| {
        let node = &tree.nodes[*id];
        let (left, right) = node.both()?;
        Some(Pair {
            name: left.field.name.clone(),
            left: left.position,
            right: right.position,
            fields: pairs(tree, &node.children, counted),
        })
    };
    ids.iter()
        .filter(|id| counted[**id])
        .filter_map(pair)
        .collect()
}
