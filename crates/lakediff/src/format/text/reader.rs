//! What a text format has to say for itself, and the file reader that follows from that.

use std::ops::Range;

use arrow_array::ArrayRef;

use super::lines::first_line;
use super::scan::{Body, Fault, Piece, Rows, Scan};
use super::source::View;
use crate::Result;
use crate::format::{FileReader, JsonTypes, SplitSize};
use crate::lanes::Padded;
use crate::value::{Batch, Batches, Flaw, RowIds, Schema};

/// How a text format cuts its text into rows, and turns those into columns.
pub trait Grammar: Sized + Send + Sync {
    /// Where the cells of a piece lie.
    type Cells: Default;

    /// Whether [`column`](Self::column) or [`surplus`](Self::surplus) can find flaws.
    const HAS_FLAWS: bool = false;

    fn body(&self) -> &Body;

    /// Takes apart the finished rows that start before `stop`, and gives the position after them.
    fn cut(&self, text: Padded, stop: usize, rows: &mut Rows<Self::Cells>) -> Result<usize, Fault>;

    /// One column of a piece. `position` is its place in the batch.
    fn column(
        &self,
        piece: &Piece<Self::Cells>,
        column: usize,
        position: usize,
        flaws: &mut Vec<Flaw>,
    ) -> Result<ArrayRef>;

    /// The text of a piece that lies after the last column.
    fn surplus(&self, _piece: &Piece<Self::Cells>) -> Vec<Flaw> {
        Vec::new()
    }

    /// The length of the first row of `text` with its line end, if it is finished.
    fn row_length(&self, text: &[u8]) -> Option<usize> {
        first_line(text).map(|(_, next)| next)
    }

    /// Where the rows of a split begin.
    fn first_row(&self, view: &View, split: usize) -> Result<u64> {
        self.body().first_line(view, split)
    }

    /// Takes note that the rows of the split before `next` ended at `offset`.
    fn hand_over(
        &self,
        _view: &View,
        _next: usize,
        _offset: u64,
        _cells: &mut Self::Cells,
    ) -> Result<()> {
        Ok(())
    }

    /// The format's way to read several columns as one, if it has one.
    fn joiner(&self) -> Option<&dyn Joiner> {
        None
    }

    /// See [`FileReader::json_types`].
    fn json(&self) -> Option<&dyn JsonTypes> {
        None
    }
}

/// Reads adjacent columns as one.
pub trait Joiner {
    /// See [`FileReader::joined_dialect`].
    fn dialect(&self) -> Option<String>;

    /// See [`FileReader::read_joined`].
    fn join(&self, split: usize, spans: Vec<Range<usize>>) -> Result<Batches<'_>>;
}

/// Reads a split, with `columns` turning each piece into arrays.
pub fn batches<'a, G: Grammar>(
    scan: Scan<'a, G>,
    columns: impl Fn(&Piece<G::Cells>, &mut Vec<Flaw>) -> Result<Vec<ArrayRef>> + 'a,
) -> Batches<'a> {
    let mut scan = Some(scan);
    let next_batch = move |scan: &mut Scan<G>| {
        let Some(ids) = scan.advance()? else {
            return Ok(None);
        };
        let mut flaws = Vec::new();
        let columns = columns(&scan.piece, &mut flaws)?;
        flaws.sort_by_key(|flaw| flaw.row);
        Ok(Some(Batch {
            columns,
            rows: ids.len(),
            ids: RowIds::Listed(ids),
            flaws,
        }))
    };
    Box::new(std::iter::from_fn(move || {
        let batch = next_batch(scan.as_mut()?).transpose();
        scan.take_if(|_| !matches!(batch, Some(Ok(_))));
        batch
    }))
}

impl<G: Grammar> FileReader for G {
    fn schema(&self) -> &Schema {
        &self.body().schema
    }

    fn splits(&self) -> Vec<SplitSize> {
        self.body().source.splits()
    }

    fn read<'a>(
        &'a self,
        split: usize,
        columns: &[usize],
        rows: Option<&'a [u32]>,
    ) -> Result<Batches<'a>> {
        let (scan, columns) = (Scan::new(self, split, rows)?, columns.to_vec());
        Ok(batches(scan, move |piece, flaws| {
            let read = |(position, &column)| self.column(piece, column, position, flaws);
            let arrays = columns.iter().enumerate().map(read).collect();
            flaws.extend(self.surplus(piece));
            arrays
        }))
    }

    fn notes(&self) -> Vec<String> {
        self.body().notes.clone()
    }

    fn may_have_flaws(&self) -> bool {
        G::HAS_FLAWS
    }

    fn json_types(&self) -> Option<&dyn JsonTypes> {
        self.json()
    }

    fn joined_dialect(&self) -> Option<String> {
        self.joiner()?.dialect()
    }

    fn read_joined(&self, split: usize, spans: &[Range<usize>]) -> Result<Batches<'_>> {
        let joiner = self.joiner().ok_or_else(crate::format::not_joined)?;
        joiner.join(split, spans.to_vec())
    }
}
