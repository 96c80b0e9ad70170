//! The words for a comparison's result, which the terminal and the page share.

use serde_json::Value as Json;

use super::text::{counted, grouped};
use crate::diff::{Cells, InferredKey, Pattern, Report, TableReport};
use crate::options::shell_word;

impl Report {
    /// `EQUAL` or `DIFFERENT`.
    pub fn verdict(&self) -> &'static str {
        if self.equal { "EQUAL" } else { "DIFFERENT" }
    }

    /// What differs, in one phrase.
    pub fn summary(&self) -> String {
        let rows = match self.rows.differing() {
            0 if self.equal => counted(self.rows.same, "row"),
            0 => "no row differs".to_owned(),
            _ => differing([self.rows.changed, self.rows.left_only, self.rows.right_only]),
        };
        let drift =
            (!self.schema.is_empty()).then(|| counted(self.schema.len() as u64, "schema change"));
        let passed = (self.passed && !self.equal).then(|| "within --max-diff".to_owned());
        [Some(rows), drift, passed]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("; ")
    }

    /// What was compared, and how exactly.
    pub fn scope(&self) -> String {
        let compared = &self.compared;
        let rows = if compared.options.iter().any(|flag| flag == "--distinct") {
            "distinct row"
        } else {
            "row"
        };
        let manner = match compared.relaxations.as_slice() {
            [] => "exactly".to_owned(),
            flags => format!("relaxed by {}", flags.join(", ")),
        };
        let mut scope = format!(
            "Compared every {rows} in {}, {manner}.",
            counted(compared.columns.len() as u64, "column")
        );
        if !compared.ignored.is_empty() {
            scope += &format!(" Ignored: {}.", compared.ignored.join(", "));
        }
        scope
    }

    /// The key, and whether it is unique.
    pub(super) fn key_phrase(&self) -> String {
        let repeats = [("left", &self.left), ("right", &self.right)]
            .into_iter()
            .filter(|(_, table)| table.duplicate_keys > 0);
        let repeats: Vec<_> = repeats
            .map(|(side, table)| {
                format!(
                    "{} in {side}",
                    counted(table.duplicate_keys, "duplicate key")
                )
            })
            .collect();
        match (self.key.join(", "), repeats.join(", ")) {
            (key, _) if key.is_empty() => "none".to_owned(),
            (key, repeats) if repeats.is_empty() => format!("{key}, unique in both"),
            (key, repeats) => format!("{key}, with {repeats}"),
        }
    }
}

impl TableReport {
    /// What a reader of the report should know about how this table was read.
    pub fn remarks(&self) -> Vec<String> {
        let flaws = [
            (
                self.malformed_cells,
                "malformed cell",
                ", NULL to Hive, compared as written",
            ),
            (
                self.surplus_rows,
                "row",
                " with surplus fields, which Hive drops, compared as written",
            ),
        ];
        let flaws = flaws
            .into_iter()
            .filter(|(count, ..)| *count > 0)
            .map(|(count, noun, rest)| counted(count, noun) + rest);
        let filter = self
            .r#where
            .iter()
            .map(|predicate| format!("where {predicate}"));
        filter
            .chain(self.notes.iter().cloned())
            .chain(flaws)
            .collect()
    }
}

impl InferredKey {
    /// What the inferred columns rest on, and how to confirm them.
    pub(super) fn phrase(&self) -> String {
        let sample = if self.sampled { "a sample of " } else { "" };
        let (pairs, key) = (
            counted(self.pairs, "pair"),
            shell_word(&self.columns.join(",")),
        );
        format!("Inferred from {sample}{pairs} of differing rows. To confirm, use -k {key}")
    }
}

impl Pattern {
    /// The pattern, with its share unless it holds for every value.
    pub fn phrase(&self) -> String {
        match self.share < 1.0 {
            true => format!("{}% {}", (self.share * 100.0).floor(), self.description),
            false if self.description.starts_with(['+', '-']) => {
                format!("all {}", self.description)
            }
            false => self.description.clone(),
        }
    }

    /// Its likely cause, and the flag that would accept it.
    pub fn advice(&self) -> Option<String> {
        let parts: Vec<_> = self
            .hint
            .iter()
            .cloned()
            .chain(
                self.flag
                    .iter()
                    .map(|flag| format!("accept it with {flag}")),
            )
            .collect();
        (!parts.is_empty()).then(|| parts.join("; "))
    }
}

/// The counts of changed, left-only and right-only rows that are not zero.
pub(super) fn differing(counts: [u64; 3]) -> String {
    let labelled = counts
        .into_iter()
        .zip(["changed", "only in left", "only in right"])
        .filter(|(count, _)| *count > 0);
    labelled
        .map(|(count, label)| format!("{} {label}", grouped(count)))
        .collect::<Vec<_>>()
        .join(", ")
}

/// A value as text. A string is quoted where it could pass for NULL, or has spaces that do not show.
pub(super) fn cell_text(cell: &Json) -> String {
    match cell {
        Json::Null => "NULL".to_owned(),
        Json::String(text) if text.is_empty() || text == "NULL" || text.trim() != text => {
            format!("'{text}'")
        }
        Json::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// A cell of an example row. A saved result that was damaged may lack it.
pub(super) fn cell<'a>(row: &'a Cells, name: &str) -> &'a Json {
    row.get(name).unwrap_or(&Json::Null)
}

pub(super) fn assignments(cells: &Cells) -> String {
    cells
        .iter()
        .map(|(name, cell)| format!("{name}={}", cell_text(cell)))
        .collect::<Vec<_>>()
        .join(" ")
}
