//! The order of `--latest-by`.

use std::collections::{BTreeMap, HashMap};

use bytemuck::{Pod, Zeroable};

use crate::load::conform::Feed;
use crate::load::job::Job;
use crate::value::parse::{self, Style};
use crate::value::{Type, Unfit, Value, float_ordinal};
use crate::{Error, Result};

/// The bytes of a value that a [`Rank`] holds.
const PREFIX: usize = 62;

/// The split and the id of a source row.
pub(super) type Place = [u32; 2];

/// Sorts as the value does, with NULL first, except that long strings with one prefix tie.
///
/// Its bytes are a 1, the padded prefix, and the length up to one past the prefix's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Rank([u8; PREFIX + 2]);

impl Rank {
    pub fn of(value: &Value) -> Self {
        let number = match *value {
            Value::Boolean(value) => value.into(),
            Value::Int(value) | Value::Time(value) => value.into(),
            Value::Date(days) => days.into(),
            Value::Decimal { units, .. } | Value::Timestamp(units) | Value::Interval(units) => {
                units
            }
            Value::Float(value) => float_ordinal(value.into()),
            Value::Double(value) => float_ordinal(value),
            Value::String(ref text) => return Self::from_bytes(text.as_bytes()),
            Value::Binary(ref bytes) => return Self::from_bytes(bytes),
            _ => return Self::zeroed(),
        };
        Self::from_bytes(&(number ^ i128::MIN).to_be_bytes())
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        let (mut rank, kept) = (Self::zeroed(), bytes.len().min(PREFIX));
        rank.0[0] = 1;
        rank.0[1..=kept].copy_from_slice(&bytes[..kept]);
        rank.0[PREFIX + 1] = bytes.len().min(PREFIX + 1) as u8;
        rank
    }

    /// The first bytes of a string, or `None` for NULL.
    fn prefix(&self) -> Option<&[u8]> {
        (self.0[0] == 1).then(|| &self.0[1..=PREFIX.min(self.0[PREFIX + 1].into())])
    }

    /// Whether the value goes on past the prefix.
    pub fn is_cut(&self) -> bool {
        usize::from(self.0[PREFIX + 1]) > PREFIX
    }
}

/// Refuses to order untyped text by its bytes where that may not be the order of its numbers or dates.
pub(super) fn check_order<'a>(job: &Job, ranks: impl Iterator<Item = &'a Rank>) -> Result<()> {
    let Some((
        field,
        Feed::Column {
            ty: Type::Text(spelling),
            ..
        },
    )) = &job.design.latest_by
    else {
        return Ok(());
    };
    let style = Style::Untyped(spelling);
    let is_typed = |cell: &&[u8]| {
        let readings = [
            parse::float::<f64>(cell, style).err(),
            parse::moment(cell, style).err(),
        ];
        readings
            .into_iter()
            .any(|unfit| unfit.is_none_or(Unfit::is_ambiguous))
    };
    let cells = ranks
        .filter(|_| field.ty.is_string())
        .filter_map(Rank::prefix);
    let cells: Vec<_> = cells.collect();
    // Laid out alike, ISO dates and padded numbers sort as their bytes do.
    let is_aligned = |cell: &&[u8]| {
        let mut facing = cell.iter().zip(cells[0]);
        let parts = cell.split(|byte| !byte.is_ascii_digit());
        let is_iso = parts.clone().next().is_some_and(|year| year.len() == 4);
        facing.all(|(a, b)| a == b || a.is_ascii_digit() && b.is_ascii_digit())
            && match parts.count() {
                ..=2 => cell.len() == cells[0].len() && !cell.starts_with(b"-"),
                _ => is_iso,
            }
    };
    match cells.iter().copied().find(is_typed) {
        Some(cell) if cells.len() > 1 && !cells.iter().all(is_aligned) => {
            Err(Error::refused(format!(
                "--latest-by: `{}` is text, which does not put a value such as '{}' in its order; \
             give its type with --schema, its NULL with --null, or its dates with --date-format",
                field.name,
                String::from_utf8_lossy(cell)
            )))
        }
        _ => Ok(()),
    }
}

/// Reads again the whole values of source rows whose ranks are cut.
pub(super) fn whole_values(
    job: &Job,
    places: impl Iterator<Item = Place>,
) -> Result<HashMap<Place, Vec<u8>>> {
    let mut by_split = BTreeMap::<u32, Vec<u32>>::new();
    places.for_each(|[split, row]| by_split.entry(split).or_default().push(row));
    let mut values = HashMap::new();
    let Some((field, _)) = &job.design.latest_by else {
        return Ok(values);
    };
    let conform = job.intake.conform.project(&[job.design.feeds.len()]);
    for (split, mut rows) in by_split {
        rows.sort_unstable();
        for batch in (conform.table).read(split as usize, &conform.columns, Some(&rows))? {
            let (batch, _) = conform.apply(split as usize, batch?)?;
            for row in 0..batch.rows {
                let bytes = match Value::at(&batch.columns[0], &field.ty, row) {
                    Value::Binary(bytes) => bytes,
                    other => other.text(&field.ty).into_bytes(),
                };
                values.insert([split, batch.ids.get(row)], bytes);
            }
        }
    }
    Ok(values)
}
