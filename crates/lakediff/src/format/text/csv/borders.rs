//! Finds the first row of a split, although a line end may lie inside quotes.
//!
//! The first line after a border either starts a row or goes on with a quoted cell. Both readings
//! are tried on the text that follows, and nearly always one soon breaks the rules. If neither
//! does, the rows are followed from the border before, so that nothing is assumed.
//!
//! With no quote at all in sight, the second reading can never break. Then the first is taken, or
//! a file without quotes would need a serial pass. That is a guess, so it is checked: each split
//! ends exactly, given its start, and fails if the next one would start anywhere else.

use super::Csv;
use super::sample::Sample;
use crate::Result;
use crate::format::text::scan::{Fault, LOOKAHEAD, Scan};
use crate::format::text::source::View;

/// The rows that a reading must get through.
const ROWS: usize = 16;

impl Csv {
    /// Where the rows of a split begin.
    pub(super) fn split_start(&self, view: &View, split: usize) -> Result<u64> {
        let mut known = split;
        while self.known_start(view, known)?.is_none() {
            known -= 1;
        }
        for earlier in known..split {
            let mut scan = Scan::new(self, earlier, None)?;
            while scan.advance()?.is_some() {}
        }
        Ok(self
            .known_start(view, split)?
            .expect("the split before it was read"))
    }

    /// Takes note that the rows before split `next` end at `offset`.
    pub(super) fn split_end(&self, view: &View, next: usize, offset: u64) -> Result<()> {
        let Some(border) = self.borders.get(next) else {
            return Ok(());
        };
        match self.local_start(view, next)? {
            Some(start) if start != offset => {
                // A bad row nearby misleads the trial, and is the better thing to report.
                let (text, _) = view.read_lines(offset, LOOKAHEAD)?;
                let bad_row = self
                    .cut_bytewise(&text, text.len(), &mut Default::default())
                    .err();
                let problem = "the row before this holds a very long quoted field whose lines \
                               look like rows; if that is right, pass --multiline";
                Err(bad_row
                    .unwrap_or(Fault::new(0, problem))
                    .locate(view, offset))
            }
            _ => {
                border.followed.get_or_init(|| offset);
                Ok(())
            }
        }
    }

    fn known_start(&self, view: &View, split: usize) -> Result<Option<u64>> {
        Ok(self
            .local_start(view, split)?
            .or(self.borders[split].followed.get().copied()))
    }

    /// The start of a split, if the text after its border tells.
    fn local_start(&self, view: &View, split: usize) -> Result<Option<u64>> {
        let find = || {
            let line = self.body.first_line(view, split)?;
            if line <= self.body.start || (self.syntax.quote, self.syntax.escape) == (None, None) {
                return Ok(Some(line));
            }
            let (text, is_last) = view.read_lines(line, LOOKAHEAD)?;
            if text.is_empty() {
                return Ok(Some(line));
            }
            // An escaped line end goes on with a cell that has no quotes.
            let before = view.read(line.saturating_sub(3)..line)?;
            if self
                .syntax
                .escape
                .is_some_and(|escape| before.contains(&escape))
            {
                return Ok(None);
            }
            let inside = match self.syntax.closing_quote(&text, 0) {
                None if self.multiline && !is_last => return Ok(None),
                closed => closed.and_then(|closed| self.rows_after_cell(&text, closed, is_last)),
            };
            match (self.holds_rows(&text, 0), inside) {
                (true, None) => Ok(Some(line)),
                (false, Some(Some(next))) => view.clamp(line + next as u64).map(Some),
                _ => Ok(None),
            }
        };
        self.borders[split].local.get_or_init(find).clone()
    }

    /// `None` if no quoted cell can end at `end`. Otherwise the start of the next row, if in sight.
    fn rows_after_cell(&self, text: &[u8], end: usize, is_last: bool) -> Option<Option<usize>> {
        let after = text[end..]
            .iter()
            .find(|&&byte| byte != b' ' || byte == self.syntax.delimiter);
        if after.is_some_and(|&byte| !self.syntax.ends_cell(byte)) {
            return None;
        }
        match self.syntax.row(text, end, &mut Vec::new()).ok()? {
            Some(next) => self.holds_rows(text, next).then_some(Some(next)),
            None => (!is_last).then_some(None),
        }
    }

    fn holds_rows(&self, text: &[u8], start: usize) -> bool {
        let sample = Sample::new(self.syntax, text, start, ROWS);
        let widths = self.body.schema.fields.len()..=self.most_fields;
        !sample.is_broken && sample.rows(0).all(|row| widths.contains(&row.width()))
    }
}
