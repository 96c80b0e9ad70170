//! A comparison as text for a terminal.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use super::drift_lines;
use super::phrases::{assignments, cell, cell_text, differing};
use super::text::{WIDTH, clipped, counted, grouped, padded, printable, widest, wrapped};
use crate::diff::{Cells, ChangedCell, ColumnReport, Pattern, Report};

/// The most columns and partitions that are listed. The JSON has them all.
const LISTED: usize = 20;

impl Report {
    fn tables(&self) -> String {
        let tables = [("left   ", &self.left), ("right  ", &self.right)];
        let counts = tables.map(|(_, table)| counted(table.rows, "row"));
        let count_width = widest(&counts, WIDTH);
        let name_width = widest(
            tables.map(|(_, table)| &table.name),
            WIDTH - 9 - count_width,
        );
        let mut text = String::new();
        for ((label, table), count) in tables.into_iter().zip(counts) {
            text += &format!(
                "{label}{}  {count:>count_width$}\n",
                padded(&last_part(&table.name, name_width), name_width)
            );
            table
                .remarks()
                .iter()
                .for_each(|remark| text += &wrapped("       ", remark));
        }
        let same = format!(
            "{} {} the same",
            counted(self.rows.same, "row"),
            if self.rows.same == 1 { "is" } else { "are" }
        );
        text + &wrapped("key    ", &format!("{}; {same}", self.key_phrase()))
    }

    fn columns(&self) -> String {
        let columns = &self.columns[..self.columns.len().min(LISTED)];
        let pattern = |column: &ColumnReport| {
            column
                .pattern
                .as_ref()
                .map(Pattern::phrase)
                .unwrap_or_default()
        };
        let names = widest(columns.iter().map(|column| &column.name), 26).max(4);
        let counts = widest(columns.iter().map(|column| grouped(column.changed)), WIDTH).max(7);
        let patterns = widest(columns.iter().map(pattern), 32).max(7);
        let line = |name: &str, count: &str, pattern: &str| {
            format!(
                "{}  {count:>counts$}  {}  ",
                padded(name, names + 2),
                padded(pattern, patterns)
            )
        };

        let mut text = String::new();
        if let Some(inferred) = &self.inferred_key {
            text += &wrapped("", &inferred.phrase());
        }
        let has_examples = columns.iter().any(|column| !column.examples.is_empty());
        text += &ended(
            line("Column", "changed", "pattern") + if has_examples { "example" } else { "" },
        );
        for column in columns {
            let start = line(
                &format!("  {}", column.name),
                &grouped(column.changed),
                &pattern(column),
            );
            text += &match column.examples.first().map(|cell| change(cell, usize::MAX)) {
                Some(example) if start.width() + example.width() > WIDTH => {
                    ended(start) + &format!("    {}\n", change(&column.examples[0], WIDTH - 4))
                }
                example => ended(start + &example.unwrap_or_default()),
            };
        }
        text += &more(self.columns.len(), columns.len());
        let advice = columns.iter().filter_map(|column| {
            Some(format!(
                "{}: {}",
                column.name,
                column.pattern.as_ref()?.advice()?
            ))
        });
        advice.enumerate().fold(text, |text, (at, advice)| {
            text + &wrapped(if at == 0 { "Hint  " } else { "      " }, &advice)
        })
    }

    fn partitions(&self) -> String {
        let listed = &self.partitions[..self.partitions.len().min(LISTED)];
        let (count, total) = (self.partitions.len(), self.compared.partitions.len());
        let width = widest(listed.iter().map(|partition| &partition.name), 40);
        let mut text = format!(
            "Partitions  {} of {} differ\n",
            grouped(count as u64),
            grouped(total.max(count) as u64)
        );
        for partition in listed {
            let counts = differing([partition.changed, partition.left_only, partition.right_only]);
            text += &wrapped(&format!("  {}  ", padded(&partition.name, width)), &counts);
        }
        text + &more(count, listed.len())
    }

    fn duplicates(&self) -> String {
        let sides = [("left ", &self.left), ("right", &self.right)].into_iter();
        let keys = sides.flat_map(|(side, table)| {
            table
                .duplicate_examples
                .iter()
                .map(move |duplicate| (side, duplicate))
        });
        let lines = keys.map(|(side, duplicate)| {
            format!(
                "  {side}  {}  {}",
                counted(duplicate.rows, "row"),
                assignments(&duplicate.key)
            )
        });
        let lines: String = lines.map(|line| clipped(&line, WIDTH) + "\n").collect();
        if lines.is_empty() {
            lines
        } else {
            format!("Duplicate keys\n{lines}")
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |is_shown: bool, section: &dyn Fn() -> String| {
            is_shown.then(section).unwrap_or_default()
        };
        let sections = [
            wrapped(&format!("{}  ", self.verdict()), &self.summary()),
            self.tables(),
            shown(!self.schema.is_empty(), &|| drift_lines(&self.schema)),
            shown(!self.columns.is_empty(), &|| self.columns()),
            shown(!self.partitions.is_empty(), &|| self.partitions()),
            only("left", &self.examples.left_only, self.rows.left_only),
            only("right", &self.examples.right_only, self.rows.right_only),
            self.duplicates(),
            wrapped("", &self.scope()),
        ];
        out.write_str(
            &sections
                .into_iter()
                .filter(|section| !section.is_empty())
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }
}

/// A whole line, without the padding at its end.
fn ended(line: String) -> String {
    format!("{}\n", line.trim_end())
}

fn more(total: usize, listed: usize) -> String {
    if total > listed {
        format!(
            "  and {} more (see --json)\n",
            grouped((total - listed) as u64)
        )
    } else {
        String::new()
    }
}

/// The end of a long name, which is where two paths differ.
fn last_part(name: &str, width: usize) -> String {
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    reversed(&clipped(&reversed(&printable(name)), width))
}

/// A key and both values in `width` columns. Long values start near where they part.
fn change(cell: &ChangedCell, width: usize) -> String {
    let mut values = [&cell.left, &cell.right].map(|value| printable(&cell_text(value)));
    let key = printable(&assignments(&cell.key));
    let needed = values[0].width() + values[1].width() + 6;
    let key = clipped(&key, width.saturating_sub(needed).max(width / 3));
    let room = (width - key.width() - 6) / 2;
    if key.width() + needed > width {
        let shared = values[0]
            .chars()
            .zip(values[1].chars())
            .take_while(|(left, right)| left == right)
            .count();
        let skipped = if shared + 4 > room {
            shared - room / 4
        } else {
            0
        };
        let rest = |value: &String| value.chars().skip(skipped).collect::<String>();
        values = values.each_ref().map(|value| {
            clipped(
                &format!("{}{}", if skipped > 0 { "…" } else { "" }, rest(value)),
                room,
            )
        });
    }
    format!("{key}  {} -> {}", values[0], values[1])
}

/// Rows that one side lacks, with as many of their columns as fit.
fn only(side: &str, rows: &[Cells], total: u64) -> String {
    let Some(first) = rows.first() else {
        return String::new();
    };
    let mut lines = vec![String::new(); rows.len() + 1];
    for name in first.keys() {
        let cells: Vec<String> = [name.clone()]
            .into_iter()
            .chain(rows.iter().map(|row| cell_text(cell(row, name))))
            .collect();
        let width = widest(&cells, 30);
        if lines[0].width() + 2 + width > WIDTH - 3 {
            lines[0] += "  …";
            break;
        }
        lines
            .iter_mut()
            .zip(&cells)
            .for_each(|(line, cell)| *line += &format!("  {}", padded(cell, width)));
    }
    let heading = match rows.len() as u64 {
        shown if shown < total => format!("Only in {side}  {shown} of {}\n", grouped(total)),
        _ => format!("Only in {side}\n"),
    };
    lines
        .into_iter()
        .fold(heading, |text, line| text + &ended(line))
}
