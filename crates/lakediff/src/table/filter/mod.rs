//! `--where`: a predicate bound to columns, which picks rows and partitions.

mod bind;
mod cells;
mod probe;

use std::cmp::Ordering;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, NullArray, StringArray, StringViewArray};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{DataType, SortOptions};
use arrow_string::like::{ilike, like};

use self::probe::{Outcome, Probe, read_as, unpadded};
use crate::value::{Type, Value, Zone, float_ordinal, plain};
use crate::{Context, Error, Result};

/// A predicate whose names and constants have been resolved.
pub(crate) struct Filter {
    root: Node,
    /// The columns that it reads, in the order that [`Filter::passes`] takes them.
    pub columns: Vec<usize>,
    zone: Zone,
}

enum Node {
    All(Vec<Node>),
    Any(Vec<Node>),
    Not(Box<Node>),
    /// `None` is NULL.
    Constant(Option<bool>),
    /// A test of a column that is not known yet, so that it may come out either way.
    Open,
    IsNull(Input),
    Test(Input, Test),
}

enum Test {
    Constants(Probe),
    Like { pattern: String, any_case: bool },
    Column(&'static [Ordering], Input, Type),
}

/// A column, or a field of one.
#[derive(Clone)]
struct Input {
    name: String,
    /// Its place in [`Filter::columns`].
    column: usize,
    /// The positions of the struct fields that lead to it.
    fields: Vec<usize>,
    ty: Type,
}

/// The rows where a condition may be true, and those where it may be false. NULL is neither.
struct Truth {
    yes: BooleanBuffer,
    no: BooleanBuffer,
}

impl Filter {
    /// The rows for which the predicate is true, or may be once all columns are known.
    pub fn passes(&self, columns: &[ArrayRef], rows: usize) -> Result<BooleanArray> {
        let truth = self.evaluate(&self.root, columns, &BooleanBuffer::new_set(rows));
        Ok(BooleanArray::new(truth.at("--where")?.yes, None))
    }

    /// `open` marks the rows that earlier terms have not decided. Only their cells have to parse,
    /// so `kind = 'number' AND value > 5` works on a column that holds other text too.
    fn evaluate(&self, node: &Node, columns: &[ArrayRef], open: &BooleanBuffer) -> Result<Truth> {
        let everywhere = |yes: bool, no: bool| {
            let [yes, no] = [yes, no].map(|set| match set {
                true => BooleanBuffer::new_set(open.len()),
                false => BooleanBuffer::new_unset(open.len()),
            });
            Truth { yes, no }
        };
        Ok(match node {
            Node::Constant(truth) => everywhere(*truth == Some(true), *truth == Some(false)),
            Node::Open => everywhere(true, true),
            Node::Not(inner) => self.evaluate(inner, columns, open)?.negated(),
            Node::All(terms) | Node::Any(terms) => {
                // `a OR b` is `NOT (NOT a AND NOT b)`.
                let as_all = |truth: Truth| match node {
                    Node::Any(_) => truth.negated(),
                    _ => truth,
                };
                let mut all = everywhere(true, false);
                for term in terms {
                    let open = open & &(&all.yes | &!&all.no);
                    let term = as_all(self.evaluate(term, columns, &open)?);
                    (all.yes, all.no) = (&all.yes & &term.yes, &all.no | &term.no);
                }
                as_all(all)
            }
            Node::IsNull(input) => {
                let (_, no) = input.find(columns);
                Truth { yes: !&no, no }
            }
            Node::Test(input, test) => self.test(input, test, columns, open)?,
        })
    }

    fn test(
        &self,
        input: &Input,
        test: &Test,
        columns: &[ArrayRef],
        open: &BooleanBuffer,
    ) -> Result<Truth> {
        let (array, mut valid) = input.find(columns);
        let mut inputs = vec![(input, array.clone())];
        let (passed, unfit) = match test {
            Test::Constants(probe) => probe.run(&array, &input.ty, &self.zone),
            Test::Like { pattern, any_case } => {
                matches(&array, pattern, *any_case).map(|passed| (passed, None))
            }
            Test::Column(relations, other, common) => {
                let (other_array, other_valid) = other.find(columns);
                valid = &valid & &other_valid;
                inputs.push((other, other_array));
                self.compare_columns(&inputs, relations, common)
            }
        }
        .at(format_args!("column `{}`", input.name))?;
        let unfit = unfit.map(|unfit| &(&unfit & &valid) & open);
        if let Some(row) = unfit.and_then(|unfit| unfit.set_indices().next()) {
            let cells = inputs.iter().map(|(Input { name, ty, .. }, array)| {
                format!("`{name}` holds {:?}", Value::at(array, ty, row).text(ty))
            });
            return Err(Error::data(format!(
                "{}, which does not read as the type that it is compared with; \
                 put the constant in quotes to compare text, or rule the row out first with AND",
                cells.collect::<Vec<_>>().join(" and ")
            )));
        }
        Ok(Truth {
            yes: &passed & &valid,
            no: &!&passed & &valid,
        })
    }

    fn compare_columns(
        &self,
        inputs: &[(&Input, ArrayRef)],
        relations: &[Ordering],
        common: &Type,
    ) -> Result<Outcome> {
        let side = |(input, array): &(&Input, ArrayRef)| {
            let (array, unfit) = read_as(array, &input.ty, common, &self.zone)?;
            Ok::<_, Error>((plain(&array, common)?, unfit))
        };
        let ((left, left_unfit), (right, right_unfit)) = (side(&inputs[0])?, side(&inputs[1])?);
        let order = arrow_ord::ord::make_comparator(&left, &right, SortOptions::default())?;
        let passed = BooleanBuffer::collect_bool(left.len(), |row| {
            let float = |side: &ArrayRef| match Value::at(side, common, row) {
                Value::Float(value) => float_ordinal(value.into()),
                Value::Double(value) => float_ordinal(value),
                _ => 0,
            };
            relations.contains(
                &match (left.as_string_opt::<i32>(), right.as_string_opt::<i32>()) {
                    (Some(left), Some(right)) => {
                        unpadded(left.value(row).as_bytes(), &inputs[0].0.ty)
                            .cmp(unpadded(right.value(row).as_bytes(), &inputs[1].0.ty))
                    }
                    _ if common.is_float() => float(&left).cmp(&float(&right)),
                    _ => order(row, row),
                },
            )
        });
        let unfit = left_unfit.into_iter().chain(right_unfit);
        Ok((passed, unfit.reduce(|left, right| &left | &right)))
    }
}

impl Truth {
    fn negated(self) -> Self {
        Self {
            yes: self.no,
            no: self.yes,
        }
    }
}

impl Input {
    /// Its cells, and the rows where neither it nor a struct above it is NULL.
    fn find(&self, columns: &[ArrayRef]) -> (ArrayRef, BooleanBuffer) {
        let validity = |array: &ArrayRef| match array.logical_nulls() {
            Some(nulls) => nulls.into_inner(),
            None => BooleanBuffer::new_set(array.len()),
        };
        let mut array = columns[self.column].clone();
        let mut valid = validity(&array);
        for field in &self.fields {
            array = match array.as_struct_opt() {
                Some(parent) => parent.column(*field).clone(),
                None => Arc::new(NullArray::new(array.len())),
            };
            valid = &valid & &validity(&array);
        }
        (array, valid)
    }
}

fn matches(array: &ArrayRef, pattern: &str, any_case: bool) -> Result<BooleanBuffer> {
    let kernel = if any_case { ilike } else { like };
    let matched = match array.data_type() {
        DataType::Utf8 => kernel(array, &StringArray::new_scalar(pattern))?,
        DataType::Utf8View => kernel(array, &StringViewArray::new_scalar(pattern))?,
        _ => return cells::spread(array, |values| matches(values, pattern, any_case)),
    };
    Ok(matched.into_parts().0)
}
