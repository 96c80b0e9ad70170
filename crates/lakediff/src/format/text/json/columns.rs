//! Cuts lines into a column of tokens for each key.
//!
//! Programs write the same keys in the same order on line after line. So the text between two
//! values, such as `, "price": `, is remembered, and is not parsed again where it recurs.

use std::borrow::Cow;

use super::keys::{Keys, repeated};
use super::parse::{self, MAX_DEPTH, Parser, after_spaces, take};
use super::tape::{Json, Tape, Token};
use crate::format::text::lanes::{self, LANES};
use crate::format::text::lines::{after_line_end, first_line};
use crate::format::text::scan::{Fault, MAX_COLUMNS};

/// The bytes of a lead that are compared at once.
const HEAD: usize = 2 * LANES;

/// The values of a piece, under the keys of all the pieces so far.
#[derive(Default)]
pub struct Columns {
    pub keys: Keys,
    /// One for each key.
    pub columns: Vec<Column>,
    /// What has come at the start of a line, and after the value of each key, the latest first.
    /// There are several, since writers leave out the keys whose values are NULL.
    leads: Vec<[Lead; 4]>,
    parser: Parser,
}

/// The values of one key. A row that lacks the key takes no room, as most rows may lack most keys.
#[derive(Default)]
pub struct Column {
    pub tokens: Vec<Token>,
    /// The position in `tokens` and the row of each value that follows a row without one.
    gaps: Vec<(usize, usize)>,
    /// The row after that of the last value.
    next_row: usize,
}

/// The text from the end of one value, or the start of a line, to the next value.
#[derive(Default)]
struct Lead {
    head: [u8; HEAD],
    /// A bit for each byte of `head` that counts.
    counted: u32,
    /// 0 for none.
    length: usize,
    column: usize,
    rest: Box<[u8]>,
}

impl Columns {
    pub fn tape(&self) -> &Tape {
        &self.parser.tape
    }

    /// Takes the finished lines that start before `stop`, and gives the position after them.
    pub fn cut(&mut self, text: &[u8], stop: usize, starts: &mut Vec<u32>) -> Result<usize, Fault> {
        self.parser.tape.clear();
        self.parser.reached = 0;
        self.leads
            .resize_with(self.columns.len() + 1, Default::default);
        for column in &mut self.columns {
            column.tokens.clear();
            column.gaps.clear();
            column.next_row = 0;
        }
        // A last CR may yet be followed by LF.
        let finished = memchr::memrchr2(b'\n', b'\r', text.strip_suffix(b"\r").unwrap_or(text));
        let (stop, mut start) = (finished.map_or(0, |end| stop.min(end + 1)), 0);
        while start < stop {
            if text[start] != b'{'
                && let Some((end, length)) = first_line(&text[start..])
                && text[start..start + end].trim_ascii_start().is_empty()
            {
                start += length;
                continue;
            }
            let end = self.row(text, start, starts.len())?;
            starts.push(start as u32);
            start = after_line_end(text, end).expect("the line is finished");
        }
        Ok(start)
    }

    /// Takes the object that fills the line at `start`, and gives the end of the line.
    #[inline(never)]
    fn row(&mut self, text: &[u8], start: usize, row: usize) -> Result<usize, Fault> {
        let (mut at, mut after) = (start, 0);
        loop {
            let known = text.get(at..at + HEAD).and_then(|head| {
                let head = head.try_into().expect("as long as a head");
                let mut leads = self.leads[after].iter();
                leads.find(|lead| lead.is_at(head, text, at))
            });
            let (position, value) = match known {
                Some(lead) => (lead.column, at + lead.length),
                None => match self.learn(text, start, at, after)? {
                    Some(found) => found,
                    None => return self.close(text, start, at),
                },
            };
            let Some((token, end)) = self.parser.value(text, value, 1) else {
                return Err(self.malformed(start, at));
            };
            let column = &mut self.columns[position];
            if column.next_row > row {
                return Err(repeated(start, self.keys.names[position].as_bytes()));
            } else if column.next_row < row {
                column.gaps.push((column.tokens.len(), row));
            }
            column.next_row = row + 1;
            column.tokens.push(token);
            (at, after) = (end, position + 1);
            if text.get(at..at + 2) == Some(b"}\n") {
                return Ok(at + 1);
            }
        }
    }

    /// Parses the lead at `at`, and gives its column and the start of its value, if a key follows.
    #[inline(never)]
    fn learn(
        &mut self,
        text: &[u8],
        start: usize,
        at: usize,
        after: usize,
    ) -> Result<Option<(usize, usize)>, Fault> {
        let opened = take(text, if at == start { b'{' } else { b',' }, at);
        let Some((key, colon)) = opened.and_then(|at| parse::key(text, at)) else {
            return Ok(None);
        };
        let tape = &self.parser.tape;
        let key = Json { text, tape }.content(&key);
        let column = self.keys.find(&key, after).unwrap_or_else(|| {
            self.columns.push(Column::default());
            self.leads.push(Default::default());
            self.keys.add(&key)
        });
        if column >= MAX_COLUMNS {
            return Err(Fault::new(start, too_wide()));
        }
        let value = after_spaces(text, colon);
        self.leads[after].rotate_right(1);
        self.leads[after][0] = Lead::new(&text[at..value], column);
        Ok(Some((column, value)))
    }

    /// Takes the end of the object, and gives the end of its line.
    fn close(&self, text: &[u8], start: usize, at: usize) -> Result<usize, Fault> {
        let opened = match at == start {
            true => take(text, b'{', at),
            false => Some(at),
        };
        let closed = opened.and_then(|at| take(text, b'}', at));
        match closed.map(|end| after_spaces(text, end)) {
            Some(end) if matches!(text.get(end), Some(b'\n' | b'\r')) => Ok(end),
            end => Err(self.malformed(start, end.unwrap_or(at))),
        }
    }

    #[cold]
    fn malformed(&self, start: usize, at: usize) -> Fault {
        let byte = self.parser.reached.max(at) - start + 1;
        let problem = format!(
            "it is not one JSON object, at most {MAX_DEPTH} levels deep (see its byte {byte}); \
             the file may be truncated, or need `jq -c` to put each object on a line"
        );
        Fault::new(start, problem)
    }
}

/// Why a file with too many keys is refused.
pub fn too_wide() -> String {
    format!("its rows have more than {MAX_COLUMNS} different keys")
}

impl Column {
    /// A token for each of the piece's `rows`.
    pub fn dense(&self, rows: usize) -> Cow<'_, [Token]> {
        if self.tokens.len() == rows {
            return Cow::Borrowed(&self.tokens);
        }
        let (mut dense, mut copied) = (Vec::with_capacity(rows), 0);
        for &(position, row) in self.gaps.iter().chain(&[(self.tokens.len(), rows)]) {
            dense.extend_from_slice(&self.tokens[copied..position]);
            dense.resize(row, Token::NULL);
            copied = position;
        }
        dense.into()
    }
}

impl Lead {
    fn new(text: &[u8], column: usize) -> Self {
        let (first, rest) = text.split_at(text.len().min(HEAD));
        let mut head = [0; HEAD];
        head[..first.len()].copy_from_slice(first);
        Self {
            head,
            counted: u32::MAX >> (HEAD - first.len()),
            length: text.len(),
            column,
            rest: rest.into(),
        }
    }

    /// Whether `text` has it at `at`, where `head` lies.
    #[inline(always)]
    fn is_at(&self, head: &[u8; HEAD], text: &[u8], at: usize) -> bool {
        let differing = lanes::bits(|lane| head[lane] != self.head[lane])
            | lanes::bits(|lane| head[LANES + lane] != self.head[LANES + lane]) << LANES;
        differing & self.counted == 0
            && match self.length {
                1..=HEAD => true,
                0 => false,
                _ => text[at + HEAD..].starts_with(&self.rest),
            }
    }
}
