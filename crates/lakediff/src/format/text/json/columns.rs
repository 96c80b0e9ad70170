//! Cuts lines into a column of tokens for each key.
//!
//! Programs write the same keys in the same order on line after line, though they may leave some
//! out. So a few lines at a time are read a key at a time, in the order that earlier lines had: the
//! key is compared as it was written, and no line has to wait for the one before it. Whatever that
//! leaves of a line is then parsed in full, and teaches the order more keys.

use std::borrow::Cow;
use std::ops::Range;

use super::keys::{Keys, repeated};
use super::lead::Lead;
use super::parse::{self, Parser, after_spaces, take};
use super::tape::{Json, Tape, Token};
use crate::format::text::lines::lines;
use crate::format::text::scan::Fault;
use crate::limits::{MAX_COLUMNS, MAX_NESTING};

/// The lines that are read together. They fit the processor's first cache.
const GROUP: usize = 48;
/// The lines of a group that the order learns from.
const TEACHERS: usize = 2;
/// A key stays in the order if one in so many lines of a piece has it there.
const RARE: usize = 32;

/// The values of a piece, under the keys of all the pieces so far.
#[derive(Default)]
pub struct Columns {
    pub keys: Keys,
    /// One for each key.
    pub columns: Vec<Column>,
    order: Vec<Expected>,
    parser: Parser,
}

/// The values of one key.
#[derive(Default)]
pub struct Column {
    /// One for each row, if the key is in the order.
    tokens: Vec<Token>,
    /// The other values, and their rows. So a rare key takes no room in the rows that lack it.
    strays: Vec<(usize, Token)>,
    is_expected: bool,
}

/// A key in the order.
struct Expected {
    lead: Lead,
    column: usize,
    /// The lines of this piece that had it there.
    found: usize,
}

/// A line that is being read.
struct Line {
    place: Range<usize>,
    /// The end of the last value, or the start of the line.
    done: usize,
    /// Where the next key starts if the line is written as usual, or else the end of the line.
    next: usize,
}

impl Columns {
    pub fn tape(&self) -> &Tape {
        &self.parser.tape
    }

    /// Takes the finished lines that start before `stop`, and gives the position after them.
    pub fn cut(&mut self, text: &[u8], stop: usize, starts: &mut Vec<u32>) -> Result<usize, Fault> {
        self.parser.tape.clear();
        for column in &mut self.columns {
            column.tokens.clear();
            column.strays.clear();
        }
        let (mut used, mut group) = (0, Vec::with_capacity(GROUP));
        let mut lines = lines(text, stop).filter_map(|(place, next)| {
            used = next;
            (!text[place.clone()].trim_ascii_start().is_empty()).then(|| Line::new(text, place))
        });
        loop {
            group.clear();
            group.extend(lines.by_ref().take(GROUP));
            if group.is_empty() {
                break;
            }
            self.read_group(text, &mut group, starts.len())?;
            starts.extend(group.iter().map(|line| line.place.start as u32));
        }
        self.order.retain_mut(|expected| {
            let stays = std::mem::take(&mut expected.found) * RARE >= starts.len();
            self.columns[expected.column].is_expected = stays;
            stays
        });
        Ok(used)
    }

    fn read_group(
        &mut self,
        text: &[u8],
        lines: &mut [Line],
        first_row: usize,
    ) -> Result<(), Fault> {
        for expected in &mut self.order {
            let tokens = &mut self.columns[expected.column].tokens;
            tokens.resize(first_row + lines.len(), Token::MISSING);
            let tokens = &mut tokens[first_row..];
            expected.found += read_key(&mut self.parser, text, &expected.lead, lines, tokens);
        }
        let mut teachers = TEACHERS;
        for (row, line) in (first_row..).zip(lines) {
            let is_closed =
                line.done > line.place.start && text[line.done..line.place.end] == *b"}";
            if !is_closed {
                self.finish(text, line, row, teachers > 0)?;
                teachers = teachers.saturating_sub(1);
            }
        }
        Ok(())
    }

    /// Parses the rest of a line.
    fn finish(&mut self, text: &[u8], line: &Line, row: usize, teaches: bool) -> Result<(), Fault> {
        let (start, mut at, mut expected) = (line.place.start, line.done, 0);
        let has_row = |key: &Expected| self.columns[key.column].has(row);
        let mut learned_at = teaches.then(|| {
            self.order
                .iter()
                .rposition(has_row)
                .map_or(0, |last| last + 1)
        });
        self.parser.reached = 0;
        while let Some(opened) = take(text, if at == start { b'{' } else { b',' }, at)
            && let Some((key, colon)) = parse::key(text, opened)
        {
            let value = after_spaces(text, colon);
            let Some((token, end)) = self.parser.value(text, value, 1) else {
                return Err(self.malformed(text, start, value));
            };
            let name = Json {
                text,
                tape: self.tape(),
            }
            .content(&key)
            .into_owned();
            let position = self.keys.find(&name, expected).unwrap_or_else(|| {
                self.columns.push(Column::default());
                self.keys.add(&name)
            });
            if position >= MAX_COLUMNS {
                return Err(Fault::new(start, too_wide()));
            } else if self.columns[position].has(row) {
                return Err(repeated(start, &name));
            }
            self.columns[position].put(row, token);
            if let Some(place) = learned_at {
                let written = &text[key.place().start - 1..value];
                learned_at = Some(self.learn(position, written, place));
            }
            (at, expected) = (end, position + 1);
        }
        let opened = match at == start {
            true => take(text, b'{', at),
            false => Some(at),
        };
        match opened.and_then(|at| take(text, b'}', at)) {
            Some(end) if after_spaces(text, end) == line.place.end => Ok(()),
            end => Err(self.malformed(text, start, end.unwrap_or(at))),
        }
    }

    /// Puts a key at `place` in the order, unless it has a later one. Gives the place after it.
    fn learn(&mut self, column: usize, written: &[u8], mut place: usize) -> usize {
        let mut found = 0;
        if std::mem::replace(&mut self.columns[column].is_expected, true) {
            let old = self.order.iter().position(|key| key.column == column);
            let old = old.expect("an expected key is in the order");
            found = self.order.remove(old).found;
            place = old.max(place.saturating_sub(1));
        }
        let lead = Lead::new(written);
        self.order.insert(
            place,
            Expected {
                lead,
                column,
                found,
            },
        );
        place + 1
    }

    #[cold]
    fn malformed(&self, text: &[u8], start: usize, at: usize) -> Fault {
        let byte = self.parser.reached.max(at) - start + 1;
        let filter = take(text, b'[', start).map_or(".", |_| "'.[]'");
        let problem = format!(
            "it is not one JSON object, at most {MAX_NESTING} levels deep (see its byte {byte}); \
             the file may be truncated, or need `jq -c {filter}` to put each object on a line"
        );
        Fault::new(start, problem)
    }
}

/// Takes the value of one key from each of the lines that have it next, and counts those.
#[inline(never)]
fn read_key(
    parser: &mut Parser,
    text: &[u8],
    lead: &Lead,
    lines: &mut [Line],
    tokens: &mut [Token],
) -> usize {
    let mut missed = 0;
    for (line, slot) in lines.iter_mut().zip(tokens) {
        if let Some(value) = lead.end(text, line.next)
            && let Some((token, end)) = parser.value(text, value, 1)
        {
            *slot = token;
            line.pass(text, end, b',');
        } else {
            missed += 1;
        }
    }
    lines.len() - missed
}

/// Why a file with too many keys is refused.
pub fn too_wide() -> String {
    format!("its rows have more than {MAX_COLUMNS} different keys")
}

impl Line {
    #[inline]
    fn new(text: &[u8], place: Range<usize>) -> Self {
        let mut line = Self {
            done: 0,
            next: 0,
            place,
        };
        line.pass(text, line.place.start, b'{');
        line
    }

    /// Moves on to `done`, where `opener` has to stand for a key to follow.
    #[inline(always)]
    fn pass(&mut self, text: &[u8], done: usize, opener: u8) {
        self.done = done;
        self.next = match text[done..] {
            [byte, after, ..] if byte == opener => done + 1 + usize::from(after == b' '),
            _ => self.place.end,
        };
    }
}

impl Column {
    /// Its values in no order, and perhaps some NULLs.
    pub fn values(&self) -> impl Iterator<Item = &Token> {
        let strays = self.strays.iter().map(|(_, token)| token);
        self.tokens.iter().chain(strays)
    }

    /// A token for each of the piece's `rows`.
    pub fn dense(&self, rows: usize) -> Cow<'_, [Token]> {
        let mut dense = Cow::Borrowed(&self.tokens[..]);
        if dense.len() < rows {
            dense.to_mut().resize(rows, Token::MISSING);
        }
        for &(row, token) in &self.strays {
            dense.to_mut()[row] = token;
        }
        dense
    }

    /// Whether `row`, which is the last that was parsed in full, has a value yet.
    fn has(&self, row: usize) -> bool {
        match self.tokens.get(row) {
            Some(token) => !token.is_missing(),
            None => self.strays.last().is_some_and(|last| last.0 == row),
        }
    }

    fn put(&mut self, row: usize, token: Token) {
        match self.tokens.get_mut(row) {
            Some(slot) => *slot = token,
            None => self.strays.push((row, token)),
        }
    }
}
