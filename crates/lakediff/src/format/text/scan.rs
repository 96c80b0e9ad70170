//! Reads the rows of a split in pieces that fit the processor's cache.

use std::ops::Range;

use arrow_buffer::Buffer;

use super::reader::Grammar;
use super::source::{Source, View};
use crate::format::ReadOptions;
use crate::lanes::{PADDING, Padded};
use crate::value::{BATCH_ROWS, Schema};
use crate::{Error, Result};

/// The longest row. Without a limit, an unclosed quote would read a whole file into memory.
pub const MAX_ROW: usize = 128 << 20;
/// How far beyond its border a split usually has to look.
pub const LOOKAHEAD: u64 = 64 << 10;
const SAMPLE: u64 = 256 << 10;
const PIECE: usize = 128 << 10;
/// Chosen rows that lie closer than this are fetched in one read.
const GAP: u64 = 4 << 10;

const TOO_LONG: &str = "a row is longer than 128 MiB, or a quote is never closed";
pub const NOT_UTF8: &str =
    "it is not valid UTF-8; name its encoding with --encoding, such as windows-1252";

/// What is wrong at a position of some text.
#[derive(Debug)]
pub struct Fault {
    pub at: usize,
    pub problem: String,
}

impl Fault {
    pub fn new(at: usize, problem: impl Into<String>) -> Self {
        let problem = problem.into();
        Self { at, problem }
    }

    /// The text ends within the row that starts `at`.
    pub fn unfinished(at: usize) -> Self {
        let problem = "a quote is never closed, so the file may be truncated; \
                       if its quotes mean nothing, pass --quote ''";
        Self::new(at, problem)
    }

    /// Names the line, given the offset of the text that the position is in.
    pub fn locate(self, view: &View, offset: u64) -> Error {
        match view.line_number(offset + self.at as u64) {
            Ok(line) => Error::data(format!("line {line}: {}", self.problem)),
            Err(error) => error,
        }
    }
}

/// Takes `lines` steps from `offset`, or fewer if the text ends first.
fn pass_lines(mut offset: u64, lines: usize, step: impl Fn(u64) -> Result<u64>) -> Result<u64> {
    for _ in 0..lines {
        match step(offset)? {
            next if next == offset => break,
            next => offset = next,
        }
    }
    Ok(offset)
}

/// The part of a text that holds rows, and what its format has found out about them.
pub struct Body {
    pub source: Source,
    pub schema: Schema,
    pub notes: Vec<String>,
    pub start: u64,
    end: u64,
    /// The usual length of a line.
    line_bytes: usize,
    pub piece_bytes: usize,
}

impl Body {
    /// Leaves out the lines that the options skip, and gives a sample of what follows them.
    pub fn open(source: Source, options: &ReadOptions) -> Result<(Self, Vec<u8>)> {
        let mut view = source.private_view()?;
        if let Some(lines @ 1..) = options.skip_footer {
            let length = view.clamp(u64::MAX)?;
            view.end = pass_lines(length, lines, |end| view.previous_line(end))?;
        }
        view.prefetch(0..SAMPLE)?;
        let skipped = options.skip_rows.unwrap_or(0);
        let start = pass_lines(0, skipped, |start| view.next_line(start))?;
        let mut length = SAMPLE;
        let (sample, lines) = loop {
            let (sample, is_last) = view.read_lines(start, length)?;
            let lines = memchr::memchr2_iter(b'\n', b'\r', &sample).count();
            if is_last || lines >= 8 || (lines > 0 && length >= MAX_ROW as u64) {
                break (sample, lines);
            } else if length >= MAX_ROW as u64 {
                return Err(Fault::new(0, TOO_LONG).locate(&view, start));
            }
            length *= 8;
        };
        let line_bytes = sample.len() / lines.max(1);
        let body = Self {
            start,
            end: view.end,
            line_bytes,
            // A batch has a cost for each column, so long rows get a larger piece.
            piece_bytes: (line_bytes * 512).clamp(PIECE, 32 * PIECE),
            source,
            schema: Schema::default(),
            notes: Vec::new(),
        };
        Ok((body, sample))
    }

    pub fn view(&self) -> Result<View<'_>> {
        let mut view = self.source.view()?;
        view.end = self.end;
        Ok(view)
    }

    /// The first line of the body that starts at or after the split's border.
    pub fn first_line(&self, view: &View, split: usize) -> Result<u64> {
        match self.source.border(split)? {
            border if border <= self.start => view.clamp(self.start),
            border => view.next_line(border - 1),
        }
    }

    /// The error for a fault in the sample.
    pub fn locate(&self, fault: Fault) -> Error {
        match self.view() {
            Ok(view) => fault.locate(&view, self.start),
            Err(error) => error,
        }
    }
}

/// The rows of a piece.
#[derive(Default)]
pub struct Rows<C> {
    pub starts: Vec<u32>,
    pub cells: C,
    /// Whether their text was seen to be ASCII as it was cut.
    pub is_ascii: bool,
}

/// Some whole rows. Their text is valid UTF-8, and [padded](Padded).
#[derive(Default)]
pub struct Piece<C> {
    pub text: Buffer,
    pub rows: Rows<C>,
}

/// A read of one split. A row's id is its distance in bytes from the split's border.
pub struct Scan<'a, G: Grammar> {
    grammar: &'a G,
    view: View<'a>,
    split: usize,
    border: u64,
    left: Left<'a>,
    pub piece: Piece<G::Cells>,
}

/// The rows that are yet to be read.
enum Left<'a> {
    StartingIn(Range<u64>),
    Chosen(&'a [u32]),
}

impl<'a, G: Grammar> Scan<'a, G> {
    pub fn new(grammar: &'a G, split: usize, chosen: Option<&'a [u32]>) -> Result<Self> {
        let body = grammar.body();
        let (mut view, border) = (body.view()?, body.source.border(split)?);
        let left = match chosen {
            Some(ids) => Left::Chosen(ids),
            None => {
                let stop = body.source.border(split + 1)?;
                view.prefetch(border.saturating_sub(1)..stop.saturating_add(2 * LOOKAHEAD))?;
                Left::StartingIn(grammar.first_row(&view, split)?..stop)
            }
        };
        Ok(Self {
            grammar,
            view,
            split,
            border,
            left,
            piece: Piece::default(),
        })
    }

    /// Moves on to the next piece that has rows, and gives their ids.
    pub fn advance(&mut self) -> Result<Option<Vec<u32>>> {
        self.grammar.body().source.runtime.check()?;
        loop {
            let range = match &self.left {
                Left::Chosen([]) => return Ok(None),
                &Left::Chosen(ids) => return self.gather(ids).map(Some),
                Left::StartingIn(range) => range.clone(),
            };
            let length = match range.is_empty() {
                true => 0,
                false => self.read_piece(&range)?,
            };
            if length == 0 {
                let end = self.view.clamp(range.start)?;
                let cells = &mut self.piece.rows.cells;
                self.grammar
                    .hand_over(&self.view, self.split + 1, end, cells)?;
                return Ok(None);
            }
            self.left = Left::StartingIn(range.start + length as u64..range.end);
            let first = (range.start - self.border) as u32;
            if let starts @ [_, ..] = &self.piece.rows.starts[..] {
                return Ok(Some(starts.iter().map(|start| first + start).collect()));
            }
        }
    }

    /// Reads some of the rows that start in `range`, and gives their length: 0 at the end of the text.
    fn read_piece(&mut self, range: &Range<u64>) -> Result<usize> {
        let body = self.grammar.body();
        let stop = (range.end - range.start).min(MAX_ROW as u64) as usize;
        let mut wanted = body.piece_bytes.min(stop + 4 * body.line_bytes).max(1);
        // The last piece's buffer is still in the cache, and is free unless a batch was kept.
        let last = std::mem::take(&mut self.piece.text);
        let mut buffer: Vec<u8> = last.into_vec().unwrap_or_default();
        loop {
            let there = self.view.clamp(range.start + wanted as u64)?;
            let mut length = there.saturating_sub(range.start) as usize;
            buffer.resize(length + 1 + PADDING, 0);
            self.view.read_into(range.start, &mut buffer[..length])?;
            let is_last = length < wanted;
            if is_last && length > 0 && buffer[length - 1] != b'\n' {
                buffer[length] = b'\n';
                length += 1;
            }
            let fault = match self.cut(Padded::new(&buffer[..length + PADDING]), stop) {
                Ok(used) if used > 0 || length == 0 => {
                    self.piece.text = Buffer::from_vec(buffer);
                    return Ok(used);
                }
                Ok(_) if is_last => Fault::unfinished(0),
                Ok(_) if wanted >= MAX_ROW => Fault::new(0, TOO_LONG),
                Ok(_) => {
                    wanted = (wanted * 4).min(MAX_ROW);
                    continue;
                }
                Err(fault) => fault,
            };
            return Err(fault.locate(&self.view, range.start));
        }
    }

    fn cut(&mut self, text: Padded, stop: usize) -> Result<usize, Fault> {
        self.piece.rows.starts.clear();
        self.piece.rows.is_ascii = false;
        let used = self.grammar.cut(text, stop, &mut self.piece.rows)?;
        if self.piece.rows.is_ascii {
            return Ok(used);
        }
        match simdutf8::compat::from_utf8(&text.text()[..used]) {
            Ok(_) => Ok(used),
            Err(error) => Err(Fault::new(error.valid_up_to(), NOT_UTF8)),
        }
    }

    /// Copies the first of the chosen rows together, so that scattered rows still fill a batch.
    fn gather(&mut self, ids: &'a [u32]) -> Result<Vec<u32>> {
        let body = self.grammar.body();
        let count = (4 * body.piece_bytes / body.line_bytes.max(1)).clamp(1, BATCH_ROWS);
        let (ids, rest) = ids.split_at(count.min(ids.len()));
        self.left = Left::Chosen(rest);
        let guess = 2 * body.line_bytes as u64 + 64;
        let offset = |id: u32| self.border + u64::from(id);
        let runs = || ids.chunk_by(|&last, &next| u64::from(next - last) < guess + GAP);
        let ranges = runs().map(|run| offset(run[0])..offset(run[run.len() - 1]) + guess);
        let fetched = self.view.read_ranges(&ranges.collect::<Vec<_>>())?;
        let mut text = Vec::with_capacity(ids.len() * body.line_bytes);
        for (run, bytes) in runs().zip(&fetched) {
            for &id in run {
                let row = bytes.get((id - run[0]) as usize..).unwrap_or_default();
                match self.grammar.row_length(row) {
                    Some(length) => push_row(&mut text, &row[..length]),
                    None => push_row(&mut text, &self.long_row(offset(id), guess)?),
                }
            }
        }
        let length = text.len();
        text.resize(length + PADDING, 0);
        let cut = self.cut(Padded::new(&text), length);
        if cut.is_err() || self.piece.rows.starts.len() != ids.len() {
            return Err(changed());
        }
        self.piece.text = Buffer::from_vec(text);
        Ok(ids.to_vec())
    }

    fn long_row(&self, offset: u64, mut length: u64) -> Result<Vec<u8>> {
        loop {
            length *= 4;
            let (mut row, is_last) = self.view.read_lines(offset, length)?;
            if let Some(length) = self.grammar.row_length(&row) {
                row.truncate(length);
                return Ok(row);
            } else if is_last || length > MAX_ROW as u64 {
                return Err(changed());
            }
        }
    }
}

/// A lone CR gets an LF, or it would pair up with an empty row after it.
fn push_row(text: &mut Vec<u8>, row: &[u8]) {
    text.extend_from_slice(row);
    if row.ends_with(b"\r") {
        text.push(b'\n');
    }
}

fn changed() -> Error {
    Error::conflict("it changed while it was read")
}
