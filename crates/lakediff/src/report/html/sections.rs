//! The parts of a comparison's page that give counts.

use std::collections::HashMap;

use maud::{Markup, html};

use super::rows;
use crate::diff::{ColumnReport, Report};
use crate::report::drift::words;
use crate::report::phrases::differing;
use crate::report::text::{counted, grouped, printable};

/// Everything below the verdict.
pub fn all(report: &Report) -> Markup {
    html! {
        (overview(report))
        @if !report.columns.is_empty() { (columns(report)) }
        div.beside {
            @if !report.schema.is_empty() { (schema(report)) }
            @if !report.compared.partitions.is_empty() { (partitions(report)) }
        }
        (rows::changed(report))
        (rows::only("left", &report.examples.left_only, report.rows.left_only))
        (rows::only("right", &report.examples.right_only, report.rows.right_only))
        (rows::duplicates(report))
        footer.quiet {
            @for warning in &report.warnings { p { "Warning: " (printable(warning)) } }
            p { (printable(&report.scope())) " " code { (printable(&report.compared.options.join(" "))) } }
            p { "lakediff " (report.compared.version) ", " (report.compared.time) }
        }
    }
}

fn overview(report: &Report) -> Markup {
    let rows = report.rows;
    let parts = [
        ("same", "the same", rows.same),
        ("changed", "changed", rows.changed),
        ("left", "only in left", rows.left_only),
        ("right", "only in right", rows.right_only),
    ];
    html! {
        section {
            table.sides {
                @for (side, table) in [("left", &report.left), ("right", &report.right)] {
                    tr {
                        th { (side) }
                        td.wide {
                            code { (printable(&table.name)) }
                            @for remark in table.remarks() { div.quiet { (printable(&remark)) } }
                        }
                        td.number { (counted(table.rows, "row")) }
                    }
                }
                tr { th { "key" } td colspan="2" { (printable(&report.key_phrase())) } }
            }
            div.stack { @for (class, _, count) in parts { @if count > 0 { i class=(class) style={ "flex-grow:" (count) } {} } } }
            div.legend { @for (class, label, count) in parts { span { i class=(class) {} b { (grouped(count)) } " " (label) } } }
        }
    }
}

fn columns(report: &Report) -> Markup {
    let paired = report.inferred_key.as_ref().map_or(
        report.rows.same.saturating_add(report.rows.changed),
        |key| key.pairs,
    );
    let line = |column: &ColumnReport| {
        let share = 100.0 * column.changed as f64 / paired.max(1) as f64;
        html! {
            tr data-search {
                td { code { (printable(&column.name)) } }
                td.number { (grouped(column.changed)) }
                td title={ (format!("{share:.2}")) "% of the paired rows" } { div.bar { i style={ "width:" (format!("{share:.2}")) "%" } {} } }
                td {
                    @if let Some(pattern) = &column.pattern {
                        b { (printable(&pattern.phrase())) }
                        @if let Some(advice) = pattern.advice() { div.quiet { (printable(&advice)) } }
                    }
                }
                td { @if let Some(cell) = column.examples.first() { (rows::change(cell)) } }
            }
        }
    };
    html! {
        section {
            h2 { "Columns " small { (report.columns.len()) " of " (report.compared.columns.len()) " differ" } }
            @if let Some(key) = &report.inferred_key { p.quiet { (printable(&key.phrase())) } }
            div.scroll { table {
                tr { th { "column" } th.number { "changed" } th { "share of rows" } th { "pattern" } th { "example" } }
                @for column in &report.columns { (line(column)) }
            } }
        }
    }
}

fn schema(report: &Report) -> Markup {
    html! {
        section {
            h2 { "Schema" }
            table {
                @for change in &report.schema {
                    @let (sign, [what, remark]) = words(change);
                    tr data-search {
                        td { code { (sign) " " (printable(&change.column)) } }
                        td { (printable(&what)) }
                        td.quiet { (printable(&remark)) }
                    }
                }
            }
        }
    }
}

fn partitions(report: &Report) -> Markup {
    let differences = report.partitions.iter().map(|it| {
        (
            it.name.as_str(),
            differing([it.changed, it.left_only, it.right_only]),
        )
    });
    let differences: Vec<_> = differences.collect();
    let by_name: HashMap<_, _> = differences.iter().cloned().collect();
    let all = &report.compared.partitions;
    html! {
        section {
            h2 { "Partitions " small { (grouped(differences.len() as u64)) " of " (grouped(all.len() as u64)) " differ" } }
            div.map {
                @for name in all {
                    @let difference = by_name.get(name.as_str());
                    i.differs[difference.is_some()] title={ (printable(name)) ": " (difference.map_or("the same", String::as_str)) } {}
                }
            }
            div.scroll.short { table {
                @for (name, counts) in &differences { tr data-search { td { code { (printable(name)) } } td { (counts) } } }
            } }
        }
    }
}
