//! Where the cells of delimited text lie.

use std::ops::Range;

use super::scan::Rows;

/// What is certain of the quotes in a piece. Each kind also promises what the later ones do.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quoting {
    /// Just those cells are quoted that hold a delimiter or a line end.
    Minimal,
    /// No cell has a quote or an escape other than at its two ends.
    Outer,
    #[default]
    Any,
}

/// The cells of a piece as they are stored, quotes included.
#[derive(Default)]
pub struct Grid {
    pub width: usize,
    /// Where each cell ends, row after row. The next one starts a byte later, so a cell that a
    /// short row lacks repeats the row's end, and so ends before it starts.
    pub ends: Vec<u32>,
    pub quoting: Quoting,
    /// Rows with text after their last column, and where it lies.
    pub surplus: Vec<(usize, Range<usize>)>,
    /// The working memory of [`Rows::scan`].
    pub separators: Vec<[u8; 8]>,
}

impl Rows<Grid> {
    /// Makes room for rows of `width` cells.
    pub fn reset(&mut self, width: usize) {
        self.starts.clear();
        self.cells.ends.clear();
        self.cells.surplus.clear();
        (self.cells.width, self.cells.quoting) = (width, Quoting::Any);
    }

    /// Adds the row at `start`, whose cells' ends have been pushed, and cuts or pads it to the width.
    pub fn push(&mut self, start: usize) {
        let ends = &mut self.cells.ends;
        self.starts.push(start as u32);
        ends.resize(self.starts.len() * self.cells.width, ends[ends.len() - 1]);
    }

    /// Where adjacent columns lie in one row.
    #[inline]
    pub fn span(&self, row: usize, columns: &Range<usize>) -> Range<usize> {
        let ends = &self.cells.ends[row * self.cells.width..];
        let start = match columns.start {
            0 => self.starts[row],
            first => ends[first - 1] + 1,
        };
        start as usize..ends[columns.end - 1] as usize
    }

    /// Where adjacent columns lie in each row.
    #[inline(always)]
    pub fn spans(
        &self,
        columns: Range<usize>,
    ) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
        let (width, ends) = (self.cells.width, &self.cells.ends);
        // One loop without a branch serves the first column too, which starts where its row does.
        let (before, stride, gap) = match columns.start {
            0 => (&self.starts[..], 1, 0),
            first => (ends.get(first - 1..).unwrap_or_default(), width, 1),
        };
        let ends = ends.get(columns.end - 1..).unwrap_or_default();
        let last = self.starts.len().saturating_sub(1);
        assert!(
            self.starts.is_empty() || (last * stride < before.len() && last * width < ends.len())
        );
        (0..self.starts.len()).map(move |row| {
            // SAFETY: the last row's were just found to be within bounds.
            let (before, end) = unsafe {
                (
                    before.get_unchecked(row * stride),
                    ends.get_unchecked(row * width),
                )
            };
            *before as usize + gap..*end as usize
        })
    }
}
