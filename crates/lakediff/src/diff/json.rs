//! Settles the types of the sides that are JSON Lines.

use std::sync::Arc;

use crate::format::Content;
use crate::schema::{Change, ChangeKind, Effect, MatchOptions, match_columns};
use crate::table::{Meeting, Other, Table, meetings};
use crate::value::{Pair, Schema, Side, Type};
use crate::{ErrorKind, Result};

/// The name in reports of the type of values of several kinds.
const MIXED: &str = "json";

/// Runs `work` on the tables as they have to be read to meet each other.
///
/// If their types were guessed and that goes wrong, it runs again with the types of all rows. Any
/// failure may be owed to the guess, such as that of a key which the first rows lack.
pub fn with_settled_types<T>(
    tables: [Table; 2],
    matching: &MatchOptions,
    work: impl Fn([Arc<Table>; 2]) -> Result<T>,
) -> Result<T> {
    let has_blank = tables.iter().any(Table::is_blank);
    let [left, right] = tables.map(|table| match has_blank {
        true => table.without_guess().map(|new| new.unwrap_or(table)),
        false => Ok(table),
    });
    let (left, right) = (left?, right?);
    let left = left.adopt_columns(right.schema())?;
    let right = right.adopt_columns(left.schema())?;
    let tables = [left, right].map(Arc::new);
    let attempt = |tables: [Arc<Table>; 2]| {
        let tables = meet(tables, matching)?;
        let result = work(tables.clone())?;
        tables.iter().try_for_each(|table| table.confirm_guess())?;
        Ok(result)
    };
    let result: Result<T> = attempt(tables.clone());
    let is_guessed = tables.iter().any(|table| table.is_guessed());
    match result {
        Err(error) if is_guessed && error.kind() != ErrorKind::Interrupted => {
            attempt(replaced(&tables, |side| tables[side].without_guess())?)
        }
        result => result,
    }
}

fn meet(tables: [Arc<Table>; 2], matching: &MatchOptions) -> Result<[Arc<Table>; 2]> {
    let renames = matching.only_renames();
    let pairs = |[left, right]: [&Schema; 2]| Ok(match_columns(left, right, &renames)?.pairs);
    replaced(&tables, |side| {
        let other = &tables[side.other()];
        let contents = other.json_contents();
        tables[side].meeting(side, other.schema(), Other::Compared(&contents), &pairs)
    })
}

/// Each table, or the `new` one for its side.
fn replaced(
    tables: &[Arc<Table>; 2],
    new: impl Fn(Side) -> Result<Option<Table>>,
) -> Result<[Arc<Table>; 2]> {
    let table =
        |side: Side| new(side).map(|new| new.map_or_else(|| tables[side].clone(), Arc::new));
    Ok([table(Side::Left)?, table(Side::Right)?])
}

/// The type differences that the schemas hide, since values of several kinds are read as strings.
pub fn mixed_against_strings(tables: &[Arc<Table>; 2], pairs: &[Pair]) -> Vec<Change> {
    let contents = tables.each_ref().map(|table| table.json_contents());
    if contents.iter().all(|places| places.is_empty()) {
        return Vec::new();
    }
    let change = |meeting: Meeting| {
        let content = |side: Side| contents[side].get(&meeting.places[side]);
        let is_mixed = Side::BOTH.map(|side| content(side) == Some(&Content::Mixed));
        let name = |side: Side| match is_mixed[side] {
            true => MIXED.to_owned(),
            false => Type::String.to_string(),
        };
        (is_mixed[0] != is_mixed[1] && meeting.types == [&Type::String; 2]).then(|| Change {
            kind: ChangeKind::Retyped,
            column: meeting.path,
            from: Some(name(Side::Left)),
            to: Some(name(Side::Right)),
            effect: Some(if is_mixed[0] {
                Effect::Lossy
            } else {
                Effect::Widening
            }),
        })
    };
    let schemas = tables.each_ref().map(|table| table.schema());
    let meetings = meetings(schemas, pairs).into_iter();
    meetings.filter_map(change).collect()
}
