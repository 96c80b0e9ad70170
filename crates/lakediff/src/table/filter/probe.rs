//! Compares a column with constants, exactly, in the column's own domain.

use std::cell::Cell;
use std::cmp::Ordering;

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;

use super::cells;
use crate::syntax::Constant;
use crate::value::{Clock, OrderedNumber, Spelling, Type, Value, Zone, convert, float_ordinal};
use crate::{Error, Result};

/// Constants of one kind, and where a cell has to lie among them.
pub(super) struct Probe {
    /// Sorted.
    points: Points,
    /// Whether a cell passes that is below all points, at one, or anywhere else.
    passes: [bool; 3],
}

enum Points {
    /// See [`cells::ordinals`].
    Ordinals(Vec<i128>),
    Bytes(Vec<Vec<u8>>),
    /// For text that is read as numbers.
    Numbers(Vec<OrderedNumber>),
    /// Ordinals, for text that is read as this type.
    Parsed(Type, Vec<i128>),
}

/// The cells that pass, and those of text that could not be read as the constants' type.
pub(super) type Outcome = (BooleanBuffer, Option<BooleanBuffer>);

impl Probe {
    /// Tests whether a cell of type `ty` stands in one of `relations` to `literals`, which are of
    /// one kind and not NULL. With several, the relation is equality.
    pub fn new(
        ty: &Type,
        relations: &[Ordering],
        literals: &[&Constant],
        zone: &Zone,
    ) -> Result<Self> {
        let [below, mut at, above] = [Ordering::Less, Ordering::Equal, Ordering::Greater]
            .map(|relation| relations.contains(&relation));
        let mut ordinals = |ty: &Type| {
            let pivots = literals.iter().map(|literal| pivot(ty, literal, zone));
            let mut pivots = pivots.collect::<Result<Vec<_>>>()?;
            match pivots[..] {
                // A cell at the pivot compares with the constant as the pivot does.
                [(_, relation)] => at = relations.contains(&relation),
                _ => pivots.retain(|(_, relation)| relation.is_eq()),
            }
            sorted(pivots.into_iter().map(|(pivot, _)| Ok(pivot)))
        };
        let mut parsed = |ty: Type| ordinals(&ty).map(|points| Points::Parsed(ty, points));
        let points = match literals[0] {
            Constant::String(_) if ty.is_string() || *ty == Type::Binary => {
                let texts = literals.iter().map(|literal| text(literal).as_bytes());
                Points::Bytes(sorted(texts.map(|text| Ok(unpadded(text, ty).to_vec())))?)
            }
            Constant::Number(_) if ty.is_string() => {
                Points::Numbers(sorted(literals.iter().map(|literal| number(literal)))?)
            }
            Constant::Moment(_) if ty.is_string() => parsed(Type::Timestamp(Clock::Wall))?,
            Constant::Boolean(_) if ty.is_string() => parsed(Type::Boolean)?,
            _ => Points::Ordinals(ordinals(ty)?),
        };
        Ok(Self {
            points,
            passes: [below, at, above],
        })
    }

    /// Tests a column of the type that the probe was made for.
    pub fn run(&self, array: &ArrayRef, ty: &Type, zone: &Zone) -> Result<Outcome> {
        let ordinals = |array: &ArrayRef, points: &[i128]| {
            cells::ordinals(array, &|cell| self.passes(points.binary_search(&cell)))
        };
        match &self.points {
            Points::Ordinals(points) => Ok((ordinals(array, points)?, None)),
            Points::Bytes(points) => {
                let test = |cell: &[u8]| {
                    let cell = unpadded(cell, ty);
                    self.passes(points.binary_search_by(|point| point[..].cmp(cell)))
                };
                Ok((cells::bytes(array, &test)?, None))
            }
            Points::Numbers(points) => {
                let all_fit = Cell::new(true);
                let passed = cells::bytes(array, &|cell| {
                    let found = number_in(cell, ty).map(|number| points.binary_search(&number));
                    all_fit.set(all_fit.get() && found.is_some());
                    found.is_some_and(|found| self.passes(found))
                })?;
                let unfit = || cells::bytes(array, &|cell| number_in(cell, ty).is_none());
                Ok((passed, (!all_fit.get()).then(unfit).transpose()?))
            }
            Points::Parsed(to, points) => {
                let (parsed, unfit) = read_as(array, ty, to, zone)?;
                Ok((ordinals(&parsed, points)?, unfit))
            }
        }
    }

    #[inline]
    fn passes(&self, found: Result<usize, usize>) -> bool {
        self.passes[found.map_or_else(|above| 2 * usize::from(above > 0), |_| 1)]
    }
}

/// Converts a column, with declared strings read like untyped text, and marks the cells that fail.
pub(super) fn read_as(
    array: &ArrayRef,
    from: &Type,
    to: &Type,
    zone: &Zone,
) -> Result<(ArrayRef, Option<BooleanBuffer>)> {
    let from = match from {
        Type::String | Type::Varchar(_) | Type::Char(_) if !to.is_string() => &Type::text(),
        _ => from,
    };
    let converted = convert(array, from, to, zone)?;
    let unfit = (!converted.failures.is_empty()).then(|| {
        let mut unfit = vec![false; array.len()];
        for failure in &converted.failures {
            unfit[failure.row] = true;
        }
        unfit.into()
    });
    Ok((converted.array, unfit))
}

/// How one constant compares with another, as in the `1 = 1` of generated SQL.
pub(super) fn compare_literals(left: &Constant, right: &Constant) -> Result<Ordering> {
    match (left, right) {
        (Constant::Number(_), _) | (_, Constant::Number(_)) => {
            Ok(number(left)?.cmp(&number(right)?))
        }
        (Constant::String(_), Constant::String(_))
        | (Constant::Boolean(_), Constant::Boolean(_)) => Ok(text(left).cmp(text(right))),
        _ => Err(Error::usage("one side of a comparison has to be a column")),
    }
}

/// `CHAR(n)` ignores its padding.
#[inline]
pub(super) fn unpadded<'a>(mut text: &'a [u8], ty: &Type) -> &'a [u8] {
    while let (Type::Char(_), [rest @ .., b' ']) = (ty, text) {
        text = rest;
    }
    text
}

/// The ordinal of a value of `ty` with no other between it and `literal`, and how it compares
/// with `literal`.
fn pivot(ty: &Type, literal: &Constant, zone: &Zone) -> Result<(i128, Ordering)> {
    let written = text(literal).trim();
    let mismatch = || Error::usage(format!("`{written}` is not a value of type {ty}"));
    let parse_as = match (ty, literal) {
        (Type::Decimal { scale, .. }, _) => return Ok(number(literal)?.units(*scale)),
        _ if ty.is_integer() => return Ok(number(literal)?.units(0)),
        _ if ty.is_float() => {
            let exact = number(literal)?;
            let nearest = match ty {
                Type::Float => written
                    .parse::<f32>()
                    .map(|value| (value.into(), format!("{value:e}"))),
                _ => written
                    .parse::<f64>()
                    .map(|value| (value, format!("{value:e}"))),
            };
            // As in a diff, a float is its exact value against an integer, and else its shortest form.
            let (value, mut form): (f64, _) = nearest.map_err(|_| mismatch())?;
            if written.parse::<i64>().is_ok() {
                form = format!("{value:.0}");
            }
            let relation = OrderedNumber::parse(&form)
                .ok_or_else(mismatch)?
                .cmp(&exact);
            return Ok((float_ordinal(value), relation));
        }
        (_, Constant::Number(_)) => return Err(mismatch()),
        // A date is its midnight, so that it compares with a time of day too.
        (Type::Date, _) => &Type::Timestamp(Clock::Wall),
        _ => ty,
    };
    let ordinal = match Value::parse(written, parse_as, &Spelling::default(), zone) {
        Ok(Value::Boolean(truth)) => truth.into(),
        Ok(Value::Timestamp(nanos) | Value::Interval(nanos)) => nanos,
        Ok(Value::Time(nanos)) => nanos.into(),
        _ => return Err(mismatch()),
    };
    Ok((ordinal, Ordering::Equal))
}

fn text(literal: &Constant) -> &str {
    match literal {
        Constant::Null => "NULL",
        Constant::Boolean(true) => "true",
        Constant::Boolean(false) => "false",
        Constant::Number(text) | Constant::String(text) | Constant::Moment(text) => text,
    }
}

fn number(literal: &Constant) -> Result<OrderedNumber> {
    let text = text(literal);
    OrderedNumber::parse(text.trim())
        .ok_or_else(|| Error::usage(format!("`{text}` is not a number of at most 38 digits")))
}

/// The number that a cell of text spells.
fn number_in(cell: &[u8], ty: &Type) -> Option<OrderedNumber> {
    let cell = std::str::from_utf8(cell).ok()?.trim();
    let spelling = match ty {
        Type::Text(spelling) => spelling,
        _ => &Spelling::default(),
    };
    let plain =
        OrderedNumber::parse(cell).filter(|_| !(spelling.decimal_comma && cell.contains('.')));
    plain.or_else(|| {
        let decimal = Type::Decimal {
            precision: 38,
            scale: 18,
        };
        [decimal, Type::Double].iter().find_map(|ty| {
            let value = Value::parse(cell, ty, spelling, &Zone::default()).ok()?;
            OrderedNumber::parse(&value.text(ty))
        })
    })
}

fn sorted<T: Ord>(points: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut points = points.collect::<Result<Vec<_>>>()?;
    points.sort_unstable();
    Ok(points)
}
