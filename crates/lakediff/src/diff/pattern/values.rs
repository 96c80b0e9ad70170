//! The changed values of one column, read as numbers, times or text when a guess asks for them.

use std::cell::OnceCell;

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;

use crate::Result;
use crate::diff::align::Aligned;
use crate::diff::plan::Plan;
use crate::value::{Clock, Form, Number, Numbers, Side, Type, Value, Zone};

/// Both sides of some changed cells of a column. A cell goes by its place in `rows`.
pub struct Values<'a> {
    plan: &'a Plan,
    pairs: &'a Aligned,
    /// The plan's columns that the pairs hold.
    pub columns: &'a [usize],
    /// This column's place among those.
    pub at: usize,
    pub rows: &'a [usize],
    /// The column in its comparison form, if that is a time: there both sides are on one clock.
    as_times: Option<[ArrayRef; 2]>,
    direct: [Option<Numbers<'a>>; 2],
    /// The numbers of the cells, where they cannot be read directly.
    numbers: OnceCell<[Vec<Option<Number>>; 2]>,
    times: OnceCell<[Vec<Option<i128>>; 2]>,
}

impl<'a> Values<'a> {
    pub fn new(
        plan: &'a Plan,
        pairs: &'a Aligned,
        columns: &'a [usize],
        at: usize,
        rows: &'a [usize],
    ) -> Result<Self> {
        let form = &plan.columns[columns[at]].form;
        let compared = |side: Side| form.as_compared(side, &pairs.sides[side].columns[at]);
        let as_times = match form.compared(Side::Left) {
            Type::Timestamp(_) | Type::Date | Type::Time | Type::Interval => {
                Some([compared(Side::Left)?, compared(Side::Right)?])
            }
            _ => None,
        };
        Ok(Self {
            plan,
            pairs,
            columns,
            at,
            rows,
            as_times,
            direct: Side::BOTH
                .map(|side| Numbers::of(&pairs.sides[side].columns[at], form.stored(side))),
            numbers: OnceCell::new(),
            times: OnceCell::new(),
        })
    }

    pub fn form(&self) -> &'a Form {
        &self.plan.columns[self.columns[self.at]].form
    }

    fn array(&self, side: Side) -> &'a ArrayRef {
        &self.pairs.sides[side].columns[self.at]
    }

    pub fn is_null(&self, side: Side, cell: usize) -> bool {
        self.array(side).data_type().is_null() || self.array(side).is_null(self.rows[cell])
    }

    pub fn string(&self, side: Side, cell: usize) -> Option<&'a str> {
        let strings = self.array(side).as_string_opt::<i32>()?;
        (!self.is_null(side, cell)).then(|| strings.value(self.rows[cell]))
    }

    pub fn strings(&self, cell: usize) -> Option<[&'a str; 2]> {
        Some([
            self.string(Side::Left, cell)?,
            self.string(Side::Right, cell)?,
        ])
    }

    /// Both values, if they are numbers or text that spells one.
    #[inline(always)]
    pub fn numbers(&self, cell: usize) -> Option<[Number; 2]> {
        match &self.direct {
            [Some(left), Some(right)] => {
                Some([left.get(self.rows[cell])?, right.get(self.rows[cell])?])
            }
            _ => self.listed_numbers(cell),
        }
    }

    fn listed_numbers(&self, cell: usize) -> Option<[Number; 2]> {
        let all = |side: Side| {
            let ty = self.untyped(side);
            let number = |&row| Number::of(&Value::at(self.array(side), &ty, row), &ty);
            self.rows.iter().map(number).collect()
        };
        let [left, right] = self.numbers.get_or_init(|| Side::BOTH.map(all));
        Some([left[cell]?, right[cell]?])
    }

    /// Both values in nanoseconds, if they are times or text that spells one.
    pub fn times(&self, cell: usize) -> Option<[i128; 2]> {
        let time = |side: Side, cell: usize| match (&self.as_times, self.untyped(side)) {
            (Some(arrays), _) => Number::nanos(&Value::at(
                &arrays[side],
                self.form().compared(side),
                self.rows[cell],
            )),
            (None, Type::Text(spelling)) if self.numbers(cell).is_none() => {
                let wall = Type::Timestamp(Clock::Wall);
                Number::nanos(
                    &Value::parse(self.string(side, cell)?, &wall, &spelling, &Zone::default())
                        .ok()?,
                )
            }
            _ => None,
        };
        let all = |side| (0..self.rows.len()).map(|cell| time(side, cell)).collect();
        let [left, right] = self.times.get_or_init(|| Side::BOTH.map(all));
        Some([left[cell]?, right[cell]?])
    }

    /// Whether this column and the plan's column `other` hold each other's values.
    pub fn is_swapped(&self, other: usize, cell: usize) -> bool {
        let read = |side: Side, at: usize| {
            let ty = self.plan.columns[self.columns[at]].form.stored(side);
            let value = Value::at(&self.pairs.sides[side].columns[at], ty, self.rows[cell]);
            (
                Number::of(&value, ty).filter(|_| ty.is_number()),
                (value != Value::Null).then(|| value.text(ty)),
            )
        };
        let moved = |from, to| match (read(Side::Left, from), read(Side::Right, to)) {
            ((Some(a), _), (Some(b), _)) if a.is_within(b, Number::Exact(0, 0)) => true,
            ((_, a), (_, b)) => a == b,
        };
        let at = self.columns.iter().position(|column| *column == other);
        at.is_some_and(|at| moved(self.at, at) && moved(at, self.at))
    }

    /// A side's type, with declared strings taken as text that may spell anything.
    fn untyped(&self, side: Side) -> Type {
        match self.form().stored(side) {
            Type::String | Type::Varchar(_) | Type::Char(_) => Type::text(),
            other => other.clone(),
        }
    }
}
