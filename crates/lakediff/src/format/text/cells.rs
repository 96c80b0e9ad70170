//! The printed cells of a column, and how those of several are woven into lines.

use std::borrow::Cow;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, StringArray};

use crate::value::{Type, Value, Zone, convert, plain};
use crate::{Error, Result};

/// A cell of up to this many bytes is copied as one block, with whatever follows it.
const BLOCK: usize = 32;

/// The printed cells of a column.
#[derive(Clone, Default)]
pub struct Cells {
    text: Vec<u8>,
    places: Vec<Place>,
}

/// Where a cell lies. [`weave`] refuses a text that is too long for it.
#[derive(Clone, Copy)]
struct Place {
    start: u32,
    length: u32,
}

impl Place {
    #[inline(always)]
    fn new(range: Range<usize>) -> Self {
        Self {
            start: range.start as u32,
            length: (range.end - range.start) as u32,
        }
    }

    #[inline(always)]
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}

/// What comes before, between and after the cells of a row.
pub struct Punctuation {
    pub before: &'static [u8],
    pub between: u8,
    pub after: &'static [u8],
}

impl Punctuation {
    pub fn delimited(between: u8) -> Self {
        Self {
            before: b"",
            between,
            after: b"\n",
        }
    }
}

/// The plain text of each value, with instants on the wall clock of `zone`.
pub fn strings(array: &ArrayRef, ty: &Type, zone: &Zone) -> Result<StringArray> {
    if *ty == Type::Binary {
        let values = (0..array.len()).map(|row| Value::at(array, ty, row));
        return Ok(values
            .map(|value| (value != Value::Null).then(|| value.text(ty)))
            .collect());
    }
    let to = if ty.is_string() { ty } else { &Type::String };
    Ok(plain(&convert(array, ty, to, zone)?.array, to)?
        .as_string()
        .clone())
}

impl Cells {
    /// The [`strings`] of a column. A NULL is whatever its slot holds.
    pub fn of(array: &ArrayRef, ty: &Type, zone: &Zone) -> Result<Self> {
        if let Some(views) = array.as_string_view_opt() {
            let mut cells = Self {
                text: Vec::with_capacity(views.total_bytes_len() + BLOCK),
                places: Vec::with_capacity(views.len()),
            };
            for cell in views.bytes_iter() {
                cells.push(|out| out.extend_from_slice(cell));
            }
            return Ok(cells);
        }
        let strings = strings(array, ty, zone)?;
        let offsets = strings.value_offsets();
        let own = |offset: i32| (offset - offsets[0]) as usize;
        let places = offsets
            .windows(2)
            .map(|ends| Place::new(own(ends[0])..own(ends[1])));
        let text = &strings.value_data()[offsets[0] as usize..offsets[strings.len()] as usize];
        Ok(Self {
            text: text.to_vec(),
            places: places.collect(),
        })
    }

    /// All cells, with nothing between them.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.places.iter().map(|place| &self.text[place.range()])
    }

    /// The memory that it takes.
    pub fn size(&self) -> usize {
        self.text.capacity() + size_of_val(&self.places[..])
    }

    /// Adds the cell that `print` appends, and gives it back.
    #[inline]
    pub fn push(&mut self, print: impl FnOnce(&mut Vec<u8>)) -> &[u8] {
        let start = self.text.len();
        print(&mut self.text);
        self.places.push(Place::new(start..self.text.len()));
        &self.text[start..]
    }

    /// Makes some rows hold `cell`.
    pub fn set(&mut self, rows: impl Iterator<Item = usize>, cell: &[u8]) {
        let place = Place::new(self.text.len()..self.text.len() + cell.len());
        self.text.extend_from_slice(cell);
        rows.for_each(|row| self.places[row] = place);
    }

    /// The places of some cells, whose text is brought into the processor's cache. A short loop waits
    /// for many of them at once, where the weaving would wait for each.
    fn places_of(&self, keys: &[i32]) -> Vec<Place> {
        let places = Vec::from_iter(keys.iter().map(|&key| self.places[key as usize]));
        let firsts = places.iter().map(|place| self.text[place.start as usize]);
        std::hint::black_box(firsts.fold(0, |any, first| any | first));
        places
    }

    /// Leaves room to copy the last cells as blocks too.
    pub fn padded(mut self) -> Self {
        self.text.extend([0; BLOCK]);
        self
    }
}

/// Makes lines of `rows` rows. A column with keys has the cell of each row's key.
pub fn weave(
    columns: &[(&Cells, Option<&[i32]>)],
    rows: usize,
    marks: &Punctuation,
) -> Result<Vec<u8>> {
    if columns
        .iter()
        .any(|(cells, _)| cells.text.len() > u32::MAX as usize)
    {
        return Err(Error::unsupported(
            "a batch of one column has more than 4 GiB of text",
        ));
    }
    let places = columns.iter().map(|&(cells, keys)| match keys {
        None => cells.places[..rows].into(),
        Some(keys) => cells.places_of(keys).into(),
    });
    let places: Vec<Cow<[Place]>> = places.collect();
    let lengths = places.iter().flat_map(|places| places.iter());
    let length = lengths.map(|place| place.length as usize).sum::<usize>()
        + rows * (marks.before.len() + columns.len() + marks.after.len());
    let texts = columns.iter().map(|(cells, _)| &cells.text[..]);
    let columns: Vec<_> = texts.zip(places.iter().map(|places| &places[..])).collect();
    let (mut lines, mut at) = (vec![0; length + BLOCK], 0);
    for row in 0..rows {
        at = mark(marks.before, &mut lines, at);
        at = add_cells(&columns, row, marks.between, &mut lines, at);
        at = mark(
            marks.after,
            &mut lines,
            at - usize::from(!columns.is_empty()),
        );
    }
    lines.truncate(at);
    Ok(lines)
}

/// Writes each cell of a row and `between` from `at` on, and gives the position after them.
#[inline(never)]
fn add_cells(
    columns: &[(&[u8], &[Place])],
    row: usize,
    between: u8,
    out: &mut [u8],
    mut at: usize,
) -> usize {
    for (text, places) in columns {
        let Range { start, end } = places[row].range();
        let (cell, out) = (&text[start..], &mut out[at..]);
        let length = end - start;
        match (cell.first_chunk::<BLOCK>(), out.first_chunk_mut::<BLOCK>()) {
            (Some(cell), Some(out)) if length < BLOCK => {
                // Half as many bytes cross the end of a cache line half as often.
                out[..BLOCK / 2].copy_from_slice(&cell[..BLOCK / 2]);
                if length > BLOCK / 2 {
                    out[BLOCK / 2..].copy_from_slice(&cell[BLOCK / 2..]);
                }
                out[length] = between;
            }
            _ => long(&cell[..length], between, out),
        }
        at += length + 1;
    }
    at
}

#[inline(always)]
fn mark(bytes: &[u8], out: &mut [u8], at: usize) -> usize {
    // A call to copy them would cost more than the one or two bytes.
    bytes.iter().fold(at, |at, &byte| {
        out[at] = byte;
        at + 1
    })
}

#[cold]
#[inline(never)]
fn long(cell: &[u8], between: u8, out: &mut [u8]) {
    out[..cell.len()].copy_from_slice(cell);
    out[cell.len()] = between;
}
