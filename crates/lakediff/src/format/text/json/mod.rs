//! JSON Lines: an object on each line.
//!
//! Any row may add a key or widen a type, so every row is *surveyed*. That is a pass of its own when
//! the file is opened, unless the types are [guessed](JsonHints::guess) from the first rows. Then the
//! reads do the survey, and fail if it comes to other types.

mod columns;
mod infer;
mod keys;
mod lead;
mod lexer;
mod lines;
mod numbers;
mod parse;
mod plain;
mod shape;
mod shred;
mod tape;
#[cfg(test)]
mod tests;
mod write;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use arrow_array::ArrayRef;
use rayon::prelude::*;
pub use write::JsonLines;

use self::columns::{Columns, WRONG_GUESS, too_wide};
use self::infer::Object;
use self::keys::Keys;
use self::lexer::Lexer;
use self::shape::{Shape, number_text};
use super::reader::Grammar;
use super::scan::{Body, Fault, Piece, Rows, Scan};
use super::source::View;
use crate::format::{Content, Contents, JsonHints, JsonTypes, ReadOptions, Step};
use crate::lanes::{Padded, with_lanes};
use crate::limits::MAX_COLUMNS;
use crate::runtime::lock;
use crate::value::{Field, Flaw, Schema, Type, find_name};
use crate::{Context, Error, Result};

/// The pieces that types are guessed from.
const SAMPLE_PIECES: usize = 4;

/// An opened file of JSON Lines.
pub struct Jsonl {
    body: Body,
    hints: JsonHints,
    declared: Option<Vec<Field>>,
    keys: Keys,
    shapes: Vec<Shape>,
    survey: Survey,
}

/// How far the survey has come.
enum Survey {
    Opening,
    /// The types are a guess. It holds what all reads have seen, and the splits that they finished.
    Reading(Mutex<Object>, Vec<AtomicBool>),
    Done,
}

/// What a read holds.
#[derive(Default)]
pub struct Cells {
    columns: Columns,
    seen: Object,
}

impl Jsonl {
    pub fn open(body: Body, options: &ReadOptions) -> Result<Self> {
        let mut file = Self {
            body,
            hints: options.json.clone(),
            declared: (options.declared.as_ref()).map(|schema| schema.data_fields().to_vec()),
            keys: Keys::default(),
            shapes: Vec::new(),
            survey: Survey::Opening,
        };
        let splits = file.body.source.split_count();
        let (seen, is_whole) = match file.hints.guess {
            true => file.look_at(0, SAMPLE_PIECES)?,
            false => (file.look_at_all()?, true),
        };
        (file.keys, file.shapes) = file.shapes_of(&seen);
        file.body.schema = Schema::new(shape::fields(&file.keys, &file.shapes));
        file.survey = match !file.hints.guess || (is_whole && splits <= 1) {
            true => Survey::Done,
            false => Survey::Reading(seen.into(), (0..splits).map(|_| false.into()).collect()),
        };
        Ok(file)
    }

    /// Surveys up to so many pieces of a split, and says whether those were all.
    fn look_at(&self, split: usize, pieces: usize) -> Result<(Object, bool)> {
        let (mut scan, mut left) = (Scan::new(self, split, None)?, pieces);
        while left > 0 && scan.advance()?.is_some() {
            left -= 1;
        }
        Ok((scan.piece.rows.cells.seen, left > 0))
    }

    fn look_at_all(&self) -> Result<Object> {
        let source = &self.body.source;
        let splits = (0..source.split_count()).into_par_iter();
        let seen = splits.map(|split| Ok(self.look_at(split, usize::MAX)?.0));
        let merge = |mut seen: Object, later| {
            seen.merge(later);
            match seen.width() > MAX_COLUMNS {
                true => Err(Error::unsupported(too_wide())),
                false => Ok(seen),
            }
        };
        source
            .runtime
            .install(|| seen.try_reduce(Object::default, merge))
    }

    fn declared_type(&self, name: &str) -> Option<&Type> {
        let declared = self.declared.as_deref()?;
        Some(&declared[find_name(declared, name)?].ty)
    }

    /// A declared column is given as text, so that it is parsed once, straight into its type.
    fn shapes_of(&self, seen: &Object) -> (Keys, Vec<Shape>) {
        let (keys, mut shapes) = seen.shapes();
        for (name, shape) in keys.names.iter().zip(&mut shapes) {
            let has_mixed = |shape: &Shape| {
                let mut contents = shape.contents(Step::Items).into_values();
                contents.any(|content| content == Content::Mixed)
            };
            match self.declared_type(name) {
                Some(Type::Binary) => *shape = Shape::Binary,
                Some(ty) if *ty != shape.ty() || has_mixed(shape) => {
                    *shape = Shape::Parsed(number_text())
                }
                _ => {}
            }
        }
        (keys, shapes)
    }
}

/// Whether the first line of `text` that is not blank is JSON rather than CSV.
pub fn is_json(text: &[u8]) -> bool {
    let rest = text.trim_ascii_start().strip_prefix(b"[").unwrap_or(text);
    let object = rest.trim_ascii_start().strip_prefix(b"{");
    object.is_some_and(|members| matches!(members.trim_ascii_start(), [b'"' | b'}', ..]))
}

impl Grammar for Jsonl {
    type Cells = Cells;

    fn body(&self) -> &Body {
        &self.body
    }

    fn cut(&self, padded: Padded, stop: usize, rows: &mut Rows<Cells>) -> Result<usize, Fault> {
        let Cells { columns, seen } = &mut rows.cells;
        let shred = |key: &[u8]| Some(self.shapes[self.keys.find(key, 0)?].shred());
        let starts = &mut rows.starts;
        let used =
            with_lanes!(lanes => columns.cut(Lexer { padded, lanes }, stop, starts, &shred))?;
        rows.is_ascii = columns.lines.is_ascii;
        if !matches!(self.survey, Survey::Done) {
            seen.add_rows(padded.text(), columns, &self.hints)?;
        }
        Ok(used)
    }

    fn hand_over(&self, _: &View, next: usize, _: u64, cells: &mut Cells) -> Result<()> {
        let Survey::Reading(seen, finished) = &self.survey else {
            return Ok(());
        };
        let mut seen = lock(seen);
        seen.merge(std::mem::take(&mut cells.seen));
        let (keys, shapes) = self.shapes_of(&seen);
        if keys != self.keys || shapes != self.shapes {
            return Err(Error::data(WRONG_GUESS));
        }
        finished[next - 1].store(true, Relaxed);
        Ok(())
    }

    fn column(
        &self,
        piece: &Piece<Cells>,
        column: usize,
        _: usize,
        _: &mut Vec<Flaw>,
    ) -> Result<ArrayRef> {
        let (name, found) = (&self.keys.names[column], &piece.rows.cells.columns);
        let absent = Default::default();
        let own =
            (found.keys.find(name.as_bytes(), column)).map_or(&absent, |at| &found.columns[at]);
        let values = own.dense(piece.rows.starts.len());
        self.shapes[column]
            .array(&piece.text, found.tape(), &values, &own.shred)
            .at(format_args!("column {name}"))
    }

    fn json(&self) -> Option<&dyn JsonTypes> {
        Some(self)
    }
}

impl JsonTypes for Jsonl {
    fn is_declared(&self) -> bool {
        self.declared.is_some()
    }

    fn contents(&self) -> Contents {
        let columns = self.keys.names.iter().zip(&self.shapes);
        columns
            .filter(|(name, _)| self.declared_type(name).is_none())
            .flat_map(|(name, shape)| shape.contents(Step::field(name)))
            .collect()
    }

    fn is_guess(&self) -> bool {
        matches!(self.survey, Survey::Reading(..))
    }

    fn confirm(&self) -> Result<()> {
        let Survey::Reading(_, finished) = &self.survey else {
            return Ok(());
        };
        let splits = (0..finished.len()).into_par_iter();
        let left = splits.filter(|&split| !finished[split].load(Relaxed));
        let survey = |split| self.look_at(split, usize::MAX).map(drop);
        self.body
            .source
            .runtime
            .install(|| left.try_for_each(survey))
    }
}
