//! Cuts lines into a column of tokens for each key.
//!
//! Programs write the same keys in the same order on line after line, though they may leave some
//! out. So a few lines at a time are read a key at a time, in the order that earlier lines had: the
//! key is compared as it was written, and no line has to wait for the one before it. Whatever that
//! leaves of a line is then parsed in full, and teaches the order more keys.

use std::borrow::Cow;
use std::ops::Range;

use super::keys::{Keys, repeated};
use super::lead::{self, GROUP, Head, Lead, PARKED};
use super::lexer::Lexer;
use super::lines::Lines;
use super::parse::Parser;
use super::shred::Shred;
use super::tape::{Json, Tape, Token};
use crate::format::text::scan::Fault;
use crate::lanes::Lanes;
use crate::limits::{MAX_COLUMNS, MAX_NESTING};

/// The lines of a group that the order learns from.
const TEACHERS: usize = 2;
/// A key stays in the order if one in so many lines of a piece has it there.
const RARE: usize = 32;

/// Why a read fails whose rows have other types than were guessed.
pub const WRONG_GUESS: &str = "its first rows do not show the types of all the others";

/// Says how the values of a key are taken apart, if their shape is known.
type Shreds<'a> = &'a dyn Fn(&[u8]) -> Option<Shred>;

/// The values of a piece, under the keys of all the pieces so far.
#[derive(Default)]
pub struct Columns {
    pub keys: Keys,
    /// One for each key.
    pub columns: Vec<Column>,
    pub lines: Lines,
    order: Vec<Expected>,
    parser: Parser,
}

/// The values of one key.
#[derive(Default)]
pub struct Column {
    /// One for each row, if the key is in the order. Those of earlier pieces follow, since
    /// overwriting them costs less than filling new ones first.
    tokens: Vec<Token>,
    /// The tokens that are of this piece.
    filled: usize,
    pub shred: Shred,
    /// The other values, and their rows. So a rare key takes no room in the rows that lack it.
    strays: Vec<(usize, Token)>,
    is_expected: bool,
}

/// A key in the order.
struct Expected {
    lead: Lead,
    /// The [heads](Lead::heads) of `lead`.
    heads: [Option<Head>; 2],
    column: usize,
    /// The lines of this piece that had it there.
    found: usize,
}

impl Columns {
    pub fn tape(&self) -> &Tape {
        &self.parser.tape
    }

    /// Takes the finished lines that start before `stop`, and gives the position after them.
    #[inline(always)]
    pub fn cut(
        &mut self,
        text: Lexer<impl Lanes>,
        stop: usize,
        starts: &mut Vec<u32>,
        shreds: Shreds,
    ) -> Result<usize, Fault> {
        self.parser.tape.clear();
        for column in &mut self.columns {
            column.filled = 0;
            column.shred.clear();
            column.strays.clear();
        }
        let used = self.lines.find(text, stop);
        let lines = std::mem::take(&mut self.lines.places);
        for group in lines.chunks(GROUP) {
            self.read_group(text, group, starts.len(), shreds)?;
            starts.extend(group.iter().map(|line| line.start as u32));
        }
        self.lines.places = lines;
        self.order.retain_mut(|expected| {
            let stays = std::mem::take(&mut expected.found) * RARE >= starts.len();
            self.columns[expected.column].is_expected = stays;
            stays
        });
        Ok(used)
    }

    #[inline(always)]
    fn read_group(
        &mut self,
        text: Lexer<impl Lanes>,
        lines: &[Range<usize>],
        first_row: usize,
        shreds: Shreds,
    ) -> Result<(), Fault> {
        // Each is at the end of the last value of its line, or else at the brace that starts it.
        let cursors = &mut [PARKED; GROUP][..lines.len()];
        for (cursor, line) in cursors.iter_mut().zip(lines) {
            if text.byte(line.start) == b'{' {
                *cursor = line.start as u32;
            }
        }
        for (place, key) in self.order.iter_mut().enumerate() {
            let (tokens, shred) =
                self.columns[key.column].slots(first_row..first_row + lines.len());
            let left = shred.sweep(text, key.heads[place.min(1)], cursors, tokens);
            key.found += lines.len() - left.count_ones() as usize;
            for line in lead::lines(left) {
                let at = cursors[line] as usize;
                if text.text().get(at) == Some(&opener(at, &lines[line]))
                    && let Some(value) = key.lead.end(text, text.after_spaces(at + 1))
                    && let Some((token, end)) = shred.value(&mut self.parser, text, value, 1)
                {
                    (tokens[line], cursors[line]) = (token, end as u32);
                    key.found += 1;
                }
            }
        }
        let mut teachers = TEACHERS;
        for ((row, line), &cursor) in (first_row..).zip(lines).zip(&*cursors) {
            let done = if cursor == PARKED {
                line.start
            } else {
                cursor as usize
            };
            if done == line.start || done + 1 != line.end || text.byte(done) != b'}' {
                text.lanes.apart(
                    #[inline(always)]
                    || self.finish(text, line, done, row, teachers > 0, shreds),
                )?;
                teachers = teachers.saturating_sub(1);
            }
        }
        Ok(())
    }

    /// Parses the rest of a line, from `at` on.
    #[inline(always)]
    fn finish(
        &mut self,
        text: Lexer<impl Lanes>,
        line: &Range<usize>,
        mut at: usize,
        row: usize,
        teaches: bool,
        shreds: Shreds,
    ) -> Result<(), Fault> {
        let (start, mut expected) = (line.start, 0);
        let has_row = |key: &Expected| self.columns[key.column].has(row);
        let mut learned_at = teaches.then(|| {
            self.order
                .iter()
                .rposition(has_row)
                .map_or(0, |last| last + 1)
        });
        while let Some(opened) = text.take(opener(at, line), at)
            && let Some((key, colon)) = text.key(opened)
        {
            let (value, tape) = (text.after_spaces(colon), self.tape());
            let name = Json {
                text: text.text(),
                tape,
            }
            .content(&key)
            .into_owned();
            let position = self.keys.find(&name, expected).unwrap_or_else(|| {
                self.columns.push(Column {
                    shred: shreds(&name).unwrap_or_default(),
                    ..Column::default()
                });
                self.keys.add(&name)
            });
            let shred = &mut self.columns[position].shred;
            let Some((token, end)) = shred.value(&mut self.parser, text, value, 1) else {
                return Err(self.refused(text, start, value));
            };
            if position >= MAX_COLUMNS {
                return Err(Fault::new(start, too_wide()));
            } else if self.columns[position].has(row) {
                return Err(repeated(start, &name));
            }
            self.columns[position].put(row, token);
            if let Some(place) = learned_at {
                let written = &text.text()[key.place().start - 1..value];
                learned_at = Some(self.learn(position, written, place));
            }
            (at, expected) = (end, position + 1);
        }
        let opened = match at == start {
            true => text.take(b'{', at),
            false => Some(at),
        };
        match opened.and_then(|at| text.take(b'}', at)) {
            Some(end) if text.after_spaces(end) == line.end => Ok(()),
            end => Err(malformed(text, start, end.unwrap_or(at))),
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
                heads: lead.heads(),
                lead,
                column,
                found,
            },
        );
        place + 1
    }

    /// The fault of the value at `at`, which could not be taken.
    #[cold]
    fn refused(&mut self, text: Lexer<impl Lanes>, start: usize, at: usize) -> Fault {
        self.parser.reached = at;
        match self.parser.value(text, at, 1) {
            Some(_) => Fault::new(start, WRONG_GUESS),
            None => malformed(text, start, self.parser.reached),
        }
    }
}

#[cold]
fn malformed(text: Lexer<impl Lanes>, start: usize, at: usize) -> Fault {
    let byte = at - start + 1;
    let filter = text.take(b'[', start).map_or(".", |_| "'.[]'");
    let problem = format!(
        "it is not one JSON object, at most {MAX_NESTING} levels deep (see its byte {byte}); \
         the file may be truncated, or need `jq -c {filter}` to put each object on a line"
    );
    Fault::new(start, problem)
}

/// What has to stand `at` a position of a line for a key to follow.
#[inline]
fn opener(at: usize, line: &Range<usize>) -> u8 {
    if at == line.start { b'{' } else { b',' }
}

/// Why a file with too many keys is refused.
pub fn too_wide() -> String {
    format!("its rows have more than {MAX_COLUMNS} different keys")
}

impl Column {
    /// The tokens of some rows, which the caller has to overwrite, and its shred.
    fn slots(&mut self, rows: Range<usize>) -> (&mut [Token], &mut Shred) {
        if self.tokens.len() < rows.end {
            self.tokens.resize(rows.end, Token::MISSING);
        }
        self.tokens[self.filled..rows.start].fill(Token::MISSING);
        self.filled = rows.end;
        (&mut self.tokens[rows], &mut self.shred)
    }

    /// Its values in two lots, with perhaps some NULLs.
    pub fn values(&self) -> (&[Token], impl Iterator<Item = &Token>) {
        let strays = self.strays.iter().map(|(_, token)| token);
        (&self.tokens[..self.filled], strays)
    }

    /// A token for each of the piece's `rows`.
    pub fn dense(&self, rows: usize) -> Cow<'_, [Token]> {
        let mut dense = Cow::Borrowed(&self.tokens[..self.filled]);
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
        match self.tokens[..self.filled].get(row) {
            Some(token) => !token.is_missing(),
            None => self.strays.last().is_some_and(|last| last.0 == row),
        }
    }

    fn put(&mut self, row: usize, token: Token) {
        match self.tokens[..self.filled].get_mut(row) {
            Some(slot) => *slot = token,
            None => self.strays.push((row, token)),
        }
    }
}
