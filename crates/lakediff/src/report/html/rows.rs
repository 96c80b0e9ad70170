//! The parts of a comparison's page that show rows.

use maud::{Markup, html};
use serde_json::Value as Json;

use crate::diff::{Cells, ChangedCell, Report};
use crate::report::phrases::{assignments, cell, cell_text};
use crate::report::text::{clipped, grouped, printable};

/// The most of one value that the page holds.
const LONGEST: usize = 2000;

fn value(cell: &Json) -> Markup {
    html! { span.null[cell.is_null()] { (clipped(&cell_text(cell), LONGEST)) } }
}

fn heading(title: &str, shown: usize, total: u64) -> Markup {
    html! { h2 { (title) " " small { @if (shown as u64) < total { (shown) " of " } (grouped(total)) } } }
}

/// A key, and a value before and after.
pub fn change(cell: &ChangedCell) -> Markup {
    html! {
        code { del { (value(&cell.left)) } " → " ins { (value(&cell.right)) } }
        div.quiet { (clipped(&assignments(&cell.key), LONGEST)) }
    }
}

/// Changed rows. A column that differs in any of them shows both sides, next to the key.
pub fn changed(report: &Report) -> Markup {
    let rows = &report.examples.changed;
    let Some(first) = rows.first() else {
        return html! {};
    };
    let others = first
        .left
        .keys()
        .filter(|name| !first.key.contains_key(*name));
    let (differing, same): (Vec<_>, Vec<_>) =
        others.partition(|name| rows.iter().any(|row| row.columns.contains(name)));
    html! {
        section {
            (heading("Changed rows", rows.len(), report.rows.changed))
            div.scroll { table.rows {
                tr {
                    @for name in first.key.keys() { th { (printable(name)) } }
                    @for name in &differing { @for side in ["left", "right"] { th { (printable(name)) " " small { (side) } } } }
                    @for name in &same { th { (printable(name)) } }
                }
                @for row in rows {
                    tr data-search {
                        @for cell in row.key.values() { th { (value(cell)) } }
                        @for &name in &differing {
                            @if row.columns.contains(name) {
                                td { del { (value(cell(&row.left, name))) } }
                                td { ins { (value(cell(&row.right, name))) } }
                            } @else {
                                td.quiet { (value(cell(&row.left, name))) }
                                td.quiet { (value(cell(&row.right, name))) }
                            }
                        }
                        @for &name in &same { td.quiet { (value(cell(&row.left, name))) } }
                    }
                }
            } }
        }
    }
}

/// Rows that one side lacks.
pub fn only(side: &str, rows: &[Cells], total: u64) -> Markup {
    html! {
        @if let Some(first) = rows.first() {
            section {
                (heading(&format!("Only in {side}"), rows.len(), total))
                div.scroll { table.rows {
                    tr { @for name in first.keys() { th { (printable(name)) } } }
                    @for row in rows { tr data-search { @for cell in row.values() { td { (value(cell)) } } } }
                } }
            }
        }
    }
}

/// Keys that a side has more than once.
pub fn duplicates(report: &Report) -> Markup {
    html! {
        @for (side, table) in [("left", &report.left), ("right", &report.right)] {
            @if !table.duplicate_examples.is_empty() {
                section {
                    (heading(&format!("Duplicate keys in {side}"), table.duplicate_examples.len(), table.duplicate_keys))
                    div.scroll { table.rows {
                        @for duplicate in &table.duplicate_examples {
                            tr data-search { td { (clipped(&assignments(&duplicate.key), LONGEST)) } td { (grouped(duplicate.rows)) " rows" } }
                        }
                    } }
                }
            }
        }
    }
}
