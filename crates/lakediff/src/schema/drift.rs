//! The ways in which a schema changes.

use serde::{Deserialize, Serialize};

use super::likely::likely_renames;
use super::tree::{Tree, is_untyped};
use crate::syntax::parse_type;
use crate::value::{Schema, Type, widen};

/// A kind of drift.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    /// Only the right side has it.
    Added,
    /// Only the left side has it.
    Removed,
    /// One was removed and one added, and they are likely the same. They are not compared.
    Renamed,
    Retyped,
    Reordered,
    Repartitioned,
}

/// What a change of type does to the old values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// The new type holds every value of the old one.
    Widening,
    Lossy,
}

/// One difference between an old schema, the left, and a new one, the right.
///
/// | kind | `from` | `to` |
/// |---|---|---|
/// | added, removed, retyped | the old type, if any | the new type, if any |
/// | renamed | the old path | the new path |
/// | reordered | the old position, from 1 | the new position |
/// | repartitioned | the old partition columns, if any | the new ones, if any |
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub kind: ChangeKind,
    /// The column, or the path of a field, such as `address.zip`.
    pub column: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// Set where the type changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
}

impl Change {
    /// Whether it leaves a column or field with nothing to be compared with.
    pub fn is_one_sided(&self) -> bool {
        matches!(
            self.kind,
            ChangeKind::Added | ChangeKind::Removed | ChangeKind::Renamed
        )
    }

    /// Whether it only says that JSON has fewer types, where just one of the sides `is_json`.
    pub fn is_owed_to_json(&self, is_json: [bool; 2]) -> bool {
        let types = [&self.from, &self.to].map(|ty| parse_type(ty.as_deref()?).ok());
        self.kind == ChangeKind::Retyped
            && match (is_json, types) {
                ([true, false], [Some(json), Some(other)])
                | ([false, true], [Some(other), Some(json)]) => is_json_of(&json, &other),
                _ => false,
            }
    }
}

/// Whether values of `ty` are written in JSON in a way that reads back as `json`.
fn is_json_of(json: &Type, ty: &Type) -> bool {
    match (json, ty) {
        (Type::Array(json), Type::Array(item)) => is_json_of(json, item),
        (Type::Map(_, json), Type::Map(_, value)) => is_json_of(json, value),
        (Type::Array(_), Type::Map(..)) | (Type::Struct(_), Type::Struct(_)) | (Type::Null, _) => {
            true
        }
        _ if json.same_as(ty) => true,
        (Type::String, Type::Decimal { .. }) => true,
        (Type::String, _) => {
            !(ty.is_number() || ty.is_nested() || matches!(ty, Type::Boolean | Type::Binary))
        }
        _ => json.is_number() && ty.is_number(),
    }
}

/// The drift among the nodes that count.
pub(super) fn changes(tree: &Tree, counted: &[bool], left: &Schema, right: &Schema) -> Vec<Change> {
    let mut changes = Vec::new();
    among(tree, &tree.columns, counted, &mut changes);
    changes.extend(repartition(tree, counted, left, right));
    changes
}

fn among(tree: &Tree, siblings: &[usize], counted: &[bool], changes: &mut Vec<Change>) {
    let ids: Vec<_> = siblings.iter().copied().filter(|id| counted[*id]).collect();
    let nodes: Vec<_> = ids.iter().map(|id| &tree.nodes[*id]).collect();
    let renames = likely_renames(&nodes);
    let order: Vec<_> = nodes
        .iter()
        .filter_map(|node| Some(node.both()?.1.position))
        .collect();
    let mut moved = out_of_order(&order).into_iter();
    for ((id, node), rename) in ids.iter().zip(&nodes).zip(renames) {
        let mut report = |kind, from, to, effect| {
            changes.push(Change {
                kind,
                column: tree.path(*id),
                from,
                to,
                effect,
            });
        };
        let ty = || Some(node.field().ty.to_string());
        match (node.left, node.right, rename) {
            (Some(left), Some(right), _) => {
                if let effect @ Some(_) = retype(&left.field.ty, &right.field.ty) {
                    report(
                        ChangeKind::Retyped,
                        ty(),
                        Some(right.field.ty.to_string()),
                        effect,
                    );
                }
                if moved.next() == Some(true) {
                    let [from, to] =
                        [left, right].map(|side| Some((side.position + 1).to_string()));
                    report(ChangeKind::Reordered, from, to, None);
                }
                among(tree, &node.children, counted, changes);
            }
            (Some(_), None, Some(new)) => {
                let [from, to] = [*id, ids[new]].map(|id| Some(tree.path(id)));
                report(ChangeKind::Renamed, from, to, None);
            }
            (Some(_), None, None) => report(ChangeKind::Removed, ty(), None, None),
            (None, _, None) => report(ChangeKind::Added, None, ty(), None),
            (None, _, Some(_)) => {}
        }
    }
}

/// How a type changed, apart from the fields of a struct, which have changes of their own.
fn retype(old: &Type, new: &Type) -> Option<Effect> {
    match (old, new) {
        (Type::Struct(_), Type::Struct(_)) => None,
        (Type::Array(old), Type::Array(new)) => retype(old, new),
        (Type::Map(old_key, old), Type::Map(new_key, new)) => {
            retype_whole(old_key, new_key).max(retype(old, new))
        }
        _ => retype_whole(old, new),
    }
}

pub(super) fn retype_whole(old: &Type, new: &Type) -> Option<Effect> {
    if is_untyped(old) || is_untyped(new) || old.same_as(new) {
        return None;
    }
    Some(match widen(old, new) {
        Some(wide) if wide.same_as(new) => Effect::Widening,
        _ => Effect::Lossy,
    })
}

/// Marks the fewest positions that must move for the rest to rise.
fn out_of_order(positions: &[usize]) -> Vec<bool> {
    // `ends[n]` is where the rising run of n + 1 positions with the lowest last one ends.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(positions.len());
    for (at, position) in positions.iter().enumerate() {
        let length = ends.partition_point(|end| positions[*end] < *position);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = at,
            None => ends.push(at),
        }
    }
    let mut moved = vec![true; positions.len()];
    for at in std::iter::successors(ends.last().copied(), |at| previous[*at]) {
        moved[at] = false;
    }
    moved
}

fn repartition(tree: &Tree, counted: &[bool], left: &Schema, right: &Schema) -> Option<Change> {
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for &id in tree.columns.iter().filter(|id| counted[**id]) {
        let node = &tree.nodes[id];
        for (side, schema, levels) in [(node.left, left, &mut old), (node.right, right, &mut new)] {
            if let Some(side) = side.filter(|side| side.position >= schema.data_fields().len()) {
                levels.push((side.position, id, &*side.field.name));
            }
        }
    }
    new.sort_unstable();
    let ids = |level| [&old, &new].map(|levels| levels.get(level).map(|(_, id, _)| *id));
    let [was, is] = (0..old.len().max(new.len()))
        .map(ids)
        .find(|[was, is]| was != is)?;
    let [from, to] = [old, new].map(|levels| {
        let names: Vec<_> = levels.into_iter().map(|(.., name)| name).collect();
        (!names.is_empty()).then(|| names.join(", "))
    });
    let column = tree.path(is.or(was)?);
    Some(Change {
        kind: ChangeKind::Repartitioned,
        column,
        from,
        to,
        effect: None,
    })
}
