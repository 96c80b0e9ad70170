//! Finds the delimiter of a CSV file, and the row that its table starts with.
//!
//! A wrong guess must not lose a row. So only lines above a header are ever passed over, and only
//! where something marks them as a title. In doubt the answer is an error that names the flag.

use super::sample::{Row, Sample, is_figure};
use super::syntax::Syntax;
use crate::format::ReadOptions;
use crate::format::options::character;
use crate::format::text::bitmask::ABSENT;
use crate::format::text::lines::first_line;
use crate::{Error, Result};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The rows that a delimiter is judged on.
const ROWS: usize = 100;
const MOST_TITLE_LINES: usize = 20;

/// Where and how the table is written.
pub struct Table {
    pub syntax: Syntax,
    /// The position of its header, or else of its first row.
    pub start: usize,
    /// The lines above the header, other than blank ones.
    pub title: Vec<String>,
}

/// Finds the table in the first `text` of a file.
pub fn find_table(text: &[u8], name: &str, options: &ReadOptions) -> Result<Table> {
    let quote = character("--quote", options.quote.as_deref(), Some(b'"'))?;
    let escape = character("--escape", options.escape.as_deref(), None)?;
    let escape = escape.filter(|_| escape != quote);
    let (announced, start) = announced_delimiter(text).unzip();
    let start = start.unwrap_or(0);
    let delimiters = match (&options.delimiter, announced) {
        (None, None) if name.ends_with(".tsv") && text.contains(&b'\t') => vec![b'\t'],
        (None, None) => DELIMITERS.to_vec(),
        (given, _) => {
            vec![character("--delimiter", given.as_deref(), announced)?.unwrap_or(ABSENT)]
        }
    };
    let samples_of = |wanted: &dyn Fn(&u8) -> bool| -> Vec<_> {
        (delimiters.iter().copied().filter(wanted))
            .filter(|&delimiter| ![quote, escape].contains(&Some(delimiter)))
            .map(|delimiter| {
                let syntax = Syntax {
                    delimiter,
                    quote,
                    escape,
                    padded: false,
                };
                sample(syntax, text, start, options)
            })
            .collect()
    };
    // Most files start with their header, and a table of many files should not try the others.
    let line = &text[start..][..first_line(&text[start..]).map_or(0, |(end, _)| end)];
    let mut samples = samples_of(&|delimiter| line.contains(delimiter));
    let has_header = samples.iter().any(starts_with_header);
    if !has_header {
        samples = samples_of(&|_| true);
    }
    let Some(fallback) = samples.first() else {
        return Err(Error::usage(
            "--delimiter must differ from --quote and --escape",
        ));
    };
    let at = |sample: &Sample, first: Option<Row>| Table {
        syntax: sample.syntax,
        start: first
            .filter(|_| !options.no_header)
            .map_or(start, |row| row.place().start),
        title: Vec::new(),
    };
    let seeks_title = !options.no_header && options.skip_rows.is_none();
    for sample in samples.iter().filter(|_| seeks_title && has_header) {
        let Some([first, header]) = two_headers(sample) else {
            continue;
        };
        let has_pause = |row: Row| row.line().windows(2).any(|pair| pair == b", ");
        return match has_pause(first) && !has_pause(header) {
            true => Ok(Table {
                title: vec![String::from_utf8_lossy(first.line()).into_owned()],
                ..at(sample, Some(header))
            }),
            false => Err(Error::usage(format!(
                "its first line is either a title or the header; pass --skip-rows {} for the one, or --skip-rows 0 for the other",
                header.index
            ))),
        };
    }
    if seeks_title && !has_header {
        let titled = samples
            .iter()
            .filter_map(|sample| Some((sample, header_below_title(sample)?)));
        if let Some((sample, header)) = titled.max_by_key(|(_, header)| header.width()) {
            if let Some(title) = title(sample, header) {
                return Ok(Table {
                    title,
                    ..at(sample, Some(header))
                });
            }
            if sample
                .rows(0)
                .next()
                .is_some_and(|first| first.width() == 1)
            {
                return Err(Error::usage(format!(
                    "its first line is either a title or the name of its only column; \
                     pass --skip-rows {} for the one, or --delimiter '' for the other",
                    header.index
                )));
            }
        }
    }
    Ok(match best_delimiter(&samples)? {
        Some(sample) => at(sample, sample.rows(0).find(|row| row.filled() > 0)),
        None if options.delimiter.is_some() || announced.is_some() => {
            at(fallback, fallback.rows(0).next())
        }
        None => {
            let mut table = at(fallback, fallback.rows(0).next());
            (table.syntax.delimiter, table.syntax.padded) = (ABSENT, false);
            table
        }
    })
}

/// The delimiter of a first line such as `sep=;`, which spreadsheets obey, and the line's length.
fn announced_delimiter(text: &[u8]) -> Option<(u8, usize)> {
    let (end, next) = first_line(text)?;
    match text[..end] {
        [b's', b'e', b'p', b'=', delimiter] | [b'"', b's', b'e', b'p', b'=', delimiter, b'"'] => {
            delimiter.is_ascii().then_some((delimiter, next))
        }
        _ => None,
    }
}

/// The first rows. Spaces belong to the delimiter if the header and all rows have one before each
/// bare field.
fn sample<'a>(syntax: Syntax, text: &'a [u8], start: usize, options: &ReadOptions) -> Sample<'a> {
    let plain = Sample::new(syntax, text, start, ROWS);
    let has_space = |cell: &[u8]| cell.starts_with(b" ");
    let is_spaced = |row: Row| row.stored().skip(1).any(has_space);
    if options.no_header || !plain.rows(0).take(MOST_TITLE_LINES).any(is_spaced) {
        return plain;
    }
    let padded = Sample::new(
        Syntax {
            padded: true,
            ..syntax
        },
        text,
        start,
        ROWS,
    );
    let fits = |cell: &[u8]| has_space(cell) || cell.is_empty() || syntax.is_quoted(cell);
    let mut full_rows = padded.rows(0).filter(|row| row.filled() > 1);
    let is_padded = padded.rows(0).all(|row| row.stored().skip(1).all(fits))
        && full_rows.next().is_some_and(is_spaced)
        && full_rows.next().is_some();
    drop(full_rows);
    match is_padded {
        true => padded,
        false => plain,
    }
}

/// How many of the rows from `first` on are as wide as it, and how many there are.
fn agreement(sample: &Sample, first: Row) -> (usize, usize) {
    let rows = sample.rows(first.index);
    let fits = |row: &Row| row.width() == first.width() || row.reach() == first.reach();
    (
        rows.clone().filter(fits).count(),
        rows.count() + usize::from(sample.is_broken),
    )
}

/// Whether the first row is as wide as the others, and leaves no doubt that it is a header.
fn starts_with_header(sample: &Sample) -> bool {
    sample.rows(0).next().is_some_and(|first| {
        let (fitting, all) = agreement(sample, first);
        first.filled() >= 2 && first.filled() * 2 > first.width() && fitting == all
    })
}

/// The first row and the next, if a blank line parts them, and the next is names above figures.
fn two_headers<'a>(sample: &'a Sample<'a>) -> Option<[Row<'a>; 2]> {
    let mut rows = sample.rows(0).filter(|row| row.filled() > 0).peekable();
    let (first, next) = (rows.next()?, rows.next()?);
    let has_figures =
        rows.peek().is_some() && rows.all(|row| row.cells().any(|cell| is_figure(&cell)));
    let is_parted = sample.rows(first.index + 1).next()?.index > first.index + 1;
    (is_parted && next.has_names() && has_figures).then_some([first, next])
}

/// The first row of names that is wider than all above it, and as wide as most below it.
fn header_below_title<'a>(sample: &'a Sample) -> Option<Row<'a>> {
    let mut rows = sample.rows(0).take(MOST_TITLE_LINES);
    let mut widest = rows.next()?.reach();
    for row in rows {
        let (fitting, all) = agreement(sample, row);
        if row.filled() > widest && fitting * 2 > all && row.has_names() {
            return Some(row);
        }
        let is_comment = row.line().starts_with(b"#");
        widest = widest.max(if is_comment { 0 } else { row.reach() });
    }
    None
}

/// The lines above `header`, if they cannot well be a header and rows themselves.
fn title(sample: &Sample, header: Row) -> Option<Vec<String>> {
    let above = sample.rows(0).take_while(|row| row.index < header.index);
    let lines: Vec<_> = above.filter(|row| row.filled() > 0).collect();
    let is_set_apart = lines
        .last()
        .is_none_or(|last| last.index + 1 < header.index);
    let is_prose = |row: &Row| {
        let words = row.line().split(|&byte| byte == b' ').count();
        row.line().starts_with(b"#") || (row.reach() == 1 && words > 2)
    };
    // A header stands out by having words where the rows below it have figures.
    let mut below = sample
        .rows(header.index + 1)
        .filter(|row| row.filled() > 1)
        .peekable();
    let has_figures =
        below.peek().is_some() && below.all(|row| row.cells().any(|cell| is_figure(&cell)));
    let is_narrow = lines
        .iter()
        .all(|row| row.reach() == 1 && !row.cells().any(|cell| is_figure(&cell)));
    let is_title = match lines.first() {
        None => true,
        Some(first) if first.has_names() && !is_prose(first) => is_set_apart && has_figures,
        Some(first) if is_set_apart => {
            is_prose(first) || first.line().contains(&b' ') || has_figures || header.filled() > 2
        }
        Some(_) => lines.iter().all(is_prose) || (is_narrow && has_figures),
    };
    let text = |row: &Row| String::from_utf8_lossy(row.line()).into_owned();
    is_title.then(|| lines.iter().map(text).collect())
}

/// Of the delimiters that the first row holds, the one that most rows agree on, and then the one
/// that gives most columns.
fn best_delimiter<'a>(samples: &'a [Sample<'a>]) -> Result<Option<&'a Sample<'a>>> {
    let score = |sample: &Sample| {
        let first = sample
            .rows(0)
            .find(|row| row.filled() > 0)
            .or(sample.rows(0).next());
        let first = first.filter(|first| first.width() > 1)?;
        let (fitting, all) = agreement(sample, first);
        Some((fitting * ROWS / all, first.width()))
    };
    let mut scored: Vec<_> = samples
        .iter()
        .filter_map(|sample| Some((score(sample)?, sample)))
        .collect();
    scored.sort_by_key(|&(score, _)| std::cmp::Reverse(score));
    match scored[..] {
        [(best, one), (second, other), ..] if best == second => {
            let [one, other] = [one, other].map(|sample| char::from(sample.syntax.delimiter));
            Err(Error::usage(format!(
                "both {one:?} and {other:?} could separate its fields; say which with --delimiter"
            )))
        }
        _ => Ok(scored.first().map(|&(_, sample)| sample)),
    }
}
