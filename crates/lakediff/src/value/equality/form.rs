//! Chooses how each pair of columns is compared, before any row is read.

use std::collections::HashSet;

use super::compared::compared_types;
use super::digest::Seed;
use super::relaxations::{Amount, Relaxations};
use super::side::Side;
use crate::value::{Field, Number, Type, Zone, find_name};
use crate::{Error, Result};

/// A column or struct field of the left side, and the one of the right that it is compared with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pair {
    pub name: String,
    pub left: usize,
    pub right: usize,
    /// The compared fields of the struct found here, or inside array items and map values.
    pub fields: Vec<Pair>,
}

/// How two columns are compared.
///
/// Each side converts from its stored type to its compared type, without loss. A value that cannot
/// is a *stray*: no value of the other type equals it, so it is compared by its text alone.
#[derive(Clone, Debug)]
pub struct Form {
    pub(super) stored: [Type; 2],
    pub(super) compared: [Type; 2],
    pub(super) shape: Shape,
    pub(super) rules: Rules,
    pub(super) zone: Zone,
    pub(super) seed: Seed,
    pub(super) null_seed: Seed,
    pub(super) stray_seed: Seed,
}

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Flat,
    Array {
        item: Box<Form>,
        unordered: bool,
    },
    Map {
        key: Box<Form>,
        value: Box<Form>,
    },
    /// Each compared field, with its position on each side.
    Struct(Vec<([usize; 2], Form)>),
}

/// The relaxations that apply to one flat value.
#[derive(Clone, Debug, Default)]
pub(super) struct Rules {
    pub padded: bool,
    pub trim: bool,
    pub ignore_case: bool,
    pub empty_is_null: bool,
    pub round: Option<u8>,
    pub absolute: Option<Number>,
    pub relative: Option<Number>,
}

impl Form {
    /// The type of the column on one side.
    pub fn stored(&self, side: Side) -> &Type {
        &self.stored[side]
    }

    /// The type that the column on one side is compared as.
    pub fn compared(&self, side: Side) -> &Type {
        &self.compared[side]
    }

    /// Where a wall clock meets an instant.
    pub fn zone(&self) -> &Zone {
        &self.zone
    }

    /// Whether equal cells are the same value of the same type, so that one can stand for the other.
    pub fn is_identity(&self) -> bool {
        let (rules, ty) = (&self.rules, &self.stored[0]);
        // Two zeros are equal, and so are maps in two orders.
        let has_one_form = !ty.is_float() && !ty.is_nested();
        let is_exact = !rules.padded && rules.absolute.is_none() && rules.relative.is_none();
        has_one_form
            && is_exact
            && !rules.alters()
            && self.stored == self.compared
            && *ty == self.stored[1]
    }

    /// Whether the two sides are untyped text, and equal only where they are written alike.
    pub fn is_verbatim(&self) -> bool {
        let is_text = self.compared.iter().all(|ty| matches!(ty, Type::Text(_)));
        is_text && !self.rules.alters()
    }
}

impl Rules {
    /// Whether a relaxation changes values before they are hashed.
    fn alters(&self) -> bool {
        self.trim || self.ignore_case || self.empty_is_null || self.round.is_some()
    }
}

/// Makes the forms of one comparison. Each gets a seed of its own, in the order they are made.
pub struct Forms<'a> {
    relaxations: &'a Relaxations,
    zone: &'a Zone,
    made: u64,
    /// The flag and column of each relaxation that has found a value to apply to.
    used: HashSet<(&'static str, &'a str)>,
}

impl<'a> Forms<'a> {
    pub fn new(relaxations: &'a Relaxations, zone: &'a Zone) -> Self {
        Self {
            relaxations,
            zone,
            made: 0,
            used: HashSet::new(),
        }
    }

    /// The form of a column. `fields` pairs its struct fields; without it they pair by name.
    pub fn form(&mut self, path: &str, stored: [&Type; 2], fields: Option<&[Pair]>) -> Form {
        self.form_as(path, stored, compared_types(stored), fields)
    }

    /// The form of a column of text on both sides that is compared as `inferred`.
    pub fn inferred(&mut self, path: &str, stored: [&Type; 2], inferred: &Type) -> Form {
        self.form_as(path, stored, [inferred.clone(), inferred.clone()], None)
    }

    /// Fails if a relaxation names a column that is not compared, or that it cannot apply to.
    pub fn finish(self) -> Result<()> {
        let Relaxations {
            abs_tol,
            rel_tol,
            round,
            unordered,
            ..
        } = self.relaxations;
        let tolerable = "numbers (for a number) or of times (for a duration such as 1ms)";
        let mut named = (abs_tol
            .iter()
            .map(|rule| ("abs-tol", rule.0.as_deref(), tolerable)))
        .chain(
            rel_tol
                .iter()
                .map(|rule| ("rel-tol", rule.0.as_deref(), "numbers")),
        )
        .chain(
            round
                .iter()
                .map(|rule| ("round", rule.0.as_deref(), "numbers or timestamps")),
        )
        .chain(
            unordered
                .iter()
                .map(|column| ("unordered", Some(column.as_str()), "arrays")),
        );
        named.try_for_each(|(flag, column, needs)| match column {
            Some(column) if !self.used.contains(&(flag, column)) => Err(Error::usage(format!(
                "--{flag}: `{column}` is not a compared column of {needs}"
            ))),
            _ => Ok(()),
        })
    }

    fn form_as(
        &mut self,
        path: &str,
        stored: [&Type; 2],
        compared: [Type; 2],
        fields: Option<&[Pair]>,
    ) -> Form {
        self.made += 1;
        let seed = Seed::ROOT.child(self.made);
        // The pairs say nothing of a struct that a value of another type was converted to.
        let is_paired = |side: Side| {
            *stored[side] == compared[side] || matches!(stored[side], Type::Text(_) | Type::Null)
        };
        let fields = fields.filter(|_| Side::BOTH.into_iter().all(is_paired));
        if let (None, [Type::Struct(left), Type::Struct(right)]) = (fields, &compared)
            && (left.len() != right.len()
                || left
                    .iter()
                    .any(|field| find_name(right, &field.name).is_none()))
        {
            // No drift is reported for these fields, so their names have to be part of the values.
            return self.form_as(path, stored, [Type::String, Type::String], None);
        }
        let shape = match &compared {
            [Type::Array(left), Type::Array(right)] => {
                let named = self
                    .relaxations
                    .unordered
                    .iter()
                    .map(|column| (Some(column.as_str()), ()));
                Shape::Array {
                    unordered: self.rule("unordered", path, named).is_some(),
                    item: Box::new(self.form(path, [left, right], fields)),
                }
            }
            [Type::Map(left_key, left), Type::Map(right_key, right)] => Shape::Map {
                key: Box::new(self.form(path, [left_key, right_key], None)),
                value: Box::new(self.form(path, [left, right], fields)),
            },
            [Type::Struct(left), Type::Struct(right)] => {
                Shape::Struct(self.fields(path, [left, right], fields))
            }
            _ => Shape::Flat,
        };
        Form {
            rules: self.rules(path, stored, &compared),
            stored: stored.map(Type::clone),
            compared,
            shape,
            zone: self.zone.clone(),
            seed,
            null_seed: seed.child(0),
            stray_seed: seed.child(1),
        }
    }

    fn fields(
        &mut self,
        path: &str,
        [left, right]: [&[Field]; 2],
        pairs: Option<&[Pair]>,
    ) -> Vec<([usize; 2], Form)> {
        let mut form = |at: [usize; 2], pairs| {
            let path = format!("{path}.{}", left[at[0]].name);
            (
                at,
                self.form(&path, [&left[at[0]].ty, &right[at[1]].ty], pairs),
            )
        };
        match pairs {
            Some(pairs) => pairs
                .iter()
                .map(|pair| form([pair.left, pair.right], Some(&pair.fields)))
                .collect(),
            None if left == right => (0..left.len()).map(|at| form([at, at], None)).collect(),
            None => (left.iter().enumerate())
                .filter_map(|(at, field)| Some(form([at, find_name(right, &field.name)?], None)))
                .collect(),
        }
    }

    fn rules(&mut self, path: &str, stored: [&Type; 2], compared: &[Type; 2]) -> Rules {
        let given = self.relaxations;
        let is_number = compared
            .iter()
            .all(|ty| ty.is_number() || matches!(ty, Type::Text(_) | Type::Null));
        let is_time = matches!(
            compared[0],
            Type::Timestamp(_) | Type::Date | Type::Time | Type::Interval
        );
        let mut tolerance = |flag, amounts: &'a [(Option<String>, Amount)], times: bool| {
            let fitting = amounts
                .iter()
                .filter(|(_, amount)| if amount.is_duration { times } else { is_number });
            self.rule(
                flag,
                path,
                fitting.map(|(column, amount)| (column.as_deref(), amount.size)),
            )
        };
        let absolute = tolerance("abs-tol", &given.abs_tol, is_time);
        let relative = tolerance("rel-tol", &given.rel_tol, false);
        // A timestamp is rounded only where it is named.
        let is_timestamp = matches!(compared[0], Type::Timestamp(_));
        let places = given
            .round
            .iter()
            .filter(|(column, _)| is_number || is_timestamp && column.is_some());
        Rules {
            padded: stored.iter().any(|ty| matches!(ty, Type::Char(_))),
            trim: given.trim,
            ignore_case: given.ignore_case && compared.iter().all(Type::is_string),
            empty_is_null: given.empty_is_null,
            round: self.rule(
                "round",
                path,
                places.map(|(column, places)| (column.as_deref(), *places)),
            ),
            absolute,
            relative,
        }
    }

    /// The rule that names `path`, or else the nearest column around it, or else no column.
    fn rule<T>(
        &mut self,
        flag: &'static str,
        path: &str,
        rules: impl Iterator<Item = (Option<&'a str>, T)>,
    ) -> Option<T> {
        let covers = |column: &str| {
            let rest = path
                .to_lowercase()
                .strip_prefix(&column.to_lowercase())
                .map(str::to_owned);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let covering: Vec<_> = rules
            .filter(|(column, _)| column.is_none_or(covers))
            .collect();
        self.used.extend(
            covering
                .iter()
                .filter_map(|(column, _)| Some((flag, (*column)?))),
        );
        covering
            .into_iter()
            .max_by_key(|(column, _)| column.map(str::len))
            .map(|(_, rule)| rule)
    }
}
